"""The package's import graph."""

from functools import cache

import grimp

from tests.pipeline.projects import ROOT


@cache
def build_import_graph():
    options = {"include_external_packages": True, "exclude_type_checking_imports": True, "cache_dir": None}
    return grimp.build_graph("replication", **options)


def find_imported_files(module):
    """Return the files that `module` imports transitively, including imports in functions and parent packages."""
    visited, pending = set(), {module}
    while pending:
        name = pending.pop()
        if name.startswith("replication") and name not in visited:
            visited.add(name)
            pending |= build_import_graph().find_modules_directly_imported_by(name) | {name.rpartition(".")[0]}
    paths = [ROOT.joinpath(*name.split(".")) for name in visited]
    return {path / "__init__.py" if path.is_dir() else path.with_suffix(".py") for path in paths}
