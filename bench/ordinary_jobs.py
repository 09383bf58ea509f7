#!/usr/bin/env python3
"""Times ordinary jobs beside the plain one, on each device, and prints Markdown.

Every run of a job must give the same pixels, on all devices and from both binaries; if not, this
exits 1.
"""

import argparse
import json
import shutil
import statistics
import subprocess
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import tifffile
from frames import FLOAT_BYTES, RAW_BYTES, SIDE, make_frames
from harness import (
    THREADS,
    TooSlowError,
    empty_folder,
    gpu_name,
    job_parser,
    markdown,
    markdown_row,
    names_among,
    positive,
    prime_folder,
    processor_name,
    require_room,
    run_process,
    verdict,
    work_folder,
)
from job_table import BOXCAR

DEVICES = ("cpu", "cuda", "auto")
AUTO_TARGET = 1.15  # times the better of cpu and cuda
RELEASE_TARGET = 1.05  # times the binary of --beside
SAVE = "[save]\npath = out/{stem}.tif\n"
NUMBERED = "[save]\npath = out/{index}.tif\n"
# How the inputs in other formats are made from raw/.
SOURCES = {
    "raw": "",
    "zstd": "path = zstd/{stem}.tif\ncompression = zstd\n",
    "deflate": "path = deflate/{stem}.tif\ncompression = deflate\n",
    "lzw": "path = lzw/{stem}.tif\ncompression = lzw\n",
    "png": "path = png/{stem}.png\n",
    "stack": "path = stack/all.tif\n",
    "fits": "path = fits/{stem}.fits\n",
    "mrc": "path = mrc/all.mrc\n",
    "hdf5": "path = hdf5/all.h5\n",
    "zarr": "path = zarr/all.zarr\n",
    "textured": "path = textured/{stem}.tif\n",
}
# The scene repeats itself, so `register` gets frames with a texture to go by.
TEXTURE = """\
[dark]
op = load
path = dark.tif
[gaussian]
sigma = 2
[expr]
expr = raw + 5000 * (gaussian - 100)
"""


@dataclass(frozen=True)
class Job:
    steps: str  # everything after loading `raw`
    source: str = "raw"
    target: float | None = None  # at most this many times the time of `rival`, on auto
    rival: str = "plain"
    auto_only: bool = False  # the files set its speed, not the device

    def pipeline(self) -> str:
        files = "*.zarr" if self.source == "zarr" else "*"
        return f"[raw]\nop = load\npath = {self.source}/{files}\n{self.steps}"


def rolling(method: str, size: int) -> Job:
    return Job(f"[rolling]\nmethod = {method}\nsize = {size}\n{SAVE}", target=4)


def plain_to(keys: str) -> Job:
    return Job(f"{BOXCAR}[save]\n{keys}\n", auto_only=True)


def step(op: str, *keys: str) -> str:
    return "".join(f"{line}\n" for line in (f"[{op}]", *keys))


