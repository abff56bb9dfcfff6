"""The shipped recordings and margins match the current code and their source."""

import numpy as np
import pandas as pd
import pytest

from replication.boltzmann.cache import verify_initial_iterations
from replication.boltzmann.recording import Recording
from replication.election import fivethirtyeight
from replication.election.sources import published_margins
from replication.params import load_params
from tests.pipeline.projects import ROOT

PARAMS = load_params(ROOT / "params.yaml")


@pytest.mark.parametrize("name", [name for name, run in PARAMS.runs.items() if run.replay])
def test_shipped_recording_is_reproducible(name, monkeypatch):
    monkeypatch.setattr(fivethirtyeight, "fetch_file", None)  # the plan must not need a download
    recording = Recording.load(ROOT / f"data/reference/{name}.npz")
    assert recording.plan.is_equivalent(PARAMS.plan(PARAMS.runs[name])), "run `make recordings`"
    assert verify_initial_iterations(recording, PARAMS.election.first_iterations), "run `make recordings`"


@pytest.mark.mirror
def test_published_margins_match_the_archive():
    merged = published_margins().merge(fivethirtyeight.load_forecasts(2016), on=["date", "unit"])
    assert len(merged) == 11 * 56
    assert set(merged["date"]) == set(pd.to_datetime(PARAMS.election.days))
    np.testing.assert_allclose(merged["margin"], merged["dem"] - merged["rep"], atol=1.01e-4)
