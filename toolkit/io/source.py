"""The one way in for data: a file, how it is written, and what its columns mean."""

from __future__ import annotations

import os
import re
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import Any, cast

import pandas as pd

from bilink._options import Option, Refusal, Use
from bilink.data.bipartite import Bipartite, renamed
from bilink.data.cells import CELL_OPTIONS
from bilink.data.dates import DATE_OPTIONS, periods, respelt, to_times
from bilink.data.filters import conditions, filter_rows
from bilink.data.labels import as_frame, as_list, find_column, find_columns, matching_columns
from bilink.data.layers import as_sources
from bilink.data.selection import filter_layers
from bilink.data.settings import Column, settings, takes
from bilink.data.tables import DESCRIBING_OPTIONS, LINK_OPTIONS, TABLE_OPTIONS
from bilink.data.totals import TOTALS
from bilink.data.trading import TRADE_OPTIONS, trading_states
from bilink.io import voteview
from bilink.io.files import FILE_ENDING, FORMAT_OPTIONS, column_names, existing, read_frame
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
_OWN = ("sheet", "header")  # the options of the format that a side table does not inherit
_LAYOUTS = {
    "table": ("a long table", TABLE_OPTIONS),
    "matrix": ("a matrix", WIDE_OPTIONS),
    "trades": ("trades", (READING_OPTIONS["agent"], *TRADE_OPTIONS)),
    "voteview": ("Voteview files", voteview.VOTEVIEW_OPTIONS),
    "network": ("a network file", (*WIDE_OPTIONS[:2], *CELL_OPTIONS)),
    "data": ("a data set", ()),
}
LAYOUTS = {
    name: tuple(dict.fromkeys(o.name for o in (*own, *_ANY_DATA, *FORMAT_OPTIONS)))
    for name, (_, own) in _LAYOUTS.items()
}
_SIDE_TABLES = [name for name, option in READING_OPTIONS.items() if option.kind == "file"]
_COLUMNS = [o.name for o in (*LINK_OPTIONS, *TRADE_OPTIONS, *_ANY_DATA) if isinstance(o, Column)]


def is_file(source: Any) -> bool:
    """Whether a side table is given as a file, rather than as a table or a column's name."""
    if isinstance(source, str):
        return Path(source).expanduser().is_file() or bool(FILE_ENDING.search(source))
    return isinstance(source, os.PathLike | Source)


