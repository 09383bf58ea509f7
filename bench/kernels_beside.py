#!/usr/bin/env python3
"""Times the kernels beside those of another gpuimg, such as the last release, and prints Markdown.

The binaries take turns, and each kernel's best median counts.
"""

import argparse
import os

from harness import argument_parser, markdown, positive, run_gpuimg, verdict

TARGET = 1.05  # times the other binary


def main() -> None:
    parser = argument_parser(__doc__)
    parser.add_argument("beside", type=os.path.abspath, help="the other binary")
    parser.add_argument("--device", choices=("cpu", "cuda"), default="cpu")
    parser.add_argument("--runs", type=positive, default=3)
    options = parser.parse_args()

    best: dict[str, dict[tuple[str, str], float]] = {options.gpuimg: {}, options.beside: {}}
    for _ in range(options.runs):
        for binary, times in best.items():
            report = run_gpuimg(
                argparse.Namespace(**vars(options) | {"gpuimg": binary}), options.device
            )
            for result in (result for result in report.results if result["status"] == "ok"):
                key, ms = (result["kernel"], result["variant"]), result["median_ms"]
                times[key] = min(ms, times.get(key, ms))

    ours, theirs = best[options.gpuimg], best[options.beside]
    ratios = {key: ours[key] / theirs[key] for key in theirs if key in ours}
    rows = [
        [*key, f"{ours[key]:.3f}", f"{theirs[key]:.3f}", f"{ratio:.2f}", verdict(ratio <= TARGET)]
        for key, ratio in ratios.items()
    ]
    print(f"{report.name}, {report.width} x {report.height} float32, ms.\n")
    print(markdown(["Kernel", "Variant", "This", "Other", "Ratio", f"At most {TARGET}"], rows))


if __name__ == "__main__":
    main()
