"""Tiles of pairs, and what a null must provide to test one."""

from __future__ import annotations

import math
from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from bilink._compile import kernel
from bilink.projection.buffers import Buffers

Floats = NDArray[np.float64]
Counts = NDArray[np.int32]
Positions = NDArray[np.int64]

LOG10_E = math.log10(math.e)


def count_pairs(n_agents: int) -> int:
    return n_agents * (n_agents - 1) // 2


def pairs_before(agent: Any, n_agents: int) -> Any:
    """How many pairs, in `np.triu_indices` order, come before the first pair of `agent`."""
    return agent * (2 * n_agents - agent - 1) // 2


def agents_of(pairs: Positions, n_agents: int) -> tuple[Positions, Positions]:
    """The two agents of pairs that are numbered in `np.triu_indices` order."""
    starts = pairs_before(np.arange(n_agents), n_agents)
    first = np.searchsorted(starts, pairs, side="right") - 1
    return first, pairs - starts[first] + first + 1


@dataclass(frozen=True)
class Tile:
    """Some pairs, as runs: the row (i, a, b) stands for agent i with each of agents a .. b - 1."""

    runs: Positions
    pairs: slice | Positions
    size: int
    buffers: Buffers | None = None

    @classmethod
    def spanning(cls, start: int, stop: int, n_agents: int) -> Tile:
        """The pairs numbered from `start` up to `stop`."""
        top, bottom = (
            n_agents - 2 - (math.isqrt(8 * (count_pairs(n_agents) - 1 - pair) + 1) - 1) // 2
            for pair in (start, stop - 1)
        )
        runs = np.empty((bottom - top + 1, 3), dtype=np.int64)
        runs[:, 0] = np.arange(top, bottom + 1)
        runs[:, 1] = runs[:, 0] + 1
        runs[:, 2] = n_agents
        runs[0, 1] += start - pairs_before(top, n_agents)
        runs[-1, 2] = bottom + 1 + stop - pairs_before(bottom, n_agents)
        return cls(runs, slice(start, stop), stop - start)

    @classmethod
    def listing(cls, first: Positions, second: Positions, n_agents: int) -> Tile:
        """The given pairs, each with `first < second`."""
        runs = np.column_stack([first, second, second + 1]).astype(np.int64)
        return cls(runs, pairs_before(first, n_agents) + second - first - 1, len(first))

    def empty(self, dtype: DTypeLike = float, size: int | None = None) -> NDArray[Any]:
        """Room for a value for each pair, or for `size` values, in memory that is used again."""
        return (self.buffers or np).empty(self.size if size is None else size, dtype)

    def full(self, value: float, dtype: DTypeLike = float) -> NDArray[Any]:
        """One value for each pair, in memory that is used again."""
        array = self.empty(dtype)
        array.fill(value)
        return array

    def pair_numbers(self, places: Positions) -> Positions:
        """The numbers of the pairs at these places in the tile."""
        return places + self.pairs.start if isinstance(self.pairs, slice) else self.pairs[places]

    def spread(self, of_first: Counts, of_second: Counts) -> tuple[Counts, Counts]:
        """Two per-agent arrays, looked up for each pair's first and second agent."""
        first, second = self.empty(np.int32), self.empty(np.int32)
        _spread(self.runs, of_first, of_second, first, second)
        return first, second

    def products(self, left: Floats, right: Floats) -> Floats:
        """`(left @ right)[i, j]` for each pair."""
        out = self.full(0)
        _add_products(self.runs, left, right, out)
        return out


class Search(ABC):
    """Some pairs, each once, divided into tasks: task k runs from `cuts[k]` up to `cuts[k + 1]`."""

    cuts: Positions

    @abstractmethod
    def tiles(self, start: int, stop: int) -> Iterator[Tile]:
        """The pairs of one task."""


class Test(ABC):
    """One sign's test under one null, prepared for one data set."""

    nanoseconds = 10.0
    """The most that a pair takes, roughly; it sets the size of tiles."""

    least_rows = 0
    """Tiles hold at least this many agents' pairs, for tests that multiply matrices."""

    has_distribution = False
    """Whether `tails` answers for counts other than the observed ones."""

    @abstractmethod
    def count(self, tile: Tile) -> NDArray[Any]:
        """The observed statistic of each pair."""

    @abstractmethod
    def tails(self, tile: Tile, observed: NDArray[Any], cutoff: float) -> tuple[Floats, Floats]:
        """Each pair's expected statistic and log10 p.

        A log10 p that is proved to lie above `cutoff` may be given as 0 instead, and then with
        any expected statistic.
        """

    def needs(self, cutoff: float) -> Counts | None:
        """What each agent needs for a log10 p up to `cutoff`, if known; a lower bound will do.

        For an upper tail, that is a number of events shared with its partner. For a lower tail, it
        is a number of links that its partner has. In sparse data, only such pairs are visited.
        """
        return None

    def search(self, cutoff: float) -> Search | None:
        """A way of this test's own to find every pair with a log10 p up to `cutoff`."""
        return None


@dataclass
class Stored(Test):
    """A test whose results are known for every pair, in `np.triu_indices` order."""

    observed: NDArray[Any]
    expected: Floats
    log10_p: Floats

    def count(self, tile: Tile) -> NDArray[Any]:
        return self.observed[tile.pairs]

    def tails(self, tile: Tile, observed: NDArray[Any], cutoff: float) -> tuple[Floats, Floats]:
        return self.expected[tile.pairs], self.log10_p[tile.pairs]


@kernel
def _spread(
    runs: Positions, of_first: Counts, of_second: Counts, first: Counts, second: Counts
) -> None:
    at = 0
    for run in range(len(runs)):
        value, values = of_first[runs[run, 0]], of_second[runs[run, 1] : runs[run, 2]]
        firsts, seconds = first[at:], second[at:]
        for j in range(len(values)):
            firsts[j] = value
            seconds[j] = values[j]
        at += len(values)


@kernel
def _add_products(runs: Positions, left: Floats, right: Floats, out: Floats) -> None:
    at = 0
    for run in range(len(runs)):
        i, start, stop = runs[run, 0], runs[run, 1], runs[run, 2]
        sums = out[at:]
        for k in range(len(right)):
            value, values = left[i, k], right[k][start:stop]
            for j in range(len(values)):
                sums[j] += value * values[j]
        at += stop - start
