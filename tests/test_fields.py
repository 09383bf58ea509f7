"""Fields: where they come from, and their use in grouping, select, formulas, paths and tables."""

import csv
import itertools
import json

import numpy as np
import pytest
import tifffile
from support import assert_same, files_in, load, read, read_pages, save, step, write

PLATE = "plate/{well}_s{site}_w{wave}.tif"
WELLS, SITES, WAVES = ("A01", "B01", "B10"), (1, 2, 10), (1, 2)
GDAL_METADATA_TAG = 42112


def value(well, site, wave):
    return 1000 * wave + 100 * WELLS.index(well) + site


@pytest.fixture
def plate(tmp_path):
    for well, site, wave in itertools.product(WELLS, SITES, WAVES):
        name = PLATE.format(well=well, site=site, wave=wave)
        write(tmp_path / name, [[value(well, site, wave)] * 3] * 2)
    return load("raw", PLATE)


def results(folder):
    """The first sample of each page, by the file's path without its ending."""
    return {n[:-4]: [p.flat[0] for p in read_pages(folder / n)] for n in files_in(folder)}


def rows(path):
    with path.open(newline="") as file:
        return list(csv.DictReader(file))


def with_items(path, sample, **items):
    xml = "".join(f'<Item name="{name}">{text}</Item>' for name, text in items.items())
    tags = [(GDAL_METADATA_TAG, "s", 0, f"<GDALMetadata>{xml}</GDALMetadata>")]
    path.parent.mkdir(exist_ok=True)
    tifffile.imwrite(path, np.full((2, 3), sample, np.float32), extratags=tags, metadata=None)


@pytest.mark.parametrize(
    ("pattern", "names", "expected"),
    [
        ("{a}_{b}.tif", ["x_y_z", "p_q", "_r", "s"], [("p", "q"), ("x", "y_z")]),
        ("{a}{b:d}.tif", ["f12", "g007", "h"], [("f", 12), ("g", 7)]),
        ("*_{a}_s{b}.tif", ["run_1_A01_s2"], [("A01", 2)]),
        ("{a}_*{b:d}.tif", ["x_img12"], [("x", 12)]),
        ("{a:04}{b:02}*.tif", ["20240115"], [(2024, 1)]),
        ("{a}/{A}_{b}.tif", ["x/x_1", "x/y_2", "x_y/x_y_3"], [("x", 1), ("x_y", 3)]),
        ("**/{a}_[w-z]{b}.tif", ["u/v/p_w1", "q_x2", "r_a3"], [("q", 2), ("p", 1)]),
        ("f[{a}]_[xy]{b}.tif", ["f[1]_x2", "f1_x3"], [(1, 2)]),
        ("{a}/{b}/", ["x/y/1", "x/2"], [("x", "y")]),
        ("{a}{b}.tif", ["éè"], [("é", "è")]),
        ("{a}_{b}.tif", ["1.10_-3", "n_" + "9" * 20], [("1.10", -3), ("n", "9" * 20)]),
    ],
)
def test_what_a_path_matches(pipeline, tmp_path, pattern, names, expected):
    for name in names:
        write(tmp_path / f"in/{name}.tif", [[1]])
    pipeline(load("x", f"in/{pattern}") + step("t", "stats", path="t.json", columns="a, b"))
    table = json.loads((tmp_path / "t.json").read_text())
    assert [(row["a"], row["b"]) for row in table] == expected


def test_braces_that_match_as_text_stay_text(pipeline, tmp_path):
    for name in ("run{a}/{b}.tif", "run{a}/7.tif", "runx/8.tif"):
        write(tmp_path / name, [[len(name)]])
    text = "[vars]\ndir = run{a}\n" + load("x", "${dir}/{b}.tif") + save("x", "${dir}/o/{stem}.tif")
    pipeline(text + load("y", "${dir}/{n:d}.tif") + save("y", "${out}.tif"), "out=o/{n:02}{z}")
    assert files_in(tmp_path / "run{a}/o") == ["{b}.tif"]
    assert files_in(tmp_path / "o") == ["07{z}.tif"]


def test_a_flat_for_each_wavelength(pipeline, plate, tmp_path, device):
    text = plate + step("flat", "stack", method="median", by="wave")
    text += step("even", "expr", expr="raw / flat") + save(
        "even", "out/{wave}/{well}_{site:03}.tif"
    )
    assert "warning" not in pipeline(text, *device).stderr
    assert results(tmp_path / "out") == {
        f"{wave}/{well}_{site:03}": [
            np.float32(value(well, site, wave)) / np.float32(value("B01", 2, wave))
        ]
        for well, site, wave in itertools.product(WELLS, SITES, WAVES)
    }


