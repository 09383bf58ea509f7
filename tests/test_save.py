"""Where `save` puts frames, and what it stores."""

import numpy as np
import pytest
import tifffile
from support import (
    assert_same,
    files_in,
    load,
    noise,
    read,
    read_nodata,
    read_pages,
    save,
    step,
    write,
)

NAN, INF = np.nan, np.inf
INTEGER_TYPES = ("uint8", "uint16", "int16", "uint32", "int32")


@pytest.fixture
def sources(tmp_path):
    """Three frames, of values 0, 1 and 2, in two files."""
    write(tmp_path / "in/a.b.tif", np.multiply.outer([0, 1], np.ones((2, 3))), np.uint8)
    write(tmp_path / "in/deep/c.tif", np.full((2, 3), 2), np.uint8)
    return load("frames", "in/**/*.tif")


@pytest.fixture
def saved(pipeline, tmp_path):
    """Takes pixels through load and save; returns the output's path and whether that warned."""

    def run(pixels, dtype=np.float32, source_nodata=None, path="out/a.tif", code=0, **keys):
        channels = np.ndim(pixels) == 3
        write(tmp_path / "a.tif", pixels, dtype, nodata=source_nodata, channels=channels)
        done = pipeline(load("a") + save("a", path, **keys), "--quiet", code=code)
        return tmp_path / path, done.stderr

    return run


def read_png(path):
    return pytest.importorskip("imagecodecs").png_decode(path.read_bytes())


@pytest.mark.parametrize(
    ("template", "expected"),
    [
        ("all.tif", {"all.tif": [0, 1, 2]}),
        ("{stem}.tif", {"a.b.tif": [0, 1], "c.tif": [2]}),
        ("{dir}/{stem}.TIFF", {"a.b.TIFF": [0, 1], "deep/c.TIFF": [2]}),
        ("{stem}/{page}.tif", {"a.b/0.tif": [0], "a.b/1.tif": [1], "c/0.tif": [2]}),
        ("{page}.tif", {"0.tif": [0, 2], "1.tif": [1]}),
        ("f{index:04}.tif", {"f0000.tif": [0], "f0001.tif": [1], "f0002.tif": [2]}),
    ],
)
def test_placeholders_and_pages(pipeline, sources, tmp_path, template, expected):
    pipeline(sources + save("frames", f"out/{template}"))
    out = tmp_path / "out"
    assert {n: [page[0, 0] for page in read_pages(out / n)] for n in files_in(out)} == expected


@pytest.mark.parametrize(
    "paths",
    [
        ["out/{stem}.tif"],
        ["out/all.png"],
        ["out/all.tif", "out/all.tif"],
        ["out/all.tif", "./out//all.tif"],
        ["out/{index}.tif", "out/2.tif"],
    ],
)
def test_clashing_paths_are_refused(pipeline, sources, tmp_path, paths):
    write(tmp_path / "in/c.tif", np.ones((2, 3)), np.uint8)
    saves = (step(f"s{index}", "save", "frames", path=path) for index, path in enumerate(paths))
    assert "out/" in pipeline(sources + "".join(saves), code=2).stderr
    assert not (tmp_path / "out").exists()


def test_an_output_is_replaced_whole_or_not_at_all(pipeline, sources, tmp_path):
    output = tmp_path / "out/frames.tif"
    write(output, [7])
    pipeline(sources + save("frames"))
    assert len(read_pages(output)) == 3

    before, last = output.read_bytes(), tmp_path / "in/z.tif"
    tifffile.imwrite(last, noise(0, (40, 50)), compression="zlib")
    last.write_bytes(last.read_bytes()[:-2000] + bytes(2000))
    assert "z.tif" in pipeline(sources + save("frames"), code=3).stderr
    assert output.read_bytes() == before
    assert files_in(tmp_path / "out") == ["frames.tif"]


def test_a_path_that_cannot_be_made_is_named(pipeline, sources, tmp_path):
    (tmp_path / "taken").write_text("a file, not a folder")
    assert "taken" in pipeline(sources + save("frames", "taken/all.tif"), code=3).stderr


