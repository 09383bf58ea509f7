"""The keys of register, its table, and the promises that every step keeps."""

import json

import numpy as np
import pytest
import tifffile
from moving_scenes import drifting, random_places, read_table, register, registration, spots
from support import assert_same, file_hashes, files_in, load, read, save, step, write
from test_warp import assert_close, warped

SHAPE = (70, 90)
SHIFTS = np.array([0, 2.3 - 1.4j, 4.6 + 0.7j, 7.1 + 3.2j, 9.8 + 4.4j])


def write_frames(folder, frames):
    for index, frame in enumerate(frames):
        write(folder / f"{index}.tif", frame)


def two_wells(folder):
    for seed, well in enumerate("AB"):
        for time, frame in enumerate(drifting(seed, SHAPE, SHIFTS[:3] * (1 - 2 * seed))):
            write(folder / f"in/{time}_{well}.tif", frame)
    return load("a", "in/{t}_{well}.tif")


def assert_near(table, shifts):
    np.testing.assert_allclose(table["shift"], shifts, rtol=0, atol=0.05)


@pytest.mark.parametrize(
    "keys", [{}, {"filter": "cubic", "fill": 0}, {"filter": "lanczos", "border": "mirror"}]
)
def test_frames_are_moved_by_what_the_table_says(pipeline, tmp_path, device, keys):
    frames = drifting(1, SHAPE, SHIFTS[:2])
    table = register(pipeline, tmp_path, frames, *device, **keys)
    assert_near(table, SHIFTS[:2])
    first = table["rows"][0]
    assert " ".join(first) == "index file page dx dy angle scale score matched"
    assert [first[name] for name in ("dx", "dy", "angle", "scale", "matched")] == list("00011")
    assert_same(table["pages"][0], frames[0])
    matrix = [[1, 0, table["dx"][1]], [0, 1, table["dy"][1]]]
    assert_close(table["pages"][1], warped(frames[1], matrix, **keys), frames)


def star_field(seed=2):
    rng = np.random.default_rng(seed)
    return rng.poisson(
        30 + spots((120, 150), random_places(rng, 60, 70), rng.uniform(200, 3000, 60), 1.6)
    )


def test_the_angle_is_that_of_rotate(pipeline, tmp_path, device):
    write(tmp_path / "a.tif", star_field())
    text = load("a") + step("b", "rotate", angle=25, expand="false", filter="lanczos")
    text += step("c", "register", method="stars", reference="a", filter="lanczos", table="t.json")
    pipeline(text + save("c"), *device)
    (row,) = json.loads((tmp_path / "t.json").read_text())
    assert [row[name] for name in ("dx", "dy", "angle")] == pytest.approx([0, 0, 25], abs=0.02)
    assert np.nanmax(np.abs(read(tmp_path / "out/c.tif") - star_field())) < 100


@pytest.mark.parametrize("method", ["translation", "stars"])
def test_a_named_reference_keeps_its_own_samples(pipeline, tmp_path, method):
    frames = [np.roll(star_field(), (3, -4), (0, 1)), star_field()]
    table = register(pipeline, tmp_path, frames, references=frames[1], method=method)
    assert_near(table, [-4 + 3j, 0])
    assert_same(table["pages"][1], frames[1])


def test_previous_follows_content_that_is_all_replaced(pipeline, tmp_path, device):
    shifts = np.linspace(0, 9.8 + 4.4j, 7)
    scenes = np.array([drifting(seed, (128, 128), shifts) for seed in range(9)])
    frames = [scenes[index : index + 3, index].sum(axis=0) for index in range(7)]
    table = register(pipeline, tmp_path, frames, *device, reference="previous")
    assert np.abs(table["shift"] - shifts).max() < 0.3
    assert register(pipeline, tmp_path, frames, on_failure="keep")["matched"][-1] == 0


def test_previous_goes_on_after_a_bad_frame_only_where_it_knows_how(pipeline, tmp_path):
    frames = drifting(3, SHAPE, SHIFTS)
    frames[2] = 0
    table = register(pipeline, tmp_path, frames, reference="previous", on_failure="keep")
    assert_near(table, np.where([1, 1, 0, 1, 1], SHIFTS, complex(np.nan, np.nan)))
    frames[2:] = drifting(4, SHAPE, SHIFTS[2:])
    table = register(pipeline, tmp_path, frames, reference="previous", on_failure="keep")
    assert table["matched"].tolist() == [1, 1, 0, 0, 0]
    assert_same(table["pages"][2:], frames[2:])


