"""The examples in plain Python, the notebook, and the pictures. test_programs.py runs the rest."""

import importlib.util
import json
import sys

import numpy as np
import pytest
from helpers import ROOT, need, openclc, python, run
from PIL import Image

pytestmark = pytest.mark.device
EXAMPLES = ROOT / "examples"


@pytest.mark.parametrize("path", sorted(EXAMPLES.glob("*.py")), ids=lambda path: path.name)
def test_script(path):
    need("import torch" not in path.read_text() or importlib.util.find_spec("torch"), "PyTorch")
    assert run(sys.executable, path).stdout.startswith("Passed")


@pytest.mark.parametrize("path", sorted(EXAMPLES.glob("*.ipynb")), ids=lambda path: path.name)
def test_notebook(path):
    cells = [cell for cell in json.loads(path.read_text())["cells"] if cell["cell_type"] == "code"]
    assert not any(cell["outputs"] or cell["execution_count"] for cell in cells)
    script = f"""
        from IPython.core.interactiveshell import InteractiveShell
        shell = InteractiveShell.instance(colors="nocolor")
        for cell in {["".join(cell["source"]) for cell in cells]!r}:
            shell.run_cell(cell, store_history=True).raise_error()
    """
    output = python(script, env={"IPYTHONDIR": "ipython"}).stdout
    assert output.splitlines()[-1].startswith("Passed")


def test_the_mandelbrot_set_is_drawn_in_black():
    openclc("run", EXAMPLES / "mandelbrot.pycl")
    with Image.open("mandelbrot.png") as picture:
        is_black = ~np.asarray(picture).any(axis=2)
    # The set's area is about 1.51, and the picture spans 3.2 by 2.4.
    assert is_black.mean() * 3.2 * 2.4 == pytest.approx(1.51, rel=0.05)


def test_the_filter_removes_a_speckle_from_a_given_picture():
    speckled = Image.new("L", (7, 5), 40)
    speckled.putpixel((3, 2), 255)
    speckled.save("in.png")
    run(sys.executable, EXAMPLES / "median_filter.py", "in.png", "-o", "out.png")
    with Image.open("out.png") as picture:
        assert picture.size == (7, 5) and picture.getcolors() == [(35, (40, 40, 40))]
