"""The chain-length study of section 3.1: small machines trained on random targets, at several chain lengths."""

from collections.abc import Iterable
from typing import Annotated, Literal, Self

import numpy as np
import pandas as pd
from pydantic import Field, NonNegativeFloat, PositiveFloat, PositiveInt, model_validator

from replication.boltzmann.feasibility import least_rmse
from replication.boltzmann.moments import flatten, get_pair_indices
from replication.boltzmann.plan import Plan, Reads, Steps, TrainingProtocol
from replication.boltzmann.recording import Recording
from replication.runtime.settings import Settings
from replication.sampling.settings import SamplerSettings

PILOT_STEP = 0.5
"""Step of the pilot that measures β."""
STABLE_EFFECTIVE_STEP = 1.0
"""Step × β of a run that follows a pilot. Exact training is unstable from about 3 at 5 nodes and 1.5 at 9."""


class ChainSettings(Settings):
    """The `chains` section of params.yaml."""

    sampler: str
    nodes: Annotated[tuple[Annotated[int, Field(ge=2, le=12)], ...], Field(min_length=1)]
    multiples: Annotated[tuple[Annotated[int, Field(ge=1, le=4)], ...], Field(min_length=2)]
    targets: Annotated[int, Field(ge=2)]
    iterations: PositiveInt
    kept_iterations: PositiveInt
    reads: Reads
    rule: Literal["plain", "spin"]
    step: PositiveFloat
    """Learning step on a local sampler."""
    qpu_step: PositiveFloat | Literal["pilot"] = PILOT_STEP
    """Learning step on a remote sampler. "pilot" derives each cell's step from the β that its pilot measured."""
    initial_deviation: NonNegativeFloat

    @model_validator(mode="after")
    def _check_kept_iterations(self) -> Self:
        if self.kept_iterations > self.iterations:
            raise ValueError(f"kept_iterations={self.kept_iterations} is more than iterations={self.iterations}")
        return self


def random_target(nodes: int, rng: np.random.Generator) -> np.ndarray:
    """Draw a target of section 3.1: ⟨s_i⟩ = h_i and ⟨s_i s_j⟩ = c_ij h_i h_j, with h and c uniform on (0, 1).

    Parameters
    ----------
    nodes : int
        Number of units.
    rng : numpy.random.Generator
        Random stream.

    Returns
    -------
    ndarray, shape (nodes, nodes)
        Target moments, which are usually infeasible.
    """
    means, (heads, tails) = rng.random(nodes), get_pair_indices(nodes)
    target = np.diag(means)
    target[heads, tails] = target[tails, heads] = rng.random(len(heads)) * means[heads] * means[tails]
    return target


def draw_chain_targets(nodes: int, target_count: int, seed: int) -> np.ndarray:
    """Return the (target, unit, unit) targets of one size. A larger `target_count` extends the same sequence."""
    rng = np.random.default_rng([seed, nodes])
    return np.array([random_target(nodes, rng) for _ in range(target_count)])


def build_chain_plans(settings: ChainSettings, sampler: SamplerSettings, seed: int) -> dict[str, Plan]:
    """Return a plan for each size and chain multiple, with a network per target. Cells of one size share targets."""
    step, effective_step = settings.qpu_step if sampler.remote else settings.step, None
    if step == "pilot":
        # The spin rule's update of the 0/1 weights is 16 times that of the plain rule.
        scale = 1 if settings.rule == "plain" else 1 / 16
        step, effective_step = scale * PILOT_STEP, scale * STABLE_EFFECTIVE_STEP
    plans = {}
    for nodes in settings.nodes:
        units = tuple(map(str, range(1, nodes + 1)))
        targets = draw_chain_targets(nodes, settings.targets, seed)
        networks, iterations = np.arange(len(targets)), np.full(len(targets), settings.iterations)
        for multiple in settings.multiples:
            protocol = TrainingProtocol(
                sampler=sampler,
                steps=Steps(bias=step, coupling=step),
                rule=settings.rule,
                reads=settings.reads,
                kept=settings.kept_iterations,
                initial_deviation=settings.initial_deviation,
                seed=(seed, nodes, multiple),
                chain_multiple=multiple,
                trace=True,
                effective_step=effective_step,
            )
            plans[f"chains-{nodes}x{multiple}"] = Plan(units, protocol, networks, iterations, targets, {})
    return plans


def compute_chain_scores(recordings: Iterable[Recording]) -> pd.DataFrame:
    """Return the errors over the kept iterations, with a row for each cell and target.

    `rmse` pools all moments, and `least_rmse` is its minimum over all distributions. `moment_rmse` and
    `moment_spread` are the mean and the standard deviation of the per-moment RMSE.
    """
    tables = []
    for recording in recordings:
        plan = recording.plan
        errors = _reshape_traces(recording)[:, -plan.protocol.kept :] - flatten(plan.targets)[:, None]
        moment_rmse = np.sqrt(np.square(errors).mean(axis=1))
        columns = {
            "nodes": len(plan.units),
            "multiple": plan.protocol.chain_multiple,
            "qubits": sum(len(chain) for chain in recording.embedding or []) or len(plan.units),
            "target": np.arange(len(errors)),
            "rmse": np.sqrt(np.square(errors).mean(axis=(1, 2))),
            "moment_rmse": moment_rmse.mean(axis=1),
            "moment_spread": moment_rmse.std(axis=1, ddof=1),
            "least_rmse": [least_rmse(target) for target in plan.targets],
        }
        tables.append(pd.DataFrame(columns))
    return pd.concat(tables, ignore_index=True)


def tabulate_moment_trace(recording: Recording, target_index: int) -> pd.DataFrame:
    """Return one network's sampled and target moments, with a row for each iteration and moment."""
    trace = _reshape_traces(recording)[target_index]
    heads, tails = get_pair_indices(len(recording.plan.units), diagonal=True)
    iteration, moment = np.indices(trace.shape).reshape(2, -1)
    columns = {
        "multiple": recording.plan.protocol.chain_multiple,
        "i": heads[moment] + 1,
        "j": tails[moment] + 1,
        "iteration": iteration + 1,
        "model": trace.ravel(),
        "target": flatten(recording.plan.targets[target_index])[moment],
    }
    return pd.DataFrame(columns)


def _reshape_traces(recording: Recording) -> np.ndarray:
    """Return `recording.trace` with shape (target, iteration, moment)."""
    return recording.trace.reshape(len(recording.plan.targets), recording.plan.iterations[0], -1)
