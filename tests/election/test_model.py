from datetime import date
from itertools import product

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats
from scipy.special import expit

from replication.boltzmann.feasibility import assess
from replication.boltzmann.plan import Steps
from replication.election import scores
from replication.election.benchmark import PUBLISHED_BENCHMARK
from replication.election.college import College, compute_vote_quantiles
from replication.election.dependence import agreement, compute_demographic_similarity
from replication.election.protocol import build_election_context, build_election_plan, compute_national_errors
from replication.election.settings import ElectionSettings
from replication.election.targets import build_target_rule
from replication.election.uncertainty import estimate_statistic
from replication.election.units import UNIT_SETS, history
from replication.sampling.settings import GibbsSettings

DEFAULTS = ElectionSettings()
any_probability = st.one_of(st.floats(0, 1), st.sampled_from([0.0, 0.5, 1.0]))


def test_paper_targets_match_equations_6_and_7():
    units, p = ["CA", "MN", "TX", "WV"], np.array([0.99, 0.8, 0.1, 0.02])
    past_wins, moments = history(2016, units, 11).astype(int), build_target_rule("paper", units, DEFAULTS)(p)
    for i, j in product(range(4), repeat=2):
        expected_agreement = (
            sum(n * (2 * won[i] * won[j] - won[i] - won[j] + 1) for n, won in enumerate(past_wins, 1)) / 66
        )
        assert moments[i, j] == pytest.approx(expected_agreement * min(p[i], p[j]))


@settings(max_examples=10)
@given(st.lists(any_probability, min_size=7, max_size=7), st.sampled_from(["feasible", "independent"]))
def test_repaired_targets_are_feasible_for_any_probabilities(probabilities, name):
    moments = build_target_rule(name, ["CA", "FL", "ME", "MN", "OH", "TX", "WV"], DEFAULTS)(np.array(probabilities))
    np.testing.assert_allclose(np.diag(moments), probabilities, atol=2e-5)
    assert assess(moments).verdict == "feasible"


def test_clipping_satisfies_pair_bounds_but_stays_infeasible():
    units = UNIT_SETS["paper"]
    p = 0.01 + 0.98 * history(2016, units, 2).mean(axis=0)
    printed, clipped = (assess(build_target_rule(name, units, DEFAULTS)(p)) for name in ("paper", "clipped"))
    assert printed.pairs_violated > 100
    assert (clipped.pairs_violated, clipped.verdict) == (0, "infeasible")


def test_agreement_is_positive_semidefinite():
    assert np.linalg.eigvalsh(agreement(history(2016, UNIT_SETS["districts"], 11)))[0] > -1e-9


@pytest.mark.mirror
def test_demographic_similarity_ranks_similar_states_higher():
    units = UNIT_SETS["districts"]
    similarity = pd.DataFrame(compute_demographic_similarity(units), units, units)
    assert np.linalg.eigvalsh(similarity)[0] > -1e-9
    assert similarity.loc["WI", "MN"] > 0.9 > 0.5 > similarity.loc["WV", "CA"]


def test_default_protocol_matches_the_paper():
    assert [day.isoformat() for day in DEFAULTS.days] == list(PUBLISHED_BENCHMARK)
    assert ElectionSettings(last_day=date(2016, 10, 26)).days[-2:] == [date(2016, 10, 12), date(2016, 10, 26)]
    errors, weights = compute_national_errors(DEFAULTS)
    np.testing.assert_allclose(errors, np.linspace(-3, 3, 25))
    np.testing.assert_allclose(weights, stats.t(10).pdf(errors) / stats.t(10).pdf(errors).sum())
    margins = np.column_stack([np.arange(11.0), np.full(11, -2.0)])
    units, context = ["FL", "OH"], build_election_context(list(PUBLISHED_BENCHMARK), DEFAULTS)
    options = {"sampler": GibbsSettings(sweeps=1), "steps": Steps(bias=1, coupling=1), "seed": (0,), "context": context}
    plan = build_election_plan(margins, units, build_target_rule("paper", units, DEFAULTS), DEFAULTS, **options)
    assert np.bincount(plan.networks, plan.iterations).tolist() == [400] * 25
    assert np.diag(plan.targets[-1]) == pytest.approx(expit(0.198 * np.array([10 + 3, -2 + 3])))


def test_omitted_electors_are_13_and_a_tie_is_a_loss():
    assert College.of_us(2016, UNIT_SETS["paper"]).granted == 13
    assert College(np.array([269, 1, 268]), 538).wins(np.array([[1, 0, 0], [1, 1, 0]])).tolist() == [False, True]


@given(st.lists(st.tuples(st.integers(1, 9), any_probability), min_size=1, max_size=6), st.integers(0, 3))
def test_independent_distribution_matches_enumeration(units, granted):
    counts, p = map(np.array, zip(*units, strict=True))
    college, states = College(counts, counts.sum() + granted, granted), np.array(list(product((0, 1), repeat=len(p))))
    expected = np.bincount(college.votes(states), np.where(states, p, 1 - p).prod(axis=1), college.total + 1)
    np.testing.assert_allclose(college.compute_independent_distribution(p), expected, atol=1e-12)


def test_quantiles_and_scores_match_worked_examples():
    assert compute_vote_quantiles(np.array([0.1, 0, 0.4, 0.5]), [0.1, 0.5, 0.51]).tolist() == [0, 2, 3]
    assert scores.compute_ranked_probability_score(np.eye(10)[2], 7) == 5
    assert scores.compute_log_score(np.array([0.5, 0.75]), np.array([0.5, 0.25]), np.array([1, 0])) == pytest.approx(
        np.log(8) / 2
    )
    assert scores.compute_brier_score(np.array([0.2]), np.array([0.5]), np.array([0])) == pytest.approx(
        (0.04 + 0.25 + 0.09) / 2
    )


@pytest.mark.parametrize(
    ("networks", "autocorrelation", "rel"), [(25, 0.0, 0.1), (25, 0.9, 0.1), (1, 0.0, 0.15), (1, 0.5, 0.15)]
)
def test_standard_error_matches_deviation_of_replicates(networks, autocorrelation, rel):
    rng, weights = np.random.default_rng(0), stats.t(10).pdf(np.linspace(-3, 3, networks))
    noise = rng.normal(0, 0.01, (networks, 60, 3000))
    for step in range(1, 60):
        noise[:, step] += autocorrelation * noise[:, step - 1]
    value, stderr = estimate_statistic(np.linspace(1, 2, networks)[:, None, None] + noise, weights, np.square)
    assert np.sqrt(np.mean(stderr**2)) == pytest.approx(value.std(), rel=rel)
