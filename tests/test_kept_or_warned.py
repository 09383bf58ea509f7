"""Whatever a file says about its samples, a copy in any format keeps it, or else warns.

So does `compare`, if two files say different things.
"""

import json

import numpy as np
import pytest
import tifffile
from support import assert_same, load, read, save, step, warnings_of, write

ENDINGS = ("tif", "ome.tif", "png", "jpg", "fits", "mrc", "h5", "zarr")
PIXELS = np.uint8([[7, 20, 30, 40]] * 2)
GDAL_SCALE = '<GDALMetadata><Item name="SCALE" sample="0" role="scale">0.5</Item></GDALMetadata>'
PLACE = [(33550, "d", 3, (2, 2, 0)), (33922, "d", 6, (0, 0, 0, 500, 900, 0))]
IN_MICRONS = {"imagej": True, "resolution": (2, 2), "metadata": {"unit": "um"}}


def write_hdf5(path, pixels, **attributes):
    with pytest.importorskip("h5py").File(path, "w") as file:
        file.create_dataset("a", data=pixels).attrs.update(attributes)


def has_hole(path, info):
    return info["nan_count"] == 2


def has_scale(path, info):
    return info.get("scale") == [0.5]


def has_place(path, info):
    return bool(info.get("georeference"))


def has_size(path, info):
    return bool(info.get("pixel_width") or info.get("resolution"))


def has_tag(code, value):
    def check(path, info):
        return (
            path.suffix == ".tif" and tifffile.TiffFile(path).pages[0].tags.valueof(code) == value
        )

    return check


def tiff_with(**options):
    return lambda path: tifffile.imwrite(path, PIXELS, **{"metadata": None, **options})


# How to write the source, how to see that a copy keeps what it says, and the warning's word if not.
MEANINGS = {
    "nodata": (tiff_with(extratags=[(42113, "s", 0, "7")]), has_hole, "NaN"),
    "fill_value": (lambda path: write_hdf5(path, PIXELS, _FillValue=7), has_hole, "NaN"),
    "gdal_scale": (tiff_with(extratags=[(42112, "s", 0, GDAL_SCALE)]), has_scale, "scale"),
    "imagej_scale": (tiff_with(description="ImageJ=1\ncf=0\nc0=0\nc1=0.5\n"), has_scale, "scale"),
    "cf_scale": (lambda path: write_hdf5(path, PIXELS, scale_factor=0.5), has_scale, "scale"),
    "place": (tiff_with(extratags=PLACE), has_place, "georeferencing"),
    "pixel_size": (tiff_with(**IN_MICRONS), has_size, "pixel size"),
    "min_is_white": (tiff_with(photometric="miniswhite"), has_tag(262, 0), "min-is-white"),
    "orientation": (tiff_with(extratags=[(274, "H", 1, 4)]), has_tag(274, 4), "orientation"),
}


@pytest.mark.parametrize("meaning", MEANINGS)
def test_every_format_keeps_it_or_warns(pipeline, gpuimg, tmp_path, meaning):
    make, is_kept, word = MEANINGS[meaning]
    make(tmp_path / "source")
    paths = [f"out/{index}.{ending}" for index, ending in enumerate(ENDINGS)]
    text = load("a", "source")
    for index, path in enumerate(paths):
        kind = "uint8" if path.endswith("jpg") else "uint16"
        text += step(f"s{index}", "save", "a", path=path, type=kind)
    warnings = warnings_of(pipeline(text))
    for path, info in zip(paths, json.loads(gpuimg("info", *paths, "--json").stdout), strict=True):
        own = [word in line for line in warnings if path in line]
        assert own == ([] if is_kept(tmp_path / path, info) else [True]), path


CF = {"scale_factor": 0.5, "add_offset": -1.0, "_FillValue": 7, "missing_value": 20}


def write_zarr(path, pixels, version, fill_value=0, **attributes):
    options = {"zarr_format": version, "fill_value": fill_value, "attributes": attributes}
    pytest.importorskip("zarr").create_array(path, data=pixels, **options)


