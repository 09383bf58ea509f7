"""Frames that have moved by known amounts, as a camera with faults would take them."""

from typing import Any

import numpy as np
from scipy import fft, ndimage

PICTURES = (
    *("astronaut", "brick", "camera", "cell", "coffee", "grass", "gravel", "hubble_deep_field"),
    *("immunohistochemistry", "moon", "retina", "rocket"),
)
HOT_SHARE, GRADIENT = 0.001, 0.4


def picture(name: str) -> Any:
    """One of the photographs that come with scikit-image, in grey."""
    from skimage import data

    pixels = np.asarray(getattr(data, name)(), float)
    return pixels.mean(axis=2) if pixels.ndim == 3 else pixels


def shifted(spectrum: Any, shape: tuple[int, ...], dx: float, dy: float) -> Any:
    """From the scene's real transform. What leaves one edge comes in at the other."""
    return fft.irfft2(ndimage.fourier_shift(spectrum, (dy, dx), n=shape[1]), shape)


class Sensor:
    """Gives photon noise, and may have hot pixels and uneven gain, which stay where they are."""

    def __init__(self, rng: Any, side: int, photons: float, *, hot: bool, uneven: bool) -> None:
        self.rng = rng
        self.dark = (rng.random((side, side)) < HOT_SHARE) * rng.uniform(2, 30, (side, side))
        self.dark *= photons * hot
        self.gain = photons * (1 + np.linspace(-0.5, 0.5, side) * GRADIENT * uneven)

    def expose(self, light: Any) -> Any:
        """`light` has a mean of about 1."""
        return self.rng.poisson(np.maximum(light, 0) * self.gain + self.dark)


def shifted_pair(rng: Any, scene: Any, sensor: Sensor, farthest: float) -> tuple[Any, Any, Any]:
    """A reference, a frame, and (dx, dy), from a random part of the scene."""
    side, margin = len(sensor.dark), int(farthest) + 7
    top, left = (rng.integers(length - side - 2 * margin) for length in scene.shape)
    part = scene[top : top + side + 2 * margin, left : left + side + 2 * margin]
    inner = np.s_[margin:-margin, margin:-margin]
    part = part / part[inner].mean()
    dx, dy = rng.uniform(-farthest, farthest, 2)
    moved = shifted(fft.rfft2(part), part.shape, dx, dy)
    return sensor.expose(part[inner]), sensor.expose(moved[inner]), (dx, dy)


def star_light(side: int, places: Any, fluxes: Any, sigma: float) -> Any:
    """`places` are complex numbers x + iy, from the frame's centre."""
    light, pixels = np.zeros((side, side)), np.arange(side) - (side - 1) / 2
    for place, flux in zip(places, fluxes, strict=True):
        rows, columns = (np.flatnonzero(abs(pixels - at) < 9) for at in (place.imag, place.real))
        squares = abs(pixels[columns] + 1j * pixels[rows, None] - place) ** 2
        light[np.ix_(rows, columns)] += flux * np.exp(-squares / 2 / sigma**2) / sigma**2
    return light / (2 * np.pi)
