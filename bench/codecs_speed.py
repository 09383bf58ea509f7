#!/usr/bin/env python3
"""Times Deflate and zstd batches beside threaded tifffile with imagecodecs, and prints Markdown.

To write, both turn uncompressed files into compressed ones, at one level and predictor. To read,
both turn the files that tifffile wrote back into uncompressed ones. gpuimg's times are those of
a whole process; tifffile's leave Python's start-up out.
"""

import argparse
import resource
import statistics
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import tifffile
from frames import FLOAT_BYTES, SIDE, frame_name, make_frames
from harness import (
    THREADS,
    RunError,
    empty_folder,
    in_threads,
    job_parser,
    markdown,
    positive,
    processor_name,
    require_room,
    run_process,
    verdict,
    work_folder,
)

LEVEL = 1  # gpuimg's, in core/formats/tiff/strips.c
PIPELINE = """
[load]
path = ${source}
[save]
path = ours/{stem}.tif
type = ${type}
compression = ${codec}
"""


@dataclass(frozen=True)
class Cost:
    wall: float
    processor: float


def processor_seconds() -> float:
    usages = map(resource.getrusage, (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN))
    return sum(usage.ru_utime + usage.ru_stime for usage in usages)


def cost(work: Callable[[], object], output: Path) -> Cost:
    empty_folder(output)
    start, used = time.perf_counter(), processor_seconds()
    work()
    return Cost(time.perf_counter() - start, processor_seconds() - used)


def median_cost(costs: list[Cost]) -> Cost:
    return Cost(
        statistics.median(c.wall for c in costs), statistics.median(c.processor for c in costs)
    )


def megabytes(folder: Path) -> float:
    return statistics.mean(path.stat().st_size for path in folder.glob("*.tif")) / 1e6


def read(path: Path) -> Any:
    """A thread to a file is tifffile's quickest way through a batch."""
    return tifffile.imread(path, maxworkers=1)


@dataclass(frozen=True)
class Batch:
    """Turns the files of `source` into files of `codec`, in ours/ and in theirs/."""

    options: argparse.Namespace
    folder: Path
    source: str
    type: str
    codec: str

    @property
    def names(self) -> list[str]:
        return [frame_name(index) for index in range(self.options.frames)]

    def run_gpuimg(self) -> None:
        variables = [f"source={self.source}", f"type={self.type}", f"codec={self.codec}"]
        command = [self.options.gpuimg, "run", "job.ini", *variables, "-q", "--device=cpu"]
        run_process(command, self.folder)

    def run_tifffile(self) -> None:
        keys: dict[str, Any] = {"maxworkers": 1}
        if self.codec != "none":
            keys |= {
                "compression": self.codec,
                "compressionargs": {"level": LEVEL},
                "predictor": True,
            }
        source, target = self.folder / self.source, self.folder / "theirs"
        in_threads(
            lambda name: tifffile.imwrite(target / name, read(source / name), **keys), self.names
        )

    def check(self, name: str) -> None:
        right = read(self.folder / self.type / name)
        for side in ("ours", "theirs"):
            if not np.array_equal(read(self.folder / side / name), right):
                raise RunError(f"{side}/{name} differs from {self.type}/{name}")

    def cells(self) -> list[str]:
        """The two take turns, so that a busy machine slows both alike."""
        outputs = self.folder / "ours", self.folder / "theirs"
        turns = [
            (cost(self.run_gpuimg, outputs[0]), cost(self.run_tifffile, outputs[1]))
            for _ in range(self.options.runs)
        ]
        in_threads(self.check, self.names)
        costs = [median_cost(list(side)) for side in zip(*turns, strict=True)]
        scale = 1e3 / self.options.frames
        ratio = costs[1].wall / costs[0].wall
        times = [f"{c.wall * scale:.1f} ({c.processor * scale:.1f})" for c in costs]
        sizes = [f"{megabytes(output):.2f}" for output in outputs]
        return [*times, f"{ratio:.2f}x: {verdict(ratio >= 1)}", *sizes]


def time_codec(options: argparse.Namespace, folder: Path, codec: str, kind: str) -> list[list[str]]:
    writing = Batch(options, folder, kind, kind, codec).cells()
    empty_folder(folder / "packed")
    (folder / "theirs").rename(folder / "packed")
    reading = Batch(options, folder, "packed", kind, "none").cells()
    return [[f"Write {codec} {kind}", *writing], [f"Read {codec} {kind}", *reading]]


def make_inputs(folder: Path, count: int) -> None:
    """Raw frames in uint16/, and the same after flat-field correction in float32/."""
    make_frames(folder, count)
    raw = (folder / "raw").rename(folder / "uint16")
    dark, gain = read(folder / "dark.tif"), read(folder / "gain.tif")
    (folder / "float32").mkdir()
    in_threads(
        lambda path: tifffile.imwrite(folder / "float32" / path.name, (read(path) - dark) / gain),
        raw.iterdir(),
    )


def main() -> None:
    parser = job_parser(__doc__)
    parser.add_argument("--frames", type=positive, default=64)
    parser.add_argument("--runs", type=positive, default=5)
    options = parser.parse_args()
    rows = []
    with work_folder(options) as folder:
        require_room(folder, 5 * FLOAT_BYTES * options.frames)
        make_inputs(folder, options.frames)
        (folder / "job.ini").write_text(PIPELINE)
        for codec in ("deflate", "zstd"):
            for sample_type in ("uint16", "float32"):
                rows += time_codec(options, folder, codec, sample_type)
    print(f"{processor_name()}, {THREADS} threads, {options.frames} frames of {SIDE} x {SIDE}.")
    print("Milliseconds a frame, with processor time in brackets, and megabytes an output.\n")
    header = ["Work", "gpuimg", "tifffile", "Speed-up, target 1x", "gpuimg MB", "tifffile MB"]
    print(markdown(header, rows))


if __name__ == "__main__":
    main()
