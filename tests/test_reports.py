"""The reports of compare and check: text, JUnit, heat maps and HTML."""

import base64
import io
import json
import os
from html.parser import HTMLParser
from xml.etree import ElementTree

import numpy as np
import pytest
from PIL import Image
from support import files_in, noise, write

AWKWARD = os.fsdecode(b"<script>&\"'%s\x1b\n\xff\xef\xbf\xbf\xc3\xa9.tif")
SHOWN = "<script>&\"'%s\\x1b\\x0a\\xff\\xef\\xbf\\xbf\u00e9.tif"


@pytest.fixture
def trees(tmp_path):
    for folder, value in (("a", 141.5), ("b", 141)):
        write(tmp_path / folder / "0 same.tif", [1, 2])
        write(tmp_path / folder / AWKWARD, [[0, 0, 0], [0, 0, value]])


def test_text(gpuimg, trees):
    done = gpuimg("compare", "a", "b", code=1)
    assert done.stdout.startswith(f"FAIL {SHOWN}: 1 of 6 samples (16.7%) bad\n")
    assert "absolute error 0.5 at page 0, x 2, y 1, channel 0: 141.5, reference 141" in done.stdout
    assert "--atol 0.5, or --rtol 0.00355, or --ulp 32768, or --max-bad 1" in done.stdout
    assert "1 passed, 1 failed" in done.stderr
    assert "ok 0 same.tif" in gpuimg("compare", "a", "b", "-v", code=1).stdout
    assert AWKWARD in [
        f["name"] for f in json.loads(gpuimg("compare", "a", "b", "--json", code=1).stdout)["files"]
    ]


def test_junit(gpuimg, trees, tmp_path):
    gpuimg("compare", "a", "b", "--junit", "reports/j.xml", code=1)
    suite = ElementTree.parse(tmp_path / "reports/j.xml").find("testsuite")
    assert [suite.get(key) for key in ("tests", "failures", "errors")] == ["2", "1", "0"]
    cases = {case.get("name"): case.find("failure") for case in suite}
    assert cases["0 same.tif"] is None
    assert "x 2, y 1" in cases[SHOWN].text


@pytest.mark.parametrize("command", [("compare", "a", "absent"), ("check", "absent.ini")])
def test_an_error_replaces_an_earlier_report(gpuimg, trees, tmp_path, command):
    gpuimg("compare", "a", "a", "--junit", "j.xml")
    gpuimg(*command, "--junit", "j.xml", code=3)
    assert "absent" in ElementTree.parse(tmp_path / "j.xml").find(".//error").text


def test_a_report_that_cannot_be_written_is_no_pass(gpuimg, trees):
    assert "cannot" in gpuimg("compare", "a", "a", "--html", "a/0 same.tif/x", code=3).stderr


class Page(HTMLParser):
    def __init__(self, text):
        super().__init__()
        self.tags, self.text = [], ""
        self.feed(text)

    def handle_starttag(self, tag, attrs):
        self.tags.append((tag, dict(attrs)))

    def handle_data(self, data):
        self.text += data


def test_html(gpuimg, trees, tmp_path):
    gpuimg("compare", "a", "b", "--html", "page.html", code=1)
    page = Page((tmp_path / "page.html").read_text("utf-8"))
    assert page.text.index(SHOWN) < page.text.index("0 same.tif")
    assert not {"script", "link"} & {tag for tag, _ in page.tags}
    images = [attrs for tag, attrs in page.tags if tag == "img"]
    assert [image["alt"] for image in images] == ["Reference", "Result", "Difference"]
    for image in images:
        data = base64.b64decode(image["src"].removeprefix("data:image/png;base64,"), validate=True)
        assert np.array(Image.open(io.BytesIO(data))).shape == (280, 420, 3)


def test_one_wrong_pixel_shows_in_a_large_image(gpuimg, tmp_path):
    pages = noise(0, (3, 1000, 3072))
    write(tmp_path / "b.tif", pages)
    pages[2, 600, 2400] = np.nextafter(pages[2, 600, 2400], np.inf)
    write(tmp_path / "a.tif", pages)
    gpuimg("compare", "a.tif", "b.tif", "--diff", "maps", code=1)
    assert files_in(tmp_path / "maps") == ["a.tif.page2.diff.png"]
    heat = np.array(Image.open(tmp_path / "maps/a.tif.page2.diff.png"))
    assert tuple(heat[200, 800]) == (255, 255, 0)
    bright = np.argwhere(heat.max(axis=2) > 100)
    assert len(bright) > 100
    assert np.abs(bright - (200, 800)).max() < 15
