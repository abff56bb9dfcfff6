"""Table 1: training error by chain length

Each cell trains fully connected machines on random targets, and measures the error of all first and second moments over
the last ten iterations. "2x" embeds a machine of twice the units and merges its chains in pairs, and "3x" merges them
in triples. That makes the chains much more than two and three times as long, as the qubit counts show.

The original does not define its ±, so we give two readings. *By target* is the root-mean-square error (RMSE) of all
moments together, with its standard deviation over our random targets. *By moment* gives each moment its own RMSE, and
shows their mean and their standard deviation within one machine, both averaged over the targets. The last column counts
our single targets whose RMSE is below the published value.

One device and one step serve every cell. They were calibrated on the published 5-node rows, so only the 9-node rows
test a prediction.
"""

from pathlib import Path

import pandas as pd

from replication.exhibits.kit.exhibit import Numbers
from replication.exhibits.kit.results import ResultDirectory, load_chain_cells
from replication.exhibits.kit.tables import format_with_errors


def numbers(results: Path) -> Numbers:
    return ResultDirectory(results).numbers(load_chain_cells(results))


def cells(table: pd.DataFrame) -> pd.DataFrame:
    ranks = [f"{row.below} of {row.targets}" if pd.notna(row.published) else "–" for row in table.itertuples()]
    columns = {
        "Nodes": table["nodes"],
        "Chains": table["multiple"].map("{}x".format),
        "Qubits": table["qubits"],
        "Published": format_with_errors(table["published"], table["published_spread"], 3),
        "Ours, by target": format_with_errors(table["rmse"], table["deviation"], 3),
        "Ours, by moment": format_with_errors(table["moment_rmse"], table["moment_spread"], 3),
        "Targets below published": ranks,
    }
    return pd.DataFrame(columns)
