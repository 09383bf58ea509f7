"""Prints kernels/picture/colormaps.c, from the colour maps of the installed Matplotlib."""

import textwrap

import matplotlib
import numpy as np

NAMES = ["gray", "viridis", "magma", "inferno", "turbo", "coolwarm"]
HEAD = """\
/* Written by scripts/generate_colormaps.py. The colours are Matplotlib's, rounded to 8 bits.
 * docs/licences/colormaps.txt has their authors and licences. */
#include "kernels/picture/colormaps.h"

/* clang-format off */
const uint32_t gi_colormaps[GI_COLORMAP_LABELS][GI_COLORMAP_SIZE] = {"""


def table(name: str) -> str:
    colours = np.rint(matplotlib.colormaps[name](np.arange(256))[:, :3] * 255).astype(int)
    numbers = " ".join(f"0x{blue:02x}{green:02x}{red:02x}," for red, green, blue in colours)
    rows = textwrap.indent(textwrap.fill(numbers, 80), " " * 8)
    return f"    [GI_COLORMAP_{name.upper()}] = {{\n{rows}\n    }},"


if __name__ == "__main__":
    print(HEAD, *map(table, NAMES), "};", "/* clang-format on */", sep="\n")
