"""--resume: what is skipped, what is made again, and runs that are killed on the way."""

import os
import random
import shutil
import signal
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from support import assert_same, files_in, hidden_parts, load, noise, read, save, step, write

COUNT = 6
FRAMES = np.rint(noise(1, (COUNT, 70, 1100)))
DARK = np.rint(noise(2, (70, 1100)))


def batch(amount=1, **keys):
    return (
        load("a", "in")
        + load("dark")
        + step("b", "add", f"a, dark, {amount}")
        + save("b", "out/{stem}.tif", **keys)
    )


IN_PLACE = (
    load("a", "in")
    + step("b", "add", "a, 1")
    + save("b", "in/{stem}.tif", replace_input=True)
    + save("a", "out/{stem}.tif")
)
ENTANGLED = (
    load("a", "in")
    + step("total", "accumulate")
    + step("b", "add", "a, total")
    + save("b", "in/{stem}.tif", replace_input=True)
    + save("total")
)
TOTAL = (
    load("total")
    + load("frame", "${frame}")
    + step("grow", "accumulate", into="total")
    + save("total", "total.tif", type="float64", replace_input=True)
    + step("copy", "save", "total", path="out/copy.tif")
)


def lay_out(folder):
    for name in ("in", "out"):
        shutil.rmtree(folder / name, ignore_errors=True)
    for n, frame in enumerate(FRAMES):
        write(folder / f"in/f{n}.tif", frame)
    write(folder / "dark.tif", DARK)


@pytest.fixture(autouse=True)
def inputs(tmp_path):
    lay_out(tmp_path)


def frames_in(folder):
    return np.array([read(folder / f"f{n}.tif") for n in range(COUNT)])


@pytest.fixture
def remade(pipeline, tmp_path):
    """remade(text) resumes, and gives the numbers of the outputs that were written."""

    def stamps():
        return {
            name: (tmp_path / "out" / name).stat().st_mtime_ns
            for name in files_in(tmp_path / "out")
        }

    def run(text):
        before = stamps()
        pipeline(text, "--resume")
        return [int(name[1:-4]) for name, stamp in stamps().items() if before.get(name) != stamp]

    pipeline(batch())
    return run


def test_only_what_changed_is_made_again(remade, tmp_path):
    assert remade(batch()) == []
    assert remade("; a comment\n" + batch(expect="r/{stem}.tif").replace("= in", "= ./in/*")) == []
    os.utime(tmp_path / "in/f1.tif", ns=(0, 5))
    (tmp_path / "out/f2.tif").unlink()
    write(tmp_path / "out/f3.tif", [0])
    write(tmp_path / "in/f-1.tif", DARK)
    assert remade(batch()) == [-1, 1, 2, 3]
    (tmp_path / "in/f-1.tif").unlink()
    write(tmp_path / "dark.tif", DARK)
    assert remade(batch()) == list(range(COUNT))
    assert remade(batch(2)) == list(range(COUNT))
    assert remade(batch(2, type="int16")) == list(range(COUNT))
    assert remade(batch()) == list(range(COUNT))
    assert sorted(os.listdir(tmp_path / "out"))[:2] == [".gpuimg", "f-1.tif"]


def test_a_sum_is_made_again_when_it_gains_a_frame(pipeline, tmp_path):
    text = load("a", "in") + step("total", "accumulate") + save("total")
    pipeline(text)
    assert "1 up to date" in pipeline(text, "--resume").stderr
    write(tmp_path / "in/late.tif", DARK)
    pipeline(text, "--resume")
    assert_same(read(tmp_path / "out/total.tif"), FRAMES.sum(axis=0) + DARK)


def test_damaged_records_cost_only_work(remade, tmp_path):
    records = tmp_path / "out/.gpuimg/records-1"
    assert records.read_text().startswith("gpuimg resume records, version 1")
    records.write_bytes(records.read_bytes()[:-2])
    assert len(remade(batch())) == 1
    assert remade(batch()) == []


def test_records_do_not_pile_up(pipeline, tmp_path):
    write(tmp_path / "pages.tif", np.zeros((400, 1, 5)))
    text = load("pages") + save("pages", "out/{page}.tif")
    for _ in range(8):
        pipeline(text)
    assert (tmp_path / "out/.gpuimg/records-1").read_text().count("\n") <= 5 * 400
    assert "400 up to date" in pipeline(text, "--resume").stderr


