"""The boxcar against known answers, NumPy and SciPy. Each test packs its cases into one run."""

import itertools

import numpy as np
import pytest
from support import (
    BORDERS,
    BOXCAR_BOUND,
    assert_boxcar,
    assert_same,
    assert_within,
    boxcar,
    case_steps,
    file_hashes,
    load,
    noise,
    pixel_hash,
    read,
    save,
    scipy_boxcar,
    step,
    write,
)

NAN, INF = np.nan, np.inf
NAN_MODES = ("propagate", "omit", "fill")
SCIPY_MODES = {
    "clamp": "nearest",
    "symmetric": "reflect",
    "mirror": "mirror",
    "wrap": "wrap",
    "constant": "constant",
}

# name: input, window length, other keys, the end of the exact result
LINES = {
    "nan": ([3, 3, NAN, 3, 3, 3, 3], 3, {}, [3, NAN, NAN, NAN, 3, 3, 3]),
    "inf": ([3, 3, INF, 3, 3, 3, 3], 3, {}, [3, INF, INF, INF, 3, 3, 3]),
    "both_infs": ([INF, -INF, 3, 3, 3], 3, {}, [NAN, NAN, -INF, 3, 3]),
    "overflow": ([3e38, 3e38, 0, 0], 2, {"normalize": False}, [INF, INF, 3e38, 0]),
    "residue": ([0, 1e10, 0.3, 0, 0, 0, 0], 3, {}, [0, 0, 0]),
    "huge": ([1, 1e20, 1, 1, 1, 1, 1], 3, {}, [1, 1, 1, 1]),
    "denormal": ([3 * 2.0**-149, 0, 0], 3, {}, [2 * 2.0**-149, 2.0**-149, 0]),
    "reciprocal": ([1] * 50, 41, {}, [1] * 50),
    "even": ([0, 0, 8, 0, 0], 2, {}, [0, 0, 4, 4, 0]),
    "corner": ([0, 0, 8, 0, 0], 2, {"anchor": "corner"}, [0, 4, 4, 0, 0]),
    "wide_clamp": ([9, 18, 36], 9, {}, [19, 22, 25]),
    "wide_symmetric": ([9, 18, 36], 9, {"border": "symmetric"}, [24, 21, 18]),
    "wide_mirror": ([9, 18, 36], 9, {"border": "mirror"}, [19, 20, 22]),
    "wide_wrap": ([9, 18, 36], 9, {"border": "wrap"}, [21, 21, 21]),
    "wide_constant": ([9, 18, 36], 9, {"border": "constant"}, [7, 7, 7]),
    "filled": ([9, 18, 36], 3, {"border": "constant", "fill": 3}, [10, 21, 19]),
    "shrink": ([9, 18, 36], 3, {"border": "shrink"}, [13.5, 21, 27]),
    "valid": ([9, 18, 36, 0], 3, {"border": "valid"}, [21, 18]),
    "omit": ([1, NAN, 3, 5], 3, {"nan": "omit"}, [1, NAN, 4, 13 / 3]),
    "fill": ([1, NAN, NAN, NAN, 5], 3, {"nan": "fill"}, [1, 1, NAN, 5, 5]),
    "omit_sum": ([1, NAN, 3, 5], 3, {"nan": "omit", "normalize": False}, [2, NAN, 8, 13]),
    "repeat": ([0, 0, 0, 9, 0, 0, 0], 3, {"repeat": 2}, [0, 1, 2, 3, 2, 1, 0]),
}


def with_ops(cases):
    return [("boxcar", image, {"size": size, **keys}) for image, size, keys in cases]


@pytest.fixture
def boxcars(results):
    """Runs each (image, size, keys)."""
    return lambda cases, *options: results(with_ops(cases), *options)


def with_holes(image):
    """About one pixel in 30 becomes NaN, and so does a block that swallows small windows."""
    holed = np.where(image.view(np.uint32) % 29 == 7, np.float32(NAN), image)
    holed[4:11, 3:12] = NAN
    return holed


