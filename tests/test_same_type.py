"""type = same, and saving a file again without losing a bit."""

import numpy as np
import pytest
from support import assert_same, load, read, read_nodata, read_pages, save, step, write

TYPES = ["uint8", "int8", "uint16", "int16", "uint32", "int32", "uint64", "int64"]
TYPES += ["float16", "float32", "float64"]


def any_bits(kind, shape=(9, 24)):
    """They include NaNs with payloads."""
    data = bytearray(np.random.default_rng(1).bytes(int(np.prod(shape)) * np.dtype(kind).itemsize))
    data[:8] = b"\xff" * 8
    return np.frombuffer(data, kind).reshape(shape)


@pytest.mark.parametrize("nodata", [None, 7])
def test_every_type_is_copied_bit_for_bit(pipeline, tmp_path, device, nodata):
    text, images = "", {kind: any_bits(kind).copy() for kind in TYPES}
    for kind, image in images.items():
        image[2, 2] = 7
        write(tmp_path / f"{kind}.tif", image, kind, nodata=nodata)
        compression = "deflate" if nodata and "int" in kind else "none"
        text += load(kind) + save(kind, type="same", compression=compression)
    done = pipeline(text, *device)
    with np.errstate(invalid="ignore"):
        holes = sum((np.isnan(image) | (image == nodata)).sum() for image in images.values())
    assert f"; {holes} NaN" in done.stderr
    assert "warning" not in done.stderr
    for kind, image in images.items():
        copy = read(tmp_path / f"out/{kind}.tif")
        assert (copy.dtype, copy.tobytes()) == (image.dtype, image.tobytes())
        assert read_nodata(tmp_path / f"out/{kind}.tif") == nodata


def test_wide_samples_skip_float32(pipeline, tmp_path, device):
    image = any_bits("int32", (5, 16, 2))
    write(tmp_path / "a.tif", image, np.int32, channels=True)
    text = load("a") + save("a", type="float64", exact=True)
    text += load("b", "a.tif", channel=1) + save("b", type="same")
    assert "warning" not in pipeline(text, *device).stderr
    assert_same(read(tmp_path / "out/a.tif"), image.astype(np.float64))
    assert_same(read(tmp_path / "out/b.tif"), image[..., 1])


def test_pages_of_several_types_get_one_that_holds_them_all(pipeline, tmp_path):
    images = [any_bits(kind) for kind in ("int8", "uint16")]
    for index, image in enumerate(images):
        write(tmp_path / f"in/{index}.tif", image, image.dtype)
    pipeline(load("a", "in") + save("a", type="same"))
    for page, image in zip(read_pages(tmp_path / "out/a.tif"), images, strict=True):
        assert page.dtype == np.int32
        assert_same(page, image)


def test_a_result_takes_the_type_of_its_source(pipeline, tmp_path):
    text = load("a") + step("b", "multiply", "a, 1.5") + save("b", type="same")
    write(tmp_path / "a.tif", [-100, 3, 5], np.int8)
    assert "1 sample was clipped" in pipeline(text).stderr
    assert (read(tmp_path / "out/b.tif").tobytes()) == np.int8([-128, 4, 8]).tobytes()
    write(tmp_path / "a.tif", [1, 2], np.int64)
    assert "only a plain copy" in pipeline(text, code=2).stderr
