#!/usr/bin/env python3
"""Measures the errors of register against known movements, beside scikit-image and OpenCV.

Shifts: 256 x 256 parts of photographs, moved by up to 25 pixels. Half of the pairs have hot pixels,
and half a gradient of gain. Stars: fields turned by any angle, among 2,000 hot pixels, with a fifth
of the stars missing from each frame.
"""

import argparse
from pathlib import Path
from typing import Any

import cv2
import numpy as np
import tifffile
from harness import job_parser, markdown, positive, run_process, verdict, work_folder
from motions import PICTURES, Sensor, picture, shifted_pair, star_light
from skimage.registration import phase_cross_correlation

SIDE, FARTHEST = 256, 25
TARGETS = {10000: (0.01, 0.03), 300: (0.02, 0.1), 10: (0.1, 0.75)}  # by photons a pixel
STAR_TARGET = 0.05
PIPELINE = """
[references]
op = load
path = references.tif
[frames]
op = load
path = frames.tif
[register]
reference = references
method = ${method}
on_failure = keep
table = motions.csv
"""


def register(options: argparse.Namespace, folder: Path, method: str, *series: Any) -> Any:
    """The table's rows for the references and the frames."""
    for name, frames in zip(("references", "frames"), series, strict=True):
        tifffile.imwrite(folder / f"{name}.tif", np.float32(frames), photometric="minisblack")
    (folder / "register.ini").write_text(PIPELINE)
    run_process([options.gpuimg, "run", "register.ini", f"method={method}", "-q"], folder)
    return np.genfromtxt(folder / "motions.csv", delimiter=",", names=True)


def with_scikit_image(reference: Any, frame: Any) -> Any:
    correlate: Any = phase_cross_correlation  # it has no type annotations
    return correlate(frame, reference, upsample_factor=100)[0][::-1]


def with_opencv(reference: Any, frame: Any) -> Any:
    window = cv2.createHanningWindow((SIDE, SIDE), cv2.CV_64F)
    return cv2.phaseCorrelate(reference.astype(float), frame.astype(float), window)[0]


def summary(errors: Any) -> list[str]:
    """A refused pair has the error NaN, and counts as the worst."""
    median, high = np.percentile(np.nan_to_num(errors, nan=np.inf), (50, 95), method="higher")
    counts = (np.sum(errors > 1), np.isnan(errors).sum())
    return [f"{median:.3f}", f"{high:.3f}", *map(str, counts)]


def shift_rows(options: argparse.Namespace, folder: Path, photons: int) -> list[list[str]]:
    rng, pairs = np.random.default_rng(photons + options.seed), []
    for name in PICTURES:
        scene = picture(name)
        for index in range(options.pairs):
            sensor = Sensor(rng, SIDE, photons, hot=index % 2 == 0, uneven=index % 4 < 2)
            pairs.append(shifted_pair(rng, scene, sensor, FARTHEST))
    references, frames, truth = zip(*pairs, strict=True)
    table = register(options, folder, "translation", references, frames)
    found: dict[str, Any] = {
        "gpuimg": np.column_stack([table["dx"], table["dy"]]),
        "scikit-image": list(map(with_scikit_image, references, frames)),
        "OpenCV": list(map(with_opencv, references, frames)),
    }
    rows = [
        [str(photons), name, *summary(np.hypot(*np.subtract(shifts, truth).T)), ""]
        for name, shifts in found.items()
    ]
    is_met = all(np.less_equal(list(map(float, rows[0][2:4])), TARGETS[photons]))
    rows[0][-1] = "{}, {}: {}".format(*TARGETS[photons], verdict(is_met))
    others = [np.roll(frames, options.pairs * turn, 0) for turn in range(1, len(PICTURES))]
    matched = [register(options, folder, "translation", references, o)["matched"] for o in others]
    print(
        f"{photons} photons: {np.sum(matched):.0f} of {np.size(matched)} unrelated pairs matched."
    )
    return rows


def star_row(options: argparse.Namespace, folder: Path) -> list[str]:
    """The error of a pair is that of its worst corner."""
    rng, side = np.random.default_rng(options.seed), options.star_side
    references: list[Any] = []
    frames: list[Any] = []
    turns, shifts = [], []
    for _ in range(options.star_pairs):
        places = rng.uniform(-0.75, 0.75, (1000, 2)) @ [1, 1j] * side
        fluxes, sigma = 500 + 2000 * rng.pareto(1.2, len(places)), rng.uniform(0.7, 2.5)
        dark = np.zeros((side, side))
        dark[tuple(rng.integers(side, size=(2, 2000)))] = rng.uniform(500, 60000, 2000)
        turns.append(rng.uniform(0.98, 1.02) * np.exp(-2j * np.pi * rng.random()))
        shifts.append(rng.uniform(-0.05, 0.05, 2) @ [1, 1j] * side)
        for series, at in ((references, places), (frames, places * turns[-1] + shifts[-1])):
            light = star_light(side, at, fluxes * (rng.random(len(places)) > 0.2), sigma)
            series.append(np.float32(rng.poisson(light + dark + np.linspace(200, 300, side))))
    table = register(options, folder, "stars", references, frames)
    turn_errors = table["scale"] * np.exp(-1j * np.radians(table["angle"])) - turns
    corners = np.array([[1 + 1j], [1 - 1j], [-1 + 1j], [-1 - 1j]]) * side / 2
    errors = abs(corners * turn_errors + table["dx"] + 1j * table["dy"] - shifts).max(axis=0)
    target = f"worst {errors.max():.3f} of {STAR_TARGET}: {verdict(errors.max() <= STAR_TARGET)}"
    return ["stars", "gpuimg", *summary(errors), target]


def main() -> None:
    parser = job_parser(__doc__)
    parser.add_argument("--pairs", type=positive, default=16, help="of each picture and brightness")
    parser.add_argument("--seed", type=positive, default=1)
    parser.add_argument("--star-pairs", type=positive, default=20)
    parser.add_argument("--star-side", type=positive, default=2048)
    options = parser.parse_args()
    with work_folder(options) as folder:
        rows = [row for photons in TARGETS for row in shift_rows(options, folder, photons)]
        rows.append(star_row(options, folder))
    errors = ["Median error", "95th percentile", "Over 1 pixel", "Refused"]
    print(f"\n{markdown(['Photons', 'Program', *errors, 'Target'], rows)}")


if __name__ == "__main__":
    main()
