"""What `info` says of a file. The readers themselves are tested in test_reading.py."""

import csv
import json

import numpy as np
import pytest
import tifffile
from file_makers import make_png
from support import write


@pytest.fixture
def info(gpuimg):
    return lambda name: json.loads(gpuimg("info", name, "--json").stdout)[0]


def noise(shape, dtype="uint16"):
    return np.random.default_rng(1).uniform(1, 120, shape).astype(dtype)


def assert_statistics(found, data):
    values = data.astype(np.float32).astype(np.float64)
    assert found["nan_count"] == np.isnan(values).sum()
    assert (found["min"], found["max"]) == (np.nanmin(values), np.nanmax(values))
    assert found["mean"] == pytest.approx(np.nanmean(values), rel=1e-12)


@pytest.mark.parametrize("dtype", ["uint8", "int16", "uint32", "int64", "float16", "float64"])
@pytest.mark.parametrize(("option", "compression"), [(None, "none"), ("zlib", "deflate")])
def test_tiff(info, tmp_path, dtype, option, compression):
    data = noise((2, 37, 45, 3), dtype)
    tifffile.imwrite(tmp_path / "a.tif", data, photometric="rgb", compression=option)
    found = info("a.tif")
    shape = tuple(found[key] for key in ("frames", "height", "width", "channels"))
    assert (shape, found["type"], found["compression"]) == (data.shape, dtype, compression)
    assert_statistics(found, data)


@pytest.mark.parametrize(("bits", "channels", "colour_type"), [(16, 1, 0), (8, 4, 6), (2, 1, 0)])
def test_png(info, tmp_path, bits, channels, colour_type):
    data = noise((9, 7, channels)) % min(2**bits, 256)
    (tmp_path / "a.png").write_bytes(make_png(data, bits, colour_type))
    found = info("a.png")
    assert (found["width"], found["height"], found["type"]) == (7, 9, f"uint{bits}")
    assert_statistics(found, data)


def test_nodata_counts_as_nan(info, tmp_path):
    write(tmp_path / "a.tif", [1, -9999, 4], np.int16, nodata=-9999)
    found = info("a.tif")
    assert found["nodata"] == -9999
    assert_statistics(found, np.array([1, np.nan, 4]))


def test_goes_on_after_bad_files(gpuimg, tmp_path):
    tifffile.imwrite(tmp_path / "complex.tif", noise((2, 2), "complex64"))
    tifffile.imwrite(tmp_path / "good.tif", np.array([[1, 2, np.nan]], np.float32))
    (tmp_path / "text.tif").write_text("hello")
    done = gpuimg("info", "missing.tif", "complex.tif", "text.tif", "good.tif", code=3)
    for cause in ("missing.tif: cannot open", "complex samples", "text.tif: not a TIFF"):
        assert cause in done.stderr
    lines = {" ".join(line.split()) for line in done.stdout.splitlines()}
    assert {"good.tif", "size 3x1", "type float32", "mean 1.5", "NaN count 1"} <= lines


def test_corpus(gpuimg, corpus):
    with open(corpus / "expected.tsv", encoding="utf-8") as table:
        rows = list(csv.DictReader(table, delimiter="\t"))
    reports = json.loads(gpuimg("info", "--json", *(corpus / row["file"] for row in rows)).stdout)
    for row, found in zip(rows, reports, strict=True):
        assert found["type"] == row["sample_type"], row["file"]
        for key in ("frames", "width", "height", "channels", "nan_count"):
            assert found[key] == int(row[key]), (row["file"], key)
        # The table has nine digits, and JPEG decoders may differ by a level.
        tolerance = {"abs": 1} if row["sha256"] == "-" else {"rel": 1e-8, "abs": 0}
        for key in ("min", "max", "mean"):
            value = float(row[key])
            expected = pytest.approx(value, **tolerance) if np.isfinite(value) else None
            assert found[key] == expected, (row["file"], key)
