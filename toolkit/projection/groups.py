"""A network's links by the groups that its agents belong to, and what those groups are made of."""

from __future__ import annotations

from collections.abc import Hashable, Mapping
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np
import pandas as pd
from scipy import sparse

from bilink._checks import check_memory
from bilink.data.attributes import align
from bilink.data.bipartite import Bipartite, check_data
from bilink.data.labels import find_column
from bilink.data.spells import agent_groups
from bilink.projection.mixture import overlap_pvalue
from bilink.projection.tiles import Positions

if TYPE_CHECKING:
    from bilink.projection.network import Network

Grouping: TypeAlias = "Hashable | pd.Series[Any] | Mapping[Any, Any]"

_SIGNS = {"positive": 1, "negative": -1}


def _groups(net: Network, by: Grouping) -> tuple[Positions, pd.Index[Any], Positions]:
    """Each agent's group or -1, the groups' labels with the largest first, and their sizes."""
    if isinstance(by, pd.Series | Mapping):
        values = align(by, net.agents, "agent").iloc[:, 0]
    else:
        table = net._attributes if by in net._attributes else net._nodes  # which takes longer
        values = table[find_column(table, by)]
    codes, labels = pd.factorize(values, sort=values.dtype.kind in "iuf")
    sizes = np.bincount(codes[codes >= 0], minlength=len(labels))
    order = np.argsort(-sizes, kind="stable")
    return np.append(np.argsort(order), -1)[codes], labels[order], sizes[order]


def _links(net: Network, codes: Positions, n_groups: int) -> dict[str, sparse.csr_array]:
    """The links of each sign from group to group; undirected ones lie in the upper triangle."""
    ends, sign = codes[np.array(net._ends)], net._edges["sign"].to_numpy()
    ends = ends if net.directed else np.sort(ends, axis=0)
    counts = {}
    for name, wanted in _SIGNS.items():
        first, second = ends[:, (sign == wanted) & (ends >= 0).all(axis=0)]
        counts[name] = sparse.csr_array((np.ones_like(first), (first, second)), (n_groups,) * 2)
    return counts


def _pairs_among(net: Network, sizes: Any) -> Any:
    return sizes * (sizes - 1) // (1 if net.directed else 2)


def main_group(data: Bipartite, by: Any = "party") -> pd.Series[Any]:
    """Give the group in which each agent had most of its links, such as a member's main party.

    An attribute that changes over time shows an agent's last value, although its ties may all
    date from before a late change.

    Parameters
    ----------
    data : Bipartite
        The links to count.
    by : str or DataFrame
        An attribute of the agents, or a table of spells.

    Returns
    -------
    pandas.Series
        By agent, named as in "main_party". It is missing if most links were made in no group. A
        tie goes to the group of the agent's latest link.

    Examples
    --------
    >>> data = Bipartite.from_matrix([[1, 1, 1]])
    >>> spells = pd.DataFrame({"agent": 0, "group": ["A", "B"], "first": [0, 2], "last": [1, 2]})
    >>> main_group(data.with_spells(spells)).tolist()
    ['A']
    """
    check_data(data)
    spells, (agent, event) = agent_groups(data, by), data.matrix.tocoo().coords
    links = {"agent": agent, "group": spells.at(agent, event), "tick": spells.ticks[event]}
    stays = pd.DataFrame(links).groupby(["agent", "group"])["tick"].agg(["size", "max"])
    longest = stays.sort_values(["size", "max"]).reset_index().groupby("agent")["group"].last()
    labels = pd.Series(spells.groups).reindex(longest.reindex(range(data.shape[0]), fill_value=-1))
    return labels.set_axis(data.agents).rename(f"main_{by if isinstance(by, str) else 'group'}")


