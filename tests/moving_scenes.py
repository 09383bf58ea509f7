"""Frames with known movements, and a way to register them. Places and shifts are x + iy."""

import csv

import numpy as np
from scipy import ndimage
from support import load, read_pages, save, step, write


def texture(seed, shape, sigma=1.5):
    """Wraps round, and has a mean of 1."""
    grain = np.random.default_rng(seed).normal(size=shape)
    grain = ndimage.gaussian_filter(grain, sigma, mode="wrap")
    return np.maximum(1 + 0.25 * grain / grain.std(), 0)


def view(scene, shape, shift=0j):
    """The middle of the scene, once its content has moved by `shift`."""
    spectrum = ndimage.fourier_shift(np.fft.fft2(scene), (shift.imag, shift.real))
    top, left = np.subtract(scene.shape, shape) // 2
    return np.fft.ifft2(spectrum).real[top : top + shape[0], left : left + shape[1]]


def drifting(seed, shape, shifts, photons=1000):
    rng, scene = np.random.default_rng(seed), texture(seed, np.add(shape, 64))
    return np.float32([rng.poisson(photons * view(scene, shape, s).clip(0)) for s in shifts])


def spots(shape, places, heights, sigma):
    """`places` count from the frame's centre."""
    y, x = (np.arange(length) - (length - 1) / 2 for length in shape)
    down = np.exp(-((y - np.imag(places)[:, None]) ** 2) / (2 * sigma**2))
    across = np.exp(-((x - np.real(places)[:, None]) ** 2) / (2 * sigma**2))
    return (down.T * heights) @ across


def random_places(rng, count, reach):
    return rng.uniform(-reach, reach, (count, 2)) @ [1, 1j]


def read_table(path):
    with path.open() as file:
        rows = list(csv.DictReader(file))
    names = ("dx", "dy", "angle", "scale", "score", "matched")
    table = {name: np.array([float(row[name]) for row in rows]) for name in names}
    return table | {"shift": table["dx"] + 1j * table["dy"], "rows": rows}


def registration(name="a", **keys):
    """Registers NAME.tif into out/NAME_moved.tif and out/NAME.csv."""
    moved = step(f"{name}_moved", "register", name, table=f"out/{name}.csv", **keys)
    return load(name) + moved + save(f"{name}_moved")


def register(pipeline, folder, frames, *options, references=None, **keys):
    """The table, with the result's `pages` and what the run printed as `log`."""
    write(folder / "a.tif", frames)
    text = ""
    if references is not None:
        write(folder / "fixed.tif", references)
        text, keys = load("fixed"), keys | {"reference": "fixed"}
    done = pipeline(text + registration(**keys), *options)
    pages = np.array(read_pages(folder / "out/a_moved.tif"))
    return read_table(folder / "out/a.csv") | {"pages": pages, "log": done.stderr}
