"""The Gibbs and emulator samplers: a forecast drawn from Boltzmann machines, and compared with the margin model."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np

from replication.boltzmann.moments import compute_sample_moments, get_pair_indices
from replication.boltzmann.recording import Recording, pack_reads
from replication.boltzmann.runner import run_plan
from replication.election.curves import LogisticCurve
from replication.election.distance import compute_distance
from replication.election.draws import Given, match_given
from replication.election.protocol import build_election_context, build_election_plan
from replication.election.settings import REPAIR, SAMPLERS, STEPS, ElectionSettings
from replication.election.simulations import Simulations
from replication.election.targets import TargetRule, paper_moments
from replication.election.uncertainty import estimate_statistic
from replication.forecasting.core import direct
from replication.forecasting.core.scenario import validate_match_count
from replication.forecasting.core.setup import SimulationSetup
from replication.forecasting.core.summary import (
    DateSummary,
    SamplerOutput,
    compute_national_statistics,
    compute_unit_probabilities,
)

_MAX_CHIMERA_UNITS = 49
"""The largest clique that embeds in the emulator's Chimera graph."""
_ITERATION_COUNT, _KEPT_ITERATION_COUNT = 200, 50
_MAX_SHORT_CHAIN_UNITS, _SHORT_CHAIN_RATE = 8, 0.2
"""Short chains freeze late and so have a high effective β, at which the default rate makes training oscillate."""


def sample_machines(
    setup: SimulationSetup, agreement: np.ndarray | None, *, from_margins: bool, progress: bool
) -> SamplerOutput:
    """Train machines on every date, and summarise their reads.

    Parameters
    ----------
    setup : SimulationSetup
    agreement : ndarray of shape (unit, unit), or None
        Equation 6. The original's targets require it.
    from_margins : bool
        Whether the input holds margins. Only margins get the original's national errors.
    progress : bool
        Whether to show a progress bar.
    """
    given = setup.given
    simulator = direct.build_simulator(setup)
    model_draws = direct.draw_last_date(setup, simulator)
    daily_draws = enumerate(direct.iter_daily_draws(setup, simulator, model_draws))
    model_summaries = [direct.summarise_date(setup, day, draws) for day, draws in daily_draws]

    batches = _train_batches(setup, agreement, _build_settings(setup, from_margins), progress)
    start, latest = next(batches)
    draws, read_count = latest.select_draws(-1, given), latest.select_draws(-1, {}).effective_count
    validate_match_count(given, setup.contest, draws.effective_count, read_count, "use `sampler=direct`")
    given_probability = latest.weights @ latest.map_networks(-1, lambda bits: match_given(bits, given).mean())
    summaries = _summarise_batch(latest, given, model_summaries[start:])
    for start, simulations in batches:
        summaries = _summarise_batch(simulations, given, model_summaries[start:]) + summaries
    distance = compute_distance(draws, model_draws, setup.contest.college)
    return SamplerOutput(summaries, draws, float(given_probability), latest, distance)


def choose_preset(unit_count: int, sampler: str, targets: str) -> str:
    """Choose the key of `SAMPLERS` and `STEPS`."""
    if sampler == "emulator":
        return "emulator" if unit_count <= _MAX_CHIMERA_UNITS else "pegasus"
    return "equilibrium" if targets == "feasible" else "gibbs"


