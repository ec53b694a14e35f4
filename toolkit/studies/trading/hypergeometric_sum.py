"""The exact tail of a sum of independent hypergeometric counts."""

import math

import numpy as np

from bilink._compile import kernel
from bilink.projection.tiles import Floats, Positions

_NEGLIGIBLE = 1e-20  # of a tilted law, whose mass near the count is of order 1


@kernel
def log_tail(
    count: int, total: Positions, marked: Positions, drawn: Positions, log_factorial: Floats
) -> float:
    """log P(Y >= count), where Y counts the `marked` among the `drawn` of each `total`.

    The laws are tilted until `count` is typical and then convolved, so no tail underflows.
    """
    if count > np.minimum(marked, drawn).sum():
        return -math.inf
    least = np.maximum(marked + drawn - total, 0)
    count -= least.sum()
    if count <= 0:
        return 0.0
    f, logs = log_factorial, []
    for s in range(len(total)):
        n, a, b = total[s], marked[s], drawn[s]
        x = np.arange(least[s], min(a, b) + 1)
        scale = f[a] + f[n - a] + f[b] + f[n - b] - f[n]
        logs.append(scale - f[x] - f[a - x] - f[b - x] - f[n - a - b + x])

    tilt = 0.0
    while True:
        log_scale = mean = variance = 0.0
        for log_mass in logs:
            mass, log_sum = _tilted(log_mass, tilt)
            steps = np.arange(len(mass))
            centre = (mass * steps).sum()
            log_scale, mean = log_scale + log_sum, mean + centre
            variance += (mass * (steps - centre) ** 2).sum()
        if count - mean <= 0.25 + 0.5 * math.sqrt(variance):
            break
        tilt += math.log1p((count - mean) / variance)  # a Newton step that cannot overshoot

    law, lowest = np.ones(1), 0
    for log_mass in logs:
        law = np.convolve(law, _tilted(log_mass, tilt)[0])
        kept = np.flatnonzero(law > _NEGLIGIBLE)
        law, lowest = law[kept[0] : kept[-1] + 1], lowest + kept[0]
    tail = 0.0
    for at in range(max(count - lowest, 0), len(law)):
        tail += law[at] * math.exp(-tilt * (lowest + at - count))
    return min(0.0, log_scale - tilt * count + math.log(tail))


@kernel
def _tilted(log_mass: Floats, tilt: float) -> tuple[Floats, float]:
    """The tilted masses, and the log of what they were divided by."""
    logs = log_mass + tilt * np.arange(len(log_mass))
    mass = np.exp(logs - logs.max())
    return mass / mass.sum(), logs.max() + math.log(mass.sum())
