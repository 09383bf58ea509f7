"""`deconvolve`, against SciPy in float64."""

from signal import SIGTERM

import numpy as np
import pytest
import tifffile
from scipy import ndimage, signal
from support import (
    SCIPY_MODES,
    assert_within,
    file_hashes,
    files_in,
    load,
    noise,
    pixel_hash,
    read,
    read_pages,
    save,
    step,
    write,
)


def richardson_lucy(image, psf, iterations=20, border="symmetric"):
    measured = np.maximum(image.astype(np.float64), 0)
    psf = psf.astype(np.float64) / psf.astype(np.float64).sum()
    estimate = measured.copy()
    for _ in range(iterations):
        blurred = ndimage.convolve(estimate, psf, mode=SCIPY_MODES[border])
        ratio = np.divide(measured, blurred, out=np.zeros_like(blurred), where=blurred != 0)
        estimate *= ndimage.correlate(ratio, psf, mode=SCIPY_MODES[border])
    return estimate


def assert_deconvolved(actual, image, psf, label="", **keys):
    exact = richardson_lucy(image, psf, **keys)
    assert_within(actual, exact, 1e-4 * np.abs(exact).max(), f"{label} {image.shape} {keys}")


def gaussian_psf(*sigmas):
    impulse = np.zeros([2 * int(4 * sigma + 0.5) + 1 for sigma in sigmas])
    impulse[tuple(side // 2 for side in impulse.shape)] = 1
    return ndimage.gaussian_filter(impulse, sigmas, mode="constant")


def lopsided_psf(seed, shape):
    return np.abs(noise(seed, shape)) + 0.5


def deconvolve_files(pipeline, tmp_path, image, psf, *options, code=0, **keys):
    write(tmp_path / "image.tif", image)
    write(tmp_path / "psf.tif", psf)
    text = load("psf") + load("image") + step("r", "deconvolve", psf="psf", **keys) + save("r")
    done = pipeline(text, *options, code=code)
    return done.stderr if code else np.reshape(read_pages(tmp_path / "out/r.tif"), np.shape(image))


@pytest.mark.parametrize("border", SCIPY_MODES)
def test_deconvolve_frames(pipeline, tmp_path, device, border):
    cases = [
        ((31, 47), (5, 5)),
        ((29, 23), (4, 6)),
        ((1, 1), (1, 1)),
        ((2, 3), (2, 3)),
        ((4, 541), (3, 8)),
    ]
    text = ""
    for i, (shape, psf_shape) in enumerate(cases):
        write(tmp_path / f"image{i}.tif", noise(i, shape) + 1)
        write(tmp_path / f"psf{i}.tif", lopsided_psf(i, psf_shape))
        text += load(f"psf{i}") + load(f"image{i}")
        text += step(f"r{i}", "deconvolve", psf=f"psf{i}", border=border) + save(f"r{i}")
    pipeline(text, *device)
    for i, (shape, psf_shape) in enumerate(cases):
        result = read(tmp_path / f"out/r{i}.tif")
        assert_deconvolved(result, noise(i, shape) + 1, lopsided_psf(i, psf_shape), border=border)


@pytest.mark.parametrize(
    ("shape", "psf_shape", "border"),
    [
        ((7, 13, 17), (3, 5, 4), "symmetric"),
        ((5, 6, 7), (4, 2, 3), "wrap"),
        ((6, 3, 521), (2, 3, 3), "mirror"),
        ((3, 9, 8), (1, 3, 3), "clamp"),
        ((1, 9, 8), (3, 3, 3), "constant"),
    ],
)
def test_deconvolve_a_volume(pipeline, tmp_path, device, shape, psf_shape, border):
    image, psf = noise(1, shape) + 2, lopsided_psf(2, psf_shape)
    keys = {"border": border, "iterations": 8}
    result = deconvolve_files(pipeline, tmp_path, image, psf, *device, over="all", **keys)
    assert_deconvolved(result, image, psf, **keys)


def test_sigma_is_scipys_gaussian(results, device):
    image = np.abs(noise(1, (23, 31)))
    cases = {"1.2": (1.2, 1.2), "0.6x1.5": (1.5, 0.6), "1x0": (0, 1)}
    made = results([("deconvolve", image, {"sigma": text}) for text in cases], *device)
    for result, sigmas in zip(made, cases.values(), strict=True):
        assert_deconvolved(result, image, gaussian_psf(*sigmas))


@pytest.mark.parametrize(("sigma", "sigmas"), [("0.5x0.7x1", (1, 0.7, 0.5)), ("0.6", (0.6,) * 3)])
def test_each_channel_and_time_of_a_hyperstack_is_a_volume(
    pipeline, tmp_path, device, sigma, sigmas
):
    pages = np.abs(noise(1, (2, 6, 2, 9, 11)))
    tifffile.imwrite(tmp_path / "image.tif", pages, imagej=True, metadata={"axes": "TZCYX"})
    keys = {"sigma": sigma, "over": "z", "iterations": 5}
    pipeline(load("image") + step("r", "deconvolve", **keys) + save("r"), *device)
    result = tifffile.imread(tmp_path / "out/r.tif")
    assert result.shape == pages.shape
    for t, channel in np.ndindex(2, 2):
        where = np.s_[t, :, channel]
        assert_deconvolved(result[where], pages[where], gaussian_psf(*sigmas), iterations=5)


def test_volumes_along_a_field_of_the_path(pipeline, tmp_path):
    """The slices are in the order of their numbers, and the files list the two wells in turn."""
    wells, psf = np.abs(noise(1, (2, 11, 6, 7))), lopsided_psf(2, (4, 3, 3))
    for well, depth in np.ndindex(2, 11):
        write(tmp_path / f"in/{depth}_{well}.tif", wells[well, depth])
    write(tmp_path / "psf.tif", psf)
    text = load("psf") + load("slices", "in/{depth}_{well}.tif")
    text += step("r", "deconvolve", psf="psf", over="depth", iterations=3)
    pipeline(text + save("r", "out/{stem}.tif"))
    for well in range(2):
        result = np.array([read(tmp_path / f"out/{depth}_{well}.tif") for depth in range(11)])
        assert_deconvolved(result, wells[well], psf, iterations=3)


def test_files_of_different_sizes_are_volumes_and_a_bad_one_is_left_out(pipeline, tmp_path, device):
    volumes = {"a": np.abs(noise(1, (7, 5, 40))), "c": np.abs(noise(2, (2, 37, 3)))}
    for name, volume in volumes.items():
        write(tmp_path / f"in/{name}.tif", volume)
    (tmp_path / "in/b.tif").write_bytes(b"II*\0 cut short")
    text = load("files", "in") + step("r", "deconvolve", sigma=0.3, over="file", iterations=3)
    assert "b.tif" in pipeline(text + save("r", "out/{stem}.tif"), "-k", *device, code=3).stderr
    assert files_in(tmp_path / "out") == ["a.tif", "c.tif"]
    for name, volume in volumes.items():
        result = np.array(read_pages(tmp_path / f"out/{name}.tif"))
        assert_deconvolved(result, volume, gaussian_psf(0.3, 0.3, 0.3), iterations=3)


def test_a_psf_larger_than_the_image(pipeline, tmp_path, device):
    """ndimage misplaces such borders, so NumPy pads."""
    image, psf = np.abs(noise(1, (2, 3, 5))) + 1, lopsided_psf(2, (7, 11, 13))
    margins, weights = [(3, 3), (5, 5), (6, 6)], psf / psf.sum(dtype=np.float64)
    ratio = image / signal.convolve(np.pad(image, margins, "symmetric"), weights, "valid")
    exact = image * signal.correlate(np.pad(ratio, margins, "symmetric"), weights, "valid")
    result = deconvolve_files(pipeline, tmp_path, image, psf, *device, over="all", iterations=1)
    assert_within(result, exact, 1e-5 * exact.max())


def test_each_channel_of_a_frame_may_have_its_own_psf(pipeline, tmp_path):
    image, psf = np.abs(noise(1, (12, 14, 3))), lopsided_psf(2, (3, 3, 3))
    write(tmp_path / "image.tif", image, channels=True)
    write(tmp_path / "psf.tif", psf, channels=True)
    text = load("psf") + load("image") + step("r", "deconvolve", psf="psf") + save("r")
    pipeline(text)
    for channel in range(3):
        result = read(tmp_path / "out/r.tif")[..., channel]
        assert_deconvolved(result, image[..., channel], psf[..., channel])
    write(tmp_path / "psf.tif", psf[..., :2], channels=True)
    assert "the PSF must have one channel" in pipeline(text, code=3).stderr


def test_a_psf_pairs_with_frames_but_serves_all_volumes(pipeline, tmp_path):
    image, psf = np.abs(noise(1, (2, 8, 9))), lopsided_psf(2, (2, 3, 3))
    text = load("psf") + load("image") + step("r", "deconvolve", psf="psf")
    for axes in ("ZYX", "CYX"):
        for name, pages in (("image", image), ("psf", psf)):
            tifffile.imwrite(tmp_path / f"{name}.tif", pages, imagej=True, metadata={"axes": axes})
        assert ("add over = z" in pipeline(text + save("r")).stderr) == (axes == "ZYX")
        for result, frame, own in zip(read_pages(tmp_path / "out/r.tif"), image, psf, strict=True):
            assert_deconvolved(result, frame, own)
    text += "over = channel\n" + save("r")
    assert "psf.tif page 1 are different channels" in pipeline(text, code=3).stderr


def test_zeros_and_rounding_noise_make_no_nan_and_no_spike(results, device):
    """The far tails of noiseless stars lie below the rounding error of the FFT."""
    rows, columns = np.mgrid[:90, :110]
    tails = np.float32(6e4 * np.exp(-((rows - 30) ** 2 + (columns - 40) ** 2) / 60))
    sparse = np.zeros((60, 70), np.float32)
    sparse[[0, 20, 21, 50], [0, 30, 30, 60]] = 65535, 1, 3, 0.01
    images = [
        tails,
        sparse,
        sparse * 0,
        -tails,
        tails * np.float32(1e33),
        tails * np.float32(1e-30),
    ]
    made = results([("deconvolve", image, {"sigma": 1}) for image in images], *device)
    for index, (result, image) in enumerate(zip(made, images, strict=True)):
        assert_deconvolved(result, image, gaussian_psf(1, 1), f"image {index}")
        assert (result >= 0).all()
        assert not result[image <= 0].any()


def test_a_psf_may_dip_below_zero(pipeline, tmp_path):
    image, psf = np.abs(noise(1, (20, 21))) + 20, gaussian_psf(1, 1) - 0.001
    assert_deconvolved(deconvolve_files(pipeline, tmp_path, image, psf), image, psf)


def test_holes_stay_where_they_are_and_cast_no_shadow(pipeline, tmp_path, device):
    for shape, keys in (((30, 40), {}), ((5, 30, 40), {"over": "all"})):
        image = np.full(shape, 500, np.float32)
        image[..., 0, 0] = image[..., 10:25, 10:25] = np.nan
        image.flat[77] = np.inf
        psf = gaussian_psf(*[1] * len(shape))
        result = deconvolve_files(pipeline, tmp_path, image, psf, *device, **keys)
        assert_within(result, image, 0.05)
    assert np.isnan(deconvolve_files(pipeline, tmp_path, [[np.nan] * 3], [[1, 1]], *device)).all()


def test_a_hole_changes_little_beyond_its_neighbours(pipeline, tmp_path):
    psf = gaussian_psf(1, 1)
    image = ndimage.convolve(np.abs(noise(1, (50, 50))) + 5, psf)
    exact = richardson_lucy(image, psf)
    image[10, 10] = exact[10, 10] = np.nan
    result = deconvolve_files(pipeline, tmp_path, image, psf)
    assert_within(result, exact, 0.1 * np.nanmax(exact))
    assert_within(result[25:], exact[25:], 1e-4 * np.nanmax(exact))


@pytest.mark.parametrize(
    ("psf", "cause"),
    [([[0, 0]], "sums to 0"), ([[1, -1]], "sums to 0"), ([[1, np.nan]], "has a NaN or Inf")],
)
def test_a_bad_psf_is_refused(pipeline, tmp_path, psf, cause):
    message = deconvolve_files(pipeline, tmp_path, noise(1, (4, 4)), psf, code=3)
    assert cause in message
    assert "image.tif" in message
    assert not (tmp_path / "out/r.tif").exists()


@pytest.mark.parametrize(
    ("keys", "cause"),
    [
        ({}, "needs psf or sigma"),
        ({"sigma": 1, "psf": "image"}, "not both"),
        ({"sigma": "1x1x1"}, "over = z"),
        ({"sigma": "1x1", "over": "all"}, "SXxSYxSZ"),
        ({"sigma": "1x1x1x1"}, "sigma"),
        ({"sigma": "1x"}, "sigma"),
        ({"sigma": "1x-1"}, "sigma"),
        ({"sigma": 1, "border": "valid"}, "border"),
        ({"sigma": 1, "iterations": 0}, "iterations"),
    ],
)
def test_bad_keys_are_refused(pipeline, keys, cause):
    text = load("image") + step("r", "deconvolve", **keys) + save("r")
    assert cause in pipeline(text, code=2).stderr


def test_a_volume_past_the_memory_says_what_would_do(pipeline, tmp_path):
    image, psf = np.ones((40, 128, 128)), np.ones((3, 3, 3))
    keys = {"over": "all", "iterations": 1}
    message = deconvolve_files(pipeline, tmp_path, image, psf, "--memory", "4M", code=4, **keys)
    enough = message.split("--memory")[-1].split()[0].rstrip(",;.")
    result = deconvolve_files(pipeline, tmp_path, image, psf, "--memory", enough, **keys)
    assert_within(result, image, 1e-5)


def test_auto_waits_for_the_gpu_and_a_signal_stops_the_rounds(pipeline, tmp_path):
    """All these rounds would take many minutes, and only the pretend GPU raises the signal."""
    write(tmp_path / "image.tif", np.ones((16, 64, 64)))
    keys = {"sigma": 1, "over": "all", "iterations": 100000}
    text = load("image") + step("r", "deconvolve", **keys) + save("r")
    rig = {"fault": f"launch:60:{SIGTERM}", "env": {"RIG_GPU_DELAY_MS": "200"}}
    pipeline(text, "--device=auto", code=-SIGTERM, timeout=60, **rig)
    assert files_in(tmp_path / "out") == []


def test_a_changed_slice_or_psf_remakes_the_whole_volume(pipeline, tmp_path):
    for z in range(3):
        write(tmp_path / f"slices/{z}.tif", np.abs(noise(z, (6, 7))))
        write(tmp_path / f"psf/{z}.tif", lopsided_psf(z, (3, 3)))
    text = load("psf", "psf") + load("slices", "slices")
    text += step("r", "deconvolve", psf="psf", over="all") + save("r", "${out}/{stem}.tif")
    pipeline(text, "out=resumed", "--resume")
    for changed, shape in (("slices/2.tif", (6, 7)), ("psf/2.tif", (3, 3))):
        write(tmp_path / changed, lopsided_psf(7, shape), np.float64)
        pipeline(text, "out=resumed", "--resume")
        pipeline(text, "out=fresh")
        assert file_hashes(tmp_path / "resumed") == file_hashes(tmp_path / "fresh")
    for shard in ("1/2", "2/2"):
        pipeline(text, "out=shards", "--shard", shard)
    assert file_hashes(tmp_path / "shards") == file_hashes(tmp_path / "fresh")


@pytest.mark.parametrize("threads", ["-j1", "-j3"])
def test_the_released_bits(pipeline, tmp_path, device, threads):
    image, psf = noise(3, (9, 22, 530)) + 2, lopsided_psf(4, (4, 3, 3))
    keys = {"over": "all", "iterations": 3}
    volume = deconvolve_files(pipeline, tmp_path, image, psf, threads, *device, **keys)
    assert_deconvolved(volume, image, psf, iterations=3)
    assert pixel_hash(volume) == "8cc7e78f2af1a702"
