"""Two-dimensional arrays in `.npy` and `.mat` files."""

from pathlib import Path

import numpy as np
from scipy import io, sparse

from replication.runtime.errors import InputError
from replication.tables import Conventions, Table, read_array
from replication.tables.column import format_cells
from replication.tables.grid import MAX_CELLS, TooManyColumnsError

ARRAY_SUFFIXES = (".npy", ".mat")


def read_array_table(path: Path, variable: str | None, transpose: bool, conventions: Conventions | None) -> Table:
    """`variable` selects one of a `.mat` file's matrices."""
    try:
        is_numpy = path.suffix.lower() == ".npy"
        array = np.lib.format.open_memmap(path, "r") if is_numpy else _read_matlab_variable(path, variable)
    except InputError:
        raise
    except NotImplementedError:
        raise InputError(f"{path}: MATLAB's format 7.3 is not supported; save the file with -v7") from None
    except Exception as error:  # a corrupt file raises many types
        reason = getattr(error, "strerror", None) or f"not a readable array of numbers ({error})"
        raise InputError(f"{path}: {reason}") from None
    if array.ndim != 2 or not array.size or array.dtype.kind not in "biuf":
        raise InputError(
            f"{path}: expected a two-dimensional array of numbers, got {array.dtype} of shape {array.shape}"
        )
    _validate_size(path, array.shape)
    array = array.astype(array.dtype.newbyteorder("="), copy=False)
    try:
        return read_array(array.T if transpose else array, str(path), conventions)
    except TooManyColumnsError as error:
        raise InputError(error.message, [] if transpose else [{"transpose": True}]) from None


def _read_matlab_variable(path: Path, variable: str | None) -> np.ndarray:
    with path.open("rb") as file:
        shapes = {name: shape for name, shape, kind in io.whosmat(file) if kind not in ("char", "cell", "struct")}
        matrices = [name for name, shape in shapes.items() if len(shape) == 2 and min(shape) > 1] or list(shapes)
        matrices.sort(key=lambda name: -np.prod(shapes[name]))
        if variable is None and len(matrices) == 1:
            variable = matrices[0]
        if variable not in shapes:
            problem = "expected one matrix" if variable is None else f"no matrix named {variable!r}"
            message = f"{path}: {problem}; the numeric variables are {format_cells(list(shapes)) or 'none'}"
            raise InputError(message, [{"variable": name} for name in matrices])
        _validate_size(path, shapes[variable])
        array = io.loadmat(file, variable_names=[variable], spmatrix=False)[variable]
    return array.toarray() if sparse.issparse(array) else array


def _validate_size(path: Path, shape: tuple[int, ...]) -> None:
    if np.prod(shape, dtype=float) > MAX_CELLS:
        raise InputError(f"{path}: an array of shape {shape} exceeds the limit of {MAX_CELLS:,} cells")
