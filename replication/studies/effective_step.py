"""Whether Table 1's effect of chain length is the instability of gradient ascent at too large a step × β.

A sampler at inverse temperature β multiplies every update by β. Linearized at the trained weights, an iteration
multiplies the parameter error by I - step × β × C, where C is the covariance matrix of the moments. Training is
therefore stable only while step × β × λ < 2, where λ is the largest eigenvalue of C.

The study trains the same targets on emulated annealers and on an exact sampler that has no chains, and compares the
two at equal step × β.
"""

from dataclasses import dataclass
from functools import partial
from itertools import product

import numpy as np
import pandas as pd
from scipy.special import softmax

from replication.boltzmann.chain_study import (
    PILOT_STEP,
    STABLE_EFFECTIVE_STEP,
    ChainSettings,
    build_chain_plans,
    compute_chain_scores,
    draw_chain_targets,
)
from replication.boltzmann.feasibility import least_rmse
from replication.boltzmann.model import BoltzmannMachine
from replication.boltzmann.moments import flatten, get_pair_indices, unflatten
from replication.boltzmann.plan import Plan
from replication.boltzmann.runner import run_plan
from replication.boltzmann.temperature import estimate_effective_beta, measure_pilot_beta
from replication.claims.published import CHAIN_RMSE
from replication.params import Params
from replication.runtime.errors import InputError
from replication.runtime.parallel import run_jobs
from replication.sampling.backends import open_backend
from replication.sampling.equilibrium.enumeration import enumerate_states
from replication.sampling.logical import LogicalSampler
from replication.sampling.settings import EmulatorSettings, SamplerSettings
from replication.studies.peers import build_ocean_samplers, select_portable_rows

KEYS = ("seed", "samplers.quench", "chains.iterations", "chains.kept_iterations", "chains.initial_deviation")
ORIGIN = "Random targets on annealer emulators, Ocean's simulators and an exact sampler (no quantum hardware)."

_STEPS = (0.25, 1.0, 2.0, 4.0, 8.0, 16.0)
_EXACT_EFFECTIVE_STEPS = 2.0 ** np.arange(-7, 7.1, 0.5)
_SATURATED_EFFECTIVE_STEP = 1000.0
_PUBLISHED_SIZES = (5, 9)
_PILOT_READS, _RESPONSE_READS = 1000, 4000
_PERTURBATION = 0.3
"""β × the length of the parameter perturbation whose response is measured."""
_BETA_COLUMNS = {"none": None, "pilot": "pilot_beta", "likelihood": "likelihood_beta", "response": "beta"}
_KEY_COLUMNS = ["device", "nodes", "multiple"]


@dataclass(frozen=True)
class _Configuration:
    """One device, size and chain multiple."""

    device: str
    sampler: SamplerSettings
    nodes: int
    multiple: int

    @property
    def key(self) -> dict[str, object]:
        return {column: getattr(self, column) for column in _KEY_COLUMNS}

    def build_plan(self, settings: ChainSettings, seed: int, **overrides: object) -> Plan:
        cell = {"nodes": (self.nodes,), "multiples": (self.multiple,)}
        [plan] = build_chain_plans(settings.model_copy(update=cell | overrides), self.sampler, seed).values()
        return plan


def run_study(params: Params) -> dict[str, pd.DataFrame]:
    settings = params.chains.model_copy(update={"targets": 8, "reads": 256, "rule": "plain"})
    return _run_study(params, settings, _build_configurations(params), _STEPS, single_target_count=300)


def run_miniature(params: Params) -> dict[str, pd.DataFrame]:
    sizes = {"targets": 2, "reads": 32, "rule": "plain", "iterations": 4, "kept_iterations": 2}
    configurations = _build_configurations(params)[:1]
    tables = _run_study(params, params.chains.model_copy(update=sizes), configurations, (1.0, 8.0), 2)
    return tables | {"peers": select_portable_rows(tables["peers"])}


