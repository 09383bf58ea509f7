"""minimum, maximum and deviation against known answers, NumPy and SciPy."""

import itertools
import warnings

import numpy as np
import pytest
from numpy.lib.stride_tricks import sliding_window_view
from scipy import ndimage
from support import (
    BORDERS,
    NUMPY_PADDING,
    assert_same,
    assert_within,
    load,
    noise,
    pixel_hash,
    save,
    step,
    write,
)

NAN, INF = np.nan, np.inf
NAN_MODES = ("propagate", "omit", "fill")
NUMPY = {"minimum": np.nanmin, "maximum": np.nanmax, "deviation": np.nanstd}
DEVIATION_BOUND = 2e-7
TINY = 2.0**-149

# op, input, window length, other keys, the exact result
LINES = [
    ("minimum", [3, 3, NAN, 3, 2, 3], 3, {}, [3, NAN, NAN, NAN, 2, 2]),
    ("maximum", [3, 3, -NAN, 3, 4, 3], 3, {}, [3, NAN, NAN, NAN, 4, 4]),
    ("minimum", [INF, INF, 1, -INF], 2, {}, [INF, INF, 1, -INF]),
    ("maximum", [-INF, -INF, 1, INF], 2, {}, [-INF, -INF, 1, INF]),
    ("minimum", [0.0, -0.0, 0.0, 0.0], 2, {}, [0.0, -0.0, -0.0, 0.0]),
    ("maximum", [-0.0, 0.0, -0.0, -0.0], 2, {}, [-0.0, 0.0, 0.0, -0.0]),
    ("maximum", [0, TINY, 0, 0], 2, {}, [0, TINY, TINY, 0]),
    ("minimum", [INF, INF], 3, {"border": "shrink"}, [INF, INF]),
    ("maximum", [-INF, -INF], 3, {"border": "shrink"}, [-INF, -INF]),
    ("minimum", [INF, NAN, NAN, NAN, 5], 3, {"nan": "fill"}, [INF, INF, NAN, 5, 5]),
    ("maximum", [-INF, NAN, NAN, NAN, 5], 3, {"nan": "fill"}, [-INF, -INF, NAN, 5, 5]),
    ("maximum", [1, NAN, 3, 5], 3, {"nan": "omit"}, [1, NAN, 5, 5]),
    ("maximum", [0, 0, 0, 9, 0, 0, 0], 3, {"repeat": 2}, [0, 9, 9, 9, 9, 9, 0]),
    ("deviation", [50003, 49997, 50003], 2, {}, [0, 3, 3]),
    ("deviation", [1, 1, INF, 1, 1], 2, {}, [0, 0, NAN, NAN, 0]),
    ("deviation", [3e38, -3e38, -3e38], 2, {}, [0, 3e38, 0]),
    ("deviation", [0, 2 * TINY], 2, {}, [0, TINY]),
    ("deviation", [0, 2.0**100, 1, 3, 3], 2, {}, [0, 2.0**99, 2.0**99, 1, 0]),
    ("deviation", [0.1] * 50, 41, {}, [0] * 50),
    ("deviation", [1, NAN, 3, 5], 3, {"nan": "omit", "border": "shrink"}, [0, NAN, 1, 1]),
    ("deviation", [1, NAN, 3, NAN, NAN], 3, {"nan": "fill"}, [0, 1, 0, 0, NAN]),
]


