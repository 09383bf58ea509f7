"""Writes a Data Exchange scan, and what pipelines/data_exchange.ini should make of it."""

from pathlib import Path
from typing import Any

import h5py
import numpy as np
from numpy.typing import NDArray

HERE = Path(__file__).resolve().parent
HEIGHT, WIDTH = 24, 48
ANGLES = np.arange(0, 180, 22.5)


def write(name: str, **datasets: NDArray[Any]) -> None:
    with h5py.File(HERE / name, "w") as file:
        file["implements"] = "exchange"
        for key, values in datasets.items():
            file.create_dataset(f"exchange/{key}", data=values, compression="gzip")


def chord(radius: float, offset: float) -> NDArray[np.float64]:
    """The path of each column's ray through an upright rod."""
    columns = np.arange(WIDTH) - WIDTH / 2 - offset
    return np.asarray(2 * np.sqrt(np.maximum(radius**2 - columns**2, 0)))


def main() -> None:
    rng = np.random.default_rng(18)
    beam = 2000 * rng.normal(1, 0.05, (HEIGHT, WIDTH))

    def expose(transmissions: list[Any]) -> NDArray[np.uint16]:
        light = np.array([beam * transmission for transmission in transmissions])
        return np.asarray(np.rint(rng.poisson(light) + rng.normal(100, 4, light.shape)), np.uint16)

    # A light cylinder holds a pin so dense that noise behind it falls below the dark level.
    offsets = 9 * np.cos(np.radians(ANGLES))
    data = expose([np.exp(-0.03 * chord(18, 0) - 2 * chord(2, offset)) for offset in offsets])
    darks, flats = expose([0] * 4), expose([1] * 3)
    write("scan.h5", data=data, data_dark=darks, data_white=flats, theta=ANGLES)

    dark = darks.mean(axis=0)
    transmission = (data - dark) / np.maximum(np.median(flats, axis=0) - dark, 1)
    absorbance = -np.log(np.maximum(transmission, 1e-6))
    (HERE / "expected/data_exchange").mkdir(exist_ok=True)
    write("expected/data_exchange/absorbance.h5", data=absorbance.astype(np.float32))
    rows = [f"{i},{angle:g},{absorbance[i].mean():.9g}\n" for i, angle in enumerate(ANGLES)]
    (HERE / "expected/data_exchange/angles.csv").write_text("index,theta,mean\n" + "".join(rows))


if __name__ == "__main__":
    main()
