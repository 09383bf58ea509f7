"""threshold, label, distance and measure, against SciPy and scikit-image."""

import json
from fractions import Fraction

import numpy as np
import pytest
import tifffile
from object_support import EIGHT, blobs, cells, hard_pictures, numbers, scipy_labels, table
from scipy import ndimage
from support import assert_same, load, read, save, step, write

METHODS = ("otsu", "li", "triangle", "yen")
SHAPE_COLUMNS = "label,area,x,y,left,top,width,height,perimeter,major,minor,angle"
STATISTICS = {"mean": np.mean, "min": np.min, "max": np.max, "sum": np.sum, "std": np.std}


@pytest.fixture
def skimage():
    return pytest.importorskip("skimage")


@pytest.fixture
def nuclei(corpus):
    """A real picture, and its nuclei as people drew them."""
    return [read(corpus.parent / f"samples/{name}.tif") for name in ("nuclei", "nuclei_labels")]


def masks():
    return [blobs(0), blobs(1, sigma=0.6), blobs(2, (1, 90)), blobs(3, (90, 1)), *hard_pictures()]


def test_labels_equal_scipys(results, device):
    choices = [
        {},
        {"diagonal": False},
        {"fill_holes": True},
        {"diagonal": False, "fill_holes": True, "min_area": 4, "max_area": 400},
        {"edge": "drop"},
    ]
    cases = [("label", mask, keys) for mask in masks() for keys in choices]
    for (_, mask, keys), labels in zip(cases, results(cases, "-j3", *device), strict=True):
        assert_same(labels, scipy_labels(mask, **keys), f"{mask.shape} {keys}")


def test_distances_equal_scipys(results, device):
    far = np.ones((3, 7000), bool)
    far[0, 0] = False
    cases = [("distance", mask, {}) for mask in [*masks(), far, far.T]]
    for (_, mask, _), distances in zip(cases, results(cases, "-j3", *device), strict=True):
        exact = np.full(mask.shape, np.inf) if mask.all() else ndimage.distance_transform_edt(mask)
        assert_same(distances, exact)


def test_nan_is_background_but_not_zero(results):
    row = np.array([-2, np.nan, np.inf, 0.5, -0.0, 7])
    cases = [("label", row, {}), ("label", row, {"split": 1}), ("distance", row, {})]
    labels, parts, distances = results(cases)
    assert_same(labels, [1, 0, 2, 2, 0, 3])
    assert_same(parts, labels)
    assert_same(distances, [4, 3, 2, 1, 0, 1])


def test_each_channel_is_labelled_by_itself(pipeline, tmp_path, device):
    planes = [blobs(seed) for seed in range(3)]
    write(tmp_path / "a.tif", np.dstack(planes), channels=True)
    pipeline(load("a") + step("b", "label") + save("b"), *device)
    assert_same(read(tmp_path / "out/b.tif"), np.dstack([scipy_labels(p) for p in planes]))


def test_split_parts_two_discs_at_their_neck(results, device):
    y, x = np.mgrid[:41, :70]
    mask = (np.hypot(x - 20, y - 20) < 15) | (np.hypot(x - 43, y - 20) < 15)
    heights = ndimage.distance_transform_edt(mask).astype(np.float32).astype(float)
    depth = heights[20, 20] - heights[20, 31]
    choices = [{"split": depth}, {"split": depth + 1e-3}, {"split": 1, "max_area": 800}]
    parted, whole, limited = results([("label", mask, keys) for keys in choices], *device)
    assert_same(parted, mask * (1 + (x > 31)))
    assert_same(whole, mask)
    assert_same(limited, parted)


def scattered_discs(seed):
    y, x = np.mgrid[:200, :300]
    discs = np.random.default_rng(seed).uniform((0, 0, 6), (300, 200, 14), (70, 3))
    return np.any([np.hypot(x - cx, y - cy) < radius for cx, cy, radius in discs], axis=0)


def test_split_agrees_with_scikit_images_watershed(results, skimage):
    """The seeds are the same. The pixels along a neck are ties, which go either way."""
    mask = np.vstack([scattered_discs(seed) for seed in (5, 6, 7)])
    (ours,) = results([("label", mask, {"split": 0.7})])
    heights = ndimage.distance_transform_edt(mask)
    lowered = skimage.morphology.reconstruction(heights - 0.7, heights)
    seeds, count = ndimage.label(skimage.morphology.local_maxima(lowered) & mask, EIGHT)
    theirs = skimage.segmentation.watershed(-heights, seeds, connectivity=2, mask=mask)
    assert ours.max() == count > 1.5 * scipy_labels(mask).max()
    assert overlaps(ours, theirs)[1:, 1:].max(axis=1).sum() >= 0.99 * mask.sum()


