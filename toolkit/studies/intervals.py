"""Intervals for estimates that lie between 0 and 1."""

import math


def wilson(share: float, inverse_n: float, quantile: float) -> tuple[float, float]:
    """The values s within `quantile` errors of `share`, where the variance is s (1 - s) / n."""
    k = quantile**2 * inverse_n
    reach = math.sqrt(k * share * (1 - share) + k**2 / 4)
    return (share + k / 2 - reach) / (1 + k), (share + k / 2 + reach) / (1 + k)
