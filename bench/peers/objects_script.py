"""Thresholds, labels and measures a folder of frames, as a user of scikit-image or cuCIM would.

    objects_script.py skimage|cucim WORKERS FRAMES OUT.csv

It prints the seconds it took after Python's start-up and the imports.
"""

import sys
import time
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from importlib import import_module
from pathlib import Path
from typing import Any

import numpy as np
import tifffile

PROPERTIES = (
    "label",
    "area",
    "centroid",
    "bbox",
    "intensity_mean",
    "intensity_min",
    "intensity_max",
)
ON_GPU = sys.argv[1:2] == ["cucim"]
LIBRARY = "cucim.skimage" if ON_GPU else "skimage"
filters, measure = (import_module(f"{LIBRARY}.{name}") for name in ("filters", "measure"))
arrays = import_module("cupy" if ON_GPU else "numpy")


def measure_objects(image: Any) -> Any:
    """A row for each object: label, area, y, x, top, left, height, width, mean, min, max."""
    labels = measure.label(image > filters.threshold_otsu(image))
    found = measure.regionprops_table(labels, image, properties=PROPERTIES)
    names = [name for wanted in PROPERTIES for name in found if name.partition("-")[0] == wanted]
    rows = arrays.stack([found[name].astype(np.float64) for name in names], axis=1)
    rows[:, 6:8] -= rows[:, 4:6]
    return rows


def rows_of(path: Path) -> str:
    rows = measure_objects(arrays.asarray(tifffile.imread(path))).tolist()
    line = f"{path.name},%d,%d,%r,%r,%d,%d,%d,%d,%r,%d,%d\n"
    return "".join(line % tuple(row) for row in rows)


def main() -> None:
    start = time.perf_counter()
    workers, frames, out = sys.argv[2:]
    # scikit-image measures in Python, which needs processes; one GPU is best shared by threads.
    executor = ThreadPoolExecutor if ON_GPU else ProcessPoolExecutor
    with executor(int(workers)) as pool, Path(out).open("w") as table:
        table.write("file,label,area,y,x,top,left,height,width,raw_mean,raw_min,raw_max\n")
        table.writelines(pool.map(rows_of, sorted(Path(frames).glob("*.tif"))))
    print(time.perf_counter() - start)


if __name__ == "__main__":
    main()
