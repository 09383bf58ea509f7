#!/usr/bin/env python3
"""Shows how gpuimg's time and memory grow with frames, files and pages, and prints Markdown."""

import argparse
import io
import shutil
import statistics
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import tifffile
from frames import FLOAT_BYTES, RAW_BYTES, SIDE, first_frames, make_frames
from harness import (
    THREADS,
    RunError,
    empty_folder,
    floor_command,
    job_parser,
    markdown,
    markdown_row,
    positive,
    prime_folder,
    processor_name,
    require_room,
    run_process,
    verdict,
    work_folder,
)
from job_table import JOBS

GROWTH, MAX_RATIO = 10, 11
TINY_SIDE = 16
TINY_FILE_BYTES = 4096
LARGE_CAP_MIB = 512
BOXCAR_TOLERANCE = 2e-6
COLUMNS = ["Work", "Count", "Seconds", "Peak MiB", f"Ratio, target at most {MAX_RATIO}"]


@dataclass(frozen=True)
class Cost:
    seconds: float
    peak_mib: float


@dataclass(frozen=True)
class Work:
    frames: int
    command: list[Any]
    primed_bytes: int = 0  # of each frame
    repeats: int = 1  # runs in a row, whose outputs are all kept


@dataclass(frozen=True)
class Runner:
    options: argparse.Namespace
    folder: Path

    def gpuimg(self, name: str, pipeline: str, *arguments: str) -> list[Any]:
        (self.folder / f"{name}.ini").write_text(pipeline)
        run = [self.options.gpuimg, "run", f"{name}.ini", "--quiet"]
        return [*run, "--device", self.options.device, *arguments]

    def once(self, work: Work) -> Cost:
        """The mean time of its repeats. The last one's outputs stay in out/."""
        out, kept = self.folder / "out", self.folder / "kept"
        empty_folder(out)
        empty_folder(kept)
        if self.options.prime and work.primed_bytes:
            prime_folder(out, work.repeats * work.frames, work.primed_bytes)
        runs = [self.measure(work)]
        for repeat in range(1, work.repeats):
            out.rename(kept / str(repeat))
            out.mkdir()
            runs.append(self.measure(work))
        return Cost(statistics.mean(r.seconds for r in runs), max(r.peak_mib for r in runs))

    def measure(self, work: Work) -> Cost:
        # Through GNU time, since a child of Python starts with Python's own peak.
        meter = ["time", "--format", "%M", "--output", "peak", "timeout", self.options.timeout]
        seconds, _ = run_process([*meter, *work.command], self.folder)
        if (written := self.frames_written()) != work.frames:
            raise RunError(f"{written} frames were written, not {work.frames}")
        return Cost(seconds, int((self.folder / "peak").read_text()) / 1024)

    def costs(self, works: list[Work]) -> list[Cost]:
        """They take turns, so that a machine whose speed drifts treats them alike."""
        rounds = [[self.once(work) for work in works] for _ in range(self.options.runs)]
        return [
            Cost(statistics.median(r.seconds for r in runs), max(r.peak_mib for r in runs))
            for runs in zip(*rounds, strict=True)
        ]

    def frames_written(self) -> int:
        files = list((self.folder / "out").glob("[!.]*"))
        if len(files) != 1 or files[0].suffix != ".tif":
            return len(files)
        with tifffile.TiffFile(files[0]) as file:
            return len(file.pages)


def boxcar_pipeline(source: str, target: str, compression: str = "none") -> str:
    save = f"[save]\npath = out/{target}\ncompression = {compression}\n"
    return f"[load]\npath = {source}\n[boxcar]\nsize = 5\n{save}"


def frames_work(runner: Runner, count: int) -> Work:
    frames = f"frames={first_frames(runner.folder, count)}"
    return Work(count, runner.gpuimg("light", JOBS["light"].pipeline(), frames), FLOAT_BYTES)


def floor_work(folder: Path, count: int) -> Work:
    inputs = sorted((folder / first_frames(folder, count)).iterdir())
    return Work(count, floor_command(folder, inputs, count, FLOAT_BYTES), FLOAT_BYTES)


def write_tiny(target: Any, count: int, compression: str) -> None:
    pages = np.random.default_rng(1).integers(4096, size=(count, TINY_SIDE, TINY_SIDE), dtype="u2")
    codec = "zlib" if compression == "deflate" else None
    tifffile.imwrite(target, pages, photometric="minisblack", metadata=None, compression=codec)


def files_work(runner: Runner, count: int, compression: str) -> Work:
    file, source = io.BytesIO(), f"tiny{count}"
    write_tiny(file, 1, compression)
    empty_folder(runner.folder / source)
    for index in range(count):
        (runner.folder / source / f"{index}.tif").write_bytes(file.getvalue())
    return Work(count, runner.gpuimg(source, boxcar_pipeline(source, "{stem}.tif", compression)))


def pages_work(runner: Runner, count: int, compression: str) -> Work:
    source = f"pages{count}.tif"
    write_tiny(runner.folder / source, count, compression)
    return Work(count, runner.gpuimg(source, boxcar_pipeline(source, "pages.tif", compression)))


