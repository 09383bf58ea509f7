"""Differential tests that follow from the registry, so a new operation gets them unasked.

Steps are drawn from what `gpuimg ops` says of each key, and chained. Whatever the device, vector
level, threads and memory, a chain must give what the scalar references give one step at a time.
GPUIMG_TRIALS scales the number of chains.
"""

import json
import os
import random

import numpy as np
import pytest
import tifffile
from conftest import launch
from support import file_hashes, load, noise, step

CHAINS_FOR_EACH_OP = max(1, round(2 * float(os.environ.get("GPUIMG_TRIALS", 1))))
SOURCES = {"plain": {}, "strips": {"compression": "zlib", "rowsperstrip": 7}}
SOURCES["tiles"] = {"compression": "zlib", "tile": (32, 48)}
SHAPE, FRAMES = (157, 211), 3
TABLE_KEYS = ("table", "expect", "atol", "rtol", "ulp", "max_bad")
SCALAR = {"GPUIMG_SIMD": "scalar"}


def draw_value(rng, key, image):
    def whole():
        least = max(key["min"], -2)
        return min(key["max"], least + rng.choice([0, 1, 2, 2, 3, 4, 4, 6, 8, 20, 60]))

    def number():
        value = round(rng.choice([rng.uniform(0, 2), rng.uniform(-40, 40)]), rng.choice([0, 2]))
        return min(max(value, key.get("min", value)), key.get("max", value))

    def weights():
        shape = (2, 3) if key["name"] == "matrix" else rng.choice([(3, 4), (12, 1), (2, 6)])
        rows = np.reshape(rng.choices(range(-3, 6), k=np.prod(shape)), shape)
        return " / ".join(" ".join(map(str, row)) for row in rows)

    if key["name"] in ("repeat", "scale"):  # their work multiplies
        return rng.choice([1, 2]) if key["name"] == "repeat" else rng.choice([0.1, 0.5, 0.77, 1.6])
    return {
        "bool": lambda: rng.choice(["true", "false"]),
        "choice": lambda: rng.choice(key["choices"]),
        "integer": whole,
        "number": number,
        "size": lambda: rng.choice([f"{whole()}", f"{whole()}x{whole()}"]),
        "pair": lambda: f"{abs(number()) % 5:.2f}x{abs(number()) % 5:.2f}",
        "triple": lambda: "x".join(f"{abs(number()) % 3:.2f}" for _ in range(rng.randint(1, 3))),
        "matrix": weights,
        "image": lambda: rng.choice([image, "raw"]),
        "names": lambda: "position",
        "field": lambda: rng.choice(key["choices"]),
        "condition": lambda: rng.choice(["index != 1", "stem >= 1"]),
        "optional": lambda: rng.choice(["nan", number()]),
        "range": lambda: rng.choice(["auto", "-2, 50"]),
        "operands": lambda: f"{image}, {rng.choice([image, 'raw', 1.5])}",
        "formula": lambda: rng.choice([f"{image} * x - y", f"{image} - frame_median({image})"]),
    }[key["type"]]()


def draw_step(rng, op, image):
    keys = [key for key in op["keys"] if key["type"] != "name" and key["name"] not in TABLE_KEYS]
    optional = [key for key in keys if key["type"] not in ("operands", "image")]
    chosen = [key for key in keys if key["required"] or (key in optional and rng.random() < 0.4)]
    values = {key["name"]: draw_value(rng, key, image) for key in chosen}
    if op["name"] == "register":  # the frames are unrelated
        values["on_failure"] = rng.choice(["keep", "blank"])
    return op["name"], values


def as_text(steps, source, folder, latest=None):
    """The steps in place on `image`, which starts as `latest`. `raw` is always the source."""
    uses_raw = any("raw" in str(keys) for _, keys in steps)
    text = load("raw", source) if uses_raw else ""
    text += step(f"{folder}_load", "load", path=latest or source, out="image")
    for number, (op, keys) in enumerate(steps):
        text += step(f"{folder}_{number}", op, **keys, out="image")
    text = text.replace("[raw]", f"[{folder}_raw]\nout = raw")
    return text + step(f"{folder}_save", "save", path=f"${{out}}/{folder}/{{index}}.tif")


def draw_chain(rng, folder, ops, last):
    """Draws until `plan` accepts, since the descriptors do not state rules that span keys."""
    source, steps = str(folder / rng.choice(list(SOURCES))), []
    for op in [*rng.sample(ops, rng.randint(0, 3)), last]:
        for _ in range(200 if op is last else 5):
            longer = [*steps, draw_step(rng, op, "image")]
            text = as_text(longer, source, "chain")
            if launch(folder, "plan", "-", "out=o", stdin=text, code=None).returncode == 0:
                steps = longer
                break
    return (steps, source) if steps and steps[-1][0] == last["name"] else None


def run_stepwise(folder, name, steps, source):
    latest = None
    for number, one in enumerate(steps):
        out = "expected" if number == len(steps) - 1 else f"step{number}"
        text = as_text([one], source, name, latest)
        launch(folder, "run", "-", f"out={out}", "-j1", stdin=text, env=SCALAR)
        made = sorted((folder / out / name).glob("*.tif"))
        latest = made[0] if len(made) == 1 else made[0].parent


@pytest.fixture(scope="module")
def chains(tmp_path_factory):
    """The text of each chain by its name, and the hashes that its files must have."""
    folder = tmp_path_factory.mktemp("chains")
    for name, options in SOURCES.items():
        (folder / name).mkdir()
        for index in range(FRAMES):
            pixels = noise(index, SHAPE)
            pixels[17 * index, 5:9] = pixels[-1, -1] = [np.nan, 1e6, np.inf][index]
            tifffile.imwrite(folder / f"{name}/{index}.tif", pixels, **options)
    ops = json.loads(launch(folder, "ops", "--json").stdout)["ops"]
    ops = [op for op in ops if {"in", "out"} <= {key["name"] for key in op["keys"]}]
    texts = {}
    for op in ops:
        for number in range(CHAINS_FOR_EACH_OP):
            name = f"{op['name']}{number}"
            draws = (draw_chain(random.Random(f"{name} {n}"), folder, ops, op) for n in range(5))
            chain = next(filter(None, draws), None)
            assert chain, f"no valid {op['name']} step was drawn"
            steps, source = chain
            run_stepwise(folder, name, steps, source)
            texts[name] = as_text(steps, source, name)
    return texts, file_hashes(folder / "expected")


def assert_as_expected(folder, chains):
    texts, expected = chains
    made = file_hashes(folder)
    assert made.keys() == expected.keys()
    wrong = {name.split("/")[0] for name in expected if made[name] != expected[name]}
    assert not wrong, "\n".join(texts[name] for name in sorted(wrong))


def test_chains_on_each_device(pipeline, tmp_path, chains, device):
    for cap in ("1G", "24M"):
        pipeline("".join(chains[0].values()), f"out={cap}", "--memory", cap, "-j3", *device)
        assert_as_expected(tmp_path / cap, chains)


@pytest.mark.parametrize(("level", "threads"), [("base", 1), ("avx2", 7), ("avx512", 2)])
def test_each_chain_in_the_least_memory(pipeline, tmp_path, chains, level, threads):
    for text in chains[0].values():
        for cap in ("300K", "600K", "1M", "2M", "4M", "64M"):
            options = ("out=out", "--memory", cap, f"-j{threads}")
            done = pipeline(text, *options, env={"GPUIMG_SIMD": level}, code=None)
            if done.returncode != 4:
                break
        assert done.returncode == 0, text + done.stderr
    assert_as_expected(tmp_path / "out", chains)
