"""Nulls that keep each agent's activity and treat events as interchangeable."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse

from bilink._checks import check_count
from bilink._options import Option, Refusal, Use
from bilink.data import Bipartite
from bilink.projection.counts import Overlap, Relation
from bilink.projection.mixture import fill_tails, log_factorials
from bilink.projection.null import EITHER, Null, Settings
from bilink.projection.searches import needs_by_degree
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
        degree = np.diff(matrix.indptr).astype(np.int32)
        if data.kind != "typed":  # every shared event is a match, even for an agent with no link
            return Mixture(matrix, sign.relation, degree, degree, sign.lower)
        counts = _type_counts(matrix, len(sign.relation))
        if preferences == "population":
            counts = np.broadcast_to(counts.sum(axis=0), counts.shape)
        shares = counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)
        mixture = Mixture(matrix, sign.relation, degree, degree, sign.lower, shares)
        if presence == "given":
            mixture.shared = Overlap.of_any_type(matrix)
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
        chance = tile.products(*self.factors) if self.factors else tile.full(1)
        if self.shared:
            n = n_i = n_j = self.shared(tile)
        else:
            n, (n_i, n_j) = tile.full(self.n_events, np.int32), tile.spread(self.n_i, self.n_j)
        results = tile.empty(), tile.empty()
        fill_tails(observed, n, n_i, n_j, chance, self.log_factorial, self.lower, cutoff, *results)
        return results

    def needs(self, cutoff: float) -> Counts:
        if self.factors is not None:
            # Two agents who match at all have a mean of at least `least`, and then one match or
            # more has a chance of at least 1 - exp(-least).
            habits = self.factors[0] * self.n_i[:, None], self.factors[1] * self.n_j
            least = math.prod(part[part > 0].min(initial=1) for part in habits) / self.n_events
            one_can_pass = self.shared is not None or -math.expm1(-least) <= 10**cutoff
            return np.full(len(self.n_i), 1 if one_can_pass else 2, np.int32)

        def tail(n_i: Counts, n_j: Counts, counts: Counts) -> Floats:
            n, (chance, *results) = np.full_like(counts, self.n_events), np.ones((3, len(counts)))
            fill_tails(
                counts, n, n_i, n_j, chance, self.log_factorial, self.lower, cutoff, *results
            )
            return results[1]

        needs = needs_by_degree(np.append(self.n_i, self.n_j), tail, self.lower, cutoff)
        return np.minimum(needs[self.n_i], needs[self.n_j])


@dataclass
class Combined(Test):
    """One p-value from several tests of a pair; the observed and expected counts add up."""

    parts: list[Test]
    combine: str

    def __post_init__(self) -> None:
        self.nanoseconds = sum(part.nanoseconds + 50 for part in self.parts)
        k = len(self.parts)
        self.shift = math.log10({"min": k, "mean": 2 / k, "raw-mean": 1 / k}.get(self.combine, 1))

    @classmethod
    def of(cls, parts: list[Test], combine: str) -> Test:
        return parts[0] if len(parts) == 1 else cls(parts, combine)

    def count(self, tile: Tile) -> Counts:
        total = tile.full(0, np.int32)
        for part in self.parts:
            total += part.count(tile)
        return total

    def tails(self, tile: Tile, observed: Counts, cutoff: float) -> tuple[Floats, Floats]:
        merge = _MERGES[self.combine.removeprefix("raw-")]
        expected, log10_p = tile.full(0), tile.empty()
        for k, part in enumerate(self.parts):
            part_expected, part_log10_p = part.tails(tile, part.count(tile), cutoff - self.shift)
            expected += part_expected
            if k:
                merge(log10_p, part_log10_p, out=log10_p)
            else:
                log10_p[:] = part_log10_p
        log10_p += self.shift
        return expected, np.minimum(log10_p, 0, out=log10_p)

    def needs(self, cutoff: float) -> Counts | None:
        """However the parts are combined, one of them at least must pass."""
        least = None
        for part in self.parts:
            if cutoff >= self.shift or (needs := part.needs(cutoff - self.shift)) is None:
                return None
            least = needs if least is None else np.minimum(least, needs)
        return least


def _log10_add(first: Floats, second: Floats, out: Floats) -> None:
    np.add(np.maximum(first, second), np.log10(1 + 10 ** -np.abs(first - second)), out=out)


_MERGES: dict[str, Callable[..., Any]] = {"min": np.minimum, "mean": _log10_add, "max": np.maximum}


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
    def is_pairwise(self, options: Settings) -> bool:
        return options.get("strata", 1) == 1 and options.get("preferences") != "population"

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
    ),
    "hypergeometric": _ActivityNull(
        "agents keep their number of links of each type, and all events are alike",
        EITHER,
        "exact hypergeometric tails, one link type at a time (Tumminello et al., 2011)",
        hypergeometric,
        (_COMBINE, _STRATA),
        (_TUMMINELLO,),
    ),
}