def random_cases(seed, rounds):
    """Every border, NaN mode and anchor, `rounds` times over, on random shapes and windows."""
    rng = np.random.default_rng(seed)
    cases = []
    for border, nan, anchor, _ in itertools.product(
        BORDERS, NAN_MODES, ("center", "corner"), range(rounds)
    ):
        height, width = (int(rng.integers(1, rng.choice([3, 10, 70, 300]))) for _ in "yx")
        size = tuple(int(rng.integers(1, rng.choice([4, 8, 20, 140]))) for _ in "xy")
        if border == "valid":
            size = min(size[0], width), min(size[1], height)
        image = noise(rng.integers(2**32), (height, width))
        if nan != "propagate":
            image = with_holes(image)
        if rng.random() < 0.3:
            image[rng.integers(height), rng.integers(width)] = rng.choice([NAN, INF, -INF, 1e20])
        keys = {"border": border, "nan": nan, "anchor": anchor, "normalize": rng.random() < 0.7}
        cases.append((image, size, {**keys, "fill": -2.5} if border == "constant" else keys))
    return cases


def test_known_lines_as_rows_and_as_columns(boxcars, device):
    rows = [(np.array([line]), (length, 1), keys) for line, length, keys, _ in LINES.values()]
    columns = [(image.T, size[::-1], keys) for image, size, keys in rows]
    results = boxcars(rows + columns, *device)
    for index, (name, (line, length, keys, ending)) in enumerate(LINES.items()):
        count = len(line) - (length - 1 if keys.get("border") == "valid" else 0)
        for result in (results[index], results[index + len(LINES)].T):
            assert result.shape == (1, count), name
            assert_same(result[:, -len(ending) :], ending, name)


def test_exact_answers_in_two_dimensions(boxcars, device):
    ramp = np.subtract.outer(np.arange(3), np.arange(5))
    integers = np.random.default_rng(0).integers(0, 4096, (67, 131))
    windows = [(3, 3), (5, 5), (7, 6), (31, 17), (63, 63)]
    exact = [(ramp, (3, 1), {}), (ramp, (1, 3), {})]
    exact += [(np.ones(shape), (3, 3), {}) for shape in ((3, 5), (5, 3), (33, 17), (17, 33))]
    exact += [(integers, size, {"normalize": mean}) for size in windows for mean in (True, False)]

    flat, *results = boxcars([(np.full((200, 200), 0.1), (31, 31), {}), *exact], *device)
    assert len(np.unique(flat)) == 1
    assert flat[0, 0] == pytest.approx(0.1, rel=BOXCAR_BOUND)
    for result, (image, size, keys) in zip(results, exact, strict=True):
        assert_same(result, boxcar(image, size, **keys), f"{image.shape} {size} {keys}")


def test_steps_in_place_read_the_old_pixels(pipeline, tmp_path, device):
    text = ""
    for axis, size, shape in (("row", "3x1", (1, 4)), ("column", "1x3", (4, 1))):
        write(tmp_path / f"{axis}.tif", np.reshape([0, 81, 0, 0], shape))
        for count in range(1, 5):
            name = f"{axis}{count}"
            text += load(name, f"{axis}.tif")
            for index in range(count):
                text += step(f"{name}_{index}", "boxcar", name, out=name, size=size)
            text += save(name)
    pipeline(text, *device)
    turns = ([27, 27, 27, 0], [27, 27, 18, 9], [27, 24, 18, 12], [26, 23, 18, 14])
    for count, expected in enumerate(turns, 1):
        assert_same(read(tmp_path / f"out/row{count}.tif"), expected)
        assert_same(read(tmp_path / f"out/column{count}.tif").T, expected)


def test_random_shapes_and_windows(boxcars, device):
    cases = random_cases(seed=1, rounds=8)
    for result, (image, size, keys) in zip(boxcars(cases, *device), cases, strict=True):
        assert_boxcar(result, image, size, **keys)


def test_a_pixel_does_not_depend_on_where_its_window_lies(boxcars, device):
    image = noise(2, (150, 300))
    shifted = image[7:, 13:]
    windows = [(3, 3), (5, 5), (6, 11), (31, 31), (101, 90)]
    cases = [(part, size, {"border": "valid"}) for size in windows for part in (image, shifted)]
    results = boxcars(cases, *device)
    for whole, part in zip(results[::2], results[1::2], strict=True):
        assert_same(part, whole[7:, 13:])


# Pixel values never change between releases, so neither may these. They were computed in NumPy,
# in float32, by the order of additions that kernels/boxcar/boxcar.h lays down.
PINNED = {
    "squares": "014ba9c1c3a89a58",
    "widths": "e36d804b4cbf1769",
    "heights": "f33b12542258358b",
    "borders": "e97d480f6a652525",
    "holes": "62c88137af49ce0a",
}


