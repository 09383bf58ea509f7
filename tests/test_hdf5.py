"""HDF5 files against h5py and hdf5plugin."""

import json
import os
import resource

import numpy as np
import pytest
import tifffile
from arrays import SAVED_TYPES, TYPES, assert_loads, random_array, random_layout, refusal
from support import file_hashes, files_in, hidden_parts, load, read_pages, save, step, write

h5py = pytest.importorskip("h5py")
plugins = pytest.importorskip("hdf5plugin")

STACK = np.arange(6 * 20 * 30, dtype=np.uint16).reshape(6, 20, 30)
FILTERS = [
    {},
    {"compression": "gzip"},
    {"compression": "gzip", "shuffle": True, "fletcher32": True},
    {"compression": "lzf"},
    {"compression": "lzf", "shuffle": True},
    {"fletcher32": True},
    plugins.LZ4(),
    plugins.LZ4(nbytes=256),
    plugins.Zstd(),
    plugins.Bitshuffle(cname="lz4"),
    plugins.Bitshuffle(nelems=136, cname="zstd"),
    plugins.Bitshuffle(cname="none"),
    plugins.Blosc(cname="lz4"),
    plugins.Blosc(cname="zstd", shuffle=plugins.Blosc.BITSHUFFLE),
]


def make(path, data=STACK, name="data", **options):
    with h5py.File(path, "a") as file:
        file.create_dataset(name, data=data, **options)


def test_random_datasets(pipeline, tmp_path):
    rng, cases = np.random.default_rng(1), []
    for i in range(5 * len(FILTERS)):
        shape, chunks = random_layout(rng)
        array = random_array(rng, rng.choice(list("<>")) + TYPES[i % len(TYPES)], shape)
        make(tmp_path / "a.h5", array, f"g/{i}", chunks=chunks, **FILTERS[i % len(FILTERS)])
        cases.append(("a.h5", {"dataset": f"/g/{i}"}, array))
    assert_loads(pipeline, tmp_path, cases, "--threads", 4)


def test_layouts(pipeline, tmp_path, device):
    large = random_array(np.random.default_rng(2), "u2", (3, 200, 300))
    layouts = {
        "plain": (STACK.astype(">f4"), {}),
        "frames": (STACK, {"chunks": (1, 20, 30)}),
        "deep": (STACK.reshape(2, 3, 20, 30), {"chunks": (2, 2, 20, 30)}),
        "growing": (large, {"chunks": (1, 100, 150), "maxshape": (3, None, 300), **FILTERS[1]}),
        "large": (large, {"chunks": (1, 200, 300), "maxshape": (None, 200, 300), **FILTERS[9]}),
        "szip": (large, {"chunks": (2, 64, 64), "compression": "szip"}),
        "scaled": (STACK, {"chunks": (4, 8, 8), "scaleoffset": 0, **plugins.Zstd()}),
        "bool": (STACK % 3 == 0, {}),
        "long": (STACK.astype(np.longdouble), {}),
    }
    files = {"old.h5": {}, "new.h5": {"libver": "v110"}, "block.h5": {"userblock_size": 8192}}
    for path, settings in files.items():
        with h5py.File(tmp_path / path, "w", **settings) as file:
            for name, (array, options) in layouts.items():
                file.create_dataset(name, data=array, **options)
    cases = [(p, {"dataset": n}, array) for p in files for n, (array, _) in layouts.items()]
    assert_loads(pipeline, tmp_path, cases, *device)


def test_unwritten_chunks_have_the_fill_value(pipeline, tmp_path):
    expected, cases = np.full(STACK.shape, -7, ">i2"), []
    expected[2] = STACK[2]
    with h5py.File(tmp_path / "a.h5", "w") as file:
        for i, options in enumerate([{}, {"compression": "gzip"}]):
            options |= {"chunks": (1, 20, 30), "fillvalue": -7}
            file.create_dataset(f"some{i}", STACK.shape, ">i2", **options)[2] = STACK[2]
            file.create_dataset(f"none{i}", (20, 30), ">i2", **{**options, "chunks": (5, 5)})
            cases += [("a.h5", {"dataset": f"some{i}"}, expected)]
            cases += [("a.h5", {"dataset": f"none{i}"}, expected[0])]
    assert_loads(pipeline, tmp_path, cases)


