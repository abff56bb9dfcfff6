"""Which rows of a list of polls count."""

import numpy as np
import pandas as pd
import pytest

from replication.election.units import NAMES, STATES, UNIT_SETS
from tests.forecasting.inputs import (
    DEM_SHARES,
    POLLS,
    REP_SHARES,
    THREE_UNITS,
    append_row,
    assert_close,
    get_error,
    read_alternative,
    read_last_values,
    read_source,
    stack_candidates,
)

LONG_POLLS = stack_candidates(
    POLLS.drop(columns=["dem", "rep"]), "pct", DEM_SHARES, REP_SHARES, answer=["Biden", "Trump"], party=["DEM", "REP"]
)
OHIO = LONG_POLLS.query("state == 'OH'")


@pytest.mark.parametrize(
    ("frame", "note_count"),
    [
        (pd.concat([OHIO.assign(answer=["Sanders", "Trump"], pct=[20, 70]), LONG_POLLS]), 1),
        (append_row(LONG_POLLS, answer="Jorgensen", party="LIB", pct=3), 0),
        (append_row(LONG_POLLS, sample_size=500), 1),
        (LONG_POLLS.assign(state=[*STATES, *(NAMES[state] for state in STATES)]), 0),
        (append_row(POLLS.assign(population="LV"), dem=92, rep=4, population="Likely Voters - Democrat"), 1),
        (pd.concat([POLLS.assign(poll_id=range(51)), POLLS.assign(poll_id=range(51))[:9]]), 1),
        (append_row(POLLS, end_date="2020-11-04", dem=90, rep=5), 1),
        (POLLS.assign(sample_size="800 LV"), 0),
    ],
    ids=["other match-up", "minor party", "unpaired", "spellings", "crosstab", "questions", "late", "size suffix"],
)
def test_poll_layouts_agree(frame, note_count):
    problem = read_source(frame)
    assert_close(problem.values[-1], read_last_values(POLLS))
    assert len(problem.notes) == note_count


def test_sample_size_has_no_decimal_mark():
    frame = pd.DataFrame({"state": "a", "ev": 1, "end_date": "2030-01-01", "margin": [9, 3]})
    expected = read_last_values(frame.assign(sample_size=[300, 1200]))
    assert 3 < expected[0] < 6
    for text in ("1,200", "1.200"):
        assert_close(read_last_values(frame.assign(sample_size=["300", text])), expected)


@pytest.mark.parametrize(("name", "cell"), [("dem", "tbd"), ("rep", 460), ("sample_size", "unknown")])
def test_invalid_poll_proposes_its_exclusion(name, cell):
    assert_close(read_alternative(append_row(POLLS, **{name: cell})).values, read_source(POLLS).values)


def test_invalid_column_does_not_propose_exclusion():
    assert not get_error(POLLS.assign(sample_size="unknown")).alternatives


def test_date_does_not_use_later_polls(examples):
    polls = pd.read_csv(examples / "polls.csv")
    early, full = read_source(polls[polls["end_date"] <= "2028-10-30"]), read_source(polls)
    assert len(early.dates) > 3
    assert_close(full.values[np.isin(full.dates, early.dates)], early.values)


@pytest.mark.parametrize("state", ["US", "OH"])
def test_outlying_year_requires_choice(state):
    assert_close(
        read_alternative(append_row(POLLS, state=state, end_date="2021-10-30")).values[-1], read_last_values(POLLS)
    )


def test_outlying_last_date_requires_choice():
    assert read_alternative(append_row(POLLS.assign(end_date="2019-10-01"), end_date="2020-10-01")).dates == [
        "2019-10-01"
    ]


def test_polls_of_few_states_require_office():
    frame = POLLS[10:14].assign(end_date="2028-10-30")
    assert read_alternative(frame).contest.us
    assert read_source(frame.assign(office="President")).contest.us
    assert read_source(POLLS[10:14].rename(columns={"dem": "Biden", "rep": "Trump"})).contest.us


@pytest.mark.parametrize("columns", [{"end_date": "2022-10-01"}, {"office": "U.S. Senate"}])
def test_senate_polls_are_not_proposed_as_presidential(columns):
    error = get_error(POLLS[10:40].assign(**columns))
    assert "`holdovers`" in error.message
    assert all("office" not in alternative for alternative in error.alternatives)


def test_unknown_nominee_requires_choice():
    frame = pd.concat([POLLS.assign(dem_candidate="Ames"), POLLS[:3].assign(dem_candidate="Birch", dem=10)])
    assert_close(read_alternative(frame).values[-1], read_last_values(POLLS))


def test_race_without_democrat_requires_counts_as():
    frame = pd.DataFrame(
        {"state": ["NE", "NE", "OH", "OH"], "end_date": "2026-10-01", "party": list("IRDR"), "pct": [46, 48] * 2}
    )
    values = read_alternative(frame, holdovers=(49, 49)).values
    assert_close(values, [[-2, -2]])


def test_unpolled_state_follows_previous_result(examples):
    problem = read_source(pd.read_csv(examples / "polls.csv").query("state != 'UT'"))
    assert -30 < problem.values[-1, problem.contest.find_unit("UT")] < -10
    assert "Utah" in problem.notes[0]
    frame = pd.DataFrame({"state": ["US", "ME-2"], "date": "2016-10-01", "dem_share": [46, 40], "rep_share": [44, 45]})
    assert read_source(frame, polls=True).contest.units == UNIT_SETS["districts"]


def test_unpolled_unit_outside_us_is_named():
    frame = THREE_UNITS.assign(end_date=["2030-01-01"] * 2 + ["2031-01-01"], margin=5)
    assert "no poll of c" in get_error(frame, year=2030).message
