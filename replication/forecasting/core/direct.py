"""The direct sampler: a forecast drawn from the margin model itself."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

import numpy as np
from rich.console import Console
from rich.progress import track

from replication.boltzmann.moments import compute_sample_moments
from replication.boltzmann.plan import DirectProtocol
from replication.boltzmann.recording import Recording, pack_reads
from replication.election.context import ElectionContext
from replication.election.direct import SAMPLER_NAME, Simulator
from replication.election.draws import Draws
from replication.election.simulations import Simulations
from replication.forecasting.core.scenario import validate_match_count
from replication.forecasting.core.setup import SimulationSetup
from replication.forecasting.core.summary import (
    DateSummary,
    SamplerOutput,
    compute_national_statistics,
    compute_unit_probabilities,
)

_EARLIER_DATE_TIPPING_COUNT = 10_000
_MIN_ELEMENTS_FOR_PROGRESS = 10**9


def sample_directly(setup: SimulationSetup, *, progress: bool) -> SamplerOutput:
    """Simulate every date, and record the latest dates' unconditional draws."""
    days = range(len(setup.dates))
    recorded_days = days[-setup.count_recordable_dates(setup.simulation_count) :]
    simulator = build_simulator(setup)
    last_draws, given_probability = draw_last_date(setup, simulator), simulator.compute_given_probability(-1)
    daily_draws: Iterable[Draws] = iter_daily_draws(setup, simulator, last_draws, unrecorded_count=recorded_days[0])
    if progress and setup.simulation_count * setup.probabilities.size > _MIN_ELEMENTS_FOR_PROGRESS:
        daily_draws = track(daily_draws, "Simulating", total=len(days), console=Console(stderr=True))
    summaries, packed_days = [], []
    for day, draws in enumerate(daily_draws):
        summaries.append(summarise_date(setup, day, draws))
        if day in recorded_days and not setup.given:
            packed_days.append(_pack_draws(draws))
    if setup.given:
        del simulator  # Its errors dominate the memory use.
        simulator = build_simulator(replace(setup, given={}))
        packed_days = [_pack_draws(simulator.draw(day, tipping_points=0)) for day in recorded_days]
    simulations = Simulations(_build_recording(setup, packed_days), setup.contest.college)
    return SamplerOutput(summaries, last_draws, given_probability, simulations)


def build_simulator(setup: SimulationSetup) -> Simulator:
    return Simulator(setup.model, setup.contest.college, setup.simulation_count, (setup.options.seed,), setup.given)


def draw_last_date(setup: SimulationSetup, simulator: Simulator) -> Draws:
    """Draw the last date's elections with importance samples of upsets. Raise InputError for too rare a scenario."""
    match_count = round(simulator.compute_given_probability(-1) * simulator.proposal_count)
    validate_match_count(setup.given, setup.contest, match_count, simulator.proposal_count, "increase `simulations`")
    return simulator.draw_with_upsets(-1)


def iter_daily_draws(
    setup: SimulationSetup, simulator: Simulator, last_draws: Draws, unrecorded_count: int = 0
) -> Iterator[Draws]:
    """Yield each date's equally weighted elections. The first `unrecorded_count` dates may get fewer."""
    for day in range(len(setup.dates) - 1):
        count = setup.unrecorded_simulation_count if day < unrecorded_count else setup.simulation_count
        yield simulator.draw(day, _EARLIER_DATE_TIPPING_COUNT * count // setup.simulation_count, max_count=count)
    yield last_draws.drop_importance_samples()


def summarise_date(setup: SimulationSetup, day: int, draws: Draws) -> DateSummary:
    target, fitted = setup.probabilities[day], setup.model.probabilities[day]
    national = compute_national_statistics(draws, setup.contest.college)
    tipping = draws.compute_tipping_probabilities() if "probability" in national else np.full_like(target, np.nan)
    probabilities = compute_unit_probabilities(draws)
    states = {"target": target, "probability": probabilities, "tipping_point": tipping, "fitted": fitted}
    fit = {"worst_state": np.abs(fitted - target).max(), "worst_pair": 0, "pair_rmse": 0}
    return DateSummary(national, states, fit)


def _pack_draws(draws: Draws) -> tuple[np.ndarray, np.ndarray]:
    """Return a date's samples and their moments in the format of a recording."""
    return pack_reads(draws.states.T), compute_sample_moments(draws.states.T)


def _build_recording(
    setup: SimulationSetup, packed_days: list[tuple[np.ndarray, np.ndarray]]
) -> Recording[DirectProtocol]:
    samples, moments = (np.array(arrays) for arrays in zip(*packed_days, strict=True))
    layout = ElectionContext(dates=setup.dates[-len(samples) :], national_errors=[0.0], weights=[1.0])
    context = setup.build_context(layout).to_json()
    return Recording.from_direct_draws(
        setup.contest.units, samples, moments, sampler=SAMPLER_NAME, seed=(setup.options.seed,), context=context
    )
