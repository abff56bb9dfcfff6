"""The summary tables of an election run, which are all that exhibits and claims read."""

from dataclasses import asdict, dataclass, fields, replace
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd

from replication.boltzmann.feasibility import assess, clip_to_pair_bounds
from replication.boltzmann.moments import get_pair_indices
from replication.boltzmann.recording import HISTORY_COLUMNS, Recording
from replication.election.benchmark import PUBLISHED_BENCHMARK, PUBLISHED_TITLE
from replication.election.coding import convert_to_democratic_coding
from replication.election.college import College
from replication.election.context import RunContext
from replication.election.distance import compute_distance
from replication.election.settings import ScoringSettings
from replication.election.simulations import Simulations
from replication.election.sources import SOURCES
from replication.election.targets import TITLES
from replication.election.uncertainty import estimate_statistic
from replication.election.unit_statistics import compute_outcome_correlations, compute_unit_errors
from replication.election.units import FACTS_DIRECTORY, NAMES
from replication.runtime.files import read_json, write_csv, write_json

_DAILY_SIMULATION_COUNT, _LAST_DATE_SIMULATION_COUNT = 50_000, 200_000
_ERROR_WINDOW = 10
"""Number of iterations over which a network's converged and final training errors are averaged."""


@dataclass(frozen=True, eq=False)
class RunSummary:
    """The statistics of one run. Every probability is the Democrat's, in either party coding.

    Attributes
    ----------
    about
        Provenance and resolved settings, as JSON values.
    wins
        The fraction of reads won, for each national error, kept iteration and date.
    forecast
        The win probability by date, with DC and Maryland `counted` and `uncounted`, for the weighted average and for
        three single networks. `benchmark` is the forecast that it is compared with, and `independent` is the exact
        probability for independent states with the target means.
    training
        The neutral network's training history.
    networks
        For each national error, the training error at iteration 1, at the end of the first date, and at the end.
    errors, histograms
        Each unit's target minus its sampled mean, in points: statistics, and bins of one point.
    states, votes, pairs
        On the last date: statistics of each unit, the electoral vote distribution, and the targets of each pair.
    """

    about: dict[str, Any]
    wins: pd.DataFrame
    forecast: pd.DataFrame
    training: pd.DataFrame
    networks: pd.DataFrame
    errors: pd.DataFrame
    histograms: pd.DataFrame
    states: pd.DataFrame
    votes: pd.DataFrame
    pairs: pd.DataFrame

    def save(self, directory: Path) -> None:
        """Write about.json and one CSV file per table."""
        write_json(self.about, directory / "about.json")
        for field in fields(self)[1:]:
            write_csv(getattr(self, field.name), directory / f"{field.name}.csv")

    @classmethod
    def load(cls, directory: Path) -> Self:
        """Read the files that `save` wrote."""
        tables = (pd.read_csv(directory / f"{field.name}.csv") for field in fields(cls)[1:])
        return cls(read_json(directory / "about.json"), *tables)

    @property
    def benchmark(self) -> dict[str, float]:
        """The benchmark's national win probability, on each of the run's dates for which it has one."""
        return self.forecast.dropna(subset="benchmark").set_index("date")["benchmark"].to_dict()

    def get_win_fractions(self, electors: str) -> tuple[np.ndarray, np.ndarray]:
        """Return the win fractions (national error, kept iteration, date) and the national errors' weights.

        `electors` says whether those of DC and Maryland are "counted" or "uncounted".
        """
        shape = (-1, self.wins["iteration"].nunique(), self.wins["date"].nunique())
        fractions, weights = (self.wins[name].to_numpy().reshape(shape) for name in (electors, "weight"))
        return fractions, weights[:, 0, 0]


def simulations_of(recording: Recording, pooling: str = "weighted") -> Simulations:
    """Interpret the recording of a run as simulated US elections.

    Parameters
    ----------
    recording
        The result of a plan from `Params.plan`, in either party coding.
    pooling : {"weighted", "equal", "neutral"}
        How statistics of single states weight the national errors.

    Returns
    -------
    Simulations
        In which 1 is a Democratic win.
    """
    year = RunContext.from_plan(recording.plan).election.last_day.year
    return Simulations(convert_to_democratic_coding(recording), College.of_us(year, recording.plan.units), pooling)


