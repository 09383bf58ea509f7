"""The engine: equal bytes however it runs, its choice of device, and what it says."""

import contextlib
import json
import os
import pty
import subprocess

import numpy as np
import pytest
import tifffile
from conftest import BINARY
from support import (
    boxcar,
    file_hashes,
    load,
    noise,
    read,
    save,
    step,
    write,
)

MIXED = (
    load("raw", "in")
    + load("dark")
    + step("clean", "expr", expr="(raw - dark) * (1 + y / height) + index")
    + step("smooth", "boxcar", size="9x31", border="wrap")
    + save("smooth", "out/{stem}.tif", compression="zstd")
    + step("total", "accumulate", "smooth")
    + step("rest", "subtract", "clean, total")
    + save("rest", compression="deflate")
    + save("total", "out/total.png", range="1%, 99%")
)


@pytest.fixture
def frames(tmp_path):
    (tmp_path / "in").mkdir()
    for n, frame in enumerate(noise(1, (5, 700, 601))):
        options = {"compression": "zlib", "rowsperstrip": 300} if n % 2 else {}
        tifffile.imwrite(tmp_path / f"in/{n}.tif", frame, **options)
    write(tmp_path / "dark.tif", noise(2, (700, 601)))


def test_equal_bytes_for_any_threads_and_memory(pipeline, frames, tmp_path, device):
    pipeline(MIXED, "-j", 1)
    expected = file_hashes(tmp_path / "out")
    for threads, memory in ((7, "1G"), (3, "12M"), (2, "7M")):
        pipeline(MIXED, "-j", threads, "--memory", memory, "--scratch", ".", *device)
        assert file_hashes(tmp_path / "out") == expected


def test_too_little_memory_names_what_would_do(pipeline, frames):
    needed = pipeline(MIXED, "--memory", "20K", code=4).stderr.split("--memory ")[1].split()[0]
    pipeline(MIXED, "--memory", needed)


def test_a_frame_taller_than_a_texture(pipeline, tmp_path, device):
    image = np.rint(noise(3, (70001, 3)))
    write(tmp_path / "a.tif", image)
    pipeline(load("a") + step("b", "boxcar", size=3, normalize=False) + save("b"), *device)
    np.testing.assert_array_equal(
        read(tmp_path / "out/b.tif"), boxcar(image, (3, 3), normalize=False)
    )


@pytest.fixture
def auto(pipeline, frames, tmp_path):
    def run(text, delay_ms, threads=1):
        options = ("--device", "auto", "-j", threads, "--report", "r.json")
        done = pipeline(text, *options, fault="", env={"RIG_GPU_DELAY_MS": str(delay_ms)})
        return done.stderr, json.loads((tmp_path / "r.json").read_text())

    return run


def test_auto_skips_cuda_for_a_short_job(auto):
    """So short by its estimate that its pace is not watched, however slow the machine is."""
    summary, report = auto(load("a", "in", frames=":2") + save("a"), 0)
    assert report["device"] == "cpu"
    assert "on the CPU (too short a job to start CUDA)" in summary


def list_wide_frames(folder, side, count):
    """By their bytes these outlast the start of CUDA, though one channel takes little work."""
    wide = np.zeros((side, side, 64))
    wide[..., 0] = noise(4, (side, side))
    layout = {"planarconfig": "contig", "photometric": "minisblack"}
    tifffile.imwrite(folder / "wide.tif", wide, compression="zlib", **layout)
    (folder / "list.txt").write_text("wide.tif\n" * count)
    return step("a", "load", list="list.txt", channel=0)


# Of eight threads, one leaves its processor to CUDA's start, unless there are more processors.
@pytest.mark.parametrize("threads", [1, 8])
def test_auto_never_waits_for_the_gpu_and_moves_to_it(auto, tmp_path, threads):
    text = list_wide_frames(tmp_path, 192, 14 * threads) + step("b", "median", size=15) + save("b")
    summary, report = auto(text, 1_000_000, threads)
    assert (report["device"], report["device_reason"]) == ("cpu", "done before CUDA was up")
    expected = file_hashes(tmp_path / "out")
    summary, report = auto(text, 1, threads)
    assert report["device"] in ("cpu+cuda", "cuda")
    assert "a pretend GPU" in summary
    assert report["device_reason"] == "the CPU worked while CUDA started"
    assert file_hashes(tmp_path / "out") == expected


