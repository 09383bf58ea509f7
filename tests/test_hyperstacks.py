"""ImageJ and OME stacks: their axes and scales, as tifffile sees them."""

import json

import numpy as np
import pytest
import tifffile
from support import assert_same, load, noise, read, read_pages, save, step

PIXELS = noise(1, (3, 4, 2, 5, 7))  # t, z, channel, y, x
DIALECTS = pytest.mark.parametrize("dialect", ["imagej", "ome"])
OME_SCALES = ("PhysicalSizeX", "PhysicalSizeY", "PhysicalSizeZ", "TimeIncrement")


def hyperstack(path, dialect, pixels=PIXELS, axes="TZCYX", width=0.65, **options):
    if dialect == "imagej":
        metadata = {"unit": "\\u00B5m", "spacing": 1.5, "finterval": 2.5}
        options["resolution"] = (1 / width, 4)
    else:
        metadata = dict(zip(OME_SCALES, (width, 0.25, 1.5, 2.5), strict=True))
    options = {"photometric": "rgb" if "S" in axes else "minisblack", dialect: True, **options}
    tifffile.imwrite(path, pixels, metadata={"axes": axes, **metadata}, **options)


def described(path):
    """The first series' axes and pixels, and the pixel's width, height, depth and interval."""
    with tifffile.TiffFile(path) as tiff:
        if tiff.is_ome:
            pixels = tifffile.xml2dict(tiff.ome_metadata)["OME"]["Image"]["Pixels"]
            assert pixels.get("PhysicalSizeXUnit", "µm") == "µm"
            scales = [pixels.get(key) for key in OME_SCALES]
        else:
            keys = tiff.imagej_metadata or {}
            assert keys.get("unit", "\\u00B5m") == "\\u00B5m"
            scales = [1 / r if "unit" in keys else None for r in tiff.pages[0].resolution]
            scales += [keys.get("spacing"), keys.get("finterval")]
        return tiff.series[0].axes, tiff.series[0].asarray(), [s and round(s, 12) for s in scales]


def assert_described(path, axes, pixels, scales=(0.65, 0.25, 1.5, 2.5)):
    found_axes, found_pixels, found_scales = described(path)
    assert (found_axes, found_scales) == (axes, list(scales))
    assert_same(found_pixels, pixels)


@pytest.fixture(autouse=True)
def tifffile_never_complains(caplog):
    yield
    assert not caplog.get_records("call")


@DIALECTS
@pytest.mark.parametrize("kind", ["float32", "float64", "float16", "int32"])
def test_a_whole_stack_is_kept(pipeline, tmp_path, dialect, kind):
    pixels = np.rint(PIXELS)
    hyperstack(tmp_path / "a.tif", dialect, pixels)
    compression = "deflate" if kind == "int32" else "none"
    text = load("a") + step("b", "multiply", "a, 2")
    assert "warning" not in pipeline(text + save("b", type=kind, compression=compression)).stderr
    assert_described(tmp_path / "out/b.tif", "TZCYX", 2 * pixels)
    with tifffile.TiffFile(tmp_path / "out/b.tif") as tiff:
        assert tiff.is_ome == (dialect == "ome" and kind != "float16")
        assert "uuid" not in tiff.pages[0].description.lower()


def test_pages_lie_side_by_side_as_imagej_assumes(pipeline, tmp_path):
    hyperstack(tmp_path / "a.tif", "imagej", truncate=True)
    pipeline(load("a") + save("a"))
    with tifffile.TiffFile(tmp_path / "out/a.tif") as tiff:
        start = tiff.pages[0].dataoffsets[0]
    assert (tmp_path / "out/a.tif").read_bytes()[start:].startswith(PIXELS.tobytes())
    assert_same(np.reshape(read_pages(tmp_path / "out/a.tif"), PIXELS.shape), PIXELS)