def test_cf_attributes(pipeline, tmp_path):
    write_hdf5(tmp_path / "a.h5", PIXELS, **CF)
    write_hdf5(tmp_path / "b.h5", PIXELS / np.float32(3), **CF | {"_FillValue": np.float32(7 / 3)})
    write_zarr(tmp_path / "c.zarr", PIXELS, 3, **CF)
    write_zarr(tmp_path / "d.zarr", PIXELS, 2, **CF)
    # As xarray writes them.
    write_zarr(tmp_path / "e.zarr", PIXELS, 2, fill_value=7, _ARRAY_DIMENSIONS=["y", "x"])
    write_zarr(tmp_path / "f.zarr", np.float32(PIXELS), 3, _FillValue="AAAAAAAAHEA=")
    write_zarr(tmp_path / "g.zarr", PIXELS, 2, fill_value=7)
    both, first = [np.nan, np.nan, 14, 19], [np.nan, 20, 30, 40]
    thirds = [np.nan, *(np.float64(PIXELS[0, 1:] / np.float32(3)) / 2 - 1)]
    rows = {"a.h5": both, "b.h5": thirds, "c.zarr": both, "d.zarr": both}
    rows |= {"e.zarr": first, "f.zarr": first, "g.zarr": PIXELS[0]}
    text = "".join(load(path[0], path, scaled="true") + save(path[0]) for path in rows)
    assert not warnings_of(pipeline(text))
    for path, row in rows.items():
        assert_same(read(tmp_path / f"out/{path[0]}.tif"), [row] * 2, path)


def test_nodata_as_other_programs_find_it(pipeline, tmp_path):
    h5py, zarr = pytest.importorskip("h5py"), pytest.importorskip("zarr")
    write(tmp_path / "a.tif", [-9999, 5], "int16", nodata=-9999)
    text = load("a") + save("a", "a.h5", type="int16")
    for version in (2, 3):
        keys = {"type": "int16", "zarr_version": version, "levels": 2}
        text += step(f"s{version}", "save", "a", path=f"{version}.zarr", **keys)
    assert not warnings_of(pipeline(text))
    with h5py.File(tmp_path / "a.h5") as file:
        found = file["/entry/data/data"].attrs["_FillValue"]
        np.testing.assert_array_equal(found, np.int16([-9999]), strict=True)
    for path in ("2.zarr/0", "2.zarr/1", "3.zarr/0", "3.zarr/1"):
        assert zarr.open_array(tmp_path / path).attrs["missing_value"] == -9999


@pytest.mark.parametrize(
    "meaning", ["gdal_scale", "cf_scale", "place", "pixel_size", "min_is_white", "orientation"]
)
def test_compare_warns_once_of_another_meaning(gpuimg, tmp_path, meaning):
    make, _, _ = MEANINGS[meaning]
    (tmp_path / "old").mkdir()
    for name in ("a.tif", "b.tif", "c.tif"):
        make(tmp_path / "old" / name)
        write(tmp_path / "new" / name, PIXELS, "uint8")
    (warning,) = warnings_of(gpuimg("compare", "new", "old"))
    assert "a.tif and 2 more files" in warning
    assert not warnings_of(gpuimg("compare", "old", "old"))


def test_compare_takes_the_values_that_a_format_defines(gpuimg, tmp_path):
    fits = pytest.importorskip("astropy.io.fits")
    sky = {"CTYPE1": "RA---TAN", "CTYPE2": "DEC--TAN", "CRVAL1": 10.5, "CRVAL2": 20.0}
    files = {
        "a": ([0, 1, 9], {"BSCALE": 0.5, "BZERO": 3, "BLANK": 9}),
        "b": ([0, 1, 9], {"BSCALE": 0.5, "BZERO": 4, "BLANK": 9}),
        "sky": ([1], sky),
        "moved": ([1], sky | {"CRVAL1": 10.6}),
    }
    for name, (row, cards) in files.items():
        image = fits.PrimaryHDU(np.int16([row]))
        image.header.update(cards)
        image.writeto(tmp_path / f"{name}.fits")
    write(tmp_path / "a.tif", [3, 3.5, np.nan])
    assert not warnings_of(gpuimg("compare", "a.fits", "a.tif"))
    assert "absolute error 1 " in gpuimg("compare", "a.fits", "b.fits", code=1).stdout
    assert not warnings_of(gpuimg("compare", "sky.fits", "sky.fits"))
    assert "world coordinate system" in gpuimg("compare", "moved.fits", "sky.fits").stderr
