"""Nulls given by a fitted maximum-entropy model, under which overlaps are Poisson-binomial."""

import math
from functools import partial
from typing import Any

import numpy as np

from bilink._compile import kernel, vector_kernel
from bilink.data import Bipartite
from bilink.models import fit
from bilink.projection.bounds import MEDIAN_CUTOFF, tail_above
from bilink.projection.counts import Overlap
from bilink.projection.null import BINARY, TYPED, Null
from bilink.projection.poisson_binomial import log_tail
from bilink.projection.signs import Sign, Signs
from bilink.projection.tiles import LOG10_E, Counts, Floats, Positions, Test, Tile, count_pairs

MAX_TABLE_WORK = 1e9  # class pairs times event classes
MAX_REMEMBERED = 8_000_000  # tails


def entropy_null(name: str, data: Bipartite, signs: Signs) -> dict[int, Test]:
    model: Any = fit(data, name)
    if data.kind == "typed":
        agent_class, repeats = np.arange(data.shape[0]), np.ones(data.shape[1], dtype=np.int64)
        chances = model.type_probabilities().transpose(0, 2, 1)
    else:
        agent_class, event_class, by_class = model.classes()
        repeats = np.bincount(event_class, minlength=by_class.shape[1])
        chances = by_class[:, None, :]
    chances = np.array(chances, dtype=float, order="C")
    return {
        value: PoissonBinomial(data, sign, agent_class.astype(np.int32), chances, repeats)
        for value, sign in signs.items()
    }


class PoissonBinomial(Test):
    """`chances[agent class, type, event class]`; event class e holds `repeats[e]` events.

    All pairs from two classes share one law. Where classes are few, its moments are tabled and
    its tails remembered.
    """

    has_distribution = True

    def __init__(
        self, data: Bipartite, sign: Sign, agent_class: Counts, chances: Floats, repeats: Positions
    ) -> None:
        self.overlap = Overlap(data.matrix, sign.relation)
        self.agent_class, self.lower = agent_class, sign.lower
        self.law = chances, np.ascontiguousarray(np.argwhere(sign.relation)), repeats
        self.nanoseconds = 10.0 * len(repeats)
        self.table: Floats | None = None
        self.remembered: Floats | None = None
        n_laws = count_pairs(len(chances) + 1)
        if n_laws < count_pairs(len(agent_class)) and n_laws * len(repeats) < MAX_TABLE_WORK:
            larger, smaller = np.array(np.tril_indices(len(chances)), dtype=np.int32)
            self.table = _moments(larger, smaller, *self.law)
            self.nanoseconds *= math.sqrt(n_laws / count_pairs(len(agent_class)))
        self.nanoseconds += self.overlap.nanoseconds

    def __getstate__(self) -> dict[str, Any]:
        return self.__dict__ | {"remembered": None}

    def count(self, tile: Tile) -> Counts:
        return self.overlap(tile)

    def tails(self, tile: Tile, observed: Counts, cutoff: float) -> tuple[Floats, Floats]:
        first, second = tile.spread(self.agent_class, self.agent_class)
        if self.table is None:
            moments, remembered = _moments(first, second, *self.law), np.empty((0, 0))
        else:
            if self.remembered is None:  # threads may share it: they write equal values
                width = min(MAX_REMEMBERED // len(self.table), 128)
                self.remembered = np.zeros((len(self.table), width))
            moments, remembered = self.table, self.remembered
        expected, log10_p = np.zeros((2, tile.size))
        _fill(
            observed, first, second, *self.law, moments, remembered,
            self.lower, cutoff / LOG10_E, expected, log10_p,
        )  # fmt: skip
        return expected, log10_p


@kernel
def _match_chances(a: int, b: int, chances: Floats, matches: Positions, out: Floats) -> None:
    for e in range(len(out)):
        out[e] = 0.0
    for match in range(len(matches)):
        left, right = chances[a, matches[match, 0]], chances[b, matches[match, 1]]
        for e in range(len(out)):
            out[e] += left[e] * right[e]


@vector_kernel
def _moments(
    first: Counts, second: Counts, chances: Floats, matches: Positions, repeats: Positions
) -> Floats:
    """Each pair's mean, variance, and the `chance` that `tail_above` takes."""
    moments, p = np.empty((len(first), 3)), np.empty(len(repeats))
    for k in range(len(first)):
        _match_chances(first[k], second[k], chances, matches, p)
        mean = variance = weighted = 0.0
        for e in range(len(p)):
            mean += repeats[e] * p[e]
            variance += repeats[e] * p[e] * (1 - p[e])
            weighted += repeats[e] * p[e] * (1 - p[e]) * p[e]
        moments[k, 0], moments[k, 1], moments[k, 2] = mean, variance, weighted / variance
    return moments


@kernel
def _fill(
    observed: Counts,
    first: Counts,
    second: Counts,
    chances: Floats,
    matches: Positions,
    repeats: Positions,
    moments: Floats,
    remembered: Floats,
    lower: bool,
    log_cutoff: float,
    expected: Floats,
    log10_p: Floats,
) -> None:
    p, width = np.empty(len(repeats)), remembered.shape[1]
    screened = log_cutoff < MEDIAN_CUTOFF
    for k in range(len(observed)):
        a, b, count = max(first[k], second[k]), min(first[k], second[k]), observed[k]
        law = a * (a + 1) // 2 + b if len(remembered) else k
        mean, variance, chance = moments[law, 0], moments[law, 1], moments[law, 2]
        expected[k] = mean
        excess, chance = (mean - count, 1 - chance) if lower else (count - mean, chance)
        if screened and tail_above(excess, variance, chance, log_cutoff):
            continue
        slot = count - max(0, int(mean) - width // 2)
        if 0 <= slot < width and remembered[law, slot] != 0:
            log10_p[k] = remembered[law, slot] if remembered[law, slot] < 0 else 0.0
            continue
        _match_chances(a, b, chances, matches, p)
        log10_p[k] = LOG10_E * log_tail(p, repeats, count, lower)
        if 0 <= slot < width:  # 0 marks an empty slot, so a log of 0 is stored as 1
            remembered[law, slot] = log10_p[k] if log10_p[k] < 0 else 1.0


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