@DIALECTS
@pytest.mark.parametrize(
    ("keys", "axes", "part", "scales", "warning"),
    [
        ({"channel": 1}, "TZYX", np.s_[:, :, 1], (1.5, 2.5), None),
        ({"frames": "8:16"}, "ZCYX", np.s_[1], (1.5, 2.5), None),
        ({"frames": 9}, "YX", np.s_[1, 0, 1], (1.5, 2.5), None),
        ({"channel": 0, "frames": "1::2"}, "TZYX", np.s_[:, 1::2, 0], (3, 2.5), None),
        ({"frames": "::16"}, "TYX", np.s_[::2, 0, 0], (1.5, 5), None),
        ({"frames": "::-1"}, "TZCYX", np.s_[::-1, ::-1, ::-1], (1.5, None), "or interval"),
        ({"frames": ":5"}, "IYX", ([0] * 5, [0, 0, 1, 1, 2], [0, 1, 0, 1, 0]), (None,) * 2, "axes"),
    ],
)
def test_a_part_is_described_as_it_is(
    pipeline, tmp_path, dialect, keys, axes, part, scales, warning
):
    hyperstack(tmp_path / "a.tif", dialect)
    log = pipeline(load("a", **keys) + save("a")).stderr
    assert warning in log if warning else "warning" not in log
    assert_described(tmp_path / "out/a.tif", axes, PIXELS[part], (0.65, 0.25, *scales))


@DIALECTS
def test_a_sum_takes_one_channel(pipeline, tmp_path, dialect):
    hyperstack(tmp_path / "a.tif", dialect)
    total = step("b", "accumulate") + save("b")
    assert "load's channel" in pipeline(load("a") + total, code=3).stderr
    assert "a.tif has 2 channels" in pipeline(load("a", channel=2) + total, code=3).stderr
    assert "warning" not in pipeline(load("a", channel=1) + total).stderr
    expected = PIXELS[:, :, 1].sum(axis=(0, 1), dtype=np.float64)
    assert_described(tmp_path / "out/b.tif", "YX", expected, (0.65, 0.25, None, None))


@DIALECTS
def test_channel_picks_whole_colour_pages(pipeline, tmp_path, dialect):
    pixels = np.arange(4 * 2 * 5 * 7 * 3).astype(np.uint8).reshape(4, 2, 5, 7, 3)
    hyperstack(tmp_path / "a.tif", dialect, pixels, "ZCYXS")
    text = load("a") + save("a", type="uint8")
    pipeline(text + load("b", "a.tif", channel=1) + save("b", type="uint8"))
    assert_described(tmp_path / "out/a.tif", "ZCYXS", pixels)
    assert_described(tmp_path / "out/b.tif", "ZYXS", pixels[:, 1])


@pytest.mark.parametrize("axes", ["CZTYX", "ZCTYX", "TCZYX"])
def test_the_dimension_order_is_followed(pipeline, tmp_path, axes):
    hyperstack(tmp_path / "a.tif", "ome", axes=axes)
    pipeline(load("a") + save("a") + load("b", "a.tif", channel=1) + save("b"))
    assert_described(tmp_path / "out/a.tif", axes, PIXELS)
    assert_described(tmp_path / "out/b.tif", axes.replace("C", ""), PIXELS.take(1, axes.index("C")))


@DIALECTS
def test_stacks_from_several_files_keep_what_they_share(pipeline, tmp_path, dialect):
    for name, width in (("a", 0.65), ("b", 0.65), ("c", 0.5)):
        hyperstack(tmp_path / f"{name}.tif", dialect, width=width)
    text = load("x", "[ab].tif") + save("x") + load("y", "[ac].tif") + save("y")
    log = pipeline(text).stderr
    pages = np.concatenate([PIXELS.reshape(-1, 5, 7)] * 2)
    assert_described(tmp_path / "out/x.tif", "IYX", pages, (0.65, 0.25, None, None))
    assert_described(tmp_path / "out/y.tif", "IYX", pages, (None,) * 4)
    assert "out/x.tif: dropped the channel, z and t axes" in log
    assert "out/y.tif: dropped the stack's pixel size" in log


