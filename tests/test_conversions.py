"""Every stored type in and out, against NumPy, on each vector level and device."""

import re

import numpy as np
import pytest
from support import assert_same, file_hashes, load, noise, read, save, write

FLOATS = ("float16", "float32", "float64")
SAVED = (*FLOATS, "uint8", "uint16", "int16", "uint32", "int32")
LOADED = (*SAVED, "int8", "uint64", "int64")
SHAPES = {"grey": (9, 203), "colour": (5, 71, 3)}


def stored(name, shape):
    """Random bits, so that every exponent and the extremes turn up."""
    size = np.dtype(name).itemsize * int(np.prod(shape))
    return np.frombuffer(np.random.default_rng(size).bytes(size), name).reshape(shape)


def awkward(shape):
    values = noise(5, shape) * np.float32(2) ** (np.arange(shape[1]) % 36 - 20).reshape(
        -1, *[1] * (len(shape) - 2)
    ).astype(np.float32)
    values.flat[:12] = [
        np.nan,
        np.inf,
        -np.inf,
        -0.0,
        0.5,
        1.5,
        2.5,
        255.5,
        65504,
        65520,
        5e9,
        -5e9,
    ]
    return values


def packed(values, name, stretch=None):
    with np.errstate(all="ignore"):
        if name in FLOATS:
            return values.astype(name)
        low, high = np.iinfo(name).min, np.iinfo(name).max
        wide = values.astype(np.float64)
        if stretch:
            wide = (wide - stretch[0]) / (stretch[1] - stretch[0]) * (high - low) + low
        return np.where(np.isnan(wide), 0, np.clip(np.rint(wide), low, high)).astype(name)


@pytest.fixture
def conversions(tmp_path):
    """A pipeline, and what each of its outputs must hold."""
    text, expected = "", {}
    for kind, shape in SHAPES.items():
        for name in LOADED:
            samples, image = stored(name, shape), f"{kind}_{name}"
            write(tmp_path / f"{image}.tif", samples, name, channels=kind == "colour")
            with np.errstate(all="ignore"):
                expected[image] = samples.astype(np.float32)
            text += load(image) + save(image)
            if np.dtype(name).itemsize < 8:
                marker = next(v for v in samples.flat if np.isfinite(v))
                text += load(f"{image}_holes", f"{image}.tif", nodata=repr(float(marker)))
                text += save(f"{image}_holes")
                with np.errstate(all="ignore"):
                    expected[f"{image}_holes"] = np.where(
                        samples == marker, np.nan, expected[image]
                    )

        values = awkward(shape)
        write(tmp_path / f"{kind}.tif", values, channels=kind == "colour")
        limits = np.percentile(values[np.isfinite(values)].astype(np.float64), (10, 85))
        ranges = {None: None, "-3, 7": (-3, 7), "10%, 85%": tuple(limits)}
        for name in SAVED:
            for index, typed in enumerate([None] if name in FLOATS else ranges):
                if typed and np.dtype(name).itemsize == 4 and "%" in typed:
                    continue  # NumPy's percentile may differ in a double's last bit
                image = f"{kind}_as_{name}_{index}"
                keys = {"range": typed} if typed else {}
                text += load(image, f"{kind}.tif") + save(image, type=name, **keys)
                expected[image] = packed(values, name, ranges[typed])
    return text, expected


def losses(done):
    return sorted(re.findall(r"warning: .*|\d+ NaN, \d+ Inf", done.stderr))


def test_types_convert_as_numpy_does(pipeline, tmp_path, conversions, device):
    text, expected = conversions
    scalar = pipeline(text, env={"GPUIMG_SIMD": "scalar"})
    scalar_files = file_hashes(tmp_path / "out")
    done = pipeline(text, *device)
    for image, pixels in expected.items():
        assert_same(read(tmp_path / "out" / f"{image}.tif"), pixels, image)
    assert file_hashes(tmp_path / "out") == scalar_files
    assert losses(done) == losses(scalar) != []


@pytest.mark.parametrize("level", ["base", "avx2"])
def test_lower_vector_levels_agree(pipeline, tmp_path, conversions, level):
    best = pipeline(conversions[0])
    files = file_hashes(tmp_path / "out")
    assert losses(pipeline(conversions[0], env={"GPUIMG_SIMD": level})) == losses(best)
    assert file_hashes(tmp_path / "out") == files
