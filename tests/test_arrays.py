"""HDF5 files and Zarr stores under --memory, --shard and --keep-going, and in folders."""

import json
import re
from pathlib import Path

import numpy as np
import pytest
from arrays import assert_loads
from conftest import IS_SANITIZED
from support import file_hashes, files_in, hidden_parts, load, read, save, step, write

h5py = pytest.importorskip("h5py")
zarr = pytest.importorskip("zarr")

STACK = np.arange(6 * 20 * 30, dtype=np.uint16).reshape(6, 20, 30)


@pytest.fixture(params=["h5", "zarr"])
def ending(request):
    return request.param


def make(path, data=STACK, chunks=(2, 10, 30)):
    path.parent.mkdir(exist_ok=True)
    if path.suffix == ".zarr":
        zarr.create_array(path, data=data, chunks=chunks)
        return
    with h5py.File(path, "w") as file:
        file.create_dataset("data", data=data, chunks=chunks, compression="lzf")


def open_output(path):
    if path.suffix == ".zarr":
        return zarr.open(path / "0", mode="r")
    return h5py.File(path)["entry/data/data"]


def cut_last_chunk(path):
    if path.suffix == ".zarr":
        (path / "c/2/1/0").write_bytes((path / "c/2/1/0").read_bytes()[:-9])
        return
    with h5py.File(path, "r+") as file:
        file["data"].id.write_direct_chunk((4, 10, 0), b"\x05cut")


@pytest.mark.skipif(IS_SANITIZED, reason="the sanitizer's own memory hides the program's")
def test_a_dataset_far_larger_than_the_memory(paused, tmp_path, ending):
    """Even one layer of its chunks takes twice the cap."""
    frame = (np.arange(1024 * 1024) % 251).astype(np.uint16).reshape(1024, 1024)
    stack = frame + np.arange(64, dtype=np.uint16)[:, None, None]
    make(tmp_path / f"a.{ending}", stack, (48, 128, 128))
    text = load("a", f"a.{ending}")
    text += save("a", f"b.{ending}", type="uint16", compression="zstd")
    with paused(text, "rename:1", "-j3", "--memory=48M", "--scratch=.") as run:
        status = Path(f"/proc/{run.pid}/status").read_text()
    assert int(re.search(r"VmHWM:\s*(\d+)", status)[1]) < 48 << 10
    pytest.importorskip("hdf5plugin")
    np.testing.assert_array_equal(open_output(tmp_path / f"b.{ending}")[::21], stack[::21])


def test_shards_make_what_one_run_makes(pipeline, tmp_path, ending):
    make(tmp_path / f"a.{ending}")
    text = load("a", f"a.{ending}") + step("b", "boxcar", size=3)
    text += save("b", "${out}/{index}." + ending)
    pipeline(text, "out=whole")
    for shard in ("1/2", "2/2"):
        pipeline(text, "out=parts", "--shard", shard)
        assert len(list(tmp_path.glob("parts/[0-9]*"))) == 3 * int(shard[0])
    assert file_hashes(tmp_path / "parts") == file_hashes(tmp_path / "whole")
    assert "up to date" in pipeline(text, "out=parts", "--resume").stderr


def test_keep_going_past_a_damaged_chunk(pipeline, tmp_path, ending):
    for name in "ab":
        make(tmp_path / f"in/{name}.{ending}")
    cut_last_chunk(tmp_path / f"in/a.{ending}")
    text = load("a", "in") + save("a", "out/{stem}." + ending, compression="deflate")
    done = pipeline(text, "-k", "-j4", code=3)
    assert f"in/a.{ending}" in done.stderr and "damaged or cut short" in done.stderr
    assert [path.name for path in (tmp_path / "out").glob("[ab]*")] == [f"b.{ending}"]
    np.testing.assert_array_equal(open_output(tmp_path / f"out/b.{ending}"), STACK)
    assert hidden_parts(tmp_path) == []


def test_every_command_reports_a_damaged_chunk(gpuimg, tmp_path, ending):
    good, bad = f"good.{ending}", f"bad.{ending}"
    for name in (good, bad):
        make(tmp_path / name)
    cut_last_chunk(tmp_path / bad)
    (info,) = json.loads(gpuimg("info", "--json", good).stdout)
    assert (info["frames"], info["type"], info["mean"]) == (6, "uint16", STACK.mean())
    for command in (("info", bad), ("compare", good, bad), ("compare", bad, good)):
        done = gpuimg(*command, code=3)
        assert "damaged or cut short" in done.stdout + done.stderr


def test_a_folder_gives_its_images_of_the_first_kind(pipeline, tmp_path):
    text = load("a", "in") + save("a", "out/{stem}.tif")
    write(tmp_path / "a.tif", np.full((20, 30), 9), np.uint8)
    pipeline(load("a") + save("a", "in/photo.jpg"))
    assert "warning" not in pipeline(text).stderr
    assert (files_in(tmp_path / "out"), read(tmp_path / "out/photo.tif")[0, 0]) == (
        ["photo.tif"],
        9,
    )

    make(tmp_path / "in/a.h5")
    make(tmp_path / "in/b.zarr", STACK[::-1])
    pipeline(load("a") + save("a", "in/c.mrc") + step("d", "save", "a", path="in/d.fits"))
    assert "left out 1 image" in pipeline(text).stderr
    nines = np.full((2, 20, 30), 9)
    assert_loads(pipeline, tmp_path, [("in", {}, np.concatenate([STACK, STACK[::-1], nines]))])

    write(tmp_path / "in/e.tif", STACK[0])
    assert "left out 5 images" in pipeline(text).stderr
    assert_loads(pipeline, tmp_path, [("in", {}, STACK[0])])
