"""The write-ahead log of submitted problems and their answers. docs/formats.md specifies the files.

A problem is identified by its index in its network's sequence, because the last bits of its weights differ between
machines. Each write is one SQLite transaction. Rows are never deleted, and a row only gains an id, an answer or a
failure, so that copies of a journal can be merged in any order.
"""

import json
import sqlite3
from collections.abc import Hashable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from threading import RLock
from typing import Any, NamedTuple
from uuid import uuid4

import numpy as np

from replication.boltzmann.plan import Plan
from replication.hardware.placement import Placement
from replication.runtime.errors import InputError
from replication.runtime.files import write_atomically
from replication.sampling.ising import Ising

VERSION = 2
PLAN_FILE, PLACEMENT_FILE, DATABASE_FILE = "plan.npz", "placement.json", "problems.sqlite"
_WEIGHT_TOLERANCE = 1e-3  # Far above rounding error, and below an annealer's resolution.
_CREATE_INDEX = "CREATE UNIQUE INDEX IF NOT EXISTS places ON problems (network, number) WHERE failure IS NULL"
_MIGRATIONS = (
    (
        """CREATE TABLE IF NOT EXISTS problems (
            label TEXT PRIMARY KEY, network INTEGER NOT NULL, number INTEGER NOT NULL, reads INTEGER NOT NULL,
            estimate REAL NOT NULL, seconds REAL NOT NULL, id TEXT, failure TEXT, timing TEXT,
            weights BLOB NOT NULL, spins BLOB)""",
        _CREATE_INDEX,
    ),
    (
        "CREATE TABLE placements (key TEXT PRIMARY KEY, placement TEXT NOT NULL)",
        "ALTER TABLE problems ADD COLUMN placement TEXT NOT NULL DEFAULT '{initial_key}'",
        "ALTER TABLE problems ADD COLUMN solver TEXT",
        "ALTER TABLE problems ADD COLUMN graph_id TEXT",
        "ALTER TABLE problems ADD COLUMN region TEXT",
    ),
)
"""Entry i has the statements that convert version i to version i + 1. Version 0 is an empty database."""
_MERGE_ROW = f"""
    INSERT INTO problems VALUES ({", ".join("?" * 15)}) ON CONFLICT (label) DO UPDATE SET
        id = coalesce(id, excluded.id),
        failure = coalesce(failure, excluded.failure),
        timing = coalesce(timing, excluded.timing),
        spins = coalesce(spins, excluded.spins),
        seconds = iif(excluded.timing IS NOT NULL OR excluded.failure = 'WITHDRAWN', excluded.seconds, seconds)"""
_IS_ANSWERED = "failure IS NULL AND timing IS NOT NULL"


class DeviceIdentity(NamedTuple):
    """The solver that a problem was sent to. `graph_id` and `region` are None where unknown."""

    solver: str
    graph_id: str | None = None
    region: str | None = None


class RowState(NamedTuple):
    """The columns of a row that change over time."""

    label: str
    id: str | None
    failure: str | None
    has_answer: bool


class AnsweredProblem(NamedTuple):
    reads: int
    placement: Placement


@dataclass(frozen=True, eq=False)
class Request:
    """A problem that training needs sampled."""

    network: int
    number: int
    """Index in the network's sequence of problems, from 0."""
    problem: Ising
    qubits: Sequence[Hashable]
    """The solver's label of each spin."""
    reads: int
    seed: int
    """Passed to a sampler that accepts a seed."""


