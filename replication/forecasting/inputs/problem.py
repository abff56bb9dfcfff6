"""The validated input of a forecast."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import numpy as np

from replication.forecasting.inputs.contest import Contest

type InputKind = Literal["probabilities", "margins", "shares", "polls"]


@dataclass(frozen=True, eq=False)
class ForecastProblem:
    contest: Contest
    dates: list[str]
    """Ascending ISO dates, or [""] for an undated table."""
    values: np.ndarray
    """(date, unit): the first side's probabilities if `kind` says so, or else its margins in points."""
    kind: InputKind
    given: Mapping[int, int]
    """The winner, 1 for the first side, by unit index."""
    past_winners: np.ndarray | None
    """(election, unit), from the `history` option."""
    correlation: np.ndarray | None
    """(unit, unit), from the `correlation` option."""
    dependence_source: str
    """The name of the history or correlation table, or ""."""
    source_name: str
    source_paths: tuple[Path, ...]
    column_summary: str
    notes: tuple[str, ...]
