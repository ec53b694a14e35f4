"""Data in time order, cut into windows at a cost that does not grow with the data's length."""

from collections.abc import Mapping
from numbers import Integral
from typing import Any

import numpy as np
import pandas as pd

from bilink._checks import listing
from bilink.data import Bipartite
from bilink.data.dates import to_times
from bilink.data.labels import Array, Series, locate
from bilink.projection.family import Family
from bilink.projection.tiles import Floats, Tile


def check_count(name: str, value: object, least: int = 1) -> None:
    """Refuse anything but a whole number of events."""
    if isinstance(value, bool) or not isinstance(value, Integral) or int(value) < least:
        raise ValueError(f"{name} must be a whole number of events from {least} up; got {value!r}.")


def mark_simulated(frame: pd.DataFrame, simulated: bool) -> pd.DataFrame:
    if simulated:
        frame.attrs["simulated"] = True
    return frame


class Timeline:
    """The events in the data's order, or in that of their dates if those ever run backwards."""

    def __init__(self, data: Bipartite) -> None:
        if not isinstance(data, Bipartite):
            raise TypeError(
                f"data must be a Bipartite, not {type(data).__name__}. Make one with bilink.read; "
                "for a data set that comes with spells, pass its .data."
            )
        times = _event_times(data)
        if times is not None:
            # Clocks within a day are often wrong where the order of the records is right.
            days = times.dt.normalize() if times.dtype.kind == "M" else times
            if not days.dropna().is_monotonic_increasing:
                order = _sorted_by_time(data, times, days)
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

    def window(self, start: int, stop: int, agents: Array) -> Bipartite:
        """The events from position `start` up to `stop`, for the agents at these positions."""
        return Bipartite(
            self.by_event[:, start:stop].tocsr()[agents],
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
            data = self.window(start, stop, np.flatnonzero(active))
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

    def edges(self, bounds: Series, side: str, by: str | None = None) -> Array:
        """How many events precede each bound ("left"), or go up to and include it ("right").

        Bounds are event labels or dates, as `by` says or else as they look. A bound need not be
        among the events, provided that it can be ranked against them.
        """
        events = self.data.events
        found = locate(events, bounds)
        if by != "date" and (found >= 0).all():
            return found + (side == "right")
        try:
            values = to_times(bounds)
        except ValueError as error:
            raise ValueError(
                f"{listing(bounds[found < 0].unique(), 3)} cannot be read as events of these data "
                f"({listing(events, 3)}), nor as dates. {error}"
            ) from None
        scale: Any
        if values.dtype.kind == "M" or by == "date":
            scale = self.clock()
            if (values.dtype.kind == "M") != (scale.dtype.kind == "M"):
                raise ValueError(
                    f"{listing(bounds.unique(), 3)} cannot be compared with the events' times "
                    f"({listing(scale.unique(), 2)}). Write both as year-month-day."
                )
            if values.dtype.kind == "M" and (values == values.dt.normalize()).all():
                scale = scale.dt.normalize()  # a bare date stands for the whole day
        elif events.dtype.kind in "iuf" and events.is_monotonic_increasing:
            scale = events
        else:
            raise ValueError(
                f"The data have no events {listing(bounds[found < 0].unique(), 3)}. Name events "
                "that they have, or give dates."
            )
        return np.asarray(scale.to_numpy().searchsorted(values.to_numpy(), side))


def _event_times(data: Bipartite) -> "Series | None":
    times = data.times
    if times is None and data.events.dtype.kind == "M":
        times = to_times(data.events.to_series())
    return None if times is None or times.isna().all() else times


def _sorted_by_time(data: Bipartite, times: Series, days: Series) -> Array:
    places = np.arange(len(times))
    if days.dropna().is_monotonic_decreasing:
        return places[::-1]
    if times.hasnans:
        raise ValueError(
            f"The events are not in time order, and {listing(data.events[times.isna()], 5)} have "
            "no date to sort them by. Date them, or leave them out with data.select."
        )
    numbered = data.events.dtype.kind in "iuf"
    return np.lexsort((data.events.to_numpy() if numbered else places, times.to_numpy()))
