"""Each dialect's pages get their true channel, z and t, also across the files of one image."""

import itertools
import json
import struct
from xml.etree import ElementTree

import numpy as np
import pytest
import tifffile
from support import files_in, load, read_pages, save, step, write
from test_dialects import FRAMES, RATIONAL, Tiff, add_lsm_plane, lsm_info, page_tags

GREY = {"photometric": "minisblack"}
CHANNEL_LEVELS = (10, 1000)
TWO_CHANNELS = np.float32([[level + t for level in CHANNEL_LEVELS] for t in range(3)])
PLANES = list(itertools.product(range(3), range(2)))  # t, channel


def frames_of(values):
    return np.asarray(values, np.float32)[..., None, None] * np.ones((5, 7), np.float32)


@pytest.fixture
def values(pipeline, tmp_path):
    """values(text) gives the first sample of each frame of the image s, and allows no warning."""

    def run(text):
        assert "warning" not in pipeline(text + save("s")).stderr
        return [page.flat[0] for page in read_pages(tmp_path / "out/s.tif")]

    return run


@pytest.fixture
def places(pipeline, tmp_path):
    """places(path, "t, z") gives those fields for each frame."""

    def run(path, fields):
        text = load("a", path) + step("b", "channel", index=0) * ("channel" not in fields)
        assert (
            "warning"
            not in pipeline(text + step("s", "stats", path="s.json", columns=fields)).stderr
        )
        return [tuple(row.values()) for row in json.loads((tmp_path / "s.json").read_text())]

    return run


def mean(**keys):
    return step("s", "stack", method="mean", **keys)


def write_ome_set(folder, kind, offset=0):
    """A file for each plane, whose names do not run in the order of time."""
    folder.mkdir(parents=True, exist_ok=True)
    names = {(t, c): f"{'bca'[t]}{c}.ome.tif" for t, c in PLANES}
    runs = "".join(
        f'<TiffData FirstT="{t}" FirstC="{c}" IFD="0" PlaneCount="1">'
        f'<UUID FileName="{name}">urn:uuid:{t}{c}</UUID></TiffData>'
        for (t, c), name in names.items()
    )
    image = (
        '<Image ID="Image:0"><Pixels DimensionOrder="XYCZT" Type="float" SizeX="7" SizeY="5" '
        f'SizeC="2" SizeZ="1" SizeT="3" PhysicalSizeX="0.5"><Channel Name="DAPI"/>'
        f'<Channel Name="GFP"/>{runs}</Pixels></Image>'
    )
    master = {"whole": None, "master": names[0, 0], "companion": "set.companion.ome"}[kind]
    if kind == "companion":
        (folder / master).write_text(f'<OME UUID="urn:uuid:set">{image}</OME>')
    for (t, c), name in names.items():
        body = image if master in (None, name) else f'<BinaryOnly MetadataFile="{master}"/>'
        options = {"description": f'<OME UUID="urn:uuid:{t}{c}">{body}</OME>', "metadata": None}
        tifffile.imwrite(folder / name, frames_of(TWO_CHANNELS[t, c] + offset), **options)


@pytest.mark.parametrize("kind", ["whole", "master", "companion"])
def test_an_ome_set_is_one_image(values, tmp_path, kind):
    write_ome_set(tmp_path / "in/a", kind)
    assert values(load("a", "in/a", channel=0) + mean(over="t")) == [11]
    assert values(load("a", "in/a", channel=0) + mean()) == [11]
    trailing = step("s", "rolling", method="sum", size=2, anchor="trailing", over="t")
    assert values(load("a", "in/a", channel=0) + trailing) == [11 + 12, 10, 10 + 11]
    values(load("s", "in/a"))
    assert (tifffile.imread(tmp_path / "out/s.tif") == frames_of(TWO_CHANNELS)).all()
    assert channel_names(tmp_path / "out/s.tif") == ["DAPI", "GFP"]
    write_ome_set(tmp_path / "in/b", kind, offset=100)
    assert values(load("a", "in/**", channel=0) + mean(over="t")) == [11, 111]


def test_a_missing_companion_warns(pipeline, tmp_path):
    write_ome_set(tmp_path / "in", "companion")
    text = load("a", "in", channel=0) + mean() + save("s")
    pipeline(text)
    companion = tmp_path / "in/set.companion.ome"
    swapped = companion.read_text().replace('FirstC="0"', "@").replace('FirstC="1"', 'FirstC="0"')
    companion.write_text(swapped.replace("@", 'FirstC="1"'))
    pipeline(text, "--resume")
    assert read_pages(tmp_path / "out/s.tif")[0].flat[0] == 1001
    companion.unlink()
    assert "holds its OME description is missing" in pipeline(text).stderr


