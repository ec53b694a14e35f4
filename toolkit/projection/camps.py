"""Camps: groups with their positive links inside and their negative links between them."""

from collections import deque
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import sparse
from scipy.special import bdtr

from bilink._checks import check_count, check_seed
from bilink._compile import kernel
from bilink.data.attributes import align
from bilink.projection.structure import by_size

Integers = NDArray[np.int64]

MOST_SEARCHES = 24
LINKS_TO_SEARCH = 100_000  # over all searches, so that a large network gets only one
WARM_SWEEPS, COLD_SWEEPS = 40, 8


@dataclass(frozen=True, eq=False, repr=False)
class Camps:
    """A split of a signed network, and how many of its links disagree with the split.

    Attributes
    ----------
    membership : pandas.Series
        Each agent's camp, numbered from 0 with the largest first. Missing for agents with no link.
    frustrated : int
        The negative links inside a camp, and the positive links between two.
    n_links : int
        All links of the network.
    opposed : tuple of int
        The camps that have a negative link to another. The rest only keep to themselves.
    simulated : bool
        Whether the data are simulated.

    Examples
    --------
    >>> Camps(pd.Series([0, 0, 1]), 1, n_links=4, opposed=(0, 1), simulated=False).frustration
    0.25
    """

    membership: "pd.Series[Any]"
    frustrated: int
    n_links: int
    opposed: tuple[int, ...]
    simulated: bool

    @property
    def frustration(self) -> float:
        """The share of the links that are frustrated, from 0 to 1; 0 if there is no link."""
        return self.frustrated / max(self.n_links, 1)

    @property
    def sizes(self) -> "pd.Series[int]":
        """The number of agents in each camp."""
        return self.membership.value_counts().sort_index().astype(np.int64).rename("size")

    def place(self, groups: Any, *, fewest: int = 3, share: float = 2 / 3) -> pd.DataFrame:
        """Say which of the opposed camps each group, such as a party, belongs to.

        A group is placed if one camp holds `fewest` of its members, and `share` of those who are in
        an opposed camp. If most of the group is in none, the few who are must speak for the rest,
        so the camp's lead must also pass a two-sided sign test at 5%, as 6 to 0 does.

        Parameters
        ----------
        groups : Series or dict
            Each agent's group. Agents with none are left out.
        fewest : int
        share : float
            Above a half.

        Returns
        -------
        pandas.DataFrame
            A row for every `group`, the largest first: its `members`, those who are `sided` (in an
            opposed camp), the `verdict` ("placed", "split" or "too few"), its `camp` if it is
            placed, and its members in each opposed camp, as `in_camp_0` and so on.

        Examples
        --------
        >>> camps = Camps(pd.Series([0, 0, 0, 0, 0, 1, 1, 1]), 0, 28, (0, 1), simulated=False)
        >>> camps.place(dict(enumerate("AAABBBBC")))["verdict"].to_dict()
        {'B': 'split', 'A': 'placed', 'C': 'too few'}
        """
        check_count("fewest", fewest)
        if not 0.5 < share <= 1:
            raise ValueError(f"share must be above 0.5, and at most 1; got {share!r}.")
        group, labels = pd.factorize(align(groups, self.membership.index, "agent").iloc[:, 0])
        camp = pd.Index(self.opposed).get_indexer(pd.Index(self.membership.fillna(-1)))
        counts = np.zeros((len(labels) + 1, len(self.opposed) + 1), np.int64)
        np.add.at(counts, (group, camp), 1)  # -1, for none, is the last row or column
        members, counts = counts[:-1].sum(axis=1), counts[:-1, :-1]
        sided, most = counts.sum(axis=1), counts.max(axis=1, initial=0)
        seen = sided >= np.maximum(fewest, members / 2)
        beyond_chance = bdtr(sided - most, sided, 0.5) <= 0.025
        placed = (most >= np.maximum(fewest, share * sided - 1e-9)) & (seen | beyond_chance)
        verdict = np.where(placed, "placed", np.where(seen, "split", "too few"))
        own = pd.Series((counts == most[:, None]) @ np.array(self.opposed, np.int64), dtype="Int64")
        columns = {"members": members, "sided": sided, "verdict": verdict, "camp": own[placed]}
        columns |= {f"in_camp_{number}": counts[:, at] for at, number in enumerate(self.opposed)}
        table = pd.DataFrame(columns, range(len(labels))).set_axis(labels.rename("group"))
        return table.sort_values("members", ascending=False, kind="stable")

    def __repr__(self) -> str:
        sizes = [f"{size:,}" for size in self.sizes]
        listed = f", of {', '.join(sizes[:8] + ['...'] * (len(sizes) > 8))} agents" * bool(sizes)
        return (
            f"Camps: {len(sizes):,}{listed}; frustration {self.frustration:.3f} "
            f"({self.frustrated:,} of {self.n_links:,} links){' (simulated data)' * self.simulated}"
        )


def find_camps(upper: sparse.csr_array, most: int | None, seed: int | None) -> Integers:
    """Each node's camp, or -1, from the upper triangle of the links' signs."""
    from scipy.sparse.csgraph import connected_components

    check_seed(seed)
    if most is not None:
        check_count("most", most)
    signs = (upper + upper.T).astype(np.int64)
    camps, linked = np.full(signs.shape[0], -1), np.flatnonzero(np.diff(signs.indptr))
    if not len(linked):
        return camps
    signs, rng = signs[linked][:, linked], np.random.default_rng(seed)
    # With far more labels than nodes, a label drawn at random is nearly always a new group.
    groups = _search(signs, np.arange(len(linked)), 4 * len(linked), rng)
    groups = by_size(_pieces(signs, groups))
    enmity = _between(signs, groups) < 0
    sides, rivalries = _sides(enmity)[groups], connected_components(enmity)[1][groups]
    labels = rivalries * len(linked) + sides
    if most is not None and len(np.unique(labels)) > most:
        labels = _search(signs, np.minimum(sides, most - 1), most, rng)
    camps[linked] = by_size(labels)
    return camps


