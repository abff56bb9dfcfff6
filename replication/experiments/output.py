"""The files and the terminal summary of a sweep."""

import textwrap
from pathlib import Path
from typing import Any

import matplotlib.style
import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator

from replication.claims.finding import NOT_REPRODUCED, REPRODUCED
from replication.experiments.changes import describe_changes
from replication.experiments.sweep import Sweep
from replication.runtime.files import write_csv, write_json
from replication.runtime.output import write_output_directory
from replication.runtime.style import BLACK, BLUE, GREY, STYLE, VERMILION

FILE_NAMES = ("sweep.csv", "sweep.json", "sweep.png")
_COLUMN_COUNT = 4
_CELL_WIDTH, _CELL_HEIGHT, _LINE_HEIGHT = 2.8, 2.3, 0.19
_AXES_BOUNDS = (0.7, 0.55, 1.95, 1.1)
"""Left, bottom, width and height of a panel within its cell. All lengths are in inches."""
_TITLE_COLUMNS, _STATEMENT_COLUMNS = 140, 36
_MIN_LOG_RATIO = 30
"""Positive values that span at least this ratio get a logarithmic axis."""
_MAX_TICK_COUNT = 6
_PER_STATE_PREFIX = "correlation.value."
_NOT_SCORED = "not scored"
_MARKERS = {REPRODUCED: ("o", BLUE), NOT_REPRODUCED: ("X", VERMILION), _NOT_SCORED: ("s", GREY)}
_PUBLISHED_STYLE: dict[str, Any] = {"color": BLACK, "linestyle": "--", "linewidth": 1}
_BASELINE_STYLE: dict[str, Any] = {"color": "#f3dfa2", "linewidth": 7, "zorder": 0.8}


def save_sweep(sweep: Sweep, directory: Path) -> None:
    """Write `FILE_NAMES`: the table of claims, the definition with each value's recordings, and the plot."""
    table = sweep.tabulate_claims()
    recordings = {
        text: [path.relative_to(directory).as_posix() for path in evaluation.recording_paths]
        for text, evaluation in sweep.evaluations.items()
    }
    definition = {
        "key": sweep.key,
        "run": sweep.run,
        "values": list(sweep.values.values()),
        "baseline": sweep.baseline,
        "overrides": {key: change.new for key, change in sweep.overrides.items()},
        "recordings": recordings,
    }
    with write_output_directory(directory, "sweep") as staging_directory, matplotlib.style.context(["default", STYLE]):
        write_csv(table, staging_directory / "sweep.csv")
        write_json(definition, staging_directory / "sweep.json")
        _draw_sweep(sweep, table).savefig(staging_directory / "sweep.png", metadata={"Software": None})


def format_sweep(sweep: Sweep) -> str:
    """Return a text table with one row per claim and one column per value. Table 2's coefficients are omitted."""
    table = _sort_claims(sweep.tabulate_claims())
    table = table[~table["claim"].str.startswith(_PER_STATE_PREFIX)]
    errors = table["stderr"].map(lambda stderr: "" if pd.isna(stderr) else f" ± {stderr:.2g}")
    marks = np.where(table["verdict"] == NOT_REPRODUCED, " x", "")
    cells = table.assign(cell=table["ours"].round(14).map("{:.4g}".format) + errors + marks)
    grid = cells.pivot(index="claim", columns="value", values="cell")
    grid = grid.reindex(index=table["claim"].unique(), columns=table["value"].unique()).fillna("")
    baseline_values = set(table.loc[table["baseline"], "value"])
    grid.columns = [f"{value} (baseline)" if value in baseline_values else str(value) for value in grid.columns]
    text = grid.to_markdown(tablefmt="simple", disable_numparse=True)
    return f"{_describe_sweep(sweep)}\n\n{text}\n\nx: not reproduced."


def _describe_sweep(sweep: Sweep) -> str:
    origins = ", ".join(dict.fromkeys(evaluation.origin for evaluation in sweep.evaluations.values()))
    overrides = f" With {describe_changes(sweep.overrides)}." if sweep.overrides else ""
    return f"Sweep of {sweep.key}, run {sweep.run}: {origins}.{overrides}"


def _sort_claims(table: pd.DataFrame) -> pd.DataFrame:
    """Order the forecast's claims first and Table 2's coefficients last."""
    ranks = table["claim"].str.startswith(_PER_STATE_PREFIX).astype(int) - table["claim"].str.startswith("forecast.")
    return table.loc[ranks.sort_values(kind="stable").index]


