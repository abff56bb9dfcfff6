"""Estimated couplings and standard errors, against known parameters and scikit-learn."""

import numpy as np
import pytest
from scipy.optimize import minimize
from scipy.special import expit

from benchmarks.support.couplings import (
    fit_logistic_regressions,
    make_lattice,
    make_spiking_network,
    make_spin_glass,
    sample_observations,
)
from replication.fitting import Target, fit
from replication.fitting.optimizer import minimize_convex
from tests.fitting.oracles import (
    enumerate_distribution,
    enumerate_moments,
    make_observations,
    make_parameters,
    sample_exactly,
)

MODELS = {
    "lattice": lambda rng: make_lattice(5, 0.6),
    "spin glass": lambda rng: make_spin_glass(24, 1.0, rng),
    "spikes": lambda rng: make_spiking_network(24, 0.02, rng),
    "small spikes": lambda rng: make_spiking_network(14, 0.02, rng),
}


def compute_weight_error(estimate, expected):
    return np.sqrt(np.mean((estimate - expected)[np.triu_indices(len(expected), 1)] ** 2))


@pytest.mark.parametrize("row_count", [1000, pytest.param(200_000, marks=pytest.mark.slow)])
@pytest.mark.parametrize("model", MODELS)
def test_default_fit_is_as_accurate_as_logistic_regression(model, row_count):
    rng = np.random.default_rng(0)
    expected = MODELS[model](rng)
    rows = sample_observations(expected, row_count, rng)
    result = fit(rows, held_out=False, seed=0)
    peer = fit_logistic_regressions(*np.unique(rows, axis=0, return_counts=True), solver="newton-cholesky", tol=1e-6)
    assert result.converged
    assert compute_weight_error(result.machine.parameters, expected) < 1.2 * compute_weight_error(peer, expected)
    errors = np.abs(result.couplings["weight"] - expected[np.triu_indices(len(expected))])
    assert (errors < 1.96 * result.couplings["weight_stderr"]).mean() > 0.9


@pytest.mark.parametrize("method", ["likelihood", "pseudolikelihood"])
def test_large_weights_are_estimated_consistently(method):
    expected = np.array([[-4.0, 8.0, 0.5], [8.0, -4.0, -1.0], [0.5, -1.0, 0.3]])
    states, probabilities = enumerate_distribution(expected)
    target = Target.from_observations(states, counts=np.round(1e7 * probabilities))
    np.testing.assert_allclose(fit(target, method=method, held_out=False).machine.parameters, expected, atol=0.005)


@pytest.mark.parametrize("missing_fraction", [0, 0.3])
def test_standard_errors_match_the_deviation_over_replicates(missing_fraction):
    rng, replicate_count = np.random.default_rng(0), 100
    parameters, tables = make_parameters(5, 0.5, rng), []
    for _ in range(replicate_count):
        rows = sample_exactly(parameters, 3000, rng).astype(float)
        rows[rng.random(3000) < missing_fraction, 0] = np.nan
        tables.append(fit(rows, method="pseudolikelihood", held_out=False).couplings)
    for name in ("weight", "coupling"):
        deviations = np.std([table[name] for table in tables], axis=0, ddof=1)
        stderr = np.mean([table[f"{name}_stderr"] for table in tables], axis=0)
        np.testing.assert_allclose(stderr, deviations, rtol=4 / np.sqrt(2 * replicate_count))


def test_intervals_stay_valid_with_three_rows_per_unit():
    rows = np.random.default_rng(0).random((900, 300)) < 0.3
    table = fit(rows, method="pseudolikelihood").couplings.query("i != j")
    assert 0.9 < (table["weight"].abs() < 1.96 * table["weight_stderr"]).mean() < 0.99


def test_intervals_stay_valid_with_many_missing_cells():
    rng = np.random.default_rng(1)
    parameters = make_parameters(8, 0.6, rng)
    rows = np.where(rng.random((100_000, 8)) < 0.25, np.nan, sample_exactly(parameters, 100_000, rng))
    table = fit(rows, held_out=False).couplings
    scores = (table["weight"] - parameters[np.triu_indices(8)]) / table["weight_stderr"]
    assert np.sqrt(np.mean(scores**2)) < 1 + 3 / np.sqrt(2 * len(scores))


def test_both_conventions_describe_the_same_distribution():
    rng = np.random.default_rng(0)
    result = fit(sample_exactly(make_parameters(4, 0.7, rng), 500, rng), held_out=False)
    states, expected = enumerate_distribution(result.machine.parameters)
    for column, values in (("weight", states), ("coupling", 2 * states - 1)):
        terms = result.couplings[["i", "j", column]].itertuples(index=False)
        log_weights = sum(value * values[:, sorted({int(i), int(j)})].prod(axis=1) for i, j, value in terms)
        np.testing.assert_allclose(np.exp(log_weights) / np.exp(log_weights).sum(), expected)


