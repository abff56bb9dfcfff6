"""The search for the original's settings, and the prediction from the nearest feasible moments."""

import numpy as np
import pandas as pd
import pytest

from replication.claims import table_2
from replication.election.college import College
from replication.election.summary import simulations_of
from replication.params import load_params
from replication.studies import inferred, interpretations, nearest
from replication.studies.variants import RunVariant, record_variants, shrink_params
from tests.pipeline.projects import ROOT

PARAMS = load_params(ROOT / "params.yaml")


def read_study_table(name):
    return pd.read_csv(ROOT / f"data/recorded/{name}.csv")


@pytest.fixture(scope="module")
def training():
    settings = {"slope": 0.5, "error_range": 5.0, "first_iterations": 60, "later_iterations": 10, "reads": 8192}
    recording = record_variants(
        {0: RunVariant.from_params(shrink_params(PARAMS), "gibbs").apply_overrides(election=settings)}, None
    )[0]
    rows = interpretations.score_interpretations(recording, PARAMS.scoring).query(
        "pooling == 'equal' and electors == 'uncounted'"
    )
    return simulations_of(recording), rows.set_index("reading")[interpretations.TABLE_STATES]


def compute_pearson(simulations, bits, won):
    """Table 2 as the original describes it, from two long vectors."""
    columns = pd.DataFrame(bits.reshape(won.size, -1), columns=simulations.recording.plan.units)[
        interpretations.TABLE_STATES
    ]
    return np.array(
        [abs(np.corrcoef(column, won.ravel())[0, 1]) if column.std() else 0 for _, column in columns.items()]
    )


def test_interpretations_match_pearson_of_ordered_and_shuffled_vectors(training):
    simulations, rows = training
    bits = simulations.map_networks(-1, np.asarray)
    won = bits @ simulations.college.electors >= 270
    shuffled = np.random.default_rng(0).permuted(won, axis=-1)
    np.testing.assert_allclose(rows.loc["paired"], compute_pearson(simulations, bits, won), atol=1e-6)
    np.testing.assert_allclose(
        rows.loc["unpaired"], compute_pearson(simulations, bits, shuffled), atol=4 / np.sqrt(won.size)
    )
    assert (rows.loc["paired"] - rows.loc["unpaired"]).max() > 0.1


def test_independent_states_match_convolution(training):
    simulations, rows = training
    ohio, college, means = simulations.recording.plan.units.index("OH"), simulations.college, []
    for probabilities in simulations.targets[:, -1]:
        certain = np.where(np.arange(len(probabilities)) == ohio, 1, probabilities)
        win, if_won = (
            college.compute_independent_distribution(p)[270 + college.granted :].sum() for p in (probabilities, certain)
        )
        means.append([probabilities[ohio], win, probabilities[ohio] * if_won])
    state, win, joint = np.mean(means, axis=0)
    exact = (joint - state * win) / np.sqrt(state * (1 - state) * win * (1 - win))
    assert rows.loc["independent states", "OH"] == pytest.approx(exact, abs=0.03)


def test_interpretations_ignore_held_out_states(training, monkeypatch):
    simulations, rows = training
    for state in interpretations.HELD_OUT_STATES:
        monkeypatch.setitem(table_2.PUBLISHED, state, 0.9)
    rescored = interpretations.score_interpretations(simulations.recording, PARAMS.scoring).query(
        "pooling == 'equal' and electors == 'uncounted'"
    )
    np.testing.assert_array_equal(rescored[interpretations.TABLE_STATES], rows)


def test_selection_uses_only_training_states():
    figures = {"choosing": [0.02, 0.01, 0.0], "held_out": [0.0, 0.5, 0.0], "distance": [0.014, 0.35, 0.0]}
    flags = {"blind_to_held_out": [True, True, False], "gap_holds": [True, True, False], "fits": [True, False, False]}
    chosen = inferred.summarise_interpretations(
        pd.DataFrame(figures | flags).assign(sampler="gibbs", reading="paired", matches=0)
    )
    shown = ["held_out", "least_distance", "least_distance_with_the_gap", "fitting"]
    assert chosen[shown].iloc[0].tolist() == [0.5, 0.0, 0.014, 1]


def test_two_level_null_uses_only_training_states():
    held_out = inferred.score_null_models(["OH", "IL"], ["FL", "NE"]).set_index("null")["held_out"]
    assert held_out["one level for each half"] == pytest.approx(np.hypot(0.204 - 0.163, 0.004 - 0.002) / np.sqrt(2))
    assert held_out["all zeros"] == pytest.approx(np.hypot(0.163, 0.004) / np.sqrt(2))


def test_central_settings_prefer_defaults_inside_region():
    search = inferred.sample_initial_settings(256).merge(pd.DataFrame({"reading": inferred.PAIRINGS}), "cross")
    search = search.assign(pooling="equal", electors="democratic")
    search["fits"] = search["slope"].between(0.5, 0.72) & (search["reading"] == "unpaired")
    choices = inferred.summarise_choices(search, PARAMS, 9).set_index("choice").loc[["slope", "bias_step", "reading"]]
    assert choices["middle"].tolist() == [0.6, 0.1, "unpaired"] and choices["pinned"].tolist() == [True, False, True]


def test_central_settings_preserve_national_error_variance():
    region = inferred.sample_initial_settings(3).assign(
        reading="unpaired", pooling="equal", error_range=[8.0, 2.0, 2.0]
    )
    middle = inferred.select_central_settings(
        region.assign(electors=["democratic", "uncounted", "uncounted"]), PARAMS, 3
    )
    assert (middle["electors"], middle["error_range"]) == ("democratic", 11.0)  # both have a deviation of about 6.6


def test_inferred_run_lies_in_recorded_region():
    run, choices = PARAMS.runs["inferred"], read_study_table("inferred/choices").set_index("choice")
    election, scoring, steps = (
        PARAMS.resolve_election_settings(run),
        PARAMS.resolve_scoring_settings(run),
        PARAMS.get_steps(run),
    )
    numbers = election.slope, election.error_range, steps.bias, steps.coupling
    for choice, value in zip(inferred.RANGES, numbers, strict=True):
        assert choices.loc[choice, "low"] <= value <= choices.loc[choice, "high"]
    discrete_values = scoring.pairing, scoring.pooling, scoring.omitted_electors, election.past_elections
    for choice, value in zip(inferred.DISCRETE, discrete_values, strict=True):
        assert f"{value} (" in choices.loc[choice, "values"]
    assert run.calibrated


def test_normal_approximation_matches_convolution():
    probabilities, college = np.linspace(0.3, 0.7, 60), College(np.arange(60) % 7 + 3, 364, 10)
    moments = np.outer(probabilities, probabilities) + np.diag(probabilities * (1 - probabilities))
    exact = college.compute_independent_distribution(probabilities)[college.votes_to_win :].sum()
    assert nearest.approximate_win_probability(moments, college) == pytest.approx(exact, abs=0.003)


def test_nearest_moments_predict_recorded_errors():
    agreement = read_study_table("nearest/agreement").set_index("source")
    assert (agreement["r_all_dates"] > 0.95).all()
    np.testing.assert_allclose(agreement["lost_mean"], agreement.loc["predicted", "lost_mean"], rtol=0.1)