@pytest.mark.parametrize(
    ("keys", "path", "expected"),
    [
        ({"by": "wave"}, "all", {"all": [9939, 18939]}),
        ({"by": "Wave, WELL"}, "{well}_{wave}", {"A01_1": [3013], "B10_2": [6613]}),
        ({"over": "site"}, "{well}_{wave}", {"A01_1": [3013], "B10_2": [6613]}),
        ({"over": "wave"}, "{well}", {"A01": [3002, 3004, 3020]}),
        ({"over": "site", "group": 2}, "{well}_{wave}_{site}", {"A01_1_10": [1010]}),
        ({"by": "site", "group": 4}, "{site}", {"1": [6204, 3402]}),
    ],
)
def test_groups(pipeline, plate, tmp_path, keys, path, expected):
    pipeline(plate + step("s", "stack", method="sum", **keys) + save("s", f"out/{path}.tif"))
    assert expected.items() <= results(tmp_path / "out").items()


def test_over_runs_in_the_order_of_the_values(pipeline, tmp_path):
    for name, t in (("a", "0.5"), ("b", "-2"), ("c", "0.25"), ("d", "10")):
        write(tmp_path / f"in/{name}_{t}.tif", [[float(t)]])
    keys = {"method": "sum", "size": 2, "anchor": "trailing", "over": "time"}
    pipeline(load("a", "in/*_{time}.tif") + step("r", "rolling", **keys) + save("r"))
    assert results(tmp_path / "out") == {"r": [0.75, -2, -1.75, 10.5]}


def test_rolling_by_a_field(pipeline, plate, tmp_path):
    keys = {"method": "sum", "size": 2, "anchor": "trailing", "by": "wave"}
    pipeline(plate + step("r", "rolling", **keys) + save("r", "out/{well}_{site}_{wave}.tif"))
    assert results(tmp_path / "out")["B01_1_2"] == [value("A01", 10, 2) + value("B01", 1, 2)]


def test_frames_with_the_same_keys_warn(pipeline, plate):
    text = load("a", "plate/*_s{site}_w1.tif") + step("s", "stack", method="max", over="site")
    assert "have the same keys" in pipeline(text + save("s")).stderr


@pytest.mark.parametrize(
    ("where", "expected"),
    [
        ('site >= 2 && well != "A01" && wave == 1', [1102, 1110, 1202, 1210]),
        ("well > 'B01' && site % 2", [1201, 2201]),
        ('site == "010" && index < 6', [1010, 2010]),
        ('stem == "B10_s2_w2" || !index', [1001, 2202]),
        ("16777216 + site == 16777217 && bit(wave, 1) && well == 'A01'", [2001]),
    ],
)
@pytest.mark.parametrize("computed", [False, True])
def test_select(pipeline, plate, tmp_path, where, expected, computed):
    text = plate + (step("copy", "boxcar", size=1) if computed else "")
    pipeline(text + step("s", "select", where=where) + save("s"))
    assert results(tmp_path / "out") == {"s": expected}


def test_select_never_reads_the_others(pipeline, tmp_path, device):
    for t in range(3):
        tifffile.imwrite(tmp_path / f"t{t}.tif", np.full((9, 9), t + 0.5), compression="zlib")
    with tifffile.TiffFile(tmp_path / "t1.tif") as tiff:
        start = tiff.pages[0].dataoffsets[0]
    with (tmp_path / "t1.tif").open("r+b") as file:
        file.seek(start)
        file.write(b"\xff" * 8)
    text = load("a", "t{t}.tif") + step("s", "select", where="t != ${t}") + save("s")
    pipeline(text, "t=0", *device, code=3)
    pipeline(text, "t=1", *device)
    assert results(tmp_path / "out") == {"s": [0.5, 2.5]}


def test_a_pinned_field_is_no_key(pipeline, plate, tmp_path):
    text = plate + step("one", "select", where="wave == 1")
    text += step("two", "select", "raw", where="2 == wave")
    text += step("first", "select", "raw", where="wave == 1 && site == 1 && well == 'A01'")
    text += step("d", "expr", expr="two - one") + save("d")
    text += step("e", "expr", expr="raw - first") + save("e")
    assert "warning" not in pipeline(text).stderr
    everything = [value(*key) - 1001 for key in itertools.product(WELLS, SITES, WAVES)]
    assert results(tmp_path / "out") == {"d": [1000] * 9, "e": everything}


