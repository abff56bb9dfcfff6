import importlib
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from ruamel.yaml import YAML

from replication.claims import published
from replication.claims.tutorial import score_tutorial_claims
from replication.exhibits.kit.exhibit import save_exhibit
from replication.params import load_params
from replication.qelm.observables import build_tutorial_set
from replication.runtime.errors import InputError
from replication.runtime.paths import TEMPLATE
from replication.stages import qelm as stage
from replication.tutorial import experiments, studies
from replication.tutorial.run import compute_claim_tables
from replication.tutorial.settings import QelmSettings
from tests.qelm import dense

TUTORIAL = QelmSettings()
EXHIBITS = [f"qelm_{name}" for name in ("features", "fit", "sweep", "spectrum", "rank", "shots", "baselines")]


def test_the_fit_has_the_published_digits():
    (row,) = experiments.compute_fit_scores(TUTORIAL).itertuples()
    assert row.observables == published.QELM_OBSERVABLES
    assert round(row.r2, 4) == published.QELM_R2
    assert float(f"{row.mse:.3e}") == published.QELM_MSE


def test_the_sweep_has_the_published_digits():
    table = experiments.compute_upload_sweep(TUTORIAL)
    assert list(table) == ["scrambling", "time", "uploads", "r2"]
    assert table.r2.round(3).groupby(table.scrambling).agg(tuple).to_dict() == published.QELM_SWEEP


def test_spectrum_matches_dense_circuit_and_ends_at_ln():
    x = np.linspace(0, 2 * np.pi, 64, endpoint=False)[:, None]
    amplitudes = abs(np.fft.rfft(dense.compute_features(TUTORIAL, build_tutorial_set(5).names, x), axis=0)) / 32
    amplitudes[0] /= 2
    rows = studies.compute_spectrum(TUTORIAL).query("scrambling == 'strong' and uploads == 2")
    expected = np.sqrt(np.mean(amplitudes**2, axis=1))
    np.testing.assert_allclose(np.pad(rows.amplitude, (0, 22)), expected, atol=1e-12)
    assert rows.frequency[rows.in_target].tolist() == [3, 7]


def test_independent_observables_restore_r2_at_three_and_four_uploads():
    table = studies.compute_feature_ranks(TUTORIAL).query("uploads >= 3")
    few, many = table[table.bank == "tutorial"], table[table.bank != "tutorial"]
    assert (few["rank"] == 20).all() and (few.r2 < 0.996).all()
    assert (many["rank"] > 20).all() and (many.r2 > 0.9995).all()
    assert set(zip(table.bank, table.observables, strict=True)) == {
        ("tutorial", 33),
        ("distinct", 33),
        ("weight two", 105),
    }


def test_the_ridge_causes_the_weak_plateau_but_not_the_fall():
    r2 = experiments.compute_upload_sweep(QelmSettings(ridge=1e-16)).set_index(["scrambling", "uploads"]).r2
    assert r2["weak", 2] > 0.9999
    assert round(r2["strong", 4], 3) == published.QELM_SWEEP["strong"][3]


def test_overscrambling_is_not_reproduced_because_r2_rises_from_time_0_6_to_2():
    tables = compute_claim_tables(TUTORIAL)
    r2 = tables["scrambling"].query("bank == 'tutorial'").r2
    assert r2.round(3).tolist() == [0.964, 0.833, 0.927, 0.816]
    finding = score_tutorial_claims(**tables)[-1]
    assert (finding.claim, finding.holds, round(finding.ours, 3)) == ("qelm.overscrambling", False, 0.095)


def test_overscrambling_is_reproduced_by_a_monotonic_fall():
    tables = compute_claim_tables(TUTORIAL)
    tables["scrambling"]["r2"] = 1 / (1 + tables["scrambling"].time)
    assert score_tutorial_claims(**tables)[-1].holds


def test_the_score_rises_with_shots_towards_the_exact_one():
    settings = QelmSettings(shots=(10**3, 10**6, 10**15), repeats=20)
    table = studies.simulate_finite_shots(settings, np.random.default_rng(0)).query("ridge == 'fixed'")
    few, more, most = table.itertuples()
    assert few.low < few.mean < few.high < 0.8 < more.low < more.high < most.low
    assert most.mean == pytest.approx(experiments.compute_fit_scores(settings).r2[0], abs=1e-6)


def test_baseline_errors_match_theory():
    table = studies.compare_baselines(QelmSettings(repeats=30), np.random.default_rng(0)).set_index(["task", "model"])
    assert (table.features == 33).all()
    assert table.high["tutorial", "Fourier features"] < 1e-18
    assert table.high["tutorial", "classical ELM"] < 0.01
    for model, rank in (("QELM", 20), ("Fourier features", 34)):
        row = table.loc["noisy labels", model]
        assert row["mean"] == pytest.approx(0.1**2 * rank / 80, abs=4 * row.stderr)


@pytest.mark.parametrize(
    ("values", "message"),
    [
        ({"n_qubits": 17}, "n_qubits"),
        ({"ridge": -1}, "ridge"),
        ({"shots": []}, "shots"),
        ({"target": []}, "target"),
        ({"target": [{"frequency": 3, "amplitude": sign} for sign in (1, -1)]}, "twice"),
        ({"qubits": 5}, "qubits: unknown key"),
    ],
)
def test_invalid_settings_name_their_key(values, message):
    with pytest.raises(InputError, match=message):
        QelmSettings.from_mapping(values, "params.yaml")


def run_stage(directory, section, seed=1):
    changes = YAML(typ="safe").load(f"seed: {seed}\nqelm: {{repeats: 2, {section}}}")
    stage.write_results(load_params(TEMPLATE / "params.yaml").changed(changes), directory)
    return directory


def test_the_seed_changes_only_the_random_tables(tmp_path):
    first, again, other = (
        {path.name: path.read_bytes() for path in run_stage(tmp_path, "max_uploads: 1", seed).iterdir()}
        for seed in (1, 1, 2)
    )
    assert first == again
    assert {name for name in first if first[name] != other[name]} == {"shots.csv", "baselines.csv"}


@pytest.fixture(
    scope="module",
    params=[
        "",
        pytest.param("n_qubits: 1, uploads: 1, max_uploads: 1, shots: [5]", marks=pytest.mark.slow),
        pytest.param("n_qubits: 7, max_uploads: 6, ridge: 0, weak_time: 0", marks=pytest.mark.slow),
    ],
    ids=["tutorial", "smallest", "larger"],
)
def results(request, tmp_path_factory):
    return run_stage(tmp_path_factory.mktemp("qelm"), request.param)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("name", EXHIBITS)
def test_each_exhibit_draws_from_the_saved_tables(name, results, tmp_path):
    exhibit = importlib.import_module(f"replication.exhibits.qelm.{name}")
    numbers = exhibit.numbers(results)
    assert save_exhibit(exhibit, numbers, tmp_path).stat().st_size > 10_000
    assert pd.read_csv(Path(tmp_path, f"{name}.csv")).shape == numbers.table.shape


def test_the_exhibits_load_no_numba_and_the_stage_no_scikit_learn():
    exhibits = ", ".join(f"replication.exhibits.qelm.{name}" for name in EXHIBITS)
    code = f"import sys, {exhibits}; print('numba' in sys.modules); import replication.stages.qelm; "
    code += "print('sklearn' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).split() == ["False", "False"]
