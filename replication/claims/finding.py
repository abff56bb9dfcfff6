"""One row of the scorecard."""

from dataclasses import dataclass
from math import nan

import pandas as pd

from replication.claims.statements import format_statement

COLUMNS = ["claim", "run", "sampler", "published", "ours", "stderr", "tolerance", "calibrated", "verdict"]
EXPLANATORY_COLUMNS = ["null", "statement"]
REPRODUCED, NOT_REPRODUCED = "reproduced", "not reproduced"


@dataclass(frozen=True)
class Finding:
    claim: str
    published: float | str
    """The published number, or a paraphrase of a qualitative claim."""
    ours: float
    tolerance: str
    holds: bool
    stderr: float = nan
    calibrated: bool = False
    """Whether a setting was calibrated on the published value."""
    null: float = nan
    """The value of a null model, where one scores well."""


def build_scorecard(findings: list[Finding], run: str, sampler: str) -> pd.DataFrame:
    records = [
        vars(finding)
        | {"ours": float(finding.ours), "stderr": float(finding.stderr), "run": run, "sampler": sampler}
        | {"verdict": REPRODUCED if finding.holds else NOT_REPRODUCED, "statement": format_statement(finding.claim)}
        for finding in findings
    ]
    return pd.DataFrame(records, columns=COLUMNS + EXPLANATORY_COLUMNS)
