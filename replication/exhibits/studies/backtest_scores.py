"""Back-tests on 2016 and 2020

The last forecast of each campaign is scored against the outcome; lower is better. Brier and Log score the 50 states
and DC. Electors is the ranked probability score of the electoral-vote distribution. Distance is the mean absolute
difference from FiveThirtyEight's national probability over the campaign, in points.

*Model* is the model of margins, given FiveThirtyEight's state probabilities, and *machine* is a Boltzmann machine
trained on it. Their state scores are therefore FiveThirtyEight's, as are those of independent states; they differ only
in the dependence between states. The rows *from margins* and *our poll average* compute their own state probabilities.
The model's correlation and scale were fitted to the forecasts of 2016, so its 2016 distance is not a test. Two
elections are weak evidence about any method.
"""

from pathlib import Path

import pandas as pd

from replication.exhibits.kit.exhibit import Numbers
from replication.exhibits.kit.results import ResultDirectory
from replication.exhibits.kit.tables import format_with_errors


def numbers(results: Path) -> Numbers:
    study = ResultDirectory(results / "backtest")
    return study.numbers(study.table("scores"))


def cells(table: pd.DataFrame) -> pd.DataFrame:
    table = table.assign(percent=100 * table["last_forecast"], percent_stderr=100 * table["last_forecast_stderr"])
    columns = {
        "Democrat (%)": ("percent", 1),
        "Brier": ("brier", 4),
        "Log": ("log_score", 3),
        "Electors": ("vote_score", 1),
        "Distance": ("distance", 1),
    }
    formatted = {
        title: format_with_errors(table[name], table[f"{name}_stderr"], digits)
        for title, (name, digits) in columns.items()
    }
    return pd.DataFrame({"Year": table["year"], "Method": table["method"]} | formatted)
