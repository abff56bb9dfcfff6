"""Units, offices, chambers, years and dates."""

import numpy as np
import pandas as pd
import pytest

from replication.election.units import NAMES, STATES
from replication.forecasting.options import MAX_DATES, MAX_UNITS
from tests.forecasting.inputs import (
    BASE,
    DEM_SHARES,
    MARGINS,
    PROBABILITIES,
    REP_SHARES,
    THREE_UNITS,
    append_row,
    assert_close,
    get_error,
    read_alternative,
    read_last_values,
    read_source,
)

UNDATED = pd.DataFrame({"state": STATES, "probability": PROBABILITIES})
SENATE = UNDATED[UNDATED["state"] != "DC"][:35]


@pytest.mark.parametrize(
    ("frame", "message"),
    [
        (UNDATED.query("state not in ('OH', 'TX')"), "column 'state': no row for Ohio, Texas"),
        (UNDATED.query("state != 'OH'").assign(electoral_votes=3), "no row for Ohio"),
        (UNDATED[:7].assign(electoral_votes=10), "no row for Delaware"),
        (append_row(UNDATED, state="alaska"), "row 53, column 'state': alaska repeats row 2"),
        (UNDATED.replace("OH", "Ohoi"), "'Ohoi' is not a US state or district; did you mean Ohio?"),
        (append_row(UNDATED, state="ME-2"), "no row for Maine CD-1, Nebraska CD-1"),
        (UNDATED.assign(probability=[None, *PROBABILITIES[1:]]), "row 2, column 'probability': expected a number"),
        (UNDATED.assign(probability=np.where(UNDATED["state"] == "DC", None, 0.5)), "got an empty cell"),
        (THREE_UNITS.assign(dem_share=[50, 60, 40], rep_share=[40, 55, 40]), "row 3, column 'rep_share'"),
        (THREE_UNITS.assign(margin=[3, None, 7]), "row 3, column 'margin': expected a number, got an empty cell"),
        (THREE_UNITS.assign(x=[1, 2, 3]), "expected a column named probability"),
        (THREE_UNITS.assign(electoral_votes=[1, 2.5, 3], margin=4), "row 3, column 'electoral_votes'"),
        (
            THREE_UNITS.assign(state="a", date=pd.date_range("2030", periods=3), margin=4),
            "another number in an earlier",
        ),
        (pd.DataFrame({"state": range(MAX_UNITS + 1), "ev": 1, "margin": 5}), f"the limit is {MAX_UNITS:,}"),
    ],
)
def test_invalid_table_is_refused_with_location_and_no_alternative(write_csv, frame, message):
    error = get_error(write_csv(frame))
    assert message in error.message
    assert not error.alternatives


def test_date_limit_proposes_last():
    frame = pd.DataFrame(
        {"date": pd.date_range("2020-01-01", periods=MAX_DATES + 1), "state": "a", "ev": 1, "margin": 5}
    )
    assert len(read_alternative(frame).dates) == MAX_DATES
    assert read_source(frame, last=2).dates == ["2025-06-22", "2025-06-23"]


@pytest.mark.parametrize(
    ("columns", "options", "expected"),
    [
        ({}, {"year": 2008}, 34),
        ({}, {}, 40),
        ({"cycle": 2016}, {}, 38),
        ({"date": "2020-10-01"}, {}, 38),
        ({"date": "2021-10-01"}, {}, 40),
    ],
)
def test_year_selects_apportionment(columns, options, expected):
    assert read_source(UNDATED.assign(**columns), **options).contest.college.electors[STATES.index("TX")] == expected


def test_nominee_names_give_year():
    assert read_source(UNDATED[["state"]].assign(clinton=DEM_SHARES, trump=REP_SHARES)).contest.year == 2016


def test_midterm_year_is_rejected_for_president():
    assert "presidential election year" in get_error(UNDATED, year=2018).message


def test_districts_take_electors_from_their_states(examples):
    contest = read_source(examples / "states.csv").contest
    electors = dict(zip(contest.units, contest.college.electors, strict=True))
    assert (electors["ME"], electors["NE"], electors["NE2"], sum(electors.values())) == (2, 2, 1, 538)


