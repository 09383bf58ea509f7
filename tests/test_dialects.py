"""Each dialect of TIFF that tifffile knows gives the frames that tifffile gives, or is refused."""

import json
import struct
import zlib

import numpy as np
import pytest
import tifffile
from file_makers import grey_tags, make_png, png_file, random_samples, tiff_file
from readers import tool
from support import assert_same, load, read, read_pages, save, step

HEIGHT, WIDTH = 32, 48
FRAMES = random_samples((3, HEIGHT, WIDTH))
BYTE, ASCII, SHORT, LONG, RATIONAL = 1, 2, 3, 4, 5


class Tiff:
    """A little-endian file, built piece by piece."""

    def __init__(self, header=b""):
        self.data, self.link = bytearray(b"II*\0" + bytes(4) + header), 4

    def put(self, data):
        self.data += bytes(len(self.data) % 2) + data
        return len(self.data) - len(data)

    def directory(self, tags):
        """`tags` maps numbers to a list of LONGs, a text, or (type, count, value field)."""
        entries = b""
        for code, value in sorted(tags.items()):
            if isinstance(value, str):
                value = (ASCII, len(value) + 1, self.put(value.encode() + b"\0"))
            elif not isinstance(value, tuple):
                numbers = np.atleast_1d(value).astype("<u4")
                field = numbers[0] if numbers.size == 1 else self.put(numbers.tobytes())
                value = (LONG, numbers.size, field)
            entries += struct.pack("<HHII", code, *value)
        at = self.put(struct.pack("<H", len(tags)) + entries + bytes(4))
        self.data[self.link : self.link + 4] = struct.pack("<I", at)
        self.link = len(self.data) - 4
        return at


def page_tags(at, frame=FRAMES[0]):
    height, width = frame.shape
    return {
        256: width,
        257: height,
        258: 16,
        259: 1,
        262: 1,
        273: at,
        278: height,
        279: frame.nbytes,
    }


@pytest.fixture
def agrees(pipeline, tmp_path):
    """Checks that a.tif gives these frames, without a warning, and that tifffile does too."""

    def check(expected):
        theirs = tifffile.imread(tmp_path / "a.tif", series=0)
        np.testing.assert_array_equal(theirs.reshape(expected.shape), expected)
        assert "warning" not in pipeline(load("a") + save("a")).stderr
        ours = np.array(read_pages(tmp_path / "out/a.tif"))
        assert_same(np.moveaxis(ours, 3, 1) if ours.ndim == 4 else ours, expected)

    return check


def stk(frames, planes, compression=1):
    tiff = Tiff()
    tags = page_tags(tiff.put(frames.tobytes()), frames[0])
    times = tiff.put(np.uint32([[1, 1, 2455000, 0, 2455000, 0]] * planes).tobytes())
    settings = tiff.put(struct.pack("<4I", 0, 1, 1, 0))
    tiff.directory(
        {**tags, 259: compression, 33628: (RATIONAL, 2, settings), 33629: (RATIONAL, planes, times)}
    )
    return tiff.data


def test_metamorph(agrees, pipeline, tmp_path):
    (tmp_path / "a.tif").write_bytes(stk(FRAMES, 3))
    agrees(FRAMES)
    (tmp_path / "a.stk").write_bytes(stk(np.uint16([[[10]], [[20]], [[90]]]), 3))
    pipeline(load("a", "a.stk") + step("b", "stack", "a", method="mean") + save("b"))
    assert_same(read(tmp_path / "out/b.tif"), [40])
    (tmp_path / "a.tif").write_bytes(stk(FRAMES[:1], 3))
    assert "more planes" in pipeline(load("a") + save("a")).stderr
    (tmp_path / "a.tif").write_bytes(stk(FRAMES, 3, compression=32773))
    assert "only uncompressed" in pipeline(load("a") + save("a"), code=3).stderr


def lsm_info(channels, z, times=1, positions=0):
    info = np.zeros(1, np.dtype(tifffile.TIFF.CZ_LSMINFO).newbyteorder("<"))
    sizes = {"X": WIDTH, "Y": HEIGHT, "Z": z, "Channels": channels, "Time": times, "P": positions}
    for name, length in sizes.items():
        info["Dimension" + name] = length
    info["MagicNumber"], info["StructureSize"], info["ScanType"] = 0x400494C, info.itemsize, 6
    return info.tobytes()