def test_each_answer_to_a_failure(pipeline, tmp_path, device):
    frames = drifting(5, SHAPE, SHIFTS[:3])
    frames[1] = drifting(6, SHAPE, [0j])
    write_frames(tmp_path / "in", frames)

    def run(*options, code=0, **keys):
        text = load("a", "in") + step("b", "register", **keys) + save("b", "out/{stem}.tif")
        log = pipeline(text, *options, *device, code=code).stderr
        assert "in/1.tif" in log
        return log

    assert "does not correlate" in run(code=3)
    assert "1.tif" not in files_in(tmp_path / "out")
    run("-k", code=3)
    assert files_in(tmp_path / "out") == ["0.tif", "2.tif"]
    assert "warning" in run(on_failure="keep")
    assert_same(read(tmp_path / "out/1.tif"), frames[1])
    assert "warning" in run(on_failure="blank", border="clamp")
    assert np.isnan(read(tmp_path / "out/1.tif")).all()


def test_the_channels_of_a_frame_are_measured_together(pipeline, tmp_path, device):
    frames = np.zeros((2, *SHAPE, 4), np.float32)
    frames[..., 2] = drifting(7, SHAPE, SHIFTS[:2])
    frames[..., 0] = np.indices(SHAPE)[1]
    write(tmp_path / "a.tif", frames, channels=True)
    pipeline(registration(), *device)
    table = read_table(tmp_path / "out/a.csv")
    assert_near(table, SHIFTS[:2])
    assert tifffile.imread(tmp_path / "out/a_moved.tif")[1, 9, 0, 0] == pytest.approx(
        table["dx"][1]
    )


def test_a_projection_steers_a_hyperstack(pipeline, tmp_path, device):
    movie = np.zeros((5, 3, 2, *SHAPE), np.float32)
    movie[:, 1, 0] = drifting(8, SHAPE, SHIFTS)
    movie[:, :, 1] = np.indices(SHAPE)[1]
    tifffile.imwrite(tmp_path / "a.tif", movie, imagej=True, metadata={"axes": "TZCYX"})
    for keys in ({}, {"over": "t"}):
        assert "guide" in pipeline(registration(**keys), code=3).stderr
    guide = load("nuclei", "a.tif", channel=0) + step("flat", "stack", method="max", over="z")
    pipeline(guide + registration(guide="flat"), *device)
    table = read_table(tmp_path / "out/a.csv")
    assert_near(table, SHIFTS)
    assert [row["t"] for row in table["rows"]] == list("01234")
    moved = tifffile.imread(tmp_path / "out/a_moved.tif")
    np.testing.assert_allclose(moved[:, :, 1, 9, 0].T, [table["dx"]] * 3, atol=1e-5)


@pytest.mark.parametrize("reference", ["first", "previous"])
@pytest.mark.parametrize("keys", [{"by": "well"}, {"over": "t"}])
def test_each_group_has_its_own_reference(pipeline, tmp_path, reference, keys):
    moved = step("b", "register", reference=reference, table="t.csv", **keys)
    pipeline(two_wells(tmp_path) + moved + save("b", "out/{well}/{t}.tif"))
    table = read_table(tmp_path / "t.csv")
    assert [row["well"] for row in table["rows"]] == list("ABABAB")
    assert_near(table, np.outer(SHIFTS[:3], [1, -1]).ravel())


def test_the_same_bytes_everywhere(pipeline, tmp_path, device):
    write(tmp_path / "a.tif", drifting(10, (515, 600), SHIFTS[:2]))
    write(tmp_path / "b.tif", [star_field(), np.roll(star_field()[::-1, ::-1], 2, 0) + 1])
    text = registration(filter="cubic") + registration("b", method="stars", reference="previous")
    pipeline(text, "-j1", env={"GPUIMG_SIMD": "scalar"})
    expected = file_hashes(tmp_path / "out")
    for level, options in (("base", ["-j3"]), ("avx2", ["--memory", "96M"]), (None, [])):
        pipeline(text, *options, *device, env={"GPUIMG_SIMD": level})
        assert file_hashes(tmp_path / "out") == expected


