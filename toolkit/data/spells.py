"""Who belonged to which group, from when to when."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from bilink._checks import listing
from bilink.data.bipartite import Bipartite
from bilink.data.dates import time_order
from bilink.data.filters import Where, filter_rows
from bilink.data.labels import Array, Columns, Index, factorize, find_column, pair_codes, word_key
from bilink.data.tables import name_cell, ordered_layers

NO_GROUP = "-"


class Votes(NamedTuple):
    """Ballots, and the spells (agent, group, first, last) that members spent in each party."""

    data: Bipartite
    spells: pd.DataFrame

    def __repr__(self) -> str:
        groups = self.spells["group"].unique()
        return f"Votes\ndata: {self.data}\nspells: {len(self.spells):,} in {listing(groups, 8)}"


def spell_table(
    agent: Array,
    event: Array,
    group: Array,
    labels: tuple[Index, Index, Index],
    period: Any = None,
    max_gap: float = np.inf,
) -> pd.DataFrame:
    """Runs of one group, from codes sorted by agent and then event; group -1 is none.

    `period`, a named Series with a value for each event, also ends runs.
    """
    agents, events, groups = labels
    starts = (np.diff(agent, prepend=-1) != 0) | (np.diff(group, prepend=-2) != 0)
    starts |= np.diff(event, prepend=0) > max_gap + 1
    if period is not None:
        starts |= np.diff(pd.factorize(period)[0][event], prepend=-2) != 0
    first = np.flatnonzero(starts)
    last = np.append(first[1:], len(agent))[: len(first)] - 1
    first, last = first[group[first] >= 0], last[group[first] >= 0]
    spells = pd.DataFrame(
        {
            "agent": agents[agent[first]],
            "group": groups[group[first]],
            "first": events[event[first]],
            "last": events[event[last]],
        }
    )
    return spells if period is None else spells.assign(term=period.to_numpy()[event[first]])


def matrix_spells(group: Array, data: Bipartite, groups: Index, period: Any = None) -> pd.DataFrame:
    """The spells in an agents x events matrix of group codes."""
    agent, event = np.indices(group.shape).reshape(2, -1)
    return spell_table(agent, event, group.ravel(), (data.agents, data.events, groups), period)


def affiliations(
    frame: pd.DataFrame,
    agent: Columns,
    event: Columns,
    group: Any,
    *,
    time: Any = None,
    term: Any = None,
    max_gap: float = np.inf,
    where: Where = None,
    dayfirst: bool | None = None,
) -> pd.DataFrame:
    """Spells (agent, group, first, last) from a table that gives the party at each vote.

    `first` and `last` are event labels, both included, in the order of `time` or else as the
    readers order events. A spell ends where the group changes or is blank (or "-"), so someone
    who leaves and returns has a spell for each stay; missed votes end one only if there are more
    than `max_gap` in a row. `term` names a column of terms, across which no spell runs.

    >>> votes = pd.DataFrame({"who": "Ann", "vote": [1, 2, 3, 4], "party": list("AABA")})
    >>> affiliations(votes, agent="who", event="vote", group="party")
      agent group  first  last
    0   Ann     A      1     2
    1   Ann     B      3     3
    2   Ann     A      4     4
    """
    if not max_gap >= 0:
        raise ValueError(f"max_gap must be a number of events, 0 or more; got {max_gap!r}.")
    name = find_column(frame, group)
    frame = filter_rows(frame, where, dayfirst)
    agents, events, times = ordered_layers(frame, agent, event, time, dayfirst)
    if times is not None or events.labels.dtype.kind == "M":
        events.reorder(time_order(events.labels.to_series() if times is None else times))
    codes, found = factorize(frame[name])
    # Each group goes by its first spelling, so that a change of letter case is no switch.
    keys = [word_key(label) for label in found]
    spelling = {key: code for code, key in reversed(list(enumerate(keys)))} | {NO_GROUP: -1}
    codes = np.array([*(spelling[key] for key in keys), -1])[codes]

    cells = pair_codes(agents.codes, events.codes, len(events.labels))
    order = np.argsort(cells, kind="stable")
    cells, codes = cells[order], codes[order]
    if (clash := (np.diff(cells) == 0) & (np.diff(codes) != 0)).any():
        cell = name_cell(frame, agents, events, cells[clash.argmax()])
        raise ValueError(f"There are different groups for {cell}. Keep one row for each.")
    terms = None
    if term is not None:
        terms = frame[find_column(frame, term)].groupby(events.codes).first()
    labels = agents.labels, events.labels, found
    return spell_table(agents.codes[order], events.codes[order], codes, labels, terms, max_gap)
