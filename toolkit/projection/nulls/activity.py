"""Nulls that keep each agent's activity and treat events as interchangeable."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import reduce

import numpy as np
from scipy import sparse

from bilink._checks import check_choice, check_count
from bilink.data import Bipartite
from bilink.projection.counts import Overlap, Relation, layer
from bilink.projection.mixture import log_factorials, mixture_tails
from bilink.projection.signs import Sign, Signs
from bilink.projection.tiles import Counts, Floats, Test, Tile

COMBINATIONS = ("min", "mean", "max", "raw-min", "raw-mean")
MAX_STRATA = 200


def hypergeometric_binomial(
    data: Bipartite,
    signs: Signs,
    *,
    preferences: str = "agent",
    presence: str = "random",
    strata: int | str = 1,
) -> dict[int, Test]:
    check_choice("preferences", preferences, ("agent", "population"))
    check_choice("presence", presence, ("random", "given"))
    if presence == "given" and data.kind != "typed":
        raise ValueError("presence='given' leaves nothing to test in data without types.")

    def test(matrix: sparse.csr_array, sign: Sign) -> Test:
        counts = _type_counts(matrix, len(sign.relation))
        degree = counts.sum(axis=1, dtype=np.int32)
        if preferences == "population":
            counts = np.broadcast_to(counts.sum(axis=0), counts.shape)
        shares = counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)
        mixture = Mixture(matrix, sign.relation, degree, degree, sign.lower, shares)
        if presence == "given":
            mixture.shared = Overlap(layer(matrix, np.ones(len(shares.T), bool)), np.eye(1) > 0)
        return mixture

    return _within_strata(test, data, signs, strata)


def hypergeometric(
    data: Bipartite, signs: Signs, *, combine: str = "min", strata: int | str = 1
) -> dict[int, Test]:
    check_choice("combine", combine, COMBINATIONS)

    def test(matrix: sparse.csr_array, sign: Sign) -> Test:
        degrees = np.ascontiguousarray(_type_counts(matrix, len(sign.relation)).T)
        parts: list[Test] = []
        for a, b in np.argwhere(sign.relation):
            only = np.zeros_like(sign.relation)
            only[a, b] = True
            parts.append(Mixture(matrix, only, degrees[a], degrees[b], sign.lower))
        return Combined.of(parts, combine)

    return _within_strata(test, data, signs, strata)


class Mixture(Test):
    """The mixture; with no type `shares`, the hypergeometric."""

    has_distribution = True
    shared: Overlap | None = None  # if set, the number of shared events is taken as given

    def __init__(
        self,
        matrix: sparse.csr_array,
        relation: Relation,
        n_i: Counts,
        n_j: Counts,
        lower: bool,
        shares: Floats | None = None,
    ) -> None:
        self.overlap = Overlap(matrix, relation)
        self.n_events, self.n_i, self.n_j, self.lower = matrix.shape[1], n_i, n_j, lower
        self.log_factorial = log_factorials(self.n_events)
        self.factors = None
        if shares is not None:
            used = relation.any(axis=1)
            self.factors = np.ascontiguousarray(shares[:, used]), relation[used] @ shares.T
        self.nanoseconds = self.overlap.nanoseconds + 3 * matrix.nnz / max(len(n_i), 1)

    def count(self, tile: Tile) -> Counts:
        return self.overlap(tile)

    def tails(self, tile: Tile, observed: Counts, cutoff: float) -> tuple[Floats, Floats]:
        chance = tile.products(*self.factors) if self.factors else np.ones(tile.size)
        if self.shared:
            n = n_i = n_j = self.shared(tile)
        else:
            n = np.full(tile.size, self.n_events, dtype=np.int32)
            n_i, n_j = tile.spread(self.n_i, self.n_j)
        if not self.lower:
            return mixture_tails(observed, n, n_i, n_j, chance, self.log_factorial, cutoff)
        # Few events shared with j are many shared with j's complement.
        apart = np.maximum(n_i - observed, 0)
        _, log10_p = mixture_tails(apart, n, n_i, n - n_j, chance, self.log_factorial, cutoff)
        return n_i.astype(float) * n_j / max(self.n_events, 1), log10_p


@dataclass
class Combined(Test):
    """One p-value from several tests of a pair; the observed and expected counts add up."""

    parts: list[Test]
    combine: str

    def __post_init__(self) -> None:
        self.nanoseconds = sum(part.nanoseconds + 50 for part in self.parts)

    @classmethod
    def of(cls, parts: list[Test], combine: str) -> Test:
        return parts[0] if len(parts) == 1 else cls(parts, combine)

    def count(self, tile: Tile) -> Counts:
        return reduce(np.add, (part.count(tile) for part in self.parts))

    def tails(self, tile: Tile, observed: Counts, cutoff: float) -> tuple[Floats, Floats]:
        k = len(self.parts)
        factor = {"min": k, "mean": 2 / k, "raw-mean": 1 / k}.get(self.combine, 1)
        merge = {"min": np.minimum, "mean": _log10_add, "max": np.maximum}
        shift = math.log10(factor)
        results = (part.tails(tile, part.count(tile), cutoff - shift) for part in self.parts)
        expected, log10_p = next(results)
        for part_expected, part_log10_p in results:
            expected += part_expected
            log10_p = merge[self.combine.removeprefix("raw-")](log10_p, part_log10_p)  # type: ignore[operator]
        return expected, np.minimum(log10_p + shift, 0)


def _log10_add(first: Floats, second: Floats) -> Floats:
    return np.asarray(np.maximum(first, second) + np.log10(1 + 10 ** -np.abs(first - second)))


def _type_counts(matrix: sparse.csr_array, n_types: int) -> Counts:
    n_agents = matrix.shape[0]
    cells = np.repeat(np.arange(n_agents) * n_types - 1, np.diff(matrix.indptr)) + matrix.data
    return np.bincount(cells, minlength=n_agents * n_types).reshape(-1, n_types).astype(np.int32)


def _within_strata(
    test: Callable[[sparse.csr_array, Sign], Test], data: Bipartite, signs: Signs, strata: int | str
) -> dict[int, Test]:
    """Test each batch of events of like degree, and correct the best result for their number."""
    if strata != "degree":
        check_count("strata, unless it is 'degree',", strata)
    batches = [data.matrix]
    if strata != 1 and data.n_links:
        level = np.bincount(data.matrix.indices, minlength=data.shape[1])
        if strata != "degree":
            level = (
                np.searchsorted(np.sort(level), level) * min(int(strata), len(level)) // len(level)
            )
        levels = np.unique(level)
        if len(levels) > MAX_STRATA:
            raise ValueError(
                f"That makes {len(levels):,} strata; the limit is {MAX_STRATA}. Ask for fewer, "
                "or use a BiCM null, which keeps every event's degree."
            )
        batches = [data.take(events=np.flatnonzero(level == value)).matrix for value in levels]
    return {
        value: Combined.of([test(matrix, sign) for matrix in batches], "min")
        for value, sign in signs.items()
    }
