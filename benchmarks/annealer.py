"""`SimulatedAnnealer` beside Ocean's with the same arguments: the defaults and 100 reads, or a random order."""

from functools import partial

import pandas as pd
from dwave.samplers import SimulatedAnnealingSampler

from benchmarks.support.ocean import compare_with_ocean
from benchmarks.support.problems import make_dense_glass, make_sparse_glass
from replication import SimulatedAnnealer


def run_benchmark() -> pd.DataFrame:
    cases = {
        f"{name}, {couplings}": (make_sparse_glass(name, gaussian=couplings == "Gaussian"), {})
        for name in ("Chimera 128", "cubic lattice 1,000", "Zephyr 1,248")
        for couplings in ("±J", "Gaussian")
    }
    random_order = {"randomize_order": True, "num_sweeps": 100}
    cases["cubic lattice 1,000, random order"] = make_sparse_glass("cubic lattice 1,000"), random_order
    cases["dense 150, random order"] = make_dense_glass(150).to_bqm(range(150)), random_order
    rows = []
    for case, (bqm, options) in cases.items():
        calls = [
            partial(sampler().sample, bqm, **options) for sampler in (SimulatedAnnealer, SimulatedAnnealingSampler)
        ]
        rows += compare_with_ocean(case, calls[0], calls[1], (100,), peer_budget=0.4)
    return pd.DataFrame(rows)
