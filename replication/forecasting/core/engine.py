"""The core's entry point: build the margin model, sample it and summarise the draws."""

from dataclasses import replace

import numpy as np

from replication.election.direct import Simulator
from replication.election.draws import MIN_SIMULATION_COUNT
from replication.election.margins import MarginModel, find_at_large_states
from replication.forecasting.core.dependence import (
    LEGISLATURE_CORRELATION_RANGE,
    Dependence,
    build_dependence,
    build_legislature_correlation,
)
from replication.forecasting.core.direct import sample_directly
from replication.forecasting.core.probabilities import Curve, build_curve, compute_probabilities
from replication.forecasting.core.result import Forecast
from replication.forecasting.core.scenario import validate_given
from replication.forecasting.core.setup import SimulationSetup, validate_size
from replication.forecasting.core.summary import build_tables
from replication.forecasting.inputs.problem import ForecastProblem
from replication.forecasting.options import Options

_SENSITIVITY_SIMULATION_COUNT = 10_000
"""The standard error is then at most 0.5 points, and the result is shown in whole percent."""


def simulate_forecast(problem: ForecastProblem, options: Options, *, progress: bool = False) -> Forecast:
    """Simulate the election in `problem`.

    Parameters
    ----------
    problem : ForecastProblem
    options : Options
    progress : bool
        Whether a long run shows a progress bar on standard error.

    Raises
    ------
    InputError
        If a size limit is exceeded, or the given outcomes are impossible or too rare on the last date.
    """
    contest, notes = problem.contest, list(problem.notes)
    setup, dependence, curve = _build_setup(problem, options, notes)

    if options.sampler == "direct":
        output = sample_directly(setup, progress=progress)
    else:
        from replication.forecasting.core.machine import sample_machines  # The samplers are slow to import.

        from_margins = problem.kind != "probabilities"
        output = sample_machines(setup, dependence.agreement, from_margins=from_margins, progress=progress)
    has_sensitivity = contest.legislature and problem.correlation is None and options.targets == "feasible"

    national, states, fit = build_tables(output.summaries, problem.dates, contest.units)
    if (recorded_count := len(output.simulations.dates)) < len(national):
        notes.append(f"The simulations are kept for the latest {recorded_count:,} dates only.")
    if blank_count := national["probability"].isna().sum():
        notes.append(f"The given outcomes are too rare or impossible on {blank_count} of the dates, which are blank.")
    if options.tiebreak and not contest.college.can_tie:
        notes.append("No result is a tie, so `tiebreak` has no effect.")
    return Forecast(
        national=national,
        states=states,
        fit=fit,
        draws=output.draws,
        simulations=output.simulations,
        distance=output.distance,
        given_chance=output.given_probability,
        correlation_sensitivity=_compute_sensitivity(setup, dependence.agreement) if has_sensitivity else {},
        notes=notes,
        problem=problem,
        options=options,
        model=setup.model,
        curve=curve,
        dependence_description=dependence.description,
    )


def check_problem(problem: ForecastProblem, options: Options) -> None:
    """Raise the InputErrors of `simulate_forecast` that can be found without sampling."""
    _build_setup(replace(problem, dates=problem.dates[-1:], values=problem.values[-1:]), options, [])


def _build_setup(
    problem: ForecastProblem, options: Options, notes: list[str]
) -> tuple[SimulationSetup, Dependence, Curve]:
    contest = problem.contest
    validate_size(len(contest.units), options)
    dependence = build_dependence(problem, options, notes)
    curve = build_curve(problem, options, notes)
    probabilities = compute_probabilities(problem, curve, options.swing)
    at_large = find_at_large_states(contest.units) if contest.us else {}
    model = MarginModel.from_probabilities(probabilities, dependence.correlation, at_large)
    validate_given(problem.given, model, contest)
    return SimulationSetup(contest, problem.dates, probabilities, model, problem.given, options), dependence, curve


def _compute_sensitivity(setup: SimulationSetup, agreement: np.ndarray | None) -> dict[float, float]:
    """Compute the last date's win probability at each end of `LEGISLATURE_CORRELATION_RANGE`.

    The result is empty if the given outcomes are too rare at either end.
    """
    college, probabilities = setup.contest.college, {}
    for mean_correlation in LEGISLATURE_CORRELATION_RANGE:
        correlation, _ = build_legislature_correlation(len(setup.contest.units), agreement, mean_correlation)
        model = replace(setup.model, correlation=correlation)
        simulator = Simulator(model, college, _SENSITIVITY_SIMULATION_COUNT, (setup.options.seed,), setup.given)
        draws = simulator.draw(-1, tipping_points=0)
        if draws.effective_count < MIN_SIMULATION_COUNT:
            return {}
        probabilities[mean_correlation] = draws.compute_win_probability(college)
    return probabilities
