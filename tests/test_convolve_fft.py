"""`convolve` by FFT, against SciPy in float64."""

import json

import numpy as np
import pytest
import tifffile
from scipy import ndimage, signal
from support import (
    NUMPY_PADDING,
    SCIPY_MODES,
    assert_same,
    assert_within,
    load,
    noise,
    pixel_hash,
    read,
    save,
    step,
    write,
)

FFT = {"method": "fft"}


def pad(image, kernel, border, fill=0.0):
    margins = [((side - 1) // 2, side // 2) for side in kernel.shape]
    if border == "valid":
        return image
    if border == "constant":
        return np.pad(image, margins, constant_values=fill)
    return np.pad(image, margins, NUMPY_PADDING[border])


def convolved(image, kernel, border="clamp", fill=0.0):
    """ndimage misplaces the borders of a kernel much larger than the image, so NumPy pads."""
    padded = pad(image.astype(np.float64), kernel, border, fill)
    holes = ~np.isfinite(padded)
    result = signal.fftconvolve(np.where(holes, 0, padded), kernel.astype(np.float64), "valid")
    touched = signal.fftconvolve(holes * 1.0, (kernel != 0) * 1.0, "valid") > 0.5
    return np.where(touched, np.nan, result)


def assert_convolved(actual, image, kernel, border="clamp", fill=0.0):
    """A fifth of the promised bound."""
    largest = max(float(np.abs(image[np.isfinite(image)]).max(initial=0)), abs(fill))
    bound = 2e-6 * largest * np.abs(kernel.astype(np.float64)).sum()
    label = f"{image.shape} with {kernel.shape}, {border}"
    assert_within(actual, convolved(image, kernel, border, fill), bound, label)


def convolve_with_image(pipeline, tmp_path, image, kernel, *options, **keys):
    write(tmp_path / "image.tif", image)
    write(tmp_path / "kernel.tif", kernel)
    text = load("kernel") + load("image") + step("r", "convolve", kernel="kernel", **keys)
    done = pipeline(text + save("r"), *options)
    return read(tmp_path / "out/r.tif"), done.stderr


def test_the_reference_centres_kernels_as_ndimage_does():
    image, kernel = noise(1, (9, 11)).astype(np.float64), noise(2, (4, 6)).astype(np.float64)
    for border, mode in SCIPY_MODES.items():
        exact = ndimage.convolve(image, kernel, mode=mode)
        assert_within(convolved(image, kernel, border), exact, 1e-9)


def test_convolve_with_every_border_and_awkward_size(results, device):
    shapes = [(1, 1), (1, 13), (7, 1), (2, 3), (31, 47), (3, 1031), (1031, 5)]
    images = [noise(seed, shape) for seed, shape in enumerate(shapes)]
    kernels = [noise(9, shape) for shape in ((1, 1), (2, 2), (5, 4), (1, 16), (9, 7))]
    cases = [
        (image, kernel, border, -7.5 * (border == "constant"))
        for image in images
        for kernel in kernels
        for border in (*SCIPY_MODES, "valid")
        if border != "valid" or min(np.subtract(image.shape, kernel.shape)) >= 0
    ]
    steps = [
        (
            "convolve",
            image,
            {**FFT, "kernel": kernel, "border": border} | ({"fill": fill} if fill else {}),
        )
        for image, kernel, border, fill in cases
    ]
    for result, case in zip(results(steps, *device), cases, strict=True):
        assert_convolved(result, *case)


@pytest.mark.parametrize("kernel_shape", [(65, 65), (130, 48)])
def test_convolve_across_tiles(pipeline, tmp_path, device, kernel_shape):
    image, kernel = noise(1, (523, 1013)) + 100, np.abs(noise(2, kernel_shape))
    image[261:263, 337:339] = np.nan
    keys = {**FFT, "border": "wrap"}
    result, _ = convolve_with_image(pipeline, tmp_path, image, kernel, *device, **keys)
    assert_convolved(result, image, kernel, "wrap")


def test_nan_and_inf_touch_the_pixels_that_they_do_by_the_direct_method(results, device):
    image, kernel = noise(1, (40, 50)), noise(2, (6, 5))
    image[0, 1], image[20, 20], image[39, 30] = np.nan, np.inf, -np.inf
    kernel[0, 0] = kernel[2:4, 2] = 0
    keys = [{"kernel": kernel, "border": border} for border in (*SCIPY_MODES, "valid")]
    made = results([("convolve", image, each | how) for each in keys for how in ({}, FFT)], *device)
    for direct, by_fft, each in zip(made[::2], made[1::2], keys, strict=True):
        assert_same(np.isnan(by_fft), ~np.isfinite(direct))
        assert_convolved(by_fft, image, kernel, each["border"])


def test_holes_are_counted_exactly_under_the_largest_kernels(pipeline, tmp_path):
    image = np.ones((3, 1400), np.float32)
    image[:, :700] = np.nan
    kernel = np.ones((1023, 1023), np.float32)
    result, _ = convolve_with_image(pipeline, tmp_path, image, kernel, **FFT)
    assert_convolved(result, image, kernel)
    assert np.isfinite(result).sum() == 3 * (700 - 511)


def test_convolve_at_the_ends_of_the_range_of_float32(results, device):
    base, kernel = noise(1, (20, 30)) / 32, np.full((3, 4), 1 / 16)
    cases = [
        (base * np.float32(3e38), kernel),
        (base * np.float32(1e-30), kernel),
        (base * np.float32(1e-30), kernel * 2.0**120),
        (base * np.float32(1e30), kernel * 2.0**-120),
        (base * 0, kernel),
        (base, kernel * 0),
        (base * np.nan, kernel),
    ]
    made = results([("convolve", image, {**FFT, "kernel": k}) for image, k in cases], *device)
    for result, case in zip(made, cases, strict=True):
        assert_convolved(result, *case)


def test_a_kernel_with_a_nan_gives_only_nan(pipeline, tmp_path):
    result, _ = convolve_with_image(pipeline, tmp_path, noise(1, (5, 6)), [[1, np.nan]], **FFT)
    assert np.isnan(result).all()


def test_convolve_normalizes_repeats_and_takes_channels(pipeline, tmp_path, device):
    image, kernel = noise(1, (20, 30, 3)), np.abs(noise(2, (4, 5)))
    write(tmp_path / "image.tif", image, channels=True)
    write(tmp_path / "kernel.tif", kernel)
    keys = {**FFT, "kernel": "kernel", "normalize": "true", "repeat": 2, "border": "valid"}
    pipeline(load("kernel") + load("image") + step("r", "convolve", **keys) + save("r"), *device)
    weights = kernel / kernel.sum(dtype=np.float64)
    for channel in range(3):
        exact = convolved(convolved(image[..., channel], weights, "valid"), weights, "valid")
        assert_within(read(tmp_path / "out/r.tif")[..., channel], exact, 1e-5 * np.abs(image).max())


def test_a_valid_border_moves_the_georeferencing_as_the_direct_method_does(pipeline, tmp_path):
    tags = [(33550, "d", 3, (2, 2, 0)), (33922, "d", 6, (0, 0, 0, 100, 500, 0))]
    tifffile.imwrite(tmp_path / "image.tif", noise(1, (9, 9)), extratags=tags)
    text = load("image")
    for method in ("direct", "fft"):
        keys = {"kernel": "1 2 3 4 / 1 1 1 1 / 2 2 2 2", "border": "valid", "method": method}
        text += step(method, "convolve", "image", **keys) + save(method)
    pipeline(text)
    for method in ("direct", "fft"):
        with tifffile.TiffFile(tmp_path / f"out/{method}.tif") as tiff:
            assert tiff.pages[0].tags[33922].value == (0, 0, 0, 102, 498, 0)


def test_only_a_large_direct_kernel_gets_a_hint(pipeline, tmp_path):
    def log(side, *options, **keys):
        kernel = np.ones((side, side))
        return convolve_with_image(pipeline, tmp_path, noise(1, (8, 8)), kernel, *options, **keys)[
            1
        ]

    assert log(21, repeat=2).count("hint: [r] ") == 1
    assert "method = fft" in log(21)
    assert "warning" not in log(21)
    assert "hint" not in log(19) + log(21, **FFT) + log(21, "-q")


@pytest.mark.parametrize("threads", ["-j1", "-j3"])
def test_the_released_bits(pipeline, tmp_path, device, threads):
    image, kernel = noise(1, (530, 600)), noise(2, (21, 30))
    frame, _ = convolve_with_image(pipeline, tmp_path, image, kernel, threads, *device, **FFT)
    assert_convolved(frame, image, kernel)
    assert pixel_hash([frame]) == "fad7cb4b7c41110b"


@pytest.mark.parametrize("op", ["fft", "deconvolve"])
def test_the_benchmarks_pass_their_checks(gpuimg, op):
    (report,) = json.loads(gpuimg("bench", op, "--size", "5x3", "--json").stdout)["devices"]
    assert [result["op"] for result in report["results"]][1] == op
    assert {result["status"] for result in report["results"]} == {"ok"}
