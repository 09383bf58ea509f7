"""crop with a border, fill = nan, and bin with nan = omit, against NumPy."""

import warnings

import numpy as np
import pytest
from support import NUMPY_PADDING, assert_same, assert_within, case_steps, noise, read

RECTANGLES = [(-3, -2, 60, 50), (5, 7, 9, 4), (-130, -90, 300, 200), (70, -300, 5, 1000)]


def padded_crop(image, x, y, width, height, **options):
    margin = 1000
    padded = np.pad(image, margin, **options)
    return padded[margin + y : margin + y + height, margin + x : margin + x + width]


@pytest.mark.parametrize("memory", ["1G", "600K"])
def test_a_crop_with_a_border_pads(results, device, memory):
    image, cases, expected = noise(1, (37, 45)), [], []
    borders = [({"border": border}, {"mode": mode}) for border, mode in NUMPY_PADDING.items()]
    borders += [({"border": "constant", "fill": v}, {"constant_values": v}) for v in (7, np.nan)]
    for rectangle in RECTANGLES:
        place = dict(zip(("x", "y", "width", "height"), rectangle, strict=True))
        for keys, options in borders:
            cases.append(("crop", image, place | keys))
            expected.append(padded_crop(image, *rectangle, **options))
    made = results(cases, "--memory", memory if "cpu" in device else "1G", *device)
    for actual, wanted, case in zip(made, expected, cases, strict=True):
        assert_same(actual, wanted, str(case[2]))


@pytest.mark.parametrize(
    ("keys", "cause"),
    [({"x": -1}, "needs a border"), ({"x": 0, "fill": 1}, "without border = constant")],
)
def test_a_crop_pads_only_with_a_border(pipeline, tmp_path, keys, cause):
    case = ("crop", noise(1, (4, 4)), {"y": 0, "width": 2, "height": 2, **keys})
    assert cause in pipeline(case_steps(tmp_path, [case]), code=2).stderr


def test_nan_outside_spreads_or_is_left_out(results, device):
    image, outside = noise(2, (21, 30)), {"border": "constant", "fill": "nan"}
    filters = {"boxcar": np.nanmean, "median": np.nanmedian, "minimum": np.nanmin}
    filters |= {"maximum": np.nanmax, "deviation": np.nanstd}
    cases = [(op, image, {"size": 5, "nan": "omit", **outside}) for op in filters]
    cases += [(op, image, {"size": 5, **outside}) for op in filters]
    cases += [("gaussian", image, {"sigma": 0.5, **outside})]
    cases += [("convolve", image, {"kernel": np.ones((5, 5)), **outside})]
    *made, shifted = results([*cases, ("shift", image, {"dx": 2, **outside})], *device)

    padded = np.pad(image.astype(np.float64), 2, constant_values=np.nan)
    windows = np.lib.stride_tricks.sliding_window_view(padded, (5, 5))
    for actual, (op, function) in zip(made, filters.items(), strict=False):
        assert_within(actual, function(windows, axis=(2, 3)), 1e-5, op)
    for actual, (op, *_) in list(zip(made, cases, strict=True))[len(filters) :]:
        assert_same(np.isnan(actual), np.isnan(windows).any(axis=(2, 3)), op)
    assert_same(shifted, padded[2:-2, :-4])


def test_bins_leave_nan_out(pipeline, tmp_path, device):
    image = np.round(noise(3, (25, 1100)) * 100)
    image[np.random.default_rng(3).random(image.shape) < 0.4] = np.nan
    image[:6, :10] = np.nan
    keys = [(size, method) for size in ((2, 2), (5, 3)) for method in ("mean", "sum")]
    cases = [("bin", image, {"size": s, "method": m, "nan": "omit"}) for s, m in keys]
    pipeline(case_steps(tmp_path, cases), *device)
    for index, ((width, height), method) in enumerate(keys):
        blocks = image[:24].astype(np.float64).reshape(24 // height, height, -1, width)
        with warnings.catch_warnings(action="ignore"):
            wanted = getattr(np, f"nan{method}")(blocks, axis=(1, 3))
        wanted[np.isnan(blocks).all(axis=(1, 3))] = np.nan
        assert_same(read(tmp_path / f"out/r{index}.tif"), wanted)
