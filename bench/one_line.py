#!/usr/bin/env python3
"""Times one-line commands on one frame beside vips and gdal_translate, and prints Markdown.

Each time is that of the whole process. The programs take turns, so that they share any other load.
The last column sets the faster peer against a target of 2x. Every output is checked.
"""

import shutil
import statistics
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import tifffile
from harness import (
    MAX_RUNS,
    THREADS,
    RunError,
    empty_folder,
    floor_command,
    job_parser,
    markdown,
    processor_name,
    run_process,
    verdict,
    work_folder,
)
from PIL import Image
from scipy import ndimage

SIDE = 2048
PROGRAMS = ("gpuimg", "vips", "gdal_translate")


@dataclass(frozen=True)
class Job:
    name: str
    output: str
    lines: tuple[str | None, ...]  # for each of PROGRAMS


JOBS = [
    Job("Copy", "a.tif", ("convert in.tif {}", "copy in.tif {}", "-q in.tif {}")),
    Job(
        "To float32",
        "a.tif",
        ("convert in.tif {} type=float32", "cast in.tif {} float", "-q -ot Float32 in.tif {}"),
    ),
    Job(
        "To deflate",
        "a.tif",
        (
            "convert in.tif {} compression=deflate",
            "copy in.tif {}[compression=deflate]",
            "-q -co COMPRESS=DEFLATE -co PREDICTOR=2 -co NUM_THREADS=ALL_CPUS in.tif {}",
        ),
    ),
    Job("To PNG", "a.png", ("convert in.tif {}", "copy in.tif {}", "-q in.tif {}")),
    Job(
        "boxcar 5",
        "a.tif",
        ("apply in.tif boxcar 5 -o {}", "convsep in.tif {} box.mat --precision float", None),
    ),
]


def check(path: Path, wanted: np.ndarray) -> None:
    pixels = np.asarray(Image.open(path)) if path.suffix == ".png" else tifffile.imread(path)
    if not np.allclose(pixels, wanted, rtol=1e-5, atol=0):
        raise RunError(f"{path.name} is wrong")


def measure(job: Job, gpuimg: str, folder: Path, wanted: np.ndarray) -> list[str]:
    output = folder / "out" / job.output
    commands = {
        program: [path, *line.format(output).split()]
        for program, line in zip(PROGRAMS, job.lines, strict=True)
        if line and (path := gpuimg if program == "gpuimg" else shutil.which(program))
    }
    commands["gpuimg"].append("--quiet")
    sizes = {}
    for program, command in commands.items():
        empty_folder(output.parent)
        run_process(command, folder)
        check(output, wanted)
        sizes[program] = output.stat().st_size
    commands["floor"] = floor_command(folder, ["in.tif"], 1, sizes["gpuimg"])
    times: dict[str, list[float]] = {program: [] for program in commands}
    for _ in range(MAX_RUNS):
        for program, command in commands.items():
            empty_folder(output.parent)
            times[program].append(1e3 * run_process(command, folder)[0])
    ms = {program: statistics.median(values) for program, values in times.items()}
    cells = [f"{ms[p]:.1f} ({sizes[p] / 1e6:.1f})" if p in ms else "" for p in PROGRAMS]
    lead = min((ms[p] for p in PROGRAMS[1:] if p in ms), default=np.nan) / ms["gpuimg"]
    judged = "no peer" if np.isnan(lead) else f"{lead:.1f}x, {verdict(lead >= 2)}"
    return [job.name, f"{ms['floor']:.1f}", *cells, judged]


def main() -> None:
    options = job_parser(__doc__).parse_args()
    rng = np.random.default_rng(1)
    scene = 1000 + 20000 * ndimage.gaussian_filter(rng.normal(size=(SIDE, SIDE)), 30)
    frame = rng.poisson(np.maximum(scene, 100)).astype(np.uint16)
    smooth = ndimage.uniform_filter(frame.astype(np.float64), 5, mode="nearest")
    with work_folder(options) as folder:
        tifffile.imwrite(folder / "in.tif", frame)
        (folder / "box.mat").write_text("5 1 5 0\n1 1 1 1 1\n")
        rows = [
            measure(job, options.gpuimg, folder, smooth if "boxcar" in job.name else frame)
            for job in JOBS
        ]
    print(f"{THREADS} threads of {processor_name()}, one frame of {SIDE} x {SIDE} uint16.")
    print(f"Median ms of {MAX_RUNS} runs, with the output's MB.\n")
    print(markdown(["Job", "File floor", *PROGRAMS, "Speed-up"], rows))


if __name__ == "__main__":
    main()