def add_lsm_plane(tiff, offsets, thumbnail_at, info=None, **tags):
    """Two channels have their depths behind an offset, as Zeiss writes them."""
    count = len(offsets)
    plane = {**page_tags(offsets), 254: 0, 277: count, 279: [FRAMES[0].nbytes] * count, 284: 2}
    plane[258] = (SHORT, count, tiff.put(bytes([16, 0] * 3)) if count > 1 else 16)
    if info:
        plane[34412] = (BYTE, len(info), tiff.put(info))
    tiff.directory({**plane, **{tifffile.TIFF.TAGS[name]: value for name, value in tags.items()}})
    tiff.directory({**page_tags(thumbnail_at, FRAMES[0, :2, :2]), 254: 1})


@pytest.mark.parametrize("channels", [1, 2, 3])
@pytest.mark.parametrize("packing", ["none", "smaller", "larger"])
def test_zeiss(agrees, tmp_path, channels, packing):
    """The byte counts are those before compression, which may be too large or too small."""
    codecs = pytest.importorskip("imagecodecs")
    frames = random_samples((2, channels, HEIGHT, WIDTH)) >> (14 if packing == "smaller" else 0)
    tiff, tags = Tiff(), {} if packing == "none" else {"Compression": 5, "Predictor": 2}
    for index, frame in enumerate(frames):
        thumbnail = tiff.put(bytes(8))
        strips = [
            codecs.lzw_encode(codecs.delta_encode(plane)) if tags else plane.tobytes()
            for plane in frame
        ]
        offsets = [tiff.put(strip) for strip in strips]
        add_lsm_plane(tiff, offsets, thumbnail, None if index else lsm_info(channels, 2), **tags)
    (tmp_path / "a.tif").write_bytes(tiff.data)
    agrees(frames.squeeze())


def test_zeiss_past_4_gib(agrees, tmp_path):
    """The offsets wrap, and the pixels of two positions lie in the order of time. It is sparse."""
    frames = random_samples((4, HEIGHT, WIDTH))
    places = [1 << 20, 5 << 30, 3 << 30, 7 << 30]
    tiff = Tiff()
    for index, at in enumerate(places):
        info = None if index else lsm_info(1, 1, times=2, positions=2)
        add_lsm_plane(tiff, [at % 2**32], (at + 8192) % 2**32, info)
    with (tmp_path / "a.tif").open("wb") as file:
        file.write(tiff.data)
        for frame, at in zip(frames, places, strict=True):
            file.seek(at)
            file.write(frame.tobytes() + bytes(8192))
    agrees(frames)
    (tmp_path / "a.tif").unlink()


PHILIPS = '<DataObject ObjectType="DPUfsImport"></DataObject>'
SLIDES = {
    "aperio": ({"description": "Aperio Image Library v12"}, "FTFHHL"),
    "hamamatsu": ({"extratags": [(271, "s", 0, "Hamamatsu"), (65420, "I", 1, 1)]}, "FFHHL"),
    "perkinelmer": ({"software": "PerkinElmer-QPI"}, "FFTHHL"),
    "argos": ({"extratags": [(65000, "s", 0, "<Argos.Scan.Metadata/>")]}, "FFHHTL"),
    "philips": ({"software": "Philips DP v1.0", "description": PHILIPS}, "F"),
    "indica": ({"software": "IndicaLabsImageWriter v1.2"}, "FFHH"),
}


@pytest.mark.parametrize("maker", SLIDES)
def test_slides_give_their_full_size_planes(agrees, tmp_path, maker):
    """The pages are full, half-size, a thumbnail or a label, and none is marked as a preview."""
    options, kinds = SLIDES[maker]
    full = iter(FRAMES)
    others = {"H": FRAMES[0, ::2, ::2], "T": FRAMES[0, :5, :7], "L": FRAMES[0, :9, :4]}
    with tifffile.TiffWriter(tmp_path / "a.tif") as tiff:
        for kind in kinds:
            page = next(full) if kind == "F" else others[kind]
            tiff.write(page, tile=(16, 16) if kind in "FH" else None, metadata=None, **options)
    agrees(FRAMES[: kinds.count("F")])


def test_ventana(agrees, tmp_path):
    pages = {
        "Label Image": FRAMES[0, :9],
        "level=0 mag=40": FRAMES[1],
        "level=1": FRAMES[1, ::2, ::2],
    }
    with tifffile.TiffWriter(tmp_path / "a.tif") as tiff:
        for text, page in pages.items():
            tiff.write(
                page, description=text, metadata=None, extratags=[(700, "B", 8, b"<iScan/>")]
            )
    agrees(FRAMES[1:2])


