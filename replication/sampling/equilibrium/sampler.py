"""Independent reads from p(s) ∝ exp(-E(s)), by the cheapest method whose checks pass."""

from collections.abc import Iterator

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from replication.sampling.equilibrium.chains import sample_by_chains
from replication.sampling.equilibrium.clusters import find_ferromagnet, sample_by_clusters
from replication.sampling.equilibrium.elimination import sample_by_elimination
from replication.sampling.equilibrium.enumeration import MAX_ENUMERATED_UNITS, ExactDistribution, enumerate_energies
from replication.sampling.equilibrium.modes import sample_quenched_states
from replication.sampling.equilibrium.monitor import iterate_chunks, monitor_sampling
from replication.sampling.equilibrium.result import METHODS, EquilibriumSamples, NotConverged
from replication.sampling.equilibrium.schemes import iterate_schemes
from replication.sampling.equilibrium.tempering import sample_by_tempering
from replication.sampling.ising import Ising

__all__ = ["EquilibriumSamples", "NotConverged", "estimate_log_partition", "sample_equilibrium"]

_MAX_FIELD = 1e9
"""Above this field, double precision cannot resolve the energy differences that tempering needs."""
_MAX_SPARSE_DEGREE = 16
"""Above this mean degree tempering is usually faster than cluster updates, and is tried first."""


def sample_equilibrium(
    problem: Ising,
    read_count: int,
    rng: np.random.Generator,
    hints: np.ndarray | None = None,
    effort: float = 1.0,
    *,
    time_limit: float | None = None,
    show_progress: bool = False,
) -> EquilibriumSamples:
    """Draw independent samples at β = 1.

    Parameters
    ----------
    problem : Ising
    read_count : int
    rng : Generator
    hints : ndarray of shape (spins, states), optional
        States that may lie in modes. They seed the mode search, and do not bias the samples.
    effort : float
        Scales the limits on work.
    time_limit : float, optional
        Seconds of wall time.
    show_progress : bool
        Whether to draw a progress bar on standard error, if that is a terminal and the call lasts over a second.

    Raises
    ------
    NotConverged
        If no method passes its checks within the limits.

    Examples
    --------
    >>> pair = Ising(np.array([0.5, 0.5]), np.array([0]), np.array([1]), np.array([-3.0]))
    >>> sample_equilibrium(pair, 100_000, np.random.default_rng(0)).spins.mean().round(2).item()
    -0.76
    """
    _validate_weights(problem)
    with monitor_sampling(time_limit, show_progress):
        return _select_and_sample(problem, read_count, rng, hints, effort)


def estimate_log_partition(
    problem: Ising, rng: np.random.Generator, hints: np.ndarray | None = None, effort: float = 1.0
) -> tuple[float, float]:
    """Return ln Σ exp(-E(s)) over all states, and its standard error. The arguments are as in `sample_equilibrium`."""
    _validate_weights(problem)
    total, variance = 0.0, 0.0
    for sites, component in _iterate_components(problem):
        if len(sites) <= MAX_ENUMERATED_UNITS:
            total += ExactDistribution.from_log_weights(-enumerate_energies(component)).log_partition
            continue
        starts = sample_quenched_states(component, rng, None if hints is None else hints[sites])
        estimate, stderr = next(iterate_schemes(component, starts, rng, effort)).estimate_log_partition()
        total, variance = total + estimate, variance + stderr**2
    return total, float(np.sqrt(variance))


def _validate_weights(problem: Ising) -> None:
    max_field = problem.compute_max_field()
    if max_field > _MAX_FIELD and len(problem.biases) > MAX_ENUMERATED_UNITS:
        raise NotConverged(f"a variable's weights times beta sum to {max_field:.3g}, above the limit of {_MAX_FIELD:g}")


def _select_and_sample(
    problem: Ising, read_count: int, rng: np.random.Generator, hints: np.ndarray | None, effort: float
) -> EquilibriumSamples:
    spin_count = len(problem.biases)
    if spin_count <= MAX_ENUMERATED_UNITS:
        return _sample_by_enumeration(problem, read_count, rng)

    starts = sample_quenched_states(problem, rng, hints)
    if result := sample_by_chains(problem, starts, read_count, rng, effort):
        return result

    components = list(_iterate_components(problem))
    if len(components) > 1:
        spins, methods, sweeps, error = np.empty((spin_count, read_count), np.int8), set(), 0, 0.0
        for sites, component in components:
            result = _select_and_sample(component, read_count, rng, None if hints is None else hints[sites], effort)
            spins[sites], sweeps, error = result.spins, max(sweeps, result.sweeps), error + result.error
            methods.add(result.method)
        return EquilibriumSamples(spins, max(methods, key=METHODS.index), sweeps, error)

    if result := sample_by_elimination(problem, read_count, rng):
        return result

    ferromagnet = find_ferromagnet(problem)
    is_sparse = 2 * np.count_nonzero(problem.couplings) <= _MAX_SPARSE_DEGREE * spin_count
    if ferromagnet and is_sparse and (result := sample_by_clusters(ferromagnet, read_count, rng, effort)):
        return result
    try:
        return sample_by_tempering(problem, starts, read_count, rng, effort)
    except NotConverged:
        if ferromagnet and not is_sparse and (result := sample_by_clusters(ferromagnet, read_count, rng, effort)):
            return result
        raise


def _sample_by_enumeration(problem: Ising, read_count: int, rng: np.random.Generator) -> EquilibriumSamples:
    distribution = ExactDistribution.from_log_weights(-enumerate_energies(problem))
    spins = np.empty((len(problem.biases), read_count), np.int8)
    for chunk in iterate_chunks(read_count, nanoseconds_per_item=200):
        spins[:, chunk] = 2 * distribution.sample_states(chunk.stop - chunk.start, rng).view(np.int8) - 1
    return EquilibriumSamples(spins, "enumeration")


def _iterate_components(problem: Ising) -> Iterator[tuple[np.ndarray, Ising]]:
    """Yield the spin indices of each connected component, and the problem on them."""
    spin_count, is_coupled = len(problem.biases), problem.couplings != 0
    heads, tails, couplings = problem.heads[is_coupled], problem.tails[is_coupled], problem.couplings[is_coupled]
    graph = coo_array((couplings, (heads, tails)), shape=(spin_count, spin_count))
    component_count, labels = connected_components(graph, directed=False)

    def group_indices(item_labels: np.ndarray) -> list[np.ndarray]:
        ends = np.cumsum(np.bincount(item_labels, minlength=component_count))
        return np.split(np.argsort(item_labels, kind="stable"), ends[:-1])

    for sites, edges in zip(group_indices(labels), group_indices(labels[heads]), strict=True):
        local_heads, local_tails = np.searchsorted(sites, heads[edges]), np.searchsorted(sites, tails[edges])
        yield sites, Ising(problem.biases[sites], local_heads, local_tails, couplings[edges])
