"""resize against Pillow, and shift against SciPy and NumPy."""

import itertools
import json

import numpy as np
import pytest
from readers import gdalinfo, tool
from scipy import ndimage
from support import (
    NUMPY_PADDING,
    assert_same,
    assert_within,
    load,
    noise,
    pixel_hash,
    read,
    save,
    step,
    write,
)

NAN, INF = np.nan, np.inf
FILTERS = ("linear", "nearest", "cubic", "lanczos")
SCIPY_MODES = {
    "clamp": "nearest",
    "symmetric": "reflect",
    "mirror": "mirror",
    "wrap": "grid-wrap",
    "constant": "grid-constant",
}
ULP = 2.0**-23


def pillow(image, width, height, filter="linear"):
    module = pytest.importorskip("PIL.Image")
    name = {"linear": "BILINEAR", "cubic": "BICUBIC"}.get(filter, filter.upper())
    return np.asarray(module.fromarray(image).resize((width, height), module.Resampling[name]))


def assert_resized(actual, image, **keys):
    """Each of the two passes rounds once, and Pillow may take them in either order."""
    tolerance = 0 if keys.get("filter") == "nearest" else 2 * ULP * np.abs(image).max()
    assert_within(actual, pillow(image, **keys), tolerance, f"{image.shape} {keys}")


def weight(filter, x):
    x = abs(x)
    if filter == "linear":
        return max(1 - x, 0)
    if filter == "lanczos":
        return np.sinc(x) * np.sinc(x / 3) * (x < 3)
    return np.polyval([1.5, -2.5, 0, 1] if x < 1 else [-0.5, 2.5, -4, 2], x) * (x < 2)


def shifted(image, dx=0, dy=0, filter="linear", border="clamp", fill=0):
    """In float64. SciPy's higher orders are splines, so those filters are summed here."""
    image = image.astype(np.float64)
    if filter in ("nearest", "linear"):
        order = int(filter == "linear")
        return ndimage.shift(image, (dy, dx), order=order, mode=SCIPY_MODES[border], cval=fill)
    margin = int(max(abs(dx), abs(dy))) + 5
    options = {"constant_values": fill} if border == "constant" else {}
    values = np.pad(image, margin, NUMPY_PADDING.get(border, border), **options)
    for axis, distance in enumerate((dy, dx)):
        moves = int(np.floor(distance)) + np.arange(-2, 4)
        moved = [values.take(np.arange(image.shape[axis]) + margin - m, axis) for m in moves]
        values = np.average(moved, 0, [weight(filter, move - distance) for move in moves])
    return values


def assert_shifted(actual, image, **keys):
    exact = shifted(image, **keys)
    assert_within(actual, exact, ULP / 2 * np.abs(exact) + 1e-11, f"{image.shape} {keys}")


def assert_right(cases, images):
    for (op, image, keys), actual in zip(cases, images, strict=True):
        (assert_resized if op == "resize" else assert_shifted)(actual, image, **keys)


def random_lengths(rng, count):
    return [int(rng.integers(1, rng.choice([3, 12, 70, 200]))) for _ in range(count)]


def test_resize_matches_pillow(results, device):
    rng = np.random.default_rng(1)
    cases = []
    for seed, filter in enumerate(FILTERS * 20):
        width, height, *shape = random_lengths(rng, 4)
        keys = {"width": width, "height": height, "filter": filter}
        cases.append(("resize", noise(seed, shape), keys))
    assert_right(cases, results(cases, *device))


def test_nearest_settles_centres_on_an_edge_as_pillow_does(results, device):
    cases = []
    for old, new in [(4000, 3000), (2, 7), (20, 30), (1000, 300), (600, 2100), (64, 32)]:
        ramp = np.arange(old, dtype=np.float32)[None]
        cases.append(("resize", ramp, {"width": new, "height": 1, "filter": "nearest"}))
        cases.append(("resize", ramp.T, {"width": 1, "height": new, "filter": "nearest"}))
    assert_right(cases, results(cases, *device))


def test_a_resize_with_over_64_mib_of_working_space(results, device):
    image = np.tile(noise(9, (21, 9000)), (100, 1))
    cases = [("resize", image, {"width": 8999, "height": 1})]
    assert_right(cases, results(cases, *device))


def test_shift_matches_scipy(results, device):
    rng = np.random.default_rng(2)
    cases = []
    for seed, (filter, border, reach) in enumerate(
        itertools.product(FILTERS, SCIPY_MODES, (1, 4, 30, 250))
    ):
        dx, dy = (float(d) for d in rng.uniform(-reach, reach, 2))
        keys = {"dx": dx, "dy": dy, "filter": filter, "border": border}
        keys |= {"fill": -2.5} if border == "constant" else {}
        cases.append(("shift", noise(seed, random_lengths(rng, 2)), keys))
    assert_right(cases, results(cases, *device))


def test_whole_shifts_and_equal_sizes_copy_bits(results, device):
    image = noise(3, (9, 21))
    image[4, 3:9] = NAN, INF, -0.0, 1e-45, -INF, 3e38
    moves = [(0, 0), (2, -3), (-40, 100), (21 * 2**40 + 1, 9 * 2**40)]
    cases, expected = [], []
    for filter in FILTERS:
        for dx, dy in moves:
            cases.append(("shift", image, {"dx": dx, "dy": dy, "filter": filter, "border": "wrap"}))
            expected.append(np.roll(image, (dy, dx), (0, 1)))
        cases.append(("resize", image, {"scale": 1, "filter": filter}))
        expected.append(image)
    assert pixel_hash(results(cases, *device)) == pixel_hash(expected)


