"""stack, rolling and flatfield against NumPy and Astropy in float64."""

import json

import numpy as np
import pytest
import tifffile
from support import (
    assert_same,
    file_hashes,
    files_in,
    load,
    noise,
    pixel_hash,
    read,
    read_pages,
    save,
    step,
    write,
)

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning", "ignore:Input data contains")
COUNTS = (1, 2, 3, 8, 21, 70, 1000)
NUMPY = {
    "sum": (np.sum, np.nansum, {}, {}),
    "mean": (np.mean, np.nanmean, {}, {}),
    "min": (np.min, np.nanmin, {}, {}),
    "max": (np.max, np.nanmax, {}, {}),
    "std": (np.std, np.nanstd, {}, {"ddof": 1}),
    "median": (np.median, np.nanmedian, {}, {}),
    "percentile": (np.percentile, np.nanpercentile, {"q": 12.5}, {"q": 12.5}),
}
CLIPS = [(3, 5, "std"), (1.5, 2, "std"), (2, 5, "mad"), (0.5, 3, "std")]


def frames_of(count):
    """Rows of plain noise, of noise on a large offset, with outliers, and with holes."""
    frames = noise(count, (count, 5, 19))
    frames[:, 1] = frames[:, 1] / 8 + 50000
    frames[:, 2][noise(1, (count, 19)) > 12] = 3000
    frames[:, 3][noise(2, (count, 19)) > 3] = np.nan
    frames[:, 4] = np.rint(frames[:, 4] / 4)
    frames[:, 3, 0] = np.nan
    return frames


def assert_rounded(actual, exact, label):
    np.testing.assert_allclose(actual, exact, rtol=7e-8, atol=1e-12, err_msg=label)


def run_stacks(pipeline, tmp_path, device, cases):
    text = ""
    for count in COUNTS:
        write(tmp_path / f"s{count}.tif", frames_of(count))
        text += load(f"s{count}")
        for name, keys in cases.items():
            extra = {"rejected": f"{name}{count}_out"} if keys["method"] == "sigma_clip" else {}
            text += step(f"{name}{count}", "stack", f"s{count}", **keys, **extra)
            text += "".join(save(image) for image in (f"{name}{count}", *extra.values()))
    pipeline(text, *device)
    return {name[:-4]: read(tmp_path / "out" / name) for name in files_in(tmp_path / "out")}


def test_methods_match_numpy(pipeline, tmp_path, device):
    cases = {
        f"{method}_{nan}": {"method": method, "nan": nan, **keys}
        for method, (_, _, keys, _) in NUMPY.items()
        for nan in ("propagate", "omit")
    }
    cases |= {"count": {"method": "count"}, "population": {"method": "std", "ddof": 0}}
    made = run_stacks(pipeline, tmp_path, device, cases)
    for count in COUNTS:
        frames = frames_of(count).astype(np.float64)
        for method, (plain, omitting, _, keys) in NUMPY.items():
            for name, function in ((f"{method}_propagate", plain), (f"{method}_omit", omitting)):
                assert_rounded(
                    made[f"{name}{count}"], function(frames, axis=0, **keys), f"{name}{count}"
                )
        assert_same(made[f"count{count}"], (~np.isnan(frames)).sum(axis=0))
        assert_rounded(made[f"population{count}"], frames.std(axis=0), "population")
    assert pixel_hash(made.values()) == "89c32cb7dd0e0465"


def test_sigma_clipping_matches_astropy(pipeline, tmp_path, device):
    cases = {
        f"clip{n}_": {
            "method": "sigma_clip",
            "sigma": sigma,
            "iterations": rounds,
            "spread": spread,
        }
        for n, (sigma, rounds, spread) in enumerate(CLIPS)
    }
    made = run_stacks(pipeline, tmp_path, device, cases)
    stats = pytest.importorskip("astropy.stats")
    for count in COUNTS:
        frames = frames_of(count).astype(np.float64)
        for n, (sigma, rounds, spread) in enumerate(CLIPS):
            function = "mad_std" if spread == "mad" else "std"
            kept = stats.sigma_clip(frames, sigma, maxiters=rounds, stdfunc=function, axis=0)
            name = f"clip{n}_{count}"
            assert_rounded(made[name], kept.mean(axis=0).filled(np.nan), name)
            assert_same(made[name + "_out"], (kept.mask & ~np.isnan(frames)).sum(axis=0), name)
    assert pixel_hash(made.values()) == "fc8745568323a2f7"


