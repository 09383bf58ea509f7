"""crop, flip, transpose, rotate, bin, channel and merge, against NumPy."""

import json

import numpy as np
import pytest
import tifffile
from readers import gdalinfo, tool
from support import (
    assert_same,
    assert_within,
    boxcar,
    files_in,
    load,
    noise,
    pixel_hash,
    read,
    save,
    step,
    write,
    write_png,
)

TURNS = {
    "flip_x": ("flip", {}, np.fliplr),
    "flip_y": ("flip", {"axis": "y"}, np.flipud),
    "transposed": ("transpose", {}, lambda image: image.swapaxes(0, 1)),
    "by_90": ("rotate", {"angle": 90}, np.rot90),
    "by_180": ("rotate", {"angle": 180}, lambda image: np.rot90(image, 2)),
    "by_270": ("rotate", {"angle": 270}, lambda image: np.rot90(image, 3)),
}
WRITERS = {
    "plain": {},
    "big_endian": {"byteorder": ">"},
    "strips": {"compression": "zlib", "rowsperstrip": 7},
    "tiles": {"tile": (16, 32)},
    "zipped_tiles": {"tile": (32, 16), "compression": "zlib"},
}


def turns(source, path="out/{}.tif"):
    steps = ((name, step(name, op, source, **keys)) for name, (op, keys, _) in TURNS.items())
    return "".join(text + save(name, path.format(name)) for name, text in steps)


def crop(name, source, x, y, width, height):
    return step(name, "crop", source, x=x, y=y, width=width, height=height)


def block_sums(image, width, height):
    down, across = image.shape[0] // height, image.shape[1] // width
    blocks = image[: down * height, : across * width].astype(np.float64)
    return blocks.reshape(down, height, across, width, *image.shape[2:]).sum(axis=(1, 3))


def bytes_moved(pipeline, tmp_path, text, *options):
    pipeline(text, "--report", "report.json", *options)
    return json.loads((tmp_path / "report.json").read_text())["bytes"]


def test_turns_of_every_shape(pipeline, tmp_path, device):
    shapes = [(1, 1), (1, 9), (9, 1), (64, 128), (5, 7, 3), (301, 517), (2, 4099)]
    shapes += [tuple(sides) for sides in np.random.default_rng(1).integers(1, 150, (12, 2))]
    images = [noise(seed, shape) for seed, shape in enumerate(shapes)]
    images[3][5, :4] = np.nan, np.inf, -0.0, 1e-42
    for n, image in enumerate(images):
        write(tmp_path / f"in/{n}.tif", image, channels=image.ndim == 3)
    pipeline(load("a", "in") + turns("a", "out/{}/{{stem}}.tif"), *device)
    for name, (_, _, turn) in TURNS.items():
        for n, image in enumerate(images):
            result = read(tmp_path / f"out/{name}/{n}.tif")
            assert (result.shape, result.tobytes()) == (turn(image).shape, turn(image).tobytes())


@pytest.mark.parametrize(("shape", "memory"), [((1500, 2100), "4M"), ((70001, 3), "200M")])
def test_frames_past_memory_or_a_texture(pipeline, tmp_path, device, shape, memory):
    image = noise(1, shape)
    write(tmp_path / "a.tif", image)
    text = load("a") + step("b", "add", "a, 1") + turns("b") + crop("c", "b", 1, 9, 2, 999)
    text += save("c") + step("d", "bin", "by_90", size="5x3") + save("d")
    pipeline(text, "--memory", memory, "--scratch", ".", *device)
    for name, (_, _, turn) in TURNS.items():
        assert_same(read(tmp_path / f"out/{name}.tif"), turn(image + 1), name)
    assert_same(read(tmp_path / "out/c.tif"), image[9:1008, 1:3] + 1)
    assert_same(read(tmp_path / "out/d.tif"), block_sums(np.rot90(image + 1), 5, 3) / 15)


