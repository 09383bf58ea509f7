"""Every pipeline in pipelines/ against the references that NumPy and SciPy made for it."""

import json

import numpy as np
from support import ROOT, assert_same, files_in, read

PIPELINES = sorted((ROOT / "pipelines").glob("*.ini"))
EXPECTED = ROOT / "testdata/expected"


def test_pipelines_pass_their_checks(gpuimg, tmp_path, device):
    done = gpuimg("check", *PIPELINES, "--json", *device)
    assert "warning" not in done.stderr
    checked = {
        file["reference"].partition("/expected/")[2] for file in json.loads(done.stdout)["files"]
    }
    assert checked == set(files_in(EXPECTED))
    assert {name.split("/")[0] for name in checked} == {pipeline.stem for pipeline in PIPELINES}
    assert files_in(tmp_path) == []


def test_pipelines_write_what_they_are_checked_for(gpuimg, tmp_path):
    for pipeline in PIPELINES:
        gpuimg("run", pipeline)
    assert set(files_in(EXPECTED)) <= set(files_in(tmp_path / "out"))


def test_a_changed_size_fails(gpuimg):
    done = gpuimg("check", ROOT / "pipelines/smooth.ini", "size=6", code=1)
    assert done.stdout.count("FAIL") == 6


def test_a_total_across_invocations(gpuimg, tmp_path):
    pipeline, total = ROOT / "pipelines/add_to_total.ini", "out/add_to_total/total.tif"
    frames = sorted((ROOT / "testdata/frames").iterdir())
    gpuimg("run", pipeline)
    for frame in frames + frames:
        gpuimg("run", pipeline, "--resume", f"start={total}", f"frames={frame}")
    expected = read(EXPECTED / "add_to_total/total.tif") + np.sum([read(f) for f in frames], axis=0)
    assert_same(read(tmp_path / total), expected)
