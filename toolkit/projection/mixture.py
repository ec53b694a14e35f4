"""The exact tail of the hypergeometric-binomial mixture (Baltakys 2023, Eq. 4)."""

import math
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import gammaln

from bilink._checks import TooLargeError
from bilink._compile import kernel
from bilink.projection.bounds import MEDIAN_CUTOFF, near_mean, squared_score_limit
from bilink.projection.tiles import LOG10_E, Counts, Floats

MAX_EVENTS = 10_000_000  # past this, rounding in the log factorials reaches 1e-7
_HUGE = 1e200
_LOG_HUGE = math.log(_HUGE)


def overlap_pvalue(
    observed: ArrayLike,
    n_events: ArrayLike,
    n_i: ArrayLike,
    n_j: ArrayLike,
    p: ArrayLike = 1.0,
    log10: bool = False,
) -> Any:
    """The chance that two agents match at `observed` events or more.

    The agents join their events at random, and match by chance at those that they share. The
    arguments broadcast against each other, as in NumPy.

    Parameters
    ----------
    observed : int or array_like
        The number of events at which the two match.
    n_events : int or array_like
        The number of all events, at most 10 million.
    n_i, n_j : int or array_like
        How many events each agent joined.
    p : float or array_like
        The chance that they match at a shared event. At 1, this is the hypergeometric test.
    log10 : bool
        Give the logarithm, which stays finite and right where the p-value is below 1e-308.

    Returns
    -------
    float or numpy.ndarray
        The exact p-value, or its logarithm.

    Examples
    --------
    >>> round(overlap_pvalue(2, 100, 3, 4), 6)
    0.003587
    """
    *whole, chance = np.broadcast_arrays(
        *(np.asarray(value, dtype=float) for value in (observed, n_events, n_i, n_j, p))
    )
    for name, values in zip(("observed", "n_events", "n_i", "n_j"), whole, strict=True):
        if not ((values >= 0) & (values <= MAX_EVENTS) & (values == np.floor(values))).all():
            raise ValueError(f"{name} must hold whole numbers from 0 to {MAX_EVENTS:,}.")
    if not ((chance >= 0) & (chance <= 1)).all():
        raise ValueError("p must lie between 0 and 1.")
    count, total, size_i, size_j = (values.astype(np.int32).ravel() for values in whole)
    if (np.maximum(size_i, size_j) > total).any():
        raise ValueError("n_i and n_j cannot exceed n_events.")
    table = log_factorials(total.max(initial=0))
    expected, result = np.empty((2, len(count)))
    fill_tails(count, total, size_i, size_j, chance.flatten(), table, False, 0.0, expected, result)
    result = (result if log10 else 10**result).reshape(chance.shape)
    return result if result.ndim else float(result)


def log_factorials(n_events: int) -> Floats:
    if n_events > MAX_EVENTS:
        raise TooLargeError(
            f"This null takes at most {MAX_EVENTS:,} events; got {n_events:,}. Leave out small "
            "events with data.select(min_agents_per_event=2), or split the data by period."
        )
    return np.asarray(gammaln(np.arange(n_events + 1) + 1.0))


@kernel
def fill_tails(
    observed: Counts,
    n_events: Counts,
    n_i: Counts,
    n_j: Counts,
    chance: Floats,
    log_factorial: Floats,
    lower: bool,
    cutoff: float,
    expected: Floats,
    log10_p: Floats,
) -> None:
    """Elementwise means and log10 tails; a tail proved above `cutoff` may be given as 0.

    A `lower` tail takes a chance of 1: few events shared with j are many shared with the rest.
    """
    log_cutoff = cutoff / LOG10_E
    screened = log_cutoff < MEDIAN_CUTOFF
    limit = squared_score_limit(log_cutoff, len(log_factorial))
    for k in range(len(observed)):  # no branches, so that it vectorises
        a, b, n = np.float64(n_i[k]), np.float64(n_j[k]), np.float64(n_events[k])
        y, p = np.float64(observed[k]), chance[k]
        overlap = a * b * p / max(n, 1.0)
        y, b, mean = (a - y, n - b, a - overlap) if lower else (y, b, overlap)
        variance = mean * (1 - mean + (a - 1) * (b - 1) * p / max(n - 1, 1.0))
        settled = screened & near_mean(y - mean, mean, variance, limit)
        expected[k], log10_p[k] = overlap, 0.0 if settled | (y <= 0) else 1.0
    for k in range(len(observed)):
        if log10_p[k] != 0:
            count, size = int(observed[k]), int(n_j[k])
            if lower:
                count, size = n_i[k] - count, n_events[k] - size
            tail = _log_tail(count, n_events[k], n_i[k], size, chance[k], log_factorial)
            log10_p[k] = LOG10_E * tail


@kernel
def _log_tail(y: int, n: int, a: int, b: int, p: float, log_factorial: Floats) -> float:
    """log sum_x Hypergeom(x | n, a, b) P(Binomial(x, p) >= y), for y >= 1.

    `term` is the summand and `step` what the binomial tail gains from one more trial, on one
    moving scale. Both follow recurrences with positive terms only, so nothing cancels.
    """
    last = a if a < b else b
    if y > last or p <= 0:
        return -math.inf
    first = y if y > a + b - n else a + b - n
    if p >= 1 and y <= a + b - n:
        return 0.0
    q = 1 - p if p < 1 else 0.0
    f = log_factorial
    scale = y * math.log(p) + (f[a] - f[first] - f[a - first]) + (f[b] - f[b - first])
    scale += (f[n - a] - f[n]) + (f[n - b] - f[n - a - b + first])
    term, step, total = 1.0, y * q, 0.0
    for x in range(y, last + 1):
        ratio = 1.0
        if x >= first:
            total += term
            if term < 1e-16 * total:  # the summand is log-concave, so the rest is smaller still
                break
            ratio = (a - x) * (b - x) / ((x + 1.0) * (n - a - b + x + 1.0))
        term = (term + step) * ratio
        step = step * (ratio * q * (x + 1.0) / (x + 2.0 - y)) if step > 1e-30 * term else 0.0
        if term > _HUGE:
            term, step, total = term / _HUGE, step / _HUGE, total / _HUGE
            scale += _LOG_HUGE
    result = scale + math.log(total)
    return result if result < 0 else 0.0
