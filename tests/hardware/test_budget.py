import re
from pathlib import Path

import numpy as np
import pytest

from replication.boltzmann.recording import Recording
from replication.hardware.collection import collect_plans
from replication.runtime.errors import InputError
from tests.hardware.cases import build_small_plan, collect_plan, read_journal_rows


def test_estimate_precedes_submission_and_counts_gauges_shims_and_splits(service, capsys):
    service.properties["num_reads_range"] = [1, 30]
    early_output = []
    service.hook = lambda event, count: (event, count) == ("submit", 1) and early_output.append(capsys.readouterr().out)
    collect_plan(build_small_plan(gauges=3, shim_rounds=2))
    problems, seconds = re.search(r"To submit: (\d+) problems. Estimated QPU time: (\S+) s", early_output[0]).groups()
    assert int(problems) == len(service.problems) == 2 * (3 * 3 + 2 * 2)
    assert float(seconds) == pytest.approx(sum(row["estimate"] for row in read_journal_rows()), abs=0.005)


def test_dry_run_submits_nothing(service, capsys):
    assert collect_plan(build_small_plan(), dry_run=True) is None
    assert "To submit: 6 problems" in capsys.readouterr().out
    assert not service.events["submit"]


def test_budget_covers_all_plans(service):
    with pytest.raises(InputError, match="raise qpu_budget_seconds"):
        collect_plans({"one": build_small_plan(), "two": build_small_plan(seed=2)}, 0.15)
    assert not service.events["submit"]
    assert collect_plan(build_small_plan(), budget=0.15)


def test_reported_time_accumulates_across_restarts(service):
    service.microseconds = 1_000_000
    plan = build_small_plan(networks=1, iterations=5)
    for dry_run in (False, True, False):
        with pytest.raises(InputError, match=r"3\.00 s of QPU time are spent"):
            collect_plan(plan, budget=3.5, dry_run=dry_run)
        assert len(service.problems) == 3
    assert collect_plan(plan, budget=5.5)
    assert len(service.problems) == 5


def test_pilot_fits_time_limit_and_has_separate_files(service):
    service.properties["problem_run_duration_range"] = [0, 5_000_000]
    service.properties["annealing_time_range"] = [0.5, 3000]
    plan = build_small_plan(networks=25, iterations=400, reads=1000, kept=10, options={"annealing_time": 3000})
    pilot = collect_plan(plan, budget=1000, pilot=True)
    assert 24 < sum(row["estimate"] for row in read_journal_rows("data/journal/mine/pilot-1")) <= 30
    assert pilot.plan.iterations.tolist() == [len(service.problems)] == [8]
    assert not Path("data/collected/mine.npz").exists()
    collect_plan(plan, budget=1000, pilot=True)
    assert len(service.problems) == 8


def test_pilot_prints_clipped_weight_fraction(service, capsys):
    service.properties["h_range"] = [-0.01, 0.01]
    collect_plan(build_small_plan(iterations=6), pilot=True)
    submitted = [problem.ising for problem in service.problems.values()]
    at_limit = np.mean([np.sum(np.abs(p.biases) == 0.01) / (len(p.biases) + len(p.couplings)) for p in submitted])
    printed = re.search(r"(\S+)% of weights clipped", capsys.readouterr().out)[1]
    assert at_limit > 0.1
    assert float(printed) == pytest.approx(100 * at_limit, abs=0.051)


def test_plans_share_pilot_budget():
    collect_plans({name: build_small_plan(iterations=50) for name in "ab"}, 0.2, pilot=True)
    assert sum(row["estimate"] for name in "ab" for row in read_journal_rows(f"data/journal/{name}/pilot-1")) <= 0.2
    assert Recording.load("data/collected/pilots/b.npz").plan.iterations[0] > 1


def test_pilot_over_budget_is_rejected(service):
    with pytest.raises(InputError, match="a pilot of one iteration"):
        collect_plan(build_small_plan(shim_rounds=5000), pilot=True)
    assert not service.events["submit"]
