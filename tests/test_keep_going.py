"""Bad files among good ones: what is finished, what is not, and what is reported."""

import json

import numpy as np
import pytest
import tifffile
from support import assert_same, files_in, load, noise, read, save, step, write

EACH = "out/{stem}.tif"


def spoil(path, when):
    """A file that fails when it is opened, or only when its pixels are read."""
    if when == "open":
        path.write_text("no image")
        return
    shape = tifffile.imread(path).shape
    tifffile.imwrite(path, noise(0, shape), compression="zlib", photometric="minisblack")
    with tifffile.TiffFile(path) as tiff:
        at = tiff.pages[0].dataoffsets[0]
    with path.open("r+b") as file:
        file.seek(at + 4)
        file.write(bytes(8))


@pytest.fixture
def frames(tmp_path):
    for n in range(5):
        write(tmp_path / f"in/f{n}.tif", np.full((6, 7), n))
        write(tmp_path / f"other/g{n}.tif", np.full((6, 7), 10 * n))


@pytest.fixture
def stacks(tmp_path):
    for n in range(3):
        write(tmp_path / f"in/s{n}.tif", np.full((2, 6, 7), n))
    write(tmp_path / "other.tif", np.ones((6, 6, 7)))
    spoil(tmp_path / "in/s1.tif", "open")


@pytest.mark.parametrize("when", ["open", "read"])
def test_all_that_does_not_need_it_is_finished(pipeline, frames, tmp_path, when, device):
    spoil(tmp_path / "in/f2.tif", when)
    text = (
        load("a", "in")
        + load("b", "other")
        + step("both", "add", "a, b")
        + step("smooth", "boxcar", size=3, border="valid")
        + save("smooth", "out/{index}.tif")
        + step("total", "accumulate", "a")
        + save("total")
        + save("a")
        + step("sound", "accumulate", "b")
        + save("sound")
    )
    done = pipeline(text, "-k", "--report", "r.json", *device, code=3)
    assert files_in(tmp_path / "out") == ["0.tif", "1.tif", "3.tif", "4.tif", "sound.tif"]
    assert_same(read(tmp_path / "out/3.tif"), np.full((4, 5), 33))
    assert done.stderr.count("in/f2.tif") == 1
    assert "3 not made" in done.stderr
    report = json.loads((tmp_path / "r.json").read_text())
    assert report["exit_code"] == 3
    assert [failure["file"] for failure in report["failures"]] == ["in/f2.tif"]
    lost = {output["path"] for output in report["outputs"] if output["status"] == "not_made"}
    assert lost == {"out/2.tif", "out/total.tif", "out/a.tif"}


def test_without_it_nothing_starts(pipeline, frames, tmp_path):
    spoil(tmp_path / "in/f2.tif", "open")
    pipeline(load("a", "in") + save("a", EACH), "--report", "r.json", code=3)
    assert not (tmp_path / "out").exists()
    (failure,) = json.loads((tmp_path / "r.json").read_text())["failures"]
    assert failure["file"] == "in/f2.tif"
    assert "not a TIFF" in failure["cause"]


def test_a_frame_that_does_not_fit(pipeline, frames, tmp_path):
    write(tmp_path / "in/f1.tif", [1])
    text = load("a", "in") + load("b", "other/g1.tif") + step("c", "add", "a, b") + save("c", EACH)
    assert "f1.tif" in pipeline(text, "-k", code=3).stderr
    assert files_in(tmp_path / "out") == ["f0.tif", "f2.tif", "f3.tif", "f4.tif"]


def test_a_missing_path_stops_only_its_own_outputs(pipeline, frames, tmp_path):
    text = load("a", "absent") + step("b", "boxcar", size=9, border="valid") + save("b")
    assert "absent" in pipeline(text + load("c", "other") + save("c"), "-k", code=3).stderr
    assert files_in(tmp_path / "out") == ["c.tif"]


@pytest.mark.parametrize(
    ("steps", "path", "keys", "made"),
    [
        (step("b", "add", "a, a"), EACH, {}, ["s0", "s2"]),
        (step("b", "add", "a, 1"), "out/{index}.tif", {}, ["0", "1"]),
        (step("b", "expr", expr="a + index"), EACH, {}, ["s0"]),
        (load("other") + step("b", "add", "a, other"), EACH, {}, ["s0"]),
        (load("other") + step("b", "add", "other, a"), "out/{page}.tif", {}, ["0", "1"]),
        (step("b", "add", "a, 1"), EACH, {"frames": "1:"}, ["s0", "s2"]),
        (step("b", "add", "a, 1"), EACH, {"frames": "::3"}, ["s0"]),
        (step("b", "add", "a, 1"), EACH, {"frames": "-2:"}, []),
        (step("b", "add", "a, 1"), EACH, {"frames": 4}, []),
        (step("b", "accumulate", "a"), "out/sum.tif", {"frames": ":2"}, ["sum"]),
        (step("b", "accumulate", "a"), "out/sum.tif", {"frames": "1::7"}, []),
    ],
)
def test_among_stacks_later_positions_are_unsure(
    pipeline, stacks, tmp_path, steps, path, keys, made
):
    pipeline(load("a", "in", **keys) + steps + save("b", path), "-k", code=3)
    assert files_in(tmp_path / "out") == [f"{name}.tif" for name in made]


@pytest.mark.parametrize("when", ["open", "read"])
def test_inputs_stay_while_an_output_still_needs_them(pipeline, frames, tmp_path, when):
    spoil(tmp_path / "in/f2.tif", when)
    in_place = (
        load("a", "in") + step("b", "add", "a, 1") + save("b", "in/{stem}.tif", replace_input=1)
    )
    pipeline(in_place + step("total", "accumulate", "a") + save("total"), "-k", code=3)
    assert read(tmp_path / "in/f3.tif")[0, 0] == 3
    pipeline(in_place, "-k", code=3)
    assert read(tmp_path / "in/f3.tif")[0, 0] == 4
