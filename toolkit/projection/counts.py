"""Exact counts of the events at which two agents' links agree or oppose."""

from functools import cached_property
from typing import Any, cast

import numpy as np
from numba.extending import intrinsic
from numpy.typing import NDArray
from scipy import sparse

from bilink._compile import kernel
from bilink.projection.tiles import Counts, Positions, Tile

Relation = NDArray[np.bool_]
"""`relation[a, b]`: does type a of the first agent, with type b of the second, count?"""

Words = NDArray[np.uint64]

WORDS_PER_SPARSE_STEP = 6  # popcounts vectorise; scattered increments do not
SMALL_TABLE = 100_000  # words


class Overlap:
    """Counts by popcounts over packed bits where data are dense, and by index where sparse."""

    def __init__(self, matrix: sparse.csr_array, relation: Relation) -> None:
        self.matrix, self.relation = matrix, relation
        n_agents, n_events = matrix.shape
        self.n_words = relation.any(axis=1).sum() * n_events / 64
        n_cells = n_agents * self.n_words
        self.packed = n_cells < SMALL_TABLE
        mean_count = (matrix.nnz / max(n_agents, 1)) ** 2 / max(n_events, 1)  # at least
        if not self.packed and n_cells < 4 * matrix.nnz:
            mean_count = np.square(np.bincount(matrix.indices) / n_agents).sum()
            self.packed = self.n_words < WORDS_PER_SPARSE_STEP * mean_count
        self.nanoseconds = float(self.n_words if self.packed else 2 * mean_count)

    @classmethod
    def of_any_type(cls, matrix: sparse.csr_array) -> "Overlap":
        """Counts the events that both agents joined."""
        cells = np.ones(matrix.nnz, np.int8), matrix.indices, matrix.indptr
        return cls(sparse.csr_array(cells, matrix.shape), np.ones((1, 1), bool))

    def __call__(self, tile: Tile) -> Counts:
        out, cells = tile.full(0, np.int32), self.matrix
        if self.packed:
            add_packed_counts(tile.runs, out, *self._words)
        elif len(tile.runs) == tile.size:
            _count_listed(tile.runs, out, cells.indptr, cells.indices, cells.data, self.relation)
        else:
            _add_sparse_counts(tile.runs, out, *self._indices)
        return out

    @cached_property
    def _words(self) -> tuple[Words, Words]:
        return pack_sides(self.matrix, self.relation)

    @cached_property
    def _indices(self) -> tuple[Counts, Counts, Counts, Counts]:
        left, right = (_stack(self.matrix, layers) for layers in _sides(self.relation))
        by_event = right.tocsc()
        return left.indptr, left.indices, by_event.indptr, by_event.indices


def _sides(relation: Relation) -> tuple[Relation, Relation]:
    """The layers in which the first agent and the second must both have a link."""
    used = relation.any(axis=1)
    return np.eye(len(relation), dtype=bool)[used], relation[used]


def pack_sides(matrix: sparse.csr_array, relation: Relation) -> tuple[Words, Words]:
    """The words that `add_packed_counts` takes."""
    left, right = _sides(relation)
    words = pack(matrix, left)
    others = words if np.array_equal(left, right) else pack(matrix, right)
    return words, np.ascontiguousarray(others.T)


def layer(matrix: sparse.csr_array, types: NDArray[np.bool_]) -> sparse.csr_array:
    """The binary matrix of the links whose type is marked in `types`."""
    kept = matrix.copy()
    kept.data = types[matrix.data - 1].astype(np.int8)
    kept.eliminate_zeros()
    return kept


def pack(matrix: sparse.csr_array, layers: Relation) -> Words:
    """Each agent's links as bits, with one stretch of events for each row of `layers`."""
    n_agents, n_events = matrix.shape
    words = np.zeros((n_agents, -(-len(layers) * n_events // 64)), dtype=np.uint64)
    _set_bits(matrix.indptr, matrix.indices, matrix.data, layers, n_events, words)
    return words


def _stack(matrix: sparse.csr_array, layers: Relation) -> sparse.csr_array:
    return sparse.hstack([layer(matrix, types) for types in layers], format="csr")


def _popcount(typing_context: Any, word: Any) -> Any:
    return word(word), lambda context, builder, signature, arguments: builder.ctpop(arguments[0])


popcount = cast(Any, intrinsic)(_popcount)


@kernel
def _set_bits(
    indptr: Counts,
    events: Counts,
    codes: NDArray[np.int8],
    layers: Relation,
    n_events: int,
    words: Words,
) -> None:
    for agent in range(len(words)):
        for link in range(indptr[agent], indptr[agent + 1]):
            for row in range(len(layers)):
                bit = row * n_events + events[link]
                is_set = np.uint64(layers[row, codes[link] - 1])
                words[agent, bit >> 6] |= is_set << np.uint64(bit & 63)


@kernel
def add_packed_counts(runs: Positions, out: Counts, left: Words, right: Words) -> None:
    at = 0
    for run in range(len(runs)):
        i, start, stop = runs[run, 0], runs[run, 1], runs[run, 2]
        counts = out[at:]
        for w in range(len(right)):
            word, words = left[i, w], right[w][start:stop]
            if word:
                for j in range(len(words)):
                    counts[j] += np.int32(popcount(word & words[j]))
        at += stop - start


@kernel
def _add_sparse_counts(
    runs: Positions,
    out: Counts,
    agent_starts: Counts,
    events: Counts,
    event_starts: Counts,
    agents: Counts,
) -> None:
    at = 0
    for run in range(len(runs)):
        i, start, stop = runs[run, 0], runs[run, 1], runs[run, 2]
        for event in events[agent_starts[i] : agent_starts[i + 1]]:
            others = agents[event_starts[event] : event_starts[event + 1]]
            for j in others[np.searchsorted(others, start) : np.searchsorted(others, stop)]:
                out[at + j - start] += 1
        at += stop - start


@kernel
def _count_listed(
    runs: Positions,
    out: Counts,
    starts: Counts,
    events: Counts,
    codes: NDArray[np.int8],
    relation: Relation,
) -> None:
    """Each run is one pair. The events of the less busy agent are looked up among the other's."""
    for pair in range(len(runs)):
        i, j = runs[pair, 0], runs[pair, 1]
        swapped = starts[i + 1] - starts[i] > starts[j + 1] - starts[j]
        few, many = (j, i) if swapped else (i, j)
        at, end = np.int64(starts[many]), starts[many + 1]
        for link in range(starts[few], starts[few + 1]):
            stride = 1
            while at < end and events[at] < events[link]:  # in strides that double while they fit
                fits = at + stride < end and events[at + stride] < events[link]
                at, stride = (at + stride, 2 * stride) if fits else (at + 1, 1)
            if at < end and events[at] == events[link]:
                a, b = codes[link] - 1, codes[at] - 1
                out[pair] += relation[b, a] if swapped else relation[a, b]
