"""Fixtures for the black-box tests.

GPUIMG              the binary under test, by default build/gpuimg; gpuimg-rigged lies beside it
GPUIMG_CORPUS       a folder of real files; tests that need it are skipped without it
GPUIMG_REQUIRE_GPU  1 makes a missing GPU a failure, not a skip
"""

import contextlib
import os
import signal
import subprocess
import textwrap
from pathlib import Path

import numpy as np
import pytest
import tifffile
from support import ROOT, case_steps, read

BINARY = Path(os.environ.get("GPUIMG", ROOT / "build" / "gpuimg")).resolve()
RIGGED = BINARY.with_name("gpuimg-rigged")
# AddressSanitizer reserves terabytes of addresses, and adds to the resident memory.
IS_SANITIZED = BINARY.exists() and b"__asan_init" in BINARY.read_bytes()
PRETEND = "--device=cuda:0"  # this spelling gets the rigged build, with its pretend GPU
DEVICES = {
    "cpu": ("--device", "cpu"),
    "pretend": (PRETEND,),
    "cuda-texture": ("--device", "cuda", "--reads", "texture"),
    "cuda-global": ("--device", "cuda", "--reads", "global"),
}
EXIT_NO_DEVICE = 4

# A background job inherits these as ignored, and gpuimg would rightly leave them so.
for ignored in (signal.SIGINT, signal.SIGHUP):
    if signal.getsignal(ignored) == signal.SIG_IGN:
        signal.signal(ignored, lambda *_: None)


def launch(folder, *args, code=0, stdin="", env=None, fault=None, timeout=300, **options):
    # Starting CUDA is slow, so only the tests that ask for the GPU get it.
    environment = {**os.environ, "GPUIMG_DEVICE": "cpu", "RIG_FAULT": fault, **(env or {})}
    done = subprocess.run(
        [BINARY if fault is None and PRETEND not in args else RIGGED, *map(str, args)],
        cwd=folder,
        input=stdin,
        env={name: value for name, value in environment.items() if value is not None},
        capture_output=True,
        encoding="utf-8",
        errors="surrogateescape",
        timeout=timeout,
        check=False,
        **options,
    )
    if code is not None:
        assert done.returncode == code, f"{done.args}\n{done.stdout}\n{done.stderr}"
    return done


@pytest.fixture
def gpuimg(tmp_path):
    """gpuimg(*args, code=0, stdin="", env=None) runs the binary in tmp_path.

    It asserts the exit code, unless that is None, and returns the CompletedProcess. `env` adds
    variables, or removes those set to None. The device is the CPU unless the arguments name one.
    `fault` runs the rigged build with that RIG_FAULT: see tests/rig/rig.h.
    """
    return lambda *args, **options: launch(tmp_path, *args, **options)


@pytest.fixture
def pipeline(gpuimg, tmp_path):
    """pipeline(text, *args, command="run", ...) runs `text` as tmp_path/pipeline.ini."""

    def run(text, *args, command="run", **options):
        (tmp_path / "pipeline.ini").write_text(textwrap.dedent(text).lstrip("\n"), "utf-8")
        return gpuimg(command, "pipeline.ini", *args, **options)

    return run


@pytest.fixture
def results(pipeline, tmp_path):
    """results(cases, *options) gives the result of each (op, image, keys), from one pipeline."""

    def run(cases, *options):
        pipeline(case_steps(tmp_path, cases), *options)
        return [read(tmp_path / f"out/r{index}.tif") for index in range(len(cases))]

    return run


@pytest.fixture
def paused(tmp_path):
    """`with paused(text, "CALL:N", *args) as run` holds a run there. It ends with the block."""

    @contextlib.contextmanager
    def hold(text, call, *args, code=0):
        (tmp_path / "paused.ini").write_text(text)
        command = [RIGGED, "run", "paused.ini", "--device", "cpu", *map(str, args)]
        env = {**os.environ, "RIG_FAULT": f"{call}:{signal.SIGSTOP}"}
        with subprocess.Popen(command, cwd=tmp_path, env=env, stderr=subprocess.PIPE) as run:
            assert os.WIFSTOPPED(os.waitpid(run.pid, os.WUNTRACED)[1])
            try:
                yield run
            finally:
                run.send_signal(signal.SIGCONT)
                run.log = run.communicate()[1].decode()
        assert run.returncode == code, run.log

    return hold


@pytest.fixture(scope="session")
def gpu_probe(tmp_path_factory):
    """The outcome of one tiny job on the GPU."""
    folder = tmp_path_factory.mktemp("probe")
    tifffile.imwrite(folder / "in.tif", np.ones((2, 2), np.float32))
    text = "[load]\npath = in.tif\n[boxcar]\nsize = 3\n[save]\npath = out.tif\n"
    return launch(folder, "run", "-", "--device", "cuda", stdin=text, code=None)


@pytest.fixture
def gpu(gpu_probe):
    """Skips the test on a machine without a usable GPU."""
    if gpu_probe.returncode == EXIT_NO_DEVICE and os.environ.get("GPUIMG_REQUIRE_GPU") != "1":
        pytest.skip("no GPU")
    assert gpu_probe.returncode == 0, gpu_probe.stderr


@pytest.fixture(params=DEVICES)
def device(request):
    """The options that pick each device in turn: pipeline(text, *device)."""
    if request.param.startswith("cuda"):
        request.getfixturevalue("gpu")
    return DEVICES[request.param]


@pytest.fixture(scope="session")
def corpus():
    """The folder that GPUIMG_CORPUS names."""
    if not os.environ.get("GPUIMG_CORPUS"):
        pytest.skip("GPUIMG_CORPUS is not set")
    return Path(os.environ["GPUIMG_CORPUS"]).resolve(strict=True)
