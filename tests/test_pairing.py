"""Pairing by field: against a model on random plates, with --resume and shards, and mistakes."""

import itertools
import json
import os
import random
import re
from dataclasses import dataclass

import numpy as np
import pytest
from scipy import ndimage
from support import file_hashes, files_in, load, noise, read, save, step, write

TRIALS = max(1, round(40 * float(os.environ.get("GPUIMG_TRIALS", 1))))
VALUES = {"well": ["A1", "A10", "B2"], "site": [1, 2, 10], "wave": [0, 7]}


@dataclass
class Frame:
    fields: dict
    files: list
    value: int


@dataclass
class Series:
    name: str
    keys: list
    frames: list
    text: str


def draw_series(rng, folder, name, keys):
    """Files whose names sort at random and spell numbers in their own way. Some are missing, some
    have a value that no other series has, and some are not images of the plate at all."""
    keys, width = rng.sample(keys, len(keys)), rng.choice([1, 3])
    choices = [VALUES[key] + [rng.randint(20, 99)] * (rng.random() < 0.15) for key in keys]
    everything = list(itertools.product(*choices))
    missing = rng.choice([0, 0, 1, 3])
    frames = []
    for number, values in enumerate(rng.sample(everything, max(2, len(everything) - missing))):
        spelt = "_".join(f"{v:0{width}}" if isinstance(v, int) else v for v in values)
        path = f"{name}/{number:02}-{spelt}.tif"
        write(folder / path, [[2 ** (number % 18) + number]])
        frames.append(
            Frame(dict(zip(keys, values, strict=True)), [path], 2 ** (number % 18) + number)
        )
    write(folder / name / "thumbnail.tif", [[-1]])
    pattern = "_".join(f"{{{key}}}" for key in keys)
    return Series(name, keys, frames, load(name, f"{name}/*-{pattern}.tif"))


def values_of(frame, keys):
    return tuple(frame.fields[key] for key in keys)


def summed_by(series, keys):
    groups = {}
    for frame in series.frames:
        groups.setdefault(values_of(frame, keys), []).append(frame)
    frames = [
        Frame(
            dict(zip(keys, values, strict=True)),
            [frame.files[0] for frame in group],
            sum(frame.value for frame in group),
        )
        for values, group in groups.items()
    ]
    text = series.text + step("master", "stack", method="sum", by=", ".join(keys))
    return Series("master", keys, frames, text)


def pair_in_model(leader, other):
    """Each frame of the leader with its partner or None. None if that would be ambiguous."""
    shared = [key for key in other.keys if key in leader.keys]
    partners = {values_of(frame, shared): frame for frame in other.frames}
    if len(partners) < len(other.frames):
        return None
    return [(frame, partners.get(values_of(frame, shared))) for frame in leader.frames]


class Plate:
    """A pipeline that merges two series, and what the model expects of it."""

    def __init__(self, rng, folder):
        some_keys = rng.sample(list(VALUES), rng.randint(1, 3))
        raw = draw_series(rng, folder, "raw", list(VALUES))
        if rng.random() < 0.4:
            other = summed_by(draw_series(rng, folder, "flats", list(VALUES)), some_keys)
        else:
            other = draw_series(rng, folder, "other", some_keys)
        first, second = rng.sample([raw, other], 2)
        leader, partner = (first, second) if pair_in_model(first, second) else (second, first)
        pairs = pair_in_model(leader, partner)
        self.lone = [frame for frame, found in pairs if not found]
        self.has_unused = any(all(f is not found for _, found in pairs) for f in partner.frames)
        self.outputs = {
            "_".join(map(str, values_of(frame, leader.keys))) + ".tif": (
                (frame, found) if leader is first else (found, frame)
            )
            for frame, found in pairs
            if found
        }
        self.files = [path for frame in raw.frames + other.frames for path in frame.files]
        path = "_".join("{well}" if key == "well" else f"{{{key}:01}}" for key in leader.keys)
        self.text = raw.text + other.text
        self.text += step("m", "merge", f"{first.name}, {second.name}", unmatched="${unmatched}")
        self.text += save("m", f"${{out}}/{path}.tif")

    def check(self, folder):
        found = {plain_name(name): list(read(folder / name).flat) for name in files_in(folder)}
        assert found == {name: [a.value, b.value] for name, (a, b) in self.outputs.items()}


