"""Cloud-optimised GeoTIFF against GDAL and tifffile, and the names that promise OME-XML."""

import json
import os
import resource
import subprocess

import numpy as np
import pytest
import tifffile
from arrays import SAVED_TYPES, halve, random_array
from readers import gdalinfo, tool
from support import file_hashes, files_in, hidden_parts, load, read_nodata, save, step, write

COMPRESSIONS = ("none", "deflate", "zstd", "lzw")
VALIDATOR = """
import sys
from osgeo_utils.samples.validate_cloud_optimized_geotiff import validate
for path in sys.argv[1:]:
    warnings, errors, _ = validate(path, full_check=True)
    assert not warnings and not errors, (path, warnings, errors)
"""
SYSTEM_PYTHON = "/usr/bin/python3"  # Debian's python3-gdal is for this one


def validate(*paths):
    probe = [SYSTEM_PYTHON, "-c", "import osgeo_utils"]
    if not os.path.exists(SYSTEM_PYTHON) or subprocess.run(probe, capture_output=True).returncode:
        pytest.skip("python3-gdal is not installed")
    tool(SYSTEM_PYTHON, "-c", VALIDATOR, *paths)


def levels_of(path):
    pytest.importorskip("imagecodecs")
    with tifffile.TiffFile(path) as tiff:
        assert {(page.tilelength, page.tilewidth) for page in tiff.pages} == {(512, 512)}
        return [np.moveaxis(np.atleast_3d(page.asarray()), 2, 0) for page in tiff.pages]


def assert_pyramid(path, pixels):
    """`pixels` has its channels first."""
    *larger, smallest = levels_of(path)
    for level in larger:
        assert max(level.shape[1:]) > 512
        np.testing.assert_array_equal(level, pixels, str(path), strict=True)
        pixels = halve(pixels)
    assert max(smallest.shape[1:]) <= 512
    np.testing.assert_array_equal(smallest, pixels, str(path), strict=True)


