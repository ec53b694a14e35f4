"""Nulls that keep each agent's activity and treat events as interchangeable."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import reduce

import numpy as np
from scipy import sparse

from bilink._checks import check_count
from bilink._options import Option, Refusal, Use
from bilink.data import Bipartite
from bilink.projection.counts import Overlap, Relation, layer
from bilink.projection.mixture import log_factorials, mixture_tails
from bilink.projection.null import EITHER, Null, Settings
from bilink.projection.signs import Sign, Signs
from bilink.projection.tiles import Counts, Floats, Test, Tile

COMBINATIONS = {
    "min": "their minimum times their number",
    "mean": "twice their mean",
    "max": "their maximum",
    "raw-min": "their uncorrected minimum, which is not a valid p-value",
    "raw-mean": "their uncorrected mean, which is not a valid p-value",
}
MAX_STRATA = 200


def hypergeometric_binomial(
    data: Bipartite, signs: Signs, *, preferences: str, presence: str, strata: int | str
) -> dict[int, Test]:
    if presence == "given" and data.kind != "typed":
        raise Refusal(Use("presence", "given"), " leaves nothing to test in data without types.")

    def test(matrix: sparse.csr_array, sign: Sign) -> Test:
        counts = _type_counts(matrix, len(sign.relation))
        degree = counts.sum(axis=1, dtype=np.int32)
        if data.kind != "typed":  # every shared event is a match, even for an agent with no link
            return Mixture(matrix, sign.relation, degree, degree, sign.lower)
        if preferences == "population":
            counts = np.broadcast_to(counts.sum(axis=0), counts.shape)
        shares = counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)
        mixture = Mixture(matrix, sign.relation, degree, degree, sign.lower, shares)
        if presence == "given":
            mixture.shared = Overlap(layer(matrix, np.ones(len(shares.T), bool)), np.eye(1) > 0)
        return mixture

    return _within_strata(test, data, signs, strata)


def hypergeometric(
    data: Bipartite, signs: Signs, *, combine: str, strata: int | str
) -> dict[int, Test]:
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


class _ActivityNull(Null):
    def assumption(self, settings: Settings) -> str:
        text = self.assumes
        if settings.get("preferences") == "population":
            text = text.replace("and type", "and share the population's type")
        if settings.get("presence") == "given":
            text = f"who took part is given, {text}"
        if settings["strata"] != 1:
            text = text.replace("all events", "events of like degree")
        return text

    def sentences(self, data: Bipartite, settings: Settings) -> list[str]:
        said = []
        if "combine" in settings and len(data.types) > 1:
            said.append(
                f"The types' p-values were combined as {COMBINATIONS[settings['combine']]}."
            )
        if (strata := settings["strata"]) != 1:
            batches = "one for each degree" if strata == "degree" else f"at most {strata}"
            said.append(
                f"Events were split by degree into strata ({batches}) that were tested separately "
                f"(Tumminello et al., 2011), and the p-values combined as {COMBINATIONS['min']}."
            )
        return said


_BALTAKYS = (
    "Baltakys, K. (2023). Inference of monopartite networks from bipartite systems with different "
    "link types. Scientific Reports 13, 1072."
)
_TUMMINELLO = (
    "Tumminello, M., Miccichè, S., Lillo, F., Piilo, J. and Mantegna, R. N. (2011). Statistically "
    "validated networks in bipartite complex systems. PLoS ONE 6, e17994."
)
_STRATA = Option(
    "strata",
    1,
    "Test within this many batches of events of like degree, or 'degree' for each degree.",
    "count or text",
    examples=(1, 2, 5, 10, "degree"),
    label="Strata",
)
_PREFERENCES = Option(
    "preferences",
    "agent",
    "Whose shares of the types to keep.",
    choices=("agent", "population"),
    label="Preferences of",
    typed=True,
)
_PRESENCE = Option(
    "presence",
    "random",
    "Whether taking part is random, or given so that only the types are tested.",
    choices=("random", "given"),
    label="Presence",
    typed=True,
)
_COMBINE = Option(
    "combine",
    "min",
    "How the types' tests are joined. The raw ones are no valid p-values.",
    choices=tuple(COMBINATIONS),
    examples=("min", "mean", "max"),
    label="Combine types by",
    typed=True,
)
OFFERED = {
    "hypergeometric-binomial": _ActivityNull(
        "agents keep their activity and type preferences, and all events are alike",
        EITHER,
        "exact tails of the hypergeometric-binomial mixture (Baltakys, 2023)",
        hypergeometric_binomial,
        (_PREFERENCES, _PRESENCE, _STRATA),
        (_BALTAKYS, _TUMMINELLO),
        pairwise=True,
    ),
    "hypergeometric": _ActivityNull(
        "agents keep their number of links of each type, and all events are alike",
        EITHER,
        "exact hypergeometric tails, one link type at a time (Tumminello et al., 2011)",
        hypergeometric,
        (_COMBINE, _STRATA),
        (_TUMMINELLO,),
        pairwise=True,
    ),
}
