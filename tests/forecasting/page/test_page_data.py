"""The report's embedded data: the subsampled simulations and the tile map."""

import numpy as np
import pytest

from replication.election.draws import MIN_SIMULATION_COUNT
from replication.election.units import DISTRICTS, STATES
from replication.forecasting.report.packing import subsample_rows
from replication.forecasting.report.tiles import build_tile_map

PROBABILITIES = np.array([0.5, 0.3, 0.002, 0.998, 0.0, 1.0])


@pytest.mark.parametrize("weight_range", [0, 2], ids=["equal weights", "unequal weights"])
def test_subsampling_preserves_means_and_rare_upsets(weight_range):
    rng = np.random.default_rng(1)
    states = (rng.random((400_000, len(PROBABILITIES))) < PROBABILITIES).astype(np.uint8)
    weights = 1 + weight_range * rng.random(len(states)) * states[:, 0]  # Ignoring these would bias the first unit.

    rows, new_weights = subsample_rows(states, weights, 10_000)

    assert len(rows) < 13_000
    expected, actual = np.average(states, 0, weights), np.average(states[rows], 0, new_weights)
    assert (np.abs(actual - expected) <= 4 * np.sqrt(PROBABILITIES * (1 - PROBABILITIES) / 10_000) + 1e-9).all()
    for unit, upset in [(2, 1), (3, 0)]:
        upset_weights = new_weights[states[rows, unit] == upset]
        assert upset_weights.sum() ** 2 / np.square(upset_weights).sum() > MIN_SIMULATION_COUNT


@pytest.mark.parametrize("layout", ["wide", "narrow"])
def test_units_have_distinct_cells(layout):
    units = [*STATES, *DISTRICTS, "Guam", "Puerto Rico", "Abroad"]
    tile_map = build_tile_map(units)
    assert len({tile[layout] for tile in tile_map["tiles"]}) == len(units)
    assert [tile["text"] for tile in tile_map["tiles"][-4:]] == ["NE-3", "Guam", "Puerto Rico", "Abroad"]
    assert tile_map["vacant"] == []


def test_special_election_uses_its_states_cell():
    units = ["AK-special", *STATES[:20], "OH-special"]
    tile_map = build_tile_map(units, [unit[:2] for unit in units])
    tiles = dict(zip(units, tile_map["tiles"], strict=True))
    assert [(tiles[unit]["text"], tiles[unit]["placement"]) for unit in ("AK", "AK-special", "OH-special")] == [
        ("AK", "upper"),
        ("AK*", "lower"),
        ("OH*", "whole"),
    ]
    assert tiles["AK"]["wide"] == tiles["AK-special"]["wide"]
    assert "OH" not in [cell["text"] for cell in tile_map["vacant"]]


def test_map_requires_us_states_with_at_most_two_races():
    house = [*STATES, *(f"TX-{number}" for number in range(1, 30))]
    assert build_tile_map(["Georgia", "Armenia", "Azerbaijan"]) is None
    assert build_tile_map(house) is None
    assert build_tile_map(house, [unit[:2] for unit in house]) is None
