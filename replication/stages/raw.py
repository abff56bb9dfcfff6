"""Read the input of each built run. This is the only stage that may download a file."""

from replication.election.downloads import DOWNLOADS, sync_downloads
from replication.params import load_params
from replication.runtime.files import write_atomically, write_csv
from replication.runtime.paths import RAW


def main() -> None:
    params = load_params()
    sync_downloads(params.list_downloads(), DOWNLOADS)
    with write_atomically(RAW) as staging_directory:
        for name in params.built_runs:
            write_csv(params.load_input(params.runs[name]), staging_directory / f"{name}.csv")
