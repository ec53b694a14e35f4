"""Proven lower bounds on tails, which spare `project` nearly all exact sums.

Every overlap here is a sum Y of independent Bernoulli(p_t) trials; the hypergeometric and its
binomial thinning are too. With excess = y - E[Y] and variance = sum p (1 - p):

- If excess <= 0, then P(Y >= y) >= 1/2, since the median is within 1 of the mean.
- Otherwise tilt Y until its mean is y. Then P(Y = y) is exp(-rate) times the tilted law's largest
  mass, which is at least 1 / sqrt(1 + 12 tilted variance). By Jensen's inequality the rate is at
  most that of the binomial with Y's variance and chance = sum p^2 (1 - p) / variance.
"""

import math

from bilink._compile import kernel

MEDIAN_CUTOFF = math.log(0.5) - 1e-6
_MARGIN = 1e-3  # far above the rounding error of the moments


@kernel
def squared_score_limit(log_cutoff: float, n_events: int) -> float:
    """The limit to pass to `near_mean`; the tilted variance is at most n_events / 4."""
    return -log_cutoff - 0.5 * math.log(1 + 3.0 * n_events) - _MARGIN


@kernel
def near_mean(excess: float, mean: float, variance: float, limit: float) -> bool:
    """A cruder bound with no logarithm and no branch: the rate is at most excess^2 / variance."""
    reachable = excess * (mean - variance) < (1 - _MARGIN) * variance * variance
    return (excess <= 0) | (reachable & (excess * excess < limit * variance))


@kernel
def settled_excess(mean: float, variance: float, limit: float) -> float:
    """An excess below which `near_mean` holds."""
    reachable = (1 - _MARGIN) * variance * variance / max(mean - variance, 1e-300)
    return min(reachable, math.sqrt(max(limit, 0.0) * variance))


@kernel
def tail_above(excess: float, variance: float, chance: float, log_cutoff: float) -> bool:
    """Is log P(Y >= mean + excess) certainly above a cutoff, itself below `MEDIAN_CUTOFF`?"""
    if excess <= 0:
        return True
    gain, loss = excess * (1 - chance) / variance, excess * chance / variance
    if not (loss < 1 - _MARGIN and 1e-9 < chance < 1 - 1e-9):
        return False
    rate = variance * (
        (1 + gain) * math.log1p(gain) / (1 - chance) + (1 - loss) * math.log1p(-loss) / chance
    )
    tilted_variance = variance * (1 + gain) / (1 - loss)
    return -rate - 0.5 * math.log(1 + 12 * tilted_variance) > log_cutoff + _MARGIN
