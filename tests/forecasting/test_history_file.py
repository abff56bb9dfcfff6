"""The layouts of a table of past results."""

import numpy as np
import pandas as pd
import pytest

from replication.election.units import STATES, UNIT_SETS, history
from tests.forecasting.inputs import (
    THREE_UNITS,
    append_row,
    get_error,
    read_source,
    stack_candidates,
)

WINNERS = history(2020, STATES, 2)
ROWS = pd.DataFrame({"year": np.repeat([2012, 2016], 51), "state": STATES * 2})
VOTES = 400 + 200 * WINNERS.ravel().astype(int)
DISTRICT_FORECAST = pd.DataFrame({"state": UNIT_SETS["districts"], "probability": 0.5, "year": 2020})
WIDE = pd.DataFrame({"year": [2018, 2010, 2014], "c": [0, 0, 0], "A": [1, 1, 0], "b": ["D", "R", "R"]})


@pytest.mark.parametrize(
    "frame",
    [
        ROWS.assign(dem=VOTES / 1000, rep=1 - VOTES / 1000),
        ROWS.assign(state=1, state_name=STATES * 2, dem_votes=VOTES, rep_votes=500),
        ROWS.assign(margin=(VOTES - 500) / 10),
        ROWS.assign(winner=np.where(WINNERS.ravel(), "Democrat", "Republican")),
        stack_candidates(ROWS, "candidatevotes", VOTES, 500, party=["DEMOCRAT", "REPUBLICAN"]),
        pd.DataFrame({"State": STATES, "2016": np.where(WINNERS[1], "D", "R"), "2012": WINNERS[0], "2020": None}),
        pd.DataFrame(WINNERS, columns=STATES),
        append_row(pd.DataFrame(WINNERS, columns=STATES).assign(year=[2012, 2016]), year=2020, OH=None),
        append_row(ROWS.assign(dem_votes=VOTES, rep_votes=500), year=2020, dem_votes=None),
    ],
)
def test_history_layouts_agree_and_districts_follow_states(frame):
    problem = read_source(DISTRICT_FORECAST, history=frame)
    np.testing.assert_array_equal(problem.past_winners, history(2020, problem.contest.units, 2))


@pytest.mark.parametrize(("name", "votes", "expected"), [("Second", 150, 0), ("Third", 150, 1), ("Third", 700, 0)])
def test_ballot_lines_of_one_candidate_are_summed(name, votes, expected):
    frame = stack_candidates(ROWS, "votes", VOTES, 500, party="DR", candidate=["First", "Second"])
    frame = append_row(frame, state="NY", party="Conservative", candidate=name, votes=votes)
    problem = read_source(DISTRICT_FORECAST, history=frame)
    assert problem.past_winners[0, problem.contest.find_unit("NY")] == expected


@pytest.mark.parametrize(
    ("frame", "message"),
    [
        (WIDE.drop(columns="b"), "no result for b"),
        (WIDE.assign(c=[0, 0.4, 1]), "row 3, column 'c': expected a winner"),
        (WIDE.assign(year=2010), "row 3: a second result for c in 2010"),
        (WIDE.assign(year=[2030, 2034, 2038]), "no election before 2030"),
        (WIDE.melt("year", var_name="state", value_name="winner")[1:], "no result for c in 2018"),
        (THREE_UNITS[["state"]].assign(year=2020, dem_votes=[None, 5, 6], rep_votes=4), "row 2, column 'dem_votes'"),
    ],
)
def test_invalid_history_is_refused(write_csv, frame, message):
    assert message in get_error(THREE_UNITS.assign(probability=0.5), history=write_csv(frame), year=2030).message
