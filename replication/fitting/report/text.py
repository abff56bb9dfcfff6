"""The lines that describe a target and a result. Options appear as Python names in backticks."""

from collections.abc import Iterator

import numpy as np

from replication.fitting.diagnostics import Diagnostics
from replication.fitting.result import FitResult
from replication.fitting.target import Target
from replication.tables.column import format_cells


def describe_target(target: Target) -> Iterator[str]:
    feasibility = "feasible: the moments are those of observations" if target.has_observations else target.feasibility
    yield f"Feasibility: {feasibility}"
    yield f"Units: {len(target.units):,}"
    if target.observations is not None:
        yield f"Observations: {target.observations.counts.sum():,.10g}"
    yield from target.notes
    constant_units = [unit for unit, is_varying in zip(target.units, target.is_varying, strict=True) if not is_varying]
    for label, names in (("Constant units", constant_units), ("Columns left out", target.ignored)):
        if names:
            yield f"{label}: {format_cells(names, len(names))}"


def describe_result(result: FitResult, diagnostics: Diagnostics) -> Iterator[str]:
    yield result.verdict
    if not result.converged:
        yield _describe_failure(result)
        return
    if result.l1_penalty is not None:
        unit_count, edge_count = len(result.machine.units), np.count_nonzero(result.machine.weights) // 2
        pair_count = unit_count * (unit_count - 1) // 2
        yield f"Edges: {edge_count:,} of {pair_count:,} pairs, at an L1 penalty of {result.l1_penalty:g}"
    if result.stderr_omission_reason:
        yield f"Couplings have no standard errors: {result.stderr_omission_reason}"
    if result.target.has_observations:
        yield from _describe_diagnostics(result, diagnostics)


def _describe_diagnostics(result: FitResult, diagnostics: Diagnostics) -> Iterator[str]:
    yield (
        f"Number of active units: total variation distance {diagnostics.total_variation_distance:.1%} "
        f"(sampling noise alone gives about {diagnostics.expected_distance:.1%})"
    )
    if (triple := diagnostics.worst_triple) is not None:
        yield (
            f"Worst triple: {triple['i']!r}, {triple['j']!r} and {triple['k']!r} are all 1 with probability "
            f"{triple['model']:.3f} in the model and {triple['data']:.3f} in the data"
        )
    if (score := result.held_out) is None:
        yield "Held-out log-likelihood: none; " + (
            "a pseudo-likelihood fit of this size does not estimate log Z"
            if result.verification is None
            else "it needs 20 or more observations with integer counts, and an estimate of log Z"
        )
    else:
        yield (
            f"Held-out log-likelihood: {score.model:.3f} per observation, against {score.independent:.3f} for "
            f"independent units (gain {score.gain:+.3f} ± {score.stderr:.3f} on {score.observations:,} observations)"
        )
        if score.gain < -2 * score.stderr and result.l1_penalty is None and not result.machine.hidden:
            yield "Independent units predict better, so the machine is overfitted. Try `l1_penalty=auto`."
            return
    if diagnostics.has_misfit and result.method == "likelihood" and result.l1_penalty is None:
        hidden_count = min(max(4, 2 * result.machine.hidden), 64)
        yield f"The data have higher-order structure, which hidden units may learn. Try `hidden={hidden_count}`."


def _describe_failure(result: FitResult) -> str:
    if result.method == "pseudolikelihood":
        return "The optimiser stopped before it reached the maximum."
    if result.target.verdict == "infeasible":
        return "No distribution has these moments, so no model can match them."
    advice = "A larger `tolerance` is easier to meet."
    if result.target.has_observations:
        advice += " For the couplings alone, `method=pseudolikelihood` needs no sampling."
    if result.target.verdict == "not ruled out":
        advice = f"The moments may be infeasible in a way that the tests do not detect. {advice}"
    if result.measurement.failure_reason:
        return f"Equilibrium check failed: {result.measurement.failure_reason}. {advice}"
    if result.error <= result.tolerance:
        return f"The error is within two standard errors of the tolerance. {advice}"
    return advice
