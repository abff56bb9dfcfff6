"""The training protocol of section 3.2 as a plan: one network per national error trains on each date in order."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from scipy.special import expit, logit

from replication.boltzmann.plan import Plan, Steps, TrainingProtocol
from replication.election.context import ElectionContext
from replication.election.curves import StudentCurve, compute_error_scale, get_election_day
from replication.election.settings import ElectionSettings
from replication.election.targets import TargetRule
from replication.election.units import UNIT_SETS
from replication.runtime.errors import InputError
from replication.sampling.settings import SamplerSettings


def compute_national_errors(settings: ElectionSettings) -> tuple[np.ndarray, np.ndarray]:
    """Return the shifts of every margin towards the Democrat, in points, and their normalised Student's t weights."""
    count_per_side, degrees_of_freedom = settings.national_errors // 2, settings.degrees_of_freedom
    errors = settings.error_range * np.arange(-count_per_side, count_per_side + 1) / max(count_per_side, 1)
    density = (1 + errors**2 / degrees_of_freedom) ** (-(degrees_of_freedom + 1) / 2)
    return errors, density / density.sum()


def build_election_context(dates: Sequence[str], settings: ElectionSettings) -> ElectionContext:
    """Return the layout of a plan that trains on `dates` with the national errors of `settings`."""
    errors, weights = (values.round(12).tolist() for values in compute_national_errors(settings))
    return ElectionContext(dates=list(dates), national_errors=errors, weights=weights)


def compute_margins(source: pd.DataFrame, settings: ElectionSettings) -> pd.DataFrame:
    """Return the margins on the protocol's dates, with shape (date, unit).

    Probabilities from the source or from Student's curve are converted to margins by the inverse sigmoid, so that
    applying the sigmoid restores them.
    """
    if settings.probabilities != "source":
        margin = source["margin"] if "margin" in source else source["dem"] - source["rep"]
    elif "probability" in source:
        margin = logit(source["probability"]) / settings.slope
    else:
        raise InputError("election.probabilities is 'source', but the source has no probabilities; use 'sigmoid'")
    margins = source.assign(margin=margin).pivot(index="date", columns="unit", values="margin")
    margins = margins.reindex(index=pd.to_datetime(settings.days), columns=UNIT_SETS[settings.units])
    if margins.isna().any(axis=None):
        date_index, unit_index = np.argwhere(margins.isna())[0]
        raise InputError(
            f"the source has no value for {margins.columns[unit_index]} on {margins.index[date_index]:%Y-%m-%d}; "
            "change election.first_day or election.last_day"
        )
    if settings.probabilities == "student":
        days_left = np.array([(get_election_day(settings.last_day.year) - day).days for day in settings.days])
        scales = compute_error_scale(days_left, settings.final_scale, settings.daily_drift)
        probabilities = StudentCurve(scales[:, None], settings.degrees_of_freedom).to_probabilities(margins.to_numpy())
        return pd.DataFrame(logit(probabilities) / settings.slope, margins.index, margins.columns)
    return margins


def build_election_plan(
    margins: np.ndarray,
    units: Sequence[str],
    rule: TargetRule,
    settings: ElectionSettings,
    *,
    context: ElectionContext,
    sampler: SamplerSettings,
    steps: Steps,
    seed: tuple[int, ...],
) -> Plan:
    """Build the plan that trains on each national error and date.

    Parameters
    ----------
    margins : ndarray of shape (date, unit)
        The first side's lead, in points.
    units
        The name of each column of `margins`.
    rule
        Converts the first side's win probabilities to target moments.
    settings
        With `dates_per_network`, a new network starts after that many dates, so that date ranges train in parallel.
    context
        From `build_election_context` with the same `settings`, or a subclass with the same layout.
    sampler, steps, seed
        Stored in the plan's `TrainingProtocol`.
    """
    errors, _ = compute_national_errors(settings)
    probabilities = expit(settings.slope * (margins + errors[:, None, None]))
    starts_network = np.arange(len(margins)) % (settings.dates_per_network or len(margins)) == 0
    starts_network = np.tile(starts_network, len(errors))
    protocol = TrainingProtocol(
        sampler=sampler,
        steps=steps,
        rule=settings.rule,
        reads=settings.reads,
        kept=settings.kept_iterations,
        initial_deviation=settings.initial_deviation,
        seed=seed,
    )
    return Plan(
        tuple(units),
        protocol,
        networks=np.cumsum(starts_network) - 1,
        iterations=np.where(starts_network, settings.first_iterations, settings.later_iterations),
        targets=np.concatenate([rule(shifted) for shifted in probabilities]),
        context=context.to_json(),
    )