def test_header_fields(pipeline, tmp_path, device):
    for name, sample, colour, seconds in (("a", 60, "R", 30), ("b", 9, "G", 1.5), ("c", 8, "R", 2)):
        with_items(tmp_path / f"lights/{name}.tif", sample, FILTER=colour, EXPTIME=seconds)
    for name, sample, colour in (("1", 3, "G"), ("2", 1, "R"), ("3", 3, "R")):
        with_items(tmp_path / f"flats/{name}.tif", sample, FILTER=colour)
    text = load("flats", "flats", fields="FILTER") + step(
        "flat", "stack", method="mean", by="filter"
    )
    text += load("raw", "lights", fields="filter, exposure=EXPTIME")
    text += step("rate", "expr", expr="1 / flat * raw / raw.exposure")
    text += save("rate", "out/{filter}_{exposure}_{stem}.tif")
    pipeline(text + step("t", "stats", "rate", path="t.csv"), *device)
    assert results(tmp_path / "out") == {"R_30_a": [1], "G_1.5_b": [2], "R_2_c": [2]}
    assert list(rows(tmp_path / "t.csv")[1].items())[-2:] == [("filter", "G"), ("exposure", "1.5")]
    write(tmp_path / "lights/d.tif", [[1]])
    assert "lights/d.tif has no filter in its header" in pipeline(text, code=3).stderr


def test_a_value_stays_text_in_a_path_and_a_table(pipeline, tmp_path):
    with_items(tmp_path / "in/a.tif", 1, NAME="../x/y")
    with_items(tmp_path / "in/b.tif", 1, NAME="=1+1;2")
    text = load("a", "in", fields="name") + save("a", "out/{name}.tif")
    pipeline(text + step("t", "stats", path="t.csv", columns="name"))
    assert files_in(tmp_path / "out") == ["=1+1;2.tif", "_._x_y.tif"]
    assert (tmp_path / "t.csv").read_text() == 'name\n../x/y\n"\'=1+1;2"\n'


def test_fields_in_formulas(pipeline, plate, tmp_path, device):
    write(tmp_path / "one.tif", [[5] * 3] * 2)
    text = plate + load("one") + step("a", "expr", expr="one + raw.site + 100 * raw.wave")
    text += save("a", "out/{well}.tif")
    text += step("b", "expr", expr="raw.index") + save("b", "out/b.tif")
    text += step("c", "expr", expr="one + 1", out="raw.site")
    pipeline(text + step("d", "expr", expr="raw.site") + save("d", "out/d.tif"), *device)
    found = results(tmp_path / "out")
    assert found["B10"] == [106, 206, 107, 207, 115, 215]
    assert (found["b"], found["d"]) == (list(range(18)), [6])


def test_the_pixel_size_follows_the_frame(pipeline, tmp_path):
    geo = [(33550, "d", 3, (30, 20, 0)), (33922, "d", 6, (0, 0, 0, 5e5, 4e6, 0))]
    tifffile.imwrite(tmp_path / "in_0.tif", np.ones((4, 4), "f4"), extratags=geo)
    options = {"imagej": True, "resolution": (2, 4), "metadata": {"unit": "um"}}
    tifffile.imwrite(tmp_path / "in_1.tif", np.ones((4, 4), "f4"), **options)
    text = load("a", "in_*.tif") + step("b", "bin", size=2)
    text += step("c", "expr", expr="b.pixel_width + 1000 * a.pixel_height") + save(
        "c", "o/{index}.tif"
    )
    pipeline(text)
    assert results(tmp_path / "o") == {"0": [20060], "1": [251]}
    write(tmp_path / "in_2.tif", np.ones((4, 4)))
    assert "in_2.tif states no pixel size" in pipeline(text, code=3).stderr


def test_tables(pipeline, plate, tmp_path):
    text = plate + step("all", "stats", path="all.csv")
    text += step("some", "stats", "raw", path="{well}.csv", columns="Site, mean, stem")
    pipeline(
        text
        + step("s", "stack", "raw", method="max", by="wave")
        + step("by", "stats", path="by.csv")
    )
    assert list(rows(tmp_path / "all.csv")[0])[-4:] == ["median", "well", "site", "wave"]
    assert rows(tmp_path / "B01.csv")[5] == {"site": "10", "mean": "2110", "stem": "B01_s10_w2"}
    assert list(rows(tmp_path / "by.csv")[1].items())[-2:] == [("median", "2210"), ("wave", "2")]


def test_a_field_keeps_clear_of_a_statistic_s_name(pipeline, tmp_path):
    write(tmp_path / "DAPI_7.tif", [[1]])
    pipeline(load("a", "{channel}_{sum}.tif") + step("t", "stats", path="t.csv"))
    (row,) = rows(tmp_path / "t.csv")
    assert (row["channel"], row["sum"], row["frame_sum"]) == ("DAPI", "1", "7")


