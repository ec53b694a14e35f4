"""Nulls given by a fitted maximum-entropy model, under which overlaps are Poisson-binomial."""

import math
from functools import cached_property, partial
from typing import Any

import numpy as np

from bilink._compile import kernel
from bilink.data import Bipartite
from bilink.models import fit
from bilink.models.grid import Columns, Grid, Integers, dot
from bilink.models.laws import Types
from bilink.projection.bounds import MEDIAN_CUTOFF, tail_above
from bilink.projection.class_search import ClassSearch
from bilink.projection.counts import Overlap, Words
from bilink.projection.null import BINARY, TYPED, Null
from bilink.projection.poisson_binomial import log_tail, moments
from bilink.projection.searches import needs_by_degree
from bilink.projection.signs import Sign, Signs
from bilink.projection.tiles import (
    LOG10_E,
    Counts,
    Floats,
    Positions,
    Search,
    Test,
    Tile,
    count_pairs,
)

MOST_REMEMBERED = 1 << 19  # laws, and twice as many tails
FEW_WORDS = 32  # of packed links, which are then counted sooner than a pair's law is looked up
LONG_ROW = 1000  # cells, from which reading an agent's chances takes longer than using them
ROWS_AT_ONCE = 4  # agents whose chances stay in the cache while their partners' are read once
_EVERY_COLUMN = np.frombuffer(b"", np.uint32)  # in place of None, which would compile twice
_SCRAMBLE = np.uint64(0x9E3779B97F4A7C15)


def entropy_null(name: str, data: Bipartite, signs: Signs) -> dict[int, Test]:
    model = fit(data, name)
    grid, law = model._grid, model._law
    chances = grid.flat(law.chances if isinstance(law, Types) else law.link)
    chances.flags.writeable = False
    return {value: PoissonBinomial(data, sign, grid, chances) for value, sign in signs.items()}


