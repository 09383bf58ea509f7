"""FITS in and out, against Astropy and fitsverify."""

import gzip
import shutil
import subprocess
import warnings

import numpy as np
import pytest
import tifffile
from support import assert_same, file_hashes, load, read, read_pages, save, step, write

fits = pytest.importorskip("astropy.io.fits")
wcs = pytest.importorskip("astropy.wcs")

TYPES = ("uint8", "int8", "int16", "uint16", "int32", "uint32", "int64", "uint64", "f4", "f8")
SAVED_TYPES = ("uint8", "int16", "uint16", "int32", "uint32", "float32", "float64")
SKY = {"CTYPE1": "RA---TAN", "CTYPE2": "DEC--TAN", "CRVAL1": 83.6, "CRVAL2": 22.0}
CENTRE = {"CRPIX1": 31.25, "CRPIX2": 17.5}
SCALE = {"CDELT1": -3e-4, "CDELT2": 4e-4}
MATRIX = {"CD1_1": -3e-4, "CD1_2": 1e-4, "CD2_1": 0.5e-4, "CD2_2": 4e-4}
SIP = {
    **{"CTYPE1": "RA---TAN-SIP", "CTYPE2": "DEC--TAN-SIP", "A_ORDER": 3, "B_ORDER": 2},
    **{"A_2_0": 2e-3, "A_1_1": -1e-3, "A_1_2": 3e-5, "B_0_2": 1.5e-3, "B_1_1": 7e-4},
}
SYSTEMS = {
    "cdelt": SKY | CENTRE | SCALE,
    "crota": SKY | CENTRE | SCALE | {"CROTA2": 27.0},
    "pc": SKY | CENTRE | SCALE | {"PC1_2": 0.3, "PC2_1": -0.2},
    "cd": SKY | CENTRE | MATRIX,
    "sip": SKY | CENTRE | MATRIX | SIP,
}
MOVES = [
    ("crop", {"x": 5, "y": 3, "width": 50, "height": 41}),
    ("bin", {"size": "2x3"}),
    ("flip", {"axis": "x"}),
    ("flip", {"axis": "y"}),
    ("transpose", {}),
    ("shift", {"dx": 2.5, "dy": -1.25}),
    ("shift", {"dx": 2.5, "dy": -1.25, "filter": "nearest"}),
    ("rotate", {"angle": 90}),
    ("rotate", {"angle": 33}),
    ("resize", {"width": 120, "height": 72, "filter": "linear"}),
    # Linear interpolation at this scale would itself move the centroid.
    ("warp", {"matrix": "0.9 0.1 2 / -0.05 1.1 1", "filter": "lanczos"}),
]


def put(path, pixels, **cards):
    path.parent.mkdir(exist_ok=True)
    fits.PrimaryHDU(pixels, fits.Header(list(cards.items()))).writeto(path)


def samples(seed, shape, dtype):
    rng = np.random.default_rng(seed)
    if np.dtype(dtype).kind == "f":
        return rng.normal(0, 1e3, shape).astype(dtype)
    info = np.iinfo(dtype)
    return rng.integers(info.min, info.max, shape, dtype, endpoint=True) >> rng.integers(
        0, 7, shape
    ).astype(dtype)


def copy_all(pipeline, *options, **keys):
    return pipeline(load("a", "in/*", **keys) + save("a", "out/{stem}.tif"), *options)


def verify(*paths):
    for path in paths:
        with fits.open(path) as file:
            file.verify("exception")
    if shutil.which("fitsverify"):
        report = subprocess.run(["fitsverify", *paths], capture_output=True, text=True).stdout
        assert report.count("found 0 warning(s) and 0 error(s)") == len(paths), report


def test_every_type_plain_and_gzipped(pipeline, tmp_path, device):
    cubes = {name: samples(n, (2, 19, 23), name) for n, name in enumerate(TYPES)}
    for name, cube in cubes.items():
        put(tmp_path / f"in/{name}.fits", cube)
        put(tmp_path / f"in/{name}_packed.fits.gz", cube)
    copy_all(pipeline, *device)
    for name, cube in cubes.items():
        for stem in (name, f"{name}_packed"):
            assert_same(np.array(read_pages(tmp_path / f"out/{stem}.tif")), cube.astype("f4"))


