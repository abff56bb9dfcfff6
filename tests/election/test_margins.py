"""The margin model, and vote counting."""

from itertools import product

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

from replication.boltzmann.feasibility import assess
from replication.election.college import NO_UNIT, College
from replication.election.direct import Simulator
from replication.election.margins import MarginModel

AT_LARGE = {0: [1, 2], 3: [4, 5, 6]}
COLLEGE = College(np.ones(7, int), 7)
PROBABILITIES = st.floats(0, 1) | st.sampled_from([0.0, 0.5, 1.0])


def build_at_large_model(probabilities, rho=0.8):
    return MarginModel.from_probabilities(np.array([probabilities]), rho + (1 - rho) * np.eye(7), AT_LARGE)


@settings(max_examples=25)
@given(st.lists(PROBABILITIES, min_size=7, max_size=7), st.sampled_from([0.0, 0.8, 1.0]))
def test_at_large_state_always_agrees_with_a_district(probabilities, rho):
    model = build_at_large_model(probabilities, rho)
    bits = Simulator(model, COLLEGE, 20_000, (0,)).draw(0, 0).states
    for state, districts in AT_LARGE.items():
        assert (bits[:, districts] == bits[:, [state]]).any(axis=1).all()
    assert bits.mean(axis=0) == pytest.approx(model.probabilities[0], abs=0.016)
    for unit, winner in model.find_certain_winners(0).items():
        assert (bits[:, unit] == winner).all()


@pytest.mark.parametrize(
    "probabilities",
    [
        [0.9, 0.98, 0.57, 0.006, 0.04, 0.74, 0.0001],
        [0.6, 0.6, 0.6, 0.5, 0.5, 0.5, 0.5],
        [0.53, 0.6, 0.6, 0.4, 0.3, 0.3, 0.3],
        [0.69, 0.7, 0.2, 0.0, 0.1, 0.6, 0.0],
    ],
)
def test_consistent_at_large_probabilities_are_preserved(probabilities):
    shares = Simulator(build_at_large_model(probabilities), COLLEGE, 400_000, (1,)).draw(0, 0).means
    assert shares == pytest.approx(probabilities, abs=0.004)
    assert assess(build_at_large_model(probabilities).compute_moments()[0]).verdict == "feasible"


def test_certainty_propagates_to_best_district():
    assert build_at_large_model([1, 0.99, 0.6, 0, 0.1, 0.5, 0.01]).find_certain_winners(0) == {0: 1, 1: 1, 3: 0, 6: 0}


@pytest.mark.parametrize(("p", "q", "rho"), [(0.5, 0.5, 0.5), (0.9, 0.02, 0.8), (0.3, 0.6, -0.7)])
def test_moments_match_scipy_bivariate_t(p, q, rho):
    correlation = np.array([[1, rho], [rho, 1]])
    joint = stats.multivariate_t(shape=correlation, df=10).cdf(stats.t(10).ppf([p, q]), random_state=0)
    moments = MarginModel.from_probabilities(np.array([[p, q]]), correlation).compute_moments()[0]
    assert np.diag(moments) == pytest.approx([p, q], abs=2e-5)
    assert moments[0, 1] == pytest.approx(joint, abs=0.005)


def test_conditioning_supports_singular_correlation():
    model = MarginModel.from_probabilities(np.array([[0.2, 0.5, 0.4]]), np.ones((3, 3)))
    draws = Simulator(model, College(np.ones(3, int), 3), 20_000, (0,), {0: 0, 1: 1}).draw(0)
    assert draws.means == pytest.approx([0, 1, 2 / 3], abs=0.015)


@given(
    st.lists(st.integers(0, 6), min_size=1, max_size=6),
    st.tuples(st.integers(0, 9), st.integers(1, 9)),
    st.sampled_from([None, 0, 1]),
)
def test_winners_ties_and_tipping_points_match_enumeration(votes, holdovers, tiebreak):
    votes, total = np.array(votes), sum(votes) + sum(holdovers)
    college = College(votes, total, holdovers[0], tiebreak)
    maps = np.array(list(product((0, 1), repeat=len(votes))))
    margins = (2 * maps - 1) * np.random.default_rng(0).uniform(0.1, 5, maps.shape)
    assert college.can_tie == (2 * (maps @ votes + holdovers[0]) == total).any()

    def has_majority(side, count):
        return 2 * count > total or (2 * count == total and tiebreak == side)

    for bits, simulation_margins, actual in zip(maps, margins, college.find_tipping_points(margins), strict=True):
        first = holdovers[0] + bits @ votes
        assert college.wins(bits) == has_majority(1, first)
        side = 0 if has_majority(0, total - first) else 1
        count, expected = holdovers[1 - side], NO_UNIT
        for unit in np.argsort(-simulation_margins if side else simulation_margins):
            if not has_majority(side, count) and has_majority(side, count + votes[unit]):
                expected = unit
            count += votes[unit]
        assert actual == (expected if has_majority(1, first) or has_majority(0, total - first) else NO_UNIT)
