"""Awkward names stay text, and lists and pipelines are taken as they are typed."""

import os

import numpy as np
import pytest
from support import assert_same, files_in, load, read, read_pages, save, step, write

NAMES = [
    "two words",
    "{braces} {{x}} }{",
    "100%s %n",
    "$HOME ${x} $$",
    "-dash",
    "a;b #c",
    "[1]*?",
    "\u753b\u50cf \u0635\u0648\u0631\u0629",
    'it\'s "so"',
    os.fsdecode(b"latin\xe9"),
]


@pytest.mark.parametrize("name", NAMES)
def test_as_folder_file_and_variable(gpuimg, tmp_path, name):
    write(tmp_path / name / "in" / f"{name}.tif", [1, 2])
    keys = {"expect": "${here}/${to}/{stem}.tif"}
    text = (
        "[vars]\nout = ${to}/deep\n"
        + load("a", "${here}/in/*.tif")
        + save("a", "${out}/{stem}.tif", **keys)
    )
    (tmp_path / name / "p.ini").write_text(text)
    arguments = (f"to={name}", "--", f"{name}/p.ini")
    gpuimg("run", *arguments)
    assert "1 up to date" in gpuimg("run", "--resume", *arguments).stderr
    gpuimg("check", "--update", *arguments)
    gpuimg("check", *arguments)
    expected = [f"{folder}/{name}.tif" for folder in ("deep", "in", name)]
    assert files_in(tmp_path / name) == sorted([*expected, "p.ini"])
    gpuimg("compare", "--", f"{name}/deep", f"{name}/in")


def test_placeholders_work_in_variables_but_not_in_names(gpuimg, tmp_path):
    write(tmp_path / "{stem}/{page}.tif", [1])
    (tmp_path / "{stem}/p.ini").write_text(load("a", "${here}/*.tif") + save("a", "${here}/${to}"))
    assert "did you mean {stem}" in gpuimg("run", "{stem}/p.ini", "to={stme}.tif", code=2).stderr
    gpuimg("run", "{stem}/p.ini", "to=out/{stem}{index:02}.tif")
    assert files_in(tmp_path / "{stem}/out") == ["{page}00.tif"]


def test_a_tilde_is_not_made_into_a_folder(pipeline):
    assert "shell" in pipeline(load("a") + save("a", "~/a.tif"), code=2).stderr


LISTED = ["b 1.tif", "#a.tif", "c #2.tif", " \u00e9.tif"]
PLAIN = "\n".join(LISTED)


@pytest.mark.parametrize(
    "content",
    [
        PLAIN.encode(),
        PLAIN.replace("\n", "\r\n\r\n").encode("utf-8-sig"),
        PLAIN.replace("\n", "\r").encode(),
        PLAIN.replace("\n", "\r\n").encode("utf-16"),
        PLAIN.encode("utf-16-be"),
        "".join(f'  "{name}"  ; why\n' for name in LISTED).encode(),
        ("# monday\n\tb 1.tif  # first\n; none\n" + PLAIN.partition("\n")[2]).encode(),
    ],
    ids=["plain", "bom", "cr", "utf-16", "no bom", "quoted", "comments"],
)
def test_lists_as_typed(pipeline, tmp_path, content):
    for value, name in enumerate(LISTED):
        write(tmp_path / name, [value])
    (tmp_path / "files.txt").write_bytes(content)
    pipeline(step("a", "load", list="files.txt") + save("a"))
    assert np.ravel(read_pages(tmp_path / "out/a.tif")).tolist() == [0, 1, 2, 3]


def test_a_list_whose_files_lie_beside_it(pipeline, tmp_path):
    write(tmp_path / "scan/a.tif", [1])
    (tmp_path / "scan/files.txt").write_text("a.tif\n")
    text = step("a", "load", list="scan/files.txt") + save("a")
    assert "beside the list" in pipeline(text, code=3).stderr


def test_what_word_processors_put_in(pipeline, tmp_path):
    write(tmp_path / "a b.tif", [0, 9, 0])
    text = (
        "[load]\n\u00a0\u00a0path\u00a0=\u00a0a b.tif\u00a0\n[boxcar]\nsize =\u00a03\u00a0; c\n"
        + save("boxcar")
    )
    pipeline(text)
    assert_same(read(tmp_path / "out/boxcar.tif"), [3, 3, 3])
    curly = load("a", "a b.tif") + save("a", "\u201cout.tif\u201d")
    assert "straight" in pipeline(curly, code=2).stderr
