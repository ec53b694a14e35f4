"""The typed BiCM: both layers' counts of each type, with or without attendance given."""

from functools import partial

import numpy as np
from scipy.sparse import csr_array

from bilink._checks import check_memory
from bilink._compile import vector_kernel
from bilink.models.boundary import stuck_cells
from bilink.models.grid import Columns, Floats, Grid, Integers, LinkGrid, Mask, relative_error
from bilink.models.laws import Solution, Types
from bilink.models.solver import Moments, solve
from bilink.models.totals import Totals

_ROUGH_ERROR = 1e-3  # links; by then, only chances on their way to zero still change much
_BYTES_PER_OUTCOME = 10  # in each cell: its chance, whether it is allowed and whether seen
_BYTES_PER_CELL = 20


def typed_bicm(totals: Totals) -> Solution:
    """No link is one more outcome, so that all outcomes are treated alike."""
    matrix, n_types = totals.matrix, totals.n_types
    of_agents, of_events = _type_counts(matrix, n_types)
    grid = Grid.of(
        np.vstack([of_agents, len(totals.events) - totals.agents]),
        np.vstack([of_events, len(totals.agents) - totals.events]),
        _BYTES_PER_CELL + _BYTES_PER_OUTCOME * (n_types + 1),
    )
    chances = _fit_outcomes(grid, _seen(grid, matrix))
    link = chances[:-1].sum(axis=0)
    link[(link > 1) | (chances[-1] == 0)] = 1
    law = Types(link, chances[-1], chances[:-1])
    residual = relative_error(grid.totals(law.chances), grid.targets[:-1])
    return Solution(grid, law, residual, n_types * totals.n_free)


def typed_bicm_present(totals: Totals) -> Solution:
    """Nodes with equal counts still differ in where they were present, so none are merged."""
    matrix, n_types = totals.matrix, totals.n_types
    assert matrix is not None
    check_memory(
        f"Fitting {n_types} types to {matrix.nnz:,} links",
        matrix.nnz * (_BYTES_PER_CELL + _BYTES_PER_OUTCOME * n_types),
        "Keep fewer nodes with data.select().",
    )
    grid = LinkGrid.over(matrix, *_type_counts(matrix, n_types))
    chances = _fit_outcomes(grid, matrix.data == np.arange(1, n_types + 1, dtype=np.int8)[:, None])
    law = Types(np.ones(grid.shape), np.zeros(grid.shape), chances)
    residual = relative_error(grid.totals(law.chances), grid.targets)
    return Solution(grid, law, residual, max(n_types - 1, 0) * totals.n_free)


def _type_counts(matrix: csr_array, n_types: int) -> tuple[Floats, Floats]:
    links = LinkGrid.over(matrix, *(np.empty((0, n)) for n in matrix.shape))
    counts = links.totals(matrix.data == np.arange(1, n_types + 1, dtype=np.int8)[:, None])
    return counts[:, : matrix.shape[0]], counts[:, matrix.shape[0] :]


def _seen(grid: Grid, matrix: csr_array) -> Mask:
    """Which outcomes occur in each cell, with no link last."""
    cells, seen = grid.cells_of(matrix), np.zeros((len(grid.targets), *grid.shape), bool)
    grid.flat(seen)[matrix.data - 1, cells] = True
    seen[-1] = grid.count(cells) < grid.cell_sizes()
    return seen


def _fit_outcomes(grid: Grid, seen: Mask) -> Floats:
    """Each cell's chance of each outcome.

    With three outcomes or more, telling which are possible is as hard as linear programming, and
    cycles find only most of the impossible ones. The rest show themselves: their chances keep
    falling after all others have settled. They are struck out, and the fit starts again.
    """
    chances = np.empty(seen.shape)
    if not chances.size:
        return chances
    start = np.log(np.maximum(grid.targets, 1), order="C")
    overall = np.maximum(grid.agent_sizes @ grid.split(grid.targets)[0], 1)
    start[:, : len(grid.agent_sizes)] -= np.log(overall)
    allowed = np.logical_and(*grid.spread(grid.targets > 0), order="C")
    family = partial(_categorical, grid, allowed)
    moments = Moments(np.empty(grid.shape), chances, chances, chances, -1.0)
    while True:
        _strike_stuck(grid, allowed, seen)
        rough = solve(family, grid, start.copy(), moments, _ROUGH_ERROR / grid.targets.max())
        solve(family, grid, rough.copy(), moments)
        suspects = np.flatnonzero((chances < 1e-6) & (allowed > seen))
        outcome, cell = np.divmod(suspects, seen[0].size)
        agent, event = grid.ends(cell)
        before = np.where(grid.flat(allowed)[:, cell], rough[:, agent] + rough[:, event], -np.inf)
        before = np.exp(before[outcome, np.arange(len(cell))] - np.logaddexp.reduce(before))
        vanishing = chances.take(suspects) < 0.1 * before
        if not vanishing.any():
            return chances
        allowed.put(suspects[vanishing], False)


def _strike_stuck(grid: Grid, allowed: Mask, seen: Mask) -> None:
    """Strike out, in place, what the totals of any one outcome forbid, until nothing changes."""
    n_seen, n_allowed = seen.sum(axis=0, dtype=np.int8), allowed.sum(axis=0, dtype=np.int8)
    settled = k = 0
    while settled < len(allowed):
        open_cells = allowed[k] & (n_allowed > 1)
        can_rise, can_fall = open_cells & (n_seen > seen[k]), open_cells & seen[k]
        stuck = open_cells & stuck_cells(grid, can_rise, can_fall)
        if stuck.any():
            allowed &= ~(stuck & seen[k])
            allowed[k, stuck] = seen[k, stuck]
            settled, n_allowed = 0, allowed.sum(axis=0, dtype=np.int8)
        settled, k = settled + 1, (k + 1) % len(allowed)


def _categorical(grid: Grid, allowed: Mask, multipliers: Floats, out: Moments) -> None:
    """The covariance is diag(p) - outer(p, p), so `out` holds one array three times."""
    chances, partition = grid.flat(out.mean), out.log_partition.reshape(-1)
    weights = np.exp(multipliers)
    _normalise(weights, grid.starts, grid.columns, grid.flat(allowed), chances, partition)
    np.log(partition, out=partition)


@vector_kernel
def _normalise(
    weights: Floats,
    starts: Integers,
    columns: Columns | None,
    allowed: Mask,
    chances: Floats,
    partition: Floats,
) -> None:
    rows = len(starts) - 1
    for i in range(rows):
        start, stop, first = starts[i], starts[i + 1], np.uint64(starts[i])
        sums = partition[start:stop]
        for c in range(len(sums)):
            sums[c] = 0.0
        for k in range(len(weights)):
            own, others = weights[k, i], weights[k, rows:]
            row, open_cells = chances[k, start:stop], allowed[k, start:stop]
            for c in range(len(sums)):
                t = np.uint64(c) if columns is None else columns[first + np.uint64(c)]
                row[c] = own * others[t] * open_cells[c]
                sums[c] += row[c]
        for k in range(len(weights)):
            row = chances[k, start:stop]
            for c in range(len(sums)):
                row[c] /= sums[c]
