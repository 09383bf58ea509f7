"""Writes the sample images, and what each pipeline in pipelines/ should make of them.

The inputs imitate a small camera. The references come from NumPy, SciPy and Astropy in
float64, rounded once; gpuimg has no part in them. Run it with `make testdata`.
"""

import csv
from pathlib import Path
from typing import Any

import numpy as np
import PIL.Image
import tifffile
from astropy.stats import sigma_clip
from dem import make_dem
from numpy.typing import NDArray
from scipy import ndimage

HERE = Path(__file__).resolve().parent
HEIGHT, WIDTH = 93, 131
FRAME_COUNT, CALIBRATION_COUNT = 6, 3
BIAS, READ_NOISE, FLAT_LEVEL = 100, 4, 3000
NODATA = -9999
GDAL_NODATA_TAG = 42113

Image = NDArray[np.float64]
Counts = NDArray[np.uint16]


def write(name: str, pixels: NDArray[Any], **options: Any) -> None:
    path = HERE / name
    path.parent.mkdir(parents=True, exist_ok=True)
    tifffile.imwrite(path, pixels, photometric="minisblack", metadata=None, **options)


def write_expected(name: str, pixels: Image) -> None:
    write(f"expected/{name}", pixels.astype(np.float32), compression="zlib")


def spot(x: float, y: float, sigma: float) -> Image:
    rows, columns = np.mgrid[:HEIGHT, :WIDTH]
    return np.asarray(np.exp(-((columns - x) ** 2 + (rows - y) ** 2) / (2 * sigma**2)))


class Camera:
    """A sensor with vignetting, a speck of dust, striped bias, hot pixels and noise."""

    def __init__(self, rng: np.random.Generator) -> None:
        self.rng = rng
        self.gain = spot(60, 50, 110) * (1 - 0.3 * spot(95, 25, 4))
        self.gain *= rng.normal(1, 0.01, (HEIGHT, WIDTH))
        self.dark = BIAS + np.tile(rng.normal(0, 2, WIDTH), (HEIGHT, 1))
        self.dark[rng.integers(HEIGHT, size=9), rng.integers(WIDTH, size=9)] += 2500

    def expose(self, light: Image | float) -> Counts:
        counts = self.rng.poisson(light * self.gain) + self.rng.normal(self.dark, READ_NOISE)
        return np.asarray(np.rint(counts), np.uint16)


def nuclei(rng: np.random.Generator) -> Image:
    light = np.full((HEIGHT, WIDTH), 40.0)
    for _ in range(22):
        blob = spot(rng.uniform(0, WIDTH), rng.uniform(0, HEIGHT), rng.uniform(2, 5))
        light += rng.uniform(150, 700) * np.tanh(3 * blob)
    return light


def terrain(rng: np.random.Generator) -> Image:
    """Heights in metres, with a lake and scattered drop-outs as NaN."""
    hills = ndimage.gaussian_filter(rng.normal(size=(HEIGHT, WIDTH)), 9)
    heights = 800 + 4000 * hills + rng.normal(0, 2, hills.shape)
    heights[(spot(40, 60, 8) > 0.5) | (rng.random(hills.shape) < 0.01)] = np.nan
    return np.asarray(heights.astype(np.float32), np.float64)


def boxcar(image: NDArray[Any], width: int, height: int, mode: str = "nearest") -> Image:
    window = np.ones((height, width)) / (width * height)
    return np.asarray(ndimage.correlate(image.astype(np.float64), window, mode=mode))


def boxcar_round_holes(image: Image, size: int) -> Image:
    holes = np.isnan(image)
    sums = boxcar(np.where(holes, 0, image), size, size, "constant")
    used = boxcar(~holes, size, size, "constant")
    return sums / np.where(holes, np.nan, used)