@pytest.mark.parametrize("folder", ["in", "./in/../in", "link"])
def test_replacing_an_input_needs_consent(pipeline, tmp_path, folder):
    write(tmp_path / "in/a.tif", [1, 2])
    (tmp_path / "link").symlink_to("in")
    text = load("a", "in") + step("b", "add", "a, 1") + save("b", folder + "/{stem}.tif")
    assert "replace_input" in pipeline(text, code=2).stderr
    assert_same(read(tmp_path / "in/a.tif"), [1, 2])
    pipeline(text + "replace_input = true\n")
    assert_same(read(tmp_path / "in/a.tif"), [2, 3])


def test_an_input_is_replaced_only_after_its_last_read(pipeline, tmp_path):
    for index in range(3):
        write(tmp_path / f"in/{index}.tif", [index + 1])
    pipeline(
        load("frames", "in")
        + step("raised", "add", "frames, 100")
        + save("raised", "in/{stem}.tif", replace_input=True)
        + step("total", "accumulate", "frames")
        + step("late", "add", "frames, total")
        + save("late")
    )
    assert [page.item() for page in read_pages(tmp_path / "out/late.tif")] == [7, 8, 9]
    assert [read(tmp_path / f"in/{index}.tif").item() for index in range(3)] == [101, 102, 103]


def test_types_round_to_even_and_saturate(pipeline, tmp_path, device):
    ties = [-2.5, -1.5, -0.5, 0.5, 1.5, 2.5, 254.5, 255.5, 2049, 2051, 32767.5, 65519, 65535.5]
    extremes = [2.0**-25, 3 * 2.0**-25, 2**31, -(2**31), 2**32, 1e30, -1e30, INF, -INF, NAN]
    values = np.concatenate([ties, extremes, 1000 * noise(1, 200)], dtype=np.float32)
    write(tmp_path / "a.tif", values)
    types = ("float16", "float32", "float64", *INTEGER_TYPES)
    saves = (step(name, "save", "a", path=f"{name}.tif", type=name) for name in types)
    pipeline(load("a") + "".join(saves), *device)

    for name in types:
        result, expected = read(tmp_path / f"{name}.tif"), values.astype(np.float64)
        if name in INTEGER_TYPES:
            expected = np.rint(np.nan_to_num(expected)).clip(np.iinfo(name).min, np.iinfo(name).max)
        assert result.dtype == name
        with np.errstate(over="ignore"):
            assert_same(result, expected, name)


@pytest.mark.parametrize("name", [*INTEGER_TYPES, "int8", "float16", "float64"])
def test_samples_keep_their_stored_values(saved, name):
    values = [0, 1, 100, 127] if name.startswith("u") else [-128, -1, 0, 127]
    path, warnings = saved(values, name)
    assert read(path).dtype == np.float32
    assert_same(read(path), values)
    assert warnings == ""


@pytest.mark.parametrize(
    ("pixels", "word"),
    [([300] * 30 + [-4] * 7 + [5], "37"), ([0.1, 0.5, 0.9], "range"), ([NAN, 5], "NaN")],
)
def test_losses_warn(saved, pixels, word):
    _, warnings = saved(pixels, type="uint8")
    assert "warning" in warnings
    assert word in warnings


@pytest.mark.parametrize("pixels", [[0, 1, 1], [0.4, 17.2, 255.4]])
def test_ordinary_rounding_does_not_warn(saved, pixels):
    path, warnings = saved(pixels, type="uint8")
    assert_same(read(path), np.rint(pixels))
    assert warnings == ""


@pytest.mark.parametrize("name", ["uint8", "uint16", "int16"])
@pytest.mark.parametrize("text", ["-1, 7.5", "auto", "10%, 75%"])
def test_range_stretches_each_frame(pipeline, tmp_path, text, name):
    frames = noise(2, (2, 19, 23)) * np.float32([[[1]], [[3]]])
    write(tmp_path / "a.tif", frames)
    pipeline(load("a") + save("a", range=text, type=name))
    lowest, highest = np.iinfo(name).min, np.iinfo(name).max
    for page, frame in zip(read_pages(tmp_path / "out/a.tif"), frames.astype(float), strict=True):
        percentiles = (0, 100) if text == "auto" else (10, 75)
        ends = (-1, 7.5) if text == "-1, 7.5" else np.percentile(frame, percentiles)
        # Half a step for the rounding, and a few float32 roundings at the scale of the type.
        tolerance = 0.5 + (highest - lowest) * 2.0**-22
        assert np.abs(page - np.interp(frame, ends, (lowest, highest))).max() <= tolerance


