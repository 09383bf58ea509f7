"""Axes, pixel size, nodata and values come back as they went in, for the programs that users have.

ImageJ and Bio-Formats need Java, and run under `make test-imagej`.
"""

import itertools
import json
import os
import subprocess
from importlib import resources
from typing import NamedTuple

import numpy as np
import pytest
import tifffile
from conftest import launch
from readers import gdalinfo
from support import ROOT, load, read, save, step, warnings_of

PIXELS = 1234 + 37 * np.arange(2 * 3 * 2 * 4 * 5).reshape(2, 3, 2, 4, 5) % 1000  # t, z, c, y, x
STACK = {"c": 2, "z": 3, "t": 2, "width": 0.65, "spacing": 1.5, "interval": 2.5}
TYPES = ("uint8", "uint16", "int16", "uint32", "int32", "float16", "float32", "float64")


class Output(NamedTuple):
    path: str
    expected: dict
    warned: bool

    def is_ome(self):
        with tifffile.TiffFile(self.path) as tiff:
            return tiff.is_ome


def write_imagej(path, pixels, axes, per_unit=1 / 0.65, resolutionunit=None, **keys):
    options = {"resolution": (per_unit, per_unit), "resolutionunit": resolutionunit}
    tifffile.imwrite(
        path, np.uint16(pixels), imagej=True, metadata={"axes": axes, **keys}, **options
    )


def write_sources(folder):
    write_imagej(folder / "imagej.tif", PIXELS, "TZCYX", unit="micron", spacing=1.5, finterval=2.5)
    sizes = {"PhysicalSizeX": 0.65, "PhysicalSizeY": 0.65, "PhysicalSizeZ": 1.5}
    metadata = {"axes": "TZCYX", "TimeIncrement": 2.5, **sizes}
    tifffile.imwrite(folder / "ome.tif", np.uint16(PIXELS), ome=True, metadata=metadata)
    for channel in range(2):
        keys = {"unit": "micron", "spacing": 1.5, "finterval": 2.5, "tunit": "sec"}
        write_imagej(folder / f"c{channel}.tif", PIXELS[:, :, channel], "TZYX", **keys)
    write_imagej(folder / "centimetres.tif", PIXELS[0, 0, 0], "YX", 1e4 / 0.65, 3, unit="um")
    tifffile.imwrite(
        folder / "plain_stack.tif",
        np.uint16(PIXELS[:, :, 0].reshape(6, 4, 5)),
        description="ImageJ=1.53t\nimages=6\nunit=um\nspacing=2\n",
        resolution=(2, 2),
        resolutionunit=1,
        metadata=None,
    )


@pytest.fixture(scope="module")
def outputs(tmp_path_factory):
    """Each source in every type and compression, and a few that need more than a copy."""
    folder = tmp_path_factory.mktemp("stacks")
    write_sources(folder)
    text = load("imagej") + load("ome") + load("centimetres") + load("plain_stack", frames="::2")
    text += load("reordered", "c{channel:d}.tif") + step("binned", "bin", "ome", size="1x2")
    cases = [
        (source, kind, compression, STACK, PIXELS)
        for source, kind, compression in itertools.product(
            ("imagej", "ome"), TYPES, ("none", "deflate", "lzw", "zstd")
        )
    ]
    every_second = PIXELS[:, :, 0].reshape(6, 4, 5)[::2]
    cases += [
        ("centimetres", "uint16", "none", {"width": 0.65}, PIXELS[0, 0, 0]),
        ("plain_stack", "uint16", "none", {"z": 3, "width": 0.5, "spacing": 4}, every_second),
        ("reordered", "uint16", "none", STACK, PIXELS),
        ("binned", "float32", "none", STACK, (PIXELS[..., ::2, :] + PIXELS[..., 1::2, :]) / 2),
    ]
    found = []
    for source, kind, compression, expected, pixels in cases:
        name, keys = f"{source}_{kind}_{compression}", {"type": kind, "compression": compression}
        if kind == "uint8":
            text += step(f"low_{name}", "expr", expr=f"{source} % 251")
            source, pixels = f"low_{name}", PIXELS % 251
        text += step(name, "save", source, path=f"out/{name}.tif", **keys)
        values = pixels.astype(kind).ravel().tolist()
        found.append((f"out/{name}.tif", {**expected, "values": values}))
    log = "\n".join(warnings_of(launch(folder, "run", "-", stdin=text)))
    return [Output(str(folder / path), expected, path in log) for path, expected in found]


def assert_matches(found, output):
    assert found, output.path
    assert {key: found[key] for key in output.expected} == {
        key: pytest.approx(value, rel=1e-6) for key, value in output.expected.items()
    }, output.path


