"""Each agent's place in a signed network: degrees, component and community."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from bilink.projection.communities import louvain
from bilink.projection.tiles import Positions


def node_columns(positive: sparse.csr_array, negative: sparse.csr_array) -> dict[str, NDArray[Any]]:
    from scipy.sparse.csgraph import connected_components

    allies, opponents = (
        (matrix.sum(axis=0) + matrix.sum(axis=1)).astype(np.int64)
        for matrix in (positive, negative)
    )
    return {
        "degree": allies + opponents,
        "positive_degree": allies,
        "negative_degree": opponents,
        "component": by_size(connected_components(positive + negative, directed=False)[1]),
        "community": by_size(louvain(positive)),
    }


def by_size(labels: Positions) -> Positions:
    """Number groups from 0, the largest first."""
    _, group, sizes = np.unique(labels, return_inverse=True, return_counts=True)
    return np.argsort(np.argsort(-sizes, kind="stable"))[group]
