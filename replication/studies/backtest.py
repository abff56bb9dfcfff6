"""Scores the methods on 2016 and 2020. The model's fitted numbers come from 2016's forecasts alone."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import SupportsFloat

import numpy as np
import pandas as pd
from scipy.special import expit

from replication.boltzmann.recording import Recording
from replication.election import fivethirtyeight, scores
from replication.election.college import US_ELECTORS, College
from replication.election.direct import Simulator
from replication.election.polls import NATION
from replication.election.protocol import compute_margins
from replication.election.summary import simulations_of
from replication.election.targets import build_us_margin_model
from replication.election.uncertainty import Estimate, estimate_statistic
from replication.election.units import STATES, UNIT_SETS, get_electors
from replication.params import Params
from replication.studies.variants import ELECTION_KEYS, RunVariant, record_variants, shrink_params

KEYS = (*ELECTION_KEYS, "samplers.equilibrium", "steps.equilibrium", "repair", "polls")
ORIGIN = "FiveThirtyEight's daily forecasts of 2016 and 2020; direct draws and a Gibbs sampler (no quantum hardware)."
MINIATURE_DOWNLOADS = True
_CAMPAIGNS = {2016: ("2016-06-08", "2016-11-08"), 2020: ("2020-06-01", "2020-11-03")}
_NATIONAL_CORRELATIONS = (0.3, 0.35, 0.4, 0.45, 0.5, 0.55, 0.6)
_SIMULATION_COUNT, _BATCH_COUNT = 100_000, 20
_SCORING_DATE = pd.Timestamp("2016-11-07")
_UNITS = UNIT_SETS["districts"]


@dataclass(frozen=True, eq=False)
class _Forecasts:
    """Arrays start with (national error, batch). A machine's batches are its iterations; an exact forecast has two."""

    dates: list[str]
    weights: np.ndarray
    wins: np.ndarray
    """(..., date)"""
    states: np.ndarray
    """(..., date, state)"""
    votes: np.ndarray
    """(..., electors), on the last date."""
    worst_miss: float = np.nan


def run_study(params: Params) -> dict[str, pd.DataFrame]:
    return _run_backtest(params, _CAMPAIGNS, _NATIONAL_CORRELATIONS, _SIMULATION_COUNT, "Back-test")


def run_miniature(params: Params) -> dict[str, pd.DataFrame]:
    return _run_backtest(shrink_params(params), {2020: ("2020-11-02", "2020-11-03")}, (0.5,), 1000, None)


def _run_backtest(
    params: Params,
    campaigns: dict[int, tuple[str, str]],
    shares: Sequence[float],
    simulation_count: int,
    label: str | None,
) -> dict[str, pd.DataFrame]:
    from_margins = RunVariant.from_params(params, "equilibrium", "feasible")
    model = from_margins.apply_overrides(election={"probabilities": "source"})
    fit = _fit_national_correlation(model, shares, simulation_count)
    best = fit.query("dependence == 'demographics'").sort_values("distance")["national_correlation"].iloc[0]
    demographics = model.apply_overrides(election={"dependence": "demographics", "national_correlation": best})
    rows, bins = [], []
    for year, (first, last) in campaigns.items():
        days = {"first_day": first, "last_day": last}
        trained = {"original's method": RunVariant.from_params(params, "gibbs"), "machine": model}
        drawn = {"model": model, "model, demographics": demographics, "model, from margins": from_margins}
        if year == 2016:
            drawn["model, our poll average"] = from_margins.apply_overrides(source="polls")
        recordings = record_variants(
            {name: variant.apply_overrides(election=days) for name, variant in trained.items()}, label
        )
        methods = {name: _summarise_recording(recording) for name, recording in recordings.items()}
        methods |= {
            name: _sample_direct_forecasts(variant.apply_overrides(election=days), simulation_count)
            for name, variant in drawn.items()
        }
        for name, forecasts in (methods | _compute_exact_forecasts(year, first)).items():
            rows.append({"year": year, "method": name} | _score_forecasts(forecasts, year))
            calibration = _compute_calibration(forecasts, year, methods["original's method"].dates)
            bins.append(calibration.assign(year=year, method=name))
    return {
        "scores": pd.DataFrame(rows),
        "calibration": pd.concat(bins),
        "fit": fit,
        "scales": pd.DataFrame([fivethirtyeight.fit_error_scales(fivethirtyeight.load_forecasts(2016), 2016)]),
        "tipping": _compare_2020_tipping_points(model, simulation_count),
        "scorer": score_published_forecasts(),
    }


