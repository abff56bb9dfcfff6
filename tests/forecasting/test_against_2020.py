"""Forecasts against FiveThirtyEight's 2020 forecast, to which nothing was fitted."""

import pytest

from replication.election import fivethirtyeight
from replication.election.polls import NATION
from replication.forecasting import Options, forecast

pytestmark = pytest.mark.mirror


@pytest.fixture(scope="module")
def published():
    return fivethirtyeight.load_forecasts(2020).rename(columns={"unit": "state"})


def test_national_probability_from_margins_matches_published(published, write_csv):
    states = published[published["state"] != NATION]
    path = write_csv(date=states["date"], state=states["state"], margin=states["dem"] - states["rep"])
    actual = forecast(path, Options(simulations=10_000)).national["probability"]
    assert (actual - published[published["state"] == NATION]["probability"].to_numpy()).abs().mean() < 0.02


def test_final_tipping_points_match_published(published, write_csv):
    last = published[(published["date"] == "2020-11-03") & (published["state"] != NATION)]
    actual = forecast(write_csv(last[["date", "state", "probability"]])).states.set_index("state")["tipping_point"]
    assert actual.idxmax() == "PA"
    assert actual["PA"] >= 0.28
    assert (actual - fivethirtyeight.load_2020_tipping_points()).abs().sum(skipna=False) / 2 <= 0.15