def print_growth(work: str, count: int, few: Cost, many: Cost, judged: bool = True) -> None:
    ratio = many.seconds / few.seconds
    cells = [
        work,
        f"{count:,} and {GROWTH * count:,}",
        f"{few.seconds:.2f} and {many.seconds:.2f}",
        f"{few.peak_mib:.0f} and {many.peak_mib:.0f}",
        f"{ratio:.1f}: {verdict(ratio <= MAX_RATIO)}" if judged else f"{ratio:.1f}",
    ]
    print(markdown_row(cells), flush=True)


def show_frames(runner: Runner, count: int) -> None:
    require_room(runner.folder, GROWTH * count * (RAW_BYTES + FLOAT_BYTES) + 2 * FLOAT_BYTES)
    make_frames(runner.folder, GROWTH * count)
    counts = (count, GROWTH * count)
    works = [frames_work(runner, n) for n in counts]
    works += [floor_work(runner.folder, n) for n in counts]
    # A RAM disk's first gigabyte is its quickest, so both counts fill as much of it.
    few, many, few_floor, many_floor = runner.costs(
        [replace(work, repeats=GROWTH * count // work.frames) for work in works]
    )
    print_growth(f"Frames of {SIDE} x {SIDE}, formula and boxcar", count, few, many)
    print_growth("Their file floor", count, few_floor, many_floor, judged=False)


def show_tiny(runner: Runner, count: int) -> None:
    require_room(runner.folder, 3 * GROWTH * count * TINY_FILE_BYTES)
    for work, prepare in (("Files", files_work), ("Pages in one file", pages_work)):
        for compression, label in (("none", "uncompressed"), ("deflate", "Deflate")):
            works = [prepare(runner, n, compression) for n in (count, GROWTH * count)]
            few, many = runner.costs(works)
            print_growth(f"{work}, {TINY_SIDE} x {TINY_SIDE}, {label}", count, few, many)


def write_large(path: Path, side: int) -> Any:
    image = tifffile.memmap(path, shape=(side, side), dtype=np.float32, rowsperstrip=16)
    noise = 1 + np.random.default_rng(1).random(2 * side, np.float32)
    for y in range(side):
        image[y] = noise[y : y + side] * (1 + y % 7)
    image.flush()
    return image


def boxcar_error(image: Any, result: Any) -> float:
    """The largest relative error at the corners, and at a random pixel of every row."""
    last = len(image) - 1
    columns = np.random.default_rng(2).integers(len(image), size=len(image))
    y = np.r_[0, 0, last, last, np.arange(len(image))]
    x = np.r_[0, last, 0, last, columns]
    window_y, window_x = (np.clip(at[:, None] + np.arange(-2, 3), 0, last) for at in (y, x))
    exact = image[window_y[:, :, None], window_x[:, None, :]].mean(axis=(1, 2), dtype=np.float64)
    return float(np.max(np.abs(result[y, x] - exact) / exact))


def show_large(runner: Runner, side: int) -> None:
    require_room(runner.folder, 2 * side * side * 4)
    image = write_large(runner.folder / "large.tif", side)
    pipeline = boxcar_pipeline("large.tif", "large.tif")
    cost = runner.once(Work(1, runner.gpuimg("large", pipeline, "--memory", f"{LARGE_CAP_MIB}M")))
    error = boxcar_error(image, tifffile.memmap(runner.folder / "out/large.tif", mode="r"))
    if not error <= BOXCAR_TOLERANCE:
        raise RunError(f"the large boxcar differs from NumPy's by {error:.1e}")
    peak = f"{cost.peak_mib:.0f}: {verdict(cost.peak_mib <= LARGE_CAP_MIB)}"
    header = [f"Boxcar 5, `--memory {LARGE_CAP_MIB}M`", "Seconds", "Peak MiB", "Relative error"]
    row = [f"{side} x {side} float32", f"{cost.seconds:.1f}", peak, f"{error:.1e}"]
    print("\n" + markdown(header, [row]), flush=True)


def main() -> None:
    parser = job_parser(__doc__)
    add = parser.add_argument
    add("--device", default="cpu", help="default: cpu, as CUDA's context adds to the peak")
    add("--frames", type=positive, default=50, help="the smaller count of frames")
    add("--tiny", type=positive, default=10_000, help="the smaller count of files and of pages")
    add("--runs", type=positive, default=3)
    add("--timeout", type=positive, default=300, help="seconds until a run fails with status 124")
    add("--prime", action="store_true", help="fill and empty the output folder before each run")
    add("--large", type=positive, nargs="?", const=40_000, metavar="SIDE", help="also one image")
    options = parser.parse_args()
    if not shutil.which("time"):
        raise SystemExit("GNU time is needed (the package `time`)")
    print(f"{THREADS} threads of {processor_name()}, `--device {options.device}`.\n")
    print(markdown(COLUMNS, []), flush=True)
    parts = ((show_frames, options.frames), (show_tiny, options.tiny), (show_large, options.large))
    failures = []
    for show, amount in parts:
        if amount:
            with work_folder(options) as folder:
                try:
                    show(Runner(options, folder), amount)
                except RunError as error:
                    failures.append(f"failed: {error}")
    if failures:
        raise SystemExit("\n".join(failures))


if __name__ == "__main__":
    main()
