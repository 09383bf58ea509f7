"""stats, histogram and the frame statistics of formulas, against NumPy in float64."""

import csv
import json
from xml.etree import ElementTree

import numpy as np
import pytest
from support import assert_same, file_hashes, load, noise, read, read_pages, save, step, write

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")
STATISTICS = {
    "min": np.nanmin,
    "max": np.nanmax,
    "mean": np.nanmean,
    "std": np.nanstd,
    "sum": np.nansum,
    "median": np.nanmedian,
}


def rows_of(path):
    with path.open(newline="") as file:
        return list(csv.DictReader(file))


@pytest.fixture
def images(tmp_path):
    """By file: pages, rows, columns and channels."""
    made = {
        "0": noise(1, (2, 301, 1100, 1)),
        "1": noise(2, (1, 7, 5, 10)) / 8 + 50000,
        "2": np.where(noise(3, (1, 8, 9, 1)) > 2, np.nan, noise(4, (1, 8, 9, 1))),
        "3": np.full((1, 1, 1, 1), np.nan),
        "4": np.reshape([1, np.inf, 3], (1, 1, 3, 1)),
    }
    for name, pages in made.items():
        has_channels = pages.shape[-1] > 1
        write(
            tmp_path / f"in/{name}.tif",
            pages[0] if has_channels else pages[..., 0],
            channels=has_channels,
        )
    return {name: pages.astype(np.float32).astype(np.float64) for name, pages in made.items()}


def test_stats(pipeline, images, tmp_path, device):
    text = (
        load("a", "in")
        + step("c", "stats", path="out/s.csv")
        + step("j", "stats", path="out/s.json")
    )
    pipeline(text, "-j", 1, "--memory", "2M", env={"GPUIMG_SIMD": "scalar"})
    first = file_hashes(tmp_path / "out")
    pipeline(text, *device)
    assert file_hashes(tmp_path / "out") == first

    frames = [
        (name, page, frame) for name, pages in images.items() for page, frame in enumerate(pages)
    ]
    expected = [
        {
            "index": index,
            "file": f"in/{name}.tif",
            "page": page,
            "channel": channel,
            "width": plane.shape[1],
            "height": plane.shape[0],
            "count": (~np.isnan(plane)).sum(),
            "nan_count": np.isnan(plane).sum(),
            **{key: function(plane) for key, function in STATISTICS.items()},
        }
        for index, (name, page, frame) in enumerate(frames)
        for channel, plane in enumerate(np.moveaxis(frame, 2, 0))
    ]
    for table in (
        rows_of(tmp_path / "out/s.csv"),
        json.loads((tmp_path / "out/s.json").read_text()),
    ):
        assert [list(row) for row in table] == [list(row) for row in expected]
        for row, wanted in zip(table, expected, strict=True):
            assert row["file"] == wanted["file"]
            keys = [key for key in wanted if key != "file"]
            found = [float("nan" if row[key] is None else row[key]) for key in keys]
            np.testing.assert_allclose(found, [wanted[key] for key in keys], rtol=1e-11)


def test_a_file_name_stays_text(pipeline, tmp_path):
    names = ["+1.tif", "-2.tif", '=cmd("a,b").tif', "@x\ny.tif"]
    for name in names:
        write(tmp_path / name, [1])
    pipeline(load("a", "*.tif") + step("s", "stats", path="s.csv"))
    assert sorted(row["file"] for row in rows_of(tmp_path / "s.csv")) == [
        "./" + name for name in names
    ]


