"""The gap and the chain-length effect under a transverse field

A quantum annealer has a transverse field as well as thermal fluctuations. The first column of results is the thermal
emulator. The second adds a field that starts at the chain strength and falls to zero. It is a classical
path-integral simulation, and not quantum hardware.

The gap is FiveThirtyEight's probability minus the neutral network's. "Within bounds" is a control that clips each
pair's target to its Fréchet bounds. The chain-length effect is the RMSE with 1x chains minus that with 2x or 3x,
whichever difference is less significant. An asterisk marks an effect two standard errors above zero, which is the
scorecard's test. Each ± is a standard error.

No setting was calibrated with a field. The election's step was chosen for the thermal emulator's training error, and
the large step and the anneal of the chain rows were calibrated on the 5-node rows of Table 1.
"""

from pathlib import Path

import pandas as pd

from replication.exhibits.kit.exhibit import Numbers
from replication.exhibits.kit.results import ResultDirectory, select_part, stack_parts
from replication.exhibits.kit.tables import format_with_errors

_TARGETS = {"paper": "equation 7 as printed", "clipped": "equation 7 within bounds"}


def numbers(results: Path) -> Numbers:
    study = ResultDirectory(results / "transverse")
    chains = study.table("chains")
    effects = chains[chains["claim"].str.startswith("chain.order.")]
    effects = effects.assign(nodes=effects["claim"].str.removeprefix("chain.order.").astype(int))
    return study.numbers(stack_parts(gaps=study.table("gaps"), effects=effects))


def cells(table: pd.DataFrame) -> pd.DataFrame:
    columns = {}
    for field, rows in table.groupby("field"):
        gaps, effects = select_part(rows, "gaps"), select_part(rows, "effects")
        measures = [f"Gap in points, {_TARGETS[targets]}" for targets in gaps["targets"]]
        measures += [f"Chain-length effect, {row.nodes:g} nodes, step {row.step:g}" for row in effects.itertuples()]
        rounded_sizes = effects["ours"].round(3) + 0.0  # adding 0.0 converts −0.0 to 0.0
        sizes = format_with_errors(rounded_sizes, effects["stderr"], 3)
        marked_sizes = [f"{size} *" if holds else size for size, holds in zip(sizes, effects["holds"], strict=True)]
        values = format_with_errors(gaps["gap"], gaps["stderr"], 1) + marked_sizes
        columns[f"Field {field:g}" if field else "Thermal"] = pd.Series(values, measures)
    return pd.DataFrame(columns).reset_index(names="Measure")
