"""Sizes past 32-bit offsets, and runs by the thousand. They need minutes and 9 GB of disk."""

import numpy as np
import pytest
import tifffile
from readers import tool
from support import assert_same, load, read, save, step, write

pytestmark = pytest.mark.large


def test_a_frame_of_more_than_two_billion_pixels(pipeline, tmp_path, device):
    side = 46341
    # The input is a sparse file, so it takes next to no disk.
    image = tifffile.memmap(tmp_path / "a.tif", shape=(side, side), dtype=np.float32, bigtiff=True)
    image[-1, -1] = 9
    image.flush()
    pipeline(load("a") + step("b", "boxcar", size="3x1") + save("b"), *device, timeout=1800)

    with tifffile.TiffFile(tmp_path / "out/b.tif") as tiff:
        assert tiff.is_bigtiff
        assert tiff.pages[0].shape == (side, side)
        nonzero = 0
        for strip, _, _ in tiff.pages[0].segments(maxworkers=1):
            nonzero += np.count_nonzero(strip)
    assert nonzero == 2
    assert_same(strip.ravel()[np.newaxis, -3:], [0, 3, 6])


def test_a_total_kept_over_a_thousand_runs(pipeline, tmp_path):
    write(tmp_path / "total.tif", [0], np.float64)
    write(tmp_path / "frame.tif", [60001], np.uint16)
    text = load("total") + load("frame") + step("grow", "accumulate", "frame", into="total")
    for _ in range(1000):
        pipeline(text + save("total", "total.tif", type="float64", replace_input=True))
    assert read(tmp_path / "total.tif").item() == 60001000


def test_a_stack_past_4_gib_keeps_its_metadata(pipeline, tmp_path):
    options = {"imagej": True, "truncate": True, "resolution": ((20, 13), (20, 13))}
    metadata = {"axes": "ZYX", "unit": "um"}
    stack = tifffile.memmap(
        tmp_path / "a.tif", shape=(65, 4096, 4096), dtype=np.uint8, metadata=metadata, **options
    )
    stack[-1, -1, -1] = 9
    stack.flush()
    pipeline(load("a") + save("a"), timeout=1800)

    path = tmp_path / "out/a.tif"
    with tifffile.TiffFile(path) as tiff:
        assert tiff.is_bigtiff
        assert (tiff.series[0].axes, tiff.imagej_metadata["unit"]) == ("ZYX", "um")
        assert tiff.pages[-1].tags["XResolution"].value == (20, 13)
        assert tiff.pages[-1].asarray()[-1, -1] == 9
    assert float(tool("gdallocationinfo", "-valonly", f"GTIFF_DIR:65:{path}", 4095, 4095)) == 9
    assert float(tool("vips", "max", f"{path}[page=64]")) == 9
