"""What `load` finds, in which order, and how singles, series and channels pair up."""

import numpy as np
import pytest
from support import (
    assert_boxcar,
    assert_same,
    files_in,
    load,
    noise,
    read,
    read_pages,
    save,
    step,
    write,
    write_png,
)


@pytest.fixture
def flat_files(tmp_path):
    """Writes {path: value or values}, as a flat 3 x 2 page for each value."""

    def make(files):
        for name, values in files.items():
            write(tmp_path / name, np.multiply.outer(values, np.ones((2, 3))))

    return make


def page_values(path):
    return [page[0, 0] for page in read_pages(path)]


@pytest.fixture
def loaded(pipeline, tmp_path):
    """The value of each frame that a load step gives."""

    def run(**keys):
        pipeline(step("frames", "load", **keys) + save("frames"))
        return page_values(tmp_path / "out/frames.tif")

    return run


def test_order_is_natural_and_then_by_page(flat_files, loaded):
    flat_files({"in/img10.tif": 4, "in/img2.tif": [2, 3], "in/img1.tif": 1, "in/img100.tif": 5})
    assert loaded(path="in") == loaded(path="in/*.tif") == [1, 2, 3, 4, 5]


def test_a_folder_gives_its_images_only(flat_files, loaded, tmp_path):
    flat_files({"in/a.TIF": 1, "in/b.tiff": 2, "in/.hidden.tif": 8, "in/below/d.tif": 9})
    write_png(tmp_path / "in/c.Png", np.full((2, 3), 3))
    (tmp_path / "in/notes.txt").write_text("not an image")
    assert loaded(path="in") == [1, 2, 3]


@pytest.mark.parametrize(
    ("pattern", "values"),
    [
        ("in/f?.tif", [1, 2]),
        ("in/f[2-9]*.tif", [2, 3]),
        ("in/*/f1.tif", [4]),
        ("in/**/f1.tif", [1, 4, 5]),
        ("scan[1]/*.tif", [6]),
        ("scan[1]", [6]),
    ],
)
def test_patterns(flat_files, loaded, pattern, values):
    flat_files({"in/f1.tif": 1, "in/f2.tif": 2, "in/f30.tif": 3, "in/x/f1.tif": 4})
    flat_files({"in/x/y/f1.tif": 5, "scan[1]/f.tif": 6, "scan1/f.tif": 7})
    assert loaded(path=pattern) == values


def test_a_list_keeps_its_order(flat_files, loaded, tmp_path):
    flat_files({"a.tif": 1, "b c.tif": [2, 3], "d.tif": 4})
    (tmp_path / "files.txt").write_text("d.tif\nb c.tif\na.tif\nd.tif\n")
    assert loaded(list="files.txt") == [4, 2, 3, 1, 4]


@pytest.mark.parametrize(
    "text", ["1:5", ":3", "4:", "::2", "1:99:3", "-3:", ":-5", "::-1", "5:1:-2"]
)
def test_frames_slices_as_python_does(flat_files, loaded, text):
    flat_files({"in/a.tif": [0, 1, 2], "in/b.tif": 3, "in/c.tif": [4, 5, 6]})
    bounds = (int(part) if part else None for part in text.split(":"))
    assert loaded(path="in", frames=text) == list(range(7))[slice(*bounds)]


@pytest.mark.parametrize(
    ("keys", "named"),
    [
        ({"path": "absent.tif"}, "absent.tif"),
        ({"path": "in/*.png"}, "in/*.png"),
        ({"path": "empty"}, "empty"),
        ({"list": "absent.txt"}, "absent.txt"),
        ({"list": "files.txt"}, "gone.tif"),
        ({"path": "in", "frames": 2}, "[frames]"),
        ({"path": "in", "frames": "5:9"}, "[frames]"),
        ({"path": "in", "channel": 1}, "channel"),
    ],
)
def test_loading_nothing_is_an_error(flat_files, pipeline, tmp_path, keys, named):
    flat_files({"in/a.tif": [1, 2]})
    (tmp_path / "empty").mkdir()
    (tmp_path / "files.txt").write_text("in/a.tif\ngone.tif\n")
    assert named in pipeline(step("frames", "load", **keys) + save("frames"), code=3).stderr
    assert files_in(tmp_path / "out") == []


def test_a_missing_input_that_lies_beside_the_pipeline_is_pointed_out(flat_files, gpuimg, tmp_path):
    flat_files({"job/a.tif": 1})
    (tmp_path / "job/copy.ini").write_text(load("a") + save("a"))
    assert "${here}" in gpuimg("run", "job/copy.ini", code=3).stderr


@pytest.mark.parametrize("pages", [1, 4])
def test_a_file_cut_short_makes_no_output(pipeline, tmp_path, pages):
    path = tmp_path / "cut.tif"
    write(path, noise(0, (pages, 40, 50)))
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    assert "cut.tif" in pipeline(load("cut") + save("cut"), code=3).stderr
    assert files_in(tmp_path / "out") == []


