"""add and accumulate: float32 left to right, and float64 rounded once."""

import numpy as np
from support import assert_same, file_hashes, load, noise, read, read_pages, save, step, write

NAN, INF = np.nan, np.inf


def test_add(pipeline, tmp_path, device):
    shapes = [(1, 1), (1, 7), (7, 1), (3, 5), (33, 17), (9, 131), (40, 1025)]
    text, expected = "", {}
    for index, shape in enumerate(shapes):
        a, b, c = noise(index, (3, *shape))
        for name, image in zip("abc", (a, b, c), strict=True):
            write(tmp_path / f"{name}{index}.tif", image)
            text += load(f"{name}{index}")
        text += step(f"sum{index}", "add", f"a{index}, 0.1, b{index}, c{index}, a{index}")
        expected[f"sum{index}"] = a + np.float32(0.1) + b + c + a

    pairs = {
        "unsigned": (np.uint16, [40000, 65535], [30000, 65535], [70000, 131070]),
        "denormal": (np.float32, [2.0**-149], [2.0**-149], [2.0**-148]),
        "special": (np.float32, [INF, INF, -NAN, 3e38], [1, -INF, 1, 3e38], [INF, NAN, NAN, INF]),
        "zeros": (np.float32, [-0.0, -0.0], [-0.0, 0.0], [-0.0, 0.0]),
    }
    for name, (dtype, a, b, total) in pairs.items():
        write(tmp_path / f"{name}_a.tif", a, dtype)
        write(tmp_path / f"{name}_b.tif", b, dtype)
        text += load(f"{name}_a") + load(f"{name}_b") + step(name, "add", f"{name}_a, {name}_b")
        expected[name] = np.array([total], np.float32)
    text += step("negative", "add", "unsigned_b, -30003")
    expected["negative"] = np.array([[-3, 35532]], np.float32)

    pipeline(text + "".join(map(save, expected)), *device)
    for name, image in expected.items():
        # Bits, as the sign of zero and the one NaN that is ever written both count.
        assert_same(read(tmp_path / f"out/{name}.tif").view(np.uint32), image.view(np.uint32), name)


def test_accumulate(pipeline, tmp_path, device):
    frames, start = noise(1, (9, 21, 35)), noise(2, (21, 35))
    write(tmp_path / "frames.tif", frames)
    write(tmp_path / "start.tif", start)
    write(tmp_path / "drift.tif", np.reshape([16777216, 1, 1], (3, 1, 1)) * np.ones((2, 3)))
    write(tmp_path / "many.tif", np.full((1000, 2, 3), 60001), np.uint16)
    pipeline(
        "".join(map(load, ("frames", "start", "drift", "many")))
        + load("series", "frames.tif")
        + step("from_zero", "accumulate", "frames")
        + step("grow", "accumulate", "frames", into="start", weight=-0.25)
        + step("pair", "accumulate", "frames", into="series", weight=2)
        + step("exact", "accumulate", "drift")
        + step("mean", "accumulate", "many", weight=0.001)
        + "".join(map(save, ("from_zero", "start", "series", "exact", "mean"))),
        *device,
    )
    wide = frames.astype(np.float64)
    assert_same(read(tmp_path / "out/from_zero.tif"), wide.sum(axis=0))
    assert_same(read(tmp_path / "out/start.tif"), start - 0.25 * wide.sum(axis=0))
    assert_same(np.array(read_pages(tmp_path / "out/series.tif")), 3 * wide)
    assert_same(read(tmp_path / "out/exact.tif"), np.full((2, 3), 16777218))
    assert_same(read(tmp_path / "out/mean.tif"), np.full((2, 3), 60001))


def test_frames_are_summed_in_series_order_however_the_work_is_split(pipeline, tmp_path, device):
    """Magnitudes lie so far apart that another order would round differently even in float64."""
    frames = noise(3, (8, 3001, 101))
    frames *= np.float32(2) ** np.random.default_rng(3).integers(-30, 30, frames.shape, np.int8)
    for index, frame in enumerate(frames):
        write(tmp_path / f"frames/{index}.tif", frame)
    text = load("frames", "frames") + step("total", "accumulate") + save("total", type="float64")

    pipeline(text, "-j", 1, env={"GPUIMG_SIMD": "scalar"})
    (tmp_path / "out").rename(tmp_path / "plain")
    pipeline(text, "-j", 3, "--memory", "2M", *device)
    assert_same(read(tmp_path / "out/total.tif"), sum(frames.astype(np.float64)))
    assert file_hashes(tmp_path / "out") == file_hashes(tmp_path / "plain")


def test_a_total_kept_in_a_float64_file_does_not_drift(pipeline, tmp_path):
    """The last runs of a thousand, where float32 would lose something each time."""
    runs = 12
    write(tmp_path / "total.tif", [(1000 - runs) * 60001, 0.1], np.float64)
    write(tmp_path / "frame.tif", [60001, 0], np.uint16)
    text = load("total") + load("frame") + step("grow", "accumulate", "frame", into="total")
    for _ in range(runs):
        pipeline(text + save("total", "total.tif", type="float64", replace_input=True))
    assert read(tmp_path / "total.tif").tolist() == [[60001000, 0.1]]


def test_the_summary_counts_nan_and_inf(pipeline, tmp_path):
    write(tmp_path / "a.tif", [NAN] * 17 + [INF] * 20 + [-INF] * 3 + [1])
    done = pipeline(load("a") + step("b", "add", "a, 1") + save("b"))
    assert "17 NaN" in done.stderr
    assert "23 Inf" in done.stderr
    assert done.stdout == ""
