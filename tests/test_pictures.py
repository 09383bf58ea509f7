"""save's colour maps, stretches, ranges and channel pages, against Matplotlib and NumPy."""

import json
import subprocess
import sys

import numpy as np
import pytest
import tifffile
from support import (
    ROOT,
    assert_same,
    file_hashes,
    load,
    noise,
    pixel_hash,
    read,
    read_pages,
    save,
    step,
    write,
)

COLORMAPS = ["gray", "viridis", "magma", "inferno", "turbo", "coolwarm"]
COLOURS_HASH = "68bd7addca1dff6e"  # of the pictures that are compared with Matplotlib's
STRETCHES = {
    "linear": lambda v: v,
    "sqrt": np.sqrt,
    "log": lambda v: np.log1p(1000 * v) / np.log(1001),
    "asinh": lambda v: np.arcsinh(10 * v) / np.arcsinh(10),
}


def saves(cases, source="a"):
    return "".join(
        step(f"s_{name}", "save", source, path=f"out/{name}", **keys)
        for name, keys in cases.items()
    )


def places(image, low, high):
    return np.clip((image.astype(np.float64) - low) / (high - low), 0, 1)


def spotted(seed, shape):
    image = noise(seed, shape)
    image[1, :3] = np.nan, np.inf, -np.inf
    return image


def paint_every_map(pipeline, tmp_path, *options, env=None):
    """Gives the image, and its colours by map and stretch."""
    image, keys = spotted(1, (40, 301)), {"range": "-3, 12", "alpha": True}
    write(tmp_path / "a.tif", image)
    pairs = [(name, stretch) for name in COLORMAPS for stretch in STRETCHES]
    cases = {f"{n}_{s}.tif": {"colormap": n, "stretch": s, **keys} for n, s in pairs}
    assert "warning" not in pipeline(load("a") + saves(cases), *options, env=env).stderr
    return image, {(n, s): read(tmp_path / f"out/{n}_{s}.tif") for n, s in pairs}


def test_colours_are_those_of_matplotlib(pipeline, tmp_path):
    colormaps = pytest.importorskip("matplotlib").colormaps
    image, pictures = paint_every_map(pipeline, tmp_path)
    for (name, stretch), actual in pictures.items():
        wanted = colormaps[name](STRETCHES[stretch](places(image, -3, 12))) * 255
        assert np.abs(actual - wanted).max() <= 0.5, (name, stretch)


def test_colours_are_equal_on_every_device(pipeline, tmp_path, device):
    assert pixel_hash(paint_every_map(pipeline, tmp_path, *device)[1].values()) == COLOURS_HASH


@pytest.mark.parametrize("level", ["scalar", "base", "avx2"])
def test_colours_are_equal_at_every_vector_level(pipeline, tmp_path, level):
    pictures = paint_every_map(pipeline, tmp_path, env={"GPUIMG_SIMD": level})[1]
    assert pixel_hash(pictures.values()) == COLOURS_HASH


def test_the_tables_are_what_their_script_writes():
    pytest.importorskip("matplotlib")
    script = ROOT / "scripts/generate_colormaps.py"
    if not script.exists():
        pytest.skip("needs the sources")
    written = subprocess.check_output([sys.executable, script], text=True)
    assert written == (ROOT / "kernels/picture/colormaps.c").read_text()


def test_a_png_shows_nan_as_transparent_and_a_tiff_warns(pipeline, tmp_path):
    image_module = pytest.importorskip("PIL.Image")
    write(tmp_path / "a.tif", [[2, np.nan, 257, 100]])
    cases = {name: {"colormap": "gray"} for name in ("a.png", "a.tif")}
    done = pipeline(load("a") + saves(cases | {"b.png": {"colormap": "gray", "alpha": False}}))
    rgba = np.array([[[0, 0, 0, 255], [0, 0, 0, 0], [255] * 4, [98, 98, 98, 255]]])
    assert_same(np.asarray(image_module.open(tmp_path / "out/a.png")), rgba)
    assert_same(np.asarray(image_module.open(tmp_path / "out/b.png")), rgba[..., :3])
    with tifffile.TiffFile(tmp_path / "out/a.tif") as tiff:
        assert tiff.pages[0].photometric == tifffile.PHOTOMETRIC.RGB
        assert_same(tiff.asarray(), rgba[..., :3])
    assert "out/a.tif: 1 sample was NaN, and painted black" in done.stderr
    assert "a.png:" not in done.stderr


def test_each_label_has_a_colour_of_its_own(pipeline, tmp_path, device):
    labels = np.arange(-500, 99500).reshape(100, -1)
    write(tmp_path / "a.tif", labels, np.int32)
    pipeline(load("a") + save("a", colormap="labels"), *device)
    colours = read(tmp_path / "out/a.tif").reshape(-1, 3).astype(int)
    assert len(np.unique(colours @ [1, 256, 65536])) == labels.size
    assert not colours[500].any()
    assert np.delete(colours, 500, 0).min() >= 64
    assert np.abs(np.diff(colours, axis=0)).sum(axis=1).min() > 150


def test_stretches_over_integer_types(pipeline, tmp_path, device):
    image = noise(2, (30, 70, 2))
    write(tmp_path / "a.tif", image, channels=True)
    pairs = [(stretch, kind) for stretch in STRETCHES for kind in ("uint8", "uint16", "int16")]
    cases = {f"{s}_{k}.tif": {"stretch": s, "type": k, "range": "1%, 99%"} for s, k in pairs}
    pipeline(load("a") + saves(cases), *device)
    place = places(image, *np.percentile(image.astype(np.float64), [1, 99]))
    for stretch, kind in pairs:
        limits = np.iinfo(kind)
        wanted = STRETCHES[stretch](place) * (limits.max - limits.min) + limits.min
        assert np.abs(read(tmp_path / f"out/{stretch}_{kind}.tif") - wanted).max() <= 0.5001


