"""Small plans, and independent readers of the collected files as docs/formats.md specifies them."""

import json
import sqlite3
from contextlib import closing
from pathlib import Path

import numpy as np

from replication.boltzmann.plan import Plan, TrainingProtocol
from replication.boltzmann.recording import Recording
from replication.hardware.collection import collect_plans

MEANS = np.array([0.8, 0.3, 0.5, 0.6, 0.4])
TARGET = np.outer(MEANS, MEANS) + np.diag(MEANS - MEANS**2)


def build_small_plan(networks=2, iterations=3, reads=40, seed=1, kept=2, **sampler):
    protocol = TrainingProtocol(
        sampler={"kind": "qpu"} | sampler,
        steps={"bias": 0.3, "coupling": 0.1},
        rule="plain",
        reads=reads,
        kept=kept,
        initial_deviation=0.01,
        seed=(seed,),
    )
    targets = np.tile(TARGET, (networks, 1, 1))
    return Plan(tuple("abcde"), protocol, np.arange(networks), np.full(networks, iterations), targets, {"x": 1})


PLAN = build_small_plan(gauges=2, iterations=2)
PROBLEM_COUNT = 8


def collect_plan(plan, budget=100, data_directory="data", **options):
    collect_plans({"mine": plan}, budget, Path(data_directory), **options)
    path = Path(data_directory, "collected", "pilots" if options.get("pilot") else "", "mine.npz")
    return Recording.load(path) if path.exists() else None


def read_journal_rows(directory="data/journal/mine/run-1"):
    with closing(sqlite3.connect(Path(directory, "problems.sqlite"))) as database:
        database.row_factory = sqlite3.Row
        return database.execute("SELECT * FROM problems").fetchall()


def assert_journal_contains_all_answers(service):
    journalled = {row["id"]: row for row in read_journal_rows() if row["failure"] != "WITHDRAWN"}
    assert set(journalled) == set(service.problems)
    for problem_id, problem in service.problems.items():
        packed = np.frombuffer(journalled[problem_id]["spins"], np.uint8).reshape(journalled[problem_id]["reads"], -1)
        assert np.array_equal(np.unpackbits(packed, axis=1, count=len(problem.qubits)), problem.spins.T > 0)


def assert_matches_uninterrupted_run(plan):
    collect_plan(plan, data_directory="uninterrupted")
    assert Path("data/collected/mine.npz").read_bytes() == Path("uninterrupted/collected/mine.npz").read_bytes()


def read_initial_chains():
    return json.loads(Path("data/journal/mine/run-1/placement.json").read_bytes())["chains"]


def remove_used_coupler(service):
    """Remove a coupler inside the longest chain, which invalidates the initial embedding."""
    service.graph.remove_edge(*next(iter(service.graph.subgraph(max(read_initial_chains(), key=len)).edges)))