def _parts(column: Any) -> list[Any]:
    parts = column.split(",") if isinstance(column, str) else [column]
    return [int(part) if str(part).isdecimal() else part for part in parts]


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
        self._wanted: dict[str, list[Any]] = {"agent": [], "event": []}

    def replace(self, **options: Any) -> Source:
        """The same source with other options; None unsets one.

        Parameters
        ----------
        **options
            Any of the class's, such as `where`.

        Returns
        -------
        Source
        """
        changed = Source(self.file, **self.options | options)
        changed._wanted = dict(self._wanted)
        return changed

    def wanting(self, agents: Sequence[Any] = (), events: Sequence[Any] = ()) -> Source:
        """A source that also takes these columns as attributes, if the file has them.

        Parameters
        ----------
        agents, events : list of str

        Returns
        -------
        Source
        """
        changed = self.replace()
        for layer, names in ("agent", agents), ("event", events):
            changed._wanted[layer] = self._wanted[layer] + [n for n in names if isinstance(n, str)]
        return changed

    def side(self, file: Any) -> Source:
        """Another table, written as this one is. It has a header and a sheet of its own.

        Parameters
        ----------
        file : path

        Returns
        -------
        Source
        """
        inherited = {n: self.options.get(n) for n in FORMAT if n not in _OWN}
        return file if isinstance(file, Source) else Source(file, **inherited)

    @cached_property
    def _paths(self) -> list[Path]:
        in_memory = isinstance(self.file, Bipartite) or hasattr(self.file, "columns")
        return [] if in_memory else existing(self.file)

    @property
    def layout(self) -> str:
        """How it will be read: "table", "matrix", "trades", "voteview", "network" or "data"."""
        how = self._how
        name = self._paths[0].name if self._paths else ""
        plain = how.agent is None and not how.matrix
        if isinstance(self.file, Bipartite):
            return "data"
        if how.voteview or (how.voteview is None and plain and voteview.NAME.fullmatch(name)):
            return "voteview"
        if NETWORK_NAME.fullmatch(name) and (how.agent is None or "out." not in name):
            return "network"
        if self._named("day", "bought", "side"):
            return "trades"
        long = how.matrix is False or self._named("agent", "event", "type", "weight")
        return "matrix" if how.matrix or how.kind or not long else "table"

    @property
    def files(self) -> list[Path]:
        """Every file that it reads."""
        found = [self.side(side).files for side in self._named(*_SIDE_TABLES) if is_file(side)]
        found += voteview.neighbours(self._paths, self._how) if self.layout == "voteview" else []
        return list(dict.fromkeys(path for paths in (self._paths, *found) for path in paths))

    def columns(self) -> list[Any]:
        """The names in the file's header."""
        if not self._paths:
            return list(self.file.columns)
        return column_names(self._paths[0], self._needed(), self._how)

    def table(self, columns: Any = None, text: Any = None) -> pd.DataFrame:
        """The rows that pass `where`. `columns` keeps those named; `text` columns are ids.

        Parameters
        ----------
        columns, text : str or list, optional

        Returns
        -------
        DataFrame
        """
        how, names = self._how, as_list(columns)
        frame = self._frame(None if columns is None else [], names, as_list(text))
        ids, time = self._named("agent", "event") + as_list(text), self._named("time", "day")
        frame = filter_rows(respelt(frame, how, ids, time), how.where)
        return frame[find_columns(frame, names)].set_axis(names, axis=1) if names else frame

    def load(self) -> Bipartite:
        """Read the data. Their `notes` say what was left out or recoded."""
        layout = self.layout
        for name, value in self.options.items():
            if name not in LAYOUTS[layout] and value is not False:
                cause = f" cannot be used with {_LAYOUTS[layout][0]}."
                raise Refusal(Use(name, python=name), cause)
        source = self._by_name() if layout in ("table", "trades") else self
        data = source._with_party(source._links()) if layout == "table" else source._described()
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
            cause = f"Some rows have no {times.name}. Fill it in, or leave them out with "
            raise Refusal(cause, Use("where"), ".")
        tables = {f"{layer}_attributes": source._attributes(layer) for layer in self._wanted}
        parts = {}
        for year, rows in frame.groupby(
            periods(times, "year") if times.dtype.kind == "M" else times
        ):
            yearly = source.replace(time=None, where=None, **tables)
            yearly.file = rows
            parts[pd.Index([year]).tolist()[0]] = yearly.load()
        return parts

    def _named(self, *options: str) -> list[Any]:
        """The columns, or tables, that these options name."""
        return [name for option in options for name in as_sources(self.options.get(option))]

    def _own_columns(self, *options: str) -> list[Any]:
        return [n for n in self._named(*options) if isinstance(n, str | int) and not is_file(n)]

    def _needed(self) -> list[Any]:
        filtered = [condition.column for condition in conditions(self._how.where)]
        return (
            self._own_columns("agent_attributes", "event_attributes")
            + self._named(*_COLUMNS)
            + filtered
        )

    def _optional(self, layer: str) -> list[Any]:
        names = self._wanted[layer] + (self._named("party", "name") if layer == "agent" else [])
        return names + ["faction"] * ("party" in names)

    def _by_name(self) -> Source:
        """The source with its columns by name, where they are places from 0, or written "a,b"."""
        given = {option: self._named(option) for option in _COLUMNS if self._named(option)}
        if not any(re.search(r"^\d+$|,", str(c)) for found in given.values() for c in found):
            return self
        parts = {n: [p for c in found for p in _parts(c)] for n, found in given.items()}
        names = self.replace(**parts).columns()
        at_place = {at: name for at, name in enumerate(names) if not matching_columns(names, at)}
        for option, found in given.items():
            whole = all("," in str(c) and matching_columns(names, c) for c in found)
            given[option] = found if whole else [at_place.get(c, c) for c in parts[option]]
        return self.replace(**{n: found if found[1:] else found[0] for n, found in given.items()})

    def _frame(self, only: Any, more: Sequence[Any] = (), text: Sequence[Any] = ()) -> pd.DataFrame:
        if not self._paths:
            return as_frame(self.file)
        ids = [*text, *self._named("agent", "event", "type", "security")]
        amounts = self._named("weight", "bought", "sold", "quantity")
        only = None if callable(self._how.where) else only
        return read_frame(
            self._paths, self._how, [*self._needed(), *more, *text], ids, amounts, only
        )

    def _side_table(self, file: Any, ids: list[Any]) -> pd.DataFrame:
        try:
            return self.side(file).table(text=ids)
        except Refusal as refusal:
            if not any(isinstance(use, Use) and use.name in _OWN for use in refusal.args):
                raise
            raise ValueError(
                f"{self.side(file).files[0].name} must hold one table, whose first row names its "
                f"columns; call that of the ids {next(iter(ids), 'id')!r}."
            ) from None

    def _attributes(self, layer: str, columns: Any = ()) -> list[Any]:
        """The tables and columns that describe a layer, with the wanted ones among `columns`."""
        ids = [name for name in self._named(layer) if name != self._how.time]
        given = self._named(f"{layer}_attributes")
        found = [c for name in self._optional(layer) for c in matching_columns(columns, name)]
        return found + [self._side_table(s, ids) if is_file(s) else s for s in given]

    def _links(self) -> Bipartite:
        """The data as the layout's own reader gives them."""
        how, layout, paths = self._how, self.layout, self._paths
        if layout == "table":
            only = [*self._optional("agent"), *self._optional("event"), *self._named("agent")]
            frame = self._frame(only if self._named("agent") and self._named("event") else None)
            options = {option.name: getattr(how, option.name) for option in TABLE_OPTIONS}
            options |= {
                f"{at}_attributes": self._attributes(at, frame.columns) for at in self._wanted
            }
            return Bipartite.from_table(frame, **options)
        if layout == "trades":
            if how.agent is None or how.day is None:
                raise Refusal("Trades need the columns ", Use("agent"), " and ", Use("day"), ".")
            frame, options = self.table(), {o.name: getattr(how, o.name) for o in TRADE_OPTIONS}
            options["agent_attributes"] = self._attributes("agent", frame.columns)
            return trading_states(frame, how.agent, **options)
        if layout == "matrix":
            rows = "event" if how.transpose else "agent"
            described = self._own_columns(f"{rows}_attributes")
            data = read_wide(paths or self.file, described, self._optional(rows), how)
            return data.T if how.transpose else data
        if layout == "voteview":
            return voteview.read_ballots(paths, how, self.side)
        return read_network(paths, how) if paths else cast(Bipartite, self.file)

    def _described(self) -> Bipartite:
        """The data with side tables, times and filter, for the layouts whose readers take none."""
        how, layout, data = self._how, self.layout, self._links()
        for layer in ("event",) if layout == "trades" else ("agent", "event"):
            for table in self._attributes(layer):
                if isinstance(table, str | int):
                    find_column(getattr(data, f"{layer}_attributes"), table)
                else:
                    data = data.with_attributes(**{f"{layer}s": table})
        if how.time is not None:
            dates = {option.name: getattr(how, option.name) for option in DATE_OPTIONS}
            data = data.with_attributes(time=how.time, **dates)
        where = voteview.split_filter(how.where)[1] if layout == "voteview" else how.where
        return filter_layers(self._with_party(data), None if layout == "trades" else where)

    def _with_party(self, data: Bipartite) -> Bipartite:
        """Give the attributes `name` and `party` their usual names."""
        how, known = self._how, list(data.agent_attributes)
        usual = [c for name in ("party", "faction") for c in matching_columns(known, name)]
        party = usual[0] if usual and "party" in self._wanted["agent"] else None
        for new, old in ("name", how.name), ("party", party if how.party is None else how.party):
            if old is not None:
                lacking = self.layout == "table" and not matching_columns(known, old)
                offered = pd.DataFrame(columns=known + self.columns() if lacking else known)
                data = renamed(data, find_column(offered, old), new)
        if how.spells is None:
            return data
        ids = ["agent", "member", *self._named("agent")]
        return data.with_spells(self._side_table(how.spells, ids))
