"""The null that keeps both degree sequences exactly."""

import math

import numpy as np

from bilink._checks import check_count, check_memory, check_seed
from bilink._options import Option, Refusal, Use
from bilink.data import Bipartite
from bilink.projection.bounds import MEDIAN_CUTOFF, squared_score_limit
from bilink.projection.counts import Overlap
from bilink.projection.fixed.laws import OverlapLaws
from bilink.projection.fixed.sampling import count_hits, curveball
from bilink.projection.null import BINARY, Null, Settings
from bilink.projection.searches import needs_by_degree
from bilink.projection.signs import Signs
from bilink.projection.tiles import LOG10_E, Counts, Floats, Stored, Test, Tile, count_pairs

_SLACK = 1.0  # in log10 p: exact tails move one way with a degree, and computed ones nearly so
_METHODS = {
    "approximated": "computed by a saddlepoint approximation",
    "counted": "found exactly, by counting the matrices",
    "sampled": "estimated by curveball sampling (Strona et al., 2014) with seed {seed}, and by a "
    "saddlepoint approximation beyond its reach",
}


def fixed_degrees(
    data: Bipartite,
    signs: Signs,
    n_jobs: int,
    progress: bool,
    *,
    draws: int | None,
    seed: int | None,
) -> dict[int, Test]:
    check_seed(seed)
    overlap = Overlap(data.matrix, signs[1].relation)
    if draws is None:
        laws = OverlapLaws(data, seed)
        return {value: GivenDegrees(overlap, laws, sign.lower) for value, sign in signs.items()}
    check_count("draws", draws)
    n_agents, n_events = data.shape
    n_pairs = count_pairs(n_agents)
    check_memory(
        f"Sampling {n_pairs:,} pairs over {n_events:,} events",
        160 * n_pairs + n_agents * n_events,
        "Leave out the draws: computed tails have no such limit.",
    )
    observed = overlap(Tile.spanning(0, n_pairs, n_agents))
    total, *hits = count_hits(curveball(data), observed, draws, seed, n_jobs, progress)
    return {
        value: Stored(observed, total / draws, np.log10((1 + hits[sign.lower]) / (1 + draws)))
        for value, sign in signs.items()
    }


class GivenDegrees(Test):
    """Computed tails, which depend on a pair's two degrees and its overlap alone."""

    has_distribution = True

    def __init__(self, overlap: Overlap, laws: OverlapLaws, lower: bool) -> None:
        self.overlap, self.laws, self.lower = overlap, laws, lower
        self.agent_class = laws.agent_class.astype(np.int32)
        laws_per_pair = min(1.0, len(laws.part) / len(self.agent_class)) ** 2
        self.nanoseconds = overlap.nanoseconds + 30 + 100 * laws_per_pair * len(laws.fields.sizes)

    def count(self, tile: Tile) -> Counts:
        return self.overlap(tile)

    def tails(self, tile: Tile, observed: Counts, cutoff: float) -> tuple[Floats, Floats]:
        screen = 0.0
        if cutoff / LOG10_E < 2 * MEDIAN_CUTOFF:
            screen = squared_score_limit(cutoff / LOG10_E, int(self.laws.fields.sizes.sum()))
        first, second = tile.spread(self.agent_class, self.agent_class)
        return self.laws.tails(first, second, observed, self.lower, screen)

    def needs(self, cutoff: float) -> Counts:
        degrees = np.diff(self.overlap.matrix.indptr)
        class_with = np.zeros(degrees.max() + 1, np.int32)
        class_with[degrees] = self.agent_class
        certain = self.laws.forced.min() if self.lower else 0  # the events that all agents join

        def tail(first: Counts, second: Counts, counts: Counts) -> Floats:
            classes = class_with[first], class_with[second]
            return self.laws.tails(*classes, counts + certain, self.lower, 0.0)[1]

        needs: Counts = needs_by_degree(degrees, tail, self.lower, cutoff + _SLACK)[degrees]
        return needs


class _FixedDegrees(Null):
    def sentences(self, data: Bipartite, settings: Settings) -> list[str]:
        draws, seed = settings["draws"], settings["seed"]
        if draws is not None:
            return [
                "The p-values are (1 + hits) / (1 + draws), from curveball sampling (Strona et "
                f"al., 2014). We made {draws:,} draws with seed {seed}."
            ]
        used = OverlapLaws(data, seed).methods if count_pairs(data.shape[0]) else set()
        if not used:
            return ["The degrees allow one matrix only."]
        ways = (words.format(seed=seed) for name, words in _METHODS.items() if name in used)
        return [f"The tails were {' or, in a smaller part of the matrix, '.join(ways)}."]

    def check_reach(self, settings: Settings, needed: float, threshold: str) -> None:
        draws, enough = settings["draws"], math.ceil(1 / needed) - 1
        if isinstance(draws, int | np.integer) and 1 <= draws < enough:
            raise Refusal(
                f"With {draws:,} draws no p-value is below 1/{draws + 1:,}, too large for a lone "
                f"link to pass at {threshold}. That takes ",
                *(Use("draws", enough), " at least. Or leave out ", Use("draws")),
                ", and tails of any depth are computed.",
            )


OFFERED = {
    "fixed-degrees": _FixedDegrees(
        "agents and events both keep their degrees exactly",
        BINARY,
        "the tails of its overlap among all matrices with the same degrees",
        fixed_degrees,
        (
            Option(
                "draws",
                None,
                "Sample this many matrices, instead of computing the tails.",
                "count",
                examples=(None, 1_000, 10_000, 100_000, 1_000_000),
                label="Draws",
            ),
            Option("seed", 0, "The seed of any draws.", "count", label="Seed"),
        ),
        (
            "Strona, G., Nappo, D., Boccacci, F., Fattorini, S. and San-Miguel-Ayanz, J. (2014). "
            "A fast and unbiased procedure to randomize ecological binary matrices with fixed row "
            "and column totals. Nature Communications 5, 4114.",
        ),
    )
}
