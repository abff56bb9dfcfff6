"""Simulated annealing on any graph, with the arguments of Ocean's `SimulatedAnnealingSampler`."""

import logging
from collections.abc import Callable, Sequence
from time import perf_counter_ns
from typing import Any

import dimod
import numpy as np

from replication.runtime.errors import InputError
from replication.sampling import arguments
from replication.sampling.ising import Ising
from replication.sampling.kernels.dispatch import MIN_BATCH_READS, run_sweeps
from replication.sampling.kernels.weights import find_weakest_spins
from replication.sampling.sample_sets import IndexedModel

_SCHEDULE_TYPES = ("linear", "geometric", "custom")
_DEFAULT_SWEEP_COUNT = 1000
_PARAMETERS = (
    "beta_range",
    "num_reads",
    "num_sweeps",
    "num_sweeps_per_beta",
    "beta_schedule",
    "seed",
    "interrupt_function",
    "initial_states",
    "initial_states_generator",
    "randomize_order",
    "proposal_acceptance_criteria",
)


class SimulatedAnnealer(dimod.Sampler, dimod.Initialized):
    """A replacement for Ocean's `SimulatedAnnealingSampler`: the same dynamics and defaults, other random numbers.

    Examples
    --------
    >>> SimulatedAnnealer().sample_ising({"a": 1}, {"ab": -1}, num_reads=10, seed=0).first.energy.item()
    -2.0
    """

    @property
    def parameters(self) -> dict[str, list[str]]:
        """The keyword arguments of `sample`, each with the properties that concern it."""
        return {name: [] for name in _PARAMETERS} | {"beta_schedule_type": ["beta_schedule_options"]}

    @property
    def properties(self) -> dict[str, Any]:
        """The supported values of `beta_schedule_type`."""
        return {"beta_schedule_options": _SCHEDULE_TYPES}

    def sample(
        self,
        bqm: dimod.BQM,
        beta_range: Sequence[float] | None = None,
        num_reads: int | None = None,
        num_sweeps: int | None = None,
        num_sweeps_per_beta: int = 1,
        beta_schedule_type: str = "geometric",
        seed: int | np.random.Generator | None = None,
        interrupt_function: Callable[[], Any] | None = None,
        beta_schedule: Sequence[float] | np.ndarray | None = None,
        initial_states: Any = None,
        initial_states_generator: str = "random",
        randomize_order: bool = False,
        proposal_acceptance_criteria: str = "Metropolis",
        **kwargs: Any,
    ) -> dimod.SampleSet:
        """Anneal `bqm` once for each read.

        Parameters
        ----------
        beta_range
            The first and the last inverse temperature. By default they follow from the weights, by Ocean's rule.
        num_reads
            By default the number of `initial_states`, or 1.
        num_sweeps
            A multiple of `num_sweeps_per_beta`. By default 1,000, or what `beta_schedule` implies.
        beta_schedule_type
            "geometric" or "linear" spacing over `beta_range`, or "custom" for `beta_schedule`.
        seed
            An integer below 2**64, or a NumPy generator.
        interrupt_function
            Called after each read. If it returns true or raises an `Exception`, the reads so far are returned.
        beta_schedule : (step,) float
            Inverse temperatures. At an infinite one, a variable flips only if that lowers the energy.
        initial_states
            Samples in any form that dimod accepts.
        initial_states_generator
            How missing initial states are supplied: "random", "tile" or "none".
        randomize_order
            Pick each update's variable uniformly at random, in place of sorted order.
        proposal_acceptance_criteria
            "Metropolis" or "Gibbs".
        **kwargs
            Ignored, with dimod's `SamplerUnknownArgWarning`.

        Returns
        -------
        dimod.SampleSet
            One row for each read. `info` has `beta_range`, `beta_schedule_type` and `timing`.
        """
        start_time = perf_counter_ns()
        if kwargs:
            self.remove_unknown_kwargs(**kwargs)
        if interrupt_function and not callable(interrupt_function):
            raise arguments.ArgumentTypeError(f"`interrupt_function`: expected a callable, got {interrupt_function!r}")
        rule = str(proposal_acceptance_criteria).capitalize()
        arguments.validate_choice("proposal_acceptance_criteria", rule, ("Metropolis", "Gibbs"))
        arguments.validate_choice("beta_schedule_type", beta_schedule_type, _SCHEDULE_TYPES)
        read_count = None if num_reads is None else arguments.validate_read_count(num_reads, bqm.num_variables)

        labels = list(bqm.variables)
        order = arguments.sort_labels(labels)
        model, rng = IndexedModel(bqm, None if order == labels else order), _make_generator(seed)
        initial_spins = None
        if initial_states is not None or initial_states_generator != "random":
            initial_spins = arguments.parse_initial_spins(
                self, model.labels, initial_states, initial_states_generator, read_count, int(rng.integers(2**32))
            )
            read_count = initial_spins.shape[1]

        repeat_count = arguments.validate_integer("num_sweeps_per_beta", num_sweeps_per_beta, minimum=1)
        if beta_schedule_type == "custom":
            steps = _validate_custom_schedule(beta_schedule, beta_range, num_sweeps, repeat_count)
        elif beta_schedule is not None:
            raise InputError(f"`beta_schedule` requires `beta_schedule_type=custom`, got {beta_schedule_type!r}")
        else:
            beta_range = compute_default_beta_range(model.problem) if beta_range is None else beta_range
            steps = _interpolate_schedule(beta_schedule_type, beta_range, num_sweeps, repeat_count)
        betas = steps.repeat(repeat_count)

        def run_anneal(first: int, count: int) -> np.ndarray:
            start = None if initial_spins is None else initial_spins[:, first : first + count]
            dynamics = {"metropolis": rule == "Metropolis", "randomize_order": bool(randomize_order)}
            return run_sweeps(model.problem, betas, count, rng, start, **dynamics)

        sampling_time = perf_counter_ns()
        if interrupt_function:
            spins = _anneal_until_interrupted(run_anneal, read_count or 1, interrupt_function)
        else:
            spins = run_anneal(0, read_count or 1)
        postprocessing_time = perf_counter_ns()
        samples = model.build_sample_set(spins, {"beta_range": beta_range, "beta_schedule_type": beta_schedule_type})
        samples.info["timing"] = {
            "preprocessing_ns": sampling_time - start_time,
            "sampling_ns": postprocessing_time - sampling_time,
            "postprocessing_ns": perf_counter_ns() - postprocessing_time,
        }
        return samples