def summarise(recording: Recording, scoring: ScoringSettings) -> RunSummary:
    """Compute the summary tables of a run.

    Parameters
    ----------
    recording
        The result of a plan from `Params.plan`.
    scoring
        The `scoring` section of the parameters.
    """
    context, simulations = RunContext.from_plan(recording.plan), simulations_of(recording, scoring.pooling)
    errors, histograms = compute_unit_errors(simulations)
    granted, paired = scoring.omitted_electors == "democratic", scoring.pairing == "paired"
    states = compute_outcome_correlations(simulations, -1, granted=granted, paired=paired)
    last_target = simulations.recording.plan.targets[context.last_neutral_phase]
    distribution = simulations.compute_vote_distribution(-1)
    forecast = _tabulate_forecast(simulations, scoring)
    summary = RunSummary(
        about=_describe_run(simulations, context, scoring) | {"feasibility": _describe_feasibility(last_target)},
        wins=_tabulate_wins(simulations),
        forecast=forecast.assign(benchmark=forecast["date"].map(context.benchmark or PUBLISHED_BENCHMARK)),
        training=_tabulate_training(recording, context),
        networks=_tabulate_networks(recording, context),
        errors=errors.assign(name=errors["unit"].map(NAMES)),
        histograms=histograms,
        states=states.assign(name=states["unit"].map(NAMES)),
        votes=pd.DataFrame({"votes": range(len(distribution)), "probability": distribution}),
        pairs=_tabulate_pairs(recording.plan.units, last_target),
    )
    return _add_model_columns(summary, simulations) if context.targets == "feasible" else summary


def _add_model_columns(summary: RunSummary, simulations: Simulations) -> RunSummary:
    """Add the probabilities of the margin model that supplied the targets, in columns that start with `model_`."""
    college, simulator = simulations.college, simulations.build_direct_simulator(_DAILY_SIMULATION_COUNT)
    probabilities = {
        date: simulator.draw(day, tipping_points=0).compute_win_probability(college)
        for day, date in enumerate(simulations.dates)
    }
    last_draws = simulations.build_direct_simulator(_LAST_DATE_SIMULATION_COUNT, slice(-1, None)).draw_with_upsets(0)
    distance = compute_distance(simulations.select_draws(-1, {}), last_draws, college)
    probabilities[simulations.dates[-1]] = distance.model_chance
    is_average = (summary.forecast["line"] == "average") & (summary.forecast["electors"] == "counted")
    model_probability = summary.forecast["date"].map(probabilities).where(is_average)
    if_republican, if_democratic = last_draws.compute_conditional_probabilities(college).probability
    return replace(
        summary,
        about=summary.about | {"distance": {name: round(value, 6) for name, value in asdict(distance).items()}},
        forecast=summary.forecast.assign(model_probability=model_probability),
        votes=summary.votes.assign(model_probability=last_draws.compute_vote_distribution(college)),
        states=summary.states.assign(
            tipping_point=last_draws.compute_tipping_probabilities(),
            model_if_democratic=if_democratic,
            model_if_republican=if_republican,
        ),
    )


def _describe_run(simulations: Simulations, context: RunContext, scoring: ScoringSettings) -> dict[str, Any]:
    from replication.sampling.backends import verify_embedding  # slow to import, and `RunSummary.load` does not need it

    recording, plan = simulations.recording, simulations.recording.plan
    source_title, year = SOURCES[context.source].title, context.election.last_day.year
    coding = ", a Republican win coded as 1" if context.election.party_coding == "republican" else ""
    published_title = PUBLISHED_TITLE if PUBLISHED_BENCHMARK.keys() & context.dates else None
    mean_errors = np.abs(simulations.shares.mean(axis=2) - simulations.targets)
    return {
        "origin": f"{source_title}, {TITLES[context.targets]}{coding}, {recording.origin}",
        "source": context.source,
        "targets": context.targets,
        "year": year,
        "nominees": load_nominees(year),
        "benchmark": source_title if context.benchmark else published_title,
        "sampler": recording.sampler,
        "hardware": recording.hardware,
        "protocol": plan.protocol.model_dump(mode="json"),
        "election": context.to_json()["election"],
        "scoring": scoring.model_dump(mode="json"),
        "units": plan.units,
        "embedding": recording.embedding,
        "embedding_valid": verify_embedding(recording.embedding, plan.protocol.sampler),
        "worst_miss": round(float(mean_errors.max()), 6),
    }