def _inside(signs: sparse.csr_array, labels: Integers) -> NDArray[np.bool_]:
    """Whether each stored link has both ends under one label."""
    return np.asarray(np.repeat(labels, np.diff(signs.indptr)) == labels[signs.indices])


def _frustrated(signs: sparse.csr_array, labels: Integers) -> int:
    return int(np.abs(signs.data) @ (_inside(signs, labels) != (signs.data > 0))) // 2


def _pieces(signs: sparse.csr_array, labels: Integers) -> Integers:
    """Split each label's nodes into the parts that positive links hold together."""
    from scipy.sparse.csgraph import connected_components

    held = signs.copy()
    held.data = _inside(signs, labels) & (signs.data > 0)
    held.eliminate_zeros()
    return np.asarray(connected_components(held, directed=False)[1], np.int64)


def _between(signs: sparse.csr_array, groups: Integers) -> sparse.csr_array:
    """Positive less negative links, for each pair of groups."""
    nodes = np.arange(len(groups))
    members = sparse.csr_array((np.ones_like(nodes), (groups, nodes)))
    return members @ (members @ signs).T.tocsr()


def _search(
    signs: sparse.csr_array, start: Integers, n_labels: int, rng: np.random.Generator
) -> Integers:
    """The least frustrated labels that annealing finds, again and again from the best so far."""
    hottest = np.sqrt(signs.nnz / signs.shape[0])
    best = _settle(signs, start.copy(), n_labels, rng)
    least = _frustrated(signs, best)
    for _ in range(int(np.clip(2 * LINKS_TO_SEARCH // signs.nnz, 1, MOST_SEARCHES))):
        if not least:
            break
        labels = best.copy()
        _sweep(signs, labels, n_labels, np.geomspace(hottest, 0.2, WARM_SWEEPS), rng)
        labels = _settle(signs, labels, n_labels, rng)
        if (frustrated := _frustrated(signs, labels)) < least:
            best, least = labels, frustrated
    return best


def _settle(
    signs: sparse.csr_array, labels: Integers, n_labels: int, rng: np.random.Generator
) -> Integers:
    """Move single nodes, and then whole pieces, for as long as that frustrates fewer links."""
    cold, least = np.zeros(COLD_SWEEPS), np.inf
    while (frustrated := _frustrated(signs, labels)) < least:
        least = frustrated
        _sweep(signs, labels, n_labels, cold, rng)
        pieces = _pieces(signs, labels)
        of_pieces = labels[np.unique(pieces, return_index=True)[1]]
        _sweep(_between(signs, pieces), of_pieces, n_labels, cold, rng)
        labels = of_pieces[pieces]
    return labels


def _sweep(
    signs: sparse.csr_array,
    labels: Integers,
    n_labels: int,
    temperatures: NDArray[np.float64],
    rng: np.random.Generator,
) -> None:
    """Offer every node a move at each temperature, changing `labels` in place."""
    graph = signs.indptr.astype(np.int64), signs.indices.astype(np.int64), signs.data
    ties = np.zeros(n_labels, np.int64)
    for temperature in temperatures:
        chances = rng.random((2, len(labels)))
        offered = (n_labels * chances[0]).astype(np.int64)
        _move_nodes(*graph, labels, offered, temperature * np.log1p(-chances[1]), ties)


@kernel
def _move_nodes(
    starts: Integers,
    neighbours: Integers,
    weights: Integers,
    labels: Integers,
    offered: Integers,
    least_gain: NDArray[np.float64],
    ties: Integers,
) -> None:
    """Move each node to its best other label, a neighbour's or the one offered, if it gains enough.

    `ties` is zeroed room for a node's positive less negative links to each label.
    """
    for node in range(len(labels)):
        own, best = labels[node], offered[node]
        for at in range(starts[node], starts[node + 1]):
            if neighbours[at] != node:
                ties[labels[neighbours[at]]] += weights[at]
        for at in range(starts[node], starts[node + 1]):
            label = labels[neighbours[at]]
            if label != own and (best == own or ties[label] > ties[best]):
                best = label
        if ties[best] - ties[own] >= least_gain[node]:
            labels[node] = best
        ties[own] = 0
        for at in range(starts[node], starts[node + 1]):
            ties[labels[neighbours[at]]] = 0


def _sides(enmity: sparse.csr_array) -> Integers:
    """Put each group on the first side that holds none of its enemies.

    Groups are numbered by size. Going breadth first from the largest finds two sides wherever two
    are enough.
    """
    sides = np.full(enmity.shape[0], -1)
    reached = np.zeros(len(sides), bool)
    for largest in range(len(sides)):
        queue = deque([] if reached[largest] else [largest])
        reached[largest] = True
        while queue:
            group = queue.popleft()
            enemies = np.sort(enmity.indices[enmity.indptr[group] : enmity.indptr[group + 1]])
            sides[group] = min(set(range(len(enemies) + 1)) - set(sides[enemies].tolist()))
            queue.extend(enemies[~reached[enemies]])
            reached[enemies] = True
    return sides
