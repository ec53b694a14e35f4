"""The chances of cells when every degree is fixed, by belief propagation from the BiCM.

Given its sum, a line of independent cells has known chances: fixing the sum multiplies a cell's
odds by P(the rest sum to d - 1) / P(the rest sum to d). Each cell takes that factor from its row
and from its column, and the BiCM's solver then restores the degrees.
"""

import math
from typing import NamedTuple

import numpy as np

from bilink._compile import vector_kernel
from bilink.models.binary import bernoulli, chances, starting_log_odds
from bilink.models.grid import Floats, Grid
from bilink.models.solver import Moments, solve

_MOST_ROUNDS = 8
_SETTLED = 1e-3  # in log-odds
_NEGLIGIBLE = 30.0  # the log of the mass that Fourier sums leave out
_TINY = 1e-12


class Conditioned(NamedTuple):
    """Log-odds of a link over the grid's cells, infinite where it is forced.

    `plain` is a term of the agent plus one of the event. `given_agents` adds what fixing the
    agent's degree does, and `given_both` what fixing the event's does too.
    """

    plain: Floats
    given_agents: Floats
    given_both: Floats


def condition(grid: Grid) -> Conditioned:
    """Fix both layers' degrees, which are the grid's one statistic."""
    start, linked = starting_log_odds(grid)
    moments = Moments.blank(start[None])
    fitted = solve(bernoulli, grid, start[None], moments)[0]
    free = np.isfinite(fitted) & ~linked
    agent_degrees, event_degrees = (part.ravel() for part in grid.split(grid.targets[0]))
    log_odds = np.where(linked, np.inf, fitted)
    by_agent, by_event = np.zeros((2, *grid.shape))
    for _ in range(_MOST_ROUNDS):
        before = by_agent + by_event
        by_agent = free * _log_factors(log_odds - by_agent, grid.event_sizes, agent_degrees)
        by_event = free * _log_factors((log_odds - by_event).T, grid.agent_sizes, event_degrees).T
        change = by_agent + by_event - before
        fitted = solve(bernoulli, grid, (fitted + change)[None], moments)[0]
        log_odds = np.where(linked, np.inf, fitted)
        if np.abs(change).max() < _SETTLED:
            break
    return Conditioned(log_odds - by_event - by_agent, log_odds - by_event, log_odds)


def _log_factors(log_odds: Floats, sizes: Floats, sums: Floats) -> Floats:
    masses = np.maximum(masses_of_the_rest(log_odds, sizes, sums, 1), _TINY)
    factors: Floats = np.log(masses[1] / masses[0])
    return factors


def masses_of_the_rest(log_odds: Floats, sizes: Floats, sums: Floats, taken: int) -> Floats:
    """`[s, line, class]`: the chance that a line's other cells add up to its sum less s.

    A line has `sizes[c]` independent cells of class c, of which `taken` are set aside.
    """
    out = np.zeros((taken + 1, *log_odds.shape))
    link, empty = (np.ascontiguousarray(part) for part in chances(log_odds))
    _fourier_masses(link, empty, sizes.astype(np.int64), sums.astype(np.int64), out)
    return out


@vector_kernel
def _fourier_masses(link: Floats, empty: Floats, sizes: Floats, sums: Floats, out: Floats) -> None:
    """Invert each line's characteristic function, with the cells set aside divided out of it."""
    for line in range(len(link)):
        p, q = link[line], empty[line]
        mean = variance = 0.0
        for c in range(len(p)):
            mean += sizes[c] * p[c]
            variance += sizes[c] * p[c] * q[c]
        reach = abs(mean - sums[line]) + _NEGLIGIBLE / 2 + math.sqrt(2 * _NEGLIGIBLE * variance)
        period = int(reach + len(out)) | 1  # odd, so that no factor q + p z is zero
        unit, n = 2 * math.pi / period, period // 2
        if variance > _NEGLIGIBLE:  # |phi(theta)| <= exp(-variance (1 - cos theta))
            n = min(n, int(math.acos(1 - _NEGLIGIBLE / variance) / unit) + 1)
        # Rows: z, then phi, then scratch, each as its real and its imaginary parts.
        work = np.zeros((6, n + 1))
        zx, zy, x, y, u, v = work[0], work[1], work[2], work[3], work[4], work[5]
        for f in range(n + 1):
            zx[f], zy[f] = math.cos(unit * f), math.sin(unit * f)
            angle, weight = -unit * (f * sums[line] % period), min(f + 1, 2) / period
            x[f], y[f] = weight * math.cos(angle), weight * math.sin(angle)
        for c in range(len(p)):
            for f in range(n + 1):
                u[f], v[f] = q[c] + p[c] * zx[f], p[c] * zy[f]
            power = sizes[c]
            while power:
                if power & 1:
                    for f in range(n + 1):
                        x[f], y[f] = x[f] * u[f] - y[f] * v[f], x[f] * v[f] + y[f] * u[f]
                power >>= 1
                for f in range(n + 1 if power else 0):
                    u[f], v[f] = u[f] * u[f] - v[f] * v[f], 2 * u[f] * v[f]
        for c in range(len(p)):
            for f in range(n + 1):
                u[f], v[f] = x[f], y[f]
            for _ in range(len(out) - 1):
                for f in range(n + 1):
                    a, b = q[c] + p[c] * zx[f], p[c] * zy[f]
                    scale = 1 / (a * a + b * b)
                    u[f], v[f] = (u[f] * a + v[f] * b) * scale, (v[f] * a - u[f] * b) * scale
            for s in range(len(out)):
                total = 0.0
                for f in range(n + 1):
                    total += u[f]
                    u[f], v[f] = u[f] * zx[f] - v[f] * zy[f], u[f] * zy[f] + v[f] * zx[f]
                out[s, line, c] = total
