#!/usr/bin/env python3
"""Times sigma clipping beside Astropy, and a deep median with and without a memory cap."""

import time
from pathlib import Path

import numpy as np
import tifffile
from astropy.stats import sigma_clip
from harness import THREADS, job_parser, markdown, processor_name, seconds, verdict, work_folder

SHAPE = (2048, 2048)
PIPELINE = """\
[load]
path = in
frames = :${count}
[stack]
method = ${method}
[save]
path = ${method}.tif
"""
ASTROPY_ROWS = 512  # at a time, since it makes several float64 copies


def make_frames(folder: Path, count: int) -> None:
    rng = np.random.default_rng(1)
    noise = rng.normal(3000, 50, SHAPE[0] * SHAPE[1] + 997 * count).astype(np.uint16)
    noise[rng.integers(noise.size, size=noise.size // 1000)] = 30000
    (folder / "in").mkdir()
    for index in range(count):
        frame = noise[997 * index :][: SHAPE[0] * SHAPE[1]].reshape(SHAPE)
        tifffile.imwrite(folder / f"in/{index}.tif", frame)
    (folder / "stack.ini").write_text(PIPELINE)


def astropy_seconds(folder: Path, count: int) -> float:
    """Without reading and writing. It also holds gpuimg's result to Astropy's."""
    frames = np.array([tifffile.imread(folder / f"in/{index}.tif") for index in range(count)])
    start = time.perf_counter()
    parts = np.split(frames, SHAPE[0] // ASTROPY_ROWS, axis=1)
    means = [sigma_clip(part.astype(np.float32), axis=0).mean(axis=0) for part in parts]
    elapsed = time.perf_counter() - start
    ours = tifffile.imread(folder / "sigma_clip.tif")
    if np.mean(~np.isclose(ours, np.concatenate(means), rtol=1e-5)) > 1e-5:
        raise SystemExit("gpuimg and Astropy disagree")
    return elapsed


def main() -> None:
    parser = job_parser(__doc__)
    parser.add_argument("--frames", type=int, default=1000, help="in the deep median")
    options = parser.parse_args()
    with work_folder(options) as folder:
        make_frames(folder, max(options.frames, 64))
        run = [options.gpuimg, "run", "stack.ini", "-q", "--device", "cpu"]
        clipping = seconds([*run, "count=64", "method=sigma_clip"], folder)
        astropy = astropy_seconds(folder, 64)
        median = [*run, f"count={options.frames}", "method=median"]
        free, capped = (seconds([*median, *cap], folder) for cap in ([], ["--memory", "1G"]))
    rows = [
        [
            "Sigma clipping of 64",
            f"{clipping:.2f}",
            f"Astropy {astropy:.1f}",
            f"{astropy / clipping:.1f} times as fast; target 10: "
            f"{verdict(astropy >= 10 * clipping)}",
        ],
        [
            f"Median of {options.frames}, `--memory 1G`",
            f"{capped:.1f}",
            f"no cap {free:.1f}",
            f"{capped / free:.2f} times the time; target 2: {verdict(capped <= 2 * free)}",
        ],
    ]
    print(f"{THREADS} threads of {processor_name()}, uint16 frames of 2048 x 2048, seconds.\n")
    print(markdown(["Work", "gpuimg", "Against", "Result"], rows))


if __name__ == "__main__":
    main()