class Journal:
    """The problems of one plan. It is safe to share between threads."""

    def __init__(self, directory: Path, *, read_only: bool = False) -> None:
        self.directory, self._lock = directory, RLock()
        uri = (directory / DATABASE_FILE).resolve().as_uri() + ("?mode=ro&immutable=1" if read_only else "")
        try:
            self.initial_placement = Placement.model_validate_json((directory / PLACEMENT_FILE).read_bytes())
            self._database = sqlite3.connect(uri, timeout=60, isolation_level=None, check_same_thread=False, uri=True)
        except (ValueError, sqlite3.Error) as error:
            raise InputError(f"{directory}: the journal is corrupt or cannot be opened: {error}") from None
        try:
            self._migrate_schema()
        except BaseException:
            self.close()
            raise

    @classmethod
    def create_for_plan(cls, directory: Path, plan: Plan, placement: Placement) -> Journal:
        """Create an empty journal. The database is written last, so a directory without one has no paid data."""
        with write_atomically(directory) as staging_directory:
            plan.save(staging_directory / PLAN_FILE)
            (staging_directory / PLACEMENT_FILE).write_text(placement.model_dump_json(), encoding="utf-8")
        return cls(directory)

    @cached_property
    def plan(self) -> Plan:
        return Plan.load(self.directory / PLAN_FILE)

    def close(self) -> None:
        with self._lock:
            self._database.close()

    def execute(self, statement: str, *values: Any) -> list[Any]:
        try:
            with self._lock:
                return self._database.execute(statement, values).fetchall()
        except sqlite3.Error as error:
            raise InputError(f"{self.directory / DATABASE_FILE}: {error}") from None

    def add_placement(self, placement: Placement) -> None:
        self.execute("INSERT OR IGNORE INTO placements VALUES (?, ?)", placement.key, placement.model_dump_json())

    def add_entry(
        self, request: Request, estimate: float, placement: Placement, device: DeviceIdentity
    ) -> JournalEntry:
        """Log a problem before its submission. `placement` must have been added."""
        label = f"replication-{uuid4().hex}"
        self.execute(
            "INSERT INTO problems (label, network, number, reads, estimate, seconds, weights, "
            "placement, solver, graph_id, region) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
            *(label, request.network, request.number, request.reads, estimate, estimate),
            *(_serialize_weights(request.problem).tobytes(), placement.key, *device),
        )
        return JournalEntry(self, label, request.reads, placement)

    def load_spins(self, request: Request) -> np.ndarray:
        """Return the (qubit, read) spins that answered `request`."""
        [(reads, weights, spins)] = self.execute(
            f"SELECT reads, weights, spins FROM problems WHERE network = ? AND number = ? AND {_IS_ANSWERED}",
            *(request.network, request.number),
        )
        submitted, expected = np.frombuffer(weights, "<f4"), _serialize_weights(request.problem)
        has_same_shape = reads == request.reads and submitted.shape == expected.shape
        if not (has_same_shape and np.allclose(submitted, expected, atol=_WEIGHT_TOLERANCE)):
            raise InputError(
                f"{self.directory}: problem {request.number} of network {request.network} differs from the submitted "
                "one, so the training code has changed. Resume with the original versions of this package and NumPy"
            )
        bits = np.unpackbits(np.frombuffer(spins, np.uint8).reshape(reads, -1), axis=1, count=len(request.qubits))
        return 2 * bits.T.view(np.int8) - 1

    def get_device(self, network: int, number: int) -> DeviceIdentity:
        """Return the device that gave an answer."""
        return self._select_last_device(f"network = ? AND number = ? AND {_IS_ANSWERED}", network, number)

    def get_latest_device(self) -> DeviceIdentity:
        return self._select_last_device("TRUE")

    def get_latest_placement(self) -> Placement:
        rows = self.execute("SELECT placement FROM problems ORDER BY rowid DESC LIMIT 1")
        return self._load_placements()[rows[0][0]] if rows else self.initial_placement

    def list_unanswered(self) -> list[JournalEntry]:
        placements = self._load_placements()
        rows = self.execute("SELECT label, reads, placement, id FROM problems WHERE failure IS NULL AND timing IS NULL")
        return [JournalEntry(self, label, reads, placements[key], problem_id) for label, reads, key, problem_id in rows]

    def list_answers(self) -> dict[int, list[AnsweredProblem]]:
        """Return each network's answered problems, in order."""
        placements, answers = self._load_placements(), dict[int, list[AnsweredProblem]]()
        query = f"SELECT network, number, reads, placement FROM problems WHERE {_IS_ANSWERED} ORDER BY network, number"
        for network, number, reads, key in self.execute(query):
            if number != len(answers.setdefault(network, [])):
                raise InputError(
                    f"{self.directory}: problem {len(answers[network])} of network {network} is missing before later "
                    "answers. Restore all snapshots of this journal and their .dvc files"
                )
            answers[network].append(AnsweredProblem(reads, placements[key]))
        return answers

    def list_costs(self) -> list[tuple[float, float]]:
        """Return each problem's estimated and charged QPU seconds. They are equal until a time is reported."""
        return self.execute("SELECT estimate, seconds FROM problems")

    def list_row_states(self) -> list[RowState]:
        rows = self.execute("SELECT label, id, failure, timing IS NOT NULL FROM problems ORDER BY rowid")
        return [RowState(*row) for row in rows]

    def supersede_answers(self, network: int, first_number: int) -> None:
        """Exclude a network's answers from `first_number` on from training. The rows keep their spins."""
        self.execute(
            f"UPDATE problems SET failure = 'SUPERSEDED' WHERE network = ? AND number >= ? AND {_IS_ANSWERED}",
            *(network, first_number),
        )

    def merge_rows(self, sources: Sequence[tuple[Journal, Sequence[str]]]) -> None:
        """Copy the rows with the given labels from each source journal, all in one transaction."""
        with self._open_transaction():
            # A row may arrive before the failure of its predecessor does, so uniqueness is checked at the end.
            self.execute("DROP INDEX places")
            for source, labels in sources:
                for row in source.execute("SELECT * FROM placements"):
                    self.execute("INSERT OR IGNORE INTO placements VALUES (?, ?)", *row)
                for label in labels:
                    self.execute(_MERGE_ROW, *source.execute("SELECT * FROM problems WHERE label = ?", label)[0])
            for network, number in self.execute(
                "SELECT network, number FROM problems WHERE failure IS NULL GROUP BY 1, 2 HAVING count(*) > 1 LIMIT 1"
            ):
                raise InputError(
                    f"{self.directory} and its snapshots have two submissions of problem {number} of network "
                    f"{network}, so two copies of the run were collected independently. Move one copy's snapshots "
                    f"and their .dvc files out of {sources[0][0].directory.parent}"
                )
            self.execute(_CREATE_INDEX)

    @contextmanager
    def _open_transaction(self) -> Iterator[None]:
        with self._lock, self._database:  # The connection commits on success, and rolls back otherwise.
            self.execute("BEGIN IMMEDIATE")
            yield

    def _migrate_schema(self) -> None:
        [(version,)] = self.execute("PRAGMA user_version")
        if version > VERSION:
            raise InputError(f"{self.directory}: journal version {version} is above {VERSION}; upgrade the package")
        if version == VERSION:
            return
        with self._open_transaction():
            for statements in _MIGRATIONS[version:]:
                for statement in statements:
                    self.execute(statement.format(initial_key=self.initial_placement.key))
            self.add_placement(self.initial_placement)
            self.execute(f"PRAGMA user_version = {VERSION}")

    def _load_placements(self) -> dict[str, Placement]:
        rows = self.execute("SELECT key, placement FROM placements")
        return {key: Placement.model_validate_json(text) for key, text in rows}

    def _select_last_device(self, condition: str, *values: Any) -> DeviceIdentity:
        """Rows of version 1 have no solver column; they were all sent to the initial placement's solver."""
        query = f"SELECT solver, graph_id, region FROM problems WHERE {condition} ORDER BY rowid DESC LIMIT 1"
        [(solver, graph_id, region)] = self.execute(query, *values) or [(None, None, None)]
        return DeviceIdentity(solver or self.initial_placement.solver, graph_id, region)


