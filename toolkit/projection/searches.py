"""Ways to visit pairs: all of them, or in sparse data only those that can pass."""

import math
from collections.abc import Callable, Iterator
from functools import partial

import numpy as np
from scipy import sparse

from bilink._compile import kernel
from bilink.projection.tiles import Counts, Floats, Positions, Search, Test, Tile, count_pairs

NEVER = 1 << 30
"""What an agent needs who cannot pass."""
FEWEST_PAIRS = 1 << 20  # fewer are visited sooner than a search is planned
MOST_NEEDED = 16  # matches; knowing of a higher need would spare next to nothing
ROUNDING = 1e-6  # in log10 p

# Rough nanoseconds, which choose between searches and divide them into tasks.
_WALK, _TALLY, _CANDIDATE = 3.0, 2.0, 40.0
_SHORTEST_TASK, _LONGEST_TASK, _TASKS = 4e6, 1e8, 64
_HUB = 500  # agents at an event that it may pay to skip


class AllPairs(Search):
    """Every pair, in `np.triu_indices` order."""

    def __init__(self, n_agents: int, tile_size: int, tiles_per_task: int) -> None:
        self.n_agents, self.tile_size = n_agents, tile_size
        n_pairs = count_pairs(n_agents)
        tiles_per_task = max(1, min(tiles_per_task, n_pairs // (_TASKS * tile_size)))
        self.cuts = np.append(np.arange(0, n_pairs, tiles_per_task * tile_size), n_pairs)

    def tiles(self, start: int, stop: int) -> Iterator[Tile]:
        for first in range(start, stop, self.tile_size):
            yield Tile.spanning(first, min(first + self.tile_size, stop), self.n_agents)


class Overlapping(Search):
    """The pairs who share as many events as both need, found through the events.

    An agent who needs several may skip its most popular events, since a partner must then share
    the rest elsewhere. So a hub does not cost the square of its size.
    """

    def __init__(self, matrix: sparse.csr_array, needs: Counts) -> None:
        self.matrix, self.needs = matrix, needs
        self.sizes = np.bincount(matrix.indices, minlength=matrix.shape[1]).astype(np.int32)
        self.hub_size, self.n_skipped = np.zeros((2, len(needs)), np.int32)
        costs = np.zeros(len(needs))
        _plan(*self._by_agent, costs)
        self.nanoseconds, self.cuts = float(costs.sum()), _even_cuts(costs)

    @property
    def _by_agent(self) -> tuple[Counts, Counts, Counts, Counts, Counts, Counts]:
        links = self.matrix.indptr, self.matrix.indices
        return *links, self.sizes, self.needs, self.hub_size, self.n_skipped

    def prepare(self) -> "Overlapping":
        """List each event's agents, but for those who cannot pass."""
        self.event_stops = self.sizes.cumsum(dtype=np.int64) - self.sizes
        self.agents = np.empty(self.matrix.nnz, np.uint32)
        _enrol(self.matrix.indptr, self.matrix.indices, self.needs, self.event_stops, self.agents)
        return self

    def tiles(self, start: int, stop: int) -> Iterator[Tile]:
        find = partial(_find_overlapping, *self._by_agent, self.event_stops, self.agents)
        return found_tiles(find, start, stop, len(self.needs))


class Busy(Search):
    """The pairs in which the less busy agent has as many links as the other needs of a partner."""

    def __init__(self, degrees: Counts, needs: Counts) -> None:
        able = np.flatnonzero(needs <= degrees.max())
        self.order = able[np.argsort(-degrees[able], kind="stable")]
        self.n_agents = len(needs)
        self.stops = np.searchsorted(-degrees[self.order], -needs[self.order], side="right")
        partners = np.maximum(self.stops - np.arange(1, len(able) + 1), 0)
        self.n_pairs = int(partners.sum())
        self.nanoseconds, self.cuts = _CANDIDATE * self.n_pairs, _even_cuts(_CANDIDATE * partners)

    def tiles(self, start: int, stop: int) -> Iterator[Tile]:
        return found_tiles(partial(_find_busy, self.order, self.stops), start, stop, self.n_agents)


def narrow_search(
    matrix: sparse.csr_array, test: Test, lower: bool, cutoff: float
) -> Search | None:
    """A search that finds every pair with log10 p up to `cutoff`, if it beats visiting all."""
    n_pairs = count_pairs(matrix.shape[0])
    if n_pairs < FEWEST_PAIRS or cutoff + ROUNDING >= 0:
        return None
    if (needs := test.needs(cutoff + ROUNDING)) is not None:
        search = Busy(np.diff(matrix.indptr), needs) if lower else Overlapping(matrix, needs)
        if search.nanoseconds < _WALK * n_pairs:
            return search.prepare() if isinstance(search, Overlapping) else search
    return test.search(cutoff + ROUNDING)


def most_passing(matrix: sparse.csr_array, test: Test, lower: bool, cutoff: float) -> int:
    """At most this many pairs have log10 p up to `cutoff`."""
    n_pairs = count_pairs(matrix.shape[0])
    if n_pairs < FEWEST_PAIRS or cutoff + ROUNDING >= 0:
        return n_pairs
    if (needs := test.needs(cutoff + ROUNDING)) is None:
        return n_pairs
    if lower:
        return Busy(np.diff(matrix.indptr), needs).n_pairs
    sizes = np.bincount(matrix.indices).astype(float)
    return min(n_pairs, math.ceil((sizes * (sizes - 1)).sum() / 2))


def needs_by_degree(
    degrees: Counts, tail: Callable[[Counts, Counts, Counts], Floats], lower: bool, cutoff: float
) -> Counts:
    """`Test.needs` for each degree up to the largest, where overlaps rise with either degree.

    `tail(degrees, degrees, counts)` gives log10 p; it is asked only about degrees that occur.
    """
    occurring = np.flatnonzero(np.bincount(degrees)).astype(np.int32)
    needs = np.full(occurring[-1] + 1, NEVER, np.int32)
    if lower:  # nothing is less than no overlap: bisect for the least busy partner to pass so
        low, high = np.zeros_like(occurring), np.full_like(occurring, len(occurring))
        while len(unsettled := np.flatnonzero(low < high)):
            middle = (low + high)[unsettled] // 2
            passes = tail(occurring[unsettled], occurring[middle], np.zeros_like(middle)) <= cutoff
            high[unsettled[passes]], low[unsettled[~passes]] = middle[passes], middle[~passes] + 1
        needs[occurring] = np.append(occurring, NEVER)[low]
        return needs
    left = occurring
    for count in range(1, MOST_NEEDED):  # the best partner is the least busy who can match so often
        if not len(left := left[left >= count]):
            break
        partner = np.full_like(left, occurring[np.searchsorted(occurring, count)])
        passes = tail(left, partner, np.full_like(left, count)) <= cutoff
        needs[left[passes]], left = count, left[~passes]
    needs[left] = MOST_NEEDED
    return needs


def found_tiles(
    find: Callable[[int, int, int, Counts], tuple[int, int]], start: int, stop: int, n_agents: int
) -> Iterator[Tile]:
    """The pairs of some rows as tiles. `find(start, stop, enough, ends)` lists those of whole rows
    in `ends` until it has `enough`, and returns the next row and how many it found."""
    enough = 1 << 16
    ends = np.empty((2, enough + n_agents), np.int32)
    while start < stop:
        start, n_found = find(start, stop, enough, ends)
        if n_found:
            first, second = np.sort(ends[:, :n_found], axis=0).astype(np.int64)
            yield Tile.listing(first, second, n_agents)


def _even_cuts(nanoseconds: Floats) -> Positions:
    """Where to cut rows into tasks of like length."""
    length = np.clip(nanoseconds.sum() / _TASKS, _SHORTEST_TASK, _LONGEST_TASK)
    done = nanoseconds.cumsum()
    cuts = np.searchsorted(done, np.arange(length, nanoseconds.sum(), length)) + 1
    return np.unique(np.concatenate([[0], cuts, [len(done)]]).clip(max=len(done)))


@kernel
def _plan(
    starts: Counts,
    events: Counts,
    sizes: Counts,
    needs: Counts,
    hub_size: Counts,
    n_skipped: Counts,
    costs: Floats,
) -> None:
    """For each agent, the size from which events are best skipped, their number, and the cost."""
    for i in range(len(needs)):
        if starts[i + 1] - starts[i] < needs[i]:
            continue
        limit, best = NEVER, math.inf
        while limit >= _HUB:
            work = skipped = largest = 0
            for link in range(starts[i], starts[i + 1]):
                size = sizes[events[link]]
                skipped += size >= limit
                work, largest = work + size * (size < limit), max(largest, size * (size < limit))
            if skipped >= needs[i]:
                break
            cost = work * (_TALLY + _CANDIDATE / (needs[i] - skipped) ** 2)
            if cost < best:
                best, hub_size[i], n_skipped[i] = cost, limit, skipped
            limit = largest
        costs[i] = best * (1 - i / len(needs))  # only later agents are visited


@kernel
def _enrol(starts: Counts, events: Counts, needs: Counts, stops: Positions, agents: Counts) -> None:
    for i in range(len(needs)):
        if starts[i + 1] - starts[i] >= needs[i]:
            for link in range(starts[i], starts[i + 1]):
                agents[stops[events[link]]] = i
                stops[events[link]] += 1


@kernel
def _find_overlapping(
    starts: Counts,
    events: Counts,
    sizes: Counts,
    needs: Counts,
    hub_size: Counts,
    n_skipped: Counts,
    event_stops: Positions,
    agents: Counts,
    start: int,
    stop: int,
    enough: int,
    ends: Counts,
) -> tuple[int, int]:
    # A tally counts up from a floor that rises past all earlier ones, so none is ever cleared.
    tally, floor, n_found = np.zeros(len(needs), np.int32), 0, 0
    for i in range(start, stop):
        if starts[i + 1] - starts[i] < needs[i]:
            continue
        goal, n_reached = floor + needs[i] - n_skipped[i], n_found
        for link in range(starts[i], starts[i + 1]):
            event = events[link]
            if sizes[event] < hub_size[i]:
                at = event_stops[event] - 1
                while agents[np.uint64(at)] > i:  # i itself is among them
                    j = agents[np.uint64(at)]
                    tally[j] = count = max(tally[j], floor) + 1
                    if count == goal:
                        ends[1, n_reached] = j
                        n_reached += 1
                    at -= 1
        for place in range(n_found, n_reached):
            j = ends[1, place]
            if tally[j] - floor + n_skipped[i] >= needs[j]:
                ends[0, n_found], ends[1, n_found] = i, j
                n_found += 1
        floor += starts[i + 1] - starts[i]
        if n_found >= enough:
            return i + 1, n_found
    return stop, n_found


@kernel
def _find_busy(
    order: Positions, stops: Positions, start: int, stop: int, enough: int, ends: Counts
) -> tuple[int, int]:
    n_found = 0
    for row in range(start, stop):
        for other in range(row + 1, stops[row]):
            ends[0, n_found], ends[1, n_found] = order[row], order[other]
            n_found += 1
        if n_found >= enough:
            return row + 1, n_found
    return stop, n_found
