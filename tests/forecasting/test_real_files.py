"""Public files as their authors saved them. They lie beside the mirror, and are no part of the project."""

import os
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from replication.election import downloads
from replication.election.units import history
from tests.commands import get_advised_commands
from tests.forecasting.inputs import (
    get_error,
    read_alternative,
    read_source,
)

DIRECTORY = Path(os.environ.get("REPLICATION_MIRROR", "absent/mirror")).parent / "real-files"
pytestmark = [pytest.mark.mirror, pytest.mark.skipif(not DIRECTORY.is_dir(), reason="no real-files beside the mirror")]


def get_last_values(problem):
    return pd.Series(problem.values[-1], problem.contest.units)


@pytest.mark.parametrize(
    ("name", "read", "query", "state", "probability"),
    [
        ("econ_topline.csv", read_source, "state != ''", "state", "projected_win_prob"),
        ("bf_kremp.csv", read_source, "party == 'D'", "state", "win_prob"),
        ("bf_huffpost.csv", read_alternative, "party == 'D' and office == 'P'", "state", "win_prob"),
        ("wjt_predicit.csv", read_source, "biden > 0", "state_abbr", "biden"),
    ],
)
def test_state_probabilities_match_file(name, read, query, state, probability):
    rows = pd.read_csv(DIRECTORY / name).query(query)
    values = get_last_values(read(DIRECTORY / name))
    np.testing.assert_allclose(values[rows[state].str.replace("-", "")], rows[probability], atol=1e-6)


def test_challenger_of_2020_is_democrat():
    problem = read_source(downloads.fetch_file("presidential_state_toplines_2020_nov2.csv"))
    assert get_last_values(problem)["WI"] == pytest.approx(0.9436, abs=1e-4)


def test_republican_positive_files_are_inverted_by_first_alternative():
    assert get_last_values(read_alternative(DIRECTORY / "cook_2020.csv"))["CA"] == 15
    seats = read_alternative(DIRECTORY / "jhk_house.csv").values.sum()
    assert seats == pytest.approx(435 - pd.read_csv(DIRECTORY / "jhk_house.csv")["win"].sum() / 100)


def test_market_prices_are_read_despite_placeholder_rows():
    problem = read_source(DIRECTORY / "polymarket_daily_2024.csv")
    assert get_last_values(problem)["PA"] == pytest.approx(0.450, abs=0.001)
    assert len(problem.dates) > 200


def test_first_command_counts_independents_as_democrats(tmp_path):
    options = ("--holdovers", 23, 42, "--tiebreak", "R", "--last", 1, "--out", tmp_path)
    command = get_advised_commands("forecast", DIRECTORY / "538_senate_2018.csv", *options)[0]
    assert command[-4:] == ["--where", "model=classic", "--counts-as", "I=D"]


@pytest.mark.parametrize(
    ("name", "holdovers", "missing_count"),
    [("538_senate_polls_2024.csv", (28, 38), 4), ("senate_polls_2026.csv", (34, 31), 27)],
)
def test_incomplete_senate_polls_give_no_command(tmp_path, name, holdovers, missing_count):
    assert f"so {missing_count} are in neither" in get_error(DIRECTORY / name, holdovers=holdovers).message
    assert not get_advised_commands("forecast", DIRECTORY / name, "--out", tmp_path)


@pytest.mark.parametrize(
    ("name", "low", "high"),
    [("538_president_polls_2024.csv", -2, 2), ("kapp_polls_2024.csv", -2, 2), ("econ_all_polls_2008.csv", 7, 14)],
)
def test_pennsylvania_poll_average_is_plausible(name, low, high):
    assert low < get_last_values(read_source(DIRECTORY / name))["PA"] < high


@pytest.mark.parametrize("name", ["mit_president.csv", "econ_results_76_16.csv"])
def test_past_results_match_built_in_winners(name):
    problem = read_source(DIRECTORY / "econ_topline.csv", history=DIRECTORY / name)
    np.testing.assert_array_equal(problem.past_winners, history(2020, problem.contest.units, 11))


def test_published_matrix_error_reports_both_faults():
    error = get_error(DIRECTORY / "econ_topline.csv", correlation=DIRECTORY / "econ_corr.csv")
    assert re.search(r"'KA'.*-1\.267", error.message)
