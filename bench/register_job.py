#!/usr/bin/env python3
"""Times a whole registration, from files to files, beside scikit-image and cuCIM scripts.

The frames are uint16 with photon noise, and drift by known amounts. They have no hot pixels, which
would defeat the peers. Each program's last result must lie on the first frame.
"""

import shutil
import statistics
import sys
from pathlib import Path
from typing import Any

import numpy as np
import tifffile
from harness import (
    THREADS,
    RunError,
    empty_folder,
    floor_command,
    in_threads,
    job_parser,
    markdown,
    positive,
    prime_folder,
    processor_name,
    require_room,
    run_process,
    verdict,
    work_folder,
)
from motions import Sensor, picture, shifted
from scipy import fft, ndimage

PHOTONS, FARTHEST, DISTINCT_FRAMES, TARGET = 1000, 20, 16, 3
ENOUGH_SECONDS = 6  # after which a program is not run again
PIPELINE = "[load]\npath = in\n[register]\n[save]\npath = out/{stem}.tif\n"
PEERS = ("scikit-image", "cucim")


def make_frames(folder: Path, side: int, count: int) -> list[Path]:
    scene = picture("immunohistochemistry")
    grain = ndimage.gaussian_filter(np.random.default_rng(0).normal(size=(side, side)), 1)
    scene = ndimage.zoom(scene, side / len(scene), order=1) * (1 + 0.3 * grain)
    spectrum = fft.rfft2(np.float32(scene / scene.mean()))

    def frame(index: int) -> Any:
        rng = np.random.default_rng(index)
        light = shifted(spectrum, scene.shape, *rng.uniform(-FARTHEST, FARTHEST, 2))
        return Sensor(rng, side, PHOTONS, hot=False, uneven=False).expose(light).astype(np.uint16)

    frames = in_threads(frame, range(min(count, DISTINCT_FRAMES + 1)))
    (folder / "in").mkdir()
    paths = [folder / f"in/{index:04}.tif" for index in range(count)]
    later = frames[1:]
    in_threads(
        lambda i: tifffile.imwrite(paths[i], later[i % len(later)] if i else frames[0]),
        range(count),
    )
    (folder / "few").mkdir()
    for path in paths[:2]:
        shutil.copy(path, folder / "few")
    return paths


def check_last(folder: Path, paths: list[Path]) -> None:
    inner = np.s_[3 * FARTHEST : -3 * FARTHEST, 3 * FARTHEST : -3 * FARTHEST]
    first, last = tifffile.imread(paths[0]), tifffile.imread(folder / "out" / paths[-1].name)
    if not np.corrcoef(first[inner].ravel(), last[inner].ravel())[0, 1] > 0.9:
        raise RunError("its last frame is not aligned")


def main() -> None:
    parser = job_parser(__doc__)
    parser.add_argument("--frames", type=positive, default=256)
    parser.add_argument("--side", type=positive, default=2048)
    parser.add_argument("--runs", type=positive, default=3)
    parser.add_argument("--peers", nargs="*", choices=PEERS, default=PEERS, help="default: all")
    options = parser.parse_args()
    script = Path(__file__).resolve().parent / "peers/register_script.py"
    result_bytes = 4 * options.side**2
    rows, times = [], {}
    with work_folder(options) as folder:
        require_room(folder, options.frames * result_bytes * 3 // 2)
        paths = make_frames(folder, options.side, options.frames)
        (folder / "register.ini").write_text(PIPELINE)
        commands = {"files alone": floor_command(folder, paths, len(paths), result_bytes)}
        for device in ("auto", "cpu", "cuda"):
            commands[f"gpuimg {device}"] = [
                options.gpuimg,
                "run",
                "register.ini",
                "-q",
                "--device",
                device,
            ]
        commands |= {peer: [sys.executable, script, peer, "in", "out"] for peer in options.peers}
        empty_folder(folder / "out")
        prime_folder(folder / "out", len(paths), result_bytes)
        for name, command in commands.items():
            try:
                if name == "cucim":  # CuPy compiles its kernels on first use, and keeps them
                    run_process([*command[:-2], "few", "out"], folder)
                runs: list[float] = []
                while len(runs) < options.runs and sum(runs) < ENOUGH_SECONDS:
                    empty_folder(folder / "out")
                    runs.append(run_process(command, folder)[0])
                if name != "files alone":
                    check_last(folder, paths)
                times[name] = statistics.median_low(runs)
                rows.append([name, f"{times[name]:.2f}"])
                print(*rows[-1], file=sys.stderr)
            except RunError as error:
                rows.append([name, f"failed: {error}"])
    print(
        f"{options.frames} frames of side {options.side}, {THREADS} cores of {processor_name()}.\n"
    )
    print(markdown(["Program", "Seconds"], rows))
    if "gpuimg auto" in times and (peers := [times[peer] for peer in PEERS if peer in times]):
        ratio = min(peers) / times["gpuimg auto"]
        outcome = f"target {TARGET}: {verdict(ratio >= TARGET)}"
        print(f"\n{ratio:.1f} times as fast as the faster peer; {outcome}")


if __name__ == "__main__":
    main()
