"""expr, subtract, multiply and divide, against NumPy."""

import json

import numpy as np
import pytest
from support import (
    assert_same,
    files_in,
    load,
    noise,
    pixel_hash,
    read,
    read_pages,
    save,
    step,
    write,
)

F = np.float32
NAN, INF = F(np.nan), F(np.inf)
EDGES = [0, 0.3, 0.5, 1, 1.5, 2, 2.5, 3, 2**23 - 0.5, 2**23 + 1, 1e-45, 1e-38, 3e38, INF, NAN]
SPECIAL = np.array(EDGES + [-F(value) for value in EDGES[1:]] + [-0.0], F)


@pytest.fixture(autouse=True)
def quiet_numpy():
    with np.errstate(all="ignore"):
        yield


@pytest.fixture
def evaluate(pipeline, tmp_path):
    """evaluate(images, formulas, *options) gives each formula's result, from one run."""

    def run(images, formulas, *options):
        text = ""
        for name, image in images.items():
            write(tmp_path / f"{name}.tif", image, channels=image.ndim == 3)
            text += load(name)
        for index, formula in enumerate(formulas):
            text += step(f"f{index}", "expr", expr=formula) + save(f"f{index}")
        pipeline(text, *options)
        return {each: read(tmp_path / f"out/f{index}.tif") for index, each in enumerate(formulas)}

    return run


def assert_bits(results, expected):
    """The sign of zero counts."""
    for formula, actual in results.items():
        wanted = np.broadcast_to(np.asarray(expected[formula], F), actual.shape)
        wanted = np.where(np.isnan(wanted), NAN, wanted)
        assert_same(actual.view(np.uint32), wanted.view(np.uint32), formula[:80])


def lesser(a, b):
    return np.where(a == b, np.where(np.signbit(a), a, b), np.minimum(a, b))


def greater(a, b):
    return np.where(a == b, np.where(np.signbit(a), b, a), np.maximum(a, b))


def test_steps_of_arithmetic(pipeline, tmp_path, device):
    a, b = noise(1, (2, 9, 300))
    write(tmp_path / "a.tif", a)
    write(tmp_path / "b.tif", b)
    write(tmp_path / "u.tif", [100, 40000, 0, 1], np.uint16)
    write(tmp_path / "v.tif", [103, 30000, 0, 0], np.uint16)
    cases = {
        ("subtract", "a, b"): a - b,
        ("subtract", "1, a"): 1 - a,
        ("multiply", "0.1, 3, a, b, 7"): F(0.1) * F(3) * a * b * F(7),
        ("divide", "a, 3"): a / F(3),
        ("divide", "2, b"): 2 / b,
        ("subtract", "u, v"): [-3, 10000, 0, 1],
        ("multiply", "u, v"): [10300, 1.2e9, 0, 0],
        ("divide", "u, v"): [100 / 103, 4 / 3, NAN, INF],
    }
    steps = (step(f"r{n}", *case) + save(f"r{n}") for n, case in enumerate(cases))
    pipeline("".join([*map(load, "abuv"), *steps]), *device)
    assert_bits(
        {str(case): read(tmp_path / f"out/r{n}.tif") for n, case in enumerate(cases)},
        {str(case): image for case, image in cases.items()},
    )


def test_exact_operations(evaluate, device):
    a, b, c = (grid.reshape(len(SPECIAL), -1) for grid in np.meshgrid(*[SPECIAL] * 3))
    expected = {
        "a + b": a + b,
        "a - b": a - b,
        "a * b": a * b,
        "a / b": a / b,
        "a * b + c": a * b + c,
        "-a": -a,
        "a^2": a * a,
        "abs(a)": np.abs(a),
        "sqrt(a)": np.sqrt(a),
        "floor(a)": np.floor(a),
        "ceil(a)": np.ceil(a),
        "round(a)": np.rint(a),
        "min(a, b)": lesser(a, b),
        "max(a, b)": greater(a, b),
        "clamp(a, b, c)": lesser(greater(a, b), c),
        "a < b": a < b,
        "a <= b": a <= b,
        "a > b": a > b,
        "a >= b": a >= b,
        "a == b": a == b,
        "a != b": a != b,
        "a && b": np.logical_and(a, b),
        "a || b": np.logical_or(a, b),
        "!a": np.logical_not(a),
        "where(a, b, c)": np.where(a, b, c),
        "isnan(a)": np.isnan(a),
        "isfinite(a)": np.isfinite(a),
    }
    assert_bits(evaluate({"a": a, "b": b, "c": c}, expected, *device), expected)


