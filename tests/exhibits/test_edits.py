"""Notebook execution in the build, and the preservation of users' edits."""

import subprocess
import sys
from pathlib import Path

import nbformat
import pytest

from replication.project.working_copies import update_working_copies

GENERATED, WORKING_COPY = Path("figures/notebooks/example.ipynb"), Path("notebooks/example.ipynb")
BUILD_SCRIPT = """
from pathlib import Path
from replication.exhibits.kit.worker import build_notebook
build_notebook("example", Path("example.md"))
"""


@pytest.fixture(autouse=True)
def project_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def build_example(*sources):
    Path("example.md").write_text("\n".join(f"```python\n{source}\n```\n" for source in sources))
    return subprocess.run([sys.executable, "-c", BUILD_SCRIPT], capture_output=True, text=True)


def read_cells(path):
    return nbformat.read(path, 4).cells


def edit_notebook(path, source):
    notebook = nbformat.read(path, 4)
    notebook.cells[0].source = source
    nbformat.write(notebook, path)


def test_outputs_are_stored_and_working_copy_is_refreshed_until_edited():
    build_example("print('text')\n1 + 1", "import matplotlib.pyplot as plt\nplt.plot([1, 2]);")
    (stream, value), (plot,) = (cell.outputs for cell in read_cells(GENERATED))
    assert (stream.text, value.data["text/plain"]) == ("text\n", "2")
    assert "image/png" in plot.data
    update_working_copies()

    build_example("3")
    update_working_copies()
    assert read_cells(WORKING_COPY)[0].source == "3"

    edit_notebook(WORKING_COPY, "first edit")
    edit_notebook(GENERATED, "second edit")
    output = build_example("4").stdout
    update_working_copies()
    (preserved,) = Path("notebooks").glob("example-edited-*")
    sources = [read_cells(path)[0].source for path in (WORKING_COPY, preserved, GENERATED)]
    assert sources == ["first edit", "second edit", "4"]
    assert str(preserved) in output


def test_exception_in_cell_fails_build():
    assert "ZeroDivisionError" in build_example("1 / 0").stderr
    assert not GENERATED.exists()
