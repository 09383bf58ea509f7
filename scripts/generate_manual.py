#!/usr/bin/env python3
"""Writes docs/operations.md and the man page from the binary's own tables."""

import argparse
import json
import re
import subprocess
from collections.abc import Iterator
from pathlib import Path
from typing import Any

OPERATIONS_INTRODUCTION = """\
<!-- Made by `make manual` from the operations' descriptors: change those, not this. -->
# Operations

`gpuimg ops OP` shows the same in a terminal. Every step also takes
[`op`, `in` and `out`](pipelines.md#steps-and-names). The exact results are under
[Formulas](formulas.md), [Window filters](filters.md), [Stacks](stacks.md) and
[Geometry](geometry.md).
"""

MAN_PAGE = r""".\" Made by `make manual`: change scripts/generate_manual.py or the help, not this.
.TH GPUIMG 1 "" "gpuimg {version}" "User Commands"
.SH NAME
gpuimg \- run a recipe over scientific images, on a GPU or the CPU
.SH SYNOPSIS
.B gpuimg
.I COMMAND
.RI [ OPTION ...]
.SH DESCRIPTION
A pipeline is an INI file with a section for each step.
It loads TIFF and PNG files, works on them, and saves the results.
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
.SH EXAMPLE
With this in
.IR smooth.ini ,
.B gpuimg run smooth.ini
smooths a folder:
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
and commented recipes are in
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
    yield f"\n## {op['name']}\n\n{op['summary']}\n"
    keys = [k for k in op["keys"] if k["name"] not in ("in", "out") or k["required"]]
    if keys:
        yield "| Key | Takes | Default | Meaning |\n|---|---|---|---|"
        for key in keys:
            default = "required" if key["required"] else key["default"] and f"`{key['default']}`"
            meaning = cell(key["help"])
            yield f"| `{key['name']}` | {cell(key['form'])} | {default or ''} | {meaning} |"
        yield ""
    yield f"```ini\n{op['example']}```"


def operations_page(ops: list[dict[str, Any]]) -> str:
    index = ", ".join(f"[{op['name']}](#{op['name']})" for op in ops)
    lines = [OPERATIONS_INTRODUCTION, index, *(line for op in ops for line in operation_lines(op))]
    return "\n".join(lines) + "\n"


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
    options = parser.parse_args()
    ops = json.loads(ask(options.gpuimg, "ops", "--json"))["ops"]
    pages = {
        "docs/operations.md": operations_page(ops),
        "packaging/gpuimg.1": man_page(options.gpuimg, ops),
    }
    for name, text in pages.items():
        (options.root / name).parent.mkdir(exist_ok=True)
        (options.root / name).write_text(text)


if __name__ == "__main__":
    main()
