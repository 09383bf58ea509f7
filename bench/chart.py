#!/usr/bin/env python3
"""Draws the results of `jobs.py --json` as an SVG bar chart."""

import argparse
import json
from html import escape
from pathlib import Path
from typing import Any

WIDTH, MARGIN, ROW, BAR_HEIGHT = 720, 16, 22, 14
BAR_LEFT, LONGEST_BAR = 236, 410
# The chart has its own background, since an image cannot know the colour of its page.
STYLE = """
text { font: 13px system-ui, sans-serif; fill: #1f2328 }
.page { fill: #fff; stroke: #d1d9e0 }
.strong { font-weight: 600 }
.faint { fill: #59636e; font-size: 12px }
.ours { fill: #1f77d0 }
.peer { fill: #9aa4af }
.floor { fill: none; stroke: #8a949f }
@media (prefers-color-scheme: dark) {
  text { fill: #e6edf3 }
  .page { fill: #0d1117; stroke: #3d444d }
  .faint { fill: #9198a1 }
  .ours { fill: #4493f8 }
  .peer { fill: #656c76 }
}
"""
BAR_STYLES = {"floor": "floor", "auto": "ours", "cpu": "ours", "cuda": "ours"}


def text(x: float, y: int, words: str, style: str = "", anchor: str = "start") -> str:
    place = f'x="{x:.0f}" y="{y}" text-anchor="{anchor}"'
    return f'<text {place} class="{style}">{escape(words)}</text>'


def bar(y: int, name: str, result: dict[str, Any], slowest: float) -> list[str]:
    seconds = result["seconds"]
    length = max(1, LONGEST_BAR * seconds / slowest)
    weight = "strong" if name == "auto" else ""
    place = f'x="{BAR_LEFT}" y="{y - BAR_HEIGHT + 2}" width="{length:.1f}" height="{BAR_HEIGHT}"'
    figure = f"{seconds * 1e3:.0f} ms" if seconds < 0.1 else f"{seconds:.2f} s"
    return [
        text(BAR_LEFT - 8, y, result["label"], weight, "end"),
        f'<rect {place} rx="2" class="{BAR_STYLES.get(name, "peer")}"/>',
        text(BAR_LEFT + length + 6, y, figure, weight),
    ]


def draw(report: dict[str, Any]) -> str:
    shapes = []
    y = MARGIN + 12
    for job in report["jobs"]:
        timed = {name: result for name, result in job["results"].items() if result["seconds"]}
        if not timed:
            continue
        shapes.append(text(MARGIN, y, job["heading"], "strong"))
        slowest = max(result["seconds"] for result in timed.values())
        for name, result in timed.items():
            y += ROW
            shapes += bar(y, name, result, slowest)
        y += ROW + 14
    caption = "Time of the whole process; shorter is better. Each job has its own scale."
    shapes += [
        text(MARGIN, y - 4, caption, "faint"),
        text(MARGIN, y + 13, report["machine"], "faint"),
    ]
    height = y + 13 + MARGIN
    size = f'width="{WIDTH}" height="{height}" viewBox="0 0 {WIDTH} {height}"'
    return "\n".join(
        [
            f'<svg xmlns="http://www.w3.org/2000/svg" {size} role="img">',
            "<title>Times of whole jobs, for gpuimg and its peers</title>",
            f"<style>{STYLE}</style>",
            f'<rect x=".5" y=".5" width="{WIDTH - 1}" height="{height - 1}" rx="6" class="page"/>',
            *shapes,
            "</svg>\n",
        ]
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("results", type=Path, help="the JSON to read")
    parser.add_argument("chart", type=Path, help="the SVG to write")
    options = parser.parse_args()
    options.chart.write_text(draw(json.loads(options.results.read_text())))


if __name__ == "__main__":
    main()