class PoissonBinomial(Test):
    """A cell of the `grid` holds a link of type k with the chance `chances[k, cell]`.

    All pairs from two classes share one law, whose moments and tails are remembered.
    """

    has_distribution = True

    def __init__(self, data: Bipartite, sign: Sign, grid: Grid, chances: Floats) -> None:
        self.overlap, self.grid, self.chances = Overlap(data.matrix, sign.relation), grid, chances
        self.agent_class, self.lower = grid.agent_class.astype(np.int32), sign.lower
        self.matches, self.typed = np.argwhere(sign.relation).copy(), data.kind == "typed"
        n_classes = len(grid.agent_sizes)
        n_trials = chances.shape[1] / n_classes
        self.nanoseconds = (1000 + 3 * n_trials) * n_classes / data.shape[0]
        self.nanoseconds += self.overlap.nanoseconds
        self.least_rows = ROWS_AT_ONCE if grid.columns is None and n_trials >= LONG_ROW else 0

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "_remembered"}

    @cached_property
    def _remembered(self) -> tuple[Words, Words]:
        n_classes = len(self.grid.agent_sizes)
        n_laws = count_pairs(n_classes + 1) if n_classes < len(self.agent_class) else 1
        n_laws, n_tails = (1 << (n - 1).bit_length() for n in (n_laws, 32 * n_laws))
        laws = np.zeros((min(n_laws, MOST_REMEMBERED), 4), np.uint64)
        return laws, np.zeros((min(n_tails, 2 * MOST_REMEMBERED), 2), np.uint64)

    def count(self, tile: Tile) -> Counts:
        return self.overlap(tile)

    def tails(self, tile: Tile, observed: Counts, cutoff: float) -> tuple[Floats, Floats]:
        grid, results = self.grid, (tile.full(0), tile.full(0))
        first, second = tile.spread(self.agent_class, self.agent_class)
        columns = _EVERY_COLUMN if grid.columns is None else grid.columns
        order = np.empty(0, np.int64)
        if self.least_rows:
            agent, start, stop = tile.runs.T
            order = np.lexsort((second, np.repeat(agent // self.least_rows, stop - start)))
        _fill(
            observed, first, second, order,
            self.chances, grid.starts, columns, grid.event_sizes, self.matches,
            *self._remembered, self.lower, cutoff / LOG10_E, *results,
        )  # fmt: skip
        return results

    def needs(self, cutoff: float) -> Counts:
        degrees = np.diff(self.overlap.matrix.indptr)
        if self.typed:
            one_can_pass = -math.expm1(-self._least_mean()) <= 10**cutoff
            return np.full(len(degrees), 1 if one_can_pass else 2, np.int32)
        agent_with = np.zeros(degrees.max() + 1, np.int64)
        agent_with[degrees] = np.arange(len(degrees))

        # No overlap is below the number of events that all agents join, which may be certain.
        n_full = (
            np.sum(np.bincount(self.overlap.matrix.indices) == len(degrees)) if self.lower else 0
        )

        def tail(first: Counts, second: Counts, counts: Counts) -> Floats:
            pairs = Tile.listing(agent_with[first], agent_with[second], len(degrees))
            return self.tails(pairs, counts + int(n_full), cutoff)[1]

        needs: Counts = needs_by_degree(degrees, tail, self.lower, cutoff).take(degrees)
        return needs

    def _least_mean(self) -> float:
        """No two agents who match at all have a lower mean."""
        grid = self.grid
        if grid.columns is not None:
            return 0.0
        has_type = grid.split(grid.targets[:-1])[0] > 0
        least = self.chances.reshape(-1, *grid.shape).min(axis=1, where=has_type, initial=1)
        return float(min(dot(least[a] * least[b], grid.event_sizes) for a, b in self.matches))

    def search(self, cutoff: float) -> Search | None:
        cheap_counts = self.overlap.packed or self.overlap.n_words <= FEW_WORDS
        suited = self.typed and self.grid.columns is None and cheap_counts
        if not suited or cutoff / LOG10_E >= MEDIAN_CUTOFF:
            return None
        return ClassSearch(self.overlap, self.grid, self.chances, cutoff / LOG10_E)


@kernel
def _fill(
    observed: Counts,
    first: Counts,
    second: Counts,
    order: Positions,
    chances: Floats,
    starts: Integers,
    columns: Columns,
    repeats: Floats,
    matches: Positions,
    laws: Words,
    tails: Words,
    lower: bool,
    log_cutoff: float,
    expected: Floats,
    log10_p: Floats,
) -> None:
    """Pairs are taken in `order`, or in turn if that is empty.

    Threads share `laws` and `tails` without a lock: a row holds its values' bits, and first their
    exclusive or with its key, so that one of another key or half written does not match.
    """
    screened = log_cutoff < MEDIAN_CUTOFF
    enough_for_one = 2 * math.exp(log_cutoff)  # a match has a chance of at least 1 - exp(-mean)
    p, size = np.empty(len(repeats)), 0
    partners, loaded = np.zeros((len(chances), len(repeats) if len(columns) else 0)), -1
    for turn in range(len(observed)):
        k = order[turn] if len(order) else turn
        a, b, count = min(first[k], second[k]), max(first[k], second[k]), observed[k]
        if screened and count == 0 and not lower:
            continue
        law = np.uint64(b * (b + 1) // 2 + a)
        key, row = (law + np.uint64(1)) * _SCRAMBLE, law & np.uint64(len(laws) - 1)
        bits = laws[row, 1], laws[row, 2], laws[row, 3]
        known = laws[row, 0] ^ bits[0] ^ bits[1] ^ bits[2] == key
        if not known:
            size = _match_chances(a, b, chances, starts, columns, matches, partners, loaded, p)
            mean, variance, chance = moments(p[:size], repeats)
            loaded, bits = a, (_bits(mean), _bits(variance), _bits(chance))
            laws[row, 1], laws[row, 2], laws[row, 3] = bits
            laws[row, 0] = key ^ bits[0] ^ bits[1] ^ bits[2]
        mean, variance, chance = _value(bits[0]), _value(bits[1]), _value(bits[2])
        expected[k] = mean
        excess, chance = (mean - count, 1 - chance) if lower else (count - mean, chance)
        if screened and tail_above(excess, variance, chance, log_cutoff):
            continue
        if screened and count == 1 and not lower and mean > enough_for_one:
            continue
        row = ((key >> np.uint64(32)) + np.uint64(count)) & np.uint64(len(tails) - 1)
        key, tail = (key ^ np.uint64(count)) * _SCRAMBLE, tails[row, 1]
        if tails[row, 0] ^ tail != key:
            if known:
                size = _match_chances(a, b, chances, starts, columns, matches, partners, loaded, p)
            loaded, tail = a, _bits(LOG10_E * log_tail(p[:size], repeats, count, lower))
            tails[row, 0], tails[row, 1] = key ^ tail, tail
        log10_p[k] = _value(tail)


@kernel
def _bits(value: float) -> Any:
    return np.float64(value).view(np.uint64)


@kernel
def _value(bits: Any) -> Any:
    return np.uint64(bits).view(np.float64)


@kernel
def _match_chances(
    a: int,
    b: int,
    chances: Floats,
    starts: Integers,
    columns: Columns,
    matches: Positions,
    partners: Floats,
    loaded: int,
    out: Floats,
) -> int:
    """The chance of a match in each of class b's cells, and their number.

    Where only links are cells, `partners[type, event]` holds the chance that agent `loaded` matches
    that type there, and is changed over to agent a.
    """
    start, size = starts[b], starts[b + 1] - starts[b]
    for c in range(size):
        out[c] = 0.0
    if not len(columns):
        for match in range(len(matches)):
            left, right = (
                chances[matches[match, 0], starts[a] :],
                chances[matches[match, 1], start:],
            )
            for c in range(size):
                out[c] += left[c] * right[c]
    else:
        if loaded != a:
            for k in range(len(chances) if loaded >= 0 else 0):
                for cell in range(starts[loaded], starts[loaded + 1]):
                    partners[k, columns[cell]] = 0.0
            for match in range(len(matches)):
                for cell in range(starts[a], starts[a + 1]):
                    partners[matches[match, 0], columns[cell]] += chances[matches[match, 1], cell]
        events = columns[start:]
        for match in range(len(matches)):
            k = matches[match, 0]
            if match and k == matches[match - 1, 0]:
                continue
            left, right = partners[k], chances[k, start:]
            for c in range(size):
                out[c] += left[events[c]] * right[c]
    for c in range(size):
        out[c] = min(out[c], 1.0)
    return int(size)


_REVIEW = (
    "Straka, M. J., Caldarelli, G., Squartini, T. and Saracco, F. (2018). From ecology to finance "
    "(and back?): a review on entropy-based null models for the analysis of bipartite networks. "
    "Journal of Statistical Physics 173, 1252-1285."
)
_MODELS = {
    "birg": (BINARY, "every link is equally likely", "the bipartite random graph"),
    "bipcm": (
        BINARY,
        "agents keep their degrees on average, and all events are alike",
        "the bipartite partial configuration model of the agents",
    ),
    "bipcm-events": (
        BINARY,
        "events keep their degrees on average, and all agents are alike",
        "the bipartite partial configuration model of the events",
    ),
    "bicm": (
        BINARY,
        "agents and events both keep their degrees on average",
        "the bipartite configuration model",
    ),
    "typed-bicm": (
        TYPED,
        "agents and events both keep their counts of each type on average",
        "an extension to link types of the bipartite configuration model",
    ),
    "typed-bicm-present": (
        TYPED,
        "who took part is given, and agents and events keep their counts of each type on average",
        "an extension to link types, given the links, of the bipartite configuration model",
    ),
}
OFFERED = {
    name: Null(
        assumes,
        kinds,
        f"exact Poisson-binomial tails under {model} (reviewed by Straka et al., 2018)",
        partial(entropy_null, name),
        citations=(_REVIEW,),
    )
    for name, (kinds, assumes, model) in _MODELS.items()
}
