"""The claims of section 3.2. They apply to runs whose targets are equations 6 and 7."""

import numpy as np
import pandas as pd

from replication.claims import published, table_2
from replication.claims.finding import Finding
from replication.election.summary import RunSummary
from replication.election.uncertainty import Estimate, estimate_statistic

_MIN_BENCHMARK_DATES = 3
_UNIFORM_GAP_POINTS = 5
_UNIFORM_GAP_FRACTION = 9 / 11


def score_election_claims(summary: RunSummary) -> list[Finding]:
    """Score a run. The claims on the forecast, Table 2 and Figure 6 concern 2016, and are omitted for other years."""
    findings = [*_score_embedding(summary), *_score_training(summary)]
    if summary.about["year"] == 2016:
        for electors, suffix in (("counted", ""), ("uncounted", ".uncounted")):
            findings += _score_against_benchmark(summary, electors, suffix)
            findings += _score_bias_order(summary, electors, suffix)
        findings += _score_correlations(summary) + _score_errors(summary)
    return findings


def estimate_gap(summary: RunSummary, electors: str = "counted") -> Estimate:
    """Estimate `[gap, r]`: the mean of benchmark minus forecast in points, and their Pearson correlation."""
    benchmark, wins, weights = _align_with_benchmark(summary, electors)

    def compare_forecast(forecast: np.ndarray) -> np.ndarray:
        return np.array([100 * np.mean(benchmark - forecast), _compute_pearson(benchmark, forecast)])

    return estimate_statistic(wins, weights, compare_forecast)


def _align_with_benchmark(summary: RunSummary, electors: str) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return the benchmark (date), the win fractions (national error, iteration, date) and the errors' weights."""
    benchmark = pd.Series(summary.benchmark).reindex(summary.wins["date"].unique()).to_numpy(float)
    has_benchmark = ~np.isnan(benchmark)
    wins, weights = summary.get_win_fractions(electors)
    return benchmark[has_benchmark], wins[..., has_benchmark], weights


def _compute_pearson(benchmark: np.ndarray, forecast: np.ndarray) -> float:
    return float(np.corrcoef(benchmark, forecast)[0, 1]) if np.ptp(forecast) and np.ptp(benchmark) else 0.0


def _score_embedding(summary: RunSummary) -> list[Finding]:
    about, sampler = summary.about, summary.about["protocol"]["sampler"]
    if about["embedding_valid"] is None or sampler["topology"] != "chimera" or sampler["size"] not in (None, 12):
        return []
    state_count = len(about["embedding"]) * about["embedding_valid"]
    holds = state_count >= published.EMBEDDED_STATES
    tolerance = "a valid embedding on 1,152 qubits"
    return [Finding("embedding.states", published.EMBEDDED_STATES, state_count, tolerance, holds)]


def _score_training(summary: RunSummary) -> list[Finding]:
    """Both claims count as calibrated: the learning step minimises the steady-state error."""
    error, first_iterations = summary.training["error"], summary.about["election"]["first_iterations"]
    converged_errors = error[:first_iterations].tail(10)
    reduction = error[0] / converged_errors.mean()
    networks = summary.networks
    has_converged = _has_converged(networks["initial"], networks["converged"], networks["final"])
    return [
        Finding(
            "training.falls",
            "the error falls, then holds",
            reduction,
            "tenfold by iteration 150; the last ten at most twice iterations 141-150",
            _has_converged(error[0], converged_errors.mean(), error.tail(10).mean()),
            reduction * converged_errors.sem() / converged_errors.mean(),
            calibrated=True,
        ),
        Finding(
            "training.similar",
            "similar curves for all national errors",
            has_converged.sum(),
            f"all {len(networks)} networks meet training.falls",
            has_converged.all(),
            calibrated=True,
        ),
    ]


def _has_converged(initial: pd.Series, converged: pd.Series, final: pd.Series) -> pd.Series:
    return (initial >= 10 * converged) & (final <= 2 * converged)


def _score_bias_order(summary: RunSummary, electors: str, suffix: str) -> list[Finding]:
    lines = summary.forecast.query("electors == @electors").pivot(index="date", columns="line", values="probability")
    if "neutral" not in lines:
        return []
    is_ordered = (lines["clinton"] > lines["neutral"]) & (lines["neutral"] > lines["trump"])
    claim, statement = f"forecast.bias_order{suffix}", "Clinton-biased above neutral above Trump-biased"
    return [Finding(claim, statement, is_ordered.sum(), f"on all {len(lines)} dates", is_ordered.all())]


