#!/usr/bin/env python3
"""Times gpuimg's kernels beside OpenCV's on one core, and prints Markdown."""

import os
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import cv2
import numpy as np
from harness import (
    Report,
    argument_parser,
    markdown,
    median_ms,
    processor_name,
    run_gpuimg,
    verdict,
)


@dataclass(frozen=True)
class Case:
    kernel: str  # as `gpuimg bench` labels it
    opencv: Callable[[Any, Any, Any], object]  # two inputs, then the output
    target: float | None = None  # the least speed-up over OpenCV


def boxcar(size: int, target: float | None = None) -> Case:
    return Case(
        f"boxcar {size}",
        lambda a, _, out: cv2.blur(a, (size, size), out, borderType=cv2.BORDER_REPLICATE),
        target,
    )


def gaussian(sigma: int) -> Case:
    size, border = (8 * sigma + 1,) * 2, cv2.BORDER_REPLICATE
    return Case(
        f"gaussian {sigma}",
        lambda a, _, out: cv2.GaussianBlur(a, size, sigma, out, borderType=border),
        target=1.0,
    )


def median(size: int) -> Case:
    return Case(f"median {size}", lambda a, _, out: cv2.medianBlur(a, size, out), target=1.0)


CASES = [
    Case("copy", lambda a, _, out: np.copyto(out, a)),
    Case("add", lambda a, b, out: cv2.add(a, b, out)),
    boxcar(3),
    boxcar(5, target=1.5),
    boxcar(15),
    boxcar(31),
    boxcar(101, target=1.0),
    boxcar(255),
    gaussian(2),
    gaussian(8),
    median(3),
    median(5),
]


def compare(case: Case, report: Report, frames: Any) -> list[str]:
    ours = report.timed(case.kernel)
    if ours is None:
        return [case.kernel, "not timed", "", "", ""]
    cells = [case.kernel, f"{ours['median_ms']:.2f}"]
    try:
        case.opencv(*frames)
        theirs = median_ms(lambda: case.opencv(*frames))
    except cv2.error as error:
        return [*cells, f"failed: {' '.join(str(error).split())}", "", ""]
    speed_up = theirs / ours["median_ms"]
    target = f"{case.target}x: {verdict(speed_up >= case.target)}" if case.target else ""
    return [*cells, f"{theirs:.2f}", f"{speed_up:.2f}x", target]


def main() -> None:
    options = argument_parser(__doc__).parse_args()
    os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})
    cv2.setNumThreads(1)
    report = run_gpuimg(options, "cpu")
    frames = np.random.default_rng(1).random((3, report.height, report.width), np.float32)

    print(f"One core of {processor_name()}, {report.width} x {report.height} float32, median ms.")
    print(f"The peer is OpenCV {cv2.__version__}, and NumPy for the copy.\n")
    rows = [
        compare(case, report, frames)
        for case in CASES
        if report.timed(case.kernel) or not options.op
    ]
    print(markdown(["Kernel", "gpuimg", "Peer", "Speed-up", "Target"], rows))
    print(f"\n{report.table()}")


if __name__ == "__main__":
    main()
