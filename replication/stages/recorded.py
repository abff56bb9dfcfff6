"""Copy the studies' tables to `results`, labelled as recorded, or as stale if their results would now differ."""

import shutil
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

from replication.params import Params, load_params
from replication.runtime.files import read_json, write_json
from replication.runtime.paths import RECORDED, RESULTS
from replication.studies.staleness import STUDIES, compute_method_fingerprint, find_changed_keys, find_changed_values

if TYPE_CHECKING:
    from replication.experiments.request import ResultRequest


def main() -> None:
    write_results(load_params(), Path(), RESULTS / "studies")


def recompute_results(request: ResultRequest) -> None:
    write_results(request.params, request.project, request.directory)


def write_results(params: Params, project: Path, directory: Path) -> None:
    stale_studies, get_method_fingerprint = [], cache(lambda: compute_method_fingerprint(params))
    for name in STUDIES:
        about = read_json(project / RECORDED / name / "about.json")
        changes = find_changed_keys(about, params)
        if not changes and "method" in about and find_changed_values(about["method"], get_method_fingerprint()):
            changes = ["the code"]
        label = "Recorded study."
        if changes:
            label = f"STALE recorded study: {', '.join(changes)} changed since; `make studies` renews it."
            print(f"{name}: {label}")
            stale_studies.append(name)
        shutil.copytree(project / RECORDED / name, directory / name, dirs_exist_ok=True)
        write_json({"origin": f"{label} {about['origin']}", "stale": bool(changes)}, directory / name / "about.json")
    write_json(stale_studies, directory / "stale.json")
