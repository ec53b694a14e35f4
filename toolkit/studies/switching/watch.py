"""Who is drifting from their group, on past votes alone, and how well that foretells leaving."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from bilink._checks import check_count, check_memory, check_share
from bilink._tasks import run_tasks
from bilink.data import Bipartite
from bilink.data.labels import Array
from bilink.data.provenance import mark_simulated
from bilink.projection import pair_tests
from bilink.projection.counts import Overlap
from bilink.projection.tiles import Tile
from bilink.studies.switching.spells import Aliases, Spells, SpellTable
from bilink.studies.switching.switches import Filters, judge_changes
from bilink.studies.switching.timeline import Timeline

MIN_SHARED = 20  # votes; with fewer, a pair's evidence per vote is mostly noise
MIN_MEMBERS = 3  # with two, neither can be told from the group
COHESIVE = math.log10(0.01)  # a group whose typical pair is weaker has no line to drift from


def _medians(values: Array, group: Array, n_groups: int) -> Array:
    """Each column's median over each group's rows, without NaN; quicker than a groupby."""
    medians, columns = np.empty((n_groups, values.shape[1])), np.arange(values.shape[1])
    for at in range(n_groups):
        ranked = np.sort(values[group == at], axis=0)  # NaN comes last
        count = np.count_nonzero(~np.isnan(ranked), axis=0)
        medians[at] = (ranked[(count - 1) // 2, columns] + ranked[count // 2, columns]) / 2
    return medians


class Watch:
    """Scores the members at any moment, from the `window` events that lead up to it."""

    def __init__(
        self,
        data: Bipartite,
        table: SpellTable,
        window: int,
        threshold: float,
        unaffiliated: Any,
        aliases: Aliases,
    ) -> None:
        self.timeline = Timeline(data)
        if data.kind != "typed":
            raise ValueError(
                f"Drift is judged on choices, such as yes and no, and these data are {data.kind}. "
                "Read them with type=."
            )
        check_count("window", window, least=MIN_SHARED)
        check_share("threshold", threshold)
        # Joining spells over a gap would rest on knowing that the member comes back.
        self.spells = Spells(table, self.timeline, unaffiliated, aliases, max_gap=0)
        self.window, self.threshold = window, threshold
        self.recently = window // 4

    def scores(self, stop: int) -> dict[str, Array]:
        """The columns of the list just before position `stop`, with positions for labels."""
        spell, cells = self._members(stop)
        group, n = self.spells.group[spell], len(spell)
        evidence = self._evidence(cells)
        groups, own_row = np.unique(group, return_inverse=True)
        # For each group (row), the median over its members of their tie to each agent (column).
        strengths, to_groups = (_medians(ties, own_row, len(groups)) for ties in evidence)
        own = np.column_stack([ties[own_row, np.arange(n)] for ties in (strengths, to_groups)])
        typical, scored = _medians(own, own_row, len(groups))[own_row], ~np.isnan(own[:, 0])
        judged = (np.bincount(own_row, scored)[own_row] >= MIN_MEMBERS) & (
            typical[:, 0] <= COHESIVE
        )
        drift = 1 - own[:, 1] / np.where(judged, typical[:, 1], np.nan)
        closest = np.nan_to_num(to_groups, nan=np.inf).argmin(axis=0) if n else own_row
        return {
            "spell": spell,
            "flagged": drift >= self.threshold,
            "drift": drift,
            "closest": np.where(scored, groups[closest], -1),
            "log10_p": own[:, 0],
            "group_log10_p": typical[:, 0],
            "n_votes": np.count_nonzero(cells, axis=1),
        }

    def _members(self, stop: int) -> tuple[Array, Array]:
        """The current spell of each member on the list, and their votes within that spell.

        Where a spell is to end says something of the future, so a member is listed on the
        strength of a recent last vote that falls within their latest spell.
        """
        spells, start = self.spells, max(stop - self.window, 0)
        begun = np.flatnonzero((spells.start < stop) & (spells.agent < spells.n_known))
        spell = begun[np.diff(spells.agent[begun], append=-1) != 0]
        active = self.timeline.links_per_agent(max(stop - self.recently, 0), stop) > 0
        spell = spell[active[spells.agent[spell]] & ~spells.unaffiliated[spells.group[spell]]]
        n, m = len(spell), stop - start
        check_memory(f"Watching {n:,} members", n * (100 * n + 20 * m), "Select fewer agents.")
        cells = self.timeline.cells(start, stop, spells.agent[spell]).toarray()
        events = np.arange(start, stop)
        last_vote = ((cells > 0) * events).max(axis=1)
        current = (spells.start[spell] <= last_vote) & (last_vote < spells.stop[spell])
        return spell[current], (cells * (events >= spells.start[spell, None]))[current]

    def _evidence(self, cells: Array) -> Array:
        """Each pair's log10 p of agreement given who voted, in all and per shared vote."""
        n, data = len(cells), self.timeline.bare(cells)
        tests = pair_tests(
            data, "hypergeometric-binomial", presence="given", n_jobs=1, progress=False
        )
        first, second = np.triu_indices(n, 1)
        any_two_types = np.ones((len(data.types),) * 2, dtype=bool)
        shared = Overlap(data.matrix, any_two_types)(Tile.listing(first, second, n))
        log10_p = np.where(shared >= MIN_SHARED, tests.log10_p[0], np.nan)
        squares = np.full((2, n, n), np.nan)
        squares[:, first, second] = squares[:, second, first] = log10_p, log10_p / shared
        return squares

    def table(self, columns: dict[str, Array], stops: Array) -> pd.DataFrame:
        """Scores, with labels in place of positions."""
        spells, rest = self.spells, dict(columns)
        spell, closest = rest.pop("spell"), rest.pop("closest")
        labelled = {
            **spells.describe_agents(spells.agent[spell], self.timeline),
            "group": spells.groups[spells.group[spell]],
            **rest,
            "closest_group": pd.Series(spells.groups).reindex(closest).array,
            **self.timeline.describe_events(stops - 1),
        }
        return pd.DataFrame(labelled)

    def departures(self) -> Array:
        """The spells that end with the member leaving a group that goes on, in time order."""
        spells, timeline = self.spells, self.timeline
        changes = judge_changes(spells, timeline, Filters(self.recently, max_gap=self.window))
        collective = changes[["similar groups", "few distinct members", "turnover"]].any(axis=1)
        left = np.zeros(len(spells.agent), dtype=bool)
        left[changes.index[~collective & ~changes["gap"]]] = True
        # Someone who votes on with no spell at all has left for no group.
        followed = np.append(spells.agent[1:] == spells.agent[:-1], False)
        until = np.where(followed, np.roll(spells.start, -1), timeline.n_events)
        known, matrix = spells.agent < spells.n_known, timeline.data.matrix
        for spell in np.flatnonzero(known & (~followed | (until - spells.stop > self.window))):
            agent = spells.agent[spell]
            events = matrix.indices[matrix.indptr[agent] : matrix.indptr[agent + 1]]
            first, last = events.searchsorted([spells.stop[spell], until[spell]])
            left[spell] |= last - first >= MIN_SHARED
        found = np.flatnonzero(left & known & ~spells.unaffiliated[spells.group])
        return found[np.argsort(spells.stop[found], kind="stable")]


