"""The tables of measure: their memory, their order, and how they pair, resume and fail."""

import json
import re
import shutil
from pathlib import Path

import numpy as np
import pytest
from conftest import IS_SANITIZED
from object_support import blobs, cells, hard_pictures, numbers, scipy_labels, table
from support import ROOT, assert_same, file_hashes, files_in, load, save, step, write


def whole_job(folder, shape=(97, 150), count=5):
    for i in range(count):
        write(folder / f"in/{i}.tif", cells(i, shape) * (i != 2), np.uint16)
    text = load("raw", "in") + step("smooth", "gaussian", sigma=1)
    text += step("mask", "threshold", table="${out}/levels.csv")
    text += step("cells", "label", fill_holes=True, split=0.5) + save("cells", "${out}/{stem}.tif")
    return text + step("m", "measure", "cells", values="raw, smooth", path="${out}/cells.csv")


def test_tables_are_equal_everywhere(pipeline, tmp_path, device):
    text = whole_job(tmp_path)
    pipeline(text, "out=scalar", "-j1", env={"GPUIMG_SIMD": "scalar"})
    assert set(table(tmp_path / "scalar/cells.csv")["index"]) == set("0134")
    for level, threads in (("base", 2), ("avx2", 7), ("avx512", 3)):
        pipeline(text, f"out={level}", f"-j{threads}", *device, env={"GPUIMG_SIMD": level})
        assert file_hashes(tmp_path / level) == file_hashes(tmp_path / "scalar")


def test_resume_sees_a_changed_value_image_or_key(pipeline, tmp_path):
    write(tmp_path / "a.tif", cells(0))
    write(tmp_path / "v.tif", cells(1))
    text = load("v") + load("a") + step("t", "threshold", table="out/t.csv", method="${method}")
    text += step("b", "label") + step("m", "measure", values="v", path="out/m.csv")

    def rewritten(method):
        before = {path: path.stat().st_ino for path in tmp_path.glob("out/*.csv")}
        pipeline(text, "--resume", f"method={method}")
        return {p.name for p in tmp_path.glob("out/*.csv") if p.stat().st_ino != before.get(p)}

    assert rewritten("otsu") == {"m.csv", "t.csv"}
    assert rewritten("otsu") == set()
    write(tmp_path / "v.tif", cells(2), np.uint16)
    assert rewritten("otsu") == {"m.csv"}
    assert rewritten("li") == {"m.csv", "t.csv"}


def test_shards_and_a_bad_frame_among_tables(pipeline, tmp_path):
    for i in range(4):
        write(tmp_path / f"in/{i}.tif", scipy_labels(blobs(i)) / (2 if i == 2 else 1))
    text = load("a", "in") + step("m", "measure", path="out/{stem}.csv")
    codes = [pipeline(text, "-k", "--shard", f"{i}/2", code=None).returncode for i in (1, 2)]
    assert sorted(codes) == [0, 3]
    assert files_in(tmp_path / "out") == ["0.csv", "1.csv", "3.csv"]
    assert numbers(tmp_path / "out/3.csv")["area"].sum() == blobs(3).sum()


def test_too_little_memory_names_a_cap_that_works(pipeline, tmp_path):
    text = whole_job(tmp_path, (400, 500), 1)
    refusal = pipeline(text, "out=small", "--memory", "2M", code=4).stderr
    pipeline(text, "out=small", "--memory", re.findall(r"--memory (\w+)", refusal)[-1])
    pipeline(text, "out=large")
    assert file_hashes(tmp_path / "small") == file_hashes(tmp_path / "large")


def specks(folder, heights, width=500):
    """Chequerboards, whose every other pixel is an object."""
    boards = [hard_pictures(height, width)[2] for height in heights]
    for i, board in enumerate(boards):
        write(folder / f"in/{i}.tif", board, np.uint8)
    return boards, load("a", "in") + step("b", "label", diagonal=False)


@pytest.mark.parametrize("cap", ["32M", "1G"])
def test_crowded_frames_stay_in_order(pipeline, tmp_path, device, cap):
    """Under the small cap, the rows of the tall frames go through the scratch file."""
    boards, text = specks(tmp_path, [300, 1, 200, 310, 2], 700)
    text += step("m", "measure", path="m.csv", columns="index, label, y, x")
    text += step("j", "measure", "b", path="m.json", columns="label")
    pipeline(text, "-j3", "--memory", cap, *device)
    expected = np.vstack(
        [
            np.c_[np.full(board.sum(), i), 1 : board.sum() + 1, np.argwhere(board)]
            for i, board in enumerate(boards)
        ]
    )
    assert_same(np.loadtxt(tmp_path / "m.csv", delimiter=",", skiprows=1), expected)
    rows = json.loads((tmp_path / "m.json").read_text())
    assert [row["label"] for row in rows] == expected[:, 1].tolist()


