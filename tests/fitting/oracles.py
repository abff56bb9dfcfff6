"""Reference computations and data sets that share no code with the estimators."""

from itertools import product

import numpy as np


def enumerate_distribution(parameters):
    states = np.array(list(product((0, 1), repeat=len(parameters))))
    log_weights = ((states @ np.triu(parameters)) * states).sum(axis=1)
    weights = np.exp(log_weights - log_weights.max())
    return states, weights / weights.sum()


def enumerate_moments(parameters):
    states, probabilities = enumerate_distribution(parameters)
    return (states.T * probabilities) @ states


def make_parameters(unit_count, deviation, rng):
    half = rng.normal(0, deviation, (unit_count, unit_count))
    return half + half.T


def sample_exactly(parameters, row_count, rng):
    states, probabilities = enumerate_distribution(parameters)
    return states[rng.choice(len(states), row_count, p=probabilities)]


def make_observations(kind, unit_count, row_count=20_000):
    rng, shape = np.random.default_rng(7), (row_count, unit_count)
    if kind == "clustered":
        return rng.random(shape) < rng.uniform(0.05, 0.95, (3, unit_count))[rng.integers(3, size=row_count)]
    if kind == "screened":
        bits = rng.random(shape) < 0.9
        bits[:, 0] = True
        return bits & (rng.random((row_count, 1)) < 0.3)
    if kind == "two modes":
        return (rng.random((row_count, 1)) < 0.7) ^ (rng.random(shape) < 0.01)
    if kind == "rare mode":
        return (rng.random((row_count, 1)) < 0.012) | (rng.random(shape) < 0.02)
    if kind == "parties":
        party_votes = rng.random((row_count, 2)) < 0.6
        return party_votes[:, np.arange(unit_count) % 2] ^ (rng.random(shape) < 0.04)
    if kind == "one-hot":
        return np.eye(3)[rng.choice(3, (row_count, unit_count // 3), p=[0.6, 0.3, 0.1])].reshape(shape)
    scores = rng.normal(size=shape) + (kind != "independent") * rng.normal(size=(row_count, 1))
    bits = scores > (rng.uniform(2.5, 4.5, unit_count) if kind == "rare" else rng.uniform(-1, 1, unit_count))
    if kind == "duplicated":
        bits[:, -2:] = bits[:, :2]
    return bits


def make_bars_and_stripes(side):
    """The distinct images, each flattened to a row."""
    stripes = np.array([np.tile(line, (side, 1)) for line in product((0, 1), repeat=side)])
    return np.unique(np.vstack([stripes, stripes.transpose(0, 2, 1)]).reshape(-1, side**2), axis=0)
