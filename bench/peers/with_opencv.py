"""The whole jobs with tifffile, NumPy and OpenCV, a frame to a thread."""

from collections.abc import Callable
from concurrent.futures import Executor
from functools import partial
from pathlib import Path
from typing import Any

import cv2
import numpy as np
import tifffile
from peer_script import run

BAND_ROWS = 8


def boxcar(frame: Any) -> Any:
    return cv2.blur(frame, (5, 5), borderType=cv2.BORDER_REPLICATE)


def median_gaussian(frame: Any) -> Any:
    return cv2.GaussianBlur(cv2.medianBlur(frame, 5), (65, 65), 8, borderType=cv2.BORDER_REPLICATE)


def each_frame(smooth: Callable[[Any], Any], pool: Executor, paths: list[Path], out: Path) -> None:
    if len(paths) > 1:
        cv2.setNumThreads(1)  # The frames already fill the processors.
    dark, gain = pool.map(tifffile.imread, ["dark.tif", "gain.tif"])

    def process(path: Path) -> None:
        frame = tifffile.imread(path) - dark
        frame /= gain
        tifffile.imwrite(out / path.name, smooth(frame))

    list(pool.map(process, paths))


def stack_median(pool: Executor, paths: list[Path], out: Path) -> None:
    first = tifffile.imread(paths[0])
    stack = np.empty((len(paths), *first.shape), first.dtype)
    list(pool.map(lambda path, frame: tifffile.imread(path, out=frame), paths, stack))
    result = np.empty(first.shape, np.float32)

    def reduce(top: int) -> None:
        rows = slice(top, top + BAND_ROWS)
        result[rows] = np.median(stack[:, rows], axis=0)

    list(pool.map(reduce, range(0, len(result), BAND_ROWS)))
    tifffile.imwrite(out / "stack.tif", result)


if __name__ == "__main__":
    run(
        {
            "boxcar": partial(each_frame, boxcar),
            "median_gaussian": partial(each_frame, median_gaussian),
            "stack_median": stack_median,
        }
    )
