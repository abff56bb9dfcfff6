"""Ising models with known parameters, their samples, and scikit-learn's estimate of their weights."""

import networkx as nx
import numpy as np
from scipy.special import logit
from sklearn.linear_model import LogisticRegression

from replication.boltzmann.model import convert_to_ising, uncenter_parameters
from replication.sampling.ising import sample_heat_bath


def make_lattice(side: int, coupling: float) -> np.ndarray:
    """The 0/1 parameters of a periodic ferromagnet with no field."""
    adjacency = nx.to_numpy_array(nx.grid_2d_graph(side, side, periodic=True))
    return uncenter_parameters(np.full(side**2, 0.5), np.zeros(side**2), 4 * coupling * adjacency)


def make_spin_glass(unit_count: int, beta: float, rng: np.random.Generator) -> np.ndarray:
    """The 0/1 parameters of a Sherrington-Kirkpatrick model with weak fields."""
    couplings = np.triu(rng.normal(0, beta / np.sqrt(unit_count), (unit_count, unit_count)), 1)
    return uncenter_parameters(np.full(unit_count, 0.5), rng.normal(0, 0.2, unit_count), 4 * (couplings + couplings.T))


def make_spiking_network(unit_count: int, rate: float, rng: np.random.Generator) -> np.ndarray:
    """The 0/1 parameters of units that are on at about `rate`, with six neighbours each on average."""
    is_edge = np.triu(rng.random((unit_count, unit_count)) < 6 / unit_count, 1)
    weights = is_edge * rng.normal(0.3, 0.8, is_edge.shape)
    return weights + weights.T + np.diag(logit(rate) + rng.normal(0, 0.3, unit_count))


def sample_observations(
    parameters: np.ndarray, row_count: int, rng: np.random.Generator, sweeps: int = 150
) -> np.ndarray:
    """Independent 0/1 rows, each from its own annealed Gibbs chain."""
    problem, betas = convert_to_ising(parameters), np.linspace(0.2, 1.4, sweeps).clip(max=1)
    return np.ascontiguousarray(sample_heat_bath(problem, betas, row_count, rng).T > 0).view(np.int8)


def fit_logistic_regressions(
    rows: np.ndarray, counts: np.ndarray | None = None, regression_count: int | None = None, **options: object
) -> np.ndarray:
    """The weights from a regression for each unit, or for the first few. The two estimates of a pair are averaged."""
    weights = np.zeros((rows.shape[1],) * 2)
    for unit in range(regression_count or len(weights)):
        if not np.ptp(rows[:, unit]):
            continue
        features = np.delete(rows, unit, axis=1)
        coefficients = LogisticRegression(**options).fit(features, rows[:, unit], counts).coef_[0]
        weights[unit] = np.insert(coefficients, unit, 0)
    return (weights + weights.T) / 2
