#!/usr/bin/env python3
"""Looks for slow corners: times every operation, at small and large settings and on four kinds of
frame, against a job that only loads and saves. Prints Markdown.

On the CPU it counts processor time on one thread, which a busy machine disturbs little. On a GPU it
counts the whole process, less that of a one-frame job.
"""

import argparse
import resource
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import tifffile
from harness import (
    empty_folder,
    in_threads,
    job_parser,
    markdown,
    markdown_row,
    names_among,
    positive,
    processor_name,
    run_process,
    work_folder,
)

# Each is a step: the operation, and then its keys. An operation that writes has its own path.
CASES = [
    "add in=raw,raw,1",
    "expr expr=sqrt(raw)*2+1",
    "expr expr=pow(raw,0.45)",
    "expr expr=raw/frame_mean(raw)",
    "expr expr=raw/frame_median(raw)",
    "flatfield dark=raw flat=raw normalize=true log=true",
    "boxcar size=3",
    "boxcar size=3 nan=omit",
    "boxcar size=3 border=shrink",
    "boxcar size=255",
    "gaussian sigma=1",
    "gaussian sigma=1 nan=omit",
    "gaussian sigma=20",
    "gaussian sigma=20 nan=omit",
    "convolve kernel=small",
    "convolve kernel=large",
    "convolve kernel=large method=fft",
    "deconvolve sigma=1 iterations=1",
    "gradient",
    "minimum size=3",
    "maximum size=255",
    "deviation size=3",
    "deviation size=3 nan=omit",
    "deviation size=51",
    "median size=3",
    "median size=3 nan=omit",
    "median size=3x1",
    "median size=3x5",
    "median size=7",
    "median size=7 nan=omit",
    "median size=9",
    "median size=31",
    "despeckle threshold=500",
    "crop x=1 y=1 width=60 height=60",
    "flip axis=x",
    "flip axis=y",
    "rotate angle=90",
    "rotate angle=5",
    "rotate angle=45 filter=lanczos",
    "register on_failure=keep",
    "debayer pattern=RGGB",
    "threshold",
    "threshold method=li bins=65536",
    "label",
    "label split=2 fill_holes=true",
    "distance",
    "channel index=0",
    "bin size=2",
    "bin size=32",
    "resize scale=0.1",
    "resize scale=0.7 filter=lanczos",
    "resize scale=0.7 filter=nearest",
    "shift dx=0.5 dy=0.5",
    "shift dx=50.5 dy=50.5 filter=lanczos border=mirror",
    "accumulate",
    "stack method=mean",
    "stack method=std",
    "stack method=std group=2",
    "stack method=median",
    "stack method=median nan=omit",
    "stack method=percentile q=10",
    "stack method=sigma_clip",
    "stack method=sigma_clip spread=mad",
    "rolling method=mean size=3",
    "rolling method=mean size=15",
    "rolling method=max size=15",
    "rolling method=median size=3",
    "rolling method=median size=15",
    "stats path=out/a.csv",
    "histogram path=out/a.csv",
    "histogram path=out/a.csv bins=65536 range=0,65536",
    "save path=out/{index}.tif type=uint16",
    "save path=out/{index}.tif type=uint8 range=1%,99%",
    "save path=out/{index}.tif type=float16",
    "save path=out/{index}.tif type=float64",
    "save path=out/{index}.tif range=0,4000 stretch=asinh colormap=viridis",
]
ONE_CHANNEL = ("debayer", "threshold", "label", "distance")
NEED_A_MASK = ("label", "distance")
MASK = "[expr]\nexpr = raw > 3050\n"  # a fifth of the pixels, as specks

COPY = "save path=out/{index}.tif"
WORST = 10

Array = Any


def with_nan(frame: Array) -> Array:
    holes = np.random.default_rng(2).random(frame.shape) < 0.01
    return np.where(holes, np.float32("nan"), frame.astype(np.float32))


