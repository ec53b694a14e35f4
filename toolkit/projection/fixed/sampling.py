"""Overlaps in curveball draws."""

from collections.abc import Iterator
from functools import partial
from typing import Any, cast

import numpy as np

from bilink._compile import kernel
from bilink._tasks import run_tasks
from bilink.data import Bipartite
from bilink.models import fit
from bilink.models.curveball import Curveball, trade
from bilink.models.grid import Integers
from bilink.projection.counts import Words, add_packed_counts
from bilink.projection.tiles import Counts, Positions, Tile, count_pairs

_CHAIN_NANOSECONDS = 2e8
_LEAST_CHAIN = 8  # draws; shorter chains would spend most of their time forgetting the data
_BLOCK = 1 << 17  # overlaps


def curveball(data: Bipartite) -> Curveball:
    """The chain that the model "fixed-degrees" draws from."""
    return cast(Curveball, fit(data, "fixed-degrees")._sampler)


def draw_nanoseconds(chain: Curveball) -> float:
    """Roughly what one draw takes, with its overlaps."""
    n_agents, n_events = chain.shape
    return count_pairs(n_agents) * (3 + n_events / 256) + chain.spacing * chain.trade_nanoseconds


def count_hits(
    chain: Curveball, observed: Counts, draws: int, seed: int | None, n_jobs: int, progress: bool
) -> Positions:
    """For each pair: the sum of its sampled overlaps, and how many reach `observed` from each side.

    The chains depend on the data and the seed alone, so any number of threads gives one result.
    """
    length = int(np.clip(_CHAIN_NANOSECONDS // draw_nanoseconds(chain), _LEAST_CHAIN, 2_000))
    entropy = np.random.SeedSequence(seed).entropy
    task = partial(_run_chain, chain, observed, entropy, draws, length)
    totals = np.zeros((3, len(observed)), dtype=np.int64)
    starts = range(0, draws, length)
    for sums in run_tasks(task, starts, label="Sampling", n_jobs=n_jobs, progress=progress):
        totals += sums
    return totals


def _run_chain(
    chain: Curveball, observed: Counts, entropy: Any, draws: int, length: int, start: int
) -> Positions:
    sums, rng = np.zeros((3, len(observed)), np.int64), np.random.default_rng([entropy, start])
    for block in overlap_blocks(chain, min(length, draws - start), rng):
        for total, values in zip(sums, (block, block >= observed, block <= observed), strict=True):
            total += values.sum(axis=0)
    return sums


def overlap_blocks(chain: Curveball, draws: int, rng: np.random.Generator) -> Iterator[Counts]:
    """One chain's overlaps, a few draws at a time, as arrays of [draw, pair]."""
    n_agents, n_events = chain.shape
    n_pairs = count_pairs(n_agents)
    runs, size = Tile.spanning(0, n_pairs, n_agents).runs, max(1, _BLOCK // n_pairs)
    words = np.empty((n_agents, -(-n_events // 64)), np.uint64)
    lists = chain.started(rng)
    for start in range(0, draws, size):
        block = np.zeros((min(size, draws - start), n_pairs), np.int32)
        _sample(*lists, chain.spacing, rng, chain.transposed, words, runs, block)
        yield block


@kernel
def _sample(
    starts: Integers,
    partners: Integers,
    n_partners: int,
    firsts: Integers,
    seconds: Integers,
    spacing: int,
    rng: np.random.Generator,
    transposed: bool,
    words: Words,
    runs: Positions,
    block: Counts,
) -> None:
    for draw in range(len(block)):
        trade(starts, partners, n_partners, firsts, seconds, spacing, rng)
        words.fill(0)
        for row in range(len(starts) - 1):
            for partner in partners[starts[row] : starts[row + 1]]:
                agent, event = (np.int64(partner), row) if transposed else (row, np.int64(partner))
                words[agent, event >> 6] |= np.uint64(1) << np.uint64(event & 63)
        add_packed_counts(runs, block[draw], words, words.T.copy())
