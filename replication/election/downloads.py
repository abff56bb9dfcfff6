"""The public files that the project reads, each pinned by URL and SHA-256 checksum in facts/downloads.txt."""

import os
import shutil
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path, PurePosixPath

from replication.election.units import FACTS_DIRECTORY
from replication.runtime.errors import InputError, ServiceError
from replication.runtime.files import write_atomically
from replication.runtime.paths import find_project

BASE_URL = "https://raw.githubusercontent.com/"
CHECKSUMS: dict[str, str] = dict(map(str.split, (FACTS_DIRECTORY / "downloads.txt").read_text("utf-8").splitlines()))
"""SHA-256 checksums by path below `BASE_URL`, which has the form OWNER/REPOSITORY/COMMIT/PATH."""
DOWNLOADS = Path("data/downloads")
"""The project's DVC-tracked copies."""
DEMOGRAPHICS_REPOSITORY = "TheEconomist/us-potus-model"

_RETRY_COUNT = 4
_RETRY_STATUSES = (429, *range(500, 600))
_BACKOFF_SECONDS = 1.0
_TIMEOUT_SECONDS = 30
_MAX_RETRY_AFTER_SECONDS = 120


def fetch_file(name: str) -> Path:
    """Return a verified local copy of the pinned file `name`.

    The project's `DOWNLOADS` directory is tried first. Then the file comes from REPLICATION_MIRROR if that is set,
    and otherwise from the user cache, into which it is downloaded if necessary.
    """
    import pooch  # slow to import, and the default build fetches nothing

    (path,) = (path for path in CHECKSUMS if path.endswith(f"/{name}"))
    url, checksum = BASE_URL + path, CHECKSUMS[path]
    tracked_file = find_project() / DOWNLOADS / name
    if tracked_file.is_file() and pooch.file_hash(str(tracked_file)) == checksum:
        return tracked_file
    if mirror := os.environ.get("REPLICATION_MIRROR"):
        file = Path(mirror, path)
        if not file.is_file():
            raise InputError(f"REPLICATION_MIRROR has no file {file}")
        if pooch.file_hash(str(file)) != checksum:
            raise InputError(f"{file} does not match its pinned SHA-256 checksum; replace it from {url}")
        return file
    try:
        return Path(pooch.retrieve(url, checksum, name, _get_cache_directory(), downloader=_download_file))
    except ServiceError:
        raise
    except ValueError:
        raise ServiceError(f"{url} does not match its pinned SHA-256 checksum, and was discarded") from None


def list_pinned_files(repositories: Collection[str] | None = None) -> list[str]:
    """Return the names of the pinned files of `repositories`, each given as OWNER/REPOSITORY, or of all."""
    paths = map(PurePosixPath, CHECKSUMS)
    return sorted(path.name for path in paths if repositories is None or "/".join(path.parts[:2]) in repositories)


def sync_downloads(names: Collection[str], directory: Path) -> None:
    """Make `directory` hold exactly the pinned files `names`, and list them in its SHA256SUMS.

    Its content, and so dvc.lock, then depends on the parameters alone. Other pinned files move to the user cache.
    """
    checksums = {PurePosixPath(path).name: checksum for path, checksum in CHECKSUMS.items()}
    with write_atomically(directory) as staging_directory:
        for name in names:
            shutil.copyfile(fetch_file(name), staging_directory / name)
        listing = "".join(f"{checksums[name]}  {name}\n" for name in sorted(names))
        (staging_directory / "SHA256SUMS").write_text(listing, encoding="utf-8", newline="\n")
    for name in checksums.keys() - set(names):
        if (directory / name).is_file():
            with suppress(OSError), write_atomically(_get_cache_directory()) as staging_directory:
                shutil.copyfile(directory / name, staging_directory / name)
            (directory / name).unlink()


def _get_cache_directory() -> Path:
    import pooch

    return Path(pooch.os_cache("replication"))


def _download_file(url: str, output_path: str, _pooch: object) -> None:
    """A pooch downloader that retries on HTTP 429 and 5xx, with exponential backoff or as Retry-After asks."""
    import requests
    from requests.adapters import HTTPAdapter, Retry

    retry = Retry(
        total=_RETRY_COUNT,
        connect=1,
        status_forcelist=_RETRY_STATUSES,
        backoff_factor=_BACKOFF_SECONDS,
        retry_after_max=_MAX_RETRY_AFTER_SECONDS,
        raise_on_status=False,
    )
    remedy = "run `dvc pull` if a remote has the file, or set REPLICATION_MIRROR to a directory that holds it"
    with requests.Session() as session:
        session.mount(BASE_URL, HTTPAdapter(max_retries=retry))
        try:
            response = session.get(url, timeout=_TIMEOUT_SECONDS)
        except requests.RequestException as error:
            reason = type(error).__name__
            raise ServiceError(f"could not download {url}: {reason}; check the network, {remedy}") from None
    if not response.ok:
        retries = f" after {_RETRY_COUNT} retries" if response.status_code in _RETRY_STATUSES else ""
        status = f"HTTP {response.status_code} {response.reason}{retries}"
        raise ServiceError(f"could not download {url}: {status}; {remedy}")
    Path(output_path).write_bytes(response.content)
