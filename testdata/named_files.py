"""Writes a microscope's plate and a satellite's scenes, whose file names say which frame is which,
and what the pipelines that use fields should make of them."""

import itertools
import warnings
from pathlib import Path
from typing import Any

import numpy as np
import tifffile
from numpy.typing import NDArray
from scipy import ndimage

HERE = Path(__file__).resolve().parent
SHAPE = (24, 32)
WELLS, SITES, WAVES = ("A01", "A02", "B01"), (1, 2), (1, 2)
DATES = ("20240603", "20240611", "20240619", "20240705", "20240721")
BIAS, CLOUD_BIT, SHADOW_BIT = 100, 3, 4
MAP_TAGS = [(33550, "d", 3, (30, 30, 0)), (33922, "d", 6, (0, 0, 0, 500000, 4000000, 0))]

Image = NDArray[np.float64]


def write(name: str, pixels: NDArray[Any], dtype: str, **options: Any) -> Image:
    path = HERE / name
    path.parent.mkdir(parents=True, exist_ok=True)
    tifffile.imwrite(path, pixels.astype(dtype), metadata=None, compression="zlib", **options)
    return pixels.astype(dtype).astype(np.float64)


def patches(rng: np.random.Generator, size: float) -> Image:
    """Smooth noise with a deviation of 1."""
    noise = ndimage.gaussian_filter(rng.normal(size=SHAPE), size)
    return np.asarray(noise / noise.std())


def make_plate(rng: np.random.Generator) -> None:
    y, x = np.indices(SHAPE)
    lamps = {1: 1 - ((x - 12) ** 2 + (y - 10) ** 2) / 1500, 2: 1 - x / 80}
    frames = {}
    for well, site in itertools.product(WELLS, SITES):
        cells = 400 + 1500 * (patches(rng, 1.5) > 1.3)
        for wave in WAVES:
            counts = BIAS + rng.poisson(
                cells * lamps[wave] * (1 + WELLS.index(well) * (wave - 1) / 8)
            )
            name = f"plate/{well}_s{site}_w{wave}.tif"
            frames[well, site, wave] = write(name, counts, "uint16") - BIAS
    for (well, site, wave), frame in frames.items():
        median = np.median([other for key, other in frames.items() if key[2] == wave], axis=0)
        light = ndimage.gaussian_filter(median, 4, mode="nearest")
        name = f"expected/plate_illumination/w{wave}/{well}_s{site}.tif"
        write(name, frame / light * light.mean(), "float32")
        if wave == 1:
            name = f"expected/channel_ratio/{well}_s{site}.tif"
            write(name, frame / frames[well, site, 2], "float32")


def make_scenes(rng: np.random.Generator) -> None:
    green = (patches(rng, 3) > 0) * 1.0
    months: dict[str, list[Image]] = {}
    for number, date in enumerate(DATES):
        sky = patches(rng, 3)
        is_cloud, is_shadow = sky > 0.9, sky < -1.5
        bands = {
            "B4": np.where(is_cloud, 9000, 1500 - 900 * green),
            "B5": np.where(is_cloud, 9000, 2000 + (1500 + 300 * number) * green),
        }
        red, near_infrared = (
            write(f"scenes/{date}/{name}.tif", rng.poisson(light), "uint16", extratags=MAP_TAGS)
            for name, light in bands.items()
        )
        flags = is_cloud << CLOUD_BIT | is_shadow << SHADOW_BIT
        write(f"scenes/{date}/QA.tif", flags, "uint16", extratags=MAP_TAGS)
        ndvi = (near_infrared - red) / (near_infrared + red)
        months.setdefault(f"{date[:4]}-{date[4:6]}", []).append(np.where(flags, np.nan, ndvi))
    for month, frames in months.items():
        with warnings.catch_warnings(action="ignore"):  # some pixels are never clear
            median = np.nanmedian(frames, axis=0)
        write(f"expected/monthly_ndvi/{month}.tif", median, "float32", extratags=MAP_TAGS)


def main() -> None:
    make_plate(np.random.default_rng(15))
    make_scenes(np.random.default_rng(16))


if __name__ == "__main__":
    main()
