"""The job that a worker process of the `exhibits` stage runs."""

import os
from pathlib import Path

import nbformat

from replication.exhibits.kit.catalogue import ExhibitEntry
from replication.exhibits.kit.edits import CHECKSUM_KEY, compute_source_checksum, preserve_edits
from replication.exhibits.kit.execution import execute_notebook
from replication.exhibits.kit.notebook import compose_notebook
from replication.runtime.errors import InputError
from replication.runtime.files import write_atomically
from replication.runtime.paths import BUILDING, NOTEBOOKS

_KERNEL_SPEC = {"name": "python3", "display_name": "Python 3", "language": "python"}


def build_notebook(name: str, source: ExhibitEntry | Path) -> None:
    """Execute an exhibit's notebook, which saves its files, or a Markdown walk-through, and write `name`.ipynb."""
    os.environ[BUILDING] = "1"
    notebook = _read_walkthrough(source) if isinstance(source, Path) else compose_notebook(source)
    try:
        notebook = execute_notebook(notebook)
    except (InputError, OSError) as error:
        raise InputError(f"{name}: {error}") from None
    checksum = compute_source_checksum(notebook)
    notebook.metadata = {"kernelspec": _KERNEL_SPEC, "language_info": {"name": "python"}, CHECKSUM_KEY: checksum}
    with write_atomically(NOTEBOOKS) as staging_directory:
        nbformat.write(nbformat.from_dict(notebook), staging_directory / f"{name}.ipynb")
        preserve_edits(NOTEBOOKS / f"{name}.ipynb")


def _read_walkthrough(path: Path) -> nbformat.NotebookNode:
    import jupytext

    return jupytext.reads(path.read_text("utf-8"), "md")