def _run_study(
    params: Params,
    settings: ChainSettings,
    configurations: list[_Configuration],
    steps: tuple[float, ...],
    single_target_count: int,
) -> dict[str, pd.DataFrame]:
    measure = partial(_measure_configuration, settings=settings, steps=steps, seed=params.seed)
    results = run_jobs(measure, configurations, "Effective step", processes=len(configurations) > 1)
    betas = pd.DataFrame([beta_row for beta_row, _ in results])
    exact = pd.concat([_tabulate_exact_curve(nodes, settings, params.seed) for nodes in betas["nodes"].unique()])
    cells = pd.concat([rows for _, rows in results]).merge(betas[[*_KEY_COLUMNS, "beta"]])
    cells["effective_step"] = cells["step"] * cells["beta"]
    cells["exact_rmse"] = _interpolate_exact_rmse(exact, cells["nodes"], cells["effective_step"])
    targets = _tabulate_single_targets(settings, single_target_count, params.seed)
    peer_configurations = [cell for cell in configurations if cell.device == "quench" and cell.nodes == 5]
    return {
        "cells": cells,
        "betas": betas,
        "exact": exact,
        "collapse": _score_collapse(cells, betas, exact),
        "targets": targets,
        "published": _rank_published_cells(targets),
        "peers": _measure_peer_betas(peer_configurations, settings, params.seed),
    }


def _build_configurations(params: Params) -> list[_Configuration]:
    """Return Table 1's emulator at every size, a colder one, and two at the β of Advantage and Advantage2 qubits."""
    quench = params.samplers.get("quench")
    if not isinstance(quench, EmulatorSettings):
        raise InputError("samplers.quench: the study effective_step requires a sampler of kind emulator")
    build_device = partial(EmulatorSettings, beta_start=0.1)
    grids = [
        ("quench", quench, range(5, 10), (1, 2, 3)),
        ("cold", build_device(sweeps=100, beta_end=64), _PUBLISHED_SIZES, (1, 2, 3)),
        ("pegasus", build_device(topology="pegasus", size=4, sweeps=20, beta_end=5), _PUBLISHED_SIZES, (1, 2)),
        ("zephyr", build_device(topology="zephyr", size=3, sweeps=20, beta_end=9), _PUBLISHED_SIZES, (1, 2)),
    ]
    return [
        _Configuration(device, sampler, nodes, multiple)
        for device, sampler, sizes, multiples in grids
        for nodes, multiple in product(sizes, multiples)
    ]


def _measure_configuration(
    configuration: _Configuration, settings: ChainSettings, steps: tuple[float, ...], seed: int
) -> tuple[dict[str, object], pd.DataFrame]:
    """Return the configuration's row of the table `betas`, and its rows of `cells`."""
    backend = open_backend(configuration.sampler, configuration.nodes, configuration.multiple)
    sampler, rng = backend.make(0), np.random.default_rng([seed, configuration.nodes, configuration.multiple])
    pilot = measure_pilot_beta(configuration.build_plan(settings, seed, step=PILOT_STEP, reads=_PILOT_READS), sampler)
    scaled_step = pilot.choose_step(STABLE_EFFECTIVE_STEP)
    scaled = run_plan(configuration.build_plan(settings, seed, step=scaled_step))
    scaled_scores = compute_chain_scores([scaled])

    machines = [scaled.get_machine(network) for network in range(settings.targets)]
    problems = [machine.to_ising() for machine in machines]
    likelihood = estimate_effective_beta((problem, sampler.draw(problem, 1000, rng).spins) for problem in problems)
    responses = [measure_response_beta(machine, sampler, _PERTURBATION * scaled_step, rng) for machine in machines]
    chain_lengths = np.array([len(chain) for chain in backend.chains or ()])
    beta_row = configuration.key | {
        "length": chain_lengths.mean(),
        "single_qubit_chains": (chain_lengths == 1).sum(),
        "beta": np.mean(responses),
        "beta_stderr": pd.Series(responses).sem(),
        "likelihood_beta": likelihood.beta,
        "pilot_beta": pilot.beta,
        "scaled_step": scaled_step,
        "scaled_rmse": scaled_scores["rmse"].mean(),
        "least_rmse": scaled_scores["least_rmse"].mean(),
    }

    rows = []
    for step in steps:
        recording = run_plan(configuration.build_plan(settings, seed, step=step))
        rmse = compute_chain_scores([recording])["rmse"]
        statistics = {"rmse": rmse.mean(), "stderr": rmse.sem(), "clipped": recording.history[:, 2].mean()}
        rows.append(configuration.key | {"step": step} | statistics)
    return beta_row, pd.DataFrame(rows)


