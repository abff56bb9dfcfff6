"""The estimators select their own input scale and ridge."""

import pickle

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.datasets import load_iris, make_moons
from sklearn.exceptions import NotFittedError
from sklearn.linear_model import Ridge
from sklearn.model_selection import KFold, TimeSeriesSplit, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils import get_tags

from replication import QELM
from replication.qelm import selection
from replication.qelm.estimator import QELMClassifier
from replication.qelm.settings import Circuit
from replication.runtime.errors import InputError
from tests.qelm import dense


def make_table(row_count=120, column_count=2, noise=0.1):
    rng = np.random.default_rng(0)
    inputs = rng.uniform(size=(row_count, column_count))
    return inputs, np.sin(3 * inputs[:, 0]) + inputs[:, -1] ** 2 + rng.normal(0, noise, row_count)


@settings(max_examples=10)
@given(st.integers(-30, 30), st.integers(-1000, 1000))
def test_predictions_do_not_depend_on_the_units_of_the_inputs(exponent, offset):
    inputs, y = make_table(60)
    converted = (inputs + offset) * 2.0**exponent
    np.testing.assert_allclose(QELM().fit(converted, y).predict(converted), QELM().fit(inputs, y).predict(inputs), 1e-5)


def test_a_small_noisy_table_is_not_overfitted():
    inputs, y = make_table(1040, 3, noise=0.2)
    assert QELM().fit(inputs[:40] * 1e4, y[:40]).score(inputs[40:] * 1e4, y[40:]) > 0.7


def test_extrapolated_rows_get_the_prediction_at_the_margin():
    x = np.linspace(0, 100, 50)[:, None]
    np.testing.assert_allclose(QELM().fit(x, x[:, 0]).predict([[-1e9], [104], [300], [1e9]]), [-5, 104, 105, 105], 1e-2)


def test_predictions_off_the_training_manifold_are_bounded():
    x = np.linspace(0, 1, 60)
    model = QELM(ridge=0).fit(np.column_stack([x, x**1.1]), np.sin(9 * x) + make_table(60)[1])
    unclipped = model.transform([[0, 1]]) @ model.coef_ + model.intercept_
    assert abs(unclipped) > 100
    assert model.predict([[0, 1]])[0] in model.bounds_


def test_a_skewed_column_is_put_on_a_log_scale():
    x = np.random.default_rng(0).lognormal(0, 2, (300, 1))
    model = QELM().fit(x[:200], np.sin(np.log(x[:200, 0])))
    assert model.scaling_.is_logarithmic.all()
    assert model.score(x[200:], np.sin(np.log(x[200:, 0]))) > 0.95


def test_one_period_of_inputs_is_taken_as_angles_only_for_a_periodic_target():
    x = np.linspace(0, 2 * np.pi, 80, endpoint=False)[:, None]
    np.testing.assert_allclose(
        QELM().fit(x, np.sin(3 * x[:, 0])).predict(x + 2 * np.pi), np.sin(3 * x[:, 0]), atol=1e-3
    )
    np.testing.assert_allclose(QELM().fit(x, x[:, 0]).predict(x), x[:, 0], atol=1e-2)


def test_explicit_scale_and_ridge_give_the_dense_circuits_ridge_regression():
    inputs, y = make_table(30)
    model = QELM(ridge=0.5, input_scale=[2, -0.3]).fit(inputs, y)
    train, test = (
        dense.compute_features(Circuit(), model.get_feature_names_out(), x * [2, -0.3]) for x in (inputs, 9 * inputs)
    )
    expected = make_pipeline(StandardScaler(), Ridge(0.5)).fit(train, y).predict(test)
    np.testing.assert_allclose(model.predict(9 * inputs), expected, atol=1e-9)


def test_the_larger_observable_set_is_selected_only_if_the_default_underfits():
    inputs, smooth = make_table(400, noise=0.01)
    detailed = np.sin(9 * inputs[:, 0]) * np.sin(9 * inputs[:, 1])
    assert QELM().fit(inputs, smooth).coef_.shape == (33,)
    assert QELM(observables="tutorial").fit(inputs, detailed).coef_.shape == (33,)
    model = QELM().fit(inputs[:300], detailed[:300])
    assert len(model.get_feature_names_out()) == 105
    assert model.score(inputs[300:], detailed[300:]) > 0.95


