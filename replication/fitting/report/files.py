"""The output files of a fit."""

from dataclasses import asdict
from pathlib import Path
from typing import Any

from replication.fitting.diagnostics import Diagnostics, diagnose
from replication.fitting.result import FitResult, tabulate_pairs
from replication.runtime.files import write_json
from replication.runtime.output import write_output_directory
from replication.tables import write_table

FILES = "model.npz", "couplings.csv", "moments.csv", "activity.csv", "triples.csv", "fit.png", "fit.json"


def write_results(result: FitResult, directory: Path | str) -> Diagnostics:
    """Write all the files of `replication fit` to `directory`, or on failure none of them.

    Only the files of an earlier fit are replaced. Returns `diagnose(result)`.
    """
    from replication.fitting.report.plot import save_plot  # Matplotlib is slow to import

    diagnostics = diagnose(result)
    moments = tabulate_pairs(result.target.units, target=result.target.moments, model=result.moments)
    with write_output_directory(Path(directory), "fit") as staging_directory:
        result.machine.save(staging_directory / "model.npz")
        write_table(result.couplings.round(9), staging_directory / "couplings.csv")
        write_table(moments.round(9), staging_directory / "moments.csv")
        write_table(diagnostics.activity.round(9), staging_directory / "activity.csv")
        write_table(diagnostics.triples.round(9), staging_directory / "triples.csv")
        save_plot(result, diagnostics, staging_directory / "fit.png")
        write_json(_build_summary(result, diagnostics), staging_directory / "fit.json")
    return diagnostics


def _build_summary(result: FitResult, diagnostics: Diagnostics) -> dict[str, Any]:
    held_out, triple, measurement = None, diagnostics.worst_triple, result.measurement
    if result.held_out is not None:
        held_out = {name: round(value, 6) for name, value in asdict(result.held_out).items()}
    uses_default_sampler = result.method == "likelihood" and result.effective_beta is None
    return {
        "feasibility": result.target.verdict,
        "method": result.method,
        "l1_penalty": result.l1_penalty,
        "converged": result.converged,
        "shrunk": result.is_shrunk,
        "error": _round_significant(result.error),
        "stderr": _round_significant(measurement.stderr.max()),
        "tolerance": result.tolerance,
        "reads": measurement.read_count,
        "sweeps": result.sweeps,
        "mixed": measurement.failure_reason is None if uses_default_sampler else None,
        "hidden": result.machine.hidden,
        "activity_error": (
            _round_significant(diagnostics.total_variation_distance) if result.target.has_observations else None
        ),
        "triple_error": None if triple is None else _round_significant(abs(triple["model"] - triple["data"])),
        "held_out": held_out,
    }


def _round_significant(value: float) -> float:
    return float(f"{value:.6g}")
