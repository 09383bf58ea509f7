"""Files that are cut, damaged or past the limits are refused, quickly and by name."""

import io
import json
import resource
import shutil
import zlib

import numpy as np
import pytest
import tifffile
from conftest import IS_SANITIZED
from file_makers import (
    DEFLATE,
    block_tags,
    grey_tags,
    make_png,
    make_tiff,
    png_file,
    random_samples,
    tiff_file,
)
from support import files_in, load, save

CUT_STEP = 97


def written(pixels, **options):
    tifffile.imwrite(stream := io.BytesIO(), pixels, photometric="minisblack", **options)
    return stream.getvalue()


def check_cuts(gpuimg, folder, files, step=CUT_STEP):
    """Each cut file is refused by name, or has lost only bytes that no pixel depends on."""
    for side in ("cut", "whole"):
        (folder / side).mkdir()
    names = set()
    for number, file in enumerate(files):
        (whole := folder / f"{number}.tif").write_bytes(file)
        for size in [*range(0, len(file), step), len(file) - 1]:
            if (name := f"{number}-{size}.tif") not in names:
                names.add(name)
                (folder / "cut" / name).write_bytes(file[:size])
                (folder / "whole" / name).hardlink_to(whole)
    done = gpuimg("compare", "cut", "whole", code=3)
    refused = {line.split(":")[0] for line in done.stderr.splitlines()}
    passed = [name for name in names if f"cut/{name}" not in refused]
    assert f" {len(passed)} passed, 0 failed, " in done.stderr, done.stdout
    for side in ("cut", "whole"):
        shutil.rmtree(folder / side)


def test_cuts_of_plain_kinds(gpuimg, tmp_path):
    # No cut may fall right after the first frame of the ImageJ stack, which leaves a good file.
    stack, colour = random_samples((5, 20, 31)), random_samples((21, 37, 3))
    files = [
        written(stack),
        written(stack, imagej=True, truncate=True),
        written(stack, ome=True),
        written(stack, tile=(16, 16), bigtiff=True, byteorder=">"),
        written(stack, compression="zlib", rowsperstrip=4),
        make_tiff(colour, 12, "u", planes=True),
        make_tiff(colour, 16, "f", ">", tile=True, predictor=3),
        make_png(colour, 16, 2),
        make_png(colour, 8, 2, interlaced=True),
    ]
    check_cuts(gpuimg, tmp_path, files)


def test_cuts_of_other_codecs(gpuimg, tmp_path):
    pytest.importorskip("imagecodecs")
    stack = random_samples((2, 32, 48), "u1")
    codecs = ("zstd", "lzw", "lzma", "packbits", "lerc", "jpeg")
    check_cuts(gpuimg, tmp_path, [written(stack, compression=codec) for codec in codecs])


def test_cuts_at_every_byte(gpuimg, tmp_path):
    stack = random_samples((3, 4, 4))
    files = [written(stack), written(stack, compression="zlib"), make_png(stack, 16, 6)]
    check_cuts(gpuimg, tmp_path, files, step=1)


def test_cuts_of_the_corpus(gpuimg, tmp_path, corpus):
    small = [path for path in sorted(corpus.glob("*/*")) if path.stat().st_size < 16_000]
    check_cuts(gpuimg, tmp_path, [path.read_bytes() for path in small])


@pytest.mark.parametrize("cut", ["in half", "between pages", "in a frame without a directory"])
def test_a_cut_file_leaves_no_output(pipeline, tmp_path, cut):
    stack = random_samples((5, 20, 30))
    if cut == "in half":
        file = written(stack[0])
        size = len(file) // 2
    elif cut == "between pages":
        file = written(stack, compression="zlib")
        size = tifffile.TiffFile(io.BytesIO(file)).pages[2].offset
    else:
        file = written(stack, imagej=True, truncate=True)
        size = len(file) - stack.nbytes // 2
    (tmp_path / "a.tif").write_bytes(file[:size])
    assert "a.tif: the file is cut short" in pipeline(load("a") + save("a"), code=3).stderr
    assert files_in(tmp_path) == ["a.tif", "pipeline.ini"]


@pytest.mark.parametrize("shape", [(40, 50), (2100, 4100)], ids=["whole", "streamed"])
def test_damaged_deflate(gpuimg, tmp_path, shape):
    good = zlib.compress((random_samples(shape) >> 13).tobytes(), 1)
    strips = {"zeroed": good[:-500] + bytes(500)}
    for name, at in (("one_bit", len(good) - 300), ("checksum", len(good) - 1)):
        strips[name] = good[:at] + bytes([good[at] ^ 4]) + good[at + 1 :]
    tags = {**grey_tags(*shape[::-1], 16), "Compression": DEFLATE, **block_tags([good])}
    for name, strip in strips.items():
        (tmp_path / name).write_bytes(tiff_file(strip, tags))
    errors = gpuimg("info", *strips, code=3).stderr
    assert [name for name in strips if f"{name}: damaged deflate data" not in errors] == []