def test_scale_and_blank(pipeline, tmp_path):
    stored = samples(1, (9, 11), "int16")
    (tmp_path / "in").mkdir()
    for name, cards in {
        "scaled": {"BSCALE": 0.037, "BZERO": -12.5},
        "unsigned": {"BZERO": 32768},
    }.items():
        hdu = fits.PrimaryHDU(stored.copy())
        hdu.header.update(cards | {"BLANK": int(stored[2, 3])})
        hdu.writeto(tmp_path / f"in/{name}.fits")
    copy_all(pipeline)
    blanked = np.where(stored == stored[2, 3], np.nan, stored)
    assert_same(read(tmp_path / "out/scaled.tif"), (blanked * 0.037 - 12.5).astype("f4"))
    assert_same(read(tmp_path / "out/unsigned.tif"), (blanked + 32768).astype("f4"))


@pytest.mark.parametrize("threads", [1, 4])
def test_compressed_tiles(pipeline, tmp_path, threads):
    floats = samples(2, (3, 40, 50), "f4")
    floats[1, 2, 3] = np.nan
    exact = floats.copy()
    exact[0, 0, :3] = np.inf, -np.inf, 1e-42
    cases = {
        "rice": (samples(3, (3, 40, 50), "uint16"), {"compression_type": "RICE_1"}),
        "gzip": (
            samples(4, (40, 50), "int32"),
            {"compression_type": "GZIP_2", "tile_shape": (16, 16)},
        ),
        "hcompress": (samples(5, (40, 50), "int16"), {"compression_type": "HCOMPRESS_1"}),
        "plio": (samples(6, (40, 50), "uint8").astype("int16"), {"compression_type": "PLIO_1"}),
        "dithered": (floats, {"quantize_method": 1, "dither_seed": 5, "tile_shape": (2, 8, 50)}),
        "lossless": (exact, {"compression_type": "GZIP_1", "quantize_level": 0}),
    }
    (tmp_path / "in").mkdir()
    for name, (pixels, keys) in cases.items():
        fits.CompImageHDU(pixels, **keys).writeto(tmp_path / f"in/{name}.fits.fz")
    copy_all(pipeline, "-j", threads)
    for name, (pixels, _) in cases.items():
        expected = fits.getdata(tmp_path / f"in/{name}.fits.fz") if name == "dithered" else pixels
        found = np.array(read_pages(tmp_path / f"out/{name}.tif"))
        assert_same(found.reshape(pixels.shape), expected.astype("f4"))


def test_a_gzipped_cube_is_read_from_checkpoints_in_any_order(pipeline, tmp_path):
    cube = np.zeros((20, 1024, 1024), "f4")
    cube[:, ::100, 7] = samples(1, (20, 11), "f4")
    put(tmp_path / "cube.fits", cube)
    data = (tmp_path / "cube.fits").read_bytes()
    members = gzip.compress(data[:40_000_001], 1) + gzip.compress(data[40_000_001:], 1)
    (tmp_path / "cube.fits.gz").write_bytes(members)
    text = (
        load("a", "cube.fits.gz", frames="::-3")
        + step("b", "crop", x=7, y=0, width=1, height=1024)
        + save("b")
    )
    pipeline(text, "--memory", "32M")
    assert_same(np.array(read_pages(tmp_path / "out/b.tif")), cube[::-3, :, 7:8])


@pytest.fixture
def extensions(tmp_path):
    primary = fits.PrimaryHDU(header=fits.Header([("FILTER", "Ha"), ("EXPTIME", 1.0)]))
    table = fits.BinTableHDU.from_columns([fits.Column("a", "E", array=np.ones(900))])
    images = [
        fits.ImageHDU(np.full((2, 3), n, "i2"), name=name, ver=ver)
        for n, (name, ver) in enumerate([("SCI", 1), ("ERR", 1), ("SCI", 2)])
    ]
    images[1].header["EXPTIME"] = 30.0
    fits.HDUList([primary, table, *images]).writeto(tmp_path / "a.fits")


