"""A stored recording replaces sampling only if sampling would reproduce it."""

from dataclasses import replace

import numpy as np
import pytest

from replication.boltzmann import runner, training
from replication.election import targets
from replication.experiments.store import SAMPLED, RecordingStore, build_requests, find_project_recording
from replication.runtime.errors import InputError
from tests.pipeline.projects import SMALL_PARAMS

NAME = "reference_ideal"
ON_QPU = {f"runs.{NAME}.sampler": "qpu"}


def build_request(changes=None):
    (request,) = build_requests(SMALL_PARAMS.changed(changes or {}), NAME)
    return request


def obtain_recording(store, changes=None):
    (found,) = store.obtain_recordings([build_request(changes)], None)
    return found


def change_learning_rule(monkeypatch):
    monkeypatch.setattr(runner, "plain_rule", lambda target, *_: training.plain_rule(target, 0.1, 0.11))


@pytest.fixture
def project(tmp_path):
    runner.run_plan(build_request().plan).save(tmp_path / f"data/reference/{NAME}.npz")
    return tmp_path


@pytest.mark.parametrize(
    "changes",
    [
        {"election.slope": 0.2},
        {"election.party_coding": "republican"},
        {"seed": 1},
        {"samplers.gibbs.sweeps": 9},
        {f"runs.{NAME}.replay": False},
    ],
)
def test_changed_parameter_prevents_replay(project, changes):
    assert find_project_recording(build_request(changes), project) is None


def test_changed_equation_7_prevents_replay(project, monkeypatch):
    original = targets.paper_moments
    monkeypatch.setattr(targets, "paper_moments", lambda *arguments: original(*arguments) / 2)
    assert find_project_recording(build_request(), project) is None


def test_changed_learning_rule_prevents_replay(project, monkeypatch):
    change_learning_rule(monkeypatch)
    assert find_project_recording(build_request(), project) is None


def test_replay_takes_the_context_of_the_request(project):
    default = find_project_recording(build_request(), project)
    heavy_tailed = find_project_recording(build_request({"election.degrees_of_freedom": 1}), project)
    assert heavy_tailed.provenance == "a replayed recording"
    np.testing.assert_array_equal(heavy_tailed.recording.samples, default.recording.samples)
    assert heavy_tailed.recording.plan.context["weights"] == pytest.approx([1 / 12, 10 / 12, 1 / 12])


def test_corrupt_shipped_recording_is_named(project):
    (project / f"data/reference/{NAME}.npz").write_bytes(b"PK")
    with pytest.raises(InputError, match=r"reference_ideal\.npz: not a"):
        find_project_recording(build_request(), project)


@pytest.mark.parametrize("directory", ["collected", "reference"])
def test_local_samples_never_replace_a_remote_solvers(project, directory):
    store = RecordingStore(project=project, reuse=False)
    with pytest.raises(InputError, match="replication collect"):
        obtain_recording(store, ON_QPU)
    collected = replace(obtain_recording(store).recording, plan=build_request(ON_QPU).plan, hardware=True)
    collected.save(project / f"data/{directory}/{NAME}.npz")
    assert obtain_recording(store, ON_QPU).recording.hardware
    with pytest.raises(InputError, match="replication collect"):
        obtain_recording(store, ON_QPU | {"election.slope": 0.4})


def test_saved_recording_is_reused_until_the_code_changes(tmp_path, monkeypatch):
    store = RecordingStore(tmp_path)
    first, second = obtain_recording(store), obtain_recording(store)
    assert (first.provenance, second.provenance) == (SAMPLED, "a saved recording")
    np.testing.assert_array_equal(second.recording.samples, first.recording.samples)
    assert obtain_recording(replace(store, reuse=False)).provenance == SAMPLED
    change_learning_rule(monkeypatch)
    assert obtain_recording(store).provenance == SAMPLED
    assert list(tmp_path.iterdir()) == [first.path]


def test_saved_recording_is_found_despite_rounding_of_the_targets(tmp_path):
    store, request = RecordingStore(tmp_path), build_request()
    obtain_recording(store, {"election.slope": 0.4})
    saved = obtain_recording(store)
    rounded_targets = request.plan.targets.copy()
    rounded_targets[-1, 3, 3] += 2e-7
    (found,) = store.obtain_recordings([replace(request, plan=replace(request.plan, targets=rounded_targets))], None)
    assert (found.provenance, found.path) == ("a saved recording", saved.path)


def test_corrupt_saved_recording_is_resampled(tmp_path):
    store = RecordingStore(tmp_path)
    path = obtain_recording(store).path
    content = path.read_bytes()
    path.write_bytes(content[:100])
    assert obtain_recording(store).provenance == SAMPLED
    assert path.read_bytes() == content


def test_equivalent_plans_share_one_recording_and_keep_their_contexts(tmp_path):
    requests = [build_request({"election.degrees_of_freedom": value}) for value in (1, 10)]
    first, second = RecordingStore(tmp_path).obtain_recordings(requests, None)
    assert first.recording.samples is second.recording.samples
    assert [found.recording.plan.context for found in (first, second)] == [one.plan.context for one in requests]
