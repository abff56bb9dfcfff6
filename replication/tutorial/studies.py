"""Experiments that explain the tutorial's results: spectrum, rank, finite shots and classical baselines."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from replication.qelm.classical import build_fourier_features, build_random_layer
from replication.qelm.features import FeatureMap, build_feature_map, compute_fourier_series
from replication.qelm.observables import PAULI_SETS, build_tutorial_set, sample_shot_means
from replication.qelm.readout import Floats, compute_scores, fit_readout
from replication.tutorial.experiments import Task, build_tutorial_task, compute_upload_sweep, iterate_sweep_circuits
from replication.tutorial.settings import QelmSettings

GAINS = (0.5, 1.0, 2.0, 4.0)
"""Candidate weight scales of the classical ELM, selected by leave-one-out error on the training points."""
SCRAMBLING_TIMES = (0.15, 0.6, 2.0, 5.0)
SCRAMBLING_UPLOADS = 4
"""The evolution times and the upload count of the claim `qelm.overscrambling`."""
SWEPT_RIDGES = (1e-8, 1e-12, 1e-16)
_STABLE_DECIMALS = 4
"""With a ridge near 0, further digits of R² depend on the CPU."""


def compute_spectrum(settings: QelmSettings) -> pd.DataFrame:
    """Columns `scrambling, time, uploads, frequency, amplitude, in_target`.

    `amplitude` is the root mean square over the observables. Frequencies above LN are absent and have no row.
    """
    pauli_set = build_tutorial_set(settings.n_qubits)
    target_frequencies = {wave.frequency for wave in settings.target}
    rows = []
    for point, circuit in iterate_sweep_circuits(settings):
        power = np.mean(abs(compute_fourier_series(circuit, pauli_set).coefficients) ** 2, axis=0)
        rows += [
            {**point, "frequency": k, "amplitude": amplitude, "in_target": k in target_frequencies}
            for k, amplitude in enumerate(np.sqrt(power))
        ]
    return pd.DataFrame(rows)


def compute_feature_ranks(settings: QelmSettings) -> pd.DataFrame:
    """The sweep with three sets of observables, on the same states.

    Columns `scrambling, time, uploads, bank, observables, dimensions, rank, r2`. `dimensions` is 2LN + 1, the
    sines and cosines that the features are made of. The set `distinct` is the tutorial's with each mirror
    image exchanged for a new string, and `weight two` holds every string on one or two qubits.
    """
    task = build_tutorial_task(settings)
    pauli_sets = {name: build(settings.n_qubits) for name, build in PAULI_SETS.items()}
    rows = []
    for point, circuit in iterate_sweep_circuits(settings):
        for name, pauli_set in pauli_sets.items():
            features = compute_fourier_series(circuit, pauli_set)
            sizes = {"observables": len(pauli_set), "dimensions": 2 * circuit.rotations + 1}
            outcome = {"rank": task.fit(features).rank, "r2": task.score(features)["r2"]}
            rows.append({**point, "bank": name, **sizes, **outcome})
    return pd.DataFrame(rows)


def compute_scrambling_sweep(settings: QelmSettings) -> pd.DataFrame:
    """Test R² against the evolution time. Columns `time, uploads, bank, r2`; `bank` names the set of observables."""
    task, rows = build_tutorial_task(settings), []
    for time in SCRAMBLING_TIMES:
        point = {"time": time, "uploads": SCRAMBLING_UPLOADS}
        for name, build in PAULI_SETS.items():
            features = compute_fourier_series(settings.model_copy(update=point), build(settings.n_qubits))
            rows.append({**point, "bank": name, "r2": task.score(features)["r2"]})
    return pd.DataFrame(rows)


def compute_ridge_sweep(settings: QelmSettings) -> pd.DataFrame:
    """The sweep over uploads at each of `SWEPT_RIDGES`. Columns `scrambling, time, uploads, r2, ridge`."""
    sweeps = [
        compute_upload_sweep(settings.model_copy(update={"ridge": ridge})).assign(ridge=ridge) for ridge in SWEPT_RIDGES
    ]
    return pd.concat(sweeps, ignore_index=True).round({"r2": _STABLE_DECIMALS})


def simulate_finite_shots(settings: QelmSettings, rng: np.random.Generator) -> pd.DataFrame:
    """Test R² when both training and test features are measured, over `repeats` independent experiments.

    Columns `shots, ridge, mean, stderr, low, median, high`. `ridge` is `fixed` for the tutorial's penalty and
    `tuned` for the one with the least leave-one-out error.
    """
    task, features = build_tutorial_task(settings), build_feature_map(settings, 1)
    exact = features(task.train_x), features(task.test_x)
    draws = []
    for shots in sorted(set(settings.shots)):
        for _ in range(settings.repeats):
            train, test = (sample_shot_means(values, shots, rng) for values in exact)
            readouts = {
                "fixed": fit_readout(train, task.train_y, [task.ridge]),
                "tuned": fit_readout(train, task.train_y),
            }
            draws += [
                {"shots": shots, "ridge": ridge, **compute_scores(task.test_y, readout(test))}
                for ridge, readout in readouts.items()
            ]
    return _summarise_draws(pd.DataFrame(draws), ["shots", "ridge"], "r2")


def compare_baselines(settings: QelmSettings, rng: np.random.Generator) -> pd.DataFrame:
    """Test MSE of three feature maps of one size, with one readout, on three curves.

    Columns `task, model, features, mean, stderr, low, median, high`. Each repeat draws new label noise and a
    new hidden layer. The test targets are always free of noise.
    """
    sines = build_tutorial_task(settings)
    triangle = replace(
        sines, train_y=_evaluate_triangle_wave(sines.train_x), test_y=_evaluate_triangle_wave(sines.test_x)
    )
    feature_count = len(build_tutorial_set(settings.n_qubits))
    fixed = {"QELM": build_feature_map(settings, 1), "Fourier features": build_fourier_features(feature_count)}
    draws = []
    for _ in range(settings.repeats):
        noisy = replace(sines, train_y=rng.normal(sines.train_y, settings.label_noise))
        layers = [build_random_layer(feature_count, sines.train_x, gain, rng) for gain in GAINS]
        for name, task in (("tutorial", sines), ("noisy labels", noisy), ("triangle wave", triangle)):
            for model, features in {**fixed, "classical ELM": _select_feature_map(layers, task)}.items():
                draws.append({"task": name, "model": model, "features": feature_count, **task.score(features)})
    return _summarise_draws(pd.DataFrame(draws), ["task", "model", "features"], "mse")


def _evaluate_triangle_wave(x: Floats) -> Floats:
    """From -1 to 1, with period 2π. Its Fourier series is infinite."""
    return 2 / np.pi * np.arcsin(np.sin(x[:, 0]))


def _select_feature_map(candidates: Sequence[FeatureMap], task: Task) -> FeatureMap:
    return min(candidates, key=lambda features: task.fit(features).leave_one_out_error)


def _summarise_draws(draws: pd.DataFrame, keys: list[str], score: str) -> pd.DataFrame:
    """The mean of `score` with its standard error, and the 5th, 50th and 95th percentiles."""
    groups = draws.groupby(keys, sort=False)[score]
    quantiles = {"low": groups.quantile(0.05), "median": groups.median(), "high": groups.quantile(0.95)}
    return pd.DataFrame({"mean": groups.mean(), "stderr": groups.sem(), **quantiles}).reset_index()
