"""Writes a small multiwell plate, and its table of nuclei by SciPy and scikit-image."""

import csv
import itertools
from pathlib import Path

import numpy as np
import tifffile
from numpy.typing import NDArray
from scipy import ndimage
from skimage import filters, measure, segmentation

HERE = Path(__file__).resolve().parent
HEIGHT, WIDTH = 93, 131
BIAS = 100
MARKER_LEVELS = {"A01": 150, "A02": 400, "B01": 800, "B02": 1400}
SITES = list(itertools.product(MARKER_LEVELS, (1, 2)))

Image = NDArray[np.float64]
Labels = NDArray[np.int64]


def make_site(rng: np.random.Generator, marker_level: float) -> NDArray[np.uint16]:
    """Two wavelengths, each with its own vignetting. Some nuclei touch, and none overlap much."""
    y, x = np.mgrid[:HEIGHT, :WIDTH]
    light = np.zeros((2, HEIGHT, WIDTH))
    centres: list[Image] = []
    while len(centres) < 15:
        centre, turn = rng.uniform((0, 0), (WIDTH, HEIGHT)), rng.uniform(0, 2 * np.pi)
        if len(centres) % 5 == 4:
            centre = centres[-1] + 11 * np.array([np.cos(turn), np.sin(turn)])
        if any(np.hypot(*(centre - other)) < 10.5 for other in centres):
            continue
        centres.append(centre)
        along = ((x - centre[0]) + 1j * (y - centre[1])) * np.exp(1j * turn)
        inside = np.hypot(along.real / rng.uniform(5.5, 7), along.imag / rng.uniform(4.5, 6)) < 1
        light[:, inside] = (rng.uniform(0.8, 1.2, 2) * (900, marker_level))[:, None]
    light = ndimage.gaussian_filter(light, (0, 0.8, 0.8)) + 200
    gains = [np.exp(-((x - middle) ** 2 + (y - 45) ** 2) / 12000) for middle in (55, 80)]
    return np.asarray(rng.poisson(light * gains) + BIAS, np.uint16)


def split(mask: NDArray[np.bool_], depth: float) -> Labels:
    """The watershed as the manual defines it. scikit-image's settles ties in another way."""
    heights = np.pad(ndimage.distance_transform_edt(mask), 1).astype(np.float32).ravel().tolist()
    stride = WIDTH + 2
    around = [dy * stride + dx for dy in (-1, 0, 1) for dx in (-1, 0, 1)]
    pixels = np.flatnonzero(heights).tolist()

    def rank(pixel: int) -> tuple[float, int]:
        return heights[pixel], -pixel

    def peak(pixel: int) -> int:
        return pixel if links[pixel] == pixel else peak(links[pixel])

    links = {pixel: max((pixel + step for step in around), key=rank) for pixel in pixels}
    pairs = [(a, a + step) for a in pixels for step in around[5:] if a + step in links]
    for a, b in sorted(pairs, key=lambda pair: -min(heights[pair[0]], heights[pair[1]])):
        lower, higher = sorted((peak(a), peak(b)), key=rank)
        if heights[lower] - min(heights[a], heights[b]) < depth:
            links[lower] = higher
    basins = np.zeros((HEIGHT + 2, stride), np.int64)
    basins.flat[pixels] = [peak(pixel) for pixel in pixels]
    return basins[1:-1, 1:-1]


def find_nuclei(dna: Image) -> Labels:
    smooth = ndimage.gaussian_filter(dna, 1, mode="nearest")
    parts = measure.label(
        split(ndimage.binary_fill_holes(smooth > filters.threshold_otsu(smooth)), 0.5)
    )
    parts[np.bincount(parts.ravel())[parts] < 20] = 0
    parts[np.isin(parts, np.r_[parts[0], parts[-1], parts[:, 0], parts[:, -1]])] = 0
    return np.asarray(segmentation.relabel_sequential(parts)[0])


def main() -> None:
    folder, table_path = HERE / "nuclei_plate", HERE / "expected/plate/nuclei.csv"
    rng = np.random.default_rng(2)
    raw = np.array([make_site(rng, MARKER_LEVELS[well]) for well, _ in SITES])
    light = raw.astype(np.float64) - BIAS
    flats = ndimage.gaussian_filter(np.median(light, axis=0), (0, 8, 8), mode="nearest")
    even = light / flats * flats.mean(axis=(1, 2), keepdims=True)
    folder.mkdir(exist_ok=True)
    table_path.parent.mkdir(exist_ok=True)
    with table_path.open("w", newline="") as file:
        table = csv.writer(file, lineterminator="\n")
        heads = ["well", "site", "label", "area", "x", "y", "perimeter"]
        table.writerow([*heads, "dna_mean", "dna_sum", "marker_mean", "marker_sum"])
        for (well, site), pair, waves in zip(SITES, raw, even, strict=True):
            for wave, pixels in enumerate(pair, 1):
                path = folder / f"{well}_s{site}_w{wave}.tif"
                tifffile.imwrite(path, pixels, metadata=None, compression="zlib", predictor=True)
            for nucleus in measure.regionprops(find_nuclei(waves[0])):
                samples = [wave[nucleus.slice][nucleus.image] for wave in waves]
                shape = [int(nucleus.area), *nucleus.centroid[::-1], nucleus.perimeter_crofton]
                levels = [statistic(own) for own in samples for statistic in (np.mean, np.sum)]
                table.writerow([well, site, nucleus.label, *shape, *levels])


if __name__ == "__main__":
    main()
