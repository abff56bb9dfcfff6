"""Storage of collected recordings. A replaced one is kept in `earlier/`, named by its hash."""

import hashlib
from pathlib import Path

from replication.boltzmann.recording import Recording
from replication.runtime.files import write_atomically


def save_collected_recording(recording: Recording, path: Path) -> Path | None:
    """Write `recording` to `path`. Return the backup path of the replaced file, if its content differed."""
    with write_atomically(path.parent) as staging_directory:
        recording.save(staging_directory / path.name)
        if not path.exists():
            return None
        previous_content = path.read_bytes()
        if previous_content == (staging_directory / path.name).read_bytes():
            return None
        backup_path = path.parent / "earlier" / f"{path.stem}-{hashlib.sha256(previous_content).hexdigest()[:12]}.npz"
        with write_atomically(backup_path.parent) as backup_staging_directory:
            (backup_staging_directory / backup_path.name).write_bytes(previous_content)
        return backup_path


def list_recording_paths(collected_directory: Path, name: str) -> list[Path]:
    """Return the recordings of the plan `name`, with its pilot's and the backups of both."""
    patterns = (f"{name}.npz", f"earlier/{name}-{'?' * 12}.npz")
    directories = (collected_directory, collected_directory / "pilots")
    return sorted(path for directory in directories for pattern in patterns for path in directory.glob(pattern))
