"""Fit a Boltzmann machine to observations or to moments.

`inputs` turns a table into a `Target`, the modules here turn that into a `FitResult`, and `report` writes its files.
"""

from replication.boltzmann.model import BoltzmannMachine
from replication.fitting.api import fit
from replication.fitting.diagnostics import diagnose
from replication.fitting.inputs.reading import read_moments, read_observations
from replication.fitting.report.files import write_results
from replication.fitting.result import FitResult
from replication.fitting.target import Target

__all__ = [
    "BoltzmannMachine",
    "FitResult",
    "Target",
    "diagnose",
    "fit",
    "read_moments",
    "read_observations",
    "write_results",
]
