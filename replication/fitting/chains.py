"""Persistent Markov chains that track a machine while its parameters change."""

from itertools import cycle

import numpy as np
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.special import expit

from replication.boltzmann.marginal import compute_log_weights
from replication.boltzmann.model import convert_to_ising
from replication.boltzmann.moments import compute_covariance, get_pair_indices
from replication.sampling.equilibrium.modes import sample_quenched_states
from replication.sampling.ising import sample_heat_bath

CHAIN_COUNT = 8192
DEFAULT_SWEEPS = 4
_CENTER_CHAIN_COUNT = 48
_BLOCK_CHAINS = 1024  # so that the proposals fit the cache
_MODE_SWEEPS, _MODE_STATE_COUNT = 8, 48
_CLUSTER_CORRELATIONS = (0.95, 0.85, 0.75, 0.6, 0.4, 0.2, 0.02)
"""Each defines a partition of the units into clusters with at least this average absolute correlation."""
_MIN_JUMP_SPEEDUP, _MAX_JUMP_INTERVAL = 1.6, 8
"""Jumps run in every transition only if they speed up decorrelation by this factor, or the sweeps hardly mix."""


class Chains:
    """Spins of ±1, shaped (unit, chain), and transitions that preserve a machine's equilibrium.

    Heat-bath sweeps alone never cross between distant modes. So a transition also proposes jumps to the neighbourhoods
    of other chains, and flips clusters of units that are correlated in `moments`. These moves are costly, and are
    mostly skipped where the sweeps decorrelate the chains.
    """

    def __init__(self, spins: np.ndarray, moments: np.ndarray, sweeps: int, rng: np.random.Generator) -> None:
        self.spins, self._sweeps, self._rng = spins, sweeps, rng
        self._partitions = cycle(_partition_units(moments))
        self._slow_components = np.linalg.eigh(compute_covariance(moments))[1][:, -4:].T.astype(np.float32)
        self._transitions_until_jump = 0
        self.autocorrelation = 0.0
        """Of the slowest principal component, over the last transition that included a jump."""

    def get_rows(self, visible_count: int) -> np.ndarray:
        """The visible units as float32 zeros and ones, shaped (chain, unit)."""
        return (self.spins[:visible_count] > 0).astype(np.float32).T

    def advance_chains(self, parameters: np.ndarray, mode_states: np.ndarray | None = None) -> None:
        """Make one transition. It includes a jump if there are `mode_states`, (state, unit), to propose."""
        self._transitions_until_jump -= 1
        is_jump = mode_states is not None or self._transitions_until_jump < 0
        initial_spins = self.spins
        if is_jump:
            self._propose_jumps(parameters.astype(np.float32), mode_states)
        problem, before = convert_to_ising(parameters), self.spins
        self.spins = sample_heat_bath(problem, np.ones(self._sweeps), before.shape[1], self._rng, before)
        if is_jump:
            sweep_autocorrelation = self._measure_autocorrelation(before)
            couplings = (np.diag(np.diag(parameters)) - parameters) / 4
            self._flip_clusters(problem.biases.astype(np.float32), couplings.astype(np.float32))
            self.autocorrelation = self._measure_autocorrelation(initial_spins)
            is_useful = 1 - self.autocorrelation > _MIN_JUMP_SPEEDUP * (1 - sweep_autocorrelation)
            self._transitions_until_jump = 0 if is_useful or sweep_autocorrelation > 0.9 else _MAX_JUMP_INTERVAL

    def resample(self, log_weights: np.ndarray) -> None:
        """Systematic resampling, so that even modes that no transition connects follow a change of parameters."""
        totals = np.cumsum(np.exp(log_weights - log_weights.max()), dtype=float)
        positions = (np.arange(len(totals)) + self._rng.random()) / len(totals) * totals[-1]
        self.spins = self.spins.take(np.searchsorted(totals, positions), axis=1, mode="clip")

    def _measure_autocorrelation(self, previous_spins: np.ndarray) -> float:
        """The largest correlation of a leading principal component with its value in `previous_spins`."""
        before, after = (self._slow_components @ spins[:, ::4] for spins in (previous_spins, self.spins))
        variances = before.var(axis=1) + after.var(axis=1) + 1e-9
        return float(1 - ((before - after).var(axis=1) / variances).min())

    def _propose_jumps(self, parameters: np.ndarray, mode_states: np.ndarray | None) -> None:
        """A Metropolis-Hastings independence move, from a mixture centred on `mode_states` and on a few fixed chains.

        A component draws every unit at once from its conditional distribution given the rest of the centre.
        """
        rows, biases = np.ascontiguousarray(self.spins.T) > 0, np.diag(parameters)
        fixed = self._rng.choice(len(rows), _CENTER_CHAIN_COUNT, replace=False)
        centers = rows[fixed] if mode_states is None else np.vstack([rows[fixed], mode_states], dtype=np.float32)
        fields = centers @ (parameters - np.diag(biases)) + biases
        log_normalizers = np.logaddexp(0, fields).sum(axis=1)
        probabilities = expit(fields)

        def compute_log_importance(bits: np.ndarray) -> np.ndarray:
            states = bits.astype(np.float32)
            densities = fields @ states.T
            densities -= log_normalizers[:, None]
            highest = densities.max(axis=0)
            densities -= highest
            np.exp(np.maximum(densities, -30, out=densities), out=densities)  # SciPy's logsumexp is much slower
            return compute_log_weights(parameters, states) - highest - np.log(densities.sum(axis=0))

        fixed_spins = self.spins[:, fixed]
        for start in range(0, len(rows), _BLOCK_CHAINS):
            block = rows[start : start + _BLOCK_CHAINS]
            components = probabilities[self._rng.integers(len(centers), size=len(block))]
            proposals = self._rng.random(block.shape, np.float32) < components
            log_ratios = compute_log_importance(block) - compute_log_importance(proposals)
            is_accepted = log_ratios < self._rng.exponential(size=len(block))
            block[is_accepted] = proposals[is_accepted]
        self.spins = np.ascontiguousarray(2 * rows.view(np.int8).T - 1)
        self.spins[:, fixed] = fixed_spins

    def _flip_clusters(self, biases: np.ndarray, couplings: np.ndarray) -> None:
        spins = self.spins.astype(np.float32)
        for cluster in next(self._partitions):
            external_couplings = couplings[cluster]
            external_couplings[:, cluster] = 0
            members = spins[cluster]
            energy_change = -2 * np.einsum("ur,ur->r", members, external_couplings @ spins + biases[cluster, None])
            # The heat-bath rule, since under Metropolis's a free cluster would alternate deterministically.
            is_flipped = energy_change < self._rng.logistic(size=len(energy_change))
            spins[cluster] = members * np.where(is_flipped, np.float32(-1), np.float32(1))
        self.spins = spins.astype(np.int8)


