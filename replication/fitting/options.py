"""The options of a fit, and their validation against a target."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from numbers import Integral, Real
from typing import Any, Literal

import dimod

from replication.fitting.external import validate_sampler
from replication.fitting.target import Target
from replication.runtime.errors import InputError

type Method = Literal["likelihood", "pseudolikelihood"]
type ProgressCallback = Callable[[str, float], None]
"""Callback `(stage_name, completed_fraction)`."""

MIN_TOLERANCE, MAX_TOLERANCE = 0.001, 0.1
"""A sampled fit needs reads in proportion to 1 / tolerance²."""
MAX_SWEEPS = 100_000
MAX_HIDDEN = 64
MAX_LIKELIHOOD_UNITS = 200


@dataclass(frozen=True)
class FitOptions:
    """`replication.fit` documents the fields."""

    method: Method = "likelihood"
    l1_penalty: float | Literal["auto"] | None = None
    hidden: int = 0
    tolerance: float = 0.01
    sweeps: int | None = None
    sampler: dimod.Sampler | None = None
    sampler_options: Mapping[str, Any] = field(default_factory=dict)

    def __post_init__(self) -> None:
        if self.method not in ("likelihood", "pseudolikelihood"):
            raise InputError(f"`method`: expected likelihood or pseudolikelihood, got {self.method!r}")
        if self.l1_penalty not in (None, "auto") and not _is_in_range(self.l1_penalty, Real, 0, 1):
            raise InputError(f"`l1_penalty`: expected auto or a number from 0 to 1, got {self.l1_penalty!r}")
        if not _is_in_range(self.tolerance, Real, MIN_TOLERANCE, MAX_TOLERANCE):
            expected = f"a number from {MIN_TOLERANCE} to {MAX_TOLERANCE}"
            raise InputError(f"`tolerance`: expected {expected}, got {self.tolerance!r}")
        if self.sweeps is not None and not _is_in_range(self.sweeps, Integral, 1, MAX_SWEEPS):
            raise InputError(f"`sweeps`: expected an integer from 1 to {MAX_SWEEPS:,}, got {self.sweeps!r}")
        if not _is_in_range(self.hidden, Integral, 0, MAX_HIDDEN):
            raise InputError(f"`hidden`: expected an integer from 0 to {MAX_HIDDEN}, got {self.hidden!r}")

        if self.l1_penalty is not None and self.hidden:
            raise InputError("`l1_penalty` and `hidden` are mutually exclusive")
        if self.is_pseudolikelihood:
            for name in ("hidden", "sweeps", "sampler"):
                if getattr(self, name):
                    raise InputError(f"`{name}` needs `method=likelihood`")
        if self.sampler is not None:
            validate_sampler(self.sampler, self.sampler_options)
            if self.sweeps is not None:
                raise InputError("`sweeps` applies to the built-in chains; configure `sampler` with `sampler_options`")
        elif self.sampler_options:
            raise InputError("`sampler_options` needs `sampler`")

    @property
    def is_pseudolikelihood(self) -> bool:
        return self.method == "pseudolikelihood"

    def validate_target(self, target: Target) -> None:
        if self.hidden and not target.has_observations:
            raise InputError("`hidden`: hidden units learn what moments do not show, so they need observations")
        if self.hidden and not target.is_varying.any():
            raise InputError("`hidden`: every unit is constant, so hidden units have nothing to learn")
        if (self.is_pseudolikelihood or self.l1_penalty is not None) and not target.has_observations:
            raise InputError("`method=pseudolikelihood` and `l1_penalty` need observations, not moments")
        if self.l1_penalty == "auto" and target.observation_count == float("inf"):
            raise InputError("`l1_penalty=auto` needs the number of observations, but the counts are probabilities")
        if not self.is_pseudolikelihood and len(target.units) > MAX_LIKELIHOOD_UNITS:
            raise InputError(
                f"{len(target.units):,} units; the limit of `method=likelihood` is {MAX_LIKELIHOOD_UNITS}",
                alternatives=[{"method": "pseudolikelihood"}] if target.has_observations else [],
            )


def _is_in_range(value: Any, kind: type, low: float, high: float) -> bool:
    return isinstance(value, kind) and not isinstance(value, bool) and low <= value <= high  # type: ignore[operator]
