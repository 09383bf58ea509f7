"""Other projects' files, which lie in formats/ beside the corpus."""

import csv

import numpy as np
import pytest
from support import load, pixel_hash, read_pages, save


@pytest.mark.parametrize("kind", ["fits", "hdf5", "jpeg", "mrc", "zarr"])
def test_every_file_has_its_pixels(pipeline, tmp_path, corpus, kind):
    folder = corpus.parent / "formats"
    if not folder.is_dir():
        pytest.skip(f"{folder} is missing")
    with (folder / "expected.tsv").open() as table:
        rows = [r for r in csv.DictReader(table, delimiter="\t") if r["file"].startswith(kind)]
    assert rows
    text = ""
    for i, row in enumerate(rows):
        keys = {"dataset": row["dataset"]} if row["dataset"] else {}
        text += load(f"a{i}", folder / row["file"], **keys) + save(f"a{i}")
    pipeline(text)
    for i, row in enumerate(rows):
        pages = np.array([np.atleast_3d(page) for page in read_pages(tmp_path / f"out/a{i}.tif")])
        pages = np.moveaxis(pages, 3, 1)
        assert pages.shape == tuple(int(row[k]) for k in ("frames", "channels", "height", "width"))
        assert pixel_hash(pages) == row["sha256"], row["file"]
