"""Where nodes go: a spring layout of each positive component, packed, above the unlinked nodes.

Lengths are in node spacings: no two linked nodes end up much nearer than 1.
"""

from collections.abc import Hashable, Mapping
from typing import Any

import numpy as np
import pandas as pd
import rustworkx
from numpy.typing import NDArray
from scipy import sparse
from scipy.sparse import csgraph
from scipy.spatial import KDTree

from bilink._checks import check_seed, listing
from bilink.data.labels import flat_index
from bilink.widgets.views._geometry import Floats, spacing
from bilink.widgets.views._graph import Graph, read_graph

Positions = pd.DataFrame | Mapping[Hashable, Any]

ASPECT = 1.6
MOST_SPOTS_TRIED = 20_000_000  # by all components together, from the centre outwards
MOST_SPRUNG_NODES = 700  # the spring layout is quadratic, so larger components are coarsened


def network_layout(network: object, *, seed: int | None = 0) -> pd.DataFrame:
    """Lay out a network. Positive links pull, and negative ones put components side by side.

    Parameters
    ----------
    network : Network or networkx.Graph
        The more significant a positive link is, the harder it pulls.
    seed : int or None
        Another seed gives another layout, and None a fresh one each time.

    Returns
    -------
    pandas.DataFrame
        Columns `x` and `y` for each node.

    Examples
    --------
    >>> import networkx as nx
    >>> network_layout(nx.path_graph("abc")).index.tolist()
    ['a', 'b', 'c']
    """
    graph = read_graph(network)
    return pd.DataFrame(arrange(graph, seed), index=graph.nodes.index, columns=["x", "y"])


def arrange(graph: Graph, seed: int | None) -> Floats:
    """The coordinates of every node."""
    check_seed(seed)
    rng = np.random.default_rng(seed)
    positive = graph.sign > 0
    significance = pd.Series(-graph.log10_p[positive]).rank(pct=True).to_numpy(np.float64)
    springs = _adjacency(graph, positive, np.asarray(0.02 + significance**3))
    repelled = _adjacency(graph, ~positive, np.ones(int((~positive).sum())))
    _, component = csgraph.connected_components(springs, directed=False)
    _, cluster = csgraph.connected_components(springs + repelled, directed=False)

    # Large components first, with those that negative links join kept together.
    linked = np.flatnonzero(graph.linked)
    keys = (component, -np.bincount(component)[component], cluster, -np.bincount(cluster)[cluster])
    order = linked[np.lexsort([key[linked] for key in keys])]
    xy = np.zeros((len(graph.nodes), 2))
    if len(order):
        parts = np.split(order, np.flatnonzero(np.diff(component[order])) + 1)
        for part in parts:
            xy[part] = _shape(springs, part, rng)
        _pack(xy, parts, repelled)
    xy[~graph.linked] = _strip_below(xy[linked], int((~graph.linked).sum()))
    return xy


def as_given(graph: Graph, positions: Positions) -> Floats:
    """Coordinates from a frame or a dict; nodes that it leaves out wait in a strip below."""
    if isinstance(positions, Mapping):
        rows = [list(place) for place in positions.values()]
        positions = pd.DataFrame(rows, index=flat_index([*positions])).rename(
            columns={0: "x", 1: "y"}
        )
    if not isinstance(positions, pd.DataFrame) or not {"x", "y"} <= {*positions.columns}:
        raise TypeError("positions must be a frame with columns x and y, or a dict of (x, y).")
    row = positions.index.get_indexer(graph.nodes.index)
    xy = np.zeros((len(row), 2))
    known = row >= 0
    xy[known] = positions[["x", "y"]].to_numpy(float)[row[known]]
    if not np.isfinite(xy).all():
        raise ValueError("positions must be finite; leave out the nodes that have none.")
    if len(row) and not known.any():
        raise ValueError(
            f"positions has none of this network's labels, such as {listing(graph.nodes.index, 3)}."
        )
    xy[~known] = _strip_below(xy[known], int((~known).sum()))
    return xy