def pinned_groups():
    image, line = noise(3, (61, 83)), noise(4, (2, 1100))
    upright, holed = line.T.copy(), with_holes(image)
    lengths = [*range(1, 67), 101, 127, 128, 129, 255, 256, 341, 511, 512, 682, 1022, 1023]
    windows = [(3, 3), (4, 7), (21, 13)]
    return {
        "squares": [(image, (n, n), {}) for n in (*range(1, 18), 31, 32, 63, 101, 255, 1023)],
        "widths": [(line, (n, 1), {}) for n in lengths],
        "heights": [(upright, (1, n), {}) for n in lengths],
        "borders": [(image, size, {"border": border}) for border in BORDERS for size in windows],
        "holes": [(holed, size, {"nan": nan}) for nan in NAN_MODES for size in windows],
    }


def test_results_match_scipy_and_keep_their_bits(boxcars, device):
    groups = pinned_groups()
    results = iter(boxcars([case for cases in groups.values() for case in cases], *device))
    hashes = {}
    for name, cases in groups.items():
        group = list(itertools.islice(results, len(cases)))
        for result, (image, size, keys) in zip(group, cases, strict=True):
            assert_boxcar(result, image, size, **keys)
            # SciPy's filter lacks two of the borders, and its running sum spreads NaN.
            mode = SCIPY_MODES.get(keys.get("border", "clamp"))
            if mode and name != "holes":
                tolerance = BOXCAR_BOUND * scipy_boxcar(np.abs(image), size, mode)
                assert_within(result, scipy_boxcar(image, size, mode), tolerance, f"{size} {keys}")
        hashes[name] = pixel_hash(group)
    assert hashes == PINNED


def test_bytes_do_not_depend_on_vector_level_or_threads(pipeline, tmp_path):
    text = case_steps(tmp_path, with_ops(random_cases(seed=5, rounds=2)))
    pipeline(text, "-j", 1, env={"GPUIMG_SIMD": "scalar"})
    reference = file_hashes(tmp_path / "out")
    for level, threads in (("base", 2), ("avx2", 3), ("avx512", 1), ("avx512", 7)):
        (tmp_path / "out").rename(tmp_path / f"before_{level}_{threads}")
        pipeline(text, "-j", threads, env={"GPUIMG_SIMD": level})
        assert file_hashes(tmp_path / "out") == reference, (level, threads)


def test_bands_leave_no_seams(pipeline, tmp_path, device):
    """The frame is larger than the memory cap, so it has to go in bands."""
    image = noise(6, (12001, 67))
    image[::500, ::9] = NAN
    # With a 9 in every third row, a band of any height has one on or beside its edge.
    spikes = np.tile([[0], [0], [9]], (4000, 67))
    cases = [(spikes, (1, 3), {"border": "wrap"})]
    cases += [(image, (5, 5), {"border": border}) for border in BORDERS]
    cases += [(image, (3, 40), {"nan": "fill", "anchor": "corner"})]
    text = case_steps(tmp_path, with_ops(cases))
    text += step("thrice", "boxcar", "image1", size="3x6", repeat=3) + save("thrice")

    pipeline(text, "-j", 1)
    (tmp_path / "out").rename(tmp_path / "whole")
    pipeline(text, "--memory", "3M", "-j", 2, *device)
    assert file_hashes(tmp_path / "out") == file_hashes(tmp_path / "whole")
    assert_same(read(tmp_path / "out/r0.tif"), np.full(spikes.shape, 3))
    for index, (source, size, keys) in enumerate(cases):
        assert_boxcar(read(tmp_path / f"out/r{index}.tif"), source, size, **keys)


def test_a_valid_window_must_fit_the_frame(pipeline, tmp_path):
    text = case_steps(tmp_path, with_ops([(np.ones((3, 5)), (6, 1), {"border": "valid"})]))
    assert "[r0]" in pipeline(text, code=3).stderr
    assert not (tmp_path / "out/r0.tif").exists()


@pytest.mark.parametrize("level", ["base", "avx2", "avx512"])
def test_small_squares_round_denormal_means_correctly(pipeline, tmp_path, level):
    counts = np.random.default_rng(3).integers(-(2**18), 2**18, (40, 300))
    image = np.ldexp(counts, -149)
    sizes = range(1, 8)
    cases = [("boxcar", image, {"size": size}) for size in sizes]
    pipeline(case_steps(tmp_path, cases), "--device", "cpu", env={"GPUIMG_SIMD": level})
    for index, size in enumerate(sizes):
        assert_same(read(tmp_path / f"out/r{index}.tif"), boxcar(image, (size, size)))