def test_an_automatic_range_spans_the_finite_values(saved):
    path, _ = saved([-INF, 10, 12, 20, INF, NAN], range="auto", type="uint8")
    assert_same(read(path), [0, 0, 51, 255, 255, 0])


@pytest.mark.parametrize(
    ("source_nodata", "keys", "hole", "tag", "warns"),
    [
        (None, {}, NAN, None, False),
        (-9999, {}, NAN, NAN, False),
        (-9999, {"type": "int16"}, -9999, -9999, False),
        (-9999, {"type": "uint16"}, 0, None, True),
        (None, {"nodata": -1}, -1, -1, False),
        (-9999, {"type": "uint8", "nodata": 255}, 255, 255, False),
        (None, {"type": "uint8", "nodata": 3}, 3, 3, True),
    ],
)
def test_nodata(saved, source_nodata, keys, hole, tag, warns):
    path, warnings = saved([1, source_nodata or NAN, 3], source_nodata=source_nodata, **keys)
    assert_same(read(path), [1, hole, 3])
    np.testing.assert_equal(read_nodata(path), tag)
    assert bool(warnings) == warns


@pytest.mark.parametrize(("size", "shape"), [("3x1", (1, 4)), ("1x3", (4, 1))])
def test_nodata_is_not_averaged(pipeline, tmp_path, size, shape):
    write(tmp_path / "a.tif", np.reshape([1, -9999, 3, 5], shape), nodata=-9999)
    pipeline(load("a") + step("b", "boxcar", size=size, nan="omit") + save("b"))
    assert_same(read(tmp_path / "out/b.tif"), np.reshape([1, NAN, 4, 13 / 3], shape))
    assert np.isnan(read_nodata(tmp_path / "out/b.tif"))


@pytest.mark.parametrize("name", ["float32", "uint16"])
@pytest.mark.parametrize(
    ("compression", "code"), [("none", 1), ("deflate", 8), ("zstd", 50000), ("lzw", 5)]
)
def test_compression_is_lossless(saved, compression, code, name):
    if compression != "none":
        pytest.importorskip("imagecodecs")
    pixels = np.abs(100 * noise(3, (700, 301, 2))).astype(name)
    path, _ = saved(pixels, type=name, compression=compression)
    assert_same(read(path), pixels)
    with tifffile.TiffFile(path) as tiff:
        assert tiff.pages[0].compression == code


@pytest.mark.parametrize("shape", [(5, 7), (5, 7, 2), (5, 7, 3), (5, 7, 4)])
@pytest.mark.parametrize("name", ["uint8", "uint16"])
def test_a_png_keeps_an_unsigned_source_type(saved, name, shape):
    pixels = np.random.default_rng(4).integers(np.iinfo(name).max, size=shape, dtype=name)
    path, _ = saved(pixels, name, path="out/a.png")
    np.testing.assert_array_equal(read_png(path), pixels, strict=True)


@pytest.mark.parametrize("name", ["float32", "int16", "uint32"])
def test_a_png_of_another_source_needs_a_type_or_range(saved, name):
    path, message = saved([0, 200, 1000], name, path="out/a.png", code=2)
    assert "range" in message
    assert not path.exists()
    saved([0, 200, 1000], name, path="out/a.png", type="uint16")
    assert_same(read_png(path), [0, 200, 1000])
    saved([0, 200, 1000], name, path="out/a.png", range="auto")
    assert_same(read_png(path), [0, 51, 255])


@pytest.mark.parametrize(
    ("dtype", "compression"), [("uint8", "none"), ("uint16", "deflate"), ("int16", "none")]
)
def test_recompressing_keeps_each_sample(pipeline, tmp_path, device, dtype, compression):
    limits = np.iinfo(dtype)
    pixels = np.random.default_rng(1).integers(limits.min, limits.max + 1, (700, 301, 3), dtype)
    write(tmp_path / "a.tif", pixels, dtype, channels=True)
    keys = {"type": dtype, "compression": compression}
    text = load("a") + save("a", **keys) + load("b", "a.tif", channel=2) + save("b", **keys)
    text += load("c", "a.tif", nodata=7) + save("c", nodata=9, **keys)
    pipeline(text, "-j3", *device)
    assert_same(read(tmp_path / "out/a.tif"), pixels)
    assert_same(read(tmp_path / "out/b.tif"), pixels[..., 2])
    assert_same(read(tmp_path / "out/c.tif"), np.where(pixels == 7, 9, pixels))
