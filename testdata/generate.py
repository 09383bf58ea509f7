"""Writes the sample images, and what each recipe in pipelines/ should make of them.

The inputs imitate a small camera. The references come from NumPy and SciPy in float64, rounded
once to float32; gpuimg has no part in them. Run it with `make testdata`.
"""

from pathlib import Path
from typing import Any

import numpy as np
import tifffile
from numpy.typing import NDArray
from scipy import ndimage

HERE = Path(__file__).resolve().parent
HEIGHT, WIDTH = 93, 131
FRAME_COUNT, CALIBRATION_COUNT = 6, 3
BIAS, READ_NOISE, FLAT_LEVEL = 100, 4, 3000
NODATA = -9999
GDAL_NODATA_TAG = 42113

Image = NDArray[np.float64]
Counts = NDArray[np.uint16]


def write(name: str, pixels: NDArray[Any], **options: Any) -> None:
    path = HERE / name
    path.parent.mkdir(parents=True, exist_ok=True)
    tifffile.imwrite(path, pixels, photometric="minisblack", metadata=None, **options)


def write_expected(name: str, pixels: Image) -> None:
    write(f"expected/{name}", pixels.astype(np.float32), compression="zlib")


def spot(x: float, y: float, sigma: float) -> Image:
    rows, columns = np.mgrid[:HEIGHT, :WIDTH]
    return np.asarray(np.exp(-((columns - x) ** 2 + (rows - y) ** 2) / (2 * sigma**2)))


class Camera:
    """A sensor with vignetting, a speck of dust, striped bias, hot pixels and noise."""

    def __init__(self, rng: np.random.Generator) -> None:
        self.rng = rng
        self.gain = spot(60, 50, 110) * (1 - 0.3 * spot(95, 25, 4))
        self.gain *= rng.normal(1, 0.01, (HEIGHT, WIDTH))
        self.dark = BIAS + np.tile(rng.normal(0, 2, WIDTH), (HEIGHT, 1))
        self.dark[rng.integers(HEIGHT, size=9), rng.integers(WIDTH, size=9)] += 2500

    def expose(self, light: Image | float) -> Counts:
        counts = self.rng.poisson(light * self.gain) + self.rng.normal(self.dark, READ_NOISE)
        return np.asarray(np.rint(counts), np.uint16)


def nuclei(rng: np.random.Generator) -> Image:
    light = np.full((HEIGHT, WIDTH), 40.0)
    for _ in range(22):
        blob = spot(rng.uniform(0, WIDTH), rng.uniform(0, HEIGHT), rng.uniform(2, 5))
        light += rng.uniform(150, 700) * np.tanh(3 * blob)
    return light


def terrain(rng: np.random.Generator) -> Image:
    """Heights in metres, with a lake and scattered drop-outs as NaN."""
    hills = ndimage.gaussian_filter(rng.normal(size=(HEIGHT, WIDTH)), 9)
    heights = 800 + 4000 * hills + rng.normal(0, 2, hills.shape)
    heights[(spot(40, 60, 8) > 0.5) | (rng.random(hills.shape) < 0.01)] = np.nan
    return np.asarray(heights.astype(np.float32), np.float64)


def boxcar(image: NDArray[Any], width: int, height: int, mode: str = "nearest") -> Image:
    window = np.ones((height, width)) / (width * height)
    return np.asarray(ndimage.correlate(image.astype(np.float64), window, mode=mode))


def boxcar_round_holes(image: Image, size: int) -> Image:
    holes = np.isnan(image)
    sums = boxcar(np.where(holes, 0, image), size, size, "constant")
    used = boxcar(~holes, size, size, "constant")
    return sums / np.where(holes, np.nan, used)


def main() -> None:
    rng = np.random.default_rng(1)
    camera, scene, heights = Camera(rng), nuclei(rng), terrain(rng)
    frames = [camera.expose(scene * 0.95**index) for index in range(FRAME_COUNT)]
    start = camera.expose(scene).astype(np.float32)

    for index, frame in enumerate(frames):
        write(f"frames/frame_{index}.tif", frame)
    for index in range(CALIBRATION_COUNT):
        write(f"darks/dark_{index}.tif", camera.expose(0))
        write(f"flats/flat_{index}.tif", camera.expose(FLAT_LEVEL))
    write("start.tif", start)
    nodata_tag = (GDAL_NODATA_TAG, "s", 0, str(NODATA))
    stored_heights = np.nan_to_num(heights, nan=NODATA).astype(np.float32)
    write("terrain.tif", stored_heights, extratags=[nodata_tag])

    for index, frame in enumerate(frames):
        write_expected(f"smooth/frame_{index}.tif", boxcar(frame, 5, 5))
    total = start + (np.array(frames, np.float64) - BIAS).sum(axis=0)
    write_expected("running_total/total.tif", boxcar(boxcar(total, 3, 3), 5, 3, "mirror"))
    write_expected("smooth_terrain/terrain.tif", boxcar_round_holes(heights, 7))


if __name__ == "__main__":
    main()
