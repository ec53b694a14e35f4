"""A pair's p-value under the peers nulls: the larger of its two directions' saddlepoint tails."""

import math
from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.special import ndtri_exp

from bilink._compile import kernel
from bilink._tasks import one_blas_thread
from bilink.projection.counts import Overlap, Words, pack, popcount
from bilink.projection.peers.agreement import Agreement
from bilink.projection.peers.cumulants import N_TILTS, Cumulants, tabulate
from bilink.projection.signs import Sign
from bilink.projection.tiles import LOG10_E, Counts, Floats, Positions, Test, Tile

ROWS_AT_ONCE = 64
NORMAL_BELOW = 1.0  # so near the mean a normal score will do: p is above 0.15
MOST_GAIN = 1.5
"""No tail counts as smaller than the normal one at this multiple of the standard score. Light
tails gain at most about the square root of 2, and the bound lets `project` skip most pairs."""


class _Agents(NamedTuple):
    group: Counts
    size: Floats
    size_variance: Floats
    shift: Floats
    loading: Floats
    unit: Floats
    mix: Floats
    matches: Floats
    own_habits: Floats
    other_habits: Floats


class _Bounds(NamedTuple):
    """What bounds a standard score without a look at the second agent's blocks."""

    active: Words
    least_variance: Floats
    least_mean: Floats
    shift: Floats
    loading: Floats


class PeersTest(Test):
    least_rows = ROWS_AT_ONCE

    def __init__(
        self,
        matrix: sparse.csr_array,
        sign: Sign,
        agreement: Agreement,
        widening: float,
        habits: tuple[Floats, Floats],
        n_jobs: int,
        progress: bool,
    ) -> None:
        scaled = agreement.scaled
        self.overlap, self.agreement = Overlap(matrix, sign.relation), agreement
        self.widening, self.lower = widening, sign.lower
        self.cumulants = cumulants = tabulate(agreement, n_jobs, progress)
        self.agents = _Agents(
            scaled.group,
            scaled.size,
            scaled.size_variance,
            agreement.shift,
            scaled.loading,
            scaled.unit,
            scaled.mix,
            agreement.matches(),
            *habits,
        )
        # Groups with no variance cannot be left out of the least: the second agent may be in one.
        least = np.append(cumulants.moments.min(axis=1, initial=np.inf), [[0, 0]], axis=0)
        self.bounds = _Bounds(
            pack(sparse.csr_array(scaled.active, dtype=np.int8), np.ones((1, 1), bool)),
            least[cumulants.cell, 1],
            np.minimum(least[cumulants.cell, 0], 0).sum(axis=1),
            np.linalg.norm(agreement.shift, axis=1),
            np.linalg.norm(scaled.loading, axis=1),
        )
        self.nanoseconds = self.overlap.nanoseconds + 100.0 * scaled.group.shape[1]

    def count(self, tile: Tile) -> Counts:
        return self.overlap(tile)

    def tails(self, tile: Tile, observed: Counts, cutoff: float) -> tuple[Floats, Floats]:
        values = self.agreement.scaled.values
        flat, least_score = values.reshape(len(values), -1), -math.inf
        if cutoff < -1:
            least_score = -ndtri_exp(cutoff / LOG10_E) * math.sqrt(self.widening) / MOST_GAIN
        excess, log10_p, at = np.zeros(tile.size), np.zeros(tile.size), 0
        with one_blas_thread():
            for first in range(0, len(tile.runs), ROWS_AT_ONCE):
                runs = tile.runs[first : first + ROWS_AT_ONCE]
                start, stop = runs[:, 1].min(), runs[:, 2].max()
                products = self.agreement.turned(flat[runs[:, 0]]) @ flat[start:stop].T
                at += _fill(
                    runs, products, start, self.agents, self.bounds, self.cumulants,
                    self.widening, least_score, excess[at:], log10_p[at:],
                )  # fmt: skip
        expected = np.add(observed, excess if self.lower else -excess, out=excess)
        return np.maximum(expected, 0, out=expected), log10_p

    def by_block(self, i: int, j: int) -> Floats:
        """What each block adds to a pair's excess, in events; NaN where one is not active."""
        scaled, (cell, _, moments, _) = self.agreement.scaled, self.cumulants
        excess = np.full(scaled.group.shape[1], np.nan)
        for block in np.flatnonzero(scaled.active[i] & scaled.active[j]).tolist():
            left, right = self.agreement.factors(block, np.array([i, j]))
            means = moments[cell[[i, j], block], scaled.group[[j, i], block], 0]
            excess[block] = (left[0] @ right[1] - means.mean()) * scaled.unit[i] * scaled.unit[j]
        return excess


@kernel
def _fill(
    runs: Positions,
    products: Floats,
    start: int,
    agents: _Agents,
    bounds: _Bounds,
    cumulants: Cumulants,
    widening: float,
    least_score: float,
    excess: Floats,
    log10_p: Floats,
) -> int:
    at, active, sums = -1, bounds.active, np.empty(2 * N_TILTS)
    for run in range(len(runs)):
        i = runs[run, 0]
        least_variance, least_mean = bounds.least_variance[i], bounds.least_mean[i]
        for j in range(runs[run, 1], runs[run, 2]):
            at += 1
            total = products[run, j - start]
            most = (
                total
                - least_mean
                + bounds.shift[i] * bounds.loading[j]
                + bounds.loading[i] * bounds.shift[j]
            )
            if least_score > 0:
                variance = 0.0
                for w in range(active.shape[1] if most > 0 else 0):
                    shared = active[i, w] & active[j, w]
                    while shared:
                        below = shared - np.uint64(1)
                        variance += least_variance[64 * w + np.int64(popcount(below & ~shared))]
                        shared &= below
                if most <= 0 or most * most < least_score * least_score * variance:
                    continue
            excess[at], log_p = _test(i, j, total, agents, cumulants, widening, least_score, sums)
            log10_p[at] = LOG10_E * log_p
    return at + 1


