"""Every kind of output opens in tifffile, GDAL, libvips and Pillow, with the right pixels."""

import itertools
import warnings

import numpy as np
import pytest
import tifffile
from conftest import launch
from readers import tool
from support import load, step, write

TYPES = ("float32", "float16", "float64", "uint8", "uint16", "int16", "uint32", "int32")
COMPRESSIONS = ("none", "deflate", "zstd", "lzw")
CHANNELS = (1, 2, 3, 4, 5, 17)
HEIGHT, WIDTH = 6, 11
PILLOW_LAYOUTS = {(kind, 1) for kind in ("float32", "uint16", "int16", "uint32", "int32")} | {
    ("uint8", channels) for channels in (1, 3)
}


def source(channels):
    return np.arange(HEIGHT * WIDTH * channels).reshape(HEIGHT, WIDTH, channels) % 200 + 1


@pytest.fixture(scope="module")
def outputs(tmp_path_factory):
    """Each file's path, type and pixels. Plain, `nodata` and `range` take turns."""
    folder = tmp_path_factory.mktemp("outputs")
    text, files = "", []
    for channels in CHANNELS:
        pixels = source(channels)
        write(folder / f"a{channels}.tif", pixels.squeeze(), channels=channels > 1)
        text += load(f"a{channels}")
        kinds = [(*pair, "tif") for pair in itertools.product(TYPES, COMPRESSIONS)]
        kinds += [("uint8", None, "png"), ("uint16", None, "png")] * (channels <= 4)
        for turn, (kind, compression, ending) in enumerate(kinds, channels):
            keys = {"type": kind, **({"compression": compression} if compression else {})}
            expected = pixels
            if turn % 3 == 1 and ending == "tif":
                keys["nodata"] = 255
            elif turn % 3 == 2 and "int" in kind:
                limits = np.iinfo(kind)
                keys["range"] = "0, 255"
                expected = pixels * ((limits.max - limits.min) // 255) + limits.min
            path = folder / f"{kind}_{compression}_{channels}.{ending}"
            text += step(f"s{len(files)}", "save", f"a{channels}", path=path.name, **keys)
            files.append((path, kind, expected))
    launch(folder, "run", "-", stdin=text)
    return files


def test_tifffile(outputs, caplog):
    pytest.importorskip("imagecodecs")
    for path, kind, expected in outputs:
        if path.suffix == ".tif":
            found = tifffile.imread(path)
            np.testing.assert_array_equal(found, expected.squeeze().astype(kind), strict=True)
    assert not caplog.records


def test_gdal(outputs, tmp_path):
    """One virtual image has every band of every file, as GDAL is slow to start."""
    bands = "".join(
        f'<VRTRasterBand dataType="Float64"><SimpleSource><SourceFilename>{path}</SourceFilename>'
        f"<SourceBand>{band + 1}</SourceBand></SimpleSource></VRTRasterBand>"
        for path, _, expected in outputs
        for band in range(expected.shape[2])
    )
    (tmp_path / "all.vrt").write_text(
        f'<VRTDataset rasterXSize="{WIDTH}" rasterYSize="{HEIGHT}">{bands}</VRTDataset>'
    )
    options = ("-q", "-of", "ENVI", "-co", "INTERLEAVE=BSQ")
    tool("gdal_translate", *options, tmp_path / "all.vrt", tmp_path / "all.raw")
    found = np.fromfile(tmp_path / "all.raw").reshape(-1, HEIGHT, WIDTH).transpose(1, 2, 0)
    np.testing.assert_array_equal(found, np.dstack([expected for _, _, expected in outputs]))


# libvips 8.14 reads neither float16 nor float64, from any writer.
@pytest.mark.parametrize("kind", [kind for kind in TYPES if kind not in ("float16", "float64")])
def test_libvips(outputs, tmp_path, kind):
    files = [(path, expected) for path, own_kind, expected in outputs if own_kind == kind]
    tool("vips", "bandjoin", " ".join(str(path) for path, _ in files), tmp_path / "all.v")
    tool("vips", "cast", tmp_path / "all.v", tmp_path / "all.raw", "double")
    found = np.fromfile(tmp_path / "all.raw").reshape(HEIGHT, WIDTH, -1)
    np.testing.assert_array_equal(found, np.dstack([expected for _, expected in files]))


def test_pillow(outputs):
    image = pytest.importorskip("PIL.Image")
    for path, kind, expected in outputs:
        if (kind, expected.shape[2]) in PILLOW_LAYOUTS:
            with warnings.catch_warnings(action="error"), image.open(path) as picture:
                found = np.asarray(picture).astype(kind)
            np.testing.assert_array_equal(found, expected.squeeze(), path.name)