def test_an_unreadable_file_spoils_its_set(pipeline, tmp_path):
    write_ome_set(tmp_path / "in", "whole")
    (tmp_path / "in/c0.ome.tif").write_text("damaged")
    pipeline(load("a", "in") + mean(over="t") + save("s", "out/{channel}.tif"), "-k", code=3)
    assert files_in(tmp_path / "out") == []


def channel_names(path):
    with tifffile.TiffFile(path) as tiff:
        channels = ElementTree.fromstring(tiff.ome_metadata).findall(".//{*}Channel")
    return [channel.get("Name") for channel in channels]


def test_channel_names_are_kept(values, gpuimg, tmp_path):
    names = ["DAPI", "µ <&>", "Cy5"]
    metadata = {"axes": "ZCYX", "Channel": {"Name": names}}
    tifffile.imwrite(tmp_path / "a.ome.tif", frames_of(np.ones((2, 3))), metadata=metadata, **GREY)
    assert channel_names(tmp_path / "a.ome.tif") == names
    assert "2 is Cy5" in gpuimg("info", "a.ome.tif").stdout
    source = load("a", "a.ome.tif")
    for text, expected in [
        (source + mean(over="z"), names),
        (source + step("s", "select", where="channel != 0"), names[1:]),
        (load("s", "a.ome.tif", channel=2), ["Cy5"]),
        (source + mean(over="channel"), [None]),
    ]:
        values(text)
        assert channel_names(tmp_path / "out/s.tif") == expected


@pytest.mark.parametrize("axes", ["TCYX", "CTYX", "TZCYX"])
@pytest.mark.parametrize("options", [{}, {"truncate": True}, {"compression": "zlib"}])
def test_tifffile(values, tmp_path, axes, options):
    levels = {"TCYX": TWO_CHANNELS, "CTYX": TWO_CHANNELS.T, "TZCYX": TWO_CHANNELS[:, None]}[axes]
    pixels = frames_of(levels)
    tifffile.imwrite(tmp_path / "a.tif", pixels, metadata={"axes": axes}, **GREY, **options)
    assert values(load("a", channel=0) + mean()) == [11]
    values(load("s", "a.tif"))
    with tifffile.TiffFile(tmp_path / "out/s.tif") as tiff:
        copy = tiff.series[0]
        in_order = copy.asarray().transpose([copy.axes.index(axis) for axis in "TCYX"])
    assert (in_order == frames_of(TWO_CHANNELS)).all()


def test_all_pages_still_stack_as_in_the_first_release(pipeline, tmp_path):
    tifffile.imwrite(tmp_path / "a.tif", frames_of(TWO_CHANNELS), metadata={"axes": "TCYX"}, **GREY)
    assert "is channel 0 of a hyperstack" in pipeline(load("a") + mean() + save("s")).stderr
    assert read_pages(tmp_path / "out/s.tif")[0].flat[0] == 506


def test_tifffile_s_other_axes_and_series_stay_apart(values, tmp_path):
    with tifffile.TiffWriter(tmp_path / "a.tif") as tiff:
        tiff.write(frames_of([[1, 10], [3, 30]]), metadata={"axes": "TPYX"}, **GREY)
        tiff.write(frames_of([100, 300]), metadata={"axes": "TYX"}, **GREY)
    assert values(load("a") + mean(over="t")) == [2, 20, 200]


@pytest.mark.parametrize(
    "text", ['{"shape": [2, 2, 5, 7], "axes": "TCYX"}', '{"shape": [4, 2, 5, 7], "axes": "TCYX"}']
)
def test_a_stale_shape_is_not_believed(pipeline, tmp_path, text):
    options = {"description": text, "metadata": None, **GREY}
    tifffile.imwrite(tmp_path / "a.tif", frames_of(range(6)), **options)
    assert "axes = " in pipeline(load("a", channel=0) + save("a")).stderr


def write_scanimage(path, levels, settings, first=1):
    text = "".join(f"SI.{line.strip()}\n" for line in settings.split(","))
    description = f"frameNumbers = {first}\nframeNumberAcquisition = {first}\nepoch = [2024 1 2]"
    with tifffile.TiffWriter(path, bigtiff=True) as tiff:
        for value in levels:
            tiff.write(frames_of(value), software=text, description=description, metadata=None)


TWO_SAVED = "hChannels.channelSave = [1;2]"
STACK = TWO_SAVED + ", hStackManager.numSlices = 3, hStackManager.framesPerSlice = "