PSF = "[psf]\nop = load\npath = psf.tif\n"
MASK = step("gaussian", "sigma = 2") + step("threshold")
OPENING = "[minimum]\nsize = 51\n[maximum]\nsize = 51\n"
JOBS = {
    "plain": Job(BOXCAR + SAVE),
    "accumulate": Job("[accumulate]\n[save]\npath = out/sum.tif\n"),
    "stats": Job("[stats]\npath = out/stats.csv\n", target=2),
    "frame-median": Job(f"[expr]\nexpr = raw / frame_median(raw)\n{SAVE}", target=2.5),
    "top-hat": Job(f"{OPENING}[expr]\nexpr = raw - maximum\n{SAVE}"),
    "rolling-median-15": rolling("median", 15),
    "rolling-mean-101": rolling("mean", 101),
    "rolling-min-101": rolling("min", 101),
    "rolling-max-101": rolling("max", 101),
    "gaussian-50": Job(f"[gaussian]\nsigma = 50\n{SAVE}"),
    "median-15": Job(f"[median]\nsize = 15\n{SAVE}"),
    "convolve-65": Job(PSF + step("convolve", "in = raw", "kernel = psf") + SAVE),
    "from-zstd": Job(BOXCAR + SAVE, "zstd", auto_only=True),
    "from-deflate": Job(BOXCAR + SAVE, "deflate", auto_only=True),
    "from-lzw": Job(BOXCAR + SAVE, "lzw", auto_only=True),
    "from-png": Job(BOXCAR + SAVE, "png", target=1.5, rival="from-deflate", auto_only=True),
    "to-zstd": plain_to("path = out/{stem}.tif\ncompression = zstd"),
    "to-deflate": plain_to("path = out/{stem}.tif\ncompression = deflate"),
    "to-lzw": plain_to("path = out/{stem}.tif\ncompression = lzw"),
    "to-png": plain_to("path = out/{stem}.png\ntype = uint8\nrange = 0, 16384"),
    "stack-to-stack": Job(f"{BOXCAR}[save]\npath = out/all.tif\n", "stack"),
    "convolve-65-fft": Job(
        PSF + step("convolve", "in = raw", "kernel = psf", "method = fft") + SAVE
    ),
    "deconvolve-2": Job(step("deconvolve", "sigma = 2", "iterations = 2") + SAVE),
    "rotate-cubic": Job(step("rotate", "angle = 5", "filter = cubic") + SAVE),
    "register": Job(step("register") + SAVE, "textured"),
    "debayer": Job(step("debayer", "pattern = RGGB") + SAVE + "type = uint16\n"),
    "objects": Job(MASK + step("label") + step("measure", "values = raw", "path = out/all.csv")),
    "distance": Job(MASK + step("distance") + SAVE),
    "from-fits": Job(BOXCAR + SAVE, "fits", auto_only=True),
    "from-mrc": Job(BOXCAR + NUMBERED, "mrc", auto_only=True),
    "from-hdf5": Job(BOXCAR + NUMBERED, "hdf5", auto_only=True),
    "from-zarr": Job(BOXCAR + NUMBERED, "zarr", auto_only=True),
    "to-fits": plain_to("path = out/{stem}.fits"),
    "to-zarr": plain_to("path = out/all.zarr"),
    "to-jpeg": plain_to("path = out/{stem}.jpg\nrange = 0, 16384\ncolormap = viridis"),
}

Times = dict[str, float | None]  # by device; None if it took too long


def parse_options() -> argparse.Namespace:
    parser = job_parser(__doc__)
    add = parser.add_argument
    add("--jobs", type=names_among(JOBS), default=list(JOBS), help=f"of {','.join(JOBS)}")
    add("--devices", type=names_among(DEVICES), help="default: all with a GPU, else auto")
    add("--beside", type=Path, metavar="BINARY", help="also time this gpuimg, such as a release")
    add("--frames", type=positive, default=256)
    add("--runs", type=positive, default=3, help="at most")
    add("--seconds", type=float, default=1, help="no further run once a job's runs took this long")
    add("--timeout", type=positive, default=300, help="seconds after which a run is given up")
    add("--prime", action="store_true", help="fill and empty the output folder before each run")
    add("--json", type=Path, metavar="FILE", help="also write the seconds there")
    return parser.parse_args()


def make_inputs(options: argparse.Namespace, folder: Path, sources: set[str]) -> None:
    make_frames(folder, options.frames)
    axis = np.linspace(-2, 2, 65, dtype=np.float32)
    tifffile.imwrite(folder / "psf.tif", np.exp(-(axis**2) - axis[:, None] ** 2))
    for source in sources - {"raw"}:
        steps = TEXTURE if source == "textured" else ""
        converting = Job(f"{steps}[save]\ntype = uint16\n{SOURCES[source]}")
        (folder / "job.ini").write_text(converting.pipeline())
        run_process([options.gpuimg, "run", "job.ini", "-q", "--device", "cpu"], folder)


