"""The national forecast with which a run is compared."""

from collections.abc import Sequence

import pandas as pd

from replication.election.polls import NATION

PUBLISHED_TITLE = "FiveThirtyEight's polls-only forecast"
PUBLISHED_BENCHMARK = {
    "2016-06-08": 0.664, "2016-06-22": 0.785, "2016-07-06": 0.775, "2016-07-20": 0.618,
    "2016-08-03": 0.732, "2016-08-17": 0.883, "2016-08-31": 0.738, "2016-09-14": 0.642,
    "2016-09-28": 0.579, "2016-10-12": 0.869, "2016-11-08": 0.714,
}  # fmt: skip
"""Clinton's win probability on the original's eleven dates. Credit: FiveThirtyEight and ABC News."""


def extract_benchmark(source: pd.DataFrame, dates: Sequence[str]) -> dict[str, float]:
    """Return the national win probability that the input table `source` holds for each of `dates`, if any."""
    if "probability" not in source:
        return {}
    national = source[source["unit"] == NATION].dropna(subset="probability")
    probabilities = dict(zip(national["date"].dt.strftime("%Y-%m-%d"), national["probability"], strict=True))
    return {date: probabilities[date] for date in dates if date in probabilities}
