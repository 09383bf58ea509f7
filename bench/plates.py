#!/usr/bin/env python3
"""Times planning a plate whose file names are fields, and pairing by them, and prints Markdown.

The floor of planning is to open every file and read its header. The peer of pairing by key is the
same job by position.
"""

import argparse
import io
import itertools
import json
import statistics
from pathlib import Path

import numpy as np
import tifffile
from harness import (
    THREADS,
    RunError,
    empty_folder,
    floor_command,
    job_parser,
    markdown,
    names_among,
    positive,
    processor_name,
    run_process,
    verdict,
    work_folder,
)

SITES, WAVES, PLATES = range(1, 10), range(1, 6), 10
WELLS = [f"{row}{column:02}" for row in "ABCDEFGHIJKLMNOP" for column in range(1, 25)]

ILLUMINATION = """
[raw]
op = load
path = ${plates}/{well}_s{site}_w{wave}.tif
[flat]
op = stack
method = median
by = ${by}
[expr]
expr = raw / flat
[save]
path = out/${plates}/{wave}/{well}_{site}.tif
"""
RATIO = """
[a]
op = load
path = in/${name}_w1.tif
[b]
op = load
path = ${partners}/${other}_w2.tif
[divide]
in = a, b
[save]
path = out/{stem}.tif
"""


def write_plate(folder: Path, wells: list[str], side: int, waves: range = WAVES) -> int:
    """Gives the bytes of one frame's samples."""
    folder.mkdir(parents=True)
    frame, tiff = np.random.default_rng(1).integers(1, 4096, (side, side), "u2"), io.BytesIO()
    tifffile.imwrite(tiff, frame, metadata=None)
    for well, site, wave in itertools.product(wells, SITES, waves):
        (folder / f"{well}_s{site}_w{wave}.tif").write_bytes(tiff.getvalue())
    return frame.nbytes


def take_turns(commands: list[list[object]], folder: Path, runs: int) -> list[float]:
    """The median seconds of each. They alternate, so that a busy machine slows all alike."""
    times: list[list[float]] = [[] for _ in commands]
    for _ in range(runs):
        for command, own in zip(commands, times, strict=True):
            empty_folder(folder / "out")
            own.append(run_process(command, folder)[0])
    return [statistics.median(own) for own in times]


def time_planning(options: argparse.Namespace, folder: Path) -> list[list[str]]:
    wells = WELLS[: options.wells]
    for plate in range(PLATES):
        write_plate(folder / f"p{plate}", wells, 8)
    (folder / "plan.ini").write_text(ILLUMINATION)
    plan = [options.gpuimg, "plan", "plan.ini"]
    names = sorted(path.relative_to(folder) for path in (folder / "p0").iterdir())
    commands = [
        [*plan, "plates=p0", "by=wave"],
        [*plan, "plates=p{plate}", "by=plate,wave"],
        floor_command(folder, names, 1, 1),
    ]
    one, ten, floor = take_turns(commands, folder, options.runs)
    return [
        [f"Plan {len(names)} files", f"{one:.3f} s", "under 1 s", verdict(one < 1)],
        ["Only read those files", f"{floor:.3f} s", "", ""],
        [
            "Plan ten such plates",
            f"{ten:.3f} s, {ten / one:.1f} times",
            "12 times",
            verdict(ten <= 12 * one),
        ],
    ]


def time_pairing(options: argparse.Namespace, folder: Path) -> list[list[str]]:
    """The turned partners are named by site first, so that they lie in another order."""
    wells = WELLS[: max(options.wells // 8, 1)]
    write_plate(folder / "in", wells, options.side, range(1, 3))
    (folder / "turned").mkdir()
    for well, site in itertools.product(wells, SITES):
        (folder / f"turned/s{site}_{well}_w2.tif").hardlink_to(folder / f"in/{well}_s{site}_w2.tif")
    (folder / "ratio.ini").write_text(RATIO)
    run = [options.gpuimg, "run", "ratio.ini", "-q", "--device", options.device]
    commands: list[list[object]] = [
        [*run, "name=*", "partners=in", "other=*"],
        [*run, "name={well}_s{site}", "partners=turned", "other=s{site}_{well}"],
    ]
    position, key = take_turns(commands, folder, options.runs)
    job = f"{len(wells) * len(SITES)} ratios of {options.side}x{options.side}"
    return [
        [f"{job}, by position", f"{position:.3f} s", "", ""],
        [
            "The same by key",
            f"{key:.3f} s, {key / position - 1:+.0%}",
            "+10%",
            verdict(key <= 1.1 * position),
        ],
    ]


def count_reads(options: argparse.Namespace, folder: Path) -> list[list[str]]:
    """A master that is computed once reads its group once. The correction reads it again."""
    wells = WELLS[:2]
    frame_bytes = write_plate(folder / "small", wells, options.side)
    (folder / "masters.ini").write_text(ILLUMINATION)
    command = [options.gpuimg, "run", "masters.ini", "-q", "--device", options.device]
    run_process([*command, "plates=small", "by=wave", "--report", "report.json"], folder)
    report = json.loads((folder / "report.json").read_text())
    frames = len(wells) * len(SITES) * len(WAVES)
    if report["frames"] != frames:
        raise RunError(f"{report['frames']} frames were written, not {frames}")
    reads = report["bytes"] / (frames * frame_bytes) - 2  # a float32 output is twice its input
    return [
        ["Reads of each frame, with a master for each wave", f"{reads:g}", "2", verdict(reads <= 2)]
    ]


PARTS = {"planning": time_planning, "pairing": time_pairing, "masters": count_reads}


def main() -> None:
    parser = job_parser(__doc__)
    parser.add_argument("--parts", type=names_among(PARTS), default=list(PARTS))
    parser.add_argument("--wells", type=positive, default=len(WELLS))
    parser.add_argument("--side", type=positive, default=1024, help="of the frames that are paired")
    parser.add_argument("--runs", type=positive, default=5)
    parser.add_argument("--device", default="cpu")
    options = parser.parse_args()
    rows = []
    for part in options.parts:
        with work_folder(options) as folder:
            rows += PARTS[part](options, folder)
    print(f"{processor_name()}, {THREADS} threads\n")
    print(markdown(["Job", "Measured", "Target", "Verdict"], rows))


if __name__ == "__main__":
    main()
