"""A file with a row per agent and a column per event."""

import re
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from bilink._checks import listing
from bilink._options import Option, Refusal, Use
from bilink.data.bipartite import Bipartite
from bilink.data.labels import Index, as_frame, find_column, matching_columns, name_rows, word_key
from bilink.data.matrices import MATRIX_OPTIONS, grid_parts, holds_ids
from bilink.data.settings import Settings
from bilink.io.cells import Cells, distinct, stacked
from bilink.io.files import read_cells
from bilink.io.numerals import as_labels

WIDE_OPTIONS = (
    Option("matrix", None, "Read a matrix, with agents as rows.", "flag"),
    *MATRIX_OPTIONS,
)
_COMMON_TYPE = re.compile(r".{0,3}|abstain|sell")


def _place(names: list[Any], name: Any) -> int:
    placed = re.fullmatch(r"-?\d+", str(name)) and not matching_columns(names, name)
    if placed and abs(int(name)) < len(names):
        return int(name) % len(names)
    return names.index(find_column(pd.DataFrame(columns=names), name))


def _label_columns(cells: Cells, labels: Any) -> list[int]:
    """The column of the rows' labels, after any of row numbers."""
    first, last = cells.column(0, "labels"), len(cells.names) - 1
    numbered = [0] if cells.names[0] in ("", "Unnamed: 0", "index") else []
    if labels is not None:
        return [] if labels == "none" else sorted({*numbered, _place(cells.names, labels)})
    edges = [(last, last - 1)] if first.dtype.kind != "O" or first.duplicated().any() else []
    if numbered and first.tolist() in (list(range(n, n + len(first))) for n in (0, 1)):
        edges.insert(0, (1, 2))
    for at, beside in edges if last > 1 else ():
        column = cells.column(at, "labels").rename(cells.names[at])
        if (at == 1 or column.dtype.kind == "O") and holds_ids(
            column, cells.column(beside, "labels")
        ):
            return [*numbered, at]
    return [0]


def _row_labels(cells: Cells, columns: list[int]) -> Index:
    if not columns:
        return pd.RangeIndex(len(cells.rows))
    name, ids = cells.names[columns[-1]], cells.column(columns[-1], "labels")
    if (unfit := ids.isna() | ids.duplicated(keep=False)).any():
        raise Refusal(
            "A matrix's first column must give each row a label of its own, but it is blank or "
            f"repeated in {name_rows(ids.to_frame(), unfit.to_numpy())}. Name another column with ",
            Use("labels"), ", or give ", Use("labels", "none"), ". For a table with a row per "
            "link, give ", Use("agent"), " and ", Use("event"), ".",
        )  # fmt: skip
    if ids.dtype.kind == "i" and name != "":
        cells.notes.append(f"taken as the rows' labels: column {name!r}")
    return pd.Index(ids, name=name if isinstance(name, str) and name else None)


def _from_text(cells: Cells, described: list[Any], how: Settings) -> tuple[Bipartite, pd.DataFrame]:
    ids = _label_columns(cells, how.labels)
    rows, extra = _row_labels(cells, ids), [_place(cells.names, name) for name in described]
    attributes = pd.DataFrame({cells.names[at]: cells.column(at).array for at in extra}, rows)
    inner = np.delete(np.arange(len(cells.names)), ids + extra)
    if not len(inner):
        raise Refusal("The file has one column only. If that is wrong, give ", Use("sep"), ".")
    columns = as_labels(pa.array([str(cells.names[at]) for at in inner]))
    if how.header is False:
        columns = pd.RangeIndex(len(inner))
    elif columns.has_duplicates:
        repeated = listing(columns[columns.duplicated()].unique(), 5)
        raise Refusal(
            f"The columns' labels {repeated} occur more than once. If they are cells, give ",
            Use("header", False), ".",
        )  # fmt: skip
    texts, values = stacked(cells.table.select(inner.tolist())), None
    if how.kind == "weighted":
        flat = cells.numerals.amounts(texts, "The matrix")
    else:
        flat, found = distinct(texts)
        if how.kind == "typed" or how.codes:
            values = [_as_type(text) for text in found.to_pylist()]
        else:
            values = cells.numerals.amounts(found, "The matrix").tolist()
        values = ["" if value != value else value for value in values]
    parts = grid_parts(flat.reshape(len(inner), -1).T, values, (rows, columns), how)
    parts["notes"] = (*cells.notes, *parts["notes"])
    return Bipartite(**parts), attributes


def _as_type(text: str) -> Any:
    return int(key) if re.fullmatch(r"-?(0|[1-9]\d*)", key := word_key(text)) else text.strip()


def _check_no_description(data: Bipartite, option: str) -> None:
    """Refuse a first or last column, such as a party or remarks, whose values no other has."""
    counts = np.bincount(data.matrix.data, minlength=len(data.types) + 1)
    for at in (0, data.shape[1] - 1) if data.shape[1] > 3 else ():
        own = np.bincount(data.matrix.data[data.matrix.indices == at], minlength=len(counts))
        values, others = [data.types[code - 1] for code in np.flatnonzero(own)], counts > own
        unanimous = len(values) <= 1 and all(_COMMON_TYPE.fullmatch(word_key(v)) for v in values)
        if others.sum() > 1 and not unanimous and not own[others].any():
            name = data.events.tolist()[at]
            raise Refusal(
                f"Column {name!r} ({listing(values, 3)}) shares no value with the others, so it "
                "seems to describe the rows. List such columns in ", Use(option, [name]), ".",
            )  # fmt: skip


def _table(files: list[Path], how: Settings) -> Cells | pd.DataFrame:
    """One file's cells, or several files' rows under all their columns."""
    tables = [read_cells(file, how, amounts=...) for file in files]
    if len(tables) == 1:
        return tables[0]
    frames = [
        table.frame(table.names[:1]) if isinstance(table, Cells) else table for table in tables
    ]
    corner = frames[0].columns[0]
    return pd.concat([f.rename(columns={f.columns[0]: corner}) for f in frames], ignore_index=True)


def read_wide(files: Any, described: list[Any], optional: list[Any], how: Settings) -> Bipartite:
    """The matrix, whose `described` columns, and any of the `optional`, are attributes."""
    table = _table(files, how) if isinstance(files, list) else as_frame(files)
    names = table.names if isinstance(table, Cells) else list(table.columns)
    described = described + [c for name in optional for c in matching_columns(names, name)]
    if isinstance(table, Cells):
        data, attributes = _from_text(table, described, how)
    else:
        frame = as_frame(table)
        bare = isinstance(frame.index, pd.RangeIndex) and not frame.index.name
        if bare and how.labels is None and frame.iloc[:, 0].is_unique:
            frame = frame.set_index(frame.columns[0])
        attributes = frame[list(dict.fromkeys(find_column(frame, name) for name in described))]
        options = {option.name: getattr(how, option.name) for option in MATRIX_OPTIONS}
        data = Bipartite.from_matrix(frame.drop(columns=attributes.columns), **options)
    if data.kind == "typed" and not how.codes:
        _check_no_description(data, "event_attributes" if how.transpose else "agent_attributes")
    return data.with_attributes(attributes) if described else data
