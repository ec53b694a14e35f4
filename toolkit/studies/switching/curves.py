"""The five curves of the paper's Figure 5: median p-values between a switcher and two groups."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import islice, product
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from bilink._checks import check_memory
from bilink._tasks import run_tasks
from bilink.data.labels import Array
from bilink.models import ConvergenceError
from bilink.projection.tiles import Floats, agents_of, count_pairs
from bilink.studies.switching.spans import Spans

CURVES = ("switcher-old", "switcher-new", "old-old", "new-new", "old-new")
LINKS_WORTH_A_THREAD = 30_000  # in a window; smaller ones only wait for the interpreter's lock
_SUMMARY = ["log10_p", "lower", "upper", "n_pairs"]


class Cast(NamedTuple):
    """A switch's event, its agent, and those who stay in either group throughout its span."""

    event: int
    switcher: int
    old: Array
    new: Array

    @property
    def n_pairs(self) -> list[int]:
        """The number of pairs behind each curve."""
        n_old, n_new = len(self.old), len(self.new)
        return [n_old, n_new, count_pairs(n_old), count_pairs(n_new), n_old * n_new]

    def pairs(self, most: int | None) -> list[Array]:
        """Each curve's pairs as two rows: all the switcher's, and a sample of `most` of others."""
        rng, old, new = np.random.default_rng(self.event), self.old, self.new

        def chosen(total: int) -> Array:
            if most is None or total <= most:
                return np.arange(total)
            return np.sort(rng.choice(total, most, replace=False))

        inside_old, inside_new, across = map(chosen, self.n_pairs[2:])
        of_old, of_new = np.divmod(across, max(len(new), 1))
        return [
            np.array([np.full_like(old, self.switcher), old]),
            np.array([np.full_like(new, self.switcher), new]),
            old[np.array(agents_of(inside_old, len(old)))],
            new[np.array(agents_of(inside_new, len(new)))],
            np.array([old[of_old], new[of_new]]),
        ]


def trace_curves(
    spans: Spans,
    casts: list[Cast],
    null: str,
    options: dict[str, Any],
    max_pairs: int | None,
    **running: Any,
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The pooled curves, and each switch's own."""
    n_pairs = sum(min(total, max_pairs or total) for cast in casts for total in cast.n_pairs)
    check_memory(f"Pooling {n_pairs:,} pairs", 60 * n_pairs, "Study a shorter period at a time.")
    offsets = spans.offsets if casts else ()
    events, pairs = np.array([c.event for c in casts], int), [c.pairs(max_pairs) for c in casts]
    edges = {end: [spans.at(events, at) for at in (end - spans.window, end)] for end in offsets}

    def test_window(task: tuple[int, int]) -> list[Floats]:
        offset, switch = task
        start, stop = (edge[switch] for edge in edges[offset])
        if start < stop:  # else it falls in a recess
            with suppress(ConvergenceError):
                chosen = np.hstack(pairs[switch])
                log10_p = spans.timeline.agreement(start, stop, chosen, null, options)
                return np.split(log10_p, np.cumsum([part.shape[1] for part in pairs[switch]])[:-1])
        return [np.empty(0)] * len(CURVES)

    tasks, links = list(product(offsets, range(len(casts)))), spans.timeline.by_event.indptr
    n_links = sum(int((links[stop] - links[start]).sum()) for start, stop in edges.values())
    if n_links < LINKS_WORTH_A_THREAD * len(tasks):
        running["n_jobs"] = 1
    return _summarise(run_tasks(test_window, tasks, label="Windows", **running), offsets, casts)


def _quartiles(parts: Sequence[Floats], totals: Sequence[int]) -> tuple[float, ...]:
    """The median, the quartiles and the number of all pairs; each part stands for its total."""
    sizes = np.array([len(part) for part in parts])
    if not sizes.any():
        return np.nan, np.nan, np.nan, 0
    values, weights = np.concatenate(parts), np.repeat(totals / np.maximum(sizes, 1), sizes)
    if weights.min() == weights.max():
        values.sort()
    else:
        order = np.argsort(values)
        values, weights = values[order], weights[order]
    ranks, n_pairs = weights.cumsum() - (weights + 1) / 2, round(weights.sum())
    return *np.interp(np.array([0.5, 0.25, 0.75]) * (n_pairs - 1), ranks, values), n_pairs


def _summarise(
    results: Iterator[list[Floats]], offsets: tuple[int, ...], casts: list[Cast]
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The two tables, holding the p-values of one offset at a time."""
    totals = np.array([cast.n_pairs for cast in casts]).T
    own = np.empty((len(casts), len(offsets), len(CURVES), len(_SUMMARY)))
    pooled = np.empty(own.shape[1:])
    for place in range(len(offsets)):
        for curve, parts in enumerate(zip(*islice(results, len(casts)), strict=True)):
            each = zip(parts, totals[curve], strict=True)
            own[:, place, curve] = [_quartiles([part], [total]) for part, total in each]
            pooled[place, curve] = _quartiles(parts, totals[curve])
    next(results, None)  # lets the progress bar close

    def frame(values: Floats, **levels: Any) -> pd.DataFrame:
        index = pd.MultiIndex.from_product(list(levels.values()), names=list(levels))
        table = pd.DataFrame(values.reshape(-1, len(_SUMMARY)), index, _SUMMARY)
        return table.astype({"n_pairs": int}).reset_index()

    separate = frame(own, switch=range(len(casts)), offset=offsets, curve=CURVES)
    n_switches = (own[..., -1] > 0).sum(axis=0).ravel()
    return frame(pooled, offset=offsets, curve=CURVES).assign(n_switches=n_switches), separate
