"""gpuimg compare: verdicts and figures."""

import json

import numpy as np
import pytest
import tifffile
from support import noise, write, write_png

NAN, INF = np.nan, np.inf


@pytest.fixture
def compare(gpuimg, tmp_path):
    def run(a, b, *options, code, dtype=np.float32, **keys):
        write(tmp_path / "a.tif", a, dtype, **keys)
        write(tmp_path / "b.tif", b, dtype, **keys)
        done = gpuimg("compare", "a.tif", "b.tif", "--json", *options, code=code)
        report = json.loads(done.stdout)
        assert report["passed"] == (code == 0)
        return report["files"][0]

    return run


def last_page_differs():
    pages = np.zeros((4, 2, 5))
    pages[3, 1, 4] = 1
    return pages, np.zeros((4, 2, 5))


@pytest.mark.parametrize(
    ("a", "b", "status"),
    [
        ([NAN] * 3, [1, 2, 3], "different"),
        ([1, 2, 3], [NAN] * 3, "different"),
        (*last_page_differs(), "different"),
        ([100], [200], "different"),
        ([INF], [-INF], "different"),
        (np.zeros((2, 3)), np.zeros((3, 2)), "different_shape"),
        (np.zeros((2, 2, 5)), np.zeros((3, 2, 5)), "different_shape"),
    ],
)
def test_what_must_not_pass(compare, a, b, status):
    assert compare(a, b, code=1)["status"] == status


def test_channel_counts(compare):
    found = compare(np.zeros((2, 5, 2)), np.zeros((2, 5, 3)), code=1, channels=True)
    assert "2 channels" in found["cause"]


def test_no_tolerance_forgives_nan_or_inf(compare):
    loose = ("--atol", 1e300, "--rtol", 1e300, "--ulp", 1e300)
    found = compare([NAN, INF, 3e38, NAN, INF], [1, 1, INF, NAN, INF], *loose, code=1)
    assert (found["bad"], found["nan_mismatches"], found["inf_mismatches"]) == (3, 1, 2)
    assert found["would_pass"] == {"atol": None, "rtol": None, "ulp": None, "max_bad": 3}


@pytest.mark.parametrize(
    ("dtype", "a", "b"),
    [
        (np.float64, 1 + 2**-52, 1),
        (np.uint32, 2**24 + 1, 2**24),
        (np.uint64, 2**64 - 1, 2**64 - 2),
        (np.int64, -(2**63), 1 - 2**63),
    ],
)
def test_stored_precision(compare, dtype, a, b):
    assert compare([a], [b], dtype=dtype, code=1)["max_absolute"]["error"] == abs(a - b)


def test_steps_past_float32(compare):
    compare([1e300], [1e200], "--ulp", 4, dtype=np.float64, code=1)


def test_equal_values_in_other_forms(gpuimg, tmp_path):
    write(tmp_path / "a.tif", [-0.0, NAN, 7])
    write(tmp_path / "b.tif", [0, -9, 7], np.int16, nodata=-9)
    gpuimg("compare", "a.tif", "b.tif")
    write(tmp_path / "c.tif", [0, -9, 7], np.int16)
    gpuimg("compare", "c.tif", "b.tif", code=1)
    write(tmp_path / "d.tif", [0, 9, 7])
    write_png(tmp_path / "d.png", [0, 9, 7])
    gpuimg("compare", "d.tif", "d.png")


@pytest.mark.parametrize(
    ("options", "code"),
    [
        (("--atol", 2), 0),
        (("--atol", 1.99), 1),
        (("--rtol", 0.25), 0),
        (("--rtol", 0.24), 1),
        (("--atol", 1, "--rtol", 0.125), 0),
        (("--ulp", 2**21), 0),
        (("--ulp", 2**21 - 1), 1),
        (("--max-bad", 1), 0),
        (("--max-bad", "25%"), 0),
        (("--max-bad", "24%"), 1),
    ],
)
def test_tolerances(compare, options, code):
    compare([10, 0, 0, 0], [8, 0, 0, 0], *options, code=code)


