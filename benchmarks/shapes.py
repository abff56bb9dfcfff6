"""`GibbsSampler` beside Ocean's annealer by size, density, temperature and read count: 100 sweeps, Gibbs acceptance."""

from collections.abc import Iterator
from functools import partial

import dimod
import numpy as np
import pandas as pd
from dwave.samplers import SimulatedAnnealingSampler

from benchmarks.support.ocean import GIBBS, compare_with_ocean
from benchmarks.support.problems import make_dense_glass, make_sparse_glass
from replication import GibbsSampler

SWEEP_COUNT = 100
BETAS = {"hot": 0.3, "cold": 3.0, "frozen": 1000.0}
DENSE = {5: (1, 100, 100_000), 49: (1, 10, 1000), 150: (1, 10, 1000), 400: (1, 100), 1500: (1, 30)}
SPARSE = {"Chimera 128": (1, 10, 10_000), "Pegasus 5,640": (1, 10, 100), "random 3-regular 20,000": (1, 10, 100)}


def run_benchmark() -> pd.DataFrame:
    rows = []
    for name, bqm, read_counts in _generate_problems():
        for temperature, beta in BETAS.items():
            sample = partial(GibbsSampler().sample, bqm, beta=beta, num_sweeps=SWEEP_COUNT)
            peer = partial(SimulatedAnnealingSampler().sample, bqm, beta_schedule=np.full(SWEEP_COUNT, beta), **GIBBS)
            rows += compare_with_ocean(f"{name}, {temperature}", sample, peer, read_counts)
    return pd.DataFrame(rows)


def _generate_problems() -> Iterator[tuple[str, dimod.BQM, tuple[int, ...]]]:
    for units, read_counts in DENSE.items():
        yield f"dense {units:,}", make_dense_glass(units).to_bqm(range(units)), read_counts
    for name, read_counts in SPARSE.items():
        yield name, make_sparse_glass(name), read_counts
