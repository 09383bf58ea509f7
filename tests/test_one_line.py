"""apply, convert, stats, info on folders, --print, --strict and standard output."""

import csv
import json
import os
import random
import shlex
import subprocess

import numpy as np
import pytest
import tifffile
from conftest import BINARY, launch
from scipy import ndimage
from support import assert_same, file_hashes, load, noise, read, read_pages, save, step, write
from test_every_op import draw_value
from test_same_type import TYPES, any_bits

FRAMES = np.stack([np.abs(np.round(noise(index, (40, 50)) * 80)) for index in range(3)])


@pytest.fixture
def line(gpuimg, tmp_path):
    """line(text, ...) runs a command, split as a shell would, beside in/, a.tif and dark.tif."""
    for index, frame in enumerate(FRAMES):
        write(tmp_path / f"in/f{index}.tif", frame)
    write(tmp_path / "a.tif", FRAMES[0])
    write(tmp_path / "dark.tif", FRAMES[1])
    return lambda text, **options: gpuimg(*shlex.split(text), **options)


def draw_words(rng, op):
    """The main keys go bare, and images are files."""
    words = [op["name"]]
    for key in op["keys"]:
        if key["name"] == "in" and key["required"]:
            words.append(rng.choice(["dark.tif", "1.5"]))
        elif key["type"] in ("image", "images") and (key["required"] or rng.random() < 0.3):
            words.append("dark.tif" if key["main"] else f"{key['name']}=dark.tif")
        elif key["main"] and (key["required"] or rng.random() < 0.5):
            words.append(str(draw_value(rng, key, "input")))
        elif key["type"] in ("bool", "choice", "integer") and rng.random() < 0.3:
            words.append(f"{key['name']}={draw_value(rng, key, 'input')}")
    is_table = "out" not in [key["name"] for key in op["keys"]]
    return [*words, "-o", f"{op['name']}.csv" if is_table else f"{op['name']}{{index}}.tif"]


def test_every_operation_equals_its_printed_pipeline(line, tmp_path):
    ops = json.loads(line("ops --json").stdout)["ops"]
    for folder in ("line", "file"):
        (tmp_path / folder).mkdir()
        write(tmp_path / folder / "dark.tif", np.abs(FRAMES[1]) + 1)
    for op in (op for op in ops if op["name"] not in ("load", "save")):
        rng = random.Random(op["name"])
        for _ in range(200):  # the descriptors do not state rules that span keys
            words = ["apply", "../in/f2.tif", "../in/f0.tif", *draw_words(rng, op)]
            done = launch(tmp_path / "line", *words, code=None)
            if done.returncode == 0:
                break
        assert done.returncode == 0, (words, done.stderr)
        printed = launch(tmp_path / "file", *words, "--print").stdout
        assert not list((tmp_path / "file").glob(f"{op['name']}[0.]*"))
        launch(tmp_path / "file", "run", "-", stdin=printed)
        assert list((tmp_path / "file").glob(f"{op['name']}[0.]*")), words
    assert file_hashes(tmp_path / "line") == file_hashes(tmp_path / "file")


def test_a_chain(line, tmp_path, device):
    words = "apply in/f0.tif in/f1.tif in/f2.tif subtract dark.tif stack median -o m.tif type=int16"
    line(f"{words} median 3 median 5 multiply -2 .5 rotate -90 -o r.tif {shlex.join(device)}")
    median = np.median(FRAMES - FRAMES[1], axis=0)
    assert_same(read(tmp_path / "m.tif"), median.astype(np.int16))
    for size in (3, 5):
        median = ndimage.median_filter(median, size, mode="nearest")
    assert_same(read(tmp_path / "r.tif"), np.rot90(-median, -1))
    assert not list(tmp_path.rglob(".gpuimg*"))


def test_names_and_files_in_formulas(line, tmp_path):
    a, dark, last = FRAMES
    line("apply a.tif -i red=in frames=2 expr '-input + red * dark.tif' -o x.tif")
    assert_same(read(tmp_path / "x.tif"), last * dark - a)
    line("""apply a.tif add 1 add 2 expr 'add2 * add - "in/f2.tif"' expr expr==0 -o y.tif""")
    assert_same(read(tmp_path / "y.tif"), np.float32((a + 3) * (a + 1) == last))
    write(tmp_path / "k.tif", [[2]])
    write(tmp_path / "add.tif", last)
    line("apply a.tif add add.tif expr 'add * 2' -o w.tif")
    assert_same(read(tmp_path / "w.tif"), 2 * (a + last))
    line(f"apply in frames=1: select index==1 convolve {tmp_path}/k.tif convolve '-1' -o z.tif")
    assert_same(read(tmp_path / "z.tif"), -2 * last)


