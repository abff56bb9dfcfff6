"""The tidy table that every layout becomes, and that all later stages read in place of the user's table."""

from dataclasses import dataclass
from typing import Any

import pandas as pd

from replication.runtime.errors import InputError
from replication.tables.grid import Origin


@dataclass(eq=False)
class Races:
    frame: pd.DataFrame
    """A row for each poll, or unit and date, indexed by its source row. It has `unit`, `unit_key`, `date`, `votes` and
    `is_repeated`; a poll's `size`; the measure as fractions, in `dem`, `rep` and `third`, with `dem_name` and so on;
    `value`, the `dem` side's probability or its margin in points; and some cells as text, such as `date_text`.
    `identify_contest` adds `unit_index`, which is -1 for the nation."""
    origin: Origin
    column_names: dict[str, str]
    """By role."""
    explicit_roles: set[str]
    measure: str
    side_names: dict[str, str]
    is_polls: bool
    notes: list[str]

    @property
    def first_side(self) -> str:
        return next(iter(self.side_names))

    def make_error(self, message: str, *alternatives: dict[str, Any], row: Any = None, role: str = "") -> InputError:
        return self.origin.make_error(message, row, self.column_names.get(role) or None, filter(None, alternatives))

    def exclude_cells(self, role: str, cells: Any) -> dict[str, Any]:
        """The option override that leaves out the rows with these `cells` in the column for `role`."""
        return {"where": [f"{self.column_names[role]}!={cell}" for cell in dict.fromkeys(cells)]}

    def drop_rows(self, mask: Any, reason: str) -> None:
        if mask.all():
            raise self.make_error(f"every row is left out: {reason}")
        if mask.any():
            self.notes.append(self.origin.format_omitted_rows(self.frame.index[mask], reason))
            self.frame = self.frame[~mask]
