"""How much of the agreement in one block carries over into the next few, and then fades."""

import math
from functools import cache

import numpy as np

from bilink.projection.peers.agreement import Agreement, Scaled
from bilink.projection.tiles import Floats

MOST_PRODUCTS = 2_000_000  # pairs times blocks; beyond that, a sample of the agents serves
FEWEST_AGENTS = 40
MOST_LAGS = 24
HABIT_LAGS = 16
NEAR_LAGS = (2, 3)
TIED_ABOVE = 3.0  # a standard score
MOST_LEFT_OUT = 0.05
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
    # A few strong ties would hide what carries over among all the other pairs.
    scores = np.abs(products.sum(axis=0)) / (np.linalg.norm(products, axis=0) + 1e-300)
    kept = scores <= max(TIED_ABOVE, np.quantile(np.append(scores, 0), 1 - MOST_LEFT_OUT))
    products *= kept
    active = scaled.active[sample].T
    present, squares = (active[:, first] & active[:, second] & kept).astype(float), products**2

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


def habit_covariances(scaled: Scaled) -> tuple[Floats, Floats]:
    """Rows for agents i and j whose product is the variance that habits add to a shared block.

    Some agents keep to a side for months and others never, so `carry_over`'s one factor cannot
    serve all pairs. By Bartlett's formula, a pair's variance is the sum over lags of the
    products of their own autocovariances; at lag 0, the peers' mean is in the null already.
    """
    habits, n_active = scaled.habits, np.maximum(scaled.active.sum(axis=1), 1)
    lags = range(min(HABIT_LAGS, habits.shape[1]))
    own = np.stack([habits[:, lag:].swapaxes(1, 2) @ habits[:, : -lag or None] for lag in lags], 1)
    own /= n_active[:, None, None, None]
    stays = np.array([(scaled.group == g).sum(axis=1) for g in range(scaled.group.max() + 1)])
    of_groups = np.tensordot(stays / np.maximum(stays.sum(axis=1), 1)[:, None], own[:, 0], 1)
    usual = np.tensordot(stays.T / n_active[:, None], of_groups, 1)
    other = 2 * own
    other[:, 0] = own[:, 0] - usual
    return own.reshape(len(own), -1), other.reshape(len(own), -1)
