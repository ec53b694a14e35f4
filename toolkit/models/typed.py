"""The typed BiCM: both layers' counts of each type, with or without attendance given."""

from functools import partial

import numpy as np
from scipy.sparse import csr_array

from bilink.models.boundary import stuck_cells
from bilink.models.grid import Floats, Grid, Integers, Mask, relative_error
from bilink.models.laws import Solution, Types
from bilink.models.solver import Moments, solve
from bilink.models.totals import Totals

_ROUGH_ERROR = 1e-3  # links; by then, only chances on their way to zero still change much


def typed_bicm(totals: Totals) -> Solution:
    """No link is one more outcome, so that all outcomes are treated alike."""
    matrix, n_types = totals.matrix, totals.n_types
    of_agents, of_events = _type_counts(matrix, n_types)
    grid = Grid.of(
        np.vstack([of_agents, len(totals.events) - totals.agents]),
        np.vstack([of_events, len(totals.agents) - totals.events]),
    )
    counts = _counts_on(grid, matrix, n_types)
    seen = np.concatenate([counts > 0, [counts.sum(axis=0) < grid.cell_sizes()]])
    chances = _fit_outcomes(grid, seen)
    link = np.where(chances[-1] > 0, np.minimum(chances[:-1].sum(axis=0), 1), 1)
    law = Types(link, chances[-1], chances[:-1])
    residual = relative_error(grid.totals(law.chances), grid.targets[:-1])
    return Solution(grid, law, residual, n_types * totals.n_free)


def typed_bicm_present(totals: Totals) -> Solution:
    """Nodes with equal counts still differ in where they were present, so none are merged."""
    matrix, n_types = totals.matrix, totals.n_types
    grid = Grid.of(*_type_counts(matrix, n_types), merge=False)
    seen = _counts_on(grid, matrix, n_types) > 0
    present = np.any(seen, axis=0).astype(float)
    law = Types(present, 1 - present, _fit_outcomes(grid, seen))
    residual = relative_error(grid.totals(law.chances), grid.targets)
    return Solution(grid, law, residual, max(n_types - 1, 0) * totals.n_free)


def _type_counts(matrix: csr_array, n_types: int) -> tuple[Floats, Floats]:
    links, kinds = matrix.tocoo(), matrix.data.astype(np.intp) - 1
    of_agents, of_events = (
        np.bincount(kinds * n + nodes, minlength=n_types * n).reshape(n_types, n).astype(float)
        for nodes, n in zip(links.coords, matrix.shape, strict=True)
    )
    return of_agents, of_events


def _counts_on(grid: Grid, matrix: csr_array, n_types: int) -> Integers:
    size = grid.shape[0] * grid.shape[1]
    places = (matrix.data.astype(np.intp) - 1) * size + grid.cells_of(matrix)
    return np.bincount(places, minlength=n_types * size).reshape(n_types, *grid.shape)


def _fit_outcomes(grid: Grid, seen: Mask) -> Floats:
    """Each cell's chance of each outcome. A cell in which none is `seen` takes no part.

    With three outcomes or more, telling which are possible is as hard as linear programming, and
    cycles find only most of the impossible ones. The rest show themselves: their chances keep
    falling after all others have settled. They are struck out, and the fit starts again.
    """
    absent = ~np.any(seen, axis=0)
    family = partial(_categorical, absent=absent)
    agents, events = grid.split(np.log(np.maximum(grid.targets, 1)))
    agents -= np.log(np.maximum(grid.agent_sizes @ grid.split(grid.targets)[0], 1))[:, None]
    allowed = np.logical_and(*grid.split(grid.targets)) & ~absent
    chances = np.empty(seen.shape)
    moments = Moments(np.empty(grid.shape), chances, chances, chances, -1.0)
    while True:
        _strike_stuck(allowed, seen)
        natural = np.where(allowed, agents + events, -np.inf)
        natural = solve(family, grid, natural, moments, _ROUGH_ERROR / grid.targets.max(initial=1))
        suspects = np.flatnonzero((chances < 100 * _ROUGH_ERROR) & allowed & ~seen)
        rough = chances.take(suspects)
        solve(family, grid, natural, moments)
        vanishing = suspects[chances.take(suspects) < np.minimum(0.1 * rough, 1e-6)]
        if not len(vanishing):
            return chances
        allowed.put(vanishing, False)


def _strike_stuck(allowed: Mask, seen: Mask) -> None:
    """Strike out, in place, what the totals of any one outcome forbid, until nothing changes."""
    n_seen = seen.sum(axis=0, dtype=np.int8)
    settled = k = 0
    while settled < len(allowed):
        n_allowed = allowed.sum(axis=0, dtype=np.int8)
        open_cells = allowed[k] & (n_allowed > 1)
        stuck = open_cells & stuck_cells(open_cells & (n_seen > seen[k]), open_cells & seen[k])
        if stuck.any():
            allowed[:, stuck & seen[k]] = False
            allowed[k, stuck] = seen[k, stuck]
            settled = 0
        settled, k = settled + 1, (k + 1) % len(allowed)


def _categorical(natural: Floats, out: Moments, absent: Mask) -> None:
    """The covariance is diag(p) - outer(p, p), so `out` holds one array three times."""
    chances = np.exp(natural, out=out.mean)
    partition = chances.sum(axis=0, out=out.log_partition)
    partition += absent
    chances /= partition
    np.log(partition, out=partition)
