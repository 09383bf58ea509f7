"""GeoTIFF tags, resolution and pixel size, as GDAL, tifffile and Pillow see them."""

import json

import numpy as np
import pytest
import tifffile
from readers import gdalinfo, tool
from support import load, noise, save, step, write

GEO_TAGS = (33550, 33922, 34264, 34735, 34736, 34737)
GRID = ("-a_srs", "EPSG:32633", "-a_ullr", 500000, 4000060, 500080, 4000000)
SMOOTH = load("a") + step("b", "boxcar", size=3) + save("b")


def geotiff(path, *options, channels=1):
    source = path.with_suffix(".plain")
    write(source, noise(1, (30, 40, channels)).squeeze(), channels=channels > 1)
    tool("gdal_translate", "-q", "-of", "GTiff", *options, source, path)


def tags_of(path, numbers):
    with tifffile.TiffFile(path) as tiff:
        return [tiff.pages[0].tags.valueof(number) for number in numbers]


def test_a_dem_with_holes_keeps_its_place_and_its_holes(pipeline, tmp_path):
    heights = noise(2, (30, 40)) + 500
    heights[5:9, 10:25] = heights[0, 0] = -9999
    write(tmp_path / "plain.tif", heights, nodata=-9999)
    tool("gdal_translate", "-q", "-stats", *GRID, tmp_path / "plain.tif", tmp_path / "a.tif")
    done = pipeline(load("a") + step("b", "boxcar", size=5, nan="omit") + save("b"))
    assert "warning" not in done.stderr
    assert "STATISTICS" not in str(tags_of(tmp_path / "out/b.tif", [42112]))
    before, after = (gdalinfo(tmp_path / name, "-stats") for name in ("a.tif", "out/b.tif"))
    assert after["geoTransform"] == before["geoTransform"] == [500000, 2, 0, 4000060, 0, -2]
    assert after["coordinateSystem"] == before["coordinateSystem"]
    shares = [i["bands"][0]["metadata"][""]["STATISTICS_VALID_PERCENT"] for i in (before, after)]
    assert shares == ["94.92", "94.92"]


@pytest.mark.parametrize("convention", ["Area", "Point"])
def test_a_valid_border_moves_the_origin(pipeline, tmp_path, convention):
    geotiff(tmp_path / "a.tif", *GRID, "-mo", f"AREA_OR_POINT={convention}")
    pipeline(load("a") + step("b", "boxcar", size="5x3", border="valid", repeat=2) + save("b"))
    info = gdalinfo(tmp_path / "out/b.tif")
    assert info["geoTransform"] == [500008, 2, 0, 4000056, 0, -2]
    assert info["metadata"][""]["AREA_OR_POINT"] == convention


def test_control_points_move(pipeline, tmp_path):
    points = ("-gcp", 4, 5, 10, 20, "-gcp", 30, 6, 50, 21, "-gcp", 9, 25, 12, 3)
    geotiff(tmp_path / "a.tif", "-a_srs", "EPSG:4326", *points)
    pipeline(load("a") + step("b", "boxcar", size="5x3", border="valid") + save("b"))
    found = gdalinfo(tmp_path / "out/b.tif")["gcps"]["gcpList"]
    assert [(p["pixel"], p["line"], p["x"]) for p in found] == [
        (2, 4, 10),
        (28, 5, 50),
        (7, 24, 12),
    ]


def test_a_camera_model_lasts_until_pixels_move(pipeline, tmp_path):
    model = tuple(np.arange(92.0))
    tifffile.imwrite(tmp_path / "a.tif", noise(1, (9, 9)), extratags=[(50844, "d", 92, model)])
    done = pipeline(SMOOTH + step("c", "boxcar", "a", size=3, border="valid") + save("c"))
    assert tags_of(tmp_path / "out/b.tif", [50844]) == [model]
    assert tags_of(tmp_path / "out/c.tif", [50844]) == [None]
    assert "out/c.tif: dropped the RPC camera model" in done.stderr


def test_band_items_last_while_samples_keep_their_meaning(pipeline, tmp_path):
    items = (
        '<GDALMetadata><Item name="SITE">a &amp;amp; b</Item>'
        '<Item name="DESCRIPTION" sample="0" role="description">red</Item>'
        '<Item name="DESCRIPTION" sample="1" role="description">infrared</Item>'
        '<Item name="SCALE" sample="1" role="scale">0.5</Item>'
        '<Item name="STATISTICS_MEAN" sample="1">7</Item></GDALMetadata>'
    )
    options = {"planarconfig": "contig", "extratags": [(42112, "s", 0, items)]}
    tifffile.imwrite(tmp_path / "a.tif", noise(1, (9, 9, 2)), **options)
    text = load("a", channel=1) + step("b", "boxcar", size=3) + save("b")
    done = pipeline(text + step("c", "add", "a, 1") + save("c"))
    kept = gdalinfo(tmp_path / "out/b.tif")
    (band,) = kept["bands"]
    assert (band["description"], band["scale"], band["metadata"]) == ("infrared", 0.5, {})
    assert kept["metadata"][""]["SITE"] == "a & b"
    assert tags_of(tmp_path / "out/c.tif", [42112]) == [None]
    assert done.stderr.count("warning") == 1
    assert "out/c.tif: dropped the samples' scale" in done.stderr


