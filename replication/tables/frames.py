"""The cells of a DataFrame or an array, spelled as a CSV file would spell them."""

from collections import defaultdict
from itertools import count

import numpy as np
import pandas as pd

from replication.tables.grid import MAX_CELLS, Grid, Origin, check_shape, clean_text
from replication.tables.numbers import format_value


def read_frame(frame: pd.DataFrame, origin: Origin, max_columns: int, *, header: bool) -> Grid:
    """With `header`, grid row 0 holds the column labels. An index that is named or holds text becomes columns."""
    check_shape(origin, len(frame), frame.shape[1], max_columns, MAX_CELLS)
    if any(frame.index.names) or not pd.api.types.is_integer_dtype(frame.index):
        frame = frame.reset_index(names=[name or "" for name in frame.index.names], allow_duplicates=True)
    text_codes: defaultdict[str, int] = defaultdict(count(1).__next__, {"": 0})
    codes = np.zeros((len(frame) + header, frame.shape[1]), np.int32)
    if header:
        codes[0] = [text_codes[clean_text(str(label))] for label in frame.columns]
    # A wide array of one type, such as a raster, is encoded in one pass.
    is_uniform = frame.dtypes.nunique() == 1 and pd.api.types.is_numeric_dtype(frame.dtypes.iloc[0])
    step = max(2**20 // max(len(frame), 1), 1) if is_uniform else 1
    for start in range(0, frame.shape[1], step):
        block = frame.iloc[:, start : start + step]
        cells = block.to_numpy() if is_uniform else block.iloc[:, 0].array
        try:
            indices, distinct = pd.factorize(cells.ravel())
        except TypeError:
            raise origin.make_error("expected scalar cells", column=str(block.columns[0])) from None
        distinct_codes = [text_codes[clean_text(format_value(value))] for value in distinct]
        # A missing value has index -1, which selects the appended code of the empty cell.
        codes[header:, start : start + step] = np.array([*distinct_codes, 0], np.int32)[indices].reshape(block.shape)
    return Grid(origin, list(text_codes), codes, np.full(len(codes), codes.shape[1], np.int32), None)
