import json
import zipfile
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from replication.boltzmann import runner
from replication.boltzmann.chain_study import random_target
from replication.boltzmann.model import BoltzmannMachine
from replication.boltzmann.moments import compute_sample_moments, sum_squared_errors
from replication.boltzmann.plan import DirectProtocol, Plan, Steps, TrainingProtocol
from replication.boltzmann.recording import Recording, pack_reads
from replication.boltzmann.runner import run_plan, run_plans
from replication.runtime.errors import InputError
from replication.sampling.settings import EmulatorSettings


def build_small_plan():
    rng, sampler = np.random.default_rng(0), EmulatorSettings(sweeps=5, beta_start=0.1, beta_end=4, size=3)
    protocol = TrainingProtocol(
        sampler=sampler,
        steps=Steps(bias=1, coupling=1),
        rule="plain",
        reads=20,
        kept=2,
        initial_deviation=0.01,
        seed=(7,),
    )
    targets = np.array([random_target(9, rng) for _ in range(4)])
    return Plan(tuple("ihgfedcba"), protocol, np.array([0, 0, 1, 2]), np.array([5, 3, 4, 2]), targets, {"note": "é"})


@pytest.fixture(scope="module")
def recording():
    return run_plan(build_small_plan())


@pytest.fixture(scope="module")
def file(recording, tmp_path_factory):
    recording.save(path := tmp_path_factory.mktemp("recording") / "run.npz")
    return path


def assert_samples_match_history(recording):
    """The kept samples, the targets and the history are stored separately, and must be consistent."""
    plan = recording.plan
    for phase, end in enumerate(np.cumsum(plan.iterations)):
        errors = [
            sum_squared_errors(plan.targets[phase], compute_sample_moments(bits.T)) for bits in recording.bits(phase)
        ]
        np.testing.assert_allclose(errors, recording.history[end - plan.protocol.kept : end, 0], rtol=1e-6)


def test_save_and_load_round_trip(recording, file, tmp_path):
    loaded = Recording.load(file)
    assert_samples_match_history(loaded)
    np.testing.assert_array_equal(loaded.parameters, recording.parameters)
    assert (loaded.embedding, loaded.plan.context) == (recording.embedding, {"note": "é"})
    assert loaded.origin == "annealer emulator (no quantum hardware)"
    loaded.save(tmp_path / "again.npz")
    assert (tmp_path / "again.npz").read_bytes() == file.read_bytes()


@pytest.mark.parametrize("workers", ["1", "2", "5"])
def test_output_is_independent_of_worker_count(workers, file, tmp_path, monkeypatch):
    monkeypatch.setenv("REPLICATION_WORKERS", workers)
    run_plan(build_small_plan()).save(tmp_path / "run.npz")
    assert (tmp_path / "run.npz").read_bytes() == file.read_bytes()


def test_different_seed_changes_samples(recording):
    plan = replace(recording.plan, protocol=recording.plan.protocol.model_copy(update={"seed": (8,)}))
    assert not np.array_equal(run_plan(plan).samples, recording.samples)


def test_version_1_files_load(root):
    recording = Recording.load(root / "tests/fixtures/recording-v1.npz")
    assert recording.plan.units == tuple("ihgfedcba")
    assert recording.plan.protocol.sampler.sweeps == 5
    assert recording.bits(3).shape == (2, 20, 9)
    assert len(recording.embedding) == 9
    assert_samples_match_history(recording)
    machine = BoltzmannMachine.load(root / "tests/fixtures/model-v1.npz")
    np.testing.assert_array_equal(machine.parameters, recording.get_machine(0).parameters)


def test_sampleset_round_trip_ignores_column_order(recording):
    sets = [recording.to_sampleset(phase) for phase in range(4)]
    assert list(sets[0].variables) == list(recording.plan.units)
    assert sets[0].info["hardware"] is False
    resorted = [
        type(s).from_samples((s.record.sample, list(s.variables)), "BINARY", 0).change_vartype("SPIN") for s in sets
    ]
    np.testing.assert_array_equal(
        Recording.from_samplesets(recording.plan, resorted, "other").samples, recording.samples
    )
    with pytest.raises(InputError, match="one for each of 4 phases"):
        Recording.from_samplesets(recording.plan, sets[:1], "other")


