"""The manual's examples, and a folder in which they run as a reader would run them.

A block of `ini` runs as a pipeline, with a load and a save round it if it is a fragment. If its
first line is `; NAME.ini`, it is also saved under that name. A block of `sh` runs in bash, and a
block of `text` holds lines that the one before it must have printed. `<!-- needs: X -->` before a
block names what it cannot run without. `<!-- setup: COMMAND -->` runs a shell command that readers
do not see, to make the files that later examples take for granted.
"""

import functools
import json
import os
import re
import shlex
import shutil
import subprocess
from dataclasses import dataclass

import numpy as np
import tifffile
from conftest import BINARY
from support import ROOT, load

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
BLOCK = re.compile(
    r"^(?:<!-- needs: (\w+) -->\n)?```(\w*)\n(.*?)^```$|^<!-- setup: (.*?) -->$", re.M | re.S
)
# A real make would start these very tests again.
DRY_MAKE = (
    f'#!/bin/sh\nexec {shutil.which("make")} -n -C {shlex.quote(str(ROOT))} "$@" >/dev/null\n'
)


@dataclass
class Example:
    needs: str
    language: str
    text: str


def examples(page, needs=""):
    found = (
        Example("", "setup", setup) if setup else Example(*block)
        for *block, setup in BLOCK.findall(page.read_text())
    )
    return [example for example in found if example.needs == needs]


def all_needing(needs):
    found = [example for page in PAGES for example in examples(page, needs)]
    assert found
    return found


@functools.cache
def operations():
    return json.loads(subprocess.check_output([BINARY, "ops", "--json"]))["ops"]


def images_named(fragment):
    kinds = ("operands", "image", "formula")
    keys = "|".join({k["name"] for op in operations() for k in op["keys"] if k["type"] in kinds})
    values = " ".join(re.findall(rf"^(?:{keys}) = ([^;\n]*)", fragment, re.M))
    return set(re.findall(r"(?<!\.)\b[a-z]+\b(?!\()", values))


def writes_a_file(text):
    """The operations that write are those with no result to name."""
    writers = "|".join(
        op["name"] for op in operations() if all(key["name"] != "out" for key in op["keys"])
    )
    return re.search(rf"^(\[|op = )({writers})\b", text, re.M)


class Reader:
    def __init__(self, folder, env=os.environ):
        self.folder, self.printed = folder, ""
        for name in ("pipelines", "testdata"):
            shutil.copytree(ROOT / name, folder / name)
        for name in ("frames", "monday", "tuesday"):
            shutil.copytree(ROOT / "testdata/frames", folder / name)
        cells = np.ones((3, 2, 8, 9), np.uint16)
        tifffile.imwrite(folder / "cells.ome.tif", cells, metadata={"axes": "ZCYX"})
        tifffile.imwrite(folder / "any.tif", np.ones((600, 800, 3), np.uint8))
        (folder / "build").mkdir()
        (folder / "build/gpuimg").symlink_to(BINARY)
        (folder / "build/make").write_text(DRY_MAKE)
        (folder / "build/make").chmod(0o755)
        self.env = {**env, "PATH": f"{folder}/build:{env['PATH']}", "HOME": str(folder)}
        self.env |= {"GPUIMG_DEVICE": "cpu", "GPUIMG": "gpuimg", "MAKEFLAGS": f"BUILD={folder}/dry"}

    def shell(self, script, stdin=""):
        command = ["bash", "-e", "-o", "pipefail", "-c", f"exec 2>&1\n{script}"]
        options = {"cwd": self.folder, "env": self.env, "timeout": 300}
        done = subprocess.run(command, input=stdin, stdout=subprocess.PIPE, text=True, **options)
        assert done.returncode == 0, f"{script}\n{stdin}\n{done.stdout}"
        self.printed = done.stdout

    def pipeline(self, text):
        if named := re.match(r"; (\S+\.ini)\n", text):
            (self.folder / named[1]).write_text(text)
        if "load" not in text:
            names = images_named(text) or {"image"}
            text = "".join(load(name, "any.tif") for name in sorted(names)) + text
        if not writes_a_file(text):
            text += "[save]\npath = fragment.tif\n"
        self.shell("gpuimg run -", text)

    def expect(self, text):
        def lines(words):
            return re.sub(r"in [\d.]+ s", "in ? s", words).splitlines()

        assert not set(lines(text)) - {"..."} - set(lines(self.printed)), self.printed

    def follow(self, example):
        def workflow(text):
            self.shell("\n".join(re.findall(r"- run: (.*)", text)))

        ways = {"ini": self.pipeline, "sh": self.shell, "text": self.expect, "yaml": workflow}
        ways["setup"] = self.shell
        ways[example.language](example.text)
