"""Swendsen-Wang cluster updates, for unfrustrated problems.

A problem is unfrustrated if some change of the spins' signs, a gauge, makes it a ferromagnet whose biases all favour
+1. Cluster updates mix in polynomial time on it at any temperature (Guo and Jerrum, 2018), so no mode is hidden,
and a pilot run only has to measure the relaxation time.
"""

import math
from dataclasses import dataclass

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from replication.sampling.equilibrium.monitor import CHUNK_NANOSECONDS, iterate_chunks, set_stage
from replication.sampling.equilibrium.result import EquilibriumSamples, compute_tolerance
from replication.sampling.ising import Ising
from replication.sampling.kernels.swendsen_wang import run_cluster_sweeps

MAX_OPPOSING_BIAS = 1.0
"""The allowed sum of the biases that favour -1 in the gauge. They change any log-odds by at most twice this."""
_PILOT_CHAINS = 64
"""Chains from each of the two starts, ordered and random."""
_FIRST_WINDOW, _MAX_WINDOW = 8, 2048
_MIN_WINDOW_RELAXATIONS = 5
_MIN_RELAXATION_TIME = 1 / math.log(2)
"""Two domains align with probability 1/2 in each sweep."""
_MAX_Z_SCORE = 6
_TRANSIENT_DEVIATIONS = 5 / math.sqrt(_PILOT_CHAINS)
"""A start's mean is transient while it is this many standard deviations from the stationary mean."""


@dataclass(frozen=True, eq=False)
class Ferromagnet:
    """`problem` has no positive coupling. Its spins times `signs` are those of the original problem."""

    problem: Ising
    signs: np.ndarray


def find_ferromagnet(problem: Ising) -> Ferromagnet | None:
    """Return the gauge of a connected problem, or None if the problem is frustrated.

    The double cover has a node for each value of each spin, and joins the values that satisfy a coupling. The couplings
    are unfrustrated exactly if it separates the two values of a spin.
    """
    spin_count, is_coupled = len(problem.biases), problem.couplings != 0
    heads = problem.heads[is_coupled]
    tails = problem.tails[is_coupled] + spin_count * (problem.couplings[is_coupled] > 0)
    edges = np.append(heads, heads + spin_count), np.append(tails, (tails + spin_count) % (2 * spin_count))
    cover = coo_array((np.ones(2 * len(heads), bool), edges), shape=(2 * spin_count, 2 * spin_count))
    _, labels = connected_components(cover, directed=False)
    if labels[0] == labels[spin_count]:
        return None
    signs = np.where(labels[:spin_count] == labels[0], np.int8(1), np.int8(-1))
    if problem.biases @ signs > 0:
        signs = -signs
    biases = problem.biases * signs
    if biases[biases > 0].sum() > MAX_OPPOSING_BIAS:
        return None
    return Ferromagnet(problem.with_weights(biases, -np.abs(problem.couplings)), signs)


def sample_by_clusters(
    ferromagnet: Ferromagnet, read_count: int, rng: np.random.Generator, effort: float
) -> EquilibriumSamples | None:
    """Run an independent chain for each read. Return None if the pilot run does not become stationary."""
    problem = ferromagnet.problem
    set_stage("Testing cluster updates")
    if (times := _measure_relaxation(problem, rng, effort)) is None:
        return None
    transient_sweeps, relaxation_time = times
    decay_sweeps = math.ceil(-relaxation_time * math.log(compute_tolerance(read_count)))
    set_stage("Running cluster updates")
    states = np.ones((read_count, len(problem.biases)), np.int8)
    _run_chains(problem, states, transient_sweeps + decay_sweeps, rng)
    spins = np.ascontiguousarray((states * ferromagnet.signs).T)
    error = math.exp(-decay_sweeps / relaxation_time)
    return EquilibriumSamples(spins, "clusters", transient_sweeps + decay_sweeps, error)


