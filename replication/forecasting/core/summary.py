"""Each date's statistics, and their assembly into the result's tables."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from replication.election.college import College, compute_vote_quantiles
from replication.election.distance import Distance
from replication.election.draws import MIN_SIMULATION_COUNT, Draws
from replication.election.simulations import Simulations

_QUANTILE_LEVELS = {f"votes_p{percent:02}": percent / 100 for percent in (5, 10, 25, 50, 75, 90, 95)}


@dataclass(frozen=True, eq=False)
class DateSummary:
    """One date's part of `Forecast.national`, `Forecast.states` and `Forecast.fit`, by column."""

    national: dict[str, float]
    states: dict[str, np.ndarray]
    fit: dict[str, float]


@dataclass(frozen=True, eq=False)
class SamplerOutput:
    """The output of either sampler. `summaries` is by ascending date, and the other fields are as in `Forecast`."""

    summaries: list[DateSummary]
    draws: Draws
    given_probability: float
    simulations: Simulations
    distance: Distance | None = None


def compute_national_statistics(draws: Draws, college: College) -> dict[str, float]:
    """Compute a row of `Forecast.national`, assuming independent draws. With too few, it holds only their count."""
    count = draws.effective_count
    if count < MIN_SIMULATION_COUNT:
        return {"simulations": count}
    distribution = draws.compute_vote_distribution(college)
    distribution /= distribution.sum()
    probability = float(college.compute_win_probability(distribution))
    quantiles = compute_vote_quantiles(distribution, list(_QUANTILE_LEVELS.values()))
    return {
        "probability": probability,
        "stderr": np.sqrt(probability * (1 - probability) / count),
        "tie": float(college.compute_tie_probability(distribution)),
        "votes_mean": distribution @ np.arange(len(distribution)),
        **dict(zip(_QUANTILE_LEVELS, quantiles, strict=True)),
        "simulations": count,
    }


def compute_unit_probabilities(draws: Draws) -> np.ndarray:
    """Compute an array of shape (unit,), NaN with too few draws. Rounding removes the summation error."""
    if draws.effective_count < MIN_SIMULATION_COUNT:
        return np.full(draws.states.shape[1], np.nan)
    return draws.means.round(10)


def build_tables(
    summaries: Sequence[DateSummary], dates: Sequence[str], units: Sequence[str]
) -> tuple[pd.DataFrame, pd.DataFrame, pd.DataFrame]:
    """Build `Forecast.national`, `Forecast.states` and `Forecast.fit`."""
    national = pd.DataFrame([summary.national for summary in summaries], columns=list(summaries[-1].national))
    national = national.astype(dict.fromkeys(_QUANTILE_LEVELS, "Int64"))
    fit = pd.DataFrame([summary.fit for summary in summaries])
    for table in (national, fit):
        table.insert(0, "date", list(dates))
    states = pd.DataFrame({"date": np.repeat(dates, len(units)), "state": list(units) * len(dates)})
    for column in summaries[-1].states:
        states[column] = np.concatenate([summary.states[column] for summary in summaries])
    return national, states, fit
