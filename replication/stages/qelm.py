"""Run the QELM experiments, and save every table that their exhibits and claims read."""

import subprocess
import sys
from pathlib import Path
from typing import TYPE_CHECKING

from replication.params import Params, load_params
from replication.runtime.paths import RESULTS
from replication.tutorial.run import compute_tables
from replication.tutorial.tables import save_tables

if TYPE_CHECKING:
    from replication.experiments.request import ResultRequest


def main() -> None:
    # DVC runs one stage at a time and this stage uses one core, so another core compiles the samplers' kernels.
    # The exit status is ignored: a later stage compiles whatever is missing, and reports any error.
    with subprocess.Popen([sys.executable, "-m", "replication.stages", "warmup"], stderr=subprocess.DEVNULL):
        write_results(load_params(), RESULTS / "qelm")


def recompute_results(request: ResultRequest) -> None:
    write_results(request.params, request.directory)


def write_results(params: Params, directory: Path) -> None:
    save_tables(compute_tables(params.qelm, params.seed), params.qelm.model_dump(), directory)
