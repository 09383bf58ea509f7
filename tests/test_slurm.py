"""--shard slurm and the shipped batch script under a real Slurm. Run by `make test-slurm`."""

import os
import shlex
import shutil
import signal
from pathlib import Path

import pytest
from conftest import BINARY, RIGGED
from manual import Reader, all_needing
from slurm_cluster import running_cluster, wait_for
from support import ROOT, file_hashes, files_in, hidden_parts, noise, write

pytestmark = pytest.mark.slurm

FRAMES = 30
SMOOTH = [BINARY, "run", ROOT / "pipelines/smooth.ini", "frames=scan/frames", "--device=cpu"]
# On its first try, task 2 halts with two outputs made and a third under way.
HALTING_GPUIMG = f"""\
#!/bin/sh
if [ "$SLURM_ARRAY_TASK_ID" = 2 ] && [ -z "$SLURM_RESTART_COUNT" ]; then
    echo "$$ ${{SLURM_ARRAY_JOB_ID}}_2" > halted.new && mv halted.new halted
    export RIG_FAULT=rename:3:{signal.SIGSTOP.value}
fi
exec {shlex.quote(str(RIGGED))} --device cpu -j1 "$@"
"""


@pytest.fixture(scope="module")
def cluster():
    with running_cluster() as running:
        yield running


@pytest.fixture(autouse=True)
def scan(tmp_path):
    for name in ("darks", "flats"):
        shutil.copytree(ROOT / "testdata" / name, tmp_path / "scan" / name)
    for index in range(1, FRAMES + 1):
        write(tmp_path / f"scan/frames/f{index}.tif", 1000 + noise(index, (93, 131)))


def is_stopped(pid):
    return Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2].startswith("T")


def test_an_array_with_a_task_killed_and_requeued(cluster, gpuimg, tmp_path):
    gpuimg("run", ROOT / "pipelines/tomography.ini", "data=scan", "out=single")
    wrapper = tmp_path / "halting"
    wrapper.write_text(HALTING_GPUIMG)
    wrapper.chmod(0o755)
    script = ROOT / "pipelines/calibrate.sbatch"
    cluster.run("sbatch", script, "scan", "out", 4, cwd=tmp_path, GPUIMG=str(wrapper))

    wait_for((tmp_path / "halted").exists, "task 2 to start")
    pid, task = (tmp_path / "halted").read_text().split()
    wait_for(lambda: is_stopped(pid), "task 2 to halt")
    os.kill(int(pid), signal.SIGKILL)
    cluster.drain()
    assert cluster.states()[task] == "FAILED"
    assert 0 < len(files_in(tmp_path / "out/frames")) < FRAMES
    masters = [path.stat().st_mtime_ns for path in sorted(tmp_path.glob("out/masters/*.tif"))]

    write(tmp_path / "scan/frames/f0.tif", noise(0, (93, 131)))  # would move every share by one
    cluster.run("scontrol", "requeue", task)
    cluster.drain()
    assert cluster.states()[task] == "COMPLETED"
    assert file_hashes(tmp_path / "out/frames") == file_hashes(tmp_path / "single")
    assert "2 up to date" in (tmp_path / f"slurm-{task}.out").read_text()
    assert hidden_parts(tmp_path / "out") == []

    cluster.run("sbatch", script, "scan", "out", 1, cwd=tmp_path, GPUIMG=str(wrapper))
    cluster.drain()
    assert len(files_in(tmp_path / "out/frames")) == FRAMES + 1
    assert masters == [p.stat().st_mtime_ns for p in sorted(tmp_path.glob("out/masters/*.tif"))]


@pytest.mark.parametrize(
    ("options", "launcher", "shares"),
    [
        ("--array=0-30:10", "", 4),
        ("--array=1,2,3,10,77", "", 5),
        ("--array=0-1 --ntasks=2", "", 2),
        ("--ntasks=3", "srun", 3),
        ("--array=3,8 --ntasks=2", "srun", 4),
    ],
)
def test_tasks_share_the_files(cluster, gpuimg, tmp_path, options, launcher, shares):
    gpuimg(*SMOOTH[1:], "out=single")
    command = f"{launcher} {shlex.join(map(str, SMOOTH))} out=out --shard slurm"
    cluster.run("sbatch", *options.split(), "--wrap", command, cwd=tmp_path)
    cluster.drain()
    log = "".join(path.read_text() for path in tmp_path.glob("slurm-*.out"))
    assert all(log.count(f"shard {n} of {shares}:") == 1 for n in range(1, shares + 1)), log
    assert file_hashes(tmp_path / "out") == file_hashes(tmp_path / "single")


@pytest.mark.parametrize(
    ("outer", "inner", "shards"),
    [
        ("srun -n4", "--array=1-2 --ntasks=1 --wrap {}", 2),
        ("srun -n4", "--ntasks=1 --wrap {}", 0),
        ("sbatch --array=1-4 --wait", "--wrap {}", 0),
        ("sbatch --array=1-4 --wait", "--ntasks=2 --wrap 'srun '{}", 2),
    ],
)
def test_inherited_variables_are_not_trusted(cluster, tmp_path, outer, inner, shards):
    """One task of the outer job submits the inner one, which makes all files or refuses."""
    command = shlex.quote(f"{shlex.join(map(str, SMOOTH))} out=out --shard slurm")
    script = tmp_path / "submit"
    script.write_text(
        '#!/bin/sh\n[ "${SLURM_ARRAY_TASK_ID:-$SLURM_PROCID}" = 1 ] || exit 0\n'
        f"sbatch {inner.format(command)}\n"
    )
    script.chmod(0o755)
    cluster.run(*outer.split(), script, cwd=tmp_path)
    cluster.drain()
    log = "".join(path.read_text() for path in tmp_path.glob("slurm-*.out"))
    assert log.count(f" of {shards}:") == shards, log
    assert len(files_in(tmp_path / "out")) == (FRAMES if shards else 0)
    assert ("only inherited" in log) == (shards == 0)


def test_the_manuals_examples(cluster, tmp_path):
    reader = Reader(tmp_path, cluster.env)
    for example in all_needing("slurm"):
        reader.follow(example)
    cluster.drain()
    for folder in ("out/smooth", "out/top_hat", "corrected/frames"):
        assert files_in(tmp_path / folder) == files_in(ROOT / "testdata/frames")
