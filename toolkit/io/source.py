"""The one way in for data: a file, how it is written, and what its columns mean."""

from __future__ import annotations

import os
from collections.abc import Sequence
from copy import copy
from pathlib import Path
from typing import Any

import pandas as pd

from bilink._checks import listing
from bilink._options import Option, Refusal, Use
from bilink.data.bipartite import Bipartite
from bilink.data.cells import CELL_OPTIONS
from bilink.data.dates import periods, respelt, to_times
from bilink.data.filters import Where, conditions, filter_rows
from bilink.data.labels import as_frame, as_list, find_column, find_columns, matching_columns
from bilink.data.settings import Column, settings, takes
from bilink.data.tables import (
    DESCRIBING_OPTIONS,
    LINK_OPTIONS,
    TABLE_OPTIONS,
    attribute_sources,
    id_columns,
    names_column,
)
from bilink.data.totals import TOTALS
from bilink.data.trading import TRADE_OPTIONS, trading_states
from bilink.io import voteview
from bilink.io.cells import Cells
from bilink.io.files import FILE_ENDING, FORMAT_OPTIONS, column_names, existing, read_cells
from bilink.io.networks import NETWORK_NAME, read_network
from bilink.io.wide import WIDE_OPTIONS, read_wide

_ANY_DATA = (
    *DESCRIBING_OPTIONS,
    Column("party", None, "The column of the agents' party, which may change over time."),
    Column("name", None, "The column of the agents' names, to be shown in place of ids."),
    Option("spells", None, "A table of parties over time: agent, group, first and last.", "file"),
    Option("transpose", False, "Swap the layers: a matrix's rows are events.", "flag"),
)
SECTIONS = {
    "Long tables, with a row per link": LINK_OPTIONS,
    "Wide matrices": tuple(o for o in WIDE_OPTIONS if o not in (*CELL_OPTIONS, TOTALS)),
    "Trades or daily volumes": TRADE_OPTIONS,
    "Voteview files": voteview.VOTEVIEW_OPTIONS,
    "What is a link": (*CELL_OPTIONS, TOTALS),
    "Filters and attributes": _ANY_DATA,
    "How the file is written": FORMAT_OPTIONS,
}
READING_OPTIONS = {option.name: option for section in SECTIONS.values() for option in section}
FORMAT = tuple(option.name for option in FORMAT_OPTIONS)
_LAYOUTS = {
    "table": ("a long table", TABLE_OPTIONS),
    "matrix": ("a matrix", WIDE_OPTIONS),
    "trades": ("trades", (READING_OPTIONS["agent"], *TRADE_OPTIONS)),
    "voteview": ("Voteview files", voteview.VOTEVIEW_OPTIONS),
    "network": ("a network file", (READING_OPTIONS["kind"], *CELL_OPTIONS)),
    "data": ("a data set", ()),
}
LAYOUTS = {
    name: tuple(dict.fromkeys(o.name for o in (*own, *_ANY_DATA, *FORMAT_OPTIONS)))
    for name, (_, own) in _LAYOUTS.items()
}
_SIDE_TABLES = [name for name, option in READING_OPTIONS.items() if option.kind == "file"]
_COLUMNS = [
    name
    for name, option in READING_OPTIONS.items()
    if isinstance(option, Column) and name != "labels"
]


def _is_file(source: Any) -> bool:
    """Whether a side table is given as a file, rather than as a table or a column's name."""
    if isinstance(source, str):
        return Path(source).expanduser().is_file() or bool(FILE_ENDING.search(source))
    return isinstance(source, os.PathLike)


