"""The watch list, and its record."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from bilink._checks import check_count, check_memory
from bilink._options import Refusal, Use
from bilink._tasks import one_blas_thread, run_tasks
from bilink._words import counted
from bilink.data import Bipartite
from bilink.data.labels import pair_codes
from bilink.data.provenance import mark_simulated
from bilink.studies.switching.affiliations import Aliases, SpellTable
from bilink.studies.switching.risk import CONFIDENCE, SIGNS, auc_table
from bilink.studies.switching.spans import PAPERS_SPAN, PAPERS_STEP
from bilink.studies.switching.watcher import MIN_SHARED, Watch


def watch_list(
    data: Bipartite,
    spells: SpellTable,
    at: Any = None,
    *,
    window: int | str = PAPERS_SPAN,
    horizon: int | None = None,
    threshold: float = 1 / 3,
    unaffiliated: Any = None,
    aliases: Aliases = None,
) -> pd.DataFrame:
    """List the members of groups at an event or date, those most likely to leave first.

    No vote after `at` is scored. The list is a screen, not a test, and in some chambers it
    foretells nothing: run `watch_backtest` before naming anyone.

    Parameters
    ----------
    data : Bipartite
        Typed data, such as ballots.
    spells : DataFrame, path or str
        Who was in which group when, as for `switching_study`.
    at : event or date, optional
        By default the last event.
    window : int or "auto", default 450
        How many events, up to `at`, a member is judged on. "auto" takes a quarter of the median
        member's time in the chamber, from 40 to 450.
    horizon : int, optional
        `risk` is that of leaving within this many events; by default the window's.
    threshold : float, default 1/3
        The `drift` from which a member is `flagged`.
    unaffiliated : label or list, optional
        The labels that mean no group. Their members are not listed.
    aliases : dict, optional
        From labels to the ones that they stand for.

    Returns
    -------
    DataFrame
        A row for each member. `risk` is their odds of leaving over those of a typical member. It
        weighs five signs by how they foretold the chamber's earlier departures: `drift` (the
        share of the group's median loyalty that they lack), `dissent` (the share of their ballots
        against the group's most common), `absence`, `small_group` and `changed_before`.

    Examples
    --------
    >>> line, rebel = ["yes", "no"] * 20, ["yes", "no", "no", "yes"] * 10
    >>> data = Bipartite.from_matrix([line, line, line, rebel])
    >>> spells = pd.DataFrame({"agent": range(4), "group": "A", "first": 0, "last": 39})
    >>> watch_list(data, spells).loc[0, ["agent", "flagged", "dissent"]].tolist() == [3, True, 0.5]
    True
    """
    watch = Watch(data, spells, window, horizon, threshold, unaffiliated, aliases)
    stop = watch.timeline.n_events if at is None else watch.timeline.through(at)
    if stop < MIN_SHARED:
        raise ValueError(
            f"Drift takes at least {MIN_SHARED} events to judge, and there are {stop} up to "
            f"{'the last' if at is None else repr(at)}. Choose a later moment, or longer data."
        )
    table = watch.table([stop]).sort_values("risk", ascending=False, kind="stable")
    return mark_simulated(table.reset_index(drop=True), data.simulated)


FEWEST_DEPARTURES = 5


@dataclass(frozen=True, eq=False, repr=False)
class WatchBacktest:
    """Past watch lists against what followed, as `watch_backtest` returns them.

    Rates and AUCs count entries: one member on one list. Tables come as copies.

    Attributes
    ----------
    window, horizon, step : int
        In events.
    threshold : float
    simulated : bool

    Examples
    --------
    >>> from bilink import datasets
    >>> watch_backtest(*datasets.parliament(), window=150, horizon=150, step=75).auc.index.tolist()
    ['risk', 'drift', 'dissent', 'absence', 'small_group', 'changed_before']
    """

    window: int
    threshold: float
    horizon: int
    step: int
    simulated: bool
    _history: pd.DataFrame
    _departures: pd.DataFrame
    _auc: pd.DataFrame

    @property
    def auc(self) -> pd.DataFrame:
        """For `risk` and each sign alone, the chance that a leaver ranks above one who stays.

        `lower` and `upper` are its 95% interval, and `gain` is its lead over plain dissent.
        """
        return mark_simulated(self._auc.copy(), self.simulated)

    @property
    def has_skill(self) -> bool:
        """Whether the interval of the AUC of `risk` lies above 0.5, which is guessing."""
        return bool(self._auc["lower"]["risk"] > 0.5)

    @property
    def is_telling(self) -> bool:
        """Whether there is skill, or enough departures for the lack of it to mean anything."""
        return self.has_skill or len(self._departures) >= FEWEST_DEPARTURES

    @property
    def summary(self) -> str:
        """The verdict in a sentence or two."""
        if self._auc["auc"].isna().all():
            return "The watch list cannot be tested, as no listed member left. Name nobody from it."
        risk, dissent = (
            "{auc:.2f} ({level:.0%} interval {lower:.2f} to {upper:.2f})".format(
                **self._auc.loc[name], level=CONFIDENCE
            )
            for name in ("risk", "dissent")
        )
        n = len(self._departures)
        if not self.is_telling:
            few = counted(n, "departure")
            return f"The watch list cannot be judged on {few}. Name nobody from it."
        record = (
            f"On {counted(n, 'departure')}, each foretold from earlier votes only, its AUC "
            f"is {risk}, where guessing gives 0.5 and plain dissent {dissent}."
        )
        if self.has_skill:
            return f"The watch list ranks leavers above chance. {record}"
        return f"The watch list shows no skill on these data. {record} Name nobody from it."

    @property
    def history(self) -> pd.DataFrame:
        """Every list, with `leaves`: whether the member left within the horizon."""
        return mark_simulated(self._history.copy(), self.simulated)

    @property
    def departures(self) -> pd.DataFrame:
        """The leavers: lists and flags within the horizon, and the first flag's `lead`."""
        return mark_simulated(self._departures.copy(), self.simulated)

    @property
    def hit_rate(self) -> float:
        """The share flagged, of the members about to leave."""
        return float(self._history["flagged"][self._history["leaves"]].mean())

    @property
    def false_alarm_rate(self) -> float:
        """The share flagged, of the members not about to leave."""
        return float(self._history["flagged"][~self._history["leaves"]].mean())

    @property
    def precision(self) -> float:
        """The share about to leave, of the members flagged."""
        return float(self._history["leaves"][self._history["flagged"]].mean())

    @property
    def base_rate(self) -> float:
        """The share about to leave, of all members: the precision of guessing."""
        return float(self._history["leaves"].mean())

    def __repr__(self) -> str:
        hits, alarms, precision, base = (
            "undefined" if math.isnan(rate) else f"{rate:.1%}"
            for rate in (self.hit_rate, self.false_alarm_rate, self.precision, self.base_rate)
        )
        return (
            f"WatchBacktest{' of simulated data' * self.simulated}: "
            f"{self._history['event'].nunique():,} lists, {len(self._departures):,} departures, "
            f"{(self._departures['n_flags'] > 0).sum():,} of them flagged beforehand\n"
            f"{self.summary}\n"
            f"Flagged on a list: {hits} of those who left within {self.horizon:,} events (hit "
            f"rate), {alarms} of the others (false alarms).\n"
            f"Left: {precision} of those flagged, {base} of all."
        )


