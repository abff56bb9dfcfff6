"""Legislatures: holdovers, ties, the default correlation and its sensitivity."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from replication.election.units import STATES, history
from replication.forecasting import Options, forecast
from replication.forecasting.core.dependence import LEGISLATURE_CORRELATION
from replication.forecasting.report.text import format_headline, format_title

PROBABILITIES = np.linspace(0.03, 0.97, 35)
SENATE_STATES = [state for state in STATES if state != "DC"][:35]


def build_equicorrelation(size, correlation):
    return correlation + (1 - correlation) * np.eye(size)


@pytest.mark.parametrize(("tiebreak", "seats_to_win"), [(None, 51), ("D", 50), ("Republican", 51)])
def test_senate_matches_scipy_simulation(write_csv, tiebreak, seats_to_win):
    path = write_csv(state=SENATE_STATES, probability=PROBABILITIES)
    result = forecast(path, Options(holdovers=(33, 32), tiebreak=tiebreak, simulations=50_000))
    margins = stats.multivariate_t(
        stats.t(10).ppf(PROBABILITIES), build_equicorrelation(35, LEGISLATURE_CORRELATION), df=10, seed=0
    ).rvs(100_000)
    seats, row = 33 + (margins > 0).sum(axis=1), result.national.iloc[0]
    assert row["probability"] == pytest.approx(np.mean(seats >= seats_to_win), abs=0.011)
    assert row["tie"] == pytest.approx(np.mean(seats == 50), abs=0.005)
    assert row["votes_mean"] == pytest.approx(33 + PROBABILITIES.sum(), abs=0.15)
    assert result.states["tipping_point"].sum() == pytest.approx(1 if tiebreak else 1 - row["tie"])
    assert "Seats: median" in format_headline(result)
    assert f"{seats_to_win} of 100 win" in format_headline(result)


def test_holdover_majority_has_no_tipping_point(write_csv):
    result = forecast(write_csv(state=["a", "b"], probability=0.5), Options(holdovers=(9, 1), simulations=1000))
    assert result.states["tipping_point"].tolist() == [0, 0]
    assert " 100% to win" in format_headline(result)
    assert "tipping" not in format_headline(result)


def test_symmetric_house_has_even_odds(write_csv):
    path = write_csv(unit=[f"D{n}" for n in range(435)], probability=(np.arange(435) + 0.5) / 435, seats=1)
    row = forecast(path, Options(simulations=10_000)).national.iloc[0]
    assert row["probability"] == pytest.approx(0.5, abs=0.02)
    assert row["votes_mean"] == pytest.approx(217.5, abs=3.5)
    assert row["tie"] == 0


def test_party_letter_is_independent_of_side_order(write_csv):
    democratic = 0.2 + 0.6 * history(2028, STATES, 1)[0]
    options = {"given": ["FL=R"], "simulations": 20_000}
    democrat_first = forecast(write_csv(state=STATES, probability=democratic), Options(**options))
    republican_first = forecast(
        write_csv(state=STATES, probability=1 - democratic), Options(sides=("Republican", "Democrat"), **options)
    )
    assert "given that Republican wins Florida" in format_headline(republican_first)
    assert republican_first.states.set_index("state")["probability"]["FL"] == 1
    both = pd.concat([democrat_first.national, republican_first.national])
    assert both["probability"].sum() + both["tie"].mean() == pytest.approx(1, abs=0.02)


@pytest.mark.parametrize("given", [(), ("AK=D",)])
def test_sensitivity_matches_forecasts_at_those_correlations(write_csv, given):
    path = write_csv(state=SENATE_STATES, probability=PROBABILITIES)
    options = {"holdovers": (30, 35), "given": given, "simulations": 20_000}
    result = forecast(path, Options(**options))
    assert list(result.correlation_sensitivity) == [0.1, 0.4]
    for correlation, actual in result.correlation_sensitivity.items():
        expected = forecast(path, Options(**options, national_correlation=correlation, seed=1)).national.iloc[0]
        assert actual == pytest.approx(expected["probability"], abs=4 * np.sqrt(3) * expected["stderr"])
        assert f"{actual:.0%}" in format_headline(result).partition(f"at {correlation} ")[2]


def test_user_matrix_has_no_sensitivity(write_csv, write_matrix):
    options = Options(holdovers=(1, 0), correlation=write_matrix(["a", "b"], np.eye(2)), simulations=1000)
    assert "correlation" not in format_headline(forecast(write_csv(state=["a", "b"], probability=0.5), options))


def test_history_preserves_mean_correlation(write_csv):
    past = write_csv(year=[2018, 2022], a=[1, 0], b=[1, 0], c=[0, 1])
    options = Options(holdovers=(1, 1), history=past, simulations=1000)
    correlation = forecast(write_csv(state=["a", "b", "c"], probability=0.5), options).model.correlation
    assert correlation[np.triu_indices(3, 1)].mean() == pytest.approx(LEGISLATURE_CORRELATION)
    assert correlation[0, 1] > correlation[0, 2]


@pytest.mark.parametrize(
    ("units", "holdovers", "title"),
    [
        (SENATE_STATES, (33, 32), "US Senate election of 2026"),
        ([f"TX-{number}" for number in range(1, 36)], (200, 200), "US House election of 2026"),
        (["North", "South"], (3, 4), "Legislative election"),
    ],
)
def test_title_names_chamber_and_year(write_csv, units, holdovers, title):
    path = write_csv(state=units, probability=0.5, date="2025-12-01")
    assert format_title(forecast(path, Options(holdovers=holdovers, simulations=1000))) == title