@pytest.mark.parametrize(("dataset", "value"), [(2, 0), ("err", 1), ("SCI,2", 2)])
def test_dataset_picks_an_hdu(pipeline, tmp_path, extensions, dataset, value):
    pipeline(load("a", "a.fits", dataset=dataset) + save("a", "out.fits"))
    verify(tmp_path / "out.fits")
    pixels, header = fits.getdata(tmp_path / "out.fits", header=True)
    assert (pixels == value).all()
    assert (header["FILTER"], header["EXPTIME"]) == ("Ha", 30 if value == 1 else 1)


@pytest.mark.parametrize("keys", [{}, {"dataset": "SCI"}, {"dataset": 1}])
def test_an_unclear_dataset_lists_the_choices(pipeline, extensions, keys):
    log = pipeline(load("a", "a.fits", **keys) + save("a"), code=3).stderr
    assert "2 (SCI), 3 (ERR), 4 (SCI)" in log


def test_outputs_of_every_type(pipeline, tmp_path):
    text = ""
    for n, name in enumerate(SAVED_TYPES):
        write(tmp_path / f"{name}.tif", samples(n, (3, 20, 31), name).astype("f4") / 2, "f4")
        text += load(name) + save(name, f"out/{name}.fits", type=name)
    pipeline(text, "-j1")
    verify(*sorted((tmp_path / "out").glob("*.fits")))
    for name in SAVED_TYPES:
        source = np.array(read_pages(tmp_path / f"{name}.tif"))
        found = fits.getdata(tmp_path / f"out/{name}.fits")
        assert found.dtype.name == name
        np.testing.assert_array_equal(found, source if "float" in name else np.rint(source))
    hashes = file_hashes(tmp_path / "out")
    pipeline(text, "-j5", "--memory", "4M")
    assert file_hashes(tmp_path / "out") == hashes


def test_channels_become_planes_and_holes_become_blank(pipeline, tmp_path):
    colour = samples(1, (6, 7, 3), "uint8").astype("f4")
    colour[1, 2, 0] = np.nan
    write(tmp_path / "a.tif", colour, channels=True)
    pipeline(load("a") + save("a", "a.fits", type="int16", nodata=-1))
    verify(tmp_path / "a.fits")
    assert_same(fits.getdata(tmp_path / "a.fits").astype("f4"), colour.transpose(2, 0, 1))
    pipeline(load("a", "a.fits", channel=2) + save("a"))
    assert_same(read(tmp_path / "out/a.tif"), colour[..., 2])


def test_axes_and_pixel_size_survive_a_round_trip(pipeline, tmp_path):
    stack = samples(1, (4, 3, 2, 5, 6), "uint16")
    metadata = {"axes": "TZCYX", "unit": "um", "spacing": 2.5, "finterval": 0.5}
    tifffile.imwrite(tmp_path / "a.tif", stack, imagej=True, resolution=(4, 2), metadata=metadata)
    assert "warning" not in pipeline(load("a") + save("a", "a.fits")).stderr
    verify(tmp_path / "a.fits")
    np.testing.assert_array_equal(fits.getdata(tmp_path / "a.fits"), stack)
    assert "warning" not in pipeline(load("a", "a.fits") + save("a")).stderr
    with tifffile.TiffFile(tmp_path / "out/a.tif") as tiff:
        np.testing.assert_array_equal(tiff.asarray(), stack)
        assert (tiff.series[0].axes, tiff.pages[0].resolution) == ("TZCYX", (4, 2))
        assert (tiff.imagej_metadata["spacing"], tiff.imagej_metadata["finterval"]) == (2.5, 0.5)


def star_on_the_sky(path):
    pixels, header = fits.getdata(path, header=True)
    pixels = np.nan_to_num(pixels.astype("f8"))
    y, x = (np.sum(pixels * axis) / pixels.sum() for axis in np.indices(pixels.shape))
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        return np.array(wcs.WCS(header).all_pix2world(x, y, 0))


