"""The panels of `fit.png` that show the couplings: as a graph, and as a matrix."""

from itertools import takewhile

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.patheffects import withStroke
from scipy.sparse import coo_array, csgraph
from scipy.sparse.linalg import eigsh
from scipy.spatial.distance import cdist
from scipy.special import ndtr
from scipy.stats import false_discovery_control

from replication.boltzmann.moments import get_pair_indices
from replication.fitting.result import FitResult
from replication.runtime.fonts import truncate_label
from replication.runtime.style import BLACK, GREY

MAX_LABELED_UNITS, _MAX_LARGE_NODES = 120, 70
_MAX_LABEL_LENGTH, _MAX_NODE_LABEL_LENGTH, _MAX_NAMED_NODES = 44, 14, 30
_MAX_EDGES_PER_UNIT, _MAX_EDGES, _FALSE_DISCOVERY_RATE = 5, 4000, 0.05
_POSITIVE_COLOR, _NEGATIVE_COLOR = "#b2182b", "#2166ac"  # from the matrix's colour map
_LAYOUT_DISTANCE_EVALUATIONS = 10**8


def shorten_names(result: FitResult) -> tuple[list[str], str]:
    """Remove the leading and trailing words that all long visible names share. Also returns the shared pattern."""
    names, hidden_names = list(result.machine.visible), list(result.machine.units[len(result.machine.visible) :])
    words = [name.split() for name in names]
    prefix, suffix = _find_common_prefix(words), _find_common_prefix([name[::-1] for name in words])[::-1]
    shared_count = len(prefix) + len(suffix)
    if max(map(len, names)) <= _MAX_NODE_LABEL_LENGTH or not 0 < shared_count < min(map(len, words)):
        return names + hidden_names, ""
    short_names = [" ".join(name[len(prefix) : len(name) - len(suffix)]) for name in words]
    return short_names + hidden_names, " ".join([*prefix, "…", *suffix])


def draw_network(result: FitResult, names: list[str], axes: Axes) -> None:
    """Nodes show short names. Otherwise they show their numbers, to which the matrix's labels are the key."""
    heads, tails, couplings, description = _select_edges(result)
    unit_count = len(names)
    positions = _compute_layout(unit_count, heads, tails)
    strengths = (np.abs(couplings) / (np.quantile(np.abs(couplings), 0.95) if len(couplings) else 1)).clip(0, 1)
    scale = float(np.clip(6 / np.sqrt(unit_count), 0.25, 1))
    segments = np.stack((positions[heads], positions[tails]), axis=1)
    colors = [_POSITIVE_COLOR if coupling > 0 else _NEGATIVE_COLOR for coupling in couplings]
    axes.add_collection(
        LineCollection(list(segments), colors=colors, linewidths=scale * (0.3 + 2.7 * strengths), alpha=0.7)
    )

    is_named = unit_count <= _MAX_NAMED_NODES and max(map(len, names)) <= _MAX_NODE_LABEL_LENGTH
    is_numbered = not is_named and unit_count <= MAX_LABELED_UNITS
    faces = ["white"] * len(result.machine.visible) + ["#cccccc"] * result.machine.hidden
    area = (190 if unit_count <= _MAX_LARGE_NODES else 130) if is_numbered else 60 * scale**2
    axes.scatter(
        positions[:, 0], positions[:, 1], area, color=faces, edgecolors=BLACK, linewidths=0.6 * scale, zorder=3
    )
    halo = [withStroke(linewidth=2.5, foreground="white")]
    for number, (name, position) in enumerate(zip(names, positions, strict=True), 1):
        if is_named:
            axes.annotate(name, position, (0, 6), textcoords="offset points", ha="center", path_effects=halo)
        elif is_numbered:
            size = 7 if unit_count <= _MAX_LARGE_NODES else 5.5
            axes.annotate(str(number), position, ha="center", va="center_baseline", size=size)
    axes.margins(0.1 if is_named else 0.03, 0.06 if len(heads) else 1)
    axes.set_title(f"Network: {description}\nRed: tend to agree. Blue: tend to differ. Width: |J|.")
    axes.set_axis_off()


