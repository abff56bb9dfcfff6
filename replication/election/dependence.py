"""Similarity and correlation matrices of units. Each is positive semidefinite, with a unit diagonal."""

from collections.abc import Sequence

import numpy as np
import pandas as pd


def agreement(history: np.ndarray) -> np.ndarray:
    """Compute equation 6: the fraction of elections in which two units had the same winner, the n-th weighted by n.

    `history` is 0 or 1, of shape (election, unit), oldest first. The result has shape (unit, unit).

    >>> agreement(np.array([[1, 0], [1, 1], [0, 0]])).round(3).tolist()
    [[1.0, 0.833], [0.833, 1.0]]
    """
    spins, weights = 2.0 * history - 1, np.arange(1, len(history) + 1)
    return (1 + (spins.T * weights) @ spins / weights.sum()) / 2


def compute_demographic_similarity(units: Sequence[str]) -> np.ndarray:
    """Compute a Gaussian kernel on standardised race, education, age, urbanicity and religion.

    The data are downloaded. The bandwidth is the median distance between states, and a district has its state's data.
    """
    from replication.election.downloads import fetch_file

    columns = {
        "acs_2013_variables.csv": ["white_pct", "black_pct", "hisp_other_pct", "college_pct", "median_age"],
        "urbanicity_index.csv": ["average_log_pop_within_5_miles"],
        "white_evangel_pct.csv": ["pct_white_evangel"],
    }
    tables = [
        pd.read_csv(fetch_file(file_name)).dropna(subset="state").set_index("state")[names]
        for file_name, names in columns.items()
    ]
    table = pd.concat(tables, axis="columns", join="inner")
    features = ((table - table.mean()) / table.std()).loc[[unit[:2] for unit in units]].to_numpy()
    squared_distances = np.square(features[:, None] - features).sum(axis=-1)
    return np.exp(-squared_distances / (2 * np.median(squared_distances[squared_distances > 0])))


def build_latent_correlation(similarity: np.ndarray, national: float, regional: float) -> np.ndarray:
    """Build the error correlation: a national component, one in proportion to `similarity`, and an independent one."""
    return national + regional * similarity + (1 - national - regional) * np.eye(len(similarity))
