"""Subsampling and compression of the simulations that the report embeds."""

import zlib
from base64 import b64encode

import numpy as np

from replication.election.college import College
from replication.election.draws import MIN_SIMULATION_COUNT, Draws

_MAX_EMBEDDED_BITS = 20_000_000
"""Draws with more simulations × units are subsampled."""
_MIN_UPSET_COUNT = 5 * MIN_SIMULATION_COUNT
"""Subsampling keeps about this many simulations of each single upset, or all of them if there are fewer."""
_WEIGHT_MANTISSA_BITS = 6


def encode_array(array: np.ndarray) -> str:
    """Encode the array's row-major bytes as base64 of zlib, which a browser's DecompressionStream reads."""
    return b64encode(zlib.compress(array.tobytes(), level=4)).decode()


def encode_simulations(draws: Draws, college: College) -> dict[str, str | None]:
    """Encode each simulation's weight, votes and tipping point, and a column of bits for each unit."""
    rows, weights = subsample_rows(draws.states, draws.weights, _MAX_EMBEDDED_BITS // draws.states.shape[1])
    weights = _quantise_weights(weights / weights.max())
    votes = college.votes(draws.states[rows])
    order = np.lexsort((votes, weights))  # Sorting halves the compressed size.
    rows = rows[order]
    return {
        "weights": encode_array(weights[order].astype("<f4")),
        "votes": encode_array(votes[order].astype("<i4")),
        "tipping": None if draws.tipping_points is None else encode_array(draws.tipping_points[rows].astype("<i2")),
        "bits": encode_array(np.packbits(draws.states[rows], axis=0, bitorder="little").T),
    }


def subsample_rows(states: np.ndarray, weights: np.ndarray, size: int) -> tuple[np.ndarray, np.ndarray]:
    """Draw an unbiased threshold sample of about `size` rows, and return their indices and new weights.

    A row whose weight is below its threshold is kept with probability weight / threshold, and its weight becomes the
    threshold. The threshold is 1 / `size` of the total weight, or less for a row that has a rare upset.
    """
    if len(states) <= size:
        return np.arange(len(states)), weights
    weights = weights / weights.sum()
    thresholds = np.full(len(states), 1 / size)
    for unit, probability in enumerate(np.einsum("s,su->u", weights, states)):
        upset_threshold = min(probability, 1 - probability) / _MIN_UPSET_COUNT
        if upset_threshold < 1 / size:
            is_upset = states[:, unit] == (probability < 0.5)
            thresholds[is_upset] = np.minimum(thresholds[is_upset], upset_threshold)
    rows = np.flatnonzero(weights >= thresholds * np.random.default_rng(0).random(len(states)))
    return rows, np.maximum(weights, thresholds)[rows]


def _quantise_weights(weights: np.ndarray) -> np.ndarray:
    """Round the weights to within 2%, so that they take few distinct values and compress well."""
    mantissas, exponents = np.frexp(weights)
    return np.ldexp(np.round(np.ldexp(mantissas, _WEIGHT_MANTISSA_BITS)), exponents - _WEIGHT_MANTISSA_BITS)
