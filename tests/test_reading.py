"""Every kind of good file gives its stored samples. Bad ones are in test_bad_files.py."""

import csv
import hashlib
import io
import itertools
import shutil
import struct
import subprocess
import zlib

import numpy as np
import pytest
import tifffile
from file_makers import (
    DEFLATE,
    block_tags,
    grey_tags,
    make_png,
    make_tiff,
    overwrite_tags,
    random_samples,
    tiff_file,
)
from support import GDAL_NODATA_TAG, load, read, read_pages, save, write

TYPES = ("u1", "i1", "u2", "i2", "u4", "i4", "u8", "i8", "f2", "f4", "f8")
SHAPE = (21, 37, 3)  # ends in a part of a strip, of a tile and of a vector
LAYOUTS = list(itertools.product("<>", (False, True), (False, True)))  # order, tiles, planes


class Shelf:
    """Gathers files with the pixels they hold, so that one run reads them all."""

    def __init__(self, folder, gpuimg):
        self.folder, self.gpuimg, self.right = folder, gpuimg, {}
        (folder / "in").mkdir()

    def add(self, label, pixels, pages=False):
        """Gives the path at which to write the file."""
        name = f"{len(self.right)}.tif"
        frames = np.array([np.atleast_3d(page) for page in (pixels if pages else [pixels])])
        self.right[name] = (label, frames)
        return self.folder / "in" / name

    def add_by_tifffile(self, pixels, order="<", tile=False, planes=False, **options):
        tifffile.imwrite(
            self.add((pixels.dtype, pixels.shape, order, tile, planes, options), pixels),
            np.moveaxis(pixels, 2, 0).squeeze() if planes else pixels.squeeze(),
            photometric="minisblack",
            planarconfig=None if pixels.shape[2] == 1 else "separate" if planes else "contig",
            byteorder=order,
            tile=(16, 32) if tile else None,
            **{"rowsperstrip": 8, **options},
        )

    def check(self, *options):
        text = load("all", "in") + save("all", "out/{stem}.tif")
        self.gpuimg("run", "-", *options, stdin=text)
        for name, (label, frames) in self.right.items():
            found = np.array(
                [np.atleast_3d(page) for page in read_pages(self.folder / "out" / name)]
            )
            np.testing.assert_array_equal(found, frames.astype("f4"), str(label), strict=True)

    def check_all_bits(self):
        """float32 hides the low bits of wide samples, which `compare` sees. It must not warn."""
        self.check()
        for name, (_, frames) in self.right.items():
            many = frames.shape[3] > 1
            pixels = frames if many else frames[..., 0]
            write(self.folder / "plain" / name, pixels, frames.dtype, channels=many)
        assert self.gpuimg("compare", "-q", "in", "plain").stderr == ""


@pytest.fixture
def shelf(tmp_path, gpuimg):
    return Shelf(tmp_path, gpuimg)


def tool(name, *args):
    if not shutil.which(name):
        pytest.skip(f"{name} is not installed")
    subprocess.run([name, *map(str, args)], check=True, capture_output=True)


def check_corpus(corpus, pipeline, tmp_path, *options):
    pipeline(load("all", f"{corpus}/**") + save("all", "out/{dir}/{stem}.tif"), *options)
    with open(corpus / "expected.tsv", encoding="utf-8") as table:
        rows = list(csv.DictReader(table, delimiter="\t"))
    assert rows
    for row in rows:
        name = row["file"]
        pages = read_pages((tmp_path / "out" / name).with_suffix(".tif"))
        frames = np.array([np.atleast_3d(page) for page in pages], "<f4")
        counts = [int(row[key]) for key in ("frames", "height", "width", "channels", "nan_count")]
        assert [*frames.shape, np.isnan(frames).sum()] == counts, name
        assert row["sha256"] in ("-", hashlib.sha256(frames.tobytes()).hexdigest()), name
        values = frames[~np.isnan(frames)].astype(np.float64)
        found = [values.min(), values.max(), values.mean()] if values.size else [np.nan] * 3
        # The table has nine digits, and JPEG decoders may differ by a level.
        tolerance = {"abs": 1} if row["sha256"] == "-" else {"rel": 1e-8, "abs": 0}
        right = [float(row[key]) for key in ("min", "max", "mean")]
        assert found == pytest.approx(right, nan_ok=True, **tolerance), name


def test_corpus(corpus, pipeline, tmp_path, device):
    check_corpus(corpus, pipeline, tmp_path, *device)


