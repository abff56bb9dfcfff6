"""Plan execution: one job per network, each with its own random stream."""

from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from itertools import islice

import numpy as np

from replication.boltzmann.model import BoltzmannMachine
from replication.boltzmann.moments import flatten
from replication.boltzmann.plan import Plan, TrainingProtocol
from replication.boltzmann.recording import Recording, pack_reads
from replication.boltzmann.training import Rule, build_centred_rule, build_spin_rule, plain_rule, random_machine, train
from replication.runtime.parallel import iterate_jobs
from replication.sampling.backends import Backend, open_backend
from replication.sampling.logical import LogicalSampler

_MAX_INTERPRETER_BOUND_UNITS = 12
"""Up to this size an iteration spends most of its time in Python, so threads contend for the interpreter lock."""
_MIN_ITERATIONS_FOR_PROCESSES = 10_000
"""Total iteration count that amortizes the start-up of worker processes."""
_MIN_GIBBS_ITERATIONS_FOR_PROCESSES = 30_000
"""The same for larger networks on the Gibbs sampler, whose iterations hold the interpreter lock for half the time."""


@dataclass(frozen=True, eq=False)
class NetworkJob:
    """The inputs of one network's training. `targets` and `iterations` have one entry per phase."""

    index: int
    units: tuple[str, ...]
    protocol: TrainingProtocol
    targets: np.ndarray
    iterations: np.ndarray


@dataclass(frozen=True, eq=False)
class NetworkResult:
    """One network's part of the `Recording` arrays of the same names."""

    history: np.ndarray
    samples: np.ndarray
    parameters: np.ndarray
    trace: np.ndarray


def run_plan(plan: Plan, label: str | None = None) -> Recording:
    """Train every network of a plan on its local sampler.

    Parameters
    ----------
    plan : Plan
        Targets, sampler and training settings.
    label : str, optional
        Title of a progress bar on standard error. By default none is shown.

    Returns
    -------
    Recording
        It does not depend on the number of workers.
    """
    return run_plans([plan], label)[0]


def run_plans(plans: Sequence[Plan], label: str | None = None) -> list[Recording]:
    """Return the recordings of `iterate_recordings` as a list."""
    return list(iterate_recordings(plans, label))


def iterate_recordings(plans: Sequence[Plan], label: str | None = None) -> Iterator[Recording]:
    """Run all `plans` in one worker pool, and yield each recording, in order, as soon as it is complete."""
    is_interpreter_bound = all(len(plan.units) <= _MAX_INTERPRETER_BOUND_UNITS for plan in plans)
    iteration_count = sum(plan.iterations.sum() for plan in plans)
    if len(plans) > 1 and is_interpreter_bound and iteration_count >= _MIN_ITERATIONS_FOR_PROCESSES:
        yield from iterate_jobs(run_plan, plans, label, processes=True)
        return
    backends = [open_backend(plan.protocol.sampler, len(plan.units), plan.protocol.chain_multiple) for plan in plans]
    jobs = [(job, backend) for plan, backend in zip(plans, backends, strict=True) for job in build_network_jobs(plan)]
    with closing(iterate_jobs(_train_on_backend, jobs, label, processes=_needs_processes(plans))) as results:
        for plan, backend in zip(plans, backends, strict=True):
            yield assemble_recording(plan, backend, list(islice(results, plan.network_count)))
        next(results, None)  # Exhaust the generator, so that it completes its progress bar.


def _needs_processes(plans: Sequence[Plan]) -> bool:
    """Other kinds of sampler may hold objects that cannot be copied to a process."""
    if not {plan.protocol.sampler.kind for plan in plans} <= {"gibbs", "emulator"}:
        return False
    iteration_count = sum(plan.iterations.sum() for plan in plans if plan.protocol.sampler.kind == "gibbs")
    return bool(iteration_count >= _MIN_GIBBS_ITERATIONS_FOR_PROCESSES)


def build_network_jobs(plan: Plan) -> list[NetworkJob]:
    phase_masks = (plan.networks == index for index in range(plan.network_count))
    return [
        NetworkJob(index, plan.units, plan.protocol, plan.targets[mask], plan.iterations[mask])
        for index, mask in enumerate(phase_masks)
    ]


def train_network(job: NetworkJob, sampler: LogicalSampler) -> NetworkResult:
    """Train one network through all its phases, with samples from `sampler`."""
    protocol = job.protocol
    rng = np.random.default_rng([*protocol.seed, job.index])
    machine = _initialize_machine(job, rng)
    history, samples, trace = [], [], []
    for target, iteration_count in zip(job.targets, job.iterations.tolist(), strict=True):
        iterations = train(machine, target, _build_rule(protocol, target), sampler, protocol.reads, rng)
        for index, iteration in enumerate(islice(iterations, iteration_count)):
            history.append((iteration.error, iteration.draw.broken, iteration.draw.clipped))
            if index >= iteration_count - protocol.kept:
                samples.append(pack_reads(iteration.bits))
            if protocol.trace:
                trace.append(iteration.moments)
        machine = iteration.machine
    return NetworkResult(
        np.array(history, np.float32),
        np.reshape(samples, (len(job.targets), protocol.kept, protocol.reads, -1)),
        machine.parameters,
        flatten(np.array(trace, np.float32).reshape(-1, *machine.parameters.shape)),
    )


def assemble_recording(plan: Plan, backend: Backend, results: Sequence[NetworkResult]) -> Recording:
    return Recording(
        plan,
        backend.name,
        backend.hardware,
        None if backend.chains is None else [list(chain) for chain in backend.chains],
        np.concatenate([result.history for result in results]),
        np.concatenate([result.samples for result in results]),
        np.stack([result.parameters for result in results]),
        np.concatenate([result.trace for result in results]),
    )


def _train_on_backend(job_and_backend: tuple[NetworkJob, Backend]) -> NetworkResult:
    job, backend = job_and_backend
    return train_network(job, backend.make(job.index))


def _initialize_machine(job: NetworkJob, rng: np.random.Generator) -> BoltzmannMachine:
    machine = random_machine(job.units, job.protocol.initial_deviation, rng)
    if job.protocol.rule != "centred":
        return machine
    # Newton steps converge only locally, so the biases start at the independent model of the target.
    means = np.diag(job.targets[0]).clip(1e-5, 1 - 1e-5)
    return replace(machine, parameters=machine.parameters + np.diag(np.log(means / (1 - means))))


def _build_rule(protocol: TrainingProtocol, target: np.ndarray) -> Rule:
    if protocol.rule == "centred":
        return build_centred_rule(target, protocol.steps.centred)
    build_rule = plain_rule if protocol.rule == "plain" else build_spin_rule
    return build_rule(target, protocol.steps.bias, protocol.steps.coupling)
