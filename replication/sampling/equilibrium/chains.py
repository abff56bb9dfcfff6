"""Heat-bath chains, for problems on which coupled chains coalesce."""

import numpy as np

from replication.sampling.equilibrium.monitor import iterate_chunks, set_stage
from replication.sampling.equilibrium.result import EquilibriumSamples
from replication.sampling.ising import Ising, sample_heat_bath
from replication.sampling.kernels.dispatch import MIN_BATCH_READS

_COALESCENCE_MULTIPLE = 3


def sample_by_chains(
    problem: Ising, quenched_states: np.ndarray, read_count: int, rng: np.random.Generator, effort: float
) -> EquilibriumSamples | None:
    """Return None unless the chains from all `quenched_states`, of shape (spins, states), coalesce."""
    set_stage("Testing heat-bath chains")
    max_sweeps = effort * max(128, len(problem.biases))
    if (coalescence_time := _estimate_coalescence_time(problem, quenched_states, rng, max_sweeps)) is None:
        return None
    set_stage("Running heat-bath chains")
    sweeps = _COALESCENCE_MULTIPLE * coalescence_time
    # Each coalescence time leaves a pair of chains apart with an estimated probability below 1 / states.
    error = float(quenched_states.shape[1]) ** -_COALESCENCE_MULTIPLE
    return EquilibriumSamples(run_chains(problem, np.ones(sweeps), read_count, rng), "chains", sweeps, error)


def run_chains(
    problem: Ising, betas: np.ndarray, read_count: int, rng: np.random.Generator, spins: np.ndarray | None = None
) -> np.ndarray:
    """`sample_heat_bath` in interruptible chunks. `betas` must not be empty."""
    for chunk in iterate_chunks(
        len(betas), estimate_sweep_nanoseconds(problem) * -(-read_count // MIN_BATCH_READS) / 2
    ):
        spins = sample_heat_bath(problem, betas[chunk], read_count, rng, spins)
    assert spins is not None
    return spins


def estimate_sweep_nanoseconds(problem: Ising) -> int:
    """Return the approximate cost of one single-precision sweep of 64 reads."""
    return 2 * len(problem.couplings) + 8 * len(problem.biases)


def _estimate_coalescence_time(
    problem: Ising, quenched_states: np.ndarray, rng: np.random.Generator, max_sweeps: float
) -> int | None:
    """Return the sweeps after which each chain equals one that started at random and shares its random numbers."""
    chains = [quenched_states, 2 * rng.integers(2, size=quenched_states.shape, dtype=np.int8) - 1]
    sweeps, distance = 0, quenched_states.size
    while sweeps < max_sweeps:
        betas, seed = np.ones(max(sweeps // 2, 4)), rng.integers(2**63)
        chains = [run_chains(problem, betas, spins.shape[1], np.random.default_rng(seed), spins) for spins in chains]
        sweeps, previous_distance, distance = sweeps + len(betas), distance, int(np.sum(chains[0] != chains[1]))
        if not distance:
            return sweeps
        if sweeps >= 40 and distance > 0.95 * previous_distance:
            break
    return None
