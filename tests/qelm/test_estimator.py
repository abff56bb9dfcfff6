import doctest

import numpy as np
import pandas as pd
import pytest
from sklearn.model_selection import GridSearchCV, KFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler
from sklearn.utils import estimator_checks

from replication import QELM
from replication.claims import published
from replication.qelm import estimator, features
from replication.qelm.estimator import QELMClassifier
from replication.qelm.settings import Circuit
from replication.runtime.errors import InputError
from replication.tutorial.experiments import build_tutorial_task
from replication.tutorial.settings import QelmSettings
from tests.qelm import dense

TASK = build_tutorial_task(QelmSettings())


def get_inapplicable_checks(model):
    reason = "repeated rows have independent shot noise, and a weighted row is measured once"
    return {"check_sample_weight_equivalence_on_dense_data": reason} if model.shots else {}


@estimator_checks.parametrize_with_checks(
    [QELM(), QELMClassifier(), QELM(shots=10**6)], expected_failed_checks=get_inapplicable_checks
)
def test_scikit_learn_conventions(estimator, check):
    check(estimator)


@pytest.mark.parametrize(
    "check",
    [
        estimator_checks.check_transformer_get_feature_names_out,
        estimator_checks.check_transformer_get_feature_names_out_pandas,
        estimator_checks.check_dataframe_column_names_consistency,
    ],
)
def test_scikit_learn_conventions_for_names(check):
    check("QELM", QELM())


@pytest.mark.parametrize("module", [estimator, features])
def test_the_examples_in_docstrings_run(module):
    outcome = doctest.testmod(module)
    assert outcome.attempted and not outcome.failed


def test_the_defaults_give_the_published_error():
    model = QELM().fit(TASK.train_x, TASK.train_y)
    assert float(f"{np.mean((model.predict(TASK.test_x) - TASK.test_y) ** 2):.3e}") == published.QELM_MSE


def test_grid_search_finds_that_two_uploads_are_needed():
    grid = {"uploads": np.arange(1, 4), "time": [0.15, 0.6]}
    search = GridSearchCV(QELM(), grid, cv=KFold(4, shuffle=True, random_state=0))
    assert search.fit(TASK.train_x, TASK.train_y).best_params_ == {"uploads": 2, "time": 0.6}


def test_a_pipeline_learns_a_product_of_two_columns():
    x = pd.DataFrame(np.random.default_rng(0).uniform(-50, 50, (300, 2)), columns=["a", "b"])
    model = make_pipeline(MinMaxScaler((0, 1)), QELM()).set_output(transform="pandas")
    model.fit(x[:200], (x.a * x.b)[:200])
    assert model.score(x[200:], (x.a * x.b)[200:]) > 0.99
    assert list(model.transform(x))[:4] == ["X0", "Y0", "Z0", "X1"]


def test_shot_noise_is_seeded_and_independent_across_arrays():
    def compute_noise(seed, x):
        exact, noisy = (QELM(shots=s, seed=seed, input_scale=1).fit(TASK.train_x, TASK.train_y) for s in (None, 1000))
        return (noisy.transform(x) - exact.transform(x)).ravel()

    first = compute_noise(1, TASK.train_x)
    assert np.array_equal(first, compute_noise(1, TASK.train_x))
    assert 0.5 < first.std() * np.sqrt(1000) < 1
    for other in (
        compute_noise(2, TASK.train_x),
        compute_noise(None, TASK.train_x),
        compute_noise(1, TASK.train_x + 1e-6),
    ):
        assert abs(np.corrcoef(first, other)[0, 1]) < 6 / np.sqrt(first.size)


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("n_qubits", 17),
        ("n_qubits", 2.5),
        ("uploads", 0),
        ("time", np.nan),
        ("ridge", -1),
        ("shots", 0),
        ("input_scale", "big"),
        ("input_scale", [1, 2]),
        ("random_state", -1),
    ],
)
def test_invalid_parameter_is_named(name, value):
    with pytest.raises(InputError, match=f"QELM: {name}"):
        QELM(**{name: value}).fit(TASK.train_x, TASK.train_y)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"coupling": [1, 2]}, "coupling: expected one number, or 4 for 5 qubits, got 2"),
        ({"transverse_field": 11}, "transverse_field"),
        ({"observables": "Z0"}, "expected 'tutorial', .* or a list"),
        ({"observables": []}, "or a list"),
        ({"observables": ["Z5"]}, "qubits from 0 to 4, got 'Z5'"),
        ({"observables": ["X1Z1"]}, "different qubits"),
        ({"observables": ["ZZIII"]}, "such as 'X1Y2'"),
        ({"observables": ["X0Z1", "Z1X0"]}, "listed twice"),
    ],
)
def test_invalid_chain_or_observable_is_named(changes, message):
    with pytest.raises(InputError, match=f"QELM: .*{message}"):
        QELM(**changes).fit(TASK.train_x, TASK.train_y)


@pytest.mark.parametrize(
    "parameters", [{"observables": "distinct"}, {"observables": "weight two"}, {"coupling": np.linspace(0.6, 1.4, 4)}]
)
def test_more_distinct_features_restore_the_fit_at_four_uploads(parameters):
    def compute_score(**changes):
        return QELM(uploads=4, **changes).fit(TASK.train_x, TASK.train_y).score(TASK.test_x, TASK.test_y)

    assert round(compute_score(), 2) == 0.83
    assert compute_score(**parameters) > 0.99


def test_explicit_chain_and_observables_match_dense_matrices():
    chain = {"n_qubits": 3, "coupling": [0.3, -1], "transverse_field": 0.4, "longitudinal_field": [0, 1, 2]}
    names, x = ["Y2", "X0Y1Z2", "Y0Y1Y2"], np.random.default_rng(0).uniform(size=(9, 2))
    model = QELM(**chain, observables=names, input_scale=1).fit(x, x[:, 0])
    assert list(model.get_feature_names_out()) == names
    np.testing.assert_allclose(model.transform(x), dense.compute_features(Circuit(**chain), names, x), atol=1e-12)


def test_multi_output_fit_matches_separate_fits():
    y = np.column_stack([TASK.train_y, 100 * np.cos(TASK.train_x[:, 0])])
    model = QELM(ridge=1e-8).fit(TASK.train_x, y)
    expected = [QELM(ridge=1e-8).fit(TASK.train_x, column).predict(TASK.test_x) for column in y.T]
    assert model.coef_.shape == (2, 33)
    np.testing.assert_allclose(model.predict(TASK.test_x).T, expected, atol=1e-7)
