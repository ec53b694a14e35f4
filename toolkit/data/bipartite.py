"""Two-mode data: agents, events, and the links between them."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from bilink._checks import check_choice, check_count, check_memory, listing
from bilink.data.attributes import align, merged
from bilink.data.cells import KINDS, canonical_matrix, revealed_advantage
from bilink.data.dates import to_times
from bilink.data.filters import Where
from bilink.data.labels import (
    Columns,
    Index,
    Series,
    find_column,
    label_key,
    unique_labels,
    word_key,
)
from bilink.data.matrices import graph_parts, matrix_parts
from bilink.data.provenance import is_simulated, mark_simulated
from bilink.data.selection import chosen_positions, split_positions
from bilink.data.tables import table_parts


@dataclass(frozen=True, init=False, repr=False, eq=False)
class Bipartite:
    """Immutable, labelled links between agents (rows) and events (columns).

    Make one with `bilink.read`, `from_table`, `from_matrix` or `from_networkx`. The constructor
    takes cells that are already coded as `matrix` holds them: ones, weights, or for typed data
    1..K into `types`, with 0 for no link.

    >>> Bipartite([[1, 2], [1, 0]], ["Ann", "Bo"], ["v1", "v2"], "typed", ["yes", "no"])
    Bipartite (typed): 2 agents x 2 events, 3 links (75.0% of cells)
      types: yes 2, no 1
    """

    matrix: sparse.csr_array
    agents: Index
    events: Index
    kind: str
    types: tuple[Any, ...]
    simulated: bool
    _agent_attributes: pd.DataFrame
    _event_attributes: pd.DataFrame
    _times: Series | None

    def __init__(
        self,
        matrix: Any,
        agents: Any,
        events: Any,
        kind: str,
        types: Sequence[Any] = (),
        *,
        agent_attributes: pd.DataFrame | None = None,
        event_attributes: pd.DataFrame | None = None,
        times: Any = None,
        simulated: bool = False,
    ) -> None:
        check_choice("kind", kind, KINDS)
        types = tuple(types) if kind == "typed" else ()
        matrix = canonical_matrix(matrix, kind, len(types))
        agents = unique_labels(agents, matrix.shape[0], "agent")
        events = unique_labels(events, matrix.shape[1], "event")
        vars(self).update(
            matrix=matrix,
            agents=agents,
            events=events,
            kind=kind,
            types=types,
            simulated=simulated,
            _agent_attributes=pd.DataFrame(agent_attributes, copy=True).set_axis(agents)
            if agent_attributes is not None
            else pd.DataFrame(index=agents),
            _event_attributes=pd.DataFrame(event_attributes, copy=True).set_axis(events)
            if event_attributes is not None
            else pd.DataFrame(index=events),
            _times=None if times is None else pd.Series(times, copy=True).set_axis(events),
        )

    @classmethod
    def from_table(
        cls,
        frame: pd.DataFrame,
        agent: Columns,
        event: Columns,
        *,
        type: Any = None,
        weight: Any = None,
        time: Any = None,
        absent: Any = None,
        where: Where = None,
        agent_attributes: Any = None,
        event_attributes: Any = None,
        duplicates: str = "error",
        negative: str = "error",
        dayfirst: bool | None = None,
    ) -> Bipartite:
        """Build from a long table with a row per link.

        `agent` and `event` name one or several columns of ids; `type` or `weight` the column of
        what each link is; `time` the events' dates. `absent` lists values that are no link.
        `where` filters rows. Attributes are tables, or names of this table's columns. Weighted
        rows that share a cell need `duplicates` ("sum", "drop" or "split"), negative ones
        `negative="clip"`. `dayfirst` settles dates such as 01/02/2024.

        >>> votes = pd.DataFrame({"who": ["Ann", "Bo"], "bill": 1, "vote": ["yes", "absent"]})
        >>> Bipartite.from_table(votes, agent="who", event="bill", type="vote").n_links
        1
        """
        parts = table_parts(
            frame,
            agent=agent,
            event=event,
            type=type,
            weight=weight,
            time=time,
            absent=absent,
            where=where,
            agent_attributes=agent_attributes,
            event_attributes=event_attributes,
            duplicates=duplicates,
            negative=negative,
            dayfirst=dayfirst,
        )
        return cls(**parts, simulated=is_simulated(frame))

    @classmethod
    def from_matrix(
        cls, matrix: Any, kind: str | None = None, absent: Any = None, *, negative: str = "error"
    ) -> Bipartite:
        """Build from an array, DataFrame or sparse matrix with agents as rows.

        Text means typed and 0/1 binary; other numbers need `kind`.

        >>> Bipartite.from_matrix([[1, 2, 0], [2, 2, 1]], kind="typed", absent=[0]).types
        (1, 2)
        """
        return cls(**matrix_parts(matrix, kind, absent, negative), simulated=is_simulated(matrix))

    @classmethod
    def from_networkx(
        cls,
        graph: Any,
        agents: Any = None,
        *,
        type: str | None = None,
        weight: str | None = None,
        absent: Any = None,
        duplicates: str = "error",
        negative: str = "error",
    ) -> Bipartite:
        """Build from a two-mode graph; `type` or `weight` names an edge attribute.

        The agents are the nodes listed, or else those whose attribute `bipartite` is 0.

        >>> import networkx as nx
        >>> Bipartite.from_networkx(nx.complete_bipartite_graph(2, 3)).shape
        (2, 3)
        """
        return cls(**graph_parts(graph, agents, type, weight, absent, duplicates, negative))

    @property
    def shape(self) -> tuple[int, int]:
        """The numbers of agents and of events."""
        return len(self.agents), len(self.events)

    @property
    def n_links(self) -> int:
        """The number of cells that hold a link."""
        return int(self.matrix.nnz)

    @property
    def agent_attributes(self) -> pd.DataFrame:
        """What is known of each agent."""
        return self._agent_attributes.copy()

    @property
    def event_attributes(self) -> pd.DataFrame:
        """What is known of each event."""
        return self._event_attributes.copy()

    @property
    def times(self) -> Series | None:
        """When each event took place, if known."""
        return None if self._times is None else self._times.copy()

    @property
    def T(self) -> Bipartite:
        """The layers swapped, to project the events. Times and the attribute `time` swap too."""
        described, of_events = self._event_attributes, self.agent_attributes
        if self._times is not None:
            described = merged(described, self._times.to_frame("time"))
        dated = "time" in of_events and of_events["time"].dtype.kind in "iM"
        return self._replace(
            matrix=self.matrix.T,
            agents=self.events,
            events=self.agents,
            agent_attributes=described,
            times=of_events.pop("time") if dated else None,
            event_attributes=of_events,
        )

    def _replace(self, **changes: Any) -> Bipartite:
        parts = {name.lstrip("_"): value for name, value in vars(self).items()}
        return Bipartite(**(parts | changes))

    def type_code(self, label: object) -> int:
        """The code, from 1, that `matrix` holds for a type, however the type is spelt."""
        keys = [word_key(known) for known in self.types]
        if word_key(label) not in keys:
            known = f"The types are {listing(self.types)}" if keys else f"The data are {self.kind}"
            raise ValueError(f"The type {label!r} does not occur. {known}.")
        return keys.index(word_key(label)) + 1

    def with_matrix(self, matrix: Any, kind: str | None = None) -> Bipartite:
        """The same labels and attributes with other, already coded, cells."""
        return self._replace(matrix=matrix, kind=kind or self.kind)

    def with_attributes(
        self,
        agents: Any = None,
        events: Any = None,
        *,
        time: Any = None,
        dayfirst: bool | None = None,
    ) -> Bipartite:
        """Add attributes from tables that hold the ids in a column or the index.

        `time` names the event attribute that holds the events' dates.

        >>> data = Bipartite.from_matrix(pd.DataFrame([[1], [1]], index=["Ann", "Bo"]))
        >>> data.with_attributes({"party": {"Bo": "B", "Ann": "A"}}).agent_attributes.party.tolist()
        ['A', 'B']
        """
        of_agents, of_events, times = self._agent_attributes, self._event_attributes, self._times
        if agents is not None:
            of_agents = merged(of_agents, align(agents, self.agents, "agent"))
        if events is not None:
            of_events = merged(of_events, align(events, self.events, "event"))
        if time is not None:
            times = to_times(of_events[find_column(of_events, time)], dayfirst)
        return self._replace(agent_attributes=of_agents, event_attributes=of_events, times=times)

    def take(self, agents: Any = None, events: Any = None) -> Bipartite:
        """The agents and events at these positions or slices, in the order given."""
        rows, columns = (slice(None) if at is None else at for at in (agents, events))
        matrix = self.matrix if agents is None else self.matrix[rows, :]
        return self._part(rows, columns, matrix if events is None else matrix[:, columns])

    def _part(self, rows: Any, columns: Any, matrix: Any) -> Bipartite:
        return self._replace(
            matrix=matrix,
            agents=self.agents[rows],
            events=self.events[columns],
            agent_attributes=self._agent_attributes.iloc[rows],
            event_attributes=self._event_attributes.iloc[columns],
            times=None if self._times is None else self._times.iloc[columns],
        )

    def select(
        self,
        agents: Any = None,
        events: Any = None,
        min_agents_per_event: int = 0,
        min_events_per_agent: int = 0,
    ) -> Bipartite:
        """Keep some agents and events, then well attended events, then active agents.

        `agents` and `events` are labels, a boolean mask, or a filter on attributes such as
        "party = A" or "time < 2009". What is kept stays in the data's order.

        >>> data = Bipartite.from_matrix([[1, 1, 0], [1, 0, 0], [0, 0, 1]])
        >>> data.select(min_agents_per_event=2, min_events_per_agent=1).shape
        (2, 1)
        """
        check_count("min_agents_per_event", min_agents_per_event, 0)
        check_count("min_events_per_agent", min_events_per_agent, 0)
        data = self.take(
            chosen_positions(agents, self._agent_attributes, None, "agent"),
            chosen_positions(events, self._event_attributes, self._times, "event"),
        )
        if min_agents_per_event:
            attendance = np.bincount(data.matrix.indices, minlength=data.shape[1])
            data = data.take(events=np.flatnonzero(attendance >= min_agents_per_event))
        if min_events_per_agent:
            data = data.take(np.flatnonzero(np.diff(data.matrix.indptr) >= min_events_per_agent))
        return data

    def split(self, by: Any) -> dict[Any, Bipartite]:
        """Split by an attribute of events or agents, or by a period of the events' times.

        Periods are "decade", "year", "quarter", "month", "week" and "day". Every part keeps the
        whole of the other layer.

        >>> data = Bipartite.from_matrix([[1, 0, 1]]).with_attributes(events={"topic": list("aba")})
        >>> {topic: part.shape for topic, part in data.split(by="topic").items()}
        {'a': (1, 2), 'b': (1, 1)}
        """
        layer, parts = split_positions(
            by, self._agent_attributes, self._event_attributes, self._times
        )
        other = self.shape[layer == "agents"]
        size = len(parts) * (20_000 + 12 * other)
        check_memory(f"{len(parts):,} parts", size, "Split by something with fewer values.")
        if layer == "agents":
            return {key: self.take(positions) for key, positions in parts.items()}
        by_event = self.matrix.tocsc()  # or each part would cost a pass over all links
        return {key: self._part(slice(None), at, by_event[:, at]) for key, at in parts.items()}

    def binary(self) -> Bipartite:
        """Which links exist, without their types or weights."""
        return self.with_matrix(self.matrix, "binary")

    def rca(self, threshold: float = 1) -> Bipartite:
        """Binary links where the revealed comparative advantage is at least `threshold`.

        >>> Bipartite.from_matrix([[9, 1], [5, 5]], kind="weighted").rca().to_sparse().toarray()
        array([[1, 0],
               [0, 1]])
        """
        if not threshold > 0:
            raise ValueError(f"threshold must be positive; got {threshold!r}.")
        # Rounding must not decide cells that are exactly at the threshold.
        kept = revealed_advantage(self.matrix, self.kind) >= threshold * (1 - 1e-13)
        return self.with_matrix(kept, "binary")

    def rca_values(self) -> pd.DataFrame:
        """Each cell's share of its agent's total, over its event's share of the grand total."""
        return self.with_matrix(revealed_advantage(self.matrix, self.kind), "weighted").to_matrix()

    def to_sparse(self) -> sparse.csr_array:
        """A writable copy of `matrix`. Binary links are int64, so that products do not overflow."""
        return self.matrix.astype(np.int64) if self.kind == "binary" else self.matrix.copy()

    def to_frame(self) -> pd.DataFrame:
        """The long table, event by event: agent, event, and type, weight or time where known."""
        check_memory(f"A table of {self.n_links:,} links", 70 * self.n_links, "Use to_sparse().")
        links = self.matrix.tocsc().tocoo()
        frame = pd.DataFrame({"agent": self.agents[links.row], "event": self.events[links.col]})
        if self.kind == "typed":
            frame["type"] = pd.Index(self.types)[links.data - 1]
        elif self.kind == "weighted":
            frame["weight"] = links.data
        if self._times is not None:
            frame["time"] = self._times.to_numpy()[links.col]
        return mark_simulated(frame, self.simulated)

    def to_matrix(self) -> pd.DataFrame:
        """The labelled agents x events table; typed cells with no link are blank."""
        n, m = self.shape
        check_memory(f"A table of {n:,} x {m:,} cells", 8 * n * m, "Use to_frame() or to_sparse().")
        cells = self.to_sparse().toarray()
        if self.kind == "typed":
            cells = np.array([None, *self.types], dtype=object)[cells]
        return mark_simulated(
            pd.DataFrame(cells, self.agents, self.events, cells.dtype, copy=False), self.simulated
        )

    def __repr__(self) -> str:
        n, m = self.shape
        lines = [
            f"Bipartite ({'simulated, ' * self.simulated}{self.kind}): {n:,} agents x {m:,} "
            f"events, {self.n_links:,} links ({self.n_links / max(n * m, 1):.1%} of cells)"
        ]
        if self.types:
            counts = np.bincount(self.matrix.data, minlength=len(self.types) + 1)[1:]
            shown = [f"{label} {count:,}" for label, count in zip(self.types, counts, strict=True)]
            lines.append(f"types: {', '.join(shown[:10] + ['...'] * (len(shown) > 10))}")
        cells = self.matrix
        idle = n - np.count_nonzero(np.diff(cells.indptr)), m - len(pd.unique(cells.indices))
        if any(idle):
            lines.append(f"with no link: {idle[0]:,} of the agents, {idle[1]:,} of the events")
        if self._times is not None and self._times.notna().any():
            lines.append(f"times: {label_key(self._times.min())} to {label_key(self._times.max())}")
        for layer, table in ("agent", self._agent_attributes), ("event", self._event_attributes):
            if table.shape[1]:
                lines.append(f"{layer} attributes: {listing(table, 10)}")
        return "\n  ".join(lines)


def check_data(data: object) -> None:
    """Refuse anything but a `Bipartite`, saying how to get one from what was given."""
    if isinstance(data, Bipartite):
        return
    fix = "Make one with bilink.read, Bipartite.from_table or Bipartite.from_matrix."
    if isinstance(getattr(data, "data", None), Bipartite):
        fix = "Pass its .data."
    elif isinstance(data, dict) and any(isinstance(part, Bipartite) for part in data.values()):
        fix = "Pass one part at a time, as in: for key, part in parts.items()."
    raise TypeError(f"data must be a Bipartite, not {type(data).__name__}. {fix}")
