import sys
from threading import Barrier, Event, Timer

import numpy as np
import pytest

from replication import load_params
from replication.boltzmann import runner
from replication.runtime.errors import InputError
from replication.runtime.parallel import iterate_jobs, run_jobs
from replication.studies.variants import RunVariant, shrink_params
from tests.pipeline.projects import run_command


@pytest.fixture(autouse=True)
def _use_two_threads(monkeypatch):
    monkeypatch.delenv("REPLICATION_SCHEDULER", raising=False)
    monkeypatch.setenv("REPLICATION_WORKERS", "2")


def test_jobs_run_concurrently_and_results_keep_order():
    barrier = Barrier(2, timeout=60)
    assert run_jobs(lambda job: (barrier.wait(), job)[1], range(6)) == list(range(6))


def test_recordings_from_processes_equal_those_from_threads(monkeypatch):
    variants = (RunVariant.from_params(shrink_params(load_params()), name) for name in ("gibbs", "emulator"))
    plans = [variant.params.plan(variant.run) for variant in variants]
    assert not runner._needs_processes(plans)
    from_threads = runner.run_plans(plans)
    monkeypatch.setattr(runner, "_MIN_GIBBS_ITERATIONS_FOR_PROCESSES", 1)
    assert runner._needs_processes(plans)
    for actual, expected in zip(runner.run_plans(plans), from_threads, strict=True):
        np.testing.assert_array_equal(actual.samples, expected.samples)
        np.testing.assert_array_equal(actual.parameters, expected.parameters)


@pytest.mark.parametrize("text", ["0", "many", "-1"])
def test_invalid_worker_count_raises(monkeypatch, text):
    monkeypatch.setenv("REPLICATION_WORKERS", text)
    with pytest.raises(InputError, match="REPLICATION_WORKERS"):
        run_jobs(abs, [1])


def test_missing_dask_error_names_extra(monkeypatch):
    monkeypatch.setenv("REPLICATION_SCHEDULER", "nowhere://")
    monkeypatch.setitem(sys.modules, "distributed", None)
    with pytest.raises(InputError, match="`cluster` extra"):
        run_jobs(abs, [1])


def test_dask_is_not_imported_without_scheduler(tmp_path):
    program = (
        "import sys; from replication.runtime.parallel import run_jobs; run_jobs(abs, [1, 2]); print(*sys.modules)"
    )
    assert not {"dask", "distributed"} & set(run_command(tmp_path, sys.executable, "-c", program).split())


def test_closing_iterator_cancels_remaining_jobs():
    started_jobs, release = [], Event()

    def record_job(job):
        started_jobs.append(job)
        return job == 0 or release.wait(60)

    results = iterate_jobs(record_job, range(100))
    assert next(results) is True
    Timer(0.2, release.set).start()
    results.close()
    assert len(started_jobs) < 100