def exact(op, image, size, border="clamp", nan="propagate", fill=0):
    """Each window on its own, in float64. `size` is (width, height)."""
    width, height = size
    margins = [(side // 2, (side - 1) // 2) for side in (height, width)]
    values = image.astype(np.float64)
    holes = np.isnan(values)
    if border in NUMPY_PADDING:
        values, holes = (np.pad(a, margins, NUMPY_PADDING[border]) for a in (values, holes))
    elif border != "valid":
        values = np.pad(values, margins, constant_values=fill if border == "constant" else NAN)
        holes = np.pad(holes, margins)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", RuntimeWarning)  # of empty windows, and of Inf - Inf
        result = NUMPY[op](sliding_window_view(values, (height, width)), axis=(2, 3))
    if op == "deviation":
        result[sliding_window_view(np.isinf(values), (height, width)).any(axis=(2, 3))] = NAN
    windows = sliding_window_view(holes, (height, width))
    if nan == "propagate":
        result[windows.any(axis=(2, 3))] = NAN
    elif nan == "omit":
        result[windows[:, :, height // 2, width // 2]] = NAN
    return result


def assert_right(results, cases):
    for result, (op, image, size, keys) in zip(results, cases, strict=True):
        expected = exact(op, image, size, **keys)
        tolerance = DEVIATION_BOUND * expected if op == "deviation" else 0
        assert_within(result, expected, tolerance, f"{op} {image.shape} {size} {keys}")


@pytest.fixture
def filters(results):
    """Runs each (op, image, size, keys)."""
    return lambda cases, *options: results(
        [(op, image, {"size": size, **keys}) for op, image, size, keys in cases], *options
    )


def holed_noise(seed, shape):
    image = noise(seed, shape)
    image[image.view(np.uint32) % 97 == 7] = NAN
    image[4:9, 3:10] = NAN
    return image


def test_known_lines_as_rows_and_as_columns(filters, device):
    rows = [(op, np.array([line]), (length, 1), keys) for op, line, length, keys, _ in LINES]
    columns = [(op, image.T, size[::-1], keys) for op, image, size, keys in rows]
    for result, case in zip(filters(rows + columns, *device), LINES * 2, strict=True):
        assert_same(result.reshape(1, -1), case[-1], str(case))
        assert list(np.signbit(result.ravel())) == list(np.signbit(case[-1])), case


def test_every_mode_on_random_shapes(filters, device):
    rng = np.random.default_rng(1)
    cases = []
    for op, border, nan, _ in itertools.product(NUMPY, BORDERS, NAN_MODES, range(3)):
        height, width = (int(rng.integers(1, rng.choice([3, 10, 60]))) for _ in "yx")
        size = tuple(int(rng.integers(1, rng.choice([4, 8, 45]))) for _ in "xy")
        if border == "valid":
            size = min(size[0], width), min(size[1], height)
        image = (noise if nan == "propagate" else holed_noise)(rng.integers(2**32), (height, width))
        if rng.random() < 0.3:
            image[rng.integers(height), rng.integers(width)] = rng.choice([NAN, INF, -INF, 1e20])
        keys = {"border": border, "nan": nan, **({"fill": -2.5} if border == "constant" else {})}
        cases.append((op, image, size, keys))
    assert_right(filters(cases, *device), cases)


def test_large_extremes_match_scipy(filters, device):
    image = noise(2, (1100, 1200))
    peers = {"minimum": ndimage.minimum_filter, "maximum": ndimage.maximum_filter}
    cases = [(op, image, size, {}) for op in peers for size in ((31, 31), (100, 101), (1023, 600))]
    for result, (op, _, size, _) in zip(filters(cases, *device), cases, strict=True):
        assert_same(result, peers[op](image, size[::-1], mode="nearest"), f"{op} {size}")


def test_deviation_is_sound_on_a_large_offset(filters, device):
    steps = np.random.default_rng(3).integers(-1, 2, (30, 40))
    images = [50000 + 3 * steps, 1e7 + steps]
    cases = [("deviation", image, (n, n), {}) for image in images for n in (2, 5, 31)]
    # The hardest case: the pivot is the only pixel that differs, by one last place.
    lone = np.full((1023, 1023), 16777215.0)
    lone[0, 0] -= 1
    cases += [("deviation", lone, (1023, 1023), {"border": "valid"})]
    assert_right(filters(cases, *device), cases)


def test_bands_leave_no_seams(filters, device):
    """The frame is larger than the memory cap, so it has to go in bands."""
    image = holed_noise(4, (12001, 33))
    modes = zip(BORDERS, itertools.cycle(NUMPY), itertools.cycle(("fill", "propagate")))
    cases = [(op, image, (2, 4), {"border": border, "nan": nan}) for border, op, nan in modes]
    assert_right(filters(cases, "--memory", "3M", "-j", 2, *device), cases)


# Pixel values never change between releases, so neither may these.
PINNED = {
    "minimum": "cdbc15e7b554b310",
    "maximum": "d274ab320a97c562",
    "deviation": "38fab72f42e0b03b",
}


def test_results_keep_their_bits(filters, device):
    image = holed_noise(5, (41, 53))
    modes = list(itertools.product([(3, 3), (4, 7), (21, 6)], ("clamp", "shrink"), NAN_MODES))
    cases = [(op, image, size, {"border": b, "nan": n}) for op in NUMPY for size, b, n in modes]
    results = filters(cases, *device)
    assert_right(results, cases)
    groups = iter(results)
    assert {op: pixel_hash(itertools.islice(groups, len(modes))) for op in NUMPY} == PINNED


@pytest.mark.parametrize("op", NUMPY)
def test_refusals(pipeline, tmp_path, op):
    write(tmp_path / "a.tif", np.ones((3, 5)))
    for keys, code, cause in (
        ({"size": 1024}, 2, "1023"),
        ({"size": 3, "fill": 1}, 2, "border = constant"),
        ({"size": 4, "border": "valid"}, 3, "smaller than the window"),
    ):
        assert cause in pipeline(load("a") + step("b", op, **keys) + save("b"), code=code).stderr
