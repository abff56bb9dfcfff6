"""1,000 equilibrium reads of the 32 × 32 ferromagnet, beside the released sampler at the critical point."""

import time

import numpy as np
import pandas as pd

from benchmarks.support.baseline import run_at_baseline
from benchmarks.support.lattice import CRITICAL_BETA, compute_energy_moments, make_lattice
from replication import GibbsSampler

SIDE, READ_COUNT = 32, 1000
BETAS = (0.2, 0.35, 0.4, 0.42, CRITICAL_BETA, 0.46, 0.5, 0.6, 1.0)
BASELINE_CPU_LIMIT = 45
"""Seconds after which the released sampler is stopped. The ratios are then lower bounds."""

BASELINE_SCRIPT = """
import json, os, sys, threading, time
import dimod, networkx
from replication import GibbsSampler

side, read_count, beta, cpu_limit = map(json.loads, sys.argv[1:])
graph = networkx.convert_node_labels_to_integers(networkx.grid_2d_graph(side, side, periodic=True))
bqm = dimod.BQM.from_ising({}, dict.fromkeys(graph.edges, -1.0))
GibbsSampler().sample(dimod.generators.ran_r(1, 24, seed=0), seed=0)  # Compiles the kernels.
options = {"num_reads": read_count, "beta": beta, "seed": 0}
thread = threading.Thread(target=GibbsSampler().sample, args=[bqm], kwargs=options, daemon=True)
start = time.process_time()
thread.start()
while thread.is_alive() and time.process_time() - start < cpu_limit:
    thread.join(0.2)
print(json.dumps({"seconds": time.process_time() - start, "is_stopped": thread.is_alive()}), flush=True)
os._exit(0)
"""


def measure_seconds(beta: float) -> float:
    """Return the CPU time of one call. Raises if the mean energy is over 4 standard errors from the exact one."""
    bqm, start = make_lattice(SIDE), time.process_time()
    energies = GibbsSampler().sample(bqm, num_reads=READ_COUNT, beta=beta, seed=0).record.energy
    seconds = time.process_time() - start
    mean, variance = compute_energy_moments(SIDE, beta)
    np.testing.assert_allclose(energies.mean(), mean, rtol=0, atol=4 * np.sqrt(variance / READ_COUNT))
    return seconds


def run_benchmark() -> pd.DataFrame:
    measure_seconds(1.0)  # Compiles the kernels.
    baseline = run_at_baseline(BASELINE_SCRIPT, *map(str, (SIDE, READ_COUNT, CRITICAL_BETA, BASELINE_CPU_LIMIT)))
    peer = "commit 8288190 at the critical point" + (", stopped unfinished" if baseline["is_stopped"] else "")
    cases = [f"{READ_COUNT:,} equilibrium reads, {SIDE} × {SIDE} lattice, β = {beta:.3g}" for beta in BETAS]
    table = pd.DataFrame({"case": cases, "ours_seconds": map(measure_seconds, BETAS), "peer": peer})
    return table.assign(peer_seconds=baseline["seconds"], ratio=baseline["seconds"] / table.ours_seconds)