@pytest.mark.parametrize("system", SYSTEMS)
def test_a_star_keeps_its_place_on_the_sky(pipeline, tmp_path, system):
    y, x = np.indices((48, 60))
    star = np.exp(-((x - 42.3) ** 2 + (y - 29.6) ** 2) / 12).astype("f4")
    put(tmp_path / "a.fits", star, **SYSTEMS[system], EQUINOX=2000.0)
    text = load("a", "a.fits")
    for n, (op, keys) in enumerate(MOVES):
        text += step(f"m{n}", op, "a", **keys) + save(f"m{n}", f"out/{n}.fits")
    text += step("both", "rotate", "m1", angle=270) + save("both", "out/both.fits")
    assert "dropped" not in pipeline(text).stderr
    outputs = sorted((tmp_path / "out").glob("*.fits"))
    verify(*outputs)
    expected = star_on_the_sky(tmp_path / "a.fits")
    for path in outputs:  # to a hundredth of a pixel
        np.testing.assert_allclose(star_on_the_sky(path), expected, 0, 3e-6, err_msg=path.name)


def test_planes_of_a_cube_keep_their_frequency(pipeline, tmp_path):
    spectrum = {"CTYPE3": "FREQ", "CRPIX3": 2.0, "CRVAL3": 1.4e9, "CDELT3": 1e6}
    stokes = {"CTYPE4": "STOKES", "CRPIX4": 1.0, "CRVAL4": 1.0, "CDELT4": 1.0}
    put(
        tmp_path / "a.fits",
        samples(1, (1, 9, 4, 5), "f4"),
        **SYSTEMS["cdelt"],
        **spectrum,
        **stokes,
    )
    text = load("a", "a.fits", frames="7:0:-2") + save("a", "some.fits")
    text += step("b", "save", "a", path="plane{page}.fits")
    text += step("c", "stack", "a", method="mean") + save("c", "mean.fits")
    assert "warning" not in pipeline(text).stderr
    verify(*(tmp_path / f"{name}.fits" for name in ("some", "plane5", "mean")))

    def frequencies(name, planes):
        return wcs.WCS(fits.getheader(tmp_path / name)).all_pix2world(0, 0, planes, 0, 0)[2]

    np.testing.assert_allclose(
        frequencies("some.fits", range(4)), frequencies("a.fits", [7, 5, 3, 1])
    )
    np.testing.assert_allclose(frequencies("plane5.fits", [0]), frequencies("a.fits", [5]))
    assert wcs.WCS(fits.getheader(tmp_path / "mean.fits")).naxis == 2


def test_cards_stay_while_they_are_true(pipeline, tmp_path):
    long = "an object's name " * 9
    cards = {
        "OBJECT": long.strip(),
        "BUNIT": "adu",
        "BAYERPAT": "RGGB",
        "XPIXSZ": 3.76,
        "YPIXSZ": 3.76,
    }
    hdu = fits.PrimaryHDU(samples(1, (8, 10), "uint16"), fits.Header(list(cards.items())))
    hdu.header.update({"DATAMAX": 5, "BIASSEC": "[1:2,1:8]", "HISTORY": "taken"})
    hdu.writeto(tmp_path / "a.fits", checksum=True)
    steps = {
        "cut": ("crop", {"x": 1, "y": 0, "width": 8, "height": 8}),
        "flipped": ("flip", {"axis": "y"}),
        "binned": ("bin", {"size": 2}),
        "root": ("expr", {"expr": "sqrt(a)"}),
    }
    text = load("a", "a.fits") + save("a", "same.fits")
    for name, (op, keys) in steps.items():
        text += step(name, op, None if op == "expr" else "a", **keys) + save(name, f"{name}.fits")
    log = pipeline(text).stderr
    assert "cut.fits: dropped header cards" in log and "same.fits" not in log
    same, cut, flipped, binned, root = (
        fits.getheader(tmp_path / f"{n}.fits") for n in ("same", *steps)
    )
    assert all(same[key] == value for key, value in cards.items()) and "taken" in same["HISTORY"]
    assert not any(key in same for key in ("CHECKSUM", "DATAMAX", "BZERO"))
    assert (cut["BAYERPAT"], flipped["BAYERPAT"], binned.get("BAYERPAT")) == ("GRBG", "GBRG", None)
    assert (binned["XPIXSZ"], "BIASSEC" in cut, "BUNIT" in root) == (7.52, False, False)