def plain_name(name):
    """A well that is a number keeps its zeros."""
    return re.sub(r"(^|_)0+(?=\d)", r"\1", name)


def written(pipeline, folder, text, *args):
    pipeline(text, *args, "--resume", "--report", "report.json")
    outputs = json.loads((folder / "report.json").read_text())["outputs"]
    return {os.path.basename(o["path"]) for o in outputs if o["status"] == "written"}


@pytest.mark.parametrize("seed", range(TRIALS))
def test_random_plates(pipeline, tmp_path, seed):
    rng = random.Random(seed)
    plate = Plate(rng, tmp_path)
    log = pipeline(plate.text, "out=strict", "unmatched=error", code=3 if plate.lone else 0).stderr
    if plate.lone:
        assert f"{len(plate.lone)} frame" in log
        assert all(frame.files[0] in log for frame in plate.lone[:3])
        assert files_in(tmp_path / "strict") == []
        pipeline(plate.text, "out=strict", "unmatched=error", "-k", code=3)
    plate.check(tmp_path / "strict")

    log = pipeline(plate.text, "out=whole", "unmatched=skip").stderr
    assert ("no partner" in log, "uses" in log) == (bool(plate.lone), plate.has_unused)
    plate.check(tmp_path / "whole")

    shards = [
        written(pipeline, tmp_path, plate.text, "out=parts", "unmatched=skip", f"--shard={n}/2")
        for n in (1, 2)
    ]
    assert len(shards[0]) + len(shards[1]) == len(plate.outputs)
    assert file_hashes(tmp_path / "parts") == file_hashes(tmp_path / "whole")

    changed = rng.choice(plate.files)
    os.utime(tmp_path / changed, (1, 1))
    again = written(pipeline, tmp_path, plate.text, "out=whole", "unmatched=skip")
    assert set(map(plain_name, again)) == {
        name for name, (a, b) in plate.outputs.items() if changed in a.files + b.files
    }


def write_wells(folder, wave, wells):
    for well in wells:
        write(folder / f"in/{well}_w{wave}.tif", [[wave * (ord(well) - 60)]])


def ratio(pattern="{well}", **keys):
    text = load("a", f"in/{pattern}_w1.tif") + load("b", f"in/{pattern}_w2.tif")
    return text + step("r", "divide", "b, a", **keys) + save("r", "out/{stem}.tif")


def test_wells_that_differ(pipeline, tmp_path):
    write_wells(tmp_path, 1, "ACD")
    write_wells(tmp_path, 2, "ABD")
    assert "as in in/{name}_w2.tif" in pipeline(ratio("*"), command="plan").stderr
    assert "in/B_w2.tif (well = B)" in pipeline(ratio(), code=3).stderr
    assert "warning" not in pipeline(ratio(match="position")).stderr
    assert read(tmp_path / "out/B_w2.tif") == np.float32(12) / 7


def test_scenes_that_each_lack_a_month(pipeline, tmp_path):
    for band, months in (("B4", ("01", "02", "04")), ("B5", ("01", "03", "04"))):
        for month in months:
            write(tmp_path / f"sc/2024{month}/L8_2024{month}_{band}.TIF", [[int(month)]])

    def difference(folder):
        text = load("a", f"sc/{folder}/*_B4.TIF") + load("b", f"sc/{folder}/*_B5.TIF")
        return text + step("d", "subtract", "a, b") + save("d")

    assert "as in sc/{name}/*_B4.TIF" in pipeline(difference("*")).stderr
    assert "(date = 202402)" in pipeline(difference("{date}"), code=3).stderr


