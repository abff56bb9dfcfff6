"""Finds the exhibit modules without importing them."""

import ast
from dataclasses import dataclass
from pathlib import Path

from replication.runtime.errors import InputError

GROUPS = ("qelm", "chains", "election", "studies")
"""Each group names a subpackage of `exhibits`, and the subdirectory of `results` that its modules read."""
EXHIBITS_DIRECTORY = Path(__file__).parents[1]


@dataclass(frozen=True)
class ExhibitEntry:
    """An exhibit module's location, and its docstring split into title and explanation."""

    group: str
    name: str
    title: str
    explanation: str

    @property
    def path(self) -> Path:
        return EXHIBITS_DIRECTORY / self.group / f"{self.name}.py"


def find_exhibits() -> dict[str, ExhibitEntry]:
    """Return every exhibit by name, ordered by group and then by name."""
    entries: dict[str, ExhibitEntry] = {}
    for group in GROUPS:
        for path in sorted((EXHIBITS_DIRECTORY / group).glob("[a-z]*.py")):
            name = path.stem
            if name in entries:
                raise InputError(f"duplicate exhibit name {name!r} in the groups {entries[name].group} and {group}")
            docstring = ast.get_docstring(ast.parse(path.read_bytes(), path.name)) or name
            title, _, explanation = docstring.partition("\n\n")
            entries[name] = ExhibitEntry(group, name, title, explanation)
    return entries
