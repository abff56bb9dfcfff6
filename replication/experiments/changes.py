"""Differences from the baseline parameters, and their text form."""

import json
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from replication.params import Params


class Change(NamedTuple):
    """A parameter's baseline value and its changed value, as JSON values."""

    old: Any
    new: Any


def find_changes(baseline: Params, changes: Mapping[str, Any]) -> dict[str, Change]:
    """Return, by full dotted key, those of `changes` whose value differs from the one in `baseline`."""
    changed = baseline.changed(changes)
    candidates = {key: Change(baseline.get_value(key), changed.get_value(key)) for key in _iterate_leaf_keys(changes)}
    return {key: change for key, change in candidates.items() if change.old != change.new}


def describe_changes(changes: Mapping[str, Change]) -> str:
    """Return the changes as one line.

    >>> describe_changes({"election.slope": Change(0.198, 0.4)})
    'election.slope = 0.4 (baseline 0.198)'
    """
    return "; ".join(
        f"{key} = {format_value(new)} (baseline {format_value(old)})" for key, (old, new) in changes.items()
    )


def format_value(value: Any) -> str:
    """Return a JSON value as it would be typed in params.yaml."""
    return value if isinstance(value, str) else json.dumps(value)


def _iterate_leaf_keys(changes: Mapping[str, Any], prefix: str = "") -> Iterator[str]:
    for key, value in changes.items():
        if isinstance(value, Mapping):
            yield from _iterate_leaf_keys(value, f"{prefix}{key}.")
        else:
            yield f"{prefix}{key}"
