"""Journal snapshots, without DVC. test_versioning.py has the tests with git and DVC."""

import shutil
from pathlib import Path

import pytest

from replication.runtime.errors import InputError, ServiceError
from tests.hardware.cases import (
    PLAN,
    PROBLEM_COUNT,
    assert_journal_contains_all_answers,
    assert_matches_uninterrupted_run,
    collect_plan,
    read_journal_rows,
)

JOURNAL, SNAPSHOTS = Path("data/journal/mine/run-1"), Path("data/journal/mine/snapshots")


def list_snapshot_answer_ids():
    return [row["id"] for path in SNAPSHOTS.glob("run-*") for row in read_journal_rows(path) if row["spins"]]


def test_each_answer_is_in_exactly_one_snapshot(service, in_flight_journal):
    for _ in range(2):
        collect_plan(PLAN)
    assert len(list(SNAPSHOTS.iterdir())) == 2
    assert sorted(list_snapshot_answer_ids()) == sorted(service.problems)


@pytest.mark.parametrize("interruption", ["partial_journal", "in_flight_journal"])
def test_snapshots_alone_restore_journal(service, interruption, request):
    request.getfixturevalue(interruption)
    shutil.rmtree(JOURNAL)
    collect_plan(PLAN)
    rows = [tuple(row) for row in read_journal_rows()]
    shutil.rmtree(JOURNAL)
    shutil.rmtree("data/collected")
    collect_plan(PLAN, budget=0)

    assert [tuple(row) for row in read_journal_rows()] == rows
    assert len(service.problems) == PROBLEM_COUNT
    assert_journal_contains_all_answers(service)
    assert_matches_uninterrupted_run(PLAN)


def test_removed_snapshot_is_rewritten_from_live_journal(service, partial_journal):
    shutil.rmtree(SNAPSHOTS)
    collect_plan(PLAN, dry_run=True)
    assert sorted(list_snapshot_answer_ids()) == sorted(service.problems)


def test_newer_snapshots_extend_older_live_journal(service, in_flight_journal):
    shutil.copytree("data", "colleague")
    collect_plan(PLAN, data_directory="colleague")
    shutil.copytree("colleague/journal/mine/snapshots", SNAPSHOTS, dirs_exist_ok=True)
    service.online = False
    collect_plan(PLAN)
    assert_journal_contains_all_answers(service)


def test_independently_resumed_copies_are_rejected_without_modifying_journal(service, partial_journal):
    shutil.copytree("data", "colleague")
    for directory in ("data", "colleague"):
        collect_plan(PLAN, data_directory=directory)
    rows = [tuple(row) for row in read_journal_rows()]
    shutil.copytree("colleague/journal/mine/snapshots", SNAPSHOTS, dirs_exist_ok=True)
    with pytest.raises(InputError, match="collected independently"):
        collect_plan(PLAN)
    assert [tuple(row) for row in read_journal_rows()] == rows


def test_missing_earlier_snapshot_is_reported(service):
    plan = PLAN.truncate(2)
    service.quota = 2
    with pytest.raises(ServiceError):
        collect_plan(plan)
    service.quota = None
    collect_plan(plan)
    for path in (JOURNAL, min(SNAPSHOTS.iterdir()), "data/collected"):
        shutil.rmtree(path)
    with pytest.raises(InputError, match="problem 0 of network 0 is missing"):
        collect_plan(plan)


@pytest.mark.parametrize("pointer", [SNAPSHOTS / "run-0001-0.dvc", Path("data/collected/mine.npz.dvc")], ids=str)
def test_tracked_data_must_be_pulled_before_collecting(service, pointer):
    pointer.parent.mkdir(parents=True)
    pointer.touch()
    with pytest.raises(InputError, match="dvc pull"):
        collect_plan(PLAN)
    assert not service.events["submit"]
