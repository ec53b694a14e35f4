"""Who is drifting from their group, and who is likely to leave it, on past votes alone."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from bilink._checks import check_count, check_memory, check_share
from bilink.data import Bipartite
from bilink.data.labels import Array
from bilink.projection import pair_tests
from bilink.projection.tiles import Floats
from bilink.studies.ballots import check_choices
from bilink.studies.switching.affiliations import Affiliations, Aliases, SpellTable
from bilink.studies.switching.risk import SIGNS, learn_weights, standing
from bilink.studies.switching.spans import PAPERS_SPAN, Spans
from bilink.studies.switching.switches import Filters, judge_changes
from bilink.studies.switching.timeline import Timeline

MIN_SHARED = 20  # votes; with fewer, a pair's evidence per vote is mostly noise
MIN_MEMBERS = 3  # with two, neither can be told from the group
COHESIVE = math.log10(0.01)  # a group whose typical pair is weaker does not vote as one


def _medians(values: Array, group: Array, n_groups: int) -> Array:
    """Each column's median over each group's rows, without NaN; quicker than a groupby."""
    medians, columns = np.empty((n_groups, values.shape[1])), np.arange(values.shape[1])
    for at in range(n_groups):
        ranked = np.sort(values[group == at], axis=0)  # NaN comes last
        count = np.count_nonzero(~np.isnan(ranked), axis=0)
        medians[at] = (ranked[(count - 1) // 2, columns] + ranked[count // 2, columns]) / 2
    return medians


def _closest(ties: Array, groups: Array) -> Array:
    """For each column, the group whose row is lowest, or -1 if none has a value."""
    rows = np.vstack([np.nan_to_num(ties, nan=np.inf), np.ones(ties.shape[1])])
    return np.asarray(np.append(groups, -1)[rows.argmin(axis=0)])


def _dissents(cells: Array, group: Array, n_groups: int) -> Array:
    """How often each member cast a ballot other than their group's most common."""
    in_group = np.equal.outer(np.arange(n_groups), group).astype(np.float32)
    counts = np.array([in_group @ (cells == code) for code in range(cells.max(initial=0) + 1)])
    counts[0] = 0
    alike = counts[cells, group[:, None], np.arange(cells.shape[1])]
    return np.asarray(((cells > 0) & (alike < counts.max(axis=0)[group])).sum(axis=1))


