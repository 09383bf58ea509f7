"""The manual is true: its examples run, its links lead somewhere, its generated pages are fresh."""

import re
import shutil
import subprocess
import sys

import pytest
from conftest import BINARY
from manual import PAGES, Reader, all_needing, examples
from support import ROOT, files_in


@pytest.mark.parametrize("page", [page for page in PAGES if examples(page)], ids=lambda p: p.stem)
def test_a_pages_examples(tmp_path, page):
    if re.search(r"^make ", page.read_text(), re.M) and not (ROOT / "Makefile").exists():
        pytest.skip("this is not a checkout")
    reader = Reader(tmp_path)
    for example in examples(page):
        reader.follow(example)


@pytest.mark.parametrize("needs", ["parallel", "gpu"])
def test_examples_with_needs(request, tmp_path, needs):
    if needs == "gpu":
        request.getfixturevalue("gpu")
    elif not shutil.which(needs):
        pytest.skip(f"{needs} is not installed")
    reader = Reader(tmp_path)
    for example in all_needing(needs):
        reader.follow(example)
    assert len(files_in(tmp_path / "out/smooth")) == 6


def test_no_example_goes_unrun():
    for page in PAGES:
        run = sum(len(examples(page, needs)) for needs in ("", "parallel", "gpu", "slurm"))
        assert 2 * run == page.read_text().count("```"), page


def test_links_lead_somewhere():
    for page in PAGES:
        for path, anchor in re.findall(r"\]\(([^)#]*)#?([^)]*)\)", page.read_text()):
            target = page.parent / path if path else page
            assert target.exists(), f"{page.name}: {path}"
            if anchor:
                headings = re.findall(r"^#+ (.*)", target.read_text().lower(), re.M)
                anchors = [re.sub(r"[^\w -]", "", text).replace(" ", "-") for text in headings]
                assert anchor in anchors, f"{page.name}: {path}#{anchor}"
    readme = PAGES[0].read_text()
    assert [page.name for page in PAGES[1:] if f"(docs/{page.name})" not in readme] == []


def test_generated_pages_are_fresh(gpuimg, tmp_path):
    script = ROOT / "scripts/generate_manual.py"
    subprocess.run([sys.executable, script, BINARY, tmp_path], check=True)
    assert len(files_in(tmp_path)) == 2
    for name in files_in(tmp_path):
        assert (ROOT / name).read_text() == (tmp_path / name).read_text(), "run `make manual`"
    gpuimg("run", ROOT / "docs/pictures/hot_pixels.ini", "out=pictures")
    gpuimg("compare", "pictures", ROOT / "docs/pictures")