def test_several_images_stay_apart(pipeline, tmp_path):
    with tifffile.TiffWriter(tmp_path / "a.tif", ome=True) as tiff:
        tiff.write(PIXELS[0], photometric="minisblack", metadata={"axes": "ZCYX"})
        tiff.write(PIXELS[1, :2, :, :3], metadata={"axes": "CTYX", "PhysicalSizeX": 3})
    assert "warning" not in pipeline(load("a", channel=1) + save("a")).stderr
    with tifffile.TiffFile(tmp_path / "out/a.tif") as tiff:
        assert [series.axes for series in tiff.series] == ["ZYX", "TYX"]
        assert_same(tiff.series[0].asarray(), PIXELS[0, :, 1])
        assert_same(tiff.series[1].asarray(), PIXELS[1, 1, :, :3])
        assert tiff.ome_metadata.count('PhysicalSizeX="3"') == 1


def test_a_set_of_files_with_a_plane_map(pipeline, tmp_path):
    """Each file has one channel, with z running backwards. The files have been renamed."""
    runs = "".join(
        f'<TiffData IFD="{3 - z}" FirstC="{c}" FirstZ="{z}">'
        f'<UUID FileName="old{c}.tif">urn:uuid:{c}</UUID></TiffData>'
        for c in range(2)
        for z in range(4)
    )
    for c in range(2):
        xml = (
            f'<OME UUID="urn:uuid:{c}"><Image><Pixels DimensionOrder="XYCZT" SizeX="7" SizeY="5" '
            f'SizeC="2" SizeZ="4" SizeT="1">{runs}</Pixels></Image></OME>'
        )
        options = {"description": xml, "metadata": None, "photometric": "minisblack"}
        tifffile.imwrite(tmp_path / f"{c}.tif", PIXELS[0, ::-1, c], **options)
    pipeline(load("a", "?.tif") + save("a") + load("b", "?.tif", channel=1) + save("b"))
    assert_described(tmp_path / "out/a.tif", "ZCYX", PIXELS[0, ::-1], (None,) * 4)
    assert_described(tmp_path / "out/b.tif", "ZYX", PIXELS[0, ::-1, 1], (None,) * 4)
    log = pipeline(load("a", "0.tif", channel=1) + save("a"), code=3).stderr
    assert "0.tif holds no page of channel 1" in log


@pytest.mark.parametrize(
    ("description", "warns"),
    [
        ("ImageJ=1.54f\nimages=6\nchannels=3\nslices=2\n", False),
        ('{"shape": [4, 5, 7]}', False),
        ("<OME><Image><Pixels SizeC=", True),
        (
            '<OME><Pixels DimensionOrder="XYCZT" SizeX="9" SizeC="4"><TiffData/></Pixels></OME>',
            True,
        ),
    ],
)
def test_a_stale_description_is_neither_believed_nor_copied(pipeline, tmp_path, description, warns):
    options = {"description": description, "metadata": None, "photometric": "minisblack"}
    tifffile.imwrite(tmp_path / "a.tif", PIXELS[0, :, 0], **options)
    log = pipeline(load("a") + step("b", "accumulate") + save("b")).stderr
    assert ("dropped the source's OME description" in log) == warns
    assert_same(tifffile.imread(tmp_path / "out/b.tif"), PIXELS[0, :, 0].sum(0, dtype=np.float64))


def test_imagej_origin_and_value_scale(pipeline, tmp_path):
    keys = {"xorigin": 5, "yorigin": 4, "cf": 0, "c0": -1024, "c1": 2, "vunit": "HU", "max": 9}
    tifffile.imwrite(tmp_path / "a.tif", PIXELS[0, 0, 0], imagej=True, metadata=keys)
    text = load("a") + step("b", "boxcar", size=3, border="valid") + save("b")
    log = pipeline(text + step("c", "boxcar", "a", size=3, normalize=False) + save("c")).stderr
    assert "out/c.tif: dropped the samples' scale" in log
    for name, expected in (("b", (4, 3, 0, -1024, 2, "HU", None)), ("c", (5, 4) + (None,) * 5)):
        with tifffile.TiffFile(tmp_path / f"out/{name}.tif") as tiff:
            assert tuple(tiff.imagej_metadata.get(key) for key in keys) == expected