def _draw_sweep(sweep: Sweep, table: pd.DataFrame) -> Figure:
    is_numeric = pd.api.types.is_numeric_dtype(table["value"])
    values = table["value"].unique()
    positions = {value: value if is_numeric else index for index, value in enumerate(values)}
    table = _sort_claims(table.assign(position=table["value"].map(positions)))
    baseline_positions = table.loc[table["baseline"], "position"].unique()

    # The layout is fixed, because a layout engine would triple the drawing time of some 35 panels.
    title_lines = textwrap.wrap(_describe_sweep(sweep), _TITLE_COLUMNS)
    header_height = _LINE_HEIGHT * (len(title_lines) + 2)
    row_count = -(-table["claim"].nunique() // _COLUMN_COUNT)
    width, height = _CELL_WIDTH * _COLUMN_COUNT, header_height + _CELL_HEIGHT * row_count
    figure = Figure(figsize=(width, height))
    left, bottom, axes_width, axes_height = _AXES_BOUNDS
    for index, (_, rows) in enumerate(table.groupby("claim", sort=False)):
        row, column = divmod(index, _COLUMN_COUNT)
        x, y = _CELL_WIDTH * column + left, _CELL_HEIGHT * (row_count - row - 1) + bottom
        axes = figure.add_axes((x / width, y / height, axes_width / width, axes_height / height))
        _draw_claim(axes, rows.sort_values("position"), connect=is_numeric)
        for position in baseline_positions:
            axes.axvline(position, **_BASELINE_STYLE)
        _format_value_axis(axes, positions, is_numeric=is_numeric)
        axes.set_xlabel(sweep.key, size=7.5, color=GREY, parse_math=False)

    figure.text(0.01, 1 - 0.1 / height, "\n".join(title_lines), size=10, va="top", parse_math=False)
    handles = [
        Line2D([], [], marker=marker, color=colour, linestyle="", label=verdict)
        for verdict, (marker, colour) in _MARKERS.items()
        if verdict in set(table["verdict"].fillna(_NOT_SCORED))
    ]
    handles += [
        Line2D([], [], marker="|", markersize=10, color=BLACK, linestyle="", label="± 1 standard error"),
        Line2D([], [], label="published", **_PUBLISHED_STYLE),
        Line2D([], [], label=f"baseline: {textwrap.shorten(sweep.baseline, 40)}", **_BASELINE_STYLE),
    ]
    figure.legend(handles=handles, loc=(0.01, 1 - header_height / height), ncols=len(handles))
    return figure


def _draw_claim(axes: Axes, rows: pd.DataFrame, *, connect: bool) -> None:
    if connect:
        axes.plot(rows["position"], rows["ours"], color=GREY, linewidth=0.8)
    for verdict, points in rows.groupby(rows["verdict"].fillna(_NOT_SCORED)):
        marker, colour = _MARKERS[verdict]
        axes.errorbar(points["position"], points["ours"], points["stderr"], fmt=marker, color=colour, markersize=5)
    for published in pd.to_numeric(rows["published"], errors="coerce").dropna().unique():
        axes.axhline(published, **_PUBLISHED_STYLE)
    statement = textwrap.fill(rows["statement"].iloc[0], _STATEMENT_COLUMNS, max_lines=3, placeholder=" …")
    axes.set_title(f"{rows['claim'].iloc[0]}\n{statement}", size=7.5, x=-0.15)
    axes.yaxis.set_major_locator(MaxNLocator(4, steps=(1, 2, 5, 10)))
    axes.margins(y=0.15)
    axes.ticklabel_format(axis="y", useOffset=False, scilimits=(-4, 5))


def _format_value_axis(axes: Axes, positions: dict[object, float], *, is_numeric: bool) -> None:
    ticks = list(positions.values())
    if not is_numeric:
        labels = [textwrap.fill(str(value), max(30 // len(ticks), 11), max_lines=2) for value in positions]
        axes.set_xticks(ticks, labels, size=7, rotation=30 if len(ticks) > 3 else 0, parse_math=False)
        axes.set_xlim(-0.5, len(ticks) - 0.5)
    elif min(ticks) > 0 and max(ticks) >= _MIN_LOG_RATIO * min(ticks):
        axes.set_xscale("log")
        axes.minorticks_off()
    else:
        axes.xaxis.set_major_locator(MaxNLocator(_MAX_TICK_COUNT - 1, integer=all(tick % 1 == 0 for tick in ticks)))