def score_published_forecasts() -> pd.DataFrame:
    """FiveThirtyEight's November 7 forecasts, scored as BuzzFeed News scored them."""
    won, weights, rows = scores.get_outcome(2016, STATES), _get_state_weights(2016), []
    for model, name in (("plus", "polls-plus"), ("polls", "polls-only")):
        published_forecast = (
            fivethirtyeight.load_forecasts(2016, model).set_index(["date", "unit"]).loc[_SCORING_DATE].loc[list(STATES)]
        )
        probabilities = published_forecast["probability"].to_numpy(), published_forecast["rep_probability"].to_numpy()
        rows.append(
            (
                f"FiveThirtyEight {name}",
                scores.compute_brier_score(*probabilities, won),
                scores.compute_brier_score(*probabilities, won, weights),
            )
        )
    return pd.DataFrame(rows, columns=["method", "brier", "weighted_brier"])


def _build_simulator(variant: RunVariant, simulation_count: int) -> Simulator:
    """Draws from the model of margins on the trial's dates."""
    settings = variant.params.resolve_election_settings(variant.run)
    margins = compute_margins(variant.params.load_input(variant.run), settings)
    units = list(margins.columns)
    model = build_us_margin_model(expit(settings.slope * margins.to_numpy()), units, settings)
    return Simulator(model, College.of_us(settings.last_day.year, units), simulation_count, (variant.params.seed,))


def _fit_national_correlation(model: RunVariant, shares: Sequence[float], simulation_count: int) -> pd.DataFrame:
    rows = []
    for kind in ("history", "demographics"):
        for share in shares:
            variant = model.apply_overrides(
                election={"dependence": kind, "national_correlation": share, "days_between": 4}
            )
            rows.append(
                (kind, share, *_estimate_benchmark_distance(_sample_direct_forecasts(variant, simulation_count), 2016))
            )
    return pd.DataFrame(rows, columns=["dependence", "national_correlation", "distance", "stderr"])


def _compare_2020_tipping_points(model: RunVariant, simulation_count: int) -> pd.DataFrame:
    last = _CAMPAIGNS[2020][1]
    draws = _build_simulator(
        model.apply_overrides(election={"first_day": last, "last_day": last}), simulation_count
    ).draw(0)
    units = list(UNIT_SETS[model.params.resolve_election_settings(model.run).units])
    benchmark = fivethirtyeight.load_2020_tipping_points()[units].to_numpy()
    table = pd.DataFrame({"unit": units, "model": draws.compute_tipping_probabilities(), "fivethirtyeight": benchmark})
    return table.sort_values("fivethirtyeight", ascending=False, kind="stable")


def _get_state_weights(year: int) -> np.ndarray:
    """Each state's electors, with Maine and Nebraska at 2."""
    return pd.Series(get_electors(year, _UNITS), _UNITS)[list(STATES)].to_numpy()


def _load_benchmark(year: int) -> pd.DataFrame:
    table = fivethirtyeight.load_forecasts(year).pivot(index="date", columns="unit", values="probability")
    return table.set_axis(table.index.strftime("%Y-%m-%d"))


def _select_states(shares: np.ndarray, units: Sequence[str]) -> np.ndarray:
    """(..., unit) -> (..., state). A state that a method omits has probability 1."""
    certain = np.ones(shares.shape[:-1])
    return np.stack([shares[..., units.index(state)] if state in units else certain for state in STATES], -1)


def _compute_vote_frequencies(votes: np.ndarray) -> np.ndarray:
    """(..., simulation) counts of electors -> (..., electors) shares of the simulations."""
    return np.apply_along_axis(np.bincount, -1, votes, minlength=US_ELECTORS + 1) / votes.shape[-1]


def _summarise_recording(recording: Recording) -> _Forecasts:
    simulations = simulations_of(recording)
    shares = simulations.shares.swapaxes(1, 2)
    states, votes = _select_states(shares, recording.plan.units), _compute_vote_frequencies(simulations.votes[:, -1])
    max_error = np.abs(shares.mean(axis=1) - simulations.targets).max()
    return _Forecasts(
        simulations.dates, simulations.weights, simulations.compute_win_fractions(), states, votes, max_error
    )


