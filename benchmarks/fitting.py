"""`fit` against scikit-learn's logistic regressions, and against an earlier release.

`python -m benchmarks.fitting [SEED]` prints the accuracy of the default fit instead of timings. It takes minutes.
"""

import sys
import time
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd

from benchmarks.support.baseline import BASELINE_COMMIT, run_at_baseline
from benchmarks.support.couplings import (
    fit_logistic_regressions,
    make_lattice,
    make_spiking_network,
    make_spin_glass,
    sample_observations,
)
from benchmarks.support.timing import measure_best_times
from replication import fit

_ROW_COUNT = 20_000
_TIMED_REGRESSIONS = 3
"""scikit-learn's time is extrapolated from this many units' regressions."""
_BASELINE_SCRIPT = """
import json, sys, time, types
import numpy as np
sys.modules["chardet"] = types.ModuleType("chardet")  # no longer installed, and used only to read files
from replication.fitting import Target, fit

tables, seconds = [np.load(path) for path in sys.argv[1:]], []
fit(Target.from_observations(tables[0][:, :22]), tolerance=0.1, held_out=False, seed=0)
for rows in tables:
    start = time.process_time()
    fit(Target.from_observations(rows), seed=0)
    seconds.append(time.process_time() - start)
print(json.dumps(seconds))
"""

type Timing = tuple[str, float, str, float]


def run_benchmark() -> pd.DataFrame:
    rng = np.random.default_rng(0)
    rows = [*_time_pseudolikelihood(rng), *_time_default_fit(rng)]
    table = pd.DataFrame(rows, columns=["case", "ours_seconds", "peer", "peer_seconds"])
    return table.assign(ratio=table["peer_seconds"] / table["ours_seconds"])


def _time_pseudolikelihood(rng: np.random.Generator) -> Iterator[Timing]:
    """The peer is scikit-learn's best case: the faster of two solvers, on ±1 features in float32."""
    solvers = "lbfgs", "newton-cholesky"
    for unit_count in (50, 200, 500):
        rows = sample_observations(make_spin_glass(unit_count, 0.6, rng), _ROW_COUNT, rng, sweeps=15)
        spins = 2 * rows.astype(np.float32) - 1
        regress = partial(fit_logistic_regressions, spins, regression_count=_TIMED_REGRESSIONS)
        seconds, *peer_seconds = measure_best_times(
            partial(fit, rows, method="pseudolikelihood"),
            *(partial(regress, solver=solver) for solver in solvers),
            rounds=1,
        )
        peer = f"scikit-learn {solvers[np.argmin(peer_seconds)]}, a regression for each unit"
        case = f"pseudo-likelihood, {unit_count} units, {_ROW_COUNT:,} rows"
        yield case, seconds, peer, min(peer_seconds) * unit_count / _TIMED_REGRESSIONS


def _time_default_fit(rng: np.random.Generator) -> Iterator[Timing]:
    models = {"6 × 6 lattice": make_lattice(6, 0.45), "spin glass of 100 units": make_spin_glass(100, 0.8, rng)}
    tables = [sample_observations(parameters, _ROW_COUNT, rng) for parameters in models.values()]
    with TemporaryDirectory() as directory:
        paths = [str(Path(directory, f"{index}.npy")) for index in range(len(tables))]
        for path, rows in zip(paths, tables, strict=True):
            np.save(path, rows)
        baseline_seconds = run_at_baseline(_BASELINE_SCRIPT, *paths)
    fit(tables[0][:, :22], tolerance=0.1, held_out=False, seed=0)  # compiles the kernels
    for name, rows, peer_seconds in zip(models, tables, baseline_seconds, strict=True):
        start = time.process_time()
        if not fit(rows, seed=0).converged:
            raise RuntimeError(f"the fit of the {name} did not converge")
        case = f"default fit, {name}, {_ROW_COUNT:,} rows"
        yield case, time.process_time() - start, f"commit {BASELINE_COMMIT}", peer_seconds


def measure_accuracy(seed: int) -> pd.DataFrame:
    """The RMS error of the weights, its ratio to scikit-learn's, and the coverage of the 95% intervals.

    The peer is the more accurate of the default regression (alpha = 1) and a nearly unpenalised one (alpha = 10⁻⁴).
    """
    rng, results = np.random.default_rng(seed), []
    models = {
        "7 × 7 lattice, J = 0.6": make_lattice(7, 0.6),
        "spin glass, 26 units, β = 1.3": make_spin_glass(26, 1.3, rng),
        "40 units, each on 2% of the time": make_spiking_network(40, 0.02, rng),
    }
    for name, parameters in models.items():
        observations = sample_observations(parameters, 10**6, rng)
        upper = np.triu_indices(len(parameters), 1)
        for row_count in (10**3, 10**4, 10**5, 10**6):
            result = fit(observations[:row_count], held_out=False, seed=seed)
            states, counts = result.target.samples.states, np.rint(row_count * result.target.samples.weights)
            peers = (
                fit_logistic_regressions(states, counts, alpha=alpha, solver="newton-cholesky", tol=1e-6)
                for alpha in (1, 1e-4)
            )
            errors = [(estimate - parameters)[upper] for estimate in (result.machine.weights, *peers)]
            error, *peer_errors = np.sqrt(np.square(errors).mean(axis=1))
            stderr = result.couplings.query("i != j")["weight_stderr"]
            coverage = (np.abs(errors[0]) < 1.96 * stderr).mean()
            results.append((name, row_count, result.converged, error, error / min(peer_errors), coverage))
    return pd.DataFrame(results, columns=["model", "rows", "converged", "error", "ratio", "coverage"])


if __name__ == "__main__":
    print(measure_accuracy(int(sys.argv[1]) if sys.argv[1:] else 0).to_markdown(index=False, floatfmt=".3f"))