def test_leica(agrees, tmp_path):
    sizes = "".join(
        f'<dimension sizeX="{WIDTH >> r}" sizeY="{HEIGHT >> r}" r="{r}" ifd="{r}"/>' for r in (0, 1)
    )
    text = f'<scn><collection><image name="a"><pixels>{sizes}</pixels></image></collection></scn>'
    with tifffile.TiffWriter(tmp_path / "a.tif") as tiff:
        tiff.write(FRAMES[0], description=text, metadata=None)
        tiff.write(FRAMES[0, ::2, ::2], metadata=None)
    agrees(FRAMES[:1])


@pytest.mark.parametrize(("kind", "power"), [(2, 2), (128, 1)])
def test_molecular_dynamics_gels(pipeline, tmp_path, kind, power):
    frame, tiff = FRAMES[0] >> 4, Tiff()
    tiff.directory(page_tags(tiff.put(frame.tobytes())))
    tiff.directory({33445: kind, 33446: (RATIONAL, 1, tiff.put(struct.pack("<II", 1, 8)))})
    (tmp_path / "a.tif").write_bytes(tiff.data)
    assert "scaled = true" in pipeline(load("a") + save("a")).stderr
    assert_same(read(tmp_path / "out/a.tif"), frame)
    pipeline(load("a", scaled="true") + save("a"))
    with tifffile.TiffFile(tmp_path / "a.tif") as theirs:
        assert_same(read(tmp_path / "out/a.tif"), theirs.series[0].asarray())
    assert_same(read(tmp_path / "out/a.tif"), frame.astype(float) ** power / 8)


def test_scanimage_frames_past_the_last_link(agrees, tmp_path):
    frames, tiff, links = random_samples((8, HEIGHT, WIDTH)), Tiff(), []
    for frame in frames:
        tiff.directory({**page_tags(len(tiff.data) + 200), 270: "state.configPath=''"})
        links.append(tiff.link)
        tiff.put(bytes(200 - 2 - 9 * 12 - 4 - 20) + frame.tobytes())
    tiff.data[links[5] : links[5] + 4] = bytes(4)
    (tmp_path / "a.tif").write_bytes(tiff.data + bytes(64))
    agrees(frames)


def test_micro_manager_with_a_broken_chain(pipeline, tmp_path):
    tiff = Tiff(struct.pack("<II", 54773648, 0))
    places = [tiff.directory(page_tags(tiff.put(frame.tobytes()))) for frame in FRAMES]
    index = [3453623, 3, *(n for t, at in enumerate(places) for n in (0, 0, t, 0, at))]
    tiff.data[12:16] = struct.pack("<I", tiff.put(np.uint32(index).tobytes()))
    (tmp_path / "a.tif").write_bytes(tiff.data)
    pipeline(load("a") + save("a"))
    link = places[1] + 2 + 8 * 12
    tiff.data[link : link + 4] = bytes(4)
    (tmp_path / "a.tif").write_bytes(tiff.data)
    assert "index lists more frames" in pipeline(load("a") + save("a"), code=3).stderr


def test_one_file_of_an_ome_set(pipeline, tmp_path):
    runs = "".join(
        f'<TiffData FirstC="{c}"><UUID FileName="{c}.tif">urn:uuid:{c}</UUID></TiffData>'
        for c in range(3)
    )
    sizes = f'SizeX="{WIDTH}" SizeY="{HEIGHT}" SizeC="3" SizeZ="1" SizeT="1"'
    for c, frame in enumerate(FRAMES):
        pixels = f'<Pixels DimensionOrder="XYCZT" Type="uint16" {sizes}>{runs}</Pixels>'
        xml = f'<?xml version="1.0"?><OME UUID="urn:uuid:{c}"><Image>{pixels}</Image></OME>'
        tifffile.imwrite(tmp_path / f"{c}.tif", frame, description=xml, metadata=None)
    assert tifffile.imread(tmp_path / "0.tif").shape == FRAMES.shape
    assert "0.tif: it holds only some planes" in pipeline(load("a", "0.tif") + save("a")).stderr
    text = load("a", "0.tif", frames=":") + load("b", "1.tif", channel=1) + load("c", "?.tif")
    assert "warning" not in pipeline(text + save("a") + save("b") + save("c")).stderr
    assert_same(np.array(read_pages(tmp_path / "out/c.tif")), FRAMES)


