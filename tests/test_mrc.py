"""MRC in and out, against mrcfile."""

import io
import struct

import numpy as np
import pytest
import tifffile
from support import assert_same, file_hashes, load, read_pages, save, step, write

mrcfile = pytest.importorskip("mrcfile")

VOLUME = np.random.default_rng(1).normal(0, 40, (6, 13, 17))


def validate(path):
    report = io.StringIO()
    assert mrcfile.validate(path, report), report.getvalue()


def pages(path):
    return np.array(read_pages(path))


def test_every_mode_in_both_byte_orders(pipeline, tmp_path):
    (tmp_path / "in").mkdir()
    cases = {}
    for kind in ("i1", "i2", "u2", "f2", "f4"):
        for name, order, ending in (("little", "<", ".mrc"), ("big", ">", ".map.gz")):
            pixels = cases[f"{kind}_{name}"] = (
                abs(VOLUME) if kind == "u2" else VOLUME.clip(-128, 127)
            ).astype(order + kind)
            with mrcfile.new(
                tmp_path / f"in/{kind}_{name}{ending}",
                pixels,
                compression="gzip" if name == "big" else None,
            ) as file:
                file.set_extended_header(np.zeros(7, "V8"))
    pipeline(load("a", "in") + save("a", "out/{stem}.tif"))
    for stem, pixels in cases.items():
        assert_same(pages(tmp_path / f"out/{stem}.tif"), pixels.astype("f4"))


@pytest.mark.parametrize(("flags", "value"), [(0, 200), (1, -56)])
def test_imod_says_whether_bytes_are_signed(pipeline, tmp_path, flags, value):
    mrcfile.write(tmp_path / "a.mrc", np.full((2, 2), -56, "i1"))
    data = bytearray((tmp_path / "a.mrc").read_bytes())
    data[152:160] = struct.pack("<ii", 1146047817, flags)
    data[208:216] = bytes(8)  # as old files are
    (tmp_path / "a.mrc").write_bytes(data)
    pipeline(load("a", "a.mrc") + save("a"))
    assert (pages(tmp_path / "out/a.tif") == value).all()


@pytest.mark.parametrize("kind", ["float32", "float16", "int16", "uint16"])
def test_outputs_have_true_statistics(pipeline, tmp_path, kind):
    write(tmp_path / "a.tif", np.rint(abs(VOLUME)) / 16)
    text = load("a") + save("a", "out/a.mrc", type=kind)
    pipeline(text, "-j1")
    with mrcfile.open(tmp_path / "out/a.mrc") as file:
        source = pages(tmp_path / "a.tif")
        np.testing.assert_array_equal(
            file.data, (source if "float" in kind else np.rint(source)).astype(kind)
        )
        data, header = file.data.astype("f8"), file.header
        expected = [data.min(), data.max(), data.mean(), data.std()]
        np.testing.assert_allclose(
            [header.dmin, header.dmax, header.dmean, header.rms], expected, 1e-6
        )
    validate(tmp_path / "out/a.mrc")
    hashes = file_hashes(tmp_path / "out")
    pipeline(text, "-j5", "--memory", "2M")
    assert file_hashes(tmp_path / "out") == hashes


def test_statistics_with_nan_are_marked_as_undetermined(pipeline, tmp_path):
    write(tmp_path / "a.tif", [[1, np.nan]])
    pipeline(load("a") + save("a", "a.mrc"))
    validate(tmp_path / "a.mrc")
    with mrcfile.open(tmp_path / "a.mrc") as file:
        assert file.header.dmax < file.header.dmin and file.header.rms < 0


def test_voxel_size_follows_the_steps(pipeline, tmp_path):
    mrcfile.write(tmp_path / "a.mrc", VOLUME.astype("f4"), voxel_size=(1.06, 1.5, 4))
    text = load("a", "a.mrc", frames="::2") + step("b", "bin", size=2) + save("b", "b.mrc")
    assert "dropped" not in pipeline(text + step("c", "save", "b", path="b.tif")).stderr
    pipeline(load("b") + save("b", "back.mrc"))
    for name in ("b.mrc", "back.mrc"):
        validate(tmp_path / name)
        with mrcfile.open(tmp_path / name) as file:
            np.testing.assert_allclose(file.voxel_size.tolist(), (2.12, 3, 8), 1e-6)
            assert file.is_volume()
    with tifffile.TiffFile(tmp_path / "b.tif") as tiff:
        assert tiff.imagej_metadata["spacing"] == 8


@pytest.mark.parametrize("origin", [(0, 0, 0), (10, 20, 30)])
def test_a_cropped_map_stays_in_place(pipeline, tmp_path, origin):
    with mrcfile.new(tmp_path / "a.map", VOLUME.astype("f4")) as file:
        file.voxel_size = 2
        file.nstart = (-4, 5, 6)
        file.header.origin = origin
        file.header.mapc, file.header.mapr, file.header.maps = 3, 1, 2
    text = (
        load("a", "a.map", frames="1:")
        + step("b", "crop", x=3, y=2, width=9, height=8)
        + save("b", "b.map")
    )
    log = pipeline(text + step("c", "flip", "a", axis="x") + save("c", "c.map")).stderr
    assert "c.map: dropped the map's origin" in log and "b.map" not in log
    validate(tmp_path / "b.map")
    with mrcfile.open(tmp_path / "b.map") as file:
        assert (file.header.mapc, file.voxel_size.tolist()) == (3, (2, 2, 2))
        moved = ((-4, 5, 6), (14, 22, 36)) if any(origin) else ((-1, 7, 7), origin)
        assert (file.nstart.tolist(), file.header.origin.tolist()) == moved


def test_bad_files_are_refused(pipeline, tmp_path):
    mrcfile.write(tmp_path / "good.mrc", VOLUME.astype("f4"))
    good = (tmp_path / "good.mrc").read_bytes()

    def changed(at, number):
        return good[:at] + struct.pack("<i", number) + good[at + 4 :]

    cases = [
        (good[:-1], "cut short"),
        (good[:500], "cut short"),
        (changed(8, 2**31 - 1), "claims more"),
        (changed(92, 2**30), "claims more"),
        (changed(12, 4), "mode 4"),
        (changed(8, 0), "damaged"),
    ]
    for data, cause in cases:
        (tmp_path / "bad.mrc").write_bytes(data)
        log = pipeline(load("a", "bad.mrc") + save("a"), code=3).stderr
        assert "bad.mrc" in log and cause in log
