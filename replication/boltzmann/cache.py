"""Reuse of a stored recording in place of sampling."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from replication.boltzmann.plan import Plan
from replication.boltzmann.recording import Recording
from replication.boltzmann.runner import run_plan

_VERIFIED_ITERATION_COUNT = 10


def load_matching_recording(plan: Plan, path: Path) -> Recording | None:
    """Return the recording at `path` with `plan.context`, or None unless it exists and its plan is equivalent."""
    if not path.exists():
        return None
    recording = Recording.load(path)
    if not recording.plan.is_equivalent(plan):
        return None
    return replace(recording, plan=plan.update_protocol(steps=recording.plan.protocol.steps))


def verify_initial_iterations(recording: Recording, iteration_count: int = _VERIFIED_ITERATION_COUNT) -> bool:
    """Return whether the current sampler and update rule reproduce the start of `recording.history`."""
    history = run_plan(recording.plan.truncate(iteration_count)).history
    return np.allclose(history, recording.history[: len(history)], rtol=1e-4, atol=0)