def overlaps(a, b):
    counts = np.zeros((int(a.max()) + 1, int(b.max()) + 1))
    np.add.at(counts, (a.astype(int), b.astype(int)), 1)
    return counts


def test_real_nuclei_are_found(pipeline, tmp_path, nuclei, device):
    picture, truth = nuclei
    write(tmp_path / "a.tif", picture, picture.dtype)
    text = load("a") + step("b", "gaussian", sigma=1) + step("mask", "threshold") + save("mask")
    for name, keys in {"whole": {}, "parted": {"split": 0.5}}.items():
        text += step(name, "label", "mask", fill_holes=True, min_area=20, **keys) + save(name)
    pipeline(text + step("far", "distance", "mask") + save("far"), *device)
    mask, whole, parted, far = (
        read(tmp_path / f"out/{name}.tif") for name in ("mask", "whole", "parted", "far")
    )
    assert_same(whole, scipy_labels(mask, fill_holes=True, min_area=20))
    assert_same(far, ndimage.distance_transform_edt(mask))
    both = overlaps(parted, truth)
    either = both.sum(axis=0) + both.sum(axis=1, keepdims=True) - both
    matches = (both > 0.5 * either)[1:, 1:].sum()
    assert 2 * matches / (parted.max() + len(np.unique(truth)) - 1) >= 0.72


@pytest.fixture
def thresholds(pipeline, tmp_path):
    """thresholds(cases, *options) gives the threshold of each (image, keys), and checks masks."""

    def run(cases, *options):
        text = ""
        for i, (image, keys) in enumerate(cases):
            write(tmp_path / f"a{i}.tif", image)
            text += load(f"a{i}") + step(f"m{i}", "threshold", table=f"out/{i}.csv", **keys)
            text += save(f"m{i}")
        pipeline(text, *options)
        found = [numbers(tmp_path / f"out/{i}.csv")["threshold"].item() for i in range(len(cases))]
        for i, (image, keys) in enumerate(cases):
            compare = np.less_equal if keys.get("side") == "below" else np.greater
            mask = compare(np.asarray(image, np.float32).astype(float), found[i])
            assert_same(read(tmp_path / f"out/m{i}.tif"), mask)
        return found

    return run


def exact_otsu(image):
    values, counts = (a.tolist() for a in np.unique(image, return_counts=True))
    total, mass, below, below_mass, scores = sum(counts), int(image.sum()), 0, 0, []
    for value, count in zip(values[:-1], counts, strict=False):
        below, below_mass = below + count, below_mass + value * count
        scores.append(Fraction((mass * below - below_mass * total) ** 2, below * (total - below)))
    return values[scores.index(max(scores))]


def assert_thresholds_agree(thresholds, skimage, images, *options):
    cases = [(image, {"method": method}) for image in images for method in METHODS]
    for (image, keys), ours in zip(cases, thresholds(cases, *options), strict=True):
        is_whole = image.dtype.kind in "iu"
        theirs = getattr(skimage.filters, f"threshold_{keys['method']}")(image)
        if keys["method"] == "otsu" and is_whole:  # scikit-image's float32 may miss the maximum
            theirs = exact_otsu(image)
        binned = keys["method"] == "li" and not is_whole
        assert abs(ours - theirs) <= np.ptp(image) * (1e-4 if binned else 1e-6), (keys, image.dtype)


def test_thresholds_agree_with_scikit_image(thresholds, skimage, device):
    wide = cells(3) * 50 + np.random.default_rng(0).integers(50, size=(97, 150)) + 40000
    fractions = [(cells(4) + blobs(4) / 3 + wide / 1e5) / 7 - 30, -np.sqrt(wide)]
    images = [cells(1), 500 - cells(2), wide, *(image.astype(np.float32) for image in fractions)]
    assert_thresholds_agree(thresholds, skimage, images, *device)


def test_thresholds_of_real_nuclei(thresholds, skimage, nuclei):
    smooth = ndimage.gaussian_filter(nuclei[0].astype(np.float32), 1)
    assert_thresholds_agree(thresholds, skimage, [nuclei[0], smooth])


def test_threshold_keys_and_special_samples(thresholds, device):
    image = cells(5)
    spoilt, hot = image.astype(float), image.copy()
    spoilt[0, :3], hot[0, :3] = (np.nan, np.inf, -np.inf), 10**6
    rest = exact_otsu(image.ravel()[3:])
    low, high = np.percentile(hot, (1, 99))
    expected = [
        (spoilt, {}, rest),
        (spoilt, {"side": "below"}, rest),
        (spoilt, {"value": 100, "side": "below"}, 100),
        (hot, {"range": "0, 5000"}, rest),
        (hot, {"range": "1%, 99%"}, exact_otsu(hot[(hot >= low) & (hot <= high)])),
        ([0, 1, 2], {}, 0),  # the first of two equal maxima
        ([7, 65542], {}, 7),
        ([7, 65543], {}, 7 + 128),
        ([0, 0.5, 8], {"bins": 4}, 1),
        *(([2.5, 2.5], {"method": method}, 2.5) for method in METHODS),
        ([np.nan, np.inf], {}, np.nan),
    ]
    found = thresholds([case[:2] for case in expected], *device)
    np.testing.assert_array_equal(found, [case[2] for case in expected])


