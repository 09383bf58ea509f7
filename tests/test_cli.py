"""The command line: commands, options, help, and the `ops` and `devices` reports."""

import json
import os
import re
import resource
import subprocess

import numpy as np
import pytest
import tifffile
from conftest import BINARY

COMMANDS = ["run", "plan", "info", "ops", "devices", "bench"]
COPY = "[vars]\nto = out\n[load]\npath = in.tif\n[save]\npath = ${to}.tif\n"


@pytest.fixture(autouse=True)
def input_image(tmp_path):
    tifffile.imwrite(tmp_path / "in.tif", np.ones((64, 64), np.float32))


def cpu_report(gpuimg, *args, **options):
    return json.loads(gpuimg(*args, "devices", "--json", **options).stdout)["cpu"]


def test_general_help(gpuimg):
    text = gpuimg("--help").stdout
    assert all(f"\n  {command} " in text for command in COMMANDS)
    assert gpuimg(code=2).stderr == text


@pytest.mark.parametrize("command", COMMANDS)
def test_a_commands_help(gpuimg, command):
    text = gpuimg(command, "-h").stdout
    assert text.startswith(f"Usage: gpuimg {command} ")
    assert ("--json" in text) == (command != "run")


def test_version(gpuimg):
    assert re.fullmatch(r"gpuimg [\d.]+ \(with(out)? CUDA\)\n", gpuimg("--version").stdout)


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("rnu p.ini", "did you mean run?"),
        ("p.ini", "gpuimg run p.ini"),
        ("-q", "command is missing"),
        ("run", "usage: gpuimg run PIPELINE"),
        ("run a=1", "usage: gpuimg run PIPELINE"),
        ("run p.ini q.ini", "unexpected argument 'q.ini'"),
        ("run p.ini --json", "run does not take --json"),
        ("run p.ini --devcie=cpu", "did you mean --device?"),
        ("run p.ini -x", "unknown option '-x'"),
        ("run p.ini --device", "--device needs a value"),
        ("run p.ini --scratch --quiet", "--scratch needs a value"),
        ("run p.ini --device gpu", "auto, cpu, cuda or cuda:N"),
        ("run p.ini --device cuda:-1", "cuda:N"),
        ("run p.ini --reads shared", "texture or global"),
        ("run p.ini -j0", "--threads must be"),
        ("run p.ini -j 4294967297", "--threads must be"),
        ("run p.ini --memory 0", "--memory must be"),
        ("run p.ini --memory 1,5G", "--memory must be"),
        ("run p.ini --memory nan", "--memory must be"),
        ("run p.ini --memory 1e30T", "--memory must be"),
        ("ops --json=yes", "takes no value"),
        ("ops boxcr", "did you mean boxcar?"),
    ],
)
def test_bad_command_lines(gpuimg, line, cause):
    done = gpuimg(*line.split(), code=2)
    assert cause in done.stderr
    assert not done.stdout


@pytest.mark.parametrize("line", ["-j3", "-j 3", "-qj3", "--threads=3", "-j1 --threads 3"])
def test_forms_of_an_option(gpuimg, line):
    assert cpu_report(gpuimg, *line.split())["threads"] == 3


@pytest.mark.parametrize(
    ("typed", "size"),
    [("4096", 4096), ("8k", 8192), ("512M", 2**29), ("1.5GiB", 3 * 2**29), ("2TB", 2**41)],
)
def test_memory_sizes(gpuimg, typed, size):
    assert cpu_report(gpuimg, "--memory", typed)["memory_bytes"] == size


def test_defaults_follow_the_machine(gpuimg):
    first = min(os.sched_getaffinity(0))
    cpu = cpu_report(gpuimg, preexec_fn=lambda: os.sched_setaffinity(0, {first}))
    assert cpu["threads"] == 1
    assert 0 < cpu["memory_bytes"] <= os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGESIZE") / 2


def test_the_environment(gpuimg, pipeline):
    assert cpu_report(gpuimg, env={"GPUIMG_SIMD": "scalar"})["simd"] == "scalar"
    assert "GPUIMG_SIMD" in gpuimg("devices", env={"GPUIMG_SIMD": "fast"}, code=2).stderr
    assert "GPUIMG_DEVICE" in pipeline(COPY, env={"GPUIMG_DEVICE": "gpu"}, code=2).stderr
    pipeline(COPY, "--device=cpu", env={"GPUIMG_DEVICE": "gpu"})


@pytest.mark.parametrize(
    ("name", "line"),
    [
        ("p.ini", "-q run to=x --device cpu p.ini"),
        ("n=3.ini", "run n=3.ini to=x"),
        ("n=3.ini", "run to=x n=3.ini"),
        ("n=3.ini", "run ./n=3.ini to=y to=x"),
        ("-p.ini", "run -- -p.ini to=x"),
    ],
)
def test_pipeline_and_variables_in_any_order(gpuimg, tmp_path, name, line):
    (tmp_path / name).write_text(COPY)
    gpuimg(*line.split())
    assert {path.name for path in tmp_path.glob("*.tif")} == {"in.tif", "x.tif"}


def test_control_characters_are_escaped(gpuimg):
    assert gpuimg("run", "a\x1b[2J\n\xb5.ini", code=3).stderr.startswith("a\\x1b[2J\\x0a\xb5.ini: ")


def test_a_full_standard_output():
    with open("/dev/full", "w") as full:
        done = subprocess.run([BINARY, "ops"], stdout=full, stderr=subprocess.PIPE, check=False)
    assert done.returncode == 3
    assert b"standard output" in done.stderr


def test_the_file_size_limit_is_an_error_and_no_signal(pipeline, tmp_path):
    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000))

    assert "out.tif" in pipeline(COPY, preexec_fn=limit, code=3).stderr
    assert not (tmp_path / "out.tif").exists()


def test_ops_agree_in_text_and_json(gpuimg):
    ops = json.loads(gpuimg("ops", "--json").stdout)["ops"]
    listed = [line.split()[0] for line in gpuimg("ops").stdout.splitlines()]
    assert listed == [op["name"] for op in ops]
    for op in ops:
        assert json.loads(gpuimg("ops", op["name"].upper(), "--json").stdout) == op
        text = gpuimg("ops", op["name"]).stdout
        assert text.endswith(op["example"])
        assert all(key["help"] in text for key in op["keys"])


def test_ops_describe_keys(gpuimg):
    def keys(op):
        return {key["name"]: key for key in json.loads(gpuimg("ops", op, "--json").stdout)["keys"]}

    boxcar = keys("boxcar")
    assert {"in", "out"} <= boxcar.keys()
    assert (boxcar["size"]["required"], boxcar["size"]["max"]) == (True, 1023)
    assert boxcar["border"]["default"] == boxcar["border"]["choices"][0] == "clamp"
    assert "in" not in keys("load")
    assert "out" not in keys("save")


def test_devices_say_why_there_is_no_gpu(gpuimg):
    hidden = {"CUDA_VISIBLE_DEVICES": ""}
    report = json.loads(gpuimg("devices", "--json", env=hidden).stdout)
    assert report["gpus"] == []
    assert report["gpu_problem"] in gpuimg("devices", env=hidden).stdout


@pytest.mark.usefixtures("gpu")
def test_devices_list_the_gpu(gpuimg):
    first = json.loads(gpuimg("devices", "--json").stdout)["gpus"][0]
    assert first["memory_bytes"] > 0
    assert f"cuda:0  {first['name']}" in gpuimg("devices").stdout
