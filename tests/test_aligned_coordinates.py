"""What register and debayer take from headers, and what they leave there, by Astropy and GDAL."""

import numpy as np
import pytest
import tifffile
from moving_scenes import drifting, random_places, spots
from readers import gdalinfo, tool
from support import assert_same, files_in, load, noise, read, save, step, write
from test_warp import PATTERNS, debayered

fits = pytest.importorskip("astropy.io.fits")
from astropy.wcs import WCS  # noqa: E402
from test_fits import put, verify  # noqa: E402

SHAPE = (120, 150)
CENTRE = complex(149, 119) / 2
ARCSECOND = 1 / 3600


def pointing(right_ascension, **more):
    cards = {"CTYPE1": "RA---TAN", "CTYPE2": "DEC--TAN", "CRPIX1": 60.0, "CRPIX2": 70.0}
    return cards | {"CRVAL1": right_ascension, "CRVAL2": 20.0} | more


TRUE = pointing(150.0, CDELT1=-ARCSECOND, CDELT2=ARCSECOND, CROTA2=12.0, RADESYS="FK5")
STALE = pointing(151.0, CD1_1=2 * ARCSECOND, CD2_2=2 * ARCSECOND, RADESYS="FK4", SECPIX=2.0)


def exposure(turn=1, shift=0j):
    """The brightest star is alone, 6 + 4j from the centre."""
    rng = np.random.default_rng(1)
    places = random_places(rng, 70, 70)
    places = np.append(places[abs(places - (6 + 4j)) > 18], 6 + 4j)
    heights = np.append(rng.uniform(200, 3000, len(places) - 1), 9000)
    return np.float32(rng.normal(spots(SHAPE, places * turn + shift, heights, 1.6), 3))


def brightest_star(path):
    pixels = np.nan_to_num(fits.getdata(path))
    pixels = pixels.reshape(-1, *pixels.shape[-2:])[-1]
    y, x = np.unravel_index(pixels.argmax(), pixels.shape)
    near = np.s_[y - 6 : y + 7, x - 6 : x + 7]
    row, column = (np.average(at[near], weights=pixels[near]) for at in np.indices(pixels.shape))
    return WCS(fits.getheader(path)).celestial.pixel_to_world(column, row)


@pytest.mark.parametrize("reference", ["first", "previous", "master"])
def test_a_registered_frame_takes_its_references_sky(pipeline, tmp_path, reference):
    put(tmp_path / "in/0.fits", exposure(), **TRUE, EXPTIME=10)
    put(tmp_path / "in/1.fits", exposure(1j, 3.3 - 2j), **STALE, EXPTIME=20, DATASEC="[1:9,1:9]")
    put(tmp_path / "in/2.fits", exposure(-1.02, -4.1j), EXPTIME=30, BAYERPAT="RGGB")
    text = load("a", "in") + step("b", "crop", x=4, y=2, width=140, height=110)
    if reference == "master":
        text += load("raw", "in/0.fits") + step("master", "crop", x=7, y=5, width=140, height=110)
    text += step("c", "register", "b", method="stars", reference=reference)
    text += save("c", "out/{stem}.fits") + step("d", "save", "c", path="out/cube.fits")
    text += step("e", "stack", "c", method="mean") + step("f", "rotate", angle=30)
    text += step("g", "shift", dx=2.5, dy=1) + save("g", "out/mean.fits")
    log = pipeline(text).stderr
    assert "1.fits: dropped header cards" in log
    assert "coordinate" not in log
    outputs = sorted((tmp_path / "out").glob("*.fits"))
    verify(*outputs)
    star = CENTRE + 6 + 4j
    expected = WCS(fits.Header(TRUE)).pixel_to_world(star.real, star.imag)
    assert len(outputs) == 5
    for path in outputs:
        assert brightest_star(path).separation(expected).arcsec < 0.05, path.name
        assert not {"SECPIX", "DATASEC", "BAYERPAT"} & set(fits.getheader(path))
    assert [fits.getval(path, "EXPTIME") for path in outputs[:3]] == [10, 20, 30]


def test_a_reference_without_coordinates_leaves_none(pipeline, tmp_path):
    put(tmp_path / "a.fits", exposure(1, 3j), **STALE)
    write(tmp_path / "master.tif", exposure())
    text = load("master") + load("a", "a.fits") + step("b", "register", reference="master")
    assert "a reference that has none" in pipeline(text + save("b", "b.fits")).stderr
    assert not WCS(fits.getheader(tmp_path / "b.fits")).has_celestial


def test_a_montage_has_no_coordinates(pipeline, tmp_path):
    put(tmp_path / "a.fits", noise(1, (2, 8, 8)), **TRUE)
    text = load("a", "a.fits") + step("b", "montage") + save("b", "b.fits")
    assert "as the frames were tiled" in pipeline(text).stderr
    assert not WCS(fits.getheader(tmp_path / "b.fits")).has_celestial