def _sample_direct_forecasts(variant: RunVariant, simulation_count: int) -> _Forecasts:
    settings, simulator = (
        variant.params.resolve_election_settings(variant.run),
        _build_simulator(variant, simulation_count),
    )
    units, wins, shares = UNIT_SETS[settings.units], [], []
    for day in range(len(settings.days)):
        bits = simulator.draw(day, tipping_points=0).states.reshape(1, _BATCH_COUNT, -1, len(units))
        wins.append(simulator.college.wins(bits).mean(axis=-1))
        shares.append(bits.mean(axis=-2))
    states, votes = (
        _select_states(np.stack(shares, axis=2), units),
        _compute_vote_frequencies(simulator.college.votes(bits)),
    )
    return _Forecasts([day.isoformat() for day in settings.days], np.ones(1), np.stack(wins, axis=2), states, votes)


def _compute_exact_forecasts(year: int, first_day: str) -> dict[str, _Forecasts]:
    benchmark, college = _load_benchmark(year).loc[first_day:], College.of_us(year, _UNITS)
    independent = np.array(
        [college.compute_independent_distribution(day) for day in benchmark[list(_UNITS)].to_numpy()]
    )
    published = fivethirtyeight.load_2020_vote_distribution() if year == 2020 else np.full(US_ELECTORS + 1, np.nan)

    def repeat_as_batches(values: np.ndarray) -> np.ndarray:
        return np.array([[values, values]])

    def build_forecasts(wins: np.ndarray, votes: np.ndarray) -> _Forecasts:
        states = benchmark[list(STATES)].to_numpy()
        return _Forecasts(
            list(benchmark.index),
            np.ones(1),
            repeat_as_batches(wins),
            repeat_as_batches(states),
            repeat_as_batches(votes),
        )

    return {
        "independent states": build_forecasts(independent[:, college.votes_to_win :].sum(axis=1), independent[-1]),
        "FiveThirtyEight": build_forecasts(benchmark[NATION].to_numpy(), published),
    }


def _estimate_benchmark_distance(forecasts: _Forecasts, year: int) -> tuple[float, float]:
    """The mean absolute distance from FiveThirtyEight's national figure, in points, and its standard error."""
    nation = _load_benchmark(year).loc[forecasts.dates, NATION].to_numpy()
    value, stderr = estimate_statistic(
        forecasts.wins, forecasts.weights, lambda forecast: 100 * np.abs(forecast - nation).mean()
    )
    return float(value), float(stderr)


def _score_forecasts(forecasts: _Forecasts, year: int) -> dict[str, float]:
    won, electors_won = (
        scores.get_outcome(year, STATES),
        int(scores.get_outcome(year, _UNITS) @ get_electors(year, _UNITS)),
    )
    weights, last_states = _get_state_weights(year), forecasts.states[:, :, -1]

    def estimate_score(values: np.ndarray, score: Callable[[np.ndarray], float]) -> Estimate:
        return estimate_statistic(values, forecasts.weights, lambda mean: np.array(score(mean)))

    statistics: dict[str, tuple[SupportsFloat, SupportsFloat]] = {
        "brier": estimate_score(last_states, lambda dem: scores.compute_brier_score(dem, 1 - dem, won)),
        "weighted_brier": estimate_score(
            last_states, lambda dem: scores.compute_brier_score(dem, 1 - dem, won, weights)
        ),
        "log_score": estimate_score(last_states, lambda dem: scores.compute_log_score(dem, 1 - dem, won)),
        "vote_score": estimate_score(
            forecasts.votes, lambda votes: scores.compute_ranked_probability_score(votes, electors_won)
        ),
        "last_forecast": estimate_score(forecasts.wins[..., -1], float),
        "distance": _estimate_benchmark_distance(forecasts, year),
    }
    row = {"days": len(forecasts.dates), "worst_miss": forecasts.worst_miss}
    for name, (value, stderr) in statistics.items():
        row |= {name: float(value), f"{name}_stderr": float(stderr)}
    return row


def _compute_calibration(forecasts: _Forecasts, year: int, dates: list[str]) -> pd.DataFrame:
    """State forecasts on `dates`, in five bins: their mean, and the share that the Democrat won."""
    probabilities = np.tensordot(forecasts.weights, forecasts.states.mean(axis=1), 1)[np.isin(forecasts.dates, dates)]
    table = pd.DataFrame(
        {"forecast": probabilities.ravel(), "won": np.tile(scores.get_outcome(year, STATES), len(probabilities))}
    )
    bins = table.groupby((5 * table["forecast"]).astype(int).clip(upper=4).rename("bin"))
    return bins.agg(forecast=("forecast", "mean"), won=("won", "mean"), count=("won", "size")).reset_index()
