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
    at, room = np.zeros(len(total) + 1, np.int64), 0  # where each law begins in `logs`
    for s in range(len(total)):
        least = max(marked[s] + drawn[s] - total[s], 0)
        width = min(marked[s], drawn[s]) - least
        at[s + 1], count, room = at[s] + width + 1, count - least, room + width
    if not 0 < count <= room:
        return 0.0 if count <= 0 else -math.inf
    f, logs, masses = log_factorial, np.empty(at[-1]), np.empty(at[-1])
    for s in range(len(total)):
        n, a, b = total[s], marked[s], drawn[s]
        scale, least = f[a] + f[n - a] + f[b] + f[n - b] - f[n], max(a + b - n, 0)
        for x in range(least, min(a, b) + 1):
            logs[at[s] + x - least] = scale - f[x] - f[a - x] - f[b - x] - f[n - a - b + x]

    tilt = 0.0
    while True:
        log_scale, mean, variance = _tilt(logs, at, tilt, masses)
        if count - mean <= 0.25 + 0.5 * math.sqrt(variance):
            break
        tilt += math.log1p((count - mean) / variance)  # a Newton step that cannot overshoot

    law, lowest, highest = np.empty(room + 1), 0, 0
    law[0] = 1
    for s in range(len(total)):
        width = at[s + 1] - at[s] - 1
        for y in range(highest + width, lowest - 1, -1):  # downwards, so that it can be in place
            mass = 0.0
            for x in range(max(y - highest, 0), min(width, y - lowest) + 1):
                mass += masses[at[s] + x] * law[y - x]
            law[y] = mass
        highest += width
        while law[highest] <= _NEGLIGIBLE:
            highest -= 1
        while law[lowest] <= _NEGLIGIBLE:
            lowest += 1
    tail = 0.0
    for y in range(max(count, lowest), highest + 1):
        tail += law[y] * math.exp(-tilt * (y - count))
    return min(0.0, log_scale - tilt * count + math.log(tail))


@kernel
def _tilt(logs: Floats, at: Positions, tilt: float, masses: Floats) -> tuple[float, float, float]:
    """Fill in the tilted laws. Give the log of all that they were divided by, and their sum's
    mean and variance."""
    log_scale = mean = variance = 0.0
    for s in range(len(at) - 1):
        start, size, peak = at[s], at[s + 1] - at[s], -math.inf
        for x in range(size):
            peak = max(peak, logs[start + x] + tilt * x)
        whole = centre = 0.0
        for x in range(size):
            masses[start + x] = math.exp(logs[start + x] + tilt * x - peak)
            whole, centre = whole + masses[start + x], centre + x * masses[start + x]
        for x in range(size):
            masses[start + x] /= whole
            variance += masses[start + x] * (x - centre / whole) ** 2
        log_scale, mean = log_scale + peak + math.log(whole), mean + centre / whole
    return log_scale, mean, variance