def test_known_answers(pipeline, tmp_path, device):
    write(tmp_path / "a.tif", np.reshape([50000, 50003, 49997], (3, 1, 1)))
    write(tmp_path / "b.tif", np.full((1000, 1, 1), 60001), np.uint16)
    write(tmp_path / "c.tif", np.reshape([[1, np.inf], [np.inf, -np.inf], [np.inf, 4]], (3, 1, 2)))
    methods = {
        "spread": ("a", "std"),
        "mean": ("b", "mean"),
        "median": ("c", "median"),
        "clip": ("c", "sigma_clip"),
    }
    text = load("a") + load("b") + load("c")
    text += "".join(
        step(name, "stack", s, method=m) + save(name) for name, (s, m) in methods.items()
    )
    pipeline(text, *device)
    for name, expected in zip(methods, ([3], [60001], [np.inf, 4], [1, 4]), strict=True):
        assert_same(read(tmp_path / f"out/{name}.tif"), expected, name)


@pytest.fixture
def hyperstacks(tmp_path):
    """Two files, by t, z, channel, y and x."""
    data = np.rint(noise(5, (2, 3, 4, 2, 5, 6)))
    (tmp_path / "in").mkdir()
    for n, pages in enumerate(data):
        tifffile.imwrite(tmp_path / f"in/h{n}.tif", pages, imagej=True, metadata={"axes": "TZCYX"})
    return data


def test_over_and_group(pipeline, hyperstacks, tmp_path, device):
    cases = {
        "z": ("all", {"method": "max", "over": "z"}, hyperstacks.max(axis=2)),
        "t": ("all", {"method": "median", "over": "t"}, np.median(hyperstacks, axis=1)),
        "pairs": (
            "all",
            {"method": "sum", "over": "z", "group": 2},
            hyperstacks[:, :, ::2] + hyperstacks[:, :, 1::2],
        ),
        "file": (
            "one",
            {"method": "sum", "over": "file"},
            hyperstacks[:, :, :, 1].sum(axis=(1, 2)),
        ),
        "tens": (
            "one",
            {"method": "sum", "group": 10},
            np.add.reduceat(hyperstacks[:, :, :, 1].reshape(24, 5, 6), [0, 10, 20]),
        ),
    }
    text = load("all", "in") + load("one", "in", channel=1)
    text += "".join(
        step(name, "stack", source, **keys) + save(name)
        for name, (source, keys, _) in cases.items()
    )
    pipeline(text + step("each", "save", "z", path="out/{stem}.tif"), *device)
    for name, (_, _, expected) in cases.items():
        assert_same(
            np.array(read_pages(tmp_path / f"out/{name}.tif")), expected.reshape(-1, 5, 6), name
        )
    with tifffile.TiffFile(tmp_path / "out/h1.tif") as tiff:
        assert tiff.series[0].axes == "TCYX"
        assert_same(tiff.asarray(), hyperstacks[1].max(axis=1))


@pytest.mark.parametrize(
    ("op", "keys", "code", "cause"),
    [
        ("stack", {"method": "mean"}, 3, "over = z"),
        ("rolling", {"method": "mean", "size": 3, "over": "file"}, 3, "load's channel"),
        ("stack", {}, 2, "needs method"),
        ("stack", {"method": "percentile"}, 2, "needs q"),
        ("stack", {"method": "mean", "sigma": 2}, 2, "only for method = sigma_clip"),
        ("stack", {"method": "sigma_clip", "rejected": "spare"}, 2, "'spare' is never used"),
    ],
)
def test_refusals(pipeline, hyperstacks, op, keys, code, cause):
    assert cause in pipeline(load("a", "in") + step("b", op, **keys) + save("b"), code=code).stderr


def test_an_axis_that_is_not_there(pipeline, tmp_path):
    write(tmp_path / "a.tif", np.zeros((3, 2, 5)))
    text = load("a") + step("b", "stack", method="max", over="z") + save("b")
    assert "a.tif has no z axis" in pipeline(text, code=3).stderr


