"""A `Network` or a networkx graph, read into the arrays that are laid out and drawn."""

from collections.abc import Hashable
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain
from typing import Any

import networkx as nx
import numpy as np
import pandas as pd
from numpy.typing import NDArray

import bilink
from bilink._checks import TooLargeError
from bilink.data.labels import locate

MOST_NODES = 100_000
MOST_EDGES = 500_000


@dataclass(frozen=True)
class Graph:
    """Nodes by position, and edges as pairs of positions, the most significant first."""

    nodes: pd.DataFrame
    edges: pd.DataFrame  # as the user knows it, in the user's order
    rows: NDArray[np.intp]  # each pair's row of `edges`
    pairs: NDArray[np.intp]
    sign: NDArray[np.int8]
    log10_p: NDArray[np.float32]  # zeros where the edges were not tested
    simulated: bool
    directed: bool

    @cached_property
    def degree(self) -> NDArray[np.intp]:
        return np.bincount(self.pairs.ravel(), minlength=len(self.nodes))

    @property
    def linked(self) -> NDArray[np.bool_]:
        return self.degree > 0

    @property
    def tested(self) -> bool:
        """Whether the edges have p-values."""
        return "log10_p" in self.edges

    def edge_between(self, source: Hashable, target: Hashable) -> int | None:
        """The position of the edge from one label to another, or else of one the other way."""
        ends = locate(self.nodes.index, [source, target])
        found = [np.flatnonzero((self.pairs == way).all(axis=1)) for way in (ends, ends[::-1])]
        return next(map(int, chain(*found)), None)

    def pulled_by(self, pairs: NDArray[np.intp]) -> "Graph":
        """For a layout only: the graph with more pairs, as the weakest of its positive links."""
        return replace(
            self,
            pairs=np.vstack([self.pairs, pairs]),
            sign=np.pad(self.sign, (0, len(pairs)), constant_values=1),
            log10_p=np.pad(self.log10_p, (0, len(pairs))),
        )


def read_graph(network: Any) -> Graph:
    """Read a `Network`, a networkx graph, or None for an empty view."""
    network = nx.Graph() if network is None else network
    if isinstance(network, nx.Graph):
        _check_size(len(network), network.number_of_edges())
        nodes, edges = _frames(network)
        simulated, directed = bool(network.graph.get("simulated")), network.is_directed()
    elif isinstance(network, bilink.Network):
        _check_size(len(network.agents), len(network.edges))
        nodes, edges = network.nodes, network.edges
        simulated, directed = network.simulated, network.directed
    else:
        raise TypeError(
            f"Expected a Network or a networkx graph; got {type(network).__name__}. "
            "bilink.project(data, null=...) makes a Network from data."
        )
    log10_p = np.asarray(edges.get("log10_p", np.zeros(len(edges))), np.float32)
    if not np.isfinite(log10_p).all():
        raise ValueError("log10_p must be a finite number on every edge, or be left out.")
    rows = np.argsort(log10_p, kind="stable")
    ends = [nodes.index.get_indexer(pd.Index(edges[end])) for end in ("source", "target")]
    sign = np.where(np.asarray(edges.get("sign", np.ones(len(edges))), float) < 0, -1, 1)
    pairs, sign = np.column_stack(ends)[rows], sign[rows].astype(np.int8)
    return Graph(nodes, edges, rows, pairs, sign, log10_p[rows], simulated, directed)


def _check_size(n_nodes: int, n_edges: int) -> None:
    if n_nodes > MOST_NODES or n_edges > MOST_EDGES:
        raise TooLargeError(
            f"This network has {n_nodes:,} nodes and {n_edges:,} links; a view draws at most "
            f"{MOST_NODES:,} and {MOST_EDGES:,}. Project with a smaller alpha or on fewer agents "
            '(data.select), or open the file from net.save("net.graphml") in Gephi.'
        )


def _frames(graph: nx.Graph) -> tuple[pd.DataFrame, pd.DataFrame]:
    nodes = pd.DataFrame([values for _, values in graph.nodes(data=True)], index=range(len(graph)))
    nodes.index = pd.Index(list(graph), dtype=object, tupleize_cols=False).infer_objects()
    if "degree" not in nodes:
        nodes["degree"] = [degree for _, degree in graph.degree]
    links = pd.DataFrame(
        list(graph.edges(data=True)), columns=["source", "target", ""], dtype=object
    )
    attributes = pd.DataFrame(links.pop("").tolist()).drop(columns=[*links], errors="ignore")
    return nodes, links.infer_objects().join(attributes)
