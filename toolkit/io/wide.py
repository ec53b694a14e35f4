"""A file with a row per agent and a column per event."""

import re
from typing import Any

import pandas as pd
import pyarrow as pa

from bilink._checks import listing
from bilink._options import Option, Refusal, Use
from bilink.data.bipartite import Bipartite
from bilink.data.labels import Array, Index, as_frame, flat_index, matching_columns, word_key
from bilink.data.matrices import MATRIX_OPTIONS, frame_parts, wide_parts
from bilink.data.provenance import is_simulated
from bilink.data.row_labels import place
from bilink.data.settings import Settings
from bilink.io.cells import Cells, distinct, stacked
from bilink.io.files import read_cells
from bilink.io.numerals import as_labels

WIDE_OPTIONS = (
    Option("matrix", None, "Read a matrix, with agents as rows.", "flag"),
    *MATRIX_OPTIONS,
)


def _as_type(text: str) -> Any:
    return int(key) if re.fullmatch(r"-?(0|[1-9]\d*)", key := word_key(text)) else text.strip()


def _text_parts(cells: Cells, described: list[Any], how: Settings) -> dict[str, Any]:
    def block(inner: Array) -> tuple[Array, Any, Index]:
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
        return flat.reshape(len(inner), -1).T, values, columns

    valued = {place(cells.names, name) for name in described} - {0}
    parts = wide_parts(
        cells.names,
        lambda at: cells.column(at, "values" if at in valued else "labels"),
        block,
        None,
        described,
        how,
    )
    return parts | {"notes": (*cells.notes, *parts["notes"])}


def _joined(tables: list[Cells | pd.DataFrame]) -> pd.DataFrame:
    """The files' rows under all their columns. Rows of one label are joined, unless they clash."""
    frames = [t.frame(t.names[:1]) if isinstance(t, Cells) else as_frame(t) for t in tables]
    corner = frames[0].columns[0]
    frames = [frame.rename(columns={frame.columns[0]: corner}) for frame in frames]
    rows = pd.concat(frames, ignore_index=True)
    rows[corner] = as_labels(pa.array(rows[corner].astype("string").fillna("")))
    by_label = rows.groupby(corner, sort=False, dropna=False)
    shared = all(frame[corner].is_unique for frame in frames) and not rows[corner].is_unique
    agree = shared and (by_label.nunique() < 2).all(axis=None)
    return by_label.first().reset_index() if agree else rows


def read_wide(files: Any, described: list[Any], optional: list[Any], how: Settings) -> Bipartite:
    """The matrix, whose `described` columns, and any of the `optional`, are attributes."""
    table = files
    if isinstance(files, list):
        tables = [read_cells(file, how, amounts=...) for file in files]
        table = _joined(tables) if tables[1:] else tables[0]
    names = table.names if isinstance(table, Cells) else list(table.columns)
    described = described + [c for name in optional for c in matching_columns(names, name)]
    if isinstance(table, Cells):
        return Bipartite(**_text_parts(table, described, how))
    frame = as_frame(table)
    bare = table is not files and isinstance(frame.index, pd.RangeIndex) and not frame.index.name
    parts = frame_parts(frame, None if bare else flat_index(frame.index), described, how)
    return Bipartite(**parts, simulated=is_simulated(frame))
