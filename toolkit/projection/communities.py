"""Communities by the Louvain method (Blondel et al., 2008)."""

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from bilink._compile import kernel

Integers = NDArray[np.int64]

LEAST_GAIN = 1e-7  # of modularity, in one pass over the nodes


def louvain(upper: sparse.csr_array) -> Integers:
    """A label for each node, from the upper triangle of the links. A node with none is alone."""
    links = (upper + upper.T).astype(np.int64)
    labels, rng = np.arange(links.shape[0]), np.random.default_rng(0)
    while links.nnz:
        n = links.shape[0]
        strengths, groups, order = links.sum(axis=1), np.arange(n), rng.permutation(n)
        graph = links.indptr.astype(np.int64), links.indices.astype(np.int64), links.data, strengths
        totals, ties, whole = strengths.copy(), np.zeros(n, np.int64), float(strengths.sum())
        while _move_nodes(*graph, whole, order, groups, totals, ties) > LEAST_GAIN:
            pass
        found, groups = np.unique(groups, return_inverse=True)
        if len(found) == n:
            break
        labels = groups[labels]
        members = sparse.csr_array((np.ones(n, np.int64), (np.arange(n), groups)))
        links = members.T.tocsr() @ (links @ members)
    _, first = np.unique(labels, return_index=True)
    return first[labels]


@kernel
def _move_nodes(
    starts: Integers,
    neighbours: Integers,
    weights: Integers,
    strengths: Integers,
    whole: float,
    order: Integers,
    groups: Integers,
    totals: Integers,
    ties: Integers,
) -> float:
    """Move each node to the neighbouring group that suits it best; return the modularity gained.

    `totals` holds each group's strength, and `ties` is zeroed room for a node's links to each.
    """
    gained = 0.0
    for turn in range(len(order)):
        node = order[turn]
        best, share = groups[node], strengths[node] / whole
        totals[best] -= strengths[node]
        for at in range(starts[node], starts[node + 1]):
            if neighbours[at] != node:
                ties[groups[neighbours[at]]] += weights[at]
        staying = most = ties[best] - share * totals[best]
        for at in range(starts[node], starts[node + 1]):
            group = groups[neighbours[at]]
            worth = ties[group] - share * totals[group]
            ties[group] = 0
            if worth > most:
                best, most = group, worth
        groups[node] = best
        totals[best] += strengths[node]
        gained += most - staying
    return 2 * gained / whole
