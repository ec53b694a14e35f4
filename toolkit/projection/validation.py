"""From a family's tests to the links that survive correction, keeping only candidates."""

import math
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from bilink._checks import check_choice, check_memory, check_share
from bilink.projection.corrections import (
    CORRECTIONS,
    STEP_UP,
    TIE,
    StepUpHistogram,
    adjust_smallest,
    penalty,
)
from bilink.projection.edges import describe_ties, tests_frame
from bilink.projection.family import Family, Tests
from bilink.projection.network import Network
from bilink.projection.searches import most_passing
from bilink.projection.tiles import Positions, Tile, agents_of

Rows = dict[str, NDArray[Any]]
"""Columns of tests: pair, sign, observed, expected, log10_p."""

PROVISIONAL_RANK = 200_000  # a step-up correction that keeps fewer tests needs one pass only
BYTES_PER_LINK = 200  # at the peak, while the edge table is built
_NO_ROWS: Rows = {
    "pair": np.empty(0, np.int64),
    "sign": np.empty(0, np.int8),
    "observed": np.empty(0, np.int32),
    "expected": np.empty(0),
    "log10_p": np.empty(0),
}


def validate(
    family: Family,
    build: Callable[[], Tests],
    alpha: float,
    correction: str,
    n_jobs: int,
    progress: bool,
) -> Network:
    check_share("alpha", alpha)
    check_choice("correction", correction, CORRECTIONS)
    if correction not in STEP_UP:
        family.check_reach(alpha, correction)
    rows = _NO_ROWS
    if family.n_tests:
        rows = _candidates(family, build(), alpha, correction, n_jobs, progress)
    adjusted = adjust_smallest(10 ** rows["log10_p"], family.n_tests, correction)
    kept = np.flatnonzero(adjusted <= alpha * 10**TIE)
    if not len(kept):
        family.check_reach(alpha, correction)

    # One edge per pair, with the sign of its smaller p-value; a tie goes to the positive.
    kept = kept[np.lexsort((-rows["sign"][kept], rows["log10_p"][kept], rows["pair"][kept]))]
    _, best, n_passed = np.unique(rows["pair"][kept], return_index=True, return_counts=True)
    second = np.where(n_passed > 1, adjusted[kept[best + n_passed - 1]], np.inf)
    kept = kept[best]
    ends = agents_of(rows["pair"][kept], family.data.shape[0])
    edges = tests_frame(family, ends, {name: column[kept] for name, column in rows.items()})
    edges["p_adjusted"] = np.minimum(adjusted[kept], alpha)
    edges["ambivalent"] = n_passed > 1
    edges = describe_ties(family, ends, edges)
    return Network(family, float(alpha), correction, edges, ends, _other_sign=second)


def _candidates(
    family: Family, tests: Tests, alpha: float, correction: str, n_jobs: int, progress: bool
) -> Rows:
    """All tests up to a cutoff that no kept test exceeds."""
    scan, n_tests = partial(_scan, family, tests, n_jobs, progress), family.n_tests
    if correction in STEP_UP:
        most = sum(
            most_passing(family.data.matrix, test, family.signs[sign].lower, math.log10(alpha))
            for sign, test in tests.items()
        )
        most = min(max(most, 1), n_tests)
        histogram = StepUpHistogram(n_tests, most, alpha, correction)
        provisional = histogram.first_step + math.log10(min(PROVISIONAL_RANK, most))
        rows, counts = scan(provisional, histogram)
        cutoff = histogram.cutoff(counts)
        return rows if cutoff <= provisional else scan(cutoff)[0]
    if correction == "holm":  # while under half are kept, no step is above twice the first
        rows, _ = scan(math.log10(min(alpha, 2 * alpha / n_tests)))
        return rows if 2 * len(rows["pair"]) < n_tests else scan(math.log10(alpha))[0]
    return scan(math.log10(alpha / penalty(n_tests, correction)))[0]


def _scan(
    family: Family,
    tests: Tests,
    n_jobs: int,
    progress: bool,
    cutoff: float,
    histogram: StepUpHistogram | None = None,
) -> tuple[Rows, Positions]:
    """The tests with log10 p up to `cutoff`, and the histogram's counts over all tests."""
    found, n_found = [_NO_ROWS], 0
    counts = np.zeros(histogram.n_bins if histogram else 0, dtype=np.int64)
    exact_below = (histogram.last_step if histogram else cutoff) + 2 * TIE
    scan = partial(_scan_tiles, cutoff + 2 * TIE, exact_below, histogram)
    for task_rows, task_counts in family.map_tiles(scan, tests, n_jobs, progress, exact_below):
        found += task_rows
        counts += task_counts
        n_found += sum(len(rows["pair"]) for rows in task_rows)
        check_memory(
            f"The {n_found:,} links found so far",
            n_found * BYTES_PER_LINK,
            "Use a smaller alpha, a stricter correction or a null that explains more.",
        )
    return _joined(found), counts


def _joined(found: list[Rows]) -> Rows:
    return {name: np.concatenate([rows[name] for rows in found]) for name in _NO_ROWS}


def _scan_tiles(
    cutoff: float,
    exact_below: float,
    histogram: StepUpHistogram | None,
    tests: Tests,
    tiles: Iterator[Tile],
) -> tuple[list[Rows], Positions | int]:
    found: list[Rows] = []
    counts: Positions | int = 0
    for tile, (sign, test) in ((tile, signed) for tile in tiles for signed in tests.items()):
        observed = test.count(tile)
        expected, log10_p = test.tails(tile, observed, exact_below)
        hits = np.flatnonzero(np.less_equal(log10_p, exact_below, out=tile.empty(bool)))
        if histogram:
            counts += histogram.count(log10_p[hits])
            hits = hits[log10_p[hits] <= cutoff]
        if len(hits):
            columns = (
                tile.pair_numbers(hits),
                np.full(len(hits), sign, dtype=np.int8),
                observed[hits],
                expected[hits],
                log10_p[hits],
            )
            found.append(dict(zip(_NO_ROWS, columns, strict=True)))
    return [_joined(found)] if found else [], counts
