"""The whole jobs with tifffile and CuPy. Each thread has its own stream and pinned buffers."""

import threading
from collections.abc import Callable
from concurrent.futures import Executor
from functools import partial
from pathlib import Path
from typing import Any

import cupy
import cupyx
import numpy as np
import tifffile
from cupyx.scipy import ndimage
from peer_script import run

BAND_ROWS = 256  # CuPy's median sorts, in several times the memory of its input.

mine = threading.local()


def boxcar(frame: Any) -> Any:
    return ndimage.uniform_filter(frame, 5, mode="nearest")


def median_gaussian(frame: Any) -> Any:
    median = ndimage.median_filter(frame, 5, mode="nearest")
    return ndimage.gaussian_filter(median, 8, mode="nearest")


def upload(path: Path, shape: tuple[int, ...]) -> Any:
    """Wait for the thread's stream before the next call, which reuses the buffer."""
    if not hasattr(mine, "stream"):
        mine.stream = cupy.cuda.Stream(non_blocking=True)
        mine.stream.use()
        mine.raw = cupyx.empty_pinned(shape, np.uint16)
    tifffile.imread(path, out=mine.raw)
    frame = cupy.empty(shape, np.uint16)
    frame.set(mine.raw, stream=mine.stream)
    return frame


def download(frame: Any) -> Any:
    if not hasattr(mine, "result"):
        mine.result = cupyx.empty_pinned(frame.shape, np.float32)
    frame.get(stream=mine.stream, out=mine.result)
    mine.stream.synchronize()
    return mine.result


def each_frame(smooth: Callable[[Any], Any], pool: Executor, paths: list[Path], out: Path) -> None:
    dark, gain = map(cupy.asarray, pool.map(tifffile.imread, ["dark.tif", "gain.tif"]))
    cupy.cuda.Device().synchronize()  # The threads' streams do not wait for this one.

    def process(path: Path) -> None:
        frame = (upload(path, dark.shape) - dark) / gain
        tifffile.imwrite(out / path.name, download(smooth(frame)))

    list(pool.map(process, paths))


def stack_median(pool: Executor, paths: list[Path], out: Path) -> None:
    shape = tifffile.imread(paths[0]).shape
    stack = cupy.empty((len(paths), *shape), np.float32)

    def fill(index: int) -> None:
        stack[index] = upload(paths[index], shape)
        mine.stream.synchronize()

    list(pool.map(fill, range(len(paths))))
    tops = range(0, shape[0], BAND_ROWS)
    bands = [cupy.median(stack[:, top : top + BAND_ROWS], axis=0) for top in tops]
    tifffile.imwrite(out / "stack.tif", cupy.concatenate(bands).astype(np.float32).get())


if __name__ == "__main__":
    run(
        {
            "boxcar": partial(each_frame, boxcar),
            "median_gaussian": partial(each_frame, median_gaussian),
            "stack_median": stack_median,
        }
    )
