"""How well register's two methods find known movements, and what they refuse."""

import numpy as np
import pytest
import tifffile
from moving_scenes import drifting, random_places, register, spots, texture, view
from scipy import ndimage


@pytest.fixture
def measure(pipeline, tmp_path):
    return lambda frames, **keys: register(pipeline, tmp_path, frames, on_failure="keep", **keys)


def assert_shifts(table, shifts, tolerance):
    assert table["matched"].all(), table["log"]
    assert np.abs(table["shift"] - shifts).max() <= tolerance


@pytest.mark.parametrize(
    ("photons", "median", "high"), [(10000, 0.01, 0.03), (300, 0.02, 0.1), (10, 0.1, 0.75)]
)
def test_photographs_with_hot_pixels_and_a_gradient(measure, photons, median, high):
    data = pytest.importorskip("skimage.data")
    rng, shape = np.random.default_rng(photons), (256, 256)
    shifts, pairs = random_places(rng, 21, 25), []
    for index, shift in enumerate(shifts):
        scene = (data.camera, data.gravel, data.coins)[index % 3]()[:320, :320]
        scene = np.pad(scene / scene.mean(), ((320 - len(scene), 0), (0, 0)), "symmetric")
        hot = (rng.random(shape) < 0.001) * rng.uniform(2, 30, shape)
        lights = [view(scene, shape, s).clip(0) * np.linspace(0.8, 1.2, 256) for s in (0j, shift)]
        pairs.append(rng.poisson(photons * (lights + hot)))
    references, frames = np.swapaxes(pairs, 0, 1)
    errors = np.abs(measure(frames, references=references)["shift"] - shifts)
    assert np.median(errors) <= median
    assert np.percentile(errors, 95) <= high


def test_unrelated_photographs_are_not_matched(measure):
    """Among this many pairs, some have edges that line up well beyond what noise reaches."""
    data = pytest.importorskip("skimage.data")
    rng, side = np.random.default_rng(1), 128
    scenes = [data.camera(), data.cell(), data.moon(), data.coffee().mean(axis=2)]
    frames = []
    for scene in scenes * 100:
        top, left = rng.integers(np.subtract(scene.shape, side))
        frames.append(scene[top : top + side, left : left + side] + rng.normal(0, 2, (side, side)))
    assert not measure(frames[1:], references=frames[:-1])["matched"].any()


@pytest.mark.parametrize("shape", [(37, 41), (31, 499), (263, 257), (521, 613), (1543, 1549)])
def test_prime_sizes_of_each_binning(measure, shape):
    shifts = [0j, 3.3 - 2.6j]
    assert_shifts(measure(drifting(1, shape, shifts)), shifts, 0.05 if shape[0] < 50 else 0.01)


@pytest.mark.parametrize("gain", [1e-20, 1e20])
def test_the_unit_and_the_exposure_do_not_matter(measure, gain):
    shifts = [0j, 10.4 + 7.7j]
    frames = drifting(2, (96, 128), shifts) * np.float32([[[gain]], [[gain / 30]]])
    assert_shifts(measure(frames), shifts, 0.02)


def test_far_shifts_of_white_noise(measure):
    scene = np.random.default_rng(3).random((400, 400))
    shifts = [0j, 60 - 45j, -1 + 0j]
    assert_shifts(measure([view(scene, (200, 200), shift) for shift in shifts]), shifts, 0.005)


def test_a_shift_of_over_half_the_frame_is_not_taken_for_its_alias(measure):
    scene, starts = pytest.importorskip("skimage.data").camera(), np.arange(66, 90)
    references = [scene[12 * (start - 66) :][:128, 100:228] for start in starts]
    frames = [scene[12 * (start - 66) :][:128, 100 + start : 228 + start] for start in starts]
    assert not (np.abs(measure(frames, references=references)["shift"] + starts) > 0.5).any()


def test_a_few_unrelated_beads_are_not_matched(measure):
    rng, shape = np.random.default_rng(3), (128, 128)
    frames = [
        rng.poisson(50 + spots(shape, random_places(rng, 3, 60), rng.uniform(200, 2000, 3), 1.4))
        for _ in range(80)
    ]
    assert not measure(frames[1:], references=frames[:-1])["matched"].any()


def test_holes_that_stay_where_they_are(measure):
    shifts = [0j, -6.4 + 2.2j]
    frames = drifting(4, (150, 170), shifts)
    frames[:, 40:70, 20:90] = frames[:, ::9, ::11] = np.nan
    frames[:, :, 120] = np.inf
    assert_shifts(measure(frames), shifts, 0.03)


def test_content_that_changes(measure):
    """A third of the field is new each time, and a bright object crosses it by itself."""
    shape, shifts = (160, 192), [0j, 2.3 + 4.1j, -5.6 + 0.4j]
    frames = drifting(5, shape, shifts)
    for index, frame in enumerate(frames):
        frame[:, :64] = 1000 * texture(index, (160, 64))
        frame += spots(shape, np.array([20 + index * (9 - 14j)]), 50000, 3)
    assert_shifts(measure(frames), shifts, 0.1)


@pytest.mark.parametrize("count", [1, 4])
def test_a_few_beads_on_a_dark_field(measure, count):
    rng, shifts = np.random.default_rng(count), [0j, 4.6 - 8.3j]
    places = random_places(rng, count, 80)
    frames = [rng.poisson(20 + spots((256, 256), places + s, 2000, 1.5)) for s in shifts]
    assert_shifts(measure(frames), shifts, 0.1)


