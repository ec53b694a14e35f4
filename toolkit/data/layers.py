"""The agents and the events of a long table: their order, times and attributes."""

from typing import Any

import numpy as np
import pandas as pd

from bilink._checks import listing
from bilink._options import Refusal, Use
from bilink.data.attributes import align, merged, undescribed
from bilink.data.dates import to_times
from bilink.data.labels import (
    Array,
    Columns,
    Series,
    checked,
    find_column,
    group_codes,
    identify,
    is_sorted,
    name_rows,
    natural_key,
    pair_codes,
)
from bilink.data.spells import Spells


class Layer:
    """The agents or the events of a table: each row's code, the labels and their attributes."""

    def __init__(self, frame: pd.DataFrame, columns: Columns, *way_out: str | Use) -> None:
        self.codes, self.labels, self.attributes = identify(frame, columns, *way_out)
        self.histories: dict[Any, Spells] = {}
        self.notes: list[str] = []

    def reorder(self, order: Array) -> None:
        self.codes = np.argsort(order).astype(np.int32)[self.codes]
        self.labels, self.attributes = self.labels[order], self.attributes.iloc[order]

    def describe(
        self, frame: pd.DataFrame, sources: Any, layer: str, other: Array, ticks: Any = None
    ) -> None:
        """Add attributes from tables, or from columns, taking the value at the last of `other`.

        With `ticks`, the events' places in time, a column that changes keeps its history.
        """
        for source in as_sources(sources):
            if isinstance(source, str | int):
                source = self._latest(frame[find_column(frame, source)], other, ticks)
            else:
                source = align(source, self.labels, layer)
                self.notes += undescribed(source, layer)
            self.attributes = merged(self.attributes, source)

    def _latest(self, column: Series, other: Array, ticks: Array | None) -> pd.DataFrame:
        (codes, values), latest = checked(column), np.full(len(self.labels), -1)
        ranked = pair_codes(other if ticks is None else ticks[other], codes, len(values))
        np.maximum.at(latest, self.codes, np.where(codes < 0, -1, ranked))
        chosen = np.where(latest < 0, -1, latest % max(len(values), 1))
        found = pd.Series(values).reindex(chosen).array
        if ticks is not None and ((chosen[self.codes] != codes) & (codes >= 0)).any():
            history = Spells.observed((self.codes, other), *group_codes(column), len(latest), ticks)
            self.histories[column.name], found = history, history.latest()
        return pd.DataFrame({column.name: found}, self.labels)


def as_sources(sources: Any) -> list[Any]:
    """The tables, and names of columns, that attributes are to come from."""
    return list(sources) if isinstance(sources, list | tuple) else [sources] * (sources is not None)


def _event_times(frame: pd.DataFrame, events: Layer, time: Any) -> Series:
    """The earliest time of each event, which must not span several days."""
    name = find_column(frame, time)
    spans = to_times(frame[name]).groupby(events.codes).agg(["min", "max"])
    first, last = spans["min"], spans["max"]
    if first.dtype.kind == "M":
        first, last = first.dt.normalize(), last.dt.normalize()
    if (first < last).any():
        raise Refusal(
            f"The events {listing(events.labels[first < last], 5)} each have several values of "
            f"{name!r}. To tell them apart, give ", Use("duplicates", "split"), "; to keep one "
            "period, ", Use("where"), ".",
        )  # fmt: skip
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
    order = np.argsort(list(map(natural_key, events.labels)), kind="stable")
    steps = np.diff(np.argsort(order)[codes])[agents.codes[1:] == agents.codes[:-1]]
    return order if len(steps) >= len(codes) / 2 and (steps >= 0).all() else in_turn


def _has_own_order(labels: Series) -> bool:
    if labels.dtype.kind in "iufM":
        return True
    return bool(labels.astype(str).str.match(r"\d{4}-\d\d-\d\d").all())


def ordered_layers(
    frame: pd.DataFrame, agent: Columns, event: Columns, time: Any, *way_out: str | Use
) -> tuple[Layer, Layer, "Series | None"]:
    """A table's agents, its events in order, and their times."""
    agents, events = Layer(frame, agent, *way_out), Layer(frame, event, *way_out)
    times = None if time is None else _event_times(frame, events, time)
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
