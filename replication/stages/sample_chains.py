"""Sample the chain study's plans. Collected recordings are copied unchanged."""

import shutil

from replication.boltzmann.archive import contains_array
from replication.boltzmann.plan import Plan
from replication.boltzmann.runner import run_plans
from replication.runtime.files import write_atomically
from replication.runtime.paths import SAMPLES, TARGETS


def main() -> None:
    paths = sorted((TARGETS / "chains").glob("*.npz"))
    with write_atomically(SAMPLES / "chains") as staging_directory:
        if contains_array(paths[0], "samples"):
            shutil.copytree(TARGETS / "chains", staging_directory, dirs_exist_ok=True)
        else:
            recordings = run_plans([Plan.load(path) for path in paths], "Sampling chains")
            for path, recording in zip(paths, recordings, strict=True):
                recording.save(staging_directory / path.name)