@pytest.mark.parametrize("reference", ["first", "previous"])
def test_resume_follows_the_reference_and_shards_agree(pipeline, tmp_path, reference):
    write_frames(tmp_path / "in", drifting(11, SHAPE, SHIFTS))
    text = load("a", "in") + step("b", "register", reference=reference)
    text += save("b", "${out}/{stem}.tif")
    pipeline(text, "out=resumed", "--resume")
    for index in (2, 0):
        write(tmp_path / f"in/{index}.tif", drifting(11, SHAPE, [1.5j + index])[0])
        pipeline(text, "out=resumed", "--resume")
        for shard in (1, 2):
            pipeline(text, f"out=fresh{index}", "--shard", f"{shard}/2")
        assert file_hashes(tmp_path / "resumed") == file_hashes(tmp_path / f"fresh{index}")


@pytest.mark.parametrize(
    ("keys", "code", "cause"),
    [
        ({"reference": "small"}, 3, "its reference has another width or height"),
        ({"guide": "small"}, 3, "its guide has another width or height"),
        ({"reference": "small", "over": "file"}, 2, "groups have no effect"),
        ({"reference": "last"}, 2, "unknown image 'last'"),
        ({"max_shift": -1}, 2, "max_shift"),
        ({"border": "wrap", "fill": 0}, 2, "fill has no effect"),
    ],
)
def test_refusals(pipeline, tmp_path, keys, code, cause):
    write(tmp_path / "a.tif", drifting(12, SHAPE, SHIFTS[:2]))
    write(tmp_path / "small.tif", np.ones((20, 20)))
    text = load("small") if "small" in keys.values() else ""
    assert cause in pipeline(text + registration(**keys), code=code).stderr
    assert not (tmp_path / "out").exists()


def test_a_table_alone_is_a_result(pipeline, tmp_path):
    write(tmp_path / "a.tif", drifting(13, SHAPE, SHIFTS[:2]))
    pipeline(load("a") + step("b", "register", table="t.csv"))
    assert_near(read_table(tmp_path / "t.csv"), SHIFTS[:2])


def test_references_pair_by_field_and_resume_follows_them(pipeline, tmp_path):
    text = two_wells(tmp_path) + load("masters", "in/0_{well}.tif")
    text += step("b", "register", "a", reference="masters", table="out/{well}.csv")
    text += save("b", "out/{t}{well}.tif")
    pipeline(text, "--resume")
    assert_near(read_table(tmp_path / "out/B.csv"), -SHIFTS[:3])
    stamps = {path: path.stat().st_mtime_ns for path in (tmp_path / "out").glob("*.*[vf]")}
    write(tmp_path / "in/0_B.tif", drifting(1, SHAPE, [2j])[0])
    pipeline(text, "--resume")
    assert_near(read_table(tmp_path / "out/B.csv"), -SHIFTS[:3] - [0, 2j, 2j])
    remade = {path.name for path, stamp in stamps.items() if path.stat().st_mtime_ns != stamp}
    assert remade == {"0B.tif", "1B.tif", "2B.tif", "B.csv"}


@pytest.mark.parametrize(
    ("bad", "reference", "made"),
    [("0_B", "first", []), ("1_B", "first", ["0B", "2B"]), ("1_B", "previous", [])],
)
def test_a_bad_file_stops_only_what_depends_on_it(pipeline, tmp_path, bad, reference, made):
    text = two_wells(tmp_path) + step("b", "register", reference=reference, over="t")
    (tmp_path / f"in/{bad}.tif").write_bytes(b"II*\0")
    assert bad in pipeline(text + save("b", "out/{t}{well}.tif"), "-k", code=3).stderr
    assert files_in(tmp_path / "out") == sorted(f"{n}.tif" for n in ["0A", "1A", "2A", *made])


@pytest.mark.parametrize("reference", ["first", "previous"])
def test_a_series_may_be_larger_than_memory(pipeline, tmp_path, reference):
    frames = np.tile(drifting(14, (128, 128), SHIFTS), (20, 1, 1))
    write(tmp_path / "a.tif", frames)
    text = load("a") + step("b", "add", "a, 1") + step("c", "register", reference=reference)
    text += save("c", "${out}/c.tif")
    pipeline(text, "out=free")
    pipeline(text, "out=tight", "--memory", "4M")
    assert file_hashes(tmp_path / "tight") == file_hashes(tmp_path / "free")
    assert "--memory" in pipeline(text, "out=none", "--memory", "300K", code=4).stderr
