"""Conversion of a recording in which 1 is a Republican win to one in which 1 is a Democratic win."""

from dataclasses import replace

import numpy as np

from replication.boltzmann.recording import Recording
from replication.election.context import RunContext


def convert_to_democratic_coding(recording: Recording) -> Recording:
    """Return a run's recording with its samples, targets and parameters in the Democratic party coding."""
    context = RunContext.from_plan(recording.plan)
    if context.election.party_coding == "democratic":
        return recording
    election = context.election.model_copy(update={"party_coding": "democratic"})
    plan = replace(
        recording.plan,
        targets=complement_moments(recording.plan.targets),
        context=context.model_copy(update={"election": election}).to_json(),
    )
    unit_mask = np.packbits(np.ones(len(plan.units), np.uint8))
    samples = recording.samples[:, :, ::-1] ^ unit_mask  # complementing reverses the sort order of the reads
    return replace(recording, plan=plan, samples=samples, parameters=complement_parameters(recording.parameters))


def complement_moments(moments: np.ndarray) -> np.ndarray:
    """Return the moments of 1 − s from those of s; both have shape (..., unit, unit)."""
    means = moments.diagonal(axis1=-2, axis2=-1)
    return 1 - means[..., None] - means[..., None, :] + moments


def complement_parameters(parameters: np.ndarray) -> np.ndarray:
    """Return the parameters of the distribution of 1 − s: the same couplings, and biases −b_i − Σ_j W_ij."""
    return np.where(np.eye(parameters.shape[-1], dtype=bool), -parameters.sum(axis=-1, keepdims=True), parameters)