def watch_list(
    data: Bipartite,
    spells: SpellTable,
    at: Any = None,
    *,
    window: int = 450,
    threshold: float = 1 / 3,
    unaffiliated: Any = None,
    aliases: Aliases = None,
) -> pd.DataFrame:
    """The members of groups at an event or date (by default the last), most drifting first.

    Only the `window` events up to `at` are used. A member's loyalty is their median evidence of
    agreement with the rest of their group: log10 p given who voted, per shared vote, so that
    absence is not drift. `drift` is the share of the group's median loyalty that they lack, and
    they are `flagged` from `threshold` up. It is NaN in a group that is too small or too divided
    to drift from. A flag is a screen, not a test: see `watch_backtest` for what it is worth.

    >>> line, rebel = ["yes", "no"] * 20, ["yes", "no", "no", "yes"] * 10
    >>> data = Bipartite.from_matrix([line, line, line, rebel])
    >>> spells = pd.DataFrame({"agent": range(4), "group": "A", "first": 0, "last": 39})
    >>> watch_list(data, spells).query("flagged")["agent"].tolist()
    [3]
    """
    watch = Watch(data, spells, window, threshold, unaffiliated, aliases)
    stop = watch.timeline.n_events
    if at is not None:
        stop = int(watch.timeline.place(pd.Series([at], name="at")).through[0])
    if stop < MIN_SHARED:
        raise ValueError(
            f"Drift takes at least {MIN_SHARED} events to judge, and there are {stop} up to "
            f"{'the last' if at is None else repr(at)}. Choose a later moment, or longer data."
        )
    scores = watch.scores(stop)
    table = watch.table(scores, np.full(len(scores["spell"]), stop))
    table = table.sort_values("drift", ascending=False, kind="stable", ignore_index=True)
    return mark_simulated(table, data.simulated)


