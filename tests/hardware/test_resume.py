import re
import shutil
import sqlite3
import threading
from contextlib import closing
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from replication.boltzmann import runner
from replication.hardware import placement
from replication.runtime.errors import InputError, ServiceError
from tests.hardware.cases import (
    PLAN,
    PROBLEM_COUNT,
    assert_journal_contains_all_answers,
    assert_matches_uninterrupted_run,
    build_small_plan,
    collect_plan,
    read_journal_rows,
)
from tests.hardware.mock_server import ConnectionDropped, HttpError

JOURNAL, RECORDING = Path("data/journal/mine/run-1"), Path("data/collected/mine.npz")


def assert_finishes_without_paying_twice(service, plan=PLAN):
    collect_plan(plan)
    assert len(service.problems) == PROBLEM_COUNT
    assert_journal_contains_all_answers(service)


def test_resume_after_exhausted_quota(service, partial_journal):
    assert_finishes_without_paying_twice(service)
    assert_matches_uninterrupted_run(PLAN)


def test_in_flight_answers_are_fetched_by_id(service, in_flight_journal):
    assert_finishes_without_paying_twice(service)
    assert_matches_uninterrupted_run(PLAN)


@pytest.mark.parametrize("event", ["submit", "submitted", "poll"])
@pytest.mark.parametrize("fault", [ConnectionDropped(), HttpError(503, "Busy")], ids=["dropped", "busy"])
def test_transient_failure_does_not_stop_run(service, event, fault):
    service.inject_fault(event, fault, 2, 5)
    assert_finishes_without_paying_twice(service)


def test_problem_without_id_is_found_by_label(service):
    def drop_connections(event, count):
        if event in ("submitted", "search"):
            raise ConnectionDropped

    service.hook = drop_connections
    with pytest.raises(InputError):
        collect_plan(PLAN)
    assert service.problems
    assert not any(row["id"] for row in read_journal_rows())
    service.clear_faults()
    assert_finishes_without_paying_twice(service)


def test_id_is_journalled_before_polling(service):
    journalled = []

    def get_next_status(problem):
        journalled.append(any(row["id"] and row["label"] == problem.job["label"] for row in read_journal_rows()))
        return "IN_PROGRESS" if problem.status == "PENDING" else "COMPLETED"

    service.get_next_status = get_next_status
    assert_finishes_without_paying_twice(service)
    assert journalled == [True] * 2 * PROBLEM_COUNT


def test_failed_problem_stops_run_and_is_resubmitted_on_resume(service):
    service.get_next_status = lambda problem: "FAILED" if service.events["poll"] == 3 else "COMPLETED"
    with pytest.raises(InputError, match=r"FAILED \(Cryostat fault\)"):
        collect_plan(PLAN)
    collect_plan(PLAN)
    assert len(service.problems) == PROBLEM_COUNT + 1
    assert_matches_uninterrupted_run(PLAN)


@pytest.mark.parametrize(
    ("loss", "cause"),
    [
        ("expired", "has expired"),
        ("expired in plain text", "has expired"),
        ("forgotten", "account and region"),
        ("short", "expected 20 reads"),
    ],
)
def test_lost_answer_is_resubmitted_only_on_request(service, in_flight_journal, loss, cause, capsys):
    problem_id = next(row["id"] for row in read_journal_rows() if row["id"])
    if loss == "forgotten":
        del service.problems[problem_id]
    elif loss == "short":
        service.problems[problem_id].spins = service.problems[problem_id].spins[:, :5]
    else:
        service.problems[problem_id].expired, service.uses_text_errors = True, "plain" in loss
    submission_count = service.events["submit"]
    collect_plan(PLAN, resubmit=True, dry_run=True)
    assert [row["id"] for row in read_journal_rows() if row["id"] and not row["spins"]] == [problem_id]
    for dry_run in (True, False):
        with pytest.raises(InputError, match=f"{problem_id}.*{cause}.*`resubmit`") as raised:
            collect_plan(PLAN, dry_run=dry_run)
        assert "same command" not in str(raised.value)
    assert service.events["submit"] == submission_count
    estimated_count = int(re.findall(r"To submit: (\d+)", capsys.readouterr().out)[-1])
    collect_plan(PLAN, resubmit=True)
    assert service.events["submit"] - submission_count == estimated_count
    assert [row["id"] for row in read_journal_rows() if row["failure"] == "LOST"] == [problem_id]
    assert_matches_uninterrupted_run(PLAN)


def test_answer_expiring_during_polling_is_lost(service):
    service.inject_fault("poll", HttpError(410, "Gone"), 3)
    with pytest.raises(InputError, match=r"has expired.*`resubmit`"):
        collect_plan(PLAN)


def test_lost_answer_does_not_block_recovery_of_others(service):
    service.get_next_status = lambda problem: "PENDING"

    def fail_once_both_are_in_flight(event, count):
        if event == "poll" and len(service.problems) == 2:
            raise HttpError(400, "No")

    service.hook = fail_once_both_are_in_flight
    with pytest.raises(InputError):
        collect_plan(PLAN)
    first, second = (row["id"] for row in read_journal_rows())
    service.clear_faults()
    service.get_next_status, service.problems[first].expired = (lambda problem: "COMPLETED"), True
    with pytest.raises(InputError, match="has expired"):
        collect_plan(PLAN)
    assert [row["id"] for row in read_journal_rows() if row["spins"]] == [second]