@pytest.mark.parametrize("option", ["--atol=-1", "--rtol=nan", "--ulp=x", "--max-bad=1.5"])
def test_bad_tolerances(gpuimg, option):
    assert option.split("=")[0] in gpuimg("compare", "a", "b", option, code=2).stderr


def float_steps(values):
    bits = values.view(np.int32).astype(np.int64)
    return np.where(bits < 0, -(bits & 0x7FFFFFFF), bits)


@pytest.mark.parametrize("shape", [(3, 40, 50, 2), (2, 1500, 1501, 2)], ids=["small", "in pieces"])
def test_figures_match_numpy(compare, shape):
    b = noise(1, shape)
    a = np.where(noise(2, shape) > 20, b + noise(3, shape) / 64, b)
    found = compare(a, b, "--atol", 0.01, channels=True, code=1)
    assert found == compare(a, b, "--atol", 0.01, "-j", 1, channels=True, code=1)

    error = np.abs(a.astype(np.float64) - b)
    assert (found["samples"], found["bad"]) == (a.size, (error > 0.01).sum())
    assert found["bad_share"] == found["bad"] / a.size
    measures = {
        "max_absolute": error,
        "max_relative": error / np.maximum(np.abs(b), 1e-45),
        "max_ulp": np.abs(float_steps(a) - float_steps(b)),
    }
    for key, errors in measures.items():
        at = np.unravel_index(errors.argmax(), shape)
        place = dict(zip(("page", "y", "x", "channel"), at, strict=True))
        assert found[key] == {"error": errors[at], **place, "result": a[at], "reference": b[at]}
    rmse = np.sqrt(np.mean(error**2))
    assert found["rmse"] == pytest.approx(rmse, rel=1e-12)
    assert found["psnr"] == pytest.approx(20 * np.log10(np.ptp(b.astype(np.float64)) / rmse))


@pytest.mark.parametrize("seed", range(4))
def test_the_advised_tolerance_passes(compare, seed):
    a, b = noise(seed, (9, 9)), noise(seed + 9, (9, 9))
    for key, value in compare(a, b, code=1)["would_pass"].items():
        option = "--" + key.replace("_", "-")
        compare(a, b, option, value, code=0)
        compare(a, b, option, int(value) - 1 if key == "max_bad" else value * 0.98, code=1)


def test_trees(gpuimg, tmp_path):
    for name in ("a/same.tif", "b/same.tif", "a/deep/extra.TIF", "b/gone.tif", "a/.hidden/x.tif"):
        write(tmp_path / name, [1])
    write(tmp_path / "elsewhere/x.tif", [1])
    write(tmp_path / "b/linked/x.tif", [2])
    (tmp_path / "a/linked").symlink_to("../elsewhere")
    (tmp_path / "a/deep/circle").symlink_to("..")
    (tmp_path / "a/notes.txt").write_text("not an image")
    files = json.loads(gpuimg("compare", "a", "b/", "--json", code=1).stdout)["files"]
    assert {file["name"]: file["status"] for file in files} == {
        "deep/extra.TIF": "missing_reference",
        "gone.tif": "missing_result",
        "linked/x.tif": "different",
        "same.tif": "equal",
    }


def test_nothing_to_compare_is_no_pass(gpuimg, tmp_path):
    write(tmp_path / "full/x.tif", [1])
    (tmp_path / "empty").mkdir()
    assert "absent" in gpuimg("compare", "full", "absent", code=3).stderr
    gpuimg("compare", "empty", "empty", code=3)
    gpuimg("compare", "full/x.tif", "full", code=3)
    gpuimg("compare", "empty", "full", code=1)


def test_a_damaged_file_is_an_error_and_the_rest_go_on(gpuimg, tmp_path):
    for folder in "ab":
        write(tmp_path / folder / "other.tif", [ord(folder)])
        path = tmp_path / folder / "cut.tif"
        tifffile.imwrite(path, noise(0, (40, 50)), compression="zlib")
        path.write_bytes(path.read_bytes()[:-2000] + bytes(2000))
    done = gpuimg("compare", "a", "b", code=3)
    assert "a/cut.tif" in done.stderr
    assert "FAIL other.tif" in done.stdout
