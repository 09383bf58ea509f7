"""Other programs that read images. A test that needs an absent one is skipped."""

import json
import os
import shutil
import subprocess
from pathlib import Path

import pytest


def tool(name: str, *args: object) -> str:
    """The program's output. It must succeed without a complaint."""
    if not shutil.which(name):
        pytest.skip(f"{name} is not installed")
    env = {**os.environ, "GDAL_PAM_ENABLED": "NO"}
    done = subprocess.run(
        [name, *map(str, args)], capture_output=True, text=True, env=env, check=False
    )
    # libvips remarks on GDAL's nodata tag, whoever wrote it.
    complaints = [line for line in done.stderr.splitlines() if line and "tag 42113" not in line]
    assert (done.returncode, complaints) == (0, []), args
    return done.stdout


def gdalinfo(path: Path, *options: str) -> dict:
    return json.loads(tool("gdalinfo", "-json", *options, path))
