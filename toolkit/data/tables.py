"""From a long table, a row per link, to the parts of a Bipartite."""

from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from bilink._checks import listing
from bilink._options import Option, Refusal, Use
from bilink._words import counted
from bilink.data.absence import absent_labels
from bilink.data.attributes import align
from bilink.data.cells import CELL_OPTIONS, Coded, code_cells, code_weights
from bilink.data.dates import DATE_OPTIONS, respelt
from bilink.data.filters import conditions, filter_rows
from bilink.data.labels import (
    MISSING,
    Array,
    Columns,
    as_frame,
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
from bilink.data.layers import Layer, as_sources, name_cell, ordered_layers
from bilink.data.settings import Column, Settings
from bilink.data.spells import event_ticks
from bilink.data.totals import TOTALS, without_totals

LINK_OPTIONS = (
    Column("agent", None, "The column, or columns, of agents' ids.", "list", label="Agent (who)"),
    Column("event", None, "The column, or columns, of events' ids.", "list", label="Event (what)"),
    Column("type", None, "The column of types, or one of 0/1 each.", "list", label="Type of link"),
    Column("weight", None, "The column of the links' weights."),
    Option(
        "duplicates",
        "error",
        "For rows that share a cell: sum the weights, drop exact repeats, split the event by time, "
        "or number each agent's repeats as further events.",
        choices=("error", "sum", "drop", "split", "number"),
    ),
    Option("blank_ids", "error", "Drop the rows with a blank id?", choices=("error", "drop")),
)
DESCRIBING_OPTIONS = (
    Column("time", None, "The column, or the events' attribute, that holds dates or years."),
    Option("where", None, 'Which rows to keep, as in "year >= 2000".'),
    Option("agent_attributes", None, "A table that describes the agents, or columns.", "file"),
    Option("event_attributes", None, "A table that describes the events, or columns.", "file"),
)
_MARKS = dict.fromkeys([*MISSING, "0", "false"], False) | dict.fromkeys(["1", "true", "x"], True)
_SKIP_BLANKS = " with ", Use("blank_ids", "drop")
TABLE_OPTIONS = (*LINK_OPTIONS, *DESCRIBING_OPTIONS, *CELL_OPTIONS, TOTALS, *DATE_OPTIONS)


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
        raise Refusal(Use("duplicates", "split"), " needs the periods: give ", Use("time"), ".")
    if set(find_columns(frame, how.agent)) == set(find_columns(frame, how.event)):
        raise Refusal(Use("agent"), " and ", Use("event"), " must name different columns.")


def _marked(frame: pd.DataFrame, name: Any) -> Array:
    codes, found = factorize(frame[name])
    marks = [_MARKS.get(word_key(value)) for value in found]
    if None in marks:
        raise ValueError(
            f"Column {name!r} must hold 1 or x, and 0 or blanks; got {listing(found, 5)}."
        )
    return np.array([*marks, False])[codes]


def _types(frame: pd.DataFrame, whole: pd.DataFrame, how: Settings) -> Coded:
    columns, name = find_columns(frame, how.type), partial(name_rows, frame)
    if len(columns) > 1:  # a 0/1 column for each choice
        marks = np.array([_marked(frame, column) for column in columns])
        if (several := marks.sum(axis=0) > 1).any():
            raise ValueError(f"More than one of {listing(columns)} is marked in {name(several)}.")
        codes = np.where(marks.any(axis=0), marks.argmax(axis=0), -1)
        return code_cells(codes, columns, "typed", how, name)
    codes, found = factorize(frame[columns[0]])
    values = found.tolist()
    if frame is not whole and as_list(how.absent):  # a label may occur in filtered rows only
        named = set(map(word_key, as_list(how.absent) + absent_labels(how.absent)))
        values += [value for value in factorize(whole[columns[0]])[1] if word_key(value) in named]
    coded = code_cells(codes, values, "typed", how, name)
    if n_blank := int(np.count_nonzero(codes < 0)):
        return coded._replace(
            notes=(*coded.notes, f"taken as no link: {counted(n_blank, 'blank type')}")
        )
    return coded


def _numbered(frame: pd.DataFrame, agent: Columns, event: Columns, notes: list[str]) -> Any:
    """Which of an agent's rows for an event each row is, from 1."""
    who, what = (identify(frame, columns, *_SKIP_BLANKS)[0] for columns in (agent, event))
    rows = pd.Series(what).groupby([who, what])
    repeat, size = rows.cumcount() + 1, rows.transform("size")
    notes.append(f"numbered as further events: {counted((repeat > 1).sum(), 'repeated row')}")
    if n_short := (size < size.groupby(what).transform("max")).sum():
        notes[-1] += (
            f"; an agent with fewer repeats than others gets the first numbers, so "
            f"{counted(n_short, 'row')} may be at the wrong event"
        )
    return repeat.to_numpy()


def table_parts(frame: Any, how: Settings) -> dict[str, Any]:
    """The constructor's arguments for `Bipartite.from_table`, and the positions to be `kept`."""
    frame = as_frame(frame)
    notes = list(frame.attrs.get("notes", ()))
    levels = [name for name in frame.index.names if name not in (None, "row", *frame.columns)]
    frame = frame.reset_index(levels) if levels else frame
    _check(frame, how)
    agent, event = find_columns(frame, how.agent), find_columns(frame, how.event)
    if how.blank_ids == "drop":
        blank = np.any([factorize(frame[name])[0] < 0 for name in agent + event], axis=0)
        notes += [f"left out: {counted(blank.sum(), 'row')} with a blank id"] if blank.any() else []
        frame = frame.loc[~blank].copy(deep=False)
    if frame.empty:
        raise ValueError("The table has no rows.")
    needed = [*as_list(how.time), *(condition.column for condition in conditions(how.where))]
    frame = _borrow(frame, needed, event, how.event_attributes, "event")
    frame = _borrow(frame, needed, agent, how.agent_attributes, "agent")
    whole = respelt(frame, how, agent + event, how.time)
    frame = filter_rows(whole, how.where)

    if how.duplicates == "split":
        event = list(dict.fromkeys([*event, find_column(frame, how.time)]))
    elif how.duplicates == "number":
        name = "repeat number" if "repeat" in frame else "repeat"
        frame, event = frame.assign(**{name: _numbered(frame, agent, event, notes)}), [*event, name]
    agents, events, times = ordered_layers(frame, agent, event, how.time, *_SKIP_BLANKS)
    ticks = event_ticks(events.labels, times)
    agents.describe(frame, how.agent_attributes, "agent", events.codes, ticks)
    events.describe(frame, how.event_attributes, "event", agents.codes)

    coded = Coded(np.ones(len(frame), dtype=bool), "binary")
    if how.type is not None:
        coded = _types(frame, whole, how)
    elif how.weight is not None:
        cells = frame[find_column(frame, how.weight)]
        coded = code_weights(cells, how.absent, how.negative, partial(name_rows, frame))
    parts: dict[str, Any] = coded._asdict() | {"times": times, "histories": agents.histories}
    matrix = _assemble(frame, agents, events, parts.pop("cells"), coded.kind, how.duplicates)
    if coded.kind == "weighted":
        kept, totals = without_totals(matrix, (agents.labels, events.labels), how)
        parts |= {"kept": kept} if totals else {}
        notes += totals
    for layer, found in ("agent", agents), ("event", events):
        parts |= {f"{layer}s": found.labels, f"{layer}_attributes": found.attributes}
        notes += found.notes
    return parts | {"matrix": matrix, "notes": (*notes, *coded.notes)}
