"""What makes --resume write an output again, and what must not."""

import os

import numpy as np
import pytest
import tifffile
from support import files_in, load, noise, save, step, write

LINEAR = {"border": "wrap", "fill": 2, "repeat": 2}
WINDOW = {**LINEAR, "nan": "omit"}
CONSTANT = {"border": "constant"}
# op, keys, and another value for each key that decides pixels
KEY_CHANGES = [
    ("add", {"in": "a, 1"}, {"in": "a, 2"}),
    ("subtract", {"in": "a, dark"}, {"in": "dark, a"}),
    ("multiply", {"in": "a, 2"}, {"in": "a, 2, dark"}),
    ("divide", {"in": "a, 2"}, {"in": "a, dark", "op": "subtract"}),
    ("expr", {"expr": "a + index - frame_mean(dark)"}, {"expr": "a * x"}),
    ("accumulate", {}, {"weight": 2, "into": "dark"}),
    ("flatfield", {"dark": "dark", "flat": "flat"}, {"dark": "a", "flat": "a", "flat_dark": "a"}),
    ("flatfield", {"dark": "dark", "flat": "flat"}, {"floor": 1, "normalize": 1, "log": 1}),
    ("boxcar", {"size": 3, **CONSTANT}, {"size": 5, "normalize": 0, "anchor": "corner", **WINDOW}),
    ("gaussian", {"sigma": 1, **CONSTANT}, {"sigma": 2, "truncate": 2, **WINDOW}),
    ("convolve", {"kernel": "1 2", **CONSTANT}, {"kernel": "1 3", "normalize": 1, **LINEAR}),
    ("median", {"size": 3, **CONSTANT}, {"size": 5, **WINDOW}),
    ("minimum", {"size": 3, **CONSTANT}, {"size": 5, **WINDOW}),
    ("maximum", {"size": 3, **CONSTANT}, {"size": 5, **WINDOW}),
    ("deviation", {"size": 3, **CONSTANT}, {"size": 5, **WINDOW}),
    ("gradient", CONSTANT, LINEAR),
    ("despeckle", {"threshold": 1}, {"threshold": 2, "size": 5, "side": "dark"}),
    ("despeckle", {"threshold": 1, **CONSTANT}, {"border": "wrap", "fill": 2, "repeat": 2}),
    ("stack", {"method": "mean"}, {"method": "max", "over": "file", "nan": "omit", "group": 2}),
    ("stack", {"method": "std"}, {"ddof": 0}),
    ("stack", {"method": "percentile", "q": 10}, {"q": 20}),
    ("stack", {"method": "sigma_clip"}, {"sigma": 2, "iterations": 1, "spread": "mad"}),
    ("rolling", {"method": "sum", "size": 3}, {"method": "max", "size": 5, "over": "file"}),
    ("rolling", {"method": "median", "size": 3}, {"nan": "omit", "anchor": "trailing"}),
    ("crop", {"x": 0, "y": 0, "width": 2, "height": 2}, {"x": 1, "y": 1, "width": 3, "height": 3}),
    ("flip", {}, {"axis": "y"}),
    ("transpose", {}, {"op": "flip"}),
    ("rotate", {"angle": 90}, {"angle": 180}),
    ("bin", {"size": 2}, {"size": 3, "method": "sum"}),
    ("resize", {"width": 4, "height": 4}, {"width": 5, "height": 5, "filter": "cubic"}),
    ("resize", {"scale": 2}, {"scale": 0.5}),
    ("shift", {"dx": 0.5, **CONSTANT}, {"dx": 1, "dy": 1, "filter": "cubic", "border": "wrap"}),
    ("shift", {"dx": 0.5, **CONSTANT}, {"fill": 2}),
    ("channel", {"in": "colour", "index": 0}, {"index": 1}),
    ("merge", {"in": "a, dark"}, {"in": "dark, a"}),
    ("load", {"path": "colour.tif"}, {"channel": 1, "nodata": 0}),
    ("save", {"type": "uint16"}, {"type": "uint8", "range": "0, 9", "nodata": 7}),
    ("save", {}, {"compression": "zstd"}),
    ("stats", {}, {"op": "histogram"}),
    ("histogram", {}, {"bins": 9, "range": "0, 1"}),
]


def write_inputs(folder):
    for n in range(4):
        write(folder / f"in/f{n}.tif", noise(n, (6, 7)))
    write(folder / "dark.tif", noise(4, (6, 7)))
    write(folder / "flat.tif", noise(5, (6, 7)) + 50)
    write(folder / "pages.tif", noise(6, (4, 6, 7)))
    write(folder / "colour.tif", noise(7, (6, 7, 3)), channels=True)
    for dialect in ("imagej", "ome"):
        options = {dialect: True, "metadata": {"axes": "TZCYX"}, "photometric": "minisblack"}
        tifffile.imwrite(folder / f"{dialect}.tif", noise(8, (2, 3, 2, 6, 7)), **options)


def every_key(changed, out="out"):
    """A pipeline with one output for each key of KEY_CHANGES, which alone is `changed` there."""
    text = load("a", "in") + load("dark") + load("flat") + load("colour")
    for number, (op, keys, changes) in enumerate(KEY_CHANGES):
        for key, value in changes.items():
            name = f"{op}{number}_{key}"
            source = {} if op in ("load", "expr") else {"in": "a"}
            section = {"op": op, **source, **keys, **({key: value} if changed else {})}
            if op in ("save", "stats", "histogram"):
                text += step(
                    name, path=f"{out}/{name}.{'tif' if op == 'save' else 'csv'}", **section
                )
            else:
                text += step(name, out=name, **section) + save(name, f"{out}/{name}.tif")
    return text


