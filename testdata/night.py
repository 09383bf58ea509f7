"""Writes a night's FITS exposures, and what pipelines/night.ini should make of them."""

from pathlib import Path
from typing import Any

import numpy as np
from astropy.io import fits
from numpy.typing import NDArray

HERE = Path(__file__).resolve().parent
SHAPE = (30, 44)
LIGHTS = [("R", 30), ("V", 60), ("R", 60), ("V", 30), ("R", 30), ("V", 60)]


def write(name: str, pixels: NDArray[Any], **cards: str | float) -> None:
    path = HERE / name
    path.parent.mkdir(parents=True, exist_ok=True)
    fits.writeto(path, pixels, fits.Header(list(cards.items())), overwrite=True)


def main() -> None:
    rng = np.random.default_rng(17)
    y, x = np.indices(SHAPE)
    current = rng.exponential(2, SHAPE)
    gains = {"R": 1 - x / 200, "V": 1 - y / 100}
    places = rng.uniform((0, 0), SHAPE, (8, 2))
    sky = 5 + sum(200 * np.exp(-((y - row) ** 2 + (x - column) ** 2) / 3) for row, column in places)

    def expose(name: str, light: Any, seconds: int, **cards: str) -> NDArray[np.float64]:
        counts = 100 + rng.poisson((light + current) * seconds)
        write(f"night/{name}.fits", counts.astype(np.uint16), EXPTIME=float(seconds), **cards)
        return np.asarray(counts, np.float64)

    darks = {
        seconds: np.median([expose(f"darks/{seconds}_{n}", 0, seconds) for n in range(3)], axis=0)
        for seconds in (30, 60)
    }
    rates: dict[str, list[NDArray[np.float64]]] = {}
    flats = {}
    for band, seconds in (("R", 30), ("V", 60)):
        glow = 500 * gains[band]
        raw = [expose(f"flats/{band}_{n}", glow, seconds, FILTER=band) for n in range(3)]
        flats[band] = np.median(raw - darks[seconds], axis=0)
    for n, (band, seconds) in enumerate(LIGHTS):
        light = expose(f"lights/{n}", sky * gains[band], seconds, FILTER=band, OBJECT="Test field")
        even = (light - darks[seconds]) / flats[band] * np.median(flats[band])
        rates.setdefault(band, []).append(even / seconds)
    for band, frames in rates.items():
        write(f"expected/night/{band}.fits", np.median(frames, axis=0).astype(np.float32))


if __name__ == "__main__":
    main()
