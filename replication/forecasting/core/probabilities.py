"""Conversion of the input's probabilities or margins to each unit's win probability."""

import numpy as np

from replication.election.curves import CAMPAIGN_SCALE, LogisticCurve, StudentCurve, compute_error_scale
from replication.election.settings import ElectionSettings
from replication.forecasting.inputs.problem import ForecastProblem
from replication.forecasting.options import Options

type Curve = StudentCurve | LogisticCurve


def build_curve(problem: ForecastProblem, options: Options, notes: list[str]) -> Curve:
    """Build the link function from a margin to a probability on each date, and append any caveat to `notes`."""
    if options.slope or options.targets == "paper":
        return LogisticCurve(options.slope or ElectionSettings().slope)
    election_day, is_dated = problem.contest.election_day, bool(problem.dates[-1])
    if is_dated and election_day:
        days_left = (np.datetime64(election_day) - np.array(problem.dates, "datetime64[D]")).astype(int)
        if options.election_day and days_left[-1] < 0:
            notes.append(f"Dates after `election_day={election_day}` are treated as election day.")
        return StudentCurve(compute_error_scale(days_left)[:, None])
    if problem.kind != "probabilities" or options.swing:
        missing = " and ".join(["dates"] * (not is_dated) + ["`election_day`"] * (not election_day))
        notes.append(
            f"The time to the election is unknown, so the error scale is a campaign's average, {CAMPAIGN_SCALE:g} "
            f"points. With {missing}, it decreases towards election day."
        )
    return StudentCurve(CAMPAIGN_SCALE)


def compute_probabilities(problem: ForecastProblem, curve: Curve, swing: float) -> np.ndarray:
    """Compute the first side's probabilities, of shape (date, unit), after adding `swing` to every margin."""
    if problem.kind != "probabilities":
        return curve.to_probabilities(problem.values + swing)
    return curve.to_probabilities(curve.to_margins(problem.values) + swing) if swing else problem.values