def load_nominees(year: int) -> dict[str, str]:
    """Return the surnames of the `democrat` and the `republican`, or generic names for a future election."""
    nominees = pd.read_csv(FACTS_DIRECTORY / "nominees.csv", index_col="year")
    if year not in nominees.index:
        return {"democrat": "the Democrat", "republican": "the Republican"}
    return nominees.loc[year, ["democrat", "republican"]].to_dict()


def _describe_feasibility(target: np.ndarray) -> dict[str, Any]:
    feasibility = assess(target, necessary_only=True)
    rounded = {key: value and round(value, 6) for key, value in asdict(feasibility).items()}
    return rounded | {"verdict": feasibility.verdict}


def _tabulate_wins(simulations: Simulations) -> pd.DataFrame:
    counted = simulations.compute_win_fractions()
    error_index, iteration, date_index = np.indices(counted.shape).reshape(3, -1)
    columns = {
        "error": simulations.errors[error_index],
        "weight": simulations.weights[error_index],
        "iteration": iteration,
        "date": np.array(simulations.dates)[date_index],
        "counted": counted.ravel(),
        "uncounted": simulations.compute_win_fractions(granted=False).ravel(),
    }
    return pd.DataFrame(columns)


def _tabulate_forecast(simulations: Simulations, scoring: ScoringSettings) -> pd.DataFrame:
    errors = simulations.errors
    line_weights = {"average": simulations.weights}
    if errors.any():
        bias = scoring.biased_error or errors[-1]
        for line, error in (("clinton", bias), ("neutral", 0), ("trump", -bias)):
            line_weights[line] = np.eye(len(errors))[np.abs(errors - error).argmin()]
    tables = []
    for electors, granted in (("counted", True), ("uncounted", False)):
        college = simulations.get_college(granted=granted)
        win_fractions = simulations.compute_win_fractions(granted=granted)
        distributions = college.compute_independent_distribution(simulations.targets)
        independent_probabilities = college.compute_win_probability(distributions)
        for line, weights in line_weights.items():
            probability, stderr = estimate_statistic(win_fractions, weights)
            columns = {
                "date": simulations.dates,
                "electors": electors,
                "line": line,
                "error": round(float(weights @ errors), 6) + 0.0,  # adding 0.0 turns -0.0 into 0.0
                "probability": probability,
                "stderr": stderr,
                "independent": weights @ independent_probabilities,
            }
            tables.append(pd.DataFrame(columns))
    return pd.concat(tables, ignore_index=True)


def _split_history(recording: Recording, context: RunContext) -> np.ndarray:
    """Return the history with shape (national error, iteration, column)."""
    return recording.history.reshape(len(context.national_errors), -1, len(HISTORY_COLUMNS)).astype(float)


def _tabulate_training(recording: Recording, context: RunContext) -> pd.DataFrame:
    history = _split_history(recording, context)
    table = pd.DataFrame(history[len(history) // 2], columns=list(HISTORY_COLUMNS))
    dates = np.repeat(context.dates, recording.plan.iterations[: len(context.dates)])
    return table.assign(iteration=table.index + 1, date=dates)


def _tabulate_networks(recording: Recording, context: RunContext) -> pd.DataFrame:
    errors = _split_history(recording, context)[..., HISTORY_COLUMNS.index("error")]
    first_phase_errors = errors[:, : recording.plan.iterations[0]]
    columns = {
        "national_error": context.national_errors,
        "initial": errors[:, 0],
        "converged": first_phase_errors[:, -_ERROR_WINDOW:].mean(axis=1),
        "final": errors[:, -_ERROR_WINDOW:].mean(axis=1),
    }
    return pd.DataFrame(columns)


def _tabulate_pairs(units: tuple[str, ...], target: np.ndarray) -> pd.DataFrame:
    (first, second), names = get_pair_indices(len(units)), np.array(units)
    columns = {
        "first": names[first],
        "second": names[second],
        "first_probability": target[first, first],
        "second_probability": target[second, second],
        "joint": target[first, second],
        "shortfall": (clip_to_pair_bounds(target) - target)[first, second].round(6),
    }
    return pd.DataFrame(columns)
