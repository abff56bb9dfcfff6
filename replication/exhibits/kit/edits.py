"""Protects users' edits to notebooks. A generated notebook stores the checksum of its cells' sources."""

import hashlib
import json
from pathlib import Path
from typing import Any

WORKING_DIRECTORY = Path("notebooks")
"""The copies that `make notebooks` opens. The build never overwrites a file here."""
CHECKSUM_KEY = "source_sha256"


def compute_source_checksum(notebook: Any) -> str:
    """Hash the cells' sources. Outputs and metadata, which change whenever Jupyter runs a notebook, are excluded."""
    sources = ["".join(cell["source"]) for cell in notebook["cells"]]
    return hashlib.sha256(json.dumps(sources).encode()).hexdigest()


def is_edited(path: Path) -> bool:
    """Return whether `path` exists and is anything but an unedited generated notebook."""
    if not path.exists():
        return False
    try:
        notebook = json.loads(path.read_bytes())
        return notebook["metadata"][CHECKSUM_KEY] != compute_source_checksum(notebook)
    except ValueError, KeyError, TypeError:
        return True


def preserve_edits(path: Path) -> None:
    """Move the generated notebook `path` to `WORKING_DIRECTORY` if it has been edited."""
    if is_edited(path):
        content_hash = hashlib.sha256(path.read_bytes()).hexdigest()[:8]
        WORKING_DIRECTORY.mkdir(exist_ok=True)
        destination = path.move(WORKING_DIRECTORY / f"{path.stem}-edited-{content_hash}.ipynb")
        print(f"{path} was edited; your version is now {destination}")