def test_elementary_functions(evaluate, device):
    shape = (2, 2000, len(SPECIAL))
    any_float = np.random.PCG64(2).random_raw(shape).astype(np.uint32).view(F)
    a, b = np.concatenate([np.meshgrid(SPECIAL, SPECIAL), noise(2, shape), any_float], 1)
    p, q = a.astype(np.float64), b.astype(np.float64)
    names = ["exp", "log", "log2", "log10", "sin", "cos"]
    expected = {f"{name}(a)": getattr(np, name)(p) for name in names}
    expected |= {"pow(a, b)": p**q, "a^b": p**q, "atan2(a, b)": np.arctan2(p, q)}
    results = evaluate({"a": a, "b": b}, expected, *device)
    for formula, actual in results.items():
        wanted = expected[formula].astype(F)
        assert_same(np.isnan(actual), np.isnan(wanted), formula)
        steps = actual.view(np.int32).astype(np.int64) - wanted.view(np.int32)
        assert np.abs(steps[~np.isnan(wanted)]).max() <= 1, formula
    assert pixel_hash(results.values()) == "0879c93c09b8fa6a"


def test_inverse_functions_and_remainders(evaluate, device):
    shape = (2, 500, len(SPECIAL))
    any_float = np.random.PCG64(4).random_raw(shape).astype(np.uint32).view(F)
    a, b = np.concatenate([np.meshgrid(SPECIAL, SPECIAL), noise(4, shape), any_float], 1)
    p, q = a.astype(np.float64), b.astype(np.float64)
    functions = {"tan": np.tan, "asin": np.arcsin, "acos": np.arccos, "atan": np.arctan}
    expected = {f"{name}(a)": function(p) for name, function in functions.items()}
    expected |= {"asinh(a)": np.arcsinh(p), "hypot(a, b)": np.hypot(p, q)}
    exact = {"a % b": a % b, "-a % 3 * 2": -a % F(3) * F(2), "a * 0 + 7 % -4": a * 0 - 1}
    results = evaluate({"a": a, "b": b}, expected | exact, *device)
    for formula, value in expected.items():
        actual, wanted = results[formula], value.astype(F)
        assert_same(np.isnan(actual), np.isnan(wanted), formula)
        steps = actual.view(np.int32).astype(np.int64) - wanted.view(np.int32)
        assert np.abs(steps[~np.isnan(wanted)]).max() <= 1, formula
    assert_bits({formula: results[formula] for formula in exact}, exact)
    assert pixel_hash(results.values()) == "d64bf88f005f4705"


def test_bits_of_a_quality_mask(evaluate, device):
    whole = np.random.default_rng(5).integers(-(2**24), 2**24, (9, 40))
    whole[0, :4] = 0, -1, 2**24, 2**31
    qa = whole.astype(F)
    qa[1, :4] = NAN, 0.5, INF, -2.25
    expected = {f"bit(qa, {n})": whole >> n & 1 for n in (0, 3, 23, 31)}
    expected |= {f"bits(qa, {n}, {k})": whole >> n & 2**k - 1 for n, k in ((0, 1), (6, 2), (8, 24))}
    expected["bit(qa, y)"] = whole >> np.arange(9)[:, None] & 1
    expected = {formula: value.astype(F) for formula, value in expected.items()}
    for value in expected.values():
        value[1, :4] = NAN
    for formula in ("bit(qa, -1)", "bit(qa, 0.5)", "bits(qa, 1, 0)", "bits(qa, 30, 3)"):
        expected[formula] = np.full_like(qa, NAN)
    assert_bits(evaluate({"qa": qa}, expected, *device), expected)