def test_far_apart_rows_of_one_image_meet_in_little_memory(pipeline, tmp_path, device):
    image = np.round(noise(1, (4000, 600)) * 100)
    write(tmp_path / "a.tif", image)
    text = load("a") + step("up", "flip", axis="y") + step("odd", "subtract", "a, up") + save("odd")
    text += step("smooth", "boxcar", "a", size=3, normalize=False)
    text += crop("top", "smooth", 0, 0, 300, 2000) + crop("end", "smooth", 299, 2000, 300, 2000)
    text += step("small", "bin", "a", size=2, method="sum")
    text += step("all", "add", "top, end, small") + save("all")
    pipeline(text, "--memory", "2M", "--scratch", ".", *device)
    smooth = boxcar(image, (3, 3), normalize=False)
    total = smooth[:2000, :300] + smooth[2000:, 299:599] + block_sums(image, 2, 2)
    assert_same(read(tmp_path / "out/odd.tif"), image - image[::-1])
    assert_same(read(tmp_path / "out/all.tif"), total)


def test_in_place_and_between_reductions(pipeline, tmp_path, device):
    frames = np.round(noise(1, (4, 90, 70)) * 100)
    tifffile.imwrite(tmp_path / "a.tif", frames, compression="zlib", photometric="minisblack")
    text = load("a") + step("turn", "rotate", angle=270, out="a") + crop("b", "a", 3, 5, 41, 60)
    text += step("up", "flip", axis="y", out="b") + step("c", "stack", method="median")
    pipeline(text + step("d", "transpose") + save("d"), *device)
    expected = np.median(np.rot90(frames, 3, (1, 2))[:, 5:65, 3:44][:, ::-1], axis=0).T
    assert_same(read(tmp_path / "out/d.tif"), expected)


def test_crops_of_every_kind_of_file(pipeline, tmp_path, device):
    boxes = [(0, 0, 1, 1), (4999, 69, 1, 1), (0, 0, 5000, 70), (17, 15, 333, 50), (64, 3, 64, 9)]
    grey = (np.abs(noise(1, (70, 5000))) * 1000).astype(np.uint16)
    images = {"float": noise(2, (70, 5000)), "grey": grey, "rgb": np.dstack([grey, ~grey, grey])}
    (tmp_path / "in").mkdir()
    for kind, options in WRITERS.items():
        for name, image in images.items():
            tifffile.imwrite(tmp_path / f"in/{name}-{kind}.tif", image, **options)
        planes = {"planarconfig": "separate", "photometric": "rgb", **options}
        tifffile.imwrite(
            tmp_path / f"in/rgb-{kind}2.tif", images["rgb"].transpose(2, 0, 1), **planes
        )
    text = load("a", "in")
    for n, box in enumerate(boxes):
        text += crop(f"c{n}", "a", *box) + save(f"c{n}", f"out/{n}/{{stem}}.tif")
    pipeline(text, *device)
    for name in files_in(tmp_path / "in"):
        for n, (x, y, width, height) in enumerate(boxes):
            expected = images[name.split("-")[0]][y : y + height, x : x + width]
            assert_same(read(tmp_path / f"out/{n}/{name}"), expected, f"{name} {n}")


def test_a_crop_reads_only_its_own_samples(pipeline, tmp_path):
    write(tmp_path / "a.tif", noise(1, (200, 4000)))
    text = load("a") + crop("b", "a", 1001, 50, 30, 20) + save("b")
    assert bytes_moved(pipeline, tmp_path, text) == 2 * 30 * 20 * 4


@pytest.mark.parametrize("then", ["flip", "stack"])
def test_a_crop_decodes_only_its_own_tiles(pipeline, tmp_path, then):
    image = noise(1, (768, 1280))
    tifffile.imwrite(tmp_path / "a.tif", image, tile=(256, 256), compression="zlib")
    with tifffile.TiffFile(tmp_path / "a.tif") as tiff:
        offsets = list(tiff.pages[0].dataoffsets)
    with (tmp_path / "a.tif").open("r+b") as file:
        for at in offsets[:6] + offsets[8:]:
            file.seek(at)
            file.write(bytes(16))
    keys = {"axis": "y"} if then == "flip" else {"method": "max"}
    rest = step("c", then, **keys) + save("c")
    pipeline(load("a", "a*.tif") + crop("b", "a", 300, 260, 468, 200) + rest, "-j", 4)
    assert_same(
        read(tmp_path / "out/c.tif"), image[260:460, 300:768][:: -1 if "axis" in keys else 1]
    )
    pipeline(load("a", "a*.tif") + crop("b", "a", 300, 260, 469, 200) + rest, code=3)