def test_scanimage(values, tmp_path):
    settings = TWO_SAVED + ", hStackManager.framesPerSlice = Inf"
    write_scanimage(tmp_path / "a.tif", TWO_CHANNELS.flat, settings)
    assert values(load("a", channel=0) + mean()) == [11]
    settings += ", hScan2D.logFramesPerFile = 2"
    write_scanimage(tmp_path / "cut_1.tif", TWO_CHANNELS[:2].flat, settings)
    write_scanimage(tmp_path / "cut_2.tif", TWO_CHANNELS[2:].flat, settings, first=3)
    assert values(load("a", "cut_*.tif") + mean(over="t")) == [11, 1001]


@pytest.mark.parametrize(
    ("settings", "slowest_first", "lengths"),
    [
        (STACK + "2", "z, t, channel", (3, 2, 2)),
        (STACK + "1", "t, z, channel", (2, 3, 2)),
        (STACK + "8, hScan2D.logAverageFactor = 4", "z, t, channel", (3, 2, 2)),
        (STACK + "2, hStackManager.enable = false", "t, channel", (6, 2)),
        (
            STACK + "1, hFastZ.enable = true, hFastZ.numDiscardFlybackFrames = 1",
            "t, z, channel",
            (2, 4, 2),
        ),
        ("hChannels.channelSave = 2", "t", (5,)),
        ("hChannels.channelSave = [1 3 4]", "t, channel", (2, 3)),
    ],
)
def test_scanimage_stacks(places, tmp_path, settings, slowest_first, lengths):
    write_scanimage(tmp_path / "a.tif", range(np.prod(lengths)), settings)
    assert places("a.tif", slowest_first) == list(np.ndindex(lengths))


def test_lsm(places, values, gpuimg, tmp_path):
    info = np.frombuffer(
        bytearray(lsm_info(1, z=3, times=2, positions=2)), tifffile.TIFF.CZ_LSMINFO
    )
    info["VoxelSizeX"], info["VoxelSizeY"], info["VoxelSizeZ"] = 5e-7, 5e-7, 2e-6
    tiff = Tiff()
    for page in range(12):
        offsets = [tiff.put(np.full_like(FRAMES[0], page).tobytes())]
        add_lsm_plane(tiff, offsets, tiff.put(bytes(8)), None if page else info.tobytes())
    (tmp_path / "a.lsm").write_bytes(tiff.data)
    with tifffile.TiffFile(tmp_path / "a.lsm") as theirs:
        assert theirs.series[0].axes == "PTZYX"
        projected = theirs.asarray().mean(axis=2)[..., 0, 0]
    assert places("a.lsm", "t, z") == list(np.ndindex(2, 3)) * 2
    assert values(load("a", "a.lsm") + mean(over="z")) == list(projected.flat)
    shown = gpuimg("info", "a.lsm").stdout
    assert "0.5 µm" in shown
    assert "2 µm" in shown


@pytest.mark.parametrize(("distance", "axis"), [(3, "z"), (0, "t")])
def test_stk(places, tmp_path, distance, axis):
    tiff = Tiff()
    tags = page_tags(tiff.put(FRAMES.tobytes()))
    planes = np.uint32([[distance, 2, 2455000, 50 * n, 2455000, 0] for n in range(3)])
    settings = (RATIONAL, 2, tiff.put(struct.pack("<4I", 0, 1, 1, 1)))
    tiff.directory({**tags, 33628: settings, 33629: (RATIONAL, 3, tiff.put(planes.tobytes()))})
    (tmp_path / "a.stk").write_bytes(tiff.data)
    with tifffile.TiffFile(tmp_path / "a.stk") as theirs:
        assert theirs.series[0].axes == axis.upper() + "YX"
    assert places("a.stk", axis) == [(0,), (1,), (2,)]


def plane_of(t, channel):
    return np.full((5, 7), TWO_CHANNELS[t, channel], np.uint16)


def summary_block(**summary):
    text = json.dumps(summary).encode()
    return struct.pack("<II", 2355492, len(text)) + text


def test_micro_manager_s_index_outranks_its_imagej_description(values, tmp_path):
    """Time runs fastest, which ImageJ's description cannot say. The second file goes on."""
    order = sorted(PLANES, key=lambda plane: plane[::-1])
    for name, planes in (("x_MMStack.tif", order[:4]), ("x_MMStack_1.tif", order[4:])):
        tiff = Tiff(struct.pack("<6I", 54773648, *[0] * 5) + summary_block(Channels=2, Frames=3))
        index = [3453623, len(planes)]
        for t, c in planes:
            tags = page_tags(tiff.put(plane_of(t, c).tobytes()), plane_of(t, c))
            index += [c, 0, t, 0, tiff.directory({**tags, 270: "ImageJ=1.5\nchannels=2\nframes=2"})]
        tiff.data[12:16] = struct.pack("<I", tiff.put(np.uint32(index).tobytes()))
        (tmp_path / name).write_bytes(tiff.data)
    assert values(load("a", "x_*.tif") + mean(over="t")) == [11, 1001]