def test_unusual_vote_total_requires_choice():
    totals = [read_alternative(UNDATED.assign(ev=3), index).contest.college.total for index in (0, 1)]
    assert totals == [538, 153]


def test_absent_dc_follows_its_past_results():
    index = STATES.index("DC")
    problem = read_source(UNDATED.drop(index))
    assert (problem.values[0, index], problem.contest.college.total) == (1, 538)
    assert_close(read_last_values(BASE.assign(margin=MARGINS).drop(index)).round(), MARGINS)


def test_dates_of_another_election_are_left_out(write_csv):
    path = write_csv(pd.concat([UNDATED.assign(date="2016-11-01"), UNDATED.assign(date="2020-11-01")]))
    problem = read_source(path)
    assert problem.dates == ["2020-11-01"]
    assert problem.notes == ("51 rows, from row 2, are left out: the date is not of the election of 2020.",)
    assert read_source(path, year=2016).dates == ["2016-11-01"]


@pytest.mark.parametrize(
    "corrupt",
    [
        lambda rows: rows[1:],
        lambda rows: append_row(rows),
        lambda rows: rows.assign(dem_prob=0.9, rep_prob=0.9),
        lambda rows: rows.assign(dem_prob=0.3, rep_prob=0.3),
    ],
)
def test_invalid_date_is_omitted_unless_it_is_last(corrupt):
    days = [
        BASE.assign(date=f"2020-10-0{day}", dem_prob=PROBABILITIES, rep_prob=1 - PROBABILITIES) for day in (1, 2, 3)
    ]
    problem = read_source(pd.concat([days[0], corrupt(days[1]), days[2]]))
    assert problem.dates == ["2020-10-01", "2020-10-03"]
    assert problem.notes[0].startswith("1 of 3 dates")
    get_error(pd.concat([days[0], days[1], corrupt(days[2])]))


def make_series(role, row, cell):
    """Three dates, with `cell` in data row `row` of the column for `role`."""
    days = [BASE.assign(date=f"2020-10-0{day}", probability=PROBABILITIES) for day in (1, 2, 3)]
    frame = pd.concat(days, ignore_index=True).astype(object)
    frame.loc[row, role] = cell
    return frame


@pytest.mark.parametrize("cell", ["#DIV/0!", "tbd", 170])
def test_invalid_value_omits_its_date_unless_it_is_last(cell):
    problem = read_source(make_series("probability", 60, cell))
    assert problem.dates == ["2020-10-01", "2020-10-03"]
    assert problem.notes[0].startswith("51 rows, from index 51, are left out")
    assert_close(problem.values, [PROBABILITIES] * 2)
    assert "index 110, column 'probability'" in get_error(make_series("probability", 110, cell)).message


def test_invalid_values_on_most_dates_are_refused():
    assert "got 'tbd'" in get_error(make_series("probability", [3, 60], "tbd")).message


def test_probability_bound_does_not_omit_its_date():
    assert len(read_source(make_series("probability", 60, "<0.01")).dates) == 3


@pytest.mark.parametrize(("role", "cell"), [("date", "2020-13-45"), ("state", "Arkansaw")])
def test_invalid_key_on_earlier_date_proposes_its_exclusion(role, cell):
    assert read_alternative(make_series(role, 60, cell)).dates == ["2020-10-01", "2020-10-03"]


def test_forecast_date_may_be_called_run_date():
    frame = make_series("probability", 0, 0.1).rename(columns={"date": "run_date"})
    assert read_source(frame).dates == ["2020-10-01", "2020-10-02", "2020-10-03"]


def test_incomplete_last_date_proposes_its_exclusion():
    frame = pd.concat([UNDATED.assign(date="2016-10-01"), UNDATED[1:].assign(date="2016-10-02")])
    assert "no row for Alaska on 2016-10-02" in get_error(frame).message
    assert read_alternative(frame).dates == ["2016-10-01"]


def test_total_row_is_dropped_only_by_name():
    frame = pd.DataFrame({"province": [*"abcde", "Total"], "electoral_votes": [1, 2, 3, 4, 6, 16], "margin": 5})
    assert read_source(frame).contest.college.total == 16
    unnamed = frame.replace("Total", "Mainland")
    assert [read_alternative(unnamed, index).contest.college.total for index in (0, 1)] == [16, 32]


