"""Importance-sampling schemes, planned from pilot runs.

Reads are annealed along several paths: from the uniform distribution, and from the independent spins that approximate
each mode. The modes partition the states into *regions*, and a scheme assigns each region to one path. A mode thus gets
its true probability even if no Markov chain can enter it.
"""

from collections.abc import Generator
from dataclasses import dataclass, replace

import numpy as np
from scipy.special import softmax

from replication.sampling.equilibrium.annealing import AnnealingPath, FlipGroups, anneal_reads, find_flip_groups
from replication.sampling.equilibrium.chains import estimate_sweep_nanoseconds
from replication.sampling.equilibrium.modes import assign_modes, find_modes, has_deeper_mode
from replication.sampling.equilibrium.monitor import set_stage
from replication.sampling.equilibrium.result import NotConverged
from replication.sampling.ising import Ising

TARGET_COST, MAX_COST = 10, 40
"""Anneals per accepted read. Only the longest schedule may exceed the target."""
_PILOT_READS, _MODE_PILOT_READS = 1024, 512
_FIRST_SWEEPS, _MAX_MODE_SWEEPS, _MAX_SWEEPS = 24, 400, 20_000
_MAX_ANNEAL_NANOSECONDS = 2e8
"""The limit on the estimated cost of annealing 64 reads."""
_SIGNIFICANT_READS = 8
"""The expected read count in a region from which a deficit is significant."""
_MAX_UNIFORM_VARIATION = 0.25
"""The coefficient of variation below which weights count as uniform."""
_TRIMMED_READS = 5
_MAX_SMALL_GROUP = 6
_MAX_RESTARTS = 4


@dataclass(frozen=True, eq=False)
class Run:
    """Reads that were annealed along one path."""

    path: AnnealingPath
    spins: np.ndarray
    log_weights: np.ndarray
    regions: np.ndarray
    deviations: np.ndarray

    def restrict_log_weights(self, regions: np.ndarray | int) -> np.ndarray:
        """Return the log weights, with -inf for the reads outside `regions`."""
        return np.where(np.isin(self.regions, regions), self.log_weights, -np.inf)

    def estimate_log_mass(self, regions: np.ndarray | int) -> float:
        """Estimate ln Σ exp(-E) over `regions`. A large error is almost always an underestimate."""
        return float(np.logaddexp.reduce(self.restrict_log_weights(regions)) - np.log(len(self.log_weights)))


type Strata = list[tuple[Run, np.ndarray]]
"""The pilot run of each path, with the regions that are assigned to the path."""


@dataclass(frozen=True, eq=False)
class Scheme:
    problem: Ising
    modes: np.ndarray
    strata: Strata
    groups: FlipGroups

    @property
    def sweeps(self) -> int:
        return max(len(pilot.path.schedule) for pilot, _ in self.strata)

    def estimate_log_partition(self) -> tuple[float, float]:
        """Return ln Σ exp(-E) over all states, and its standard error."""
        log_total = float(np.logaddexp.reduce([pilot.estimate_log_mass(regions) for pilot, regions in self.strata]))
        variance = sum(weights.var() / len(weights) for weights in self._normalise_weights(log_total))
        return log_total, float(np.sqrt(variance))

    def compute_weight_bounds(self, tolerance: float) -> np.ndarray:
        """Return each path's weight of certain acceptance, as a multiple of the partition function."""
        log_total, _ = self.estimate_log_partition()
        return np.array([find_weight_bound(weights, tolerance) for weights in self._normalise_weights(log_total)])

    def estimate_cost(self) -> float:
        """Return the expected number of anneals per accepted read."""
        return float(self.compute_weight_bounds(0.004).sum())

    def _normalise_weights(self, log_total: float) -> list[np.ndarray]:
        return [np.exp(pilot.restrict_log_weights(regions) - log_total) for pilot, regions in self.strata]


