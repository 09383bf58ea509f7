"""What the tests of HDF5 and Zarr share."""

import numpy as np
from support import load, read_pages, save

TYPES = ["u1", "i1", "u2", "i2", "u4", "i4", "u8", "i8", "f2", "f4", "f8"]
SAVED_TYPES = ["float32", "float16", "float64", "uint8", "uint16", "int16", "uint32", "int32"]


def random_array(rng, dtype, shape):
    """Values that compress a little, and that fill more than the lowest byte."""
    dtype = np.dtype(dtype)
    if dtype.kind == "f":
        return (rng.integers(-2000, 2000, shape) / 8).astype(dtype)
    limits = np.iinfo(dtype)
    values = rng.integers(max(limits.min, -70000), min(limits.max, 70000), shape, endpoint=True)
    return np.where(rng.random(shape) < 0.7, 3, values).astype(dtype)


def random_layout(rng):
    """A shape of two to five axes, and chunks that need not divide it."""
    shape = (*rng.integers(1, 5, rng.integers(0, 4)), *rng.integers(8, 70, 2))
    chunks = [rng.integers(1 if length < 8 else 4, length + 1) for length in shape]
    return tuple(map(int, shape)), tuple(map(int, chunks))


def frames_of(array):
    return np.asarray(array).astype(np.float32).reshape(-1, *array.shape[-2:])


def halve(array):
    padding = [(0, 0)] * (array.ndim - 2) + [(0, length % 2) for length in array.shape[-2:]]
    padded = np.pad(array.astype(np.float64), padding, constant_values=np.nan)
    quarters = [padded[..., y::2, x::2] for y in (0, 1) for x in (0, 1)]
    mean = np.nanmean(quarters, axis=0)
    return (mean if array.dtype.kind == "f" else np.rint(mean)).astype(array.dtype)


def assert_loads(pipeline, folder, cases, *options):
    """Each case is (path, keys of load, the array that it holds)."""
    steps = [load(f"a{i}", path, **keys) + save(f"a{i}") for i, (path, keys, _) in enumerate(cases)]
    pipeline("".join(steps), *options)
    for i, (path, keys, array) in enumerate(cases):
        pages = np.array(read_pages(folder / f"out/a{i}.tif"))
        np.testing.assert_array_equal(pages, frames_of(array), f"{path} {keys}", strict=True)


def refusal(pipeline, path, **keys):
    """The message with which an input is refused. Nothing may be written."""
    message = pipeline(load("a", path, **keys) + save("a", "refused.tif"), code=3).stderr
    assert str(path).split("/")[0] in message
    return message
