"""The Gibbs sampler and the annealer emulator, as dimod samplers."""

from collections.abc import Hashable, Sequence
from numbers import Real
from typing import Any

import dimod
import numpy as np
from dimod.exceptions import BinaryQuadraticModelStructureError

from replication.runtime.errors import InputError
from replication.sampling import arguments
from replication.sampling.device import H_RANGE, J_RANGE, Chip, Emulator, Noise
from replication.sampling.equilibrium.sampler import sample_equilibrium
from replication.sampling.ising import sample_heat_bath
from replication.sampling.kernels.weights import check_finite
from replication.sampling.sample_sets import IndexedModel

DEFAULT_SCHEDULE = np.geomspace(0.1, 8.0, 100)
_SHAPE_ATTRIBUTES = {"chimera": ("rows", "columns", "tile"), "pegasus": ("rows",), "zephyr": ("rows", "tile")}


class GibbsSampler(dimod.Sampler, dimod.Initialized):
    """Independent samples of the Boltzmann distribution p(s) ∝ exp(-β E(s)).

    Examples
    --------
    >>> GibbsSampler().sample_ising({"a": -20}, {}, num_reads=3, seed=0).record.sample.ravel().tolist()
    [1, 1, 1]
    """

    @property
    def parameters(self) -> dict[str, list[str]]:
        """The keyword arguments of `sample`."""
        names = "num_reads", "beta", "num_sweeps", "initial_states", "seed", "time_limit", "show_progress"
        return {name: [] for name in names}

    @property
    def properties(self) -> dict[str, Any]:
        """Empty."""
        return {}

    def sample(
        self,
        bqm: dimod.BQM,
        *,
        num_reads: int | None = None,
        beta: float = 1.0,
        num_sweeps: int | None = None,
        initial_states: Any = None,
        seed: Any = None,
        time_limit: float | None = None,
        show_progress: bool = True,
        **kwargs: Any,
    ) -> dimod.SampleSet:
        """Sample `bqm` at the inverse temperature `beta`.

        Parameters
        ----------
        num_reads
            By default the number of `initial_states`, or 1.
        num_sweeps
            Make each read a heat-bath chain of this length, with no check of convergence. By default the reads are in
            equilibrium.
        initial_states
            Samples in any form that dimod accepts, tiled over the chains. Without `num_sweeps` they are starting points
            of the search for modes.
        seed
            Anything that `numpy.random.default_rng` accepts.
        time_limit
            Seconds after which the search for equilibrium raises `NotConverged`. Not allowed with `num_sweeps`.
        show_progress
            Whether that search draws a progress bar, in a terminal or a notebook, once it has lasted a second.
        **kwargs
            Ignored, with dimod's `SamplerUnknownArgWarning`.

        Returns
        -------
        dimod.SampleSet
            One row for each read. Without `num_sweeps`, `info` has `method`, `num_sweeps` and `error`, which estimates
            the largest error in an event's probability, conditional on the modes found.

        Raises
        ------
        NotConverged
            If equilibrium cannot be reached or verified.
        """
        if kwargs:
            self.remove_unknown_kwargs(**kwargs)
        model, rng = IndexedModel(bqm), arguments.make_generator(seed)
        problem = model.problem
        if not (isinstance(beta, (float, Real)) and 0 <= float(beta) < np.inf):
            raise InputError(f"`beta`: expected a finite number >= 0, got {beta!r}")
        initial_spins = None
        if initial_states is not None:
            initial_spins = arguments.parse_initial_spins(self, model.labels, initial_states, "tile", None)
            if isinstance(initial_states, dimod.SampleSet):
                initial_spins = initial_spins.repeat(initial_states.record.num_occurrences, axis=1)
        if num_reads is None:
            num_reads = 1 if initial_spins is None else initial_spins.shape[1]
        read_count = arguments.validate_read_count(num_reads, len(problem.biases))

        if num_sweeps is None:
            check_finite(float(beta) * problem.compute_max_field())
            scaled_problem = problem.with_weights(float(beta) * problem.biases, float(beta) * problem.couplings)
            result = sample_equilibrium(
                scaled_problem, read_count, rng, hints=initial_spins, time_limit=time_limit, show_progress=show_progress
            )
            info = {"equilibrium": True, "method": result.method, "num_sweeps": result.sweeps, "error": result.error}
            return model.build_sample_set(result.spins, info)
        if time_limit is not None:
            raise InputError("`time_limit` and `num_sweeps` are mutually exclusive")
        if initial_spins is not None:
            initial_spins = initial_spins.take(np.arange(read_count), axis=1, mode="wrap")
        betas = np.full(arguments.validate_sweep_count(num_sweeps), float(beta))
        return model.build_sample_set(sample_heat_bath(problem, betas, read_count, rng, initial_spins), {})


