"""The container format of models, plans and recordings: a zip file of `header.json` and NumPy arrays.

It contains no pickles, timestamps or paths, so equal content gives equal bytes. `numpy.load` can open it.
"""

import io
import json
import lzma
import zipfile
import zlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from replication.runtime.errors import InputError
from replication.runtime.files import write_atomically

_CORRUPTION_ERRORS = (zipfile.BadZipFile, lzma.LZMAError, zlib.error, EOFError, OSError, RuntimeError)
_SCHEMA_ERRORS = (LookupError, ValueError, TypeError, AttributeError)


def write_archive(
    path: Path,
    kind: str,
    version: int,
    header: Mapping[str, Any],
    arrays: Mapping[str, np.ndarray],
    *,
    use_lzma: bool = False,
) -> None:
    """Write an archive of format `kind` atomically. `use_lzma` trades a few seconds for a smaller file."""
    compression = zipfile.ZIP_LZMA if use_lzma else zipfile.ZIP_DEFLATED
    members = {"header.json": json.dumps({"format": kind, "version": version, **header}).encode()}
    for name, array in arrays.items():
        np.save(buffer := io.BytesIO(), np.ascontiguousarray(array), allow_pickle=False)
        members[f"{name}.npy"] = buffer.getvalue()
    with (
        write_atomically(path.parent) as staging_directory,
        zipfile.ZipFile(staging_directory / path.name, "w") as archive,
    ):
        for name, content in members.items():
            archive.writestr(zipfile.ZipInfo(name), content, compression, compresslevel=1)


def contains_array(path: Path, name: str) -> bool:
    """Return whether `path` is a complete archive with an array `name`."""
    return zipfile.is_zipfile(path) and zipfile.Path(path, f"{name}.npy").exists()


@contextmanager
def read_archive(path: Path, kind: str, version: int) -> Iterator[tuple[Any, dict[str, np.ndarray]]]:
    """Yield the header and arrays of a file of format `kind` and at most `version`.

    Schema errors raised in the `with` block are converted to InputError too.
    """
    if not path.is_file():
        raise InputError(f"{path}: no such file")
    content = io.BytesIO(path.read_bytes())
    try:
        with zipfile.ZipFile(content) as archive:
            header = json.loads(archive.read("header.json"))
            if header["format"] != kind:
                raise InputError(f"{path}: expected a {kind} file, got a {header['format']} file")
            if header["version"] > version:
                raise InputError(
                    f"{path}: format version {header['version']} is newer than this release reads "
                    f"({version}); upgrade the package"
                )
            arrays = {
                name.removesuffix(".npy"): np.load(io.BytesIO(archive.read(name)), allow_pickle=False)
                for name in archive.namelist()
                if name.endswith(".npy")
            }
        yield header, arrays
    except InputError:
        raise
    except (*_CORRUPTION_ERRORS, *_SCHEMA_ERRORS) as error:
        raise InputError(f"{path}: not a valid {kind} file: it is truncated, corrupt or of another format") from error
