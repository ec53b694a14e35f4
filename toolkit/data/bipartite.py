"""Two-mode data: agents, events, and the links between them."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from bilink._checks import check_choice, check_count, check_memory, listing
from bilink._words import counted
from bilink.data.attributes import align, merged, undescribed
from bilink.data.cells import KINDS, canonical_matrix, revealed_advantage
from bilink.data.dates import DATE_OPTIONS, respelt, to_times
from bilink.data.labels import (
    Columns,
    Index,
    Series,
    find_column,
    label_key,
    unique_labels,
    word_key,
)
from bilink.data.matrices import MATRIX_OPTIONS, ROW_ATTRIBUTES, graph_parts, matrix_parts
from bilink.data.provenance import is_simulated, mark_simulated
from bilink.data.selection import chosen_positions, split_positions
from bilink.data.settings import settings, takes
from bilink.data.spells import Spells, agent_groups
from bilink.data.tables import TABLE_OPTIONS, table_parts


def _at_the_end(attributes: pd.DataFrame, histories: Mapping[Any, Spells]) -> pd.DataFrame:
    """The attributes, with those that change as they stand at the last event."""
    attributes = attributes.copy(deep=False)
    for name, spells in histories.items():
        attributes[name] = spells.latest()
    return attributes


@dataclass(frozen=True, init=False, repr=False, eq=False)
class Bipartite:
    """Immutable, labelled links between agents (rows) and events (columns).

    Make one with `bilink.read`, `from_table`, `from_matrix` or `from_networkx`.

    Parameters
    ----------
    matrix : array or sparse matrix
        Cells that are already coded: ones, weights, or 1..K into `types`, with 0 for no link.
    agents, events, types : sequence
        Their labels.
    kind : {"binary", "weighted", "typed"}
    agent_attributes, event_attributes, times : optional
        Tables, and dates or years, in the order of the labels.
    simulated : bool
        Whether the data are invented.
    notes : tuple of str
        What reading left out or recoded.
    histories, guessed : optional
        Set by the readers: attributes that change over time, and values taken as absence.

    Examples
    --------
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
    notes: tuple[str, ...]
    histories: Mapping[Any, Spells]
    _guessed: tuple[Any, ...] | None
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
        notes: Sequence[str] = (),
        histories: Mapping[Any, Spells] | None = None,
        guessed: tuple[Any, ...] | None = None,
    ) -> None:
        check_choice("kind", kind, KINDS)
        types = tuple(types) if kind == "typed" else ()
        matrix = canonical_matrix(matrix, kind, len(types))
        agents = unique_labels(agents, matrix.shape[0], "agent")
        events = unique_labels(events, matrix.shape[1], "event")
        vars(self).update(matrix=matrix, agents=agents, events=events, kind=kind, types=types)
        vars(self).update(
            simulated=simulated,
            notes=tuple(notes),
            histories=dict(histories or {}),
            _guessed=guessed,
            _times=None if times is None else pd.Series(times, copy=True).set_axis(events),
        )
        for layer, table in ("agent", agent_attributes), ("event", event_attributes):
            if table is not None:
                labelled = pd.DataFrame(table, copy=True).set_axis(getattr(self, f"{layer}s"))
                vars(self)[f"_{layer}_attributes"] = labelled

    # Simulations make data by the thousand, and even an empty table is slow to make.
    _agent_attributes = cached_property(lambda self: pd.DataFrame(index=self.agents))
    _event_attributes = cached_property(lambda self: pd.DataFrame(index=self.events))

    @classmethod
    @takes(TABLE_OPTIONS)
    def from_table(cls, frame: Any, agent: Columns, event: Columns, **options: Any) -> Bipartite:
        """Build from a long table with a row per link.

        Parameters
        ----------
        frame : DataFrame
            Of pandas, polars or Arrow.
        agent, event : str or list of str
            The columns of ids.
        **options

        Returns
        -------
        Bipartite

        Examples
        --------
        >>> votes = pd.DataFrame({"who": ["Ann", "Bo"], "bill": 1, "vote": ["yes", "absent"]})
        >>> Bipartite.from_table(votes, agent="who", event="bill", type="vote").notes
        ("taken as no link: 'absent' (1)",)
        """
        parts = table_parts(
            frame, settings(TABLE_OPTIONS, options | {"agent": agent, "event": event})
        )
        kept = parts.pop("kept", None)
        data = cls(**parts, simulated=is_simulated(frame))
        return data if kept is None else data.take(*kept)

    @classmethod
    @takes([*MATRIX_OPTIONS, ROW_ATTRIBUTES])
    def from_matrix(
        cls, matrix: Any, kind: str | None = None, absent: Any = None, **options: Any
    ) -> Bipartite:
        """Build from a matrix with agents as rows.

        Parameters
        ----------
        matrix : array, DataFrame or sparse matrix
        kind : {"binary", "weighted", "typed"}, optional
            Text means typed and 0/1 binary; other numbers need it.
        absent : list, optional
            Values that are no link.
        **options

        Returns
        -------
        Bipartite

        Examples
        --------
        >>> Bipartite.from_matrix([[1, 2, 0], [2, 2, 1]], kind="typed", absent=[0]).types
        (1, 2)
        """
        how = settings(
            [*MATRIX_OPTIONS, ROW_ATTRIBUTES], options | {"kind": kind, "absent": absent}
        )
        return cls(**matrix_parts(matrix, how), simulated=is_simulated(matrix))

    @classmethod
    def from_networkx(cls, graph: Any, agents: Any = None, **options: Any) -> Bipartite:
        """Build from a two-mode graph.

        Parameters
        ----------
        graph : networkx graph
        agents : list, optional
            The agents' nodes; by default, those whose attribute `bipartite` is 0.
        type, weight, absent, codes, duplicates, negative : optional
            As for `from_table`; `type` or `weight` names an edge attribute.

        Returns
        -------
        Bipartite

        Examples
        --------
        >>> import networkx as nx
        >>> Bipartite.from_networkx(nx.complete_bipartite_graph(2, 3)).shape
        (2, 3)
        """
        return cls(**graph_parts(graph, agents, settings(TABLE_OPTIONS, options)))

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
            histories=None,
        )

    def _replace(self, **changes: Any) -> Bipartite:
        own = vars(self).copy()  # another thread may be adding a table
        parts = {name.lstrip("_"): value for name, value in own.items()}
        return Bipartite(**(parts | changes))

    def type_code(self, label: object) -> int:
        """The code, from 1, that `matrix` holds for a type, however the type is spelt.

        Parameters
        ----------
        label : str or number

        Returns
        -------
        int
        """
        keys = [word_key(known) for known in self.types]
        if word_key(label) not in keys:
            known = f"The types are {listing(self.types)}" if keys else f"The data are {self.kind}"
            raise ValueError(f"The type {label!r} does not occur. {known}.")
        return keys.index(word_key(label)) + 1

    def with_matrix(self, matrix: Any, kind: str | None = None) -> Bipartite:
        """The same labels and attributes with other, already coded, cells.

        Parameters
        ----------
        matrix : array or sparse matrix
        kind : str, optional

        Returns
        -------
        Bipartite
        """
        return self._replace(matrix=matrix, kind=kind or self.kind)

    @takes(DATE_OPTIONS)
    def with_attributes(
        self, agents: Any = None, events: Any = None, *, time: Any = None, **options: Any
    ) -> Bipartite:
        """Add attributes.

        Parameters
        ----------
        agents, events : DataFrame, Series or dict, optional
            Tables that hold the ids in a column or the index.
        time : str, optional
            The event attribute that holds the events' dates, or "event" if their labels do.
        **options

        Returns
        -------
        Bipartite

        Examples
        --------
        >>> data = Bipartite.from_matrix(pd.DataFrame([[1], [1]], index=["Ann", "Bo"]))
        >>> data.with_attributes({"party": {"Bo": "B", "Ann": "A"}}).agent_attributes.party.tolist()
        ['A', 'B']
        """
        of_agents, of_events, times = self._agent_attributes, self._event_attributes, self._times
        how, histories, notes = settings(DATE_OPTIONS, options), self.histories, list(self.notes)
        if agents is not None:
            of_agents = merged(of_agents, added := align(agents, self.agents, "agent"))
            histories = {name: kept for name, kept in histories.items() if name not in added}
            notes += undescribed(added, "agent")
        if events is not None:
            of_events = merged(of_events, added := align(events, self.events, "event"))
            notes += undescribed(added, "event")
        if time is not None:
            known = merged(self.events.to_frame(name=self.events.name or "event"), of_events)
            name = find_column(known, time)
            times = to_times(respelt(known[[name]], how, time=name)[name])
        data = self._replace(
            agent_attributes=of_agents, event_attributes=of_events, times=times, notes=notes
        )
        return data._with_histories({name: kept.ordered(data) for name, kept in histories.items()})

    def _with_histories(self, histories: Mapping[Any, Spells]) -> Bipartite:
        described = _at_the_end(self._agent_attributes, histories)
        return self._replace(agent_attributes=described, histories=histories)

    def with_spells(self, spells: pd.DataFrame, name: str = "party") -> Bipartite:
        """Add an attribute that changes over time, and so follows `select` and `split`.

        Parameters
        ----------
        spells : DataFrame
            agent, group, first and last, as events or dates.
        name : str
            The attribute's name.

        Returns
        -------
        Bipartite

        Examples
        --------
        >>> spells = pd.DataFrame({"agent": 0, "group": ["A", "B"], "first": [0, 2]})
        >>> data = Bipartite.from_matrix([[1, 1, 1]]).with_spells(spells)
        >>> data.select(events=[0, 1]).agent_attributes["party"].tolist()
        ['A']
        >>> data.spells().values.tolist()
        [[0, 'A', 0, 1], [0, 'B', 2, 2]]
        """
        history = agent_groups(self, spells, True)
        strangers = len(np.unique(history.agent[history.agent >= self.shape[0]]))
        notes = [f"in the spells but not in the data: {counted(strangers, 'agent')}"] * bool(
            strangers
        )
        data = self._replace(notes=[*self.notes, *notes])
        return data._with_histories({**self.histories, name: history})

    def spells(self, name: str = "party") -> pd.DataFrame:
        """An attribute's spells within these events: agent, group, first and last.

        Parameters
        ----------
        name : str

        Returns
        -------
        DataFrame
        """
        return agent_groups(self, name).ordered(self).table(self.agents, self.events)

    def take(self, agents: Any = None, events: Any = None) -> Bipartite:
        """The agents and events at these positions or slices, in the order given.

        Parameters
        ----------
        agents, events : array or slice, optional

        Returns
        -------
        Bipartite
        """
        rows, columns = (slice(None) if at is None else at for at in (agents, events))
        matrix = self.matrix if agents is None else self.matrix[rows, :]
        return self._part(rows, columns, matrix if events is None else matrix[:, columns])

    def _part(self, rows: Any, columns: Any, matrix: Any) -> Bipartite:
        histories = {name: spells.take(rows, columns) for name, spells in self.histories.items()}
        return self._replace(
            histories=histories,
            matrix=matrix,
            agents=self.agents[rows],
            events=self.events[columns],
            agent_attributes=_at_the_end(self._agent_attributes.iloc[rows], histories),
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
        """Keep some events and agents, then well attended events, then active agents.

        Parameters
        ----------
        agents, events : optional
            Labels, a boolean mask, or a filter on attributes such as "party = A" or "time < 2009".
        min_agents_per_event, min_events_per_agent : int
            The fewest links with which each is kept.

        Returns
        -------
        Bipartite
            In the data's order. A changing attribute has its value at the last event.

        Examples
        --------
        >>> data = Bipartite.from_matrix([[1, 1, 0], [1, 0, 0], [0, 0, 1]])
        >>> data.select(min_agents_per_event=2, min_events_per_agent=1).shape
        (2, 1)
        """
        check_count("min_agents_per_event", min_agents_per_event, 0)
        check_count("min_events_per_agent", min_events_per_agent, 0)
        data = self.take(
            events=chosen_positions(events, self._event_attributes, self._times, "event")
        )
        if agents is not None:
            data = data.take(chosen_positions(agents, data._agent_attributes, None, "agent"))
        if min_agents_per_event:
            attendance = np.bincount(data.matrix.indices, minlength=data.shape[1])
            data = data.take(events=np.flatnonzero(attendance >= min_agents_per_event))
        if min_events_per_agent:
            data = data.take(np.flatnonzero(np.diff(data.matrix.indptr) >= min_events_per_agent))
        return data

    def split(self, by: Any) -> dict[Any, Bipartite]:
        """Split by an attribute of events or agents, or by a period of the events' times.

        Parameters
        ----------
        by : str
            An attribute, or a period such as "decade", "year", "week", "hour" or "5 years".

        Returns
        -------
        dict
            The parts, by value or period. Each keeps the whole of the other layer. An agent who
            changes party is in the part of each, with the links made while in it.

        Examples
        --------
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
        if (
            layer == "agents"
            and (name := find_column(self._agent_attributes, by)) in self.histories
        ):
            return self._by_spells(name, parts.get(None))
        if layer == "agents":
            return {key: self.take(positions) for key, positions in parts.items()}
        by_event = self.matrix.tocsc()  # or each part would cost a pass over all links
        return {key: self._part(slice(None), at, by_event[:, at]) for key, at in parts.items()}

    def _by_spells(self, name: Any, in_none: Any) -> dict[Any, Bipartite]:
        spells, links = self.histories[name], self.matrix.tocoo()
        group, parts = spells.at(links.row, links.col, nearest=True), {}
        for code in pd.unique(group[group >= 0]):
            own = sparse.coo_array((links.data * (group == code), links.coords), self.shape)
            part = self.with_matrix(own).take(np.unique(links.row[group == code]))
            label = spells.groups.tolist()[code]
            parts[label] = part.with_attributes({name: dict.fromkeys(part.agents, label)})
        return parts if in_none is None else parts | {None: self.take(in_none)}

    def binary(self) -> Bipartite:
        """Which links exist, without their types or weights."""
        return self.with_matrix(self.matrix, "binary")

    def rca(self, threshold: float = 1) -> Bipartite:
        """Binary links where the revealed comparative advantage is at least `threshold`.

        Parameters
        ----------
        threshold : float

        Returns
        -------
        Bipartite

        Examples
        --------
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
        if changing := [
            name for name, spells in self.histories.items() if spells.changes_over_time
        ]:
            lines.append(f"changing over time: {listing(changing)}")
        return "\n  ".join([*lines, *self.notes])


def renamed(data: Bipartite, old: Any, new: Any) -> Bipartite:
    """Call an attribute of the agents something else, in place of any of that name."""
    described = data.agent_attributes
    described[new] = described.pop(old)
    kept = {name: spells for name, spells in data.histories.items() if name not in (old, new)}
    moved = {new: data.histories[old]} if old in data.histories else {}
    return data._replace(agent_attributes=described, histories=kept | moved)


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