@pytest.mark.parametrize("method", ["bilinear", "superpixel"])
def test_the_sky_follows_debayer(pipeline, tmp_path, method):
    put(tmp_path / "a.fits", exposure(), **TRUE, BAYERPAT="GRBG")
    text = load("a", "a.fits") + step("b", "debayer", method=method) + save("b", "rgb.fits")
    text += step("c", "channel", index=1) + save("c", "green.fits")
    assert "warning" not in pipeline(text).stderr
    verify(tmp_path / "rgb.fits", tmp_path / "green.fits")
    found = brightest_star(tmp_path / "green.fits")
    assert found.separation(brightest_star(tmp_path / "a.fits")).arcsec < 0.05
    assert "BAYERPAT" not in fits.getheader(tmp_path / "green.fits")
    assert WCS(fits.getheader(tmp_path / "rgb.fits")).has_celestial


@pytest.mark.parametrize("pattern", PATTERNS)
def test_debayer_follows_the_headers_pattern(pipeline, tmp_path, pattern):
    mosaic = np.round(noise(1, (6, 8)) * 1000)
    put(tmp_path / "a.fits", mosaic, BAYERPAT=pattern)
    sites = np.tile(np.reshape(list(pattern), (2, 2)), (3, 4))
    moves = [
        ("crop", {"x": 0, "y": 0, "width": 8, "height": 6}, lambda a: a),
        ("crop", {"x": 1, "y": 2, "width": 5, "height": 4}, lambda a: a[2:, 1:6]),
        ("flip", {"axis": "y"}, np.flipud),
        ("rotate", {"angle": 90}, np.rot90),
        ("shift", {"dx": 1, "border": "wrap"}, lambda a: np.roll(a, 1, 1)),
    ]
    text = load("a", "a.fits") + step("typed", "debayer", pattern="BGGR") + save("typed")
    for n, (op, keys, _) in enumerate(moves):
        text += step(f"m{n}", op, "a", **keys) + step(f"d{n}", "debayer") + save(f"d{n}")
    pipeline(text)
    assert_same(read(tmp_path / "out/typed.tif"), debayered(mosaic, "BGGR"))
    for n, (_, _, move) in enumerate(moves):
        expected = debayered(move(mosaic), "".join(move(sites)[:2, :2].ravel()))
        assert_same(read(tmp_path / f"out/d{n}.tif"), expected, str(n))


@pytest.mark.parametrize(
    ("before", "cause"),
    [
        (step("m", "bin", size=2), "has been resampled"),
        (step("m", "shift", dx=0.5), "has been resampled"),
        (step("m", "register"), "has been resampled"),
        (step("m", "debayer") + step("n", "channel", index=0), "debayered already"),
    ],
)
def test_the_headers_pattern_is_not_used_once_it_is_untrue(pipeline, tmp_path, before, cause):
    put(tmp_path / "a.fits", noise(1, (8, 8)), BAYERPAT="RGGB")
    text = load("a", "a.fits") + before + step("b", "debayer") + save("b")
    assert cause in pipeline(text, code=3).stderr


def test_each_frame_needs_the_same_pattern(pipeline, tmp_path):
    for name, cards in enumerate([{}, {"BAYERPAT": "RGGB"}, {"BAYERPAT": "GBRG"}]):
        put(tmp_path / f"in/{name}.fits", noise(1, (4, 4)), **cards, ROWORDER="BOTTOM-UP")
    text = load("a", "in") + step("b", "debayer") + save("b", "out/{stem}.tif")
    assert "in/0.fits has no FITS card BAYERPAT" in pipeline(text, code=3).stderr
    log = pipeline(text, "-k", code=3).stderr
    assert "in/2.fits has the pattern GBRG" in log
    assert "if the colours are wrong, give pattern = GBRG" in log
    assert files_in(tmp_path / "out") == ["1.tif"]


def test_imagejs_origin_is_the_references(pipeline, tmp_path):
    for index, frame in enumerate(drifting(1, SHAPE, [0j, 2 + 1j])):
        metadata = {"unit": "um", "xorigin": 5 + index}
        tifffile.imwrite(tmp_path / f"{index}.tif", frame, imagej=True, metadata=metadata)
    pipeline(load("a", "*.tif") + step("b", "register") + save("b", "out/{stem}.tif"))
    with tifffile.TiffFile(tmp_path / "out/1.tif") as tiff:
        assert tiff.imagej_metadata["xorigin"] == 5


@pytest.mark.parametrize("reference", ["first", "previous", "fixed"])
def test_a_frame_takes_its_references_place_on_the_map(pipeline, tmp_path, reference):
    (tmp_path / "in").mkdir()
    for index, frame in enumerate(drifting(9, SHAPE, [0j, 2.3 - 1.4j, 4.6 + 0.7j])):
        write(tmp_path / "plain.tif", frame)
        grid = ("-a_srs", "EPSG:32633", "-a_ullr", 100 + index, 140, 400 + index, -100)
        tool("gdal_translate", "-q", *grid, tmp_path / "plain.tif", tmp_path / f"in/{index}.tif")
    text = load("fixed", "in/1.tif") if reference == "fixed" else ""
    text += load("a", "in") + step("b", "register", reference=reference)
    text += save("b", "out/{stem}.tif") + step("c", "stack", "b", method="mean") + save("c")
    assert "warning" not in pipeline(text).stderr
    west = 101 if reference == "fixed" else 100
    for name in "012c":
        assert gdalinfo(tmp_path / f"out/{name}.tif")["geoTransform"] == [west, 2, 0, 140, 0, -2]
