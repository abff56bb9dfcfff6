"""The emulator's public `sample` beside Ocean's annealer on clique embeddings: 100 sweeps, Gibbs acceptance."""

from functools import partial

import numpy as np
import pandas as pd
from dwave.samplers import SimulatedAnnealingSampler

from benchmarks.support.ocean import GIBBS, compare_with_ocean
from benchmarks.support.problems import make_embedded_glass
from replication import AnnealerEmulator

SCHEDULES = {"geometric": np.geomspace(0.1, 8, 100), "linear": np.linspace(0.1, 8, 100)}
CASES = {  # (topology, units): read counts
    ("chimera", 49): (1, 100, 1000, 20_000),
    ("chimera", 20): (1000,),
    ("pegasus", 56): (1000,),
    ("pegasus", 120): (1000,),
    ("zephyr", 56): (1000,),
    ("zephyr", 150): (1000,),
}


def run_benchmark() -> pd.DataFrame:
    rows = []
    for (topology, units), read_counts in CASES.items():
        graph, bqm = make_embedded_glass(topology, units)
        emulator = AnnealerEmulator(graph)
        for spacing, betas in SCHEDULES.items():
            sample = partial(emulator.sample, bqm, beta_schedule=betas, auto_scale=False)
            peer = partial(SimulatedAnnealingSampler().sample, bqm, beta_schedule=betas, **GIBBS)
            case = f"{units} units on {len(bqm):,} {topology.title()} qubits, {spacing}"
            rows += compare_with_ocean(case, sample, peer, read_counts)
    return pd.DataFrame(rows)
