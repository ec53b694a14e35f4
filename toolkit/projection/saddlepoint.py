"""Upper tails of a weighted sum of independent choices of type, as normal scores."""

import math

import numpy as np
from scipy.special import ndtri_exp

from bilink._compile import kernel
from bilink.projection.tiles import Floats

NORMAL_BELOW = 1.0  # so near the mean a normal score will do: p is above 0.15
LEAST_VARIANCE = 1e-9


def tail_scores(
    excess: Floats, weights: Floats, chances: Floats, least: Floats
) -> tuple[Floats, Floats]:
    """Each z with P(sum j - its mean >= excess[:, j]) = P(normal >= z), and each sum's deviation.

    Sum j gains `weights[j, k, t]` if event t takes type k. That has the chance `chances[j, k, t]`,
    raised to `least[k]` and normalised; a type whose `least` is 0 never occurs. Sums may share
    one row of chances. A sum that cannot vary gives NaN.
    """
    deviation = np.full(len(weights), np.nan)
    root, curvature = np.full((2, *excess.shape), np.nan)
    excess, weights, chances = map(np.ascontiguousarray, (excess, weights, chances))
    _saddlepoints(excess, weights, chances, least, deviation, root, curvature)
    with np.errstate(divide="ignore"):
        adjusted = root + np.log(curvature / root) / root  # Barndorff-Nielsen's r*
    # At the edge of the support r* breaks down, and Chernoff's bound becomes exact.
    tail = np.maximum(adjusted, -ndtri_exp(-(root**2) / 2))
    return np.where(np.isnan(root), excess / deviation, tail), deviation


@kernel
def _saddlepoints(
    excess: Floats,
    weights: Floats,
    chances: Floats,
    least: Floats,
    deviation: Floats,
    root: Floats,
    curvature: Floats,
) -> None:
    n_sums, n_types, n_events = weights.shape
    law = np.empty((n_events, n_types))
    drop = np.empty((n_events, n_types))  # from the event's largest weight, so exp cannot overflow
    for j in range(n_sums):
        row = j % len(chances)
        used, variance, headroom, step = 0, 0.0, 0.0, 0.0
        for t in range(n_events):
            total, top, bottom = 0.0, -math.inf, math.inf
            for k in range(n_types):
                law[used, k] = 0.0
                if least[k] > 0:
                    law[used, k] = max(chances[row, k, t], least[k])
                    total += law[used, k]
                    top, bottom = max(top, weights[j, k, t]), min(bottom, weights[j, k, t])
            if top > bottom:
                first, second, scale = 0.0, 0.0, 1 / total
                for k in range(n_types):
                    law[used, k] *= scale
                    drop[used, k] = max(top - weights[j, k, t], 0.0)
                    first += law[used, k] * drop[used, k]
                    second += law[used, k] * drop[used, k] ** 2
                headroom += first
                variance += second - first**2
                step += (top - bottom) * (second - first**2)
                used += 1
        if variance < LEAST_VARIANCE:
            continue
        deviation[j] = math.sqrt(variance)
        step /= variance  # the typical range of one event's weights
        for case in range(len(excess)):
            if excess[case, j] >= NORMAL_BELOW * deviation[j]:
                gap = max(headroom - excess[case, j], 0.0)
                tilt = min(excess[case, j] / variance, 3 / step)
                root[case, j], curvature[case, j] = _solve(law[:used], drop, gap, tilt, step)


@kernel
def _solve(law: Floats, drop: Floats, gap: float, tilt: float, step: float) -> tuple[float, float]:
    """Tilt the law, by safeguarded Newton steps, until the sum's mean is `gap` below its top."""
    low, high, root, curvature = 0.0, math.inf, 0.0, 0.0
    for _ in range(100):
        log_total, mean, variance = 0.0, 0.0, 0.0
        for t in range(len(law)):
            total, first, second = 0.0, 0.0, 0.0
            for k in range(law.shape[1]):
                mass = law[t, k] * math.exp(-tilt * drop[t, k])
                total += mass
                first += mass * drop[t, k]
                second += mass * drop[t, k] ** 2
            log_total += math.log(total)
            mean += first / total
            variance += second / total - (first / total) ** 2
        root = math.sqrt(max(-2 * (tilt * gap + log_total), 1e-12))
        # Daniels' lattice form, so that the tail includes the observed value.
        curvature = -math.expm1(-tilt * step) / step * math.sqrt(max(variance, 0.0))
        if (mean - gap) ** 2 <= 1e-6 * variance:
            break
        low, high = (tilt, high) if mean > gap else (low, tilt)
        tilt += (mean - gap) / variance
        if not low < tilt < high:
            tilt = min((low + high) / 2, 2 * low + 1 / step)
    return root, curvature
