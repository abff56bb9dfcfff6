"""The tutorial's experiments: the feature curves, the fit, and the sweep over uploads."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd

from replication.qelm.features import FeatureMap, build_feature_map
from replication.qelm.observables import build_tutorial_set
from replication.qelm.readout import Floats, Readout, compute_scores, fit_readout
from replication.tutorial.settings import QelmSettings


@dataclass(frozen=True, eq=False)
class Task:
    """A curve to learn. Inputs are (points, 1) and targets are (points,)."""

    train_x: Floats
    train_y: Floats
    test_x: Floats
    test_y: Floats
    ridge: float

    def fit(self, features: FeatureMap) -> Readout:
        return fit_readout(features(self.train_x), self.train_y, [self.ridge])

    def score(self, features: FeatureMap) -> dict[str, float]:
        return compute_scores(self.test_y, self.fit(features)(features(self.test_x)))


def build_tutorial_task(settings: QelmSettings) -> Task:
    def evaluate_target(x: Floats) -> Floats:
        return np.sum([wave.amplitude * np.sin(wave.frequency * x) for wave in settings.target], axis=0)

    train = np.linspace(0, 2 * np.pi, settings.train_points, endpoint=False)
    test = np.linspace(0, 2 * np.pi, settings.test_points)
    return Task(train[:, None], evaluate_target(train), test[:, None], evaluate_target(test), settings.ridge)


def iterate_sweep_circuits(settings: QelmSettings) -> Iterator[tuple[dict[str, object], QelmSettings]]:
    """Each point of the sweep: its columns `scrambling, time, uploads`, and its settings."""
    for scrambling, time in (("weak", settings.weak_time), ("strong", settings.strong_time)):
        for uploads in range(1, settings.max_uploads + 1):
            point: dict[str, object] = {"time": time, "uploads": uploads}
            yield {"scrambling": scrambling, **point}, settings.model_copy(update=point)


def compute_feature_curves(settings: QelmSettings) -> pd.DataFrame:
    """`x`, then a column for each observable, at the test points."""
    x = build_tutorial_task(settings).test_x
    names = build_tutorial_set(settings.n_qubits).names
    return pd.DataFrame(np.hstack([x, build_feature_map(settings, 1)(x)]), columns=["x", *names])


def compute_fit_curve(settings: QelmSettings) -> pd.DataFrame:
    """Columns `split, x, target, prediction, error`, for the training points and then the test points."""
    task, features = build_tutorial_task(settings), build_feature_map(settings, 1)
    x, target = np.vstack([task.train_x, task.test_x]), np.concatenate([task.train_y, task.test_y])
    split = np.repeat(["train", "test"], [len(task.train_x), len(task.test_x)])
    prediction = task.fit(features)(features(x))
    return pd.DataFrame(
        {
            "split": split,
            "x": x[:, 0],
            "target": target,
            "prediction": prediction,
            "error": (prediction - target).round(8),  # Further digits depend on the CPU.
        }
    )


def compute_fit_scores(settings: QelmSettings) -> pd.DataFrame:
    """One row: `observables, r2, mse`, on the test points."""
    result = build_tutorial_task(settings).score(build_feature_map(settings, 1))
    return pd.DataFrame([{"observables": len(build_tutorial_set(settings.n_qubits)), **result}])


def compute_upload_sweep(settings: QelmSettings) -> pd.DataFrame:
    """Columns `scrambling, time, uploads, r2`, on the test points."""
    task = build_tutorial_task(settings)
    return pd.DataFrame(
        {**point, "r2": task.score(build_feature_map(circuit, 1))["r2"]}
        for point, circuit in iterate_sweep_circuits(settings)
    )
