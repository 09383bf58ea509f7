"""median and despeckle against known answers, NumPy and SciPy. Each test is one run or two."""

import itertools

import numpy as np
import pytest
from scipy import ndimage
from support import (
    BORDERS,
    NUMPY_PADDING,
    assert_same,
    case_steps,
    file_hashes,
    load,
    noise,
    pixel_hash,
    read,
    save,
    step,
    write,
)

NAN, INF, TINY = np.nan, np.inf, 2.0**-149
MODES = [{"nan": nan} for nan in ("propagate", "omit", "fill")]
MODES += [{"threshold": 1.5, "side": side} for side in ("both", "bright", "dark")]
SCIPY_MODES = {"clamp": "nearest", "symmetric": "reflect", "mirror": "mirror", "wrap": "wrap"}
SHRINK = {"border": "shrink"}

# name: input, keys, the result of a window of 3. A threshold makes the step a despeckle.
LINES = {
    "spike": ([1, 9, 2, 3], {}, [1, 2, 3, 3]),
    "nan": ([3, 3, NAN, 3, 3], {}, [3, NAN, NAN, NAN, 3]),
    "inf": ([3, INF, 4, -INF, -INF], {}, [3, 4, 4, -INF, -INF]),
    "omit": ([1, NAN, 3, 6], {"nan": "omit"}, [1, NAN, 4.5, 6]),
    "fill": ([1, NAN, NAN, NAN, 5], {"nan": "fill"}, [1, 1, NAN, 5, 5]),
    "even": ([1, 2, 7], SHRINK, [1.5, 2, 4.5]),
    "huge": ([3e38, 3e38], SHRINK, [3e38, 3e38]),
    "tiny": ([TINY, TINY], SHRINK, [TINY, TINY]),
    "both_infs": ([INF, -INF], SHRINK, [NAN, NAN]),
    "zeros": ([0.0, -0.0, 0.0, -0.0, -0.0], {}, [0.0, 0.0, -0.0, -0.0, -0.0]),
    "repeat": ([0, 9, 0, 9, 0], {"repeat": 2}, [0, 0, 0, 0, 0]),
    "at_threshold": ([0, 2, 0, 0, 3, 0], {"threshold": 2}, [0, 2, 0, 0, 0, 0]),
    "bright": ([0, 5, 0, 0, -5, 0], {"threshold": 2, "side": "bright"}, [0, 0, 0, 0, -5, 0]),
    "dark": ([0, 5, 0, 0, -5, 0], {"threshold": 2, "side": "dark"}, [0, 5, 0, 0, 0, 0]),
    "specks": ([1, NAN, 2, 2, INF, 2], {"threshold": 9}, [1, 1.5, 2, 2, 2, 2]),
}