@pytest.mark.parametrize(("counts", "options"), [([0.1, 0.2, 0.3, 0.4], {}), ([10, 20, 30, 40], {"l1_penalty": 0.01})])
def test_invalid_standard_errors_are_omitted(counts, options):
    result = fit(Target.from_observations([[0, 0], [0, 1], [1, 0], [1, 1]], counts=counts), **options)
    assert result.couplings[["weight_stderr", "coupling_stderr"]].isna().all(axis=None)
    assert result.stderr_omission_reason


def test_pseudolikelihood_matches_a_direct_optimization():
    rng = np.random.default_rng(0)
    states, counts = np.unique(rng.random((300, 5)) < rng.random((300, 1)), axis=0, return_counts=True)
    upper = np.triu_indices(5)

    def compute_loss(entries):
        triangle = np.zeros((5, 5))
        triangle[upper] = entries
        fields = states @ (np.triu(triangle, 1) + np.triu(triangle, 1).T) + np.diag(triangle)
        return counts @ np.logaddexp(0, np.where(states, -fields, fields)).sum(axis=1)

    result = fit(Target.from_observations(states, counts=10_000 * counts), method="pseudolikelihood", held_out=False)
    np.testing.assert_allclose(result.machine.parameters[upper], minimize(compute_loss, np.zeros(15)).x, atol=1e-3)


def test_l1_solution_satisfies_the_optimality_conditions():
    rng = np.random.default_rng(0)
    features = rng.normal(size=(400, 20)) + rng.normal(size=(400, 1))
    labels = rng.random(400) < expit(features[:, 0] - features[:, 1])

    def compute_gradient(coefficients):
        return features.T @ (expit(features @ coefficients) - labels) / 400

    solution, converged = minimize_convex(compute_gradient, np.zeros(20), np.copy, 1e-12, np.full(20, 0.03))
    gradient, is_active = compute_gradient(solution), solution != 0
    assert converged
    assert 2 <= is_active.sum() < 15
    np.testing.assert_allclose(gradient[is_active], -0.03 * np.sign(solution[is_active]), atol=1e-5)
    np.testing.assert_array_less(np.abs(gradient[~is_active]), 0.03)


def test_automatic_l1_penalty_recovers_a_lattice():
    expected = make_lattice(6, 0.25)
    rows = sample_observations(expected, 5000, np.random.default_rng(0))
    result = fit(rows, method="pseudolikelihood", l1_penalty="auto")
    is_edge = expected - np.diag(np.diag(expected)) != 0
    assert result.converged
    assert np.count_nonzero((result.machine.weights != 0) != is_edge) <= 4
    assert result.machine.weights[is_edge].mean() == pytest.approx(1, abs=0.03)
    assert "does not match moments" in result.verdict
    assert "equilibrium not verified" in result.verdict
    repeated = fit(rows, method="pseudolikelihood", l1_penalty=result.l1_penalty)
    np.testing.assert_array_equal(repeated.machine.parameters, result.machine.parameters)


@pytest.mark.parametrize("sweeps", [None, 2])
def test_sparse_likelihood_fit_matches_means_and_edges_only(sweeps):
    result = fit(make_observations("clustered", 8), l1_penalty=0.2, sweeps=sweeps, held_out=False, seed=0)
    errors = np.abs(enumerate_moments(result.machine.parameters) - result.target.moments)
    is_constrained = result.machine.parameters != 0
    assert result.converged
    assert errors[is_constrained].max() < 0.01 < errors[~is_constrained].max()
    assert "other pairs are not matched" in result.verdict


def test_first_edge_enters_at_the_largest_correlation():
    rng = np.random.default_rng(0)
    rows = sample_exactly(make_parameters(6, 0.5, rng), 2000, rng)
    threshold = np.abs(np.corrcoef(rows.T) - np.eye(6)).max()
    edge_counts = [np.count_nonzero(fit(rows, l1_penalty=ratio * threshold).machine.weights) for ratio in (1.02, 0.98)]
    assert edge_counts == [0, 2]


@pytest.mark.parametrize("unit_count", [1, 30])
def test_automatic_l1_penalty_selects_no_edge_among_independent_units(unit_count):
    result = fit(
        np.random.default_rng(0).random((2000, unit_count)) < 0.3, method="pseudolikelihood", l1_penalty="auto"
    )
    assert not result.machine.weights.any()
