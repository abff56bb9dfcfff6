"""The voting units of a US presidential election, their electors, and their past winners."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from replication.runtime.errors import InputError

FACTS_DIRECTORY = Path(__file__).with_name("facts")
_ELECTORS = pd.read_csv(FACTS_DIRECTORY / "electors.csv", index_col="unit")
WINNERS = pd.read_csv(FACTS_DIRECTORY / "winners.csv", index_col="year", keep_default_na=False)

STATES: tuple[str, ...] = tuple(_ELECTORS.index)
"""The 50 states and DC, by postal code."""
DISTRICTS = ("ME1", "ME2", "NE1", "NE2", "NE3")
UNIT_SETS = {
    "paper": tuple(state for state in STATES if state not in ("DC", "MD")),
    "states": STATES,
    "districts": tuple(sorted(STATES + DISTRICTS)),
}
NAMES: dict[str, str] = _ELECTORS["name"].to_dict()
NAMES |= {district: f"{NAMES[district[:2]]} CD-{district[2]}" for district in DISTRICTS}
CODES = {name: code for code, name in NAMES.items()}
YEARS = range(1972, 2029, 4)
"""The elections whose apportionment, and at least one earlier result, are in the tables."""


def validate_year(year: int) -> int:
    """Return `year`, or raise InputError if it is not in `YEARS`."""
    if year not in YEARS:
        raise InputError(f"expected a presidential election year from {YEARS[0]} to {YEARS[-1]}, got {year}")
    return year


def get_electors(year: int, units: Sequence[str]) -> np.ndarray:
    """Return the electors in `year`, of shape (unit,). A district in `units` takes one elector from its state."""
    validate_year(year)
    counts = _ELECTORS[[start for start in _ELECTORS.columns[1:] if int(start) <= year][-1]]
    district_states = [unit[:2] for unit in units if unit in DISTRICTS]
    return np.array([1 if unit in DISTRICTS else counts[unit] - district_states.count(unit) for unit in units])


def history(year: int, units: Sequence[str], elections: int) -> np.ndarray:
    """Return the winners of the last `elections` before `year`, of shape (election, unit), oldest first.

    A Democratic win is 1, and any other is 0. A district has its state's history.
    """
    past = WINNERS["democratic_states"][WINNERS.index < validate_year(year)].tail(elections)
    return np.array([[unit[:2] in states.split() for unit in units] for states in past], np.uint8)
