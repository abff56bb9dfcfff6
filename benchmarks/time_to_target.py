"""Time to a target energy: `SimulatedAnnealer` beside Ocean's annealer, Ocean's tabu search and OpenJij.

The time is that of one public `sample` call with enough reads to reach the target with probability 0.99, at the best
of a sampler's effort settings. The target is a fixed fraction above the lowest energy of a long anneal. All annealers
get the same β range, scaled to the problem's fields; a second row gives ours with the default range.
"""

import math
from collections.abc import Callable, Iterator
from functools import partial

import dimod
import networkx as nx
import numpy as np
import openjij
import pandas as pd
from dwave.samplers import SimulatedAnnealingSampler, TabuSampler

from benchmarks.support.problems import make_dense_qubo, make_maxcut
from benchmarks.support.timing import make_row, measure_best_times, time_call
from replication import SimulatedAnnealer
from replication.sampling.ising import Ising

SWEEP_COUNTS, TABU_TIMEOUTS_MS = (32, 64, 128, 256, 512, 1024), (10, 30, 100)
REDUCED_BETA_RANGE = np.array([1.0, 30.0])  # β times the root-mean-square local field
_PEER_SECONDS_PER_SETTING = 1.2
_MAX_TRIAL_READS = 512  # they estimate a success probability of 0.3 with a relative error of 7%
type Sample = Callable[..., dimod.SampleSet]


def run_benchmark() -> pd.DataFrame:
    rows = []
    for name, bqm, gap in _generate_problems():
        beta_min, beta_max = REDUCED_BETA_RANGE / _compute_rms_field(bqm)
        default_sample = partial(SimulatedAnnealer().sample, bqm)
        sample = partial(default_sample, beta_range=(beta_min, beta_max))
        target = sample(num_reads=16, num_sweeps=2000, seed=0).first.energy * (1 - gap)
        ocean = partial(SimulatedAnnealingSampler().sample, bqm, beta_range=(beta_min, beta_max), seed=1)
        tabu = partial(TabuSampler().sample, bqm, energy_threshold=target, seed=1)
        jij = partial(openjij.SASampler().sample, bqm, beta_min=beta_min, beta_max=beta_max)
        peers: dict[str, list[Sample]] = {
            "Ocean tabu search": [partial(tabu, timeout=timeout) for timeout in TABU_TIMEOUTS_MS],
            "Ocean annealer": [partial(ocean, num_sweeps=count) for count in SWEEP_COUNTS],
            "OpenJij": [partial(jij, num_sweeps=count) for count in SWEEP_COUNTS],
        }
        best_peer, peer_seconds = "no peer reached the target", math.inf
        for peer, settings in peers.items():
            if (seconds := _estimate_peer_time(settings, target, peer_seconds)) < peer_seconds:
                best_peer, peer_seconds = peer, seconds
        for suffix, variant in (("", sample), (", default β range", default_sample)):
            case = f"{name}, within {gap:.1%}{suffix}"
            rows.append(make_row(case, _measure_time(variant, target), best_peer, peer_seconds))
    return pd.DataFrame(rows)


def _generate_problems() -> Iterator[tuple[str, dimod.BQM, float]]:
    """Yield each problem with its target's relative gap. The MaxCut shapes are those of G1, G22 and G11."""
    yield "MaxCut, 800 nodes of degree 48", make_maxcut(nx.gnm_random_graph(800, 19_176, 0), signed=False), 0.005
    yield "MaxCut, 2,000 nodes of degree 20", make_maxcut(nx.gnm_random_graph(2000, 19_990, 0), signed=False), 0.005
    yield "MaxCut, ±1 torus of 800 nodes", make_maxcut(nx.grid_2d_graph(20, 40, periodic=True), signed=True), 0.005
    yield "dense QUBO 1,000, integer", make_dense_qubo(1000, is_integer=True), 0.001
    yield "dense QUBO 1,000, Gaussian", make_dense_qubo(1000, is_integer=False), 0.001


def _compute_rms_field(bqm: dimod.BQM) -> float:
    problem = Ising.from_bqm(bqm)
    return math.sqrt((np.square(problem.biases).sum() + 2 * np.square(problem.couplings).sum()) / len(bqm))


def _count_required_reads(samples: dimod.SampleSet, target: float) -> int | None:
    """Return the read count that reaches `target` with probability 0.99, or None if no read reached it."""
    probability = np.average(samples.record.energy <= target, weights=samples.record.num_occurrences)
    return math.ceil(math.log(0.01) / math.log(max(1 - probability, 0.01))) if probability else None


def _measure_time(sample: Sample, target: float) -> float:
    best_seconds = math.inf
    for sweep_count in SWEEP_COUNTS:
        call = partial(sample, num_sweeps=sweep_count)
        if time_call(call, num_reads=1)[0] > best_seconds:
            break
        if read_count := _count_required_reads(call(num_reads=_MAX_TRIAL_READS, seed=1), target):
            (seconds,) = measure_best_times(partial(call, num_reads=read_count), rounds=2, min_seconds=0.02)
            best_seconds = min(best_seconds, seconds)
    return best_seconds


def _estimate_peer_time(settings: list[Sample], target: float, limit: float) -> float:
    """Return the best time over `settings`, which rise in effort, or `limit` if none is below it.

    The peers make their reads sequentially, so a call's time is linear in the read count.
    """
    for call in settings:
        single_seconds = time_call(call, num_reads=1)[0]
        if single_seconds > limit:
            break
        pair_seconds = time_call(call, num_reads=2)[0]
        affordable_count = _PEER_SECONDS_PER_SETTING / max(pair_seconds - single_seconds, pair_seconds / 10)
        read_count = int(np.clip(affordable_count, 8, _MAX_TRIAL_READS))
        seconds, samples = time_call(call, num_reads=read_count)
        if required_count := _count_required_reads(samples, target):
            seconds_per_read = max(seconds - single_seconds, 0) / (read_count - 1)
            limit = min(limit, single_seconds + seconds_per_read * (required_count - 1))
    return limit
