"""rolling computes many results in one job. However the series is cut up, they must be NumPy's."""

import json

import numpy as np
import pytest
import tifffile
from support import assert_same, files_in, load, noise, read, read_pages, save, step, write

METHODS = {"mean": np.mean, "max": np.max, "median": np.median}


def counts(shape):
    """Whole numbers, whose sums are exact in any order."""
    return np.rint(noise(1, shape) * 100).astype(np.float32)


def rolled(frames, method, size):
    windows = [frames[max(i - size // 2, 0) : i - size // 2 + size] for i in range(len(frames))]
    return np.float32([METHODS[method](window.astype(np.float64), axis=0) for window in windows])


def write_series(folder, frames, **options):
    (folder / "in").mkdir()
    for n, frame in enumerate(frames):
        tifffile.imwrite(folder / f"in/{n}.tif", frame, **options)


def rolling_to_files(method, size):
    rolling = step("b", "rolling", method=method, size=size)
    return load("a", "in") + rolling + save("b", "out/{stem}.tif")


@pytest.mark.parametrize("memory", ["1G", "1M"])
def test_many_jobs_in_a_row(pipeline, tmp_path, device, memory):
    frames = counts((70, 9, 37, 3))
    write(tmp_path / "a.tif", frames, channels=True)
    text = load("a") + step("c", "multiply", "a, 2")
    for method in METHODS:
        text += step(method, "rolling", "a", method=method, size=6) + save(method)
    text += step("twice", "rolling", "max", method="mean", size=21) + save("twice")
    text += step("around", "rolling", "c", method="max", size=4)
    pipeline(text + step("d", "subtract", "c, around") + save("d"), "--memory", memory, *device)
    expected = {method: rolled(frames, method, 6) for method in METHODS}
    expected["twice"] = rolled(expected["max"], "mean", 21)
    expected["d"] = 2 * frames - rolled(2 * frames, "max", 4)
    for name, images in expected.items():
        assert_same(np.array(read_pages(tmp_path / f"out/{name}.tif")), images, name)


def test_a_window_whose_rows_outgrow_the_memory(pipeline, tmp_path, device):
    frames = counts((24, 2, 8200))
    write(tmp_path / "a.tif", frames)
    text = load("a") + step("b", "rolling", method="mean", size=20) + save("b")
    pipeline(text, "--memory", "1M", "--scratch", ".", *device)
    assert_same(np.array(read_pages(tmp_path / "out/b.tif")), rolled(frames, "mean", 20))


def test_runs_that_interleave(pipeline, tmp_path):
    frames = counts((40, 3, 4, 5))
    tifffile.imwrite(tmp_path / "a.tif", frames, imagej=True, metadata={"axes": "TZYX"})
    pipeline(load("a") + step("b", "rolling", method="median", size=5, over="t") + save("b"))
    expected = rolled(frames, "median", 5).reshape(-1, 4, 5)
    assert_same(np.array(read_pages(tmp_path / "out/b.tif")), expected)


@pytest.mark.parametrize("shards", [2, 7])
def test_shards_take_every_few_results(pipeline, tmp_path, shards):
    frames = counts((45, 3, 5))
    write_series(tmp_path, frames)
    for shard in range(1, shards + 1):
        pipeline(rolling_to_files("mean", 5), "--shard", f"{shard}/{shards}")
    results = [read(tmp_path / f"out/{n}.tif") for n in range(45)]
    assert_same(np.array(results), rolled(frames, "mean", 5))


@pytest.mark.parametrize(("compression", "most"), [(None, 2), ("zlib", 1)])
def test_a_frame_is_read_at_most_twice_and_decoded_once(pipeline, tmp_path, compression, most):
    frames = counts((200, 8, 8))
    write_series(tmp_path, frames, compression=compression)
    pipeline(rolling_to_files("mean", 41), "--report", "report.json")
    report = json.loads((tmp_path / "report.json").read_text())
    assert report["bytes"] <= (most + 1) * frames.nbytes  # with the outputs


@pytest.mark.parametrize("compression", [None, "zlib"])
def test_a_frame_that_goes_bad_costs_only_its_windows(paused, tmp_path, compression):
    frames = counts((60, 3, 5))
    write_series(tmp_path, frames, compression=compression)
    with paused(rolling_to_files("max", 5), "write:1", "-k", "-j", 1, code=3) as run:
        for n in (40, 49):
            (tmp_path / f"in/{n}.tif").write_text("no image")
    assert run.log.count("in/40.tif") == run.log.count("in/49.tif") >= 1
    made = [n for n in range(60) if abs(n - 40) > 2 and abs(n - 49) > 2]
    assert sorted(files_in(tmp_path / "out")) == sorted(f"{n}.tif" for n in made)
    results = [read(tmp_path / f"out/{n}.tif") for n in made]
    assert_same(np.array(results), rolled(frames, "max", 5)[made])
