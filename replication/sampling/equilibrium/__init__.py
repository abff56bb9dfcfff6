"""The default sampler: independent samples of p(s) ∝ exp(-E(s)), or `NotConverged`.

`sampler` selects among `enumeration`, heat-bath `chains`, `elimination`, `clusters` and `tempering`. Tempering finds
the `modes`, plans an importance-sampling scheme in `schemes`, and anneals reads in `annealing`.
"""

from replication.sampling.equilibrium.result import NotConverged

__all__ = ["NotConverged"]
