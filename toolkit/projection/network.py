"""The result of a projection."""

from __future__ import annotations

import os
from copy import deepcopy
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from scipy import sparse

from bilink._checks import check_choice
from bilink.io.graphs import GRAPH_FORMATS, to_graph, write_graph
from bilink.io.writing import table_format, write_table
from bilink.projection.corrections import CORRECTIONS
from bilink.projection.family import Family
from bilink.projection.methods import describe_family, methods_paragraph
from bilink.projection.structure import Balance, count_triads, node_columns
from bilink.projection.tiles import Positions

if TYPE_CHECKING:
    import networkx as nx


@dataclass(frozen=True, eq=False, repr=False)
class Comparison:
    """Two networks' links, as frames of source, target and sign."""

    shared: pd.DataFrame
    only_first: pd.DataFrame
    only_second: pd.DataFrame
    simulated: bool

    @property
    def jaccard(self) -> float:
        """Shared links over all links; 1 if neither network has any."""
        n_links = len(self.shared) + len(self.only_first) + len(self.only_second)
        return len(self.shared) / n_links if n_links else 1.0

    def __repr__(self) -> str:
        return (
            f"Comparison: {len(self.shared):,} links shared, {len(self.only_first):,} only in the "
            f"first, {len(self.only_second):,} only in the second; Jaccard {self.jaccard:.3f}"
            f"{' (simulated data)' * self.simulated}"
        )


@dataclass(frozen=True, eq=False, repr=False)
class Network:
    """The validated links between agents. Tables come as copies, which you may change."""

    _family: Family
    alpha: float
    correction: str
    _edges: pd.DataFrame
    _ends: tuple[Positions, Positions]

    @property
    def edges(self) -> pd.DataFrame:
        """A row for each link.

        The columns are source, target, sign, observed, expected, p_value, log10_p, p_adjusted,
        ambivalent, shared and effect, then source_name and target_name if agents have names.
        """
        return self._edges.copy()

    @property
    def nodes(self) -> pd.DataFrame:
        """Every agent's degrees, component and community, then its own attributes."""
        return self._nodes.copy()

    @property
    def agents(self) -> pd.Index:
        return self._family.data.agents

    @property
    def n_tests(self) -> int:
        return self._family.n_tests

    @property
    def null(self) -> str:
        return self._family.null

    @property
    def options(self) -> dict[str, Any]:
        """The signs and the null's options, as they were given."""
        return deepcopy(self._family.options)

    @property
    def simulated(self) -> bool:
        return self._family.data.simulated

    def balance(self) -> Balance:
        """Count the triangles by their signs."""
        return count_triads(*self._adjacency)

    def compare(self, other: Network) -> Comparison:
        """Match links by their two labels, in either order, and their sign."""
        if not isinstance(other, Network):
            raise TypeError(f"Can only compare with a Network, not {type(other).__name__}.")
        labels = self.agents.append(other.agents).unique()
        keys, links = [], []
        for network in (self, other):
            low, high = np.sort(labels.get_indexer(network.agents)[np.array(network._ends)], axis=0)
            keys.append((low * len(labels) + high) * network._edges["sign"].to_numpy())
            links.append(network._edges[["source", "target", "sign"]])
        in_second = np.isin(keys[0], keys[1], assume_unique=True)
        in_first = np.isin(keys[1], keys[0], assume_unique=True)
        parts = links[0][in_second], links[0][~in_second], links[1][~in_first]
        shared, first, second = (part.reset_index(drop=True) for part in parts)
        return Comparison(shared, first, second, self.simulated or other.simulated)

    def methods(self) -> str:
        """A paragraph for a paper: what was tested, how, and what the null assumes."""
        return methods_paragraph(self._family, self.alpha, self.correction, self._outcome())

    def to_networkx(self) -> nx.Graph:
        """An undirected graph with every agent, and the tables' columns as attributes."""
        return to_graph(self._nodes, self._edges, self._about())

    def save(self, path: str | os.PathLike[str], table: str = "edges") -> None:
        """Write .graphml or .gexf, or one `table` ("edges" or "nodes") as .csv, .tsv or .parquet.

        The file is written whole or not at all.
        """
        check_choice("table", table, ("edges", "nodes"))
        if Path(path).suffix.lower() in GRAPH_FORMATS:
            write_graph(self._nodes, self._edges, self._about(), path)
            return
        table_format(path, also=GRAPH_FORMATS)
        if table == "edges":
            frame = self._edges
        else:
            frame = self._nodes.reset_index(names="agent", allow_duplicates=True)
        write_table(frame.assign(simulated=True) if self.simulated else frame, path)

    def __repr__(self) -> str:
        return (
            f"Network: {self._outcome()}\n{describe_family(self._family)}\n"
            f"{self.n_tests:,} tests at alpha = {self.alpha:g} with {CORRECTIONS[self.correction]}."
        )

    def _outcome(self) -> str:
        n_positive = int((self._edges["sign"] > 0).sum())
        if len(self._family.signs) == 1:
            return f"{n_positive:,} link{'s' * (n_positive != 1)}"
        n_both = int(self._edges["ambivalent"].sum())
        both = f" ({n_both:,} passed both tests, and take the sign of the smaller p-value)"
        n_negative = len(self._edges) - n_positive
        return f"{n_positive:,} positive and {n_negative:,} negative links" + both * (n_both > 0)

    def _about(self) -> dict[str, Any]:
        names = ("null", "alpha", "correction", "n_tests", "simulated")
        return {name: getattr(self, name) for name in names} | {
            "name": "Validated projection" + " of simulated data" * self.simulated,
            "methods": self.methods(),
        }

    @cached_property
    def _adjacency(self) -> list[sparse.csr_array]:
        """The upper triangles of the positive and the negative links."""
        first, second = self._ends
        positive, shape = self._edges["sign"].to_numpy() > 0, (len(self.agents),) * 2
        return [
            sparse.csr_array((np.ones(kept.sum(), np.int32), (first[kept], second[kept])), shape)
            for kept in (positive, ~positive)
        ]

    @cached_property
    def _nodes(self) -> pd.DataFrame:
        computed = pd.DataFrame(node_columns(*self._adjacency), index=self.agents)
        renamed = {name: f"{name}_attribute" for name in computed}
        given = self._family.data.agent_attributes.rename(columns=renamed)
        return pd.concat([computed, given], axis=1)