@takes(READING_OPTIONS.values())
class Source:
    """Data to be read. Python, the command line, reports and the upload form all load through it.

    Parameters
    ----------
    file : path, pattern, list of paths, DataFrame or Bipartite
        Several files are stacked, and their names make the column "file".
    **options

    Examples
    --------
    >>> ballots = pd.DataFrame({"who": ["Ann", "Bo"], "bill": 1, "vote": [1, 6]})
    >>> Source(ballots, agent="who", event="bill", type="vote", codes="yes=1,no=6").load().types
    ('yes', 'no')
    """

    def __init__(self, file: Any, **options: Any) -> None:
        self.file = file
        self.options = {name: value for name, value in options.items() if value is not None}
        self._how = settings(READING_OPTIONS.values(), options)
        self._wanted: tuple[list[Any], list[Any]] = [], []

    def replace(self, **options: Any) -> Source:
        """The same source with other options; None unsets one."""
        changed = Source(self.file, **self.options | options)
        changed._wanted = self._wanted
        return changed

    def wanting(self, agents: Sequence[Any] = (), events: Sequence[Any] = ()) -> Source:
        """A source that also takes these columns as attributes, if the file has them."""
        changed = copy(self)
        agents, events = (
            [name for name in names if isinstance(name, str)] for names in (agents, events)
        )
        changed._wanted = [*self._wanted[0], *agents], [*self._wanted[1], *events]
        return changed

    def side(self, file: Any) -> Source:
        """Another table, written as this one is. It has a header and a sheet of its own."""
        inherited = {n: self.options.get(n) for n in FORMAT if n not in ("sheet", "header")}
        return file if isinstance(file, Source) else Source(file, **inherited)

    @property
    def _paths(self) -> list[Path]:
        return (
            []
            if isinstance(self.file, Bipartite) or hasattr(self.file, "columns")
            else existing(self.file)
        )

    @property
    def layout(self) -> str:
        """How it will be read: "table", "matrix", "trades", "voteview", "network" or "data"."""
        how, name = self._how, next((path.name for path in self._paths), "")
        if isinstance(self.file, Bipartite):
            return "data"
        if how.voteview or (
            how.agent is None
            and not how.matrix
            and how.voteview is None
            and voteview.NAME.fullmatch(name)
        ):
            return "voteview"
        if how.agent is None and NETWORK_NAME.fullmatch(name):
            return "network"
        if any(
            getattr(how, o.name) is not None
            for o in TRADE_OPTIONS
            if o.name in ("day", "bought", "side")
        ):
            return "trades"
        long = how.matrix is False or any(
            getattr(how, name) is not None for name in ("agent", "event", "type", "weight")
        )
        return "matrix" if how.matrix or how.kind or not long else "table"

    @property
    def files(self) -> list[Path]:
        """Every file that it reads."""
        sides = [
            side for name in _SIDE_TABLES for side in attribute_sources(self.options.get(name))
        ]
        beside = voteview.neighbours(self._paths, self._how) if self.layout == "voteview" else []
        tables = [
            self.side(side).files for side in sides if _is_file(side) or isinstance(side, Source)
        ]
        return list(
            dict.fromkeys([*self._paths, *(path for paths in (*beside, *tables) for path in paths)])
        )

    def code(self) -> str:
        """The Python that loads it, with files by their names alone."""

        def spelt(value: Any) -> str:
            if isinstance(value, list):
                return f"[{', '.join(map(spelt, value))}]"
            return repr(Path(value).name if isinstance(value, os.PathLike) else value)

        options = "".join(
            f", {n}={spelt(value)}" for n, value in self.options.items() if n != "matrix"
        )
        return f"bilink.read{'_matrix' * (self.layout == 'matrix')}({spelt(self.file)}{options})"

    def columns(self) -> list[Any]:
        """The names in the file's header."""
        return (
            column_names(self._paths[0], self._named(), self._how)
            if self._paths
            else list(self.file.columns)
        )

    def _named(self) -> list[Any]:
        """The columns that the options name."""
        how = self._how
        described = [
            s
            for name in ("agent_attributes", "event_attributes")
            for s in attribute_sources(getattr(how, name))
        ]
        names = [column for name in _COLUMNS for column in as_list(getattr(how, name))]
        names += [name for name in described if names_column(name) and not _is_file(name)]
        return [*names, *(condition.column for condition in conditions(how.where))]

    def _frame(
        self,
        text: Any = None,
        only: list[Any] | None = None,
        compact: bool = False,
        wanted: Any = None,
    ) -> pd.DataFrame:
        how, frames = self._how, {}
        if not (paths := self._paths):
            return as_frame(self.file)
        ids = [
            *as_list(text),
            *as_list(how.agent),
            *as_list(how.event),
            *as_list(how.type),
            *as_list(how.security),
        ]
        ids += [*as_list(how.time), *as_list(how.day)] if how.date_format else []
        amounts = [
            *as_list(how.weight),
            *as_list(how.bought),
            *as_list(how.sold),
            *as_list(how.quantity),
        ]
        wanted = [*self._named(), *as_list(text), *as_list(wanted)]
        for path in paths:
            cells = read_cells(path, how, wanted, only, amounts)
            frames[path] = cells.frame(ids, amounts, compact) if isinstance(cells, Cells) else cells
        return _stacked(frames, wanted)

    def table(self, columns: Any = None, text: Any = None) -> pd.DataFrame:
        """The rows that pass `where`. `columns` keeps those named; `text` columns are ids."""
        how = self._how
        frame = self._frame(
            text, None if columns is None or callable(how.where) else [], wanted=columns
        )
        ids = id_columns(
            frame, how.agent, [*as_list(how.event), *as_list(text)], [how.time, how.day]
        )
        frame = filter_rows(respelt(frame, how.dayfirst, how.date_format, ids), how.where)
        return (
            frame
            if columns is None
            else frame[find_columns(frame, columns)].set_axis(as_list(columns), axis=1)
        )

    def _attributes(self, layer: str, frame: pd.DataFrame | None = None) -> list[Any]:
        """The tables and columns that describe a layer, with the wanted ones that `frame` has."""
        how = self._how
        ids = [name for name in as_list(getattr(how, layer)) if name != how.time]
        sources = attribute_sources(getattr(how, f"{layer}_attributes"))
        sources = [
            self.side(s).table(text=ids) if _is_file(s) or isinstance(s, Source) else s
            for s in sources
        ]
        if frame is None:
            return sources
        wanted = [
            name
            for name in self._optional(layer)
            if name == how.name or not matching_columns(ids, name)
        ]
        return [
            column for name in wanted for column in matching_columns(frame.columns, name)
        ] + sources

    def _optional(self, layer: str) -> list[Any]:
        own = as_list(self._how.party) + as_list(self._how.name) if layer == "agent" else []
        names = self._wanted[layer == "event"] + own
        return names + ["faction"] * ("party" in names)

    def _by_name(self) -> Source:
        """The source with columns that are given by their places, from 0, given by name."""
        given = {name: as_list(self.options.get(name)) for name in _COLUMNS}
        if not any(str(column).isdecimal() for columns in given.values() for column in columns):
            return self
        places = {
            name: [int(c) if str(c).isdecimal() else c for c in columns]
            for name, columns in given.items()
            if columns
        }
        names = self.replace(**places).columns()

        def named(column: Any) -> Any:
            placed = (
                isinstance(column, int)
                and column < len(names)
                and not matching_columns(names, column)
            )
            return names[column] if placed else column

        return self.replace(
            **{
                n: list(map(named, found)) if len(found) > 1 else named(found[0])
                for n, found in places.items()
            }
        )

    def load(self) -> Bipartite:
        """Read the data. Their `notes` say what was left out or recoded."""
        layout = self.layout
        if unused := [
            n
            for n, value in self.options.items()
            if n not in LAYOUTS[layout] and value is not False
        ]:
            raise Refusal(
                Use(unused[0], python=unused[0]), f" cannot be used with {_LAYOUTS[layout][0]}."
            )
        source = self._by_name() if layout in ("table", "trades") else self
        data: Bipartite = getattr(source, f"_load_{layout}")()
        data = source._with_party(data) if layout == "table" else source._described(data, layout)
        return data.T if self._how.transpose and layout != "matrix" else data

    def by_year(self) -> dict[Any, Bipartite]:
        """Data for each year of `time`, each with its own agents and events; or all under None."""
        if self._how.time is None:
            return {None: self.load()}
        if self.layout != "table":
            return self.load().split("year")
        frame = (source := self._by_name()).table()
        times = to_times(frame[find_column(frame, source._how.time)])
        if times.hasnans:
            raise Refusal(
                f"Some rows have no {times.name}. Fill it in, or leave them out with ",
                Use("where"), ".",
            )  # fmt: skip
        years = periods(times, "year") if times.dtype.kind == "M" else times
        tables = {f"{layer}_attributes": source._attributes(layer) for layer in ("agent", "event")}
        yearly, parts = source.replace(time=None, where=None, **tables), {}
        for year in sorted(set(years.tolist())):
            yearly.file = frame.loc[(years == year).to_numpy(bool)]
            parts[year] = yearly.load()
        return parts

    def _load_table(self) -> Bipartite:
        whole = callable(self._how.where) or self._how.agent is None or self._how.event is None
        only = None if whole else [*self._optional("agent"), *self._optional("event")]
        frame = self._frame(only=only, compact=not whole)
        options = {option.name: getattr(self._how, option.name) for option in TABLE_OPTIONS}
        options |= {
            f"{layer}_attributes": self._attributes(layer, frame) for layer in ("agent", "event")
        }
        return Bipartite.from_table(frame, **options)

    def _load_trades(self) -> Bipartite:
        how = self._how
        if how.agent is None or how.day is None:
            raise Refusal("Trades need the columns ", Use("agent"), " and ", Use("day"), ".")
        frame, options = self.table(), {o.name: getattr(how, o.name) for o in TRADE_OPTIONS}
        return trading_states(
            frame, how.agent, agent_attributes=self._attributes("agent", frame), **options
        )

    def _load_matrix(self) -> Bipartite:
        how, paths = self._how, self._paths
        rows = "event" if how.transpose else "agent"
        tables = [read_cells(path, how, amounts=...) for path in paths] or [self.file]
        if len(tables) > 1:
            frames = [t.frame(t.names[:1]) if isinstance(t, Cells) else t for t in tables]
            first = frames[0].columns[0]
            tables = [
                pd.concat(
                    [f.rename(columns={f.columns[0]: first}) for f in frames], ignore_index=True
                )
            ]
        described = [
            s
            for s in attribute_sources(getattr(how, f"{rows}_attributes"))
            if names_column(s) and not _is_file(s)
        ]
        data = read_wide(tables[0], described, self._optional(rows), how)
        return data.T if how.transpose else data

    def _load_voteview(self) -> Bipartite:
        return voteview.read_ballots(self._paths, self._how, self.side)

    def _load_network(self) -> Bipartite:
        if len(self._paths) > 1:
            raise ValueError(
                f"Network files are read one at a time; got {listing(self._paths, 3)}."
            )
        return read_network(self._paths[0], self._how)

    def _load_data(self) -> Any:
        return self.file

    def _described(self, data: Bipartite, layout: str) -> Bipartite:
        """Add the side tables, times and filter, for the layouts whose readers take none."""
        how = self._how
        for layer in ("event",) if layout == "trades" else ("agent", "event"):
            for table in self._attributes(layer):
                if names_column(table):
                    find_column(getattr(data, f"{layer}_attributes"), table)
                else:
                    data = data.with_attributes(**{f"{layer}s": table})
        if how.time is not None:
            known = data.event_attributes
            known = (
                known
                if matching_columns(known.columns, how.time)
                else known.assign(**{str(data.events.name or "event"): data.events})
            )
            dates = respelt(known[[find_column(known, how.time)]], how.dayfirst, how.date_format)
            data = data.with_attributes(events=dates, time=how.time)
        data = self._with_party(data)
        return (
            data
            if layout == "trades"
            else filter_layers(
                data, voteview.split_filter(how.where)[1] if layout == "voteview" else how.where
            )
        )

    def _with_party(self, data: Bipartite) -> Bipartite:
        """Give the attributes `name` and `party` their usual names."""
        how, known = self._how, list(data.agent_attributes)
        usual = [c for name in ("party", "faction") for c in matching_columns(known, name)]
        party = (
            usual[0] if how.party is None and usual and "party" in self._wanted[0] else how.party
        )
        for new, old in ("name", how.name), ("party", party):
            if old is not None:
                others = (
                    [] if matching_columns(known, old) or self.layout != "table" else self.columns()
                )
                data = data.with_renamed_attribute(
                    find_column(pd.DataFrame(columns=known + others), old), new
                )
        if how.spells is None:
            return data
        return data.with_spells(
            self.side(how.spells).table(text=["agent", "member", *as_list(how.agent)])
        )


