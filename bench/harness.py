"""What the benchmarks share: options, gpuimg's kernel figures, timers and Markdown."""

import argparse
import json
import os
import platform
import shutil
import statistics
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

MAX_RUNS = 21
ENOUGH_SECONDS = 0.3
THREADS = len(os.sched_getaffinity(0))

Item = TypeVar("Item")
Answer = TypeVar("Answer")


class RunError(Exception):
    """A timed program failed, or its outputs are wrong."""


class TooSlowError(RunError):
    """A timed program was stopped at its limit."""


@dataclass(frozen=True)
class Report:
    """One device's part of `gpuimg bench --json`."""

    name: str
    width: int
    height: int
    results: list[dict[str, Any]]

    def timed(self, kernel: str, variant: str | None = None) -> dict[str, Any] | None:
        """The kernel's first result, or that of one variant, unless it was not timed."""
        for result in self.results:
            if result["kernel"] == kernel and variant in (None, result["variant"]):
                return result if result["status"] == "ok" else None
        return None

    def table(self) -> str:
        rows = [
            [result["kernel"], result["variant"], *result_cells(result)] for result in self.results
        ]
        return markdown(["Kernel", "Variant", "ms", "GB/s", "Of the copy"], rows)


def result_cells(result: dict[str, Any]) -> list[str]:
    if result["status"] != "ok":
        return [f"{result['status']}: {result['reason']}", "", ""]
    share = result["share_of_copy"]
    return [
        f"{result['median_ms']:.3f}",
        f"{result['gb_per_s']:.1f}",
        "" if share is None else f"{share:.0%}",
    ]


def positive(text: str) -> int:
    if int(text) < 1:
        raise argparse.ArgumentTypeError(f"{text} is not positive")
    return int(text)


def names_among(known: Collection[str]) -> Callable[[str], list[str]]:
    def parse(text: str) -> list[str]:
        names = text.split(",")
        if unknown := [name for name in names if name not in known]:
            raise argparse.ArgumentTypeError(f"{unknown[0]} is not one of {', '.join(known)}")
        return [name for name in known if name in names]

    return parse


def base_parser(description: str | None) -> argparse.ArgumentParser:
    built = Path(__file__).resolve().parent.parent / "build" / "gpuimg"
    binary = os.environ.get("GPUIMG", str(built))
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--gpuimg", type=os.path.abspath, default=binary, help="the binary")
    return parser


def argument_parser(description: str | None) -> argparse.ArgumentParser:
    parser = base_parser(description)
    parser.add_argument("--op", default="", help="default: all")
    parser.add_argument("--size", metavar="WxH", help="default: that of `gpuimg bench`")
    return parser


def job_parser(description: str | None) -> argparse.ArgumentParser:
    parser = base_parser(description)
    parser.add_argument("--folder", help="where the files go, best a RAM disk (default: TMPDIR)")
    return parser


@contextmanager
def work_folder(options: argparse.Namespace) -> Iterator[Path]:
    with tempfile.TemporaryDirectory(prefix="gpuimg-bench-", dir=options.folder) as folder:
        try:
            yield Path(folder).resolve()
        finally:
            empty_folder(Path(folder))


def require_room(folder: Path, size: int) -> None:
    if (free := shutil.disk_usage(folder).free) < size:
        raise SystemExit(
            f"{folder.parent} has {free / 2**30:.1f} GiB free, and this needs {size / 2**30:.1f}: "
            "name another --folder, or ask for less"
        )


def in_threads(work: Callable[[Item], Answer], items: Iterable[Item]) -> list[Answer]:
    with ThreadPoolExecutor(THREADS) as pool:
        return list(pool.map(work, items))


def empty_folder(folder: Path) -> None:
    """Makes or empties it, in threads, since freeing gigabytes takes one thread seconds."""
    files = [os.path.join(parent, name) for parent, _, names in os.walk(folder) for name in names]
    in_threads(lambda first: list(map(os.unlink, files[first::THREADS])), range(THREADS))
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir()


