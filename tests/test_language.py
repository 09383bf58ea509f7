"""The pipeline language: what it takes, what that means, and how it refuses the rest."""

import numpy as np
import pytest
import tifffile

ROW = np.array([[0, 9, 0, 0]], np.float32)
BLURRED = [[3, 3, 3, 0]]
LOAD = "[load]\npath = in.tif\n"
BLUR = "[boxcar]\nsize = 3x1\n"
SAVE = "[save]\npath = out.tif\n"
PLAIN = LOAD + BLUR + SAVE


@pytest.fixture(autouse=True)
def input_image(tmp_path):
    tifffile.imwrite(tmp_path / "in.tif", ROW)


@pytest.fixture
def pixels(tmp_path):
    return lambda name="out.tif": tifffile.imread(tmp_path / name).tolist()


@pytest.fixture
def faults(pipeline, tmp_path):
    """The lines with which a pipeline is refused."""

    def refuse(text, *args):
        done = pipeline(text, *args, code=2)
        assert not done.stdout
        assert not (tmp_path / "out.tif").exists()
        return done.stderr.splitlines()

    return refuse


def between(step):
    """The step's section is on line 3."""
    return f"{LOAD}{step}\n{SAVE}"


@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("bom", ["", "\ufeff"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-16-le", "utf-16-be"])
def test_encodings(gpuimg, tmp_path, pixels, encoding, bom, line_end):
    name = "\xb5\u20ac\U0001f52c.tif"
    text = bom + PLAIN.replace("out.tif", name).replace("\n", line_end)
    (tmp_path / "p.ini").write_bytes(text.encode(encoding))
    gpuimg("run", "p.ini")
    assert pixels(name) == BLURRED


@pytest.mark.parametrize(
    "step",
    [
        "  [ BoxCar ]  ; note\n\tSIZE : 3 X 1 # note\n\n    border=CLAMP",
        "[boxcar]\nsize = '3\xd71' ; it's quoted",
        '[boxcar]\n# size = 5\n; size = 7\nsize = "3x1"',
        f"[boxcar]\n; {'x' * 5000} size = 5\nsize ={' ' * 5000}3x1",
        f"[{'long' * 100}]\nop = boxcar\nsize = 3x1",
        "[vars]\n[boxcar]\nin = LOAD\nsize = 3x1",
    ],
    ids=range(6),
)
def test_ways_of_typing(pipeline, pixels, step):
    pipeline(between(step))
    assert pixels() == BLURRED


@pytest.mark.parametrize(("true", "false"), [("true", "FALSE"), ("Yes", "no"), ("on", "off"), "10"])
def test_booleans(pipeline, pixels, true, false):
    pipeline(between(f"{BLUR}normalize = {true}"))
    assert pixels() == BLURRED
    pipeline(between(f"{BLUR}normalize = {false}"))
    assert pixels() == [[9, 9, 9, 0]]


@pytest.mark.parametrize(
    ("typed", "name"),
    [
        ('"a ; b # c.tif" ; note', "a ; b # c.tif"),
        ("a;b#c.tif", "a;b#c.tif"),
        ("it's=12:30.tif", "it's=12:30.tif"),
        ("$$5$${{x}}.tif", "$5${x}.tif"),
        ("/".join(["Deep" * 20] * 5) + ".tif",) * 2,
    ],
    ids=range(5),
)
def test_paths_are_kept_whole(pipeline, pixels, typed, name):
    pipeline(PLAIN.replace("out.tif", typed))
    assert pixels(name) == BLURRED


def test_each_step_sees_the_latest_version_of_a_name(pipeline, pixels):
    pipeline(
        LOAD
        + "[before]\nop = save\npath = before.tif\n"
        + f"{BLUR}out = load\n"
        + "[total]\nop = add\nin = load, 0.5, 1\nout = sum\n"
        + "[sum]\nop = add\nin = sum, load\n"
        + SAVE
    )
    assert pixels("before.tif") == ROW.tolist()
    assert pixels() == [[7.5, 7.5, 7.5, 1.5]]


def test_into_changes_its_image_unless_out_is_given(pipeline, pixels):
    start = f"[total]\nop = load\npath = in.tif\n{LOAD}[accumulate]\ninto = total\nweight = 2\n"
    pipeline(f"{start}{SAVE}in = total\n")
    assert pixels() == [[0, 27, 0, 0]]
    pipeline(f"{start}out = more\n[add]\nin = more, total\n{SAVE}")
    assert pixels() == [[0, 36, 0, 0]]


def test_variables(pipeline, pixels):
    text = PLAIN.replace("out.tif", "${Name}").replace("3x1", "${n}x1")
    text += "[vars]\nn = 1\nbase = w${N}\nname = ${base}.tif\n"
    pipeline(text)
    assert pixels("w1.tif") == ROW.tolist()
    pipeline(text, "N=3")
    assert pixels("w3.tif") == BLURRED
    pipeline(text, "base=a ; $$ #b=c")
    assert pixels("a ; $$ #b=c.tif") == ROW.tolist()


def test_an_overridden_variable_needs_none_of_its_own(pipeline, pixels):
    pipeline("[vars]\nto = ${folder}/x.tif\n" + PLAIN.replace("out.tif", "${to}"), "to=out.tif")
    assert pixels() == BLURRED


def test_here_is_the_pipelines_folder(gpuimg, tmp_path, pixels):
    text = PLAIN.replace("out.tif", "${here}/out.tif")
    (tmp_path / "sub").mkdir()
    (tmp_path / "sub/p.ini").write_text(text)
    gpuimg("run", "sub/p.ini")
    gpuimg("run", "-", stdin=text)
    assert pixels("sub/out.tif") == pixels() == BLURRED


SINGLE_FAULTS = [
    (between("[boxcra]\nsize = 3"), "3: [boxcra]", "did you mean boxcar?"),
    (between("[b]\nop = boxcr\nsize = 3"), "4: [b]", "unknown op 'boxcr'"),
    (between("[boxcar]\nsise = 3"), "4: [boxcar]", "did you mean size?"),
    (between(BLUR + "colour = 3"), "5: [boxcar]", "it takes size, normalize"),
    (between(BLUR + "output = b") + "in = b", "5: [boxcar]", "did you mean out?"),
    (between(BLUR + "SIZE = 5"), "5: [boxcar]", "repeated key size, first on line 4"),
    (between(BLUR + BLUR), "5: [boxcar]", "repeated section, first on line 3"),
    (between("[boxcar]"), "3: [boxcar]", "needs size"),
    (between("[boxcar]\nsize ="), "4: [boxcar]", "size is empty"),
    (between("[boxcar]\nsize 3"), "4: [boxcar]", "neither KEY = VALUE"),
    (between("[boxcar\nsize = 3"), "3: [boxcar]", "closing ]"),
    (between("[boxcar] size = 3"), "3: [boxcar]", "only a comment may follow"),
    (between('[boxcar]\nsize = "3'), "4: [boxcar]", "never closed"),
    (between("[boxcar]\nsize = 3;c"), "4: [boxcar]", "white space before"),
    (between("[boxcar]\nsize = 3000"), "4: [boxcar]", "size 3000 is outside 1..1023"),
    (between("[boxcar]\nsize = 0x5"), "4: [boxcar]", "outside 1..1023"),
    (between("[boxcar]\nsize = 4294967299"), "4: [boxcar]", "outside 1..1023"),
    (between("[boxcar]\nsize = 2.5"), "4: [boxcar]", "whole numbers"),
    (between("[boxcar]\nsize = 3x"), "4: [boxcar]", "N or WxH"),
    (between(BLUR + "normalize = ture"), "5: [boxcar]", "did you mean true?"),
    (between(BLUR + "border = reflect"), "5: [boxcar]", "or mirror"),
    (between(BLUR + "border = constnat\nfill = 1"), "5: [boxcar]", "did you mean constant?"),
    (between(BLUR + "fill = 1"), "5: [boxcar]", "border = constant"),
    (between(BLUR + "fill = 0,5"), "5: [boxcar]", "decimal comma"),
    (between(BLUR + "fill = inf"), "5: [boxcar]", "finite"),
    (between(BLUR + "in = laod"), "5: [boxcar]", "did you mean load?"),
    (between(BLUR + "in = save"), "5: [boxcar]", "file order"),
    (between(BLUR + "in = in.tif"), "5: [boxcar]", "load step"),
    (between(BLUR + "in = load, load"), "5: [boxcar]", "takes 1 operand"),
    (between(BLUR + "in = 3"), "5: [boxcar]", "not the number 3"),
    (between(BLUR + "out = b") + "in = boxcar", "8: [save]", "result is named b"),
    (between(BLUR) + "in = load", "3: [boxcar]", "never used"),
    (between("[add]"), "3: [add]", "2 or more"),
    (between("[add]\nin = load, 0,5"), "4: [add]", "decimal comma"),
    (between("[add]\nin = load,"), "4: [add]", "name is missing"),
    (between("[add]\nin = 1, 2"), "4: [add]", "must be an image"),
    (between("[add]\nin = load, 1e39"), "4: [add]", "float32"),
    (between("out = 1\n[add]\nin = 1, 1"), "5: [add]", "both a number and an image"),
    (between("[accumulate]\ninto = total"), "4: [accumulate]", "unknown image 'total'"),
    (between("frames = ::0"), "3: [load]", "step cannot be 0"),
    (between("frames = 1-5"), "3: [load]", "START:STOP:STEP"),
    (between("nodata = 0x10"), "3: [load]", "a number"),
    (PLAIN + "out = x", "7: [save]", "unknown key 'out'"),
    (PLAIN + "range = 0,5, 1,5", "7: [save]", "decimal comma"),
    (PLAIN + "range = 5, 1", "7: [save]", "below the high end"),
    (PLAIN + "range = 1%, 99", "7: [save]", "percentages"),
    (PLAIN + "range = 1%, 101%", "7: [save]", "0..100"),
    (PLAIN.replace("out.tif", "{stme}.tif"), "6: [save]", "did you mean {stem}?"),
    (BLUR + SAVE, "1: [boxcar]", "no earlier step"),
    ("size = 3\n" + PLAIN, "1:", "before the first [section]"),
    ("[vars]\nsize = 3\n" + PLAIN.replace("3x1", "${sise}"), "6: [boxcar]", "did you mean size?"),
    ("[vars]\nn = 3\n" + PLAIN.replace("3x1", "$n"), "6: [boxcar]", "write ${n}"),
    ("[vars]\na = ${b}\nb = 3\n" + PLAIN.replace("3x1", "${a}"), "2: [vars]", "earlier"),
    ("[vars]\na = 1\nA = 2\n" + PLAIN, "3: [vars]", "repeated key"),
    ("[vars]\nhere = 1\n" + PLAIN, "2: [vars]", "built in"),
    (PLAIN.replace("3x1", "${n"), "4: [boxcar]", "closing }"),
    ("; nothing\n[vars]\n", "", "no steps"),
]


@pytest.mark.parametrize(("text", "place", "cause"), SINGLE_FAULTS, ids=range(len(SINGLE_FAULTS)))
def test_one_mistake_gives_one_message(faults, text, place, cause):
    (message,) = faults(text)
    assert message.startswith(f"pipeline.ini:{place} ")
    assert cause in message


def test_all_faults_come_at_once_in_line_order(faults):
    messages = faults("""
        [spare]
        op = load
        path = missing.tif
        [load]
        path = ${nowhere}
        [boxcar]
        border = clmp
        size = 0
        [save]
        type = uint9
        path = out.tif
        [vars]
        a b = 1
    """)
    assert [int(message.split(":")[1]) for message in messages] == [1, 5, 7, 8, 10, 13]


def test_a_variable_that_is_never_mentioned(faults):
    (message,) = faults("[vars]\ndata = 1\n" + PLAIN, "dtaa=2")
    assert "'dtaa'; did you mean data?" in message


@pytest.mark.parametrize("name", ["missing.ini", "."])
def test_an_unreadable_pipeline(gpuimg, name):
    assert gpuimg("run", name, "a=1", code=3).stderr.startswith(f"{name}: cannot ")


def test_an_image_is_no_pipeline(gpuimg):
    assert "not a pipeline" in gpuimg("run", "in.tif", code=2).stderr


def test_the_limit_on_a_line(pipeline, faults):
    (message,) = faults(PLAIN + ";" * (2**16 + 1))
    assert message.startswith("pipeline.ini:7:")
    assert "64 KiB" in message
    pipeline(PLAIN + ";" * 2**16)


def test_the_limit_on_size(pipeline, faults):
    text = PLAIN.ljust(2**20, "\n")
    assert "1 MiB" in faults(text + "\n")[0]
    pipeline(text)


def test_the_limit_on_steps(pipeline, faults, pixels):
    def chain(count):
        steps = (f"[s{i}]\nop = add\nin = load, 1\nout = load\n" for i in range(count - 2))
        return between("".join(steps))

    (message,) = faults(chain(4097))
    assert "4096 steps" in message
    pipeline(chain(4096))
    assert pixels() == (ROW + 4094).tolist()


def test_variables_cannot_blow_up(faults):
    doubling = "".join(f"v{i + 1} = ${{v{i}}}${{v{i}}}\n" for i in range(100))
    (message,) = faults(f"[vars]\nv0 = x\n{doubling}{PLAIN}")
    assert "64 KiB" in message
    copies = "".join(f"v{i} = ${{big}}\n" for i in range(1000))
    (message,) = faults(f"[vars]\nbig = {'x' * 60000}\n{copies}{PLAIN}")
    assert "16 MiB" in message
