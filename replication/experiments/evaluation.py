"""Evaluation of experiments under several parameter sets: from plans through recordings to scored claims."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Protocol

import pandas as pd

from replication.boltzmann.chain_study import compute_chain_scores
from replication.boltzmann.recording import Recording
from replication.election.summary import summarise
from replication.experiments.scoring import score_chains, score_election_run, score_qelm
from replication.experiments.store import SAMPLED, RecordingRequest, RecordingStore, SourcedRecording, build_requests
from replication.params import ROLES, Params, validate_choice
from replication.runtime.parallel import run_jobs


@dataclass(frozen=True, eq=False)
class Evaluation:
    """The results of one experiment.

    Attributes
    ----------
    claims
        Its rows of the scorecard.
    summary
        A `RunSummary` for an election run, the scores by cell and target for the chain study, and a mapping of
        tables for the QELM.
    origin
        The sampler, and whether it is quantum hardware.
    recording_paths
        Its recordings in the store's directory.
    sampled_paths
        Those of `recording_paths` that were sampled rather than reused.
    """

    claims: pd.DataFrame
    summary: Any
    origin: str
    recording_paths: tuple[Path, ...] = ()
    sampled_paths: tuple[Path, ...] = ()


class Experiment(Protocol):
    """An election run, the chain study or the QELM, bound to one parameter set."""

    def get_settings(self) -> object:
        """Return a value that is equal for two parameter sets whose differences this experiment does not read."""

    def build_requests(self) -> list[RecordingRequest]:
        """Return the plans whose recordings `evaluate_recordings` takes."""

    def evaluate_recordings(self, recordings: Sequence[Recording]) -> Evaluation:
        """Summarise and score the `recordings`."""


@dataclass(frozen=True, eq=False)
class _ElectionExperiment:
    params: Params
    name: str

    def get_settings(self) -> object:
        params, run = self.params, self.params.runs[self.name]
        inputs = (run.source, None if run.source == "fivethirtyeight" else params.polls, run.targets)
        training = (params.resolve_used_settings(run), params.samplers[run.sampler], params.get_steps(run), params.seed)
        return inputs, training, params.resolve_scoring_settings(run), run.calibrated

    def build_requests(self) -> list[RecordingRequest]:
        return build_requests(self.params, self.name)

    def evaluate_recordings(self, recordings: Sequence[Recording]) -> Evaluation:
        run = self.params.runs[self.name]
        summary = summarise(recordings[0], self.params.resolve_scoring_settings(run))
        return Evaluation(
            score_election_run(summary, self.name, calibrated=run.calibrated), summary, recordings[0].origin
        )


@dataclass(frozen=True, eq=False)
class _ChainExperiment:
    params: Params

    def get_settings(self) -> object:
        return self.params.chains, self.params.samplers[self.params.chains.sampler], self.params.seed

    def build_requests(self) -> list[RecordingRequest]:
        return build_requests(self.params, "chains")

    def evaluate_recordings(self, recordings: Sequence[Recording]) -> Evaluation:
        scores = compute_chain_scores(recordings)
        return Evaluation(score_chains(scores, recordings[0].sampler), scores, recordings[0].origin)


@dataclass(frozen=True, eq=False)
class _QelmExperiment:
    params: Params

    def get_settings(self) -> object:
        return self.params.qelm

    def build_requests(self) -> list[RecordingRequest]:
        return []

    def evaluate_recordings(self, recordings: Sequence[Recording]) -> Evaluation:
        from replication.tutorial.run import compute_claim_tables  # slow to import, and other experiments do not use it

        tables = compute_claim_tables(self.params.qelm)
        return Evaluation(score_qelm(tables), tables, "simulated statevectors (no quantum hardware)")


def list_experiments(params: Params) -> list[str]:
    """Return every name that `get_experiment` accepts: the roles, "chains", "qelm", and the runs."""
    return list(dict.fromkeys([*ROLES, "chains", "qelm", *params.runs]))


def get_experiment(params: Params, name: str) -> Experiment:
    """Return the experiment `name`, one of `list_experiments(params)`."""
    validate_choice("`run`", name, list_experiments(params))
    if name in params.runs or name in ROLES:
        return _ElectionExperiment(params, name if name in params.runs else getattr(params, name))
    return _ChainExperiment(params) if name == "chains" else _QelmExperiment(params)


def evaluate_variants[Key: Hashable](
    variants: Mapping[Key, Params], run: str, *, label: str | None = None, store: RecordingStore | None = None
) -> dict[Key, Evaluation]:
    """Evaluate one experiment under each parameter set, on all cores or on the Dask cluster.

    Parameters
    ----------
    variants
        Parameter sets, such as the results of `Params.changed`, under any keys.
    run
        A name under `runs:`, a role such as "headline", "chains" or "qelm".
    label
        The title of a progress bar on standard error. By default none is shown.
    store
        Where recordings are reused from and saved. By default every distinct plan is sampled once, and not saved.

    Returns
    -------
    dict
        The evaluations, with the keys and the order of `variants`.
    """
    experiments = {key: get_experiment(params, run) for key, params in variants.items()}
    requests = {key: experiment.build_requests() for key, experiment in experiments.items()}
    variant_keys = {request: key for key in requests for request in requests[key]}
    if not variant_keys:
        return dict(zip(variants, run_jobs(_evaluate_unsampled, list(experiments.values()), label), strict=True))

    # A variant is evaluated as soon as its recordings are complete, so that they can be freed.
    evaluations: dict[Key, Evaluation] = {}
    pending: dict[RecordingRequest, SourcedRecording] = {}
    for request, found in (store or RecordingStore()).iterate_recordings(list(variant_keys), label):
        key, pending[request] = variant_keys[request], found
        if all(request in pending for request in requests[key]):
            results = [pending.pop(request) for request in requests[key]]
            evaluations[key] = replace(
                experiments[key].evaluate_recordings([result.recording for result in results]),
                recording_paths=tuple(result.path for result in results if result.path),
                sampled_paths=tuple(result.path for result in results if result.path and result.provenance == SAMPLED),
            )
    return {key: evaluations[key] for key in variants}


def _evaluate_unsampled(experiment: Experiment) -> Evaluation:
    return experiment.evaluate_recordings([])
