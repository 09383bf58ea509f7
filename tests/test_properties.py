"""Seeded property tests of the parsers. `make fuzz` goes much further."""

import pytest
from support import ROOT, assert_same, load, read, save, step, write

hypothesis = pytest.importorskip("hypothesis")
st = hypothesis.strategies
seeded = hypothesis.settings(
    max_examples=60,
    derandomize=True,
    database=None,
    deadline=None,
    suppress_health_check=list(hypothesis.HealthCheck),
)

RECIPES = [path.read_bytes() for path in sorted((ROOT / "pipelines").glob("*.ini"))]
SCRAPS = st.sampled_from([b"", b"\n", b"[", b"]", b"=", b"${", b"{", b'"', b",", b"\xff", b"9e99"])
BLANKS = st.text(" \t", max_size=3)
COMMENTS = st.sampled_from(["", " ; size = 9", "\t# [save]", " ;" + "x=" * 300])


@seeded
@hypothesis.given(
    st.sampled_from(RECIPES), st.lists(st.tuples(st.floats(0, 1), st.integers(0, 9), SCRAPS))
)
def test_a_damaged_pipeline_is_planned_or_refused(gpuimg, tmp_path, text, edits):
    for place, length, scrap in edits:
        at = int(place * len(text))
        text = text[:at] + scrap + text[at + length :]
    (tmp_path / "p.ini").write_bytes(text.replace(b"${here}", bytes(ROOT / "pipelines")))
    done = gpuimg("plan", "p.ini", code=None)
    assert done.returncode in (0, 2, 3)
    assert done.returncode == 0 or "p.ini" in done.stderr


@seeded
@hypothesis.given(st.data())
def test_the_way_of_typing_changes_nothing(gpuimg, tmp_path, data):
    def blank():
        return data.draw(BLANKS)

    write(tmp_path / "a.tif", [0, 9, 0, 0])
    lines = []
    for line in (load("a") + step("b", "boxcar", size="3 x 1") + save("b")).splitlines():
        key, _, value = line.partition(" = ")
        key = data.draw(st.sampled_from([str.upper, str.title, str]))(key.strip("[]"))
        quote, equals = data.draw(st.sampled_from(["", "'", '"'])), data.draw(st.sampled_from("=:"))
        entry = f"{key}{blank()}{equals}{blank()}{quote}{value}{quote}"
        lines.append(
            blank() + (entry if value else f"[{blank()}{key}{blank()}]") + data.draw(COMMENTS)
        )
    text = data.draw(st.sampled_from(["\n", "\r\n", "\r", "\n \n"])).join(lines)
    (tmp_path / "p.ini").write_bytes(
        text.encode(data.draw(st.sampled_from(["utf-8", "utf-8-sig", "utf-16"])))
    )
    (tmp_path / "out/b.tif").unlink(missing_ok=True)
    gpuimg("run", "p.ini")
    assert_same(read(tmp_path / "out/b.tif"), [3, 3, 3, 0])


@seeded
@hypothesis.given(st.binary(max_size=200), st.floats(0, 1))
def test_rubbish_in_the_records_never_hides_a_change(pipeline, tmp_path, rubbish, place):
    text = load("a") + save("a")
    write(tmp_path / "a.tif", [1])
    pipeline(text)
    records = tmp_path / "out/.gpuimg/records-1"
    at = int(place * records.stat().st_size)
    records.write_bytes(records.read_bytes()[:at] + rubbish + records.read_bytes()[at:])
    write(tmp_path / "a.tif", [2] * 9)
    pipeline(text, "--resume")
    assert_same(read(tmp_path / "out/a.tif"), [2] * 9)
