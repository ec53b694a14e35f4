"""Models of weights: BiWCM, BiECM, and the two built on the capital asset pricing model."""

from collections.abc import Callable

import numpy as np

from bilink.models.binary import bernoulli, chances, starting_log_odds
from bilink.models.boundary import stuck_cells
from bilink.models.grid import Floats, Grid, relative_error
from bilink.models.laws import ContinuousWeights, FixedWeights, Solution, WholeWeights
from bilink.models.solver import Family, Moments, solve
from bilink.models.totals import Totals, degrees

_SWEEPS = 3

Transform = Callable[..., Floats]


def biwcm(totals: Totals) -> Solution:
    grid = Grid.of(totals.agents, totals.events)
    mean = _mean_weights(grid, _geometric, _geometric_mean, _geometric_rate)
    return _with_geometric_weights(grid, mean, totals)


def biwcm_continuous(totals: Totals) -> Solution:
    size = totals.agents.max() or 1.0  # variances are squares: keep them within range
    grid = Grid.of(totals.agents / size, totals.events / size)
    mean = _mean_weights(grid, _exponential, _exponential_mean, np.reciprocal)
    law = ContinuousWeights(np.sign(mean), 1 - np.sign(mean), mean * size)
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
    log_odds, linked = starting_log_odds(grid)
    heavy = grid.count(grid.cells_of(matrix)[matrix.data > 1]) > 0
    possible = np.isfinite(log_odds)
    can_exceed = possible & ~stuck_cells(grid, possible, heavy)

    link = chances(log_odds)[0] * can_exceed
    decay = _starting_decay(grid, _geometric_mean, _geometric_rate, link)
    decay[~can_exceed] = -np.inf
    # Heavy links are likelier ones too; take out as much of that as multipliers can.
    boost = np.log1p(_geometric_mean(decay))
    cells = np.maximum(grid.totals(link), 1e-9)
    for layer in 0, 1:
        share = grid.split(grid.totals(link * boost) / cells)[layer]
        log_odds -= share
        boost -= share

    start = np.stack([log_odds, decay])
    log_odds, decay = solve(_hurdle, grid, start, Moments.blank(start, coupled=True))
    excess = _geometric_mean(decay)
    law = WholeWeights(*chances(np.where(linked, np.inf, log_odds + np.log1p(excess))), excess)
    fitted = np.stack([grid.totals(law.link), grid.totals(law.mean())])
    residual = relative_error(fitted, grid.targets.cumsum(axis=0))
    return Solution(grid, law, residual, 2 * totals.n_free)


def mecapm(totals: Totals) -> Solution:
    grid = Grid.of(totals.agents, totals.events)
    return _with_geometric_weights(grid, _capm_weights(grid), totals)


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
    weights: Floats = agents * (events / ((grid.agent_sizes @ agents).item() or 1))
    return weights


def _with_geometric_weights(grid: Grid, mean: Floats, totals: Totals) -> Solution:
    empty = 1 + mean
    np.reciprocal(empty, out=empty)
    residual = relative_error(grid.totals(mean), grid.targets[0])
    return Solution(grid, WholeWeights(mean * empty, empty, mean), residual, totals.n_free)


def _mean_weights(grid: Grid, family: Family, mean_of: Transform, rate_of: Transform) -> Floats:
    start = _starting_decay(grid, mean_of, rate_of)[None]
    moments = Moments.blank(start)
    solve(family, grid, start, moments)
    mean: Floats = moments.mean[0]
    return mean


def _starting_decay(
    grid: Grid, mean_of: Transform, rate_of: Transform, link: Floats | None = None
) -> Floats:
    """Natural parameters (minus the rates) from rescaling each node's towards its last target.

    Newton steps can only double a rate, and real rates span twelve orders of magnitude.
    """
    active = grid.targets[-1] > 0
    work = np.empty(grid.shape)
    cells = grid.totals(np.multiply(*grid.split(active * 1.0), out=work) if link is None else link)
    with np.errstate(divide="ignore", invalid="ignore"):
        wanted = np.where(active, rate_of(grid.targets[-1] / cells), np.inf)
        decay = -wanted / 2
        for _ in range(_SWEEPS):
            mean_of(np.add(*grid.split(decay), out=work), out=work)
            if link is not None:
                work *= link
            decay[active] *= (wanted / rate_of(grid.totals(work) / cells))[active]
    np.add(*grid.split(decay), out=work)
    return work


def _geometric_rate(mean: Floats) -> Floats:
    return np.log1p(1 / mean)


def _geometric_mean(natural: Floats, out: Floats | None = None) -> Floats:
    rate = np.negative(natural, out=out)
    with np.errstate(over="ignore"):
        return np.divide(1, np.expm1(rate, out=rate), out=rate)


def _geometric(natural: Floats, out: Moments) -> None:
    mean = _geometric_mean(natural, out.mean)
    np.log1p(mean[0], out=out.log_partition)
    if natural.max() >= 0:  # far outside the domain, the mean rounds to -1 and the log is no NaN
        out.log_partition.fill(np.nan)
    np.multiply(mean, np.add(1, mean, out=out.diagonal), out=out.diagonal)


def _exponential_mean(natural: Floats, out: Floats) -> Floats:
    return np.divide(-1, natural, out=out)


def _exponential(natural: Floats, out: Moments) -> None:
    mean = _exponential_mean(natural, out.mean)
    np.log(np.add(mean[0], mean[0] == 0, out=out.log_partition), out=out.log_partition)
    np.square(mean, out=out.diagonal)


def _hurdle(natural: Floats, out: Moments) -> None:
    """A Bernoulli link, whose odds grow with the partition function of its geometric excess."""
    link, spread, excess = out.mean[:1], out.coupling[:1], out.coupling[1:]
    _geometric(natural[1:], Moments(link[0], excess, out.diagonal[1:]))
    link += natural[0]
    bernoulli(link, Moments(out.log_partition, link, spread))
    np.multiply(link, excess, out=out.mean[1:])
    out.diagonal[1:] *= link
    excess *= np.sqrt(spread, out=spread)
