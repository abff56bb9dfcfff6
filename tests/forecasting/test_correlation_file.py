"""A user's correlation matrix."""

import re

import numpy as np
import pandas as pd
import pytest

from replication.election.units import STATES, UNIT_SETS
from replication.runtime.errors import InputError
from tests.forecasting.inputs import (
    BASE,
    MARGINS,
    THREE_UNITS,
    assert_close,
    read_source,
)

UNIT_NAMES = ["a", "b", "c"]


def read_matrix(names, values, source=None):
    source = THREE_UNITS.assign(probability=0.5) if source is None else source
    return read_source(source, correlation=pd.DataFrame(values, names, names))


def test_matrix_is_read_in_any_order():
    expected = np.array([[1, 0.6, -0.2, 0], [0.6, 1, 0.1, 0], [-0.2, 0.1, 1, 0], [0, 0, 0, 1]])
    order = [2, 3, 0, 1]
    assert_close(read_matrix(["C", "further", "a", "b"], expected[np.ix_(order, order)]).correlation, expected[:3, :3])


def test_negative_eigenvalue_from_rounding_is_clipped():
    problem = read_matrix(UNIT_NAMES, [[1, 0.87, 0.87], [0.87, 1, 0.5], [0.87, 0.5, 1]])
    assert problem.correlation[1, 2] == pytest.approx(0.5, abs=0.005)
    assert "eigenvalue" in problem.notes[0]


@pytest.mark.parametrize(
    ("names", "values", "message"),
    [
        (UNIT_NAMES, [[1, 0.9, 0.9], [0.9, 1, -0.9], [0.9, -0.9, 1]], "not positive semidefinite"),
        (UNIT_NAMES, [[1, 0.5, 0], [0.2, 1, 0], [0, 0, 1]], "index a, column 'b': 0.5 here, but 0.2"),
        (UNIT_NAMES, np.diag([1, 0.5, 1]), "index b, column 'b': expected 1 on the diagonal"),
        (UNIT_NAMES, np.diag([1, 1, 4]), "expected a correlation from -1 to 1"),
        (UNIT_NAMES[:2], np.eye(2), "no row and column for c"),
    ],
)
def test_invalid_matrix_is_refused(names, values, message):
    with pytest.raises(InputError, match=re.escape(message)):
        read_matrix(names, values)


def test_state_is_derived_from_its_districts():
    names = [unit for unit in UNIT_SETS["districts"] if unit not in ("ME", "NE")]
    problem = read_matrix(names, 0.5 + 0.5 * np.eye(54), BASE.assign(margin=MARGINS))
    assert problem.correlation[STATES.index("ME"), 0] == pytest.approx(0.5 / np.sqrt(0.75))


def test_error_reports_both_faults():
    with pytest.raises(InputError, match=r"Kansas \(no unit is called 'KA'\).*not positive semidefinite"):
        read_matrix(
            [state.replace("KS", "KA") for state in STATES], 1.5 * np.eye(51) - 0.5, BASE.assign(margin=MARGINS)
        )
