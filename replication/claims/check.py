"""The scorecard as `replication check` prints it."""

from pathlib import Path

import pandas as pd

from replication.claims.expected import EXPECTED_PATH, find_regressions
from replication.claims.finding import COLUMNS, REPRODUCED
from replication.runtime.errors import InputError

SCORECARD_PATH = Path("paper/scorecard.csv")


def check_build(path: Path = SCORECARD_PATH) -> bool:
    """Print the scorecard and any regressions. Return True if there are none."""
    if not path.is_file():
        raise InputError(f"{path} not found: run `dvc repro` in the project directory first")
    try:
        scorecard = pd.read_csv(path, usecols=COLUMNS, dtype={"ours": float, "stderr": float})
    except ValueError:
        raise InputError(f"{path} is corrupt: run `dvc repro` to regenerate it") from None
    for (run, sampler), table in scorecard.groupby(["run", "sampler"], sort=False):
        reproduced_count = (table["verdict"] == REPRODUCED).sum()
        print(f"\n{run}: {sampler}. {reproduced_count} of {len(table)} claims reproduced.\n")
        print(_format_table(table).to_markdown(index=False, tablefmt="simple", disable_numparse=True))
    print("\n* A setting was calibrated on this value, so it is not a prediction.")
    if not Path("results").is_dir():
        print("No results directory: this is the committed scorecard. `make repro` recomputes it.")
    regressions = find_regressions(scorecard, pd.read_csv(EXPECTED_PATH))
    for regression in regressions:
        print(f"REGRESSION: {regression}")
    print(f"{len(regressions)} regressions from the results of the default parameters.")
    return not regressions


def _format_table(table: pd.DataFrame) -> pd.DataFrame:
    stderr_labels = table["stderr"].map(lambda stderr: "" if pd.isna(stderr) else f" ± {stderr:.1g}")
    columns = {
        "claim": table["claim"],
        "verdict": table["verdict"] + table["calibrated"].map({True: "*", False: ""}),
        "ours": table["ours"].map("{:.4g}".format) + stderr_labels,
        "published": table["published"],
    }
    return pd.DataFrame(columns)