@given(st.floats(0, 0.999))
def test_truncated_file_is_rejected(file, fraction):
    content, truncated = file.read_bytes(), file.with_name("truncated.npz")
    truncated.write_bytes(content[: int(fraction * len(content))])
    with pytest.raises(InputError, match="truncated"):
        Recording.load(truncated)


@given(st.lists(st.tuples(st.floats(0, 0.9999), st.integers(0, 255)), min_size=1, max_size=4))
def test_corruption_is_rejected_or_leaves_samples_unchanged(recording, file, edits):
    content, corrupt = bytearray(file.read_bytes()), file.with_name("corrupt.npz")
    for position, value in edits:
        content[int(position * len(content))] = value
    corrupt.write_bytes(content)
    try:
        np.testing.assert_array_equal(Recording.load(corrupt).samples, recording.samples)
    except InputError as error:
        assert "corrupt.npz" in str(error)


def test_unsupported_file_error_names_cause(recording, tmp_path):
    np.savez(tmp_path / "numpy.npz", samples=np.zeros(3))
    recording.get_machine(0).save(tmp_path / "model.npz")
    with zipfile.ZipFile(tmp_path / "newer.npz", "w") as archive:
        archive.writestr("header.json", json.dumps({"format": "recording", "version": 3}))
    for name, message in {
        "numpy": "another format",
        "model": "got a boltzmann",
        "newer": "upgrade",
        "none": "no such",
    }.items():
        with pytest.raises(InputError, match=message):
            Recording.load(tmp_path / f"{name}.npz")


def test_failed_write_preserves_existing_file(recording, file, monkeypatch):
    before = file.read_bytes()

    def raise_disk_full(*_, **__):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(zipfile.ZipFile, "writestr", raise_disk_full)
    with pytest.raises(OSError, match="No space"):
        recording.save(file)
    assert file.read_bytes() == before
    assert not list(file.parent.glob(".partial*"))


@pytest.mark.parametrize("process_threshold", [0, 10**9], ids=["processes", "threads"])
def test_shared_pool_gives_same_recordings_as_separate_runs(process_threshold, monkeypatch):
    monkeypatch.setattr(runner, "_MIN_ITERATIONS_FOR_PROCESSES", process_threshold)
    plans = [build_small_plan(), build_small_plan().truncate(3)]
    for plan, actual in zip(plans, run_plans(plans), strict=True):
        np.testing.assert_array_equal(actual.samples, run_plan(plan).samples)


def test_plan_error_names_phase_with_too_few_iterations():
    with pytest.raises(ValueError, match=r"iterations\[3\]=2 is less than protocol.kept=3"):
        build_small_plan().update_protocol(kept=3)


def test_direct_draws_store_no_training_settings(tmp_path):
    bits = np.random.default_rng(0).integers(0, 2, (2, 3, 50), np.uint8)
    samples, moments = np.array([*map(pack_reads, bits)]), np.array([*map(compute_sample_moments, bits)])
    recording = Recording.from_direct_draws(tuple("abc"), samples, moments, sampler="coin", seed=(4,), context={})
    recording.save(path := tmp_path / "direct.npz")

    with np.load(path) as archive:
        header = json.loads(archive["header.json"])
    assert header["protocol"] == {"kind": "direct", "reads": 50, "seed": [4]}
    assert header["context"] == {"trained": False}
    assert sorted(Recording.load(path).bits(-1)[0].tolist()) == sorted(bits[-1].T.tolist())


def test_version_1_direct_draws_migrate_without_placeholder_settings(root, tmp_path):
    """The fixture is the `simulations.npz` of a direct forecast by commit 8288190. Never regenerate it."""
    path = root / "tests/fixtures/recording-v1-direct.npz"
    Recording.load(path).save(tmp_path / "migrated.npz")

    with np.load(path) as released, np.load(tmp_path / "migrated.npz") as migrated:
        released_header = json.loads(released["header.json"])
        for name in set(released.files) - {"header.json"}:
            np.testing.assert_array_equal(migrated[name], released[name])
    plan = Recording.load(tmp_path / "migrated.npz").plan
    assert released_header["protocol"]["sampler"]["kind"] == "gibbs"
    assert plan.protocol == DirectProtocol(reads=1000, seed=released_header["protocol"]["seed"])
    assert plan.context == released_header["context"]
