"""What the benchmarks share: options, gpuimg's kernel figures, timers and Markdown."""

import argparse
import json
import os
import platform
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

MAX_RUNS = 21
ENOUGH_SECONDS = 0.3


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


def base_parser(description: str | None) -> argparse.ArgumentParser:
    built = Path(__file__).resolve().parent.parent / "build" / "gpuimg"
    binary = os.environ.get("GPUIMG", str(built))
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--gpuimg", type=os.path.abspath, default=binary, help="the binary")
    return parser


def argument_parser(description: str | None) -> argparse.ArgumentParser:
    parser = base_parser(description)
    parser.add_argument("--size", metavar="WxH", help="default: that of `gpuimg bench`")
    return parser


def job_parser(description: str | None) -> argparse.ArgumentParser:
    parser = base_parser(description)
    parser.add_argument("--folder", help="where the files go, best a RAM disk (default: TMPDIR)")
    return parser


@contextmanager
def work_folder(options: argparse.Namespace) -> Iterator[Path]:
    with tempfile.TemporaryDirectory(prefix="gpuimg-bench-", dir=options.folder) as folder:
        yield Path(folder)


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
        start = time.perf_counter()
        subprocess.run([str(word) for word in command], cwd=folder, check=True)
        times.append(time.perf_counter() - start)
    return statistics.median(times)


def run_gpuimg(options: argparse.Namespace, device: str) -> Report:
    """A wrong kernel still gives a report; any other failure ends the script."""
    size = ["--size", options.size] if options.size else []
    command = [options.gpuimg, "bench", "--json", "--device", device, *size]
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


def processor_name() -> str:
    for line in Path("/proc/cpuinfo").read_text().splitlines():
        if line.startswith("model name"):
            return line.partition(":")[2].strip()
    return platform.machine()


def verdict(met: bool) -> str:
    return "met" if met else "**missed**"


def markdown(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    lines = [header, ["---"] * len(header), *rows]
    return "\n".join(f"| {' | '.join(cells)} |" for cells in lines)