def iterate_schemes(
    problem: Ising, starts: np.ndarray, rng: np.random.Generator, effort: float, restart_count: int = 0
) -> Generator[Scheme, np.ndarray | None]:
    """Yield schemes of increasing length whose pilots have bounded weights and cover each mode.

    `starts`, of shape (spins, states), seed the mode search. The caller may send back the heaviest states of a scheme
    that failed. If those or the pilot's lie in a deeper mode than the search found, it restarts with them.
    Raises `NotConverged` after the last scheme.
    """
    spin_count = len(problem.biases)
    set_stage("Searching for modes")
    groups, small_groups = find_flip_groups(problem, rng), find_flip_groups(problem, rng, _MAX_SMALL_GROUP)
    schedule = np.expm1(np.linspace(0, np.log1p(problem.compute_max_field() + 1), _FIRST_SWEEPS))
    uniform_path = AnnealingPath(np.zeros(spin_count), (schedule / schedule[-1]).round(12), groups)
    annealed = anneal_reads(problem, uniform_path, 256, rng).spins
    modes, is_complete = find_modes(problem, np.hstack((starts, annealed)), small_groups, rng)
    # A mode's reads should stay in it, so its path flips no large group.
    mode_paths = [AnnealingPath(mode, np.linspace(0, 1, _FIRST_SWEEPS), small_groups) for mode in modes]
    if not is_complete:  # One more region takes the states that are far from every listed mode.
        modes = np.vstack((modes, -np.arctanh(0.9 * annealed.mean(axis=1)).round(3)))

    max_sweeps = effort * min(_MAX_SWEEPS, _MAX_ANNEAL_NANOSECONDS / estimate_sweep_nanoseconds(problem))
    sweeps = _FIRST_SWEEPS
    while True:
        set_stage(f"Testing anneals of {sweeps:,} sweeps")
        if sweeps <= _MAX_MODE_SWEEPS:
            mode_pilots = [_run_mode_pilot(problem, path, modes, mode, rng) for mode, path in enumerate(mode_paths)]
        pilot = run_path(problem, uniform_path, modes, _PILOT_READS, rng)
        candidates = [_assign_to_uniform_path(pilot, mode_pilots, len(modes), is_complete)]
        if is_complete:
            candidates.append(_assign_to_mode_paths(pilot, mode_pilots))
        schemes = [Scheme(problem, modes, strata, groups) for strata in candidates if strata]
        best = min(schemes, key=Scheme.estimate_cost, default=None)
        is_last = 3 * sweeps > max_sweeps
        heaviest = pilot.spins[:, np.argsort(pilot.log_weights, kind="stable")[-2:]]
        may_restart = restart_count < _MAX_RESTARTS and not is_last
        is_mode_missing = may_restart and has_deeper_mode(problem, modes, heaviest)
        if best and not is_mode_missing and best.estimate_cost() <= (MAX_COST if is_last else TARGET_COST):
            outliers = yield best
            heaviest = heaviest if outliers is None else np.hstack((heaviest, outliers))
            is_mode_missing = may_restart and has_deeper_mode(problem, modes, heaviest)
        if is_mode_missing:
            yield from iterate_schemes(
                problem, np.hstack((starts, heaviest, -heaviest)), rng, effort, restart_count + 1
            )
        if is_last:
            reason = "a few reads have nearly all the importance weight" if best else "a mode is undersampled"
            raise NotConverged(f"after annealing {spin_count:,} variables over {sweeps:,} sweeps, {reason}")
        sweeps *= 3
        uniform_path = _lengthen_path(pilot, sweeps)
        # With uniform weights, a longer path would only let the mode's reads leave it.
        mode_paths = [run.path if _has_uniform_weights(run) else _lengthen_path(run, sweeps) for run in mode_pilots]


def run_path(problem: Ising, path: AnnealingPath, modes: np.ndarray, read_count: int, rng: np.random.Generator) -> Run:
    reads = anneal_reads(problem, path, read_count, rng)
    return Run(path, reads.spins, reads.log_weights, assign_modes(modes, reads.spins), reads.deviations)


def find_weight_bound(weights: np.ndarray, tolerance: float) -> float:
    """Return the least of `weights` at which truncation removes at most the fraction `tolerance` of their sum."""
    descending = np.sort(weights)[::-1]
    removed = np.cumsum(descending) - np.arange(1, len(descending) + 1) * descending
    return float(descending[removed <= tolerance * descending.sum()][-1])


def _run_mode_pilot(problem: Ising, path: AnnealingPath, modes: np.ndarray, mode: int, rng: np.random.Generator) -> Run:
    """One read in 1,000 may escape a mode. If the small pilot cannot resolve that rate, a larger one replaces it."""
    pilot = run_path(problem, path, modes, _MODE_PILOT_READS, rng)
    if 1 <= np.sum(pilot.regions != mode) <= 2:
        return run_path(problem, path, modes, 8 * _MODE_PILOT_READS, rng)
    return pilot


def _has_uniform_weights(run: Run) -> bool:
    weights = softmax(run.log_weights)
    return bool(weights.std() < _MAX_UNIFORM_VARIATION * weights.mean())


