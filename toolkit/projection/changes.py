"""Matching the links of two networks."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from bilink.data.labels import find_columns, locate
from bilink.projection.tiles import Positions

if TYPE_CHECKING:
    from bilink.projection.network import Network

_LINK = ["source", "target", "sign"]


@dataclass(frozen=True, eq=False, repr=False)
class Comparison:
    """The links that two networks share, and those that each has alone.

    Attributes
    ----------
    shared, only_first, only_second : pandas.DataFrame
        Links, each with its `source`, `target` and `sign`.
    simulated : bool
        Whether either network comes from simulated data.

    Examples
    --------
    >>> import bilink
    >>> net = bilink.project(bilink.datasets.davis(), "birg")
    >>> net.compare(net).jaccard
    1.0
    """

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


def _matched(net: Network, agents: pd.Index[Any], ends: Any, signs: Any) -> list[Any]:
    """Which of the network's links the other has, and which of the other's the network has."""
    n_agents = len(net.agents)

    def keys(ends: Positions, signs: Any) -> Any:
        first, second = ends if net.directed else np.sort(ends, axis=0)
        return np.where((ends >= 0).all(axis=0), (first * n_agents + second) * signs, 0)

    ours = keys(np.array(net._ends, np.int64), net._edges["sign"].to_numpy())
    theirs = keys(locate(net.agents, agents)[np.array(ends)], signs)
    return [pd.Index(ours).isin(theirs), pd.Index(theirs).isin(ours)]


def compare_links(first: Network, second: Network) -> Comparison:
    if first.directed != second.directed:
        raise ValueError("A directed network can only be compared with another directed one.")
    ours, theirs = first._edges[_LINK], second._edges[_LINK]
    in_second, in_first = _matched(first, second.agents, second._ends, theirs["sign"].to_numpy())
    parts = ours[in_second], ours[~in_second], theirs[~in_first]
    shared, only_first, only_second = (part.reset_index(drop=True) for part in parts)
    return Comparison(shared, only_first, only_second, first.simulated or second.simulated)


def link_changes(
    net: Network, earlier: Network | pd.DataFrame, agents: Iterable[Any] | None = None
) -> pd.DataFrame:
    """List the links that a network has gained, lost and kept since an earlier one.

    Links match by their two labels and their sign, so one that changes sign is both lost and
    gained. Labels match as they do in reading: 1 and "1" are one agent.

    Parameters
    ----------
    net : Network
        The later network.
    earlier : Network or pandas.DataFrame
        The earlier network, or its saved edges: `source`, `target`, `sign` and `log10_p`.
    agents : list, optional
        With saved edges, all agents of the earlier run. By default, those that had a link.

    Returns
    -------
    pandas.DataFrame
        A row for each link of either network: `source`, `target`, `sign`, `change` ("gained",
        "kept" or "lost"), `in_both_runs` (whether both its agents were) and the latest `log10_p`.

    Examples
    --------
    >>> import bilink
    >>> data = bilink.Bipartite.from_matrix(np.kron(np.eye(2), np.ones((3, 40))))
    >>> then = bilink.project(data.take([0, 1, 3, 4]), "hypergeometric")
    >>> changes = link_changes(bilink.project(data, "hypergeometric"), then)
    >>> changes["change"].value_counts().to_dict()
    {'gained': 4, 'kept': 2}
    """
    if not isinstance(earlier, pd.DataFrame):
        earlier, agents = earlier.edges, earlier.agents
    columns = [*_LINK, "log10_p"]
    old = earlier[find_columns(earlier, columns)].set_axis(columns, axis=1)
    old = old.astype({"sign": np.int64, "log10_p": float})
    ends, linked = pd.factorize(pd.concat([old["source"], old["target"]]))
    ends = ends.reshape(2, -1)
    kept, remains = _matched(net, linked, ends, old["sign"].to_numpy())

    stayed = np.isin(
        range(len(net.agents)), locate(net.agents, linked if agents is None else agents)
    )
    now = net._edges[columns].assign(
        change=np.where(kept, "kept", "gained"),
        in_both_runs=stayed[net._ends[0]] & stayed[net._ends[1]],
    )
    places = locate(net.agents, linked)
    spelt = np.where(places >= 0, net.agents.to_numpy(object)[places], linked.to_numpy(object))
    old = old.assign(source=spelt[ends[0]], target=spelt[ends[1]], change="lost")
    old["in_both_runs"] = (places[ends[0]] >= 0) & (places[ends[1]] >= 0)
    changes = now if remains.all() else pd.concat([now, old[~remains]])
    changes = changes[[*_LINK, "change", "in_both_runs", "log10_p"]]
    return changes.sort_values(["change", "log10_p"], kind="stable", ignore_index=True)
