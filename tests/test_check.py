"""gpuimg check: references are made by --update alone, and later runs are held to them."""

import json

import pytest
from support import assert_same, file_hashes, files_in, load, read, save, step, write


def pipeline_text(amount=1, path="out/{stem}.tif", expect="refs/{stem}.tif", source="in", **keys):
    return (
        load("a", source)
        + step("b", "add", f"a, {amount}")
        + save("b", path, expect=expect, **keys)
    )


@pytest.fixture
def check(pipeline, tmp_path):
    write(tmp_path / "in/x.tif", [1, 2])
    write(tmp_path / "in/y.tif", [3, 4])
    (tmp_path / "scratch").mkdir()
    yield lambda text, *args, **options: pipeline(
        text, "--scratch", "scratch", *args, command="check", **options
    )
    assert list((tmp_path / "scratch").iterdir()) == []


def statuses(done):
    return {file["name"]: file["status"] for file in json.loads(done.stdout)["files"]}


def test_workflow(check, tmp_path):
    assert "--update" in check(pipeline_text(), code=1).stdout
    assert not (tmp_path / "refs").exists()
    assert "updated 2 references" in check(pipeline_text(), "--update").stderr
    assert_same(read(tmp_path / "refs/y.tif"), [4, 5])
    before = file_hashes(tmp_path / "refs")
    check(pipeline_text())
    assert "FAIL out/x.tif" in check(pipeline_text(1.5), code=1).stdout
    assert file_hashes(tmp_path / "refs") == before
    assert not (tmp_path / "out").exists()


def test_options_override_keys_one_by_one(check):
    check(pipeline_text(), "--update")
    check(pipeline_text(1.5, atol=0.5))
    check(pipeline_text(1.5, atol=0.5), "--atol", 0, code=1)
    check(pipeline_text(1.5, atol=0.5), "--rtol", 0)
    check(pipeline_text(1.5, max_bad="100%"))
    check(pipeline_text(1.5, max_bad=2), "--max-bad", 1, code=1)


def test_run_ignores_expect(check, pipeline, tmp_path):
    pipeline(pipeline_text(atol=1))
    assert files_in(tmp_path / "out") == ["x.tif", "y.tif"]
    assert not (tmp_path / "refs").exists()


def test_nothing_to_check(check):
    assert "expect" in check(load("a", "in") + save("a"), code=2).stderr


@pytest.mark.parametrize(
    ("expect", "fitting", "other"),
    [
        ("refs/{stem}.tif", "refs/old.tif", "refs/deep/old.tif"),
        ("refs/{dir}/{stem}_b.tif", "refs/one/two/old_b.tif", "refs/old_c.tif"),
        ("refs/{dir}/{stem}_b.tif", "refs/old_b.tif", "refs/one/old.tif"),
        ("refs/{{n}}{index:03}.tif", "refs/{n}002.tif", "refs/{n}x.tif"),
    ],
)
def test_a_reference_without_a_result(check, tmp_path, expect, fitting, other):
    write(tmp_path / other, [0])
    check(pipeline_text(expect=expect), "--update")
    check(pipeline_text(expect=expect))
    write(tmp_path / fitting, [0])
    assert (
        statuses(check(pipeline_text(expect=expect), "--json", code=1))[fitting] == "missing_result"
    )
    assert fitting in check(pipeline_text(expect=expect), "--update").stderr
    assert (tmp_path / fitting).exists()


def test_pipelines_may_share_references_and_variables(check, gpuimg, tmp_path):
    (tmp_path / "one.ini").write_text(pipeline_text("${n}"))
    (tmp_path / "two.ini").write_text(pipeline_text(2, expect="refs/{stem}_two.tif"))
    gpuimg("check", "one.ini", "two.ini", "n=1", "--update")
    assert "4 passed" in gpuimg("check", "one.ini", "two.ini", "n=1").stderr
    assert "2 passed, 2 failed" in gpuimg("check", "one.ini", "two.ini", "n=3", code=1).stderr
    gpuimg("check", "one.ini", "two.ini", "n=1", "m=1", code=2)


def test_the_saved_type_is_what_is_compared(check, tmp_path):
    write(tmp_path / "refs/all.tif", [[[1, 2]], [[3, 4]]])
    check(pipeline_text(0.25, "all.tif", "refs/all.tif", type="uint8"))
    check(pipeline_text(0.25, "all.tif", "refs/all.tif"), code=1)


@pytest.mark.parametrize(
    ("keys", "cause"),
    [
        ({"expect": "in/{stem}.tif", "replace_input": True}, "replace the input"),
        ({"expect": "one.tif"}, "reference of both"),
        ({"path": "one.tif"}, "two references"),
        ({"expect": "refs/{stem}.png"}, "another format"),
    ],
)
def test_updates_that_would_lose_something(check, tmp_path, keys, cause):
    assert cause in check(pipeline_text(**keys), "--update", code=2).stderr
    assert files_in(tmp_path) == ["in/x.tif", "in/y.tif", "pipeline.ini"]


def test_a_bad_input_is_an_error(check, tmp_path):
    check(pipeline_text(), "--update")
    (tmp_path / "in/y.tif").write_text("no image")
    assert "y.tif" in check(pipeline_text(), code=3).stderr


def test_heat_maps_stay_in_their_folder(check, tmp_path):
    check(pipeline_text(), "--update")
    check(pipeline_text(2, "../../{stem}.tif"), "--diff", "maps", code=1)
    assert files_in(tmp_path / "maps") == ["x.tif.diff.png", "y.tif.diff.png"]
