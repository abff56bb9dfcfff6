"""The poll average, against a dense least-squares solution and against known margins."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from replication.election import fivethirtyeight
from replication.election.polls import NATION, average_polls, last_margins, load_2016_polls
from replication.election.settings import PollSettings
from replication.election.units import STATES, UNIT_SETS

START = pd.Timestamp("2016-01-01")
CAMPAIGN = pd.date_range("2016-06-08", "2016-11-08")
PREVIOUS = {NATION: 4.0, "a": -10.0, "b": 2.0, "c": 20.0}


def estimate_margins(rows, days, units=("a", "b", "c"), previous=PREVIOUS):
    """Average polls given as (unit, day, margin) or (unit, day, margin, size). Return shape (day, unit)."""
    table = pd.DataFrame([(*row, 600)[:4] for row in rows], columns=["unit", "day", "margin", "size"])
    table["end"] = START + pd.to_timedelta(table["day"], "D")
    table["dem"], table["rep"] = 45 + table["margin"] / 2, 45 - table["margin"] / 2
    dates = START + pd.to_timedelta(days, "D")
    shares = average_polls(table, dates, units, pd.Series(previous, dtype=float), PollSettings())
    return (shares["dem"] - shares["rep"]).to_numpy().reshape(len(days), -1)


def solve_least_squares(rows, last_day):
    """Solve the model of docs/repair.md with an explicit design matrix. The unknowns are the swing and 3 offsets."""
    swings, basis = {}, dict(zip(["swing", "a", "b", "c"], np.eye(4), strict=True)) | {NATION: np.zeros(4)}
    for today in sorted({day for _, day, _ in rows} | {last_day}):
        equations = [(0.5, basis[unit], PREVIOUS[unit]) for unit in "abc"]
        past_weight, past_sum, new_weight = 0.5, 0.0, 0.0
        for unit, day, margin in (row for row in rows if row[1] <= today):
            recent, total = 0.5 ** ((today - day) / 7), 0.5 ** ((today - day) / 28)
            value = margin - PREVIOUS[NATION] * (unit == NATION)
            equations.append((recent, basis["swing"] + basis[unit], value))
            if day < today:
                equations.append((total - recent, basis[unit], value - swings[day]))
                past_weight, past_sum = past_weight + total, past_sum + total * swings[day]
            else:
                new_weight += 1
        equations.append((0.5 * past_weight / (past_weight + new_weight), basis["swing"], past_sum / past_weight))
        weights, design, values = map(np.array, zip(*equations, strict=True))
        solution, *_ = np.linalg.lstsq(np.sqrt(weights)[:, None] * design, np.sqrt(weights) * values)
        swings[today] = solution[0]
    return solution[0] + solution[1:]


@pytest.fixture(scope="module")
def polls_2016():
    return load_2016_polls()


@settings(max_examples=30)
@given(st.lists(st.tuples(st.sampled_from(list(PREVIOUS)), st.integers(0, 90), st.integers(-30, 30)), min_size=1))
def test_recursion_matches_dense_least_squares(rows):
    assert estimate_margins(rows, [90])[0] == pytest.approx(solve_least_squares(rows, 90), abs=1e-5)


def test_state_polls_move_unpolled_states():
    previous = last_margins(2028, STATES)
    rows = [(state, 0, previous[state] + 8) for state in STATES[5:]]
    expected = previous[list(STATES)].to_numpy() + 8
    assert estimate_margins(rows, [0], STATES, previous)[0] == pytest.approx(expected, abs=0.1)


def test_old_national_poll_has_no_effect():
    rows = [("a", 640, -12), ("b", 640, 1)]
    assert estimate_margins([(NATION, 0, 25), *rows], [640]) == pytest.approx(estimate_margins(rows, [640]), abs=0.001)


def test_lone_national_poll_decays_to_previous_result():
    swings = estimate_margins([(NATION, 1, 14)], [0, 1, 8, 60, 600])[:, 0] - PREVIOUS["a"]
    assert swings[[0, -1]] == pytest.approx(0, abs=0.001)
    assert 10 > swings[1] > swings[2] > 7 > swings[3]


def test_without_previous_result_only_changes_in_national_polls_move_units():
    rows = [("a", 0, 10), (NATION, 10, 8), (NATION, 40, 2)]
    margins = estimate_margins(rows, [0, 10, 39, 40], ("a", "b"), {})
    assert margins[:3, 0] == pytest.approx(10)
    assert 4 < margins[3, 0] < 9
    assert np.isnan(margins[:, 1]).all()


def test_sample_size_is_capped_at_1500():
    assert estimate_margins([("a", 0, 10, 60_000), ("a", 0, 0, 1500)], [0], ("a",), {}) == pytest.approx(5)


def test_simulated_campaign_is_recovered():
    rng, units = np.random.default_rng(0), [f"u{index}" for index in range(30)]
    previous, offsets = rng.normal(0, 15, 30), rng.normal(0, 2, 30)
    truth = previous + offsets + np.linspace(0, 8, 200)[:, None]
    polled = rng.integers(20, size=(200, 5))  # The last ten units have no polls.
    rows = [(units[unit], day, truth[day, unit] + rng.normal(0, 4)) for day in range(200) for unit in polled[day]]
    errors = estimate_margins(rows, [199], units, dict(zip(units, previous, strict=True)) | {NATION: 0})[0] - truth[-1]
    assert np.abs(errors[:20]).mean() < 2
    assert abs((errors + offsets)[20:].mean()) < 2


@settings(max_examples=10)
@given(st.dates(CAMPAIGN[0].date(), CAMPAIGN[-1].date()))
def test_estimate_uses_only_earlier_polls(polls_2016, day):
    day, units = pd.Timestamp(day), UNIT_SETS["districts"]
    previous, has_ended = last_margins(2016, units), polls_2016["end"] <= day
    altered = polls_2016.assign(dem=polls_2016["dem"].where(has_ended, 99))
    actual = average_polls(altered, CAMPAIGN, units, previous, PollSettings())
    expected = average_polls(polls_2016[has_ended], pd.DatetimeIndex([day]), units, previous, PollSettings())
    np.testing.assert_allclose(actual.loc[actual["date"] == day, ["dem", "rep"]], expected[["dem", "rep"]])
    assert expected["dem"].notna().all()


@pytest.mark.mirror
def test_documented_distance_from_fivethirtyeight(polls_2016):
    units = UNIT_SETS["districts"]
    average = average_polls(polls_2016, CAMPAIGN, units, last_margins(2016, units), PollSettings())
    actual, expected = (
        table.eval("margin = dem - rep")
        .pivot(index="date", columns="unit", values="margin")
        .loc[CAMPAIGN, list(STATES)]
        for table in (average, fivethirtyeight.load_forecasts(2016))
    )
    errors, is_close = (actual - expected).abs(), expected.abs().mean() < 10
    figures = errors.mean(axis=None), errors.loc[:, is_close].mean(axis=None), errors.iloc[-1].mean()
    assert figures == pytest.approx((2.83, 1.82, 1.21), abs=0.005)
