"""What samples mean: holes, masks, scales and alpha, and the warnings where a key must decide."""

import json
import struct

import numpy as np
import pytest
import tifffile
from file_makers import make_png, random_samples
from readers import gdalinfo, tool
from support import assert_same, load, read, read_nodata, save, step, warnings_of, write

FLOAT_MAX, DOUBLE_MAX = np.finfo(np.float32).max, np.finfo(np.float64).max
NAN = np.nan
SIGNED_IMAGEJ = "ImageJ=1.53t\ncf=0\nc0=-32768.0\nc1=1.0\nvunit=Gray Value\n"


def only_warning(done):
    (line,) = warnings_of(done)
    return line


def write_items(path, pixels, items, nodata=None):
    """A TIFF with GDAL's metadata. A third axis is the channels."""
    tags = [(42112, "s", 0, f"<GDALMetadata>{items}</GDALMetadata>")]
    tags += [] if nodata is None else [(42113, "s", 0, str(nodata))]
    planes = "contig" if pixels.ndim == 3 else None
    tifffile.imwrite(
        path, pixels, photometric="minisblack", planarconfig=planes, metadata=None, extratags=tags
    )


def scale_items(*pairs):
    return "".join(
        f'<Item name="SCALE" sample="{band}" role="scale">{scale}</Item>'
        f'<Item name="OFFSET" sample="{band}" role="offset">{offset}</Item>'
        for band, (scale, offset) in enumerate(pairs)
    )


def mean_of(pipeline, tmp_path, path="a.tif", **keys):
    """The mean that `stats` gives, and the warnings."""
    done = pipeline(load("a", path, **keys) + step("table", "stats", "a", path="table.csv"))
    header, row, *_ = (
        line.split(",") for line in (tmp_path / "table.csv").read_text().splitlines()
    )
    return float(row[header.index("mean")]), warnings_of(done)


@pytest.mark.parametrize(
    ("kind", "hole", "tag"),
    [
        ("float32", -FLOAT_MAX, "-3.40282e+38"),
        ("float32", -3.40282e38, "-3.40282e+38"),
        ("float32", FLOAT_MAX, "3.402823e+38"),
        ("float32", -9999.1234, "-9999.123"),
        ("float64", -FLOAT_MAX, "-3.40282e+38"),
        ("float64", -DOUBLE_MAX, "-1.79769e+308"),
        ("float64", -DOUBLE_MAX, "-1.79769313486232e+308"),
    ],
)
def test_a_nodata_tag_with_few_digits(pipeline, tmp_path, kind, hole, tag):
    write(tmp_path / "a.tif", [hole, 1, 3] * 30, kind, nodata=tag)
    assert mean_of(pipeline, tmp_path) == (2, [])


def test_an_exact_nodata_value_spares_its_neighbours(pipeline, tmp_path, device):
    near = np.nextafter(np.float32(-9999), np.float32(0))
    write(tmp_path / "a.tif", [-9999, near], nodata=-9999)
    write(tmp_path / "b.tif", [-FLOAT_MAX, -3e38])
    pipeline(load("a") + save("a") + load("b", nodata="-3.40282e+38") + save("b"), *device)
    assert_same(read(tmp_path / "out/a.tif"), [NAN, near])
    assert_same(read(tmp_path / "out/b.tif"), [NAN, -3e38])


