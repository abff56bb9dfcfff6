"""Write each study's current fingerprint, which is the only dependency of that study's stage."""

from pathlib import Path

from replication.params import load_params
from replication.runtime.files import write_json
from replication.studies.staleness import STUDIES, compute_fingerprint


def main() -> None:
    params = load_params()
    for name in STUDIES:
        write_json(compute_fingerprint(name, params), Path(f"studies/fingerprints/{name}.json"))