def test_frames_from_different_places_warn(pipeline, gpuimg, tmp_path):
    geotiff(tmp_path / "a.tif", *GRID)
    geotiff(tmp_path / "same.tif", *GRID, "-mo", "AREA_OR_POINT=Point")
    geotiff(tmp_path / "x/1.tif", *GRID[:3], 500002, 4000060, 500082, 4000000)
    geotiff(tmp_path / "x/2.tif", "-a_srs", "EPSG:32634", *GRID[2:])
    for other, warns in (("same.tif", 0), ("a.plain", 0), ("x/1.tif", 1), ("x/2.tif", 1)):
        done = pipeline(load("a") + load("o", other) + step("b", "add", "a, o") + save("b"))
        assert done.stderr.count("georeferenced differently") == warns, other
        done = gpuimg("compare", other, "a.tif")
        assert ("the georeferencing differs" in done.stderr) == (other != "same.tif")
    done = pipeline(load("x", "x") + step("b", "accumulate") + save("b"))
    assert "x/1.tif and x/2.tif are georeferenced differently" in done.stderr


def test_each_page_keeps_its_own_place(pipeline, tmp_path):
    for i in range(2):
        geotiff(tmp_path / f"x/{i}.tif", "-a_ullr", i, 30, i + 40, 0)
    pipeline(load("x", "x") + save("x", compression="deflate"))
    with tifffile.TiffFile(tmp_path / "out/x.tif") as tiff:
        assert [page.tags[33922].value[3] for page in tiff.pages] == [0, 1]


def test_a_png_drops_the_place(pipeline, tmp_path):
    geotiff(tmp_path / "a.tif", *GRID)
    done = pipeline(load("a") + save("a", "a.png", range="auto"), command="plan")
    assert "a.png: dropped the georeferencing" in done.stderr


@pytest.mark.parametrize(("bigtiff", "byteorder"), [(False, "<"), (False, ">"), (True, ">")])
def test_resolution_is_kept_to_the_last_digit(pipeline, tmp_path, bigtiff, byteorder):
    fractions = ((4294967291, 151497962), (20, 13))
    options = {"resolution": fractions, "resolutionunit": "centimeter"}
    tifffile.imwrite(
        tmp_path / "a.tif", noise(1, (2, 9, 9)), bigtiff=bigtiff, byteorder=byteorder, **options
    )
    pipeline(SMOOTH + save("a", compression="deflate"))
    for name in ("out/a.tif", "out/b.tif"):
        with tifffile.TiffFile(tmp_path / name) as tiff:
            found = [[page.tags[n].value for n in (282, 283, 296)] for page in tiff.pages]
        assert found == [[*fractions, 3]] * 2


def test_resolution_passes_through_png(pipeline, tmp_path):
    image = pytest.importorskip("PIL.Image")
    image.new("L", (9, 9)).save(tmp_path / "a.png", dpi=(254, 508))
    pipeline(load("a", "a.png") + save("a") + step("png", "save", "a", path="b.png"))
    for name in ("out/a.tif", "b.png"):
        with image.open(tmp_path / name) as picture:
            assert picture.info["dpi"] == pytest.approx((254, 508))


def test_compare_warns_of_another_pixel_size(gpuimg, tmp_path):
    for name, per_unit, unit in (("a", 2, "um"), ("b", 2000, "mm"), ("c", 4, "um")):
        options = {"imagej": True, "resolution": (per_unit, per_unit), "metadata": {"unit": unit}}
        tifffile.imwrite(tmp_path / f"{name}.tif", noise(1, (4, 4)), **options)
    assert "warning" not in gpuimg("compare", "b.tif", "a.tif").stderr
    warning = "the pixel size is 0.25 x 0.25 um, and the reference's is 0.5 x 0.5 um"
    assert warning in gpuimg("compare", "c.tif", "a.tif").stderr


def test_info_shows_the_place(gpuimg, tmp_path):
    geotiff(tmp_path / "a.tif", *GRID, "-mo", "AREA_OR_POINT=Point", "-mo", "SITE=x")
    (info,) = json.loads(gpuimg("info", "a.tif", "--json").stdout)
    assert info["georeference"] == {
        "projection": "WGS 84 / UTM zone 33N",
        "epsg": 32633,
        "transform": [500000, 2, 0, 4000060, 0, -2],
        "control_points": 0,
    }
    assert info["gdal_items"] == [{"name": "SITE", "value": "x"}]
    text = gpuimg("info", "a.tif").stdout
    assert "projection   EPSG:32633" in text
    assert "map origin   500000, 4000060\n  map pixel    2, -2\n" in text


def test_the_corpus_keeps_its_tags(pipeline, tmp_path, corpus):
    numbers = (*GEO_TAGS, 282, 283)
    places = {path: tags_of(path, numbers) for path in (corpus / "tiff").iterdir()}
    places = {path: tags for path, tags in places.items() if any(tags[: len(GEO_TAGS)])}
    assert len(places) >= 10
    (tmp_path / "files.txt").write_text("".join(f"{path}\n" for path in places))
    pipeline(step("a", "load", list="files.txt") + save("a", "out/{stem}.tif"))
    for path, tags in places.items():
        np.testing.assert_equal(tags_of(tmp_path / "out" / path.name, numbers), tags, path.name)
