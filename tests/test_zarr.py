"""Zarr stores against zarr-python, and OME-Zarr against ome-zarr-models."""

import ctypes
import json
import os
import shutil
import signal

import numpy as np
import pytest
import tifffile
from arrays import SAVED_TYPES, TYPES, assert_loads, halve, random_array, random_layout, refusal
from support import file_hashes, hidden_parts, load, read_pages, save, step, write

zarr = pytest.importorskip("zarr")
numcodecs = pytest.importorskip("numcodecs")
codecs = zarr.codecs

STACK = np.arange(6 * 20 * 30, dtype=np.uint16).reshape(6, 20, 30)
CODECS_2 = [
    {"compressors": None},
    {"compressors": numcodecs.Blosc()},
    {"compressors": numcodecs.Blosc("zstd", shuffle=2)},
    {"compressors": numcodecs.GZip()},
    {"compressors": numcodecs.Zlib(), "filters": [numcodecs.Shuffle(1), numcodecs.Fletcher32()]},
    {"compressors": numcodecs.Zstd()},
    {"compressors": numcodecs.LZ4()},
]
CODECS_3 = [
    None,
    [codecs.ZstdCodec(checksum=True)],
    [codecs.GzipCodec(), codecs.Crc32cCodec()],
    [codecs.BloscCodec(cname="lz4", shuffle="bitshuffle")],
    [codecs.Crc32cCodec()],
]


def make(path, data=STACK, **options):
    array = zarr.create_array(path, shape=data.shape, dtype=data.dtype, **options)
    array[...] = data
    return array


