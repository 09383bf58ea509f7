"""montage, merge with numbers, frame_mad and frame_count, against NumPy and SciPy."""

import numpy as np
from scipy import stats
from support import assert_same, load, noise, read, read_pages, save, step, write


def laid_out(frames, columns, gap, fill):
    blanks = np.full((-len(frames) % columns, *frames.shape[1:]), fill, np.float32)
    padding = [(0, 0), (0, gap), (0, gap), (0, 0)]
    tiles = np.pad(np.concatenate([frames, blanks]), padding, constant_values=fill)
    sheet = np.vstack([np.hstack(row) for row in np.split(tiles, len(tiles) // columns)])
    return sheet[: len(sheet) - gap, : sheet.shape[1] - gap]


def test_montage(pipeline, tmp_path, device):
    frames = noise(1, (7, 13, 37, 2))
    write(tmp_path / "a.tif", frames, channels=True)
    cases = {"b": {}, "c": {"columns": 2, "gap": 3, "fill": -1}, "d": {"columns": 9, "gap": 1}}
    text = "".join(step(name, "montage", "a", **keys) + save(name) for name, keys in cases.items())
    write(tmp_path / "e.tif", frames[:6, ..., 0])
    text += load("e", axes="t, z=2") + step("f", "montage", over="t") + save("f")
    pipeline(load("a") + text, *device)
    assert_same(read(tmp_path / "out/b.tif"), laid_out(frames, 3, 0, np.nan))
    assert_same(read(tmp_path / "out/c.tif"), laid_out(frames, 2, 3, -1))
    assert_same(read(tmp_path / "out/d.tif"), laid_out(frames, 9, 1, np.nan))
    for z, sheet in enumerate(read_pages(tmp_path / "out/f.tif")):
        assert_same(sheet, laid_out(frames[z:6:2], 2, 0, np.nan)[..., 0])


def test_what_montage_refuses(gpuimg, tmp_path):
    write(tmp_path / "a.tif", np.ones((300, 300)))
    write(tmp_path / "b.tif", np.ones((3, 3)))
    for words, code, cause in (
        ("b.tif montage", 3, "must have one size"),
        ("montage 2000", 3, "larger than a frame may be"),
        ("montage 100 --memory 8M", 4, "--memory"),
    ):
        assert cause in gpuimg("apply", "a.tif", *words.split(), "-o", "o.tif", code=code).stderr


def test_merge_takes_numbers(pipeline, tmp_path, device):
    frames = noise(2, (2, 5, 7, 2))
    write(tmp_path / "a.tif", frames, channels=True)
    numbers = ", ".join(map(str, range(40)))
    pipeline(load("a") + step("b", "merge", f"nan, a, {numbers}") + save("b"), *device)
    plain = np.broadcast_to(np.float32([np.nan, *range(40)]), (2, 5, 7, 41))
    wanted = np.concatenate([plain[..., :1], frames, plain[..., 1:]], axis=3)
    assert_same(np.array(read_pages(tmp_path / "out/b.tif")), wanted)


def test_frame_mad_and_frame_count(pipeline, tmp_path, device):
    frames = np.round(noise(3, (3, 20, 30, 2)) * 64)
    frames[1, :3] = np.nan
    write(tmp_path / "a.tif", frames, channels=True)
    text = load("a") + step("b", "expr", expr="frame_mad(a)") + save("b")
    text += step("first", "select", "a", where="index < 2") + step("sum", "stack", method="sum")
    text += step("c", "expr", expr="first * 0 + frame_count(first) + 10 * frame_count(sum)")
    pipeline(text + save("c"), *device)
    mad = stats.median_abs_deviation(frames, (1, 2), nan_policy="omit", keepdims=True)
    assert_same(
        np.array(read_pages(tmp_path / "out/b.tif")), np.broadcast_to(np.float32(mad), frames.shape)
    )
    assert_same(np.array(read_pages(tmp_path / "out/c.tif")), frames[:2] * 0 + 12)


def test_frame_count_heeds_resume(gpuimg, tmp_path):
    words = [
        "apply",
        "in",
        "expr",
        "input / frame_count(input)",
        "-o",
        "out/{stem}.tif",
        "--resume",
    ]
    for count in (1, 2):
        write(tmp_path / f"in/{count}.tif", [[6]])
        gpuimg(*words)
        assert read(tmp_path / "out/1.tif") == 6 / count
    (tmp_path / "in/3.tif").write_text("damaged")
    write(tmp_path / "in/4.tif", [[[6]], [[6]]])
    assert "wrote 0 frames" in gpuimg(*words, "-k", code=3).stderr
