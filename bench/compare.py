#!/usr/bin/env python3
"""Times `gpuimg compare` beside a shell loop over OpenImageIO's idiff, and prints Markdown."""

import shutil

import numpy as np
import tifffile
from harness import job_parser, markdown, processor_name, seconds, verdict, work_folder

TARGET = 5  # times as fast as idiff
CLOSE_TARGET = 2  # times as long as for equal frames
IDIFF_LOOP = (
    'for f in "$1"/*.tif; do idiff -q -fail 0.001 -warn 1 "$f" "reference/${f##*/}" || exit; done'
)


def main() -> None:
    parser = job_parser(__doc__)
    parser.add_argument("--frames", type=int, default=200)
    options = parser.parse_args()
    rng = np.random.default_rng(1)
    rows, ours = [], {}
    with work_folder(options) as folder:
        for name in ("reference", "equal", "close"):
            (folder / name).mkdir()
        for index in range(options.frames):
            frame = rng.random((2048, 2048), np.float32)
            tifffile.imwrite(folder / f"reference/{index}.tif", frame)
            tifffile.imwrite(folder / f"equal/{index}.tif", frame)
            tifffile.imwrite(folder / f"close/{index}.tif", frame * np.float32(1.0001))
        for name, label in (("equal", "Equal"), ("close", "Every sample off, within tolerance")):
            command = [options.gpuimg, "compare", "-q", "--atol", "0.001", name, "reference"]
            ours[name] = seconds(command, folder)
            rows.append([label, f"{ours[name]:.2f}", "not installed", ""])
            if shutil.which("idiff"):
                theirs = seconds(["bash", "-c", IDIFF_LOOP, "loop", name], folder, runs=1)
                speed_up = theirs / ours[name]
                rows[-1][2:] = f"{theirs:.1f}", f"{speed_up:.1f}x: {verdict(speed_up >= TARGET)}"
    print(f"{processor_name()}, {options.frames} float32 frames of 2048 x 2048, seconds.\n")
    print(markdown(["Frames", "gpuimg", "idiff", f"Speed-up, target {TARGET}x"], rows))
    ratio = ours["close"] / ours["equal"]
    print(
        f"\nClose over equal: {ratio:.2f}, at most {CLOSE_TARGET}: {verdict(ratio <= CLOSE_TARGET)}"
    )


if __name__ == "__main__":
    main()
