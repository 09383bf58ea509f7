#!/usr/bin/env python3
"""Times whole jobs beside the file floor, tifffile scripts and a vips loop, and prints Markdown.

Exits 1 if a contestant fails or the outputs disagree. chart.py draws the file that --json writes.
"""

import argparse
import json
import shutil
from dataclasses import asdict, replace
from importlib.util import find_spec
from pathlib import Path

from contest import LABELS, SAMPLED_OUTPUTS, TOLERANCE, Contest, Referee, Result, takes_part
from frames import FLOAT_BYTES, RAW_BYTES, SIDE, make_frames
from harness import (
    THREADS,
    gpu_name,
    job_parser,
    markdown,
    markdown_row,
    names_among,
    positive,
    processor_name,
    require_room,
    verdict,
    work_folder,
)
from job_table import EVERY_JOB, JOBS, Job, Target

Results = dict[str, dict[str, Result]]
COLUMNS = ["Contestant", "Seconds", "Without start-up", "Runs", "Outputs"]


def parse_options() -> argparse.Namespace:
    parser = job_parser(__doc__)
    add = parser.add_argument
    add("--jobs", type=names_among(JOBS), default="one,light", help=f"of {','.join(JOBS)}")
    add("--contestants", type=names_among(LABELS), default=list(LABELS), help=",".join(LABELS))
    add("--frames", type=positive, help="at most this many frames in a job")
    add("--runs", type=positive, default=3, help="of gpuimg and the floor; short jobs get more")
    add("--peer-runs", type=positive, default=1, help="of the scripts and vips")
    add("--timeout", type=positive, default=300, help="seconds after which a run has failed")
    add("--prime", action="store_true", help="fill and empty the output folder before each run")
    add("--idle", action="store_true", help="leave the GPU idle before each run, not just used")
    add("--json", type=Path, metavar="FILE", help="also write the results there")
    return parser.parse_args()


def present(names: list[str], gpu: str | None) -> list[str]:
    needs = [
        ("cuda", "a GPU", gpu),
        ("cupy", "a GPU and CuPy", gpu and find_spec("cupy")),
        ("opencv", "OpenCV", find_spec("cv2")),
        ("vips", "vips", shutil.which("vips")),
    ]
    absent = {name: need for name, need, found in needs if name in names and not found}
    for name, need in absent.items():
        print(f"Left out: {LABELS[name]}, which needs {need}.")
    return [name for name in names if name not in absent]


def result_cells(result: Result) -> list[str]:
    times = ["" if s is None else f"{s:.3f}" for s in (result.seconds, result.without_startup)]
    return [result.label, *times, str(len(result.runs)), result.note]


def target_cells(target: Target, job: str, results: Results) -> list[str]:
    at_most = target.kind == "the time of"
    text = f"{'at most ' if at_most else ''}{target.factor:g} times {target.kind} {target.text}"
    start = [job, LABELS[target.subject], text]
    missing = Result("")
    ours = results[job].get(target.subject, missing).seconds
    rivals = [results.get(target.rival_job or job, {}).get(name, missing) for name in target.rivals]
    times = [rival.without_startup if target.without_startup else rival.seconds for rival in rivals]
    if ours is None or None in times:
        return [*start, "", "not measured"]
    theirs = min(filter(None, times))
    ratio = ours / theirs if at_most else theirs / ours
    met = ratio <= target.factor if at_most else ratio >= target.factor
    return [*start, f"{ratio:.2f}", verdict(met)]


def print_targets(results: Results, has_gpu: bool) -> None:
    rows = [
        target_cells(target, name, results)
        for name in results
        for target in (*JOBS[name].targets, EVERY_JOB)
        if target.with_gpu == has_gpu
    ]
    if rows:
        print("\n" + markdown(["Job", "Contestant", "Target", "Measured", "Verdict"], rows))


def heading(job: Job) -> str:
    return f"{job.frames} frame{'s' if job.frames > 1 else ''}: {job.title}"


def write_json(path: Path, machine: str, jobs: dict[str, Job], results: Results) -> None:
    entries = [
        {
            "name": name,
            "heading": heading(jobs[name]),
            "results": {contestant: asdict(result) for contestant, result in found.items()},
        }
        for name, found in results.items()
    ]
    path.write_text(json.dumps({"machine": machine, "jobs": entries}, indent=2) + "\n")


def main() -> None:
    options = parse_options()
    jobs = {name: JOBS[name] for name in options.jobs}
    if options.frames:
        jobs = {name: replace(j, frames=min(j.frames, options.frames)) for name, j in jobs.items()}
    frames = max(job.frames for job in jobs.values())
    outputs = max(job.outputs(job.frames) for job in jobs.values())
    gpu = gpu_name(options.gpuimg)
    machine = f"{f'{gpu} and ' if gpu else ''}{THREADS} threads of {processor_name()}"
    results: Results = {}
    with work_folder(options) as folder:
        # Beside the outputs lie the two masters, and two intermediates for each vips.
        require_room(folder, frames * RAW_BYTES + (outputs + 2 + 2 * THREADS) * FLOAT_BYTES)
        print(f"{machine}.\n{SIDE} x {SIDE} uint16 TIFFs in, float32 out; whole process, median.")
        print(
            f"Up to {SAMPLED_OUTPUTS} outputs are compared, a peer's to a relative {TOLERANCE:g}."
        )
        contestants = present(options.contestants, gpu)
        make_frames(folder, frames)
        contest = Contest(options, folder, has_gpu=gpu is not None)
        for name, job in jobs.items():
            print(f"\n**{name}**, {heading(job)}\n\n{markdown(COLUMNS, [])}", flush=True)
            results[name], referee = {}, Referee()
            entrants = [each for each in contestants if takes_part(each, job)]
            contest.take_turns(entrants, job)
            for contestant in entrants:
                result = results[name][contestant] = contest.measure(contestant, job, referee)
                print(markdown_row(result_cells(result)), flush=True)
                if options.json:
                    write_json(options.json, machine, jobs, results)
        print_targets(results, gpu is not None)
    if any(result.seconds is None for found in results.values() for result in found.values()):
        raise SystemExit(1)


if __name__ == "__main__":
    main()
