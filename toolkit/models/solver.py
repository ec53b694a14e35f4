"""The one solver: damped Newton steps on the likelihood of independent cells.

In every model a cell's natural parameters are a multiplier of its agent plus one of its event.
Most models hand the solver those sums. A sum of 1e-12 then keeps all its digits, however large its
terms would be, and a forced cell is just an infinite sum, which no step moves. The typed models,
which have too many sums to hold, hand it the multipliers.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from bilink._compile import vector_kernel
from bilink.models.grid import Columns, Floats, Grid, Integers, dot, relative_error

TOLERANCE = 1e-11
_MOST_STEPS = 300
_MOST_HALVINGS = 60
_MOST_PRODUCTS = 500
_ROUNDING = 1e-13
_RIDGE = 1e-20
_LONGEST_STEP = 8.0  # of a multiplier: far from its goal, Newton's step can be in the hundreds


class Moments(NamedTuple):
    """A family's cells at given parameters.

    The covariance of a cell's statistics is `diag(diagonal) + sign * outer(coupling, coupling)`,
    which keeps the work linear in their number. Outside its domain, `log_partition` is not finite.
    """

    log_partition: Floats
    mean: Floats
    diagonal: Floats
    coupling: Floats = np.empty((0, 0, 0))
    sign: float = 0.0

    @classmethod
    def blank(cls, natural: Floats, *, coupled: bool = False) -> "Moments":
        """Room for the moments; `coupled` makes room for a positive coupling too."""
        moments = cls(np.zeros(natural.shape[1:]), *np.zeros((2, *natural.shape)))
        return moments._replace(coupling=np.zeros(natural.shape), sign=1.0) if coupled else moments


# A family fills in the moments it is given: fresh arrays cost more than the arithmetic on them.
Family = Callable[[Floats, Moments], None]


def solve(
    family: Family, grid: Grid, natural: Floats, moments: Moments, tolerance: float = TOLERANCE
) -> Floats:
    """The natural parameters whose expected totals are `grid.targets`, or the closest found.

    Overwrites `natural`, the starting point, which is an array over cells or else the multipliers
    over nodes, and leaves the means and covariances in `moments` at the result.
    """
    sizes = np.concatenate([grid.agent_sizes, grid.event_sizes])
    trial, over_nodes = np.empty_like(natural), natural.ndim == 2
    with np.errstate(all="ignore"):
        family(natural, moments)
        objective = grid.total(moments.log_partition)
        magnitudes = np.abs(moments.log_partition, out=moments.log_partition)
        noise = _ROUNDING * (grid.total(magnitudes) + sizes.sum())
        for _ in range(_MOST_STEPS):
            fitted = grid.totals(moments.mean)
            residual = relative_error(fitted, grid.targets)
            if not residual > tolerance:
                break
            accuracy = min(0.1, max(residual, 0.01 * TOLERANCE / residual))
            step = _newton_step(grid, moments, fitted, sizes, accuracy)
            if over_nodes:
                step *= min(1, _LONGEST_STEP / np.abs(step).max())
            gain = dot(sizes * grid.targets, step)
            slope = dot(sizes * (fitted - grid.targets), step)
            for length in 0.5 ** np.arange(_MOST_HALVINGS):
                if over_nodes:
                    np.multiply(length, step, out=trial)
                else:
                    np.add(*grid.split(length * step), out=trial)
                trial += natural
                family(trial, moments)
                reached = grid.total(moments.log_partition)
                # Minus infinity is an underflow, not a gain.
                if -np.inf < reached - objective - length * gain <= 0.01 * length * slope + noise:
                    natural, trial, objective = trial, natural, reached
                    break
            else:
                family(natural, moments)
                break
    return natural


def _newton_step(
    grid: Grid, moments: Moments, fitted: Floats, sizes: Floats, accuracy: float
) -> Floats:
    """Solve Newton's equations to a relative accuracy, by diagonally scaled conjugate gradients."""
    _, mean, diagonal, coupling, sign = moments
    # Only the positive part: one outcome being near certain must not blow up the scaling.
    curvature = fitted if diagonal is mean else grid.totals(diagonal)
    curvature = curvature + (grid.totals(coupling**2) if sign > 0 else 0)
    free = curvature > (_ROUNDING * fitted) ** 2
    curvature *= sizes
    # A total far below its target would overshoot, so damp it. Damping any nearer would stall a
    # row and a column that one cell dominates.
    damping = np.where(free, curvature * np.maximum(grid.targets / fitted - 1.5, _RIDGE), 0)
    scale = np.where(free, 1 / (curvature + damping), 0)

    step = np.zeros_like(fitted)
    remainder = sizes * (grid.targets - fitted)
    direction = scale * remainder
    error = dot(remainder, direction)
    goal = max(accuracy**2 * error, np.sum(scale * (_ROUNDING / 10 * sizes * fitted) ** 2))
    diagonal, coupling = grid.flat(diagonal), grid.flat(coupling if sign else diagonal[:0])
    cells = grid.starts, grid.columns, grid.agent_sizes, grid.event_sizes
    for _ in range(_MOST_PRODUCTS):
        product = damping * direction
        _add_hessian_product(diagonal, coupling, sign, *cells, direction, product)
        bend = dot(direction, product)
        if not bend > 0:
            break
        step += error / bend * direction
        remainder -= error / bend * product
        scaled = scale * remainder
        previous, error = error, dot(remainder, scaled)
        if error <= goal:
            break
        direction = scaled + error / previous * direction
    return step


@vector_kernel
def _add_hessian_product(
    diagonal: Floats,
    coupling: Floats,
    sign: float,
    starts: Integers,
    columns: Columns | None,
    agent_sizes: Floats,
    event_sizes: Floats,
    vector: Floats,
    out: Floats,
) -> None:
    rows, shared = len(agent_sizes), np.empty(len(event_sizes))
    for i in range(rows):
        start, stop, first = starts[i], starts[i + 1], np.uint64(starts[i])
        for c in range(stop - start):
            shared[c] = 0.0
        for k in range(len(coupling)):
            own, others, couples = vector[k, i], vector[k, rows:], coupling[k, start:stop]
            for c in range(stop - start):
                t = np.uint64(c) if columns is None else columns[first + np.uint64(c)]
                shared[c] += sign * couples[c] * (own + others[t])
        for k in range(len(diagonal)):
            own, others, spread = vector[k, i], vector[k, rows:], diagonal[k, start:stop]
            couples = coupling[k, start:stop] if len(coupling) else shared
            size, events_out, total = agent_sizes[i], out[k, rows:], 0.0
            for c in range(stop - start):
                t = np.uint64(c) if columns is None else columns[first + np.uint64(c)]
                change = spread[c] * (own + others[t]) + couples[c] * shared[c]
                change *= size * event_sizes[t]
                events_out[t] += change
                total += change
            out[k, i] += total
