"""The null that keeps both degree sequences exactly, sampled by curveball trades."""

import math
from functools import partial

import numpy as np

from bilink._checks import check_count, check_memory
from bilink._compile import kernel
from bilink._options import Option, Refusal, Use
from bilink._tasks import run_tasks
from bilink.data import Bipartite
from bilink.projection.counts import Words, add_packed_counts, pack, popcount
from bilink.projection.null import BINARY, Null, Settings
from bilink.projection.signs import Signs
from bilink.projection.tiles import Counts, Positions, Stored, Test, Tile, count_pairs

TRADES_PER_AGENT = 5  # between draws
BURN_IN = 10  # draws discarded at the start of each chain
CHAIN_NANOSECONDS = 2e8


def fixed_degrees(
    data: Bipartite,
    signs: Signs,
    n_jobs: int,
    progress: bool,
    *,
    draws: int,
    seed: int,
) -> dict[int, Test]:
    check_count("draws", draws)
    check_count("seed", seed, least=0)
    n_agents, n_events = data.shape
    n_pairs = count_pairs(n_agents)
    check_memory(
        f"Sampling {n_pairs:,} pairs over {n_events:,} events",
        160 * n_pairs + n_agents * n_events,
        "null='bicm' keeps the same degrees on average, is exact, and has no such limit.",
    )
    words = pack(data.matrix, signs[1].relation)
    runs = Tile.spanning(0, n_pairs, n_agents).runs
    observed = np.zeros(n_pairs, dtype=np.int32)
    add_packed_counts(runs, observed, words, np.ascontiguousarray(words.T))

    # Chains depend on the data and the seed alone, so any number of threads gives one result.
    draw_nanoseconds = n_pairs * (2 + words.shape[1] / 4) + 50 * TRADES_PER_AGENT * data.n_links
    length = int(np.clip(CHAIN_NANOSECONDS // draw_nanoseconds, 1, 2_000))
    chain = partial(_run_chain, words, runs, observed, seed, draws, length)
    totals = np.zeros((3, n_pairs), dtype=np.int64)
    starts = range(0, draws, length)
    for sums in run_tasks(chain, starts, label="Sampling", n_jobs=n_jobs, progress=progress):
        totals += sums
    expected, hits = totals[0] / draws, {1: totals[1], -1: totals[2]}
    return {
        sign: Stored(observed, expected, np.log10((1 + hits[sign]) / (1 + draws))) for sign in signs
    }


def _run_chain(
    words: Words, runs: Positions, observed: Counts, seed: int, draws: int, length: int, start: int
) -> Positions:
    sums = np.zeros((3, len(observed)), dtype=np.int64)
    rng = np.random.default_rng([seed, start])
    _sample(words.copy(), runs, observed, min(length, draws - start), rng, sums)
    return sums


@kernel
def _sample(
    words: Words,
    runs: Positions,
    observed: Counts,
    draws: int,
    rng: np.random.Generator,
    sums: Positions,
) -> None:
    """Add up, per pair, the sampled overlaps and how often they reach `observed` from each side."""
    n_agents, counts = len(words), np.empty_like(observed)
    for draw in range(-BURN_IN, draws):
        for _ in range(TRADES_PER_AGENT * n_agents):
            _trade(words[int(rng.random() * n_agents)], words[int(rng.random() * n_agents)], rng)
        if draw >= 0:
            counts.fill(0)
            add_packed_counts(runs, counts, words, words.T.copy())
            for k in range(len(counts)):
                sums[0, k] += counts[k]
                sums[1, k] += counts[k] >= observed[k]
                sums[2, k] += counts[k] <= observed[k]


@kernel
def _trade(first: Words, second: Words, rng: np.random.Generator) -> None:
    """Deal the events that only one of two agents has out again, each keeping its number."""
    undealt = owed = 0
    for w in range(len(first)):
        undealt += int(np.int64(popcount(first[w] ^ second[w])))
        owed += int(np.int64(popcount(first[w] & ~second[w])))
    for w in range(len(first)):
        unshared = rest = first[w] ^ second[w]
        dealt = np.uint64(0)
        while rest:
            bit = rest & (~rest + np.uint64(1))
            rest ^= bit
            to_first = rng.random() * undealt < owed
            dealt |= bit * np.uint64(to_first)
            owed -= to_first
            undealt -= 1
        first[w] = (first[w] & ~unshared) | dealt
        second[w] = first[w] ^ unshared


class _FixedDegrees(Null):
    def sentences(self, data: Bipartite, settings: Settings) -> list[str]:
        return [f"We made {settings['draws']:,} draws with seed {settings['seed']}."]

    def check_reach(self, settings: Settings, needed: float, threshold: str) -> None:
        draws, enough = settings["draws"], math.ceil(1 / needed) - 1
        if isinstance(draws, int | np.integer) and 1 <= draws < enough:
            raise Refusal(
                f"With {draws:,} draws no p-value is below 1/{draws + 1:,}, too large for a lone "
                f"link to pass at {threshold}. That takes ",
                *(Use("draws", enough), " at least. Or use ", Use("null", "bicm")),
                ", which is exact.",
            )


OFFERED = {
    "fixed-degrees": _FixedDegrees(
        "agents and events both keep their degrees exactly",
        BINARY,
        "Monte Carlo p-values, (1 + hits) / (1 + draws), from curveball sampling "
        "(Strona et al., 2014)",
        fixed_degrees,
        (
            Option(
                "draws",
                10_000,
                "How many matrices to sample.",
                "count",
                examples=(1_000, 10_000, 100_000, 1_000_000),
                label="Draws",
            ),
            Option("seed", 0, "The seed of the draws.", "count", label="Seed"),
        ),
        (
            "Strona, G., Nappo, D., Boccacci, F., Fattorini, S. and San-Miguel-Ayanz, J. (2014). "
            "A fast and unbiased procedure to randomize ecological binary matrices with fixed row "
            "and column totals. Nature Communications 5, 4114.",
        ),
    )
}