def test_grammar(evaluate):
    a, b, c = noise(3, (3, 5, 7))
    expected = {
        "a - b - c": a - b - c,
        "a - (b - c)": a - (b - c),
        "a / b / c * a": a / b / c * a,
        "a+b*c": a + b * c,
        "-a^2": -(a * a),
        "(-a) ** 2": a * a,
        "a - -b * +c": a + b * c,
        "2^3^2": 512,
        "2^-1": 0.5,
        "-2^2*3": -12,
        "(-2)^3 + 3^2 + log2(8) + log10(1000)": 7,
        "a + 1 < b * 2": a + 1 < b * 2,
        "(a < b) == (b < c)": (a < b) == (b < c),
        "a > 0 || b > 0 && c > 0": (a > 0) | (b > 0) & (c > 0),
        "!a + 1": 1,
        "1e-3*a + .5 - 2.E+1": F(1e-3) * a + F(0.5) - 20,
        "16777216 + 1 + 1": 16777216,
        "clamp(a,0,1)": np.clip(a, 0, 1),
        "ABS (A) * Pi": np.abs(a) * F(np.pi),
        "where(a > 0, nan, -inf)": np.where(a > 0, NAN, -INF),
        "0": 0,
        "-0": -0.0,
        "b": b,
        "(" * 100 + "c" + ")" * 100: c,
    }
    assert_bits(evaluate({"a": a, "b": b, "c": c}, expected), expected)


def test_names_of_images_come_first(evaluate):
    names = ["x", "pi", "inf", "log", "größe", "405nm", "raw.v2", "e"]
    images = dict(zip(names, np.abs(noise(4, (len(names), 3, 4))), strict=True))
    expected = {f"{name}-1": image - 1 for name, image in images.items()}
    expected["log(1) + log"] = images["log"]
    assert_bits(evaluate(images, expected), expected)


def test_places_across_bands_and_channels(evaluate, device):
    grey, colour = noise(5, (1500, 523)), noise(6, (1500, 523, 3))
    y, x = np.indices(grey.shape, F)
    expected = {
        "x + 1000 * y": (x + 1000 * y)[..., None],
        "grey * width - height + index": grey * 523 - 1500,
        "y + grey - colour": (y + grey)[..., None] - colour,
    }
    results = evaluate({"grey": grey, "colour": colour}, expected, "--memory", "16M", *device)
    assert [image.shape for image in results.values()] == [colour.shape, grey.shape, colour.shape]
    assert_bits(results, expected)


def test_a_series_lends_its_index_sizes_and_names(pipeline, tmp_path, device):
    frames, dark = noise(7, (3, 4, 5)), noise(8, (4, 5))
    write(tmp_path / "dark.tif", dark)
    for index, frame in enumerate(frames):
        write(tmp_path / f"raw/f{index}.tif", frame)
        write(tmp_path / f"mixed/m{index}.tif", np.ones((2, index + 1)))
    pipeline(
        load("raw", "raw")
        + load("mixed", "mixed")
        + load("dark")
        + step("counted", "expr", expr="index * dark + raw")
        + step("sized", "expr", "mixed", expr="10 * width + index")
        + step("total", "accumulate", "counted")
        + save("counted", "out/{stem}.tif")
        + save("sized", "sized.tif")
        + save("total", "total.tif"),
        *device,
    )
    counted = [index * dark + frame for index, frame in enumerate(frames)]
    assert files_in(tmp_path / "out") == ["f0.tif", "f1.tif", "f2.tif"]
    for index, sized in enumerate(read_pages(tmp_path / "sized.tif")):
        assert_same(read(tmp_path / f"out/f{index}.tif"), counted[index])
        assert_same(sized, np.full((2, index + 1), 11 * index + 10))
    assert_same(read(tmp_path / "total.tif"), np.sum(counted, 0, np.float64))


def test_steps_fuse_into_one_kernel(pipeline, tmp_path):
    raw, dark = noise(9, (2, 6, 40))
    write(tmp_path / "raw.tif", raw)
    write(tmp_path / "dark.tif", dark)
    text = (
        load("raw")
        + load("dark")
        + step("less", "subtract", "raw, dark")
        + step("shaped", "expr", expr="less^2" + " + dark * raw" * 10)
        + step("scaled", "divide", "shaped, 3")
        + save("scaled")
    )
    (stage,) = json.loads(pipeline(text, "--json", command="plan").stdout)["passes"][0]["stages"]
    fused = [each["step"] for each in stage["steps"] if each["kernel"] == "formula"]
    assert fused == ["less+shaped+scaled"]
    pipeline(text)
    assert_same(read(tmp_path / "out/scaled.tif"), sum([dark * raw] * 10, (raw - dark) ** 2) / 3)


