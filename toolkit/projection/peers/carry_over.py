"""How much of the agreement in one block carries over into the next few, and then fades."""

import math
from functools import cache

import numpy as np

from bilink.projection.peers.agreement import Agreement

MOST_PRODUCTS = 2_000_000  # pairs times blocks; beyond that, a sample of the agents serves
FEWEST_AGENTS = 40
MOST_LAGS = 24
NEAR_LAGS = (3, 4, 5, 6)
DRIFT = 2.0  # lasting ties may be this many times as alike in near blocks as in distant ones


def carry_over(agreement: Agreement) -> float:
    """The factor, 1 or more, by which dependence between blocks widens a pair's variance.

    It sums the autocorrelations of pairs' agreement from block to block, less the level that
    lasting ties keep up at longer lags.
    """
    scaled = agreement.scaled
    n_blocks = scaled.group.shape[1]
    if n_blocks < 4:
        return 1.0
    by_activity = np.lexsort((scaled.unit.round(9), scaled.active.sum(axis=1)))
    by_activity = by_activity[scaled.unit[by_activity] > 0]
    most = max(FEWEST_AGENTS, math.isqrt(2 * MOST_PRODUCTS // n_blocks))
    places = np.linspace(0, len(by_activity) - 1, min(most, len(by_activity)))
    sample = by_activity[places.round().astype(int)]
    first, second = np.triu_indices(len(sample), 1)
    products = np.empty((n_blocks, len(first)))
    for block in range(n_blocks):
        left, right = agreement.factors(block, sample)
        products[block] = (left @ right.T).take(first * len(sample) + second)
    active = scaled.active[sample].T
    present, squares = (active[:, first] & active[:, second]).astype(float), products**2

    @cache
    def sums(lag: int) -> tuple[float, float]:
        """The cross-product at a lag, and the most that it could be, over pairs in both blocks."""
        earlier = np.einsum("bp,bp->b", squares[:-lag], present[lag:])
        later = np.einsum("bp,bp->b", squares[lag:], present[:-lag])
        return float(np.vdot(products[:-lag], products[lag:])), np.sqrt(earlier * later).sum()

    def correlation(*lags: int) -> float:
        cross, most = np.sum([sums(min(lag, n_blocks // 2)) for lag in lags], axis=0)
        return max(float(cross), 0.0) / (float(most) + 1e-300)

    distant = correlation(*np.linspace(n_blocks / 6 + 2, n_blocks / 2, 4).astype(int))
    lasting = min(max(correlation(*NEAR_LAGS), distant), DRIFT * distant)
    total = 0.0
    for lag in range(1, min(MOST_LAGS, n_blocks // 2) + 1):
        if correlation(lag) <= lasting:
            break
        total += (correlation(lag) - lasting) * sums(lag)[1]
    return float(1 + 2 * total / (squares.sum() + 1e-300))
