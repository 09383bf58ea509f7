"""The whole jobs and their targets. A job is one entry of JOBS."""

from dataclasses import dataclass
from typing import Literal

SCRIPTS = ("opencv", "cupy")


@dataclass(frozen=True)
class Target:
    """Holds `subject` against the fastest of `rivals`, on a machine with or without a GPU."""

    text: str
    rivals: tuple[str, ...]
    factor: float
    kind: Literal["as fast as", "the time of"] = "as fast as"
    subject: str = "auto"
    with_gpu: bool = True
    rival_job: str | None = None
    without_startup: bool = False


@dataclass(frozen=True)
class Job:
    title: str
    frames: int
    steps: str  # The pipeline between loading `raw` and saving.
    peer_work: str | None  # What the scripts in peers/ call the same steps.
    targets: tuple[Target, ...]
    reduces: bool = False

    def outputs(self, frames: int) -> int:
        return 1 if self.reduces else frames

    def pipeline(self) -> str:
        name = "stack" if self.reduces else "{stem}"
        return f"[raw]\nop = load\npath = ${{frames}}\n{self.steps}[save]\npath = out/{name}.tif\n"


FORMULA = """\
[dark]
op = load
path = dark.tif
[gain]
op = load
path = gain.tif
[expr]
expr = (raw - dark) / gain
"""
BOXCAR = FORMULA + "[boxcar]\nsize = 5\n"

EVERY_JOB = Target("the better single device", ("cpu", "cuda"), 1.2, "the time of")

JOBS = {
    "one": Job(
        "(raw - dark) / gain, boxcar 5",
        frames=1,
        steps=BOXCAR,
        peer_work="boxcar",
        targets=(Target("the faster script", SCRIPTS, 10),),
    ),
    "light": Job(
        "(raw - dark) / gain, boxcar 5",
        frames=512,
        steps=BOXCAR,
        peer_work="boxcar",
        targets=(
            Target("the file floor", ("floor",), 1.5, "the time of"),
            Target("the faster script", SCRIPTS, 4),
            Target("the CuPy script", ("cupy",), 3.5, subject="cuda"),
            Target(
                "the OpenCV script without its start-up",
                ("opencv",),
                2,
                with_gpu=False,
                without_startup=True,
            ),
        ),
    ),
    "heavy": Job(
        "(raw - dark) / gain, median 5, gaussian sigma 8",
        frames=512,
        steps=FORMULA + "[median]\nsize = 5\n[gaussian]\nsigma = 8\n",
        peer_work="median_gaussian",
        targets=(Target("the faster script", SCRIPTS, 4),),
    ),
    "stack": Job(
        "median stack",
        frames=128,
        steps="[stack]\nmethod = median\n",
        peer_work="stack_median",
        targets=(Target("the faster script", SCRIPTS, 4),),
        reduces=True,
    ),
    "clipped": Job(
        "sigma-clipped stack",
        frames=128,
        steps="[stack]\nmethod = sigma_clip\n",
        peer_work=None,
        targets=(Target("the median stack", ("auto",), 2, "the time of", rival_job="stack"),),
        reduces=True,
    ),
}
