"""Regression check of a scorecard against the verdicts and values of the default parameters.

`expected.csv` summarises each claim over several seeds. For a claim that every seed reproduces, only the verdict is
checked. Any other claim must also stay near its mean over the seeds, so a change in either direction is detected.
"""

from pathlib import Path

import numpy as np
import pandas as pd

from replication.claims.finding import NOT_REPRODUCED, REPRODUCED

EXPECTED_PATH = Path(__file__).with_name("expected.csv")
MARGINAL = "marginal"
_TOLERANCE_DEVIATIONS = 6
"""Tolerance in standard deviations. It is wide because few seeds estimate them and about 100 rows are checked."""


def build_expected_table(scorecards: pd.DataFrame) -> pd.DataFrame:
    """Return the columns `claim, run, verdict, ours, allowed` from the scorecards of several seeds."""
    groups = scorecards.groupby(["claim", "run"], sort=False)
    table = groups.agg(ours=("ours", "mean"), spread=("ours", "std"), stderr=("stderr", "mean"))
    verdicts = groups["verdict"].agg(lambda values: values.iloc[0] if values.nunique() == 1 else MARGINAL)
    table.insert(0, "verdict", verdicts)
    # A count, or a mode in whole points, has no standard error, and may differ by 1.
    allowed = _TOLERANCE_DEVIATIONS * np.maximum(table.pop("spread").fillna(0), table["stderr"].fillna(0))
    min_tolerance = np.where(table.pop("stderr").isna(), 1.0, 0.002)
    return table.assign(allowed=np.maximum(allowed, min_tolerance)).reset_index()


def find_regressions(scorecard: pd.DataFrame, expected: pd.DataFrame) -> list[str]:
    """Describe each missing or changed claim. Runs that are not in `expected` are ignored."""
    has_run = expected["run"].isin(scorecard["run"])
    regressions = [f"the run {run} is missing" for run in expected.loc[~has_run, "run"].unique()]
    merged = expected[has_run].merge(scorecard, how="left", on=["claim", "run"], suffixes=("_expected", ""))
    for row in merged.itertuples():
        name = f"{row.claim} ({row.run})"
        if row.verdict not in (REPRODUCED, NOT_REPRODUCED):
            regressions.append(f"{name} is missing")
        elif row.verdict_expected not in (row.verdict, MARGINAL):
            regressions.append(f"{name} was {row.verdict_expected}, and is now {row.verdict} at {row.ours:.4g}")
        elif row.verdict_expected != REPRODUCED and not abs(row.ours - row.ours_expected) <= row.allowed:
            regressions.append(f"{name} is {row.ours:.4g}; expected {row.ours_expected:.4g} ± {row.allowed:.2g}")
    return regressions
