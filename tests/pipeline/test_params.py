import contextlib

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from replication.election.settings import REPAIR, SAMPLERS, STEPS, ElectionSettings, PollSettings
from replication.params import Params, load_params, read_params
from replication.runtime.errors import InputError
from tests.pipeline.projects import ROOT


def override_value(key, value):
    values = section = read_params(ROOT / "params.yaml")
    *parents, leaf = key.split(".")
    for name in parents:
        section = section[name]
    section[leaf] = value
    return values


def iterate_keys(values, prefix=""):
    for name, value in values.items():
        yield prefix + name
        if isinstance(value, dict):
            yield from iterate_keys(value, f"{prefix}{name}.")


@pytest.mark.parametrize(
    ("key", "value", "message"),
    [
        ("sead", 1, "sead: unknown key"),
        ("election.reeds", 10, "election.reeds: unknown key"),
        ("election.reads", 0, "election.reads"),
        ("election.reads", 10**6, "over 1 GiB"),
        ("election.national_errors", 24, "national_errors must be odd"),
        ("election.last_day", "2017-11-08", "election year"),
        ("election.party_coding", "green", "election.party_coding"),
        ("election.kept_iterations", 26, "kept_iterations"),
        ("repair.national_correlation", 0.9, "repair: national_correlation"),
        ("runs.ideal.sampler", "gibs", "runs.ideal.sampler"),
        ("runs.ideal.source", "538", "runs.ideal.source"),
        ("runs.ideal.election", {"slop": 1}, "runs.ideal.election: slop: unknown key"),
        ("runs.a; rm x", {"source": "polls", "targets": "paper", "sampler": "gibbs"}, "runs.a; rm x"),
        ("samplers.emulator.sweeps", "many", "sweeps"),
        ("steps.gibs", {"bias": 1, "coupling": 1}, "steps: expected one of"),
        ("scoring.swing_states", ["XX"], "scoring.swing_states"),
        ("headline", "none", "headline"),
        ("qelm.ridge", -1, "qelm.ridge"),
    ],
)
def test_validation_error_names_the_key(key, value, message):
    with pytest.raises(InputError, match=message):
        Params.from_mapping(override_value(key, value), "params.yaml")


any_value = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=5),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.text(max_size=3), inner, max_size=2),
    max_leaves=3,
)


@settings(max_examples=150, suppress_health_check=[HealthCheck.too_slow])
@given(st.sampled_from(list(iterate_keys(read_params(ROOT / "params.yaml")))), any_value)
def test_any_value_is_accepted_or_raises_input_error(key, value):
    with contextlib.suppress(InputError):
        assert Params.from_mapping(override_value(key, value), "params.yaml").seed >= 0


def test_exponent_without_decimal_point_is_a_number(tmp_path):
    (file := tmp_path / "params.yaml").write_text((ROOT / "params.yaml").read_text("utf-8").replace("1.0e-8", "1e-8"))
    assert load_params(file).qelm.ridge == 1e-8


def test_built_in_defaults_match_the_file():
    params = load_params(ROOT / "params.yaml")
    assert (params.election, params.polls) == (ElectionSettings(), PollSettings())
    assert params.resolve_election_settings(params.runs["repaired"]) == ElectionSettings(**REPAIR)
    assert {name: params.samplers[name] for name in SAMPLERS} == SAMPLERS
    assert {name: params.steps.get(name, params.steps["default"]) for name in STEPS} == STEPS


@pytest.mark.parametrize("changes", [{"runs.annealer.build": True}, {"headline": "annealer"}])
def test_optional_run_is_built_on_request(changes):
    params = load_params(ROOT / "params.yaml")
    assert params.built_runs == ["reference", "reference_ideal", "repaired"]
    assert "annealer" in params.changed(changes).built_runs


def test_new_steps_entry_inherits_the_default():
    params = load_params(ROOT / "params.yaml").changed({"steps.gibbs.bias": 0.3})
    assert params.steps["gibbs"] == params.steps["default"].model_copy(update={"bias": 0.3})


def test_added_run_is_built_but_not_reported():
    params = load_params(ROOT / "params.yaml")
    extended = params.changed({"runs.mine": {"source": "polls", "targets": "paper", "sampler": "gibbs"}})
    assert extended.built_runs == [*params.built_runs, "mine"]
    assert extended.report_runs == params.report_runs
