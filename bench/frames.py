"""Lifelike camera frames for the whole jobs, made quickly."""

from pathlib import Path

import numpy as np
import tifffile
from harness import in_threads

SIDE = 2048
RAW_BYTES = SIDE * SIDE * 2
FLOAT_BYTES = SIDE * SIDE * 4
NOISE_SHIFT = 1 << 20


def frame_name(index: int) -> str:
    return f"{index:06}.tif"


def make_frames(folder: Path, count: int) -> None:
    """Writes dark.tif and gain.tif in float32, and raw/ in uint16."""
    rng = np.random.default_rng(1)
    axis = np.linspace(-1, 1, SIDE, dtype=np.float32)
    dark = 100 + 5 * rng.random((SIDE, SIDE), np.float32)
    gain = 1 - 0.15 * (axis**2 + axis[:, None] ** 2) + 0.02 * rng.random((SIDE, SIDE), np.float32)
    scene = 3000 + 1500 * np.sin(23 * axis) * np.cos(17 * axis[:, None])
    tifffile.imwrite(folder / "dark.tif", dark)
    tifffile.imwrite(folder / "gain.tif", gain)

    # Every frame sees one run of noise and cosmic rays, each from its own starting point.
    clean = (scene * gain + dark).astype(np.uint16)
    noise = 500 + 50 * rng.standard_normal(clean.size + NOISE_SHIFT, np.float32)
    noise[rng.integers(noise.size, size=noise.size // 1000)] = 30000
    counts = noise.astype(np.uint16)
    starts = rng.choice(NOISE_SHIFT, count, replace=False)

    def write(index: int) -> None:
        shifted = counts[starts[index] :][: clean.size].reshape(clean.shape)
        tifffile.imwrite(folder / "raw" / frame_name(index), clean + shifted)

    (folder / "raw").mkdir()
    in_threads(write, range(count))


def first_frames(folder: Path, count: int) -> Path:
    """A folder of links to the first raw frames, relative to `folder`."""
    links = Path(f"first{count}")
    if not (folder / links).exists():
        (folder / links).mkdir()
        for name in map(frame_name, range(count)):
            (folder / links / name).hardlink_to(folder / "raw" / name)
    return links