def _stacked(frames: dict[Path, pd.DataFrame], wanted: list[Any]) -> pd.DataFrame:
    """The files' tables as one, with the column "file" if there are several or it is wanted."""
    first = next(iter(frames.values()))
    if len(frames) == 1 and ("file" not in wanted or matching_columns(first.columns, "file")):
        return first
    parts, notes = [], []
    for path, frame in frames.items():
        frame = frame.rename(
            columns={c: name for name in first for c in matching_columns(frame.columns, name)}
        )
        if lacking := [
            c for name in wanted for c in matching_columns(first.columns, name) if c not in frame
        ]:
            raise ValueError(
                f"{path.name} lacks the column {listing(lacking)}, which the first file has."
            )
        notes += [f"{path.name}: {note}" for note in frame.attrs.get("notes", ())]
        stem = FILE_ENDING.sub("", FILE_ENDING.sub("", path.name))
        twins = sum(other.name == path.name for other in frames) > 1
        parts.append(
            frame
            if "file" in frame
            else frame.assign(file=f"{path.parent.name}/{stem}" if twins else stem)
        )
    table = pd.concat(parts, keys=[path.name for path in frames], names=[None, None])
    table.attrs["notes"] = notes[:5] + [f"and {len(notes) - 5:,} more such notes"] * (
        len(notes) > 5
    )
    return table


def filter_layers(data: Bipartite, where: Where) -> Bipartite:
    """Apply each condition to the layer that has its column, as label or attribute."""
    if callable(where):
        raise TypeError('Here where= takes conditions such as "party = A", not a function.')
    of_agents = [data.agents.name or "agent", *data.agent_attributes]
    asked = [(bool(matching_columns(of_agents, c.column)), c) for c in conditions(where)]
    for on_agents, condition in sorted(
        asked, key=lambda pair: pair[0]
    ):  # the period settles the party
        data = data.select(agents=condition) if on_agents else data.select(events=condition)
    return data