def test_known_answers(results, device):
    known = [
        ("shift", [0, 8, 0, 0], {"dx": 0.25}, [0, 6, 2, 0]),
        ("shift", [[0], [8], [0]], {"dy": -0.25}, [[2], [6], [0]]),
        ("shift", [[0, NAN, 0, 0], [2, 4, 6, 8]], {"dx": 0.5}, [[0, NAN, NAN, 0], [2, 3, 5, 7]]),
        ("shift", [1, 2, 3], {"dx": 0.5, "filter": "nearest"}, [1, 2, 3]),
        ("shift", [1, 2, 3], {"dx": -0.5, "filter": "nearest"}, [2, 3, 3]),
        ("shift", [1, 2, 3], {"dx": 1e300, "dy": -1e300}, [1, 1, 1]),
        ("shift", [1, NAN], {"dy": 1, "border": "constant", "fill": 7}, [7, 7]),
        ("resize", [0, 8], {"width": 4, "height": 1}, [0, 2, 6, 8]),
        ("resize", [3, INF], {"width": 6, "height": 1}, [3, 3, INF, INF, INF, INF]),
    ]
    flat = np.full((9, 20), 0.1)
    for filter in FILTERS:
        known.append(("shift", flat, {"dx": 0.3, "dy": 1.7, "filter": filter}, flat))
        known.append(
            ("resize", flat, {"width": 33, "height": 4, "filter": filter}, [[0.1] * 33] * 4)
        )
    for actual, case in zip(results([c[:3] for c in known], *device), known, strict=True):
        assert_same(actual, case[3], str(case[2]))


@pytest.mark.parametrize("options", [("-j", 1), ("-j", 3, "--memory", "2M")])
def test_bands_change_no_pixel(results, device, options):
    image = noise(4, (700, 301))
    cases = [
        ("resize", image, {"width": width, "height": height, "filter": filter})
        for filter in FILTERS
        for width, height in [(97, 45), (420, 1000)]
    ]
    cases += [
        ("shift", image, {"dx": -3.25, "dy": dy, "filter": filter, "border": border})
        for border in SCIPY_MODES
        for filter, dy in [("linear", 400.5), ("cubic", -7.75), ("lanczos", -500.125)]
    ]
    images = results(cases, *options, *device)
    assert pixel_hash(images) == "3935cd52105eec6e"
    assert_right(cases, images)


@pytest.mark.parametrize(
    ("keys", "sizes"),
    [
        ({"width": 30}, [(30, 8), (30, 900), (30, 30)]),
        ({"height": 50}, [(200, 50), (2, 50), (50, 50)]),
        ({"scale": 0.5}, [(200, 50), (5, 150), (3, 3)]),
    ],
)
def test_each_frame_of_a_series_keeps_its_proportions(pipeline, tmp_path, keys, sizes):
    images = [noise(5, shape) for shape in [(100, 400), (300, 10), (5, 5)]]
    for index, image in enumerate(images):
        write(tmp_path / f"in/{index}.tif", image)
    pipeline(load("a", "in") + step("b", "resize", **keys) + save("b", "out/{stem}.tif"))
    for index, (width, height) in enumerate(sizes):
        actual = read(tmp_path / f"out/{index}.tif")
        assert_resized(actual, images[index], width=width, height=height)


def test_resize_scales_the_georeferencing_and_shift_keeps_it(pipeline, tmp_path):
    write(tmp_path / "plain.tif", noise(6, (30, 40)))
    grid = ("-a_srs", "EPSG:32633", "-a_ullr", 500000, 4000060, 500080, 4000000)
    tool("gdal_translate", "-q", *grid, tmp_path / "plain.tif", tmp_path / "a.tif")
    text = load("a") + step("b", "resize", "a", width=10, height=60) + save("b")
    pipeline(text + step("c", "shift", "a", dx=3, dy=0.5) + save("c"))
    assert gdalinfo(tmp_path / "out/b.tif")["geoTransform"] == [500000, 8, 0, 4000060, 0, -1]
    assert gdalinfo(tmp_path / "out/c.tif")["geoTransform"] == [500000, 2, 0, 4000060, 0, -2]


@pytest.mark.parametrize(
    ("op", "keys", "code", "words"),
    [
        ("resize", {}, 2, "needs width, height or both, or else scale"),
        ("resize", {"width": 3, "scale": 2}, 2, "cannot go with width or height"),
        ("resize", {"scale": 0}, 2, "scale"),
        ("resize", {"width": 500001}, 2, "500000"),
        ("resize", {"scale": 2, "filter": "bicubic"}, 2, "write cubic"),
        ("resize", {"width": 2}, 3, "one side would have no pixels"),
        ("resize", {"scale": 20000}, 3, "limits of 500000x10000000"),
        ("shift", {"border": "valid"}, 2, "keeps the frame's size"),
        ("shift", {"border": "shrink"}, 2, "write clamp or constant"),
        ("shift", {"fill": 1}, 2, "without border = constant"),
        ("shift", {"dx": "inf"}, 2, "dx"),
    ],
)
def test_refusals(pipeline, tmp_path, op, keys, code, words):
    write(tmp_path / "a.tif", np.ones((2, 40)))
    done = pipeline(load("a") + step("b", op, **keys) + save("b"), code=code)
    assert words in done.stderr
    assert code == 2 or "a.tif" in done.stderr
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize("dy", [150, -150])
def test_the_plan_counts_the_rows_that_a_long_shift_needs(pipeline, tmp_path, dy):
    write(tmp_path / "in.tif", np.zeros((200, 4096), np.float32))

    def band_bytes(by):
        text = f"[load]\npath = in.tif\n[shift]\ndy = {by}\n[save]\npath = out.tif\n"
        return json.loads(pipeline(text, "--json", command="plan").stdout)["memory"]["band_bytes"]

    assert band_bytes(dy) == band_bytes(1)