def test_a_number_in_a_band_s_name_is_no_count(pipeline, tmp_path):
    for name in ("f1_BQA", "f2_BQA", "f1_B4", "f2_B4"):
        write(tmp_path / f"{name}.tif", [[1]])
    text = load("a", "*_BQA.tif") + load("b", "*_B4.tif") + step("s", "add", "a, b") + save("s")
    assert "warning" not in pipeline(text).stderr


def test_rivals(pipeline, tmp_path):
    for name in ("a/A_1", "a/A_2", "b/A_x", "b/A_y"):
        write(tmp_path / f"{name}.tif", [[1]])
    text = load("a", "a/{well}_{site}.tif") + load("b", "b/{well}_{run}.tif")
    log = pipeline(text + step("s", "add", "a, b") + save("s"), code=3).stderr
    assert "b/A_x.tif and b/A_y.tif" in log
    assert "match" in log


def test_match_names_fields_that_are_no_keys(pipeline, tmp_path, device):
    for name, value in (("a/x", 1), ("a/y", 2), ("b/w", 30), ("b/x", 10), ("b/y", 20)):
        write(tmp_path / f"{name}.tif", [[value]])
    text = load("a", "a") + load("b", "b") + step("s", "add", "a, b", match="stem")
    assert "b/w.tif" in pipeline(text + save("s", "out/{stem}.tif"), *device).stderr
    assert [read(tmp_path / f"out/{name}.tif").item() for name in "xy"] == [11, 22]


def test_resume_ignores_frames_that_only_shift_the_others(pipeline, tmp_path):
    text = ratio(unmatched="skip")
    write_wells(tmp_path, 1, "BCD")
    write_wells(tmp_path, 2, "ABD")
    assert written(pipeline, tmp_path, text) == {"B_w2.tif", "D_w2.tif"}
    write_wells(tmp_path, 1, "A")
    assert written(pipeline, tmp_path, text) == {"A_w2.tif"}
    (tmp_path / "in/C_w1.tif").unlink()
    assert written(pipeline, tmp_path, text) == set()
    write_wells(tmp_path, 1, "E")
    write_wells(tmp_path, 2, "C")
    assert written(pipeline, tmp_path, ratio(match="position")) >= {"C_w2.tif", "D_w2.tif"}


def test_resume_follows_the_fields_that_are_used(pipeline, tmp_path):
    for name in ("1_20", "2_10"):
        write(tmp_path / f"in/{name}.tif", [[1]])

    def text(pattern, where="n > 0"):
        steps = load("a", f"in/{pattern}.tif") + step("s", "select", where=where)
        return steps + step("e", "expr", expr="s * s.n") + save("e", "out/{stem}.tif")

    assert written(pipeline, tmp_path, text("{n}_*", "n == 2")) == {"2_10.tif"}
    assert written(pipeline, tmp_path, text("{n}_*")) == {"1_20.tif"}
    assert written(pipeline, tmp_path, text("*_{n}")) == {"1_20.tif", "2_10.tif"}
    assert read(tmp_path / "out/1_20.tif") == 20


def test_a_bad_partner_spoils_only_its_own_outputs(pipeline, tmp_path):
    write_wells(tmp_path, 1, "ABC")
    write_wells(tmp_path, 2, "ABC")
    (tmp_path / "in/B_w1.tif").write_text("damaged")
    pipeline(ratio(), "-k", code=3)
    assert files_in(tmp_path / "out") == ["A_w2.tif", "C_w2.tif"]
    write_wells(tmp_path, 1, "B")
    assert written(pipeline, tmp_path, ratio(unmatched="skip")) == {"B_w2.tif"}


