"""The previous election's margins, which are the poll average's prior."""

import numpy as np
import pandas as pd
import pytest

from replication.election import downloads, polls
from replication.election.scores import get_outcome
from replication.election.units import CODES, DISTRICTS, FACTS_DIRECTORY, UNIT_SETS

YEARS, UNITS = (2016, 2020, 2024), UNIT_SETS["districts"]


@pytest.mark.parametrize("year", YEARS)
def test_margins_agree_with_winners_and_districts(year):
    margins = polls.last_margins(year + 4, UNITS)
    np.testing.assert_array_equal(margins[list(UNITS)] > 0, get_outcome(year, UNITS))
    for state in ("ME", "NE"):
        districts = [district for district in DISTRICTS if district.startswith(state)]
        assert margins[districts].mean() == pytest.approx(margins[state], abs=1.5)


def test_margins_exclude_forecast_year(tmp_path, monkeypatch):
    before = {year: polls.last_margins(year, UNITS) for year in (2020, 2024)}
    pd.read_csv(FACTS_DIRECTORY / "margins.csv").assign(**{"2020": 0}).to_csv(tmp_path / "margins.csv", index=False)
    monkeypatch.setattr(polls, "FACTS_DIRECTORY", tmp_path)
    assert [polls.last_margins(year, UNITS).equals(old) for year, old in before.items()] == [True, False]


@pytest.mark.mirror
@pytest.mark.parametrize("year", YEARS)
def test_margins_match_mirrored_results(year):
    """Sources differ by a few tenths of a point, depending on whether they count write-in votes."""
    votes = pd.read_csv(downloads.fetch_file("presidential_election_results_by_state.csv")).query("year == @year")
    lead, margins = votes["dem_votes"] - votes["rep_votes"], polls.last_margins(year + 4, UNITS)
    np.testing.assert_allclose(margins[votes["state_name"].map(CODES)], 100 * lead / votes["total_votes"], atol=0.5)
    assert margins["US"] == pytest.approx(100 * lead.sum() / votes["total_votes"].sum(), abs=0.1)


def test_2012_margins_come_from_packaged_shares():
    margins = polls.last_margins(2016, UNITS)
    np.testing.assert_array_equal(margins[["PA", "IA", "NC"]] > 0, [True, True, False])
    assert margins["US"] == pytest.approx(2.5, abs=1.5)