def compute_default_beta_range(problem: Ising) -> list[float]:
    """Apply Ocean's rule: at first every flip has probability 1/2 or more; at last the cheapest flips total 1/100.

    The cheapest flips are taken to be those of the spins that have the smallest nonzero weight.
    """
    max_field = problem.compute_max_field()
    if max_field == 0:
        return [0.1, 1.0]
    min_weight, weakest_count = find_weakest_spins(problem.biases, problem.heads, problem.tails, problem.couplings)
    return [float(np.log(2) / (2 * max_field)), float(np.log(100 * weakest_count) / (2 * min_weight))]


def _make_generator(seed: Any) -> np.random.Generator:
    """Reject sequences and huge integers, as Ocean does and NumPy does not."""
    is_state = seed is None or isinstance(seed, np.random.Generator | np.random.SeedSequence | np.random.BitGenerator)
    if not is_state and arguments.validate_integer("seed", seed, minimum=0) >= 2**64:
        raise InputError(f"`seed`: expected an integer below 2**64, got {seed}")
    return arguments.make_generator(seed)


def _validate_custom_schedule(schedule: Any, beta_range: Any, num_sweeps: int | None, repeat_count: int) -> np.ndarray:
    steps = arguments.validate_betas("beta_schedule", schedule, allow_infinite=True)
    sweep_count = arguments.validate_sweep_count(len(steps) * repeat_count)
    if num_sweeps not in (None, sweep_count):
        raise InputError(f"`num_sweeps`: `beta_schedule` implies {sweep_count} sweeps, got {num_sweeps!r}")
    if beta_range is not None and not np.array_equal(beta_range, steps[[0, -1]]):
        raise InputError(f"`beta_range`: `beta_schedule` runs from {steps[0]} to {steps[-1]}, got {beta_range!r}")
    return steps


def _interpolate_schedule(spacing: str, beta_range: Any, num_sweeps: int | None, repeat_count: int) -> np.ndarray:
    sweep_count = _DEFAULT_SWEEP_COUNT if num_sweeps is None else arguments.validate_sweep_count(num_sweeps)
    step_count, remainder = divmod(sweep_count, repeat_count)
    if remainder:
        raise InputError(
            f"`num_sweeps`: expected a multiple of `num_sweeps_per_beta={repeat_count}`, got {sweep_count}"
        )
    limits = arguments.validate_betas("beta_range", beta_range, allow_infinite=True)
    if len(limits) != 2:
        raise InputError(f"`beta_range`: expected the first and the last inverse temperature, got {beta_range!r}")
    if step_count <= 1:
        return limits[1:][:step_count]
    if spacing == "geometric" and not limits.all():
        raise InputError(f"`beta_range`: a geometric schedule needs values above 0, got {beta_range!r}")
    if np.inf in limits:
        return np.concatenate((limits[:1], np.full(step_count - 2, np.inf), limits[1:]))
    if spacing == "linear":
        return np.linspace(limits[0], limits[1], step_count)
    return np.exp(np.linspace(np.log(limits[0]), np.log(limits[1]), step_count))


def _anneal_until_interrupted(
    run_anneal: Callable[[int, int], np.ndarray], read_count: int, interrupt_function: Callable[[], Any]
) -> np.ndarray:
    """Anneal in batches, and call `interrupt_function` once for each read, as Ocean does."""
    batches: list[np.ndarray] = []
    for first in range(0, read_count, MIN_BATCH_READS):
        batch = run_anneal(first, min(MIN_BATCH_READS, read_count - first))
        for read in range(batch.shape[1]):
            try:
                should_stop = bool(interrupt_function())
            except Exception as error:
                logging.getLogger(__name__).warning("`interrupt_function` raised %r; sampling stopped", error)
                should_stop = True
            if should_stop:
                return np.hstack([*batches, batch[:, : read + 1]])
        batches.append(batch)
    return np.hstack(batches)