@pytest.mark.parametrize(
    ("text", "directories"),
    [
        ("ImageJ=1.53t\nimages=3\nslices=3\n", 2),
        ("ImageJ=1.53t\nframes=3\n", 1),
        (f"shape=(3, {HEIGHT}, {WIDTH})", 1),
        (json.dumps({"shape": FRAMES.shape}), 1),
    ],
)
def test_frames_without_a_directory(agrees, tmp_path, text, directories):
    tiff = Tiff()
    at = tiff.put(FRAMES.tobytes())
    for index in range(directories):
        tiff.directory({**page_tags(at + index * FRAMES[0].nbytes), 270: text})
    (tmp_path / "a.tif").write_bytes(tiff.data)
    agrees(FRAMES)


def test_several_truncated_series(pipeline, tmp_path):
    for frames in (FRAMES, FRAMES[::-1]):
        options = {"truncate": True, "append": "force", "photometric": "minisblack"}
        tifffile.imwrite(tmp_path / "a.tif", frames, **options)
    pipeline(load("a") + save("a"))
    assert_same(np.array(read_pages(tmp_path / "out/a.tif")), [*FRAMES, *FRAMES[::-1]])


def fluoview_tags():
    header = np.zeros(1, np.dtype(tifffile.TIFF.MM_HEADER).newbyteorder("<"))
    for dimension, name, size in zip(
        header["Dimensions"][0], "XYZ", FRAMES.shape[::-1], strict=False
    ):
        dimension["Name"], dimension["Size"] = name, size
    return [(34361, "B", header.nbytes, header.tobytes()), (34362, "d", 8, [0] * 8)]


# In these, each directory is simply a frame.
PLAIN = {
    "agilent": {"extratags": [(285, "s", 0, "Red"), (37701, "B", 8, bytes(8)), (33445, "I", 1, 2)]},
    "andor": {"extratags": [(4864, "I", 1, 1)]},
    "astrotiff": {"description": "SIMPLE  = T\nEND"},
    "epics": {"software": "EPICS areaDetector"},
    "fei": {"extratags": [(34682, "s", 0, "[User]\nDate=1")]},
    "fluoview": {"extratags": fluoview_tags()},
    "mediacy": {"extratags": [(50288, "B", 12, b"MC TIFF 4.0\0")]},
    "metaseries": {"software": "MetaSeries", "description": "<MetaData></MetaData>"},
    "micromanager": {"extratags": [(51123, "s", 0, '{"Frame": 0}')]},
    "nih": {"extratags": [(43314, "B", 512, bytes(512))]},
    "nuvu": {"extratags": [(65000, "s", 0, "Field '65001' is X"), (65001, "I", 1, 1)]},
    "pilatus": {"software": "TVX TIFF v 1.3", "description": "# Pixel_size 172e-6 m"},
    "scanimage": {"software": "SI.VERSION_MAJOR = 2020"},
    "sem": {"extratags": [(34118, "s", 0, "0\r\n0\r\n")]},
    "sis": {"extratags": [(33471, "s", 0, "[Dimension]\nZ=3\n")]},
    "streak": {"description": "[Application],Date=1"},
    "tiffep": {"extratags": [(37398, "B", 4, bytes([1, 0, 0, 0]))]},
    "tvips": {"extratags": [(37706, "I", 1, 8)]},
    "vista": {"software": "ISS Vista"},
}


@pytest.mark.parametrize("dialect", PLAIN)
def test_dialects_of_plain_pages(agrees, tmp_path, dialect):
    with tifffile.TiffWriter(tmp_path / "a.tif", bigtiff=dialect == "scanimage") as tiff:
        for frame in FRAMES:
            tiff.write(frame, metadata=None, **PLAIN[dialect])
    with tifffile.TiffFile(tmp_path / "a.tif") as tiff:
        assert getattr(tiff, "is_" + dialect)
    agrees(FRAMES)


@pytest.mark.parametrize(
    ("tags", "cause"),
    [
        ({259: 65001}, "compression 65001"),  # Falcon's electron events
        ({259: 33005}, "compression 33005"),  # Aperio's JPEG 2000
        ({32997: 3}, "ImageDepth"),
        ({254: 1, 50706: (BYTE, 4, 1)}, "SubIFDs"),  # DNG
        ({271: "Hamamatsu", 65420: 1, 65441: 7}, "NDPI slides of more than 8 bits"),
    ],
)
def test_refusals(gpuimg, tmp_path, tags, cause):
    tiff = Tiff()
    tiff.directory({**page_tags(tiff.put(FRAMES.tobytes())), **tags})
    (tmp_path / "a.tif").write_bytes(tiff.data)
    assert cause in gpuimg("info", "a.tif", code=3).stderr


