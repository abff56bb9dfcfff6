"""Every layout gives the same values as a plain table."""

import re
from contextlib import suppress

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from replication.election.polls import last_margins
from replication.election.units import STATES
from replication.forecasting import Options, forecast
from replication.forecasting.inputs.names import find_us_unit, parse_side
from replication.runtime.errors import InputError
from tests.forecasting.inputs import (
    BASE,
    DEM_SHARES,
    MARGINS,
    POLLS,
    PROBABILITIES,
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

PROBABILITY_LAYOUTS = {
    "qualified name": BASE.assign(projected_win_prob=PROBABILITIES),
    "Republican probability": BASE.assign(gop_win_prob=(1 - PROBABILITIES).round(4)),
    "nominees": BASE.assign(Trump=1 - PROBABILITIES, Biden=PROBABILITIES),
    "cents": BASE.assign(trump=100 - 100 * PROBABILITIES, biden=100 * PROBABILITIES),
    "incumbent": BASE.assign(
        candidate_inc="Trump",
        candidate_chal="Biden",
        winstate_inc=1 - PROBABILITIES,
        winstate_chal=PROBABILITIES,
        margin=-MARGINS,
    ),
    "party rows": stack_candidates(BASE, "win_prob", PROBABILITIES, 1 - PROBABILITIES, party="DR"),
    "nominee rows": stack_candidates(
        BASE, "prob", PROBABILITIES, 1 - PROBABILITIES, candidate=["BIDEN, JOSEPH R.", "Donald Trump"]
    ),
    "one party": BASE.assign(party="REP", probability=1 - PROBABILITIES),
    "incumbent party": BASE.assign(held_by=np.where(MARGINS > 3, "D", "R"), probability=PROBABILITIES),
    "low shares": BASE.assign(dem_share=DEM_SHARES / 2, rep_share=REP_SHARES / 2, dem_prob=PROBABILITIES),
    "total": append_row(BASE.assign(probability=PROBABILITIES), state="Total", date=None, probability=24.3),
    "state codes": BASE.assign(state=range(51), state_name=STATES, dem_prob=PROBABILITIES),
    **{f"nation {name!r}": append_row(BASE.assign(probability=PROBABILITIES), state=name) for name in ("US", "--", "")},
}


@pytest.mark.parametrize("layout", PROBABILITY_LAYOUTS)
def test_probability_layouts_agree_in_any_row_and_side_order(write_csv, layout):
    frame = PROBABILITY_LAYOUTS[layout].sample(frac=1, random_state=0)
    for source in (frame, write_csv(frame)):
        np.testing.assert_array_equal(read_last_values(source), PROBABILITIES)
    if not {"probability", "projected_win_prob"} & set(frame) or "party" in frame:
        assert_close(read_last_values(frame, sides=("Trump", "Biden")), 1 - PROBABILITIES)


@pytest.mark.parametrize(
    "frame",
    [
        BASE.assign(gop=REP_SHARES, dem=DEM_SHARES),
        BASE.assign(biden=50 + MARGINS / 2, trump=50 - MARGINS / 2),
        BASE.assign(dem_lead=MARGINS),
        BASE.assign(margin=MARGINS, win=(MARGINS > 3).astype(int), dem_winner=MARGINS > 3, winner="Biden"),
        stack_candidates(BASE, "pct", DEM_SHARES, REP_SHARES, answer=["Biden", "Trump"]),
        stack_candidates(BASE, "margin", MARGINS, -MARGINS, party="DR"),
        pd.DataFrame({"margin": MARGINS}, list(STATES)),
    ],
)
def test_margin_layouts_agree(frame):
    assert_close(read_last_values(frame), MARGINS)


@pytest.mark.parametrize(
    "columns",
    [
        {"margin": [5, -2.5, 0]},
        {"margin": ["5%", "-2.5%", "0%"]},
        {"margin": ["D+5", "R +2.5", "Even"]},
        {"dem_share": [50, 45, 48], "rep_share": [45, 47.5, 48]},
        {"dem_share": [0.5, 0.45, 0.48], "rep_share": [0.45, 0.475, 0.48]},
        {"Dem.Lead": ["Biden +5", "Trump+2.5", "tie"]},
        {"rep_margin": [-5, 2.5, 0]},
        {"margin": [5, -2.5, 0], "sample_size": [600, 700, 800]},
    ],
)
def test_margin_formats_agree(columns):
    assert_close(read_last_values(THREE_UNITS.assign(**columns)), [5, -2.5, 0])


@pytest.mark.parametrize("cells", [["<1%", "50%", ">99%"], ["< 1", "50", ">99"], ["<0.01", "0.5", ">.99"]])
def test_probability_bound_is_read_as_midpoint(cells):
    assert_close(read_last_values(THREE_UNITS.assign(probability=cells)), [0.005, 0.5, 0.995])
    assert "expected a number" in get_error(THREE_UNITS.assign(probability=["<50%", "1%", "2%"])).message


@pytest.mark.parametrize(
    ("code", "spellings"),
    [
        ("DC", ["Washington, D.C.", "washington dc", "D.C.", "District of Columbia"]),
        ("WA", ["Washington", "wa", "Washington State"]),
        ("ME2", ["ME-2", "me2", "ME-02", "Maine CD-2", "Maine's 2nd congressional district", "Maine 2"]),
        ("NE", ["Nebraska", "NE-AL", "Nebraska (statewide)", "Nebraska at-large"]),
        ("NY", ["N.Y.", "NEW  YORK", "new_york"]),
        (None, ["ME-3", "Puerto Rico", "District", "Dakota", "US"]),
    ],
)
def test_state_spellings_are_recognised(code, spellings):
    assert [find_us_unit(spelling) for spelling in spellings] == [code] * len(spellings)


@pytest.mark.parametrize(
    ("sides", "republican"),
    [(("Republican", "Democrat"), 1), (("Trump", "Biden"), 1), (("Smith (R)", "Jones"), 1), (("Blue", "Red"), 0)],
)
def test_party_letter_selects_side_of_that_party(sides, republican):
    assert [parse_side(text, sides) for text in ("R", "GOP", "D")] == [republican, republican, 1 - republican]


def test_summary_lists_column_roles():
    summary = read_source(BASE.assign(gop=REP_SHARES, dem=DEM_SHARES, note="x")).column_summary
    expected = "'state' as state, 'date' as date, 'dem' as dem_share, 'gop' as rep_share. Left out: 'note'."
    assert summary == f"Columns read: {expected}"


def test_explicit_columns_are_obeyed():
    frame = BASE.assign(ours=DEM_SHARES, gop=REP_SHARES, probability=0.5)
    assert_close(read_last_values(frame, columns={"dem_share": "ours"}), MARGINS)
    assert_close(read_last_values(BASE.assign(x=50 + MARGINS / 2), columns={"dem_share": "x"}), MARGINS)
    assert_close(read_last_values(BASE.assign(x=-MARGINS), columns=["dem_margin=x"]), -MARGINS)
    assert read_source(BASE.assign(margin=MARGINS), columns={"date": ""}).dates == [""]


@pytest.mark.parametrize("option", ["colour=state", "margin=nothing"])
def test_invalid_column_option_lists_choices(option):
    assert re.search("the (roles|columns) are", get_error(BASE.assign(margin=MARGINS), columns=[option]).message)


@pytest.mark.parametrize("roles", [("share", "dem_share"), ("dem_share", "rep_margin")])
def test_two_explicit_estimates_are_not_combined(roles):
    frame = BASE.assign(a=DEM_SHARES / 2, b=DEM_SHARES / 2)
    assert "one measure" in get_error(frame, columns=dict(zip(roles, "ab", strict=True))).message


def test_numbered_units_take_precedence_over_regions():
    frame = pd.DataFrame({"unit": [1, 2], "region": "North", "seats": 1, "margin": 5})
    assert read_source(frame).contest.units == ("1", "2")


def test_plain_margin_belongs_to_first_side():
    sides = ("Republican", "Democrat")
    assert_close(read_last_values(BASE.assign(margin=-MARGINS), sides=sides), -MARGINS)
    assert_close(read_alternative(BASE.assign(margin=MARGINS), sides=sides).values[-1], -MARGINS)


@pytest.mark.parametrize("year", range(1972, 2025, 4))
def test_real_results_pass_direction_check(year):
    margins = last_margins(year + 4, STATES)[list(STATES)].to_numpy()
    assert_close(read_last_values(pd.DataFrame({"state": STATES, "margin": margins}), year=year), margins)


def test_dataframe_and_file_give_identical_forecasts(examples):
    from_file = forecast(examples / "states.csv", Options(given=("FL=R",), simulations=2000))
    from_frame = forecast(pd.read_csv(examples / "states.csv"), Options(given={"FL": "R"}, simulations=2000))
    pd.testing.assert_frame_equal(from_frame.states, from_file.states)


CELLS = [
    "",
    "NA",
    "US",
    "OH",
    "ME-2",
    "D",
    "R",
    "Biden",
    "0",
    "1",
    "0.5",
    "55",
    "-3",
    "R+2",
    "2020-10-01",
    "0216-01-01",
]
HEADINGS = "date district party candidate seats pollster poll_id population office margin dem rep other pct year"
LONG_POLLS = stack_candidates(POLLS[["state", "end_date"]], "pct", DEM_SHARES, REP_SHARES, party="DR")
RESULTS = pd.DataFrame({"year": 2016, "state": STATES, "dem": 1, "rep": 2})


@settings(max_examples=40)
@given(
    st.sampled_from([*PROBABILITY_LAYOUTS.values(), POLLS, LONG_POLLS, RESULTS]),
    st.dictionaries(st.sampled_from(HEADINGS.split()), st.sampled_from(CELLS), max_size=2),
    st.lists(st.tuples(st.integers(0, 50), st.integers(0, 9), st.sampled_from(CELLS)), max_size=2),
    st.sampled_from([{}, {"polls": True}, {"holdovers": (24, 25)}, {"year": 2020}, {"sides": ("R", "D")}]),
)
def test_corrupted_table_is_read_or_raises_input_error(frame, columns, corruptions, options):
    frame = frame.assign(**columns).astype(object)
    for row, column, cell in corruptions:
        frame.iat[row, column % frame.shape[1]] = cell
    with suppress(InputError):
        assert np.isfinite(read_source(frame, **options).values).all()
    with suppress(InputError):
        assert np.isin(read_source(BASE.assign(margin=MARGINS), history=frame).past_winners, (0, 1)).all()