def test_a_flat_or_empty_frame_takes_the_first_colour(pipeline, tmp_path):
    write(tmp_path / "a.tif", [[[7, 7]], [[np.nan, np.nan]]])
    pipeline(load("a") + save("a", colormap="viridis", stretch="log", alpha=True))
    flat, empty = read_pages(tmp_path / "out/a.tif")
    assert flat.tolist() == [[[68, 1, 84, 255]] * 2]
    assert not empty.any()


@pytest.mark.parametrize("percents", [(0, 100), (2, 97.5)])
def test_what_a_range_is_taken_over(pipeline, tmp_path, device, percents):
    frames = (
        noise(3, (70, 6, 9, 3)) * np.float32([1, 5, 20])
        + np.arange(70, dtype=np.float32)[:, None, None, None]
    )
    frames[3, 0, 0] = np.nan, np.inf, 0
    write(tmp_path / "a.tif", frames, channels=True)
    axes = {"frame": (1, 2, 3), "channel": (1, 2), "series": (0, 1, 2, 3)}
    keys = {"type": "uint16", "range": "{}%, {}%".format(*percents)}
    cases = {f"{over}.tif": {"range_over": over, **keys} for over in axes}
    pipeline(load("a") + saves(cases), "--report", "report.json", "-j3", *device)
    reported = {
        o["path"]: o["ranges"]
        for o in json.loads((tmp_path / "report.json").read_text())["outputs"]
    }
    finite = np.where(np.isfinite(frames), frames.astype(np.float64), np.nan)
    for over, axis in axes.items():
        low, high = np.nanpercentile(finite, percents, axis, keepdims=True)
        wanted = np.nan_to_num(places(frames, low, high)) * 65535
        assert np.abs(read_pages(tmp_path / f"out/{over}.tif") - wanted).max() <= 0.5001, over
        each = range(3) if over == "channel" else [None]
        ranges = reported[f"out/{over}.tif"]
        assert [(r["page"], r.get("channel")) for r in ranges] == [
            (p, c) for p in range(70) for c in each
        ]
        for end, values in (("low", low), ("high", high)):
            expected = np.broadcast_to(values, (70, 1, 1, len(each))).ravel()
            np.testing.assert_allclose([r[end] for r in ranges], expected, rtol=1e-12)


@pytest.mark.parametrize("ends", ["auto", "1%, 99%"])
def test_a_series_range_heeds_shards_and_resume(pipeline, tmp_path, ends):
    for index in range(70):
        write(tmp_path / f"in/{index}.tif", noise(index, (3, 4)))
    text = load("a", "in") + save("a", "${to}/{stem}.png", range=ends, range_over="series")
    for shard in ("1/2", "2/2"):
        pipeline(text, "to=parts", "--shard", shard)
    pipeline(text, "to=whole")
    assert file_hashes(tmp_path / "parts") == file_hashes(tmp_path / "whole")
    assert "70 up to date" in pipeline(text, "to=whole", "--resume").stderr
    write(tmp_path / "in/69.tif", np.full((3, 5), 1000))
    assert "up to date" not in pipeline(text, "to=whole", "--resume").stderr


def test_channels_as_pages(pipeline, tmp_path, device):
    frames = np.random.default_rng(4).integers(0, 2**32, (4, 5, 16, 3), np.uint32)
    write(tmp_path / "a.tif", frames, np.uint32, channels=True)
    cases = {"same.tif": {"type": "same"}, "float.tif": {"compression": "deflate"}}
    cases["own.tif"] = {"type": "uint8", "range_over": "channel"}
    pipeline(load("a") + saves({n: {"channels": "pages", **k} for n, k in cases.items()}), *device)
    planes = frames.transpose(0, 3, 1, 2)
    for name, wanted in (("same", planes), ("float", planes.astype(np.float32))):
        with tifffile.TiffFile(tmp_path / f"out/{name}.tif") as tiff:
            assert tiff.series[0].axes == "TCYX"
            assert_same(tiff.asarray(), wanted)
    assert {(page.min(), page.max()) for page in read_pages(tmp_path / "out/own.tif")} == {(0, 255)}


@pytest.mark.parametrize(
    ("keys", "code", "cause"),
    [
        ({"colormap": "virdis"}, 2, "did you mean viridis?"),
        ({"colormap": "gray", "type": "uint16"}, 2, "a colormap gives uint8"),
        ({"colormap": "gray", "nodata": 0}, 2, "alpha = true"),
        ({"colormap": "labels", "range": "auto"}, 2, "takes no range"),
        ({"colormap": "gray", "channels": "pages"}, 2, "grey pages"),
        ({"colormap": "gray"}, 3, "a colormap takes one"),
        ({"stretch": "log"}, 2, "needs an integer type"),
        ({"type": "uint8", "range": "0, 1", "range_over": "series"}, 2, "has no effect"),
        ({"type": "same", "range": "auto"}, 2, "a.tif is float32: range needs an integer type"),
        ({"path": "a.png", "channels": "pages"}, 2, "a format with pages"),
        ({"path": "a.png", "type": "same"}, 2, "float32, which PNG cannot hold"),
    ],
)
def test_refusals(pipeline, tmp_path, keys, code, cause):
    write(tmp_path / "a.tif", noise(5, (3, 4, 2)), channels=True)
    assert cause in pipeline(load("a") + save("a", **keys), code=code).stderr
