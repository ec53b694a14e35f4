"""Whole laws for a part of the matrix that is too small to approximate well."""

from collections.abc import Callable

import numpy as np

from bilink.data import Bipartite
from bilink.models.totals import degrees
from bilink.projection.fixed.counting import Laws, count_overlaps
from bilink.projection.fixed.sampling import curveball, draw_nanoseconds, overlap_blocks
from bilink.projection.tiles import Floats, count_pairs

MOST_COUNTING = 400_000  # states, about a tenth of a second
SAMPLING_NANOSECONDS = 3e8
FEWEST_DRAWS, MOST_DRAWS = 5_000, 100_000


def counted_laws(part: Bipartite) -> Laws:
    """The exact laws, or none if counting would take too long."""
    agents, events = (k.astype(np.int64) for k in degrees(part.matrix))
    return count_overlaps(agents, events, MOST_COUNTING)


def sampled_laws(
    part: Bipartite, approximate: Callable[[int, int], Floats], seed: int | None
) -> Laws:
    """The `approximate` laws, corrected by sampling; none if too few draws could be made.

    Each mass is at least its sampled share, and at most two standard errors above that. So the
    draws decide where they have many hits, and the approximation only where they have none.
    """
    n_agents, agents = part.shape[0], np.diff(part.matrix.indptr).astype(np.int64)
    if FEWEST_DRAWS * (count_pairs(n_agents) + part.n_links) > SAMPLING_NANOSECONDS:
        return {}
    chain = curveball(part)
    draws = min(MOST_DRAWS, int(SAMPLING_NANOSECONDS / draw_nanoseconds(chain)))
    if draws < FEWEST_DRAWS:
        return {}

    # Pairs with equal degrees have one law, so they pool their draws.
    ends = np.sort(agents[np.transpose(np.triu_indices(n_agents, 1))], axis=1)
    kinds, kind = np.unique(ends, axis=0, return_inverse=True)
    hits = np.zeros((len(kinds), agents.max() + 1))
    for block in overlap_blocks(chain, draws, np.random.default_rng(seed)):
        cells = kind.ravel() * hits.shape[1] + block
        hits += np.bincount(cells.ravel(), minlength=hits.size).reshape(hits.shape)
    laws = {}
    for (small, large), row in zip(kinds.tolist(), hits, strict=True):
        seen = row[: small + 1]
        with np.errstate(divide="ignore"):
            bounds = np.log(np.array([seen, (np.sqrt(seen) + 1) ** 2 + 3]) / seen.sum())
        law = approximate(small, large).clip(*bounds)
        laws[small, large] = law - np.logaddexp.reduce(law)
    return laws