def test_nodata_values_mark_pixels_that_match_in_every_band(pipeline, gpuimg, tmp_path, device):
    pixels = np.uint8([[[0, 7, 9], [0, 7, 1], [5, 7, 9]]])
    write_items(tmp_path / "a.tif", pixels, '<Item name="NODATA_VALUES">0 7 9</Item>')
    write_items(tmp_path / "c.tif", np.int16([[-5, 4]]), '<Item name="NODATA_VALUES">-5</Item>')
    text = load("a") + load("b", "a.tif", channel=2) + load("c") + load("d", "a.tif", nodata="none")
    assert not warnings_of(pipeline(text + "".join(map(save, "abcd")), *device))
    assert_same(read(tmp_path / "out/a.tif"), [[[NAN] * 3, [0, 7, 1], [5, 7, 9]]])
    assert_same(read(tmp_path / "out/b.tif"), [NAN, 1, 9])
    assert_same(read(tmp_path / "out/c.tif"), [NAN, 4])
    assert_same(read(tmp_path / "out/d.tif"), pixels)
    assert np.isnan(read_nodata(tmp_path / "out/a.tif"))
    assert json.loads(gpuimg("info", "a.tif", "--json").stdout)[0]["nan_count"] == 3


def write_masked(path, pixels, valid, **options):
    with tifffile.TiffWriter(path) as tiff:
        tiff.write(pixels, metadata=None, **options)
        tiff.write(valid, subfiletype=4, photometric="mask", metadata=None)


@pytest.mark.parametrize("name", ["a.tif", "grey.png", "deep.png", "colour.png"])
def test_masks_need_the_key(pipeline, tmp_path, name):
    pixels = np.uint8([[0, 0, 100, 100]])
    write_masked(tmp_path / "a.tif", pixels, pixels > 0)
    planes = pixels[..., None]
    (tmp_path / "grey.png").write_bytes(make_png(planes, 8, 0, tRNS=bytes(2)))
    (tmp_path / "deep.png").write_bytes(make_png(planes.astype("u2"), 16, 0, tRNS=bytes(2)))
    (tmp_path / "colour.png").write_bytes(make_png(planes.repeat(3, 2), 8, 2, tRNS=bytes(6)))
    mean, (warning,) = mean_of(pipeline, tmp_path, name)
    assert mean == 50
    assert name in warning
    assert "mask = apply" in warning
    assert mean_of(pipeline, tmp_path, name, mask="ignore") == (50, [])
    assert mean_of(pipeline, tmp_path, name, mask="apply") == (100, [])


@pytest.mark.parametrize("kind", ["uint16", "int32"])
def test_a_mask_follows_bands_and_crops(pipeline, tmp_path, device, kind):
    pixels = (random_samples((300, 700, 3), kind) >> 8).astype(kind)
    valid = random_samples((300, 700)) % 3 > 0
    options = {"tile": (64, 128), "compression": "zlib", "photometric": "rgb"}
    write_masked(tmp_path / "a.tif", pixels, valid, **options)
    crop = step("b", "crop", "a", x=300, y=70, width=200, height=220)
    pipeline(load("a", mask="apply") + crop + save("b"), *device)
    expected = np.where(valid[..., None], pixels, NAN)[70:290, 300:500]
    assert_same(read(tmp_path / "out/b.tif"), expected)


def test_a_mask_that_gdal_wrote(pipeline, tmp_path):
    write(tmp_path / "plain.tif", np.tile([0, 0, 100, 100], (600, 150)), "uint8", nodata=0)
    options = ("-q", "-of", "COG", "-mask", "mask,1", "-a_nodata", "none")
    tool("gdal_translate", *options, tmp_path / "plain.tif", tmp_path / "a.tif")
    assert mean_of(pipeline, tmp_path, mask="apply") == (100, [])


def test_a_png_saved_with_nodata_is_transparent_there(pipeline, tmp_path):
    write(tmp_path / "a.tif", [NAN, 3, 5])
    pipeline(load("a") + save("a", "a.png", type="uint16", nodata=300))
    assert b"tRNS" + struct.pack(">H", 300) in (tmp_path / "a.png").read_bytes()
    assert mean_of(pipeline, tmp_path, "a.png", mask="apply") == (4, [])
    assert gdalinfo(tmp_path / "a.png")["bands"][0]["noDataValue"] == 300


AUX = "<PAMDataset><PAMRasterBand band='1'>{}</PAMRasterBand></PAMDataset>"


