"""`gpuimg bench`: its rows, sums and refusals. Nothing here depends on how fast anything is."""

import json

import pytest

BOXCARS = [f"boxcar {size}" for size in (3, 5, 15, 31, 101, 255)]
NO_GPU = {"CUDA_VISIBLE_DEVICES": ""}


def bench(gpuimg, *args, **options):
    (report,) = json.loads(gpuimg("bench", "--json", *args, **options).stdout)["devices"]
    return report


def column(report, key):
    return [result[key] for result in report["results"]]


@pytest.mark.parametrize(("width", "height"), [(1, 1), (67, 3), (5, 600)])
def test_every_kernel_passes_its_check(gpuimg, width, height):
    report = bench(gpuimg, "--size", f"{width}x{height}")
    assert (report["device"], report["width"], report["height"]) == ("cpu", width, height)
    assert {"copy", "add", *BOXCARS, "stack median 64"} <= set(column(report, "kernel"))
    assert set(column(report, "status")) == {"ok"}


def test_rates_count_bytes_read_and_written(gpuimg):
    copy, add = bench(gpuimg, "add", "--size", "100x50")["results"]
    assert copy["gb_per_s"] * copy["median_ms"] * 1e6 == pytest.approx(2 * 100 * 50 * 4)
    assert add["gb_per_s"] * add["median_ms"] * 1e6 == pytest.approx(3 * 100 * 50 * 4)
    assert copy["share_of_copy"] == 1
    assert add["share_of_copy"] == pytest.approx(add["gb_per_s"] / copy["gb_per_s"])


def test_an_operation_picks_its_cases_in_any_letter_case(gpuimg):
    assert column(bench(gpuimg, "BoxCar", "--size", "9x7"), "kernel") == ["copy", *BOXCARS]


def test_the_vector_level_is_the_chosen_one(gpuimg):
    report = bench(gpuimg, "add", "--size", "9x7", env={"GPUIMG_SIMD": "scalar"})
    assert column(report, "variant") == ["memcpy", "scalar"]


def test_the_table_has_a_line_for_each_result(gpuimg):
    title, header, copy, add = gpuimg("bench", "add", "--size", "64x32").stdout.splitlines()
    assert title == "cpu, one core: 64x32 float32"
    assert "GB/s" in header
    assert copy.split()[:2] == ["copy", "memcpy"]
    assert copy.endswith(" 100%")
    assert add.split()[0] == "add"


def test_the_default_size_shrinks_to_the_memory(gpuimg):
    report = bench(gpuimg, "add")
    assert (report["width"], report["height"]) == (2048, 2048)
    report = bench(gpuimg, "add", "--memory", "32M")
    assert (report["width"], report["height"]) == (1024, 1024)


def test_a_given_size_is_never_changed(gpuimg):
    done = gpuimg("bench", "--size", "4096x4096", "--memory", "32M", code=4)
    assert "4096x4096 need 320M" in done.stderr


@pytest.mark.parametrize(
    ("args", "cause"),
    [
        (["blur"], "choose from add, boxcar"),
        (["add", "boxcar"], "unexpected argument"),
        *((["--size", size], "--size") for size in ("0x4", "4x", "-4x4", "4x4x4", "500001x1")),
    ],
)
def test_bad_usage(gpuimg, args, cause):
    done = gpuimg("bench", *args, code=2)
    assert cause in done.stderr
    assert done.stdout == ""


def test_without_a_gpu_cuda_fails_and_auto_times_the_cpu(gpuimg):
    assert gpuimg("bench", "--device", "cuda", env=NO_GPU, code=4).stdout == ""
    assert bench(gpuimg, "add", "--device", "auto", "--size", "9x7", env=NO_GPU)["device"] == "cpu"


@pytest.mark.parametrize("size", ["1x1", "1027x301"])
def test_every_way_of_reading_passes_its_check(gpuimg, gpu, size):
    report = bench(gpuimg, "--device", "cuda", "--size", size)
    assert set(column(report, "status")) == {"ok"}
    ways = {"pitch-linear texture", "1D linear texture", "cudaArray texture", "global"}
    plain = {
        f"25 reads, {way}{hint}" for way in ("texture", "global") for hint in ("", ", prefer L1")
    }
    found = {(result["kernel"], result["variant"]) for result in report["results"]}
    assert found >= {("add", way) for way in ways}
    assert found >= {("boxcar 5", way) for way in plain | {f"float4, {way}" for way in ways}}


def test_a_frame_past_a_texture_limit_leaves_the_other_variants(gpuimg, gpu):
    report = bench(gpuimg, "boxcar", "--device", "cuda", "--size", "140000x1")
    missing = [result for result in report["results"] if result["status"] != "ok"]
    assert [result["variant"] for result in missing] == [
        "25 reads, texture",
        "25 reads, texture, prefer L1",
    ]
    assert all(result["status"] == "unavailable" and result["reason"] for result in missing)
