"""A user's matrix of the correlations between units' errors."""

import numpy as np

from replication.election.units import DISTRICTS
from replication.forecasting.inputs.contest import Contest
from replication.forecasting.inputs.names import find_us_unit
from replication.tables import Conventions, Matrix, Source, read_table
from replication.tables.column import format_cells
from replication.tables.text import format_names

_ROUNDING_ERROR = 0.005
"""That of an entry with two decimals."""


def read_correlation(source: Source, contest: Contest, conventions: Conventions, notes: list[str]) -> np.ndarray:
    """A positive semidefinite (unit, unit) matrix. The source may hold further units."""
    table = read_table(source, hints=(*contest.units, *contest.names), conventions=conventions)
    matrix = table.to_matrix()
    _check_entries(matrix)
    weights = _build_weights(matrix, contest)
    faults, unit_names = [], np.array(contest.names)
    if absent := unit_names[~weights.any(axis=1)].tolist():
        unmatched = [name for name in matrix.names if contest.find_unit(name) is None]
        faults.append(f"no row and column for {format_names(absent)}")
        faults[0] += f" (no unit is called {format_cells(unmatched, 12)})" if unmatched else ""

    # While some units are unmatched, any row may be theirs, so the whole matrix is checked.
    rows = np.flatnonzero(weights.any(axis=0) | bool(absent))
    eigenvalues, eigenvectors = np.linalg.eigh((matrix.values + matrix.values.T)[np.ix_(rows, rows)] / 2)
    # Rounding errors of at most e move the eigenvalues of an n × n matrix by about 1.2 e √n.
    if eigenvalues[0] < -2 * _ROUNDING_ERROR * np.sqrt(len(rows)):
        largest = [matrix.names[rows[index]] for index in sorted(np.argsort(-np.abs(eigenvectors[:, 0]))[:3])]
        fault = f"the matrix is not positive semidefinite (its least eigenvalue is {eigenvalues[0]:.3f})"
        faults.append(f"{fault}; check first the correlations among {format_names(largest)}")
    if faults:
        raise table.make_error("; and ".join(faults))
    if eigenvalues[0] < -1e-9:
        notes.append(f"The matrix has an eigenvalue of {eigenvalues[0]:.2g}, as rounding can cause. It is set to 0.")
    own_indices = set(map(contest.find_unit, matrix.names))
    if derived := [name for index, name in enumerate(contest.names) if index not in own_indices]:
        notes.append(f"With no row in the matrix, these follow their districts or state: {format_names(derived)}.")
    loadings = weights[:, rows] @ eigenvectors
    covariance = (loadings * eigenvalues.clip(0)) @ loadings.T
    return covariance / np.sqrt(np.outer(np.diag(covariance), np.diag(covariance)))


def _check_entries(matrix: Matrix) -> None:
    values = matrix.values
    for is_invalid, message in (
        (np.abs(values) > 1 + 1e-9, "expected a correlation from -1 to 1, got {:g}"),
        (np.diag(np.diag(values) < 1 - _ROUNDING_ERROR), "expected 1 on the diagonal, got {:g}"),
        (np.abs(values - values.T) > _ROUNDING_ERROR, "{:g} here, but {:g} across the diagonal"),
    ):
        if is_invalid.any():
            i, j = np.argwhere(is_invalid)[0]
            raise matrix.make_error(i, j, message.format(values[i, j], values[j, i]))


def _build_weights(matrix: Matrix, contest: Contest) -> np.ndarray:
    """(unit, matrix row): a unit's error is that of its own row, or else the sum of its districts', or its state's."""
    weights = np.zeros((len(contest.units), len(matrix.names)))
    for row, name in enumerate(matrix.names):
        if (index := contest.find_unit(name)) is not None:
            if weights[index].any():
                raise matrix.columns[row].make_error(None, f"a second column for {contest.names[index]}")
            weights[index, row] = 1
    rows_by_code = {find_us_unit(name): row for row, name in enumerate(matrix.names)}
    for index, unit in enumerate(contest.units if contest.us else ()):
        codes = [unit[:2]] if unit in DISTRICTS else [code for code in DISTRICTS if code.startswith(unit)]
        if not weights[index].any() and rows_by_code.keys() >= set(codes):
            weights[index, [rows_by_code[code] for code in codes]] = 1
    return weights
