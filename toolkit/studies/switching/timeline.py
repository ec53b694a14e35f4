"""Data in time order, cut into windows at a cost that does not grow with the data's length."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy import sparse

from bilink._checks import listing
from bilink.data.bipartite import Bipartite, check_data
from bilink.data.dates import time_order, to_times
from bilink.data.labels import Array, Series, locate
from bilink.projection.family import Family
from bilink.projection.tiles import Floats, Tile


class Places(NamedTuple):
    """How many events come `before` each bound and `through` to its end, and the bounds' order."""

    before: Array
    through: Array
    rank: Array


class Timeline:
    """The events in the data's order, or in that of their dates if those ever run backwards."""

    def __init__(self, data: Bipartite) -> None:
        check_data(data)
        times = _event_times(data)
        if times is not None:
            order = time_order(times)
            if (np.diff(order) < 0).any():
                data, times = data.take(events=order), times.iloc[order]
        self.data, self.times = data, times
        self.n_events = data.shape[1]
        self.by_event = data.matrix.tocsc()
        self._agent_attributes, self._event_attributes = (
            data.agent_attributes,
            data.event_attributes,
        )

    def links_per_agent(self, start: int, stop: int) -> Array:
        starts = self.by_event.indptr
        linked = self.by_event.indices[starts[start] : starts[stop]]
        return np.bincount(linked, minlength=self.data.shape[0])

    def cells(self, start: int, stop: int, agents: Array) -> sparse.csr_array:
        return self.by_event[:, start:stop].tocsr()[agents]

    def bare(self, cells: Any) -> Bipartite:
        """Cells as data to test, without the cost of labels and attributes."""
        agents, events = map(pd.RangeIndex, cells.shape)
        return Bipartite(cells, agents, events, self.data.kind, self.data.types)

    def window(self, start: int, stop: int, agents: Array) -> Bipartite:
        """The events from position `start` up to `stop`, for the agents at these positions."""
        return Bipartite(
            self.cells(start, stop, agents),
            self.data.agents[agents],
            self.data.events[start:stop],
            self.data.kind,
            self.data.types,
            agent_attributes=self._agent_attributes.iloc[agents],
            event_attributes=self._event_attributes.iloc[start:stop],
            times=None if self.times is None else self.times.iloc[start:stop],
            simulated=self.data.simulated,
        )

    def agreement(
        self, start: int, stop: int, pairs: Array, null: str, options: Mapping[str, Any]
    ) -> Floats:
        """The log10 p of a positive link in a window, for the pairs of agents in two rows.

        The null is fitted to everyone who takes part, but only these pairs are tested.
        """
        active = self.links_per_agent(start, stop) > 0
        tested = active[pairs].all(axis=0)
        log10_p = np.zeros(pairs.shape[1])
        if tested.any():
            data = self.bare(self.cells(start, stop, np.flatnonzero(active)))
            test = Family.of(data, null, None, False, options).build(1, False)[1]
            first, second = (np.cumsum(active) - 1)[pairs[:, tested]]
            tile = Tile.listing(np.minimum(first, second), np.maximum(first, second), data.shape[0])
            log10_p[tested] = test.tails(tile, test.count(tile), 0.0)[1]
        return log10_p

    def describe_events(self, positions: Array) -> dict[str, Any]:
        """The columns `event` and, where known, `time`."""
        columns = {"event": self.data.events[positions]}
        return columns if self.times is None else columns | {"time": self.times.array[positions]}

    def check_fits(self, name: str, length: int) -> None:
        if length > self.n_events:
            raise ValueError(
                f"The {name} ({length:,} events) is longer than the data ({self.n_events:,}): "
                "shorten it."
            )

    def clock(self) -> Series:
        """The times, made to never fall, so that they can be searched."""
        if self.times is None:
            raise ValueError(
                "Dates cannot be placed, since the events have none. Read the data with time=, or "
                "count in events."
            )
        return self.times.ffill().bfill().cummax()

    def place(self, bounds: Series, by: str | None = None) -> Places:
        """Place event labels or dates, taken as `by` says or else as they look.

        A bound need not be among the events, provided that it can be ranked against them.
        """
        events = self.data.events
        found = locate(events, bounds)
        if not len(bounds) or (by != "date" and (found >= 0).all()):
            return Places(found, found + 1, found)
        lost = listing(bounds[found < 0].unique(), 3)
        try:
            values = to_times(bounds)
        except ValueError as error:
            raise ValueError(
                f"{lost} cannot be read as events of these data ({listing(events, 3)}), nor as "
                f"dates. {error}"
            ) from None
        dated = values.dtype.kind == "M"
        if dated or by == "date":
            scale = self.clock().to_numpy()
            if dated != (scale.dtype.kind == "M"):
                raise ValueError(
                    f"{listing(bounds.unique(), 3)} cannot be compared with the events' times "
                    f"({listing(self.clock().unique(), 2)}). Write both as year-month-day."
                )
        elif events.dtype.kind in "iuf" and events.is_monotonic_increasing:
            scale = events.to_numpy()
        else:
            raise ValueError(f"The data have no events {lost}. Name theirs, or give dates.")
        if values.hasnans:
            raise ValueError(f"{listing(bounds[values.isna()].unique(), 3)} is no event or date.")
        points = values.to_numpy()
        through = scale.searchsorted(points, "right")
        if dated:  # a bare date stands for the whole day
            days = points.astype("datetime64[D]")
            through = np.where(points == days, scale.searchsorted(days + 1), through)
        return Places(
            scale.searchsorted(points), through, np.unique(points, return_inverse=True)[1]
        )


def _event_times(data: Bipartite) -> "Series | None":
    times = data.times
    if times is None and data.events.dtype.kind == "M":
        times = to_times(data.events.to_series())
    return None if times is None or times.isna().all() else times