def assert_measures_agree(skimage, ours, labels, values, spacing=(1, 1)):
    regions = skimage.measure.regionprops(labels, spacing=spacing)
    top, left, bottom, right = (np.array([r.bbox for r in regions]) * np.tile(spacing, 2)).T
    theirs = {"left": left, "top": top, "width": right - left, "height": bottom - top}
    theirs["y"], theirs["x"] = np.transpose([r.centroid for r in regions])
    names = {"label": "label", "area": "area", "major": "axis_major_length"}
    names |= {"perimeter": "perimeter_crofton"} if spacing[0] == spacing[1] else {}
    theirs |= {name: [r[key] for r in regions] for name, key in names.items()}
    for name, image in values.items():
        samples = [image[r.slice][r.image].astype(float) for r in regions]
        for key, statistic in STATISTICS.items():
            theirs[f"{name}_{key}"] = [statistic(s[~np.isnan(s)]) for s in samples]
    for name, expected in theirs.items():
        np.testing.assert_allclose(ours[name], expected, rtol=1e-11, atol=1e-11, err_msg=name)
    np.testing.assert_allclose(ours["minor"], [r.axis_minor_length for r in regions], atol=1e-5)
    turn = ours["angle"] - 90 - np.degrees([r.orientation for r in regions])
    is_long = ours["major"] > 1.001 * ours["minor"]
    assert np.abs((turn[is_long] + 90) % 180 - 90).max(initial=0) < 1e-6
    assert np.all((ours["angle"] > -90) & (ours["angle"] <= 90))


def foreign_labels():
    """As other programs make them: touching, in pieces, out of order, and with gaps."""
    seeds = np.zeros((97, 150), np.int32)
    rng = np.random.default_rng(7)
    seeds.flat[rng.choice(seeds.size, 40)] = rng.integers(1, 70000, 40)
    nearest = ndimage.distance_transform_edt(seeds == 0, return_indices=True)[1]
    return seeds[tuple(nearest)] * blobs(8, sigma=3)


def test_measures_agree_with_scikit_image(pipeline, tmp_path, skimage, device):
    frames = [foreign_labels(), scipy_labels(blobs(1, sigma=1))]
    frames += [scipy_labels(mask) for mask in hard_pictures(97, 150)[:4]]
    values = {"dna": cells(1), "marker": (1e6 + cells(2) / 7).astype(np.float32)}
    values["marker"][(cells(3) % 5 == 0) & ndimage.binary_erosion(frames[1])] = np.nan
    write(tmp_path / "labels.tif", frames, np.uint32)
    for name, image in values.items():
        write(tmp_path / f"{name}.tif", image)
    text = load("dna") + load("marker") + load("labels")
    pipeline(text + step("m", "measure", values="dna, marker", path="m.csv"), *device)
    ours = numbers(tmp_path / "m.csv")
    statistics = [f"{name}_{key}" for name in values for key in STATISTICS]
    assert ",".join(table(tmp_path / "m.csv")) == ",".join(
        ["index,file,page", SHAPE_COLUMNS, *statistics]
    )
    assert np.all(np.diff(ours["index"]) >= 0)
    for index, labels in enumerate(frames):
        rows = {name: column[ours["index"] == index] for name, column in ours.items()}
        assert_measures_agree(skimage, rows, labels, values)


def test_measures_of_real_nuclei(pipeline, tmp_path, skimage, nuclei, corpus):
    text = load("dna", corpus.parent / "samples/nuclei.tif")
    text += load("drawn", corpus.parent / "samples/nuclei_labels.tif")
    pipeline(text + step("m", "measure", values="dna", path="m.csv"))
    assert_measures_agree(skimage, numbers(tmp_path / "m.csv"), nuclei[1], {"dna": nuclei[0]})