def test_every_type_compression_and_edge(pipeline, tmp_path):
    shapes = [(1, 1, 1), (1, 512, 512), (3, 513, 9), (1, 5, 2051)]
    shapes += [(2, 515, 1027), (1, 1100, 30), (4, 3, 1024), (1, 1025, 513)]
    rng, text, expected = np.random.default_rng(1), "", {}
    for i, (kind, shape) in enumerate(zip(SAVED_TYPES, shapes, strict=True)):
        pixels = expected[tmp_path / f"out/a{i}.tif"] = random_array(rng, kind, shape)
        samples = np.moveaxis(pixels, 0, 2) if len(pixels) > 1 else pixels[0]
        write(tmp_path / f"a{i}.tif", samples, kind, channels=len(pixels) > 1)
        keys = {"layout": "cog", "type": kind, "compression": COMPRESSIONS[(i + i // 4) % 4]}
        text += load(f"a{i}") + save(f"a{i}", **keys)
    pipeline(text, "-j4")
    for path, pixels in expected.items():
        assert_pyramid(path, pixels)
    validate(*expected)


@pytest.mark.parametrize("compression", ["none", "zstd"])
def test_bytes_do_not_depend_on_threads(pipeline, gpuimg, tmp_path, device, compression):
    pixels = random_array(np.random.default_rng(2), "f4", (1300, 1100))
    pixels[::4, ::6] = np.nan
    write(tmp_path / "a.tif", pixels)
    text = load("a") + step("b", "expr", expr="2 * a")
    text += save("b", layout="cog", compression=compression)
    pipeline(text, "-j1")
    first = file_hashes(tmp_path / "out")
    pipeline(text, "-j7", "--memory=48M", *device)
    assert file_hashes(tmp_path / "out") == first
    assert "up to date" in pipeline(text, "--resume").stderr
    write(tmp_path / "b.tif", 2 * pixels)
    gpuimg("compare", "out/b.tif", "b.tif")
    assert_pyramid(tmp_path / "out/b.tif", 2 * pixels[np.newaxis])


def test_gdal_finds_the_place_and_the_holes(pipeline, tmp_path):
    pixels = np.full((600, 700), 8, np.int16)
    pixels[:2, :6] = [[0, 0, 0, 6, -3, 3], [0, 0, 0, 0, -3, 3]]
    write(tmp_path / "plain.tif", pixels, np.int16, nodata=0)
    place = ("-a_srs", "EPSG:32633", "-a_ullr", 1000, 9000, 8000, 3000)
    tool("gdal_translate", "-q", *place, tmp_path / "plain.tif", tmp_path / "a.tif")
    pipeline(load("a") + save("a", layout="cog", type="int16", compression="deflate"))
    source, info = gdalinfo(tmp_path / "a.tif"), gdalinfo(tmp_path / "out/a.tif")
    assert info["metadata"]["IMAGE_STRUCTURE"]["LAYOUT"] == "COG"
    assert all(info[key] == source[key] for key in ("geoTransform", "coordinateSystem"))
    assert [overview["size"] for overview in info["bands"][0]["overviews"]] == [[350, 300]]
    assert read_nodata(tmp_path / "out/a.tif") == 0
    # Holes do not darken their neighbours, and a mean of valid samples is never a hole.
    assert levels_of(tmp_path / "out/a.tif")[1][0, 0, :4].tolist() == [0, 6, 3, 8]
    validate(tmp_path / "out/a.tif")


def test_overviews_are_not_taken_for_frames(pipeline, gpuimg, tmp_path):
    """As they would be under the source's ImageJ description."""
    pixels = random_array(np.random.default_rng(4), "f4", (3, 600))
    tifffile.imwrite(
        tmp_path / "a.tif", pixels, imagej=True, metadata={"unit": "um"}, resolution=(4, 4)
    )
    text = load("a") + save("a", layout="cog")
    done = pipeline(text + step("half", "save", "a", path="half.tif", layout="cog", type="float16"))
    assert "half.tif: dropped the OME description" in done.stderr
    np.testing.assert_array_equal(tifffile.imread(tmp_path / "out/a.tif"), pixels)
    np.testing.assert_array_equal(tifffile.imread(tmp_path / "half.tif"), pixels.astype("f2"))
    (info,) = json.loads(gpuimg("info", "--json", "out/a.tif").stdout)
    assert (info["frames"], info["pixel_width"]["value"]) == (1, 0.25)


def test_a_cog_is_checked_and_resumed(pipeline, tmp_path):
    write(tmp_path / "a.tif", np.ones((9, 9)))
    pipeline(load("a") + save("a"))
    text = load("a") + save("a", layout="cog", expect="a.tif")
    assert "up to date" not in pipeline(text, "--resume").stderr
    pipeline(text, command="check")
    pipeline(text.replace("expect = a.tif", "expect = b.tif"), "--update", command="check")
    assert (tmp_path / "b.tif").read_bytes() == (tmp_path / "out/a.tif").read_bytes()


def test_what_a_cog_cannot_hold(pipeline, tmp_path):
    write(tmp_path / "a.tif", np.ones((2, 9, 9)))
    write(tmp_path / "deep.tif", np.ones((2, 2, 1025)), channels=True)
    assert "{index}" in pipeline(load("a") + save("a", layout="cog"), code=None).stderr
    assert "1 GiB" in pipeline(load("deep") + save("deep", layout="cog"), code=3).stderr
    assert "not for the" in pipeline(load("a") + save("a", "a.png", layout="cog"), code=2).stderr
    done = pipeline(
        load("a") + save("a", "out/{index}.tif", layout="cog"),
        code=3,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (100_000, 100_000)),
    )
    assert "File too large" in done.stderr
    assert files_in(tmp_path / "out") == [] and hidden_parts(tmp_path) == []


def test_a_name_in_ome_tif_gets_ome_xml(pipeline, tmp_path):
    pixels = np.arange(6 * 4 * 5, dtype=np.uint16).reshape(3, 2, 4, 5)
    metadata = {"axes": "TCYX", "unit": "um"}
    tifffile.imwrite(tmp_path / "ij.tif", pixels, imagej=True, metadata=metadata, resolution=(4, 4))
    write(tmp_path / "one.tif", pixels[0, 0])
    write(tmp_path / "series.tif", pixels[:, 0])
    write(tmp_path / "sizes/a.tif", pixels[0, 0])
    write(tmp_path / "sizes/b.tif", pixels[0, 0, :2])
    text = load("sizes", "sizes") + save("sizes", "sizes.OME.TIFF")
    for name in ("ij", "one", "series"):
        text += load(name) + save(name, f"{name}.ome.tif")
    assert "warning" not in pipeline(text).stderr
    expected = {
        "ij.ome.tif": [("TCYX", pixels)],
        "one.ome.tif": [("YX", pixels[0, 0])],
        "series.ome.tif": [("ZYX", pixels[:, 0])],
        "sizes.OME.TIFF": [("YX", pixels[0, 0]), ("YX", pixels[0, 0, :2])],
    }
    for name, images in expected.items():
        with tifffile.TiffFile(tmp_path / name) as tiff:
            assert tiff.is_ome and not tiff.is_imagej
            assert name != "ij.ome.tif" or 'PhysicalSizeX="0.25"' in tiff.ome_metadata
            for series, (axes, image) in zip(tiff.series, images, strict=True):
                assert (series.kind, series.axes) == ("ome", axes)
                np.testing.assert_array_equal(series.asarray(), image)
    half = pipeline(load("one") + save("one", "half.ome.tif", type="float16"))
    assert "OME has no float16" in half.stderr
    write(tmp_path / "long.tif", pixels[0, 0], np.int64)
    assert "64-bit" in pipeline(load("long") + save("long", "long.ome.tif", type="same")).stderr


@pytest.mark.large
def test_a_cog_that_could_pass_4_gib(pipeline, tmp_path):
    """Its tiles are mostly padding, so the file stays small."""
    pixels = random_array(np.random.default_rng(3), "f8", (2, 3, 300_000))
    write(tmp_path / "a.tif", np.moveaxis(pixels, 0, 2), channels=True)
    pipeline(load("a") + save("a", layout="cog", type="float64", compression="zstd"))
    with tifffile.TiffFile(tmp_path / "out/a.tif") as tiff:
        assert tiff.is_bigtiff
    assert_pyramid(tmp_path / "out/a.tif", pixels)
    validate(tmp_path / "out/a.tif")