def test_ome_types(outputs):
    ome_types, xmlschema = pytest.importorskip("ome_types"), pytest.importorskip("xmlschema")
    schema = xmlschema.XMLSchema(resources.files(ome_types) / "ome-2016-06.xsd", allow="local")
    files = [output for output in outputs if output.is_ome()]
    assert any("reordered" in output.path for output in files)
    for output in files:
        with tifffile.TiffFile(output.path) as tiff:
            text, series = tiff.ome_metadata, tiff.series[0]
            values = np.einsum(f"{series.axes}->TZCYX", series.asarray())
        assert "&#" not in text
        schema.validate(text)
        pixels = ome_types.from_xml(text).images[0].pixels
        units = (pixels.physical_size_x_unit, pixels.physical_size_z_unit)
        assert [unit.value for unit in (*units, pixels.time_increment_unit)] == ["µm", "µm", "s"]
        found = {"c": pixels.size_c, "z": pixels.size_z, "t": pixels.size_t}
        found |= {"width": pixels.physical_size_x, "spacing": pixels.physical_size_z}
        found |= {"interval": pixels.time_increment, "values": values.ravel().tolist()}
        assert_matches(found, output)


def test_sizes_in_odd_imagej_files(outputs, gpuimg):
    paths = [o.path for o in outputs if "centimetres" in o.path or "plain_stack" in o.path]
    in_centimetres, every_second = json.loads(gpuimg("info", *paths, "--json").stdout)
    assert in_centimetres["pixel_width"] == {"value": pytest.approx(0.65), "unit": "um"}
    assert every_second["z_spacing"] == {"value": 4, "unit": "um"}


def test_imagej_files_go_without_the_predictors_that_imagej_lacks(outputs):
    for output in outputs:
        with tifffile.TiffFile(output.path) as tiff:
            page = tiff.pages[0]
            assert page.predictor == 1 or (page.predictor == 2 and "deflate" not in output.path)


def read_with(program, jar, outputs):
    command = ["java", "-Djava.awt.headless=true", "-cp", os.environ[jar]]
    command += [ROOT / f"tests/java/{program}.java", *(output.path for output in outputs)]
    lines = subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout.splitlines()
    return zip(map(json.loads, lines), outputs, strict=True)


def has_odd_floats(output):
    return "float16" in output.path or "float64" in output.path


@pytest.mark.imagej
def test_imagej(outputs):
    """A file is right, or refused. Only for its two missing types does gpuimg not warn of that."""
    files = [output for output in outputs if not output.is_ome()]
    for found, output in read_with("ReadWithImageJ", "IMAGEJ_JAR", files):
        assert (found is None) == (output.warned or has_odd_floats(output)), output.path
        if found:
            assert_matches(found, output)
            assert found["unit"] in ("micron", "µm")


@pytest.mark.imagej
def test_bio_formats(outputs):
    for found, output in read_with("ReadWithBioFormats", "BIOFORMATS_JAR", outputs):
        if "float16" not in output.path:
            assert_matches(found, output)


def place_of_each_value(path):
    """The map coordinates of each pixel's centre by GDAL, in the order of the pixels' values."""
    x0, xx, xy, y0, yx, yy = gdalinfo(path)["geoTransform"]
    pixels = read(path)
    y, x = np.unravel_index(pixels.argsort(axis=None), pixels.shape) + np.array(0.5)
    return x0 + xx * x + xy * y, y0 + yx * x + yy * y


@pytest.mark.parametrize("scale", [(2, 3), (2, -3), (-2, 3), (-2, -3)])
def test_pixels_stay_in_place_on_the_map(pipeline, tmp_path, monkeypatch, scale):
    monkeypatch.setenv("CPL_LOG", os.devnull)  # GDAL remarks on a negative ScaleY
    tags = [(33550, "d", 3, (*scale, 0)), (33922, "d", 6, (1, 2, 0, 500, 900, 0))]
    tifffile.imwrite(tmp_path / "a.tif", np.arange(20, dtype="f4").reshape(4, 5), extratags=tags)
    moves = {"x": {"op": "flip", "axis": "x"}, "y": {"op": "flip", "axis": "y"}}
    moves |= {"turn": {"op": "rotate", "angle": 90}, "swap": {"op": "transpose"}}
    moves |= {"cut": {"op": "crop", "x": 0, "y": 2, "width": 5, "height": 2}}
    text = "".join(step(name, source="a", **keys) + save(name) for name, keys in moves.items())
    assert not warnings_of(pipeline(load("a") + text))
    expected = np.array(place_of_each_value(tmp_path / "a.tif"))
    for name in moves:
        found = place_of_each_value(tmp_path / f"out/{name}.tif")
        np.testing.assert_allclose(found, expected[:, 10:] if name == "cut" else expected, 1e-12)
