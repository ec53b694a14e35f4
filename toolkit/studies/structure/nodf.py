"""Nestedness by overlap and decreasing fill."""

from dataclasses import dataclass
from functools import partial

import numpy as np
from scipy.sparse import csr_array

from bilink._checks import check_choice
from bilink._compile import kernel
from bilink.data import Bipartite
from bilink.data.bipartite import check_data
from bilink.models.curveball import transpose
from bilink.models.grid import Integers


def nodf(data: Bipartite, layer: str = "both", *, weighted: bool = False) -> float:
    """Nestedness by overlap and decreasing fill (NODF), from 0 to 100.

    A pair of nodes scores the share of the quieter one's links that the busier one has too, or 0
    if their degrees are equal. NODF is the mean over the pairs.

    Parameters
    ----------
    data : Bipartite
        Any data. The order of the nodes does not matter.
    layer : {"both", "agents", "events"}
        Whose pairs to average over.
    weighted : bool
        Count a shared link only where the busier node's is the heavier. This needs weighted data.

    Returns
    -------
    float
        The value of `nestednodf` in the R package vegan.

    Examples
    --------
    >>> data = Bipartite.from_matrix([[3, 2, 1], [2, 2, 0], [1, 0, 0]], kind="weighted")
    >>> nodf(data), round(nodf(data, "agents", weighted=True), 1)
    (100.0, 83.3)
    """
    statistic = Nodf(layer, weighted)
    statistic.check(data)
    return statistic.of(data.matrix)


@dataclass(frozen=True)
class Nodf:
    """`nodf` with its options, on bare matrices, so that samples need no labels."""

    layer: str = "both"
    weighted: bool = False

    @classmethod
    def recognise(cls, statistic: object) -> "Nodf | None":
        """The same statistic, if it is `nodf`, with or without options."""
        if isinstance(statistic, partial) and statistic.func is nodf:
            return cls(**statistic.keywords)
        return cls() if statistic is nodf else None

    def check(self, data: Bipartite) -> None:
        check_data(data)
        check_choice("layer", self.layer, ("both", "agents", "events"))
        if self.weighted and data.kind != "weighted":
            raise ValueError(
                f"Weighted NODF needs weights, and these links are {data.kind}. To test it, fit a "
                "model of weights, such as 'fixed-totals', to weighted data."
            )

    def of(self, matrix: csr_array) -> float:
        (n, m), starts = matrix.shape, matrix.indptr
        agents = np.arange(n, dtype=np.int32).repeat(starts[1:] - starts[:-1])
        events = matrix.indices.astype(np.int32)
        total, pairs = 0.0, 0
        if self.weighted:
            _, lightness = np.unique(-matrix.data, return_inverse=True)
        layers = ("agents", n, agents, events), ("events", m, events, agents)
        for layer, size, nodes, partners in layers:
            if self.layer in (layer, "both"):
                links = nodes, partners, max(n, m)
                total += _nested_weights(*links, lightness) if self.weighted else _nested(*links)
                pairs += size * (size - 1) // 2
        return 100 * total / max(pairs, 1)


@kernel
def _nested(nodes: Integers, partners: Integers, size: int) -> float:
    """The sum of all pairs' scores, in one pass: each link counts its partner's busier nodes."""
    degrees = _tally(nodes, size)[nodes]
    starts, order = _grouped(degrees, size + 1)
    busier, total = np.zeros(size, np.int64), 0.0
    for degree in range(size, 0, -1):
        overlap = 0
        for at in range(starts[degree], starts[degree + 1]):
            overlap += busier[partners[order[at]]]
        for at in range(starts[degree], starts[degree + 1]):
            busier[partners[order[at]]] += 1
        total += overlap / degree
    return total


@kernel
def _nested_weights(nodes: Integers, partners: Integers, size: int, lightness: Integers) -> float:
    """The same for busier nodes with heavier links, kept by degree in a Fenwick tree."""
    degrees = _tally(nodes, size)[nodes]
    place = np.zeros(size + 2, np.int64)  # of each degree that occurs, from 1 for the largest
    for degree in degrees:
        place[degree] = 1
    for degree in range(size, -1, -1):
        place[degree] += place[degree + 1]
    _, by_weight = _grouped(lightness.astype(np.int32), len(lightness))
    starts, order = _grouped(partners[by_weight], size)
    links, tree, total = by_weight[order], np.zeros(place[0] + 1, np.int64), 0.0
    for partner in range(size):
        tree.fill(0)
        entered = starts[partner]
        for link in links[starts[partner] : starts[partner + 1]]:
            while lightness[links[entered]] < lightness[link]:
                at = place[degrees[links[entered]]]
                while at < len(tree):
                    tree[at] += 1
                    at += at & -at
                entered += 1
            at, overlap = place[degrees[link]] - 1, 0
            while at:
                overlap += tree[at]
                at -= at & -at
            total += overlap / degrees[link]
    return total


@kernel
def _tally(keys: Integers, size: int) -> Integers:
    counts = np.zeros(size, np.int32)
    for key in keys:
        counts[key] += 1
    return counts


@kernel
def _grouped(keys: Integers, size: int) -> tuple[Integers, Integers]:
    """Where each key starts, among the keys' positions in stable order."""
    return transpose(np.arange(len(keys) + 1, dtype=np.int32), keys, size)