def test_folders_are_mixed_only_with_a_warning(pipeline, tmp_path):
    for number, (colour, name) in enumerate(itertools.product("RGB", "12")):
        write(tmp_path / f"light/{colour}/{name}.tif", [[number]])
    lights, output = load("a", "light/**/*.tif"), save("s", "out/{dir}.tif")
    assert "by = dir" in pipeline(lights + step("s", "stack", method="sum") + output).stderr
    log = pipeline(lights + step("s", "stack", method="sum", by="dir") + output).stderr
    assert "warning" not in log
    assert results(tmp_path / "out") == {"R": [1], "G": [5], "B": [9]}


def test_a_bad_file_spoils_only_the_groups_that_it_may_be_in(pipeline, tmp_path):
    for name, colour in (("x_1", "R"), ("x_2", "G"), ("y_1", "R"), ("y_2", "G")):
        with_items(tmp_path / f"in/{name}.tif", 1, FILTER=colour)
    (tmp_path / "in/y_2.tif").write_text("damaged")
    text = load("a", "in/{night}_*.tif", fields="filter")
    text += step("s", "stack", method="sum", by="night, filter")
    pipeline(text + save("s", "out/{night}{filter}.tif"), "-k", code=3)
    assert files_in(tmp_path / "out") == ["xG.tif", "xR.tif"]


def stack(**keys):
    return step("s", "stack", method="sum", **keys)


@pytest.mark.parametrize(
    ("text", "code", "message"),
    [
        (stack(by="wel") + save("s"), 2, "did you mean well?"),
        (stack(by="well", over="site") + save("s"), 2, "by or over, not both"),
        (stack(by="well, well") + save("s"), 2, "well comes twice"),
        (stack(over="stem") + save("s"), 2, "stem is no key"),
        (stack(over="z") + save("s"), 3, "has no z axis"),
        (stack(by="wave") + save("s", "{well}.tif"), 2, "no longer has the field well"),
        (stack(by="wave") + step("e", "expr", expr="s.site") + save("e"), 2, "by = site"),
        (stack() + step("t", "stats", path="t.csv", columns="site"), 2, "no longer has"),
        (save("raw", "{wel}.tif"), 2, "did you mean {well}?"),
        (save("raw", "{well:03}.tif"), 3, 'well is "A01", but here it must be a number'),
        (save("raw", "{z}.tif"), 3, "has no z axis"),
        (step("e", "expr", expr="raw.well") + save("e"), 3, "must be a number"),
        (step("e", "expr", expr="raw.sit") + save("e"), 2, "did you mean site?"),
        (step("e", "expr", expr='raw + "a"') + save("e"), 2, "only select's where"),
        (step("s", "select", where="site > 10") + save("s"), 3, "keeps none of the 18 frames"),
        (step("s", "select", where="well == A01") + save("s"), 2, "text needs quotes"),
        (step("s", "select", where="well > 3") + save("s"), 3, "where a number is needed"),
        (step("s", "select", where="frame_mean(raw)") + save("s"), 2, "no pixels"),
        (save("raw") + load("b", "plate/{index}.tif") + save("b"), 2, "choose another name"),
        (save("raw") + load("b", PLATE, axes="well") + save("b"), 2, "named twice"),
        (save("raw") + load("b", "plate/{a:d}.tif") + save("b"), 3, "matches no file"),
        (save("raw") + load("b", "plate", axes="t, z") + save("b"), 2, "only one axis"),
        (save("raw") + load("b", "plate", axes="t, z=2") + save("b"), 3, "a multiple of 2"),
        (save("raw") + load("b", "plate") + save("b", "{well}.tif"), 2, "b has no field well"),
    ],
    ids=lambda case: case if isinstance(case, str) and "\n" not in case else "",
)
def test_mistakes(pipeline, plate, tmp_path, text, code, message):
    assert message in pipeline(plate + text, code=code).stderr
    assert not (tmp_path / "out").exists()


def test_a_master_of_many_channels_and_rows(pipeline, tmp_path, device):
    frames = np.random.default_rng(1).integers(1, 99, (3, 2, 150, 40, 3)).astype(np.float32)
    for t, wave in itertools.product(range(3), range(2)):
        write(tmp_path / f"in/{t}_{wave}.tif", frames[t, wave], channels=True)
    text = load("raw", "in/{n}_{wave}.tif") + step("flat", "stack", method="max", by="wave")
    text += step("e", "expr", expr="raw - flat + frame_max(flat)") + save("e", "o/{n}{wave}.tif")
    pipeline(text, "--memory", "3M", "--scratch", ".", "-j", 2, *device)
    flats = frames.max(axis=0)
    expected = frames - flats + flats.max(axis=(1, 2), keepdims=True)
    for t, wave in itertools.product(range(3), range(2)):
        assert_same(read(tmp_path / f"o/{t}{wave}.tif"), expected[t, wave])
