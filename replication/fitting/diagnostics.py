"""Comparison of the model with the data on statistics that a pairwise fit does not constrain."""

from dataclasses import dataclass
from itertools import combinations

import numpy as np
import pandas as pd

from replication.boltzmann.samples import WeightedSamples
from replication.fitting.result import FitResult

_MAX_TRIPLE_UNITS = 40
"""40 units have 9,880 triples; 200 have 1.3 million."""
_MISFIT_THRESHOLD = 0.05


@dataclass(frozen=True, eq=False)
class Diagnostics:
    """Higher-order statistics of the data and the model. `data` is NaN if the target is a matrix of moments.

    Attributes
    ----------
    activity : DataFrame
        `active, data, model`: the probability that exactly `active` units are 1.
    triples : DataFrame
        `i, j, k, data, model`: the probability that all three units are 1.
    sample_count : float
        The effective number of samples behind a difference between `data` and `model`.
    """

    activity: pd.DataFrame
    triples: pd.DataFrame
    sample_count: float

    @property
    def total_variation_distance(self) -> float:
        """The distance between the two distributions of the number of active units."""
        return float(np.abs(self.activity["data"].to_numpy() - self.activity["model"].to_numpy()).sum() / 2)

    @property
    def expected_distance(self) -> float:
        """The approximate mean of `total_variation_distance` if the data were drawn from the model."""
        probabilities = self.activity["model"].to_numpy()
        return float(np.minimum(self._compute_stderr(probabilities) / np.sqrt(2 * np.pi), probabilities).sum())

    @property
    def worst_triple(self) -> pd.Series | None:
        """The row of `triples` with the largest error."""
        errors = (self.triples["model"] - self.triples["data"]).abs().dropna()
        return self.triples.iloc[int(errors.to_numpy().argmax())] if len(errors) else None

    @property
    def has_misfit(self) -> bool:
        """Whether the data differ from the model by clearly more than sampling noise."""
        if self.total_variation_distance > _MISFIT_THRESHOLD + 2 * self.expected_distance:
            return True
        probabilities = self.triples["model"].to_numpy()
        errors = np.abs(self.triples["data"].to_numpy() - probabilities)
        return bool((errors > _MISFIT_THRESHOLD / 2 + 4 * self._compute_stderr(probabilities)).any())

    def _compute_stderr(self, probabilities: np.ndarray) -> np.ndarray:
        return np.sqrt((probabilities * (1 - probabilities)).clip(0) / self.sample_count)


def diagnose(result: FitResult) -> Diagnostics:
    """Compare the number of active units, and the triples of units, in the data and the model.

    Of more than 40 units that vary, the triples use 40 that are evenly spaced in the order of the input.
    """
    target, data, model = result.target, result.target.samples, result.samples
    activity = pd.DataFrame({"active": range(len(target.units) + 1), "data": np.nan, "model": _compute_activity(model)})

    selected = np.flatnonzero(target.is_varying)
    if len(selected) > _MAX_TRIPLE_UNITS:
        selected = selected[np.linspace(0, len(selected) - 1, _MAX_TRIPLE_UNITS).round().astype(int)]
    names = combinations([target.units[unit] for unit in selected], 3)
    triples = pd.DataFrame(list(names), columns=["i", "j", "k"])
    triples = triples.assign(data=np.nan, model=_compute_triples(model.select_units(selected)))
    if data is not None:
        activity["data"], triples["data"] = _compute_activity(data), _compute_triples(data.select_units(selected))
    inverse_count = 1 / target.observation_count + (1 / len(model.states) if result.measurement.read_count else 0)
    return Diagnostics(activity, triples, 1 / inverse_count if inverse_count else np.inf)


def _compute_activity(samples: WeightedSamples) -> np.ndarray:
    return np.bincount(samples.states.sum(axis=1, dtype=int), samples.weights, samples.states.shape[1] + 1)


def _compute_triples(samples: WeightedSamples) -> np.ndarray:
    """The probability that three units are all 1, in the order of `itertools.combinations`."""
    probabilities = [np.empty(0)]
    for first in range(samples.states.shape[1] - 2):
        is_active = samples.states[:, first] == 1
        moments = WeightedSamples(samples.states[is_active, first + 1 :], samples.weights[is_active]).moments
        probabilities.append(moments[np.triu_indices(len(moments), 1)])
    return np.concatenate(probabilities)
