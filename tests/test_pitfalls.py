"""Valid input that probably does not mean what its writer thinks, and results that were skipped."""

import csv

import numpy as np
import pytest
from support import ROOT, assert_same, load, read, save, step, warnings_of, write


@pytest.mark.parametrize(
    ("kernel", "warns"),
    [
        ("1 2 1 ; 2 4 2 ; 1 2 1", True),
        ("-1 0.5 ; 1e-1 2   # two rows", True),
        ("1 ; 2 ; 1", True),
        ("1 2 1 ; 3 taps", False),
        ("1 2 1 ; 1 4 6 4 1", False),
        ("1 2 1 / 2 4 2 ; 16", False),
    ],
)
def test_rows_parted_by_semicolons(pipeline, tmp_path, kernel, warns):
    write(tmp_path / "a.tif", np.ones((4, 4)))
    job = load("a") + step("b", "convolve", "a", kernel=kernel) + save("b")
    for command in ("plan", "run"):
        lines = warnings_of(pipeline(job, command=command))
        assert len(lines) == warns
        assert all("pipeline.ini:7: [b]" in line and "parted by /" in line for line in lines)


def test_backslashes(pipeline, gpuimg, tmp_path):
    write(tmp_path / "in/a.tif", [1])
    text = (
        load("a", "in") + save("a", r"out\{stem}.tif") + step("t", "stats", "a", path=r"out\t.csv")
    )
    assert ["backslash" in line for line in warnings_of(pipeline(text))] == [True, True]
    assert (tmp_path / r"out\a.tif").exists()
    assert "backslash" in gpuimg("convert", "in/a.tif", r"out\b.tif").stderr
    (tmp_path / "list.txt").write_text("in\\a.tif\n")
    for keys in ({"path": r"in\a.tif"}, {"path": r"in\*.tif"}, {"list": "list.txt"}):
        assert "backslash" in pipeline(step("a", "load", **keys) + save("a"), code=3).stderr
    assert not warnings_of(pipeline(load("a", r"out\a.tif") + save("a")))


@pytest.mark.parametrize("formula", ["a & 16", "(a&0x10) != 0", "a >> 4", "a & (1 << 4)", "a | 2"])
def test_bit_operators_point_to_bit(pipeline, tmp_path, formula):
    write(tmp_path / "a.tif", [1])
    message = pipeline(load("a") + step("b", "expr", expr=formula) + save("b"), code=2).stderr
    assert "bit(a, " in message
    assert "write &&" not in message


@pytest.mark.parametrize("name", ["a;=1+1;b.tif", "a\t=1+1.tif", "=1+1.tif", "@a.tif"])
def test_a_name_is_no_formula_for_a_spreadsheet(pipeline, tmp_path, name):
    write(tmp_path / name, [1])
    pipeline(load("a", "*.tif") + step("t", "stats", "a", path="t.csv"))
    text = (tmp_path / "t.csv").read_text()
    (row,) = csv.DictReader(text.splitlines())
    assert row["file"].removeprefix("./") == name
    assert f'"{name}"' in text or f",./{name}," in text


def test_old_sidecars_beside_outputs(pipeline, tmp_path):
    for name in "ab":
        write(tmp_path / f"in/{name}.tif", [1])
    job = load("a", "in") + save("a", "out/{stem}.tif")
    assert not warnings_of(pipeline(job))
    sidecars = [tmp_path / "out/a.tif.ovr", tmp_path / "out/b.tif.aux.xml"]
    for path in sidecars:
        path.write_text("old")
    assert not warnings_of(pipeline(job, "--resume"))
    for command in ("plan", "run"):
        (warning,) = warnings_of(pipeline(job, command=command))
        assert "out/a.tif.ovr and 1 more file" in warning
    assert all(path.exists() for path in sidecars)


@pytest.mark.parametrize("ending", ["csv", "json"])
def test_tables_in_compared_folders(pipeline, gpuimg, tmp_path, ending):
    for folder, top in {"new": 3, "old": 5}.items():
        write(tmp_path / f"{folder}/a.tif", [1])
        write(tmp_path / "b.tif", [1, 1, top])
        pipeline(load("b") + step("t", "stats", "b", path=f"{folder}/t.{ending}"))
    (warning,) = warnings_of(gpuimg("compare", "new", "old"))
    assert f"new/t.{ending}: skipped" in warning
    report = gpuimg("compare", f"new/t.{ending}", f"old/t.{ending}", code=1).stdout
    assert "absolute error 2 in column max" in report or "absolute error 2 in column sum" in report


def test_the_tomography_pipeline_stays_finite(gpuimg, tmp_path):
    for folder, row in {"darks": [100] * 3, "flats": [1100] * 3, "frames": [99, 100, 600]}.items():
        write(tmp_path / f"scan/{folder}/a.tif", row, "uint16")
    gpuimg("run", ROOT / "pipelines/tomography.ini", "data=scan", "out=out")
    np.testing.assert_allclose(
        read(tmp_path / "out/a.tif"), -np.log([[1e-6, 1e-6, 0.5]]), rtol=1e-6
    )


@pytest.mark.parametrize(
    ("keys", "expected"),
    [
        ({}, [0.25, 0.5, np.nan]),
        ({"dark": 50}, [0, 1 / 3, np.nan]),
        ({"dark": 50, "flat_dark": 100}, [0, 0.5, np.nan]),
        ({"flat_dark": 100}, [0.5, 1, np.nan]),
        ({"dark": 75, "min_transmission": 0.125}, [0.125, 0.2, np.nan]),
    ],
)
def test_flatfield_with_numbers(pipeline, tmp_path, device, keys, expected):
    write(tmp_path / "a.tif", [50, 100, np.nan])
    write(tmp_path / "flat.tif", [200] * 3)
    job = step("b", "flatfield", "a", flat="flat", **keys)
    pipeline(load("a") + load("flat") + job + save("b"), *device)
    assert_same(read(tmp_path / "out/b.tif"), expected)