def draw_matrix(result: FitResult, names: list[str], axes: Axes) -> None:
    couplings, unit_count = result.machine.weights / 4, len(names)
    magnitudes = np.abs(couplings[couplings != 0])
    # A limit at the maximum would leave every coupling white beside that of two copied columns.
    limit = max(float(np.quantile(magnitudes, 0.98, method="higher")) if len(magnitudes) else 0, 0.025)
    image = axes.imshow(couplings, cmap="RdBu_r", vmin=-limit, vmax=limit, interpolation="nearest")
    rows = range(0, unit_count, -(-unit_count // MAX_LABELED_UNITS))
    lines = 2 if unit_count <= 12 else 1
    axes.set_yticks(rows, [f"{truncate_label(names[row], _MAX_LABEL_LENGTH, lines)}  {row + 1:>2}" for row in rows])
    columns = range(0, unit_count, -(-unit_count // 20))
    axes.set_xticks(columns, [str(column + 1) for column in columns])
    axes.tick_params(length=0, labelsize=8 if len(rows) <= 30 else 6.5)
    axes.grid(False)
    axes.spines[:].set(visible=True, color=GREY)
    axes.set_title("Couplings")
    axes.figure.colorbar(
        image,
        cax=axes.inset_axes((1.03, 0.15, 0.035, 0.7)),
        extend="both" if magnitudes.max(initial=0) > limit else "neither",
        label="J, for spins of ±1",
    )
    axes.set_aspect("auto")


def _find_common_prefix(names: list[list[str]]) -> list[str]:
    return [words[0] for words in takewhile(lambda words: len(set(words)) == 1, zip(*names, strict=False))]


def _select_edges(result: FitResult) -> tuple[np.ndarray, np.ndarray, np.ndarray, str]:
    """The heads, tails and couplings of the edges to draw, weakest first, and a description of the selection."""
    unit_count = len(result.machine.units)
    heads, tails = get_pair_indices(unit_count, diagonal=True)
    couplings, stderr = (result.couplings[name].to_numpy() for name in ("coupling", "coupling_stderr"))
    edges, kind = np.flatnonzero((heads != tails) & (couplings != 0)), "non-zero couplings"
    max_count = min(_MAX_EDGES_PER_UNIT * unit_count, _MAX_EDGES)
    if result.stderr_omission_reason is None and len(edges):
        p_values = 2 * ndtr(-np.abs(couplings[edges]) / stderr[edges])
        is_significant = false_discovery_control(p_values) <= _FALSE_DISCOVERY_RATE
        criterion = f"significant at a false discovery rate of {_FALSE_DISCOVERY_RATE:.0%}"
        if is_significant.sum() >= unit_count / 4:
            edges, kind = edges[is_significant], f"couplings {criterion}"
        else:
            max_count, kind = 2 * unit_count, f"couplings ({is_significant.sum()} {criterion})"
    drawn = edges[np.argsort(np.abs(couplings[edges]))][-max_count:]
    count = f"{len(edges):,}" if len(drawn) == len(edges) else f"the strongest {len(drawn):,} of {len(edges):,}"
    return heads[drawn], tails[drawn], couplings[drawn], f"{count} {kind}"


def _compute_layout(unit_count: int, heads: np.ndarray, tails: np.ndarray) -> np.ndarray:
    """Positions, (unit, 2). Units without edges are in rows below the others."""
    connected = np.union1d(heads, tails)
    positions = np.zeros((unit_count, 2))
    if len(connected):
        graph = coo_array((np.ones(len(heads)), (heads, tails)), shape=(unit_count,) * 2).tocsr()
        distances = csgraph.shortest_path(graph[connected][:, connected], directed=False, unweighted=True)
        distances[np.isinf(distances)] = 0.6 * distances[np.isfinite(distances)].max() + 1
        layout = _embed_distances(distances)
        positions[connected] = (layout - layout.min(axis=0)) / np.maximum(np.ptp(layout, axis=0), 1e-3)
    isolated = np.setdiff1d(np.arange(unit_count), connected)
    row_length = 6 if unit_count <= _MAX_NAMED_NODES else max(24, unit_count // 16)
    rows, columns = np.divmod(np.arange(len(isolated)), row_length)
    positions[isolated] = np.column_stack((columns / (row_length - 1), -(rows + 1.5) * min(0.1, 1.3 / row_length)))
    return positions


def _embed_distances(distances: np.ndarray) -> np.ndarray:
    """Points in the plane with approximately these distances: classical scaling, then stress majorisation."""
    layout = np.random.default_rng(0).normal(0, 0.1, (len(distances), 2))  # separates equivalent nodes
    if len(distances) > 3:
        squares = distances**2 - (distances**2).mean(axis=0)
        eigenvalues, eigenvectors = eigsh((squares.mean(axis=1)[:, None] - squares) / 2, 2, which="LA", v0=layout[:, 0])
        layout += eigenvectors * np.sqrt(eigenvalues.clip(0))
    weights = (distances > 0) / np.maximum(distances, 1) ** 2
    weights /= weights.sum(axis=1, keepdims=True)
    weighted_distances = weights * distances
    for _ in range(min(_LAYOUT_DISTANCE_EVALUATIONS // distances.size, 500)):
        ratios = weighted_distances / (cdist(layout, layout) + 1e-9)
        layout = 0.2 * layout + 0.8 * (weights @ layout + ratios.sum(axis=1, keepdims=True) * layout - ratios @ layout)
    return layout
