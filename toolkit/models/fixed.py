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
_DEALT_UNITS_PER_CELL = 12  # up to here, dealing units one by one beats Patefield's algorithm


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
        self.shape = n, m = matrix.shape
        self.agents, self.events = (matrix.sum(axis=axis).astype(np.int64) for axis in (1, 0))
        self.total = int(self.agents.sum())
        check_memory(
            f"A sample of {self.total:,} units in {n:,} x {m:,} cells",
            32 * min(self.total, 2 * n * m),
            "Keep fewer nodes with data.select().",
        )

    def draws(self, rngs: Iterable[np.random.Generator]) -> Iterator[csr_array]:
        """A matrix for each generator."""
        for rng in rngs:
            if self.total < math.prod(self.shape):  # memory follows the units, not the cells
                units = np.ones(self.total), rng.permutation(self._units())
                matrix = csr_array((*units, np.append(0, self.agents.cumsum())), shape=self.shape)
                matrix.sum_duplicates()
            else:
                self.fill(cells := np.zeros((1, *self.shape)), rng)
                matrix = csr_array(cells[0])
            yield matrix

    def fill(self, out: Floats, rng: np.random.Generator) -> None:
        """Put draws into a zeroed array of [draw, agent, event]."""
        if min(self.shape) == 1:  # SciPy's Patefield sampler gives a lone line negative cells
            out[:] = np.minimum.outer(self.agents, self.events)
        elif self.total <= _DEALT_UNITS_PER_CELL * math.prod(self.shape):
            _deal(self._units(), self.agents, self.events, rng, out)
        else:
            from scipy.stats import random_table

            out[:] = random_table.rvs(self.agents, self.events, size=len(out), random_state=rng)

    def _units(self) -> Integers:
        return np.arange(len(self.events), dtype=np.uint32).repeat(self.events)


@kernel
def _deal(
    units: Integers, agents: Integers, events: Integers, rng: np.random.Generator, out: Floats
) -> None:
    """Deal the events' units to the agents at random. The largest takes what is left."""
    largest = agents.argmax()
    for draw in range(len(out)):
        undealt, rest = len(units), out[draw, largest]
        for event in range(len(events)):
            rest[event] = events[event]
        for agent in range(len(agents)):
            row = out[draw, agent]
            for _ in range(0 if agent == largest else agents[agent]):
                pick = np.uint64(np.int64(rng.random() * undealt))
                undealt -= 1
                unit = units[pick]
                units[pick], units[undealt] = units[undealt], unit
                row[unit] += 1
                rest[unit] -= 1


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
