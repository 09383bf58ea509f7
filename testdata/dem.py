"""Writes dem.tif, and the hillshade that is expected of it."""

from pathlib import Path

import numpy as np
import tifffile
from scipy import ndimage

HERE = Path(__file__).resolve().parent
PIXEL_WIDTH, PIXEL_HEIGHT, NODATA = 30.0, 20.0, -9999
GEO_TAGS = [
    (33550, "d", 3, (PIXEL_WIDTH, PIXEL_HEIGHT, 0.0), False),
    (33922, "d", 6, (0.0, 0.0, 0.0, 500000.0, 5200000.0, 0.0), False),
    (34735, "H", 12, (1, 1, 0, 2, 1024, 0, 1, 1, 3072, 0, 1, 32632), False),  # UTM zone 32 north
]


def make_dem() -> None:
    noise = np.random.default_rng(2).normal(size=(60, 80))
    heights = np.round(1500 + 2500 * ndimage.gaussian_filter(noise, 4))
    heights[20:24, 30:36] = np.nan

    # By slope and aspect, which the pipeline does without.
    dx = ndimage.sobel(heights, 1, mode="nearest") / (8 * PIXEL_WIDTH)
    dy = ndimage.sobel(heights, 0, mode="nearest") / (8 * PIXEL_HEIGHT)
    slope, aspect = np.arctan(np.hypot(dx, dy)), np.arctan2(dy, -dx)
    zenith, sun = np.radians(45), np.radians(135)
    light = np.cos(zenith) * np.cos(slope) + np.sin(zenith) * np.sin(slope) * np.cos(sun - aspect)
    shade = np.round(1 + 254 * np.maximum(light, 0))

    for name, pixels, kind, nodata in (
        ("dem.tif", heights, np.int16, NODATA),
        ("expected/hillshade/dem.tif", shade, np.uint8, 0),
    ):
        (HERE / name).parent.mkdir(exist_ok=True)
        tags = [*GEO_TAGS, (42113, "s", 0, str(nodata), False)]
        stored = np.nan_to_num(pixels, nan=nodata).astype(kind)
        tifffile.imwrite(HERE / name, stored, extratags=tags, compression="zlib")
