"""Fill numba's on-disk cache with the kernels that the build's samplers call. It writes no other file."""

import numpy as np

from replication.boltzmann.plan import Plan, TrainingProtocol
from replication.boltzmann.runner import run_plan
from replication.params import load_params

_UNITS = tuple("abcde")
_ITERATION_COUNT = 2
"""A persistent sampler calls another kernel from its second iteration on."""


def main() -> None:
    params = load_params()
    names = [*(params.runs[name].sampler for name in params.built_runs), params.chains.sampler]
    samplers = [params.samplers[name] for name in dict.fromkeys(names)]
    target = 0.25 * (1 + np.eye(len(_UNITS)))
    for sampler in samplers:
        if sampler.kind in ("gibbs", "emulator"):
            protocol = TrainingProtocol(
                sampler=sampler,
                steps=params.steps["default"],
                rule="plain",
                reads=params.election.reads,
                kept=1,
                initial_deviation=0.01,
                seed=(0,),
            )
            run_plan(Plan(_UNITS, protocol, np.array([0]), np.array([_ITERATION_COUNT]), target[None], {}))
