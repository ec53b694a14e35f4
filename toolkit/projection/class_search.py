"""The pairs that can pass under the typed BiCM, found class by class from their means alone.

A pair's mean is an entry of a matrix product. Of all sums of trials with that mean and no chance
above c, the binomial with chance c has the largest rate, so the bounds hold with its variance.
"""

import math
from collections.abc import Iterator
from functools import partial

import numpy as np

from bilink._compile import kernel
from bilink._tasks import one_blas_thread
from bilink.models.grid import Grid
from bilink.projection.bounds import settled_excess, squared_score_limit, tail_above
from bilink.projection.counts import Overlap, Words, add_packed_counts, pack_sides
from bilink.projection.searches import found_tiles
from bilink.projection.tiles import (
    Counts,
    Floats,
    Positions,
    Search,
    Tile,
    count_pairs,
    pairs_before,
)

_TASKS, _MOST_PAIRS = 24, 1 << 26
_MOST_MEANS = 1 << 21
_CHUNK = 64


class ClassSearch(Search):
    """Agents are taken class by class, the busiest first, each with all that follow it."""

    def __init__(self, overlap: Overlap, grid: Grid, chances: Floats, log_cutoff: float) -> None:
        self.order: Positions = np.argsort(grid.agent_class, kind="stable")
        self.classes, n_agents = grid.agent_class[self.order].astype(np.int64), len(self.order)
        self.class_starts = np.append(0, grid.agent_sizes.cumsum()).astype(np.int64)
        self.words = pack_sides(overlap.matrix[self.order], overlap.relation)
        self.chances, self.repeats = chances.reshape(-1, *grid.shape), grid.event_sizes
        self.relation = overlap.relation[overlap.relation.any(axis=1)].astype(float)
        self.used = np.flatnonzero(overlap.relation.any(axis=1))
        largest = self.chances.max(axis=2)
        self.largest = np.ascontiguousarray(largest[self.used].T), self.relation @ largest
        self.most = grid.targets[self.used, : len(grid.agent_sizes)].sum(axis=0)
        self.limits = log_cutoff, squared_score_limit(log_cutoff, len(grid.event_class))
        step = min(count_pairs(n_agents) // _TASKS + 1, _MOST_PAIRS)
        cuts = np.searchsorted(
            pairs_before(np.arange(n_agents), n_agents), np.arange(0, count_pairs(n_agents), step)
        )
        every = max(_MOST_MEANS // len(self.most), 1)
        self.cuts = np.unique(np.concatenate([cuts, self.class_starts[::every], [n_agents]]))

    def tiles(self, start: int, stop: int) -> Iterator[Tile]:
        top, bottom = self.classes[start], self.classes[stop - 1] + 1
        partners = np.tensordot(self.relation, self.chances[:, top:bottom] * self.repeats, 1)
        with one_blas_thread():
            means = partners[0] @ self.chances[self.used[0], top:].T
            for left, k in zip(partners[1:], self.used[1:], strict=True):
                means += left @ self.chances[k, top:].T
        agents = self.order, self.classes, self.class_starts, *self.words
        find = partial(_find, *agents, means, top, *self.largest, self.most, *self.limits)
        return found_tiles(find, start, stop, len(self.order))


@kernel
def _find(
    order: Positions,
    classes: Positions,
    class_starts: Positions,
    left: Words,
    right: Words,
    means: Floats,
    top: int,
    own_largest: Floats,
    other_largest: Floats,
    most: Floats,
    log_cutoff: float,
    limit: float,
    start: int,
    stop: int,
    enough: int,
    ends: Counts,
) -> tuple[int, int]:
    """`least[j]` is a count below which no agent of the class in hand passes with agent j."""
    least, counts = np.empty(len(order), np.int32), np.empty(len(order), np.int32)
    largest, by_class = np.empty(len(most)), np.empty(len(most), np.int32)
    run, n_found, end = np.empty((1, 3), np.int64), 0, 0
    for i in range(start, stop):
        a = classes[i]
        mean, chance = means[a - top, a - top :], largest[a:]
        if i == start or a != classes[i - 1]:
            chance[:] = 0.0
            for k in range(len(other_largest)):
                own, others = own_largest[a, k], other_largest[k, a:]
                for b in range(len(mean)):
                    chance[b] = min(chance[b] + own * others[b], 1.0)
            n_able = len(mean)  # the last classes may be too idle to pass with every link matched
            while n_able and _fails(
                most[a + n_able - 1], mean[n_able - 1], chance[n_able - 1], log_cutoff
            ):
                n_able -= 1
            for b in range(n_able):
                reach = settled_excess(mean[b], mean[b] * (1 - chance[b]), limit)
                by_class[b] = max(math.ceil((mean[b] + reach) * (1 - 1e-9)), 1)
            end = class_starts[a + n_able]
            for j in range(i + 1, end):
                least[j] = by_class[classes[j] - a]
        if end <= i + 1:
            continue
        run[0, 0], run[0, 1], run[0, 2] = i, i + 1, end
        row, bar = counts[: end - i - 1], least[i + 1 : end]
        row[:] = 0
        add_packed_counts(run, row, left, right)
        for chunk in range(0, len(row), _CHUNK):
            if not _any_reaches(row[chunk : chunk + _CHUNK], bar[chunk : chunk + _CHUNK]):
                continue
            for at in range(chunk, min(chunk + _CHUNK, len(row))):
                if row[at] < bar[at]:
                    continue
                j = i + 1 + at
                b = classes[j] - a
                if _fails(row[at], mean[b], chance[b], log_cutoff):
                    least[class_starts[a + b] : class_starts[a + b + 1]] = row[at] + 1
                else:
                    ends[0, n_found], ends[1, n_found] = order[i], order[j]
                    n_found += 1
        if n_found >= enough:
            return i + 1, n_found
    return stop, n_found


@kernel
def _fails(count: float, mean: float, chance: float, log_cutoff: float) -> bool:
    return tail_above(count - mean, mean * (1 - chance), chance, log_cutoff)


@kernel
def _any_reaches(counts: Counts, least: Counts) -> bool:
    reaches = False
    for j in range(len(counts)):
        reaches |= counts[j] >= least[j]
    return reaches