@pytest.mark.skipif(IS_SANITIZED, reason="a sanitizer adds memory of its own")
def test_a_million_rows_fit_a_small_cap(paused, tmp_path):
    """The rows of one frame alone take 61 MB as numbers, and more as text."""
    _, text = specks(tmp_path, [800, 800, 800], 1000)
    text += step("m", "measure", values="a", path="m.csv")
    with paused(text, "rename:1", "-j2", "--memory", "64M") as run:
        status = Path(f"/proc/{run.pid}/status").read_text()
    assert int(re.search(r"VmHWM:\s*(\d+) kB", status)[1]) < 64 << 10
    with (tmp_path / "m.csv").open("rb") as file:
        assert sum(1 for _ in file) == 1 + 3 * 400_000


def test_crowded_frames_without_scratch_or_disk(pipeline, tmp_path):
    _, text = specks(tmp_path, [300, 300, 300], 700)
    text += step("m", "measure", path="out/m.csv")
    options = ("-j3", "--memory", "32M")
    assert "--scratch" in pipeline(text, *options, "--scratch", "nowhere", code=3).stderr
    assert "m.csv" in pipeline(text, *options, fault="write:5:fail", code=3).stderr
    assert files_in(tmp_path / "out") == []


def test_labels_and_values_pair_by_their_keys(pipeline, tmp_path):
    """The values' files sort in another order than the labels', and one is spare."""
    sites = [("A", 1), ("A", 2), ("B", 1)]
    for seed, (well, site) in enumerate(sites):
        write(tmp_path / f"masks/{well}_{site}.tif", scipy_labels(blobs(seed)), np.uint16)
    for seed, (well, site) in enumerate([*sites, ("B", 2)]):
        write(tmp_path / f"raw/{site}_{well}.tif", cells(seed), np.uint16)
    text = load("raw", "raw/{site}_{well}.tif") + load("masks", "masks/{well}_{site}.tif")
    text += step("m", "measure", values="raw", path="out/{well}.csv")
    pipeline(text)
    assert list(table(tmp_path / "out/A.csv"))[:6] == [
        "index",
        "file",
        "page",
        "well",
        "site",
        "label",
    ]
    for seed, (well, site) in enumerate(sites):
        rows = table(tmp_path / f"out/{well}.csv")
        sums = [
            float(s) for s, at in zip(rows["raw_sum"], rows["site"], strict=True) if at == str(site)
        ]
        labels = scipy_labels(blobs(seed))
        assert sums == np.bincount(labels.ravel(), cells(seed).ravel())[1:].tolist()

    shutil.rmtree(tmp_path / "out")
    (tmp_path / "raw/2_A.tif").unlink()
    assert "A_2.tif" in pipeline(text, "-k", code=3).stderr
    assert files_in(tmp_path / "out") == ["B.csv"]
    pipeline(text + "unmatched = skip\n")
    assert set(table(tmp_path / "out/A.csv")["site"]) == {"1"}


def test_a_table_without_objects_has_only_its_header(pipeline, tmp_path):
    write(tmp_path / "a.tif", np.zeros((2, 3, 4)))
    text = load("a") + step("m", "measure", path="m.csv", columns="label, area")
    pipeline(text + step("j", "measure", "a", path="m.json"))
    assert (tmp_path / "m.csv").read_text() == "label,area\n"
    assert json.loads((tmp_path / "m.json").read_text()) == []


def test_the_plate_guide_shows_the_pipelines_picture(gpuimg, tmp_path):
    pillow = pytest.importorskip("PIL.Image")
    gpuimg("run", ROOT / "pipelines/plate.ini")
    picture = np.array(pillow.open(tmp_path / "out/plate/A01_s1.png"))
    shown = np.array(pillow.open(ROOT / "docs/pictures/plate_labels.png"))
    assert_same(shown[::3, ::3], picture)
    rows = table(tmp_path / "out/plate/nuclei.csv")
    nuclei = list(zip(rows["well"], rows["site"], strict=True)).count(("A01", "1"))
    assert len(np.unique(picture.reshape(-1, picture.shape[2]), axis=0)) == 1 + nuclei
