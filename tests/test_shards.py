"""--shard: every output has one share, and the shares together give a single run's bytes."""

import json
import os

import numpy as np
import pytest
from support import file_hashes, files_in, load, noise, save, step, write

FRAMES = 11
SMOOTH = load("raw", "in") + step("smooth", "boxcar", size=3) + save("smooth", "${out}/{stem}.tif")
MIXED = (
    SMOOTH
    + step("middle", "stack", "raw", method="median")
    + save("middle", "${out}/middle.tif")
    + step("level", "subtract", "raw, middle")
    + step("recent", "rolling", method="mean", size=3)
    + save("recent", "${out}/recent/{index}.tif")
    + step("table", "stats", "raw", path="${out}/raw.csv")
)


@pytest.fixture(autouse=True)
def frames(tmp_path):
    for index in range(FRAMES):
        write(tmp_path / f"in/f{index}.tif", noise(index, (30, 41)))


def names(*indices):
    return sorted(f"f{index}.tif" for index in indices)


def in_array(task, tasks, step=1):
    facts = {"ID": task, "COUNT": len(tasks), "MIN": min(tasks), "MAX": max(tasks), "STEP": step}
    return {"SLURM_ARRAY_JOB_ID": "7"} | {f"SLURM_ARRAY_TASK_{k}": str(v) for k, v in facts.items()}


def in_step(task, count):
    return {"SLURM_PROCID": str(task), "SLURM_STEP_NUM_TASKS": str(count)}


@pytest.fixture
def slurm_shard(pipeline, tmp_path):
    """Gives the (I, N) that an environment leads to. squeue lists `listed`."""

    def run(env, listed=(), code=0):
        squeue = tmp_path / "bin/squeue"
        squeue.parent.mkdir(exist_ok=True)
        squeue.write_text("#!/bin/sh\n" + "".join(f"echo {task}\n" for task in listed))
        squeue.chmod(0o755)
        outer = {name: None for name in os.environ if name.startswith("SLURM_")}
        env = outer | env | {"PATH": f"{squeue.parent}:{os.environ['PATH']}"}
        done = pipeline(SMOOTH, "out=out", "--shard=slurm", "--report=r.json", env=env, code=code)
        if code:
            return done.stderr
        report = json.loads((tmp_path / "r.json").read_text())
        return report["shard"], report["shard_count"]

    return run


@pytest.mark.parametrize("count", [1, 2, 5, 30])
def test_shares_make_each_file_once(pipeline, tmp_path, count):
    pipeline(MIXED, "out=whole")
    shares = []
    for number in range(1, count + 1):
        pipeline(MIXED, f"out=share{number}", "--shard", f"{number}/{count}")
        shares.append(file_hashes(tmp_path / f"share{number}"))
    pairs = sorted(pair for share in shares for pair in share.items())
    assert pairs == sorted(file_hashes(tmp_path / "whole").items())
    assert max(map(len, shares)) - min(map(len, shares)) <= 1


def test_files_are_dealt_in_turn(pipeline, tmp_path):
    done = pipeline(SMOOTH, "out=out", "--shard=2/4")
    assert files_in(tmp_path / "out") == names(1, 5, 9)
    assert "shard 2 of 4: wrote 3 frames" in done.stderr
    plan = json.loads(pipeline(SMOOTH, "out=o", "--shard=4/4", "--json", command="plan").stdout)
    assert [output["path"] for output in plan["outputs"]] == ["o/f3.tif", "o/f7.tif"]


def test_a_share_reads_only_its_frames(pipeline, tmp_path):
    pipeline(SMOOTH, "out=out", "--shard=2/4", "--report=r.json", "-j1")
    moved = json.loads((tmp_path / "r.json").read_text())["bytes"]
    assert 3 * 2 <= moved / (30 * 41 * 4) < 4 * 2


def test_shares_do_not_shift_under_resume(pipeline, tmp_path):
    pipeline(SMOOTH, "out=out", "--shard=1/3")
    (tmp_path / "out/f3.tif").unlink()
    pipeline(SMOOTH, "out=out", "--shard=2/3", "--resume")
    assert files_in(tmp_path / "out") == names(0, 6, 9, 1, 4, 7, 10)
    assert "1 file in" in pipeline(SMOOTH, "out=out", "--shard=1/3", "--resume").stderr
    assert "8 up to date" in pipeline(SMOOTH, "out=out", "--resume").stderr