@kernel
def _test(
    i: int,
    j: int,
    total: float,
    agents: _Agents,
    cumulants: Cumulants,
    widening: float,
    least_score: float,
    sums: Floats,
) -> tuple[float, float]:
    """The pair's excess in events, or NaN if it is no test, and its log p."""
    group, moments, n_shared, aligned = agents.group, cumulants.moments, 0, 0.0
    for b in range(group.shape[1]):
        n_shared += (group[i, b] >= 0) & (group[j, b] >= 0)
        if group[i, b] == group[j, b]:
            total -= (
                agents.shift[i, b] * agents.loading[j, b]
                + agents.loading[i, b] * agents.shift[j, b]
            )
        elif min(group[i, b], group[j, b]) >= 0:
            # Habits are measured along each group's own line, so as if the two lines were one.
            aligned += math.sqrt(
                moments[cumulants.cell[i, b], group[i, b], 1]
                * moments[cumulants.cell[j, b], group[j, b], 1]
            )
    if not n_shared:
        return math.nan, 0.0
    excess, log_p = 0.0, -math.inf
    for one, other in (i, j), (j, i):
        mean = variance = own_variance = noise = 0.0
        for b in range(group.shape[1]):
            cell, g = cumulants.cell[one, b], group[other, b]
            if cell >= 0 and g >= 0:
                mean += moments[cell, g, 0]
                variance += moments[cell, g, 1]
                own_variance += moments[cell, g, 1] * agents.size[other, b]
                noise += moments[cell, g, 1] ** 2 * agents.size_variance[other, b]
        excess += (total - mean) / 2 * agents.unit[i] * agents.unit[j]
        if variance * cumulants.first_tilt[one] ** 2 < 1e-14:  # rounding error alone
            log_p = 0.0
            continue
        # An agent whose residuals are large where it matters agrees by chance more than its peers.
        # One standard error of that is luck, for which the null law allows already.
        own_variance -= math.sqrt(noise)
        gain = (total - mean) / math.sqrt(max(own_variance / variance, 1.0))
        score = gain / math.sqrt(variance)
        if score < least_score:
            return 0.0, 0.0
        habits = 0.0
        for k in range(agents.own_habits.shape[1]):
            habits += agents.own_habits[one, k] * agents.other_habits[other, k]
        wider = max(widening, 1 + n_shared * habits / max(variance, own_variance, aligned))
        # Two who mostly buy match more often than peers do, which multiplies the cumulants.
        often = 0.0
        for k in range(agents.mix.shape[1]):
            often += agents.matches[one, k] * agents.mix[other, k]
        often = max(often / wider, 1.0)
        widened = score / math.sqrt(wider * often)
        tail = _log_normal_tail(widened)
        if score > NORMAL_BELOW:
            sums[:] = 0.0
            for b in range(group.shape[1]):
                cell, g = cumulants.cell[one, b], group[other, b]
                if cell >= 0 and g >= 0:
                    for node in range(2 * N_TILTS):
                        sums[node] += cumulants.table[cell, g, node]
            tail = max(
                _log_saddlepoint_tail(gain / often, sums, cumulants.first_tilt[one], wider / often),
                _log_normal_tail(MOST_GAIN * widened),
            )
        log_p = max(log_p, tail)
    return excess, log_p


@kernel
def _log_saddlepoint_tail(gain: float, sums: Floats, first_tilt: float, widening: float) -> float:
    """Barndorff-Nielsen's r*, with a cubic for the cumulant function between two tilts."""
    low, high, value, slope = 0.0, first_tilt, 0.0, 0.0
    for node in range(N_TILTS):
        next_value, next_slope = sums[node], sums[N_TILTS + node]
        if next_slope >= gain:
            secant = (next_value - value) / (high - low)
            a, b = 6 * secant - 4 * slope - 2 * next_slope, 3 * (slope + next_slope) - 6 * secant
            bend = math.sqrt(max(a * a + 4 * b * (gain - slope), 0.0))
            u = min(2 * (gain - slope) / max(a + bend, 1e-300), 1.0)
            tilt = low + u * (high - low)
            value += (high - low) * u * (slope + u * (a / 2 + u * b / 3))
            rate = max(tilt * gain - value, 1e-9) / widening
            root, wald = math.sqrt(2 * rate), tilt * math.sqrt(bend / (high - low) / widening)
            # At the edge of the support r* breaks down, and Chernoff's bound becomes exact.
            return min(_log_normal_tail(root + math.log(wald / root + 1e-300) / root), -rate)
        low, high, value, slope = high, high * math.sqrt(2), next_value, next_slope
    return min(value - low * gain, 0.0) / widening


@kernel
def _log_normal_tail(score: float) -> float:
    if score < 30:
        return math.log(math.erfc(score / math.sqrt(2)) / 2)
    return -score * score / 2 - math.log((score + 1 / score) * math.sqrt(2 * math.pi))
