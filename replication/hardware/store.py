"""The journals of one plan name, and their snapshots.

DVC never tracks a live journal, because a checkout would roll it back. It tracks snapshots: immutable journals that
each hold the rows that no earlier snapshot has. Opening the store merges them into the live journals, so a checkout
can add answers but cannot remove one.
"""

import hashlib
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from itertools import count
from pathlib import Path

from filelock import FileLock, Timeout

from replication.boltzmann.plan import Plan
from replication.hardware.journal import DATABASE_FILE, Journal
from replication.hardware.placement import Placement
from replication.runtime.errors import InputError
from replication.runtime.files import write_atomically

_KINDS = ("run", "pilot")


def has_same_problems(first: Plan, second: Plan) -> bool:
    """Return whether two plans submit the same problems. They may store different parts of the answers."""
    return first.update_protocol(kept=1, trace=False).is_equivalent(second.update_protocol(kept=1, trace=False))


class JournalStore:
    """The directory `data/journal/NAME`. A journal's `kind` is "run" or "pilot"."""

    def __init__(self, directory: Path, resources: ExitStack) -> None:
        self._directory, self._resources = directory, resources
        self._snapshot_directory = directory / "snapshots"
        self.journals = {kind: _open_journals(directory, kind, resources) for kind in _KINDS}

    def find_journal(self, kind: str, plan: Plan) -> Journal | None:
        return next((journal for journal in self.journals[kind] if has_same_problems(journal.plan, plan)), None)

    def create_journal(self, kind: str, plan: Plan, placement: Placement) -> Journal:
        directories = (self._directory / f"{kind}-{number}" for number in count(1))
        directory = next(directory for directory in directories if not (directory / DATABASE_FILE).exists())
        journal = self._resources.enter_context(closing(Journal.create_for_plan(directory, plan, placement)))
        self.journals[kind].append(journal)
        return journal

    def list_snapshot_paths(self) -> list[Path]:
        return sorted(path.parent for path in self._snapshot_directory.glob(f"[!.]*/{DATABASE_FILE}"))

    def merge_snapshots(self) -> None:
        """Add the snapshots' rows to the live journals, creating those that are missing."""
        for pointer in sorted(self._snapshot_directory.glob("*.dvc")):
            require_checkout(pointer.with_suffix(""))
        for kind in _KINDS:
            with ExitStack() as resources:
                snapshots_by_journal: dict[Journal, list[Journal]] = {}
                for snapshot in _open_journals(self._snapshot_directory, kind, resources, read_only=True):
                    journal = self.find_journal(kind, snapshot.plan)
                    journal = journal or self.create_journal(kind, snapshot.plan, snapshot.initial_placement)
                    snapshots_by_journal.setdefault(journal, []).append(snapshot)
                for journal, snapshots in snapshots_by_journal.items():
                    known_states = set(journal.list_row_states())
                    sources = [
                        (snapshot, [state.label for state in snapshot.list_row_states() if state not in known_states])
                        for snapshot in snapshots
                    ]
                    if any(labels for _, labels in sources):
                        journal.merge_rows(sources)

    def write_snapshots(self) -> None:
        """Write a snapshot of each live journal that has rows in a state that no snapshot has."""
        for kind, journals in self.journals.items():
            with ExitStack() as resources:
                snapshots = _open_journals(self._snapshot_directory, kind, resources, read_only=True)
                saved_states = {state for snapshot in snapshots for state in snapshot.list_row_states()}
            for journal in journals:
                states = [state for state in journal.list_row_states() if state not in saved_states]
                if not states:
                    continue
                # The number orders the snapshots, and the hash keeps those of different clones apart.
                digest = hashlib.sha256(repr(states).encode()).hexdigest()[:8]
                name = f"{kind}-{len(self.list_snapshot_paths()) + 1:04d}-{digest}"
                with (
                    write_atomically(self._snapshot_directory) as staging_directory,
                    closing(
                        Journal.create_for_plan(staging_directory / name, journal.plan, journal.initial_placement)
                    ) as copy,
                ):
                    copy.merge_rows([(journal, [state.label for state in states])])


@contextmanager
def open_store(directory: Path) -> Iterator[JournalStore]:
    """Lock `directory` against other processes, and yield its store with the snapshots merged."""
    directory.mkdir(parents=True, exist_ok=True)
    with ExitStack() as resources:
        try:
            resources.enter_context(FileLock(directory / "lock", timeout=0))
        except Timeout:
            raise InputError(f"{directory} is locked by another `replication collect`; wait for it to end") from None
        store = JournalStore(directory, resources)
        store.merge_snapshots()
        yield store


def require_checkout(path: Path) -> None:
    """Raise InputError if `path` has a .dvc file but no content, since collecting would pay for it again."""
    if path.with_name(f"{path.name}.dvc").exists() and not path.exists():
        raise InputError(
            f"{path} holds paid answers and is tracked by DVC, but is not in the workspace. "
            f"Run `dvc pull {path}`, or `dvc checkout {path}` if it is in the local cache"
        )


def _open_journals(parent: Path, kind: str, resources: ExitStack, *, read_only: bool = False) -> list[Journal]:
    paths = sorted(parent.glob(f"{kind}-*/{DATABASE_FILE}"))
    return [resources.enter_context(closing(Journal(path.parent, read_only=read_only))) for path in paths]