@pytest.mark.parametrize("turn", ["flip_y", "by_180", "transposed"])
def test_a_png_is_decoded_once(pipeline, tmp_path, turn):
    image = (np.abs(noise(1, (1200, 900))) * 8).astype(np.uint8)
    write_png(tmp_path / "a.png", image)
    op, keys, expected = TURNS[turn]
    text = load("a", "a.png") + step("b", "add", "a, 1") + step("c", op, **keys) + save("c")
    (only,) = json.loads(pipeline(text, "--json", "-j", 1, command="plan").stdout)["passes"]
    assert [stage["steps"][-1]["kernel"] for stage in only["stages"]] == ["keep", "write"]
    assert bytes_moved(pipeline, tmp_path, text, "--memory", "2M") == 5 * image.size
    assert_same(read(tmp_path / "out/c.tif"), expected(image) + 1.0)


def test_bins(pipeline, tmp_path, device):
    sizes = [(1, 1), (2, 2), (3, 3), (4, 4), (2, 5), (7, 1), (1, 6), (64, 33), (1100, 131)]
    image = noise(1, (131, 1100))
    counts = np.round(np.abs(image) * 4)
    spotted = image + 1000
    spotted[[7, 70, 130], [9, 500, 1099]] = np.nan, np.inf, -np.inf
    flat = np.full(image.shape, 0.1, np.float32)
    write(tmp_path / "a.tif", np.dstack([image, counts, spotted, flat]), channels=True)
    text = load("a")
    for width, height in sizes:
        for method in ("mean", "sum"):
            name = f"{method}{width}x{height}"
            text += step(name, "bin", "a", size=f"{width}x{height}", method=method) + save(name)
    pipeline(text, *device)
    results = []
    for width, height in sizes:
        sums, means = (read(tmp_path / f"out/{m}{width}x{height}.tif") for m in ("sum", "mean"))
        with np.errstate(invalid="ignore"):
            exact = block_sums(np.dstack([image, counts, spotted, flat]), width, height)
        assert_within(sums, exact, 2**-24 * np.abs(exact))
        assert_within(means, exact / (width * height), 2**-24 * np.abs(exact) / (width * height))
        assert_same(sums[..., 1], exact[..., 1])
        assert (means[..., 3] == flat[0, 0]).all()
        results += [sums, means]
    assert pixel_hash(results) == "8866f385810d4616"


def test_bands_of_a_binned_frame_stay_small(pipeline, tmp_path):
    write(tmp_path / "a.tif", np.zeros((4096, 1024)), np.uint8)
    text = load("a") + step("b", "bin", size=16) + save("b")
    plan = json.loads(pipeline(text, "--json", command="plan").stdout)
    assert plan["passes"][0]["stages"][0]["band_rows"] == 4


def test_channels_are_picked_and_merged(pipeline, tmp_path, device):
    colour, frames = noise(1, (20, 33, 3)), noise(2, (2, 20, 33))
    write(tmp_path / "rgb.tif", colour, channels=True)
    write(tmp_path / "a.tif", frames)
    text = load("rgb") + load("a") + step("blue", "channel", "rgb", index=2) + save("blue")
    text += step("pair", "merge", "blue, a") + step("few", "merge", "rgb, pair, rgb")
    text += step("many", "merge", ", ".join(["few", "a", "blue"] * 25))
    text += save("many", "out/{index}.tif") + step("one", "channel", "many", index=244)
    pipeline(text + save("one"), *device)
    assert_same(read(tmp_path / "out/blue.tif"), colour[..., 2])
    assert_same(tifffile.imread(tmp_path / "out/one.tif"), frames)
    for n, frame in enumerate(frames):
        expected = np.dstack([colour, colour[..., 2], frame, colour, frame, colour[..., 2]] * 25)
        assert_same(read(tmp_path / f"out/{n}.tif"), expected)


def test_the_most_channels(pipeline, tmp_path):
    write(tmp_path / "a.tif", noise(1, (2, 3, 2)), channels=True)
    text = load("a") + step("b", "merge", ",".join("a" * 2048))
    pipeline(text + save("b"))
    assert_same(read(tmp_path / "out/b.tif"), np.tile(noise(1, (2, 3, 2)), 2048))
    done = pipeline(text + step("c", "merge", "a, b") + save("c"), code=3)
    assert "more than 4096 channels" in done.stderr


