"""The recorded studies are current, and the defaults are the values that they selected."""

import pandas as pd
import pytest

from replication.election import targets
from replication.election.curves import CAMPAIGN_SCALE
from replication.params import load_params
from replication.runtime.files import read_json
from replication.stages import recorded as stage
from replication.studies.staleness import (
    STUDIES,
    compute_fingerprint,
    find_changed_keys,
    find_changed_values,
    load_study,
)
from tests.pipeline.projects import ROOT

PARAMS = load_params(ROOT / "params.yaml")


def read_study_table(name):
    return pd.read_csv(ROOT / f"data/recorded/{name}.csv")


def read_fingerprint(name):
    return read_json(ROOT / f"data/recorded/{name}/about.json")


def mark_if_downloading(name):
    downloads = getattr(load_study(name), "MINIATURE_DOWNLOADS", False)
    return pytest.param(name, marks=[pytest.mark.mirror] if downloads else [])


@pytest.mark.parametrize("name", STUDIES)
def test_study_parameters_are_current(name):
    assert find_changed_keys(read_fingerprint(name), PARAMS) == [], "run `cd studies && dvc repro`"


@pytest.mark.parametrize("name", [*map(mark_if_downloading, STUDIES)])
def test_study_miniature_matches_stored_digests(name):
    fingerprint = compute_fingerprint(name, PARAMS)
    assert fingerprint["parameters"] == read_fingerprint(name)["parameters"]
    for part in fingerprint.keys() - {"parameters"}:
        assert fingerprint[part] and find_changed_values(read_fingerprint(name)[part], fingerprint[part]) == [], (
            "run `cd studies && dvc repro`"
        )


def test_parameter_change_invalidates_only_dependent_studies():
    edited = PARAMS.changed({"chains.iterations": 50, "samplers.mine": {"kind": "gibbs", "sweeps": 1}})
    assert find_changed_keys(read_fingerprint("effective_step"), edited) == ["chains.iterations"]
    assert find_changed_keys(read_fingerprint("gap"), edited) == []


def test_changed_equation_7_marks_election_studies_stale(tmp_path, monkeypatch):
    stage.write_results(PARAMS, ROOT, tmp_path)
    assert read_json(tmp_path / "stale.json") == []
    monkeypatch.setattr(
        targets, "paper_moments", lambda *arguments, original=targets.paper_moments: original(*arguments) / 2
    )
    stage.write_results(PARAMS, ROOT, tmp_path)
    stale = read_json(tmp_path / "stale.json")
    assert (
        "gap" in stale and "effective_step" not in stale and "STALE" in read_json(tmp_path / "gap/about.json")["origin"]
    )


def test_default_step_minimises_steady_state_error():
    for _, candidates in read_study_table("steps/steps").groupby("sampler"):
        best = candidates.loc[candidates["error"].idxmin()]
        assert (best["bias"], best["coupling"]) == (PARAMS.steps["default"].bias, PARAMS.steps["default"].coupling)


def test_national_correlation_is_within_two_stderrs_of_best_fit():
    candidates = read_study_table("backtest/fit").query("dependence == 'history'").set_index("national_correlation")
    default_fit = candidates.loc[PARAMS.repair["national_correlation"]]
    assert default_fit["distance"] < candidates["distance"].min() + 2 * default_fit["stderr"]


def test_default_error_scales_match_fitted_scales():
    fitted = read_study_table("backtest/scales").iloc[0]
    defaults = [PARAMS.repair["final_scale"], PARAMS.repair["daily_drift"], CAMPAIGN_SCALE]
    assert fitted.tolist() == pytest.approx(defaults, rel=0.01)


@pytest.mark.parametrize("method", ["model", "model, from margins", "machine"])
def test_repaired_model_tracks_fivethirtyeight_in_2020(method):
    row = read_study_table("backtest/scores").set_index(["year", "method"]).loc[2020, method]
    assert row["days"] == 156 and row["distance"] < 2 and not row["worst_miss"] > 0.01