def test_ndtiff(values, pipeline, tmp_path):
    """The second file starts with the second channel."""
    index = b""
    for name, planes in (("x_NDTiffStack.tif", PLANES[:3]), ("x_NDTiffStack_1.tif", PLANES[3:])):
        tiff = Tiff(struct.pack("<3I", 483729, 3, 3) + summary_block(Prefix="x"))
        for t, c in planes:
            axes, at = (
                {"time": t, "channel": ["GFP", "DAPI"][c]},
                tiff.put(plane_of(t, c).tobytes()),
            )
            tiff.directory({**page_tags(at, plane_of(t, c)), 51123: json.dumps({"Axes": axes})})
            for text in (json.dumps(axes), name):
                index += struct.pack("<I", len(text)) + text.encode()
            index += struct.pack("<8I", at, 7, 5, 1, 0, 0, 0, 0)
        (tmp_path / name).write_bytes(tiff.data)
    assert "no NDTiff.index" in pipeline(load("a", "x_*.tif") + save("a")).stderr
    (tmp_path / "NDTiff.index").write_bytes(index)
    with tifffile.TiffFile(tmp_path / "x_NDTiffStack.tif") as theirs:
        assert (theirs.series[0].axes, theirs.series[0].shape) == ("TCYX", (3, 2, 5, 7))
    assert values(load("a", "x_*.tif") + mean(over="t")) == [11, 1001]
    assert channel_names(tmp_path / "out/s.tif") == ["GFP", "DAPI"]


def test_real_files(places, corpus):
    ndtiff = corpus / "tiff/micromanager_12bit_NDTiffStack.tif"
    assert places(ndtiff, "t, channel") == list(np.ndindex(4, 2))
    assert places(corpus / "tiff/thunder_scanimage_signed.tif", "z") == [(0,), (1,)]


def test_pages_that_nothing_describes(values, pipeline, tmp_path):
    write(tmp_path / "a.tif", frames_of(TWO_CHANNELS.flat))
    assert "axes = " in pipeline(load("a", channel=0) + save("a")).stderr
    assert values(load("a", axes="t, channel=2", channel=0) + mean()) == [11]
    assert values(load("a", axes="t, phase=2") + mean(over="t")) == [11, 1001]


def write_imagej(path, levels, axes, **metadata):
    tifffile.imwrite(path, frames_of(levels), imagej=True, metadata={"axes": axes, **metadata})


def test_the_channel_step_picks_pages(values, tmp_path):
    write_imagej(tmp_path / "a.tif", TWO_CHANNELS, "TCYX")
    assert values(load("a") + step("s", "channel", index=1)) == [1000, 1001, 1002]


def test_each_channel_has_its_own_flat(values, tmp_path):
    write_imagej(tmp_path / "a.tif", TWO_CHANNELS, "TCYX")
    write_imagej(tmp_path / "flat.tif", [2, 8], "CYX")
    text = load("a") + load("flat") + step("s", "divide", "a, flat")
    assert values(text) == list((TWO_CHANNELS / [2, 8]).flat)


@pytest.mark.parametrize(("axis", "shape"), [("t", (6, 5, 2)), ("z", (12, 3, 2))])
def test_groups_along_an_axis_keep_it(values, tmp_path, axis, shape):
    levels = np.arange(120).reshape(12, 5, 2)
    write_imagej(tmp_path / "a.tif", levels, "TZCYX", spacing=1.5, finterval=10, unit="um")
    values(load("a") + step("s", "stack", method="sum", over=axis, group=2))
    number = "tz".index(axis)
    expected = np.add.reduceat(levels, range(0, levels.shape[number], 2), number)
    with tifffile.TiffFile(tmp_path / "out/s.tif") as tiff:
        assert (tiff.series[0].axes, tiff.series[0].shape[:3]) == ("TZCYX", shape)
        assert (tiff.asarray() == frames_of(expected)).all()
        scales = tiff.imagej_metadata["spacing"], tiff.imagej_metadata["finterval"]
    assert scales == {"t": (1.5, 20), "z": (3, 10)}[axis]


@pytest.mark.parametrize("pattern", ["t{t}_z{z}.tif", "z{z}_t{t}.tif"])
def test_axes_in_the_path_make_a_hyperstack(values, tmp_path, pattern):
    for t, z in np.ndindex(3, 2):
        write(tmp_path / pattern.format(t=t + 1, z=5 * z), frames_of(TWO_CHANNELS[t, z]))
    values(load("s", pattern))
    with tifffile.TiffFile(tmp_path / "out/s.tif") as tiff:
        assert tiff.series[0].axes == "TZYX"
        assert (tiff.asarray() == frames_of(TWO_CHANNELS)).all()