def _build_settings(setup: SimulationSetup, from_margins: bool) -> ElectionSettings:
    options = setup.options
    values: dict[str, Any] = {}
    if options.targets == "feasible":
        # With one network for each date, no date depends on earlier ones or lags behind a jump in the input.
        values = REPAIR | {"dates_per_network": 1}
        if options.sampler == "gibbs":
            values |= dict.fromkeys(("first_iterations", "later_iterations"), _ITERATION_COUNT)
            values["kept_iterations"] = _KEPT_ITERATION_COUNT
            values["reads"] = setup.simulation_count // _KEPT_ITERATION_COUNT
    if not from_margins:
        values["national_errors"] = 1  # A probability already includes the national error.
    if options.slope:
        values["slope"] = options.slope
    if options.simulations:
        settings = ElectionSettings(**values)
        values["reads"] = -(-options.simulations // (settings.kept_iterations * settings.national_errors))
    return ElectionSettings(**values)


def _train_batches(
    setup: SimulationSetup, agreement: np.ndarray | None, settings: ElectionSettings, progress: bool
) -> Iterator[tuple[int, Simulations]]:
    """Train batches of dates in bounded memory, the latest first. Yield each batch with its first date's index."""
    options, units, date_count = setup.options, setup.contest.units, len(setup.dates)
    preset = choose_preset(len(units), options.sampler, options.targets)
    steps = STEPS[preset]
    if options.sampler == "emulator" and len(units) <= _MAX_SHORT_CHAIN_UNITS:
        steps = steps.model_copy(update={"centred": _SHORT_CHAIN_RATE})
    phase_count = setup.count_recordable_dates(settings.kept_iterations * settings.reads)
    batch_size = max(phase_count // settings.national_errors, 1)
    for stop in range(date_count, 0, -batch_size):
        start = max(stop - batch_size, 0)
        days = slice(start, stop)
        plan = build_election_plan(
            LogisticCurve(settings.slope).to_margins(setup.probabilities[days]),
            units,
            _build_target_rule(setup, agreement, days),
            settings,
            context=setup.build_context(build_election_context(setup.dates[days], settings)),
            sampler=SAMPLERS[preset],
            steps=steps,
            seed=(options.seed, start),
        )
        date_range = f" dates {start + 1:,} to {stop:,} of {date_count:,}" if date_count > batch_size else ""
        recording = run_plan(plan, f"Training{date_range}" if progress else None)
        _clamp_certain_units(recording, setup.probabilities[days])
        yield start, Simulations(recording, setup.contest.college)


def _build_target_rule(setup: SimulationSetup, agreement: np.ndarray | None, days: slice) -> TargetRule:
    if setup.options.targets == "paper":
        assert agreement is not None
        return partial(paper_moments, agreement)
    return lambda _: setup.model.compute_moments(days)  # The model already holds the probabilities.


def _clamp_certain_units(recording: Recording, probabilities: np.ndarray) -> None:
    """In place, set each unit whose probability is exactly 0 or 1 in every read, which no finite bias does."""
    for phase in range(len(recording.samples)):
        targets = probabilities[phase % len(probabilities)]
        is_certain = np.isin(targets, (0, 1))
        if is_certain.any():
            bits = recording.bits(phase)
            bits[..., is_certain] = targets[is_certain]
            recording.samples[phase] = [pack_reads(iteration.T) for iteration in bits]


def _summarise_batch(simulations: Simulations, given: Given, model_summaries: list[DateSummary]) -> list[DateSummary]:
    """Summarise each date of a batch. Reads have no margins, so the tipping points are the model's."""
    summaries = []
    for day, model in enumerate(model_summaries[: len(simulations.dates)]):
        draws = simulations.select_draws(day, given)
        national = compute_national_statistics(draws, simulations.college)
        if "stderr" in national:
            national["stderr"] = _estimate_stderr(simulations, day, given)
        fitted, fit = _compute_moment_errors(simulations, day)
        fit["national"] = abs(national.get("probability", np.nan) - model.national.get("probability", np.nan))
        states = model.states | {"probability": compute_unit_probabilities(draws), "fitted": fitted}
        if len(simulations.errors) > 1:
            states["target"] = simulations.weights @ simulations.targets[:, day]
        fit["worst_state"] = np.abs(fitted - states["target"]).max()
        summaries.append(DateSummary(national, states, fit))
    return summaries


def _estimate_stderr(simulations: Simulations, day: int, given: Given) -> float:
    """Estimate the standard error of the win probability, allowing for the correlation between reads."""

    def compute_fractions(bits: np.ndarray) -> np.ndarray:
        is_match = match_given(bits, given)
        return np.column_stack([(simulations.college.wins(bits) & is_match).mean(axis=1), is_match.mean(axis=1)])

    fractions = simulations.map_networks(day, compute_fractions)
    return float(estimate_statistic(fractions, simulations.weights, lambda means: means[0] / means[1]).stderr)


def _compute_moment_errors(simulations: Simulations, day: int) -> tuple[np.ndarray, dict[str, float]]:
    """Return the unconditional unit probabilities, and the errors of the pair moments against their targets."""
    plan = simulations.recording.plan
    unit_count = len(plan.units)
    by_network = simulations.map_networks(day, lambda bits: compute_sample_moments(bits.reshape(-1, unit_count).T))
    moments = np.tensordot(simulations.weights, by_network, 1)
    target = np.tensordot(simulations.weights, plan.targets[day :: len(simulations.dates)], 1)
    errors = np.abs(moments - target)[get_pair_indices(unit_count)]
    rmse = np.sqrt(np.square(errors).sum() / max(len(errors), 1))
    return np.diag(moments).copy(), {"worst_pair": errors.max(initial=0.0), "pair_rmse": rmse}