@dataclass(frozen=True, eq=False, repr=False)
class WatchBacktest:
    """Past watch lists against what followed. Rates count entries: one member on one list."""

    window: int
    threshold: float
    horizon: int
    step: int
    simulated: bool
    _history: pd.DataFrame
    _departures: pd.DataFrame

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
            f"Flagged on a list: {hits} of those who left within {self.horizon:,} events (hit "
            f"rate), {alarms} of the others (false alarms).\n"
            f"Left: {precision} of those flagged, {base} of all."
        )


def watch_backtest(
    data: Bipartite,
    spells: SpellTable,
    *,
    horizon: int = 450,
    step: int = 30,
    window: int = 450,
    threshold: float = 1 / 3,
    unaffiliated: Any = None,
    aliases: Aliases = None,
    n_jobs: int = -1,
    progress: bool = True,
) -> WatchBacktest:
    """Draw up the `watch_list` every `step` events, and see who left within `horizon` more.

    Lists run from the first whole window to the last whole horizon. Renamings, mergers and
    elections are not departures.

    >>> from bilink import datasets
    >>> test = watch_backtest(*datasets.parliament(), window=120, horizon=120, step=120)
    >>> test.hit_rate > 5 * test.false_alarm_rate
    True
    """
    watch = Watch(data, spells, window, threshold, unaffiliated, aliases)
    timeline, placed = watch.timeline, watch.spells
    check_count("horizon", horizon)
    check_count("step", step)
    timeline.check_fits("window plus horizon", window + horizon)
    stops = range(window, timeline.n_events - horizon + 1, step)
    n_entries = np.minimum(placed.stop - placed.start, stops[-1]).sum() / step
    check_memory(f"{len(stops):,} watch lists", 250 * n_entries, "Use a larger step.")
    lists = list(run_tasks(watch.scores, stops, label="Watching", n_jobs=n_jobs, progress=progress))
    scores = {name: np.concatenate([one[name] for one in lists]) for name in lists[0]}
    when = np.repeat(stops, [len(one["spell"]) for one in lists])

    # A member is still listed between their spell's end and their next vote: nothing to foretell.
    left, lead = watch.departures(), placed.stop[scores["spell"]] - when
    departs = np.isin(scores["spell"], left)
    leaves = departs & (lead >= 0) & (lead < horizon)
    history = watch.table(scores, when).assign(leaves=leaves)[~departs | (lead >= 0)]
    entries = pd.DataFrame({"flagged": scores["flagged"], "lead": lead})[leaves]
    entries["lead"] = entries["lead"].where(entries["flagged"])
    counts = entries.groupby(scores["spell"][leaves]).agg(
        n_lists=("flagged", "size"), n_flags=("flagged", "sum"), lead=("lead", "max")
    )
    left = left[np.isin(left, counts.index)]
    leavers = {
        **placed.describe_agents(placed.agent[left], timeline),
        "group": placed.groups[placed.group[left]],
        **timeline.describe_events(placed.stop[left]),
    }
    departures = pd.DataFrame(leavers).join(counts.loc[left].reset_index(drop=True))
    history = history.reset_index(drop=True)
    return WatchBacktest(window, threshold, horizon, step, data.simulated, history, departures)