def _suited_window(timeline: Timeline) -> int:
    """A quarter of the median member's time in the chamber, in tens of events, within limits."""
    links = timeline.data.matrix
    ends = np.unique(links.indptr)
    tenures = links.indices[ends[1:] - 1] - links.indices[ends[:-1]] + 1
    return int(
        np.clip(np.median(tenures) // 40 * 10 if links.nnz else 0, 2 * MIN_SHARED, PAPERS_SPAN)
    )


class Watch:
    """Scores the members at any moment, from the `window` events that lead up to it."""

    def __init__(
        self,
        data: Bipartite,
        table: SpellTable,
        window: int | str,
        horizon: int | None,
        threshold: float,
        unaffiliated: Any,
        aliases: Aliases,
    ) -> None:
        self.timeline = Timeline(data)
        check_choices(data, "Drift")
        size: Any = _suited_window(self.timeline) if window == "auto" else window
        check_count("window", size, least=MIN_SHARED)
        self.window: int = size
        self.horizon = self.window if horizon is None else horizon
        check_count("horizon", self.horizon)
        check_share("threshold", threshold)
        # Joining spells over a gap would rest on knowing that the member comes back.
        self.spells = Affiliations.of(table, self.timeline, unaffiliated, aliases, max_gap=0)
        self.threshold, self.recently = threshold, self.window // 4
        self.lists: dict[int, dict[str, Array]] = {}
        self._weights: dict[int, Floats] = {}

    def risk(self, stop: int) -> Floats:
        """Each listed member's odds of leaving, over those of the list's typical member."""
        n_lists = max(stop - self.window, 0) // self.horizon
        if n_lists not in self._weights:
            self._weights[n_lists] = self._learn(n_lists)
        return np.exp(standing(self.scores(stop)) @ self._weights[n_lists])

    def _learn(self, n_lists: int) -> Floats:
        """The weights from the first lists, a horizon apart, as their last horizon ends."""
        stops = self.window + self.horizon * np.arange(n_lists + 1)
        left = self.departures(min(stops[-1], self.timeline.n_events))
        standings, outcomes = [np.empty((0, len(SIGNS)))], [np.empty(0, bool)]
        for stop in stops[:-1].tolist():
            open_question, leaves = self.outcomes(self.scores(stop)["spell"], stop, left)
            standings.append(standing(self.scores(stop))[open_question])
            outcomes.append(leaves[open_question])
        return learn_weights(np.vstack(standings), np.concatenate(outcomes))

    def outcomes(self, spell: Array, stop: Any, left: Array) -> tuple[Array, Array]:
        """Which entries are still to be decided, and which end within the horizon.

        A member is still listed between their spell's end and their next vote: nothing to foretell.
        """
        lead, departs = self.spells.stop[spell] - stop, np.isin(spell, left)
        return ~departs | (lead >= 0), departs & (lead >= 0) & (lead < self.horizon)

    def scores(self, stop: int) -> dict[str, Array]:
        """The columns of the list just before position `stop`, with positions for labels."""
        if stop not in self.lists:
            self.lists[stop] = self.draw_up(stop)
        return self.lists[stop]

    def draw_up(self, stop: int) -> dict[str, Array]:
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
        to_others = np.where(np.arange(len(groups))[:, None] == own_row, np.nan, to_groups)
        n_votes, changes = np.count_nonzero(cells, axis=1), self.spells.changes()
        first_change = np.append(changes, len(self.spells.agent))[
            changes.searchsorted(self.spells.agent.searchsorted(self.spells.agent[spell]))
        ]
        return {
            "spell": spell,
            "flagged": drift >= self.threshold,
            "drift": drift,
            "dissent": _dissents(cells, own_row, len(groups)) / n_votes,
            "absence": 1 - n_votes / np.minimum(stop - self.spells.start[spell], self.window),
            "small_group": 1 / np.bincount(own_row)[own_row],
            "changed_before": first_change < spell,
            "closest_group": _closest(to_groups, groups),
            "closest_other_group": _closest(to_others, groups),
            "log10_p": own[:, 0],
            "group_log10_p": typical[:, 0],
            "n_votes": n_votes,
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
        voted = (cells > 0).astype(np.float32)  # exact, for counts up to 16 million
        shared = (voted @ voted.T)[first, second].astype(np.int32)
        log10_p = np.where(shared >= MIN_SHARED, tests.log10_p[0], np.nan)
        squares = np.full((2, n, n), np.nan)
        squares[:, first, second] = squares[:, second, first] = log10_p, log10_p / shared
        return squares

    def table(self, stops: Sequence[int]) -> pd.DataFrame:
        """The lists at these moments, with labels in place of positions, indexed by spell."""
        spells, lists = self.spells, [{"risk": self.risk(at), **self.scores(at)} for at in stops]
        columns = {name: np.concatenate([one[name] for one in lists]) for name in lists[0]}
        for name in "closest_group", "closest_other_group":
            columns[name] = pd.Series(spells.groups).reindex(columns[name]).array
        spell, when = columns.pop("spell"), np.repeat(stops, [len(one["risk"]) for one in lists])
        labelled = {
            **spells.describe_agents(spells.agent[spell], self.timeline),
            "group": spells.groups[spells.group[spell]],
            **columns,
            **self.timeline.describe_events(when - 1),
        }
        return pd.DataFrame(labelled).set_axis(pd.MultiIndex.from_arrays([spell, when]))

    def _known(self, stop: int) -> tuple[Array, Affiliations]:
        """The spells begun before `stop`, as they looked then: nobody knew how they would end."""
        begun = np.flatnonzero(self.spells.start < stop)
        columns = "agent", "group", "start", "stop"
        spells = replace(self.spells, **{c: getattr(self.spells, c)[begun] for c in columns})
        voted = self.timeline.last_links(stop)
        last_vote = np.append(voted, -1)[np.minimum(spells.agent, len(voted))]
        running = (np.diff(spells.agent, append=-1) != 0) & (last_vote < spells.stop)
        running &= spells.start <= last_vote
        seen_until = np.where(last_vote >= stop - self.recently, stop, last_vote + 1)
        ends = np.where(running, seen_until, np.minimum(spells.stop, stop))
        return begun, replace(spells, stop=ends)

    def departures(self, stop: int) -> Array:
        """The spells known by `stop` to end in leaving a group that goes on, in time order."""
        (begun, spells), timeline = self._known(stop), self.timeline
        spans = Spans(self.recently, 1, 1, "events", timeline)
        changes = judge_changes(spells, Filters(spans, max_gap=self.window))
        collective = changes[["similar groups", "few distinct members", "turnover"]].any(axis=1)
        left = np.zeros(len(spells.agent), dtype=bool)
        left[changes.index[~collective & ~changes["gap"]]] = True
        # Someone who votes on with no spell at all has left for no group.
        followed = np.append(spells.agent[1:] == spells.agent[:-1], False)
        until = np.where(followed, np.roll(spells.start, -1), stop)
        known, matrix = spells.agent < spells.n_known, timeline.data.matrix
        for spell in np.flatnonzero(known & (~followed | (until - spells.stop > self.window))):
            agent = spells.agent[spell]
            events = matrix.indices[matrix.indptr[agent] : matrix.indptr[agent + 1]]
            first, last = events.searchsorted([spells.stop[spell], until[spell]])
            left[spell] |= last - first >= MIN_SHARED
        found = np.flatnonzero(left & known & ~spells.unaffiliated[spells.group])
        return np.asarray(begun[found[np.argsort(spells.stop[found], kind="stable")]])