def exact(image, size, border="clamp", nan="propagate", fill=0, threshold=None, side="both"):
    """Sorts every window in float64."""
    width, height = size
    margins = 0 if border == "valid" else ((height // 2,) * 2, (width // 2,) * 2)

    def windows(values, outside):
        how = {"mode": NUMPY_PADDING.get(border, "constant")}
        if border not in NUMPY_PADDING:
            how["constant_values"] = outside
        view = np.lib.stride_tricks.sliding_window_view(np.pad(values, margins, **how), size[::-1])
        return view.reshape(*view.shape[:2], -1)

    pixels = windows(image.astype(np.float64), NAN if border == "shrink" else fill)
    own, used = pixels[..., width * height // 2], (~np.isnan(pixels)).sum(-1, keepdims=True)
    middles = np.concatenate([(used - 1) // 2, used // 2], -1)
    with np.errstate(invalid="ignore"):
        median = np.take_along_axis(np.sort(pixels), middles, -1).mean(-1)
        if threshold is not None:
            distance = {"both": abs(own - median), "bright": own - median, "dark": median - own}
            return np.where(np.isnan(own) | (distance[side] > threshold), median, own)
    holes = {"propagate": windows(np.isnan(image), False).any(-1), "omit": np.isnan(own)}
    return np.where(holes.get(nan, False), NAN, median)


def with_ops(cases):
    return [
        ("despeckle" if "threshold" in keys else "median", image, {"size": size, **keys})
        for image, size, keys in cases
    ]


@pytest.fixture
def medians(results):
    """Runs each (image, size, keys)."""
    return lambda cases, *options: results(with_ops(cases), *options)


def assert_exact(results, cases):
    for result, (image, size, keys) in zip(results, cases, strict=True):
        assert_same(result, exact(image, size, **keys), f"{image.shape} {size} {keys}")


def with_holes(image, one_in):
    return np.where(image.view(np.uint32) % one_in == 1, np.float32(NAN), image)


def random_cases(seed):
    rng = np.random.default_rng(seed)
    cases = []
    for border, mode, longest in itertools.product(BORDERS, MODES, (3, 5, 7, 11, 63)):
        shape = [int(rng.integers(1, rng.choice([3, 10, 40, 80]))) for _ in "yx"]
        size = (longest, longest)
        if longest > 7 or rng.random() < 0.3:
            size = tuple(int(rng.integers(longest)) | 1 for _ in "xy")
        if border == "valid":
            shape = np.add(shape, size[::-1]) - 1
        image = with_holes(noise(rng.integers(2**32), shape), rng.choice([2, 29, 1999]))
        if rng.random() < 0.3:
            image = image.round()
        image.flat[rng.integers(image.size)] = rng.choice([INF, -INF, 1e20])
        keys = {"border": border, **mode}
        cases.append((image, size, {**keys, "fill": -2.5} if border == "constant" else keys))
    return cases


def test_known_lines_as_rows_and_as_columns(medians, device):
    rows = [(np.array([line]), (3, 1), keys) for line, keys, _ in LINES.values()]
    results = medians(rows + [(image.T, (1, 3), keys) for image, _, keys in rows], *device)
    for index, (name, (_, _, expected)) in enumerate(LINES.items()):
        for result in (results[index], results[index + len(LINES)].T):
            assert result.tobytes() == np.float32(expected).tobytes(), (name, result)


def test_random_shapes_and_windows(medians, device):
    cases = random_cases(seed=1)
    assert_exact(medians(cases, *device), cases)


def test_results_match_scipy_and_keep_their_bits(medians, device):
    image = noise(2, (67, 83))
    sizes = [(1, 1), (3, 3), (5, 5), (7, 7), (3, 9), (15, 15)]
    plain = [(image, size, {"border": border}) for size in sizes for border in SCIPY_MODES]
    plain += [(image, (63, 63), {"border": "clamp"})]
    holed = [(with_holes(image, 97), size, {**SHRINK, **mode}) for size in sizes for mode in MODES]
    results = medians(plain + holed, *device)
    for result, (_, size, keys) in zip(results, plain, strict=False):
        expected = ndimage.median_filter(image, size[::-1], mode=SCIPY_MODES[keys["border"]])
        assert_same(result, expected, f"{size} {keys}")
    assert_exact(results[len(plain) :], holed)
    assert pixel_hash(results) == "56646217d1bfa66c"


def test_bands_leave_no_seams(pipeline, tmp_path, device):
    """The frame is larger than the memory cap, so it has to go in bands."""
    image = with_holes(noise(3, (12001, 67)), 4999)
    sizes = itertools.cycle([(3, 3), (5, 5), (5, 11)])
    cases = [(image, next(sizes), {"border": border}) for border in BORDERS]
    cases += [(image, (3, 3), {"threshold": 2})]
    text = case_steps(tmp_path, with_ops(cases))
    pipeline(text, "-j", 1)
    (tmp_path / "out").rename(tmp_path / "whole")
    pipeline(text, "--memory", "3M", "-j", 2, *device)
    assert file_hashes(tmp_path / "out") == file_hashes(tmp_path / "whole")
    assert_exact([read(tmp_path / "out/r0.tif")], cases[:1])


def test_tall_windows_fit_a_small_memory(pipeline, tmp_path):
    cases = [(noise(1, (70, 9)), (1, height), {}) for height in (33, 49, 63)]
    pipeline(case_steps(tmp_path, with_ops(cases)), "--memory", "1M")
    assert_exact([read(tmp_path / f"out/r{n}.tif") for n in range(3)], cases)


@pytest.mark.parametrize(
    ("op", "keys", "words"),
    [
        ("median", {"size": 4}, "odd"),
        ("median", {"size": "3x2"}, "odd"),
        ("median", {"size": 65}, "63"),
        ("median", {"size": 3, "fill": 1}, "border = constant"),
        ("despeckle", {}, "threshold"),
        ("despeckle", {"threshold": -1}, "threshold"),
        ("despeckle", {"threshold": 1, "nan": "omit"}, "nan"),
    ],
)
def test_refusals(pipeline, tmp_path, op, keys, words):
    write(tmp_path / "a.tif", np.ones((3, 5)))
    assert words in pipeline(load("a") + step("m", op, **keys) + save("m"), code=2).stderr
