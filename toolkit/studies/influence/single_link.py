"""Every configuration of two agents and three link types, under the paper's four tests."""

from __future__ import annotations

import math
from dataclasses import dataclass
from functools import partial
from itertools import permutations, product

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from bilink._checks import TooLargeError, check_choice, check_count
from bilink._compile import kernel
from bilink._tasks import run_tasks
from bilink.projection import overlap_pvalue
from bilink.projection.tiles import Floats
from bilink.studies.influence.recovery import PAPER_NULLS
from bilink.studies.influence.scoring import thresholds

Integers = NDArray[np.int64]

MOST_EVENTS = 24
SLACK = 1 + 1e-9  # p-values this close are equal
GRID_MEANS = ["mean_p_value", "share_below_min", "share_below_mean", "share_below_max"]


@dataclass(frozen=True, eq=False, repr=False)
class SingleLinkStudy:
    """Exact averages over all configurations in which each of two agents has a link.

    `single_link_study` makes one.

    Attributes
    ----------
    grid : DataFrame
        A row for each overlap (events of the same type, from 1 up) and bin of its concentration:
        overlap, overlap_share, concentration_low, concentration_high, configurations, the
        mixture's mean_p_value, and the share of configurations in which it is strictly below the
        per-type p-values' minimum (share_below_min), mean and maximum.
    validated : DataFrame
        The null, alpha, and the share of all configurations with p at most alpha.
    smallest : Series
        Each null's smallest p-value.
    n_events : int
        As given.
    weighting : str
        As given.
    configurations : float
        How many configurations there are.

    Examples
    --------
    >>> list(single_link_study(n_events=4).validated)
    ['null', 'alpha', 'share']
    """

    grid: pd.DataFrame
    validated: pd.DataFrame
    smallest: pd.Series[float]
    n_events: int
    weighting: str
    configurations: float

    def __repr__(self) -> str:
        return (
            f"Single-link study: 2 agents, {self.n_events} events, 3 types; "
            f"{self.configurations:,.12g} {self.weighting}, weighted equally\nSmallest p-values\n"
            + self.smallest.rename_axis(None).to_string(float_format="{:.2g}".format)
        )


def single_link_study(
    n_events: int = 20,
    *,
    weighting: str = "tables",
    bins: int = 10,
    alphas: ArrayLike | None = None,
    n_jobs: int = -1,
    progress: bool = True,
) -> SingleLinkStudy:
    """Compare the mixture with per-type tests on every way that two agents can use three types.

    Parameters
    ----------
    n_events : int
        The number of events, at most 24.
    weighting : {"tables", "networks"}
        "tables" counts each 4 x 4 contingency table (three types and no link) once, and
        "networks" each assignment of links to labelled events.
    bins : int
        How many equal bins of concentration lie between 1/3 and 1. Each includes its lower edge,
        and the last also 1.
    alphas : list of float, optional
        The thresholds, by default four to a decade from 1e-12 to 1.
    n_jobs : int
        How many threads to use; -1 means one for each core.
    progress : bool
        Whether to show a progress bar.

    Returns
    -------
    SingleLinkStudy

    Notes
    -----
    This is Fig. 3 of Baltakys (Scientific Reports, 2023).

    Examples
    --------
    >>> study = single_link_study(n_events=4)
    >>> study.configurations, round(float(study.smallest["per-type minimum"]), 4)
    (3807.0, 0.1667)
    """
    check_count("n_events", n_events)
    check_count("bins", bins)
    check_choice("weighting", weighting, ("tables", "networks"))
    if n_events > MOST_EVENTS:
        raise TooLargeError(
            f"The enumeration is limited to {MOST_EVENTS} events; got {n_events}. For one table "
            "of any size, use bilink.pair_from_table and bilink.pair_detail."
        )
    n, labelled = int(n_events), weighting == "networks"
    levels = thresholds(np.logspace(-12, 0, 49) if alphas is None else alphas)
    triples = np.array(sorted((t for t in product(range(n + 1), repeat=3) if sum(t) <= n), key=sum))
    rests = _count_rests(triples, n, labelled)
    mixture = _mixture_table(triples, n)
    size = np.arange(n + 1)
    per_type = overlap_pvalue(size[:, None, None], n, size[:, None], size)

    # Renaming the types changes no p-value, so one order of each diagonal stands for all.
    diagonals = triples[(np.diff(triples) <= 0).all(axis=1)]
    task = partial(_tally_diagonal, triples, rests, mixture, per_type, levels * SLACK, labelled)
    results = run_tasks(
        task, list(diagonals), label="Enumerating", n_jobs=n_jobs, progress=progress
    )
    sums, histograms, smallest = map(np.array, zip(*results, strict=True))
    total = float(sums[:, 0].sum())
    validated = pd.DataFrame(
        {
            "null": np.repeat(list(PAPER_NULLS), len(levels)),
            "alpha": np.tile(levels, len(PAPER_NULLS)),
            "share": np.minimum(histograms.sum(axis=0).cumsum(axis=1)[:, :-1].ravel() / total, 1),
        }
    )
    least = pd.Series(smallest.min(axis=0), pd.Index(PAPER_NULLS, name="null"), name="p_value")
    grid = _binned(diagonals[1:], sums[1:], n, bins)
    return SingleLinkStudy(grid, validated, least, n, weighting, total)