def test_printed_text_keeps_awkward_names(line, gpuimg, tmp_path):
    names = ["a ;b.tif", "${x} #.tif", "'q'.tif", " n=1,2.tif", "n=3.tif", "[a]{b}.tif"]
    for index, name in enumerate(names):
        write(tmp_path / name, [[index]])
    printed = gpuimg("convert", *names, "$o ;.tif", "--print").stdout
    gpuimg("run", "-", stdin=printed)
    assert np.ravel(read_pages(tmp_path / "$o ;.tif")).tolist() == list(range(len(names)))
    write(tmp_path / "'\" ;.tif", [[1]])
    assert "cannot hold" in gpuimg("convert", "'\" ;.tif", "o.tif", "--print", code=2).stderr
    gpuimg("convert", "'\" ;.tif", "o.tif")


def test_the_order_of_inputs(line, tmp_path):
    write(tmp_path / "in/f10.tif", FRAMES[0] + 1)
    done = line("convert in/f1.tif in/f10.tif in/f2.tif o.tif")
    assert "with in/f10.tif before in/f2.tif: quote the pattern" in done.stderr
    assert_same(read_pages(tmp_path / "o.tif")[1], FRAMES[0] + 1)
    assert "warning" not in line("convert dark.tif in 'in/f1*' '{dir}/o{index}.tif'").stderr
    assert_same(read(tmp_path / "in/o6.tif"), FRAMES[0] + 1)
    done = line("convert a.tif gone.tif dark.tif 'k/{stem}.tif' -k", code=3)
    assert "arguments 2 to 4: [input] gone.tif: cannot open" in done.stderr
    assert sorted(file_hashes(tmp_path / "k")) == ["a.tif", "dark.tif"]


def test_convert_loses_no_bit(gpuimg, tmp_path):
    for kind in TYPES:
        write(tmp_path / f"in/{kind}.tif", any_bits(kind), kind)
    source = "in"
    for ending in ("h5", "zarr", "tif"):
        gpuimg("convert", source, f"{ending}/{{stem}}.{ending}")
        source = ending
    for kind in TYPES:
        copy = read(tmp_path / f"tif/{kind}.tif")
        assert (copy.dtype, copy.tobytes()) == (kind, any_bits(kind).tobytes())
    gpuimg("convert", "in/uint32.tif", "wide.tif", "type=float64", "--strict")
    assert_same(read(tmp_path / "wide.tif"), any_bits("uint32").astype(np.float64))
    assert "range = auto" in gpuimg("convert", "in/int32.tif", "a.png", code=2).stderr
    gpuimg("convert", "in/int32.tif", "a.png", "range=auto")


def test_convert_keeps_holes_that_the_format_cannot_tag(gpuimg, tmp_path):
    write(tmp_path / "a.tif", [[0, 65535, 9]], np.uint16, nodata=65535)
    for name in ("b.png", "b.mrc"):
        assert "the format cannot tag" in gpuimg("convert", "a.tif", name).stderr
        gpuimg("convert", name, "c.tif")
        assert_same(read(tmp_path / "c.tif"), np.uint16([[0, 65535, 9]]))


def test_convert_does_not_round_scaled_values(gpuimg, tmp_path):
    item = '<GDALMetadata><Item name="SCALE" sample="0" role="scale">0.25</Item></GDALMetadata>'
    tifffile.imwrite(tmp_path / "a.tif", np.int16([[1, 7]]), extratags=[(42112, "s", 0, item)])
    gpuimg("convert", "a.tif", "scaled=true", "b.tif")
    assert_same(read(tmp_path / "b.tif"), np.float32([[0.25, 1.75]]))


