"""The distance between a Boltzmann machine's elections and those of the margin model that it was trained on."""

from dataclasses import dataclass

import numpy as np

from replication.election.college import College
from replication.election.draws import Draws

NATIONAL_TOLERANCE, VOTES_TOLERANCE, CONDITIONAL_TOLERANCE = 0.01, 0.02, 0.03
_MAX_STANDARD_ERRORS = 3


@dataclass(frozen=True)
class Distance:
    """Absolute differences of probabilities. The field names are stored keys of a run's about.json.

    Attributes
    ----------
    model_chance : float
        The first side's win probability under the model.
    national : float
        The difference in that probability.
    votes : float
        The Kolmogorov distance between the vote distributions.
    worst_what_if : float
        The largest difference in the win probability conditional on one unit's winner.
    what_ifs : int
        The number of such conditional probabilities that both samples can estimate.
    missed : int
        The number that differ by more than `CONDITIONAL_TOLERANCE` and by more than three standard errors.
    """

    model_chance: float
    national: float
    votes: float
    worst_what_if: float
    what_ifs: int
    missed: int

    @property
    def within_tolerance(self) -> bool:
        return self.national <= NATIONAL_TOLERANCE and self.votes <= VOTES_TOLERANCE and not self.missed


def compute_distance(machine: Draws, model: Draws, college: College) -> Distance:
    """Compare the elections of `machine` with those of `model`."""
    distributions = np.array([draws.compute_vote_distribution(college) for draws in (machine, model)])
    machine_probability, model_probability = college.compute_win_probability(distributions)
    actual, expected = (draws.compute_conditional_probabilities(college) for draws in (machine, model))
    differences = np.abs(actual.probability - expected.probability)
    is_known = ~np.isnan(differences)
    differences, stderrs = differences[is_known], np.hypot(actual.stderr, expected.stderr)[is_known]
    return Distance(
        model_chance=float(model_probability),
        national=float(abs(machine_probability - model_probability)),
        votes=float(np.abs(np.cumsum(distributions[0] - distributions[1])).max()),
        worst_what_if=float(differences.max(initial=0)),
        what_ifs=len(differences),
        missed=int(np.count_nonzero(differences > np.maximum(CONDITIONAL_TOLERANCE, _MAX_STANDARD_ERRORS * stderrs))),
    )
