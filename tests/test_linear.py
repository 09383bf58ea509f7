"""gaussian, convolve and gradient against SciPy in float64. A test packs its cases into one run."""

import itertools

import numpy as np
import pytest
from scipy import ndimage
from support import (
    BORDERS,
    assert_same,
    assert_within,
    case_steps,
    file_hashes,
    load,
    noise,
    pixel_hash,
    read,
    save,
    step,
    write,
)

NAN, INF = np.nan, np.inf
BOUND = 2e-6  # of the same filter of absolute values
NAN_MODES = ("propagate", "omit", "fill")
WHOLE_BORDERS = [border for border in BORDERS if border != "shrink"]
MODES = {"clamp": "nearest", "symmetric": "reflect", "mirror": "mirror", "wrap": "wrap"}
SOBEL = np.outer([1, 2, 1], [-1, 0, 1])


def gaussian(image, sigma, truncate=4, border="clamp", nan="propagate", fill=0):
    def blur(values, outside):
        mode = MODES.get(border, "constant")
        return ndimage.gaussian_filter(values, sigma[::-1], 0, None, mode, outside, truncate)

    used = ~np.isnan(image) | (nan == "propagate")
    with np.errstate(invalid="ignore"):
        result = blur(np.where(used, image, 0), fill) / blur(used * 1.0, border == "constant")
    if nan == "omit":
        result[~used] = NAN
    x, y = (int(truncate * s + 0.5) if border == "valid" else 0 for s in sigma)
    return result[y : image.shape[0] - y, x : image.shape[1] - x]