def _lengthen_path(pilot: Run, sweeps: int) -> AnnealingPath:
    """Return the path with `sweeps` steps, spaced so that each adds about equally to the variance of the weights."""
    schedule = pilot.path.schedule
    lengths = np.diff(schedule) * (pilot.deviations[1:] + pilot.deviations[:-1]) / 2
    distance = np.append(0, np.cumsum(lengths + lengths.mean() / 4 + 1e-9))
    return replace(pilot.path, schedule=np.interp(np.linspace(0, distance[-1], sweeps), distance, schedule))


def _assign_to_mode_paths(pilot: Run, mode_pilots: list[Run]) -> Strata:
    """Assign each region to its mode's path. Return nothing if reads escape, or the uniform path finds more mass."""
    log_masses = np.array([run.estimate_log_mass(mode) for mode, run in enumerate(mode_pilots)])
    log_total = np.logaddexp.reduce(log_masses)
    escape_rates = np.array([np.mean(run.regions != mode) for mode, run in enumerate(mode_pilots)])
    if log_total == -np.inf or np.exp(log_masses - log_total) @ escape_rates > 0.001:
        return []
    if any(_finds_more_mass(pilot, run, mode, log_total) for mode, run in enumerate(mode_pilots)):
        return []
    return [(run, np.array([mode])) for mode, run in enumerate(mode_pilots)]


def _assign_to_uniform_path(pilot: Run, mode_pilots: list[Run], region_count: int, is_complete: bool) -> Strata:
    """Assign to the uniform path all regions but the undersampled ones. Return nothing if no path covers one."""
    all_regions = np.arange(region_count)
    log_masses = np.array([run.estimate_log_mass(mode) for mode, run in enumerate(mode_pilots)])
    log_total = max(pilot.estimate_log_mass(all_regions), float(np.logaddexp.reduce(log_masses)))
    if not is_complete:
        # A listed mode may have unlisted relatives. If all pilot reads are far from it, no path covers those.
        heavy_modes = np.flatnonzero(log_masses > log_masses.max() - 6)
        if any(mode not in pilot.regions and _is_distant(mode_pilots[mode].spins, pilot.spins) for mode in heavy_modes):
            return []
    strata = []
    for mode, mode_pilot in enumerate(mode_pilots):
        expected_count, count = _PILOT_READS * np.exp(log_masses[mode] - log_total), np.sum(pilot.regions == mode)
        if expected_count < 0.01 or count >= expected_count / 2:
            continue
        # One read that leaves its mode and returns can outweigh all others, and inflate the expected count.
        if count >= _SIGNIFICANT_READS:
            trimmed_fraction = np.sort(softmax(mode_pilot.restrict_log_weights(mode)))[:-_TRIMMED_READS].sum()
            if count >= expected_count * trimmed_fraction / 2:
                continue
        escape_rate = np.mean(mode_pilot.regions != mode)
        if escape_rate * expected_count <= 1 and not _finds_more_mass(pilot, mode_pilot, mode, log_total):
            strata.append((mode_pilot, np.array([mode])))
            continue
        # If most reads escape to where the pilot's are, the mode is not metastable and its expected count is noise.
        is_unstable = escape_rate > 0.5 and not _is_distant(mode_pilot.spins, pilot.spins)
        if expected_count >= _SIGNIFICANT_READS and not is_unstable:
            return []
    return [(pilot, np.setdiff1d(all_regions, [regions[0] for _, regions in strata])), *strata]


def _finds_more_mass(pilot: Run, mode_pilot: Run, region: int, log_total: float) -> bool:
    """Whether `pilot` estimates significantly more mass in `region` than `mode_pilot` does."""
    log_total = max(log_total, pilot.estimate_log_mass(region), mode_pilot.estimate_log_mass(region))
    weights, mode_weights = (np.exp(run.restrict_log_weights(region) - log_total) for run in (pilot, mode_pilot))
    stderr = np.sqrt(weights.var() / len(weights) + mode_weights.var() / len(mode_weights))
    return bool(weights.mean() - mode_weights.mean() > 3 * stderr + 1e-4)


def _is_distant(states: np.ndarray, reads: np.ndarray) -> bool:
    """Whether the median of `states` is further from its nearest read than 98% of `reads` are from theirs."""
    probes, others = reads[:, :128].astype(np.float32), reads[:, 128:].astype(np.float32)
    overlaps = (states[:, :128].T.astype(np.float32) @ others).max(axis=1)
    return bool(np.median(overlaps) < np.quantile((probes.T @ others).max(axis=1), 0.02))