def measure_response_beta(
    machine: BoltzmannMachine, sampler: LogicalSampler, distance: float, rng: np.random.Generator
) -> float:
    """Return the derivative of the moments along their leading eigenvector, divided by its eigenvalue λ.

    This equals β for a Boltzmann sampler, and is the factor in the stability condition for any other. The derivative
    is a central difference over ±`distance`.
    """

    def sample_features(parameters: np.ndarray) -> np.ndarray:
        problem = BoltzmannMachine(machine.units, parameters).to_ising()
        return _compute_features(sampler.draw(problem, _RESPONSE_READS, rng).spins > 0)

    eigenvalues, eigenvectors = np.linalg.eigh(np.cov(sample_features(machine.parameters), rowvar=False))
    direction = eigenvectors[:, -1] * np.sign(eigenvectors[:, -1].sum())  # LAPACK's choice of sign is arbitrary.
    upper, lower = (
        sample_features(machine.parameters + offset * unflatten(direction)).mean(axis=0)
        for offset in (distance, -distance)
    )
    return float(direction @ (upper - lower) / (2 * distance * eigenvalues[-1]))


def _compute_features(bits: np.ndarray) -> np.ndarray:
    """Convert (unit, state) bits to the (state, moment) products s_i s_j with i ≤ j."""
    heads, tails = get_pair_indices(len(bits), diagonal=True)
    return (bits[heads] * bits[tails]).T.astype(float)


def train_exactly(
    targets: np.ndarray, effective_step: float, settings: ChainSettings, seed: int
) -> tuple[np.ndarray, np.ndarray]:
    """Train all `targets` (target, unit, unit) at once by the plain rule, on exact samples at β = 1.

    Returns
    -------
    rmse : ndarray, shape (target,)
        Error over the kept iterations.
    probabilities : ndarray, shape (target, state)
        Distribution of the last iteration.
    """
    rng = np.random.default_rng([seed, targets.shape[1]])
    features, target_moments = _compute_features(enumerate_states(targets.shape[1])), flatten(targets)
    parameters = rng.normal(0, settings.initial_deviation, target_moments.shape)
    squared_errors = []
    for _ in range(settings.iterations):
        probabilities = softmax(parameters @ features.T, axis=1)
        # Inverse-CDF sampling, unlike Generator.multinomial, is insensitive to the last bits of the probabilities.
        uniforms = np.sort(rng.random((len(targets), settings.reads)))
        cumulative_counts = np.array([*map(np.searchsorted, uniforms, probabilities.cumsum(axis=1), strict=True)])
        errors = target_moments - np.diff(cumulative_counts, prepend=0) @ features / settings.reads
        parameters += effective_step * errors
        squared_errors.append(np.square(errors).mean(axis=1))
    return np.sqrt(np.mean(squared_errors[-settings.kept_iterations :], axis=0)), probabilities


def _tabulate_exact_curve(nodes: int, settings: ChainSettings, seed: int) -> pd.DataFrame:
    """Return the exact sampler's mean RMSE by step × β on the emulators' targets, with their mean eigenvalue λ."""
    targets = draw_chain_targets(nodes, settings.targets, seed)
    features = _compute_features(enumerate_states(nodes))
    _, distributions = train_exactly(targets, STABLE_EFFECTIVE_STEP / 2, settings, seed)
    covariances = [np.cov(features, rowvar=False, aweights=weights, ddof=0) for weights in distributions]
    eigenvalue = np.linalg.eigvalsh(covariances)[:, -1].mean()
    rmse = [train_exactly(targets, step, settings, seed)[0].mean() for step in _EXACT_EFFECTIVE_STEPS]
    columns = {"nodes": nodes, "effective_step": _EXACT_EFFECTIVE_STEPS, "rmse": rmse}
    return pd.DataFrame(columns | {"eigenvalue": eigenvalue, "threshold": 2 / eigenvalue})


