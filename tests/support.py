"""Images in and out of the tests, and the float64 references that results are held to."""

import hashlib
import struct
import zlib
from collections import Counter
from pathlib import Path

import numpy as np
import tifffile
from scipy import ndimage

ROOT = Path(__file__).resolve().parent.parent
GDAL_NODATA_TAG = 42113
BOXCAR_BOUND = 2e-6
BORDERS = ("clamp", "symmetric", "mirror", "wrap", "constant", "shrink", "valid")
NUMPY_PADDING = {"clamp": "edge", "symmetric": "symmetric", "mirror": "reflect", "wrap": "wrap"}
SCIPY_MODES = {
    "clamp": "nearest",
    "symmetric": "reflect",
    "mirror": "mirror",
    "wrap": "wrap",
    "constant": "constant",
}


def write(path, pixels, dtype=np.float32, *, channels=False, nodata=None):
    """Writes a TIFF. A third axis is the first, for pages, or with `channels` the last."""
    path.parent.mkdir(parents=True, exist_ok=True)
    tifffile.imwrite(
        path,
        np.atleast_2d(np.asarray(pixels, dtype)),
        photometric="minisblack",
        planarconfig="contig" if channels else None,
        metadata=None,
        extratags=[] if nodata is None else [(GDAL_NODATA_TAG, "s", 0, str(nodata))],
    )


def read_pages(path):
    with tifffile.TiffFile(path) as tiff:
        return [page.asarray() for page in tiff.pages]


def read(path):
    (page,) = read_pages(path)
    return page


def read_nodata(path):
    with tifffile.TiffFile(path) as tiff:
        text = tiff.pages[0].tags.valueof(GDAL_NODATA_TAG)
    return None if text is None else float(text)


def write_png(path, pixels):
    """Writes 8-bit grey, without the image libraries that a GPU host may lack."""

    def chunk(data):
        return struct.pack(">I", len(data) - 4) + data + struct.pack(">I", zlib.crc32(data))

    pixels = np.atleast_2d(np.asarray(pixels, np.uint8))
    header = struct.pack(">IIBBBBB", *pixels.shape[::-1], 8, 0, 0, 0, 0)
    rows = zlib.compress(np.pad(pixels, ((0, 0), (1, 0))).tobytes())
    chunks = chunk(b"IHDR" + header) + chunk(b"IDAT" + rows) + chunk(b"IEND")
    path.write_bytes(b"\x89PNG\r\n\x1a\n" + chunks)


def files_in(folder):
    """The relative paths of the files below a folder, less hidden ones."""
    paths = (path.relative_to(folder) for path in folder.rglob("*") if path.is_file())
    return sorted(str(path) for path in paths if not any(p.startswith(".") for p in path.parts))


def warnings_of(done):
    return [line for line in done.stderr.splitlines() if line.startswith("warning:")]


def hidden_parts(folder):
    return sorted(folder.rglob("*.part"))


def file_hashes(folder):
    return {n: hashlib.sha256((folder / n).read_bytes()).hexdigest() for n in files_in(folder)}


def pixel_hash(images):
    return hashlib.sha256(b"".join(image.tobytes() for image in images)).hexdigest()[:16]


def noise(seed, shape):
    """Values of both signs, over six binary orders of magnitude.

    They are made of the generator's raw bits, whose stream NumPy keeps from release to release.
    """
    bits = np.random.PCG64(seed).random_raw(int(np.prod(shape))).reshape(shape)
    fraction = (bits >> np.uint64(40)).astype(np.float64) / 2**24 - 0.25
    return np.ldexp(fraction, (bits % np.uint64(6)).astype(np.int32)).astype(np.float32)


def step(name, op, source=None, **keys):
    """One section of a pipeline. `source` is its `in`."""
    keys = {"op": op, **({} if source is None else {"in": source}), **keys}
    return f"[{name}]\n" + "".join(f"{key} = {value}\n" for key, value in keys.items())


def load(name, path=None, **keys):
    return step(name, "load", path=path or f"{name}.tif", **keys)


