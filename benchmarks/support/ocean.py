"""Comparison of a sampler with Ocean's SimulatedAnnealingSampler on the same problem and schedule, in CPU time."""

from collections.abc import Callable
from functools import partial

import dimod
import numpy as np

from benchmarks.support.timing import make_row, measure_best_times, time_call

PEER = "Ocean SimulatedAnnealingSampler"
GIBBS = {"beta_schedule_type": "custom", "proposal_acceptance_criteria": "Gibbs"}
_MIN_CHECKED_READS = 30
type Sample = Callable[..., dimod.SampleSet]


def compare_with_ocean(
    case: str, sample: Sample, peer: Sample, read_counts: tuple[int, ...], peer_budget: float = 0.2
) -> list[dict[str, object]]:
    """Return a row for each read count, after checking that the two samplers' mean energies agree.

    Ocean makes its reads sequentially. Where they would take more than about `peer_budget` seconds, its time is
    extrapolated linearly from two shorter calls, so that its fixed cost is counted once.
    """
    single_seconds = min(time_call(peer, num_reads=1, seed=0)[0] for _ in range(3))
    timed_count, max_count = 3, max(*read_counts, _MIN_CHECKED_READS)
    while True:
        seconds, peer_samples = time_call(peer, num_reads=timed_count, seed=0)
        if seconds - single_seconds >= peer_budget / 2 or timed_count == max_count:
            break
        growth = np.clip(peer_budget / max(seconds - single_seconds, 1e-6), 2, 30)
        timed_count = min(timed_count * int(growth), max_count)
    seconds = min(seconds, time_call(peer, num_reads=timed_count, seed=0)[0])
    seconds_per_read = (seconds - single_seconds) / (timed_count - 1)

    rows = []
    for read_count in read_counts:
        first_seconds, samples = time_call(sample, num_reads=read_count, seed=0)
        calls = partial(sample, num_reads=read_count), partial(peer, num_reads=read_count)
        peer_seconds = single_seconds + seconds_per_read * (read_count - 1)
        if peer_seconds < 0.03:
            seconds, peer_seconds = measure_best_times(*calls, rounds=2, min_seconds=0.02)
        else:
            seconds = min(first_seconds, *measure_best_times(calls[0], rounds=1, min_seconds=0.1))
        if read_count >= _MIN_CHECKED_READS:
            _check_mean_energies(case, samples.record.energy, peer_samples.record.energy)
        rows.append(make_row(f"{case}, {read_count:,} read{'s' * (read_count > 1)}", seconds, PEER, peer_seconds))
    return rows


def _check_mean_energies(case: str, actual: np.ndarray, expected: np.ndarray) -> None:
    deviation = np.concatenate((actual - actual.mean(), expected - expected.mean())).std()
    if abs(actual.mean() - expected.mean()) > 5 * deviation * np.sqrt(1 / len(actual) + 1 / len(expected)) + 1e-9:
        raise AssertionError(f"{case}: mean energy {actual.mean():g} differs from Ocean's {expected.mean():g}")
