"""The plain job from one HDF5 file or Zarr store, with OpenCV, a frame to a thread.

    from_arrays.py THREADS SOURCE OUT

It runs beside dark.tif and gain.tif, and prints the seconds it took after the imports.
"""

import sys
import time
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import cv2
import h5py
import hdf5plugin  # noqa: F401 (it registers the filters)
import tensorstore
import tifffile
from with_opencv import boxcar


def main() -> None:
    start = time.perf_counter()
    threads, source, out = sys.argv[1:]
    cv2.setNumThreads(1)
    dark, gain = tifffile.imread("dark.tif"), tifffile.imread("gain.tif")

    def process(index: int, raw: Any) -> None:
        frame = raw - dark
        frame /= gain
        tifffile.imwrite(Path(out) / f"{index}.tif", boxcar(frame))

    with ThreadPoolExecutor(int(threads)) as pool:
        if source.endswith(".h5"):
            data = h5py.File(source)["entry/data/data"]
            list(pool.map(lambda index: process(index, data[index]), range(len(data))))
        else:
            # Each layer of chunks is read once, while the last one is processed.
            spec = {"driver": "zarr3", "kvstore": {"driver": "file", "path": source}}
            store = tensorstore.open(spec).result()
            count, depth = store.shape[0], store.chunk_layout.read_chunk.shape[0]
            done: Iterable[None] = []
            for first in range(0, count, depth):
                layer = store[first : min(first + depth, count)].read().result()
                list(done)
                done = pool.map(process, range(first, count), layer)
            list(done)
    print(time.perf_counter() - start)


if __name__ == "__main__":
    main()