def _score_against_benchmark(summary: RunSummary, electors: str, suffix: str) -> list[Finding]:
    """The null model of the trend is independent states at their target probabilities, with no training."""
    average = summary.forecast.query("line == 'average' and electors == @electors").dropna(subset="benchmark")
    if len(average) < _MIN_BENCHMARK_DATES:
        return []
    (gap, trend), (gap_stderr, trend_stderr) = estimate_gap(summary, electors)
    daily_gaps = 100 * (average["benchmark"] - average["probability"])
    uniform_count = ((daily_gaps - daily_gaps.mean()).abs() <= _UNIFORM_GAP_POINTS).sum()
    min_uniform_count = int(np.ceil(round(_UNIFORM_GAP_FRACTION * len(average), 6)))
    return [
        Finding(
            f"forecast.gap{suffix}",
            published.FORECAST_GAP,
            gap,
            "15 to 25",
            15 <= gap <= 25,
            gap_stderr,
            # The Gibbs sampler's sweep count was chosen after a prototype's gap was known.
            calibrated=summary.about["protocol"]["sampler"]["kind"] == "gibbs",
        ),
        Finding(
            f"forecast.uniform_gap{suffix}",
            "almost uniformly lower",
            uniform_count,
            f"{min_uniform_count} of {len(average)} dates within {_UNIFORM_GAP_POINTS} points of the mean gap",
            uniform_count >= min_uniform_count,
        ),
        Finding(
            f"forecast.trend{suffix}",
            "a very similar pattern",
            trend,
            "r of 0.8 or more",
            trend >= 0.8,
            trend_stderr,
            null=_compute_pearson(average["benchmark"].to_numpy(), average["independent"].to_numpy()),
        ),
    ]


def _score_correlations(summary: RunSummary) -> list[Finding]:
    """The null model of a coefficient is 0. That of a ranking orders the states by their targets' distance from 0.5."""
    states, findings = summary.states.set_index("unit"), []
    coefficients, stderrs = states["correlation"], states["correlation_stderr"]
    for state, value in table_2.PUBLISHED.items():
        claim, holds = f"correlation.value.{state}", abs(coefficients[state] - value) <= table_2.TOLERANCE
        findings.append(Finding(claim, value, coefficients[state], "within 0.03", holds, stderrs[state], null=0.0))

    distance, residuals = table_2.compute_distance(coefficients), table_2.compute_residuals(coefficients)
    # The states' errors are correlated, so they are added linearly, which gives an upper bound.
    stderr = np.mean(np.abs(residuals) * stderrs[list(table_2.PUBLISHED)]) / distance
    holds, null = distance <= table_2.TOLERANCE, table_2.compute_distance(table_2.build_null_models()["all zeros"])
    findings.append(Finding("correlation.distance", 0, distance, "0.03 or less", holds, stderr, null=null))

    closeness = -(states["target"] - 0.5).abs()
    for name, sign, reference, published_count, tolerance, accepted_counts in (
        ("top_ten", 1, list(published.MOST_CORRELATED), 10, "7 or more shared", range(7, 11)),
        ("bottom_ten", -1, list(published.LEAST_CORRELATED), 10, "7 or more shared", range(7, 11)),
        ("tipping", 1, list(published.TIPPING_POINTS), published.TIPPING_POINTS_SHARED, "6 to 8", range(6, 9)),
    ):
        count, null = (int((sign * key).nlargest(10).index.isin(reference).sum()) for key in (coefficients, closeness))
        holds = count in accepted_counts
        findings.append(Finding(f"correlation.{name}", published_count, count, tolerance, holds, null=null))
    return findings


def _score_errors(summary: RunSummary) -> list[Finding]:
    errors = summary.errors.set_index("unit")
    alabama, california = errors.loc["AL"], errors.loc["CA"]
    swing = errors.loc[summary.about["scoring"]["swing_states"]]
    least_even = swing.loc[(swing["positive"] - 0.5).abs().idxmax()]
    return [
        Finding(
            "errors.alabama",
            "almost all within 5 points",
            alabama["within"],
            "a share of 0.9 or more",
            alabama["within"] >= 0.9,
            alabama["within_stderr"],
        ),
        Finding(
            "errors.california",
            "much outside 5 points",
            1 - california["within"],
            "a share of 0.2 or more, with a positive mean",
            1 - california["within"] >= 0.2 and california["mean"] > 0,
            california["within_stderr"],
        ),
        Finding(
            "errors.california_tail",
            "a longer tail, not a shift",
            california["mode"],
            "the mode is within 5 points",
            abs(california["mode"]) <= 5,
        ),
        Finding(
            "errors.swing",
            "evenly spread about zero",
            least_even["positive"],
            f"0.35 to 0.65 positive in {' and '.join(swing.index)}; the less even is shown",
            0.35 <= least_even["positive"] <= 0.65,
            least_even["positive_stderr"],
        ),
    ]
