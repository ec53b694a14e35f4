"""Spells from a table that gives the party at each vote."""

from typing import Any

import numpy as np
import pandas as pd

from bilink.data.dates import DATE_OPTIONS, respelt
from bilink.data.filters import Where, filter_rows
from bilink.data.labels import Columns, as_frame, as_list, find_column, group_codes, pair_codes
from bilink.data.layers import name_cell, ordered_layers
from bilink.data.settings import settings, takes
from bilink.data.spells import Spells, event_ticks


@takes(DATE_OPTIONS)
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
    **options: Any,
) -> pd.DataFrame:
    """Spells from a table that gives the party at each vote.

    Parameters
    ----------
    frame, agent, event, time, where
        As for `Bipartite.from_table`.
    group : str
        The column of groups. A spell ends where it changes, or is blank or "-".
    term : str, optional
        A column across whose values no spell runs.
    max_gap : int, optional
        More missed events than this, in a row, end a spell.
    **options

    Returns
    -------
    DataFrame
        agent, group, first and last; the last two are event labels, both included.

    Examples
    --------
    >>> votes = pd.DataFrame({"who": "Ann", "vote": [1, 2, 3], "party": list("AAB")})
    >>> affiliations(votes, agent="who", event="vote", group="party").values.tolist()
    [['Ann', 'A', 1, 2], ['Ann', 'B', 3, 3]]
    """
    if not max_gap >= 0:
        raise ValueError(f"max_gap must be a number of events, 0 or more; got {max_gap!r}.")
    how, ids = settings(DATE_OPTIONS, options), as_list(agent) + as_list(event)
    frame = filter_rows(respelt(as_frame(frame), how, ids, time), where)
    agents, events, times = ordered_layers(frame, agent, event, time)
    codes, groups = group_codes(frame[find_column(frame, group)])
    cells = pd.Series(pair_codes(agents.codes, events.codes, len(events.labels)))
    if cells.duplicated().any() and (clash := pd.Series(codes).groupby(cells).nunique() > 1).any():
        cell = name_cell(frame, agents, events, clash.index[clash][0])
        raise ValueError(f"There are different groups for {cell}. Keep one row for each.")
    terms = None if term is None else frame[find_column(frame, term)].groupby(events.codes).first()
    ends, ticks = (agents.codes, events.codes), event_ticks(events.labels, times)
    spells = Spells.observed(ends, codes, groups, len(agents.labels), ticks, max_gap, terms)
    return spells.table(agents.labels, events.labels, terms)