def test_default_uploads_grow_with_the_column_count():
    inputs, y = make_table(30, 13)
    assert QELM().fit(inputs, y).circuit_.uploads == 3
    with pytest.raises(InputError, match="13 input columns"):
        QELM(uploads=2).fit(inputs, y)


def test_cv_selects_the_ridge_that_cross_val_score_prefers():
    (inputs, y), folds = make_table(60, noise=0.5), TimeSeriesSplit(3)
    scores = {
        ridge: cross_val_score(
            QELM(ridge=ridge, input_scale=1), inputs, y, cv=folds, scoring="neg_mean_squared_error"
        ).mean()
        for ridge in selection.RIDGE_CANDIDATES
    }
    model = QELM(input_scale=1, cv=folds).fit(inputs, y)
    assert model.ridge_ == max(scores, key=scores.get)
    assert model.validation_error_ * y.var() == pytest.approx(-max(scores.values()))


def test_selection_on_a_subsample_keeps_the_folds():
    inputs, y = make_table(selection.MAX_SEARCH_ROWS + 100, noise=0.01)
    assert QELM(cv=3).fit(inputs, y).score(inputs, y) > 0.99


def test_rows_of_zero_weight_do_not_affect_the_scale_or_the_fit():
    inputs, y = make_table(60)
    weighted = QELM().fit(np.vstack([inputs, [[1e6, -1e6]]]), [*y, 1e9], sample_weight=[1] * 60 + [0])
    np.testing.assert_allclose(weighted.predict(inputs), QELM().fit(inputs, y).predict(inputs))


def test_large_weights_do_not_disable_regularisation():
    inputs, y = make_table(1040, 3, noise=0.2)
    weights = np.random.default_rng(0).uniform(1e8, 3e8, 40)
    assert QELM().fit(inputs[:40], y[:40], sample_weight=weights).score(inputs[40:], y[40:]) > 0.7


def test_transformer_needs_no_targets():
    inputs, y = make_table()
    model = QELM().fit(inputs, y).fit(inputs * 1e3)
    np.testing.assert_allclose(np.ptp(model.scaling_(inputs * 1e3), axis=0), np.pi)
    assert model.transform(inputs).shape == (120, 33)
    with pytest.raises(NotFittedError, match="with X and y"):
        model.predict(inputs)


@pytest.mark.parametrize("failure", [{"uploads": 1}, {"cv": 1000}, {"input_scale": [1]}])
def test_a_failed_refit_keeps_the_previous_model(failure):
    inputs, y = make_table()
    model = QELM().fit(inputs, y)
    expected = model.predict(inputs)
    with pytest.raises(ValueError, match=r"columns|n_splits"):
        model.set_params(**failure).fit(*make_table(50, 6))
    assert model.n_features_in_ == 2
    np.testing.assert_array_equal(model.predict(inputs), expected)


def test_random_state_seeds_shot_noise_which_survives_pickling():
    inputs, y = make_table(30)
    first, same, other = (QELM(shots=100, random_state=seed).fit(inputs, y) for seed in (1, 1, 2))
    np.testing.assert_array_equal(pickle.loads(pickle.dumps(first)).predict(inputs), same.predict(inputs))
    assert not np.array_equal(first.transform(inputs), other.transform(inputs))
    assert get_tags(first).non_deterministic


@pytest.mark.parametrize(
    ("inputs", "labels"), [load_iris(return_X_y=True), make_moons(200, noise=0.15, random_state=0)]
)
def test_classifier_is_accurate_on_unscaled_inputs(inputs, labels):
    folds = KFold(3, shuffle=True, random_state=0)
    assert cross_val_score(QELMClassifier(), 1000 * inputs, labels.astype(str), cv=folds).mean() > 0.93
