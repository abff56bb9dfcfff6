import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.linalg import block_diag

from replication.boltzmann.chain_study import random_target
from replication.boltzmann.feasibility import least_rmse
from replication.boltzmann.moments import compute_sample_moments, flatten, sum_squared_errors
from replication.boltzmann.nearest import nearest_mixture


def compute_rmse(target, mixture):
    return np.sqrt(np.mean(np.square(flatten(mixture.moments - target))))


@settings(max_examples=25, deadline=None)
@given(st.integers(1, 11), st.integers(0, 10_000))
def test_distance_matches_enumeration_on_small_models(size, seed):
    target = random_target(size, np.random.default_rng(seed))
    assert compute_rmse(target, nearest_mixture(target)) == pytest.approx(least_rmse(target), abs=1e-7)


def test_distance_is_exact_for_zero_padded_small_model():
    """Units that are never on add nothing to the least summed error."""
    small = random_target(12, np.random.default_rng(0))
    target = block_diag(small, np.zeros((37, 37)))
    expected = 78 * least_rmse(small) ** 2
    assert sum_squared_errors(target, nearest_mixture(target).moments) == pytest.approx(expected, rel=1e-6)


@pytest.mark.parametrize(("size", "row_count"), [(20, 30), (20, 5000), (100, 3)])
def test_sample_moments_are_matched(size, row_count):
    target = compute_sample_moments(np.random.default_rng(0).random((size, row_count)) < 0.8)
    np.testing.assert_allclose(nearest_mixture(target).moments, target, atol=1e-6)


@pytest.mark.parametrize("limit", [{"rounds": 3}, {"max_states": 10}])
def test_truncated_search_returns_valid_distribution(limit):
    target = random_target(12, np.random.default_rng(1))
    mixture = nearest_mixture(target, **limit)
    assert np.isin(mixture.states, (0, 1)).all()
    assert mixture.weights.min() > 0
    assert mixture.weights.sum() == pytest.approx(1)
    assert compute_rmse(target, mixture) > least_rmse(target) + 1e-6


def test_search_is_deterministic_and_limit_is_independent_of_seed():
    target = random_target(25, np.random.default_rng(2))
    first, repeated, reseeded = (nearest_mixture(target, seed=seed) for seed in (0, 0, 1))
    np.testing.assert_array_equal(first.moments, repeated.moments)
    np.testing.assert_allclose(first.moments, reseeded.moments, atol=1e-3)