@DIALECTS
def test_info_and_png_show_the_scales(gpuimg, pipeline, tmp_path, dialect):
    hyperstack(tmp_path / "a.tif", dialect)
    pipeline(load("a", frames=0) + save("a", "a.png", range="auto"))
    info, png = json.loads(gpuimg("info", "a.tif", "a.png", "--json").stdout)
    assert info["pixel_width"] == {"value": 0.65, "unit": "µm"}
    assert info["z_spacing"] == {"value": 1.5, "unit": "µm"}
    assert info["interval"]["value"] == 2.5
    assert [info["stack"][key] for key in ("channels", "z", "t", "order")] == [2, 4, 3, "CZT"]
    assert png["resolution"] == {"x": 15384.62, "y": 40000, "unit": "cm"}
    text = gpuimg("info", "a.tif").stdout
    assert "pixel size   0.65 x 0.25 µm\n  z spacing    1.5 µm\n" in text
    assert "c=2 z=4 t=3" in text


def test_rounded_integers_warn_once(pipeline, tmp_path, device):
    exact = [0, 2**24, 2**24 + 2, 2**31 - 128, 16777219]
    for kind in ("uint32", "int32", "uint64", "int64"):
        pixels = np.tile(np.array(exact, kind), (3, 30)) * (1 if kind[0] == "u" else -1)
        nodata = [(42113, "s", 0, str(pixels[0, -1]))]
        tifffile.imwrite(tmp_path / f"exact_{kind}.tif", pixels, extratags=nodata)
    text = load("a", "*.tif") + save("a", "out/{stem}.tif")
    assert "warning" not in pipeline(text, *device).stderr
    for name in ("rounded_1.tif", "rounded_2.tif"):
        tifffile.imwrite(tmp_path / name, np.array([[1] * 70 + [-(2**24) - 1]], np.int32))
    log = pipeline(text, *device).stderr
    assert log.count("warning") == 1
    assert "rounded_1.tif: integers past 16777216 were rounded" in log
    assert read(tmp_path / "out/rounded_1.tif")[0, -1] == -(2**24)


@pytest.mark.parametrize(
    "name",
    [
        "bbbc022_cells_hyperstack.tif",
        "clesperanto_mini-t1-head.tif",
        "exampletiffs_multi-channel.ome.tif",
        "thunder_dotdotdot_float32.tif",
    ],
)
def test_the_corpus_keeps_its_stacks(pipeline, tmp_path, corpus, name):
    assert "warning" not in pipeline(load("a", corpus / "tiff" / name) + save("a")).stderr
    with (
        tifffile.TiffFile(corpus / "tiff" / name) as a,
        tifffile.TiffFile(tmp_path / "out/a.tif") as b,
    ):
        assert (b.is_ome, b.is_imagej, b.series[0].axes) == (
            a.is_ome,
            a.is_imagej,
            a.series[0].axes,
        )
        if a.pages[0].compression != tifffile.COMPRESSION.NONE:
            pytest.importorskip("imagecodecs")
        assert_same(b.asarray(), a.asarray())
        if a.is_imagej:
            assert b.pages[0].resolution == a.pages[0].resolution
            for key in ("unit", "spacing", "mode"):
                assert b.imagej_metadata.get(key) == a.imagej_metadata.get(key)


def test_micromanager_positions_stay_apart(pipeline, tmp_path, corpus):
    source = corpus / "tiff/micromanager_MMStack.ome.tif"
    assert "warning" not in pipeline(load("a", source) + save("a")).stderr
    pages = np.array(read_pages(source))
    with tifffile.TiffFile(tmp_path / "out/a.tif") as tiff:
        assert [series.axes for series in tiff.series] == ["TYX", "TYX"]
        assert_same(tiff.series[1].asarray(), pages[1::2])
        assert 'TimeIncrement="5000" TimeIncrementUnit="ms"' in tiff.ome_metadata
