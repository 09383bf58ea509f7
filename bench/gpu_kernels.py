#!/usr/bin/env python3
"""Times gpuimg's GPU kernels beside NPP, CuPy, JAX and PyTorch, and prints Markdown."""

import argparse
import json
import subprocess
import sys
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from itertools import cycle
from typing import Any

import numpy as np
from gpu_peers import PEERS, as_stack
from harness import (
    Report,
    argument_parser,
    markdown,
    median_ms,
    processor_name,
    run_gpuimg,
    verdict,
)
from scipy import ndimage

READS = ("pitch-linear texture", "global")
PEER_TIMEOUT_SECONDS = 90
# A peer's CHECKED pixels are held to SciPy's answer on a corner that covers their windows.
CHECKED, CORNER = np.s_[2:64, 2:64], 256
BATCH = 8

Cells = dict[str, dict[str, str]]  # by peer, then by kernel


@dataclass(frozen=True)
class Share:
    """At least this share of the copy's GB/s."""

    least: float

    def judge(self, result: dict[str, Any], _copy: dict[str, Any], _peers: Cells) -> list[str]:
        share = result["share_of_copy"]
        return [
            f"{self.least:.0%} of the copy's GB/s",
            f"{share:.1%}",
            verdict(share >= self.least),
        ]


@dataclass(frozen=True)
class Times:
    """At most this many times the copy's time."""

    most: float

    def judge(self, result: dict[str, Any], copy: dict[str, Any], _peers: Cells) -> list[str]:
        ratio = result["median_ms"] / copy["median_ms"]
        return [f"{self.most} times the copy's time", f"{ratio:.2f}", verdict(ratio <= self.most)]


@dataclass(frozen=True)
class Faster:
    """At least this many times as fast as a peer."""

    peer: str
    least: float

    def judge(self, result: dict[str, Any], _copy: dict[str, Any], peers: Cells) -> list[str]:
        target = f"{self.least} times as fast as {self.peer}"
        try:
            ratio = float(peers[self.peer][result["kernel"]]) / result["median_ms"]
        except (KeyError, ValueError):
            return [target, "not timed", ""]
        return [target, f"{ratio:.1f}", verdict(ratio >= self.least)]


Target = Share | Times | Faster


@dataclass(frozen=True)
class Case:
    op: str  # a method of the peers that have it
    parameters: tuple[int | str, ...] = ()
    expected: Callable[[Any, Any], Any] = lambda a, _: a
    targets: tuple[Target, ...] = ()  # in the order of READS, or one for both
    skip: tuple[str, ...] = ()  # peers that would take many seconds
    view: Callable[[Any], Any] = lambda frame: frame  # what of a frame the peers work on

    @property
    def kernel(self) -> str:
        """As `gpuimg bench` labels it."""
        return " ".join(map(str, (self.op, *self.parameters)))


def window(op: str, size: int, *targets: Target, skip: tuple[str, ...] = ()) -> Case:
    scipy_filter = getattr(ndimage, f"{'uniform' if op == 'boxcar' else op}_filter")
    return Case(op, (size,), lambda a, _: scipy_filter(a, size, mode="nearest"), targets, skip)


def symmetric_gaussian(sigma: int, *targets: Target) -> Case:
    """With CuPy's default border, which takes it three times as long as gpuimg's default does."""
    return Case(
        "gaussian", (sigma, "symmetric"), lambda a, _: ndimage.gaussian_filter(a, sigma), targets
    )


CASES = [
    Case("copy"),
    Case("add", (), np.add, (Share(0.88), Share(0.97))),
    window("boxcar", 3, Share(0.80), Share(0.92)),
    window("boxcar", 5, Share(0.80), Share(0.92)),
    window("boxcar", 15, Times(2), Times(1.7)),
    window("boxcar", 31, Times(3), Times(2.6)),
    window("boxcar", 101, Times(3), Times(2.6)),
    window("boxcar", 255, Times(4.2), Times(3.8), skip=("NPP",)),
    window("gaussian", 2, Faster("CuPy", 10)),
    window("gaussian", 8, Faster("CuPy", 10)),
    symmetric_gaussian(2, Faster("CuPy", 10)),
    symmetric_gaussian(8, Faster("CuPy", 10)),
    window("median", 3, Faster("NPP", 2)),
    window("median", 5, Faster("NPP", 2)),
    window("median", 15, Faster("CuPy", 10), skip=("NPP",)),
    window("minimum", 31, Times(3)),
    window("minimum", 101, Times(3)),
    Case("transpose", targets=(Share(0.80),)),
    Case("flip", ("x",), targets=(Share(0.80),)),
    Case("flip", ("y",), targets=(Share(0.80),)),
    Case("bin", (2,), targets=(Share(0.80),)),
    # Of an even count, PyTorch takes the lower of the middle two.
    Case(
        "stack",
        ("median", 64),
        lambda a, _: np.percentile(a, 50, 0, method="lower"),
        (Faster("PyTorch", 8),),
        view=as_stack,
    ),
    Case("stack", ("sigma_clip", 64), skip=("PyTorch",)),
]


