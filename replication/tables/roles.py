"""The assignment of columns to roles, and the detection of columns that only identify rows."""

import re
from collections.abc import Callable, Mapping, Sequence

import numpy as np
from numpy.typing import NDArray

from replication.runtime.errors import InputError
from replication.tables.column import Column
from replication.tables.grid import quote_cell
from replication.tables.table import Table

_IDENTIFIER_NAME = re.compile(r"(.*[\W_])?(?i:id)|(?i:id)[\W_].*|.*[a-z](Id|ID)")
_COUNTER_NAME = re.compile(
    r"(.*[\W_])?(index|idx|row|rownames|rownum|no|nr|num|number|obs|observation|case|record|sample|serial|key)\.?"
    r"|#|unnamed(: 0)?",
    re.IGNORECASE,
)


def parse_assignments(
    items: Mapping[str, str] | Sequence[str] | None, option: str, *, split_last: bool = False
) -> dict[str, str]:
    """The value of the option named `option` as a dict, from a mapping or from "KEY=VALUE" strings.

    With `split_last`, an equals sign may occur in the key and not in the value.
    """
    if isinstance(items, Mapping):
        return dict(items)
    assignments: dict[str, str] = {}
    for item in [items] if isinstance(items, str) else items or ():
        key, equals_sign, value = (
            part.strip() for part in (item.rpartition("=") if split_last else item.partition("="))
        )
        if not (key and equals_sign):
            raise InputError(f"`{option}={item}`: expected KEY=VALUE")
        if assignments.setdefault(key, value) != value:
            raise InputError(
                f"`{option}={item}`: {quote_cell(key)} already has the value {quote_cell(assignments[key])}"
            )
    return assignments


def assign_roles(
    table: Table,
    aliases: Mapping[str, Sequence[str]],
    explicit: Mapping[str, str],
    accepts: Callable[[str, Column], bool] = lambda role, column: True,
) -> dict[str, Column]:
    """Find the column for each role.

    Parameters
    ----------
    table : Table
    aliases : mapping of str to sequence of str
        Every role, with its usual column names in order of preference.
    explicit : mapping of str to str
        The user's `columns` option: column names by role. An empty name leaves the role unassigned.
    accepts : callable
        Predicate `(role, column)` that a column found by an alias must satisfy.

    Returns
    -------
    dict of str to Column
        The assigned roles. No column has two.
    """
    explicit = {role.lower(): name for role, name in explicit.items()}
    roles: dict[str, Column] = {}

    def is_unassigned(column: Column) -> bool:
        return all(column.position != assigned.position for assigned in roles.values())

    for role, name in explicit.items():
        if role not in aliases:
            raise InputError(f"`columns={role}={name}`: unknown role; the roles are {', '.join(aliases)}")
        if name:
            if not is_unassigned(table.column(name)):
                raise InputError(f"`columns={role}={name}`: that column already has another role")
            roles[role] = table.column(name)
    for role in (role for role in aliases if role not in explicit):
        for column in filter(None, map(table.find_column, aliases[role])):
            if is_unassigned(column) and accepts(role, column):
                roles[role] = column
                break
    return roles


def is_identifier_name(name: str) -> bool:
    """Whether a column name is `id`, or begins or ends with that word."""
    return bool(_IDENTIFIER_NAME.fullmatch(name))


def is_row_counter(values: NDArray[np.float64]) -> bool:
    """Whether `values` are monotonic integers with a median step of 1, or a permutation of 0..n-1 or 1..n.

    NaN is ignored.
    """
    values = values[~np.isnan(values)]
    if (values % 1).any() or len(values) < 3:
        return False
    if any((steps > 0).all() and np.median(steps) == 1 for steps in (np.diff(values), -np.diff(values))):
        return True
    return values.min() in (0, 1) and bool((np.diff(np.sort(values)) == 1).all())


def is_row_identifier(name: str, values: NDArray[np.float64]) -> bool:
    """Whether integers identify rows: under a name such as `id`, or in order under a name such as `index`."""
    values = values[~np.isnan(values)]
    if (values % 1).any():
        return False
    is_ordered = (np.diff(values) > 0).all() or is_row_counter(values)
    return is_identifier_name(name) or bool(_COUNTER_NAME.fullmatch(name) and is_ordered)