@pytest.mark.parametrize(
    ("ending", "text", "settled_by"),
    [
        (".tif.aux.xml", AUX.format("<NoDataValue>0</NoDataValue>"), {"nodata": 0}),
        (".tif.aux.xml", "<PAMDataset><GeoTransform>1,2,0,3,0,-2</GeoTransform></PAMDataset>", {}),
        (".tif.aux.xml", AUX.format("<Scale>2</Scale>"), {"scaled": "false"}),
        (".tfw", "2\n0\n0\n-2\n1\n3\n", {}),
        (".wld", "2\n0\n0\n-2\n1\n3\n", {}),
        (".tif.msk", "", {"mask": "ignore"}),
    ],
)
def test_sidecars_of_inputs(pipeline, tmp_path, ending, text, settled_by):
    for index in range(30):
        write(tmp_path / f"in/f{index}.tif", [1])
    (tmp_path / "in/f0.tif.aux.xml").write_text(AUX.format("<Metadata/>"))  # only statistics
    job = save("a", "out/{stem}.tif")
    assert not warnings_of(pipeline(load("a", "in") + job, command="plan"))
    for index in (20, 25):
        (tmp_path / f"in/f{index}{ending}").write_text(text)
    warning = only_warning(pipeline(load("a", "in") + job, command="plan"))
    assert f"in/f20{ending} and 1 more file" in warning
    if settled_by:
        assert not warnings_of(pipeline(load("a", "in", **settled_by) + job, command="plan"))


@pytest.mark.parametrize("kind", ["uint8", "int16", "uint32", "int64", "float32", "float64"])
def test_scaled_samples(pipeline, tmp_path, device, kind):
    pixels = random_samples((5, 150, 2), kind)
    pixels[1, 2] = 7
    pairs = [(1e-4, -0.1), (2.75e-5, 3)]
    write_items(tmp_path / "a.tif", pixels, scale_items(*pairs), nodata=7)
    write_items(tmp_path / "c.tif", pixels[..., 0], scale_items(pairs[0]))
    text = load("a", scaled="true") + load("b", "a.tif", scaled="true", channel=1)
    text += load("c", scaled="true") + save("a") + save("b") + save("c")
    assert not warnings_of(pipeline(text, *device))
    scales, offsets = np.transpose(pairs)
    exact = pixels.astype(np.float64) * scales + offsets
    holed = np.where(pixels == 7, NAN, exact)
    assert_same(read(tmp_path / "out/a.tif"), holed)
    assert_same(read(tmp_path / "out/b.tif"), holed[..., 1])
    assert_same(read(tmp_path / "out/c.tif"), exact[..., 0])
    assert b"SCALE" not in (tmp_path / "out/a.tif").read_bytes()


def test_frames_of_different_scales(pipeline, gpuimg, tmp_path):
    write_items(tmp_path / "f0.tif", np.uint16([[2000]]), scale_items((1e-4, 0)))
    write_items(tmp_path / "f1.tif", np.uint16([[3000]]), scale_items((1e-4, -0.1)))
    job = (
        step("mean", "stack", "a", method="mean") + step("b", "flip", "mean", axis="x") + save("b")
    )
    warning = warnings_of(pipeline(load("a", "f*.tif") + job))[0]
    assert "f0.tif and f1.tif differ in scale" in warning
    assert "scaled = true" in warning
    assert_same(read(tmp_path / "out/b.tif"), [2500])
    assert b"SCALE" not in (tmp_path / "out/b.tif").read_bytes()
    assert not warnings_of(pipeline(load("a", "f*.tif", scaled="false") + job))
    assert not warnings_of(pipeline(load("a", "f*.tif", scaled="true") + job))
    np.testing.assert_allclose(read(tmp_path / "out/b.tif"), 0.2, rtol=1e-7)

    write(tmp_path / "plain.tif", [1], "uint16")
    text = load("plain") + load("f1") + step("d", "subtract", "plain, f1") + save("d")
    assert "differ in scale" in only_warning(pipeline(text))
    assert "scale" in only_warning(gpuimg("compare", "f0.tif", "f1.tif", code=1))