@pytest.mark.parametrize("memory", ["1G", "2M"])
def test_each_master_is_computed_once(pipeline, tmp_path, device, memory):
    """Its users take turns with those of the other masters. Under the low cap the masters spill."""
    frame = np.ones((256, 256), np.float32)
    for n, wave in itertools.product(range(4), range(3)):
        write(tmp_path / f"raw/{n}_{wave}.tif", frame * (wave + 1) * 8)
        write(tmp_path / f"flats/{n}_{wave}.tif", frame * (wave + 1))
    text = load("raw", "raw/{n}_{wave}.tif") + load("flats", "flats/{n}_{wave}.tif")
    text += step("flat", "stack", method="median", by="wave") + step("soft", "maximum", size=3)
    text += step("e", "divide", "raw, soft") + save("e", "out/{stem}.tif")
    pipeline(text, "--report", "report.json", "--memory", memory, "--scratch", ".", "-j1", *device)
    assert all((read(tmp_path / "out" / name) == 8).all() for name in files_in(tmp_path / "out"))
    moved = json.loads((tmp_path / "report.json").read_text())["bytes"]
    assert moved == (24 + 12) * frame.nbytes  # each input is read once, and each output written


def test_plan_shows_keys_and_pairs(pipeline, tmp_path):
    write_wells(tmp_path, 1, "BCDEFGHI")
    write_wells(tmp_path, 2, "ABCDEFGH")
    text = ratio(unmatched="skip")
    shown = pipeline(text, command="plan").stdout
    assert "  b: 8 frames\n    well = A, B, C, D, E, ..., H (8 values)\n" in shown
    assert "[r] b with a, by well\n    in/A_w2.tif with nothing\n" in shown
    assert "in/H_w2.tif with in/H_w1.tif" in pipeline(text, "-v", command="plan").stdout
    plan = json.loads(pipeline(text, "--json", command="plan").stdout)
    assert plan["series"][-1] == {"name": "r", "frames": 7, "keys": {"well": list("BCDEFGH")}}
    (pairing,) = plan["pairings"]
    assert (pairing["leader"], pairing["partner"], pairing["match"]) == ("b", "a", ["well"])
    assert pairing["pairs"][:2] == [["in/A_w2.tif", None], ["in/B_w2.tif", "in/B_w1.tif"]]
    shown = pipeline(ratio("*"), command="plan").stdout
    assert "by position\n    in/A_w2.tif with in/B_w1.tif\n" in shown


def test_resume_follows_frame_operations_and_their_tables(pipeline, tmp_path):
    """A frame depends on its guide and on the guide's reference, but not on the other wells."""
    scene = ndimage.gaussian_filter(noise(1, (80, 80)), 1)
    for well, n, wave in itertools.product("AB", range(3), (1, 2)):
        write(tmp_path / f"in/{well}{n}_w{wave}.tif", scene[n : n + 64, 2 * n : 2 * n + 64])
    text = load("guide", "in/{well}{n:d}_w1.tif") + load("a", "in/{well}{n:d}_w2.tif")
    text += step("r", "register", guide="guide", over="n", table="out/{well}.csv")
    text += save("r", "out/{well}{n}.tif")
    text += step("t", "threshold", "a", method="otsu", table="out/level_{well}{n}.csv") + step(
        "l", "label"
    )
    text += step("m", "measure", values="guide", path="out/objects_{well}{n}.csv")
    assert len(written(pipeline, tmp_path, text)) == 2 + 3 * 6
    for name, expected in [
        ("A1_w2", {"A1.tif", "level_A1.csv", "objects_A1.csv"}),
        ("B2_w1", {"B2.tif", "B.csv", "objects_B2.csv"}),
        ("A0_w1", {"A0.tif", "A1.tif", "A2.tif", "A.csv", "objects_A0.csv"}),
    ]:
        os.utime(tmp_path / f"in/{name}.tif", (1, 1))
        assert written(pipeline, tmp_path, text) == expected
    assert written(pipeline, tmp_path, text.replace("level_", "other_")) == {
        f"other_{well}{n}.csv" for well in "AB" for n in range(3)
    }
    assert written(pipeline, tmp_path, text + "columns = area\n") == {
        f"objects_{well}{n}.csv" for well in "AB" for n in range(3)
    }