def test_operands_pair_up(pipeline, tmp_path, device):
    left, right, grey = noise(1, (3, 5, 7)), noise(2, (3, 5, 7)), noise(3, (5, 7))
    colour = noise(4, (5, 7, 3))
    sizes = [noise(5, shape) for shape in ((4, 9), (31, 2), (1, 1), (40, 70))]
    for index, frame in enumerate(left):
        write(tmp_path / f"left/l{index}.tif", frame)
    for index, frame in enumerate(sizes):
        write(tmp_path / f"sizes/{index}.tif", frame)
    write(tmp_path / "right.tif", right)
    write(tmp_path / "grey.tif", grey)
    write(tmp_path / "colour.tif", colour, channels=True)

    pipeline(
        "".join(map(load, ("right", "grey", "colour")))
        + load("left", "left")
        + load("sizes", "sizes")
        + load("picked", "right.tif", frames=1)
        + load("green", "colour.tif", channel=1)
        + step("by_position", "add", "left, right")
        + step("with_single", "add", "grey, left, picked")
        + step("with_channels", "add", "green, colour")
        + step("total", "accumulate", "left")
        + step("with_total", "add", "total, left")
        + step("each_channel", "boxcar", "colour", size=3)
        + step("each_size", "boxcar", "sizes", size=3)
        + "".join(map(save, ("by_position", "with_channels", "with_total")))
        + "".join(map(save, ("each_channel", "each_size")))
        + save("with_single", "out/named/{stem}.tif"),
        *device,
    )
    out = tmp_path / "out"
    total = left.sum(axis=0, dtype=np.float64).astype(np.float32)
    assert_same(np.array(read_pages(out / "by_position.tif")), left + right)
    assert_same(np.array(read_pages(out / "with_total.tif")), total + left)
    assert_same(read(out / "with_channels.tif"), colour[..., 1:2] + colour)
    for index, frame in enumerate(left):
        assert_same(read(out / f"named/l{index}.tif"), grey + frame + right[1])
    for channel in range(3):
        assert_boxcar(read(out / "each_channel.tif")[..., channel], colour[..., channel], (3, 3))
    for page, frame in zip(read_pages(out / "each_size.tif"), sizes, strict=True):
        assert_boxcar(page, frame, (3, 3))


def test_results_are_named_after_their_sources(flat_files, pipeline, tmp_path):
    flat_files({"in/first.tif": 1, "in/second.tif": 2, "a.tif": 10, "b.tif": 20})
    pipeline(
        load("frames", "in")
        + load("a")
        + load("b")
        + step("singles", "add", "1, b, a")
        + step("reduced", "accumulate", "frames")
        + step("grow", "accumulate", "frames", into="a")
        + "".join(save(name, f"out/{name}/{{stem}}.tif") for name in ("singles", "reduced", "a"))
    )
    values = {name: page_values(tmp_path / "out" / name) for name in files_in(tmp_path / "out")}
    assert values == {"singles/b.tif": [31], "reduced/first.tif": [3], "a/a.tif": [13]}


def test_earlier_steps_see_the_old_pixels_of_a_reused_name(flat_files, pipeline, tmp_path):
    flat_files({"a.tif": 1})
    pipeline(
        load("a")
        + step("before", "add", "a, 10")
        + step("change", "add", "a, 100", out="a")
        + step("after", "add", "a, before")
        + save("after")
    )
    assert page_values(tmp_path / "out/after.tif") == [112]


@pytest.mark.parametrize("count", [1, 2])
def test_series_of_unequal_length_do_not_pair(flat_files, pipeline, tmp_path, count):
    """A folder is a series even when it holds one file."""
    flat_files({"three.tif": [1, 2, 3], **{f"fewer/{index}.tif": 0 for index in range(count)}})
    text = load("three") + load("fewer", "fewer") + step("sum", "add", "three, fewer") + save("sum")
    message = pipeline(text, code=3).stderr
    assert "three" in message
    assert "fewer" in message
    assert files_in(tmp_path / "out") == []


@pytest.mark.parametrize("shape", [(3, 2, 2), (2, 4, 2), (2, 3, 3)])
def test_frames_of_unequal_size_do_not_pair(pipeline, tmp_path, shape):
    write(tmp_path / "one.tif", np.ones((2, 3, 2)), channels=True)
    write(tmp_path / "other.tif", np.ones(shape), channels=True)
    text = load("one") + load("other") + step("sum", "add", "one, other") + save("sum")
    message = pipeline(text, code=3).stderr
    assert "one" in message
    assert "other" in message
    assert files_in(tmp_path / "out") == []


def test_frames_of_unequal_size_are_not_summed(pipeline, tmp_path):
    write(tmp_path / "in/a.tif", np.ones((2, 3)))
    write(tmp_path / "in/odd.tif", np.ones((3, 2)))
    text = load("frames", "in") + step("total", "accumulate") + save("total")
    assert "odd.tif" in pipeline(text, code=3).stderr
    assert files_in(tmp_path / "out") == []


@pytest.mark.parametrize(("numbers", "warns"), [((1, 2, 3), False), ((1, 3, 4), True)])
def test_numbered_files_out_of_step_warn(flat_files, pipeline, tmp_path, numbers, warns):
    flat_files({f"a/raw_{n}.tif": n for n in (1, 2, 3)} | {f"b/dark_{n}.tif": n for n in numbers})
    done = pipeline(load("a", "a") + load("b", "b") + step("sum", "add", "a, b") + save("sum"))
    assert ("warning" in done.stderr) == warns
    assert page_values(tmp_path / "out/sum.tif") == np.add((1, 2, 3), numbers).tolist()


@pytest.mark.parametrize(
    ("keys", "expected"),
    [
        ({}, [1, np.nan, 3]),
        ({"nodata": "none"}, [1, -9999, 3]),
        ({"nodata": 3}, [1, -9999, np.nan]),
    ],
)
def test_nodata_loads_as_nan(pipeline, tmp_path, keys, expected):
    write(tmp_path / "a.tif", [1, -9999, 3], np.int16, nodata=-9999)
    pipeline(load("a", **keys) + save("a"))
    assert_same(read(tmp_path / "out/a.tif"), expected)
