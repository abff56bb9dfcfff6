"""Classical feature maps, as baselines for the quantum one."""

import numpy as np

from replication.qelm.features import FeatureMap
from replication.qelm.readout import Floats


def build_fourier_features(count: int) -> FeatureMap:
    """The first `count` of sin x, cos x, sin 2x, cos 2x, ... Pairs go to the columns round-robin."""
    pair, is_cosine = np.divmod(np.arange(count), 2)

    def compute_features(angles: Floats) -> Floats:
        harmonic, column = np.divmod(pair, angles.shape[1])
        return np.sin(angles[:, column] * (harmonic + 1) + is_cosine * np.pi / 2)

    return compute_features


def build_random_layer(count: int, examples: Floats, gain: float, rng: np.random.Generator) -> FeatureMap:
    """A classical extreme learning machine's hidden layer: `count` untrained units tanh(w · (x - c)).

    The weights w are normal with variance gain² / columns. Each centre c is uniform over the box that
    holds `examples`, (rows, columns), so that every unit is nonlinear within the data.
    """
    columns = examples.shape[1]
    weights = rng.normal(0, gain / np.sqrt(columns), (count, columns))
    offsets = np.vecdot(weights, rng.uniform(examples.min(axis=0), examples.max(axis=0), weights.shape))
    return lambda angles: np.tanh(angles @ weights.T - offsets)