def _interpolate_exact_rmse(exact: pd.DataFrame, sizes: pd.Series, effective_steps: pd.Series) -> np.ndarray:
    curves = {nodes: (np.log(curve["effective_step"]), curve["rmse"]) for nodes, curve in exact.groupby("nodes")}
    log_steps = np.log(effective_steps.clip(lower=_EXACT_EFFECTIVE_STEPS[0]))
    return np.array([np.interp(log_step, *curves[nodes]) for nodes, log_step in zip(sizes, log_steps, strict=True)])


def _score_collapse(cells: pd.DataFrame, betas: pd.DataFrame, exact: pd.DataFrame) -> pd.DataFrame:
    """Compare the cells with the exact curve, for each measure of β. No parameter is fitted; "none" sets β = 1."""
    cells, rows = cells.merge(betas), []
    for measure, column in _BETA_COLUMNS.items():
        effective_steps = cells["step"] * (cells[column] if column else 1)
        residuals = cells["rmse"] - _interpolate_exact_rmse(exact, cells["nodes"], effective_steps)
        rows.append(
            {
                "beta_measure": measure,
                "cells": len(cells),
                "rms_residual": np.sqrt(np.square(residuals).mean()),
                "r2": 1 - np.square(residuals).mean() / cells["rmse"].var(ddof=0),
                "within_0.03": (residuals.abs() <= 0.03).sum(),
            }
        )
    return pd.DataFrame(rows)


def _tabulate_single_targets(settings: ChainSettings, target_count: int, seed: int) -> pd.DataFrame:
    """Return each target's minimum RMSE, and its exact-sampler RMSE at a stable and at a saturating step × β."""
    settings, tables = settings.model_copy(update={"reads": 1000}), []
    for nodes in _PUBLISHED_SIZES:
        targets = draw_chain_targets(nodes, target_count, seed)
        columns = {
            "nodes": nodes,
            "least": [least_rmse(target) for target in targets],
            "stable": train_exactly(targets, STABLE_EFFECTIVE_STEP, settings, seed)[0],
            "saturated": train_exactly(targets, _SATURATED_EFFECTIVE_STEP, settings, seed)[0],
        }
        tables.append(pd.DataFrame(columns))
    return pd.concat(tables)


def _rank_published_cells(targets: pd.DataFrame) -> pd.DataFrame:
    """Return, for each cell of Table 1, the percentage of single targets whose RMSE is below the published one."""
    rows = []
    for (nodes, multiple), (published, _) in CHAIN_RMSE.items():
        is_below = targets[targets["nodes"] == nodes].drop(columns="nodes") < published
        percentiles = (100 * is_below.mean()).add_suffix("_percentile").to_dict()
        rows.append({"nodes": nodes, "multiple": multiple, "published": published} | percentiles)
    return pd.DataFrame(rows)


def _measure_peer_betas(configurations: list[_Configuration], settings: ChainSettings, seed: int) -> pd.DataFrame:
    """Return the pilot's β on the emulator and on Ocean's simulators with the same schedule and embeddings."""
    rows = []
    for configuration in configurations:
        emulator, nodes, multiple = configuration.sampler, configuration.nodes, configuration.multiple
        assert isinstance(emulator, EmulatorSettings)
        plan = configuration.build_plan(settings, seed, step=PILOT_STEP)
        for name, sampler in ({"emulator": emulator} | build_ocean_samplers(emulator)).items():
            estimate = measure_pilot_beta(plan, open_backend(sampler, nodes, multiple).make(0))
            rows.append({"sampler": name, "nodes": nodes, "multiple": multiple} | estimate._asdict())
    return pd.DataFrame(rows)