def test_tables_on_standard_output(line, pipeline, tmp_path):
    done = line("stats in columns=file,mean frames=1:")
    rows = list(csv.reader(done.stdout.splitlines()))
    assert [row[0] for row in rows] == ["file", "in/f1.tif", "in/f2.tif"]
    np.testing.assert_allclose([float(row[1]) for row in rows[1:]], FRAMES[1:].mean((1, 2)), 1e-6)
    assert not done.stderr
    line("stats in -o all.csv")
    text = load("a", "in") + step("s", "stats", path="-")
    for done in (line("apply in stats"), pipeline(text), pipeline(text, "--resume")):
        assert done.stdout == (tmp_path / "all.csv").read_text()
    assert line("apply a.tif threshold 3 -o -").stdout.endswith(",3\n")
    assert "cannot share" in pipeline(text, "--report", "-", code=2).stderr
    report = json.loads(line("convert a.tif b.tif --report -").stdout)
    assert (report["pipeline"], report["outputs"][0]["path"]) == (None, "b.tif")
    assert not [path for path in tmp_path.iterdir() if path.name[0] in "-."]


def test_standard_output_that_is_closed_or_full(line, tmp_path):
    def stats(stdout):
        command = [BINARY, "stats", "in", "--device=cpu"]
        return subprocess.run(command, cwd=tmp_path, stdout=stdout, stderr=subprocess.PIPE)

    reader, writer = os.pipe()
    os.close(reader)
    with open(writer, "w") as closed, open("/dev/full", "w") as full:
        done = stats(closed)
        assert (done.returncode, done.stderr) == (0, b"")
        done = stats(full)
        assert done.returncode == 3
        assert b"standard output: cannot write: No space" in done.stderr


def test_resume_shards_and_replacing(line, tmp_path):
    words = "apply in add 1 -o 'out/{stem}.tif' --resume"
    line(f"{words} --shard 1/3")
    assert "1 up to date" in line(words).stderr
    line("apply in add 1 -o 'in/{stem}.tif' replace_input=true")
    assert file_hashes(tmp_path / "in") == file_hashes(tmp_path / "out")
    assert not list((tmp_path / "in").glob(".*"))


def test_strict(line, pipeline, tmp_path):
    for _ in range(2):
        done = line("convert a.tif out/b.tif type=uint8 --strict --resume", code=3)
        assert "clipped" in done.stderr
        assert done.stderr.count("--strict makes a failure of 1 warning") == 1
    line("convert a.tif b.tif --strict")
    write(tmp_path / "pages.tif", FRAMES)
    text = load("a", "pages.tif", channel=0) + save("a", "never.tif", expect="pages.tif")
    for command in ("run", "plan", "check"):
        assert "--strict makes" in pipeline(text, "--strict", command=command, code=3).stderr
    assert not (tmp_path / "never.tif").exists()
    pipeline(text, command="check")
    tifffile.imwrite(tmp_path / "c.tif", FRAMES[0], resolution=(5, 5), resolutionunit="inch")
    assert "warning" in line("compare a.tif c.tif").stderr
    assert "FAIL" in line("compare a.tif c.tif --strict", code=1).stdout


def test_info_sums_up_files_that_are_alike(line, tmp_path):
    write(tmp_path / "in/f1b.tif", [[1, 2]], np.uint8)
    (tmp_path / "in/g.tif").write_text("damaged")
    done = line("info in", code=3)
    alike, other = done.stdout.split("in/f1b.tif\n")
    assert alike.startswith("in/f0.tif and 2 more files\n  files        3\n")
    assert f"  max          {FRAMES.max():g}\n" in alike
    assert f"  mean         {FRAMES.mean(dtype=np.float64):.9g}\n" in alike
    assert "uint8" in other
    assert "in/g.tif" in done.stderr
    assert line("info -v 'in/f*'").stdout.count("frames") == 4
    files = [entry["file"] for entry in json.loads(line("info 'in/f?.tif' --json").stdout)]
    assert files == [f"in/f{index}.tif" for index in range(3)]


