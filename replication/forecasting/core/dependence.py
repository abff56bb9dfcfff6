"""The correlation of the units' errors: from past winners, from a user's matrix, or from a national swing alone."""

from dataclasses import dataclass

import numpy as np

from replication.election.dependence import agreement, build_latent_correlation
from replication.election.settings import ElectionSettings
from replication.election.units import history
from replication.forecasting.inputs.problem import ForecastProblem
from replication.forecasting.options import Options
from replication.runtime.errors import InputError

LEGISLATURE_CORRELATION = 0.22
"""The least-squares fit to FiveThirtyEight's 2018 Senate and House forecasts, without any outcome (docs/repair.md)."""
LEGISLATURE_CORRELATION_RANGE = (0.1, 0.4)
"""The correlations at which a legislature's sensitivity is reported: about half and twice the fitted value."""
_PRESIDENTIAL = ElectionSettings()
_REGIONAL_RATIO = _PRESIDENTIAL.regional_correlation / _PRESIDENTIAL.national_correlation


@dataclass(frozen=True, eq=False)
class Dependence:
    """The dependence between units.

    Attributes
    ----------
    correlation : ndarray of shape (unit, unit)
        The correlation of the errors.
    agreement : ndarray of shape (unit, unit), or None
        Equation 6, if there are past winners.
    description : str
        A noun phrase that names the source of the correlation.
    """

    correlation: np.ndarray
    agreement: np.ndarray | None
    description: str


def build_dependence(problem: ForecastProblem, options: Options, notes: list[str]) -> Dependence:
    """Build the dependence that `problem` and `options` specify, and append any caveat to `notes`."""
    contest, winners = problem.contest, problem.past_winners
    if problem.correlation is not None:
        return Dependence(problem.correlation, None, f"the matrix in {problem.dependence_source}")
    origin = f"in {problem.dependence_source}"
    if winners is None and contest.us and contest.year:
        winners, origin = history(contest.year, contest.units, _PRESIDENTIAL.past_elections), f"before {contest.year}"
    similarity = None if winners is None else agreement(winners)

    if options.national_correlation is None and contest.legislature:
        correlation, national = build_legislature_correlation(len(contest.units), similarity, LEGISLATURE_CORRELATION)
    else:
        default = _PRESIDENTIAL.national_correlation
        national = default if options.national_correlation is None else options.national_correlation
        # Above the default, the regional and independent components shrink in proportion, so that the sum stays 1.
        regional = _PRESIDENTIAL.regional_correlation * min((1 - national) / (1 - default), 1)
        correlation = build_latent_correlation(
            np.eye(len(contest.units)) if similarity is None else similarity, national, regional
        )
    swing = f"a national swing (correlation {national:.3g})"
    if winners is None:
        if options.targets == "paper":
            raise InputError("`targets=paper` needs past winners; pass them as `history`")
        notes.append(f"With no `history` or `correlation`, the {contest.noun}s share a national swing only.")
        return Dependence(correlation, None, f"{swing} alone")
    past = f"the winners of {len(winners)} election{'s' * (len(winners) > 1)} {origin}"
    return Dependence(correlation, similarity, past if options.targets == "paper" else f"{swing} and {past}")


def build_legislature_correlation(
    unit_count: int, similarity: np.ndarray | None, mean_correlation: float
) -> tuple[np.ndarray, float]:
    """Build a correlation matrix whose off-diagonal mean is `mean_correlation`.

    With `similarity`, the national and regional components keep their presidential ratio, so past winners
    redistribute the calibrated correlation without adding to it.

    Returns
    -------
    correlation : ndarray of shape (unit, unit)
    national : float
        The national component.
    """
    if similarity is None or unit_count == 1:
        return build_latent_correlation(np.eye(unit_count), mean_correlation, 0), mean_correlation
    national = mean_correlation / (1 + _REGIONAL_RATIO * similarity[np.triu_indices(unit_count, 1)].mean())
    return build_latent_correlation(similarity, national, _REGIONAL_RATIO * national), national
