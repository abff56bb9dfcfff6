"""A search for the modes of a problem, including narrow ones that slow annealing does not reach."""

import numpy as np
from scipy.sparse import coo_array
from scipy.special import entr

from replication.sampling.equilibrium.annealing import FlipGroups, get_links, relax_states
from replication.sampling.equilibrium.chains import estimate_sweep_nanoseconds, run_chains
from replication.sampling.equilibrium.monitor import iterate_chunks
from replication.sampling.ising import Ising
from replication.sampling.kernels.importance import update_mean_fields

MAX_MODES = 16
_QUENCH_COUNT, _COPY_COUNT = 64, 256
_MAX_FREE_ENERGY_EXCESS = 25
_MIN_FREE_ENERGY_GAIN = 2
_MAX_REFERENCE_FIELD = 4.0
"""A larger reference field would give a spin's rare flips very large importance weights."""
_MODE_TOLERANCE = 0.25
"""Two mean-field solutions are one mode if no mean spin differs by more."""
_SAMPLED_MODE_TOLERANCE = 0.45
"""The same, for means that are estimated from samples."""
_MAX_ITERATIONS, _MEAN_TOLERANCE = 60, 1e-3


def sample_quenched_states(problem: Ising, rng: np.random.Generator, hints: np.ndarray | None = None) -> np.ndarray:
    """Return 256 states, of shape (spins, 256), that are likely to lie in any metastable basin.

    They are quenches of the problem and of its couplings alone, their negatives, the two uniform states and a sample of
    the `hints`. Without the biases, a basin is as easy to find as its negative.
    """
    spin_count = len(problem.biases)
    betas = np.geomspace(1, 100, 8) / (problem.compute_field_bounds().mean() or 1.0) * np.sqrt(spin_count)
    quenched = run_chains(problem, betas, _QUENCH_COUNT, rng)
    unbiased = run_chains(problem.with_weights(np.zeros(spin_count), problem.couplings), betas, _QUENCH_COUNT, rng)
    uniform = np.ones((spin_count, 8), np.int8)
    others = -quenched[:, :48] if hints is None else hints[:, rng.integers(hints.shape[1], size=48)].astype(np.int8)
    return np.hstack((quenched, unbiased, -unbiased, uniform, -uniform, others))


def find_modes(
    problem: Ising, starts: np.ndarray, small_groups: FlipGroups, rng: np.random.Generator
) -> tuple[np.ndarray, bool]:
    """Find the mean-field solutions to which `starts`, of shape (spins, states), converge.

    Solutions that flips of the `small_groups` connect, such as the two states of a pair of copies, are one mode.

    Returns
    -------
    modes : ndarray of shape (modes, spins)
        The biases of the independent spins that approximate each mode. Of more than `MAX_MODES`, those of lowest free
        energy and the most distant ones are kept.
    is_complete : bool
        Whether every solution belongs to one of `modes`.
    """
    means, fields, free_energies = _solve_mean_fields(problem, starts)
    is_grouped = np.isin(np.arange(len(means)), small_groups.members)
    tolerances = np.where(is_grouped, _SAMPLED_MODE_TOLERANCE, _MODE_TOLERANCE)
    rounded = np.where(means > 0, np.int8(1), np.int8(-1))
    relaxed = relax_states(problem, small_groups, rounded, rng) if small_groups.per_sweep else rounded

    modes: list[np.ndarray] = []
    remaining = np.argsort(free_energies, kind="stable")
    distances = np.full(len(free_energies), np.inf)  # From each solution to the nearest selected one.
    for attempt in range(2 * MAX_MODES):
        if not len(remaining) or len(modes) == MAX_MODES:
            break
        plausible = remaining[free_energies[remaining] < free_energies.min() + _MAX_FREE_ENERGY_EXCESS]
        selected = plausible[distances[plausible].argmax()] if attempt % 2 and len(plausible) else remaining[0]
        differences = np.abs(means - means[:, [selected]])
        distances = np.minimum(distances, differences.sum(axis=0).round(6))
        mode, is_same_mode = fields[:, selected], differences.max(axis=0) <= _MODE_TOLERANCE
        if small_groups.per_sweep:
            copies = relax_states(problem, small_groups, rounded[:, [selected] * _COPY_COUNT], rng)
            sampled_means = copies.sum(axis=1) / (_COPY_COUNT + 2)
            is_corrected = is_grouped & (np.abs(sampled_means - means[:, selected]) > 0.03)
            mode = np.where(is_corrected, -np.arctanh(sampled_means), mode)
            agrees_elsewhere = differences[~is_grouped].max(axis=0, initial=0) <= _MODE_TOLERANCE
            is_same_mode |= agrees_elsewhere & _find_typical_states(problem, mode, copies, relaxed)
        remaining = remaining[~is_same_mode[remaining]]
        if all((np.abs(np.tanh(mode) - np.tanh(other)) > tolerances).any() for other in modes):
            modes.append(mode)
    return np.array(modes).clip(-_MAX_REFERENCE_FIELD, _MAX_REFERENCE_FIELD).round(3), not len(remaining)


