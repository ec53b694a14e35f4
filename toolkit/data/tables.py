"""From a long table, a row per link, to the parts of a Bipartite."""

import re
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from bilink._checks import check_choice, listing
from bilink.data.attributes import align, merged
from bilink.data.cells import code_types, to_weights
from bilink.data.dates import to_times
from bilink.data.filters import Where, conditions, filter_rows
from bilink.data.labels import (
    Array,
    Columns,
    Series,
    as_list,
    factorize,
    find_column,
    find_columns,
    first_rows,
    identify,
    is_sorted,
    matching_columns,
    name_rows,
    pair_codes,
    word_key,
)

DUPLICATES = ("error", "sum", "drop", "split")


class Layer:
    """The agents or the events of a table: each row's code, the labels and their attributes."""

    def __init__(self, frame: pd.DataFrame, columns: Columns) -> None:
        self.codes, self.labels, self.attributes = identify(frame, columns)

    def reorder(self, order: Array) -> None:
        self.codes = np.argsort(order).astype(np.int32)[self.codes]
        self.labels, self.attributes = self.labels[order], self.attributes.iloc[order]

    def describe(self, frame: pd.DataFrame, source: Any, layer: str, rank: Array) -> None:
        """Add attributes from a table, or from columns, taking the value of the highest rank."""
        if source is None:
            return
        if not _names_columns(source):
            self.attributes = merged(self.attributes, align(source, self.labels, layer))
            return
        for name in find_columns(frame, source):
            codes, values = factorize(frame[name])
            latest = np.full(len(self.labels), -1)
            np.maximum.at(
                latest, self.codes, np.where(codes < 0, -1, pair_codes(rank, codes, len(values)))
            )
            chosen = np.where(latest < 0, -1, latest % max(len(values), 1))
            column = pd.Series(values).reindex(chosen).set_axis(self.labels)
            self.attributes = merged(self.attributes, column.to_frame(name))


def _names_columns(source: Any) -> bool:
    return isinstance(source, str | list | tuple)


def _borrow(frame: pd.DataFrame, names: list[Any], ids: Columns, table: Any, layer: str) -> Any:
    """Bring in those of the named columns that only an attribute table has."""
    lacking = [name for name in names if not matching_columns(frame.columns, name)]
    if not lacking or table is None or _names_columns(table):
        return frame
    codes, labels, _ = identify(frame, ids)
    attributes = align(table, labels, layer)
    frame = frame.copy(deep=False)
    for name in lacking:
        for column in matching_columns(attributes.columns, name):
            frame[column] = pd.Categorical(attributes[column])[codes]
    return frame


def _event_times(frame: pd.DataFrame, events: Layer, time: Any, dayfirst: bool | None) -> Series:
    """The earliest time of each event, which must not span several days."""
    name = find_column(frame, time)
    spans = to_times(frame[name], dayfirst).groupby(events.codes).agg(["min", "max"])
    first, last = spans["min"], spans["max"]
    if first.dtype.kind == "M":
        first, last = first.dt.normalize(), last.dt.normalize()
    if (first < last).any():
        raise ValueError(
            f"The events {listing(events.labels[first < last], 5)} each have several values of "
            f"{name!r}. To tell them apart, pass event={[events.labels.name, name]} or "
            'duplicates="split"; to keep one period, use where=.'
        )
    return spans["min"].set_axis(events.labels).rename(name)


def _event_order(agents: Layer, events: Layer, times: "Series | None") -> Array:
    """The table's own order of events or, where its rows give none, that of times or numbers."""
    codes, in_turn = events.codes, np.arange(len(events.labels))
    if is_sorted(codes):
        return in_turn
    if times is None and np.array_equal(codes[: len(in_turn)], in_turn):
        return in_turn
    parts = events.attributes if events.attributes.shape[1] else events.labels.to_frame()
    keys = [parts[name] for name in parts]
    if times is not None or all(map(_has_own_order, keys)):
        keys = [key for key in (times, *keys) if key is not None and _has_own_order(key)]
        return np.lexsort([in_turn, *(key.rank(na_option="bottom") for key in reversed(keys))])
    # Labels such as v9 and v10 are sorted by their numbers if every agent's rows run that way.
    padded = [re.sub(r"\d+", lambda n: n[0].zfill(20), str(label)) for label in events.labels]
    order = np.argsort(padded, kind="stable")
    steps = np.diff(np.argsort(order)[codes])[agents.codes[1:] == agents.codes[:-1]]
    return order if len(steps) >= len(codes) / 2 and (steps >= 0).all() else in_turn


def _has_own_order(labels: Series) -> bool:
    if labels.dtype.kind in "iufM":
        return True
    return bool(labels.astype(str).str.match(r"\d{4}-\d\d-\d\d").all())


def ordered_layers(
    frame: pd.DataFrame, agent: Columns, event: Columns, time: Any, dayfirst: bool | None
) -> tuple[Layer, Layer, "Series | None"]:
    """A table's agents, its events in order, and their times."""
    agents, events = Layer(frame, agent), Layer(frame, event)
    times = None if time is None else _event_times(frame, events, time, dayfirst)
    order = _event_order(agents, events, times)
    if (np.diff(order) < 0).any():
        events.reorder(order)
    return agents, events, None if times is None else times.iloc[order]


