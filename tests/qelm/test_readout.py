import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.linalg import null_space
from sklearn.linear_model import Ridge, RidgeCV
from sklearn.metrics import mean_squared_error, r2_score
from sklearn.preprocessing import StandardScaler

from replication.qelm.classical import build_fourier_features
from replication.qelm.readout import compute_scores, fit_readout, fit_ridge_path


def make_problem(rows, columns):
    rng = np.random.default_rng(rows * columns)
    features = rng.normal(size=(rows, columns)) * rng.uniform(0.01, 10, columns) + 3
    return features, features[:, 0] + rng.normal(size=rows)


@given(st.integers(3, 40), st.integers(1, 20), st.sampled_from([1e-4, 1.0, 100.0]))
def test_the_readout_is_ridge_regression_on_standardised_features(rows, columns, ridge):
    features, y = make_problem(rows, columns)
    scaler = StandardScaler().fit(features)
    expected = Ridge(ridge).fit(scaler.transform(features), y).predict(scaler.transform(features + 1))
    np.testing.assert_allclose(fit_readout(features, y, [ridge])(features + 1), expected, atol=1e-7)


def test_the_ridge_is_chosen_by_leave_one_out_error():
    features, y = make_problem(30, 12)
    ridges = [1e-3, 0.1, 3.0, 100.0, 1e4]
    peer = RidgeCV(ridges).fit(StandardScaler().fit_transform(features), y)
    readout = fit_readout(features, y, ridges)
    assert (readout.ridge, readout.leave_one_out_error) == pytest.approx((peer.alpha_, -peer.best_score_))


def test_constant_and_duplicate_features_do_not_change_the_fit():
    features, y = make_problem(30, 3)
    padded = np.column_stack([features, features[:, 0], 1 + 1e-15 * np.cos(y)])
    readout = fit_readout(padded, y, [0.0])
    assert readout.rank == 4
    np.testing.assert_allclose(readout(padded), fit_readout(features, y, [0.0])(features))
    np.testing.assert_allclose(fit_readout(np.ones((30, 2)), y)(np.ones((1, 2))), y.mean())


def test_scores_match_scikit_learn():
    features, y = make_problem(30, 1)
    expected = {"r2": r2_score(y, features), "mse": mean_squared_error(y, features)}
    assert compute_scores(y, features[:, 0]) == pytest.approx(expected)


def test_fourier_features_are_assigned_round_robin():
    a, b = 0.3, 1.1
    expected = [np.sin(a), np.cos(a), np.sin(b), np.cos(b), np.sin(2 * a)]
    np.testing.assert_allclose(build_fourier_features(5)(np.array([[a, b]])), [expected])


def test_weighted_leave_one_out_error_matches_refitting():
    features, y = make_problem(20, 4)
    weights = np.random.default_rng(0).uniform(0.1, 50, 20)
    standardised = StandardScaler().fit_transform(features, sample_weight=weights)
    residuals = [
        Ridge(3.0).fit(standardised[keep], y[keep], weights[keep]).predict(standardised[~keep])[0] - y[~keep][0]
        for keep in ~np.eye(20, dtype=bool)
    ]
    (readout,) = fit_ridge_path(features, y, [3.0], weights)
    assert readout.leave_one_out_error == pytest.approx(np.average(np.square(residuals), weights=weights))


@pytest.mark.parametrize("ridge", [1e-3, 1.0, 100.0])
def test_evidence_error_matches_the_gaussian_marginal_likelihood(ridge):
    features, y = make_problem(30, 5)
    contrasts = null_space(np.ones((1, 30))).T
    design, observed = contrasts @ StandardScaler().fit_transform(features), contrasts @ y
    covariance = np.eye(29) + design @ design.T / ridge
    expected = observed @ np.linalg.solve(covariance, observed) / 30 * np.exp(np.linalg.slogdet(covariance)[1] / 29)
    assert fit_readout(features, y, [ridge]).evidence_error == pytest.approx(expected)
