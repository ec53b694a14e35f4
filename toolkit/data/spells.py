"""Who belonged to which group, from when to when."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
import pandas as pd

from bilink._checks import listing
from bilink.data.attributes import align
from bilink.data.dates import time_order
from bilink.data.labels import Array, Index, Series, find_column, group_codes, pair_codes
from bilink.data.spell_tables import is_spell_table, read_spells

if TYPE_CHECKING:
    from bilink.data.bipartite import Bipartite


class Votes(NamedTuple):
    """Ballots, and the spells (agent, group, first, last) that members spent in each party.

    Attributes
    ----------
    data : Bipartite
    spells : DataFrame

    Examples
    --------
    >>> import bilink
    >>> bilink.datasets.parliament(n_members=20, n_events=30).data.shape
    (20, 30)
    """

    data: Bipartite
    spells: pd.DataFrame

    def __repr__(self) -> str:
        groups = self.spells["group"].unique()
        return f"Votes\ndata: {self.data}\nspells: {len(self.spells):,} in {listing(groups, 8)}"


@dataclass(frozen=True, eq=False)
class Spells:
    """Stays in a group, sorted by agent and start; `stop` is exclusive.

    `rows` and `ticks` give each agent's number and each event's place in time. Selecting agents
    or events selects only these two.
    """

    agent: Array
    group: Array
    start: Array
    stop: Array
    groups: Index
    rows: Array
    ticks: Array

    @classmethod
    def observed(
        cls,
        cells: Any,
        group: Array,
        groups: Index,
        n_agents: int,
        ticks: Array,
        max_gap: float = np.inf,
        term: Any = None,
    ) -> Spells:
        """Runs of one group, from the (agents, events) at which it is known; group -1 is none.

        A run also ends after more than `max_gap` events, and where each event's `term` changes.
        """
        keys = pair_codes(cells[0], ticks[cells[1]], len(ticks))
        order = np.argsort(keys, kind="stable")
        order = order[np.diff(keys[order], append=-1) != 0]  # a cell's last row counts
        agent, event, group = cells[0][order], cells[1][order], group[order]
        starts = (np.diff(agent, prepend=-1) != 0) | (np.diff(group, prepend=-2) != 0)
        starts |= np.diff(tick := ticks[event], prepend=0) > max_gap + 1
        if term is not None:
            starts |= np.diff(pd.factorize(term)[0][event], prepend=-2) != 0
        first, last = starts & (group >= 0), np.roll(starts, -1) & (group >= 0)
        runs = agent[first], group[first], tick[first], tick[last] + 1
        return cls(*runs, groups, np.arange(n_agents), ticks)

    @property
    def changes_over_time(self) -> bool:
        return bool(((np.diff(self.agent) == 0) & (np.diff(self.group) != 0)).any())

    def take(self, agents: Any, events: Any) -> Spells:
        return replace(self, rows=self.rows[agents], ticks=self.ticks[events])

    def ordered(self, data: Bipartite) -> Spells:
        """The spells along the data's order in time, which dates or `take` may have changed."""
        ticks = event_ticks(data.events, data.times)
        if (np.diff(self.ticks[np.argsort(ticks)]) > 0).all():
            return self
        cells = data.matrix.tocoo().coords
        return Spells.observed(
            cells, self.at(cells[0], cells[1]), self.groups, len(self.rows), ticks
        )

    def at(self, agents: Any, events: Any, nearest: bool = False) -> Array:
        """The group of the agents at the events, by positions that broadcast; -1 is none.

        With `nearest`, an agent outside its spells has the group of the last, or else the first.
        """
        row, tick = self.rows[agents].astype(np.int64), self.ticks[events]
        agent, group, stop = (np.append(part, -1) for part in (self.agent, self.group, self.stop))
        starts = pair_codes(self.agent, self.start, 2**32)
        begun = starts.searchsorted((row << 32) + tick, "right") - 1
        if nearest:
            begun += agent[begun] != row
        return np.where((agent[begun] == row) & (nearest | (tick < stop[begun])), group[begun], -1)

    def latest(self) -> Any:
        """Each agent's group at the last event."""
        ended = replace(self, ticks=np.array([self.ticks.max(initial=0)]))
        codes = ended.at(slice(None), 0, nearest=True)
        return pd.Series(self.groups).reindex(codes).array

    def table(self, agents: Index, events: Index, term: Any = None) -> pd.DataFrame:
        """The spells of these agents within these events: agent, group, first and last."""
        order = np.argsort(self.ticks, kind="stable")
        first, stop = self.ticks[order].searchsorted([self.start, self.stop])
        row = pd.Index(self.rows).get_indexer(pd.Index(self.agent))
        kept = np.flatnonzero((first < stop) & (row >= 0))
        kept = kept[np.argsort(row[kept], kind="stable")]
        first, last = order[first[kept]], order[stop[kept] - 1]
        table = pd.DataFrame({"agent": agents[row[kept]], "group": self.groups[self.group[kept]]})
        table = table.assign(first=events[first], last=events[last])
        return table if term is None else table.assign(term=np.asarray(term)[first])


def event_ticks(events: Index, times: Series | None) -> Array:
    """Each event's place in time."""
    if times is None and events.dtype.kind != "M":
        return np.arange(len(events))
    return np.argsort(time_order(events.to_series() if times is None else times.ffill().bfill()))


def agent_groups(data: Bipartite, given: Any, placed: bool = False) -> Spells:
    """Which group each agent was in at each event.

    `given` is an attribute's name, a label for each agent, or a table of spells; with `placed`,
    it must be such a table.
    """
    rows, ticks = np.arange(data.shape[0]), event_ticks(data.events, data.times)
    if isinstance(given, str):
        name = find_column(data.agent_attributes, given)
        if name in data.histories:
            return data.histories[name]
        given = data.agent_attributes[name]
    elif placed or is_spell_table(given):
        order = np.argsort(ticks)
        times = None if data.times is None else data.times.iloc[order]
        (agent, group, start, stop), groups, _ = read_spells(
            given, data.agents, data.events[order], times
        )
        return Spells(agent, group, start, stop, groups, rows, ticks)
    elif isinstance(given, pd.Series | pd.DataFrame | dict):
        given = align(given, data.agents, "agent").iloc[:, -1]
    if len(given) != len(rows):
        raise ValueError(f"There are {len(given):,} labels of groups for {len(rows):,} agents.")
    codes, groups = group_codes(pd.Series(given))
    start = np.zeros_like(agent := rows[codes >= 0])
    return Spells(agent, codes[agent], start, start + len(ticks), groups, rows, ticks)


def matrix_spells(group: Array, data: Bipartite, groups: Index, term: Any = None) -> pd.DataFrame:
    """The spells in an agents x events matrix of group codes; `term` has a value for each event."""
    cells, ticks = np.indices(group.shape).reshape(2, -1), np.arange(data.shape[1])
    spells = Spells.observed(cells, group.ravel(), groups, data.shape[0], ticks, term=term)
    return spells.table(data.agents, data.events, term)