def make_virtual(folder):
    """Frames dealt in turn to two files, and frames made of two halves."""
    folder.mkdir()
    for i in range(2):
        make(folder / f"part{i}.h5", STACK[i::2], chunks=(1, 20, 30), **FILTERS[9 + 3 * i])
    sources = [h5py.VirtualSource(f"part{i}.h5", "data", (3, 20, 30)) for i in range(2)]
    dealt, tiled = (h5py.VirtualLayout(shape, "u2") for shape in [(7, 20, 30), (3, 20, 60)])
    for i, source in enumerate(sources):
        dealt[i:6:2] = source
        tiled[:, :, 30 * i : 30 * i + 30] = source
    with h5py.File(folder / "main.h5", "w") as file:
        file.create_virtual_dataset("dealt", dealt, fillvalue=9)
        file.create_virtual_dataset("tiled", tiled)
        file["linked"] = h5py.ExternalLink("part1.h5", "/data")
        file["soft"] = h5py.SoftLink("/linked")


def test_links_and_virtual_datasets(pipeline, tmp_path):
    make_virtual(tmp_path / "in")
    expected = {
        "dealt": np.concatenate([STACK, np.full((1, 20, 30), 9)]),
        "tiled": np.concatenate([STACK[::2], STACK[1::2]], axis=2),
        "linked": STACK[1::2],
        "soft": STACK[1::2],
    }
    cases = [("in/main.h5", {"dataset": name}, array) for name, array in expected.items()]
    assert_loads(pipeline, tmp_path, cases)

    (tmp_path / "in/part1.h5").unlink()
    for name in expected:
        message = refusal(pipeline, "in/main.h5", dataset=name)
        assert "No such file" in message or "part1.h5" in message
    make(tmp_path / "in/part1.h5", STACK[:2])
    for name in ("dealt", "tiled"):
        assert "does not have the size" in refusal(pipeline, "in/main.h5", dataset=name)


@pytest.mark.parametrize("name", ["dealt", "linked"])
def test_resume_notices_a_changed_source(pipeline, tmp_path, name):
    make_virtual(tmp_path / "in")
    text = load("a", "in/main.h5", dataset=name) + save("a")
    pipeline(text)
    assert "up to date" in pipeline(text, "--resume").stderr
    with h5py.File(tmp_path / "in/part1.h5", "r+") as file:
        file["data"][0] = 5
    pipeline(text, "--resume")
    assert any((page == 5).all() for page in read_pages(tmp_path / "out/a.tif"))


def test_the_default_dataset(pipeline, gpuimg, tmp_path):
    for path in ("signal.h5", "marked.h5", "exchange.h5", "several.h5"):
        make(tmp_path / path, STACK[::-1], "another")
        make(tmp_path / path, name="exchange/data" if path == "exchange.h5" else "entry/x/counts")
    with h5py.File(tmp_path / "signal.h5", "a") as file:
        file["entry/x"].attrs.update(NX_class="NXdata", signal="counts")
    with h5py.File(tmp_path / "marked.h5", "a") as file:
        file["entry/x"].attrs["NX_class"] = np.bytes_("NXdata")
        file["entry/x/counts"].attrs["signal"] = 1
    make(tmp_path / "only.h5")
    with h5py.File(tmp_path / "only.h5", "a") as file:
        file["again"], file["angles"] = file["data"], np.arange(6)
    paths = ("signal.h5", "marked.h5", "exchange.h5", "only.h5")
    assert_loads(pipeline, tmp_path, [(path, {}, STACK) for path in paths])

    assert "/another, /entry/x/counts" in refusal(pipeline, "several.h5")
    assert "has no image 'lost'" in refusal(pipeline, "several.h5", dataset="lost")
    (listed,) = json.loads(gpuimg("info", "several.h5", "--json").stdout)
    assert listed["datasets"] == ["/another", "/entry/x/counts"]
    (chosen,) = json.loads(gpuimg("info", "several.h5", "--json", "--dataset=another").stdout)
    assert (chosen["frames"], chosen["max"]) == (6, STACK.max())
    gpuimg("compare", "several.h5", "signal.h5", "--dataset", "another")

    with h5py.File(tmp_path / "only.h5", "a") as file:
        file["frames"] = h5py.ExternalLink("lost.h5", "/data")
    assert "/frames" in refusal(pipeline, "only.h5")