def _count_rests(triples: Integers, n_events: int, labelled: bool) -> list[Floats]:
    """`rests[m][r, c]`: the ways to fill m events off the same-type diagonal, by each agent's
    counts of the types, `triples[r]` and `triples[c]`.

    Triples are sorted by sum, so those possible within m events come first.
    """
    place = {triple: row for row, triple in enumerate(map(tuple, triples.tolist()))}
    within = [math.comb(m + 3, 3) for m in range(n_events + 1)]
    steps = np.eye(4, 3, dtype=int)  # one more of a type, or one more event with no link
    after = np.array([[place[tuple(t)] for t in triples[: within[-2]] + step] for step in steps])
    cells = [(a, b) for a, b in product(range(4), repeat=2) if a != b or a == 3]
    rests = [np.zeros((size, size)) for size in within]
    rests[0][0, 0] = 1
    # As in counting coin change: cells outermost gives multisets, events outermost sequences.
    order = list(product(cells, range(n_events)))
    for (a, b), m in sorted(order, key=lambda step: step[1]) if labelled else order:
        _add_shifted(rests[m], after[a], after[b], rests[m + 1])
    return rests


@kernel
def _add_shifted(counts: Floats, rows: Integers, columns: Integers, out: Floats) -> None:
    for r in range(len(counts)):
        source, target = counts[r], out[rows[r]]
        for c in range(len(counts)):
            target[columns[c]] += source[c]


def _mixture_table(triples: Integers, n_events: int) -> Floats:
    """p-values by [overlap, N_i, N_j, product of the agents' type counts], where they can occur."""
    degree = triples.sum(axis=1)
    occurs = np.zeros((n_events + 1, n_events + 1, n_events**2 + 1), dtype=bool)
    occurs[degree[1:, None], degree[1:], triples[1:] @ triples[1:].T] = True
    table = np.zeros((n_events + 1, *occurs.shape))
    for overlap in range(n_events + 1):
        n_i, n_j, dot = np.argwhere(occurs[overlap:, overlap:]).T
        n_i, n_j = n_i + overlap, n_j + overlap
        table[overlap, n_i, n_j, dot] = overlap_pvalue(overlap, n_events, n_i, n_j, dot / n_i / n_j)
    return table


def _tally_diagonal(
    triples: Integers,
    rests: list[Floats],
    mixture: Floats,
    per_type: Floats,
    levels: Floats,
    labelled: bool,
    diagonal: Integers,
) -> tuple[Floats, Floats, Floats]:
    overlap = int(diagonal.sum())
    n_events = len(rests) - 1
    ways = rests[n_events - overlap]
    copies = len(set(permutations(diagonal.tolist())))
    if labelled:
        parts = [*diagonal, n_events - overlap]
        copies *= math.factorial(n_events) // math.prod(map(math.factorial, parts))
    sums, histogram, smallest = np.zeros(5), np.zeros((4, len(levels) + 1)), np.ones(4)
    counts = triples[: len(ways)] + diagonal
    _tally(counts, ways, mixture[overlap], per_type[diagonal], levels, sums, histogram, smallest)
    return sums * copies, histogram * copies, smallest


@kernel
def _tally(
    counts: Integers,
    ways: Floats,
    mixture: Floats,
    per_type: Floats,
    levels: Floats,
    sums: Floats,
    histogram: Floats,
    smallest: Floats,
) -> None:
    for r in range(len(ways)):
        a1, a2, a3 = counts[r, 0], counts[r, 1], counts[r, 2]
        for c in range(r + 1):  # swapping the agents changes nothing either
            b1, b2, b3 = counts[c, 0], counts[c, 1], counts[c, 2]
            weight = ways[r, c] * (1 + (c < r))
            if weight == 0 or b1 + b2 + b3 == 0:
                continue
            p1, p2, p3 = per_type[0, a1, b1], per_type[1, a2, b2], per_type[2, a3, b3]
            mixed = mixture[a1 + a2 + a3, b1 + b2 + b3, a1 * b1 + a2 * b2 + a3 * b3]
            sums[0] += weight
            sums[1] += weight * mixed
            for null, p in enumerate((mixed, min(p1, p2, p3), (p1 + p2 + p3) / 3, max(p1, p2, p3))):
                sums[1 + null] += weight * (mixed * SLACK < p)
                smallest[null] = min(smallest[null], p)
                level = len(levels)
                while level and p <= levels[level - 1]:
                    level -= 1
                histogram[null, level] += weight


def _binned(diagonals: Integers, sums: Floats, n_events: int, bins: int) -> pd.DataFrame:
    overlap, squares = diagonals.sum(axis=1), (diagonals**2).sum(axis=1)
    # In whole numbers, so that a concentration on an edge falls in the right bin.
    step = np.minimum(bins * (3 * squares - overlap**2) // (2 * overlap**2), bins - 1)
    keys = {
        "overlap": overlap,
        "overlap_share": overlap / n_events,
        "concentration_low": (bins + 2 * step) / (3 * bins),
        "concentration_high": (bins + 2 * step + 2) / (3 * bins),
    }
    table = pd.DataFrame(sums, columns=["configurations", *GRID_MEANS]).assign(**keys)
    grid = table.groupby(list(keys), as_index=False).sum()
    grid[GRID_MEANS] = grid[GRID_MEANS].div(grid["configurations"], axis=0)
    return grid