def test_a_bad_file_stops_only_its_share(pipeline, tmp_path):
    (tmp_path / "in/f4.tif").write_bytes(b"II*\0")
    assert "f4.tif" not in pipeline(SMOOTH, "out=a", "--shard=1/3").stderr
    assert files_in(tmp_path / "a") == names(0, 3, 6, 9)
    assert pipeline(SMOOTH, "out=b", "--shard=2/3", code=3).stderr.count("f4.tif") == 1
    assert files_in(tmp_path / "b") == []
    pipeline(SMOOTH, "out=b", "--shard=2/3", "-k", code=3)
    assert files_in(tmp_path / "b") == names(1, 7, 10)


def test_a_bad_file_among_stacks_stops_every_share(pipeline, tmp_path):
    write(tmp_path / "in/f0.tif", np.ones((2, 3, 4)))
    (tmp_path / "in/f4.tif").write_bytes(b"II*\0")
    for number in (1, 2, 3):
        assert "f4.tif" in pipeline(SMOOTH, "out=out", f"--shard={number}/3", code=3).stderr


def test_replacing_an_input_is_refused(pipeline, tmp_path):
    before = file_hashes(tmp_path / "in")
    done = pipeline(SMOOTH + "replace_input = true\n", "out=in", "--shard=1/2", code=2)
    assert "--shard cannot replace the input in/f0.tif" in done.stderr
    assert file_hashes(tmp_path / "in") == before


@pytest.mark.parametrize("value", ["0/3", "4/3", "1/0", "1", "1/", "/2", "-1/2", "1/2/3", "1.5/3"])
def test_a_bad_share_is_refused(pipeline, value):
    assert "I from 1 to N" in pipeline(SMOOTH, "out=out", f"--shard={value}", code=2).stderr


@pytest.mark.parametrize(
    ("tasks", "step", "needs_squeue"),
    [
        ([5], 1, False),
        ([0, 1, 2, 3], 1, False),
        ([10, 20, 30, 40], 10, False),
        ([3, 8], 1, False),
        ([1, 2, 9], 1, False),
        ([1, 2, 3, 10], 1, True),
        ([0, 2, 4, 9, 50], 2, True),
    ],
)
def test_array_tasks_take_their_rank(slurm_shard, tasks, step, needs_squeue):
    listed = tasks[::-1] if needs_squeue else ()
    shards = [slurm_shard(in_array(task, tasks, step), listed) for task in tasks]
    assert shards == [(rank + 1, len(tasks)) for rank in range(len(tasks))]


def test_srun_tasks_alone_and_within_an_array(slurm_shard):
    assert slurm_shard(in_step(2, 4)) == (3, 4)
    assert slurm_shard(in_array(4, [2, 4, 6, 8], 2) | in_step(1, 3)) == (5, 12)


def test_a_batch_script_is_one_task_whatever_it_was_allotted(slurm_shard):
    allotted = {"SLURM_PROCID": "0", "SLURM_NTASKS": "4"}
    assert slurm_shard(in_array(1, [0, 1]) | allotted) == (2, 2)
    assert "no task of a job array or of srun" in slurm_shard(allotted, code=2)


def test_an_arrays_variables_in_a_plain_job(slurm_shard):
    inherited = in_array(2, [1, 2, 3]) | {"SLURM_JOB_ID": "99"}
    assert "only inherited" in slurm_shard(inherited, listed=["N/A"], code=2)
    assert slurm_shard(inherited | in_step(1, 2), listed=["N/A"]) == (2, 2)
    assert slurm_shard(inherited, listed=[2]) == (2, 3)


def test_a_doubtful_rank_is_refused(slurm_shard):
    assert "unevenly" in slurm_shard(in_array(3, [1, 2, 3, 10]), listed=[2, 3, 10], code=2)
    assert "unevenly" in slurm_shard(in_array(3, [0, 2, 3, 4, 8], 2), code=2)
    assert "SLURM_ARRAY_TASK_COUNT is not set" in slurm_shard({"SLURM_ARRAY_TASK_ID": "1"}, code=2)
    assert "SLURM_PROCID must be within 0..3" in slurm_shard(in_step(4, 4), code=2)