CASES = {
    "batch": (batch(compression="deflate", type="int16"), {"out": FRAMES + DARK + 1}),
    "in place": (IN_PLACE, {"in": FRAMES + 1, "out": FRAMES}),
    "entangled": (ENTANGLED, {"in": FRAMES + FRAMES.sum(axis=0)}),
}


@pytest.mark.parametrize("case", CASES)
@pytest.mark.parametrize("seed", range(6))
def test_killed_and_resumed(pipeline, tmp_path, case, seed):
    text, expected = CASES[case]
    rng = random.Random(seed)
    for attempt in range(3):
        call, most = rng.choice([("write", 40), ("rename", 7), ("rename", 3), ("read", 40)])
        number = rng.choice([signal.SIGKILL, signal.SIGKILL, signal.SIGTERM, signal.SIGINT])
        fault = f"{call}:{rng.randint(1, most)}:{number}"
        done = pipeline(text, "-j", 3, *["--resume"] * (attempt > 0), fault=fault, code=None)
        assert done.returncode in (0, -number), done.stderr
        for name in files_in(tmp_path / "out"):
            assert read(tmp_path / "out" / name).shape == DARK.shape
    pipeline(text, "--resume")
    for folder, frames in expected.items():
        np.testing.assert_array_equal(frames_in(tmp_path / folder), frames)
    assert hidden_parts(tmp_path) == []


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
def test_a_signal_leaves_nothing_half_made(pipeline, tmp_path, number):
    done = pipeline(
        batch(), "-j", 1, "--report", "r.json", fault=f"write:20:{number}", code=-number
    )
    assert "interrupted" in done.stderr
    assert 0 < len(files_in(tmp_path / "out")) < COUNT
    assert hidden_parts(tmp_path) == []
    assert f'"exit_code": {128 + number}' in (tmp_path / "r.json").read_text()


def test_a_living_runs_files_are_left_alone(pipeline, paused, tmp_path):
    with paused(batch(), "write:3"):
        parts = hidden_parts(tmp_path)
        pipeline(load("dark") + save("dark"), "--resume")
        assert hidden_parts(tmp_path) == parts != []
    assert len(files_in(tmp_path / "out")) == COUNT + 1


def test_a_total_takes_each_frame_once(gpuimg, tmp_path):
    (tmp_path / "total.ini").write_text(TOTAL)
    write(tmp_path / "total.tif", 0 * DARK, np.float64)
    for n in range(3):
        gpuimg("run", "total.ini", f"frame=in/f{n}.tif")
    gpuimg("run", "total.ini", "frame=in/f3.tif", fault="rename:2:9", code=-9)
    for n in range(COUNT):
        gpuimg("run", "total.ini", f"frame=in/f{n}.tif", "--resume")
    assert_same(read(tmp_path / "total.tif"), FRAMES.sum(axis=0))
    assert_same(read(tmp_path / "out/copy.tif"), FRAMES.sum(axis=0))

    os.utime(tmp_path / "in/f1.tif", ns=(0, 5))
    done = gpuimg("run", "total.ini", "frame=in/f1.tif", "--resume", code=3)
    assert "already replaced" in done.stderr


def test_runs_take_turns_on_a_total(gpuimg, tmp_path):
    (tmp_path / "total.ini").write_text(TOTAL)
    write(tmp_path / "total.tif", 0 * DARK, np.float64)
    with ThreadPoolExecutor(8) as pool:
        list(
            pool.map(lambda n: gpuimg("run", "total.ini", f"frame=in/f{n % COUNT}.tif"), range(48))
        )
    assert_same(read(tmp_path / "total.tif"), 8 * FRAMES.sum(axis=0))


@pytest.mark.parametrize("keys", [{}, {"replace_input": True}])
def test_own_outputs_are_not_taken_for_inputs(pipeline, tmp_path, keys):
    text = load("a", "in/*.tif") + save("a", "in/{stem}_copy.tif", **keys)
    pipeline(text)
    assert "earlier run's output" in pipeline(text, code=2).stderr
    for n in range(COUNT):
        (tmp_path / f"in/f{n}.tif").unlink()
    assert "earlier run's output" in pipeline(text, code=2).stderr
    pipeline(text.replace("*.tif", "*_copy.tif"))