def name_cell(frame: pd.DataFrame, agents: Layer, events: Layer, cell: int) -> str:
    """Name a cell and its rows for a message."""
    agent, event = divmod(cell, len(events.labels))
    rows = name_rows(frame, (agents.codes == agent) & (events.codes == event))
    who, what = listing([agents.labels[agent]]), listing([events.labels[event]])
    return f"agent {who} and event {what} ({rows})"


def _assemble(
    frame: pd.DataFrame, agents: Layer, events: Layer, values: Array, kind: str, duplicates: str
) -> sparse.csr_array:
    shape = len(agents.labels), len(events.labels)
    if is_sorted(events.codes):  # the rows are the matrix's columns already
        starts = np.append(first_rows(events.codes), len(values)).astype(np.int32)
        columns = sparse.csc_array((values, agents.codes, starts), shape)
    else:
        links = sparse.coo_array((values, (agents.codes, events.codes)), shape)
        links.has_canonical_format = True  # spares a sort: turning columns into rows sorts them
        columns = links.tocsc()
    matrix = columns.tocsr()
    matrix.sum_duplicates()
    if matrix.nnz == len(values) or kind == "binary" or (kind, duplicates) == ("weighted", "sum"):
        return matrix
    rows = pd.DataFrame({"cell": pair_codes(agents.codes, events.codes, shape[1]), "value": values})
    if kind == "typed" or duplicates == "drop":
        rows = rows.drop_duplicates()
    shared = rows["cell"][rows["cell"].duplicated()].unique()
    if not len(shared):
        return sparse.csr_array((rows["value"], divmod(rows["cell"].to_numpy(), shape[1])), shape)
    first = name_cell(frame, agents, events, int(shared[0]))
    others = f", and for {len(shared) - 1:,} more" * (len(shared) > 1)
    if kind == "typed":
        raise ValueError(
            f"There are different types for {first}{others}. Keep one row for each or, if event "
            "ids restart each session, name several columns as the event."
        )
    raise ValueError(
        f'There are several weights for {first}{others}. Pass duplicates="sum" to add them up, '
        '"drop" to drop exact repeats, or "split" with time= to keep periods apart; or choose '
        "rows with where=."
    )


def table_parts(
    frame: pd.DataFrame,
    *,
    agent: Columns,
    event: Columns,
    type: Any,
    weight: Any,
    absent: Any,
    duplicates: str,
    negative: str,
    time: Any = None,
    where: Where = None,
    agent_attributes: Any = None,
    event_attributes: Any = None,
    dayfirst: bool | None = None,
) -> dict[str, Any]:
    """The constructor's arguments for `Bipartite.from_table`."""
    check_choice("duplicates", duplicates, DUPLICATES)
    if type is not None and weight is not None:
        raise ValueError("Links have either types or weights: pass type= or weight=, not both.")
    if type is None and weight is None and as_list(absent):
        raise ValueError("absent= lists values of the type column: name that column with type=.")
    if duplicates == "split" and time is None:
        raise ValueError('duplicates="split" keeps periods apart: name their column with time=.')
    if isinstance(frame, pd.DataFrame):
        levels = [name for name in frame.index.names if name not in (None, "row", *frame.columns)]
        frame = frame.reset_index(levels) if levels else frame
    if set(find_columns(frame, agent)) == set(find_columns(frame, event)):
        raise ValueError("agent= and event= must name different columns.")
    if frame.empty:
        raise ValueError("The table has no rows.")
    needed = [*as_list(time), *(condition.column for condition in conditions(where))]
    frame = _borrow(frame, needed, event, event_attributes, "event")
    frame = _borrow(frame, needed, agent, agent_attributes, "agent")
    whole, frame = frame, filter_rows(frame, where, dayfirst)

    if duplicates == "split":
        event = list(dict.fromkeys([*find_columns(frame, event), find_column(frame, time)]))
    agents, events, times = ordered_layers(frame, agent, event, time, dayfirst)
    agents.describe(frame, agent_attributes, "agent", events.codes)
    events.describe(frame, event_attributes, "event", agents.codes)

    types: tuple[Any, ...] = ()
    if type is not None:
        kind, name = "typed", find_column(frame, type)
        codes, found = factorize(frame[name])
        values_found = found.tolist()
        if frame is not whole and as_list(absent):  # a label may occur in filtered rows only
            named, everything = set(map(word_key, as_list(absent))), factorize(whole[name])[1]
            values_found += [value for value in everything if word_key(value) in named]
        lookup, types = code_types(values_found, absent)
        values = lookup.take(codes)
    elif weight is not None:
        kind, cells = "weighted", frame[find_column(frame, weight)]
        values = to_weights(cells, absent, negative, lambda bad: name_rows(frame, bad))
    else:
        kind, values = "binary", np.ones(len(frame), dtype=bool)
    return {
        "matrix": _assemble(frame, agents, events, values, kind, duplicates),
        "agents": agents.labels,
        "events": events.labels,
        "kind": kind,
        "types": types,
        "agent_attributes": agents.attributes,
        "event_attributes": events.attributes,
        "times": times,
    }
