"""The exact tail of a sum of independent Bernoulli trials with unequal chances.

The trials are tilted until the count in question is typical. The tilted law lives on a short
window, on which its characteristic function determines it, and a few dozen frequencies carry all
of it. What is left out is below exp(-36) of the result, however small the tail.
"""

import math

import numpy as np

from bilink._compile import kernel
from bilink.projection.tiles import Floats, Positions

_NEGLIGIBLE = 36.0
_BLOCK = 32  # frequencies at a time: a constant, so that their loop is unrolled into vectors


@kernel
def log_tail(chance: Floats, repeats: Positions, count: int, lower: bool) -> float:
    """log P(Y >= count), or log P(Y <= count) if `lower`; trial t occurs `repeats[t]` times."""
    p, q, times = np.empty(len(chance)), np.empty(len(chance)), np.empty(len(chance), np.int64)
    size = n = 0
    for t in range(len(chance)):  # certain trials only shift the count
        if chance[t] >= 1:
            count -= repeats[t]
        elif chance[t] > 0:
            p[size], q[size], times[size] = chance[t], 1 - chance[t], repeats[t]
            n += repeats[t]
            size += 1
    if lower:
        p, q, count = q, p, n - count
    if count <= 0:
        return 0.0
    if count > n:
        return -math.inf
    p, q, times = p[:size], q[:size], times[:size]

    tilt = 0.0
    mean, variance = _tilted_moments(p, q, times, 1.0)
    while count - mean > 0.25 + 0.5 * math.sqrt(variance):
        tilt += math.log1p((count - mean) / variance)  # a Newton step that cannot overshoot
        mean, variance = _tilted_moments(p, q, times, math.exp(-tilt))

    reach = bernstein_reach(variance)
    low, high = max(0, math.floor(mean - reach)), min(n, math.ceil(mean + reach))
    if count <= low:
        return 0.0
    log_scale = _tilt_in_place(p, q, times, math.exp(-tilt)) + tilt * (n - count)
    mass = _discounted_mass(p, times, variance, tilt, count, high, (high - low + 1) | 1)
    return min(0.0, log_scale + math.log(mass))


@kernel
def bernstein_reach(variance: float) -> float:
    """How far from its mean such a sum strays with more than negligible chance."""
    return _NEGLIGIBLE / 3 + math.sqrt(_NEGLIGIBLE**2 / 9 + 2 * _NEGLIGIBLE * variance)


@kernel
def _tilted_moments(p: Floats, q: Floats, times: Positions, damping: float) -> tuple[float, float]:
    mean = variance = 0.0
    for t in range(len(p)):
        inverse = 1 / (p[t] + q[t] * damping)
        mean += times[t] * p[t] * inverse
        variance += times[t] * p[t] * inverse * q[t] * damping * inverse
    return mean, variance


@kernel
def _tilt_in_place(p: Floats, q: Floats, times: Positions, damping: float) -> float:
    """Tilt `p`, and return the log of the product of the trials' normalisers."""
    log_product, product = 0.0, 1.0
    for t in range(len(p)):
        norm = p[t] + q[t] * damping
        p[t] /= norm
        if times[t] == 1 and product * norm > 1e-250:  # a product is cheaper than a logarithm
            product *= norm
        else:
            log_product += times[t] * math.log(norm) + math.log(product)
            product = 1.0
    return log_product + math.log(product)


@kernel
def _discounted_mass(
    p: Floats, times: Positions, variance: float, tilt: float, count: int, high: int, period: int
) -> float:
    """sum of exp(-tilt (k - count)) P(Y = k) over k = count .. high; `period` is odd."""
    unit = 2 * math.pi / period
    n_frequencies = period // 2
    if 2 * variance > _NEGLIGIBLE:  # |phi(theta)| <= exp(-variance (1 - cos theta))
        n_frequencies = min(n_frequencies, int(math.acos(1 - _NEGLIGIBLE / variance) / unit))
    length = high - count + 1
    total = math.expm1(-tilt * length) / math.expm1(-tilt) if tilt > 0 else float(length)
    turn, count_turn = _rotation(unit), _rotation(-unit * (count % period))
    length_turn = _rotation(-unit * length)
    root = shift = 1 + 0j
    damping, end = math.exp(-tilt), math.exp(-tilt * length) + 0j
    work = np.empty(4 * _BLOCK)
    for done in range(0, n_frequencies, _BLOCK):
        width = min(_BLOCK, n_frequencies - done)
        for f in range(_BLOCK):
            if f < width:  # the rest repeat a frequency: higher ones could underflow, slowly
                root *= turn
            work[f], work[_BLOCK + f] = root.real - 1, root.imag
        _characteristic(p, times, work)
        for f in range(width):
            shift *= count_turn
            end *= length_turn
            x, y = 1 - damping * (work[f] + 1), damping * work[_BLOCK + f]
            phi = complex(work[2 * _BLOCK + f], work[3 * _BLOCK + f])
            # The discounts sum geometrically, to (1 - end) / (x + iy).
            total += 2 * (phi * shift * (1 - end) * complex(x, -y)).real / (x * x + y * y)
    return total / period


@kernel
def _rotation(angle: float) -> complex:
    return complex(math.cos(angle), math.sin(angle))


@kernel
def _characteristic(p: Floats, times: Positions, work: Floats) -> None:
    """prod (1 + p z)^times, by squaring. `work` holds blocks of Re z, Im z, then the result."""
    real, imag = 2 * _BLOCK, 3 * _BLOCK
    for f in range(_BLOCK):
        work[real + f], work[imag + f] = 1.0, 0.0
    bit = 1
    for t in range(len(times)):
        while 2 * bit <= times[t]:
            bit *= 2
    while bit:
        for f in range(_BLOCK):
            x, y = work[real + f], work[imag + f]
            work[real + f], work[imag + f] = x * x - y * y, 2 * x * y
        for t in range(len(p)):
            if times[t] & bit:
                chance = p[t]
                for f in range(_BLOCK):
                    a, b = 1 + chance * work[f], chance * work[_BLOCK + f]
                    x, y = work[real + f], work[imag + f]
                    work[real + f], work[imag + f] = x * a - y * b, x * b + y * a
        bit >>= 1
