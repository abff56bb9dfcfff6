"""Maps from input columns to rotation angles."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from replication.qelm.readout import Floats

INPUT_MARGIN = 0.05
"""A normalised input is clipped at this fraction of the training range beyond that range."""
_MAX_SKEWED_IQR = 0.15
"""A column is skewed if its interquartile range is below this fraction of its range."""


@dataclass(frozen=True, eq=False)
class InputScaling:
    """angle = factor × x for a column with an explicit factor, and factor × normalised x otherwise.

    Normalisation maps the training range to [0, 1], optionally on a log scale, and clips at `INPUT_MARGIN`.
    Every attribute has shape (columns,).

    Attributes
    ----------
    factors : ndarray
        The explicit factor, or the span: the angle range of a normalised column.
    is_normalised : ndarray of bool
    minimum, maximum : ndarray
        The training range.
    log_centres, log_widths : ndarray
        A column with a positive width is first mapped to arcsinh((x - centre) / width), a logarithm that admits zero.
    """

    factors: Floats
    is_normalised: NDArray[np.bool_]
    minimum: Floats
    maximum: Floats
    log_centres: Floats
    log_widths: Floats

    @classmethod
    def from_inputs(cls, inputs: Floats, factors: Floats) -> InputScaling:
        """Normalise, onto [0, π], the columns of `inputs` whose entry in `factors` is NaN."""
        is_normalised, zeros = np.isnan(factors), np.zeros(len(factors))
        factors = np.where(is_normalised, np.pi, factors)
        return cls(factors, is_normalised, inputs.min(axis=0), inputs.max(axis=0), zeros, zeros)

    @property
    def is_logarithmic(self) -> NDArray[np.bool_]:
        return self.log_widths > 0

    @property
    def covers_one_period(self) -> bool:
        """Whether every normalised column could be an angle: its range is 90% to 100% of 2π."""
        periods = (self.maximum - self.minimum)[self.is_normalised] / (2 * np.pi)
        return bool(((periods >= 0.9) & (periods <= 1 + 1e-6)).all())

    def __call__(self, inputs: Floats) -> Floats:
        """Map inputs of shape (rows, columns) to angles of the same shape."""
        lower, upper = self._apply_logarithm(np.array([self.minimum, self.maximum]))
        normalised = (self._apply_logarithm(inputs) - lower) / np.where(upper > lower, upper - lower, np.inf)
        return self.factors * np.where(self.is_normalised, normalised.clip(-INPUT_MARGIN, 1 + INPUT_MARGIN), inputs)

    def with_spans(self, spans: float | Floats) -> InputScaling:
        return replace(self, factors=np.where(self.is_normalised, spans, self.factors))

    def without_normalisation(self) -> InputScaling:
        """Return the scaling that takes the normalised columns as angles."""
        return replace(self.with_spans(1.0), is_normalised=np.zeros_like(self.is_normalised))

    def with_log_scale(self, inputs: Floats, sample_weight: Floats | None) -> InputScaling:
        """Put the skewed columns among the normalised ones on a log scale."""
        centres, widths = np.zeros((2, len(self.factors)))
        weights = np.ones(len(inputs)) if sample_weight is None else sample_weight
        for column in np.flatnonzero(self.is_normalised):
            values, minimum = inputs[:, column], self.minimum[column]
            lower, median, upper = np.quantile(values, [0.25, 0.5, 0.75], weights=weights, method="inverted_cdf")
            if upper - lower >= _MAX_SKEWED_IQR * (self.maximum[column] - minimum) or len(np.unique(values)) <= 2:
                continue
            if minimum > 0:
                widths[column] = minimum / 100
                continue
            centres[column], level = (median, 0.5) if minimum < 0 else (0.0, 0.1)
            distances = abs(values - centres[column])
            is_nonzero = distances > 0
            widths[column] = np.quantile(
                distances[is_nonzero], level, weights=weights[is_nonzero], method="inverted_cdf"
            )
        return replace(self, log_centres=centres, log_widths=widths)

    def _apply_logarithm(self, inputs: Floats) -> Floats:
        if not self.is_logarithmic.any():
            return inputs
        widths = np.where(self.is_logarithmic, self.log_widths, 1.0)
        return np.where(self.is_logarithmic, np.arcsinh((inputs - self.log_centres) / widths), inputs)