def has_deeper_mode(problem: Ising, modes: np.ndarray, states: np.ndarray) -> bool:
    """Whether one of `states` converges to a mean-field solution of clearly lower free energy than all `modes`."""
    _, _, free_energies = _solve_mean_fields(problem, np.hstack((-np.tanh(modes.T), states)))
    return bool(free_energies[len(modes) :].min() < free_energies[: len(modes)].min() - _MIN_FREE_ENERGY_GAIN)


def assign_modes(modes: np.ndarray, spins: np.ndarray) -> np.ndarray:
    """Return, for each read, the row of `modes` whose independent spins give it the highest probability."""
    thousandths = np.rint(1000 * modes)  # With integers, the product does not depend on the order of summation.
    return np.argmin(thousandths @ spins / 1000 + np.logaddexp(modes, -modes).sum(axis=1).round(6)[:, None], axis=0)


def _solve_mean_fields(problem: Ising, starts: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return the mean spins and the fields, of shape (spins, starts), and the free energy of each start's solution."""
    links = get_links(problem, np.float64)
    means, fields, active = starts.astype(float), np.empty(starts.shape), np.arange(starts.shape[1])
    for _ in range(_MAX_ITERATIONS):
        is_active = np.empty(len(active), bool)
        for chunk in iterate_chunks(len(active), estimate_sweep_nanoseconds(problem)):
            chunk_means = means.take(active[chunk], axis=1)
            chunk_fields = np.empty_like(chunk_means)
            is_active[chunk] = update_mean_fields(links, problem.biases, chunk_means, chunk_fields) >= _MEAN_TOLERANCE
            means[:, active[chunk]], fields[:, active[chunk]] = chunk_means, chunk_fields
        if not len(active := active[is_active]):
            break
    energies = (means * (fields + problem.biases[:, None])).sum(axis=0) / 2
    entropies = (entr((1 + means) / 2) + entr((1 - means) / 2)).sum(axis=0)
    return means, fields, np.round(energies - entropies, 6)


def _find_typical_states(problem: Ising, mode: np.ndarray, members: np.ndarray, states: np.ndarray) -> np.ndarray:
    """Return which `states` resemble the mode's `members`, in energy and in likelihood under the mode's biases."""
    spins = np.hstack((members, states)).astype(float)
    couplings = coo_array((problem.couplings, (problem.heads, problem.tails)), shape=(len(spins), len(spins))).tocsr()
    energies = ((problem.biases[:, None] + couplings @ spins) * spins).sum(axis=0)
    reference_energies = (mode.clip(-_MAX_REFERENCE_FIELD, _MAX_REFERENCE_FIELD)[:, None] * spins).sum(axis=0)
    of_members, of_states = np.split(np.stack((energies, reference_energies)), [members.shape[1]], axis=1)
    low, high = np.quantile(of_members, [0.05, 0.95], axis=1, keepdims=True)
    margin = (high - low) / 2 + 1e-6
    return ((low - margin <= of_states) & (of_states <= high + margin)).all(axis=0)