def group_links(net: Network, by: Grouping, *, pooled: bool = False) -> pd.DataFrame:
    """Count the pairs and the links within groups and between them.

    Parameters
    ----------
    net : Network
        If it is directed, pairs are ordered, and links go from `group` to `other`.
    by : str, Series or dict
        A column of `net.nodes`, or each agent's group. Agents with no group are left out.
    pooled : bool
        Add up over the groups.

    Returns
    -------
    pandas.DataFrame
        The counts `pairs`, `positive` and `negative`. There is a row for each `group` with itself
        and with each `other`, the largest groups first; or, if `pooled`, the two rows "within"
        and "between".

    Examples
    --------
    >>> import bilink
    >>> data = bilink.Bipartite.from_matrix(np.kron(np.eye(2), np.ones((3, 40))))
    >>> net = bilink.project(data, "hypergeometric", signed=True)
    >>> group_links(net, "community", pooled=True)
             pairs  positive  negative
    within       6         6         0
    between      9         0         9
    """
    codes, labels, sizes = _groups(net, by)
    links = _links(net, codes, len(labels))
    if pooled:
        within = {"pairs": _pairs_among(net, sizes).sum()}
        within |= {name: counts.trace() for name, counts in links.items()}
        everywhere = [_pairs_among(net, sizes.sum()), *(counts.sum() for counts in links.values())]
        table = pd.DataFrame([within, dict(zip(within, everywhere, strict=True))], dtype=np.int64)
        table.iloc[1] -= table.iloc[0]
        return table.set_axis(["within", "between"])
    advice = "Use group_summary, or pooled counts."
    check_memory(f"A table of {len(labels):,} groups by each other", 60 * len(labels) ** 2, advice)
    row, col = np.triu_indices(len(labels), -len(labels) * net.directed)
    pairs = np.where(row == col, _pairs_among(net, sizes[row]), sizes[row] * sizes[col])
    counted = {name: counts.toarray()[row, col] for name, counts in links.items()}
    return pd.DataFrame({"group": labels[row], "other": labels[col], "pairs": pairs, **counted})


def group_summary(net: Network, by: Grouping) -> pd.DataFrame:
    """Give each group's size and the links inside it.

    Parameters
    ----------
    net : Network
        The links to count.
    by : str, Series or dict
        A column of `net.nodes`, or each agent's group. Agents with no group are left out.

    Returns
    -------
    pandas.DataFrame
        A row for each `group`, the largest first: its `size`, the `pairs` and the `positive` and
        `negative` links inside it, and `density`, the share of its pairs with a positive link.

    Examples
    --------
    >>> import bilink
    >>> data = bilink.Bipartite.from_matrix(np.kron(np.eye(2), np.ones((3, 40))))
    >>> group_summary(bilink.project(data, "hypergeometric"), "component")["positive"].tolist()
    [3, 3]
    """
    codes, labels, sizes = _groups(net, by)
    inside = {name: counts.diagonal() for name, counts in _links(net, codes, len(labels)).items()}
    pairs = _pairs_among(net, sizes)
    table = pd.DataFrame({"group": labels, "size": sizes, "pairs": pairs, **inside})
    return table.assign(density=table["positive"] / table["pairs"])


def enrichment(net: Network, of: Grouping, by: Grouping) -> pd.DataFrame:
    """Test which values of an attribute are over-represented in which groups.

    Each group of two or more is compared with a random sample of the same size, drawn from all
    agents whose value is known. The p-values are exact hypergeometric tails.

    Parameters
    ----------
    net : Network
        The network whose agents are grouped.
    of : str, Series or dict
        The groups: a column of `net.nodes`, such as "community", or each agent's group.
    by : str, Series or dict
        The attribute, given in the same way.

    Returns
    -------
    pandas.DataFrame
        A row for each `group` and each `value` that occurs in it, the most significant first:
        the `count`, its `share` of the group, the value's `share_overall`, the `p_value`, and
        `p_adjusted`, by Bonferroni over all groups and values.

    Examples
    --------
    >>> import bilink
    >>> data = bilink.Bipartite.from_matrix(np.kron(np.eye(2), np.ones((3, 40))))
    >>> net = bilink.project(data, "hypergeometric")
    >>> enrichment(net, "community", dict(enumerate("aaabbb")))["p_value"].round(3).tolist()
    [0.05, 0.05]
    """
    group, groups, sizes = _groups(net, of)
    value, values, overall = _groups(net, by)
    n_tested, n_known = np.count_nonzero(sizes > 1), overall.sum()  # the largest come first
    kept = (group >= 0) & (group < n_tested) & (value >= 0)
    (row, col), counts = np.unique([group[kept], value[kept]], axis=1, return_counts=True)
    known = np.bincount(group[kept])[row]
    p_values = overlap_pvalue(counts, n_known, known, overall[col]) if len(counts) else np.empty(0)
    columns = {
        "group": groups[row],
        "value": values[col],
        "count": counts,
        "share": counts / known,
        "share_overall": overall[col] / n_known,
        "p_value": p_values,
        "p_adjusted": np.minimum(p_values * n_tested * len(values), 1),
    }
    return pd.DataFrame(columns).sort_values("p_value", kind="stable", ignore_index=True)