@pytest.mark.parametrize("change", ["offline", "service"])
def test_unusable_solver_serves_answers_but_gets_no_submissions(service, in_flight_journal, change):
    submission_count = service.events["submit"]
    service.other_names = ["Other"]
    service.online = change != "offline"
    service.properties["emulated"] = change != "service"
    with pytest.raises(InputError, match=r"is online|different services"):
        collect_plan(PLAN)
    assert service.events["submit"] == submission_count
    assert_journal_contains_all_answers(service)


def test_resume_with_different_rounding_and_embedding_search(service, partial_journal, monkeypatch):
    used = next(iter(service.problems.values())).qubits
    service.graph.remove_node(min(set(service.graph) - set(used)))
    find_embedding = placement.find_clique_embedding
    monkeypatch.setattr(placement, "find_clique_embedding", lambda *arguments: find_embedding(*arguments)[::-1])
    plan = replace(PLAN, targets=np.nextafter(PLAN.targets.astype(np.float32), 1), context={"x": 1 + 1e-15})
    assert not np.array_equal(plan.targets, PLAN.targets)
    assert_finishes_without_paying_twice(service, plan)
    assert np.array_equal(collect_plan(plan).plan.targets, plan.targets)


def test_replay_rejects_changed_training_code(service, partial_journal, monkeypatch):
    create_machine = runner.random_machine
    monkeypatch.setattr(runner, "random_machine", lambda units, _, rng: create_machine(units, 1.0, rng))
    submission_count = service.events["submit"]
    for dry_run in (True, False):
        with pytest.raises(InputError, match="differs from the submitted"):
            collect_plan(PLAN, dry_run=dry_run)
    assert not RECORDING.exists()
    assert service.events["submit"] == submission_count


def test_torn_write_is_rolled_back(service, in_flight_journal):
    committed_content = (JOURNAL / "problems.sqlite").read_bytes()
    with closing(sqlite3.connect(JOURNAL / "problems.sqlite")) as database:
        database.execute("PRAGMA cache_size = 1")  # Part of the write then reaches the disk.
        database.execute("UPDATE problems SET timing = '{}', spins = zeroblob(500000)")
        shutil.copytree(JOURNAL, "torn")
    shutil.copytree("torn", JOURNAL, dirs_exist_ok=True)
    assert (JOURNAL / "problems.sqlite").read_bytes() != committed_content
    assert_finishes_without_paying_twice(service)


@pytest.mark.parametrize("name", ["plan.npz", "placement.json", "problems.sqlite"])
def test_corrupt_journal_is_reported_and_unmodified(service, partial_journal, name):
    (JOURNAL / name).write_bytes(truncated := (JOURNAL / name).read_bytes()[:150])
    with pytest.raises(InputError, match="run-1"):
        collect_plan(PLAN)
    assert (len(service.problems), (JOURNAL / name).read_bytes()) == (PROBLEM_COUNT // 2, truncated)


def test_changed_parameters_start_new_journal_and_keep_earlier_samples(service, monkeypatch):
    collect_plan(PLAN)
    recording, journal = RECORDING.read_bytes(), (JOURNAL / "problems.sqlite").read_bytes()
    collect_plan(replace(PLAN, targets=PLAN.targets * 0.999))
    assert len(service.problems) == 2 * PROBLEM_COUNT
    assert (JOURNAL / "problems.sqlite").read_bytes() == journal
    assert [path.read_bytes() for path in Path("data/collected/earlier").iterdir()] == [recording]
    monkeypatch.delenv("DWAVE_API_TOKEN")  # A finished journal needs no solver.
    collect_plan(PLAN, budget=0)
    assert RECORDING.read_bytes() == recording
    assert collect_plan(build_small_plan(gauges=2, iterations=2, kept=1)).samples.shape[1] == 1


def test_recording_without_journal_is_not_collected_again(service):
    collect_plan(PLAN)
    shutil.rmtree("data/journal")
    assert collect_plan(replace(PLAN, context={"x": 2})).plan.context == {"x": 2}
    RECORDING.write_bytes(b"truncated")
    with pytest.raises(InputError, match="Restore it"):
        collect_plan(PLAN)
    assert len(service.problems) == PROBLEM_COUNT


def test_concurrent_collection_is_rejected(service):
    errors = []

    def collect_again():
        with pytest.raises(InputError, match="another `replication collect`") as raised:
            collect_plan(PLAN)
        errors.append(raised)

    def start_second_collection(event, count):
        if (event, count) == ("submit", 2):
            (thread := threading.Thread(target=collect_again, daemon=True)).start()
            thread.join(30)

    service.hook = start_second_collection
    assert_finishes_without_paying_twice(service)
    assert errors


def set_polling_timeout(seconds):
    with Path("dwave.conf").open("a") as file:
        file.write(f"polling_timeout = {seconds}\n")


@pytest.mark.parametrize("dry_run", [False, True])
def test_resume_names_pending_problem_while_waiting(service, in_flight_journal, dry_run, capsys):
    problem_id = next(row["id"] for row in read_journal_rows() if row["id"])
    service.get_next_status = lambda problem: "IN_PROGRESS" if problem.status == "PENDING" else "COMPLETED"
    collect_plan(PLAN, dry_run=dry_run)
    assert f"Waiting for problem {problem_id}: IN_PROGRESS" in capsys.readouterr().err


def test_polling_timeout_ends_run_resume_and_dry_run_without_losing_problem(service):
    set_polling_timeout(0.05)
    service.get_next_status = lambda problem: "PENDING"
    for dry_run in (False, False, True):
        with pytest.raises(ServiceError, match=r"still PENDING after polling_timeout=0\.05 s"):
            collect_plan(PLAN, dry_run=dry_run)
    service.get_next_status = lambda problem: "COMPLETED"
    assert_finishes_without_paying_twice(service)
