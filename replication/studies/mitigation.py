"""Whether gauges and shimming remove Figure 6's asymmetry, on a device with fixed qubit biases."""

from typing import Any

import numpy as np
import pandas as pd

from replication.boltzmann.moments import get_pair_indices
from replication.election.summary import simulations_of
from replication.election.unit_statistics import compute_unit_errors
from replication.params import Params
from replication.sampling.backends import open_backend
from replication.sampling.ising import Ising
from replication.studies.variants import ELECTION_KEYS, REDUCED_SIZE, RunVariant, record_variants, shrink_params

KEYS = ELECTION_KEYS
_OFFSETS = {"bias_offset": 0.05, "coupler_offset": 0.02}
ORIGIN = (
    f"FiveThirtyEight's daily forecast; annealer emulator with {REDUCED_SIZE['national_errors']} national errors and "
    f"{REDUCED_SIZE['reads']} reads, offsets of {_OFFSETS['bias_offset']} in h and {_OFFSETS['coupler_offset']} in J "
    "(no quantum hardware)."
)
_DEVICES: dict[str, dict[str, Any]] = {
    "perfect chip": {},
    "offsets": _OFFSETS,
    "offsets and jitter": _OFFSETS | {"bias_jitter": 0.02, "coupler_jitter": 0.01},
    "offsets, 8 gauges": _OFFSETS | {"gauges": 8},
    "offsets, shimmed": _OFFSETS | {"shim_rounds": 30},
    "offsets, both": _OFFSETS | {"gauges": 8, "shim_rounds": 30},
}
_CALIBRATION_CALL_COUNT = 40


def run_study(params: Params, size: dict[str, int] = REDUCED_SIZE) -> dict[str, pd.DataFrame]:
    base = RunVariant.from_params(params, "emulator").apply_overrides(election=size)
    variants = {name: base.apply_overrides(sampler=device) for name, device in _DEVICES.items()}
    variants["offsets, equation 7 clipped"] = RunVariant.from_params(params, "emulator", "clipped").apply_overrides(
        election=size, sampler=_OFFSETS
    )
    tables = []
    for name, recording in record_variants(variants, "Gauges and shimming").items():
        errors, _ = compute_unit_errors(simulations_of(recording))
        idle, stderr = _estimate_idle_bias(variants[name], len(recording.plan.units))
        tables.append(errors[errors["unit"].isin(["AL", "CA"])].assign(chip=name, idle=idle, idle_stderr=stderr))
    return {"errors": pd.concat(tables)}


def _estimate_idle_bias(variant: RunVariant, unit_count: int) -> tuple[float, float]:
    """Return the units' mean absolute bias with all weights zero, in points from 50%, and its standard error."""
    sampler = open_backend(variant.params.samplers["emulator"], unit_count).make(0)
    (heads, tails), rng = get_pair_indices(unit_count), np.random.default_rng(variant.params.seed)
    reads = variant.params.resolve_election_settings(variant.run).reads
    empty_problem = Ising(np.zeros(unit_count), heads, tails, np.zeros(len(heads)))
    draws = (sampler.draw(empty_problem, reads, rng) for _ in range(_CALIBRATION_CALL_COUNT))
    biases = 50 * np.array([draw.spins.mean(axis=1) for draw in draws])
    absolute_biases = (biases * np.sign(biases.mean(axis=0))).mean(axis=1)
    return float(absolute_biases.mean()), float(absolute_biases.std(ddof=1) / np.sqrt(len(biases)))


def run_miniature(params: Params) -> dict[str, pd.DataFrame]:
    return run_study(shrink_params(params), size={})
