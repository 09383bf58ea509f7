#!/usr/bin/env python3
"""Times threshold, label, distance and measure beside their peers, and prints Markdown.

The frames are 2048 x 2048 with 4,096 discs. Peers that are not installed are left out.
"""

import argparse
import os
import statistics
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np
import tifffile
from frames import NOISE_SHIFT, RAW_BYTES, SIDE, frame_name
from harness import (
    THREADS,
    RunError,
    floor_command,
    in_threads,
    job_parser,
    markdown,
    markdown_row,
    median_ms,
    names_among,
    positive,
    processor_name,
    require_room,
    run_gpuimg,
    run_process,
    seconds,
    verdict,
    work_folder,
)

SCRIPT = Path(__file__).resolve().parent / "peers/objects_script.py"
COLUMNS = "label, area, y, x, top, left, height, width, raw_mean, raw_min, raw_max"
PIPELINE = f"""
[raw]
op = load
path = ${{frames}}
[threshold]
[label]
[measure]
values = raw
columns = file, {COLUMNS}
path = ${{table}}
"""
PARTS = ("gpu", "core", "job", "growth")
GROWTH_STEPS = {
    "`label`": "[label]\ndiagonal = false",
    "With `fill_holes` and `split`": "[label]\nfill_holes = true\nsplit = 0.5",
    "`distance`": "[distance]",
}
GROWTH_SIDES = (1024, 4096)
CELL = 32
ONE_CORE_FRAMES = 32
CUCIM_THREADS = 4  # they overlap reading with the GPU


