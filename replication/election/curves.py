"""Link functions between a margin in points and a win probability."""

from dataclasses import dataclass
from datetime import date, timedelta

import numpy as np
from scipy.special import expit, logit, stdtr, stdtrit

DEGREES_OF_FREEDOM = 10.0
"""Of the Student-t distribution of a margin's error."""
# In points of margin. election/fivethirtyeight.py fits all three to the 2016 state forecasts, without any outcome.
FINAL_SCALE, DAILY_DRIFT, CAMPAIGN_SCALE = 5.7, 0.65, 8.0
_MAX_DRIFT_DAYS = 365
"""Opinion is bounded, so the error scale is constant beyond this horizon."""
_MIN_PROBABILITY = 1e-15


def get_election_day(year: int) -> date:
    """Return the US election day of `year`: the Tuesday after the first Monday of November."""
    earliest = date(year, 11, 2)
    return earliest + timedelta((1 - earliest.weekday()) % 7)


def compute_error_scale(days_left: np.ndarray, final: float = FINAL_SCALE, drift: float = DAILY_DRIFT) -> np.ndarray:
    """Compute the scale of a margin's error: `final` on election day, plus a random walk of `drift` per day.

    >>> compute_error_scale(np.array([0, 150])).round(1).tolist()
    [5.7, 9.8]
    """
    return np.sqrt(final**2 + drift**2 * np.clip(days_left, 0, _MAX_DRIFT_DAYS))


def compute_student_t_quantile(probabilities: np.ndarray, degrees_of_freedom: float) -> np.ndarray:
    """Invert the Student-t distribution function. The result is infinite only at exactly 0 and 1."""
    tails = np.minimum(probabilities, 1 - probabilities)
    magnitudes = np.where(tails > 0, -stdtrit(degrees_of_freedom, tails.clip(_MIN_PROBABILITY)), np.inf)
    return np.where(probabilities < 0.5, -magnitudes, magnitudes)


@dataclass(frozen=True, eq=False)
class StudentCurve:
    """p = T(margin / scale), where `scale` is a scalar or has shape (date, 1)."""

    scale: float | np.ndarray
    degrees_of_freedom: float = DEGREES_OF_FREEDOM

    def to_probabilities(self, margins: np.ndarray) -> np.ndarray:
        return _clip_probabilities(stdtr(self.degrees_of_freedom, margins / self.scale), margins)

    def to_margins(self, probabilities: np.ndarray) -> np.ndarray:
        return self.scale * compute_student_t_quantile(probabilities, self.degrees_of_freedom)


@dataclass(frozen=True)
class LogisticCurve:
    """p = 1 / (1 + exp(-slope × margin))."""

    slope: float

    def to_probabilities(self, margins: np.ndarray) -> np.ndarray:
        return _clip_probabilities(expit(self.slope * margins), margins)

    def to_margins(self, probabilities: np.ndarray) -> np.ndarray:
        return logit(probabilities) / self.slope


def _clip_probabilities(probabilities: np.ndarray, margins: np.ndarray) -> np.ndarray:
    """Keep the probability of a finite margin from rounding to exactly 0 or 1."""
    return np.where(np.isinf(margins), probabilities, probabilities.clip(_MIN_PROBABILITY, 1 - _MIN_PROBABILITY))
