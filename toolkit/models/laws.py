"""What one cell holds under a fitted model: a link or none, and what the link carries.

Arrays are over a grid's cells. Methods take flat positions on it, with a value for each.
"""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from bilink.models.grid import Floats, Grid, Integers

Values = NDArray[Any]


@dataclass(frozen=True)
class Links:
    """A link with chance `link`. That of none is kept too: `1 - link` can lose every digit."""

    link: Floats
    empty: Floats

    def __post_init__(self) -> None:
        for array in vars(self).values():
            array.flags.writeable = False

    def mean(self) -> Floats:
        return self.link

    def variance(self) -> Floats:
        return self.link * self.empty

    def draw(self, cells: Integers, rng: np.random.Generator) -> Values:
        """Values for cells that are known to hold a link."""
        return np.ones(len(cells), np.int8)

    def log_empty(self, cells: Integers) -> Floats:
        return np.log(self.empty.take(cells))

    def log_probability(self, cells: Integers, values: Values) -> Floats:
        return np.log(self.link.take(cells))

    def log_tail(self, cells: Integers, values: Values) -> Floats:
        """The log chance of a value at least as extreme."""
        return np.log(self.link.take(cells))

    def expected(self, cells: Integers, values: Values) -> Floats:
        """What to set beside these observed values."""
        return self.mean().take(cells)


@dataclass(frozen=True)
class FixedWeights(Links):
    """A link has one possible weight, so likelihoods and tails cover the links only."""

    weight: Floats

    def mean(self) -> Floats:
        return self.link * self.weight

    def variance(self) -> Floats:
        return self.link * self.empty * self.weight**2

    def draw(self, cells: Integers, rng: np.random.Generator) -> Values:
        return self.weight.take(cells)


@dataclass(frozen=True)
class WholeWeights(Links):
    """A link weighs 1 plus a geometric number with mean `excess`."""

    excess: Floats

    def mean(self) -> Floats:
        return self.link * (1 + self.excess)

    def variance(self) -> Floats:
        return self.mean() * (self.excess + self.empty * (1 + self.excess))

    def draw(self, cells: Integers, rng: np.random.Generator) -> Values:
        return 1 + np.floor(rng.standard_exponential(len(cells)) / self._rate(cells))

    def log_probability(self, cells: Integers, values: Values) -> Floats:
        return self.log_tail(cells, values) - np.log1p(self.excess.take(cells))

    def log_tail(self, cells: Integers, values: Values) -> Floats:
        decay = (values - 1) * np.where(values > 1, self._rate(cells), 0)
        tail: Floats = np.log(self.link.take(cells)) - decay
        return tail

    def _rate(self, cells: Integers) -> Floats:
        with np.errstate(divide="ignore"):
            return np.log1p(1 / self.excess.take(cells))


@dataclass(frozen=True)
class ContinuousWeights(Links):
    """An exponential weight with mean `scale`. Only the cells of an empty node hold no link."""

    scale: Floats

    def mean(self) -> Floats:
        return self.scale

    def variance(self) -> Floats:
        return self.scale**2

    def draw(self, cells: Integers, rng: np.random.Generator) -> Values:
        return rng.exponential(self.scale.take(cells))

    def log_empty(self, cells: Integers) -> Floats:
        return -np.log(self.scale.take(cells) + self.empty.take(cells))  # the density at zero

    def log_probability(self, cells: Integers, values: Values) -> Floats:
        return self.log_empty(cells) + self.log_tail(cells, values)

    def log_tail(self, cells: Integers, values: Values) -> Floats:
        return -values / self.scale.take(cells)


@dataclass(frozen=True)
class Types(Links):
    """A link of type k, coded k + 1, with chance `chances[k]`."""

    chances: Floats

    def draw(self, cells: Integers, rng: np.random.Generator) -> Values:
        # The last cumulative sum, not `link`, so that rounding never picks a forbidden type.
        reach = rng.random(len(cells)) * sum(chance.take(cells) for chance in self.chances)
        codes, passed = np.ones(len(cells), np.int8), np.zeros(len(cells))
        for chance in self.chances[:-1]:
            passed += chance.take(cells)
            codes += passed <= reach
        return codes

    def log_probability(self, cells: Integers, values: Values) -> Floats:
        return np.log(self.expected(cells, values))

    def log_tail(self, cells: Integers, values: Values) -> Floats:
        """Types have no order, so the tail is every outcome that is no likelier than this one."""
        limit = self.expected(cells, values) * (1 + 1e-9)
        tail = np.zeros(len(cells))
        for outcome in (*self.chances, self.empty):
            chance = outcome.take(cells)
            tail += chance * (chance <= limit)
        return np.log(np.minimum(tail, 1))

    def expected(self, cells: Integers, values: Values) -> Floats:
        return self.chances.take((values.astype(np.intp) - 1) * self.link.size + cells)


class Solution(NamedTuple):
    """What fitting any model gives."""

    grid: Grid
    law: Links
    residual: float
    n_parameters: int
