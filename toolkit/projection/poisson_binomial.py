"""The exact tail of a sum of independent Bernoulli trials with unequal chances.

The trials are tilted until the count in question is typical. The tilted law lives on a short
window, on which its characteristic function determines it, and a few dozen frequencies carry all
of it. What is left out is below 1e-15 of the result, however small the tail.
"""

import cmath
import math

import numpy as np
from numpy.typing import NDArray

from bilink._compile import inlined_kernel, kernel
from bilink.projection.tiles import Floats

Spectrum = NDArray[np.complex128]

_NEGLIGIBLE = 36.0
_BLOCK = 32  # frequencies at a time: a constant, so that their loop is unrolled into vectors
_SERIES_FROM = 50.0, 150.0  # the variances from which 24 terms are enough, and 16
_ROOT_HALF_BITS = int(np.float64(0.5**0.5).view(np.int64))


@inlined_kernel
def moments(p: Floats, times: Floats) -> tuple[float, float, float]:
    """The sum's mean and variance, and the `chance` that `tail_above` takes."""
    mean = variance = weighted = 0.0
    for t in range(len(p)):
        mean += times[t] * p[t]
        variance += times[t] * p[t] * (1 - p[t])
        weighted += times[t] * p[t] * (1 - p[t]) * p[t]
    return mean, variance, weighted / variance if variance > 0 else 0.0


@inlined_kernel
def log_tail(p: Floats, times: Floats, count: int, lower: bool) -> float:
    """log P(Y >= count), or log P(Y <= count) if `lower`.

    Trial t has the chance `p[t]`, from 0 to 1, and occurs `times[t]` times. Overwrites `p`.
    """
    least = most = mean = variance = 0.0
    for t in range(len(p)):
        least += times[t] * (p[t] >= 1)
        most += times[t] * (p[t] > 0)
        mean += times[t] * p[t]
        variance += times[t] * p[t] * (1 - p[t])
    side = -1 if lower else 1
    beyond, before = (count - least, most - count) if lower else (most - count, count - least)
    if before <= 0 or beyond < 0:
        return 0.0 if before <= 0 else -math.inf

    tilt = 0.0
    while side * (count - mean) > 0.25 + 0.5 * math.sqrt(variance):
        tilt += math.log1p(side * (count - mean) / variance)  # a Newton step that cannot overshoot
        mean, variance = _tilted_moments(p, times, math.exp(side * tilt))
    reach = bernstein_reach(variance)
    low, high = int(max(least, mean - reach)), math.ceil(min(most, mean + reach))
    length = count - low + 1 if lower else high - count + 1
    if length > high - low:
        return 0.0
    log_scale = _tilt_in_place(p, times, math.exp(side * tilt)) - side * tilt * count

    period = (high - low + 1) | 1
    unit, n_frequencies = 2 * math.pi / period, period // 2
    if 2 * variance > _NEGLIGIBLE:  # |phi(theta)| <= exp(-variance (1 - cos theta))
        n_frequencies = min(n_frequencies, int(math.acos(1 - _NEGLIGIBLE / variance) / unit))
    spectrum = np.empty(n_frequencies, np.complex128)  # of side (Y - count), at unit, 2 unit, ...
    if variance < _SERIES_FROM[0]:
        _spectrum_by_products(p, times, side * unit, count % period, spectrum)
    else:
        sums = np.empty(24 if variance < _SERIES_FROM[1] else 16)
        _power_sums(p, times, sums)
        _spectrum_by_series(sums, side * unit, count - mean, spectrum)
    return min(0.0, log_scale + math.log(_discounted_mass(spectrum, tilt, length, period)))


@kernel
def bernstein_reach(variance: float) -> float:
    """How far from its mean such a sum strays with more than negligible chance."""
    return _NEGLIGIBLE / 3 + math.sqrt(_NEGLIGIBLE**2 / 9 + 2 * _NEGLIGIBLE * variance)


@inlined_kernel
def _tilted_moments(p: Floats, times: Floats, growth: float) -> tuple[float, float]:
    mean = variance = 0.0
    for t in range(len(p)):
        inverse = 1 / _normaliser(p[t], growth)
        mean += times[t] * (p[t] * growth * inverse)
        variance += times[t] * (p[t] * growth * inverse) * ((1 - p[t]) * inverse)
    return mean, variance


@inlined_kernel
def _tilt_in_place(p: Floats, times: Floats, growth: float) -> float:
    """Tilt `p`, and return the log of the product of the trials' normalisers."""
    log_product = 0.0
    for t in range(len(p)):
        log_product += times[t] * _log(_normaliser(p[t], growth))
    for t in range(len(p)):
        p[t] = p[t] * growth / _normaliser(p[t], growth)
    return log_product


@kernel
def _normaliser(chance: float, growth: float) -> float:
    """Apart from its callers, which may reorder sums: here that would cancel."""
    return (1 - chance) + chance * growth


