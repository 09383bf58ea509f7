#!/usr/bin/env python3
"""Times the plain job from each format and to Zarr, beside TIFF and Python, and prints Markdown.

The plain job is (raw - dark) / gain and a boxcar of 5, from uint16 frames to float32 TIFFs.
gpuimg's times are medians for the whole process on the CPU. Each Python script runs once, and its
start-up is left out. Every result is compared with that of the job from TIFF.
"""

import argparse
import os
import shutil
import statistics
import sys
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

import h5py
import hdf5plugin
import numpy as np
import tensorstore
import tifffile
from frames import FLOAT_BYTES, RAW_BYTES, SIDE, frame_name, make_frames
from harness import (
    THREADS,
    RunError,
    empty_folder,
    floor_command,
    in_threads,
    job_parser,
    markdown,
    markdown_row,
    names_among,
    positive,
    prime_folder,
    processor_name,
    require_room,
    run_process,
    seconds,
    verdict,
    work_folder,
)
from numpy.typing import NDArray

CONVERT = """
[load]
path = raw
[save]
path = ${target}
type = uint16
compression = ${codec}
"""
PLAIN = """
[dark]
op = load
path = dark.tif
[gain]
op = load
path = gain.tif
[raw]
op = load
path = ${source}
[expr]
expr = (raw - dark) / gain
[boxcar]
size = 5
[save]
path = out/${target}
"""
PEER = Path(__file__).resolve().parent / "peers" / "from_arrays.py"
ZARR_CHUNKS = [64, 256, 256]
STARTS = 60

Row = list[str]


def row(work: str, ours: float, beside: str, theirs: float, most: float) -> Row:
    """`most` is the target for the ratio of the times."""
    target = f"at most {most:g} times" if most >= 1 else f"{1 / most:g} times as fast"
    ratio = f"{ours / theirs:.2f} times" if most >= 1 else f"{theirs / ours:.1f} times as fast"
    times = [f"{ours:.4f}", beside, f"{theirs:.4f}"]
    return [work, *times, ratio, target, verdict(ours <= most * theirs)]