@dataclass(frozen=True)
class JournalEntry:
    """A row that has no answer yet."""

    journal: Journal
    label: str
    reads: int
    placement: Placement
    id: str | None = None

    def record_id(self, problem_id: str) -> None:
        self.journal.execute("UPDATE problems SET id = ? WHERE label = ?", problem_id, self.label)

    def record_answer(self, spins: np.ndarray, timing: dict[str, Any]) -> None:
        microseconds = timing.get("qpu_access_time")
        self.journal.execute(
            "UPDATE problems SET spins = ?, timing = ?, seconds = coalesce(?, estimate) WHERE label = ?",
            np.packbits(spins.T > 0, axis=1).tobytes(),
            json.dumps(timing, default=str),
            None if microseconds is None else float(microseconds) / 1e6,
            self.label,
        )

    def record_failure(self, reason: str) -> None:
        """Mark the row as failed, which allows another submission of the same problem."""
        self.journal.execute("UPDATE problems SET failure = ? WHERE label = ?", reason, self.label)

    def record_withdrawal(self) -> None:
        """Mark a problem that the solver never accepted, and so never charged for."""
        self.journal.execute("UPDATE problems SET failure = 'WITHDRAWN', seconds = 0 WHERE label = ?", self.label)

    def get_charged_seconds(self) -> float:
        return self.journal.execute("SELECT seconds FROM problems WHERE label = ?", self.label)[0][0]


def _serialize_weights(problem: Ising) -> np.ndarray:
    return np.concatenate((problem.biases, problem.couplings)).astype("<f4")
