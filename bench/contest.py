"""Runs the contestants of a whole job, and checks that their outputs agree."""

import argparse
import io
import statistics
import sys
import time
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import tifffile
from frames import FLOAT_BYTES, first_frames
from harness import (
    ENOUGH_SECONDS,
    MAX_RUNS,
    THREADS,
    RunError,
    empty_folder,
    floor_command,
    in_threads,
    prime_folder,
    run_process,
)
from job_table import SCRIPTS, Job

BENCH = Path(__file__).resolve().parent
DEVICES = ("auto", "cpu", "cuda")
LABELS = {
    "floor": "File floor",
    "auto": "gpuimg",
    "cpu": "gpuimg --device cpu",
    "cuda": "gpuimg --device cuda",
    "opencv": "NumPy + OpenCV script",
    "cupy": "CuPy script",
    "vips": "vips loop",
}
GPU_USERS = ("auto", "cuda", "cupy")
IDLE_SECONDS = 2
VIPS_FRAMES = 32
SAMPLED_OUTPUTS = 8
TOLERANCE = 1e-5


@dataclass
class Result:
    label: str
    seconds: float | None = None  # None if it failed or its outputs disagree.
    without_startup: float | None = None
    runs: list[float] = field(default_factory=list)
    note: str = ""


def takes_part(name: str, job: Job) -> bool:
    if name == "vips" and job.reduces:
        return False
    return name in ("floor", *DEVICES) or job.peer_work is not None


def frames_for(name: str, job: Job) -> int:
    return min(job.frames, VIPS_FRAMES) if name == "vips" else job.frames


def relative_error(file: bytes, reference: bytes) -> float:
    ours, theirs = (tifffile.imread(io.BytesIO(data)) for data in (file, reference))
    if (ours.shape, ours.dtype) != (theirs.shape, theirs.dtype):
        raise RunError(f"wrote {ours.dtype} {ours.shape}, not {theirs.dtype} {theirs.shape}")
    return float(np.max(np.abs(ours - theirs) / np.abs(theirs)))


@dataclass
class Referee:
    """Holds a sample of the first contestant's outputs, and the others to it."""

    first: str = ""
    files: dict[str, bytes] = field(default_factory=dict)

    def judge(self, name: str, outputs: list[Path]) -> str:
        if not self.files:
            picks = np.linspace(0, len(outputs) - 1, SAMPLED_OUTPUTS).astype(int)
            self.files = {outputs[i].name: outputs[i].read_bytes() for i in set(picks)}
            self.first = name
            return "the reference"
        shared = [path for path in outputs if path.name in self.files]
        if not shared:
            raise RunError("its outputs have other names")
        if name in DEVICES and self.first in DEVICES:
            if any(path.read_bytes() != self.files[path.name] for path in shared):
                raise RunError(f"its bytes differ from those of {LABELS[self.first]}")
            return "same bytes"
        errors = in_threads(lambda p: relative_error(p.read_bytes(), self.files[p.name]), shared)
        error = np.max(errors)
        if not error <= TOLERANCE:  # A NaN fails too.
            raise RunError(f"differs from {LABELS[self.first]} by {error:.1e}")
        return f"within {error:.1e}"


@dataclass
class Contest:
    options: argparse.Namespace
    folder: Path
    has_gpu: bool
    warmed: set[tuple[str, str]] = field(default_factory=set)
    early_failures: dict[str, Exception] = field(default_factory=dict)
    early_runs: dict[str, list[tuple[float, str]]] = field(default_factory=dict)

    def command(self, name: str, job: Job, frames: int) -> list[Any]:
        source = first_frames(self.folder, frames)
        if name in DEVICES:
            (self.folder / "job.ini").write_text(job.pipeline())
            run = [self.options.gpuimg, "run", "job.ini", f"frames={source}"]
            return [*run, "--quiet", "--device", name]
        if name == "floor":
            masters = [] if job.reduces else ["dark.tif", "gain.tif"]
            inputs = [source / path.name for path in sorted((self.folder / source).iterdir())]
            return floor_command(self.folder, [*masters, *inputs], job.outputs(frames), FLOAT_BYTES)
        arguments = [job.peer_work, THREADS, source, "out"]
        if name == "vips":
            return ["bash", BENCH / "peers/vips_loop.sh", *arguments]
        return [sys.executable, BENCH / f"peers/with_{name}.py", *arguments]

    def settle_gpu(self) -> None:
        """CUDA starts more slowly on a GPU left idle, which would make the order of turns count."""
        if self.options.idle:
            time.sleep(IDLE_SECONDS)
        else:
            run_process([self.options.gpuimg, "devices"], self.folder)

    def run_once(self, name: str, job: Job, frames: int) -> tuple[float, str]:
        command = self.command(name, job, frames)
        empty_folder(self.folder / "out")
        if self.options.prime:
            prime_folder(self.folder / "out", job.outputs(frames), FLOAT_BYTES)
        if self.has_gpu and name in GPU_USERS:
            self.settle_gpu()
        return run_process(command, self.folder, self.options.timeout)

    def warm_up(self, name: str, job: Job) -> None:
        """Brings the libraries into the page cache, and lets CuPy compile and store its kernels."""
        if (name, job.steps) not in self.warmed:
            self.run_once(name, job, min(job.frames, 2))
            self.warmed.add((name, job.steps))

    def least_runs(self, name: str) -> int:
        return int(self.options.runs if name in ("floor", *DEVICES) else self.options.peer_runs)

    def take_turns(self, names: list[str], job: Job) -> None:
        """All but each one's last run, by turns, since a shared machine's speed drifts."""
        self.early_runs, self.early_failures = {name: [] for name in names}, {}
        for turn in range(1, max(map(self.least_runs, names), default=0)):
            for name in (name for name in names if turn < self.least_runs(name)):
                try:
                    self.warm_up(name, job)
                    self.early_runs[name].append(self.run_once(name, job, frames_for(name, job)))
                except (RunError, OSError) as error:
                    self.early_failures[name] = error

    def repeat(self, name: str, job: Job, frames: int) -> list[tuple[float, str]]:
        if name in self.early_failures:
            raise self.early_failures[name]
        runs = self.early_runs.pop(name, [])
        runs += [self.run_once(name, job, frames) for _ in range(self.least_runs(name) - len(runs))]
        while len(runs) < MAX_RUNS and sum(seconds for seconds, _ in runs) < ENOUGH_SECONDS:
            runs.append(self.run_once(name, job, frames))
        return runs

    def outputs(self, count: int) -> list[Path]:
        found = sorted((self.folder / "out").glob("[!.]*"))
        if len(found) != count or any(path.stat().st_size < FLOAT_BYTES for path in found):
            raise RunError(f"its {len(found)} files are not {count} whole frames")
        return found

    def measure(self, name: str, job: Job, referee: Referee) -> Result:
        frames = frames_for(name, job)
        result = Result(
            LABELS[name] + (f", scaled from {frames} frames" if frames < job.frames else "")
        )
        try:
            self.warm_up(name, job)
            runs = self.repeat(name, job, frames)
            result.runs = [seconds * job.frames / frames for seconds, _ in runs]
            outputs = self.outputs(job.outputs(frames))
            result.note = "" if name == "floor" else referee.judge(name, outputs)
            if name in SCRIPTS:
                result.without_startup = statistics.median(float(text) for _, text in runs)
            result.seconds = statistics.median(result.runs)
        except (RunError, OSError, ValueError) as error:
            result.note = f"**failed**: {error}"
        return result
