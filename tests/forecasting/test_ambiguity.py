"""A table with several readings is refused, and the first printed command gives the intended one."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from replication.election.units import STATES
from replication.runtime.errors import InputError
from replication.tables import Conventions
from tests.commands import get_advised_commands, run_command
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
    stack_candidates,
)

LEADERS = np.where(MARGINS > 0, "D", "R")
LEADER_PROBABILITIES = np.maximum(PROBABILITIES, 1 - PROBABILITIES)
PARTY_ROWS = stack_candidates(BASE, "win_prob", PROBABILITIES, 1 - PROBABILITIES, party="DR")


@pytest.mark.parametrize(
    ("frame", "expected"),
    [
        (BASE.assign(margin=-MARGINS), MARGINS),
        (BASE.assign(**{"Win Prob": 1 - PROBABILITIES}), PROBABILITIES),
        (BASE.assign(dem_share=REP_SHARES, rep_share=DEM_SHARES), MARGINS),
        (BASE.assign(leader=np.where(MARGINS > 0, "Biden", "Trump"), margin=np.abs(MARGINS)), MARGINS),
        (BASE.assign(party=LEADERS, margin=np.abs(MARGINS)), MARGINS),
        (BASE.assign(party=LEADERS, margin=MARGINS), MARGINS),
        (BASE.assign(rating=["Lean " + party for party in LEADERS], probability=LEADER_PROBABILITIES), PROBABILITIES),
        (BASE.assign(held_by=LEADERS[::-1], favorite=LEADERS, margin=np.abs(MARGINS)), MARGINS),
        (BASE.assign(ours=PROBABILITIES, theirs=PROBABILITIES**2), PROBABILITIES),
        (BASE.assign(proj_margin=MARGINS, avg_margin=MARGINS + 1), MARGINS),
        (BASE.assign(margin=MARGINS, model_win_probability_dem=PROBABILITIES), PROBABILITIES),
        (BASE.assign(dem_2party_share=50 + MARGINS / 2), MARGINS),
        (BASE.assign(dem_pct=100 * PROBABILITIES, rep_pct=100 - 100 * PROBABILITIES), PROBABILITIES),
        (BASE.rename(columns={"state": "place"}).assign(note="x", margin=MARGINS), MARGINS),
        (append_row(BASE.assign(margin=MARGINS), state="Puerto Rico"), MARGINS),
        (pd.concat([PARTY_ROWS.assign(office="S", win_prob=0.5), PARTY_ROWS.assign(office="P")]), PROBABILITIES),
        (pd.concat([PARTY_ROWS.assign(model="a"), PARTY_ROWS.assign(model="b", win_prob=0.5)]), PROBABILITIES),
        (
            pd.concat(
                pd.DataFrame({"state": STATES, "margin": MARGINS - 2 + day, "saved": f"2020-10-0{day}"})
                for day in (1, 2)
            ),
            MARGINS,
        ),
    ],
)
def test_first_alternative_gives_intended_values(frame, expected):
    assert_close(read_alternative(frame).values[-1], expected)


def test_leader_column_with_similar_name_is_proposed_first():
    frame = BASE.assign(actual_winner=LEADERS[::-1], model_winner=LEADERS, model_margin=np.abs(MARGINS))
    assert_close(read_alternative(frame, columns={"margin": "model_margin"}).values[-1], MARGINS)


def test_leader_values_without_leader_column_are_refused():
    assert "one side leads everywhere" in get_error(BASE.assign(probability=LEADER_PROBABILITIES)).message


def test_leader_column_outside_us_proposes_sides():
    frame = THREE_UNITS.assign(leader=["Harbour", "Upland", "Harbour"], margin=[3, 4, 5])
    problem = read_alternative(frame)
    assert (problem.contest.sides, problem.values[-1].tolist()) == (("Harbour", "Upland"), [3, -4, 5])


@pytest.mark.parametrize("name", ["leader", "party", "ahead"])
def test_leaders_of_three_parties_require_sides_and_counts_as(name):
    leaders = ["Harbour", "Upland", "Harbour", "Upland", "Harbour", "Coast"]
    frame = pd.DataFrame({"riding": list("abcdef"), "seats": 1, name: leaders, "margin": [3, 4, 5, 6, 7, 8]})
    problem = read_alternative(frame, counts_as={"Coast": "Upland"})
    assert (problem.contest.sides, problem.values[-1].tolist()) == (("Harbour", "Upland"), [3, -4, 5, -6, 7, -8])


def test_leaders_of_unknown_party_are_refused_without_alternative():
    frame = THREE_UNITS.assign(favorite=["Ames", "Bell", "Cole"], probability=[0.6, 0.7, 0.8])
    error = get_error(frame)
    assert "Add a column of D and R" in error.message
    assert not error.alternatives
    assert_close(read_last_values(frame.assign(probability=[0.6, 0.3, 0.8])), [0.6, 0.3, 0.8])


@pytest.mark.parametrize("margins", [[4, 6, 2], [-4, 6, -2], [3.5, 3.5, 3.5]])
def test_margin_that_contradicts_shares_requires_choice(margins):
    frame = THREE_UNITS.assign(dem=[50, 45, 49], rep=[46, 51, 47], margin=margins)
    assert_close([read_alternative(frame, index).values[-1] for index in (0, 1)], [[4, -6, 2], margins])
    assert_close(read_last_values(frame, columns={"margin": "margin"}), margins)
    assert_close(read_last_values(frame.assign(margin=[5, -7, 3])), [5, -7, 3])


def test_flip_probability_is_not_proposed():
    assert not get_error(THREE_UNITS.assign(flip_probability=[0.1, 0.2, 0.6])).alternatives


def test_party_columns_are_proposed_as_sides():
    frame = THREE_UNITS.assign(turnout=[900, 800, 700], Harbour=[50, 40, 47], Upland=[40, 50, 43], Coast=10)
    problem = read_alternative(frame)
    assert problem.contest.sides == ("Harbour", "Upland")
    assert_close(problem.values[-1], [10, -10, 4])


def test_empty_probability_does_not_receive_remainder():
    frame = THREE_UNITS.assign(dem_prob=[None, None, 0.4], rep_prob=[0.7, 0.99, 0.6])
    assert_close([read_alternative(frame, index).values[-1] for index in (0, 1)], [[0.3, 0.01, 0.4], [0, 0, 0.4]])


def test_error_explains_each_option_of_first_command(write_csv, tmp_path):
    frame = make_senate(0.15)
    path = write_csv(pd.concat([frame.assign(model="a"), frame.assign(model="b")]))
    with pytest.raises(InputError, match=r"(?m)^With --where model=a: .* a third candidate \(IND\)") as caught:
        run_command("forecast", path, "--holdovers", 49, 48, "--out", tmp_path)
    assert "With --where model=b" not in str(caught.value)


def test_nominee_surname_does_not_make_candidate_column_a_party_column():
    frame = stack_candidates(BASE[:35], "probability", 0.6, 0.4).assign(candidate=[f"Name {n}" for n in range(70)])
    frame.loc[0, "candidate"] = "Angie Nixon"
    assert "expected D and R" in get_error(frame, holdovers=(34, 31)).message


def test_pairs_that_sum_to_one_may_be_shares_or_probabilities():
    frame = THREE_UNITS[:2].assign(dem=[0.6, 0.3], rep=[0.4, 0.7])
    assert_close([read_alternative(frame, index).values[-1] for index in (0, 1)], [[20, -40], [0.6, 0.3]])


def test_small_margins_require_scale():
    frame = THREE_UNITS.assign(margin=[0.05, -0.3, 0.1])
    assert get_error(frame).alternatives == ({"scale": "fraction"}, {"scale": "percent"})
    assert_close(read_last_values(frame, conventions=Conventions(scale="fraction")), [5, -30, 10])


def make_senate(independent_probability):
    probabilities = [independent_probability, 1 - independent_probability, 0.5, 0.5, 0.2, 0.8]
    parties = ["IND", "REP", "DEM", "REP", "DEM", "REP"]
    return pd.DataFrame({"state": np.repeat(["NE", "OH", "TX"], 2), "party": parties, "probability": probabilities})


@pytest.mark.parametrize("probability", [0.15, 0.99])
def test_independent_counts_only_for_named_side(probability):
    for index, expected in enumerate((probability, 0)):
        assert_close(
            read_alternative(make_senate(probability), index, holdovers=(49, 48)).values, [[expected, 0.5, 0.2]]
        )


def test_minor_independent_probability_does_not_become_democratic():
    assert_close(read_last_values(make_senate(0.03), holdovers=(49, 48)), [0, 0.5, 0.2])


@pytest.mark.parametrize("counts_as", [{"GREEN": "D"}, {"REP": "D"}, {"IND": "X"}])
def test_invalid_counts_as_is_rejected(counts_as):
    assert "`counts_as=" in get_error(make_senate(0.2), holdovers=(49, 48), counts_as=counts_as).message


@pytest.mark.parametrize("columns", [{}, {"other_prob": [0.3, 0, 0]}])
def test_third_probability_is_added_to_named_side(columns):
    frame = THREE_UNITS.assign(dem_prob=[0.1, 0.5, 0.5], rep_prob=[0.6, 0.5, 0.5], **columns)
    assert_close([read_alternative(frame, index).values[0, 0] for index in range(3)], [0.1, 0.4, 1 / 7])


@pytest.mark.parametrize(
    ("frame", "margin_as_democrat"),
    [
        (BASE.assign(dem_share=DEM_SHARES, rep_share=REP_SHARES), 18),
        (BASE.assign(dem_share=DEM_SHARES, rep_share=REP_SHARES, other=np.where(BASE["state"] == "UT", 27, 2)), -3),
        (POLLS, None),
    ],
)
def test_close_third_share_requires_counts_as(frame, margin_as_democrat):
    frame, utah = frame.copy(), STATES.index("UT")
    frame.loc[utah, frame.columns.str.match("dem|rep")] = 22, 30
    assert "leads or is close in Utah," in get_error(frame).message
    assert read_alternative(frame).values[-1, utah] < 0
    if margin_as_democrat:
        assert read_last_values(frame, counts_as={"other": "D"})[utah] == pytest.approx(margin_as_democrat)


def test_low_shares_are_no_third_candidate_beside_probabilities():
    frame = BASE.assign(dem_share=DEM_SHARES / 2, rep_share=REP_SHARES / 2, probability=PROBABILITIES)
    assert_close(read_last_values(frame, columns={"dem_share": "dem_share"}), MARGINS / 2)


def disguise_leader(frame):
    is_leading = frame["probability"] > 0.5
    leader_probabilities = frame["probability"].where(is_leading, 1 - frame["probability"])
    return frame.assign(probability=leader_probabilities, **{"it's $ahead": np.where(is_leading, "D", "R")})


TRANSFORMS = {
    "leader": disguise_leader,
    "inverted": lambda frame: frame.assign(probability=1 - frame["probability"]),
    "renamed value": lambda frame: frame.rename(columns={"probability": "final `odds` *"}),
    "territory": lambda frame: append_row(frame, state="Guam; echo"),
    "models": lambda frame: pd.concat([frame.assign(model="polls only"), frame.assign(model='"plus"')]),
    "ambiguous date": lambda frame: frame.assign(date="11/01/2020"),
    "renamed state": lambda frame: frame.rename(columns={"state": "where (US)"}),
}


@settings(max_examples=12)
@given(st.sampled_from(list(TRANSFORMS)[:2]), st.sets(st.sampled_from(list(TRANSFORMS)[2:]), max_size=2))
def test_printed_commands_run_and_first_recovers_probabilities(write_csv, tmp_path_factory, first_name, other_names):
    frame, output_directory = BASE.assign(probability=PROBABILITIES), tmp_path_factory.mktemp("advice $x")
    for name in (first_name, *(name for name in TRANSFORMS if name in other_names)):
        frame = TRANSFORMS[name](frame)
    commands = get_advised_commands("forecast", write_csv(frame), "--out", output_directory, "--simulations", 1000)
    assert commands
    assert not list(output_directory.iterdir())
    for command in reversed(commands):
        assert run_command(*command).exit_code == 0
    states = pd.read_csv(output_directory / "states.csv")
    assert_close(states["target"], PROBABILITIES)
    assert set(states["date"]) == {"2020-11-01"}