def test_imagej_signed_samples(pipeline, gpuimg, tmp_path):
    stored = (np.array([[-100, 0, 130]]) + 32768).astype(np.uint16)
    tifffile.imwrite(tmp_path / "a.tif", stored, description=SIGNED_IMAGEJ, metadata=None)
    assert "-32768" in gpuimg("info", "a.tif").stdout
    (found,) = json.loads(gpuimg("info", "a.tif", "--json").stdout)
    assert (found["scale"], found["offset"]) == ([1], [-32768])
    mean, (warning,) = mean_of(pipeline, tmp_path)
    assert mean == 32778
    assert "scaled = true" in warning
    assert mean_of(pipeline, tmp_path, scaled="true") == (10, [])

    smooth = step("b", "boxcar", "a", size=1)
    assert "scaled = true" in only_warning(pipeline(load("a") + smooth + save("b")))
    assert not warnings_of(pipeline(load("a") + smooth + save("b", type="uint16")))
    assert b"c0=-32768" in (tmp_path / "out/b.tif").read_bytes()
    assert not warnings_of(pipeline(load("a", scaled="true") + save("a", type="int16")))
    assert_same(read(tmp_path / "out/a.tif"), [-100, 0, 130])
    assert b"c0=" not in (tmp_path / "out/a.tif").read_bytes()


def test_measuring_objects_in_scaled_values(pipeline, tmp_path):
    write(tmp_path / "labels.tif", [1, 1], "uint8")
    write_items(tmp_path / "a.tif", np.uint16([[2000, 4000]]), scale_items((0.5, -100)))
    table = load("labels") + step("m", "measure", "labels", values="a", path="m.json")
    assert "a.tif: the table is of stored values" in only_warning(pipeline(load("a") + table))
    assert not warnings_of(pipeline(load("a", scaled="true") + table))
    assert json.loads((tmp_path / "m.json").read_text())[0]["a_mean"] == 1400


def test_a_curved_calibration_is_not_applied_as_a_line(pipeline, tmp_path):
    curve = "ImageJ=1.53t\ncf=1\nc0=1\nc1=2\nc2=3\n"
    tifffile.imwrite(tmp_path / "a.tif", np.uint8([[1]]), description=curve, metadata=None)
    assert "a.tif: its calibration" in pipeline(load("a", scaled="true") + save("a"), code=3).stderr


@pytest.mark.parametrize("formula", ["where(qa > 0, nan, b)", "where(qa <= 0, b, nan)", "qa + b"])
def test_nodata_is_tagged_whatever_the_order(pipeline, tmp_path, formula):
    write(tmp_path / "qa.tif", [0, 1, 0], "uint8")
    write(tmp_path / "b.tif", [5, 6, -9], "int16", nodata=-9)
    text = load("qa") + load("b") + step("c", "expr", expr=formula)
    pipeline(text + save("c") + step("whole", "save", "c", path="out/d.tif", type="int16"))
    assert np.isnan(read_nodata(tmp_path / "out/c.tif"))
    assert read_nodata(tmp_path / "out/d.tif") == read(tmp_path / "out/d.tif")[0, 2] == -9


def test_nodata_of_a_later_frame(pipeline, tmp_path):
    write(tmp_path / "f0.tif", [1, 2], "int16")
    write(tmp_path / "f1.tif", [3, -9], "int16", nodata=-9)
    text = load("a", "f*.tif") + step("b", "stack", "a", method="max", nan="propagate")
    text += step("each", "save", "a", path="out/{stem}.tif", type="int16")
    pipeline(text + save("a", type="int16") + save("b", type="int16"))
    found = [read_nodata(tmp_path / f"out/{name}.tif") for name in ("a", "b", "f0", "f1")]
    assert found == [-9, -9, None, -9]


