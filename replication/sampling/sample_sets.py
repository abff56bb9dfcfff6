"""From a dimod model to arrays, and from spins to a sample set. dimod's constructors take longer than the sampling."""

from collections.abc import Hashable, Sequence
from functools import lru_cache
from typing import Any

import dimod
import numpy as np

from replication.sampling.ising import Ising, extract_terms
from replication.sampling.kernels.readout import fill_rows


class IndexedModel:
    """A binary quadratic model whose variables are numbered.

    Parameters
    ----------
    order
        The variable of each index. None selects the model's own order, in which dimod is much faster.

    Attributes
    ----------
    labels
        The variable of each index.
    problem : Ising
        The model on spins, without its offset.
    """

    def __init__(self, bqm: dimod.BQM, order: list[Hashable] | None = None) -> None:
        self.labels: Sequence[Hashable] = bqm.variables if order is None else order
        self._terms, self._vartype, self._offset = extract_terms(bqm, order), bqm.vartype, float(bqm.offset)
        self.problem = Ising.from_terms(self._terms, self._vartype)

    def build_sample_set(self, spins: np.ndarray, info: dict[str, Any]) -> dimod.SampleSet:
        """Return `spins`, int8 of shape (variable, read), as a sample set with energies. `spins` is overwritten."""
        variable_count, read_count = spins.shape
        low = 0 if self._vartype is dimod.BINARY else -1
        if low == 0:
            np.maximum(spins, 0, out=spins)
        record = np.empty(read_count, _make_record_dtype(variable_count))
        # The energies come from the model's own terms, because those of `problem` can cancel catastrophically.
        energies = fill_rows(self._terms, spins, low, record.view(np.int8).reshape(read_count, -1))
        record["energy"], record["num_occurrences"] = energies + self._offset, 1
        return dimod.SampleSet(record.view(np.recarray), self.labels, info, self._vartype)


@lru_cache(64)
def _make_record_dtype(variable_count: int) -> np.dtype:
    fields = [("sample", np.int8, (variable_count,)), ("energy", float), ("num_occurrences", np.int64)]
    return np.dtype((np.record, fields))
