#!/usr/bin/env python3
"""Writes the man page, and fills the generated regions of the README and the pages in docs/.

A region runs from `<!-- generated: WHAT -->` to `<!-- end -->`, where WHAT is one of:

    op NAME        that operation's summary, keys and example, from its descriptor
    operations     a table of all operations, with a row for each page that describes some
    pages FOLDER   a table of the pages in docs/FOLDER, with the first sentence of each
"""

import argparse
import json
import os
import re
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

REGION = re.compile(r"^(<!-- generated: (\w+) ?(\S*) -->\n).*?^(<!-- end -->)$", re.M | re.S)
# These pages lead their folder's table, in this order. The others follow by name.
FIRST_PAGES = ["install", "tutorial", "concepts", "calibrate", "stack", "architecture"]

MAN_PAGE = r""".\" Made by `make manual`: change scripts/generate_manual.py or the help, not this.
.TH GPUIMG 1 "" "gpuimg {version}" "User Commands"
.SH NAME
gpuimg \- run a pipeline over scientific images, on a GPU or the CPU
.SH SYNOPSIS
.B gpuimg
.I COMMAND
.RI [ OPTION ...]
.SH DESCRIPTION
A pipeline is an INI file with a section for each step.
It loads images, works on them, and saves the results.
The same pipeline and inputs give the same bytes on every device.
.I NAME=VALUE
sets the pipeline's variable
.BR ${{NAME}} .
.SH COMMANDS
{commands}
.SH OPTIONS
.B gpuimg
.I COMMAND
.B \-\-help
shows which of these a command takes.
{options}
.SH OPERATIONS
.B gpuimg ops
.I OP
shows an operation's keys and an example.
{operations}
.SH EXIT STATUS
{exits}
.SH ENVIRONMENT
{environment}
.SH EXAMPLES
.EX
gpuimg apply \(aqframes/*.tif\(aq boxcar 5 \-o \(aqsmooth/{{stem}}.tif\(aq
.EE
.PP
With this in
.IR smooth.ini ,
.B gpuimg run smooth.ini
does the same:
.PP
.EX
[load]
path = frames/*.tif

[boxcar]
size = 5

[save]
path = smooth/{{stem}}.tif
.EE
.SH SEE ALSO
The manual is in
.IR share/doc/gpuimg ,
and commented pipelines are in
.IR share/gpuimg/pipelines ,
below the prefix of the installation.
"""

EXITS = [
    ("0", "Done, and equal where compared."),
    ("1", "A comparison found a difference."),
    ("2", "A mistake in the command line or the pipeline."),
    ("3", "A file cannot be found, read or written, or does not fit the others."),
    ("4", "No such device, a device failure, or too little memory."),
]
ENVIRONMENT = [
    ("GPUIMG_DEVICE", "The default of --device."),
    ("GPUIMG_SIMD", "Caps the CPU's vector level: scalar, base, avx2 or avx512."),
    ("TMPDIR", "The default of --scratch."),
]


def ask(gpuimg: str, *arguments: str) -> str:
    return subprocess.check_output([gpuimg, *arguments], text=True)


def cell(text: str) -> str:
    """Markdown would take paths' stars for emphasis, and bars for a table's."""
    return re.sub(r"([*|])", r"\\\1", text)


def operation_lines(op: dict[str, Any]) -> Iterator[str]:
    yield f"{op['summary']}\n"
    keys = [k for k in op["keys"] if k["name"] not in ("in", "out") or k["required"]]
    if keys:
        yield "| Key | Takes | Default | Meaning |\n|---|---|---|---|"
        for key in keys:
            default = "required" if key["required"] else key["default"] and f"`{key['default']}`"
            meaning = cell(key["help"])
            yield f"| `{key['name']}` | {cell(key['form'])} | {default or ''} | {meaning} |"
        yield ""
    yield f"```ini\n{op['example']}```"


def title(page: Path) -> str:
    return page.read_text().partition("\n")[0].removeprefix("# ")