def drawn_in(graph: Graph, xy: Floats, loose: NDArray[np.bool_]) -> Floats:
    """Move `loose` nodes beside their allies, and leave the others where they are."""
    allies = _adjacency(graph, graph.sign > 0, np.ones((graph.sign > 0).sum()))
    moved, step = np.zeros_like(loose), spacing(xy[~loose])
    if not np.isfinite(step):
        return xy
    units, rng = xy / step, np.random.default_rng(0)
    while (ready := loose & ~moved & (allies @ (~loose | moved) > 0)).any():
        placed = ~loose | moved
        units[ready] = _neighbour_mean(allies[ready][:, placed], units[placed])
        units[ready] += rng.normal(scale=0.3, size=(ready.sum(), 2))
        moved |= ready
    return np.where(moved[:, None], step * _separated(units, moved), xy)


def _strip_below(placed: Floats, count: int) -> Floats:
    """A grid for `count` more nodes under the placed ones, adding at most a sixth to the height."""
    corners = placed if len(placed) else np.zeros((1, 2))
    low, high = corners.min(axis=0), corners.max(axis=0)
    width = max(*((high - low) * (1, ASPECT))) or np.sqrt(ASPECT * count) or 1.0
    columns = max(np.clip(count, 12, 40), np.sqrt(6 * ASPECT * count))
    step = width / columns if len(placed) else 1.0
    per_row = max(1, min(count, int(np.ceil(width / step))))
    row, column = np.divmod(np.arange(count), per_row)
    x = (low[0] + high[0]) / 2 + step * (column - (per_row - 1) / 2)
    gap = np.clip(spacing(placed), width / 20, width / 6)
    return np.column_stack([x, low[1] - gap - step * row])


def _adjacency(graph: Graph, kept: NDArray[np.bool_], weights: Floats) -> sparse.csr_array:
    n = len(graph.nodes)
    ends = graph.pairs[kept].astype(np.int32).T  # SciPy 1.14's paths take no wider indices
    half = sparse.csr_array((weights, tuple(ends)), shape=(n, n))
    return half + half.T


def _shape(springs: sparse.csr_array, part: NDArray[np.intp], rng: np.random.Generator) -> Floats:
    """One component, centred, with its long axis level and no nodes overlapping."""
    n = len(part)
    if n <= 2:
        return np.column_stack([1.6 * (np.arange(n) - (n - 1) / 2), np.zeros(n)])
    xy = _sprung(springs[part][:, part], rng)
    xy -= xy.mean(axis=0)
    xy = xy @ np.linalg.eigh(xy.T @ xy)[1][:, ::-1]
    xy *= 0.7 * np.sqrt(n / np.median((xy**2).sum(axis=1)))
    xy = _separated(xy)
    return np.asarray(xy - (xy.min(axis=0) + xy.max(axis=0)) / 2)


def _sprung(springs: sparse.csr_array, rng: np.random.Generator) -> Floats:
    n = springs.shape[0]
    if n > MOST_SPRUNG_NODES:
        return _sprung_by_cells(springs, rng)
    # Sharing each node's pull among its links keeps dense blocs from collapsing to points.
    upper = sparse.triu(springs, 1).tocoo()
    total = springs.sum(axis=1)
    pull = upper.data / np.sqrt(total[upper.row] * total[upper.col])
    graph: rustworkx.PyGraph[int, float] = rustworkx.PyGraph()
    graph.add_nodes_from(range(n))
    graph.add_edges_from(
        list(zip(upper.row.tolist(), upper.col.tolist(), pull.tolist(), strict=True))
    )
    start = {node: (x, y) for node, (x, y) in enumerate(_unfolded(springs, rng).tolist())}
    placed = rustworkx.spring_layout(
        graph, start, k=0.5 / np.cbrt(n), num_iter=100, adaptive_cooling=False, weight_fn=float
    )
    return np.array([placed[node] for node in range(n)])


def _unfolded(springs: sparse.csr_array, rng: np.random.Generator) -> Floats:
    """A start with no twists, from hop counts to a few pivots (Brandes and Pich's pivot MDS)."""
    n = springs.shape[0]
    squares = csgraph.dijkstra(springs, indices=rng.permutation(n)[:30], unweighted=True).T ** 2
    squares -= squares.mean(axis=0)
    squares -= squares.mean(axis=1, keepdims=True)
    axes = np.linalg.svd(squares, full_matrices=False)[0][:, :2]
    return np.asarray(axes / np.abs(axes).max() + rng.normal(scale=0.02, size=(n, 2)))