def make_sky(rng: np.random.Generator, camera: Camera) -> Counts:
    """Nine exposures of stars under a rising glow, with cosmic rays and one satellite trail."""
    places = rng.uniform((0, 0), (WIDTH, HEIGHT), (30, 2))
    stars = sum(rng.pareto(1.5) * 300 * spot(x, y, 1.2) for x, y in places)
    frames = np.array([camera.expose(stars + 50 + 4 * index) for index in range(9)])
    frames[rng.random(frames.shape) < 0.001] = 20000
    frames[4, np.arange(WIDTH) // 2, np.arange(WIDTH)] += 900
    for index, frame in enumerate(frames):
        write(f"sky/sky_{index}.tif", frame, compression="zlib")
    return frames


def write_stats(name: str, frames: Image) -> None:
    with (HERE / "expected" / name).open("w", newline="") as file:
        table = csv.writer(file, lineterminator="\n")
        statistics = (np.min, np.max, np.mean, np.std, np.sum, np.median)
        heads = ["index", "file", "page", "channel", "width", "height", "count", "nan_count"]
        table.writerow([*heads, "min", "max", "mean", "std", "sum", "median"])
        for index, frame in enumerate(frames):
            start = [index, f"sky/sky_{index}.tif", 0, 0, WIDTH, HEIGHT, frame.size, 0]
            table.writerow([*start, *(statistic(frame) for statistic in statistics)])


def expect_of_sky(frames: Image) -> None:
    level = frames - np.median(frames, axis=(1, 2), keepdims=True)
    kept = sigma_clip(level, stdfunc="mad_std", axis=0)
    write_expected("astronomy_stack/stack.tif", kept.mean(axis=0).filled(np.nan))
    write_expected("astronomy_stack/rejected.tif", kept.mask.sum(axis=0))
    write_stats("astronomy_stack/lights.csv", frames)
    backgrounds = [np.median(frames[max(i - 2, 0) : i + 3], axis=0) for i in range(len(frames))]
    write_expected("rolling_background/changes.tif", frames - backgrounds)


def make_hyperstack(rng: np.random.Generator, camera: Camera) -> None:
    """Three slices through two stains, sharpest in the middle."""
    stains = nuclei(rng), nuclei(rng)
    pages = np.array(
        [
            [camera.expose(ndimage.gaussian_filter(stain, blur)) for stain in stains]
            for blur in (3, 0, 2)
        ]
    )
    imagej: dict[str, Any] = {"imagej": True, "resolution": (4, 4), "compression": "zlib"}
    tifffile.imwrite(
        HERE / "hyperstack.tif", pages, **imagej, metadata={"axes": "ZCYX", "unit": "um"}
    )
    path = HERE / "expected/max_projection/hyperstack.tif"
    path.parent.mkdir(exist_ok=True)
    tifffile.imwrite(path, pages.max(axis=0), **imagej, metadata={"axes": "CYX", "unit": "um"})


def despeckle_bright(frame: Image, threshold: float) -> Image:
    median = ndimage.median_filter(frame, 3, mode="nearest")
    return np.where(frame - median > threshold, median, frame)


def preview(frame: Image) -> NDArray[np.uint8]:
    half = frame[: HEIGHT // 2 * 2, : WIDTH // 2 * 2].reshape(HEIGHT // 2, 2, -1, 2).mean((1, 3))
    low, high = np.percentile(half, (1, 99))
    return np.asarray(np.rint(np.clip((half - low) / (high - low), 0, 1) * 255), np.uint8)


def expect_of_filters(frames: Image) -> None:
    (HERE / "expected/previews").mkdir(exist_ok=True)
    for index, frame in enumerate(frames):
        name = f"frame_{index}"
        clean = despeckle_bright(frame, 400)
        write(f"expected/hot_pixels/{name}.tif", clean.astype(np.uint16), compression="zlib")
        write_expected(f"top_hat/{name}.tif", ndimage.white_tophat(frame, 31, mode="nearest"))
        blurred = ndimage.gaussian_filter(frame, 2, mode="nearest")
        write_expected(f"unsharp_mask/{name}.tif", frame + 1.5 * (frame - blurred))
        PIL.Image.fromarray(preview(frame)).save(HERE / f"expected/previews/{name}.png")


def main() -> None:
    rng = np.random.default_rng(1)
    camera, scene, heights = Camera(rng), nuclei(rng), terrain(rng)
    frames = [camera.expose(scene * 0.95**index) for index in range(FRAME_COUNT)]
    start = camera.expose(scene).astype(np.float32)

    for index, frame in enumerate(frames):
        write(f"frames/frame_{index}.tif", frame)
    pairs = [(camera.expose(0), camera.expose(FLAT_LEVEL)) for _ in range(CALIBRATION_COUNT)]
    darks, flats = np.array(pairs).swapaxes(0, 1)
    for index in range(CALIBRATION_COUNT):
        write(f"darks/dark_{index}.tif", darks[index])
        write(f"flats/flat_{index}.tif", flats[index])
    write("start.tif", start)
    nodata_tag = (GDAL_NODATA_TAG, "s", 0, str(NODATA))
    stored_heights = np.nan_to_num(heights, nan=NODATA).astype(np.float32)
    write("terrain.tif", stored_heights, extratags=[nodata_tag])

    for index, frame in enumerate(frames):
        write_expected(f"smooth/frame_{index}.tif", boxcar(frame, 5, 5))
    total = start + (np.array(frames, np.float64) - BIAS).sum(axis=0)
    write_expected("running_total/total.tif", boxcar(boxcar(total, 3, 3), 5, 3, "mirror"))
    write_expected("smooth_terrain/terrain.tif", boxcar_round_holes(heights, 7))
    write(
        "expected/add_to_total/total.tif",
        start + darks.sum(axis=0, dtype=np.float64),
        compression="zlib",
    )
    dark = darks.mean(axis=0).astype(np.float32).astype(np.float64)  # as between any two steps
    for index, frame in enumerate(frames):
        transmission = (frame - dark) / np.maximum(np.median(flats, axis=0) - dark, 1)
        with np.errstate(invalid="ignore", divide="ignore"):
            write_expected(f"tomography/frame_{index}.tif", -np.log(transmission))
    expect_of_filters(np.array(frames, np.float64))
    expect_of_sky(make_sky(rng, camera).astype(np.float64))
    make_hyperstack(rng, camera)
    make_dem()


if __name__ == "__main__":
    main()