def _run_chains(problem: Ising, states: np.ndarray, sweep_count: int, rng: np.random.Generator) -> None:
    """Update `states`, of shape (chains, spins), in place."""
    thresholds = np.rint(-np.expm1(2 * problem.couplings) * 2.0**32).astype(np.uint64)
    edges = problem.heads.astype(np.uint32), problem.tails.astype(np.uint32), thresholds
    sweep_nanoseconds = 5 * (len(problem.biases) + len(problem.couplings))
    sweeps_per_call = max(1, min(sweep_count, int(CHUNK_NANOSECONDS / sweep_nanoseconds)))
    for first_sweep in range(0, sweep_count, sweeps_per_call):
        call_sweeps = min(sweeps_per_call, sweep_count - first_sweep)
        for chunk in iterate_chunks(len(states), call_sweeps * sweep_nanoseconds):
            seed = np.uint64(rng.bit_generator.random_raw())
            run_cluster_sweeps(*edges, problem.biases, states[chunk], call_sweeps, seed)


def _measure_relaxation(problem: Ising, rng: np.random.Generator, effort: float) -> tuple[int, float] | None:
    """Return the length of the initial transient and the exponential autocorrelation time, in sweeps.

    The run doubles until its second half spans several autocorrelation times, and the ordered and the random starts
    agree there in the total energy, the magnetisation and the energy of every spin.
    """
    spin_count = len(problem.biases)
    couplings = coo_array((problem.couplings, (problem.heads, problem.tails)), shape=(spin_count, spin_count))
    half_couplings = (couplings + couplings.T).tocsr() / 2
    states = np.ones((2 * _PILOT_CHAINS, spin_count), np.int8)
    states[_PILOT_CHAINS:] = 2 * rng.integers(2, size=(_PILOT_CHAINS, spin_count), dtype=np.int8) - 1
    history: list[list[np.ndarray]] = []
    window = _FIRST_WINDOW
    while window <= effort * _MAX_WINDOW:
        summed_energies = np.zeros((spin_count, len(states)))
        while len(history) < 2 * window:
            _run_chains(problem, states, 1, rng)
            spins = np.ascontiguousarray(states.T, float)
            energies, magnetisation = spins * (half_couplings @ spins + problem.biases[:, None]), spins.sum(axis=0)
            history.append([energies.sum(axis=0), magnetisation, np.abs(magnetisation)])
            if len(history) > window:
                summed_energies += energies
        series = np.array(history)  # (sweeps, observables, chains)
        resolution = 1e-9 * np.abs(series).max(axis=(0, 2))
        relaxation_time = _estimate_autocorrelation_time(series[window:], resolution)
        chain_totals = np.vstack([series[window:].sum(axis=0), summed_energies])
        if window >= _MIN_WINDOW_RELAXATIONS * relaxation_time and _do_starts_agree(chain_totals):
            mean, deviation = series[window:].mean(axis=(0, 2)), series[window:].std(axis=(0, 2))
            start_means = series[:window].reshape(window, -1, 2, _PILOT_CHAINS).mean(axis=3)
            is_transient = (
                np.abs(start_means - mean[:, None]).max(axis=2) > _TRANSIENT_DEVIATIONS * deviation + resolution
            )
            return int(np.flatnonzero(is_transient.any(axis=1)).max(initial=0)) + 1, relaxation_time
        window *= 2
    return None


def _estimate_autocorrelation_time(series: np.ndarray, resolution: np.ndarray) -> float:
    """Return the largest -lag / ln(autocorrelation), over the observables and the lags at which it exceeds 0.15."""
    residuals = series - series.mean(axis=(0, 2), keepdims=True)
    variances = np.mean(residuals**2, axis=(0, 2)) + resolution**2 + np.finfo(float).tiny
    longest = _MIN_RELAXATION_TIME
    for lag in range(1, len(series) // 2 + 1):
        correlation = float((np.mean(residuals[lag:] * residuals[:-lag], axis=(0, 2)) / variances).max())
        if correlation < 0.15:
            break
        longest = max(longest, -lag / math.log(min(correlation, 1 - 1e-9)))
    return longest


def _do_starts_agree(values: np.ndarray) -> bool:
    """Welch's test between the two halves of the chains, for each row of `values`, of shape (observables, chains)."""
    ordered, disordered = np.hsplit(values, 2)
    stderr = np.sqrt((ordered.var(axis=1) + disordered.var(axis=1)) / (_PILOT_CHAINS - 1))
    differences = np.abs(ordered.mean(axis=1) - disordered.mean(axis=1))
    return bool((differences <= _MAX_Z_SCORE * stderr + 1e-9 * np.abs(values).max(axis=1)).all())
