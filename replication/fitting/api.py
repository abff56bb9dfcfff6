"""`fit`, which accepts any supported input."""

from collections.abc import Mapping
from os import PathLike
from typing import Any, Literal

import dimod
import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from replication.fitting.fitter import fit_target
from replication.fitting.inputs.reading import read_observations
from replication.fitting.options import FitOptions, Method, ProgressCallback
from replication.fitting.result import FitResult
from replication.fitting.target import Target
from replication.runtime.errors import InputError


def fit(
    target: Target | pd.DataFrame | ArrayLike | str | PathLike[str],
    *,
    method: Method = "likelihood",
    l1_penalty: float | Literal["auto"] | None = None,
    hidden: int = 0,
    tolerance: float = 0.01,
    sweeps: int | None = None,
    sampler: dimod.Sampler | None = None,
    sampler_options: Mapping[str, Any] | None = None,
    held_out: bool = True,
    seed: int | None = None,
    progress: ProgressCallback = lambda stage_name, completed_fraction: None,
) -> FitResult:
    """Fit a Boltzmann machine, p(s) ∝ exp(Σ_i b_i s_i + Σ_{i<j} W_ij s_i s_j), to binary observations or moments.

    Parameters
    ----------
    target : DataFrame, path, array_like of shape (row, unit), or Target
        A DataFrame or a path goes through `read_observations`, and an array through `Target.from_observations`.
    method : {"likelihood", "pseudolikelihood"}
        The likelihood matches the moments in equilibrium, for up to 200 units. The pseudo-likelihood needs no samples
        and takes 2,000 units, but does not match moments.
    l1_penalty : float from 0 to 1, or "auto", optional
        Selects a sparse network, on the scale of a correlation. `"auto"` minimises the extended BIC. `method` then
        refits the selected edges, so the likelihood matches only their moments and the means.
    hidden : int
        The number of hidden units, up to 64.
    tolerance : float
        The largest error allowed in a moment, from 0.001 to 0.1.
    sweeps : int, optional
        Train by sampling even if the states could be enumerated, with this many sweeps between samples.
    sampler : dimod.Sampler, optional
        Train and verify with this sampler's reads. A structured sampler is embedded automatically.
    sampler_options : mapping, optional
        Keyword arguments for `sampler.sample`.
    held_out : bool
        Whether to fit a second machine for `FitResult.held_out`.
    seed : int, optional
    progress : callable, optional
        Callback `(stage_name, completed_fraction)`.

    Returns
    -------
    FitResult
        An unconverged fit is returned too, so check `converged`.

    Examples
    --------
    >>> rows = [[0, 0], [0, 1], [1, 0], [1, 1]]
    >>> result = fit(pd.DataFrame(rows, columns=["a", "b"]).assign(count=[400, 100, 100, 400]), seed=0)
    >>> result.converged, result.couplings.loc[1, ["weight", "weight_stderr"]].astype(float).round(2).tolist()
    (True, [2.76, 0.16])
    """
    options = FitOptions(method, l1_penalty, hidden, tolerance, sweeps, sampler, sampler_options or {})
    try:
        rng = np.random.default_rng(seed)
    except TypeError, ValueError:
        raise InputError(f"`seed`: expected a non-negative integer, got {seed!r}") from None
    if isinstance(target, str | PathLike | pd.DataFrame):
        target = read_observations(target)
    elif not isinstance(target, Target):
        target = Target.from_observations(target)
    return fit_target(target, options, rng, progress, held_out=held_out)
