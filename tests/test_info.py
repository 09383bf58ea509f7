"""`info`, and through it the readers, on files that other libraries wrote."""

import csv
import json
import struct
import zlib

import numpy as np
import pytest
import tifffile
from PIL import Image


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


def overwrite_tags(path, **tags):
    with tifffile.TiffFile(path, mode="r+") as tiff:
        for name, value in tags.items():
            tiff.pages[0].tags[name].overwrite(value)


@pytest.mark.parametrize("dtype", ["uint8", "int16", "uint32", "int64", "float16", "float64"])
@pytest.mark.parametrize(
    "options",
    [
        {},
        {"byteorder": ">", "bigtiff": True},
        {"byteorder": ">", "tile": (16, 32)},
        {"compression": "zlib", "rowsperstrip": 7},
        {"compression": "zlib", "tile": (32, 16)},
    ],
    ids=str,
)
def test_tiff_layouts(info, tmp_path, dtype, options):
    data = noise((2, 37, 45, 3), dtype)
    tifffile.imwrite(tmp_path / "a.tif", data, photometric="rgb", **options)
    found = info("a.tif")
    shape = tuple(found[key] for key in ("frames", "height", "width", "channels"))
    assert (shape, found["type"]) == (data.shape, dtype)
    assert found["compression"] == ("deflate" if "compression" in options else "none")
    assert_statistics(found, data)


@pytest.mark.parametrize("planes", ["contig", "separate"])
def test_strips_too_big_to_decode_whole(info, tmp_path, planes):
    data = (np.arange(3 * 900 * 901) % 1009).astype(np.float64)
    data = data.reshape((3, 900, 901) if planes == "separate" else (900, 901, 3))
    options = {"photometric": "rgb", "planarconfig": planes, "rowsperstrip": 900}
    tifffile.imwrite(tmp_path / "a.tif", data, compression="zlib", **options)
    assert_statistics(info("a.tif"), data)


@pytest.mark.parametrize("shape", [(40, 50), (2100, 4100)], ids=["whole", "streamed"])
@pytest.mark.parametrize("damage", ["zeroed tail", "one bit", "checksum"])
def test_damaged_deflate_is_refused(gpuimg, tmp_path, shape, damage):
    path = tmp_path / "a.tif"
    tifffile.imwrite(path, noise(shape) // 16, compression="zlib", rowsperstrip=shape[0])
    with tifffile.TiffFile(path) as tiff:
        end = tiff.pages[0].dataoffsets[0] + tiff.pages[0].databytecounts[0]
    data = bytearray(path.read_bytes())
    if damage == "zeroed tail":
        data[end - 2000 : end] = bytes(2000)
    else:
        data[end - (1000 if damage == "one bit" else 1)] ^= 4
    path.write_bytes(data)
    assert "a.tif: damaged deflate data" in gpuimg("info", "a.tif", code=3).stderr


def test_last_strip_padded_to_full_height(info, tmp_path):
    data = np.full((64, 50), 7, np.uint8)
    tifffile.imwrite(tmp_path / "a.tif", data, compression="zlib", rowsperstrip=32, metadata=None)
    overwrite_tags(tmp_path / "a.tif", ImageLength=40)
    assert_statistics(info("a.tif"), data[:40])


@pytest.mark.parametrize(("shape", "dtype"), [((9, 7), "uint16"), ((9, 7, 4), "uint8")])
def test_png(info, tmp_path, shape, dtype):
    data = noise(shape, dtype)
    Image.fromarray(data).save(tmp_path / "a.png")
    found = info("a.png")
    assert (found["width"], found["height"], found["type"]) == (7, 9, dtype)
    assert_statistics(found, data)


@pytest.mark.parametrize(("nodata", "hole"), [(None, 0), ("-9999", np.nan), ("nan", np.nan)])
def test_sparse_tile(info, tmp_path, nodata, hole):
    tile = noise((16, 16), "float32")
    tags = [(42113, "s", 0, nodata)] if nodata else []
    options = {"shape": (16, 32), "dtype": "float32", "tile": (16, 16), "extratags": tags}
    tifffile.imwrite(tmp_path / "a.tif", iter([tile, None]), **options)
    assert_statistics(info("a.tif"), np.hstack([tile, np.full_like(tile, hole)]))


@pytest.mark.parametrize("imagej", [True, False])
def test_stack_with_one_directory(gpuimg, info, tmp_path, imagej):
    data = noise((5, 20, 30))
    path = tmp_path / "a.tif"
    tifffile.imwrite(path, data, imagej=imagej, truncate=True, byteorder=">")
    found = info("a.tif")
    assert found["frames"] == 5
    assert_statistics(found, data)
    path.write_bytes(path.read_bytes()[:-3000])
    assert "2 of its 5 frames" in gpuimg("info", "a.tif", code=3).stderr


def test_every_cut_is_noticed(gpuimg, tmp_path):
    Image.fromarray(noise((8, 8))).save(tmp_path / "whole.png")
    with tifffile.TiffWriter(tmp_path / "whole.tif") as tiff:
        for compression in ("zlib", None, None):
            tiff.write(noise((8, 8)), compression=compression)
    names = []
    for ending in ("png", "tif"):
        whole = (tmp_path / f"whole.{ending}").read_bytes()
        for size in range(len(whole)):
            names.append(f"{size}.{ending}")
            (tmp_path / names[-1]).write_bytes(whole[:size])
    reports = json.loads(gpuimg("info", "--json", *names, code=3).stdout)
    assert [report.get("error", "").split(":")[0] for report in reports] == names


@pytest.mark.parametrize("compression", [None, "zlib"])
@pytest.mark.parametrize(
    "tags",
    [
        {"ImageWidth": 400_000},
        {"ImageWidth": 500_001},
        {"ImageLength": 800},
        {"ImageLength": 9_000_000, "RowsPerStrip": 9_000_000},
        {"BitsPerSample": 128},
        {"Compression": 12345},
    ],
    ids=str,
)
def test_false_claims_are_refused(gpuimg, tmp_path, compression, tags):
    tifffile.imwrite(tmp_path / "a.tif", noise((8, 8)), compression=compression)
    overwrite_tags(tmp_path / "a.tif", **tags)
    assert "a.tif: " in gpuimg("info", "a.tif", code=3).stderr


def test_png_that_claims_too_much(gpuimg, tmp_path):
    Image.fromarray(noise((8, 8))).save(tmp_path / "a.png")
    png = bytearray((tmp_path / "a.png").read_bytes())
    png[16:24] = struct.pack(">II", 400_000, 400_000)
    png[29:33] = struct.pack(">I", zlib.crc32(png[12:29]))
    (tmp_path / "a.png").write_bytes(png)
    assert "more pixels" in gpuimg("info", "a.png", code=3).stderr


def test_pages_in_a_circle(gpuimg, tmp_path):
    tifffile.imwrite(tmp_path / "a.tif", noise((8, 8)), byteorder="<")
    tiff = bytearray((tmp_path / "a.tif").read_bytes())
    (first,) = struct.unpack_from("<I", tiff, 4)
    (tags,) = struct.unpack_from("<H", tiff, first)
    struct.pack_into("<I", tiff, first + 2 + 12 * tags, first)
    (tmp_path / "a.tif").write_bytes(tiff)
    assert "a.tif: damaged" in gpuimg("info", "a.tif", code=3).stderr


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
