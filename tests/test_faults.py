"""Disks, memory and GPUs that fail during a run."""

import os
import resource

import numpy as np
import pytest
from support import (
    assert_same,
    file_hashes,
    files_in,
    hidden_parts,
    load,
    noise,
    read,
    save,
    step,
    write,
)

FRAMES = noise(1, (4, 80, 1100))


def job(**keys):
    return load("a", "in") + step("b", "add", "a, 1") + save("b", "out/{stem}.tif", **keys)


@pytest.fixture(autouse=True)
def earlier_outputs(tmp_path):
    for n, frame in enumerate(FRAMES):
        write(tmp_path / f"in/{n}.tif", frame)
        write(tmp_path / f"out/{n}.tif", [7])


def count_new(folder):
    """Each output must be the earlier one, or all of the new."""
    images = [read(folder / f"out/{n}.tif") for n in range(len(FRAMES))]
    for image, frame in zip(images, FRAMES, strict=True):
        assert_same(image, [7] if image.size == 1 else frame + 1)
    return sum(image.size > 1 for image in images)


@pytest.mark.parametrize("keys", [{}, {"compression": "deflate"}], ids=str)
def test_a_disk_that_fills_at_any_write(pipeline, tmp_path, keys):
    pytest.importorskip("imagecodecs")
    for n in range(1, 200, 3):
        done = pipeline(job(**keys), "-j", 2, fault=f"write:{n}:fail", code=None)
        made = count_new(tmp_path)
        assert hidden_parts(tmp_path) == []
        if done.returncode == 0:
            break
        assert done.returncode == 3
        assert "out/" in done.stderr
        assert "No space left" in done.stderr
    assert (n > 10, made) == (True, len(FRAMES))


@pytest.mark.parametrize(
    ("fault", "options", "code", "cause"),
    [
        ("rename:2:fail", (), 3, "out/1.tif: cannot put in place: Read-only file system"),
        ("sync:3:fail", ("--sync",), 3, "out/1.tif: cannot write: Input/output error"),
        ("launch:4:fail", ("--device", "cuda", "-k"), 4, "fell off the bus"),
    ],
)
def test_the_cause_is_given(pipeline, tmp_path, fault, options, code, cause):
    assert cause in pipeline(job(), "-j", 1, *options, fault=fault, code=code).stderr
    assert count_new(tmp_path) == 1
    assert hidden_parts(tmp_path) == []


@pytest.mark.parametrize(("call", "stride"), [("alloc", 7), ("map", 1)])
def test_memory_that_runs_out_at_any_point(pipeline, tmp_path, call, stride):
    # A small allocation that fails ends the process at once, by design without joining threads.
    unjoined = {"TSAN_OPTIONS": os.environ.get("TSAN_OPTIONS", "") + ":report_thread_leaks=0"}
    for n in range(1, 2000, stride):
        env = unjoined if call == "alloc" else None
        done = pipeline(job(), "-j", 2, fault=f"{call}:{n}:fail", env=env, code=None)
        count_new(tmp_path)
        if done.returncode == 0:
            break
        assert (done.returncode, "out of memory" in done.stderr) == (4, True), done.stderr
    assert n > 1
    pipeline(job(), "--resume")
    assert (count_new(tmp_path), hidden_parts(tmp_path)) == (len(FRAMES), [])


@pytest.mark.parametrize(
    ("change", "cause"),
    [(os.remove, "No such file"), (lambda path: os.truncate(path, 9999), "changed")],
)
def test_a_file_that_goes_during_the_run(paused, tmp_path, change, cause):
    with paused(job(), "rename:1", "-j", 1, "-k", code=3) as run:
        change(tmp_path / "in/2.tif")
    assert "in/2.tif" in run.log
    assert cause in run.log
    assert count_new(tmp_path) == 3


def test_a_file_that_is_cut_while_it_is_read(paused, tmp_path):
    with paused(job(), "write:1", "-j", 1, code=3) as run:
        os.truncate(tmp_path / "in/0.tif", 9999)
    assert "in/0.tif: the file is cut short" in run.log
    assert count_new(tmp_path) == 0


def test_a_folder_that_cannot_be_written(pipeline):
    text = job().replace("out/", "/proc/")
    assert "/proc/0.tif: cannot create" in pipeline(text, "-j", 1, code=3).stderr


def test_few_open_files_suffice(pipeline, tmp_path):
    for n in range(150):
        write(tmp_path / f"many/{n}/a.tif", [n])
    text = load("a", "many/**") + step("b", "add", "a, 1")
    text += save("b", "many/{dir}/a.tif", replace_input=True) + save("a", "copies/{dir}/a.tif")
    before = file_hashes(tmp_path / "many")

    def limit():
        resource.setrlimit(resource.RLIMIT_NOFILE, (24, 24))

    pipeline(text, "-j", 32, preexec_fn=limit)
    assert files_in(tmp_path / "copies") == list(before)
    assert_same(read(tmp_path / "many/149/a.tif"), np.array([150]))
