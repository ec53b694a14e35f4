"""From a long table, a row per link, to the parts of a Bipartite."""

from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from bilink._checks import listing
from bilink._options import Option, Refusal, Use
from bilink.data.attributes import align, merged
from bilink.data.cells import CELL_OPTIONS, Coded, code_cells, code_weights
from bilink.data.dates import DATE_OPTIONS, respelt, to_times
from bilink.data.filters import conditions, filter_rows
from bilink.data.labels import (
    Array,
    Columns,
    Series,
    as_frame,
    as_list,
    factorize,
    find_column,
    find_columns,
    first_rows,
    group_codes,
    identify,
    is_sorted,
    matching_columns,
    name_rows,
    natural_key,
    pair_codes,
    word_key,
)
from bilink.data.settings import Column, Settings
from bilink.data.spells import Spells, event_ticks
from bilink.data.totals import TOTALS, without_totals

LINK_OPTIONS = (
    Column(
        "agent", None, "The column of the agents' ids, or several.", "list", label="Agent (who)"
    ),
    Column(
        "event", None, "The column of the events' ids, or several.", "list", label="Event (what)"
    ),
    Column(
        "type",
        None,
        "The column of the links' types, or a 0/1 column for each.",
        "list",
        label="Type of link",
    ),
    Column("weight", None, "The column of the links' weights."),
    Option(
        "duplicates",
        "error",
        "For rows that share a cell: sum the weights, drop exact repeats, split the event by time, "
        "or number each agent's repeats as further events.",
        choices=("error", "sum", "drop", "split", "number"),
    ),
    Option(
        "blank_ids", "error", "Whether to drop rows with a blank id.", choices=("error", "drop")
    ),
)
DESCRIBING_OPTIONS = (
    Column("time", None, "The column, or the events' attribute, that holds dates or years."),
    Option("where", None, 'Which rows to keep, as in "year >= 2000".'),
    Option("agent_attributes", None, "A table that describes the agents, or columns.", "file"),
    Option("event_attributes", None, "A table that describes the events, or columns.", "file"),
)
_SKIP_BLANKS = " with ", Use("blank_ids", "drop")
TABLE_OPTIONS = (*LINK_OPTIONS, *DESCRIBING_OPTIONS, *CELL_OPTIONS, TOTALS, *DATE_OPTIONS)


class Layer:
    """The agents or the events of a table: each row's code, the labels and their attributes."""

    def __init__(self, frame: pd.DataFrame, columns: Columns, *way_out: str | Use) -> None:
        self.codes, self.labels, self.attributes = identify(frame, columns, *way_out)
        self.histories: dict[Any, Spells] = {}

    def reorder(self, order: Array) -> None:
        self.codes = np.argsort(order).astype(np.int32)[self.codes]
        self.labels, self.attributes = self.labels[order], self.attributes.iloc[order]

    def describe(
        self,
        frame: pd.DataFrame,
        sources: Any,
        layer: str,
        other: Array,
        ticks: Array | None = None,
    ) -> None:
        """Add attributes from tables, or from columns, taking the value at the last of `other`.

        With `ticks`, the events' places in time, a column that changes keeps its history.
        """
        for source in as_sources(sources):
            if not isinstance(source, str | int):
                self.attributes = merged(self.attributes, align(source, self.labels, layer))
                continue
            name = find_column(frame, source)
            codes, values = factorize(frame[name])
            rank, latest = other if ticks is None else ticks[other], np.full(len(self.labels), -1)
            np.maximum.at(
                latest, self.codes, np.where(codes < 0, -1, pair_codes(rank, codes, len(values)))
            )
            chosen = np.where(latest < 0, -1, latest % max(len(values), 1))
            column = pd.Series(values).reindex(chosen).set_axis(self.labels)
            if ticks is not None and ((chosen[self.codes] != codes) & (codes >= 0)).any():
                history = Spells.observed(
                    self.codes, other, *group_codes(frame[name]), len(self.labels), ticks
                )
                self.histories[name], column = history, pd.Series(history.latest(), self.labels)
            self.attributes = merged(self.attributes, column.to_frame(name))


def as_sources(sources: Any) -> list[Any]:
    """The tables, and names of columns, that attributes are to come from."""
    return list(sources) if isinstance(sources, list | tuple) else [sources] * (sources is not None)


def _borrow(frame: pd.DataFrame, names: list[Any], ids: Columns, sources: Any, layer: str) -> Any:
    """Bring in those of the named columns that only an attribute table has."""
    for table in as_sources(sources):
        lacking = [name for name in names if not matching_columns(frame.columns, name)]
        if lacking and not isinstance(table, str | int):
            codes, labels, _ = identify(frame, ids, *_SKIP_BLANKS)
            attributes = align(table, labels, layer)
            for column in [c for name in lacking for c in matching_columns(attributes, name)]:
                frame[column] = pd.Categorical(attributes[column])[codes]
    return frame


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
        raise Refusal(
            f"There are different types for {first}{others}. If event ids restart each session, "
            "name several columns as the event; if one id covers several votes in a row, give ",
            Use("duplicates", "number"), ".",
        )  # fmt: skip
    raise Refusal(
        f"There are several weights for {first}{others}. Give ", Use("duplicates", "sum"), " to "
        "add them up, ", Use("duplicates", "drop"), " to drop exact repeats, or ",
        Use("duplicates", "split"), " with ", Use("time"), " to keep periods apart.",
    )  # fmt: skip


