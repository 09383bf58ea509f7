"""TIFF and PNG files made byte by byte, for the kinds that no library at hand will write."""

import struct
import zlib

import numpy as np
import tifffile

SHORT, LONG = 3, 4
DEFLATE = 8
REVERSED_BITS = bytes(int(f"{byte:08b}"[::-1], 2) for byte in range(256))
# Each pass has a first column and row, and their steps.
ADAM7 = [
    (0, 0, 8, 8),
    (4, 0, 8, 8),
    (0, 4, 4, 8),
    (2, 0, 4, 4),
    (0, 2, 2, 4),
    (1, 0, 2, 2),
    (0, 1, 1, 2),
]


def tiff_file(data, tags, order="<", pages=1):
    """`data` lies at offset 8, and all pages share it and their long values.

    `tags` maps names to a number, a list, or (count, offset) for a list of LONGs that is not there.
    """
    body = bytearray(8) + data + bytes(len(data) % 2)
    entries = b""
    for code, value in sorted((tifffile.TIFF.TAGS[name], value) for name, value in tags.items()):
        if isinstance(value, tuple):
            entries += struct.pack(order + "HHII", code, LONG, *value)
            continue
        values = np.atleast_1d(value)
        kind = SHORT if values.max() < 2**16 else LONG
        field = values.astype(order + ("u2" if kind == SHORT else "u4")).tobytes()
        if len(field) > 4:
            field, body = struct.pack(order + "I", len(body)), body + field
        entries += struct.pack(order + "HHI4s", code, kind, values.size, field)
    body[:8] = struct.pack(order + "2sHI", b"II" if order == "<" else b"MM", 42, len(body))
    directory = struct.pack(order + "H", len(tags)) + entries
    for page in range(1, pages + 1):
        following = len(body) + len(directory) + 4 if page < pages else 0
        body += directory + struct.pack(order + "I", following)
    return bytes(body)


def block_tags(blocks, kind="Strip"):
    sizes = [len(block) for block in blocks]
    return {f"{kind}Offsets": 8 + np.cumsum([0, *sizes[:-1]]), f"{kind}ByteCounts": sizes}


def packed_rows(rows, bits):
    """The low bits of each sample, highest first, with each row padded to whole bytes."""
    whole = np.ascontiguousarray(rows, rows.dtype.newbyteorder(">"))
    digits = np.unpackbits(whole.view(np.uint8), axis=1).reshape(*rows.shape, -1)
    return np.packbits(digits[..., -bits:].reshape(len(rows), -1), axis=1)


def differences(rows, step):
    return np.hstack([rows[:, :step], rows[:, step:] - rows[:, :-step]])


def stored_rows(block, bits, is_float, order, predictor):
    height, _, channels = block.shape
    rows = block.reshape(height, -1)
    if not is_float and bits not in (8, 16, 32, 64):
        return packed_rows(rows, bits)
    stored = packed_rows(differences(rows, channels) if predictor == 2 else rows, bits)
    samples = stored.reshape(height, -1, bits // 8)
    if predictor == 3:
        return differences(samples.transpose(0, 2, 1).reshape(height, -1), channels)
    return samples[..., ::-1] if order == "<" else samples


def make_tiff(codes, bits, kind, order="<", tile=False, planes=False, predictor=None, fill=1):
    """`codes` holds each sample's bits, by row, column and channel; `kind` is u, i or f.

    Any predictor, even 1, brings Deflate.
    """
    height, width, channels = codes.shape
    rows, columns = (16, 32) if tile else (7, width)
    padded = np.pad(codes, ((0, -height % rows * tile), (0, -width % columns), (0, 0)))
    blocks = [
        stored_rows(plane[y : y + rows, x : x + columns], bits, kind == "f", order, predictor)
        for plane in np.split(padded, channels if planes else 1, axis=2)
        for y in range(0, height, rows)
        for x in range(0, width, columns)
    ]
    blocks = [zlib.compress(b.tobytes()) if predictor else b.tobytes() for b in blocks]
    tags = {
        **grey_tags(width, height, bits, channels),
        **({"TileLength": rows, "TileWidth": columns} if tile else {"RowsPerStrip": rows}),
        **({"Compression": DEFLATE, "Predictor": predictor} if predictor else {}),
        **block_tags(blocks, "Tile" if tile else "Strip"),
        "SampleFormat": 1 + "uif".index(kind),
        "PlanarConfiguration": 1 + planes,
        "FillOrder": fill,
    }
    return tiff_file(b"".join(blocks).translate(REVERSED_BITS if fill == 2 else None), tags, order)


def grey_tags(width, height, bits=8, channels=1):
    return {
        "ImageWidth": width,
        "ImageLength": height,
        "BitsPerSample": [bits] * channels,
        "SamplesPerPixel": channels,
        "PhotometricInterpretation": 1,
    }


def png_file(size, bits, colour_type, rows, interlaced=False, **chunks):
    """`rows` are filtered already, and `chunks` go before them."""
    header = struct.pack(">IIBBBBB", *size, bits, colour_type, 0, 0, interlaced)
    file = b"\x89PNG\r\n\x1a\n"
    for name, data in {"IHDR": header, **chunks, "IDAT": zlib.compress(rows), "IEND": b""}.items():
        named = name.encode() + data
        file += struct.pack(">I", len(data)) + named + struct.pack(">I", zlib.crc32(named))
    return file


def make_png(samples, bits, colour_type, interlaced=False, **chunks):
    passes = [samples[y::dy, x::dx] for x, y, dx, dy in ADAM7] if interlaced else [samples]
    rows = b"".join(
        np.pad(packed_rows(part.reshape(len(part), -1), bits), ((0, 0), (1, 0))).tobytes()
        for part in passes
        if part.size
    )
    return png_file(samples.shape[1::-1], bits, colour_type, rows, interlaced, **chunks)


def overwrite_tags(path, **tags):
    with tifffile.TiffFile(path, mode="r+") as tiff:
        for name, value in tags.items():
            tiff.pages[0].tags[name].overwrite(value)


def random_samples(shape, dtype="uint16"):
    """Integers fill their type's range, so that predictors wrap."""
    rng = np.random.default_rng(1)
    if np.dtype(dtype).kind == "f":
        return rng.normal(0, 100, shape).astype(dtype)
    limits = np.iinfo(dtype)
    return rng.integers(limits.min, limits.max, shape, dtype, endpoint=True)