def test_formulas_too_large_for_one_kernel(evaluate):
    images = {f"i{n}": image for n, image in enumerate(noise(10, (20, 3, 9)))}
    images["a"] = a = images["i0"]
    text, value = "a", a
    for n in range(100):
        text, value = f"i{n % 20} * {n} - ({text})", images[f"i{n % 20}"] * n - value
    crowded = "a||a&&a<a+a*clamp(a,a," * 100 + "a" + ")" * 100
    expected = {text: value, "+".join("a" * 32000): sum([a] * 32000), crowded: 1}
    assert_bits(evaluate(images, expected), expected)


@pytest.mark.parametrize(
    ("formula", "column", "cause"),
    [
        ("raw - drak", 7, "unknown image 'drak'; did you mean dark?"),
        ("größe / widht", 9, "did you mean width?"),
        ("raw + result", 7, "not made until"),
        ("sqr(raw)", 1, "unknown function 'sqr'; did you mean sqrt?"),
        ("sqrt + 1", 1, "write sqrt(...)"),
        ("raw * 0,5", 8, "decimal comma"),
        ("max(raw, 0,5)", 1, "decimal comma"),
        ("(0,5)", 3, "decimal comma"),
        ("clamp(raw, 1)", 1, "clamp takes 3 arguments, not 2"),
        ("abs()", 1, "abs takes 1 argument, not 0"),
        ("max(raw,)", 9, "where a value should be"),
        ("raw = 0", 5, "write =="),
        ("raw > 0 and dark", 9, "write &&"),
        ("raw \u2212 dark", 5, "write a plain -"),
        ("0 < raw < 1", 9, "do not chain"),
        ("raw - median(raw)", 7, "frame_median(a)"),
        ("max(raw)", 1, "frame_median(a)"),
        ("raw - dark-mean", 7, "cannot name the image 'dark-mean'"),
        ("2 * flat field", 5, "cannot name the image 'flat field'"),
        ("2raw", 1, "a product needs its *"),
        ("2(raw)", 1, "a product needs its *"),
        ("raw dark", 5, "where an operator should be"),
        ("raw +", 6, "it ends where a value should be"),
        ("", 1, "it ends where a value should be"),
        ("2 * (raw", 5, "never closed"),
        ("raw)", 4, "closes nothing"),
        ("1e39", 1, "outside the range of float32"),
        pytest.param("(" * 101 + "1" + ")" * 101, 102, "more than 100 deep", id="brackets"),
        pytest.param("-" * 60000 + "1", 102, "more than 100 deep", id="signs"),
        pytest.param("2^" * 30000 + "1", 203, "more than 100 deep", id="powers"),
    ],
)
def test_faults_point_at_their_column(pipeline, formula, column, cause):
    loads = "".join(map(load, ("raw", "dark", "größe", "dark-mean", "flat field")))
    text = loads + step("result", "expr", expr=formula) + save("result")
    (line,) = pipeline(text, code=2).stderr.splitlines()
    assert line.startswith(f"pipeline.ini:18: [result] column {column} of the formula: ")
    assert cause in line


def test_operands_are_those_that_the_formula_names(pipeline, tmp_path):
    write(tmp_path / "a.tif", np.ones((2, 3)))
    write(tmp_path / "b.tif", np.ones((3, 2)))

    def fault(code, source=None, **keys):
        text = load("a") + load("b") + step("r", "expr", source, **keys) + save("r")
        return pipeline(text, code=code).stderr

    assert "'b' is never used" in fault(2, expr="a * 2")
    assert "takes no in" in fault(2, "b", expr="a * 2")
    assert fault(2, expr="one + two").count("unknown image") == 2
    assert "pipeline.ini:9: [r] b (b.tif, 2x3) does not fit a (" in fault(3, expr="a * 2 + b")