def test_bad_files(pipeline, tmp_path):
    make(tmp_path / "whole.h5")
    (tmp_path / "cut.h5").write_bytes((tmp_path / "whole.h5").read_bytes()[:-100])
    (tmp_path / "text.h5").write_text("not HDF5")
    make(tmp_path / "filter.h5", **plugins.BZip2())
    make(tmp_path / "complex.h5", STACK.astype(np.complex64))
    make(tmp_path / "wide.h5", None, shape=(2, 1 << 40), dtype="u1", chunks=(1, 64))
    make(tmp_path / "long.h5", None, shape=(1 << 40, 2, 2), dtype="u1", chunks=(1, 2, 2))
    causes = {
        "cut": "cut short",
        "text": "cannot open",
        "filter": "filter 307",
        "complex": "not plain numbers",
        "wide": "outside the limits",
        "long": "frames",
    }
    for name, cause in causes.items():
        assert cause in refusal(pipeline, f"{name}.h5", dataset="data")
    for i, options in enumerate(FILTERS[1:]):
        make(tmp_path / f"{i}.h5", chunks=(1, 20, 30), **options)
        with h5py.File(tmp_path / f"{i}.h5", "r+") as file:
            _, stored = file["data"].id.read_direct_chunk((3, 0, 0))
            file["data"].id.write_direct_chunk((3, 0, 0), stored[: len(stored) // 2])
        assert "damaged or cut short" in refusal(pipeline, f"{i}.h5")
    assert not (tmp_path / "refused.tif").exists()


def test_headers_that_claim_too_much(pipeline, tmp_path):
    for i, options in enumerate([{}, {"chunks": (1, 20, 30)}, FILTERS[1]]):
        path = tmp_path / f"{i}.h5"
        make(path, **options)
        shape, longer = (np.array(s, "<u8").tobytes() for s in (STACK.shape, (60, 20, 30)))
        # The first is the size, and the second the largest size.
        path.write_bytes(path.read_bytes().replace(shape, longer, 1 if options else 2))
        assert "claims more" in refusal(pipeline, path.name)
    make(tmp_path / "short.h5", None, shape=STACK.shape, dtype="u2", chunks=(1, 20, 30))
    with h5py.File(tmp_path / "short.h5", "r+") as file:
        for i, frame in enumerate(STACK):
            file["data"].id.write_direct_chunk((i, 0, 0), frame[: 10 if i == 2 else 20].tobytes())
    assert "claims more" in refusal(pipeline, "short.h5")


def test_loops(pipeline, tmp_path):
    with h5py.File(tmp_path / "a.h5", "w") as file:
        file["link"], file["back"] = h5py.SoftLink("/back"), h5py.SoftLink("/link")
        for name, source in (("itself", "itself"), ("one", "other"), ("other", "one")):
            layout = h5py.VirtualLayout(STACK.shape, "u2")
            layout[:] = h5py.VirtualSource(".", source, STACK.shape)
            file.create_virtual_dataset(name, layout)
    assert "too many links" in refusal(pipeline, "a.h5", dataset="link")
    for name in ("itself", "one"):
        assert "its own source" in refusal(pipeline, "a.h5", dataset=name)


def test_an_aborted_scan_warns(pipeline, tmp_path):
    with h5py.File(tmp_path / "a.h5", "w") as file:
        file.create_dataset("never", STACK.shape, "u2")
        file.create_dataset("half", STACK.shape, "u2", chunks=(1, 20, 30))[:3] = STACK[:3]
        file.create_dataset("meant", STACK.shape, "u2", chunks=(1, 20, 30), fillvalue=0)[0] = 1
        file.create_dataset("whole", data=STACK, chunks=(4, 8, 8))
    for name in ("never", "half", "meant", "whole"):
        done = pipeline(load("a", "a.h5", dataset=name) + save("a"))
        assert ("never written" in done.stderr) == (name in ("never", "half"))


def test_outputs_read_back(pipeline, tmp_path, device):
    write(tmp_path / "a.tif", STACK % 250)
    write(tmp_path / "rgb.tif", np.moveaxis(STACK[:3], 0, 2), channels=True)
    kinds = [(t, c) for t in SAVED_TYPES for c in ("none", "deflate", "zstd")]
    text = load("a") + load("rgb")
    for kind, codec in kinds:
        text += step(f"{kind}_{codec}", "save", "a", path=f"{kind}_{codec}.h5", type=kind)
        text += f"compression = {codec}\n"
    text += save("rgb", "rgb.nxs", dataset="/exchange/data", compression="deflate")
    pipeline(text + step("plain", "save", "rgb", path="rgb.h5"), *device)
    for kind, codec in kinds:
        with h5py.File(tmp_path / f"{kind}_{codec}.h5") as file:
            group = file[file.attrs["default"]][file["entry"].attrs["default"]]
            data = group[group.attrs["signal"]]
            assert (data.name, group.attrs["NX_class"]) == ("/entry/data/data", "NXdata")
            assert data.chunks == (1, 20, 30)
            np.testing.assert_array_equal(data[:], (STACK % 250).astype(kind), strict=True)
    for path, name in (("rgb.nxs", "/exchange/data"), ("rgb.h5", "/entry/data/data")):
        with h5py.File(tmp_path / path) as file:
            np.testing.assert_array_equal(file[name], STACK[:3])


def test_axes_and_scales_are_kept(pipeline, gpuimg, tmp_path):
    pixels = np.arange(24 * 4 * 6, dtype=np.uint16).reshape(2, 4, 3, 4, 6)
    metadata = {"axes": "TZCYX", "spacing": 2.5, "unit": "um"}
    tifffile.imwrite(tmp_path / "a.tif", pixels, imagej=True, metadata=metadata, resolution=(4, 4))
    pipeline(load("a") + step("b", "bin", size=2) + save("b", "b.h5") + save("a", "a.h5"))
    with h5py.File(tmp_path / "a.h5") as file, h5py.File(tmp_path / "b.h5") as binned:
        data = file["entry/data/data"]
        assert [axis.label for axis in data.dims] == list("tczyx")
        np.testing.assert_array_equal(data, pixels.swapaxes(1, 2))
        assert list(binned[data.name].attrs["element_size_um"]) == [2.5, 0.5, 0.5]
    (info,) = json.loads(gpuimg("info", "a.h5", "--json").stdout)
    assert [info["stack"][axis] for axis in ("t", "channels", "z")] == [2, 3, 4]
    assert (info["z_spacing"]["value"], info["pixel_width"]["value"]) == (2.5, 0.25)


def test_named_axes(pipeline, tmp_path):
    """Labels, NeXus's list on the group, Data Exchange's text, and load's own key."""
    pixels = STACK.reshape(3, 2, 20, 30)
    for path in ("labels.h5", "group.h5", "text.h5", "bare.h5"):
        make(tmp_path / path, pixels, "entry/data")
    with h5py.File(tmp_path / "labels.h5", "a") as file:
        for axis, label in zip(file["entry/data"].dims, "zcyx", strict=True):
            axis.label = label
    with h5py.File(tmp_path / "group.h5", "a") as file:
        file["entry"].attrs.update(signal="data", axes=["z", "channel", ".", "."])
    with h5py.File(tmp_path / "text.h5", "a") as file:
        file["entry/data"].attrs["axes"] = "Z:C:Y:X"
    cases = [(f"{name}.h5", {"channel": 1}, pixels[:, 1]) for name in ("labels", "group", "text")]
    cases.append(("bare.h5", {"axes": "z, channel=2", "channel": 1}, pixels[:, 1]))
    assert_loads(pipeline, tmp_path, cases)


def test_datasets_are_fields(pipeline, tmp_path):
    make(tmp_path / "a.h5", name="exchange/data")
    with h5py.File(tmp_path / "a.h5", "a") as file:
        file["exchange/Theta"] = np.arange(6, dtype=np.float32) / 10
        file["exchange/short"] = np.arange(5)
        file["sample/name"] = "a/bone"
        file["filter"] = np.array([b"Cu", b"Al"] * 3)
        file["gain"] = np.array([3], ">i2")
    text = load("a", "a.h5", fields="theta, sample=/SAMPLE/name, filter, gain")
    text += step("b", "select", where='filter == "Al"') + step("c", "expr", expr="b * b.gain")
    text += save("c", "out/{sample}_{theta}.tif")
    pipeline(text)
    assert files_in(tmp_path / "out") == [f"a_bone_0.{i}.tif" for i in (1, 3, 5)]
    np.testing.assert_array_equal(read_pages(tmp_path / "out/a_bone_0.3.tif"), [3.0 * STACK[3]])
    assert "has no lost" in refusal(pipeline, "a.h5", fields="lost")
    for name in ("short", "data"):
        assert "each of the 6 frames" in refusal(pipeline, "a.h5", fields=name)


@pytest.mark.parametrize("name", ["dealt", "tiled", "linked"])
def test_a_source_that_changes_during_the_run(paused, tmp_path, name):
    make_virtual(tmp_path / "in")
    os.utime(tmp_path / "in/part1.h5", (0, 0))
    with paused(load("a", "in/main.h5", dataset=name) + save("a"), "write:2", "-j1", code=3) as run:
        os.utime(tmp_path / "in/part1.h5")
    assert "part1.h5: the file changed" in run.log
    assert files_in(tmp_path / "out") == []


def test_bytes_do_not_depend_on_threads(pipeline, tmp_path):
    write(tmp_path / "a.tif", random_array(np.random.default_rng(3), "u2", (5, 600, 500)), "u2")
    text = load("a") + save("a", "out/a.h5")
    text += step("z", "save", "a", path="out/z.h5", compression="zstd")
    pipeline(text, "--threads", 1)
    first = file_hashes(tmp_path / "out")
    pipeline(text, "--threads", 7, "--memory", "64M")
    assert file_hashes(tmp_path / "out") == first
    with h5py.File(tmp_path / "out/z.h5") as file:
        assert h5py.h5g.get_objinfo(file["entry/data/data"].id).mtime == 0


@pytest.mark.parametrize("codec", ["none", "zstd"])
def test_a_full_disk_leaves_nothing(pipeline, tmp_path, codec):
    write(tmp_path / "a.tif", np.random.default_rng(4).random((8, 100, 100)))
    done = pipeline(
        load("a") + save("a", "out/a.h5", compression=codec),
        "--threads=4",
        code=3,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (100_000, 100_000)),
    )
    assert "out/a.h5" in done.stderr and "File too large" in done.stderr
    assert files_in(tmp_path / "out") == [] and hidden_parts(tmp_path) == []