def extra_samples(path):
    with tifffile.TiffFile(path) as tiff:
        return tuple(map(int, tiff.pages[0].extrasamples))


def test_alpha(pipeline, tmp_path):
    pixels = np.uint8([[[50, 60, 70, 0]]])
    for name, extra in {"bands": 0, "premultiplied": 1, "picture": 2}.items():
        tifffile.imwrite(tmp_path / f"{name}.tif", pixels, photometric="rgb", extrasamples=[extra])
    write(tmp_path / "grey.tif", [9], "uint8")
    text = "".join(map(load, ("bands", "premultiplied", "picture", "grey")))
    text += step("two", "merge", "grey, grey") + step("four", "merge", "grey, grey, grey, grey")
    text += step("product", "multiply", "grey, picture")
    cases = [
        ("bands", {}, (0,)),
        ("bands", {"alpha": "true"}, (2,)),
        ("premultiplied", {}, (1,)),
        ("picture", {}, (2,)),
        ("picture", {"alpha": "false"}, (0,)),
        ("picture", {"type": "float32"}, (0, 0, 0)),
        ("product", {}, (2,)),
        ("two", {}, (0,)),
        ("two", {"alpha": "true", "type": "uint16"}, (2,)),
        ("four", {}, (2,)),
    ]
    for index, (source, keys, _) in enumerate(cases):
        text += step(f"s{index}", "save", source, path=f"{index}.tif", **{"type": "uint8", **keys})
    pipeline(text)
    found = [extra_samples(tmp_path / f"{index}.tif") for index in range(len(cases))]
    assert found == [expected for _, _, expected in cases]

    assert "alpha = true" in only_warning(pipeline(load("bands") + save("bands", "a.png")))
    assert not warnings_of(pipeline(load("bands") + save("bands", "a.png", alpha="true")))
    assert not warnings_of(pipeline(load("picture") + save("picture", "a.png")))
    pipeline(load("bands") + save("bands", "a.png", alpha="false"), code=3)
    pipeline(load("grey") + save("grey", alpha="true"), code=3)


def display_of(path):
    with tifffile.TiffFile(path) as tiff:
        return int(tiff.pages[0].photometric), tiff.pages[0].tags.valueof("Orientation", 1)


@pytest.mark.parametrize(
    ("steps", "path", "expected", "dropped"),
    [
        (step("b", "crop", "a", x=0, y=0, width=1, height=2), "b.tif", (0, 4), []),
        (step("b", "expr", expr="255 - a"), "b.tif", (1, 4), ["min-is-white"]),
        (step("b", "flip", "a", axis="y"), "b.tif", (0, 1), ["orientation"]),
        (step("b", "boxcar", "a", size=1), "b.png", None, ["min-is-white", "orientation"]),
    ],
)
def test_display_tags_are_kept_while_true(pipeline, tmp_path, steps, path, expected, dropped):
    options = {"photometric": "miniswhite", "extratags": [(274, "H", 1, 4)]}
    tifffile.imwrite(tmp_path / "a.tif", np.uint8([[0, 255], [1, 2]]), **options)
    warnings = warnings_of(pipeline(load("a") + steps + save("b", path)))
    assert [word in line for word, line in zip(dropped, warnings, strict=True)] == [True] * len(
        dropped
    )
    assert not expected or display_of(tmp_path / path) == expected


@pytest.mark.parametrize(("photometric", "channels"), [(5, 4), (5, 5), (6, 3), (8, 3)])
def test_colour_spaces_survive_a_copy(pipeline, tmp_path, photometric, channels):
    pixels = random_samples((4, 6, channels), "uint8")
    tifffile.imwrite(tmp_path / "a.tif", pixels, photometric=photometric, planarconfig="contig")
    assert not warnings_of(pipeline(load("a") + save("a", type="uint8")))
    assert display_of(tmp_path / "out/a.tif") == (photometric, 1)
    assert_same(read(tmp_path / "out/a.tif"), pixels)


