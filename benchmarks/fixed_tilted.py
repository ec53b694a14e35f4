"""A pair's tails at any depth, from a chain of trades that is steered over all its overlaps.

The chain weighs each matrix by the pair's overlap, and the weights are divided out afterwards. So
they decide where it spends its time, and the result holds whether or not they were well chosen.
"""

import math

import numba
import numpy as np


def steered_tails(matrix, first, second, log_weights, trades, seed=0):
    """Log10 upper and lower tails. Weights are -inf where the chain is not to go."""
    order = np.argsort(matrix.sum(axis=1), kind="stable")
    cells, (i, j) = np.array(matrix[order], np.int8), np.argsort(order)[[first, second]]
    visits = _visits(cells, i, j, log_weights, trades, np.random.default_rng(seed))
    with np.errstate(divide="ignore", invalid="ignore"):
        law = np.where(visits > 0, np.log(visits) - log_weights, -np.inf)
    law -= np.logaddexp.reduce(law)
    tails = np.logaddexp.accumulate(law[::-1])[::-1], np.logaddexp.accumulate(law)
    return np.where(visits > 100, tails, np.nan) / np.log(10)


@numba.njit(cache=True)
def _visits(cells, i, j, log_weights, trades, rng):
    """Half of the trades are the pair's, and half are between agents of like degree."""
    n, m = cells.shape
    visits, overlap = np.zeros(len(log_weights)), int((cells[i] & cells[j]).sum())
    log_factorial = np.array([math.lgamma(k + 1) for k in range(m + 1)])
    pools, sizes = np.empty((2, m), np.int64), np.zeros(2, np.int64)
    for trade in range(trades):
        a = (i, j)[trade >> 1 & 1] if trade & 1 else int(rng.random() * n)
        b = int(rng.random() * n) if rng.random() < 0.5 else (a + int(rng.random() * 7) - 3) % n
        a, b = (b, a) if b in (i, j) else (a, b)
        if a == b:
            continue
        steers, other = a in (i, j) and b not in (i, j), i + j - a
        sizes[:], owed, rest = 0, 0, overlap
        for event in range(m):  # the second pool holds what would add to the overlap
            if cells[a, event] != cells[b, event]:
                pool = cells[other, event] if steers else 0
                pools[pool, sizes[pool]] = event
                sizes[pool] += 1
                owed, rest = owed + cells[a, event], rest - pool * cells[a, event]
        k = np.arange(max(0, owed - sizes[0]), min(owed, sizes[1]) + 1)
        chances = log_weights[rest + k] - log_factorial[k] - log_factorial[sizes[1] - k]
        chances -= log_factorial[owed - k] + log_factorial[sizes[0] - owed + k]
        chances = np.exp(chances - chances.max())
        chances /= chances.sum()
        visits[rest + k] += chances * (trade > trades // 20)
        taken = k[min(np.searchsorted(chances.cumsum(), rng.random()), len(k) - 1)]
        overlap = rest + taken
        for pool, wanted in ((0, owed - taken), (1, taken)):
            for at in range(sizes[pool]):
                gets = rng.random() * (sizes[pool] - at) < wanted
                cells[a, pools[pool, at]], cells[b, pools[pool, at]] = gets, not gets
                wanted -= gets
    return visits