def sample_spins(probabilities: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Independent spins, shaped (unit, chain), that are +1 with `probabilities`, shaped (chain, unit)."""
    return np.ascontiguousarray(np.where(rng.random(probabilities.shape) < probabilities, np.int8(1), np.int8(-1)).T)


def sample_mode_states(parameters: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """0/1 states, (state, unit), from a search for the machine's modes.

    Training constrains a machine only where chains are. Without these states it can develop a distant mode, such as
    the complement of the data, that dominates the equilibrium.
    """
    problem = convert_to_ising(parameters)
    starts = rng.permutation(sample_quenched_states(problem, rng), axis=1)[:, :_MODE_STATE_COUNT]
    return sample_heat_bath(problem, np.ones(_MODE_SWEEPS), _MODE_STATE_COUNT, rng, starts).T > 0


def estimate_mode_log_weights(parameters: np.ndarray, states: np.ndarray) -> np.ndarray:
    """For each of `states`, (state, unit), the log of its mode's total weight if the units were independent there."""
    states, biases = states.astype(float), np.diag(parameters)
    fields = states @ (parameters - np.diag(biases)) + biases
    negative_log_likelihoods = np.logaddexp(0, fields) - states * fields
    return compute_log_weights(parameters, states) + negative_log_likelihoods.sum(axis=1)


def _partition_units(moments: np.ndarray) -> list[list[np.ndarray]]:
    """Partitions of the units into clusters, from tight to loose. Singletons are omitted."""
    if len(moments) < 2:
        return [[]]
    covariances = compute_covariance(moments)
    deviations = np.sqrt(np.diag(covariances).clip(1e-12))
    distances = 1 - np.abs(covariances / np.outer(deviations, deviations)).clip(0, 1)
    tree = linkage(distances[get_pair_indices(len(moments))], "average")
    partitions: list[list[np.ndarray]] = []
    for correlation in _CLUSTER_CORRELATIONS:
        labels = fcluster(tree, 1 - correlation, "distance")
        clusters = [np.flatnonzero(labels == label) for label in np.flatnonzero(np.bincount(labels) > 1)]
        if clusters:
            partitions.append(clusters)
    return partitions or [[]]