def test_histograms(pipeline, images, tmp_path, device):
    write(tmp_path / "edges.tif", np.arange(-3, 104) / 10)
    write(tmp_path / "flat.tif", [7, 7])
    everything = np.concatenate([pages.ravel() for pages in images.values()])
    edges = read(tmp_path / "edges.tif").astype(np.float64)
    cases = {
        "auto": ("a", {}, np.histogram(everything[np.isfinite(everything)], 256)),
        "many": (
            "a",
            {"bins": 20000, "range": "-5, 20"},
            np.histogram(everything, 20000, (-5, 20)),
        ),
        "tenths": ("edges", {"bins": 100, "range": "0, 10"}, np.histogram(edges, 100, (0, 10))),
        "one": ("flat", {"bins": 3}, np.histogram([7.0, 7], 3)),
    }
    text = load("a", "in") + load("edges") + load("flat")
    for name, (source, keys, _) in cases.items():
        text += step(name, "histogram", source, path=f"{name}.csv", **keys)
    pipeline(text + step("plot", "histogram", "edges", path="plot.svg", bins=5), *device)
    for name, (_, _, (counts, bounds)) in cases.items():
        assert (tmp_path / f"{name}.csv").read_text().startswith("low,high,count\n")
        table = np.loadtxt(tmp_path / f"{name}.csv", delimiter=",", skiprows=1)
        assert_same(table, np.column_stack([bounds[:-1], bounds[1:], counts]), name)
    plot = ElementTree.parse(tmp_path / "plot.svg")
    assert {"0", "10", "20", "value", "samples"} <= {text.text for text in plot.iterfind("{*}text")}
    assert [path.get("d").count("H") for path in plot.iterfind("{*}path[@fill]")] == [5]


def test_frame_statistics_in_formulas(pipeline, images, tmp_path, device):
    functions = {f"frame_{key}(a)": function for key, function in STATISTICS.items()}
    functions["frame_percentile(a, 99.5)"] = lambda x, axis: np.nanpercentile(x, 99.5, axis)
    text = load("a", "in/[0-3].tif")
    text += "".join(step(f"f{n}", "expr", expr=f) + save(f"f{n}") for n, f in enumerate(functions))
    pipeline(text, *device)
    frames = [frame for name in "0123" for frame in images[name]]
    for n, function in enumerate(functions.values()):
        for page, frame in zip(read_pages(tmp_path / f"out/f{n}.tif"), frames, strict=True):
            expected = np.broadcast_to(function(frame, axis=(0, 1)), frame.shape)
            np.testing.assert_allclose(page.reshape(frame.shape), expected, rtol=7e-8)


def test_a_measured_image_may_have_another_size(pipeline, tmp_path, device):
    write(tmp_path / "a.tif", [[[2, 4]], [[6, 12]]])
    write(tmp_path / "patches/0.tif", [[1], [3]])
    write(tmp_path / "patches/1.tif", [[5, 6, 7]])
    write(tmp_path / "single.tif", [12, 24])
    text = load("a") + load("p", "patches") + load("single")
    text += step("b", "expr", expr="a / frame_mean(p) + frame_max(single)") + save("b")
    text += step("c", "expr", expr="single / frame_median(p) + index") + save("c")
    pipeline(text, *device)
    assert np.ravel(read_pages(tmp_path / "out/b.tif")).tolist() == [25, 26, 25, 26]
    assert np.ravel(read_pages(tmp_path / "out/c.tif")).tolist() == [6, 12, 3, 5]


@pytest.mark.parametrize(
    ("formula", "cause"),
    [
        ("median(a)", "frame_median(a)"),
        ("median(a)", "stack"),
        ("frame_mean(a + 1)", "takes an image's name"),
        ("frame_percentile(a)", "a comma and a percentile"),
        ("frame_percentile(a, 101)", "from 0 to 100"),
        ("frame_maen(a)", "did you mean frame_mean"),
    ],
)
def test_mistakes(pipeline, formula, cause):
    assert cause in pipeline(load("a") + step("b", "expr", expr=formula) + save("b"), code=2).stderr


@pytest.mark.parametrize(
    ("op", "ending"), [("stats", "csv"), ("stats", "json"), ("histogram", "csv")]
)
def test_tables_are_checked(pipeline, tmp_path, op, ending):
    def check(*args, code, **keys):
        text = load("a", "in") + step("t", op, path=f"t.{ending}", expect=f"ref.{ending}", **keys)
        return pipeline(text, *args, command="check", code=code).stdout

    write(tmp_path / "in/a.tif", [1, 2, np.nan])
    check("--update", code=0)
    check(code=0)
    write(tmp_path / "in/a.tif", [1, 2.001, np.nan])
    assert "on line" in check(code=1)
    check(code=0, atol=0.01)
    reference = tmp_path / f"ref.{ending}"
    reference.write_text(reference.read_text().replace("count", "number"))
    assert "reference has" in check(code=1, atol=9)
    check("--update", code=0)
    reference.write_text("".join(reference.read_text().splitlines(keepends=True)[:-1]))
    check(code=1, atol=9)
