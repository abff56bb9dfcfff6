"""The chain study's step on a remote sampler."""

import re
from pathlib import Path

import dimod
import numpy as np
import pytest
from scipy.special import softmax

from replication.boltzmann.cache import load_matching_recording
from replication.boltzmann.chain_study import ChainSettings, build_chain_plans, compute_chain_scores
from replication.boltzmann.recording import Recording
from replication.hardware.collection import collect_plans
from replication.runtime.errors import InputError, ServiceError
from replication.sampling.settings import DimodSettings, QpuSettings

SETTINGS = ChainSettings(
    sampler="qpu",
    nodes=(5,),
    multiples=(1, 2),
    targets=2,
    iterations=80,
    kept_iterations=10,
    reads=500,
    rule="plain",
    step=8.0,
    initial_deviation=0.01,
)


class ExactSampler(dimod.Sampler):
    """Samples the Boltzmann distribution at `beta` by enumeration."""

    parameters = {"num_reads": [], "seed": []}  # noqa: RUF012
    properties = {}  # noqa: RUF012

    def __init__(self, beta):
        self.beta = beta

    def sample(self, bqm, num_reads, seed):
        states = dimod.ExactSolver().sample(bqm)
        probabilities = softmax(-self.beta * states.record.energy)
        indices = np.random.default_rng(seed).choice(len(states), num_reads, p=probabilities)
        return dimod.SampleSet(states.record[indices], states.variables, {}, bqm.vartype)


def build_plan(sampler, **overrides):
    return build_chain_plans(SETTINGS.model_copy(update=overrides), sampler, 1)["chains-5x1"]


def build_exact_settings(beta):
    """Return a remote sampler whose reads are Boltzmann distributed at a known `beta`."""
    return DimodSettings(path=f"{__name__}.ExactSampler", arguments={"beta": beta})


@pytest.mark.parametrize(
    "sampler", [QpuSettings(), DimodSettings(path="dwave.system.DWaveSampler")], ids=["qpu", "path"]
)
def test_remote_sampler_uses_qpu_step(sampler):
    assert build_plan(sampler).protocol.steps.coupling == 0.5
    assert build_plan(sampler, qpu_step=0.2).protocol.steps.coupling == 0.2


@pytest.mark.parametrize("beta", [0.3, 9.0])
def test_pilot_measures_beta_and_its_step_trains(beta, capsys):
    plan = build_plan(build_exact_settings(beta), qpu_step="pilot")
    collect_plans({"cell": plan}, 5, pilot=True)
    measured, stderr = map(float, re.search(r"effective β = (\S+) ± (\S+)\.\n", capsys.readouterr().out).groups())
    assert abs(measured - beta) < 4 * stderr < 0.3 * beta

    collect_plans({"cell": plan}, 5)
    recording = load_matching_recording(plan, Path("data/collected/cell.npz"))
    scores = compute_chain_scores([recording])
    assert 0.7 < recording.plan.protocol.steps.coupling * beta < 1.05
    assert (scores["rmse"] - scores["least_rmse"]).mean() < 0.02


def test_fixed_step_is_unstable_at_advantage2_temperature():
    collect_plans({"cell": build_plan(build_exact_settings(9.0), qpu_step=0.5)}, 5)
    scores = compute_chain_scores([Recording.load("data/collected/cell.npz")])
    assert (scores["rmse"] - scores["least_rmse"]).mean() > 0.05


def test_run_requires_pilot_with_same_parameters(service):
    plan = build_plan(QpuSettings(), qpu_step="pilot", iterations=10)
    collect_plans({"cell": plan}, 5, pilot=True)
    service.problems.clear()
    changed = plan.update_protocol(sampler=QpuSettings(options={"annealing_time": 100}))
    with pytest.raises(InputError, match="no measurement of β with these parameters"):
        collect_plans({"cell": changed}, 5)
    assert not service.problems


def test_resumed_run_keeps_its_step_without_pilot(service):
    plan = build_plan(QpuSettings(), qpu_step="pilot", iterations=10)
    collect_plans({"cell": plan}, 5, pilot=True)
    context = Recording.load(pilot_path := Path("data/collected/pilots/cell.npz")).plan.context
    service.quota = 15
    with pytest.raises(ServiceError):
        collect_plans({"cell": plan}, 5)
    pilot_path.unlink()
    service.quota = None
    collect_plans({"cell": plan}, 5)

    step = Recording.load("data/collected/cell.npz").plan.protocol.steps.coupling
    assert step == pytest.approx(1 / (context["beta"] + 2 * context["stderr"]), rel=0.005)
    assert len(service.problems) == 10 + 2 * 10
