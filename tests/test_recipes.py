"""Each recipe in pipelines/ runs as it is, and makes what testdata/expected/ holds for it."""

import numpy as np
import pytest
from support import BOXCAR_BOUND, ROOT, files_in, read_pages

RECIPES = sorted(path.stem for path in (ROOT / "pipelines").glob("*.ini"))


@pytest.mark.parametrize("name", RECIPES)
def test_recipe(gpuimg, tmp_path, device, name):
    pytest.importorskip("imagecodecs")
    done = gpuimg("run", ROOT / f"pipelines/{name}.ini", *device)
    assert "warning" not in done.stderr
    made, expected = tmp_path / "out" / name, ROOT / "testdata/expected" / name
    tiffs = [file for file in files_in(made) if file.endswith(".tif")]
    assert tiffs
    assert tiffs == files_in(expected)
    for file in tiffs:
        pages = (np.array(read_pages(folder / file)) for folder in (made, expected))
        np.testing.assert_allclose(*pages, rtol=2 * BOXCAR_BOUND, err_msg=file, strict=True)
