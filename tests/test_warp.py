"""warp and rotate against SciPy, GDAL and NumPy, and debayer against plain convolution."""

import itertools

import numpy as np
import pytest
import tifffile
from readers import gdalinfo, tool
from scipy import ndimage
from support import assert_same, assert_within, load, noise, read, save, step, write
from test_resample import FILTERS, SCIPY_MODES, weight

MATRICES = [
    np.array([[1, 0, 2.3], [0, 1, -1.6]]),
    np.array([[0.9993, 0.0211, -0.417], [-0.0192, 1.0021, 0.713]]),
    np.array([[-0.6013, 0.9007, 30.21], [-1.1003, -0.7011, 60.13]]),
]
PATTERNS = ("RGGB", "BGGR", "GRBG", "GBRG")


def warped(image, matrix, filter="linear", border="constant", fill=np.nan, shape=None):
    """In float64. SciPy's higher orders are splines, so for those it only fetches the taps."""
    rows, columns = np.indices(shape or image.shape)
    x, y = np.tensordot(matrix, [columns, rows, np.ones_like(rows)], 1)

    def at(y, x, order):
        options = {"order": order, "mode": SCIPY_MODES[border], "cval": fill}
        return ndimage.map_coordinates(image.astype(np.float64), [y, x], **options)

    if filter in ("nearest", "linear"):
        return at(y, x, int(filter == "linear"))
    taps = range(-1, 3) if filter == "cubic" else range(-2, 4)
    weigh = np.vectorize(lambda distance: weight(filter, distance))
    across, down = ([weigh(tap - axis % 1) for tap in taps] for axis in (x, y))
    values = [[at(y // 1 + j, x // 1 + i, 0) for i in taps] for j in taps]
    return np.einsum("jyx,iyx,jiyx->yx", down / sum(down), across / sum(across), values)


def assert_close(actual, exact, image, label=""):
    assert_within(actual, exact, 1e-6 * np.nanmax(np.abs(image)), str(label))


def test_every_filter_and_border_matches_scipy(results, device):
    image, cases = noise(1, (19, 43)), []
    for number, (name, border) in enumerate(itertools.product(FILTERS, SCIPY_MODES)):
        keys = {"matrix": MATRICES[number % 3], "filter": name, "border": border}
        cases.append(("warp", image, keys | ({"fill": 2.5} if border == "constant" else {})))
    for (_, _, keys), actual in zip(cases, results(cases, *device), strict=True):
        assert_close(actual, warped(image, **keys), image, keys)


def test_the_defaults_and_another_size(results):
    image = noise(2, (40, 50))
    (actual,) = results([("warp", image, {"matrix": MATRICES[1], "width": 61, "height": 33})])
    assert_close(actual, warped(image, MATRICES[1], shape=(33, 61)), image)
    assert np.isnan(actual[:, -1]).all()


@pytest.mark.parametrize("name", FILTERS)
def test_whole_positions_keep_samples_and_flat_areas_stay_flat(results, name):
    image, flat = noise(3, (30, 70)), np.full((30, 70), 65535.1, np.float32)
    image[5, 5], image[9, 40] = np.nan, np.inf
    cases = [
        ("warp", image, {"matrix": "1 0 0 / 0 1 0"}),
        ("warp", image, {"matrix": "0 1 0 / 1 0 0", "width": 30, "height": 70}),
        ("warp", image, {"matrix": "0.1 0 0 / 0 0.1 0"}),
        ("warp", flat, {"matrix": MATRICES[2], "border": "clamp"}),
    ]
    same, swapped, zoomed, still_flat = results([(o, i, k | {"filter": name}) for o, i, k in cases])
    assert_same(same, image)
    assert_same(swapped, image.T)
    assert_same(zoomed[::10, ::10], image[:3, :7])
    assert_same(still_flat, flat)


def test_rotate_matches_scipy(results, device):
    image = noise(4, (37, 52))
    choices = list(itertools.product((0.3, 30, 123.4, -45, 725.5), (True, False)))
    cases = [("rotate", image, {"angle": a, "expand": e, "fill": 0}) for a, e in choices]
    for (angle, expand), actual in zip(choices, results(cases, *device), strict=True):
        options = {"reshape": expand, "order": 1, "mode": "grid-constant"}
        assert_close(actual, ndimage.rotate(np.float64(image), angle, **options), image, angle)


def test_right_angles_only_move_samples(results):
    image = noise(5, (10, 14))
    angles = (0, 90, -90, 180, 360, 450, -1e6 * 360 - 180)
    cases = [("rotate", image, {"angle": angle, "filter": "lanczos"}) for angle in angles]
    *turned, cut = results([*cases, ("rotate", image, {"angle": 90, "expand": False})])
    for angle, actual in zip(angles, turned, strict=True):
        assert_same(actual, np.rot90(image, int(angle // 90)))
    assert_same(cut, np.pad(np.rot90(image)[2:-2], ((0, 0), (2, 2)), constant_values=np.nan))


@pytest.mark.parametrize("angle", [2, 170])
def test_a_compressed_frame_turns_in_bands(pipeline, tmp_path, device, angle):
    image = noise(6, (900, 200))
    tifffile.imwrite(tmp_path / "a.tif", image, compression="zlib", rowsperstrip=8)
    text = load("a") + step("b", "rotate", angle=angle, fill=0) + save("b")
    pipeline(text, "--memory", "4M", "-j2", *device)
    exact = ndimage.rotate(np.float64(image), angle, order=1, mode="grid-constant")
    assert_close(read(tmp_path / "out/b.tif"), exact, image)


@pytest.mark.parametrize("convention", ["Area", "Point"])
def test_each_pixel_keeps_its_place_on_the_map(pipeline, tmp_path, convention):
    def eastings(transform, shape):
        y, x = np.indices(shape) + 0.5
        return transform[0] + transform[1] * x + transform[2] * y

    write(tmp_path / "plain.tif", eastings([100, 2, 0], (30, 40)))
    options = ("-a_srs", "EPSG:32633", "-a_ullr", 100, 60, 180, 0, "-mo")
    paths = (tmp_path / "plain.tif", tmp_path / "a.tif")
    tool("gdal_translate", "-q", *options, f"AREA_OR_POINT={convention}", *paths)
    text = load("a") + step("b", "rotate", angle=25) + save("b")
    pipeline(text + step("c", "warp", "a", matrix="0.5 0.1 3 / -0.2 0.7 8") + save("c"))
    for path in (tmp_path / "out/b.tif", tmp_path / "out/c.tif"):
        actual = read(path)
        error = actual - eastings(gdalinfo(path)["geoTransform"], actual.shape)
        assert np.isfinite(error).mean() > 0.4
        assert np.nanmax(np.abs(error)) < 1e-4


def test_pixel_size_follows_warp_and_superpixel(pipeline, tmp_path):
    tifffile.imwrite(tmp_path / "a.tif", noise(1, (8, 8)), resolution=(40, 40), resolutionunit=3)
    text = load("a") + step("b", "warp", matrix="0.3 0 0 / 0.4 2 0") + save("b")
    pipeline(text + step("c", "debayer", "a", pattern="RGGB", method="superpixel") + save("c"))
    for name, expected in (("b", (80, 20)), ("c", (20, 20))):
        with tifffile.TiffFile(tmp_path / f"out/{name}.tif") as tiff:
            assert tiff.pages[0].resolution == pytest.approx(expected)


def debayered(mosaic, pattern, method="bilinear"):
    height, width = mosaic.shape
    sites = np.tile(np.reshape(list(pattern), (2, 2)), (height, width))[:height, :width]
    planes = []
    for colour in "RGB":
        own = np.where(sites == colour, np.float64(mosaic), 0)
        if method == "superpixel":
            cells = own[: height // 2 * 2, : width // 2 * 2].reshape(height // 2, 2, -1, 2)
            planes.append(cells.sum((1, 3)) / pattern.count(colour))
        else:
            corner, side = (0, 1) if colour == "G" else (1, 2)
            weights = np.array([[corner, side, corner], [side, 4, side], [corner, side, corner]])
            planes.append(ndimage.convolve(own, weights / 4, mode="mirror"))
    return np.stack(planes, -1)


def test_debayer_is_exact_on_integers(results, device):
    mosaics = [np.round(noise(7, shape) * 1000) for shape in ((2, 2), (9, 71), (12, 40))]
    cases = [
        ("debayer", mosaic, {"pattern": pattern, "method": method})
        for mosaic in mosaics
        for pattern in PATTERNS
        for method in ("bilinear", "superpixel")
    ]
    for (_, mosaic, keys), actual in zip(cases, results(cases, *device), strict=True):
        assert_same(actual, debayered(mosaic, **keys), str(keys))


@pytest.mark.parametrize(
    ("text", "code", "cause"),
    [
        (step("b", "warp", matrix="1 0 / 0 1"), 2, "two rows of three numbers"),
        (step("b", "warp", matrix="a"), 2, "two rows of three numbers"),
        (step("b", "warp", matrix="1 2 0 / 2 4 0"), 2, "singular"),
        (step("b", "warp", matrix="1e30 0 0 / 0 1 0"), 3, "more than 1e9 pixels"),
        (step("b", "rotate", angle=5, border="wrap", fill=1), 2, "fill has no effect"),
        (step("b", "rotate", angle=5, fill="none"), 2, "a number or nan"),
        (step("b", "rotate", angle="nan"), 2, "a finite number"),
        (step("m", "merge", "a, a") + step("b", "debayer", pattern="RGGB"), 3, "several channels"),
        (step("m", "bin", size=5) + step("b", "debayer", pattern="RGGB"), 3, "at least 2x2"),
    ],
)
def test_refusals(pipeline, tmp_path, text, code, cause):
    write(tmp_path / "a.tif", np.ones((6, 7)))
    assert cause in pipeline(load("a") + text + save("b"), code=code).stderr
    assert not (tmp_path / "out").exists()
