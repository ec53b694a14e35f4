"""The structure of a signed network: degrees, components, communities and triads."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from bilink._tasks import track
from bilink.projection.communities import louvain
from bilink.projection.tiles import Positions

PATHS_PER_STEP = 20_000_000


@dataclass(frozen=True, repr=False)
class Balance:
    """Triangles by their signs. Those with one or three negative links are unstable."""

    all_positive: int
    one_negative: int
    two_negative: int
    all_negative: int

    @property
    def unstable(self) -> int:
        return self.one_negative + self.all_negative

    @property
    def triangles(self) -> int:
        return self.unstable + self.all_positive + self.two_negative

    def __repr__(self) -> str:
        return (
            f"Balance: {self.triangles:,} triangles, {self.unstable:,} unstable "
            f"(+++ {self.all_positive:,}, ++- {self.one_negative:,}, "
            f"+-- {self.two_negative:,}, --- {self.all_negative:,})"
        )


def count_triads(positive: sparse.csr_array, negative: sparse.csr_array) -> Balance:
    """From the upper triangles of the two signs' adjacency matrices."""
    by_sign, counts = (positive, negative), [0, 0, 0, 0]
    links = positive + negative
    work = np.cumsum(links @ np.diff(links.indptr).astype(np.int64)) // PATHS_PER_STEP
    steps = np.split(np.arange(len(work)), np.flatnonzero(np.diff(work)) + 1)
    for rows in track(steps, len(steps), "Counting triangles", True):
        sides = [matrix[rows] for matrix in by_sign]
        for first, second in np.ndindex(2, 2):
            paths = sides[first] @ by_sign[second]
            for third, closing in enumerate(sides):
                counts[first + second + third] += int(paths.multiply(closing).sum(dtype=np.int64))
    return Balance(*counts)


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
        "component": _by_size(connected_components(positive + negative, directed=False)[1]),
        "community": _by_size(louvain(positive)),
    }


def _by_size(labels: Positions) -> Positions:
    """Number groups from 0, the largest first."""
    _, group, sizes = np.unique(labels, return_inverse=True, return_counts=True)
    return np.argsort(np.argsort(-sizes, kind="stable"))[group]
