"""Reads saved results without importing the code that computed them, which keeps an exhibit's imports light."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import pandas as pd

from replication.claims.published import CHAIN_RMSE
from replication.exhibits.kit.exhibit import Numbers
from replication.runtime.files import read_json

ORIGINAL_YEAR = 2016
"""The election to which the original's published values apply."""


@dataclass(frozen=True)
class ResultDirectory:
    """A directory of CSV tables, with their provenance in `about.json`."""

    directory: Path

    @cached_property
    def about(self) -> dict[str, Any]:
        return read_json(self.directory / "about.json")

    @property
    def election_labels(self) -> dict[str, Any]:
        """An election run's `year`, `democrat` and `republican`, as columns for `DataFrame.assign`."""
        return {"year": self.about["year"], **self.about["nominees"]}

    def table(self, name: str) -> pd.DataFrame:
        """Read `name`.csv."""
        return pd.read_csv(self.directory / f"{name}.csv")

    def numbers(self, table: pd.DataFrame) -> Numbers:
        """Pair `table` with this directory's provenance."""
        return Numbers(table, self.about["origin"])


def shown_run(results: Path, role: str = "headline") -> ResultDirectory:
    """Return the election run that params.yaml names as `headline`, `control` or `alternative`."""
    return ResultDirectory(results / read_json(results / "index.json")[role])


def load_chain_cells(results: Path) -> pd.DataFrame:
    """Aggregate the chain study's scores by cell of Table 1, joined with the published values."""
    published_rows = [(*cell, *values) for cell, values in CHAIN_RMSE.items()]
    published = pd.DataFrame(published_rows, columns=["nodes", "multiple", "published", "published_spread"])
    scores = ResultDirectory(results).table("scores").merge(published, "left")
    scores["below"] = scores["rmse"] < scores["published"]
    cells = scores.groupby(["nodes", "multiple", "qubits"]).agg(
        targets=("rmse", "size"),
        rmse=("rmse", "mean"),
        deviation=("rmse", "std"),
        stderr=("rmse", "sem"),
        moment_rmse=("moment_rmse", "mean"),
        moment_spread=("moment_spread", "mean"),
        below=("below", "sum"),
    )
    return cells.reset_index().merge(published, "left")


def stack_parts(**parts: pd.DataFrame) -> pd.DataFrame:
    """Concatenate the tables of several panels. The first column, `part`, holds each row's keyword."""
    table = pd.concat([rows.assign(part=name) for name, rows in parts.items()], ignore_index=True)
    return table[["part", *table.columns.drop("part")]]


def select_part(table: pd.DataFrame, name: str) -> pd.DataFrame:
    """Return the rows that `stack_parts` received under the keyword `name`."""
    return table[table["part"] == name]