def _check(frame: pd.DataFrame, how: Settings) -> None:
    if how.agent is None or how.event is None:
        raise Refusal(
            "Say how to read the table: ", Use("agent"), " and ", Use("event"), " if it has a row "
            "per link, or ", Use("matrix", True, "bilink.read_matrix"), " for a wide one. Its "
            f"columns are {listing(frame, 12)}.",
        )  # fmt: skip
    if how.type is not None and how.weight is not None:
        raise Refusal("Give ", Use("type"), " or ", Use("weight"), ", not both.")
    if how.type is None and (how.codes or (how.weight is None and as_list(how.absent))):
        raise Refusal(
            Use("codes" if how.codes else "absent"), " needs the column of types: give ",
            Use("type"), ".",
        )  # fmt: skip
    if how.duplicates == "split" and how.time is None:
        raise Refusal(
            Use("duplicates", "split"), " needs the column of periods: give ", Use("time"), "."
        )
    if set(find_columns(frame, how.agent)) == set(find_columns(frame, how.event)):
        raise Refusal(Use("agent"), " and ", Use("event"), " must name different columns.")


def _types(frame: pd.DataFrame, whole: pd.DataFrame, how: Settings) -> Coded:
    def name(chosen: Array) -> str:
        return name_rows(frame, chosen)

    columns = find_columns(frame, how.type)
    if len(columns) > 1:  # a 0/1 column for each choice
        plain = Settings(absent=None)
        marks = np.array(
            [
                code_cells(codes, found.tolist(), "binary", plain, name).cells
                for codes, found in (factorize(frame[c]) for c in columns)
            ]
        )
        if (several := marks.sum(axis=0) > 1).any():
            raise ValueError(f"More than one of {listing(columns)} is marked in {name(several)}.")
        return code_cells(
            np.where(marks.any(axis=0), marks.argmax(axis=0), -1), columns, "typed", how, name
        )
    codes, found = factorize(frame[columns[0]])
    values = found.tolist()
    if frame is not whole and as_list(how.absent):  # a label may occur in filtered rows only
        named = set(map(word_key, as_list(how.absent)))
        values += [value for value in factorize(whole[columns[0]])[1] if word_key(value) in named]
    coded = code_cells(codes, values, "typed", how, name)
    n_blank = np.count_nonzero(codes < 0)
    return coded._replace(
        notes=coded.notes + (f"taken as no link: {n_blank:,} blank types",) * bool(n_blank)
    )


def table_parts(frame: Any, how: Settings) -> dict[str, Any]:
    """The constructor's arguments for `Bipartite.from_table`, and the positions to be `kept`."""
    frame = as_frame(frame)
    notes = tuple(frame.attrs.get("notes", ()))
    levels = [name for name in frame.index.names if name not in (None, "row", *frame.columns)]
    frame = frame.reset_index(levels) if levels else frame
    _check(frame, how)
    agent, event = find_columns(frame, how.agent), find_columns(frame, how.event)
    if how.blank_ids == "drop":
        blank = np.any([factorize(frame[name])[0] < 0 for name in agent + event], axis=0)
        frame, notes = (
            frame.loc[~blank],
            notes + (f"left out: {blank.sum():,} rows with a blank id",) * bool(blank.any()),
        )
    if frame.empty:
        raise ValueError("The table has no rows.")
    needed = [*as_list(how.time), *(condition.column for condition in conditions(how.where))]
    frame = _borrow(frame, needed, event, how.event_attributes, "event")
    frame = _borrow(frame, needed, agent, how.agent_attributes, "agent")
    whole = respelt(frame, how.dayfirst, how.date_format, agent + event, how.time)
    frame = filter_rows(whole, how.where)

    if how.duplicates == "split":
        event = list(dict.fromkeys([*event, find_column(frame, how.time)]))
    elif how.duplicates == "number":
        cell = [identify(frame, columns, *_SKIP_BLANKS)[0] for columns in (agent, event)]
        frame, event = (
            frame.assign(repeat=frame.groupby(cell).cumcount().to_numpy() + 1),
            [*event, "repeat"],
        )
        notes += (f"numbered as further events: {(frame['repeat'] > 1).sum():,} repeated rows",)
    agents, events, times = ordered_layers(frame, agent, event, how.time, *_SKIP_BLANKS)
    agents.describe(
        frame, how.agent_attributes, "agent", events.codes, event_ticks(events.labels, times)
    )
    events.describe(frame, how.event_attributes, "event", agents.codes)

    coded = Coded(np.ones(len(frame), dtype=bool), "binary")
    if how.type is not None:
        coded = _types(frame, whole, how)
    elif how.weight is not None:
        cells = frame[find_column(frame, how.weight)]
        coded = code_weights(cells, how.absent, how.negative, lambda bad: name_rows(frame, bad))
    parts = coded._asdict() | {"agents": agents.labels, "events": events.labels, "times": times}
    parts["matrix"] = _assemble(
        frame, agents, events, parts.pop("cells"), coded.kind, how.duplicates
    )
    if coded.kind == "weighted":
        kept, totals = without_totals(parts["matrix"], (agents.labels, events.labels), how.totals)
        parts, notes = parts | {"kept": kept} if totals else parts, notes + totals
    described = {"agent_attributes": agents.attributes, "event_attributes": events.attributes}
    return parts | described | {"histories": agents.histories, "notes": notes + coded.notes}