@pytest.mark.parametrize(
    ("text", "code", "cause"),
    [
        (crop("b", "a", 1, 0, 7, 6), 3, "(a.tif, 7x6): 7x6 at x 1, y 0 reaches outside"),
        (crop("b", "a", 0, 6, 1, 1), 3, "(a.tif, 7x6): 1x1 at x 0, y 6 reaches outside"),
        (crop("b", "a", -1, 0, 1, 1), 2, "x"),
        (crop("b", "a", 0, 0, 0, 1), 2, "width"),
        (step("b", "bin", size=7), 3, "(a.tif, 7x6): it is smaller than one block"),
        (step("b", "channel", index=1), 3, "(a.tif, 7x6): it has no channel of that index"),
        (step("t", "transpose") + step("b", "merge", "a, t"), 3, "6x7) does not fit"),
    ],
)
def test_refusals(pipeline, tmp_path, text, code, cause):
    write(tmp_path / "a.tif", np.ones((6, 7)))
    assert cause in pipeline(load("a") + text + save("b"), code=code).stderr
    assert not (tmp_path / "out").exists()


def test_a_frame_too_tall_to_turn(pipeline, tmp_path):
    write(tmp_path / "a.tif", np.ones((500001, 1)), np.uint8)
    assert "500000 wide" in pipeline(load("a") + step("b", "transpose") + save("b"), code=3).stderr


@pytest.mark.parametrize("good", [True, False])
def test_keep_going_past_files_that_are_bad_or_do_not_fit(pipeline, tmp_path, device, good):
    image = np.round(noise(1, (20, 30, 2)) * 100)
    write(tmp_path / "in/1.tif", np.ones((4, 4, 2)), channels=True)
    write(tmp_path / "in/2.tif", np.ones((20, 30)))
    (tmp_path / "in/0.tif").write_text("no image")
    if good:
        write(tmp_path / "in/3.tif", image, channels=True)
    text = load("a", "in") + crop("b", "a", 2, 1, 24, 18) + step("c", "rotate", angle=90)
    text += step("d", "flip", axis="y") + step("e", "bin", size=3, method="sum")
    text += step("f", "channel", index=1) + step("g", "merge", "f, e") + save("g", "out/{stem}.tif")
    done = pipeline(text, "-k", *device, code=3)
    assert all(f"{n}.tif" in done.stderr for n in range(3))
    assert files_in(tmp_path / "out") == ["3.tif"] * good
    if good:
        sums = block_sums(np.rot90(image[1:19, 2:26])[::-1], 3, 3)
        assert_same(read(tmp_path / "out/3.tif"), sums[..., [1, 0, 1]])


def test_pixels_keep_their_place_on_the_map(pipeline, tmp_path):
    """Each pixel holds the map position of its centre, which a block's mean keeps true."""

    y, x = np.mgrid[:30, :40] + 0.5
    write(tmp_path / "plain.tif", np.dstack([1000 + 2 * x, 500 - 3 * y]), channels=True)
    grid = ("-a_srs", "EPSG:32633", "-a_ullr", 1000, 500, 1080, 410)
    tool("gdal_translate", "-q", *grid, tmp_path / "plain.tif", tmp_path / "a.tif")
    text = load("a") + turns("a") + crop("part", "by_90", 3, 5, 20, 17) + save("part")
    text += step("small", "bin", "part", size="3x2") + save("small")
    text += step("east", "channel", index=0) + step("north", "channel", "small", index=1)
    done = pipeline(text + step("both", "merge", "east, north") + save("both"))
    assert "warning" not in done.stderr
    for name in [*TURNS, "part", "small", "both"]:
        x0, xx, xy, y0, yx, yy = gdalinfo(tmp_path / f"out/{name}.tif")["geoTransform"]
        result = read(tmp_path / f"out/{name}.tif")
        y, x = np.mgrid[: result.shape[0], : result.shape[1]] + 0.5
        assert_same(result, np.dstack([x0 + xx * x + xy * y, y0 + yx * x + yy * y]), name)


def test_pixel_size_follows(pipeline, tmp_path):
    tifffile.imwrite(tmp_path / "a.tif", noise(1, (8, 8)), resolution=(100, 60))
    pipeline(load("a") + step("b", "rotate", angle=90) + step("c", "bin", size="2x4") + save("c"))
    with tifffile.TiffFile(tmp_path / "out/c.tif") as tiff:
        assert tiff.pages[0].resolution == (30, 25)
