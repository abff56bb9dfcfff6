from itertools import product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import expit

from replication.boltzmann.model import BoltzmannMachine
from replication.boltzmann.runner import run_plan
from replication.election.coding import complement_moments, complement_parameters
from replication.election.settings import ElectionSettings
from replication.election.sources import published_margins
from replication.election.summary import simulations_of, summarise
from replication.election.targets import build_target_rule
from replication.election.units import UNIT_SETS, get_electors
from replication.params import load_params
from tests.pipeline.projects import ROOT

STATES = UNIT_SETS["paper"]
SIZE = {"national_errors": 3, "first_day": "2016-10-12", "reads": 256}
PARAMS = load_params(ROOT / "params.yaml").changed({"election": SIZE})


def record_run(coding):
    params = PARAMS.changed({"election.party_coding": coding})
    return run_plan(params.plan(params.runs["reference_ideal"]))


@pytest.fixture(scope="module")
def recording():
    return record_run("republican")


@given(st.integers(0, 2**32 - 1), st.integers(1, 5))
def test_complemented_machine_matches_enumeration(seed, unit_count):
    parameters = np.triu(np.random.default_rng(seed).normal(size=(unit_count, unit_count)))
    machine = BoltzmannMachine(tuple("abcde"[:unit_count]), parameters + np.triu(parameters, 1).T)
    states = np.array(list(product((0, 1), repeat=unit_count)))
    weights = np.exp(np.einsum("si,ij,sj->s", states, parameters, states))
    expected = (1 - states).T * weights @ (1 - states) / weights.sum()
    np.testing.assert_allclose(complement_moments(machine.exact_moments()), expected, atol=1e-12)
    complemented = BoltzmannMachine(machine.units, complement_parameters(machine.parameters))
    np.testing.assert_allclose(complemented.exact_moments(), expected, atol=1e-12)


def test_equation_7_is_applied_to_republican_probabilities():
    # Ohio and Florida had different winners only in 1992, the sixth of the eleven elections.
    rule = build_target_rule("paper", ["FL", "OH"], ElectionSettings(party_coding="republican"))
    joint = (1 - 6 / 66) * 0.3
    np.testing.assert_allclose(rule(np.array([0.7, 0.4])), [[0.3, joint], [joint, 0.6]])


@pytest.mark.parametrize(("coding", "expected"), [("democratic", 0.0), ("republican", 1.0)])
def test_third_party_win_is_zero_in_both_codings(coding, expected):
    # In 1968 Wallace won Alabama, and Humphrey won Minnesota.
    settings = ElectionSettings(party_coding=coding, first_day="1972-11-07", last_day="1972-11-07")
    assert build_target_rule("paper", ["AL", "MN"], settings)(np.array([0.5, 0.5]))[0, 1] == expected * 0.5


def test_results_are_the_democrats(recording):
    simulations = simulations_of(recording)
    margins = published_margins().groupby("unit")["margin"].last()[list(STATES)]
    np.testing.assert_allclose(simulations.targets[1, -1], expit(0.198 * margins), atol=1e-5)
    republican_votes = np.array([recording.bits(phase) for phase in (1, 3, 5)]) @ get_electors(2016, STATES)
    expected = simulations.weights @ (538 - republican_votes >= 270).mean(axis=(1, 2))
    assert simulations.forecast().value[-1] == pytest.approx(expected)


def test_conversion_is_idempotent_and_keeps_reads_sorted(recording):
    converted = simulations_of(recording).recording
    np.testing.assert_array_equal(simulations_of(converted).recording.samples, converted.samples)
    reads = converted.bits(0)[0].tolist()
    assert reads == sorted(reads)
    assert reads == sorted((1 - recording.bits(0)[0]).tolist())


def test_coding_reverses_the_gap_and_moves_the_error_to_alabama(recording):
    democratic, republican = (summarise(one, PARAMS.scoring) for one in (record_run("democratic"), recording))
    lines = [one.forecast.query("line == 'average' and electors == 'counted'") for one in (democratic, republican)]
    democratic_gap, republican_gap = ((line["benchmark"] - line["probability"]).mean() for line in lines)
    assert democratic_gap > 0.1
    assert republican_gap < -0.1
    errors = republican.errors.set_index("unit")["mean"]
    assert errors["AL"] < -4
    assert abs(errors["CA"]) < 2
    assert "Republican win coded as 1" in republican.about["origin"]