def test_a_cube_of_several_files_has_only_what_they_share(pipeline, tmp_path):
    for n in range(2):
        put(
            tmp_path / f"in/{n}.fits",
            np.ones((3, 4), "f4"),
            **SYSTEMS["cd"] | {"CRPIX1": n},
            FILTER="V",
            AIRMASS=1 + n,
        )
    log = pipeline(
        load("a", "in") + save("a", "cube.fits") + step("b", "save", "a", path="a.tif")
    ).stderr
    assert "cube.fits: dropped the world coordinate system" in log
    assert "a.tif: dropped the world coordinate system" in log
    header = fits.getheader(tmp_path / "cube.fits")
    assert header["FILTER"] == "V" and "AIRMASS" not in header and "CRVAL1" not in header


def test_bad_files_are_refused(pipeline, tmp_path):
    put(tmp_path / "good.fits", samples(1, (40, 50), "int16"))
    fits.CompImageHDU(samples(1, (40, 50), "int16")).writeto(tmp_path / "tiles.fits")
    good, tiles = ((tmp_path / f"{name}.fits").read_bytes() for name in ("good", "tiles"))
    packed = gzip.compress(good)
    cases = [
        (good[:5000], "cut short"),
        (good[:1000], "cut short"),
        (good.replace(b"  50", b"9950", 1), "claims more"),
        (good.replace(b"  16", b"  17", 1), "no valid BITPIX"),
        (packed[:-20], "cut short"),
        (packed[:-8] + bytes(4) + packed[-4:], "damaged gzip"),
        (tiles[:-3000], "cut short"),
        (tiles[:3000], "cut short"),
        (tiles.replace(b"RICE_1", b"RICE_9"), "no valid ZCMPTYPE"),
        (
            tiles.replace(b"ZNAXIS2 =                   40", b"ZNAXIS2 =              9999940"),
            "claims more",
        ),
        (b"not FITS at all", "not a FITS file"),
    ]
    for data, cause in cases:
        (tmp_path / "bad.fits").write_bytes(data)
        log = pipeline(load("a", "bad.fits") + save("a"), code=3).stderr
        assert "bad.fits" in log and cause in log
    assert not (tmp_path / "out/a.tif").exists()


@pytest.mark.parametrize("codec", ["RICE_1", "GZIP_1", "PLIO_1", "HCOMPRESS_1"])
def test_damaged_tiles_are_refused(pipeline, tmp_path, codec):
    hdu = fits.CompImageHDU(samples(1, (32, 20), "uint8").astype("i2"), compression_type=codec)
    hdu.writeto(tmp_path / "plain.fits")
    hdu.writeto(tmp_path / "summed.fits", checksum=True)
    pipeline(load("a", "summed.fits") + save("a"))
    with fits.open(tmp_path / "plain.fits", disable_image_compression=True) as file:
        table_at = file.fileinfo(1)["datLoc"]
        heap_at = table_at + file[1].header["NAXIS1"] * file[1].header["NAXIS2"]
    cases = [("summed", heap_at + 15, "DATASUM")]
    cases += [("plain", table_at + at, "impossible length") for at in (1, 4)]
    own_length = {"GZIP_1": table_at + 3, "PLIO_1": heap_at + 8, "HCOMPRESS_1": heap_at + 3}
    cases += [("plain", own_length[codec], "impossible length")] if codec in own_length else []
    for name, at, cause in cases:
        data = bytearray((tmp_path / f"{name}.fits").read_bytes())
        data[at] ^= 0x20
        (tmp_path / "bad.fits").write_bytes(data)
        assert cause in pipeline(load("a", "bad.fits") + save("a"), code=3).stderr


def test_info_names_the_axes(gpuimg, tmp_path):
    put(tmp_path / "a.fits", np.ones((2, 3, 4, 5), "f4"))
    assert "FITS, c=1 z=3 t=2" in gpuimg("info", "a.fits").stdout


def test_compressed_outputs_are_refused(pipeline):
    assert "does not write them" in pipeline(load("a") + save("a", "a.fits.gz"), code=2).stderr
