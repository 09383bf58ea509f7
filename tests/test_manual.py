"""The manual is true: its examples run, its links lead somewhere, its generated pages are fresh."""

import re
import shutil
import subprocess
import sys

import pytest
from conftest import BINARY
from manual import PAGES, Reader, all_needing, examples
from support import ROOT, files_in


def name(page):
    return str(page.relative_to(ROOT))


@pytest.mark.parametrize("page", [page for page in PAGES if examples(page)], ids=name)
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
        run = [e for needs in ("", "parallel", "gpu", "slurm") for e in examples(page, needs)]
        blocks = [example for example in run if example.language != "setup"]
        assert 2 * len(blocks) == page.read_text().count("```"), page


def test_links_lead_somewhere():
    for page in PAGES:
        for path, anchor in re.findall(r"\]\(([^)#]*)#?([^)]*)\)", page.read_text()):
            target = page.parent / path if path else page
            assert target.exists(), f"{name(page)}: {path}"
            if anchor:
                headings = re.findall(r"^#+ (.*)", target.read_text().lower(), re.M)
                anchors = [re.sub(r"[^\w -]", "", text).replace(" ", "-") for text in headings]
                assert anchor in anchors, f"{name(page)}: {path}#{anchor}"


def test_the_index_lists_every_page():
    index = ROOT / "docs/README.md"
    listed = {index.parent / path for path in re.findall(r"\]\(([^)#]*)", index.read_text())}
    assert set(PAGES[1:]) - listed == {index}


def test_generated_pages_are_fresh(gpuimg):
    script = ROOT / "scripts/generate_manual.py"
    subprocess.run([sys.executable, script, BINARY, ROOT, "--check"], check=True)
    for pipeline in (ROOT / "docs/pictures").glob("*.ini"):
        gpuimg("run", pipeline, "out=pictures")
    gpuimg("compare", "pictures", ROOT / "docs/pictures")
