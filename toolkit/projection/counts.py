"""Exact counts of the events at which two agents' links agree or oppose."""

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
        used = relation.any(axis=1)
        left, right = np.eye(len(relation), dtype=bool)[used], relation[used]
        n_agents, n_events = matrix.shape
        n_words = len(left) * n_events / 64
        mean_count = (
            np.square(np.bincount(matrix.indices), dtype=float).sum() / max(n_agents, 1) ** 2
        )
        n_cells = n_agents * n_words
        self.packed = n_cells < SMALL_TABLE or (
            n_cells < 4 * matrix.nnz and n_words < WORDS_PER_SPARSE_STEP * mean_count
        )
        self.nanoseconds = float(n_words if self.packed else 2 * mean_count)
        self.arrays: tuple[NDArray[Any], ...]
        if self.packed:
            self.arrays = pack(matrix, left), np.ascontiguousarray(pack(matrix, right).T)
        else:
            by_agent, by_event = _stack(matrix, left), _stack(matrix, right).tocsc()
            self.arrays = by_agent.indptr, by_agent.indices, by_event.indptr, by_event.indices

    def __call__(self, tile: Tile) -> Counts:
        out = np.zeros(tile.size, dtype=np.int32)
        add: Any = add_packed_counts if self.packed else _add_sparse_counts
        add(tile.runs, out, *self.arrays)
        return out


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