def check_output(gpuimg: str, folder: Path) -> None:
    """Compares the middle output with that of the job's first run."""
    outputs = sorted((folder / "out").glob("[!.]*"))
    output = outputs[len(outputs) // 2]
    reference = folder / "reference" / output.name
    if not reference.exists():
        shutil.move(output, reference)
    elif subprocess.run(
        [gpuimg, "compare", output, reference], capture_output=True, check=False
    ).returncode:
        raise SystemExit(f"{output.name} differs from that of the job's first run")


def can_plan(binary: str, folder: Path) -> bool:
    """An earlier release lacks some operations and formats."""
    command = [binary, "plan", "job.ini", "--device", "cpu"]
    return subprocess.run(command, cwd=folder, capture_output=True, check=False).returncode == 0


def time_job(
    options: argparse.Namespace, folder: Path, binaries: list[str], devices: list[str]
) -> list[Times]:
    """The binaries and devices take turns, so that a slow spell of the machine hits them all."""
    able = [binaries[0], *(binary for binary in binaries[1:] if can_plan(binary, folder))]
    runs: dict[tuple[str, str], list[float]] = {(b, d): [] for d in devices for b in able}
    given_up = set()
    empty_folder(folder / "reference")
    for turn in range(options.runs):
        for (binary, device), times in runs.items():
            if sum(times) > options.seconds or (binary, device) in given_up:
                continue
            empty_folder(folder / "out")
            if options.prime:
                prime_folder(folder / "out", options.frames, FLOAT_BYTES)
            command = [binary, "run", "job.ini", "-q", "--device", device]
            try:
                times.append(run_process(command, folder, options.timeout)[0])
            except TooSlowError:
                given_up.add((binary, device))
            if turn == 0 and times:
                check_output(options.gpuimg, folder)
    medians = {key: statistics.median(times) if times else None for key, times in runs.items()}
    return [{d: medians[b, d] for d in devices if b in able} for b in binaries]


def seconds_cells(times: Times, devices: list[str], timeout: int) -> list[str]:
    cells = {d: f"{s:.2f}" if s else f"over {timeout}" for d, s in times.items()}
    return [cells.get(device, "") for device in devices]


def ratio_cell(ours: float | None, theirs: float | None, most: float | None) -> str:
    if not ours or not theirs:
        return ""
    ratio = ours / theirs
    return f"{ratio:.2f} (at most {most:g}: {verdict(ratio <= most)})" if most else f"{ratio:.2f}"


def judgement_cells(name: str, results: dict[str, list[Times]]) -> list[str]:
    job, (times, *others) = JOBS[name], results[name]
    rival = results[job.rival][0].get("auto") if job.rival in results else None
    singles = [times.get("cpu"), times.get("cuda")]
    best = None if None in singles else min(filter(None, singles))
    versus = ratio_cell(times.get("auto"), rival, job.target)
    return [
        versus + (f" of {job.rival}" if versus and job.rival != "plain" else ""),
        ratio_cell(times.get("auto"), best, AUTO_TARGET),
        *(ratio_cell(times.get("auto"), other.get("auto"), RELEASE_TARGET) for other in others),
    ]


def main() -> None:
    options = parse_options()
    gpu = gpu_name(options.gpuimg)
    devices = options.devices or (list(DEVICES) if gpu else ["auto"])
    binaries = [options.gpuimg, *([str(options.beside.resolve())] if options.beside else [])]
    print(f"{f'{gpu} and ' if gpu else ''}{THREADS} threads of {processor_name()}.")
    print(f"{options.frames} uint16 frames of {SIDE} x {SIDE}; whole process, median seconds.\n")
    others = [f"{device}, other binary" for device in devices if options.beside]
    ratios = ["Times plain", "auto / better device", *(["auto / other binary"] if others else [])]
    print(markdown(["Job", *devices, *others, *ratios], []))

    results: dict[str, list[Times]] = {}
    sources = {"raw"} | {JOBS[name].source for name in options.jobs}
    with work_folder(options) as folder:
        require_room(folder, options.frames * (len(sources) * RAW_BYTES + 2 * FLOAT_BYTES))
        make_inputs(options, folder, sources)
        for name in options.jobs:
            (folder / "job.ini").write_text(JOBS[name].pipeline())
            wanted = devices[-1:] if JOBS[name].auto_only else devices
            results[name] = time_job(options, folder, binaries, wanted)
            cells = [c for t in results[name] for c in seconds_cells(t, devices, options.timeout)]
            print(markdown_row([name, *cells, *judgement_cells(name, results)]), flush=True)
    if options.json:
        options.json.write_text(json.dumps(results, indent=2) + "\n")


if __name__ == "__main__":
    main()
