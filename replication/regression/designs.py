"""Candidate design matrices for one target: the inputs, with optional seasons, a trend and differenced lags."""

from dataclasses import dataclass
from itertools import product

import numpy as np

from replication.qelm.readout import Floats
from replication.qelm.selection import Indices
from replication.regression.dataset import Dataset, Mask
from replication.regression.seasons import find_candidate_seasons
from replication.regression.split import Split

TREND_SPANS = tuple(np.pi * fraction for fraction in (0, 1 / 4096, 1 / 512, 1 / 64, 1 / 8))
"""Angle ranges of a trending input in a time split. Only nearly linear features extrapolate, and 0 drops the input."""
_MIN_TREND_CORRELATION = 0.7


@dataclass(frozen=True, eq=False)
class Design:
    """The columns are the seasons' phases, then the inputs, then the lags."""

    matrix: Floats
    """Shape (rows, columns)."""
    names: tuple[str, ...]
    factors: Floats
    """Shape (columns,): the factor from each column to its angle, or NaN where model selection chooses it."""
    offsets: Floats
    """Shape (rows,). The model predicts the target minus these."""
    periods: tuple[float, ...]
    trend_span: float
    is_differenced: bool


@dataclass(frozen=True, eq=False)
class DesignSpace:
    """The parts from which one target's designs are assembled. Only training rows determine them."""

    data: Dataset
    target_index: int
    split: Split
    inputs: Floats
    """Shape (rows, columns), with the trending columns normalised by their training range."""
    names: tuple[str, ...]
    is_trend: Mask

    @classmethod
    def from_dataset(cls, data: Dataset, target_index: int, split: Split) -> DesignSpace:
        axis_name = None if data.axis is None else data.axis.name
        # With lags, differencing replaces the trend, and the axis only carries seasons.
        used = [column for column in data.inputs if data.lags is None or column.name != axis_name]
        blocks = [column.to_matrix() for column in used]
        columns = [column for column, block in zip(used, blocks, strict=True) for _ in block.T]
        inputs = np.hstack([np.empty((len(data), 0)), *blocks])
        is_trend = np.zeros(len(columns), dtype=bool)
        for index, column in enumerate(columns if split.order == "time" else []):
            values = inputs[split.train_rows, index]
            if column.kind == "categories" or not np.ptp(values):
                continue
            normalised = (inputs[:, index] - values.min()) / np.ptp(values)
            correlation = np.corrcoef(normalised[split.train_rows], np.arange(len(values)))[0, 1]
            if column.name == axis_name or abs(correlation) > _MIN_TREND_CORRELATION:
                inputs[:, index], is_trend[index] = normalised, True
        return cls(data, target_index, split, inputs, tuple(column.name for column in columns), is_trend)

    @property
    def target(self) -> Floats:
        return list(self.data.targets.values())[self.target_index]

    def list_designs(self) -> list[Design]:
        """Return the candidates, simplest first."""
        axis, rows = self.data.axis, self.split.train_rows
        seasons: list[tuple[float, ...]] = [()]
        if axis is not None and any(column.name == axis.name for column in self.data.inputs):
            seasons += find_candidate_seasons(self.data.times[rows], self.target[rows], axis.kind)
        trend_spans = TREND_SPANS if self.is_trend.any() else TREND_SPANS[:1]
        differencing = [False] if self.data.lags is None else [True, False]
        return [self.build_design(*choices) for choices in product(seasons, differencing, trend_spans)]

    def build_design(
        self, periods: tuple[float, ...], is_differenced: bool, trend_span: float, rows: Indices | slice = slice(None)
    ) -> Design:
        """A differenced design subtracts the target's first lag from the target and from its other lags."""
        times = self.data.times[rows]
        phases = 2 * np.pi * (times[:, None] / np.array(periods) % 1)
        blocks, names = [phases, self.inputs[rows]], ["season"] * len(periods) + list(self.names)
        factors, offsets = (
            [1.0] * len(periods) + list(np.where(self.is_trend, trend_span, np.nan)),
            np.zeros(len(times)),
        )
        if self.data.lags is not None:
            lags = self.data.lags.values[rows].copy()
            if is_differenced:
                offsets = lags[:, self.target_index, 0]
                lags[:, self.target_index, 1:] -= offsets[:, None]
            blocks.append(lags.reshape(len(lags), -1))
            names += [f"{name} lag {lag + 1}" for name in self.data.targets for lag in range(lags.shape[2])]
            factors += [np.nan] * lags[0].size
        kept = np.flatnonzero(np.array(factors) != 0) if any(factors) else np.arange(1)
        kept_names = tuple(names[index] for index in kept)
        matrix = np.hstack(blocks)[:, kept]
        return Design(matrix, kept_names, np.array(factors)[kept], offsets, periods, trend_span, is_differenced)
