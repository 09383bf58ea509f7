"""What the tifffile scripts share. Each runs beside dark.tif and gain.tif as

    SCRIPT boxcar|median_gaussian|stack_median THREADS FRAMES OUT

and prints the seconds it took after Python's start-up and the imports.
"""

import sys
import time
from collections.abc import Callable, Mapping
from concurrent.futures import Executor, ThreadPoolExecutor
from pathlib import Path

Work = Callable[[Executor, list[Path], Path], None]


def run(works: Mapping[str, Work]) -> None:
    start = time.perf_counter()
    name, threads, frames, out = sys.argv[1:]
    with ThreadPoolExecutor(int(threads)) as pool:
        works[name](pool, sorted(Path(frames).glob("*.tif")), Path(out))
    print(time.perf_counter() - start)