def large_layout(rng):
    """With few chunks, as zarr-python takes milliseconds for each."""
    shape, chunks = random_layout(rng)
    return shape, tuple(max(c, (n + 1) // 2) for n, c in zip(shape, chunks, strict=True))


def test_random_arrays_of_version_2(pipeline, tmp_path):
    rng, cases = np.random.default_rng(1), []
    for i in range(22):
        shape, chunks = large_layout(rng)
        array = random_array(rng, rng.choice(list("<>")) + TYPES[i % len(TYPES)], shape)
        keys = {"name": "v2", "separator": "./"[i % 2]}
        options = {"order": "CCF"[i % 3], "chunk_key_encoding": keys, **CODECS_2[i % 7]}
        make(tmp_path / f"{i}.zarr", array, chunks=chunks, zarr_format=2, **options)
        cases.append((f"{i}.zarr", {}, array))
    assert_loads(pipeline, tmp_path, cases, "--threads", 4)


def test_random_arrays_of_version_3(pipeline, tmp_path):
    rng, cases = np.random.default_rng(2), []
    for i in range(33):
        shape, chunks = large_layout(rng)
        array = random_array(rng, TYPES[i % len(TYPES)], shape)
        options = {
            "compressors": CODECS_3[i % 5],
            "serializer": codecs.BytesCodec(endian=rng.choice(["little", "big"])),
            "chunk_key_encoding": {"name": ["default", "v2"][i // 2 % 2], "separator": "./"[i % 2]},
        }
        if i % 4 == 0:
            options["filters"] = [codecs.TransposeCodec(order=rng.permutation(len(shape)).tolist())]
        if i % 3 == 0:
            shard = tuple(int(size * rng.integers(1, 3)) for size in chunks)
            options["shards"] = {"shape": shard, "index_location": ["start", "end"][i % 2]}
        make(tmp_path / f"{i}.zarr", array, chunks=chunks, **options)
        cases.append((f"{i}.zarr/", {}, array))
    assert_loads(pipeline, tmp_path, cases, "--threads", 4)


def test_missing_chunks_have_the_fill_value(pipeline, tmp_path, device):
    fills = [("f4", np.nan), ("f8", -np.inf), ("f2", 0.5), ("i2", -3), ("u8", 2**64 - 1), ("?", 1)]
    layouts = [{"zarr_format": 2}, {"shards": (4, 20, 30)}]
    cases = []
    for i, ((dtype, fill), layout) in enumerate((f, y) for f in fills for y in layouts):
        expected = np.full(STACK.shape, fill, dtype)
        expected[1, :10] = STACK[1, :10]
        options = {"chunks": (2, 10, 30), "fill_value": expected[0, 0, 0], **layout}
        make(tmp_path / f"{i}.zarr", expected, attributes={"odd": np.nan}, **options)
        cases.append((f"{i}.zarr", {}, expected))
    assert not (tmp_path / "1.zarr/c/1").exists()
    assert_loads(pipeline, tmp_path, cases, *device)


@pytest.mark.parametrize("memory", ["1G", "16M"])
def test_deep_chunks_are_read_once(pipeline, tmp_path, memory):
    """With little memory, the cache holds half of a layer of chunks, and the rest spills."""
    array = random_array(np.random.default_rng(3), "u2", (40, 256, 256))
    make(tmp_path / "a.zarr", array, chunks=(32, 64, 64), compressors=CODECS_3[3])
    watch = ChunkReads(tmp_path / "a.zarr")
    assert_loads(pipeline, tmp_path, [("a.zarr", {}, array)], "--threads=3", "--memory", memory)
    assert watch.counts() == [1] * 32


class ChunkReads:
    """Counts how often each chunk's file is opened."""

    def __init__(self, store):
        self.libc = ctypes.CDLL(None)
        self.fd = self.libc.inotify_init1(0o4000)
        for path in (store / "c").rglob("*"):
            if path.is_file():
                self.libc.inotify_add_watch(self.fd, bytes(path), 0x20 | 0x10)

    def counts(self):
        with open(self.fd, "rb") as stream:
            events = np.frombuffer(stream.read(), np.int32).reshape(-1, 4)
        return np.unique(events[events[:, 1] == 0x20, 0], return_counts=True)[1].tolist()


def test_crops_and_halos(pipeline, tmp_path):
    array = random_array(np.random.default_rng(4), "u2", (5, 300, 400))
    make(tmp_path / "a.zarr", array, chunks=(2, 128, 128))
    write(tmp_path / "a.tif", array, "u2")
    for ending in ("zarr", "tif"):
        text = load("a", f"a.{ending}") + step("b", "boxcar", size=5)
        text += step("c", "crop", "a", x=150, y=100, width=120, height=90) + step("d", "stack", "a")
        text += "method = median\n" + "".join(save(n, f"{ending}/{n}.tif") for n in "bcd")
        pipeline(text, "--threads", 8)
    assert file_hashes(tmp_path / "zarr") == file_hashes(tmp_path / "tif")


def test_bad_stores(pipeline, tmp_path):
    def spoil(name, change=None, **options):
        make(tmp_path / name, chunks=(2, 10, 30), **options)
        metadata = json.loads((tmp_path / name / "zarr.json").read_text())
        (tmp_path / name / "zarr.json").write_text(json.dumps(metadata | (change or {})))
        return tmp_path / name

    for i, options in enumerate([*({"compressors": c} for c in CODECS_3), {"shards": (2, 20, 30)}]):
        chunk = spoil(f"{i}.zarr", **options) / "c/1/0/0"
        chunk.write_bytes(chunk.read_bytes()[:-9])
        assert "c/1/0/0" in refusal(pipeline, f"{i}.zarr")
    chunk = spoil("link.zarr") / "c/1/0/0"
    chunk.unlink()
    chunk.symlink_to("nowhere")
    assert "No such file" in refusal(pipeline, "link.zarr")
    (spoil("json.zarr") / "zarr.json").write_text('{"zarr_format": 3, "sha')
    assert "JSON" in refusal(pipeline, "json.zarr")
    grid = {"name": "regular", "configuration": {"chunk_shape": [1 << 20] * 3}}
    changes = {
        "codec 'bz2'": {"codecs": [{"name": "bytes"}, {"name": "bz2"}]},
        "data type 'complex64'": {"data_type": "complex64"},
        "outside the limits": {"shape": [6, 20, 1 << 40]},
        "frames": {"shape": [1 << 50, 20, 30]},
        "a chunk must have": {"chunk_grid": grid},
        "2 to 8 axes": {"shape": [6]},
    }
    for i, (cause, change) in enumerate(changes.items()):
        assert cause in refusal(pipeline, spoil(f"m{i}.zarr", change).name)
    assert not (tmp_path / "refused.tif").exists()


def test_groups(pipeline, tmp_path):
    group = zarr.open_group(tmp_path / "a.zarr", mode="w")
    group.create_array("x/first", data=STACK)
    group.create_array("second", data=STACK[::-1])
    cases = [("a.zarr", {"dataset": "/x/first"}, STACK), ("a.zarr/second", {}, STACK[::-1])]
    assert_loads(pipeline, tmp_path, cases)
    assert "second, x/first" in refusal(pipeline, "a.zarr")


def validate(path):
    models = pytest.importorskip("ome_zarr_models")
    return models.open_ome_zarr(zarr.open_group(path, mode="r"))


@pytest.mark.parametrize("version", [2, 3])
def test_outputs_read_back(pipeline, tmp_path, version):
    write(tmp_path / "a.tif", STACK % 250)
    write(tmp_path / "rgb.tif", np.moveaxis(STACK[:3], 0, 2), channels=True)
    text = load("a") + load("rgb") + save("rgb", "rgb.zarr", zarr_version=version, chunks="2,9,16")
    for i, kind in enumerate(SAVED_TYPES):
        keys = {"compression": ["none", "deflate", "zstd"][i % 3], "zarr_version": version}
        keys |= {"chunks": "4x12x16"} if i < 6 else {}
        text += step(kind, "save", "a", path=f"{kind}.zarr", type=kind, **keys)
    pipeline(text, "--threads", 4)
    for i, kind in enumerate(SAVED_TYPES):
        array = zarr.open(tmp_path / f"{kind}.zarr/0", mode="r")
        assert array.chunks == ((4, 12, 16) if i < 6 else (1, 20, 30))
        np.testing.assert_array_equal(array[:], (STACK % 250).astype(kind), strict=True)
    np.testing.assert_array_equal(zarr.open(tmp_path / "rgb.zarr/0", mode="r"), STACK[:3])
    for path in ("rgb.zarr", "uint8.zarr"):
        assert validate(tmp_path / path).ome_zarr_version == {2: "0.4", 3: "0.5"}[version]


@pytest.mark.parametrize("kind", ["uint16", "float32"])
def test_a_hyperstack_as_a_pyramid(pipeline, gpuimg, tmp_path, device, kind):
    pixels = random_array(np.random.default_rng(5), kind, (2, 3, 2, 45, 51))
    if kind == "float32":
        pixels[..., 6, 7] = np.nan
    metadata = {"axes": "TZCYX", "spacing": 2.5, "unit": "um", "finterval": 30}
    tifffile.imwrite(tmp_path / "a.tif", pixels, imagej=True, metadata=metadata, resolution=(4, 4))
    pipeline(load("a") + save("a", "a.zarr", type=kind, levels=3, chunks="3x32x64"), *device)
    (image,) = validate(tmp_path / "a.zarr").ome_attributes.multiscales
    assert [axis.name for axis in image.axes] == list("tczyx")
    assert [axis.unit for axis in image.axes] == ["second", None, *["micrometer"] * 3]
    scale, shift = image.datasets[2].coordinateTransformations
    assert (scale.scale, shift.translation) == ([30, 1, 2.5, 1, 1], [0, 0, 0, 0.375, 0.375])
    expected = pixels.swapaxes(1, 2)
    for level in range(3):
        np.testing.assert_array_equal(zarr.open(tmp_path / f"a.zarr/{level}", mode="r"), expected)
        expected = halve(expected)

    (info,) = json.loads(gpuimg("info", "a.zarr", "--json", "--dataset", 1).stdout)
    assert [info["stack"][axis] for axis in ("t", "channels", "z")] == [2, 2, 3]
    assert [info[key]["value"] for key in ("interval", "z_spacing", "pixel_width")] == [
        30,
        2.5,
        0.5,
    ]
    text = load("a", "a.zarr", channel=1) + step("b", "stack", method="max", over="z")
    pipeline(text + save("b"))
    np.testing.assert_array_equal(read_pages(tmp_path / "out/b.tif"), pixels[:, :, 1].max(axis=1))


@pytest.mark.parametrize("version", [2, 3])
def test_channel_names_are_kept(pipeline, tmp_path, version):
    names = ["DAPI", 'β-"tubulin"', "Cy5"]
    metadata = {"axes": "ZCYX", "Channel": {"Name": names}}
    pixels = STACK.reshape(2, 3, 20, 30)
    tifffile.imwrite(tmp_path / "a.ome.tif", pixels, photometric="minisblack", metadata=metadata)
    pipeline(load("a", "a.ome.tif") + save("a", "a.zarr", zarr_version=version))
    channels = validate(tmp_path / "a.zarr").ome_attributes.model_dump()["omero"]["channels"]
    assert [channel["label"] for channel in channels] == names
    pipeline(load("a", "a.zarr", channel=1) + save("a", "b.ome.tif"))
    with tifffile.TiffFile(tmp_path / "b.ome.tif") as tiff:
        image = tifffile.xml2dict(tiff.ome_metadata)["OME"]["Image"]
    assert image["Pixels"]["Channel"]["Name"] == names[1]


def test_bytes_do_not_depend_on_threads(pipeline, tmp_path):
    write(tmp_path / "a.tif", random_array(np.random.default_rng(6), "u2", (5, 600, 500)), "u2")
    text = load("a") + save("a", "out/a.zarr", chunks="2x256x256", levels=4)
    text += step("z", "save", "a", path="out/z.zarr", compression="zstd", chunks="2x256x256")
    pipeline(text, "--threads", 1)
    first = file_hashes(tmp_path / "out")
    pipeline(text, "--threads", 7, "--memory", "64M", "--sync")
    assert file_hashes(tmp_path / "out") == first
    assert hidden_parts(tmp_path) == []


def test_a_store_replaces_only_a_store(pipeline, tmp_path):
    write(tmp_path / "a.tif", STACK)
    make(tmp_path / "old.zarr", STACK[::-1])
    pipeline(load("a") + save("a", "old.zarr"))
    assert sorted(path.name for path in (tmp_path / "old.zarr").iterdir()) == ["0", "zarr.json"]

    write(tmp_path / "mine.zarr/precious.tif", STACK)
    (tmp_path / "file.zarr").write_text("precious")
    before = file_hashes(tmp_path)
    for path in ("mine.zarr", "file.zarr"):
        assert "not an image of the same" in pipeline(load("a") + save("a", path), code=3).stderr
    inner = load("a", "old.zarr/0") + save("a", "old.zarr")
    nested = load("a") + save("a", "old.zarr") + step("stats", "stats", "a", path="old.zarr/s.csv")
    for text in (inner, nested):
        assert "cannot lie within" in pipeline(text, code=2).stderr
    same = load("a", "old.zarr") + step("b", "expr", expr="a + 1") + save("b", "old.zarr")
    assert "replace_input" in pipeline(same, code=2).stderr
    assert file_hashes(tmp_path) | {"pipeline.ini": ""} == before | {"pipeline.ini": ""}
    for _ in range(2):
        pipeline(same + "replace_input = true\n", "--resume")
    np.testing.assert_array_equal(zarr.open(tmp_path / "old.zarr/0", mode="r"), STACK + 1)


def test_a_store_is_whole_or_absent(pipeline, tmp_path):
    write(tmp_path / "a.tif", STACK)
    text = load("a") + save("a", "out/a.zarr")
    pipeline(text, "--threads=1", fault="write:5:fail", code=3)
    assert hidden_parts(tmp_path) == []
    pipeline(text, "--threads=1", fault=f"write:5:{signal.SIGKILL}", code=-signal.SIGKILL)
    assert not (tmp_path / "out/a.zarr").exists() and hidden_parts(tmp_path)
    pipeline(text, "--resume")
    assert hidden_parts(tmp_path) == []
    np.testing.assert_array_equal(zarr.open(tmp_path / "out/a.zarr/0", mode="r"), STACK)


def test_resume_covers_the_chunks(pipeline, tmp_path):
    source = make(tmp_path / "a.zarr", chunks=(2, 20, 30), compressors=None)
    text = load("a", "a.zarr") + save("a", "out/{stem}.zarr")
    pipeline(text)
    assert "up to date" in pipeline(text, "--resume").stderr
    source[3] = 7
    pipeline(text, "--resume")
    np.testing.assert_array_equal(zarr.open(tmp_path / "out/a.zarr/0", mode="r"), source)
    (tmp_path / "out/a.zarr/0/c/2/0/0").unlink()
    pipeline(text, "--resume")
    np.testing.assert_array_equal(zarr.open(tmp_path / "out/a.zarr/0", mode="r"), source)


@pytest.mark.parametrize("change", ["rewritten", "deleted"])
def test_a_chunk_that_changes_during_the_run(paused, tmp_path, change):
    source = make(tmp_path / "a.zarr", chunks=(1, 20, 30))
    with paused(load("a", "a.zarr") + save("a"), "write:2", "-j1", code=3) as run:
        if change == "deleted":
            shutil.rmtree(tmp_path / "a.zarr/c/5")
        else:
            source[5] = 7
    assert "a.zarr: the file changed" in run.log
    assert not (tmp_path / "out/a.tif").exists()


def test_mtimes_from_a_clock_that_runs_ahead(pipeline, tmp_path):
    make(tmp_path / "a.zarr", chunks=(1, 20, 30))
    for path in (tmp_path / "a.zarr").rglob("*"):
        os.utime(path, (2**32, 2**32))
    assert_loads(pipeline, tmp_path, [("a.zarr", {}, STACK)])


def test_compare_and_check(pipeline, gpuimg, tmp_path):
    write(tmp_path / "a.tif", STACK)
    text = load("a") + save("a", "out/a.zarr", expect="ref/a.zarr")
    text += step("h", "save", "a", path="out/a.h5", expect="ref/a.h5")
    pipeline(text)
    pipeline(text, "--update", command="check")
    pipeline(text, "--scratch", tmp_path, command="check")
    assert hidden_parts(tmp_path) == []
    for pair in (("out", "ref"), ("out/a.zarr", "a.tif"), ("out/a.h5", "ref/a.zarr/")):
        gpuimg("compare", *pair)
    zarr.open(tmp_path / "ref/a.zarr/0", mode="r+")[4, 5, 6] = -1
    assert "FAIL a.zarr" in gpuimg("compare", "out", "ref", code=1).stdout
    pipeline(text, command="check", code=1)


def test_which_images_a_folder_gives(pipeline, tmp_path):
    for i in range(2):
        make(tmp_path / f"in/s{i}.zarr", STACK[i])
    for path in ("in", "in/*.zarr", "in/**"):
        assert_loads(pipeline, tmp_path, [(path, {}, STACK[:2])])
    write(tmp_path / "in/t.tif", STACK[5])
    assert "left out 2 images" in pipeline(load("a", "in") + save("a")).stderr
    assert_loads(pipeline, tmp_path, [("in", {}, STACK[5]), ("in/*", {}, STACK[5])])


def test_keys_belong_to_their_format(pipeline, tmp_path):
    write(tmp_path / "a.tif", STACK)
    for path, key in (("b.tif", "levels"), ("b.h5", "chunks"), ("b.zarr", "dataset")):
        assert (
            "not for the format" in pipeline(load("a") + save("a", path, **{key: 2}), code=2).stderr
        )
    for chunks in ("0", "1x", "1x1x1x1x1x1", "-4", "big"):
        pipeline(load("a") + save("a", "b.zarr", chunks=chunks), code=2)
    assert "no datasets" in refusal(pipeline, "a.tif", dataset="x")