@pytest.mark.parametrize("pixel", [(0.25, 0.25), (0.5, 0.25)])
def test_physical_units(pipeline, tmp_path, skimage, pixel):
    y, x = np.mgrid[:130, :150]
    labels = np.pad(scipy_labels(blobs(4, (30, 150))), ((0, 100), (0, 0)))
    labels[np.hypot((x - 70) * pixel[1], (y - 80) * pixel[0]) < 11] = 500
    options = {"resolution": (1 / pixel[1], 1 / pixel[0]), "metadata": {"unit": "um"}}
    tifffile.imwrite(tmp_path / "a.tif", labels.astype(np.uint16), imagej=True, **options)
    pipeline(load("a") + step("m", "measure", units="physical", path="m.csv"))
    ours = numbers(tmp_path / "m.csv")
    assert_measures_agree(skimage, ours, labels, {}, pixel)
    assert ours["perimeter"][-1] == pytest.approx(2 * np.pi * 11, rel=0.02)


def test_angles_and_special_values(pipeline, tmp_path):
    top, nan, inf = 2**24, np.nan, np.inf
    write(tmp_path / "a.tif", [[1, 1, 0, 3, 4, 0, top], [2, nan, 3, 0, 0, 4, 0], [2, *[0] * 6]])
    write(tmp_path / "v.tif", [[nan, nan, 0, 1, inf, 0, -5], [2, 0, nan, 0, 0, 1, 0], [4] * 7])
    text = load("v") + load("a")
    text += step("m", "measure", values="v", path="m.csv")
    pipeline(text + step("j", "measure", "a", path="m.json", columns="angle, label"))
    ours = numbers(tmp_path / "m.csv")
    expected = {"angle": [0, 90, 45, -45, 0], "label": [1, 2, 3, 4, top]}
    rows = json.loads((tmp_path / "m.json").read_text())
    assert [list(row.items()) for row in rows] == [
        [("angle", angle), ("label", label)]
        for angle, label in zip(*expected.values(), strict=True)
    ]
    expected |= {"v_mean": [nan, 3, 1, inf, -5], "v_min": [nan, 2, 1, 1, -5]}
    expected |= {"v_sum": [0, 6, 1, inf, -5], "v_std": [nan, 1, 0, nan, 0]}
    for name, column in expected.items():
        np.testing.assert_array_equal(ours[name], column, name)


def test_threshold_needs_no_whole_frame(thresholds):
    image = np.tile(cells(1), (10, 8))
    assert thresholds([(image, {})], "--memory", "3M") == [exact_otsu(image)]


@pytest.mark.large
def test_too_many_objects(pipeline, tmp_path, device):
    board = np.tile(np.eye(2, dtype=np.uint8), (2048, 4097))
    write(tmp_path / "a.tif", board, np.uint8)
    text = load("a") + step("b", "label", diagonal=False) + step("s", "stats", path="s.csv")
    assert "more than 16,777,216 objects" in pipeline(text, *device, code=3).stderr
    write(tmp_path / "a.tif", board[:, 2:], np.uint8)
    pipeline(text, *device)
    assert numbers(tmp_path / "s.csv")["max"] == 2**24


@pytest.mark.parametrize("value", [-1, 0.5, 1.5, 2**24 + 2, np.inf])
def test_what_is_no_label_is_refused(pipeline, tmp_path, value):
    write(tmp_path / "a.tif", [1, 0, value])
    done = pipeline(load("a") + step("m", "measure", path="m.csv"), code=3)
    assert "a.tif" in done.stderr and "no label image" in done.stderr
    assert not (tmp_path / "m.csv").exists()


@pytest.mark.parametrize(
    ("op", "keys", "code", "cause"),
    [
        ("measure", {"values": "a, a"}, 2, "values lists a twice"),
        ("measure", {"values": "a, nope"}, 2, "unknown image 'nope'"),
        ("measure", {"values": "a,"}, 2, "name is missing"),
        ("measure", {"columns": "label, a_mean"}, 2, "a_mean"),
        ("measure", {"values": "small"}, 3, "size of the labels"),
        ("measure", {"values": "colour"}, 3, "one channel"),
        ("measure", {"units": "physical"}, 3, "needs a pixel size"),
        ("threshold", {"value": 1, "method": "li"}, 2, "takes no method"),
        ("threshold", {"table": "t.txt"}, 2, ".csv or .json"),
        ("label", {"min_area": 5, "max_area": 4}, 2, "below min_area"),
        ("label", {"split": 0}, 2, "split"),
    ],
)
def test_mistakes(pipeline, tmp_path, op, keys, code, cause):
    write(tmp_path / "a.tif", np.ones((4, 5)))
    write(tmp_path / "small.tif", np.ones((4, 4)))
    write(tmp_path / "colour.tif", np.ones((4, 5, 3)), channels=True)
    text = "".join(load(name) for name in ("small", "colour") if name == keys.get("values"))
    text += load("a") + step("b", op, **keys) + ("path = m.csv" if op == "measure" else save("b"))
    assert cause in pipeline(text, code=code).stderr
