"""Detects studies whose recorded tables differ from what the current code and parameters would give.

Parameters are compared by hash. Code is compared by output: a miniature of the study runs, and digests of its columns
are compared with the stored ones. A refactoring therefore leaves a study current, and a change in any module that
alters its results makes it stale.

The tests run every miniature. The build runs only one, of the original's method, which most studies share.
"""

import hashlib
import json
from collections.abc import Iterable
from importlib import import_module
from math import isclose, nan
from types import ModuleType
from typing import Any

import numpy as np
import pandas as pd

from replication.election.summary import summarise
from replication.params import Params
from replication.studies.variants import ELECTION_KEYS, RunVariant, record_variants, shrink_params

STUDIES = (
    "archive",
    "steps",
    "effective_step",
    "real_reads",
    "transverse",
    "mitigation",
    "gap",
    "party_coding",
    "robustness",
    "nearest",
    "inferred",
    "backtest",
    "sensitivity",
    "seeds",
)


def load_study(name: str) -> ModuleType:
    return import_module(f"replication.studies.{name}")


def compute_fingerprint(name: str, params: Params) -> dict[str, Any]:
    study = load_study(name)
    fingerprint = {
        "parameters": _hash_parameters(study.KEYS, params),
        "miniature": _digest_tables(study.run_miniature(params)),
    }
    if set(ELECTION_KEYS) <= set(study.KEYS):
        fingerprint["method"] = compute_method_fingerprint(params)
    return fingerprint


def find_changed_keys(recorded: dict[str, Any], params: Params) -> list[str]:
    """Return the keys of params.yaml whose values differ from those in the `recorded` fingerprint."""
    hashes = recorded["parameters"]
    return [key for key, current_hash in _hash_parameters(hashes, params).items() if hashes[key] != current_hash]


def find_changed_values(recorded: dict[str, float], current: dict[str, float]) -> list[str]:
    """Return the digests that differ by more than rounding, or that only one mapping has."""
    return [
        key
        for key in recorded | current
        if not isclose(recorded.get(key, nan), current.get(key, nan), rel_tol=1e-4, abs_tol=1e-7)
    ]


def compute_method_fingerprint(params: Params) -> dict[str, float]:
    """Digest a miniature of the original's method on both samplers, from margins to the forecast and Table 2."""
    variants = {name: RunVariant.from_params(shrink_params(params), name) for name in ("gibbs", "emulator")}
    tables = {}
    for name, recording in record_variants(variants, None).items():
        summary = summarise(recording, params.scoring)
        tables[f"{name}.forecast"] = summary.forecast[["probability"]]
        tables[f"{name}.training"] = summary.training[["error"]]
        tables[f"{name}.states"] = summary.states[["correlation"]]
    return _digest_tables(tables)


def _hash_parameters(keys: Iterable[str], params: Params) -> dict[str, str]:
    hashes = {}
    for key in keys:
        section, _, entry = key.partition(".")
        values = params.model_dump(mode="json", include={section}, exclude_unset=True)[section]
        text = json.dumps(values.get(entry) if entry else values, sort_keys=True)
        hashes[key] = hashlib.sha256(text.encode()).hexdigest()[:16]
    return hashes


def _digest_tables(tables: dict[str, pd.DataFrame]) -> dict[str, float]:
    """Return one digest for each column."""
    return {
        f"{table_name}.{name}": _digest_column(table[name]) for table_name, table in tables.items() for name in table
    }


def _digest_column(column: pd.Series) -> float:
    """Return a position-weighted mean, which depends on row order. Text is replaced by its factor codes."""
    values = column.to_numpy(float) if pd.api.types.is_numeric_dtype(column) else pd.factorize(column)[0]
    mean = np.average(np.nan_to_num(values, nan=-1), weights=np.linspace(1, 2, len(values)))
    return float(f"{round(mean, 8):.6g}")
