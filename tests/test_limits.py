"""Runs under limits of memory and time, and on inputs that change."""

import os
import re
import signal
import subprocess
import sys
import time

import numpy as np
import pytest
from conftest import BINARY
from support import files_in, hidden_parts, load, noise, read, save, step, warnings_of, write


def test_an_input_overwritten_in_place(paused, tmp_path):
    write(tmp_path / "a.tif", np.zeros((600, 600)))
    os.utime(tmp_path / "a.tif", (0, 0))
    job = load("a") + step("b", "boxcar", "a", size=3) + save("b")
    with paused(job, "write:2", "-j1", "--memory=1M", code=3) as run:
        write(tmp_path / "a.tif", np.ones((600, 600)))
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


@pytest.fixture(scope="module")
def large_frames(tmp_path_factory):
    folder = tmp_path_factory.mktemp("large")
    write(folder / "a.tif", np.tile(noise(1, (600, 600)), (10, 10)))
    write(folder / "k.tif", noise(2, (401, 401)))
    return folder


SLOW_STEPS = {
    "gaussian": {"sigma": 1000, "nan": "omit"},
    "convolve": {"kernel": "k"},
    "median": {"size": 63, "repeat": 9},
    "deviation": {"size": 1023, "repeat": 100},
    "maximum": {"size": 1023, "repeat": 1000},
    "deconvolve": {"sigma": 20, "iterations": 1000},
    "label": {"split": 0.5},
}


@pytest.mark.large
@pytest.mark.parametrize("op", SLOW_STEPS)
def test_a_signal_stops_a_slow_kernel(tmp_path, large_frames, op):
    """The work that follows the signal is counted in processor time, which a busy host spares."""
    job = load("a", large_frames / "a.tif") + load("k", large_frames / "k.tif")
    job += step("b", op, "a", **SLOW_STEPS[op]) + save("b") + save("k")
    (tmp_path / "p.ini").write_text(job)
    run = subprocess.Popen([BINARY, "run", "p.ini", "--device=cpu", "-j1"], cwd=tmp_path)
    while cpu_seconds(run.pid) < 0.7:
        time.sleep(0.02)
        assert run.poll() is None
    before = cpu_seconds(run.pid)
    run.terminate()
    _, status, usage = os.wait4(run.pid, 0)
    run.returncode = os.waitstatus_to_exitcode(status)
    assert run.returncode == -signal.SIGTERM
    assert usage.ru_utime + usage.ru_stime - before < 1
    assert hidden_parts(tmp_path) == []


@pytest.mark.parametrize(
    "keys",
    [
        {"op": "boxcar", "size": 31},
        {"op": "gaussian", "sigma": 20},
        {"op": "stack", "method": "median"},
        {"op": "rotate", "angle": 90},
    ],
)
def test_the_first_advice_on_memory_is_enough(pipeline, tmp_path, device, keys):
    write(tmp_path / "a.tif", noise(1, (3, 70, 500)))
    job = load("a") + step("b", source="a", **keys) + save("b")
    advice = pipeline(job, *device, "--memory=1K", code=4).stderr
    assert "1K of memory is too little" in advice
    pipeline(job, *device, "--memory", re.search(r"needs --memory (\S+)", advice)[1])


@pytest.mark.skipif(not os.path.ismount("/dev/shm"), reason="no RAM disk")
def test_scratch_on_a_ram_disk(pipeline, tmp_path):
    write(tmp_path / "a.tif", noise(1, (1500, 1500)))
    job = load("a") + step("b", "rotate", "a", angle=90) + save("b")
    (warning,) = warnings_of(pipeline(job, "--scratch=/dev/shm", "--memory=4M"))
    assert "/dev/shm is a RAM disk" in warning
    assert not warnings_of(pipeline(job, "--scratch=/dev/shm"))


@pytest.mark.large
@pytest.mark.parametrize("limit", ["-v 300000", "-v 120000", "-d 100000"])
def test_many_threads_under_a_limit_on_addresses(tmp_path, limit):
    write(tmp_path / "a.tif", np.ones((6000, 6000)), "uint16")
    (tmp_path / "p.ini").write_text(load("a") + step("b", "boxcar", "a", size=5) + save("b"))
    command = f'ulimit {limit} && exec "$0" run p.ini --device=cpu -j16'
    for _ in range(3):
        subprocess.run(["sh", "-c", command, BINARY], cwd=tmp_path, check=True)
    assert (read(tmp_path / "out/b.tif") == 1).all()


def peak_bytes(command, folder):
    """A child starts with its parent's peak, so a small interpreter stands between."""
    script = "import os, sys; pid = os.posix_spawn(sys.argv[1], sys.argv[1:], os.environ); "
    script += "_, status, usage = os.wait4(pid, 0); print(status, usage.ru_maxrss)"
    status, kib = subprocess.check_output(
        [sys.executable, "-S", "-c", script, *command], cwd=folder
    ).split()
    assert int(status) == 0
    return int(kib) << 10


@pytest.mark.large
@pytest.mark.parametrize("path", ["h.csv", "h.svg", "{stem}.csv"])
def test_a_large_histogram_stays_within_the_cap(tmp_path, path):
    for index in range(20):
        write(tmp_path / f"in/f{index}.tif", noise(index, (300, 300)))
    job = load("a", "in") + step("h", "histogram", "a", path=path, bins=65536)
    (tmp_path / "p.ini").write_text(job)
    command = [BINARY, "run", "p.ini", "--device=cpu", "--memory=24M", "-j16"]
    assert peak_bytes(command, tmp_path) <= 24 << 20