def watch_backtest(
    data: Bipartite,
    spells: SpellTable,
    *,
    horizon: int | None = None,
    step: int | None = None,
    window: int | str = PAPERS_SPAN,
    threshold: float = 1 / 3,
    unaffiliated: Any = None,
    aliases: Aliases = None,
    n_jobs: int = -1,
    progress: bool = True,
) -> WatchBacktest:
    """Draw up the `watch_list` again and again, and see who then left.

    Each list is the one that could have been drawn up at the time: its weights, too, come from
    earlier departures only. Lists run from the first whole window to the last whole horizon.
    Renamings, mergers and elections are not departures.

    Parameters
    ----------
    data, spells, window, threshold, unaffiliated, aliases
        As for `watch_list`.
    horizon : int, optional
        A departure counts if it comes within this many events of a list. By default 450 or, with
        `window="auto"`, the window.
    step : int, optional
        The events between lists. By default 30 or, with `window="auto"`, a quarter of the window.
    n_jobs : int, default -1
        The number of threads; -1 is one for each core.
    progress : bool, default True
        Whether long work shows a bar.

    Returns
    -------
    WatchBacktest

    Examples
    --------
    >>> from bilink import datasets
    >>> test = watch_backtest(*datasets.parliament(), window=120, horizon=120, step=120)
    >>> test.hit_rate > test.false_alarm_rate, len(test.departures)
    (True, 14)
    """
    if window != "auto":
        horizon, step = (
            (PAPERS_SPAN if horizon is None else horizon),
            (PAPERS_STEP if step is None else step),
        )
    watch = Watch(data, spells, window, horizon, threshold, unaffiliated, aliases)
    timeline, placed, horizon = watch.timeline, watch.spells, watch.horizon
    step = watch.recently if step is None else step
    check_count("step", step)
    stops = range(watch.window, timeline.n_events - horizon + 1, step)
    if not stops:
        raise Refusal(
            f"The window plus horizon ({watch.window + horizon:,} events) is longer than the data "
            f"({timeline.n_events:,}). Shorten them",
            *(", or give ", Use("window", "auto")) * (window != "auto"),
            ".",
        )
    n_entries = np.minimum(placed.stop - placed.start, stops[-1]).sum() / step
    check_memory(f"{len(stops):,} watch lists", 500 * n_entries, "Use a larger step.")
    lists = run_tasks(watch.draw_up, stops, label="Watching", n_jobs=n_jobs, progress=progress)
    with one_blas_thread():
        watch.lists = dict(zip(stops, lists, strict=True))
    history, left = watch.table(stops), watch.departures(timeline.n_events)
    spell, when = (history.index.get_level_values(level).to_numpy() for level in (0, 1))
    undecided, leaves = watch.outcomes(spell, when, left)
    history = history.assign(leaves=leaves)[undecided].reset_index(drop=True)
    spell, when, leaves = spell[undecided], when[undecided], leaves[undecided]

    ends = placed.stop[spell]
    wave = pair_codes(
        np.where(leaves, ends, when) // horizon, placed.group[spell], len(placed.groups)
    )
    auc = auc_table(history[["risk", *SIGNS]], leaves, placed.agent[spell], wave)

    flags = history[["flagged"]].assign(lead=np.where(history["flagged"], ends - when, np.nan))
    by_spell = flags[leaves].groupby(spell[leaves])
    counts = by_spell.agg(
        n_lists=("flagged", "size"), n_flags=("flagged", "sum"), lead=("lead", "max")
    )
    left = left[np.isin(left, counts.index)]
    leavers = {
        **placed.describe_agents(placed.agent[left], timeline),
        "group": placed.groups[placed.group[left]],
        **timeline.describe_events(placed.stop[left]),
    }
    departures = pd.DataFrame(leavers).join(counts.loc[left].reset_index(drop=True))
    return WatchBacktest(
        watch.window, threshold, horizon, step, data.simulated, history, departures, auc
    )
