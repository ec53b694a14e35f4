"""Which agents or events a selection or a split stands for."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from bilink._checks import listing
from bilink._options import Refusal, Use
from bilink.data.attributes import merged
from bilink.data.dates import PERIODS, is_period, periods, to_times
from bilink.data.filters import Condition, Where, conditions, filter_rows
from bilink.data.labels import (
    Array,
    Series,
    as_list,
    factorize,
    locate,
    matching_columns,
    positions,
)

if TYPE_CHECKING:
    from bilink.data.bipartite import Bipartite


def chosen_positions(
    choice: Any, attributes: pd.DataFrame, times: "Series | None", layer: str
) -> Array | None:
    """The sorted positions that labels, a slice of labels, a mask or a filter pick."""
    labels = attributes.index
    if choice is None:
        return None
    if isinstance(choice, slice):
        return np.arange(len(labels))[labels.slice_indexer(choice.start, choice.stop, choice.step)]
    compares = isinstance(choice, str) and choice not in labels and set(choice) & set("=<>[")
    if compares or isinstance(choice, Mapping | Condition):
        table = attributes if times is None else merged(times.to_frame("time"), attributes)
        table = merged(labels.to_frame(name=labels.name or layer), table)
        return filter_rows(table.reset_index(drop=True), choice).index.to_numpy()
    wanted = pd.Index(as_list(choice), tupleize_cols=False)
    if wanted.dtype == bool:
        if isinstance(choice, pd.Series) and labels.isin(choice.index).all():
            wanted = pd.Index(choice.reindex(labels))
        if len(wanted) != len(labels):
            raise ValueError(f"The mask has {len(wanted):,} values for {len(labels):,} {layer}s.")
        return np.flatnonzero(wanted)
    if isinstance(choice, range) and (known := locate(labels, wanted) >= 0).any():
        wanted = wanted[known]  # numbering may have gaps
    return np.unique(positions(labels, wanted, f"{layer}s"))


def filter_layers(data: "Bipartite", where: Where) -> "Bipartite":
    """Apply each condition to the layer that has its column; the period settles the party."""
    if callable(where):
        raise TypeError('Here where= takes conditions such as "party = A", not a function.')
    of_agents = [data.agents.name or "agent", *data.agent_attributes]
    on_agents = [c for c in conditions(where) if matching_columns(of_agents, c.column)]
    for condition in [c for c in conditions(where) if c not in on_agents] + on_agents:
        data = data.select(condition) if condition in on_agents else data.select(events=condition)
    return data


def _dates(events: pd.DataFrame, times: "Series | None", period: str) -> Series:
    if times is not None:
        return times
    for name in "date", "time", "year":
        if found := matching_columns(events.columns, name):
            return to_times(events[found[0]])
    if events.index.dtype.kind == "M" or str(events.index.name).casefold() in ("date", "day"):
        return to_times(events.index)
    raise Refusal(
        f"Splitting by {period} needs the events' dates: read the data with ", Use("time"), ", or ",
        Use("time", events.index.name or "event"), " if the events' labels are dates.",
    )  # fmt: skip


def split_positions(
    by: Any, agents: pd.DataFrame, events: pd.DataFrame, times: "Series | None"
) -> tuple[str, dict[Any, Array]]:
    """The layer to split, and the positions of each part; blanks make a last part, None."""
    if pd.api.types.is_list_like(by):
        raise TypeError("by must name one attribute or period; add others with with_attributes.")
    of_events, of_agents = (matching_columns(table.columns, by) for table in (events, agents))
    if of_events and of_agents:
        raise ValueError(f"Both agents and events have the attribute {by!r}: rename one.")
    if of_events or of_agents:
        values = events[of_events[0]] if of_events else agents[of_agents[0]]
    elif is_period(by):
        values = periods(_dates(events, times, by), by)
    else:
        choices = listing([*PERIODS, *events, *agents], 40)
        raise Refusal(
            f"Cannot split by {by!r}. The periods and attributes are {choices}. Read a further "
            "column with ", Use("agent_attributes"), " or ", Use("event_attributes"), ".",
        )  # fmt: skip
    codes, found = factorize(values)
    places = pd.Series(codes).groupby(codes).indices
    keys = [*found.tolist(), None]
    in_order = found.dtype.kind in "iufM" or not (of_events or of_agents)
    order = [*(found.argsort() if in_order else range(len(found))), -1]
    parts = {keys[code]: np.asarray(places[code]) for code in order if code in places}
    return "agents" if of_agents else "events", parts