class AnnealerEmulator(dimod.Sampler, dimod.Structured):
    """A classical emulator of a quantum annealer.

    Parameters
    ----------
    graph : networkx.Graph
        The working qubits and couplers. A lattice from `dwave.graphs` also gives `properties["topology"]`.
    h_range, j_range
        The programmable ranges of the biases and the couplings, by default those of the D-Wave 2X.
    noise
        Control errors, by default none.
    """

    def __init__(
        self,
        graph: Any,
        *,
        h_range: tuple[float, float] = H_RANGE,
        j_range: tuple[float, float] = J_RANGE,
        noise: Noise | None = None,
    ) -> None:
        if not (hasattr(graph, "nodes") and hasattr(graph, "edges")):
            raise arguments.ArgumentTypeError(f"`graph`: expected a networkx graph, got {type(graph).__name__}")
        if not (h_range[0] < 0 < h_range[1] and j_range[0] < 0 < j_range[1]):
            raise InputError(f"`h_range` and `j_range` must each satisfy low < 0 < high, got {h_range} and {j_range}")
        self._chip, self._noise = Chip(graph.copy(), h_range, j_range), noise or Noise()
        self._nodes = arguments.sort_labels(graph.nodes)
        self._ranks = {node: rank for rank, node in enumerate(self._nodes)}
        endpoints = np.array([[self._ranks[u], self._ranks[v]] for u, v in graph.edges], int).reshape(-1, 2)
        sentinel = len(self._nodes) ** 2  # above every key, so that a binary search stays in bounds
        self._coupler_keys = np.sort(np.append(self._encode_edges(*endpoints.T), sentinel))
        pairs = (divmod(key, len(self._nodes)) for key in self._coupler_keys[:-1].tolist())
        self._edges = [(self._nodes[u], self._nodes[v]) for u, v in pairs]

    @property
    def nodelist(self) -> list[Hashable]:
        """The qubits, sorted if they are comparable."""
        return self._nodes

    @property
    def edgelist(self) -> list[tuple[Hashable, Hashable]]:
        """The couplers, in the order of `nodelist`."""
        return self._edges

    @property
    def parameters(self) -> dict[str, list[str]]:
        """The keyword arguments of `sample`."""
        return {name: [] for name in ("num_reads", "beta_schedule", "transverse_schedule", "auto_scale", "seed")}

    @property
    def properties(self) -> dict[str, Any]:
        """`h_range`, `j_range`, `emulated` and, for a D-Wave lattice with integer labels, a QPU's `topology`."""
        properties = {"h_range": list(self._chip.h_range), "j_range": list(self._chip.j_range), "emulated": True}
        attributes = self._chip.graph.graph
        if attributes.get("family") in _SHAPE_ATTRIBUTES and attributes.get("labels") == "int":
            shape = [attributes[name] for name in _SHAPE_ATTRIBUTES[attributes["family"]]]
            properties["topology"] = {"type": attributes["family"], "shape": shape}
        return properties

    def to_networkx_graph(self) -> Any:
        """Return a copy of the graph, with the lattice attributes that `minorminer.busclique` needs."""
        return self._chip.graph.copy()

    def sample(
        self,
        bqm: dimod.BQM,
        *,
        num_reads: int = 1,
        beta_schedule: Sequence[float] | np.ndarray | None = None,
        transverse_schedule: Sequence[float] | np.ndarray | None = None,
        auto_scale: bool = True,
        seed: Any = None,
        **kwargs: Any,
    ) -> dimod.SampleSet:
        """Anneal `bqm`, whose variables are qubits and whose interactions are couplers, from random states.

        Parameters
        ----------
        beta_schedule : (sweep,) float
            The inverse temperature of each heat-bath sweep. By default 100 values, geometric from 0.1 to 8.
        transverse_schedule : (sweep,) float
            β times the transverse field. It turns the sweeps into path-integral sweeps.
        auto_scale
            Scale the weights to fill the ranges. Without it, a weight out of range raises `InputError`.
        seed
            Anything that `numpy.random.default_rng` accepts.
        **kwargs
            Ignored, with dimod's `SamplerUnknownArgWarning`.

        Returns
        -------
        dimod.SampleSet
            One row for each read. `info` has `emulated` and `dynamics`.
        """
        if kwargs:
            self.remove_unknown_kwargs(**kwargs)
        model = self._index_model(bqm)
        problem, read_count = model.problem, arguments.validate_read_count(num_reads, bqm.num_variables)
        betas = DEFAULT_SCHEDULE if beta_schedule is None else arguments.validate_betas("beta_schedule", beta_schedule)
        if auto_scale:
            problem = self._chip.scale_to_range(problem)
        elif (ratio := self._chip.compute_range_ratio(problem)) > 1 + 1e-12:
            raise InputError(
                f"a weight is {ratio:.4g} times its limit (h_range={self._chip.h_range}, "
                f"j_range={self._chip.j_range}); scale the model or set `auto_scale=True`"
            )
        emulator = Emulator(self._chip, betas, self._noise, transverse=transverse_schedule)
        anneal = emulator.bind_graph(model.labels, problem.heads, problem.tails)
        spins = anneal(problem, read_count, arguments.make_generator(seed))
        return model.build_sample_set(spins, {"emulated": True, "dynamics": emulator.dynamics})

    def _encode_edges(self, heads: np.ndarray, tails: np.ndarray) -> np.ndarray:
        """Return one integer key for each unordered pair of qubit ranks."""
        return np.minimum(heads, tails) * len(self._nodes) + np.maximum(heads, tails)

    def _index_model(self, bqm: dimod.BQM) -> IndexedModel:
        """Number the variables in the order of `nodelist`, and apply dimod's structure check on arrays."""
        try:
            ranks = list(map(self._ranks.__getitem__, bqm.variables))
        except KeyError as error:
            raise BinaryQuadraticModelStructureError(f"variable {error.args[0]!r} is not in `nodelist`") from None
        sorted_ranks = sorted(ranks)
        order = None if sorted_ranks == ranks else [self._nodes[rank] for rank in sorted_ranks]
        model, rank_array = IndexedModel(bqm, order), np.array(sorted_ranks, int)
        heads, tails = model.problem.heads, model.problem.tails
        keys = self._encode_edges(rank_array[heads], rank_array[tails])
        is_missing = self._coupler_keys[np.searchsorted(self._coupler_keys, keys)] != keys
        if is_missing.any():
            edge = tuple(model.labels[int(endpoints[is_missing.argmax()])] for endpoints in (heads, tails))
            raise BinaryQuadraticModelStructureError(f"interaction {edge!r} is not in `edgelist`")
        return model
