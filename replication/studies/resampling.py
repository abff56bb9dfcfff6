"""Tests whether a network's kept samples are in equilibrium, by sampling its final weights for longer.

Part of the gap study.
"""

import numpy as np
import pandas as pd

from replication.boltzmann.moments import compute_sample_moments, sum_squared_errors
from replication.boltzmann.recording import Recording
from replication.election.context import ElectionContext
from replication.election.summary import simulations_of
from replication.election.uncertainty import estimate_statistic
from replication.sampling.ising import sample_heat_bath

_SWEEP_COUNTS = (10, 100, 1000, 10000)
_MAX_READS = 4096


def resample_final_weights(recording: Recording, rng: np.random.Generator) -> pd.DataFrame:
    """Return the neutral network's last forecast and summed error by sweep count. 0 denotes the kept samples."""
    simulations = simulations_of(recording)
    neutral_index = len(simulations.errors) // 2
    phase = ElectionContext.from_plan(recording.plan).last_neutral_phase
    target, kept_bits = recording.plan.targets[phase], recording.bits(phase)
    problem = recording.get_machine(recording.plan.networks[phase]).to_ising()
    probability, stderr = estimate_statistic(simulations.compute_win_fractions()[[neutral_index], :, -1], np.ones(1))
    pooled_bits = kept_bits.reshape(-1, kept_bits.shape[-1]).T
    rows = [
        ("kept", 0, float(probability), float(stderr), sum_squared_errors(target, compute_sample_moments(pooled_bits)))
    ]
    reads = min(_MAX_READS, pooled_bits.shape[1])
    kept_spins = 2 * rng.choice(pooled_bits, reads, replace=False, axis=1).astype(np.int8) - 1
    for name, initial_spins in (("random", None), ("kept", kept_spins)):
        for sweeps in _SWEEP_COUNTS:
            bits = (sample_heat_bath(problem, np.ones(sweeps), reads, rng, initial_spins) > 0).view(np.uint8)
            wins = simulations.college.wins(bits.T)
            error = sum_squared_errors(target, compute_sample_moments(bits))
            rows.append((name, sweeps, wins.mean(), wins.std(ddof=1) / np.sqrt(reads), error))
    return pd.DataFrame(rows, columns=["start", "sweeps", "probability", "stderr", "error"])
