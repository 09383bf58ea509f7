"""The z-stack of the deconvolution pipeline, its PSF, and what the pipeline should make of them."""

from pathlib import Path
from typing import Any

import numpy as np
import tifffile
from numpy.typing import NDArray
from scipy import ndimage, signal

HERE = Path(__file__).resolve().parent
SHAPE = 12, 60, 80
OFFSET, ITERATIONS = 100, 30

Volume = NDArray[np.float64]


def write_volume(name: str, pixels: NDArray[Any]) -> None:
    path = HERE / name
    path.parent.mkdir(parents=True, exist_ok=True)
    metadata = {"axes": "ZYX", "unit": "um", "spacing": 0.25}
    tifffile.imwrite(
        path, pixels, imagej=True, resolution=(10, 10), compression="zlib", metadata=metadata
    )


def widefield_psf() -> Volume:
    """A double cone: each slice has the same light, spread wider away from the focus."""
    z, y, x = np.ogrid[-4:5, -7:8, -7:8]
    variance = 1.3**2 + (0.6 * z) ** 2
    return np.asarray(np.exp(-(x**2 + y**2) / (2 * variance) - z**2 / 18) / variance)


def specimen(rng: np.random.Generator) -> Volume:
    """Two hollow vesicles, some filaments and some beads, on a faint background."""
    z, y, x = np.indices(SHAPE)
    light = np.full(SHAPE, 10.0)
    for left, top, radius in ((22, 20, 9), (58, 38, 6)):
        distance = np.sqrt((x - left) ** 2 + (y - top) ** 2 + (2.5 * (z - 6)) ** 2)
        light += 3000 * np.exp(-2 * (distance - radius) ** 2)
    for _ in range(4):
        top, sway, phase, depth = rng.uniform((8, 4, 0, 4), (52, 10, 6, 8))
        light += 4000 * np.exp(-((y - top - sway * np.sin(x / 14 + phase)) ** 2) - (z - depth) ** 2)
    light[tuple(rng.integers((4, 0, 0), (9, *SHAPE[1:]), (14, 3)).T)] += 30000
    return light


def richardson_lucy(image: Volume, psf: Volume) -> Volume:
    def convolve(volume: Volume, kernel: Volume) -> Volume:
        margins = [(side // 2, side // 2) for side in kernel.shape]
        return np.asarray(signal.fftconvolve(np.pad(volume, margins, "symmetric"), kernel, "valid"))

    measured = np.maximum(image, 0)
    estimate = measured.copy()
    for _ in range(ITERATIONS):
        estimate *= convolve(measured / convolve(estimate, psf), np.flip(psf))
    return estimate


def main() -> None:
    rng = np.random.default_rng(18)
    stored_psf = widefield_psf().astype(np.float32)
    psf = stored_psf / stored_psf.sum(dtype=np.float64)
    counts = rng.poisson(ndimage.convolve(specimen(rng), psf)) + OFFSET
    write_volume("z_stack/psf.tif", stored_psf)
    write_volume("z_stack/vesicles.tif", counts.astype(np.uint16))
    sharp = richardson_lucy(counts - float(OFFSET), psf)
    write_volume("expected/deconvolve_z_stack/vesicles.tif", sharp.astype(np.float32))


if __name__ == "__main__":
    main()
