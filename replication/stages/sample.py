"""Sample an election run's plan. A recording, or a disabled run's placeholder, is copied unchanged."""

import shutil

from replication.boltzmann.archive import contains_array
from replication.runtime.files import write_atomically
from replication.runtime.paths import SAMPLES, TARGETS


def main(name: str) -> None:
    path = TARGETS / "election" / f"{name}.npz"
    is_disabled = not contains_array(path, "targets")
    if is_disabled:
        print(f"Skipping {name}: set runs.{name}.build to true in params.yaml to sample it.")
    if is_disabled or contains_array(path, "samples"):
        with write_atomically(SAMPLES / "election") as staging_directory:
            shutil.copyfile(path, staging_directory / path.name)
        return
    # The samplers take a second to import, and a copy does not need them.
    from replication.boltzmann.plan import Plan
    from replication.boltzmann.runner import run_plan

    run_plan(Plan.load(path), f"Sampling {name}").save(SAMPLES / "election" / path.name)
