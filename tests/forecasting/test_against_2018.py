"""The calibration of the legislature correlation to FiveThirtyEight's 2018 forecasts. No outcome is read."""

import os
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import special, stats

from replication.forecasting import Options, forecast
from replication.forecasting.core.dependence import LEGISLATURE_CORRELATION

DIRECTORY = Path(os.environ.get("REPLICATION_MIRROR", "absent/mirror")).parent / "real-files"
pytestmark = [pytest.mark.mirror, pytest.mark.skipif(not DIRECTORY.is_dir(), reason="no real-files beside the mirror")]

SENATE_HOLDOVERS = (23, 42)
MODELS = ("classic", "deluxe", "lite")


def read_national(chamber):
    table = pd.read_csv(DIRECTORY / f"538_{chamber}_national_2018.csv").query("party == 'D'")
    return table.set_index(["model", "forecastdate"]).sort_index()


@pytest.fixture(scope="module")
def senate():
    """The Democratic caucus's probabilities, indexed by (model, date) with a column for each race."""
    table = pd.read_csv(DIRECTORY / "538_senate_2018.csv")
    in_caucus = (table["party"] == "D") | table["candidate"].isin(["Bernard Sanders", "Angus S. King Jr."])
    table["probability"] = table["win_probability"] * in_caucus
    table["race"] = table["state"] + np.where(table["special"], "-special", "")
    races = table.pivot_table("probability", ["model", "forecastdate"], "race", "sum").clip(0, 1)
    return races.loc[read_national("senate").index]


@pytest.fixture(scope="module")
def house():
    """The Democrats' final probabilities, indexed by model with a column for each race."""
    columns = ["branch", "version", "race", "Democrat_WinProbability"]
    table = pd.read_csv(DIRECTORY / "538_results_2018.csv", usecols=columns).query("branch == 'House'")
    return table.pivot(index="version", columns="race", values="Democrat_WinProbability")


def integrate_win_probability(probabilities, correlation, races_to_win):
    """Integrate over the national error and the Student-t scale, given which the races are independent."""
    shifts, shift_weights = special.roots_hermitenorm(40)
    gammas, gamma_weights = special.roots_genlaguerre(6, 4)
    centres = stats.t(10).ppf(probabilities).clip(-1000, 1000)[:, None, None] * np.sqrt(gammas / 5)[:, None, None]
    conditional = special.ndtr((centres + np.sqrt(correlation) * shifts[:, None]) / np.sqrt(1 - correlation))
    distribution = np.zeros((*conditional.shape[:3], probabilities.shape[1] + 1))
    distribution[..., 0] = 1
    for race in range(probabilities.shape[1]):
        won = distribution[..., : race + 1] * conditional[..., race, None]
        distribution[..., : race + 1] -= won
        distribution[..., 1 : race + 2] += won
    weights = np.outer(gamma_weights, shift_weights)
    return np.tensordot(distribution[..., races_to_win:].sum(axis=-1), weights / weights.sum())


def test_default_correlation_minimises_squared_error(senate, house):
    final_house = read_national("house").xs("2018-11-06", level="forecastdate")
    published = np.r_[read_national("senate")["win_probability"], final_house.loc[house.index, "win_probability"]]
    assert len(published) == 228

    def sum_squared_errors(correlation):
        senate_odds = integrate_win_probability(senate.to_numpy(), correlation, 51 - SENATE_HOLDOVERS[0])
        house_odds = integrate_win_probability(house.to_numpy(), correlation, 218)
        return np.square(np.r_[senate_odds, house_odds] - published).sum()

    errors = [sum_squared_errors(LEGISLATURE_CORRELATION + step) for step in (-0.01, 0, 0.01)]
    assert np.argmin(errors) == 1


@pytest.mark.parametrize("model", MODELS)
def test_senate_series_is_within_3_points(senate, write_csv, model):
    table = senate.loc[model].stack().rename_axis(["date", "state"]).reset_index(name="probability")
    result = forecast(write_csv(table), Options(holdovers=SENATE_HOLDOVERS, tiebreak="R", simulations=20_000))
    errors = result.national["probability"].to_numpy() - read_national("senate").loc[model, "win_probability"]
    assert errors.abs().mean() < 0.03


@pytest.mark.parametrize("model", MODELS)
def test_final_house_is_within_3_points(house, write_csv, model):
    path = write_csv(state=house.columns, seats=1, probability=house.loc[model].to_numpy())
    actual, expected = forecast(path).national.iloc[0], read_national("house").loc[model, "2018-11-06"]
    assert actual["probability"] == pytest.approx(expected["win_probability"], abs=0.03)
    # The seat range is not part of the calibration.
    assert (actual["votes_p10"], actual["votes_p90"]) == pytest.approx(
        tuple(expected[["p10_seats", "p90_seats"]]), abs=3
    )
