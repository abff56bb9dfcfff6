"""Validate params.yaml. Every other stage depends on this stage's output, so an invalid value stops all work."""

from replication.params import load_params
from replication.runtime.files import write_json
from replication.runtime.paths import RESULTS


def main() -> None:
    load_params()
    write_json({"valid": True}, RESULTS / "params.json")
