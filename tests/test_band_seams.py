"""Frames of mixed types beside a large master: no seams between bands, and exact counts."""

import os

import numpy as np
import pytest
from scipy import ndimage
from support import (
    BORDERS,
    assert_same,
    boxcar,
    files_in,
    hidden_parts,
    load,
    read,
    save,
    step,
    write,
)

LEVEL = load("raw", "series") + load("dark") + step("level", "subtract", "raw, dark")
CALIBRATION = LEVEL + step("smooth", "boxcar", size=3) + save("smooth", "out/{stem}.tif")


@pytest.fixture
def levels(tmp_path):
    """Frames of three types, less their master."""
    rng = np.random.default_rng(1)
    dark, *frames = rng.integers(0, 200, (12, 289, 1024))
    write(tmp_path / "dark.tif", dark)
    for n, frame in enumerate(frames):
        write(tmp_path / f"series/{n}.tif", frame, (np.uint16, np.float32, np.uint8)[n % 3])
    return [frame - dark for frame in frames]


@pytest.mark.parametrize("threads", [1, 2, 3])
def test_frames_of_mixed_types(pipeline, tmp_path, levels, threads):
    pipeline(CALIBRATION, "-j", threads)
    for n, level in enumerate(levels):
        assert_same(read(tmp_path / f"out/{n}.tif"), boxcar(level, (3, 3)))


def sums(image, size, **keys):
    return boxcar(image, size, normalize=False, **keys)


def sum_step(name, source, size, **keys):
    return step(name, "boxcar", source, size=size, normalize=False, **keys)


PIPELINES = {
    border: (
        sum_step("result", "level", "3x6", border=border),
        lambda a, b=border: sums(a, (3, 6), border=b),
    )
    for border in BORDERS
} | {
    "two windows": (
        step("least", "minimum", size="1x7") + sum_step("result", "least", 2),
        lambda a: sums(ndimage.minimum_filter(a, (7, 1), mode="nearest"), (2, 2)),
    ),
    "a window and a formula on one image": (
        sum_step("blur", "level", 5) + step("result", "expr", expr="25 * level - blur"),
        lambda a: 25 * a - sums(a, (5, 5)),
    ),
    "upside down": (
        sum_step("blur", "level", 3) + step("result", "flip", axis="y"),
        lambda a: sums(a, (3, 3))[::-1],
    ),
    "binned": (
        sum_step("blur", "level", 3)
        + step("small", "bin", size="1x17", method="sum")
        + sum_step("result", "small", 3),
        lambda a: sums(sums(a, (3, 3)).reshape(17, 17, -1).sum(1), (3, 3)),
    ),
    "two channels": (
        step("twice", "multiply", "level, 2")
        + step("both", "merge", "level, twice")
        + sum_step("result", "both", 4),
        lambda a: np.dstack([sums(a, (4, 4)), sums(2 * a, (4, 4))]),
    ),
}


@pytest.mark.parametrize("name", PIPELINES)
def test_short_bands_leave_no_seams(pipeline, tmp_path, levels, name):
    steps, expected = PIPELINES[name]
    pipeline(LEVEL + steps + save("result", "out/{stem}.tif"), "-j1")
    for n in (0, 1, 2, 10):
        assert_same(read(tmp_path / f"out/{n}.tif"), expected(levels[n]))


@pytest.mark.parametrize("where", [(0, 0), (100, 517), (288, 1023)])
def test_a_lone_nan_and_inf_are_counted(pipeline, tmp_path, levels, where):
    dark = read(tmp_path / "dark.tif")
    for n, bits in ((1, 0xFFC00123), (4, 0x7F800000)):
        frame = (levels[n] + dark).astype(np.float32)
        frame.view(np.uint32)[where] = bits
        write(tmp_path / f"series/{n}.tif", frame)
    log = pipeline(CALIBRATION, "-j1").stderr
    count = 9 if where == (100, 517) else 4
    assert f"{count} NaN, {count} Inf" in log
    assert np.count_nonzero(read(tmp_path / "out/1.tif").view(np.uint32) == 0x7FC00000) == count


def test_a_frame_that_fails_among_others(paused, tmp_path, levels):
    with paused(CALIBRATION, "write:14", "-j1", "-k", code=3) as run:
        assert len(hidden_parts(tmp_path)) == 1
        os.truncate(tmp_path / "series/1.tif", 700_000)
    assert "series/1.tif" in run.log
    assert hidden_parts(tmp_path) == []
    assert files_in(tmp_path / "out") == sorted(f"{n}.tif" for n in range(11) if n != 1)
    for n in (0, 2, 3, 10):
        assert_same(read(tmp_path / f"out/{n}.tif"), boxcar(levels[n], (3, 3)))
