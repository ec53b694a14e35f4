"""Spells from a table that gives the party at each vote."""

from typing import Any

import numpy as np
import pandas as pd

from bilink.data.dates import respelt
from bilink.data.filters import Where, filter_rows
from bilink.data.labels import Columns, as_frame, as_list, find_column, group_codes, pair_codes
from bilink.data.spells import Spells, event_ticks
from bilink.data.tables import name_cell, ordered_layers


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
    """Spells from a table that gives the party at each vote.

    Parameters
    ----------
    frame, agent, event, time, where, dayfirst
        As for `Bipartite.from_table`.
    group : str
        The column of groups. A spell ends where it changes, or is blank or "-".
    term : str, optional
        A column across whose values no spell runs.
    max_gap : int, optional
        More missed events than this, in a row, end a spell.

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
    frame = respelt(as_frame(frame), dayfirst, ids=as_list(agent) + as_list(event), time=time)
    frame = filter_rows(frame, where)
    agents, events, times = ordered_layers(frame, agent, event, time)
    codes, groups = group_codes(frame[find_column(frame, group)])
    cells = pd.DataFrame(
        {"cell": pair_codes(agents.codes, events.codes, len(events.labels)), "group": codes}
    )
    if len(clash := cells.drop_duplicates()["cell"].loc[lambda cell: cell.duplicated()]):
        cell = name_cell(frame, agents, events, clash.iloc[0])
        raise ValueError(f"There are different groups for {cell}. Keep one row for each.")
    terms = None if term is None else frame[find_column(frame, term)].groupby(events.codes).first()
    ticks, of_term = (
        event_ticks(events.labels, times),
        None if terms is None else pd.factorize(terms)[0],
    )
    spells = Spells.observed(
        agents.codes, events.codes, codes, groups, len(agents.labels), ticks, max_gap, of_term
    )
    table = spells.table(agents.labels, events.labels)
    return (
        table
        if terms is None
        else table.assign(term=terms.to_numpy()[np.argsort(ticks)[spells.start]])
    )
