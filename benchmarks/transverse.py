"""The transverse-field emulator beside Ocean's PathIntegralAnnealingSampler, on the same problem and schedule.

Ocean's time is proportional to the read count, so it is extrapolated from a few reads.
"""

from functools import partial

import numpy as np
import pandas as pd
from dwave.samplers import PathIntegralAnnealingSampler

from benchmarks.support.problems import make_embedded_glass
from benchmarks.support.timing import make_row, measure_best_times, time_call
from replication import AnnealerEmulator

PEER = "Ocean PathIntegralAnnealingSampler"
_PEER_READS = 12
_CASES = (  # topology, units, last beta, transverse field, read counts
    ("chimera", 49, 8.0, 1.0, (1, 100, 1000)),
    ("chimera", 49, 8.0, 0.25, (1000,)),
    ("chimera", 9, 16.0, 2.0, (1000,)),
    ("pegasus", 56, 8.0, 1.0, (1000,)),
)


def run_benchmark() -> pd.DataFrame:
    return pd.DataFrame([row for case in _CASES for row in _compare_case(*case)])


def _compare_case(
    topology: str, units: int, beta: float, field: float, read_counts: tuple[int, ...]
) -> list[dict[str, object]]:
    graph, bqm = make_embedded_glass(topology, units)
    betas, transverse = np.geomspace(0.1, beta, 100), np.linspace(beta * field, 0, 100)
    options = {"beta_schedule": betas, "transverse_schedule": transverse, "auto_scale": False, "seed": 0}
    sample = partial(AnnealerEmulator(graph).sample, bqm, **options)
    peer_options = {"beta_schedule_type": "custom", "Hp_field": betas, "Hd_field": transverse, "seed": 0}
    peer = partial(PathIntegralAnnealingSampler().sample, bqm, **peer_options)
    peer_seconds, peer_samples = time_call(peer, num_reads=_PEER_READS)

    # Ocean updates qubits in random order and skips some in each sweep, so sequential sweeps must end no higher.
    actual, expected = sample(num_reads=128).record.energy, peer_samples.record.energy
    case = f"transverse field {field:g}, beta {beta:g}, {units} units on {len(bqm)} {topology.title()} qubits"
    if actual.mean() > expected.mean() + 4 * actual.std() * np.sqrt(1 / len(actual) + 1 / len(expected)):
        raise AssertionError(f"{case}: mean energy {actual.mean():g} is above Ocean's {expected.mean():g}")
    rows = []
    for read_count in read_counts:
        (seconds,) = measure_best_times(partial(sample, num_reads=read_count), rounds=1)
        rows.append(make_row(f"{case}, {read_count:,} reads", seconds, PEER, peer_seconds * read_count / _PEER_READS))
    return rows