def test_rolling(pipeline, hyperstacks, tmp_path, device):
    frames = frames_of(8)
    write(tmp_path / "a.tif", frames)
    cases = [
        (method, size, anchor, nan)
        for method in ("mean", "sum", "median", "min", "max")
        for size, anchor, nan in (
            (1, "center", "omit"),
            (4, "center", "propagate"),
            (3, "trailing", "omit"),
            (99, "center", "omit"),
        )
    ]
    text = load("a") + step("b", "add", "a, 0") + load("h", "in")
    for n, (method, size, anchor, nan) in enumerate(cases):
        text += step(
            f"r{n}", "rolling", "ab"[n % 2], method=method, size=size, anchor=anchor, nan=nan
        ) + save(f"r{n}")
    pipeline(text + step("t", "rolling", "h", method="sum", size=2, over="t") + save("t"), *device)
    for n, (method, size, anchor, nan) in enumerate(cases):
        lead = size // 2 if anchor == "center" else size - 1
        windows = [frames[max(i - lead, 0) : i - lead + size].astype(np.float64) for i in range(8)]
        expected = [NUMPY[method][nan == "omit"](window, axis=0) for window in windows]
        assert_rounded(read_pages(tmp_path / f"out/r{n}.tif"), expected, str(cases[n]))
    expected = hyperstacks + np.pad(hyperstacks, [(0, 0), (1, 0), *[(0, 0)] * 4])[:, :-1]
    assert_same(np.array(read_pages(tmp_path / "out/t.tif")), expected.reshape(-1, 5, 6))


def test_rolling_holds_only_the_frames_of_one_job(pipeline, tmp_path):
    tifffile.imwrite(tmp_path / "a.tif", np.zeros((200, 64, 64), np.uint8), compression="zlib")
    text = load("a") + step("b", "rolling", method="median", size=5) + step("c", "subtract", "a, b")
    plan = json.loads(pipeline(text + save("c"), "--json", command="plan").stdout)
    assert plan["memory"]["kept_bytes"] <= (5 + 2 * 16) * 64 * 64 * 4  # 16 results a job


def test_a_series_over_its_own_median_in_little_memory(pipeline, tmp_path, device):
    frames = np.abs(noise(6, (40, 120, 301, 2))) + 1
    (tmp_path / "in").mkdir()
    for n, frame in enumerate(frames):
        options = {"planarconfig": "contig", "photometric": "minisblack", "compression": "zlib"}
        tifffile.imwrite(tmp_path / f"in/{n}.tif", frame, **options)
    text = (
        load("a", "in")
        + step("m", "stack", method="median")
        + step("b", "divide", "a, m")
        + save("b")
    )
    assert "pass 2 of 2" in pipeline(text, command="plan").stdout
    assert "spills to scratch" in pipeline(text, "--memory", "6M", command="plan").stdout
    pipeline(text, "--memory", "6M", "--scratch", ".", "-j", 3, *device)
    median = np.median(frames.astype(np.float64), axis=0).astype(np.float32)
    assert_same(np.array(read_pages(tmp_path / "out/b.tif")), frames / median)


def test_resume_and_keep_going_follow_the_windows(pipeline, tmp_path):
    for n in range(7):
        write(tmp_path / f"in/{n}.tif", [n])
    text = (
        load("a", "in")
        + step("b", "rolling", method="median", size=3)
        + save("b", "out/{stem}.tif")
    )
    (tmp_path / "in/3.tif").write_text("no image")
    pipeline(text, "-k", code=3)
    assert list(file_hashes(tmp_path / "out")) == ["0.tif", "1.tif", "5.tif", "6.tif"]
    write(tmp_path / "in/3.tif", [3])
    assert "4 up to date" in pipeline(text, "--resume").stderr
    write(tmp_path / "in/6.tif", [0])
    assert "5 up to date" in pipeline(text, "--resume").stderr
    assert_same(read(tmp_path / "out/5.tif"), [4])


def test_flatfield(pipeline, tmp_path, device):
    raw, (dark, flat, own) = 900 + noise(1, (2, 9, 11)), noise(2, (3, 9, 11))
    flat += 2000
    flat[4, 4] = dark[4, 4] - 1
    for name, image in {"raw": raw, "dark": dark, "flat": flat, "own": own}.items():
        write(tmp_path / f"{name}.tif", image)
    floored = np.maximum(flat.astype(np.float64) - dark, 5)
    signal = raw.astype(np.float64) - dark
    cases = {
        "plain": ({}, signal / (flat.astype(np.float64) - dark)),
        "separate": ({"flat_dark": "own"}, signal / (flat.astype(np.float64) - own)),
        "normal": ({"floor": 5, "normalize": True}, signal / floored * floored.mean()),
        "logged": ({"floor": 5, "log": True}, -np.log(signal / floored)),
    }
    text = "".join(load(name) for name in ("raw", "dark", "flat", "own"))
    for name, (keys, _) in cases.items():
        text += step(name, "flatfield", "raw", dark="dark", flat="flat", **keys) + save(name)
    pipeline(text, *device)
    for name, (_, expected) in cases.items():
        np.testing.assert_allclose(
            read_pages(tmp_path / f"out/{name}.tif"), expected, rtol=4e-7, err_msg=name
        )
