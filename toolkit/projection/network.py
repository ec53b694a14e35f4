"""The result of a projection."""

from __future__ import annotations

import os
from copy import deepcopy
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np
import pandas as pd
from scipy import sparse

from bilink._checks import check_choice, check_share
from bilink.data.attributes import align, merged
from bilink.io.graphs import GRAPH_FORMATS, to_graph, write_graph
from bilink.io.writing import table_format, write_table
from bilink.projection.balance import Balance, count_triads
from bilink.projection.camps import Camps, find_camps
from bilink.projection.changes import Comparison, compare_links
from bilink.projection.corrections import CORRECTIONS, TIE
from bilink.projection.family import Family
from bilink.projection.methods import assumption, describe_family, methods_paragraph
from bilink.projection.nulls import NULLS
from bilink.projection.structure import node_columns
from bilink.projection.tiles import Floats, Positions

if TYPE_CHECKING:
    import networkx as nx

    from bilink.projection.placebo import Placebo


_COMPUTED = ("degree", "positive_degree", "negative_degree", "component", "community")
_DIRECTED = ("out_degree", "in_degree")


@dataclass(frozen=True, eq=False, repr=False)
class Network:
    """The validated links between agents, as `project` returns them.

    Tables come as copies, which you may change.

    Attributes
    ----------
    alpha : float
        The significance level.
    correction : str
        The correction for multiple tests, a key of `CORRECTIONS`.
    directed : bool
        Whether a link goes from its source to its target. Components, communities, camps and
        balance ignore direction.

    Examples
    --------
    >>> import bilink
    >>> data = bilink.Bipartite.from_matrix(np.kron(np.eye(2), np.ones((3, 40))))
    >>> bilink.project(data, "hypergeometric").nodes["community"].tolist()
    [0, 0, 0, 1, 1, 1]
    """

    directed: ClassVar[bool] = False

    _family: Family
    alpha: float
    correction: str
    _edges: pd.DataFrame
    _ends: tuple[Positions, Positions]
    _added: pd.DataFrame | None = field(default=None, kw_only=True)
    _other_sign: Floats | None = field(default=None, kw_only=True)  # its adjusted p, if it passed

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
        """Every agent, linked or not."""
        return self._family.data.agents

    @property
    def n_tests(self) -> int:
        """The size of the family of tests that the correction covers."""
        return self._family.n_tests

    @property
    def null(self) -> str:
        """The name of the null."""
        return self._family.null

    @property
    def options(self) -> dict[str, Any]:
        """The signs and the null's options, as they were given."""
        return deepcopy(self._family.options)

    @property
    def simulated(self) -> bool:
        """Whether the data are simulated."""
        return self._family.data.simulated

    def with_attributes(self, attributes: Any) -> Network:
        """Add columns to `nodes`, so that views can colour by them and files hold them.

        Parameters
        ----------
        attributes : DataFrame, Series or dict
            Values by agent, as `Bipartite.with_attributes` takes them.

        Returns
        -------
        Network
            The same links. This network is unchanged.

        Examples
        --------
        >>> import bilink
        >>> data = bilink.Bipartite.from_matrix(np.kron(np.eye(2), np.ones((3, 40))))
        >>> net = bilink.project(data, "hypergeometric", signed=True)
        >>> net.with_attributes(net.camps().membership).nodes["camp"].tolist()
        [0, 0, 0, 1, 1, 1]
        """
        added = align(attributes, self.agents, "agent")
        return replace(self, _added=merged(self._attributes, added))

    def stricter(self, alpha: float) -> Network:
        """Give what `project` would at a smaller alpha, with no test recomputed.

        Parameters
        ----------
        alpha : float
            At most this network's.

        Returns
        -------
        Network

        Examples
        --------
        >>> import bilink
        >>> net = bilink.project(bilink.datasets.davis(), "birg", alpha=0.1, correction="none")
        >>> bool(net.stricter(0.001).edges["p_value"].max() <= 0.001 < net.edges["p_value"].max())
        True
        """
        check_share("alpha", alpha)
        if alpha > self.alpha or self._other_sign is None:
            raise ValueError(f"These links do not tell those at alpha = {alpha:g}. Test again.")
        kept = np.flatnonzero(self._edges["p_adjusted"] <= alpha * 10**TIE)
        if not len(kept):
            self._family.check_reach(alpha, self.correction)
        edges, other = self._edges.iloc[kept].reset_index(drop=True), self._other_sign[kept]
        edges["p_adjusted"] = edges["p_adjusted"].clip(upper=alpha)
        edges["ambivalent"] = other <= alpha * 10**TIE
        ends = self._ends[0][kept], self._ends[1][kept]
        return replace(self, alpha=float(alpha), _edges=edges, _ends=ends, _other_sign=other)

    def camps(self, most: int | None = None, *, seed: int | None = 0) -> Camps:
        """Split the linked agents so that allies are together and opponents apart.

        Simulated annealing looks for the split with the fewest frustrated links: negative ones
        inside a camp, and positive ones between two. Groups that are not opposed to each other
        share a camp if a chain of negative links connects them.

        Parameters
        ----------
        most : int, optional
            The most camps allowed. With 2, the frustrated links are the classical frustration
            index. By default the links decide.
        seed : int or None
            Seeds the search; None gives fresh randomness.

        Returns
        -------
        Camps
            Each agent's camp as `membership`, and the share of frustrated links as `frustration`.
            The search cannot prove that no split does better.

        Examples
        --------
        >>> import bilink
        >>> data = bilink.Bipartite.from_matrix(np.kron(np.eye(2), np.ones((3, 40))))
        >>> net = bilink.project(data, "hypergeometric", signed=True)
        >>> net.camps()
        Camps: 2, of 3, 3 agents; frustration 0.000 (0 of 15 links)
        """
        camps = find_camps(self._signs, most, seed)
        ends, positive = camps[np.array(self._ends)], self._edges["sign"].to_numpy() > 0
        together = ends[0] == ends[1]
        frustrated = int(np.count_nonzero(together != positive))
        opposed = tuple(np.unique(ends[:, ~together & ~positive]).tolist())
        membership = pd.Series(camps, self.agents, "Int64", "camp").mask(camps < 0)
        return Camps(membership, frustrated, len(together), opposed, self.simulated)

    def balance(self) -> Balance:
        """Count the triangles by their signs.

        Returns
        -------
        Balance
            The four kinds of triangle, and how many are `unstable`.

        Examples
        --------
        >>> import bilink
        >>> data = bilink.Bipartite.from_matrix(np.kron(np.eye(2), np.ones((3, 40))))
        >>> net = bilink.project(data, "hypergeometric", signed=True)
        >>> net.balance().triangles
        20
        """
        return self._balance

    def compare(self, other: Network) -> Comparison:
        """Match links by their two labels and their sign. The labels 1 and "1" are one agent.

        Parameters
        ----------
        other : Network
            The second network. The order of a link's ends matters only if both are directed.

        Returns
        -------
        Comparison
            The shared links, those that each network has alone, and their Jaccard index.

        Examples
        --------
        >>> import bilink
        >>> data = bilink.Bipartite.from_matrix(np.kron(np.eye(2), np.ones((3, 40))))
        >>> net = bilink.project(data, "hypergeometric", signed=True)
        >>> net.compare(bilink.project(data, "hypergeometric")).jaccard
        0.4
        """
        if not isinstance(other, Network):
            raise TypeError(f"Can only compare with a Network, not {type(other).__name__}.")
        return compare_links(self, other)

    @property
    def signed(self) -> bool:
        """Whether negative links were looked for."""
        return len(self._family.signs) > 1

    @property
    def count_in_words(self) -> str:
        """The number of links, as in "6 positive and 9 negative links"."""
        n_positive = int((self._edges["sign"] > 0).sum())
        n_negative = len(self._edges) - n_positive
        last = n_negative or n_positive
        links = "link" if last == 1 else "links"
        if not self.signed or not last:
            return f"{last:,} {links}" if last else "no links"
        if n_positive and n_negative:
            return f"{n_positive:,} positive and {n_negative:,} negative {links}"
        found, lacking = ("positive", "negative") if n_positive else ("negative", "positive")
        return f"{last:,} {found} {links} and no {lacking} one"

    @property
    def assumption(self) -> str:
        """What counts as chance under the null and its options, to follow "It assumes that"."""
        return assumption(self._family)

    @property
    def notes(self) -> list[str]:
        """Sentences on what the null chose from the data, and on what limits the result."""
        return self._family.notes

    @property
    def blocks(self) -> Any:
        """The null's blocks of events, to give as `within` elsewhere; None if it has none."""
        return NULLS[self.null].blocking(self._family.settings).get("within")

    def placebo(
        self,
        runs: int = 20,
        seed: int | None = 0,
        *,
        within: Any = None,
        given: Any = None,
        n_jobs: int = -1,
        progress: bool = True,
    ) -> Placebo:
        """Count the links that the same test finds where no tie outlasts a block of events.

        In each run, every block's records are dealt out anew among the agents active in it, as
        `shuffle` does. Whatever is then found comes from dependence within blocks, so a test
        that suits the data finds next to nothing.

        Parameters
        ----------
        runs : int
            Each takes about as long as the projection did.
        seed : int or None
        within, given : optional
            The blocks and groups, as for the peers nulls. By default those of the network; if its
            null has none, the blocks are chosen from the data.
        n_jobs : int
            Threads; -1 for one a core.
        progress : bool

        Returns
        -------
        Placebo

        Examples
        --------
        >>> import bilink
        >>> votes = bilink.datasets.parliament(n_members=40, n_events=400).data
        >>> net = bilink.project(votes, "peers-present", opposing=[("yes", "no")])
        >>> net.placebo(runs=3).links.tolist()
        [0, 0, 0]
        """
        from bilink.projection.placebo import run_placebo  # it builds networks itself

        return run_placebo(
            self._family, self.alpha, self.correction, len(self._edges),
            runs=runs, seed=seed, within=within, given=given, n_jobs=n_jobs, progress=progress,
        )  # fmt: skip

    def methods(self) -> str:
        """Write a paragraph for a paper: what was tested, how, and what the null assumes.

        Returns
        -------
        str
            The paragraph, and after it the references that it cites.

        Examples
        --------
        >>> import bilink
        >>> data = bilink.Bipartite.from_matrix(np.kron(np.eye(2), np.ones((3, 40))))
        >>> net = bilink.project(data, "hypergeometric", signed=True)
        >>> "Of 30 tests" in net.methods()
        True
        """
        return methods_paragraph(self._family, self.alpha, self.correction, self._outcome())

    def to_networkx(self) -> nx.Graph:
        """Convert to a networkx graph.

        Returns
        -------
        networkx.Graph
            Every agent and link, with the tables' columns as attributes; a DiGraph if directed.

        Examples
        --------
        >>> import bilink
        >>> data = bilink.Bipartite.from_matrix(np.kron(np.eye(2), np.ones((3, 40))))
        >>> net = bilink.project(data, "hypergeometric", signed=True)
        >>> net.to_networkx().edges[0, 3]["sign"]
        -1
        """
        return to_graph(self._nodes, self._edges, self._about())

    def save(self, path: str | os.PathLike[str], table: str = "edges") -> None:
        """Write the network to a file, whole or not at all.

        Parameters
        ----------
        path : str or path
            A graph file (.graphml or .gexf), or a table (.csv, .tsv, .csv.gz or .parquet).
        table : {"edges", "nodes"}
            What a table holds.

        Examples
        --------
        >>> import bilink
        >>> data = bilink.Bipartite.from_matrix(np.kron(np.eye(2), np.ones((3, 40))))
        >>> net = bilink.project(data, "hypergeometric", signed=True)
        >>> net.save("links.csv")
        >>> len(pd.read_csv("links.csv"))
        15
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
        n_both = int(self._edges["ambivalent"].sum())
        both = f" ({n_both:,} passed both tests, and the smaller p-value sets the sign)"
        return self.count_in_words + both * (n_both > 0)

    def _about(self) -> dict[str, Any]:
        names = ("null", "alpha", "correction", "n_tests", "simulated", "directed")
        return {name: getattr(self, name) for name in names} | {
            "name": "Validated projection" + " of simulated data" * self.simulated,
            "methods": self.methods(),
        }

    @cached_property
    def _adjacency(self) -> list[sparse.csr_array]:
        """The upper triangles of the positive and the negative links."""
        first, second = np.minimum(*self._ends), np.maximum(*self._ends)
        positive, shape = self._edges["sign"].to_numpy() > 0, (len(self.agents),) * 2
        return [
            sparse.csr_array((np.ones(kept.sum(), np.int32), (first[kept], second[kept])), shape)
            for kept in (positive, ~positive)
        ]

    @cached_property
    def _signs(self) -> sparse.csr_array:
        """The upper triangle of each pair's positive less its negative links."""
        return self._adjacency[0] - self._adjacency[1]

    @cached_property
    def _balance(self) -> Balance:
        return count_triads(self._signs)

    @cached_property
    def _attributes(self) -> pd.DataFrame:
        taken = _COMPUTED + _DIRECTED * self.directed
        renamed = {name: f"{name}_attribute" for name in taken}
        given = self._family.data.agent_attributes if self._added is None else self._added
        return given.rename(columns=renamed)

    @cached_property
    def _nodes(self) -> pd.DataFrame:
        computed = node_columns(*self._adjacency)
        if self.directed:
            for name, ends in zip(_DIRECTED, self._ends, strict=True):
                computed[name] = np.bincount(ends, minlength=len(self.agents))
        return pd.concat([pd.DataFrame(computed, self.agents), self._attributes], axis=1)