@pytest.mark.parametrize("step_size", [1, 2])
def test_full_size_subifds_are_not_skipped_in_silence(pipeline, tmp_path, step_size):
    with tifffile.TiffWriter(tmp_path / "a.tif") as tiff:
        tiff.write(FRAMES[0], subifds=1, metadata=None)
        tiff.write(FRAMES[1, ::step_size, ::step_size], metadata=None)
    assert ("SubIFDs" in pipeline(load("a") + save("a")).stderr) == (step_size == 1)


@pytest.mark.parametrize("compression", [34887, 50001, 34661, 32909, 32766])
def test_a_tiny_file_that_claims_a_huge_block(pipeline, tmp_path, compression):
    tags = {**grey_tags(30000, 30000), "Compression": compression, "RowsPerStrip": 30000}
    file = tiff_file(bytes(12), {**tags, "StripOffsets": 8, "StripByteCounts": 12})
    (tmp_path / "a.tif").write_bytes(file)
    assert "a.tif" in pipeline(load("a") + save("a"), "--memory", "200M", code=3).stderr


@pytest.mark.parametrize("codec", ["LERC", "LERC_DEFLATE", "LERC_ZSTD"])
def test_a_constant_block_may_be_tiny(gpuimg, tmp_path, codec):
    options = [f"COMPRESS={codec}", "BLOCKYSIZE=1000"]
    sizes = ("-outsize", 1000, 1000, "-bands", 3, "-burn", 7, "-ot", "Byte")
    tool("gdal_create", *sizes, *(word for o in options for word in ("-co", o)), tmp_path / "a.tif")
    assert json.loads(gpuimg("info", "a.tif", "--json").stdout)[0]["mean"] == 7


def test_a_constant_webp_block_may_be_tiny(gpuimg, tmp_path):
    pytest.importorskip("imagecodecs")
    pixels = np.full((1000, 1000, 3), 7, np.uint8)
    options = {"compression": "webp", "compressionargs": {"lossless": True}, "rowsperstrip": 1000}
    tifffile.imwrite(tmp_path / "a.tif", pixels, **options)
    assert json.loads(gpuimg("info", "a.tif", "--json").stdout)[0]["mean"] == 7


def test_lerc_with_nan_in_interleaved_bands(pipeline, tmp_path):
    pixels = random_samples((8, 8, 3), "float32")
    pixels[2, 3] = np.nan
    tifffile.imwrite(tmp_path / "plain.tif", pixels, photometric="rgb")
    tool("gdal_translate", "-q", "-co", "COMPRESS=LERC", tmp_path / "plain.tif", tmp_path / "a.tif")
    done = pipeline(load("a") + save("a"), code=None)
    if done.returncode == 0:
        assert_same(read(tmp_path / "out/a.tif"), pixels)
    else:
        assert done.returncode == 3
        assert "INTERLEAVE=BAND" in done.stderr


def png_chunk(name, data):
    return struct.pack(">I", len(data)) + name + data + struct.pack(">I", zlib.crc32(name + data))


@pytest.mark.parametrize(("bits", "interlaced"), [(8, False), (4, False), (8, True)])
@pytest.mark.parametrize("cut", [0, 2, 4])
def test_a_png_with_a_wrong_adler(gpuimg, tmp_path, bits, interlaced, cut):
    """The last bytes of the checksum may have a chunk to themselves."""
    file = make_png(random_samples((9, 9, 1), "uint8"), bits, 0, interlaced)
    start = file.index(b"IDAT") + 4
    for flip, code in ((0, 0), (1, 3)):
        data = file[start:-17] + bytes([file[-17] ^ flip])
        parts = [data[:-cut], data[-cut:]] if cut else [data]
        chunks = b"".join(png_chunk(b"IDAT", part) for part in parts)
        (tmp_path / "a.png").write_bytes(file[: start - 8] + chunks + file[-12:])
        gpuimg("info", "a.png", code=code)


@pytest.mark.parametrize("frames", [1, 2])
def test_an_animated_png(pipeline, tmp_path, frames):
    file = png_file((1, 1), 8, 0, b"\0\7", acTL=struct.pack(">II", frames, 0))
    (tmp_path / "a.png").write_bytes(file)
    assert ("animated" in pipeline(load("a", "a.png") + save("a")).stderr) == (frames > 1)
