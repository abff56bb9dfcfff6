"""Regenerate shipped files: `python -m replication.project recordings` or `pins`, which the Makefile calls."""

import sys

import pandas as pd

from replication.boltzmann.runner import run_plan
from replication.claims.expected import EXPECTED_PATH, build_expected_table
from replication.params import load_params
from replication.runtime.errors import handle_cli_errors
from replication.runtime.files import write_csv
from replication.runtime.paths import PAPER, RECORDED, REFERENCE


def regenerate_recordings() -> None:
    """Resample each run that has `replay` set and a local sampler."""
    params = load_params()
    for name, run in params.runs.items():
        if run.replay and not params.samplers[run.sampler].remote:
            run_plan(params.plan(run), f"Recording {name}").save(REFERENCE / f"{name}.npz", use_lzma=True)


def regenerate_expected_results() -> None:
    """Store the current results as those that `replication check` expects."""
    scorecards = pd.concat(pd.read_csv(file) for file in (PAPER / "scorecard.csv", RECORDED / "seeds/claims.csv"))
    write_csv(build_expected_table(scorecards), EXPECTED_PATH)


with handle_cli_errors():
    {"recordings": regenerate_recordings, "pins": regenerate_expected_results}[sys.argv[1]]()
