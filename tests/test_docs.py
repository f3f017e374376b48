"""Every example in the README, the manual and the docstrings runs as it is printed."""

import doctest
import re
import shutil
import textwrap
from importlib.util import find_spec
from pathlib import Path

import matplotlib.pyplot as plt
import pytest
from public import modules

TOP = Path(__file__).parents[1]
BLOCK = re.compile(r"^( *)```python\n(.*?)^\1```$", re.DOTALL | re.MULTILINE)
PAGES = [
    page
    for page in (TOP / "README.md", *sorted(TOP.glob("docs/*.md")))
    if BLOCK.search(page.read_text())
]
# A block that imports one of these is only compiled.
OUT_OF_REACH = {"dask_jobqueue": "a batch system to submit jobs to"}
if not find_spec("onnxruntime"):  # its wheels come late for a new Python
    OUT_OF_REACH["onnxruntime"] = "onnxruntime"
DOCTESTS = {
    found.name: found
    for module in modules()
    for found in doctest.DocTestFinder().find(module, globs={})
    if found.examples
}


@pytest.fixture(autouse=True)
def _in_an_empty_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    yield
    plt.close("all")


def blocks_of(page):
    """Each block's code, after enough empty lines that a traceback names the line of the page."""
    text = page.read_text()
    return [
        "\n" * text.count("\n", 0, found.start(2)) + textwrap.dedent(found[2])
        for found in BLOCK.finditer(text)
    ]


def imports(code, module):
    return re.search(rf"^(import|from) {module}\b", code, re.MULTILINE)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_page(page, tmp_path, request):
    shutil.copytree(TOP / "data", tmp_path / "data")
    blocks, names = blocks_of(page), {"__name__": "__main__"}
    for code in blocks:
        compiled = compile(code, page, "exec")
        if not any(imports(code, module) for module in ("ROOT", *OUT_OF_REACH)):
            exec(compiled, names)
    # PyROOT has its own interpreter, so its blocks come last and see only the files of the others.
    if for_root := [code for code in blocks if imports(code, "ROOT")]:
        request.getfixturevalue("run_root")("".join(for_root))
    for module, needed in OUT_OF_REACH.items():
        if any(imports(code, module) for code in blocks):
            pytest.skip(f"one block needs {needed}; the others ran")


@pytest.mark.parametrize("name", DOCTESTS)
def test_docstring(name):
    report = []
    runner = doctest.DocTestRunner(
        verbose=False, optionflags=doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE
    )
    if runner.run(DOCTESTS[name], out=report.append).failed:
        pytest.fail("".join(report), pytrace=False)
