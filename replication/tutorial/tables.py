"""Storage of the experiments' tables, and captions for them."""

from pathlib import Path

import pandas as pd

from replication.runtime.files import read_json, write_atomically, write_csv, write_json

DECIMALS = 12
"""Further digits are rounding error, which depends on the CPU."""
_SETTINGS = "settings.json"


def save_tables(tables: dict[str, pd.DataFrame], settings: dict[str, object], results: Path) -> None:
    with write_atomically(results) as temporary_directory:
        write_json(settings, temporary_directory / _SETTINGS)
        for name, table in tables.items():
            floats = (
                table.select_dtypes(float).drop(columns="ridge", errors="ignore").round(DECIMALS) + 0.0
            )  # Adding zero turns -0 into 0.
            write_csv(table.assign(**floats), temporary_directory / f"{name}.csv")


def describe_provenance(results: Path, *, swept: bool = False, repeated: str | None = None) -> str:
    """The circuit behind the saved tables. A sweep varies L and t; `repeated` names what was resampled."""
    settings = read_json(results / _SETTINGS)
    layers = "" if swept else f", L = {settings['uploads']}, t = {settings['time']:g}"
    draws = f", with {settings['repeats']} draws of {repeated}" if repeated else ""
    return f"Simulated statevectors, N = {settings['n_qubits']} qubits{layers}{draws}."


def format_sweep_title(rows: pd.DataFrame) -> str:
    """A heading for rows of a sweep that share their scrambling."""
    return f"{rows.scrambling.iloc[0].capitalize()} scrambling, t = {rows.time.iloc[0]:g}"