def _sprung_by_cells(springs: sparse.csr_array, rng: np.random.Generator) -> Floats:
    """Lay out cells of close nodes, then let each node drift towards its own neighbours."""
    n = springs.shape[0]
    links = springs.tocoo()
    # Noise that is averaged over neighbours evens out within a group sooner than between groups.
    noise = rng.normal(size=(n, 8))
    for _ in range(12):
        noise = (noise + _neighbour_mean(springs, noise)) / 2
    gap = np.linalg.norm(noise[links.row] - noise[links.col], axis=1) + 1e-12
    centres = rng.permutation(n)[:MOST_SPRUNG_NODES]
    lengths = sparse.csr_array((gap**2, links.coords), shape=(n, n))
    nearest = csgraph.dijkstra(lengths, indices=centres, min_only=True, return_predecessors=True)[2]
    cell = np.unique(nearest, return_inverse=True)[1].astype(np.int32)
    members = sparse.csr_array((np.ones(n), (np.arange(n, dtype=np.int32), cell)))
    xy = _sprung((members.T @ springs @ members).tocsr(), rng)[cell]
    close = sparse.csr_array((links.data / gap**2, links.coords), shape=(n, n))
    xy += 0.3 * (_neighbour_mean(close, xy) - xy)
    return xy + rng.normal(scale=0.2 * xy.std() / np.sqrt(MOST_SPRUNG_NODES), size=(n, 2))


def _neighbour_mean(weights: sparse.csr_array, values: Floats) -> Floats:
    return np.asarray(weights @ values / weights.sum(axis=1)[:, None])


def _separated(xy: Floats, free: Any = slice(None)) -> Floats:
    """Push each `free` node away from those within a spacing of it."""
    for _ in range(40):
        distance, near = KDTree(xy).query(xy[free], k=range(2, min(len(xy), 7) + 1))
        if distance.min(initial=1) > 0.9:
            break
        push = np.maximum(1.1 - distance, 0) / np.maximum(distance, 1e-9)
        xy[free] += 0.6 * (push[..., None] * (xy[free, None] - xy[near])).sum(axis=1)
    return xy


def _pack(xy: Floats, parts: list[NDArray[np.intp]], repelled: sparse.csr_array) -> None:
    """Move each part beside its opponents' opponents, or else its opponents, or the centre."""
    radii = np.array([1.12 * np.linalg.norm(xy[part], axis=1).max() + 1 for part in parts])
    reach = 2.5 * np.sqrt((radii**2).sum())
    step = min(reach / 100, 0.5 * float(np.median(radii)) + reach / 300)
    axis = np.arange(-reach, reach, step)
    x, y = np.meshgrid(axis, axis)
    spots = np.argsort((np.abs(x) ** 3 + np.abs(ASPECT * y) ** 3).ravel(), kind="stable")
    clearance = np.full(x.shape, np.inf)
    sizes, centres = np.array([len(part) for part in parts]), np.zeros((len(parts), 2))
    belongs = np.concatenate(parts), np.arange(len(parts)).repeat(sizes)
    members = sparse.csr_array((np.ones(sizes.sum()), belongs), (len(xy), len(parts)))
    opposed = (members.T @ repelled @ members).tocsr()
    later_radius = np.maximum.accumulate(radii[::-1])[::-1]
    for index, (part, radius) in enumerate(zip(parts, radii, strict=True)):
        room = clearance.ravel()[spots]
        if index % 32 == 0:
            usable = room >= radii[index:].min()
            spots, room = spots[usable], room[usable]
        free = spots[room >= min(radius, room.max())][: 1 + MOST_SPOTS_TRIED // len(parts)]
        spot, opponents = free[0], opposed.indices[slice(*opposed.indptr[index : index + 2])]
        if len(opponents := opponents[opponents < index]):  # only those are placed yet
            allies = np.setdiff1d(opposed[opponents].indices, opponents)
            beside = allies[allies < index] if (allies < index).any() else opponents
            aim_x, aim_y = np.average(centres[beside], axis=0, weights=sizes[beside])
            spot = free[np.hypot(x.flat[free] - aim_x, ASPECT * (y.flat[free] - aim_y)).argmin()]
        centres[index] = x.flat[spot], y.flat[spot]
        xy[part] += centres[index]
        cells = int((radius + later_radius[index]) / step) + 1
        near = tuple(slice(max(at - cells, 0), at + cells + 1) for at in divmod(spot, len(axis)))
        distance = np.hypot(x[near] - x.flat[spot], y[near] - y.flat[spot])
        clearance[near] = np.minimum(clearance[near], distance - radius)