@pytest.mark.parametrize("method", ["translation", "stars"])
def test_flat_empty_nan_and_unrelated_frames_are_not_moved(measure, method):
    rng, shape = np.random.default_rng(6), (128, 160)

    def sky():
        heights = 100 + 300 * rng.pareto(1, 60)
        return rng.poisson(50 + spots(shape, random_places(rng, 60, 80), heights, 1.3))

    blanks = [np.full(shape, value) for value in (7.3, 0, np.nan, np.inf)]
    noise, slope = rng.poisson(50, shape), np.indices(shape).sum(axis=0)
    frames = np.float32(
        [sky(), *blanks, noise, slope, texture(1, shape), *(sky() for _ in range(8))]
    )
    table = measure(frames, method=method)
    assert table["matched"].tolist() == [1] + [0] * 15
    assert np.isnan(table["shift"][1:]).all()
    np.testing.assert_array_equal(table["pages"], frames)
    assert not measure(blanks, references=blanks, method=method)["matched"].any()


@pytest.mark.parametrize("method", ["translation", "stars"])
@pytest.mark.parametrize("shape", [(1, 1), (2, 3), (15, 200), (16, 16), (17, 19)])
def test_tiny_frames_are_refused_or_right(measure, method, shape):
    table = measure(drifting(7, shape, [0j, 1 + 1j]), method=method)
    assert table["matched"][1] == 0 or abs(table["shift"][1] - (1 + 1j)) < 0.3


@pytest.mark.parametrize("period", [7.3, 16, 45])
def test_a_periodic_pattern_needs_max_shift(measure, period):
    rng, shift = np.random.default_rng(8), 1.4 - 0.8j
    y, x = np.indices((200, 200)) * 2 * np.pi / period
    phases = np.array([0, shift]) * 2 * np.pi / period
    grids = [rng.poisson(100 * np.exp(np.sin(x - p.real) + np.sin(y - p.imag))) for p in phases]
    assert measure(grids)["matched"][1] == 0
    assert_shifts(measure(grids, max_shift=3), [0, shift], 0.05)
    stripes = [rng.poisson(100 * np.exp(np.sin(x - p.real))) for p in phases]
    assert measure(stripes)["matched"][1] == 0
    assert measure(stripes, max_shift=3)["matched"][1] == 0


def test_a_shift_beyond_max_shift_is_refused(measure):
    frames = drifting(9, (128, 128), [0j, 4.6 - 4.9j, 5.4 + 0j, 20j])
    assert measure(frames, max_shift=5)["matched"].tolist() == [1, 1, 0, 0]


def star_frames(seed, turns, shifts, sigma, side=400, hot=None):
    """A fifth of the stars are missing from each frame."""
    rng, shape = np.random.default_rng(seed), (side, side + 31)
    places, heights = random_places(rng, 400, 0.75 * side), 200 + 400 * rng.pareto(1.5, 400)
    if hot is None:
        hot = (rng.random(shape) < 0.003) * rng.uniform(50, 50000, shape)
    sky = hot + np.linspace(100, 160, shape[1])
    return [
        rng.poisson(sky + spots(shape, places * t + s, heights * (rng.random(400) > 0.2), sigma))
        for t, s in zip(turns, shifts, strict=True)
    ]


def assert_star_motions(table, turns, shifts):
    assert table["matched"].all(), table["log"]
    turn_errors = table["scale"] * np.exp(-1j * np.radians(table["angle"])) - turns
    assert (np.abs(table["shift"] - shifts) + 280 * np.abs(turn_errors)).max() <= 0.05


@pytest.mark.parametrize(("sigma", "reference"), [(0.7, "first"), (1.5, "previous"), (3, "first")])
def test_stars_under_any_rotation_among_hot_pixels(measure, sigma, reference):
    turns = np.exp(-1j * np.radians([0, 0, 0.3, 47, 180, -100])) * [1, 1, 1, 1.03, 1, 0.9]
    shifts = [0, 0.4j, 12.3 - 30.1j, -5.5, 20 + 7.7j, 3 - 3j]
    table = measure(star_frames(10, turns, shifts, sigma), method="stars", reference=reference)
    assert_star_motions(table, turns, shifts)


def test_clumps_of_hot_pixels_do_not_hold_the_stars_still(measure):
    rng, turns, shifts = np.random.default_rng(11), [1, 1], [0, 7.4 - 3.3j]
    hot = (rng.random((400, 431)) < 0.002) * rng.uniform(2000, 20000, (400, 431))
    clumps = ndimage.convolve(hot, np.outer([1, 2, 1], [1, 2, 1]) / 4)
    table = measure(star_frames(11, turns, shifts, 1.3, hot=clumps), method="stars")
    assert_star_motions(table, turns, shifts)


def test_a_lattice_of_stars_and_a_mirror_image_are_refused(measure):
    places = (np.arange(-6, 7) * 23 + 23j * np.arange(-6, 7)[:, None]).ravel()
    rng = np.random.default_rng(12)
    lattices = [rng.poisson(50 + spots((200, 200), places + s, 900, 1.3)) for s in (0, 30 + 4j)]
    assert measure(lattices, method="stars")["matched"][1] == 0
    (field,) = star_frames(12, [1], [0], 1.3)
    assert measure([field, field[::-1]], method="stars")["matched"][1] == 0


@pytest.mark.parametrize("method", ["translation", "stars"])
def test_two_real_star_fields_match_themselves_but_not_each_other(measure, corpus, method):
    a, b = (tifffile.imread(corpus.parent / f"samples/stars_{name}.tif") for name in "ab")
    assert not measure([a, b], references=[b, a], method=method)["matched"].any()
    moved = [field[7:-13, 15:-5] for field in (a, b)]
    table = measure(moved, references=[field[10:-10, 10:-10] for field in (a, b)], method=method)
    assert_shifts(table, -5 + 3j, 0.02)
