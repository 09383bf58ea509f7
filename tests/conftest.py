"""Fixtures for the black-box tests.

GPUIMG              the binary under test, by default build/gpuimg
GPUIMG_CORPUS       a folder of real files; tests that need it are skipped without it
GPUIMG_REQUIRE_GPU  1 makes a missing GPU a failure, not a skip
"""

import os
import subprocess
import textwrap
from pathlib import Path

import numpy as np
import pytest
import tifffile

ROOT = Path(__file__).resolve().parent.parent
BINARY = Path(os.environ.get("GPUIMG", ROOT / "build" / "gpuimg")).resolve()
DEVICES = {
    "cpu": ("--device", "cpu"),
    "cuda-texture": ("--device", "cuda", "--reads", "texture"),
    "cuda-global": ("--device", "cuda", "--reads", "global"),
}
EXIT_NO_DEVICE = 4


def launch(folder, *args, code=0, stdin="", env=None, timeout=300, **options):
    # Starting CUDA is slow, so only the tests that ask for the GPU get it.
    environment = {**os.environ, "GPUIMG_DEVICE": "cpu", **(env or {})}
    done = subprocess.run(
        [BINARY, *map(str, args)],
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
    """
    return lambda *args, **options: launch(tmp_path, *args, **options)


@pytest.fixture
def pipeline(gpuimg, tmp_path):
    """pipeline(text, *args, command="run", ...) runs `text` as tmp_path/pipeline.ini."""

    def run(text, *args, command="run", **options):
        (tmp_path / "pipeline.ini").write_text(textwrap.dedent(text).lstrip("\n"), "utf-8")
        return gpuimg(command, "pipeline.ini", *args, **options)

    return run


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
    if request.param != "cpu":
        request.getfixturevalue("gpu")
    return DEVICES[request.param]


@pytest.fixture(scope="session")
def corpus():
    """The folder that GPUIMG_CORPUS names."""
    if not os.environ.get("GPUIMG_CORPUS"):
        pytest.skip("GPUIMG_CORPUS is not set")
    return Path(os.environ["GPUIMG_CORPUS"]).resolve(strict=True)
