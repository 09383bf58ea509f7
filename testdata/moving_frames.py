"""Writes the sample images of the pipelines that align frames, and what those should make of them.

The references move each frame back by its true motion, with SciPy. Run it with `make testdata`.
"""

from typing import Any

import numpy as np
import tifffile
from astropy.stats import sigma_clip
from generate import HEIGHT, HERE, WIDTH, Camera, Image, spot, write
from scipy import ndimage

CENTRE = complex(WIDTH - 1, HEIGHT - 1) / 2
DRIFT = (0, 1.3 - 0.6j, 3.4 - 1.7j, 4.7 - 3.3j, 7.2 - 3.8j, 9.6 - 5.4j)  # dx + i dy
# Of each exposure: the shift, and the turn in degrees counter-clockwise.
POINTING = (
    (0, 0),
    (2.4 + 1.3j, 1),
    (-3.1 + 2.2j, 2),
    (1.7 - 2.6j, 3),
    (-1.2 - 0.4j, 182),
    (3.3 + 0.7j, 183),
    (0.6 + 2.8j, 184),
)
CROP = np.s_[10:83, 10:121]


def moved_back(frame: Image, shift: complex, turn: complex = 1) -> Image:
    rows, columns = np.indices(frame.shape)
    at = CENTRE + (columns + 1j * rows - CENTRE) * turn + shift
    return np.asarray(ndimage.map_coordinates(frame, [at.imag, at.real], order=1, cval=np.nan))


def write_tiff(name: str, pixels: Any, **options: Any) -> None:
    (HERE / name).parent.mkdir(exist_ok=True)
    tifffile.imwrite(HERE / name, pixels, compression="zlib", **options)


def make_time_lapse(rng: np.random.Generator, camera: Camera) -> None:
    """Nuclei that only drift, and a reporter in them that flickers."""
    places = rng.uniform((-10, 0), (WIDTH, HEIGHT + 5), (30, 2)) @ [1, 1j]
    sizes, stains = rng.uniform(2, 4.5, len(places)), rng.uniform(200, 700, len(places))
    pages = []
    for shift in DRIFT:
        blobs = [
            np.tanh(3 * spot(at.real, at.imag, size))
            for at, size in zip(places + shift, sizes, strict=True)
        ]
        levels = stains, rng.uniform(0, 200, len(places))
        pages.append([camera.expose(40 + np.tensordot(level, blobs, 1)) for level in levels])
    imagej = {"imagej": True, "resolution": (4, 4), "metadata": {"axes": "TCYX", "unit": "um"}}
    write_tiff("time_lapse.tif", np.array(pages), **imagej)
    steady = [
        [moved_back(page.astype(float), shift) for page in pair]
        for pair, shift in zip(pages, DRIFT, strict=True)
    ]
    write_tiff("expected/drift_correction/time_lapse.tif", np.float32(np.rint(steady)), **imagej)


def debayer(mosaic: Image, sites: Any) -> list[Image]:
    weights = np.outer([1, 2, 1], [1, 2, 1]) / 4, np.array([[0, 1, 0], [1, 4, 1], [0, 1, 0]]) / 4
    return [
        ndimage.convolve(mosaic * (sites == c), weights[c % 2], mode="mirror") for c in range(3)
    ]


def make_lights(rng: np.random.Generator, camera: Camera) -> None:
    """RGGB mosaics of stars and a red nebula. The mount flips halfway, and a satellite passes."""
    sites = (np.indices((HEIGHT, WIDTH)) % 2).sum(axis=0)
    places = rng.uniform((0, 0), (WIDTH, HEIGHT), (45, 2)) @ [1, 1j]
    warmth = rng.uniform(-0.4, 0.4, (len(places), 1))
    colours = (1 + warmth * [1, 0, -1]) * (150 + 1500 * rng.random((len(places), 1)) ** 3)
    sources = [
        *zip(places, colours, [1.4] * len(places), strict=True),
        (50 + 40j, [120, 25, 40], 13),
    ]
    dark, flat = (
        np.array([tifffile.imread(path) for path in sorted((HERE / kind).iterdir())], float)
        for kind in ("darks", "flats")
    )
    dark, flat = dark.mean(axis=0), flat.mean(axis=0) - dark.mean(axis=0)
    aligned = []
    for index, (shift, degrees) in enumerate(POINTING):
        turn = np.exp(-1j * np.radians(degrees))
        light = np.full((HEIGHT, WIDTH), 50.0 + 4 * index)
        for place, colour, sigma in sources:
            at = CENTRE + (place - CENTRE) * turn + shift
            light += np.take(colour, sites) * spot(at.real, at.imag, sigma)
        light[np.arange(WIDTH) // 2, np.arange(WIDTH)] += 900 * (index == 2)
        raw = camera.expose(light)
        write(f"lights/light_{index}.tif", raw, compression="zlib")
        planes = debayer((raw - dark) / flat * flat.mean(), sites)
        aligned.append([moved_back(plane, shift, turn)[CROP] for plane in planes])
    level = aligned - np.median(aligned, axis=(2, 3), keepdims=True)
    stack = np.moveaxis(sigma_clip(level, stdfunc="mad_std", axis=0).mean(axis=0).filled(), 0, -1)
    write_tiff("expected/colour_astronomy/stack.tif", np.float32(stack), photometric="rgb")


def main() -> None:
    camera = Camera(np.random.default_rng(1))  # the one that took darks/ and flats/
    camera.rng = rng = np.random.default_rng(2)
    make_time_lapse(rng, camera)
    make_lights(rng, camera)


if __name__ == "__main__":
    main()