def save(source, path=None, **keys):
    return step(f"save_{source}", "save", source, path=path or f"out/{source}.tif", **keys)


def typed(value):
    if isinstance(value, np.ndarray):
        return " / ".join(" ".join(map(repr, row)) for row in value.tolist())
    return "x".join(map(str, value)) if isinstance(value, tuple) else value


def case_steps(folder, cases):
    """Writes the image of each (op, image, keys), and returns steps [rN] that make out/rN.tif.

    An image is loaded once, as imageN after its first case. If that is its only one, and N is odd,
    the step works in place.
    """
    text, names, uses = "", {}, Counter(id(image) for _, image, _ in cases)
    for index, (op, image, keys) in enumerate(cases):
        if id(image) not in names:
            names[id(image)] = f"image{index}"
            write(folder / f"image{index}.tif", image)
            text += load(f"image{index}")
        name = names[id(image)]
        out = name if index % 2 and uses[id(image)] == 1 else f"r{index}"
        text += step(f"r{index}", op, name, out=out, **{k: typed(v) for k, v in keys.items()})
        text += save(out, f"out/r{index}.tif")
    return text


def assert_same(actual, expected, label=""):
    """Equal in shape and value, with NaN equal to NaN. A flat list stands for one row."""
    expected = np.atleast_2d(np.asarray(expected, actual.dtype))
    np.testing.assert_array_equal(actual, expected, err_msg=label, strict=True)


def window_sums(padded, width, height):
    """Each window is summed on its own, so that NaN and Inf stay within their windows."""
    for axis, size in enumerate((height, width)):
        padded = np.lib.stride_tricks.sliding_window_view(padded, size, axis).sum(axis=-1)
    return padded


def boxcar(image, size, border="clamp", anchor="center", nan="propagate", normalize=True, fill=0):
    """The boxcar of one channel in float64. `size` is (width, height)."""
    width, height = size
    left, top = (0, 0) if anchor == "corner" else (width // 2, height // 2)
    margins = ((top, height - 1 - top), (left, width - 1 - left))
    values = image.astype(np.float64)
    used = np.ones(image.shape)
    if border in NUMPY_PADDING:
        values, used = (np.pad(a, margins, NUMPY_PADDING[border]) for a in (values, used))
    elif border != "valid":
        values = np.pad(values, margins, constant_values=fill if border == "constant" else 0)
        used = np.pad(used, margins, constant_values=border == "constant")

    holes = np.isnan(values)
    if nan != "propagate":
        values[holes] = used[holes] = 0
    with np.errstate(invalid="ignore"):
        sums, counts = window_sums(values, width, height), window_sums(used, width, height)
        result = np.where(counts == 0, np.nan, sums / counts if normalize else sums)
    if nan == "omit":
        result[holes[top : top + result.shape[0], left : left + result.shape[1]]] = np.nan
    return result


def scipy_boxcar(image, size, mode="nearest", **options):
    return ndimage.uniform_filter(image.astype(np.float64), size[::-1], mode=mode, **options)


def assert_within(actual, exact, tolerance, label=""):
    """Within `tolerance`, pixel by pixel, and NaN or Inf just where `exact` is."""
    assert actual.shape == exact.shape, label
    finite = np.isfinite(exact)
    np.testing.assert_array_equal(actual[~finite], exact[~finite], err_msg=label)
    with np.errstate(invalid="ignore"):
        bad = finite & ~(np.abs(actual - exact) <= tolerance)
    assert not bad.any(), f"{label}: {bad.sum()} wrong, first at (y, x) {np.argwhere(bad)[0]}"


def assert_boxcar(actual, image, size, **keys):
    """Holds a result to the promised bound, which scales with the boxcar of absolute values."""
    scale = boxcar(np.abs(image), size, **{**keys, "fill": abs(keys.get("fill", 0))})
    label = f"shape {image.shape}, size {size}, {keys}"
    assert_within(actual, boxcar(image, size, **keys), BOXCAR_BOUND * scale, label)