def convolve(image, kernel, normalize=False, border="clamp", fill=0):
    height, width = image.shape
    weights = kernel / kernel.sum() if normalize else kernel
    result = ndimage.convolve(image, weights, mode=MODES.get(border, "constant"), cval=fill)
    if border != "valid":
        return result
    rows, columns = kernel.shape
    return result[(rows - 1) // 2 : height - rows // 2, (columns - 1) // 2 : width - columns // 2]


def gradient(image, **keys):
    across, down = (convolve(image, kernel, **keys) for kernel in (SOBEL, SOBEL.T))
    centre = image[1:-1, 1:-1] if keys.get("border") == "valid" else image
    with np.errstate(invalid="ignore"):
        return np.sqrt(across**2 + down**2) + 0 * centre


def assert_right(actual, op, image, keys):
    image = image.astype(np.float32).astype(np.float64)
    exact = {"gaussian": gaussian, "convolve": convolve, "gradient": gradient}[op](image, **keys)
    positive = {**keys, "fill": abs(keys.get("fill", 0))}
    if op == "gaussian":
        scale = gaussian(np.abs(image), **positive)
    else:
        kernel = keys.get("kernel", np.abs(SOBEL) + np.abs(SOBEL.T))
        divisor = kernel.sum() if positive.pop("normalize", False) else 1
        scale = convolve(np.abs(image), **{**positive, "kernel": np.abs(kernel / divisor)})
    assert_within(actual, exact, BOUND * scale, f"{op} of {image.shape}, {keys}")


def assert_all_right(actuals, cases):
    for actual, case in zip(actuals, cases, strict=True):
        assert_right(actual, *case)


def with_holes(image):
    holed = np.where(image.view(np.uint32) % 29 == 7, np.float32(NAN), image)
    holed[4:11, 3:12] = NAN
    return holed


def random_case(rng, op, border, nan="propagate"):
    keys = {"border": border, **({"fill": -2.5} if border == "constant" else {})}
    window = np.array([3, 3])
    if op == "gaussian":
        sigma = tuple(round(rng.uniform(0, rng.choice([0, 1, 3, 12])), 2) for _ in "xy")
        keys |= {"sigma": sigma, "truncate": rng.choice([4, 4, 1.5, 5]), "nan": nan}
        window = np.array([2 * int(keys["truncate"] * s + 0.5) + 1 for s in sigma[::-1]])
    elif op == "convolve":
        window = rng.integers(1, rng.choice([4, 13]), 2)
        kernel = rng.normal(0.5, 1, window) * (rng.random(window) < 0.8)
        keys |= {"kernel": kernel, "normalize": bool(kernel.any() and rng.random() < 0.3)}
    shape = [int(rng.integers(1, rng.choice([3, 10, 70, 200]))) for _ in "yx"]
    image = noise(rng.integers(2**32), shape + (window - 1) * (border == "valid"))
    if nan != "propagate":
        image = with_holes(image)
    if rng.random() < 0.3:
        image.flat[rng.integers(image.size)] = rng.choice([NAN, INF, -INF, 1e20])
    return op, image, keys


def random_cases(seed, rounds):
    rng = np.random.default_rng(seed)
    kinds = [*itertools.product(["gaussian"], BORDERS, NAN_MODES)]
    kinds += itertools.product(["convolve", "convolve", "gradient"], WHOLE_BORDERS)
    return [random_case(rng, *kind) for kind in kinds * rounds]


def test_random_shapes_in_every_mode(results, device):
    cases = random_cases(seed=1, rounds=6)
    assert_all_right(results(cases, *device), cases)


def test_large_and_zero_sigmas(results, device):
    image = noise(2, (90, 130))
    cases = [("gaussian", image, {"sigma": (200, 200), "border": b}) for b in BORDERS[:-1]]
    cases += [("gaussian", image[:9], {"sigma": (1000, 0), "border": "mirror"})]
    *blurred, unchanged = results([*cases, ("gaussian", image, {"sigma": 0})], *device)
    assert_all_right(blurred, cases)
    assert_same(unchanged, image)


def test_a_flat_area_gives_one_value(results, device):
    flat = np.full((70, 150), 0.1, np.float32)
    holed = np.where(np.isnan(with_holes(noise(3, flat.shape))), NAN, flat)
    cases = [
        ("gaussian", flat if nan == "propagate" else holed, {"sigma": s, "border": b, "nan": nan})
        for s, b, nan in itertools.product((1.3, 8, 8.5), BORDERS, NAN_MODES)
    ]
    for _, _, keys in cases:
        keys.update({"fill": 0.1} if keys["border"] == "constant" else {})
    for result, (_, _, keys) in zip(results(cases, *device), cases, strict=True):
        (value,) = np.unique(result[~np.isnan(result)])
        leaves_out = keys["border"] == "shrink" or keys["nan"] != "propagate"
        assert abs(value - flat[0, 0]) <= (0 if leaves_out else 0.1 * BOUND), keys


def test_known_answers(results, device):
    spike, hole = np.array([[0, 0, 1, 0, 0]]), np.array([[1, 2, NAN, 4, 8]])
    ramp = np.add.outer(4 * np.arange(3), 3 * np.arange(3))
    known = [
        ("convolve", spike, {"kernel": "1 2 3"}, [0, 1, 2, 3, 0]),
        ("convolve", spike, {"kernel": "1 2"}, [0, 1, 2, 0, 0]),
        ("convolve", spike.T, {"kernel": "1/2/3/4"}, [[1], [2], [3], [4], [0]]),
        ("convolve", spike, {"kernel": "-.5"}, [0, 0, -0.5, 0, 0]),
        ("convolve", spike, {"kernel": "1 2 1", "repeat": 2}, [1, 4, 6, 4, 1]),
        ("convolve", spike, {"kernel": "1 2 1", "normalize": True}, [0, 0.25, 0.5, 0.25, 0]),
        ("convolve", hole, {"kernel": "1 0 -1"}, [1, NAN, 2, NAN, 4]),
        ("gradient", hole, {}, [4, NAN, NAN, NAN, 16]),
        ("gradient", ramp + 2**23, {"border": "valid"}, [40]),
        ("gradient", ramp * 2.0**100, {"border": "valid"}, [40 * 2.0**100]),
        ("gradient", ramp * 2.0**-149, {"border": "valid"}, [40 * 2.0**-149]),
        ("gaussian", [[0, 0, INF, 0]], {"sigma": "0.05 x 0", "truncate": 10}, [0, INF, INF, INF]),
    ]
    for result, case in zip(results([case[:3] for case in known], *device), known, strict=True):
        assert_same(result, case[3], str(case))


def test_an_image_as_the_kernel_and_steps_in_place(pipeline, tmp_path, device):
    frames, kernel = noise(4, (2, 40, 50, 3)), noise(5, (6, 5)).astype(np.float64)
    write(tmp_path / "psf.tif", kernel)
    for index, frame in enumerate(frames):
        write(tmp_path / f"frames/{index}.tif", frame, channels=True)
    text = load("psf") + load("a", "frames")
    text += step("plain", "convolve", "a", kernel="PSF") + save("plain", "plain/{stem}.tif")
    text += step("mean", "convolve", "a", kernel="psf", normalize=True, out="a")
    pipeline(text + save("a", "mean/{stem}.tif"), *device)
    for index, channel, name in itertools.product(range(2), range(3), ("plain", "mean")):
        result = read(tmp_path / f"{name}/{index}.tif")[..., channel]
        keys = {"kernel": kernel, "normalize": name == "mean"}
        assert_right(result, "convolve", frames[index, ..., channel], keys)


def pinned_groups():
    image = noise(6, (61, 83))
    sigmas = [(0.3, 0.3), (1, 1), (2, 2), (8, 8), (2.5, 0), (0, 9), (30, 1.7)]
    kernels = [noise(7, shape).astype(np.float64) for shape in ((3, 3), (4, 7), (1, 12), (9, 2))]
    return {
        "gaussian": [("gaussian", image, {"sigma": sigma}) for sigma in sigmas],
        "left out": [
            ("gaussian", with_holes(image), {"sigma": (1.5, 3), "border": border, "nan": nan})
            for border, nan in itertools.product(BORDERS, NAN_MODES[1:])
        ],
        "convolve": [("convolve", image, {"kernel": kernel}) for kernel in kernels],
        "gradient": [("gradient", image, {"border": border}) for border in WHOLE_BORDERS],
    }


# Pixel values never change between releases, so neither may these.
PINNED = {
    "gaussian": "1bc9e3d15607a8ef",
    "left out": "923d6b471b0a7a09",
    "convolve": "fa0eb8df243b9771",
    "gradient": "307a850fa37fbe50",
}


def test_results_match_scipy_and_keep_their_bits(results, device):
    groups = pinned_groups()
    actuals = iter(results([case for cases in groups.values() for case in cases], *device))
    hashes = {}
    for name, cases in groups.items():
        group = list(itertools.islice(actuals, len(cases)))
        assert_all_right(group, cases)
        hashes[name] = pixel_hash(group)
    assert hashes == PINNED


def test_bands_leave_no_seams(pipeline, tmp_path, device):
    """The frame is larger than the memory cap, so it has to go in bands."""
    image = noise(8, (12001, 67))
    image[::500, ::9] = NAN
    kernel = noise(9, (6, 3)).astype(np.float64)
    cases = [("gaussian", image, {"sigma": (1, 2), "border": b}) for b in ("wrap", "valid")]
    cases += [("gaussian", image, {"sigma": (0.5, 9), "border": "shrink", "nan": "omit"})]
    cases += [("convolve", image, {"kernel": kernel, "border": b}) for b in ("mirror", "wrap")]
    cases += [("gradient", image, {})]
    text = case_steps(tmp_path, cases)
    pipeline(text, "-j", 1, env={"GPUIMG_SIMD": "base"})
    (tmp_path / "out").rename(tmp_path / "whole")
    pipeline(text, "--memory", "3M", "-j", 2, *device)
    assert file_hashes(tmp_path / "out") == file_hashes(tmp_path / "whole")
    assert_all_right([read(tmp_path / f"out/r{i}.tif") for i in range(len(cases))], cases)


@pytest.mark.parametrize(
    ("op", "keys", "cause"),
    [
        ("gaussian", {}, "needs sigma"),
        ("gaussian", {"sigma": "1,5"}, "decimal comma"),
        ("gaussian", {"sigma": "2x-1"}, "outside 0..1000"),
        ("gaussian", {"sigma": "2x"}, "N or XxY"),
        ("gaussian", {"sigma": "nan"}, "N or XxY"),
        ("gaussian", {"sigma": 2, "truncate": -1}, "outside 0..10"),
        ("convolve", {"kernel": ""}, "kernel is empty"),
        ("convolve", {"kernel": "1 2 1 / 2 4"}, "row 2 has 2 numbers, but row 1 has 3"),
        ("convolve", {"kernel": "1/4 1/2 1/4"}, "no fraction"),
        ("convolve", {"kernel": "1 2 /"}, "row 2 is empty"),
        ("convolve", {"kernel": "0,25 0,5 0,25"}, "decimal comma"),
        ("convolve", {"kernel": "[1, 2, 1]"}, "'[1,' is not a number"),
        ("convolve", {"kernel": "1 nan 1"}, "not a finite float32"),
        ("convolve", {"kernel": "1 " * 1024}, "more than 1023"),
        ("convolve", {"kernel": "psf.tif"}, "a file needs a load step"),
        ("convolve", {"kernel": "0.1 0.2 -0.3", "normalize": True}, "sum to 0"),
        ("convolve", {"kernel": "1 1", "border": "shrink"}, "border = shrink"),
        ("convolve", {"kernel": "1 1", "nan": "omit"}, "nan must be propagate"),
        ("gradient", {"border": "shrink"}, "border = shrink"),
        ("gradient", {"nan": "fill"}, "nan must be propagate"),
    ],
)
def test_refusals(pipeline, tmp_path, op, keys, cause):
    errors = pipeline(case_steps(tmp_path, [(op, np.ones((3, 3)), keys)]), code=2).stderr
    assert "[r0]" in errors
    assert cause in errors


@pytest.mark.parametrize("shape", [(2, 3, 3), (1, 1024)], ids=["series", "large"])
def test_an_image_that_cannot_be_a_kernel(pipeline, tmp_path, shape):
    write(tmp_path / "psf.tif", np.ones(shape))
    text = load("psf") + case_steps(tmp_path, [("convolve", np.ones((3, 3)), {"kernel": "psf"})])
    done = pipeline(text, code=None)
    assert done.returncode in (2, 3)
    assert "[r0]" in done.stderr
