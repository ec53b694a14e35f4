"""Structural balance: triangles by their signs, and what random signs would give."""

from __future__ import annotations

import math
from collections.abc import Iterable
from dataclasses import dataclass
from fractions import Fraction
from typing import TYPE_CHECKING

import numpy as np
from scipy import sparse

from bilink._tasks import track
from bilink.projection.tiles import Positions

if TYPE_CHECKING:
    from bilink.projection.network import Network

PATHS_PER_STEP = 20_000_000


@dataclass(frozen=True, repr=False)
class Balance:
    """Triangles by their signs. Those with one or three negative links are unstable.

    Attributes
    ----------
    all_positive, one_negative, two_negative, all_negative : int
        The number of triangles of each kind.

    Examples
    --------
    >>> Balance(5, 1, 3, 1).unstable
    2
    """

    all_positive: int
    one_negative: int
    two_negative: int
    all_negative: int

    @property
    def unstable(self) -> int:
        """The triangles with one or three negative links."""
        return self.one_negative + self.all_negative

    @property
    def triangles(self) -> int:
        """All triangles."""
        return self.unstable + self.all_positive + self.two_negative

    def __repr__(self) -> str:
        return (
            f"Balance: {self.triangles:,} triangles, {self.unstable:,} unstable "
            f"(+++ {self.all_positive:,}, ++- {self.one_negative:,}, "
            f"+-- {self.two_negative:,}, --- {self.all_negative:,})"
        )


@dataclass(frozen=True)
class BalanceBaseline:
    """A network's unstable triangles, against those of the same links with their signs shuffled.

    Attributes
    ----------
    triangles, unstable : int
        All triangles of the network, and the unstable ones.
    expected, std : float
        The exact mean and standard deviation of the unstable ones over all shuffles.

    Examples
    --------
    >>> BalanceBaseline(triangles=100, unstable=20, expected=50.0, std=10.0).p_bound
    0.1
    """

    triangles: int
    unstable: int
    expected: float
    std: float

    @property
    def p_bound(self) -> float:
        """The most that the chance of so few unstable triangles can be, by Cantelli's bound."""
        lack = self.expected - self.unstable
        return self.std**2 / (self.std**2 + lack**2) if lack > 0 else 1.0


def _steps(links: sparse.csr_array) -> Iterable[Positions]:
    """Runs of rows from which a bounded number of paths of two links start."""
    work = np.cumsum(links @ np.diff(links.indptr).astype(np.int64)) // PATHS_PER_STEP
    steps = np.split(np.arange(len(work)), np.flatnonzero(np.diff(work)) + 1)
    return track(steps, len(steps), "Counting triangles", True)


def count_triads(signs: sparse.csr_array) -> Balance:
    """From the upper triangle of the links' signs."""
    by_sign, counts = [part.astype(np.int32) for part in (signs > 0, signs < 0)], [0, 0, 0, 0]
    for rows in _steps(by_sign[0] + by_sign[1]):
        sides = [matrix[rows] for matrix in by_sign]
        for first, second in np.ndindex(2, 2):
            paths = sides[first] @ by_sign[second]
            for third, closing in enumerate(sides):
                counts[first + second + third] += int(paths.multiply(closing).sum(dtype=np.int64))
    return Balance(*counts)


def balance_baseline(net: Network) -> BalanceBaseline:
    """Compare a network's unstable triangles with those that random signs would give.

    The links stay where they are, and their signs are dealt out anew. Nothing is sampled.

    Parameters
    ----------
    net : Network
        A network with links of both signs; otherwise shuffling changes nothing.

    Returns
    -------
    BalanceBaseline
        The unstable triangles, their mean and standard deviation over all shuffles, and a bound
        on the p-value.

    Examples
    --------
    >>> import bilink
    >>> data = bilink.Bipartite.from_matrix(np.kron(np.eye(2), np.ones((3, 40))))
    >>> baseline = balance_baseline(bilink.project(data, "hypergeometric", signed=True))
    >>> baseline.unstable, round(baseline.expected, 2)
    (0, 9.63)
    """
    signs, triads = net._signs, net.balance()
    upper = (signs != 0).astype(np.int32)
    links, n_links, n_negative = upper + upper.T, upper.nnz, (signs < 0).nnz
    touching = 0  # ordered pairs of triangles that share a link
    for rows in _steps(links):
        on_link = (links[rows] @ links).multiply(upper[rows]).data.astype(np.int64)
        touching += int(on_link @ (on_link - 1))

    def mean_product(n_drawn: int) -> Fraction:
        """The mean product of the signs of so many different links."""
        ways = (
            (-1) ** k * math.comb(n_negative, k) * math.comb(n_links - n_negative, n_drawn - k)
            for k in range(n_drawn + 1)
        )
        return Fraction(sum(ways), math.comb(n_links, n_drawn) or 1)

    # A triangle's product of signs is -1 if it is unstable, and a shared link's sign cancels.
    n = triads.triangles
    mean = n * mean_product(3)
    square = n + touching * mean_product(4) + (n * (n - 1) - touching) * mean_product(6)
    return BalanceBaseline(n, triads.unstable, float(n - mean) / 2, math.sqrt(square - mean**2) / 2)
