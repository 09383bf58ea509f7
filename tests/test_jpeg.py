"""JPEG in and out, against Pillow, which also uses libjpeg-turbo."""

import numpy as np
import pytest
import tifffile
from scipy import ndimage
from support import files_in, load, read, save, step, write

Image = pytest.importorskip("PIL.Image")

PICTURE = ndimage.zoom(
    np.random.default_rng(1).integers(0, 256, (20, 25, 3), "u1"), (7.1, 6.3, 1), order=1
)


@pytest.mark.parametrize(
    "keys", [{}, {"progressive": True}, {"subsampling": 0, "restart_marker_rows": 1}]
)
def test_reading(pipeline, tmp_path, keys):
    (tmp_path / "in").mkdir()
    Image.fromarray(PICTURE).save(tmp_path / "in/colour.jpg", **keys)
    Image.fromarray(PICTURE[..., 0]).save(tmp_path / "in/grey.JPEG", **keys)
    text = load("a", "in") + save("a", "out/{stem}.tif")
    pipeline(
        text
        + step("b", "crop", "a", x=0, y=100, width=PICTURE.shape[1], height=42)
        + save("b", "cut/{stem}.tif"),
        "--memory",
        "3M",
    )
    for path in (tmp_path / "in").iterdir():
        np.testing.assert_array_equal(read(tmp_path / f"out/{path.stem}.tif"), Image.open(path))
        np.testing.assert_array_equal(
            read(tmp_path / f"cut/{path.stem}.tif"), np.array(Image.open(path))[100:]
        )


@pytest.mark.parametrize(("pixels", "quality"), [(PICTURE, None), (PICTURE[..., 1], 35)])
def test_writing(pipeline, tmp_path, pixels, quality):
    tifffile.imwrite(tmp_path / "a.tif", pixels, resolution=(300, 150), resolutionunit="inch")
    keys = {"quality": quality} if quality else {}
    assert "warning" not in pipeline(load("a") + save("a", "a.jpg", **keys)).stderr
    Image.fromarray(pixels).save(tmp_path / "expected.jpg", quality=quality or 90)
    found = Image.open(tmp_path / "a.jpg")
    np.testing.assert_array_equal(found, Image.open(tmp_path / "expected.jpg"))
    assert found.info["dpi"] == (300, 150)


def test_orientation_is_kept_but_not_applied(pipeline, tmp_path):
    exif = Image.Exif()
    exif[274] = 6
    Image.fromarray(PICTURE).save(tmp_path / "a.jpg", exif=exif)
    pipeline(load("a", "a.jpg") + save("a"))
    with tifffile.TiffFile(tmp_path / "out/a.tif") as tiff:
        assert (tiff.pages[0].shape, tiff.pages[0].tags[274].value) == (PICTURE.shape, 6)


def test_damage_is_an_error(pipeline, tmp_path):
    Image.fromarray(PICTURE).save(tmp_path / "good.jpg")
    good = (tmp_path / "good.jpg").read_bytes()
    size_at = good.index(b"\xff\xc0") + 5
    cases = [
        (good[:-1000], "cut short"),
        (good[:100], "cut short"),
        (good[:-1000] + b"\xff\xd9", "premature end"),
        (good[:size_at] + b"\xf0\x00\xf0\x00" + good[size_at + 4 :], "claims more"),
    ]
    for data, cause in cases:
        (tmp_path / "bad.jpg").write_bytes(data)
        log = pipeline(load("a", "bad.jpg") + save("a"), code=3).stderr
        assert "bad.jpg" in log and cause in log
    assert files_in(tmp_path / "out") == []


def test_what_a_jpeg_cannot_hold(pipeline, tmp_path):
    write(tmp_path / "two.tif", np.ones((2, 2, 2)), "u1", channels=True)
    write(tmp_path / "wide.tif", np.ones((1, 65501)), "u1")
    write(tmp_path / "deep.tif", [[1]], "u2")
    for name, code, cause in [
        ("two", 3, "one channel or three"),
        ("wide", 3, "65500"),
        ("deep", 2, "give range"),
    ]:
        assert cause in pipeline(load(name) + save(name, "a.jpg"), command="plan", code=code).stderr
