#!/usr/bin/env python3
"""Times Deflate and zstd batches beside threaded tifffile with imagecodecs, and prints Markdown.

To write, both turn uncompressed files into compressed ones, at one level and predictor. To read,
both decode the files that tifffile wrote, and add up the frames. gpuimg's times are those of a
whole process; tifffile's leave Python's start-up out.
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

LEVEL = 1  # gpuimg's, in core/io/strips.c
WRITE = """
[load]
path = {type}
[save]
path = ours/{{stem}}.tif
type = {type}
compression = {codec}
"""
READ = "[load]\npath = theirs\n[accumulate]\n[save]\npath = total/total.tif\ntype = float64\n"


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
    options: argparse.Namespace
    folder: Path
    codec: str
    type: str

    @property
    def names(self) -> list[str]:
        return [frame_name(index) for index in range(self.options.frames)]

    def run_gpuimg(self, text: str) -> None:
        (self.folder / "job.ini").write_text(text.format(type=self.type, codec=self.codec))
        run_process([self.options.gpuimg, "run", "job.ini", "-q", "--device=cpu"], self.folder)

    def compress(self, name: str) -> None:
        tifffile.imwrite(
            self.folder / "theirs" / name,
            read(self.folder / self.type / name),
            compression="zlib" if self.codec == "deflate" else self.codec,
            compressionargs={"level": LEVEL},
            predictor=True,
            maxworkers=1,
        )

    def add_share(self, first: int) -> Any:
        total = np.zeros((SIDE, SIDE))
        for name in self.names[first::THREADS]:
            total += read(self.folder / "theirs" / name)
        return total

    def add_up(self) -> None:
        total = sum(in_threads(self.add_share, range(THREADS)))
        tifffile.imwrite(self.folder / "their_total/total.tif", total)

    def race(self, text: str, ours: str, peer: Callable[[], object], theirs: str) -> list[str]:
        """The two take turns, so that a busy machine slows both alike."""
        turns = [
            (
                cost(lambda: self.run_gpuimg(text), self.folder / ours),
                cost(peer, self.folder / theirs),
            )
            for _ in range(self.options.runs)
        ]
        costs = [median_cost(list(side)) for side in zip(*turns, strict=True)]
        scale = 1e3 / self.options.frames
        ratio = costs[1].wall / costs[0].wall
        cells = [f"{c.wall * scale:.1f} ({c.processor * scale:.1f})" for c in costs]
        return [*cells, f"{ratio:.2f}x: {verdict(ratio >= 1)}"]

    def check(self) -> None:
        """Sums of these few float32 values are exact in float64, in any order."""
        pairs = [(f"ours/{name}", f"{self.type}/{name}") for name in self.names]
        for ours, right in [*pairs, ("total/total.tif", "their_total/total.tif")]:
            if not np.array_equal(read(self.folder / ours), read(self.folder / right)):
                raise RunError(f"{self.codec} {self.type}: {ours} differs from {right}")

    def rows(self) -> list[list[str]]:
        writing = self.race(WRITE, "ours", lambda: in_threads(self.compress, self.names), "theirs")
        reading = self.race(READ, "total", self.add_up, "their_total")
        self.check()
        ours, theirs = (f"{megabytes(self.folder / side):.2f}" for side in ("ours", "theirs"))
        label = f"{self.codec} {self.type}"
        return [[f"Write {label}", *writing, ours, theirs], [f"Read {label}", *reading, "", theirs]]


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
        require_room(folder, 4 * FLOAT_BYTES * options.frames)
        make_inputs(folder, options.frames)
        for codec in ("deflate", "zstd"):
            for sample_type in ("uint16", "float32"):
                rows += Batch(options, folder, codec, sample_type).rows()
    print(f"{processor_name()}, {THREADS} threads, {options.frames} frames of {SIDE} x {SIDE}.")
    print("Milliseconds a frame, with processor time in brackets, and megabytes a file.\n")
    header = ["Work", "gpuimg", "tifffile", "Speed-up, target 1x", "gpuimg MB", "tifffile MB"]
    print(markdown(header, rows))


if __name__ == "__main__":
    main()