def test_corpus_in_little_memory(corpus, pipeline, tmp_path):
    check_corpus(corpus, pipeline, tmp_path, "--memory", "8M", "-j", 4)


@pytest.mark.parametrize("kind", "ui")
def test_integers_of_every_depth(shelf, kind):
    for bits in range(1, 65):
        values = random_samples(SHAPE, kind + "8") >> (64 - bits)
        for order, tile, planes in LAYOUTS[bits % 4 :: 3] if bits % 8 else LAYOUTS:
            options = (order, tile, planes, 1 if tile != planes else None, 1 + (bits % 3 == 0))
            file = make_tiff(values.view("u8"), bits, kind, *options)
            shelf.add((bits, options), values).write_bytes(file)
    shelf.check_all_bits()


def float_codes(bits):
    """Stored bits and their values. float24 has 7 bits of exponent and 16 of fraction."""
    if bits != 24:
        values = random_samples(SHAPE, f"f{bits // 8}")
        values[0, :3, 0] = np.inf, np.nan, np.finfo(values.dtype).smallest_subnormal
        return values.view(f"u{bits // 8}"), values
    codes = random_samples(SHAPE, "u4") >> 8
    codes[0, 0] = 0x7F0000, 0xFF0000, 1
    exponent, fraction = (codes >> 16 & 127).astype(int), (codes & 0xFFFF) / 2**16
    finite = np.ldexp(fraction + (exponent > 0), np.maximum(exponent, 1) - 63)
    values = np.where(exponent < 127, finite, np.where(fraction == 0, np.inf, np.nan))
    return codes, np.where(codes >> 23, -values, values).astype("f4")


def test_floats_with_every_predictor(shelf):
    for bits, layout, predictor in itertools.product((16, 24, 32, 64), LAYOUTS, (None, 1, 2, 3)):
        if (bits, predictor) != (24, 2):
            codes, values = float_codes(bits)
            file = make_tiff(codes, bits, "f", *layout, predictor)
            shelf.add((bits, layout, predictor), values).write_bytes(file)
    shelf.check_all_bits()


@pytest.mark.parametrize("codec", [None, "zlib", "zstd", "lzw", "lzma", "packbits"])
def test_codecs(shelf, codec):
    if codec:
        pytest.importorskip("imagecodecs")
    for dtype, (turn, layout) in itertools.product(TYPES, enumerate(LAYOUTS)):
        pixels = random_samples(SHAPE, dtype)
        predictor = bool(codec) and turn % 3 > 0 and dtype not in ("u8", "i8")  # tifffile refuses
        shelf.add_by_tifffile(
            pixels, *layout, compression=codec, predictor=predictor, bigtiff=turn > 4
        )
    shelf.check_all_bits()


def test_predictors_at_every_width(shelf):
    for dtype, width in itertools.product(("u1", "u2", "u4", "u8", "f2", "f4", "f8"), range(1, 35)):
        values = random_samples((2, width, 1), dtype)
        codes, predictor = values.view("u" + dtype[1]), 2 + (dtype[0] == "f")
        file = make_tiff(codes, 8 * values.itemsize, dtype[0], predictor=predictor)
        shelf.add((dtype, width), values).write_bytes(file)
    shelf.check_all_bits()


