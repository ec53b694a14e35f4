"""Models of weights: BiWCM, BiECM, and the two built on the capital asset pricing model."""

from collections.abc import Callable

import numpy as np

from bilink.models.binary import bernoulli, chances, starting_log_odds
from bilink.models.boundary import stuck_cells
from bilink.models.grid import Floats, Grid, relative_error
from bilink.models.laws import ContinuousWeights, FixedWeights, Links, Solution, WholeWeights
from bilink.models.solver import Moments, solve
from bilink.models.totals import Totals, degrees

_SWEEPS = 3


def biwcm(totals: Totals) -> Solution:
    grid = Grid.of(totals.agents, totals.events)
    start = _starting_rates(grid, _geometric_mean, lambda mean: np.log1p(1 / mean))
    mean = _geometric_mean(solve(_geometric, grid, start[None])[0])
    return _with_strengths(grid, _geometric_law(mean), totals)


def biwcm_continuous(totals: Totals) -> Solution:
    size = totals.agents.max() or 1.0  # variances are squares: keep them within range
    grid = Grid.of(totals.agents / size, totals.events / size)
    start = _starting_rates(grid, _exponential_mean, np.reciprocal)
    mean = _exponential_mean(solve(_exponential, grid, start[None])[0])
    law = ContinuousWeights((mean > 0).astype(float), (mean == 0).astype(float), mean * size)
    return Solution(grid, law, relative_error(grid.totals(mean), grid.targets[0]), totals.n_free)


def biecm(totals: Totals) -> Solution:
    """Constrains links and the excess of weights over 1: unlike strength, that can be zero."""
    matrix = totals.matrix
    assert matrix is not None
    agent_degrees, event_degrees = degrees(matrix)
    grid = Grid.of(
        np.stack([agent_degrees, totals.agents - agent_degrees]),
        np.stack([event_degrees, totals.events - event_degrees]),
    )
    log_odds = starting_log_odds(grid)
    heavy = grid.count(grid.cells_of(matrix)[matrix.data > 1]) > 0
    possible = np.isfinite(log_odds)
    can_exceed = possible & ~stuck_cells(possible, heavy)

    link = chances(log_odds)[0] * can_exceed
    rates = _starting_rates(grid, _geometric_mean, lambda mean: np.log1p(1 / mean), link)
    rates[~can_exceed] = -np.inf
    # Heavy links are likelier ones too; take out as much of that as multipliers can.
    boost = np.log1p(_geometric_mean(rates))
    cells = np.maximum(grid.totals(link), 1e-9)
    log_odds -= grid.split(grid.totals(link * boost) / cells)[0]
    boost -= grid.split(grid.totals(link * boost) / cells)[0]
    log_odds -= grid.split(grid.totals(link * boost) / cells)[1]

    log_odds, rates = solve(_hurdle, grid, np.stack([log_odds, rates]))
    excess = _geometric_mean(rates)
    law = WholeWeights(*chances(log_odds + np.log1p(excess)), excess)
    fitted = np.stack([grid.totals(law.link), grid.totals(law.mean())])
    residual = relative_error(fitted, grid.targets.cumsum(axis=0))
    return Solution(grid, law, residual, 2 * totals.n_free)


def mecapm(totals: Totals) -> Solution:
    grid = Grid.of(totals.agents, totals.events)
    return _with_strengths(grid, _geometric_law(_capm_weights(grid)), totals)


def ecapm(totals: Totals) -> Solution:
    grid, n_links = Grid.of(totals.agents, totals.events), totals.n_links
    if n_links is None:
        raise TypeError("'ecapm' needs n_links=, the number of links that there really are.")
    capm = _capm_weights(grid)
    most = grid.total(np.sign(capm))
    if not min(1, most) <= n_links <= most:
        raise ValueError(
            f"n_links must be between {min(1, most):,.0f} and {most:,.0f}, the number of cells "
            f"whose agent and event both have a total above zero; got {n_links}."
        )
    if n_links == most:
        link, empty = np.sign(capm), 1 - np.sign(capm)
    else:
        link, empty = _chances_by_fitness(grid, capm, n_links)
    law = FixedWeights(link, empty, capm / np.where(link > 0, link, 1))
    fitted = np.append(grid.totals(law.mean()), grid.total(link))
    return Solution(grid, law, relative_error(fitted, np.append(grid.targets, n_links)), 1)


def _chances_by_fitness(grid: Grid, fitness: Floats, n_links: int) -> tuple[Floats, Floats]:
    """Chances with odds `z * fitness`, for the one z that gives `n_links` on average."""
    from scipy.optimize import brentq

    with np.errstate(divide="ignore"):
        log_fitness = np.log(fitness)
    finite = log_fitness[fitness > 0]
    even = np.log(n_links / (grid.total(np.sign(fitness)) - n_links))
    log_z = brentq(
        lambda log_z: np.log(grid.total(chances(log_fitness + log_z)[0]) / n_links),
        even - finite.max() - 1,
        even - finite.min() + 1,
    )
    return chances(log_fitness + log_z)


def _capm_weights(grid: Grid) -> Floats:
    agents, events = grid.split(grid.targets[0])
    return agents * (events / ((grid.agent_sizes @ agents).item() or 1))


def _with_strengths(grid: Grid, law: Links, totals: Totals) -> Solution:
    residual = relative_error(grid.totals(law.mean()), grid.targets[0])
    return Solution(grid, law, residual, totals.n_free)


def _starting_rates(
    grid: Grid,
    mean_of: Callable[[Floats], Floats],
    rate_of: Callable[[Floats], Floats],
    link: Floats | None = None,
) -> Floats:
    """Minus the decay rates, from rescaling each node's own towards its last target.

    Newton steps can only double a rate, and real rates span twelve orders of magnitude.
    """
    link = np.logical_and(*grid.split(grid.targets[-1])) * 1.0 if link is None else link
    cells, active = grid.totals(link), grid.targets[-1] > 0
    with np.errstate(divide="ignore", invalid="ignore"):
        wanted = np.where(active, rate_of(grid.targets[-1] / cells), np.inf)
        rates = -wanted / 2
        for _ in range(_SWEEPS):
            fitted = grid.totals(link * mean_of(np.add(*grid.split(rates))))
            rates[active] *= (wanted / rate_of(fitted / cells))[active]
    start: Floats = np.add(*grid.split(rates))
    return start


def _geometric_law(mean: Floats) -> WholeWeights:
    return WholeWeights(mean / (1 + mean), 1 / (1 + mean), mean)


def _geometric_mean(natural: Floats) -> Floats:
    with np.errstate(over="ignore"):
        return 1 / np.expm1(-natural)


def _geometric(natural: Floats) -> Moments:
    mean = _geometric_mean(natural)
    return Moments(np.log1p(mean[0]), mean, mean * (1 + mean))


def _exponential_mean(natural: Floats) -> Floats:
    return -1 / natural


def _exponential(natural: Floats) -> Moments:
    mean = _exponential_mean(natural)
    return Moments(np.log(mean[0] + (mean[0] == 0)), mean, mean**2)


def _hurdle(natural: Floats) -> Moments:
    excess = _geometric_mean(natural[1])
    links = bernoulli(natural[:1] + np.log1p(excess))
    link, spread = links.mean[0], np.sqrt(links.diagonal[0])
    return Moments(
        links.log_partition,
        np.stack([link, link * excess]),
        np.stack([np.zeros_like(link), link * excess * (1 + excess)]),
        np.stack([spread, spread * excess]),
        1.0,
    )