def first_sentence(page: Path) -> str:
    """Without its links, which would lead nowhere from another folder."""
    paragraph = " ".join(page.read_text().split("\n\n")[1].split())
    return re.sub(r"\[([^]]*)\]\([^)]*\)", r"\1", re.split(r"(?<=\.) ", paragraph)[0])


def link(text: str, target: Path, page: Path) -> str:
    return f"[{text}]({os.path.relpath(target, page.parent)})"


def reading_order(page: Path) -> tuple[int, str]:
    return [*FIRST_PAGES, page.stem].index(page.stem), page.stem


class Manual:
    def __init__(self, root: Path, ops: list[dict[str, Any]]) -> None:
        self.docs = root / "docs"
        self.pages = [root / "README.md", *sorted(self.docs.rglob("*.md"))]
        self.ops = {op["name"]: op for op in ops}
        self.page_of_op = {
            name: page
            for page in self.pages
            for _, what, name, _ in REGION.findall(page.read_text())
            if what == "op"
        }
        if strays := self.ops.keys() ^ self.page_of_op.keys():
            sys.exit(
                f"{', '.join(sorted(strays))}: each operation needs both a line in the registry and"
                " a region `<!-- generated: op NAME -->` in docs/reference/operations/"
            )

    def operations_table(self, page: Path) -> Iterator[str]:
        families: dict[Path, list[str]] = {}
        for name in self.ops:
            family = self.page_of_op[name]
            families.setdefault(family, []).append(f"`{name}`")
        yield "| Family | Operations |\n|---|---|"
        for family, names in families.items():
            yield f"| {link(title(family), family, page)} | {', '.join(names)} |"

    def pages_table(self, folder: str, page: Path) -> Iterator[str]:
        yield "| Page | About |\n|---|---|"
        for target in sorted((self.docs / folder).glob("*.md"), key=reading_order):
            if target.name != "README.md":
                yield f"| {link(title(target), target, page)} | {first_sentence(target)} |"

    def filled(self, page: Path) -> str:
        def fill(region: re.Match[str]) -> str:
            start, what, name, end = region.groups()
            if region[0].count("<!-- generated:") > 1:
                sys.exit(f"{page}: {start.strip()} lacks its <!-- end -->")
            if what == "op":
                lines = operation_lines(self.ops[name])
            elif what == "pages":
                lines = self.pages_table(name, page)
            elif what == "operations":
                lines = self.operations_table(page)
            else:
                sys.exit(f"{page}: unknown region {start.strip()}")
            return start + "\n".join([*lines, "", end])

        return REGION.sub(fill, page.read_text())


def roff_list(entries: list[tuple[str, str]]) -> str:
    lines = (f".TP\n.B {term.strip()}\n{meaning}" for term, meaning in entries)
    return "\n".join(lines).replace("-", r"\-")


def man_page(gpuimg: str, ops: list[dict[str, Any]]) -> str:
    help_text = ask(gpuimg, "--help")
    return MAN_PAGE.format(
        version=ask(gpuimg, "--version").split()[1],
        commands=roff_list(re.findall(r"^  ([a-z].*?) ([A-Z][a-z].*)", help_text, re.M)),
        options=roff_list(re.findall(r"^ +((?:-., )?--\S+(?: [A-Z]\S*)?) +(.*)", help_text, re.M)),
        operations=roff_list([(op["name"], op["summary"]) for op in ops]),
        exits=roff_list(EXITS),
        environment=roff_list(ENVIRONMENT),
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("gpuimg", help="the binary")
    parser.add_argument("root", type=Path, help="the folder that holds docs/ and packaging/")
    parser.add_argument("--check", action="store_true", help="write nothing, and fail if stale")
    options = parser.parse_args()
    ops = json.loads(ask(options.gpuimg, "ops", "--json"))["ops"]
    manual = Manual(options.root, ops)
    texts = {page: manual.filled(page) for page in manual.pages}
    texts[options.root / "packaging/gpuimg.1"] = man_page(options.gpuimg, ops)
    stale = [path for path, text in texts.items() if path.read_text() != text]
    if options.check and stale:
        sys.exit(f"run `make manual` to update {', '.join(map(str, stale))}")
    for path in stale:
        path.write_text(texts[path])


if __name__ == "__main__":
    main()
