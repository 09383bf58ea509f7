#!/usr/bin/env python3
"""Times warp beside OpenCV on one core, or beside CuPy on a GPU, and prints Markdown.

Each turns a frame about its centre. The peers' cubics differ a little from gpuimg's, but have the
same 16 taps; CuPy's spline prefilter is left out, in its favour.
"""

import os
from collections.abc import Callable
from typing import Any

import numpy as np
from harness import argument_parser, markdown, median_ms, processor_name, run_gpuimg, verdict

Warp = Callable[[Any, str], object]  # takes a 2x3 matrix and a filter, and waits for the result


def opencv(width: int, height: int) -> tuple[str, Warp]:
    import cv2

    cv2.setNumThreads(1)
    frame, out = np.random.default_rng(1).random((2, height, width), np.float32)

    def warp(matrix: Any, name: str) -> object:
        flags = getattr(cv2, f"INTER_{name.upper()}") | cv2.WARP_INVERSE_MAP
        return cv2.warpAffine(frame, matrix, (width, height), out, flags)

    return f"OpenCV {cv2.__version__}", warp


def cupy(width: int, height: int) -> tuple[str, Warp]:
    import cupy
    from cupyx.scipy import ndimage

    frame, out = cupy.random.random((2, height, width), dtype=cupy.float32)

    def warp(matrix: Any, name: str) -> object:
        by_rows = cupy.asarray(matrix[::-1, [1, 0, 2]])
        order = 1 if name == "linear" else 3
        ndimage.affine_transform(frame, by_rows, output=out, order=order, prefilter=False)
        return cupy.cuda.Device().synchronize()

    return f"CuPy {cupy.__version__}", warp


def turn(degrees: int, width: int, height: int) -> Any:
    cosine, sine = np.cos(np.radians(degrees)), np.sin(np.radians(degrees))
    linear = np.array([[cosine, -sine], [sine, cosine]])
    centre = np.array([width - 1, height - 1]) / 2
    return np.column_stack([linear, centre - linear @ centre])


def peer_ms(warp: Warp, matrix: Any, name: str) -> float:
    warp(matrix, name)
    return median_ms(lambda: warp(matrix, name))


def main() -> None:
    parser = argument_parser(__doc__)
    parser.add_argument("--device", choices=("cpu", "cuda"), default="cpu")
    parser.set_defaults(op="warp")
    options = parser.parse_args()
    if options.device == "cpu":
        os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})
    report = run_gpuimg(options, options.device)
    peer, warp = (opencv if options.device == "cpu" else cupy)(report.width, report.height)

    rows = []
    for name, degrees in (("linear", 1), ("linear", 30), ("cubic", 1), ("cubic", 30)):
        result = report.timed(f"warp {name} {degrees}")
        if result is None:
            raise SystemExit(report.table())
        ours = result["median_ms"]
        theirs = peer_ms(warp, turn(degrees, report.width, report.height), name)
        times = [f"{ours:.2f}", f"{theirs:.2f}", f"{theirs / ours:.1f}x"]
        rows.append([name, str(degrees), *times, verdict(ours <= theirs)])
    copy = report.timed("copy")
    print(f"{report.name} on {processor_name()}, {report.width} x {report.height} float32.")
    print(f"Median ms; a copy takes {copy['median_ms']:.2f}.\n" if copy else "Median ms.\n")
    print(markdown(["Filter", "Degrees", "gpuimg", peer, "Speed-up", "As fast"], rows))


if __name__ == "__main__":
    main()
