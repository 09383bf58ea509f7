"""Every recipe in pipelines/ against the references that NumPy and SciPy made for it."""

import json

import numpy as np
from support import ROOT, assert_same, files_in, read

RECIPES = sorted((ROOT / "pipelines").glob("*.ini"))
EXPECTED = ROOT / "testdata/expected"


def test_recipes_pass_their_checks(gpuimg, tmp_path, device):
    done = gpuimg("check", *RECIPES, "--json", *device)
    assert "warning" not in done.stderr
    checked = {
        file["reference"].partition("/expected/")[2] for file in json.loads(done.stdout)["files"]
    }
    assert checked == set(files_in(EXPECTED))
    assert {name.split("/")[0] for name in checked} == {recipe.stem for recipe in RECIPES}
    assert files_in(tmp_path) == []


def test_recipes_write_what_they_are_checked_for(gpuimg, tmp_path):
    for recipe in RECIPES:
        gpuimg("run", recipe)
    assert set(files_in(EXPECTED)) <= set(files_in(tmp_path / "out"))


def test_a_changed_size_fails(gpuimg):
    done = gpuimg("check", ROOT / "pipelines/smooth.ini", "size=6", code=1)
    assert done.stdout.count("FAIL") == 6


def test_a_total_across_invocations(gpuimg, tmp_path):
    recipe, total = ROOT / "pipelines/add_to_total.ini", "out/add_to_total/total.tif"
    frames = sorted((ROOT / "testdata/frames").iterdir())
    gpuimg("run", recipe)
    for frame in frames + frames:
        gpuimg("run", recipe, "--resume", f"start={total}", f"frames={frame}")
    expected = read(EXPECTED / "add_to_total/total.tif") + np.sum([read(f) for f in frames], axis=0)
    assert_same(read(tmp_path / total), expected)
