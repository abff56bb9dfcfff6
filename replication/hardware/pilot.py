"""The pilot: the start of a plan's first network, which tests a solver and measures its β at low cost."""

from bisect import bisect_right
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from replication.boltzmann.plan import Plan, Steps
from replication.boltzmann.recording import Recording
from replication.boltzmann.temperature import BetaEstimate
from replication.hardware.store import has_same_problems, require_checkout
from replication.runtime.errors import InputError

PILOT_SECONDS = 30.0
UNTIMED_PROBLEM_SECONDS = 0.3
"""Time allowed per problem if the solver gives no estimate: about 1,000 reads on a QPU."""
_USABLE_FRACTION = 0.9  # Reported times differ slightly from estimates.


def choose_pilot_iterations(plan: Plan, estimate_seconds: Callable[[Plan], float], seconds: float) -> int:
    """Return the largest number of initial iterations of `plan` that fit in `seconds`."""
    available = _USABLE_FRACTION * seconds
    candidates = range(1, plan.iterations[0] + 1)
    iteration_count = bisect_right(candidates, available, key=lambda count: estimate_seconds(plan.truncate(count)))
    if not iteration_count:
        raise InputError(
            f"a pilot of one iteration takes {estimate_seconds(plan.truncate(1)):,.2f} s of QPU time, and "
            f"{available:,.2f} s are available; lower reads, gauges or shim_rounds, or raise qpu_budget_seconds "
            f"if it is below {PILOT_SECONDS:g}"
        )
    return iteration_count


def attach_beta(recording: Recording, estimate: BetaEstimate) -> Recording:
    """Mark `recording` as a pilot's, and store `estimate` in its context unless the weights gave no information."""
    context = {"pilot": True} | (estimate._asdict() if estimate.stderr < float("inf") else {})
    return replace(recording, plan=replace(recording.plan, context=context))


def get_beta(pilot: Recording) -> BetaEstimate | None:
    context = pilot.plan.context
    return BetaEstimate(context["beta"], context["stderr"]) if "beta" in context else None


def derive_steps(plan: Plan, effective_step: float, pilot_path: Path) -> Steps:
    """Return the steps that give `effective_step` at the β measured by the pilot of `plan`."""
    require_checkout(pilot_path)
    pilot = Recording.load(pilot_path) if pilot_path.exists() else None
    matches = pilot and has_same_problems(pilot.plan, plan.truncate(pilot.plan.iterations[0]))
    estimate = get_beta(pilot) if pilot and matches else None
    if estimate is None:
        raise InputError(
            f"chains.qpu_step is 'pilot', and {pilot_path} has no measurement of β with these parameters. "
            "Collect with `pilot` first, or set chains.qpu_step to a number"
        )
    step = estimate.choose_step(effective_step)
    return Steps(bias=step, coupling=step)
