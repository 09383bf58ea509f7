"""Runs under limits of memory and time, and on inputs that change."""

import os
import signal
import subprocess
import time

import numpy as np
import pytest
from conftest import BINARY
from support import files_in, hidden_parts, load, noise, read, save, step, write


def test_an_input_overwritten_in_place(paused, tmp_path):
    write(tmp_path / "a.tif", np.zeros((600, 600)))
    os.utime(tmp_path / "a.tif", (0, 0))
    job = load("a") + step("b", "boxcar", "a", size=3) + save("b")
    with paused(job, "write:2", "-j1", "--memory=1M", code=3) as run:
        with (tmp_path / "a.tif").open("r+b") as file:
            file.seek(-4000, os.SEEK_END)
            file.write(np.ones(100, np.float32).tobytes())
    assert "a.tif: the file changed" in run.log
    assert files_in(tmp_path / "out") == []


def test_slices_of_a_slow_kernel_join_up(pipeline, tmp_path, device):
    """The kernel is mostly zeros, so it is only thought to be slow."""
    image, weights = noise(1, (40, 300)), np.zeros((1001, 1001))
    weights[501, 500] = 1
    write(tmp_path / "a.tif", image)
    write(tmp_path / "k.tif", weights)
    job = step("b", "convolve", "a", kernel="k", border="wrap")
    pipeline(load("a") + load("k") + job + save("b"), "-j1", *device)
    np.testing.assert_array_equal(read(tmp_path / "out/b.tif"), np.roll(image, 1, axis=0))


def cpu_seconds(pid):
    with open(f"/proc/{pid}/stat") as file:
        ticks = file.read().rpartition(") ")[2].split()[11:13]
    return sum(map(int, ticks)) / os.sysconf("SC_CLK_TCK")


@pytest.mark.large
@pytest.mark.parametrize(
    "keys",
    [
        {"op": "gaussian", "sigma": 1000, "nan": "omit"},
        {"op": "convolve", "kernel": "k"},
        {"op": "median", "size": 101},
    ],
)
def test_a_signal_stops_a_slow_kernel(tmp_path, keys):
    """The work that follows the signal is counted in processor time, which a busy host spares."""
    write(tmp_path / "a.tif", noise(1, (6000, 6000)))
    write(tmp_path / "k.tif", noise(2, (401, 401)))
    job = load("a") + load("k") + step("b", source="a", **keys) + save("b") + save("k")
    (tmp_path / "p.ini").write_text(job)
    run = subprocess.Popen([BINARY, "run", "p.ini", "--device=cpu", "-j1"], cwd=tmp_path)
    while cpu_seconds(run.pid) < 1:
        time.sleep(0.05)
    before = cpu_seconds(run.pid)
    run.terminate()
    _, status, usage = os.wait4(run.pid, 0)
    run.returncode = os.waitstatus_to_exitcode(status)
    assert run.returncode == -signal.SIGTERM
    assert usage.ru_utime + usage.ru_stime - before < 1
    assert hidden_parts(tmp_path) == []
