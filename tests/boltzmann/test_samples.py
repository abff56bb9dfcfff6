import numpy as np
import pytest

from replication.boltzmann.samples import WeightedSamples


@pytest.mark.parametrize("has_equal_counts", [False, True])
def test_moments_match_numpy_across_blocks(has_equal_counts):
    rng = np.random.default_rng(0)
    states, counts = rng.integers(2, size=(40_000, 3), dtype=np.uint8), rng.random(40_000)
    if has_equal_counts:
        counts.fill(3)
    samples = WeightedSamples.from_counts(states, counts)
    expected = np.average(states[:, :, None] * states[:, None, :], axis=0, weights=counts)
    np.testing.assert_allclose(samples.moments, expected, rtol=1e-10)
    np.testing.assert_allclose(samples.means, np.diag(expected))
    np.testing.assert_allclose(samples.select_units(slice(1, None)).moments, expected[1:, 1:])


def test_huge_counts_do_not_overflow():
    samples = WeightedSamples.from_counts(np.eye(2), np.array([1e308, 1e308]))
    assert samples.weights.tolist() == [0.5, 0.5]
    assert samples.effective_count == 2


def test_draws_follow_weights():
    draws = WeightedSamples.from_counts(np.eye(2), np.array([1, 4])).draw(10_000, np.random.default_rng(0))
    assert draws[:, 0].mean() == pytest.approx(0.2, abs=4 * np.sqrt(0.2 * 0.8 / 10_000))