def time_case(peer: Any, case: Case) -> float:
    launch = getattr(peer, case.op)(*case.parameters)
    frames = case.view(peer.a), case.view(peer.b), launch()
    a, b, result = (peer.to_host(frame[..., :CORNER, :CORNER]) for frame in frames)
    expected = case.expected(a, b)
    if not np.allclose(result[CHECKED], expected[CHECKED], rtol=1e-3):
        raise RuntimeError("its result differs from SciPy's")

    def run_batch() -> None:
        for _ in range(BATCH - 1):
            launch()
        peer.wait(launch())

    # Quick kernels run back to back, so that Python's overhead does not count against them.
    alone = median_ms(lambda: peer.wait(launch()))
    return alone if alone > 10 else min(alone, median_ms(run_batch) / BATCH)


def chosen(options: argparse.Namespace) -> list[Case]:
    return [case for case in CASES if not options.op or case.op in ("copy", options.op)]


def serve_peer(name: str, size: str, cases: list[Case]) -> None:
    """Prints a line of JSON for each figure as it comes."""
    width, height = map(int, size.split("x"))
    peer = PEERS[name](width, height)
    print(json.dumps({"version": peer.version}), flush=True)
    for case in cases:
        if name in case.skip or not hasattr(peer, case.op):
            continue
        try:
            cell = f"{time_case(peer, case):.3f}"
        except Exception as error:  # each library has its own kinds
            cell = f"failed: {' '.join(str(error).split())[:100]}"
        print(json.dumps({case.kernel: cell}), flush=True)


def run_peer(name: str, report: Report, op: str) -> dict[str, str]:
    """A process of its own gives each peer the whole GPU, and a crash loses nothing else."""
    command = [sys.executable, __file__, "--peer", name, f"--size={report.width}x{report.height}"]
    command.append(f"--op={op}")
    cells: dict[str, str] = {}
    with tempfile.TemporaryFile("w+") as output:
        try:
            subprocess.run(
                command,
                stdout=output,
                stderr=subprocess.PIPE,
                text=True,
                timeout=PEER_TIMEOUT_SECONDS,
                check=True,
            )
        except subprocess.TimeoutExpired:
            cells["failure"] = f"not done in {PEER_TIMEOUT_SECONDS} s"
        except subprocess.CalledProcessError as error:
            last_line = error.stderr.strip().rpartition("\n")[2]
            cells["failure"] = f"status {error.returncode}: {last_line}"
        output.seek(0)
        for line in output:
            if line.startswith("{"):
                cells |= json.loads(line)
    return cells


def times_table(report: Report, peers: Cells, cases: list[Case]) -> str:
    rows = []
    for case in cases:
        ours = [report.timed(case.kernel, None if case.op == "copy" else reads) for reads in READS]
        cells = [f"{result['median_ms']:.3f}" if result else "not timed" for result in ours]
        rows.append([case.kernel, *cells, *(peer.get(case.kernel, "") for peer in peers.values())])
    names = [f"{name} {peer.get('version', '')}".strip() for name, peer in peers.items()]
    return markdown(["Kernel", "gpuimg, texture", "gpuimg, global", *names], rows)


def targets_table(report: Report, peers: Cells, cases: list[Case]) -> str:
    copy = report.timed("copy")
    rows = []
    for case in cases:
        for reads, target in zip(READS, cycle(case.targets)):
            result = report.timed(case.kernel, reads)
            cells = target.judge(result, copy, peers) if result and copy else ["", "not timed", ""]
            rows.append([case.kernel, reads, *cells])
    return markdown(["Kernel", "Reads", "Target", "Measured", "Verdict"], rows)


def main() -> None:
    parser = argument_parser(__doc__)
    parser.add_argument(
        "--peers", nargs="*", choices=list(PEERS), default=list(PEERS), help="default: all"
    )
    parser.add_argument("--peer", help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.peer:
        serve_peer(options.peer, options.size, chosen(options))
        return

    report = run_gpuimg(options, "cuda")
    print(f"{report.name} on {processor_name()}, {report.width} x {report.height} float32.\n")
    print(f"{report.table()}\n", flush=True)
    peers = {name: run_peer(name, report, options.op) for name in options.peers}
    print(f"Median ms:\n\n{times_table(report, peers, chosen(options))}\n")
    print(targets_table(report, peers, chosen(options)))
    for name, peer in peers.items():
        if "failure" in peer:
            print(f"\n{name} failed: {peer['failure']}")


if __name__ == "__main__":
    main()
