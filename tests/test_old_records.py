"""Every build must honour the resume records of earlier releases.

Each archive in releases/ holds the inputs, pipelines, outputs and records of one release's runs.
Never make one again. To add a release's: python tests/test_old_records.py BINARY ARCHIVE.tar.gz
"""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest
from support import ROOT, load, save, step
from test_fingerprints import every_key, mtimes, touch, write_inputs

FIXED_ROOT = {"RIG_FIXED_ROOT": "1"}  # see rig/fixed_root.c
PLAIN = ["keys", "changed_keys", "series", "hyperstacks", "tables"]
REPLACING = ["in_place", "total"]


def pipelines():
    series = load("a", "in") + load("pages", frames="::2") + save("pages", "series/p{page}.tif")
    series += step("one", "load", list="list.txt", frames=1) + save("one", "series/one.tif")
    for name, op, keys in [
        ("groups", "stack", {"method": "median", "group": 3}),
        ("rolled", "rolling", {"method": "mean", "size": 3}),
        ("clipped", "stack", {"method": "sigma_clip", "rejected": "count"}),
    ]:
        series += step(name, op, "a", **keys) + save(name, f"series/{name}{{index}}.tif")
    series += step("indexed", "expr", expr="a + index * one")
    series += save("indexed", "series/indexed{index}.tif")
    series += save("count", "series/count.tif")
    series += save("a", "series/{stem}.png", range="1%, 99%")

    hyperstacks = ""
    for name in ("imagej", "ome"):
        hyperstacks += load(name) + save(name, f"hyperstacks/{name}.tif")
        hyperstacks += load(f"{name}1", f"{name}.tif", channel=1, frames="1:")
        hyperstacks += save(f"{name}1", f"hyperstacks/{name}_{{page}}.tif")
        for source, over in [(name, "z"), (name, "t"), (f"{name}1", "file")]:
            for op, keys in [("stack", {}), ("rolling", {"size": 3})]:
                result = f"{name}_{op}_{over}"
                hyperstacks += step(result, op, source, method="max", over=over, **keys)
                hyperstacks += save(result, f"hyperstacks/{result}.tif")

    tables = load("a", "in") + load("ome") + step("c", "stats", "ome", path="tables/ome.csv")
    for n, name in enumerate(["all.csv", "all.json", "{stem}.csv"]):
        tables += step(f"s{n}", "stats", "a", path=f"tables/stats_{name}")
    for n, name in enumerate(["all.csv", "all.svg", "{stem}.csv"]):
        tables += step(f"h{n}", "histogram", "a", path=f"tables/histogram_{name}", bins=4)

    in_place = load("a", "replaced") + load("dark") + step("b", "subtract", "a, dark")
    in_place += save("b", "replaced/{stem}.tif", replace_input=True)
    in_place += save("a", "in_place/{stem}.tif")
    total = load("total") + load("dark") + step("b", "add", "total, dark")
    total += save("b", "total.tif", replace_input=True)
    keys = [every_key(False, "keys"), every_key(True, "changed_keys")]
    texts = [*keys, series, hyperstacks, tables, in_place, total]
    return dict(zip(PLAIN + REPLACING, texts, strict=True))


def record(binary, archive):
    with tempfile.TemporaryDirectory() as temporary:
        folder, shim = Path(temporary, "runs"), Path(temporary, "fixed_root.so")
        names = ["-D__wrap_realpath=realpath", "-D__real_realpath=canonicalize_file_name"]
        source = ROOT / "tests/rig/fixed_root.c"
        subprocess.run(
            ["cc", "-w", "-shared", "-fPIC", f"-I{ROOT}", *names, "-o", shim, source], check=True
        )
        write_inputs(folder)
        (folder / "list.txt").write_text("flat.tif\ndark.tif\n")
        subprocess.run(
            "cp -r in replaced && cp flat.tif total.tif", shell=True, cwd=folder, check=True
        )
        env = {**os.environ, **FIXED_ROOT, "LD_PRELOAD": shim, "GPUIMG_DEVICE": "cpu"}
        for name, text in pipelines().items():
            (folder / f"{name}.ini").write_text(text)
            subprocess.run([binary, "run", f"{name}.ini"], cwd=folder, env=env, check=True)
        options = ["--format=posix", "--pax-option=delete=[ac]time", "--owner=:0", "--group=:0"]
        subprocess.run(["tar", *options, "-czf", archive, "-C", folder, "."], check=True)


@pytest.fixture(params=sorted(ROOT.glob("tests/releases/*.tar.gz")), ids=lambda path: path.name)
def run(request, gpuimg, tmp_path):
    """run(name, *args) runs a pipeline in the unpacked archive. tar restores mtimes exactly."""
    subprocess.run(["tar", "-xzf", request.param, "-C", tmp_path], check=True)
    return lambda name, *args, **options: gpuimg(
        "run", f"{name}.ini", *args, env=FIXED_ROOT, fault="", **options
    )


@pytest.mark.parametrize("name", PLAIN + REPLACING)
def test_nothing_is_made_again(run, tmp_path, name):
    before = mtimes(tmp_path)
    log = run(name, "--resume").stderr
    assert "up to date" in log and "left as it is" not in log
    assert mtimes(tmp_path) == before


@pytest.mark.parametrize("name", PLAIN)
def test_a_new_run_records_the_same_hashes(run, tmp_path, name):
    def hashes():
        lines = (tmp_path / name / ".gpuimg/records-1").read_text().splitlines()[1:]
        return {fields[8]: fields[:2] for fields in map(str.split, lines)}

    old, before = hashes(), mtimes(tmp_path / name)
    run(name)
    assert old.keys() == before.keys()
    assert not before.items() & mtimes(tmp_path / name).items()
    assert hashes() == old


@pytest.mark.parametrize("name", REPLACING)
def test_a_replaced_input_is_not_replaced_twice(run, tmp_path, name):
    touch(tmp_path / "dark.tif")
    before = mtimes(tmp_path)
    assert "already replaced" in run(name, "--resume", code=3).stderr
    assert mtimes(tmp_path) == before


def test_an_output_is_not_made_from_a_replaced_input(run, tmp_path):
    (tmp_path / "in_place/f1.tif").unlink()
    assert "cannot be made by --resume" in run("in_place", "--resume", code=3).stderr


if __name__ == "__main__":
    record(*(Path(argument).resolve() for argument in sys.argv[1:]))
