"""Synthetic tables of the 2016 result, and helpers that read them."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

from replication.election.polls import last_margins
from replication.election.units import STATES
from replication.forecasting import Options
from replication.forecasting.inputs.reading import read_problem
from replication.runtime.errors import InputError

MARGINS = last_margins(2020, STATES)[list(STATES)].to_numpy().round()
PROBABILITIES = expit(MARGINS / 5).round(4)
DEM_SHARES, REP_SHARES = 48 + MARGINS / 2, 48 - MARGINS / 2
BASE = pd.DataFrame({"state": STATES, "date": "2020-11-01"})
POLLS = pd.DataFrame(
    {"state": STATES, "end_date": "2020-11-01", "sample_size": 800, "dem": DEM_SHARES, "rep": REP_SHARES}
)
THREE_UNITS = pd.DataFrame({"state": ["a", "b", "c"], "electoral_votes": [1, 2, 4]})


def read_source(source, **options):
    return read_problem(source, Options(**options))


def read_last_values(source, **options):
    return read_source(source, **options).values[-1]


def get_error(source, **options):
    with pytest.raises(InputError) as caught:
        read_source(source, **options)
    return caught.value


def read_alternative(source, index=0, **options):
    """Assert that `source` is refused, and read it with one of the error's alternatives."""
    for name, value in get_error(source, **options).alternatives[index].items():
        if isinstance(value, dict):
            value = {key: item for key, item in (options.get(name, {}) | value).items() if item is not None}
        options[name] = value
    return read_source(source, **options)


def stack_candidates(frame, name, dem_values, rep_values, **labels):
    """A row for each of two candidates. Each of `labels` is a pair of cells."""
    halves = [
        frame.assign(**{name: values}, **{column: pair[side] for column, pair in labels.items()})
        for side, values in enumerate((dem_values, rep_values))
    ]
    return pd.concat(halves, ignore_index=True)


def append_row(frame, **cells):
    """`frame` with a copy of its first row, in which `cells` are replaced."""
    return pd.concat([frame, frame[:1].assign(**cells)], ignore_index=True)


def assert_close(actual, expected):
    np.testing.assert_allclose(actual, expected, atol=1e-9)
