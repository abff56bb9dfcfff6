"""The input sources that a run can name."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import pandas as pd

from replication.election import fivethirtyeight, polls
from replication.election.settings import ElectionSettings, PollSettings
from replication.election.units import FACTS_DIRECTORY, UNIT_SETS
from replication.runtime.errors import InputError


@dataclass(frozen=True)
class Source:
    """An input source.

    Attributes
    ----------
    title
        The name that exhibit footers show.
    read
        Returns one row per date and unit: `date, unit`, and either the shares `dem, rep` in percent or their `margin`.
        An optional `probability` column holds the source's own win probabilities; for unit "US" they are the benchmark.
    list_repositories
        Returns the repositories in facts/downloads.txt from which `read` fetches files.
    """

    title: str
    read: Callable[[ElectionSettings, PollSettings], pd.DataFrame]
    list_repositories: Callable[[ElectionSettings], Sequence[str]] = lambda _: ()


def published_margins() -> pd.DataFrame:
    """Return `date, unit, margin` of FiveThirtyEight's polls-only forecast, on the original's eleven dates."""
    wide = pd.read_csv(FACTS_DIRECTORY / "published_margins.csv", comment="#")
    table = wide.melt(id_vars="unit", var_name="date", value_name="margin")
    return table.assign(date=pd.to_datetime(table["date"]))[["date", "unit", "margin"]]


def _read_poll_average(election: ElectionSettings, settings: PollSettings) -> pd.DataFrame:
    if election.last_day.year != 2016:
        raise InputError(f"the polls source covers 2016, but election.last_day is in {election.last_day.year}")
    days, units = pd.date_range(election.first_day, election.last_day), UNIT_SETS["districts"]
    return polls.average_polls(polls.load_2016_polls(), days, units, polls.last_margins(2016, units), settings)


def _read_fivethirtyeight(election: ElectionSettings, _: PollSettings) -> pd.DataFrame:
    if _needs_archive(election):
        return fivethirtyeight.load_forecasts(election.last_day.year, election.fivethirtyeight_model)
    return published_margins()


def _list_archive_repositories(election: ElectionSettings) -> list[str]:
    repository = fivethirtyeight.ARCHIVE_REPOSITORIES.get(election.last_day.year)
    return [repository] if repository and _needs_archive(election) else []


def _needs_archive(election: ElectionSettings) -> bool:
    """Return whether the run needs more than the published margins that the package ships."""
    has_all_dates = pd.to_datetime(election.days).isin(published_margins()["date"]).all()
    return not has_all_dates or election.fivethirtyeight_model != "polls" or election.probabilities == "source"


SOURCES = {
    "polls": Source("our poll average", _read_poll_average),
    "fivethirtyeight": Source("FiveThirtyEight's daily forecast", _read_fivethirtyeight, _list_archive_repositories),
}
