"""Models of which cells are linked: BiRG, BiPCM and BiCM."""

import numpy as np

from bilink.models.boundary import forced_links
from bilink.models.grid import Floats, Grid, Mask, relative_error
from bilink.models.laws import Links, Solution
from bilink.models.solver import Moments, solve
from bilink.models.totals import Totals

_CERTAIN = 300.0  # log-odds that give exactly 1, yet keep the likelihood finite


def birg(totals: Totals) -> Solution:
    n, m = len(totals.agents), len(totals.events)
    grid = Grid.of(np.zeros(n), np.zeros(m))
    return _evenly_spread(grid, np.full((1, 1), totals.agents.sum()), n * m, n_parameters=1)


def bipcm(totals: Totals) -> Solution:
    n, m = len(totals.agents), len(totals.events)
    grid = Grid.of(totals.agents, np.zeros(m))
    return _evenly_spread(grid, grid.split(grid.targets[0])[0], m, n_parameters=n)


def bipcm_events(totals: Totals) -> Solution:
    n, m = len(totals.agents), len(totals.events)
    grid = Grid.of(np.zeros(n), totals.events)
    return _evenly_spread(grid, grid.split(grid.targets[0])[1], n, n_parameters=m)


def bicm(totals: Totals) -> Solution:
    grid = Grid.of(totals.agents, totals.events)
    start, linked = starting_log_odds(grid)
    log_odds = solve(bernoulli, grid, start[None], Moments.blank(start[None]))[0]
    link, empty = chances(np.where(linked, np.inf, log_odds))
    residual = relative_error(grid.totals(link), grid.targets[0])
    return Solution(grid, Links(link, empty), residual, totals.n_free)


def starting_log_odds(grid: Grid) -> tuple[Floats, Mask]:
    """A guess from the degrees, the grid's first statistic, and the cells forced to be linked."""
    n, m = grid.agent_sizes.sum(), grid.event_sizes.sum()
    agents, events = grid.split(grid.targets[0])

    def log_odds(links: Floats, cells: float) -> Floats:
        return np.log((links + 0.1) / (cells - links + 0.1))

    guess = log_odds(agents, m) - log_odds(grid.agent_sizes @ agents, n * m) + log_odds(events, n)
    empty, linked = forced_links(grid, grid.targets[0])
    guess[empty], guess[linked] = -np.inf, _CERTAIN
    return guess, linked


def chances(log_odds: Floats) -> tuple[Floats, Floats]:
    """The chance of a link and of none, each to full precision."""
    with np.errstate(over="ignore", divide="ignore"):
        odds = np.exp(log_odds)
        return 1 / (1 + 1 / odds), 1 / (1 + odds)


def bernoulli(log_odds: Floats, out: Moments) -> None:
    odds = np.exp(log_odds, out=out.mean)
    partition = np.add(1, odds, out=out.diagonal)
    np.log(partition[0], out=out.log_partition)
    link = np.divide(odds, partition, out=out.mean)
    np.divide(link, partition, out=out.diagonal)


def _evenly_spread(grid: Grid, links: Floats, cells: int, n_parameters: int) -> Solution:
    law = Links(links / cells, (cells - links) / cells)
    return Solution(grid, law, relative_error(law.link * cells, links), n_parameters)
