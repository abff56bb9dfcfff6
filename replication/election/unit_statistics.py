"""Statistics of single units: their sampling errors (Figure 6) and their correlation with the result (Table 2)."""

from collections.abc import Callable

import numpy as np
import pandas as pd

from replication.election.simulations import Simulations
from replication.election.uncertainty import estimate_statistic

_ERROR_THRESHOLD = 5.0
"""In points. The original classifies errors as inside or outside this distance from zero."""


def compute_unit_errors(simulations: Simulations) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Compute target minus sampled probability, in points, over all kept iterations.

    Returns
    -------
    statistics : DataFrame
        A row for each unit: `target`, `mode`, and `mean`, `within` and `positive` with their standard errors.
    histograms : DataFrame
        `unit`, `error` and `share`, in bins of one point.
    """
    errors = 100 * (simulations.targets[:, :, None] - simulations.shares).swapaxes(1, 2)
    units, weights = simulations.recording.plan.units, simulations.pooling_weights
    table = pd.DataFrame({"unit": units, "target": weights @ simulations.targets.mean(axis=1)})
    for name, values in (("mean", errors), ("within", np.abs(errors) <= _ERROR_THRESHOLD), ("positive", errors > 0)):
        table[name], table[f"{name}_stderr"] = estimate_statistic(values.mean(axis=2), weights)
    bins = np.rint(errors).astype(int).reshape(len(weights), -1, len(units)) + 100
    sample_weights = np.repeat(weights, bins.shape[1]) / bins.shape[1]
    histograms = np.array([np.bincount(bins[..., unit].ravel(), sample_weights, 201) for unit in range(len(units))])
    table["mode"] = histograms.argmax(axis=1) - 100
    unit_indices, bin_indices = np.nonzero(histograms)
    columns = {"unit": np.array(units)[unit_indices], "error": bin_indices - 100}
    return table, pd.DataFrame(columns | {"share": histograms[unit_indices, bin_indices]})


def compute_outcome_moments(simulations: Simulations, day: int, *, granted: bool = True) -> np.ndarray:
    """Compute ⟨s⟩, ⟨w⟩ and ⟨s w⟩ for each unit s and the result w, of shape (error, kept iteration, 3, unit)."""
    college = simulations.get_college(granted=granted)

    def compute_network_moments(bits: np.ndarray) -> np.ndarray:
        won = college.wins(bits)
        factors = np.stack([np.ones_like(won), won], axis=1).astype(np.float32)
        marginal, joint = (factors @ bits).astype(float).swapaxes(0, 1) / bits.shape[1]
        return np.stack([marginal, np.broadcast_to(won.mean(axis=1)[:, None], marginal.shape), joint], axis=1)

    return simulations.map_networks(day, compute_network_moments)


def unpair_outcome_moments(moments: np.ndarray) -> np.ndarray:
    """Return the expected outcome moments if the results were permuted against the reads within each iteration.

    The means are unchanged, and a unit then covaries with the result only across iterations and networks.
    """
    unit, result = moments[..., 0, :], moments[..., 1, :]
    return np.stack([unit, result, unit * result], axis=-2)


def compute_absolute_correlation(moments: np.ndarray) -> np.ndarray:
    """Compute |Pearson's r| from outcome moments of shape (3, unit). It is 0 where either variance is 0."""
    unit, result, joint = moments
    variance_product = (unit * (1 - unit) * result * (1 - result)).clip(0)
    return np.abs(_divide_or_default(joint - unit * result, np.sqrt(variance_product), default=0.0))


def compute_outcome_correlations(
    simulations: Simulations, day: int, *, granted: bool = True, paired: bool = True
) -> pd.DataFrame:
    """Tabulate each unit's probability, its correlation with the result, and the result given its winner.

    `granted` counts the omitted units for the first side. `paired` affects only the correlation.
    """
    moments = compute_outcome_moments(simulations, day, granted=granted)
    table = pd.DataFrame(
        {
            "unit": simulations.recording.plan.units,
            "target": simulations.weights @ simulations.targets[:, day],
            "tipping_point": simulations.compute_tipping_probabilities(day),
        }
    )
    table["correlation"], table["correlation_stderr"] = estimate_statistic(
        moments if paired else unpair_outcome_moments(moments),
        simulations.pooling_weights,
        compute_absolute_correlation,
    )
    statistics: dict[str, Callable[[np.ndarray], np.ndarray]] = {
        "probability": lambda means: means[0],
        "if_democratic": lambda means: _divide_or_default(means[2], means[0], default=np.nan),
        "if_republican": lambda means: _divide_or_default(means[1] - means[2], 1 - means[0], default=np.nan),
    }
    for name, statistic in statistics.items():
        table[name], table[f"{name}_stderr"] = estimate_statistic(moments, simulations.weights, statistic)
    return table


def _divide_or_default(numerator: np.ndarray, denominator: np.ndarray, default: float) -> np.ndarray:
    return np.divide(numerator, denominator, out=np.full_like(numerator, default), where=denominator > 1e-9)
