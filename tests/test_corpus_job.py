"""The main job on real images: add, accumulate, and two boxcars in place."""

import numpy as np
from support import (
    BOXCAR_BOUND,
    assert_within,
    file_hashes,
    load,
    read,
    read_pages,
    save,
    scipy_boxcar,
    step,
)

FILES = {
    "nuclei": "stardist_nuclei.tif",
    "stars": "tetra3_star_field.tif",
    "cells": "bbbc022_cells_hyperstack.tif",
}
# Frames of different channels must not be summed, so each page of the hyperstack is a job.
JOBS = [("nuclei", 0), ("stars", 0), ("cells", 0), ("cells", 1), ("cells", 2)]


def job_steps(name, path, page):
    return (
        load(f"{name}_raw", path, frames=f"{page}:{page + 1}")
        + load(name, path, frames=page)
        + step(f"{name}_lifted", "add", f"{name}_raw, {name}_raw, 0.5")
        + step(f"{name}_grow", "accumulate", f"{name}_lifted", into=name, weight=0.5)
        + step(f"{name}_first", "boxcar", name, out=name, size=5)
        + step(f"{name}_second", "boxcar", name, out=name, size="31x8", border="mirror")
        + save(name)
    )


def test_real_images_match_scipy_and_the_cpu(pipeline, corpus, tmp_path, device):
    jobs = {f"job{n}": (corpus / "tiff" / FILES[name], p) for n, (name, p) in enumerate(JOBS)}
    text = "".join(job_steps(name, *job) for name, job in jobs.items())
    pipeline(text, "-j", 1, env={"GPUIMG_SIMD": "base"})
    (tmp_path / "out").rename(tmp_path / "cpu")
    pipeline(text, *device)
    assert file_hashes(tmp_path / "out") == file_hashes(tmp_path / "cpu")

    for name, (path, page) in jobs.items():
        raw = read_pages(path)[page].astype(np.float64)
        total = raw + 0.5 * (raw + raw + 0.5)
        exact = scipy_boxcar(scipy_boxcar(total, (5, 5)), (31, 8), "mirror")
        assert_within(read(tmp_path / f"out/{name}.tif"), exact, 2 * BOXCAR_BOUND * exact, name)
