"""The correlation matrix that a forecast builds from past winners."""

import numpy as np
import pandas as pd
import pytest

from replication.election import units
from replication.forecasting import Options, forecast

NAMES = ["a", "b", "c"]
HISTORY = pd.DataFrame({"year": [2018, 2010, 2014], "c": [0, 0, 0], "A": [1, 1, 0], "b": ["D", "R", "R"]})


@pytest.fixture
def build_correlation(write_csv):
    default_path = write_csv(state=NAMES, electoral_votes=1, probability=0.5)
    return lambda path=default_path, **options: forecast(path, Options(simulations=1000, **options)).model.correlation


def test_history_follows_equation_6_in_either_layout(write_csv, build_correlation):
    agreement = np.array([[6, 5, 2], [5, 6, 3], [2, 3, 6]]) / 6  # 2010, 2014 and 2018 have weights 1, 2 and 3.
    for layout in (HISTORY, HISTORY.melt("year", var_name="state", value_name="winner")):
        np.testing.assert_allclose(
            build_correlation(history=write_csv(layout)), 0.5 + 0.3 * agreement + 0.2 * np.eye(3)
        )


@pytest.mark.parametrize("national", [0, 0.3, 0.8, 0.99])
def test_correlation_is_positive_definite_for_any_national_component(write_csv, build_correlation, national):
    assert build_correlation(national_correlation=national)[0, 1] == pytest.approx(national)
    with_history = build_correlation(national_correlation=national, history=write_csv(HISTORY))
    assert np.diag(with_history) == pytest.approx(1)
    assert with_history.min() > national
    assert np.linalg.eigvalsh(with_history)[0] > 0


def test_user_history_excludes_forecast_year(write_csv, build_correlation):
    history, expected = write_csv(HISTORY), build_correlation(history=write_csv(HISTORY[1:]))
    dated_path = write_csv(state=NAMES, electoral_votes=1, probability=0.5, date="2018-03-01")
    np.testing.assert_array_equal(build_correlation(history=history, year=2018), expected)
    np.testing.assert_array_equal(build_correlation(dated_path, history=history), expected)
    assert not np.allclose(build_correlation(history=history), expected)


@pytest.mark.parametrize(("date", "uses_2016"), [("2016-11-09", False), ("2020-10-01", True)])
def test_built_in_history_excludes_forecast_year(write_csv, build_correlation, monkeypatch, date, uses_2016):
    path = write_csv(state=units.STATES, probability=0.6, date=date)
    original = build_correlation(path)
    altered = units.WINNERS.copy()
    altered.loc[2016, "democratic_states"] = "TX UT"
    monkeypatch.setattr(units, "WINNERS", altered)
    assert np.array_equal(build_correlation(path), original) != uses_2016