# The shape of a frame, and what is done to its counts.
KINDS: dict[str, tuple[tuple[int, ...], Callable[[Array], Array]]] = {
    "grey": ((1024, 1024), lambda frame: frame),
    "small": ((64, 64), lambda frame: frame),
    "colour": ((512, 683, 3), lambda frame: frame),
    "nan": ((1024, 1024), with_nan),
}


def parse_options() -> argparse.Namespace:
    parser = job_parser(__doc__)
    add = parser.add_argument
    add("--only", nargs="+", default=[""], metavar="TEXT", help="cases that contain any of these")
    add("--kinds", type=names_among(KINDS), default=list(KINDS), help=",".join(KINDS))
    add("--device", choices=("cpu", "cuda"), default="cpu")
    add("--samples", type=positive, default=16, help="millions of each kind of frame")
    return parser.parse_args()


def make_inputs(folder: Path, kinds: list[str], samples: int) -> None:
    rng = np.random.default_rng(1)
    for name, side in ("small", 3), ("large", 21):
        tifffile.imwrite(folder / f"{name}.tif", rng.random((side, side), np.float32))
    noise = rng.normal(3000, 55, 2 << 20).astype(np.uint16)
    for kind in kinds:
        size = int(np.prod(KINDS[kind][0]))
        starts = rng.integers(noise.size - size, size=(samples << 20) // size)
        (folder / kind).mkdir()

        def write(index: int, kind: str = kind, starts: Array = starts, size: int = size) -> None:
            frame = noise[starts[index] :][:size].reshape(KINDS[kind][0])
            tifffile.imwrite(folder / kind / f"{index}.tif", KINDS[kind][1](frame))

        in_threads(write, range(len(starts)))


def pipeline(case: str, path: str) -> str:
    op, *keys = case.split()
    weights = keys[0].partition("=")[2] if op == "convolve" else None
    text = f"[{weights}]\nop = load\npath = {weights}.tif\n" if weights else ""
    text += f"[raw]\nop = load\npath = {path}\n{MASK if op in NEED_A_MASK else ''}"
    text += f"[{op}]\n" + "".join(f"{key}\n" for key in keys)
    is_single = op == "accumulate" or (op == "stack" and "group" not in case)
    return (
        text
        if "path=" in case
        else f"{text}[save]\npath = out/{'a' if is_single else '{index}'}.tif\n"
    )


def measure(options: argparse.Namespace, folder: Path, case: str, path: str) -> float:
    (folder / "job.ini").write_text(pipeline(case, path))
    empty_folder(folder / "out")
    command = [options.gpuimg, "run", "job.ini", "-q", "--device", options.device]
    if options.device == "cuda":
        return run_process(command, folder)[0]
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    run_process([*command, "-j", "1"], folder)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def main() -> None:
    options = parse_options()
    with work_folder(options) as folder:
        make_inputs(folder, options.kinds, options.samples)
        start = 0.0
        if options.device == "cuda":
            start = min(measure(options, folder, COPY, "small.tif") for _ in range(3))
        copies = {
            kind: min(measure(options, folder, COPY, f"{kind}/*") for _ in range(3)) - start
            for kind in options.kinds
        }
        print(f"{options.device} on {processor_name()}, {options.samples} million samples.")
        print("Times the copy, whose own milliseconds are in the first row.\n")
        print(
            markdown(
                ["Step", *options.kinds], [["copy", *(f"{1e3 * s:.0f}" for s in copies.values())]]
            )
        )
        ratios = {}
        for case in (case for case in CASES if any(text in case for text in options.only)):
            cells = []
            for kind in options.kinds:
                if kind == "colour" and (case.startswith(ONE_CHANNEL) or "colormap" in case):
                    cells.append("")
                    continue
                seconds = measure(options, folder, case, f"{kind}/*") - start
                ratios[case, kind] = seconds / copies[kind]
                cells.append(f"{ratios[case, kind]:.1f}")
            print(markdown_row([case, *cells]), flush=True)
    print("\nThe slowest:")
    for (case, kind), ratio in sorted(ratios.items(), key=lambda item: -item[1])[:WORST]:
        print(f"- {case}, on {kind} frames: {ratio:.1f}")


if __name__ == "__main__":
    main()