@pytest.mark.parametrize(
    ("codec", "order", "planes", "dtype"),
    [
        ("zlib", "<", False, "f8"),
        ("zlib", ">", True, "i4"),
        ("zstd", ">", True, "f8"),
        ("lzw", ">", True, "i4"),
    ],
)
def test_strips_too_big_to_decode_whole(shelf, codec, order, planes, dtype):
    pytest.importorskip("imagecodecs")
    shape = (1100, 8200 // np.dtype(dtype).itemsize, 2)
    pixels = (np.arange(np.prod(shape)) % 1009).astype(dtype).reshape(shape)
    options = {"compression": codec, "predictor": True, "rowsperstrip": 1050}
    shelf.add_by_tifffile(pixels, order, False, planes, **options)
    shelf.check("--memory", "48M", "-j", 3)


def test_what_tiffcp_writes(shelf, tmp_path):
    bilevel = random_samples(SHAPE[:2], "u1") > 200
    cases = [(bilevel, codec) for codec in ("g3", "g3:2d:fill", "g4", "packbits")]
    cases += [(random_samples(SHAPE, "u2"), codec) for codec in ("lzw:2", "zip:2", "lerc:s1")]
    for pixels, codec in cases:
        tifffile.imwrite(tmp_path / "source.tif", pixels)
        for options in ("-f lsb2msb", "-B -8 -r 16", "-t -w 16 -l 32"):
            path = shelf.add((codec, options), pixels.astype("u2"))
            tool("tiffcp", "-c", codec, *options.split(), tmp_path / "source.tif", path)
    shelf.check_all_bits()


def test_what_gdal_writes(shelf, tmp_path):
    colour = random_samples(SHAPE, "u1")
    for pixels, options in [
        (colour, "-of COG -mask 1 -co OVERVIEW_COUNT=2"),
        (colour, "-co COMPRESS=WEBP -co WEBP_LOSSLESS=YES -co TILED=YES"),
        (colour >> 3, "-co NBITS=5 -co INTERLEAVE=BAND -co COMPRESS=LZW"),
        (random_samples(SHAPE, "u4") >> 8, "-co NBITS=24"),
        (random_samples(SHAPE, "f4"), "-co COMPRESS=LERC_ZSTD"),
    ]:
        write(tmp_path / "source.tif", pixels, pixels.dtype, channels=True)
        tool(
            "gdal_translate", *options.split(), tmp_path / "source.tif", shelf.add(options, pixels)
        )
    shelf.check()


def ycbcr_tags(width, height, **tags):
    return {**grey_tags(width, height, 8, 3), "PhotometricInterpretation": 6, **tags}


@pytest.mark.parametrize(("across", "down", "tiled"), [(2, 1, False), (2, 2, True), (4, 2, False)])
def test_subsampled_ycbcr(shelf, tmp_path, across, down, tiled):
    height, width = SHAPE[:2]
    sizes = [(16, 16)] * 6 if tiled else [(width, 16), (width, height - 16)]
    units = [-(-w // across) * -(-h // down) for w, h in sizes]
    samples = random_samples((sum(units), across * down + 2), "u1")
    blocks = [part.tobytes() for part in np.split(samples, np.cumsum(units)[:-1])]
    tags = ycbcr_tags(width, height, YCbCrSubSampling=[across, down])
    if down > 1:
        blocks, tags["Compression"] = [zlib.compress(block) for block in blocks], DEFLATE
    tags |= {"TileWidth": 16, "TileLength": 16} if tiled else {"RowsPerStrip": 16}
    tags |= block_tags(blocks, "Tile" if tiled else "Strip")
    (tmp_path / "source.tif").write_bytes(tiff_file(b"".join(blocks), tags))
    tool("gdal_translate", tmp_path / "source.tif", tmp_path / "rgb.tif")
    right = read(tmp_path / "rgb.tif")[..., :3]
    for orientation in (1, 3):
        file = tiff_file(b"".join(blocks), {**tags, "Orientation": orientation})
        shelf.add(orientation, right).write_bytes(file)
    shelf.check_all_bits()


def test_jpeg_in_planes_and_of_the_old_style(shelf):
    pillow = pytest.importorskip("PIL.Image")
    image = pillow.fromarray(random_samples((48, 37, 3), "u1"))

    def jpeg(picture):
        picture.save(stream := io.BytesIO(), "JPEG")
        return stream.getvalue()

    def old_style(stream, tags):
        where = {"JPEGInterchangeFormat": 8, "JPEGInterchangeFormatLength": len(stream)}
        return tiff_file(stream, {**tags, **where, **block_tags([stream]), "Compression": 6})

    planes = [jpeg(plane) for plane in image.convert("YCbCr").split()]
    tags = ycbcr_tags(*image.size, YCbCrSubSampling=[1, 1], PlanarConfiguration=2, Compression=7)
    in_planes = tiff_file(b"".join(planes), tags | block_tags(planes))
    old_colour = old_style(jpeg(image), ycbcr_tags(*image.size, RowsPerStrip=image.height))
    for label, file, reference in [
        ("planes", in_planes, in_planes),
        ("old colour", old_colour, old_colour),
        ("old grey", old_style(planes[0], grey_tags(*image.size)), planes[0]),
    ]:
        shelf.add(label, np.asarray(pillow.open(io.BytesIO(reference)))).write_bytes(file)
    shelf.check_all_bits()


def test_logarithmic_luminance(shelf):
    codes = random_samples((1, 100), "u2") >> 1 | 1
    # Each byte plane of the row is one run of literal bytes.
    row = b"".join(b"\x64" + plane.astype("u1").tobytes() for plane in (codes >> 8, codes))
    tags = {"Compression": 34676, "PhotometricInterpretation": 32844, "SampleFormat": 2}
    file = tiff_file(row, grey_tags(100, 1, 16) | tags | block_tags([row]), ">")
    shelf.add("LogL", np.exp2((codes + 0.5) / 256 - 64)).write_bytes(file)
    shelf.check()


def test_last_strip_padded_to_full_height(shelf):
    pixels = random_samples((64, 50))
    path = shelf.add("padded", pixels[:40])
    tifffile.imwrite(path, pixels, compression="zlib", rowsperstrip=32, metadata=None)
    overwrite_tags(path, ImageLength=40)
    shelf.check()


def test_sparse_blocks(shelf):
    holes = [
        ("f4", None),
        ("f4", "-9999"),
        ("f2", "nan"),
        ("f8", "nan"),
        ("i2", "-1"),
        ("u1", None),
    ]
    for (dtype, nodata), codec in itertools.product(holes, (None, "zlib")):
        tile = random_samples((16, 16), dtype)
        right = np.hstack([tile, np.full(tile.shape, np.nan if nodata else 0)])
        tags = [(GDAL_NODATA_TAG, "s", 0, nodata)] if nodata else []
        options = {"shape": right.shape, "dtype": dtype, "tile": tile.shape, "extratags": tags}
        path = shelf.add((dtype, nodata, codec), right)
        tifffile.imwrite(path, iter([tile, None]), compression=codec, **options)
    shelf.check()


def test_which_pages_are_frames(shelf):
    stack = random_samples((5, 20, 30))
    for imagej, order in itertools.product((True, False), "<>"):
        path = shelf.add(("one directory", imagej, order), stack, pages=True)
        tifffile.imwrite(path, stack, imagej=imagej, truncate=True, byteorder=order)
    with tifffile.TiffWriter(shelf.add("previews and masks", stack, pages=True)) as tiff:
        for frame in stack:
            tiff.write(frame[::2, ::2], subfiletype=1)
            tiff.write(frame, subifds=1, compression="zlib")
            tiff.write(frame[::4, ::4], subfiletype=1)
            tiff.write(frame > 9, subfiletype=4, photometric="mask")
    shelf.check_all_bits()


def test_every_kind_of_png(shelf):
    depths = {(0, 1): (1, 2, 4, 8, 16), (2, 3): (8, 16), (4, 2): (8, 16), (6, 4): (8, 16)}
    palette = random_samples((256, 4), "u1")
    gamma = struct.pack(">I", 45455)
    for size, interlaced in itertools.product((SHAPE[:2], (1, 1), (3, 2)), (False, True)):
        for (colour_type, channels), allowed in depths.items():
            for bits in allowed:
                samples = random_samples((*size, channels)) >> (16 - bits)
                key = {"tRNS": samples[0, 0].astype(">u2").tobytes()} if channels % 2 else {}
                file = make_png(samples, bits, colour_type, interlaced, gAMA=gamma, **key)
                shelf.add((colour_type, bits, size, interlaced), samples).write_bytes(file)
        for bits, channels in itertools.product((1, 2, 4, 8), (3, 4)):
            indices = random_samples((*size, 1)) >> (16 - bits)
            chunks = {"PLTE": palette[: 2**bits, :3].tobytes()}
            chunks |= {"tRNS": palette[: 2**bits, 3].tobytes()} if channels == 4 else {}
            path = shelf.add(
                ("palette", bits, size, interlaced), palette[indices[..., 0], :channels]
            )
            path.write_bytes(make_png(indices, bits, 3, interlaced, **chunks))
    shelf.check_all_bits()


@pytest.mark.parametrize("name", ["a", "a.png", "a.dat"])
def test_the_format_is_told_by_content(pipeline, tmp_path, name):
    write(tmp_path / name, [[1, 2], [3, 4]])
    pipeline(load("a", name) + save("a"))
    assert read(tmp_path / "out/a.tif").tolist() == [[1, 2], [3, 4]]


@pytest.mark.parametrize("shape", [(2, 500_000, 1), (10_000_000, 1, 1), (2, 3, 4096)], ids=str)
def test_the_largest_frames(shelf, shape):
    pixels = random_samples(shape, "u1")
    tags = grey_tags(shape[1], shape[0], 8, shape[2]) | block_tags([pixels.tobytes()])
    shelf.add("TIFF", pixels).write_bytes(tiff_file(pixels.tobytes(), tags))
    if shape[2] == 1:
        rows = pixels[:1_000_001]  # past libpng's own limit
        shelf.add("PNG", rows).write_bytes(make_png(rows, 8, 0))
    shelf.check()
