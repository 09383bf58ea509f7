"""Pictures of objects, their labels by SciPy, and a reader of tables."""

import csv

import numpy as np
from scipy import ndimage

EIGHT = np.ones((3, 3))


def blobs(seed, shape=(97, 150), sigma=2.0):
    return ndimage.gaussian_filter(np.random.default_rng(seed).normal(size=shape), sigma) > 0


def hard_pictures(height=120, width=171):
    y, x = np.mgrid[:height, :width]
    ring = np.minimum(np.minimum(x, width - 1 - x), np.minimum(y, height - 1 - y))
    spiral = (ring % 2 == 0) != ((x == ring) & (y == ring + 1))
    return [spiral, ring % 2 == 0, (x + y) % 2 == 1, x >= 0, x < 0, x != y]


def cells(seed, shape=(97, 150)):
    rng = np.random.default_rng(seed)
    light = ndimage.gaussian_filter(blobs(seed, shape) * blobs(seed + 50, shape, 4) * 900.0, 1)
    return rng.poisson(light + 60).astype(np.int32)


def table(path):
    with path.open() as file:
        names, *rows = csv.reader(file)
    return {name: [row[i] for row in rows] for i, name in enumerate(names)}


def numbers(path):
    return {name: np.array(v, float) for name, v in table(path).items() if name != "file"}


def scipy_labels(mask, diagonal=True, fill_holes=False, min_area=0, max_area=np.inf, edge="keep"):
    mask = ndimage.binary_fill_holes(mask) if fill_holes else mask
    labels, _ = ndimage.label(mask, EIGHT if diagonal else None)
    areas = np.bincount(labels.ravel())
    stays = (areas >= min_area) & (areas <= max_area)
    if edge == "drop":
        stays[labels[[0, -1]]] = stays[labels[:, [0, -1]]] = False
    stays[0] = False
    return (np.cumsum(stays) * stays)[labels]