def test_stacking_frames_of_different_orientations(pipeline, tmp_path):
    write(tmp_path / "f0.tif", [[1], [2]])
    tifffile.imwrite(tmp_path / "f1.tif", np.float32([[2], [1]]), extratags=[(274, "H", 1, 4)])
    text = load("a", "f*.tif") + step("b", "stack", "a", method="mean") + save("b")
    assert "differ in orientation" in only_warning(pipeline(text))


def test_an_inherited_nodata_value_swallows_no_valid_sample(pipeline, tmp_path, device):
    row = np.tile([0, 10, 20, 50], 9)
    write(tmp_path / "a.tif", [[row], [row]], "uint16", nodata=0)
    write(tmp_path / "s.tif", np.tile([-1, 2, -2, 1, 5, 7], 9), "int16", nodata=0)
    text = load("a") + step("mask", "expr", expr="a > 15") + step("twice", "expr", expr="2 * a")
    text += load("s") + step("mean", "bin", "s", size="2x1", method="mean")
    text += save("a", type="uint8", range="10, 50") + save(
        "mask", type="uint8", compression="deflate"
    )
    assert not warnings_of(
        pipeline(text + save("twice", type="uint8") + save("mean", type="int16"), *device)
    )
    expected = {"a": ([0, 1, 64, 255], 0), "mask": ([0, 0, 1, 1], None)}
    expected |= {"twice": ([0, 20, 40, 100], 0), "mean": ([1, -1, 6], 0)}
    for name, (values, nodata) in expected.items():
        with tifffile.TiffFile(tmp_path / f"out/{name}.tif") as tiff:
            assert len(tiff.pages) == (1 if name == "mean" else 2)
            for page in tiff.pages:
                assert_same(page.asarray(), np.tile(values, 9), name)
                assert page.tags.valueof(42113) == (None if nodata is None else str(nodata))


def test_holes_beside_valid_samples_of_their_value(pipeline, tmp_path):
    write(tmp_path / "a.tif", [0, 10, 20], "uint8", nodata=0)
    text = load("a") + step("b", "expr", expr="a - 10")
    assert "nodata = VALUE" in only_warning(pipeline(text + save("b", type="uint8")))
    assert_same(read(tmp_path / "out/b.tif"), [0, 0, 10])
    assert "noDataValue" not in gdalinfo(tmp_path / "out/b.tif")["bands"][0]
    assert "equal to the nodata" in only_warning(pipeline(text + save("b", type="uint8", nodata=0)))


@pytest.mark.parametrize("red", [[100, 150], [300, 150], [300, 400]])
def test_an_index_saved_without_a_range(pipeline, tmp_path, device, red):
    write(tmp_path / "nir.tif", [200, 200] * 20, "uint16")
    write(tmp_path / "red.tif", red * 20, "uint16")
    text = load("nir") + load("red") + step("b", "expr", expr="(nir - red) / (nir + red)")
    assert "range = " in only_warning(pipeline(text + save("b", "b.png"), *device))


@pytest.mark.parametrize(("low", "high"), [(0.7, 1.1), (-1.1, -0.7)])
def test_a_histogram_holds_its_rounded_ends(pipeline, tmp_path, device, low, high):
    write(tmp_path / "a.tif", [-5, low + 0.1, 5] * 11)
    text = load("a") + step("b", "expr", expr=f"clamp(a, {low}, {high})")
    pipeline(
        text + step("h", "histogram", "b", path="h.csv", bins=2, range=f"{low}, {high}"), *device
    )
    assert np.loadtxt(tmp_path / "h.csv", delimiter=",", skiprows=1)[:, 2].tolist() == [22, 11]
