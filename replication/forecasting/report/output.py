"""The output files of a forecast."""

from collections.abc import Sequence
from pathlib import Path

from replication.forecasting.core.result import Forecast
from replication.forecasting.report.html import render_report
from replication.runtime.output import check_output, write_output_directory
from replication.tables import write_table

OUTPUT_FILES = ("forecast.csv", "states.csv", "simulations.npz", "report.html")


def check_output_directory(directory: Path, input_paths: Sequence[Path]) -> None:
    """Raise InputError if saving to `directory` would replace an input, or any file but an earlier forecast's."""
    check_output(directory, "forecast", OUTPUT_FILES, input_paths)


def save(result: Forecast, directory: str | Path) -> None:
    """Write forecast.csv, states.csv, simulations.npz and report.html. A failure leaves existing files intact.

    Parameters
    ----------
    result : Forecast
    directory : str or Path
        The output directory. It is created if necessary.

    Raises
    ------
    InputError
        If an output would replace an input, or a file that an earlier forecast did not write.
    """
    check_output_directory(Path(directory), result.problem.source_paths)
    with write_output_directory(Path(directory), "forecast") as staging:
        write_table(result.national.round(6), staging / "forecast.csv")
        write_table(result.states.drop(columns="fitted").round(6), staging / "states.csv")
        result.simulations.recording.save(staging / "simulations.npz")
        (staging / "report.html").write_text(render_report(result), encoding="utf-8", newline="\n")