MISTAKES = {
    "apply a.tif boxcr 5 -o o.tif": (
        "argument 3, 'boxcr': there is no such file or operation; did you mean boxcar?"
    ),
    "apply a.tif add 1 boxcr 5 -o o.tif": "did you mean boxcar?",
    "apply a.tif flip gausian 5 -o o.tif": "did you mean gaussian?",
    "apply a.tif boxcar 5 gausian 5 -o o.tif": "did you mean gaussian?",
    "apply a.tif boxcar 5 bordr=wrap -o o.tif": (
        "argument 5, 'bordr=wrap': [boxcar] unknown key 'bordr' for boxcar; did you mean border?"
    ),
    "apply a.tif -j2 boxcar 0 -o o.tif": "argument 5, '0': [boxcar] size 0 is outside",
    "apply a.tif boxcar -o o.tif": "argument 3, 'boxcar': [boxcar] boxcar needs size",
    "apply a.tif boxcar 5 5 -o o.tif": "one value too many for boxcar SIZE",
    "apply a.tif boxcar 5 size=3 -o o.tif": "boxcar already has its size",
    "apply a.tif boxcar 5 o.tif": "if this is the output, put -o before it",
    "apply a.tif subtract dark.tif": "the output is missing: end with -o",
    "apply a.tif subtract -o o.tif": "subtract needs an image or a number",
    "apply a.tif subtract 0,5 -o o.tif": "decimal comma",
    "apply a.tif subtract in/f0.tif in/f1.tif -o o.tif": "put the pattern in quotes",
    "apply a.tif expr input a.tif dark.tif 2 -o o.tif": "put it in quotes",
    "apply a.tif expr input + 2 -o o.tif": "put it in quotes",
    "apply a.tif boxcar 3 expr input+1 -o o.tif": "input always means the inputs",
    "apply a.tif stack medain -o o.tif": "did you mean median?",
    "apply a.tif flip type=uint8 -o o.tif": "save's keys go after the output",
    "apply a.tif flip -o o.tif channel=0": "load's keys go right after the inputs",
    "apply boxcar 5 a.tif -o o.tif": "the inputs come before",
    "apply -o o.tif": "an input is missing",
    "apply a.tif -i dark.tif -o o.tif": "-i takes NAME=PATH",
    "apply a.tif -i input=dark.tif -o o.tif": "that name is taken",
    "apply a.tif flip -o -": "only a table",
    "apply in flip -o in/f0.tif in/f1.tif": "the shell may have expanded a *",
    "apply in flip -o 'o/*.tif'": "an output has no wildcards",
    "apply in flip -o o/.tif": "a shell replaces ${stem}",
    "apply in flip -o 'o/${stem}.tif'": "without $",
    "apply in flip -o o/": "as in 'o/{stem}.tif'",
    "apply in flip -o 'o/{stme}.tif'": "did you mean {stem}?",
    "apply in flip -o 'in/{stem}.tif'": (
        "argument 5, 'in/{stem}.tif': [save] in/f0.tif would replace"
    ),
    "convert a.tif a.tif": "would replace the input",
    "convert a.tif": "the output is missing",
    "convert in/f0.tif in/f1.tif in/f2.tif": "looks like the last match of a *",
    "convert in/f0.tif in/f1.tif": "looks like the last match of a *",
    "stats in colums=mean": "did you mean columns?",
    "stats in -o t.tif": "must end in .csv or .json",
    "run p.ini -o o.tif": "run does not take --output",
}


def test_an_output_in_front_and_one_without_its_braces(line, tmp_path):
    assert "dropped its braces" in line("apply -o o/stem.tif type=int16 a.tif add 1").stderr
    assert_same(read(tmp_path / "o/stem.tif"), np.int16(FRAMES[0] + 1))
    line("convert in/f0.tif -o in/f1.tif")
    assert_same(read(tmp_path / "in/f1.tif"), FRAMES[0])


def test_a_list_of_operands_that_repeats_the_first(line):
    assert "gets input twice" in line("apply a.tif merge input,dark.tif -o o.tif").stderr
    line("apply a.tif merge in=dark.tif,input multiply merge -o o.tif --strict")


def test_mistakes(line, tmp_path):
    before = file_hashes(tmp_path)
    said = {words: line(words, code=2).stderr for words in MISTAKES}
    wrong = [f"{words}: {text}" for words, text in said.items() if MISTAKES[words] not in text]
    assert not wrong, "".join(wrong)
    assert file_hashes(tmp_path) == before


def test_help_and_completion_follow_the_descriptors(line):
    help_text, next_words = line("apply --help").stdout, line("apply a.tif --complete").stdout
    for op in json.loads(line("ops --json").stdout)["ops"][2:]:
        assert f"\n  {op['usage']} " in help_text
        assert op["name"] in next_words.split()
    assert "boxcar SIZE" in line("apply a.tif boxcar --help").stdout
    assert {"mean", "over=", "nan=omit"} <= set(line("apply a.tif stack --complete").stdout.split())
    assert "colormap=magma" in line("convert a.tif b.png --complete").stdout.split()