def discs() -> Any:
    """The mask that `gpuimg bench` uses: a disc in each cell of a grid."""
    y, x = np.mgrid[:SIDE, :SIDE].astype(np.uint32)
    bits = (y // CELL * 65536 + x // CELL) * np.uint32(2654435761)
    dx, dy, radius = (
        (field % count).astype(np.int32) + least
        for field, count, least in ((bits >> 8, 7, 13), (bits >> 14, 7, 13), (bits >> 20, 7, 6))
    )
    return (x % CELL - dx) ** 2 + (y % CELL - dy) ** 2 <= radius**2


def hard_pictures(side: int) -> dict[str, Any]:
    y, x = np.mgrid[:side, :side].astype(np.int16)
    ring = np.minimum(np.minimum(x, side - 1 - x), np.minimum(y, side - 1 - y))
    return {
        "Spiral": (ring % 2 == 0) != ((x == ring) & (y == ring + 1)),
        "Chequerboard": (x + y) % 2 == 1,
        "One object, but for a corner": x + y > 0,
        "None": x < 0,
    }


@contextmanager
def one_core() -> Iterator[None]:
    cores = os.sched_getaffinity(0)
    os.sched_setaffinity(0, {max(cores)})
    try:
        yield
    finally:
        os.sched_setaffinity(0, cores)


def print_row(work: str, ours: float, peer: str, theirs: float, target: float) -> None:
    times = [f"{ours:.3g}", peer, f"{theirs:.3g}", f"{theirs / ours:.1f}x"]
    print(markdown_row([work, *times, f"{target}x: {verdict(theirs >= target * ours)}"]))


def opencv_work(mask: Any) -> dict[str, Callable[[], object]]:
    import cv2

    cv2.setNumThreads(1)
    pixels = mask.astype(np.uint8)
    labels, distances = np.empty(mask.shape, np.int32), np.empty(mask.shape, np.float32)
    return {
        "label": lambda: cv2.connectedComponents(pixels, labels),
        "distance": lambda: cv2.distanceTransform(
            pixels, cv2.DIST_L2, cv2.DIST_MASK_PRECISE, distances
        ),
    }


def cupy_work(mask: Any) -> dict[str, Callable[[], object]]:
    import cupy
    from cupyx.scipy import ndimage

    pixels, eight, wait = cupy.asarray(mask), np.ones((3, 3)), cupy.cuda.Device().synchronize
    return {
        "label": lambda: (ndimage.label(pixels, eight), wait()),
        "distance": lambda: (
            ndimage.distance_transform_edt(pixels, float64_distances=False),
            wait(),
        ),
    }


def time_kernels(
    options: argparse.Namespace, device: str, peer: str, works: dict[str, Callable[[], object]]
) -> None:
    for op, work in works.items():
        report = run_gpuimg(
            argparse.Namespace(**vars(options), op=op, size=f"{SIDE}x{SIDE}"), device
        )
        if (ours := report.timed(op)) is None:
            raise RunError(f"gpuimg bench could not time {op}")
        work()
        print_row(f"`{op}`, {report.name}, ms", ours["median_ms"], peer, median_ms(work), 1)


def make_frames(folder: Path, count: int) -> None:
    rng = np.random.default_rng(1)
    clean = (500 + 2000 * discs()).astype(np.uint16)
    noise = rng.binomial(400, 0.5, clean.size + NOISE_SHIFT).astype(np.uint16)
    starts = rng.choice(NOISE_SHIFT, count, replace=False)
    for name in ("all", "few", "out"):
        (folder / name).mkdir()

    def write(index: int) -> None:
        pixels = clean + noise[starts[index] :][: clean.size].reshape(clean.shape)
        path = folder / "all" / frame_name(index)
        tifffile.imwrite(path, np.roll(pixels, CELL * index, axis=1))
        if index < ONE_CORE_FRAMES:
            (folder / "few" / path.name).hardlink_to(path)

    in_threads(write, range(count))
    (folder / "job.ini").write_text(PIPELINE)


def time_gpuimg(options: argparse.Namespace, folder: Path, frames: str, device: str) -> float:
    run = [options.gpuimg, "run", "job.ini", f"frames={frames}", f"table=out/{device}.csv"]
    return seconds([*run, "--quiet", "--device", device], folder, options.runs)


def read_table(path: Path) -> Any:
    with path.open() as file:
        names = file.readline().strip().split(",")
        return np.loadtxt(
            file, delimiter=",", usecols=[names.index(name) for name in COLUMNS.split(", ")]
        )


def time_script(
    options: argparse.Namespace, folder: Path, frames: str, library: str, workers: int
) -> tuple[float, float]:
    """With Python's start-up, and without. The table must agree with gpuimg's."""
    command = [sys.executable, SCRIPT, library, workers, frames, "out/peer.csv"]
    runs = [run_process(command, folder) for _ in range(options.peer_runs)]
    ours, theirs = (read_table(folder / f"out/{name}.csv") for name in ("cpu", "peer"))
    if ours.shape != theirs.shape or not np.allclose(ours, theirs, rtol=1e-5, atol=0):
        raise RunError(f"the table of {library} differs")
    own_times = [float(printed.split()[-1]) for _, printed in runs]  # cuCIM prints notices too
    return statistics.median(whole for whole, _ in runs), statistics.median(own_times)


def time_one_core(options: argparse.Namespace, folder: Path) -> None:
    """gpuimg's whole process, with its files, against scikit-image's work on a frame in memory."""
    measure_objects = import_module("peers.objects_script").measure_objects
    image = tifffile.imread(folder / "few" / frame_name(0))
    ours = 1e3 * time_gpuimg(options, folder, "few", "cpu") / min(options.frames, ONE_CORE_FRAMES)
    measure_objects(image[:256, :256])
    theirs = statistics.median(median_ms(lambda: measure_objects(image)) for _ in range(3))
    print_row("Threshold, label and measure, one core, ms", ours, "scikit-image", theirs, 10)


def time_whole_job(options: argparse.Namespace, folder: Path, has_gpu: bool) -> None:
    devices = ("auto", "cpu", "cuda") if has_gpu else ("auto", "cpu")
    ours = {device: time_gpuimg(options, folder, "all", device) for device in devices}
    if len({(folder / f"out/{device}.csv").read_bytes() for device in devices}) > 1:
        raise RunError("the devices' tables differ")
    reading = floor_command(folder, sorted((folder / "all").iterdir()), 1, 1)
    floor = seconds(reading, folder, before=lambda: (folder / "out/0.raw").unlink(missing_ok=True))
    peers = {"scikit-image": time_script(options, folder, "all", "skimage", THREADS)}
    if has_gpu and find_spec("cucim"):
        run_process([sys.executable, SCRIPT, "cucim", 1, "few", "out/peer.csv"], folder)  # compiles
        peers["cuCIM"] = time_script(options, folder, "all", "cucim", CUCIM_THREADS)
    best = min(peers, key=lambda name: peers[name])
    cells = {"Reading the files": f"{floor:.2f}"}
    cells |= {f"`--device {device}`": f"{time:.2f}" for device, time in ours.items()}
    cells |= {name: f"{whole:.2f} ({work:.2f})" for name, (whole, work) in peers.items()}
    print_row(f"Whole job, {options.frames} frames, s", ours["auto"], best, peers[best][0], 4)
    print("\nThe whole job in seconds; in brackets, without Python's start-up:\n")
    print(markdown(list(cells), [list(cells.values())]))


def time_growth(options: argparse.Namespace, folder: Path) -> None:
    """Whole processes on one frame, so the small one shows the start-up too."""

    def ns_per_pixel(step: str, path: Path, side: int) -> str:
        text = f"[load]\npath = {path}\n{step}\n[stats]\ncolumns = max\npath = out/max.csv\n"
        (folder / "growth.ini").write_text(text)
        run = [options.gpuimg, "run", "growth.ini", "--quiet", "--device", "cpu"]
        return f"{1e9 * seconds(run, folder, 1) / side**2:.0f}"

    cells: dict[str, list[list[str]]] = {}
    for side in GROWTH_SIDES:
        for name, mask in hard_pictures(side).items():
            tifffile.imwrite(path := folder / "mask.tif", mask.astype(np.uint8))
            times = [ns_per_pixel(step, path, side) for step in GROWTH_STEPS.values()]
            cells.setdefault(name, []).append(times)
    rows = [[name, *map(", ".join, zip(*sides, strict=True))] for name, sides in cells.items()]
    print(f"\nNanoseconds for a pixel on one core, at sides of {GROWTH_SIDES}:\n")
    print(markdown(["Picture", *GROWTH_STEPS], rows))


def main() -> None:
    parser = job_parser(__doc__)
    parser.add_argument("--frames", type=positive, default=256)
    parser.add_argument("--runs", type=positive, default=5)
    parser.add_argument("--peer-runs", type=positive, default=1)
    parser.add_argument("--parts", type=names_among(PARTS), default=PARTS, help=",".join(PARTS))
    options = parser.parse_args()
    has_gpu = find_spec("cupy") is not None
    print(f"{THREADS} threads of {processor_name()}.\n")
    print(markdown(["Work", "gpuimg", "Peer", "Its time", "Speed-up", "Target"], []))
    if has_gpu and "gpu" in options.parts:
        time_kernels(options, "cuda", "CuPy", cupy_work(discs()))
    with work_folder(options) as folder:
        require_room(folder, options.frames * RAW_BYTES * 9 // 8)
        make_frames(folder, options.frames)
        if "core" in options.parts:
            with one_core():
                if find_spec("cv2"):
                    time_kernels(options, "cpu", "OpenCV", opencv_work(discs()))
                time_one_core(options, folder)
        if "job" in options.parts:
            time_whole_job(options, folder, has_gpu)
        if "growth" in options.parts:
            with one_core():
                time_growth(options, folder)


if __name__ == "__main__":
    main()