def test_unit_may_hold_half_of_few_votes_or_be_called_us():
    frame = pd.DataFrame({"state": ["a", "b", "c", "US"], "electoral_votes": [1, 2, 6, 3], "margin": 5})
    assert read_source(frame).contest.college.total == 12


def test_senate_requires_holdovers():
    assert "`holdovers`" in get_error(SENATE).message
    contest = read_source(SENATE, holdovers=(31, 34)).contest
    assert (contest.us, contest.noun, contest.college.total, contest.college.granted) == (False, "seat", 100, 31)
    assert contest.units[contest.find_unit("Arizona")] == "AZ"


def test_dated_senate_proposes_holdovers_of_its_year():
    contest = read_alternative(SENATE.assign(date="2026-10-01")).contest
    assert (contest.holdovers, contest.college.tiebreak) == ((34, 31), 0)


CLASS_2 = "AL AK AR CO DE GA ID IL IA KS KY LA ME MA MI MN MS MT NE NH NJ NM NC OK OR RI SC SD TN TX VA WV WY"


@pytest.mark.parametrize(
    ("specials", "year", "holdovers"), [("FL OH", 2026, (34, 31)), ("AZ GA-special", 2020, (35, 30))]
)
@pytest.mark.parametrize("template", ["{state}", "{year} {state} Senate"])
def test_undated_senate_proposes_year_of_its_races(specials, year, holdovers, template):
    races = [template.format(state=state, year=year) for state in f"{CLASS_2} {specials}".split()]
    frame = pd.DataFrame({"race": races, "probability": 0.5})
    contest = read_alternative(frame).contest
    assert (contest.year, contest.holdovers) == (year, holdovers)
    assert not any("holdovers" in alternative for alternative in get_error(frame[1:]).alternatives)


def test_incomplete_chamber_is_refused_without_alternative():
    error = get_error(SENATE[:5], holdovers=(34, 31))
    assert "30 are in neither" in error.message
    assert not error.alternatives
    assert read_source(SENATE[:5], holdovers=(34, 31), office="other").contest.college.total == 70


@pytest.mark.parametrize(("sides", "expected"), [(None, (15, 50)), (("Republican", "Democrat"), (50, 15))])
def test_held_rows_become_holdovers(sides, expected):
    held = pd.DataFrame({"state": ["Held Democrat", "Republican holdovers"], "probability": [1, 0], "seats": [15, 50]})
    frame = pd.concat([SENATE.assign(seats=1), held]).rename(columns={"probability": "dem_prob"})
    contest = read_source(frame, sides=sides).contest
    assert (contest.holdovers, len(contest.units), contest.college.total) == (expected, 35, 100)
    assert "already counts" in get_error(frame, holdovers=(15, 50)).message


@pytest.mark.parametrize("flags", [["no", "yes", "no"], [False, True, False], [0, 1, 0]])
def test_special_election_is_named(flags):
    frame = pd.DataFrame({"state": ["Ohio", "Ohio", "Iowa"], "special": flags, "probability": 0.5})
    assert read_source(frame, holdovers=(48, 49)).contest.units == ("IA", "OH", "OH-special")


def test_house_has_unit_for_each_district():
    indices = np.arange(435) % 51
    frame = pd.DataFrame({"State": [NAMES[STATES[index]] for index in indices], "Seat": np.arange(435) // 51 + 1})
    problem = read_alternative(frame.assign(win=1 - PROBABILITIES[indices]))
    assert problem.values[0, problem.contest.find_unit("AZ-2")] == PROBABILITIES[STATES.index("AZ")]
    assert (problem.contest.college.total, set(problem.contest.home_states)) == (435, set(STATES))
    assert "135 are in neither" in get_error(frame.assign(probability=PROBABILITIES[indices])[:300]).message


def test_office_option_must_agree_with_office_column():
    frame = SENATE.assign(office="U.S. Senate")
    assert "contradicts" in get_error(frame, office="president").message
    assert read_source(frame, holdovers=(31, 34)).contest.legislature
