"""Data in time order, cut into windows at a cost that does not grow with the data's length."""

from collections.abc import Mapping
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from bilink.data.bipartite import Bipartite, check_data
from bilink.data.blocks import event_times
from bilink.data.dates import time_order
from bilink.data.labels import Array, Series
from bilink.data.spell_tables import clock, place_bounds
from bilink.projection.family import Family
from bilink.projection.tiles import Floats, Tile


class Timeline:
    """The events in the data's order, or in that of their dates if those ever run backwards."""

    def __init__(self, data: Bipartite) -> None:
        check_data(data)
        times = event_times(data)
        if times is not None:
            order = time_order(times)
            if (np.diff(order) < 0).any():
                data, times = data.take(events=order), times.iloc[order]
        self.data, self.times = data, times
        self.n_events = data.shape[1]
        self.by_event = data.matrix.tocsc()

    def links_per_agent(self, start: int, stop: int) -> Array:
        starts = self.by_event.indptr
        linked = self.by_event.indices[starts[start] : starts[stop]]
        return np.bincount(linked, minlength=self.data.shape[0])

    def last_links(self, stop: int) -> Array:
        """Each agent's last event before position `stop`, or -1."""
        links, counts = self.data.matrix, self.links_per_agent(0, stop)
        return np.where(
            counts > 0, np.append(links.indices, -1)[links.indptr[:-1] + counts - 1], -1
        )

    def cells(self, start: int, stop: int, agents: Array) -> sparse.csr_array:
        """The links of the agents at these positions, which are in rising order."""
        cells = self.by_event[:, start:stop].tocsr()
        return cells if len(agents) == cells.shape[0] else cells[agents]

    def bare(self, cells: Any, times: "Series | None" = None) -> Bipartite:
        """Cells as data to test, without the cost of labels and attributes."""
        agents, events = map(pd.RangeIndex, cells.shape)
        return Bipartite(cells, agents, events, self.data.kind, self.data.types, times=times)

    def window(self, start: int, stop: int, agents: Array) -> Bipartite:
        """The events from position `start` up to `stop`, for the agents at these positions."""
        return self.data._part(agents, slice(start, stop), self.cells(start, stop, agents))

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
            agents = np.flatnonzero(active)
            if options:  # which may name an attribute
                data = self.window(start, stop, agents)
            else:
                times = None if self.times is None else self.times.iloc[start:stop]
                data = self.bare(self.cells(start, stop, agents), times)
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

    @cached_property
    def clock(self) -> Series:
        """The times, made to never fall, so that they can be searched."""
        return clock(self.times)

    def through(self, moment: Any) -> int:
        """How many events there are up to the end of an event or a date."""
        bound = pd.Series([moment], name="at")
        return int(place_bounds(bound, self.data.events, self.times).through[0])
