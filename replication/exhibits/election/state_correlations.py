"""Table 2: the states most and least correlated with the result

On the last date, each read gives a 0 or 1 for every state and for the whole election. The table shows the absolute
Pearson correlation between the two, with its rank among all states in brackets. Large, close states rank first. A safe
state hardly varies, so its correlation is small.

The first ten rows are the original's two lists, in its order. The remaining rows are the states in the headline run's
top or bottom ten that the original does not list. Compare ranks and magnitudes separately: a method can select the
same states and give them very different coefficients. The published values apply only to 2016.
"""

from itertools import zip_longest
from pathlib import Path

import pandas as pd

from replication.claims.published import LEAST_CORRELATED, MOST_CORRELATED
from replication.exhibits.kit.exhibit import Numbers
from replication.exhibits.kit.results import ORIGINAL_YEAR, shown_run

ROLES = ("headline", "control")
_SAMPLER_HEADINGS = {"annealer emulator": "Emulator", "Gibbs sampler": "Gibbs"}


def numbers(results: Path) -> Numbers:
    tables, origins = [], []
    for role in ROLES:
        run = shown_run(results, role)
        table = run.table("states")[["unit", "name", "correlation", "correlation_stderr"]]
        table = table.sort_values("correlation", ascending=False, kind="stable", ignore_index=True)
        published = MOST_CORRELATED | LEAST_CORRELATED if run.about["year"] == ORIGINAL_YEAR else {}
        labels = {"role": role, "sampler": run.about["sampler"], "year": run.about["year"]}
        tables.append(table.assign(rank=table.index + 1, published=table["unit"].map(published), **labels))
        origins.append(run.about["origin"])
    return Numbers(pd.concat(tables, ignore_index=True), " ".join(origins))


def cells(table: pd.DataFrame) -> pd.DataFrame:
    runs = [table[table["role"] == role].set_index("unit") for role in ROLES]
    headline, year = runs[0], runs[0]["year"].iloc[0]
    samplers = [_SAMPLER_HEADINGS.get(run["sampler"].iloc[0], run["sampler"].iloc[0]) for run in runs]

    def format_rows(published: dict[str, float], ranked_units: pd.Index) -> list[list[str]]:
        published = published if year == ORIGINAL_YEAR else {}
        return [
            [headline.at[unit, "name"], f"{published[unit]:.3f}" if unit in published else "–"]
            + [_format_coefficient(run, unit) for run in runs]
            for unit in dict.fromkeys([*published, *ranked_units[:10]])
        ]

    halves = format_rows(MOST_CORRELATED, headline.index), format_rows(LEAST_CORRELATED, headline.index[::-1])
    rows = [most + least for most, least in zip_longest(*halves, fillvalue=[""] * (2 + len(runs)))]
    headings = [heading for half in ("Most", "Least") for heading in (f"{half}, {year}", "Published", *samplers)]
    return pd.DataFrame(rows, columns=headings)


def _format_coefficient(run: pd.DataFrame, unit: str) -> str:
    return f"{run.at[unit, 'correlation']:.3f} ({run.at[unit, 'rank']})" if unit in run.index else "–"