@pytest.mark.parametrize("threads", [1, 3])
def test_every_band_adds_to_the_counts(pipeline, tmp_path, device, threads):
    text, nans, infs = "", 0, 0
    for height in (50, 100, 600, 1100):  # on a GPU, one piece to three bands
        image = noise(height, (height, 2048))
        image[::3, 5], image[::7, -1] = np.nan, np.inf
        write(tmp_path / f"a{height}.tif", image)
        text += load(f"a{height}") + save(f"a{height}")
        nans, infs = nans + np.isnan(image).sum(), infs + np.isinf(image).sum()
    assert f"; {nans} NaN, {infs} Inf" in pipeline(text, "-j", threads, *device).stderr


def test_a_worker_moves_to_the_gpu_within_a_frame(auto, pipeline, tmp_path):
    text = list_wide_frames(tmp_path, 512, 3) + step("b", "expr", expr="a + index")
    text += step("c", "boxcar", size="9x31") + step("d", "accumulate", "c")
    text += save("c", compression="zstd") + save("d")
    pipeline(text)
    expected = file_hashes(tmp_path / "out")
    for delay_ms in (10, 30):
        assert auto(text, delay_ms)[1]["device"] in ("cpu+cuda", "cuda")
        assert file_hashes(tmp_path / "out") == expected


@pytest.mark.parametrize("choice", ["cuda", "auto"])
def test_a_long_job_on_a_real_gpu(gpu, pipeline, tmp_path, choice):
    """Only such a job's workers share pinned memory. A small cap leaves one of them without."""
    tifffile.imwrite(tmp_path / "a.tif", noise(5, (1500, 1400)), compression="zlib")
    (tmp_path / "list.txt").write_text("a.tif\n" * 40)
    text = step("a", "load", list="list.txt") + step("b", "expr", expr="a + index")
    text += step("c", "median", size=15) + step("d", "accumulate", "c")
    text += save("c", compression="zstd") + save("d")
    pipeline(text)
    expected = file_hashes(tmp_path / "out")
    for memory in ("4G", "200M"):
        pipeline(text, "--device", choice, "-j", 3, "--memory", memory)
        assert file_hashes(tmp_path / "out") == expected


def test_summary_and_report(pipeline, tmp_path):
    write(tmp_path / "a.tif", [[0, 1, -1, 2, 0]])
    text = load("a") + step("b", "expr", expr="a / (a > 1)") + save("b") + save("a", type="uint8")
    lines = pipeline(text, "-v", "--report", "r.json").stderr.splitlines()
    assert [phase in lines[-2] for phase in ("read", "compute", "write")] == [True] * 3
    assert lines[-1].startswith("gpuimg: wrote 2 frames to 2 files in ")
    assert lines[-1].endswith("; 2 NaN, 2 Inf")
    report = json.loads((tmp_path / "r.json").read_text())
    assert (report["exit_code"], report["nan_count"], report["failures"]) == (0, 2, [])
    assert report["outputs"][0] == {
        "path": "out/b.tif",
        "step": "save_b",
        "frames": 1,
        "status": "written",
    }
    assert lines[0] == "warning: " + report["warnings"][0]
    assert set(report["seconds"]) == {"total", "plan", "read", "compute", "write", "wait"}
    assert pipeline(text, "-q").stderr.splitlines() == lines[:1]


def test_progress_shows_only_on_a_terminal(pipeline, frames, tmp_path):
    log = pipeline(MIXED).stderr
    assert log.count("\n") == 1
    assert "\033" not in log
    ours, theirs = pty.openpty()
    command = [BINARY, "run", "pipeline.ini", "--device", "cpu"]
    subprocess.run(command, cwd=tmp_path, stderr=theirs, env={"TERM": "xterm"}, check=True)
    os.close(theirs)
    shown = b""
    with contextlib.suppress(OSError), open(ours, "rb", buffering=0) as terminal:
        while part := terminal.read(4096):
            shown += part
    assert b" of 5 frames, " in shown or b" of 10 frames, " in shown
    assert b" MB/s, " in shown
    assert shown.split(b"\r\033[K")[-1].startswith(b"gpuimg: wrote")


def test_rows_that_are_packed_in_place(pipeline, tmp_path, device):
    image = noise(5, (4, 64))
    image[1, 3], image[2, 63], image[3, 0] = -np.nan, -np.inf, 7
    write(tmp_path / "a.tif", image)
    text = load("a") + step("b", "multiply", "a, 1") + save("b") + save("a", nodata=7)
    log = pipeline(text, *device).stderr
    assert "2 NaN, 2 Inf" in log
    assert "1 sample was valid" in log
    image[1, 3] = np.nan
    assert read(tmp_path / "out/b.tif").tobytes() == image.tobytes()
    assert read(tmp_path / "out/a.tif")[1, 3] == 7