@kernel
def _log(value: float) -> float:
    """The logarithm in arithmetic that vectorises, which the C library's does not."""
    bits = np.float64(value).view(np.int64)
    exponent = (bits - _ROOT_HALF_BITS) >> 52
    near_one = np.int64(bits - (exponent << 52)).view(np.float64)
    ratio = (near_one - 1) / (near_one + 1)
    x = ratio * ratio
    high = 1 / 11 + x * (1 / 13 + x * (1 / 15 + x * (1 / 17 + x * (1 / 19))))
    series = 1 + x * (1 / 3 + x * (1 / 5 + x * (1 / 7 + x * (1 / 9 + x * high))))
    return float(exponent * math.log(2) + 2 * ratio * series)


@inlined_kernel
def _power_sums(p: Floats, times: Floats, out: Floats) -> None:
    """`out[m]` is the sum of p (1 - p) (2 p - 1)^m; eight at a time, which stay in registers."""
    for first in range(0, len(out), 8):
        s0 = s1 = s2 = s3 = s4 = s5 = s6 = s7 = 0.0
        for t in range(len(p)):
            w = 2 * p[t] - 1
            w2 = w * w
            w4 = w2 * w2
            lift = (w4 * w4 if first >= 8 else 1.0) * (w4 * w4 if first >= 16 else 1.0)
            even = times[t] * p[t] * (1 - p[t]) * lift
            odd, w6 = even * w, w4 * w2
            s0, s2, s4, s6 = s0 + even, s2 + even * w2, s4 + even * w4, s6 + even * w6
            s1, s3, s5, s7 = s1 + odd, s3 + odd * w2, s5 + odd * w4, s7 + odd * w6
        for m, value in enumerate((s0, s1, s2, s3, s4, s5, s6, s7)):
            out[first + m] = value


@kernel
def _spectrum_by_series(sums: Floats, unit: float, excess: float, out: Spectrum) -> None:
    """With x = -i tan(theta / 2), log phi(theta) = i theta mean + the sum of c_m x^(m + 2), where
    c_m = 4 (sums[m] + sums[m - 2] + ...) / (m + 2) is at most twice the variance in size."""
    for m in range(2, len(sums)):
        sums[m] += sums[m - 2]
    for m in range(len(sums)):
        sums[m] *= 4 / (m + 2)
    for f in range(len(out)):
        angle = unit * (f + 1)
        x, series = -1j * math.tan(angle / 2), 0j
        for m in range(len(sums) - 1, -1, -1):
            series = series * x + sums[m]
        out[f] = cmath.exp(series * x * x - 1j * angle * excess)


@kernel
def _spectrum_by_products(p: Floats, times: Floats, unit: float, count: int, out: Spectrum) -> None:
    turn, count_turn = _rotation(unit), _rotation(-unit * count)
    root = shift = 1 + 0j
    work = np.empty(4 * _BLOCK)
    for done in range(0, len(out), _BLOCK):
        width = min(_BLOCK, len(out) - done)
        for f in range(_BLOCK):
            if f < width:  # the rest repeat a frequency: higher ones could underflow, slowly
                root *= turn
            work[f], work[_BLOCK + f] = root.real - 1, root.imag
        _characteristic(p, times, work)
        for f in range(width):
            shift *= count_turn
            out[done + f] = complex(work[2 * _BLOCK + f], work[3 * _BLOCK + f]) * shift


@kernel
def _characteristic(p: Floats, times: Floats, work: Floats) -> None:
    """prod (1 + p z)^times, by squaring. `work` holds blocks of Re z, Im z, then the result."""
    real, imag = 2 * _BLOCK, 3 * _BLOCK
    for f in range(_BLOCK):
        work[real + f], work[imag + f] = 1.0, 0.0
    bit = 1
    for t in range(len(times)):
        while 2 * bit <= int(times[t]):
            bit *= 2
    while bit:
        for f in range(_BLOCK):
            x, y = work[real + f], work[imag + f]
            work[real + f], work[imag + f] = x * x - y * y, 2 * x * y
        for t in range(len(p)):
            if int(times[t]) & bit and p[t] > 0:
                chance = p[t]
                for f in range(_BLOCK):
                    a, b = 1 + chance * work[f], chance * work[_BLOCK + f]
                    x, y = work[real + f], work[imag + f]
                    work[real + f], work[imag + f] = x * a - y * b, x * b + y * a
        bit >>= 1


@kernel
def _discounted_mass(spectrum: Spectrum, tilt: float, length: int, period: int) -> float:
    """The sum of exp(-tilt d) P(D = d) over d below `length`, from D's spectrum."""
    total = math.expm1(-tilt * length) / math.expm1(-tilt) if tilt > 0 else float(length)
    unit = 2 * math.pi / period
    turn, length_turn = _rotation(-unit), _rotation(-unit * length)
    ratio, end = math.exp(-tilt) + 0j, math.exp(-tilt * length) + 0j
    for value in spectrum:  # the discounts sum geometrically, to (1 - end) / (1 - ratio)
        ratio *= turn
        end *= length_turn
        x, y = 1 - ratio.real, ratio.imag
        total += 2 * (value * (1 - end) * complex(x, y)).real / (x * x + y * y)
    return total / period


@kernel
def _rotation(angle: float) -> complex:
    return complex(math.cos(angle), math.sin(angle))
