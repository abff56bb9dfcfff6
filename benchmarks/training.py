"""The election's training loop: on our samplers beside Ocean's in the same loop, and on two cores beside one."""

import os
import time
from functools import partial
from unittest.mock import patch

import numpy as np
import pandas as pd

from benchmarks.support.ocean import GIBBS, PEER
from benchmarks.support.timing import make_row, measure_best_times
from replication.boltzmann.plan import Plan
from replication.boltzmann.runner import run_plan
from replication.election.experiments import Run
from replication.params import load_params
from replication.sampling.backends import build_emulator
from replication.sampling.settings import DimodSettings


def run_benchmark() -> pd.DataFrame:
    params, rows = load_params(), []

    def make_plan(sampler: str, network_count: int, iteration_count: int) -> Plan:
        one_day = {"first_day": params.election.last_day, "kept_iterations": 2}
        size = {"national_errors": network_count, "first_iterations": iteration_count}
        return params.plan(Run(source="polls", targets="paper", sampler=sampler, election=one_day | size))

    for name, iteration_count in (("emulator", 4), ("gibbs", 100)):
        settings = params.samplers[name]
        betas = build_emulator(settings).betas if settings.kind == "emulator" else np.ones(settings.sweeps)
        options = GIBBS | {"beta_schedule": betas.tolist()}
        path = "dwave.samplers.SimulatedAnnealingSampler"
        params.samplers["ocean"] = DimodSettings(path=path, options=options, embed=settings.kind == "emulator")
        calls = (partial(_run_training, make_plan(sampler, 1, iteration_count), 1) for sampler in (name, "ocean"))
        seconds, peer_seconds = (total / iteration_count for total in measure_best_times(*calls, rounds=2))
        rows.append(make_row(f"one training iteration of 49 states, {name}", seconds, PEER, peer_seconds))
    election = make_plan("emulator", params.election.national_errors, 10)
    parallel_seconds, serial_seconds = measure_best_times(
        *(partial(_run_training, election, count) for count in (2, 1)), rounds=2, clock=time.perf_counter
    )
    rows.append(
        make_row(
            "25 networks of 10 iterations, emulator, 2 cores, wall time", parallel_seconds, "1 core", serial_seconds
        )
    )
    return pd.DataFrame(rows)


def _run_training(plan: Plan, worker_count: int) -> None:
    with patch.dict(os.environ, REPLICATION_WORKERS=str(worker_count)):
        run_plan(plan)