def prime_folder(folder: Path, files: int, size: int) -> None:
    """Fills and empties it. A virtual machine may hand idle memory back to its host, and a RAM
    disk is then several times slower for whoever writes next."""
    data = bytes(size)
    in_threads(lambda index: (folder / str(index)).write_bytes(data), range(files))
    empty_folder(folder)


def floor_command(folder: Path, inputs: Iterable[object], outputs: int, size: int) -> list[Any]:
    """Reads `inputs` and writes `outputs` files of `size` bytes into out/, and nothing else."""
    program = folder / "file_floor"
    if not program.exists():
        source = Path(__file__).resolve().with_name("file_floor.c")
        run_process(["cc", "-O2", "-pthread", "-o", program, source], folder)
    return [program, THREADS, "out", outputs, size, *inputs]


def run_process(command: Sequence[object], folder: Path, limit: int = 3600) -> tuple[float, str]:
    """The seconds and standard output of a whole process, which must succeed within `limit`."""
    words = [str(word) for word in command]
    pipe = subprocess.PIPE
    start = time.perf_counter()
    with subprocess.Popen(words, cwd=folder, stdout=pipe, stderr=pipe, text=True) as process:
        # Popen's own timeout polls, which would add to short times.
        watchdog = threading.Timer(limit, process.kill)
        watchdog.start()
        try:
            output, errors = process.communicate()
            elapsed = time.perf_counter() - start
        finally:
            watchdog.cancel()
    sys.stderr.write(errors)
    if elapsed >= limit:
        raise TooSlowError(f"not done after {limit} s")
    if process.returncode != 0:
        cause = errors.strip().rpartition("\n")[2]
        raise RunError(f"status {process.returncode}: {cause}")
    return elapsed, output


def seconds(
    command: Sequence[object],
    folder: Path,
    runs: int = 3,
    before: Callable[[], object] = lambda: None,
) -> float:
    """The median time of a whole process, which must succeed. `before` is not timed."""
    times = []
    for _ in range(runs):
        before()
        times.append(run_process(command, folder)[0])
    return statistics.median(times)


def run_gpuimg(options: argparse.Namespace, device: str) -> Report:
    """A wrong kernel still gives a report; any other failure ends the script."""
    size = ["--size", options.size] if options.size else []
    command = [options.gpuimg, "bench", "--json", "--device", device, *size, *options.op.split()]
    done = subprocess.run(command, stdout=subprocess.PIPE, text=True, check=False)
    if done.returncode not in (0, 1):
        raise SystemExit(f"gpuimg bench failed with status {done.returncode}")
    (found,) = json.loads(done.stdout)["devices"]
    return Report(found["name"], found["width"], found["height"], found["results"])


def median_ms(run: Callable[[], object]) -> float:
    """Stops as `gpuimg bench` does, so slow work gets few runs. Warm `run` up first."""
    times: list[float] = []
    while len(times) < MAX_RUNS and sum(times) < ENOUGH_SECONDS:
        start = time.perf_counter()
        run()
        times.append(time.perf_counter() - start)
    return 1e3 * statistics.median(times)


def gpu_name(gpuimg: str) -> str | None:
    gpus = json.loads(run_process([gpuimg, "devices", "--json"], Path.cwd())[1])["gpus"]
    return str(gpus[0]["name"]) if gpus else None


def processor_name() -> str:
    for line in Path("/proc/cpuinfo").read_text().splitlines():
        if line.startswith("model name"):
            return line.partition(":")[2].strip()
    return platform.machine()


def verdict(met: bool) -> str:
    return "met" if met else "**missed**"


def markdown_row(cells: Sequence[str]) -> str:
    return f"| {' | '.join(cells)} |"


def markdown(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    lines = [header, ["---"] * len(header), *rows]
    return "\n".join(map(markdown_row, lines))