def mtimes(folder):
    return {name: (folder / name).stat().st_mtime_ns for name in files_in(folder)}


def touch(path):
    """Changes the mtime by as little as most file systems store."""
    os.utime(path, ns=(0, path.stat().st_mtime_ns + 1000))


@pytest.fixture
def remade(pipeline, tmp_path):
    """remade(text) runs with --resume, and gives the stems of the outputs that it wrote."""
    write_inputs(tmp_path)

    def run(text):
        before = mtimes(tmp_path / "out")
        pipeline(text, "--resume")
        after = mtimes(tmp_path / "out")
        return [name.split(".")[0] for name in after if after[name] != before.get(name)]

    return run


def test_each_key_that_decides_pixels(remade):
    outputs = remade(every_key(False))
    assert len(outputs) == sum(len(changes) for _, _, changes in KEY_CHANGES)
    assert remade(every_key(False)) == []
    assert remade(every_key(True)) == outputs


def test_order_of_keys_and_keys_of_check_do_not_count(remade):
    assert remade(load("a", "in") + step("b", "bin", size=2, method="sum") + save("b")) == ["b"]
    keys = {"expect": "b.tif", "atol": 1, "rtol": 1, "ulp": 1, "max_bad": 1, "replace_input": True}
    text = load("a", "in/*", frames=":") + step("b", "bin", method="sum", size=2)
    assert remade(text + save("b", "./out/b.tif", **keys)) == []


@pytest.mark.parametrize("change", ["size", "mtime", "path"])
@pytest.mark.parametrize(("name", "expected"), [("in/f3", ["3"]), ("dark", list("0123"))])
@pytest.mark.parametrize("keys", [{"op": "add", "in": "a, b"}, {"op": "expr", "expr": "a * b"}])
def test_each_input(remade, tmp_path, keys, name, expected, change):
    text = load("a", "in") + load("b", "dark*.tif", frames=0) + step("c", **keys)
    text += save("c", "out/{index}.tif")
    remade(text)
    path = tmp_path / f"{name}.tif"
    mtime = path.stat().st_mtime_ns
    if change == "size":
        path.write_bytes(path.read_bytes() + b"\0")
        os.utime(path, ns=(0, mtime))
    elif change == "mtime":
        touch(path)
    else:
        path.rename(tmp_path / f"{name}x.tif")
    assert remade(text) == expected


@pytest.mark.parametrize("name", ["pages", "imagej", "ome"])
def test_page_number(remade, name):
    for frame, expected in [(0, ["a"]), (0, []), (1, ["a"])]:
        assert remade(load("a", f"{name}.tif", frames=frame) + save("a")) == expected


@pytest.mark.parametrize("frames", ["0:2", "1:", "::-1"])
def test_pages_of_an_output_and_their_order(remade, tmp_path, frames):
    text = step("a", "load", list="list.txt") + save("a")
    names = [f"in/f{n}.tif\n" for n in range(4)]
    (tmp_path / "list.txt").write_text("".join(names))
    remade(text)
    part = slice(*(int(n) if n else None for n in frames.split(":")))
    (tmp_path / "list.txt").write_text("".join(names[part]))
    assert remade(text) == ["a"]


@pytest.mark.parametrize(
    ("steps", "moves"),
    [
        (step("b", "expr", expr="a + index") + save("b", "out/{stem}.tif"), True),
        (step("b", "stats", path="out/{stem}.csv"), True),
        (step("b", "expr", expr="a + 1") + save("b", "out/{stem}.tif"), False),
    ],
    ids=["index", "table", "unused"],
)
def test_position_counts_only_where_it_is_used(remade, steps, moves):
    remade(load("a", "in") + steps)
    assert remade(load("a", "in", frames="2:") + steps) == (["f2", "f3"] if moves else [])


@pytest.mark.parametrize(
    ("keys", "users"),
    [
        ({"op": "accumulate"}, ["0", "0", "0", "0"]),
        ({"op": "stack", "method": "median"}, ["0", "0", "0", "0"]),
        ({"op": "stack", "method": "mean", "group": 3}, ["0", "0", "0", "1"]),
        ({"op": "stack", "method": "max", "over": "file"}, ["0", "1", "2", "3"]),
        ({"op": "rolling", "method": "sum", "size": 3}, ["01", "012", "123", "23"]),
        (
            {"op": "rolling", "method": "max", "size": 2, "anchor": "trailing"},
            ["01", "12", "23", "3"],
        ),
    ],
)
def test_each_member_of_a_group(remade, tmp_path, keys, users):
    text = load("a", "in") + step("b", **keys) + save("b", "out/{index}.tif")
    remade(text)
    for n, expected in enumerate(users):
        touch(tmp_path / f"in/f{n}.tif")
        assert remade(text) == list(expected)


@pytest.mark.parametrize(("span", "expected"), [("auto", "0123"), ("0, 9", "2")])
def test_frames_that_set_a_histograms_range(remade, tmp_path, span, expected):
    text = load("a", "in") + step("b", "histogram", path="out/{index}.csv", range=span)
    remade(text)
    write(tmp_path / "in/f2.tif", np.full((6, 7), 99))
    assert remade(text) == list(expected)


def test_the_image_that_a_name_stands_for(remade):
    def text(first, second):
        loads = load(first, "dark.tif") + load(second, "flat.tif")
        return loads + step("c", "subtract", "a, b") + save("c")

    remade(text("a", "b"))
    assert remade(text("b", "a")) == ["c"]