def claim(width=8, height=8, bits=8, channels=1, data=bytes(64), pages=1, **tags):
    """A TIFF with one small block, whatever its tags say."""
    blocks = block_tags([data], "Tile" if "TileWidth" in tags else "Strip")
    return tiff_file(data, grey_tags(width, height, bits, channels) | blocks | tags, pages=pages)


def circle():
    file = claim()
    return file[:-4] + file[4:8]


def described(text):
    return written(np.ones((8, 8), "u1"), description=text, metadata=None) + bytes(64)


LIMITS, TOO_FEW = "outside the limits", "more pixels than"
HUGE = {"width": 500_000, "height": 10_000_000}
MANY = 100_000
REFUSALS = {
    "too wide": (LIMITS, lambda: claim(width=500_001)),
    "too high": (LIMITS, lambda: claim(height=10_000_001)),
    "too many channels": (LIMITS, lambda: claim(channels=4097)),
    "too wide a PNG": (LIMITS, lambda: png_file((500_001, 1), 1, 0, bytes(62_502))),
    "too high a PNG": (LIMITS, lambda: png_file((1, 2**31 - 1), 8, 0, bytes(64))),
    "a hollow PNG": (TOO_FEW, lambda: png_file((400_000, 400_000), 8, 0, bytes(64), True)),
    "hollow": (TOO_FEW, lambda: claim(**HUGE)),
    "a little hollow": (TOO_FEW, lambda: claim(height=800)),
    **{
        f"hollow {codec.name}": (TOO_FEW, lambda codec=codec: claim(**HUGE, Compression=codec))
        for codec in map(tifffile.COMPRESSION, (5, 7, 8, 32773, 34887, 34925, 50000, 50001))
    },
    "a hollow fax": (TOO_FEW, lambda: claim(**HUGE, bits=1, Compression=4)),
    "a huge tile": (TOO_FEW, lambda: claim(TileWidth=2**19, TileLength=2**19, Compression=8)),
    "a vast tile": ("damaged", lambda: claim(TileWidth=2**31, TileLength=2**31)),
    "strips without a table": ("damaged", lambda: claim(**HUGE, RowsPerStrip=1)),
    "tiles without a table": (
        "damaged",
        lambda: claim(500_000, 2**20, TileWidth=16, TileLength=16),
    ),
    "a table past the end": (
        "TileOffsets",
        lambda: claim(500_000, 2**20, TileWidth=16, TileLength=16, TileOffsets=(31250 << 16, 8)),
    ),
    "strips that share bytes": (
        TOO_FEW,
        lambda: claim(
            MANY,
            MANY,
            data=bytes(MANY),
            RowsPerStrip=1,
            StripOffsets=[8] * MANY,
            StripByteCounts=[MANY] * MANY,
        ),
    ),
    "pages that share bytes": (TOO_FEW, lambda: claim(1000, 1000, data=bytes(10**6), pages=MANY)),
    "pages that share a table": (
        TOO_FEW,
        lambda: claim(
            8, MANY, pages=MANY, RowsPerStrip=1, StripOffsets=[0] * MANY, StripByteCounts=[0] * MANY
        ),
    ),
    "pages in a circle": ("damaged", circle),
    "promised frames": ("2 of its", lambda: described(f"ImageJ=1.54\nimages={2**62}\n")),
    "128 bits": ("128 bits", lambda: claim(bits=128)),
    "an unknown codec": ("compression 12345", lambda: claim(Compression=12345)),
    "a volume": ("ImageDepth", lambda: claim(height=4, ImageDepth=2)),
    "an ambiguous predictor": ("predictor", lambda: claim(Compression=32773, Predictor=2)),
}


def cap_resources():
    resource.setrlimit(resource.RLIMIT_CPU, (10, 10))
    if not IS_SANITIZED:
        resource.setrlimit(resource.RLIMIT_AS, (2**29, 2**29))


@pytest.mark.parametrize("case", REFUSALS)
def test_refusals_are_quick(gpuimg, pipeline, tmp_path, case):
    cause, make = REFUSALS[case]
    (tmp_path / "a.tif").write_bytes(make())
    capped = {"code": 3, "preexec_fn": cap_resources}
    (report,) = json.loads(gpuimg("info", "--json", "a.tif", **capped).stdout)
    assert report["error"].startswith("a.tif: ")
    assert cause in report["error"]
    assert report["error"] in pipeline(load("a") + save("a"), "-j", 2, **capped).stderr
