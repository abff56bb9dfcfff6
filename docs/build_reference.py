"""Generates the HTML API reference from the docstrings: `python docs/build_reference.py OUTPUT_DIRECTORY`."""

import sys
from pathlib import Path

import pdoc

import replication

# pdoc reads a module's namespace, so the lazily imported names must be in it.
vars(replication).update({name: getattr(replication, name) for name in replication.__all__})
pdoc.render.configure(docformat="numpy", show_source=False)
modules = ("replication", "replication.forecasting", "replication.fitting", "replication.tables")
pdoc.pdoc(*modules, output_directory=Path(sys.argv[1]))
