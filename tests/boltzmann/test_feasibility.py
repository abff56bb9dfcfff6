import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import minimize

from replication.boltzmann.chain_study import random_target
from replication.boltzmann.feasibility import MAX_SEARCH_UNITS, assess, clip_to_pair_bounds, least_rmse
from replication.boltzmann.moments import compute_sample_moments, flatten
from replication.sampling.equilibrium.enumeration import enumerate_states


def build_uniform_moments(size, mean, joint):
    return np.where(np.eye(size), mean, joint)


@given(st.integers(1, 7), st.integers(1, 30), st.integers(0, 10_000))
def test_sample_moments_are_feasible(size, row_count, seed):
    moments = compute_sample_moments(np.random.default_rng(seed).integers(0, 2, (size, row_count), np.uint8))
    assert assess(moments).verdict == "feasible"


def test_pair_below_frechet_bound_is_infeasible():
    report = assess(build_uniform_moments(2, 0.9, 0.5))
    assert (report.verdict, report.pairs_violated, report.max_pair_violation) == ("infeasible", 1, pytest.approx(0.3))
    np.testing.assert_allclose(
        clip_to_pair_bounds(build_uniform_moments(2, 0.9, 0.5)), build_uniform_moments(2, 0.9, 0.8)
    )


def test_triangle_violation_is_infeasible():
    report = assess(build_uniform_moments(3, 0.5, 0.0))
    assert (report.pairs_violated, report.triples_violated, report.verdict) == (0, 1, "infeasible")


def test_exact_distance_detects_what_necessary_conditions_miss():
    """Five spins sum to an odd number, so the mean squared sum is at least 1. These moments imply 0.2."""
    report = assess(build_uniform_moments(5, 0.5, 0.19))
    assert (report.pairs_violated, report.triples_violated) == (0, 0)
    assert report.min_eigenvalue > 0
    assert report.verdict == "infeasible"


def test_successful_search_proves_feasibility():
    report = assess(build_uniform_moments(20, 0.5, 0.25))
    assert (report.verdict, report.distance) == ("feasible", None)
    assert "found a distribution" in str(report)


def test_unsuccessful_search_gives_no_verdict():
    """15 spins sum to an odd number, so their mean product is at least -1/15. The conditions allow -1/14."""
    joint, least_joint = (1 - 0.07) / 4, (1 - 1 / 15) / 4
    report = assess(build_uniform_moments(15, 0.5, joint))
    assert (report.verdict, report.distance) == ("not ruled out", None)
    assert 1e-5 < report.distance_bound <= least_joint - joint


def test_large_infeasible_target_gets_only_distance_bound():
    report = assess(build_uniform_moments(20, 0.9, 0.5))
    assert (report.verdict, report.distance) == ("infeasible", None)
    assert f"a search found has RMSE {report.distance_bound:.2g}" in str(report)


@pytest.mark.parametrize(("size", "necessary_only"), [(5, True), (20, True), (MAX_SEARCH_UNITS + 1, False)])
def test_necessary_conditions_never_report_feasible(size, necessary_only):
    report = assess(build_uniform_moments(size, 0.5, 0.25), necessary_only=necessary_only)
    assert (report.verdict, report.distance, report.distance_bound) == ("not ruled out", None, None)


@pytest.mark.parametrize("seed", range(4))
def test_least_rmse_matches_general_optimizer(seed):
    target = random_target(4, np.random.default_rng(seed))
    features = np.array([flatten(np.outer(state, state)) for state in enumerate_states(4).T])
    optimum = minimize(
        lambda mass: np.mean(np.square(mass @ features - flatten(target))),
        np.full(16, 1 / 16),
        bounds=[(0, 1)] * 16,
        constraints={"type": "eq", "fun": lambda mass: mass.sum() - 1},
        tol=1e-14,
    )
    assert least_rmse(target) == pytest.approx(np.sqrt(optimum.fun), abs=1e-5)
