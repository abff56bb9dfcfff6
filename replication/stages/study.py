"""Run one study, and record its tables with the fingerprint of the parameters and code that produced them."""

from replication.params import load_params
from replication.runtime.files import write_atomically, write_csv, write_json
from replication.runtime.paths import RECORDED
from replication.studies.staleness import compute_fingerprint, load_study


def main(name: str) -> None:
    params, study = load_params(), load_study(name)
    about = {"origin": study.ORIGIN} | compute_fingerprint(name, params)
    tables = study.run_study(params)
    with write_atomically(RECORDED / name) as staging_directory:
        write_json(about, staging_directory / "about.json")
        for table_name, table in tables.items():
            write_csv(table, staging_directory / f"{table_name}.csv")
    for path in (RECORDED / name).glob("*.csv"):
        if path.stem not in tables:
            path.unlink()
