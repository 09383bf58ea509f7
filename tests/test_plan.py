"""`plan` shows what a run would do, and does none of it."""

import itertools
import json
import os
import re
from pathlib import Path

import numpy as np
import pytest
from support import ROOT, load, save, step, write


@pytest.fixture(autouse=True)
def frames(tmp_path):
    for index in range(3):
        write(tmp_path / f"in/f{index}.tif", np.ones((20, 30)))


def in_place(count):
    blurs = (step(f"blur{n}", "boxcar", "image", out="image", size=3) for n in range(count))
    return load("image", "in") + "".join(blurs) + save("image", "out/{stem}.tif")


def planned_steps(plan):
    return [each for one in plan["passes"] for stage in one["stages"] for each in stage["steps"]]


@pytest.mark.parametrize("count", [1, 2, 5])
def test_steps_in_place_take_turns_on_two_buffers(pipeline, count):
    plan = json.loads(pipeline(in_place(count), "--json", command="plan").stdout)
    blurs = [each for each in planned_steps(plan) if each["kernel"] == "boxcar"]
    assert [blur["step"] for blur in blurs] == [f"blur{n}" for n in range(count)]
    for blur in blurs:
        assert blur["writes"] not in blur["reads"]
    for first, second in itertools.pairwise(blurs):
        assert second["reads"] == [first["writes"]]
    assert len({name for blur in blurs for name in (*blur["reads"], blur["writes"])}) == 2


def test_a_reduction_that_feeds_its_own_series_takes_two_passes(pipeline):
    text = load("raw", "in") + step("total", "accumulate") + step("sum", "add", "raw, total")
    plan = json.loads(pipeline(text + save("sum"), "--json", command="plan").stdout)
    assert len(plan["passes"]) == 2


def test_plan_names_steps_and_outputs_but_writes_nothing(pipeline, tmp_path):
    shown = pipeline(in_place(2), command="plan").stdout
    for word in ("blur0", "blur1", "out/"):
        assert word in shown
    assert sorted(path.name for path in tmp_path.iterdir()) == ["in", "pipeline.ini"]


@pytest.mark.parametrize(
    ("old", "new", "code"),
    [("size = 3", "size = 0", 2), ("path = in", "path = absent", 3), ("out/", "in/", 2)],
)
def test_plan_refuses_what_run_refuses(pipeline, old, new, code):
    text = in_place(1).replace(old, new)
    assert pipeline(text, command="plan", code=code).stderr == pipeline(text, code=code).stderr


@pytest.mark.parametrize("path", sorted((ROOT / "pipelines").glob("*.ini")), ids=lambda p: p.stem)
def test_shipped_pipelines_keep_their_plans(gpuimg, tmp_path, path):
    """After a deliberate change, GPUIMG_UPDATE_PLANS=1 rewrites the files in tests/plans."""
    for folder in ("pipelines", "testdata"):
        (tmp_path / folder).symlink_to(ROOT / folder)
    shown = gpuimg("plan", f"pipelines/{path.name}", "-j", 1, "--memory", "1G").stdout
    shown = re.sub(r" +\n", "\n", shown)
    golden = Path(__file__).parent / "plans" / f"{path.stem}.txt"
    if os.environ.get("GPUIMG_UPDATE_PLANS"):
        golden.write_text(shown)
    assert shown == golden.read_text()
