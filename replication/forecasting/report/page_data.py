"""The JSON that the report's scripts read.

On the page a side is an index of `sides`, so the first side is 0. In a simulation's bits the first side is 1.
"""

import re
from typing import Any

import numpy as np
import pandas as pd

from replication.election.draws import MIN_SIMULATION_COUNT, Given
from replication.election.units import NAMES
from replication.forecasting.core.result import Forecast
from replication.forecasting.inputs.names import find_us_unit, format_us_label
from replication.forecasting.report.packing import encode_array, encode_simulations
from replication.forecasting.report.text import get_vote_noun
from replication.forecasting.report.tiles import build_tile_map

_CERTAIN_LOSS, _CERTAIN_WIN, _UNKNOWN = 253, 254, 255
"""Sentinel values among the timeline's percentages. timeline.js decodes them."""


def build_page_data(result: Forecast) -> dict[str, Any]:
    """Build the page's data. `names` are displayed in full, and `labels` are the unique short names in the URL."""
    contest, college = result.contest, result.contest.college
    tile_map = build_tile_map(contest.units, contest.home_states if contest.legislature else None)
    names, labels = contest.names, contest.names
    if tile_map:
        names = list(map(expand_state_code, names))
        us_labels = [format_us_label(code) if (code := find_us_unit(unit)) else unit for unit in contest.units]
        labels = us_labels if len(set(us_labels)) == len(us_labels) else list(contest.units)
    latest = result.states.tail(len(contest.units))
    # With a tiebreak, a tie is already counted as one side's win.
    undecided = result.national["tie"] if college.tiebreak is None else 0
    national = result.national.assign(second=1 - result.national["probability"] - undecided)
    return {
        "sides": contest.sides,
        "names": names,
        "labels": labels,
        "search_terms": list(map(list_search_terms, names, labels, contest.home_states, strict=True)),
        "map": tile_map,
        "vote_noun": get_vote_noun(contest).removesuffix("s"),
        "votes": college.electors.tolist(),
        "holdovers": contest.holdovers,
        "total": college.total,
        "votes_to_win": college.votes_to_win,
        "tiebreak": None if college.tiebreak is None else 1 - college.tiebreak,
        "at_large_groups": [[state, *districts] for state, districts in result.model.at_large.items()],
        "certain": _convert_winners(result.certain_winners),
        "given": _convert_winners(result.problem.given),
        "min_simulation_count": MIN_SIMULATION_COUNT,
        "targets": latest["target"].tolist(),  # Unrounded, so that only a certain input reads 100%.
        "odds": _build_initial_odds(national.iloc[-1], latest),
        "simulations": encode_simulations(result.draws, college),
        "timeline": _build_timeline(national, result.states) if national["probability"].count() > 1 else None,
    }


def expand_state_code(name: str) -> str:
    """Spell out a unit that is named by a postal code.

    >>> [expand_state_code(name) for name in ("OH", "OH-special", "Guam")]
    ['Ohio', 'Ohio (special)', 'Guam']
    """
    code = name.removesuffix("-special")
    return NAMES[code] + " (special)" * (code != name) if code in NAMES else name


def list_search_terms(name: str, label: str, home_state: str | None) -> list[str]:
    """List the spellings by which the table's search finds a unit.

    >>> list_search_terms("TX-07", "TX-07", "TX")
    ['TX-07', 'TX', 'Texas', 'TX 07', 'Texas 07']
    """
    terms = [name, label]
    if home_state:
        states = [home_state, NAMES[home_state], *["Washington DC"] * (home_state == "DC")]
        terms += states + [f"{state} {suffix}" for suffix in re.findall(r"\d+|special", name) for state in states]
    return list(dict.fromkeys(terms))


def _convert_winners(winners: Given) -> list[tuple[int, int]]:
    return [(int(unit), 1 - int(bit)) for unit, bit in winners.items()]


def _convert_numbers(values: pd.Series) -> list[float | None]:
    """Round as in the CSV files, with null for NaN."""
    return [None if pd.isna(value) else value for value in values.round(6).tolist()]


def _build_initial_odds(national: pd.Series, states: pd.DataFrame) -> dict[str, Any]:
    """Collect the last date's figures from the tables. The page shows them while no winner is fixed."""
    return {
        "wins": [float(national["probability"]), float(national["second"])],
        "tie": float(national["tie"]),
        "stderr": float(national["stderr"]),
        "count": int(national["simulations"]),
        "range": [int(national[column]) for column in ("votes_p10", "votes_p50", "votes_p90")],
        "probabilities": _convert_numbers(states["probability"]),
        "tipping": _convert_numbers(states["tipping_point"].fillna(0)),
    }


def _build_timeline(national: pd.DataFrame, states: pd.DataFrame) -> dict[str, Any]:
    percents = np.select(
        [states["probability"].isna(), states["target"] == 0, states["target"] == 1],
        [_UNKNOWN, _CERTAIN_LOSS, _CERTAIN_WIN],
        default=np.floor(100 * states["probability"] + 0.5),
    ).reshape(len(national), -1)
    return {
        "dates": national["date"].tolist(),
        "wins": [_convert_numbers(national["probability"]), _convert_numbers(national["second"])],
        "low": _convert_numbers(national["votes_p10"]),
        "median": _convert_numbers(national["votes_p50"]),
        "high": _convert_numbers(national["votes_p90"]),
        "percents": encode_array(percents.T.astype(np.uint8)),  # In (unit, date) order, which compresses better.
    }
