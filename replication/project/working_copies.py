"""Copies the generated notebooks to the directory that `make notebooks` opens."""

from replication.exhibits.kit.edits import WORKING_DIRECTORY, is_edited
from replication.runtime.paths import FIGURES, NOTEBOOKS


def update_working_copies() -> None:
    """Create missing copies and refresh unedited ones. An edited copy is left unchanged."""
    WORKING_DIRECTORY.mkdir(exist_ok=True)
    for source in sorted(NOTEBOOKS.glob("*.ipynb")):
        destination = WORKING_DIRECTORY / source.name
        if is_edited(destination):
            print(f"Kept your edited {destination}; delete it to get the current version.")
        else:
            destination.write_bytes(source.read_bytes().replace(b"](../", f"](../{FIGURES}/".encode()))


if __name__ == "__main__":
    update_working_copies()
