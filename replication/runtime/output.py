"""A command's output directory, in which it overwrites only its own earlier results.

They are identified by their SHA-256 hashes, which a manifest in the directory, `.replication-COMMAND.json`, lists.
"""

import hashlib
import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from replication.runtime.errors import InputError
from replication.runtime.files import read_json, write_atomically, write_json


def check_output(directory: Path, command: str, names: Iterable[str], inputs: Iterable[Path] = ()) -> None:
    """Raise InputError if a file in `names` exists and is one of `inputs`, or is not in `command`'s manifest."""
    existing_paths = [directory / name for name in names if os.path.lexists(directory / name)]
    for input_path in inputs:
        if input_path.exists() and any(path.exists() and path.samefile(input_path) for path in existing_paths):
            raise InputError(f"the results would replace the input {input_path}; choose another `out`")
    manifest = _read_manifest(directory, command)
    for path in existing_paths:
        if path.is_symlink() or not path.is_file() or _hash_file(path) not in manifest.get(path.name, []):
            raise InputError(
                f"the results would replace {path}, which is not an unchanged result of "
                f"`replication {command}`; move that file or choose another `out`"
            )


@contextmanager
def write_output_directory(directory: Path, command: str) -> Iterator[Path]:
    """Yield a staging directory. If the block succeeds and `check_output` passes, its files move to `directory`."""
    with write_atomically(directory) as staging_directory:
        yield staging_directory
        new_hashes = {path.name: _hash_file(path) for path in sorted(staging_directory.iterdir())}
        check_output(directory, command, new_hashes)
        # The manifest is written first and lists old and new hashes, so it stays valid after SIGKILL between renames.
        manifest = _read_manifest(directory, command)
        for name, new_hash in new_hashes.items():
            old_hashes = [_hash_file(directory / name)] if (directory / name).exists() else []
            manifest[name] = sorted({new_hash, *old_hashes})
        with write_atomically(directory) as manifest_directory:
            write_json(manifest, _get_manifest_path(manifest_directory, command))


def _get_manifest_path(directory: Path, command: str) -> Path:
    return directory / f".replication-{command}.json"


def _read_manifest(directory: Path, command: str) -> dict[str, list[str]]:
    """Return the accepted hashes by file name. A missing or corrupt manifest is treated as empty."""
    try:
        return {name: list(hashes) for name, hashes in read_json(_get_manifest_path(directory, command)).items()}
    except OSError, ValueError, AttributeError, TypeError:
        return {}


def _hash_file(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
