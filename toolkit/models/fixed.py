"""Models that keep their totals exactly, so that cells depend on one another."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array

from bilink._checks import check_memory
from bilink._compile import kernel
from bilink._options import Refusal, Use
from bilink.models.binary import chances
from bilink.models.conditioning import condition
from bilink.models.grid import Floats, Grid, Integers, relative_error
from bilink.models.laws import Links, Solution, Values
from bilink.models.totals import Totals

MOST_UNITS = 2_000_000_000  # beyond this, differences of log-factorials keep under five digits
_SHUFFLED_UNITS_PER_CELL = 1


def fixed_degrees(totals: Totals) -> Solution:
    grid = Grid.of(totals.agents, totals.events)
    link, empty = chances(condition(grid).given_both)
    residual = relative_error(grid.totals(link), grid.targets[0])
    return Solution(grid, Links(link, empty), residual, totals.n_free)


def fixed_totals(totals: Totals) -> Solution:
    total = totals.agents.sum()
    if total > MOST_UNITS:
        raise Refusal(
            f"'fixed-totals' deals out at most {MOST_UNITS:,} units, and the weights come to "
            f"{total:,.0f}. Count in units at least {math.ceil(total / MOST_UNITS):,} times as "
            "large, with ",
            Use("unit"),
            ".",
        )
    grid = Grid.of(totals.agents, totals.events)
    agents, events = (np.broadcast_to(part, grid.shape) for part in grid.split(grid.targets[0]))
    whole = np.full(grid.shape, total)
    log_link = _log_tails(np.ones(whole.size), agents.flatten(), events.flatten(), total)
    log_link = log_link.reshape(grid.shape)
    law = Hypergeometric(np.exp(log_link), 0 - np.expm1(log_link), agents, events, whole)
    residual = relative_error(grid.totals(law.mean()), grid.targets[0])
    return Solution(grid, law, residual, totals.n_free)


@dataclass(frozen=True)
class Hypergeometric(Links):
    """The units that an agent and an event share, when all `whole` are paired at random."""

    agents: Floats
    events: Floats
    whole: Floats

    def mean(self) -> Floats:
        return self.agents * self.events / np.maximum(self.whole, 1)

    def variance(self) -> Floats:
        unused = (self.whole - self.agents) * (self.whole - self.events)
        return self.mean() * unused / np.maximum(self.whole * (self.whole - 1), 1)

    def log_tail(self, cells: Integers, values: Values) -> Floats:
        totals = self.agents.take(cells), self.events.take(cells), self.whole.item(0)
        return _log_tails(values.astype(float), *totals)


class Pairing:
    """Independent tables with the data's totals: each agent's units are paired with the events'."""

    def __init__(self, matrix: csr_array, grid: Grid, law: Links) -> None:
        self.matrix, (n, m) = matrix, matrix.shape
        self.totals = [matrix.sum(axis=axis).astype(np.int64) for axis in (1, 0)]
        total = int(self.totals[0].sum())
        self.shuffled = total <= _SHUFFLED_UNITS_PER_CELL * n * m
        check_memory(
            f"A sample of {total:,} units in {n:,} x {m:,} cells",
            32 * (total if self.shuffled else n * m),
            "Keep fewer nodes with data.select().",
        )

    def draws(self, rngs: Iterable[np.random.Generator]) -> Iterator[csr_array]:
        """A matrix for each generator."""
        from scipy.stats import random_table

        shape = self.matrix.shape
        for rng in rngs:
            if min(shape) == 1:  # SciPy's Patefield sampler gives negative cells for a lone line
                yield self.matrix
            elif self.shuffled:  # in time and memory that follow the units, not the cells
                events = rng.permutation(np.repeat(np.arange(shape[1]), self.totals[1]))
                starts = np.append(0, self.totals[0].cumsum())
                matrix = csr_array((np.ones(len(events)), events, starts), shape=shape)
                matrix.sum_duplicates()
                yield matrix
            else:
                yield csr_array(random_table.rvs(*self.totals, random_state=rng).astype(float))


@kernel
def _log_tails(counts: Floats, agents: Floats, events: Floats, whole: float) -> Floats:
    """Each log P(X >= count), summed from the count away from the mean, or as a complement."""
    out = np.zeros(len(counts))
    for cell in range(len(counts)):
        x, a, b = counts[cell], agents[cell], events[cell]
        if x > min(a, b):
            out[cell] = -math.inf
        elif x > max(0, a + b - whole):
            lower = x * whole <= a * b
            if lower:  # X < x means that the agent has more than a - x units in other events
                x, b = a - x + 1, whole - b
            log_mass = _log_choose(b, x) + _log_choose(whole - b, a - x) - _log_choose(whole, a)
            term = total = 1.0
            while term > 1e-17 * total:
                term *= (a - x) * (b - x) / ((x + 1) * (whole - a - b + x + 1))
                total, x = total + term, x + 1
            log_tail = min(log_mass + math.log(total), 0.0)
            out[cell] = math.log1p(-math.exp(log_tail)) if lower else log_tail
    return out


@kernel
def _log_choose(n: float, k: float) -> float:
    return math.lgamma(n + 1) - math.lgamma(k + 1) - math.lgamma(n - k + 1)
