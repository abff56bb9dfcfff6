"""Exact samples by Ocean's variable elimination, for graphs of small treewidth."""

import numpy as np

from replication.sampling.dimod_adapter import extract_spins
from replication.sampling.equilibrium.monitor import iterate_chunks, set_stage
from replication.sampling.equilibrium.result import EquilibriumSamples
from replication.sampling.ising import Ising

MAX_SPINS = 500
MAX_TREEWIDTH = 14
_NANOSECONDS_PER_SPIN = 50


def sample_by_elimination(problem: Ising, read_count: int, rng: np.random.Generator) -> EquilibriumSamples | None:
    """Return None if the graph is too large or too dense."""
    spin_count = len(problem.biases)
    if spin_count > MAX_SPINS or len(problem.couplings) > 3 * spin_count:
        return None
    from dwave.samplers.tree import TreeDecompositionSampler
    from dwave.samplers.tree.utilities import min_fill_heuristic

    bqm = problem.to_bqm(range(spin_count))
    treewidth, order = min_fill_heuristic(bqm)
    if treewidth > MAX_TREEWIDTH:
        return None
    set_stage("Eliminating variables")
    spins = np.empty((spin_count, read_count), np.int8)
    for chunk in iterate_chunks(read_count, _NANOSECONDS_PER_SPIN * spin_count):
        options = {"elimination_order": order, "beta": 1.0, "marginals": False, "seed": int(rng.integers(2**31))}
        samples = TreeDecompositionSampler().sample(bqm, num_reads=chunk.stop - chunk.start, **options)
        spins[:, chunk] = extract_spins(samples, range(spin_count))
    return EquilibriumSamples(spins, "elimination")