@dataclass
class Bench:
    options: argparse.Namespace
    folder: Path
    expected: bytes = b""
    tiff: float = 0  # the job's seconds from uncompressed TIFF

    def command(self, pipeline: str, **variables: str) -> list[str]:
        words = [f"{name}={value}" for name, value in variables.items()]
        return [self.options.gpuimg, "run", pipeline, "--device=cpu", "--quiet", *words]

    def time(self, source: str, target: str = "{index}.tif") -> float:
        command = self.command("plain.ini", source=source, target=target)
        return seconds(command, self.folder, before=lambda: empty_folder(self.folder / "out"))

    def last_result(self) -> bytes:
        return bytes(tifffile.imread(self.folder / f"out/{self.options.frames - 1}.tif").tobytes())

    def time_from(self, source: str) -> float:
        elapsed = self.time(source)
        self.expected = self.expected or self.last_result()
        if self.last_result() != self.expected:
            raise RunError(f"the job from {source} gives other pixels")
        return elapsed

    def time_converted(self, target: str, codec: str = "none") -> float:
        """gpuimg writes the input itself, in place of the last one."""
        empty_folder(self.folder / "in")
        run_process(self.command("convert.ini", target=f"in/{target}", codec=codec), self.folder)
        return self.time_from("in")

    def beside_peer(self, work: str, ours: float, source: str, most: float) -> Iterator[Row]:
        if self.options.no_peers:
            yield [work, f"{ours:.4f}", *[""] * 5]
            return
        empty_folder(self.folder / "out")
        theirs = float(run_process([sys.executable, PEER, THREADS, source, "out"], self.folder)[1])
        results = [np.frombuffer(data, np.float32) for data in (self.last_result(), self.expected)]
        if not np.allclose(results[0], results[1], rtol=1e-4):
            raise RunError(f"the script gives other pixels from {source}")
        yield row(work, ours, "h5py" if source.endswith(".h5") else "TensorStore", theirs, most)

    def read_stack(self) -> NDArray[np.uint16]:
        paths = [self.folder / "raw" / frame_name(i) for i in range(self.options.frames)]
        stack = np.empty((len(paths), SIDE, SIDE), np.uint16)
        in_threads(lambda i: tifffile.imread(paths[i], out=stack[i]), range(len(paths)))
        return stack

    def uncompressed(self) -> Iterator[Row]:
        files = {"FITS": "{index}.fits", "MRC": "a.mrc", "HDF5": "a.h5"}
        for name, target in files.items():
            yield row(f"From {name}", self.time_converted(target), "from TIFF", self.tiff, 1.3)

    def gzip(self) -> Iterator[Row]:
        deflate = self.time_converted("{index}.tif", "deflate")
        ours = self.time_converted("a.h5", "deflate")
        yield row("From HDF5, gzip", ours, "from TIFF, Deflate", deflate, 1.3)
        yield from self.beside_peer("From HDF5, gzip", ours, "in/a.h5", 1 / 5)

    def bitshuffle(self) -> Iterator[Row]:
        empty_folder(self.folder / "in")
        with h5py.File(self.folder / "in/a.h5", "w") as file:
            settings = {"chunks": (1, SIDE, SIDE), **hdf5plugin.Bitshuffle(cname="lz4")}
            file.create_dataset("entry/data/data", data=self.read_stack(), **settings)
        ours = self.time_from("in/a.h5")
        yield from self.beside_peer("From HDF5, Bitshuffle and LZ4", ours, "in/a.h5", 1 / 5)

    def blosc(self) -> Iterator[Row]:
        empty_folder(self.folder / "in")
        blosc = {"cname": "lz4", "clevel": 5, "shuffle": "shuffle"}
        spec = {
            "driver": "zarr3",
            "kvstore": {"driver": "file", "path": str(self.folder / "in/a.zarr")},
            "metadata": {
                "shape": [self.options.frames, SIDE, SIDE],
                "data_type": "uint16",
                "chunk_grid": {"name": "regular", "configuration": {"chunk_shape": ZARR_CHUNKS}},
                "codecs": [{"name": "bytes"}, {"name": "blosc", "configuration": blosc}],
            },
        }
        tensorstore.open(spec, create=True).result().write(self.read_stack()).result()
        ours = self.time_from("in/a.zarr")
        yield from self.beside_peer("From Zarr, Blosc in 64 x 256 x 256", ours, "in/a.zarr", 1 / 2)

    def floor(self) -> float:
        inputs = [f"raw/{frame_name(i)}" for i in range(self.options.frames)]
        command = floor_command(self.folder, inputs, len(inputs), FLOAT_BYTES)
        return seconds(command, self.folder, before=lambda: empty_folder(self.folder / "out"))

    def writing(self) -> Iterator[Row]:
        empty_folder(self.folder / "in")
        run_process(self.command("convert.ini", target="in/a.tif", codec="none"), self.folder)
        tiff = self.time("in/a.tif", "a.tif")
        shutil.move(self.folder / "out/a.tif", self.folder / "in/result.tif")
        ours = self.time("in/a.tif", "a.zarr")
        run_process(
            [self.options.gpuimg, "compare", "-q", "out/a.zarr", "in/result.tif"], self.folder
        )
        yield row("One stack to one Zarr", ours, "to one TIFF", tiff, 1 / 3)

    def starting(self) -> Iterator[Row]:
        """The two programs take turns, so that both meet the same noise."""
        if not self.options.earlier:
            return
        _, *words = self.command("plain.ini", source=f"raw/{frame_name(0)}", target="a.tif")
        programs = (self.options.gpuimg, self.options.earlier)
        pairs = [
            [run_process([p, *words], self.folder)[0] for p in programs] for _ in range(STARTS)
        ]
        ours, theirs = map(statistics.median, zip(*pairs, strict=True))
        yield row("One TIFF frame", ours, "an earlier gpuimg", theirs, 1.1)


PARTS: dict[str, Callable[[Bench], Iterator[Row]]] = {
    "start": Bench.starting,
    "uncompressed": Bench.uncompressed,
    "blosc": Bench.blosc,
    "bitshuffle": Bench.bitshuffle,
    "write": Bench.writing,
    "gzip": Bench.gzip,
}


def main() -> None:
    parser = job_parser(__doc__)
    parser.add_argument("--frames", type=positive, default=256)
    parser.add_argument("--parts", type=names_among(PARTS), default=PARTS, help=", ".join(PARTS))
    parser.add_argument("--earlier", type=os.path.abspath, help="a release's binary, for `start`")
    parser.add_argument("--no-peers", action="store_true", help="leave out the Python scripts")
    options = parser.parse_args()
    with work_folder(options) as folder:
        require_room(folder, options.frames * (3 * RAW_BYTES + 2 * FLOAT_BYTES))
        (folder / "convert.ini").write_text(CONVERT)
        (folder / "plain.ini").write_text(PLAIN)
        make_frames(folder, options.frames)
        empty_folder(folder / "out")
        prime_folder(folder / "out", options.frames, FLOAT_BYTES)
        bench = Bench(options, folder)
        floor, bench.tiff = bench.floor(), bench.time_from("raw")
        print(f"{options.frames} frames of {SIDE} x {SIDE}, {THREADS} threads, {processor_name()}")
        print(f"From TIFF: {bench.tiff:.3f} s. File floor: {floor:.3f} s.\n")
        print(markdown(["Work", "Seconds", "Beside", "Seconds", "Ratio", "Target", ""], []))
        for part in options.parts:
            for cells in PARTS[part](bench):
                print(markdown_row(cells), flush=True)


if __name__ == "__main__":
    main()
