"""The distance between two samples of elections, on distributions whose conditional probabilities are known."""

from dataclasses import replace
from itertools import product

import numpy as np
import pytest

from replication.election.college import College
from replication.election.distance import Distance, compute_distance
from replication.election.draws import Draws

COLLEGE = College(np.array([1, 0]), 1)
"""The first unit decides the election, and the second has no votes."""


def build_draws(counts):
    """Repeat the states 00, 01, 10 and 11 `counts` times."""
    return Draws.from_counts(np.repeat(list(product((0, 1), repeat=2)), counts, axis=0))


def test_conditional_error_alone_exceeds_tolerance():
    distance = compute_distance(build_draws([3000, 2000, 2000, 3000]), build_draws([2500] * 4), COLLEGE)
    assert (distance.national, distance.votes) == pytest.approx((0, 0), abs=1e-12)
    assert distance.worst_what_if == pytest.approx(0.1)
    assert (distance.what_ifs, distance.missed) == (4, 2)
    assert not distance.within_tolerance


def test_conditional_error_within_sampling_error_is_accepted():
    distance = compute_distance(build_draws([110, 100, 100, 110]), build_draws([100, 110, 110, 100]), COLLEGE)
    assert distance.worst_what_if == pytest.approx(10 / 210)
    assert distance.within_tolerance


@pytest.mark.parametrize("change", [{"national": 0.011}, {"votes": 0.021}, {"missed": 1}])
def test_each_criterion_is_required(change):
    at_limit = Distance(model_chance=0.5, national=0.01, votes=0.02, worst_what_if=0.2, what_ifs=4, missed=0)
    assert at_limit.within_tolerance
    assert not replace(at_limit, **change).within_tolerance
