"""Registers a folder of TIFFs to its first, as a user of scikit-image or cuCIM would.

Arguments: scikit-image or cucim, the folder, and the folder for the results. scikit-image runs in a
process for each core. cuCIM runs in threads with a stream each, so that files and GPU overlap.
"""

import os
import sys
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import tifffile

LIBRARY, SOURCE, TARGET = sys.argv[1], Path(sys.argv[2]), Path(sys.argv[3])
PATHS = sorted(SOURCE.glob("*.tif"))
CORES = len(os.sched_getaffinity(0))
UPSAMPLING = 20

if LIBRARY == "cucim":
    import cupy as arrays
    from cucim.skimage.registration import phase_cross_correlation
    from cupyx.scipy import fft, ndimage
else:
    import numpy as arrays
    from scipy import fft, ndimage
    from skimage.registration import phase_cross_correlation


def read(path: Path) -> Any:
    return arrays.asarray(tifffile.imread(path)).astype(np.float32)


@cache
def reference_spectrum() -> Any:
    return fft.fft2(read(PATHS[0]))


def registered(path: Path) -> Any:
    frame = read(path)
    spectra = reference_spectrum(), fft.fft2(frame)
    shift = phase_cross_correlation(*spectra, space="fourier", upsample_factor=UPSAMPLING)[0]
    return ndimage.shift(frame, [float(part) for part in shift], order=1, cval=np.nan)


def on_cpu(path: Path) -> None:
    tifffile.imwrite(TARGET / path.name, registered(path))


def on_gpu(paths: list[Path]) -> None:
    with arrays.cuda.Stream(non_blocking=True):
        for path in paths:
            tifffile.imwrite(TARGET / path.name, registered(path).get())


if __name__ == "__main__":
    reference_spectrum()
    if LIBRARY == "cucim":
        arrays.cuda.Device().synchronize()
        count = min(CORES, 8)
        with ThreadPoolExecutor(count) as threads:
            list(threads.map(on_gpu, (PATHS[first::count] for first in range(count))))
    else:
        with ProcessPoolExecutor(CORES) as processes:
            list(processes.map(on_cpu, PATHS))
