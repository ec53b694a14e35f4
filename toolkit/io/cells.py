"""A file's cells as text: what around the table is left out, and how columns get their types."""

import re
from collections.abc import Collection
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from bilink._checks import listing
from bilink._words import counted
from bilink.data.labels import ID_NAME, Array, Index, Series, matching_columns
from bilink.data.totals import TOTAL_NAME
from bilink.io.layout import NUMBER
from bilink.io.numerals import Numerals, as_labels, matching

_NOTE = re.compile(r"(?i)# |```|\* |(source|note)s?:")
_SPACES = " \t\ufeff\x1a\N{NO-BREAK SPACE}"


class NoRowsError(ValueError):
    """A file holds a header and nothing else."""


def distinct(column: Any) -> tuple[Array, Any]:
    """Each cell's place among the column's distinct texts, and those texts."""
    coded = column.dictionary_encode().combine_chunks()
    return np.asarray(coded.indices), coded.dictionary


def stacked(table: pa.Table) -> Any:
    """All the cells, column after column."""
    chunks = [chunk for batch in table.to_batches() for chunk in batch.columns]
    by_column = [c for at in range(table.num_columns) for c in chunks[at :: table.num_columns]]
    texts = [c if isinstance(c, pa.StringArray) else c.cast(pa.string()) for c in by_column]
    return pa.chunked_array([pa.concat_arrays(texts)])


def _among(column: Any, texts: list[str]) -> Array:
    """Which cells hold one of these texts, give or take spaces."""
    codes, found = (
        distinct(column) if pa.types.is_dictionary(column.type) else (slice(None), column)
    )
    chosen = np.asarray(pc.is_in(pc.utf8_trim(found, _SPACES), pa.array(texts)))
    return chosen[codes] if chosen.any() else np.zeros(len(column), bool)


@dataclass
class Cells:
    """Text under its columns' `names`, with the file's row numbers."""

    names: list[Any]
    table: pa.Table
    rows: Index
    numerals: Numerals
    notes: list[str]
    trimmed: bool = False

    def check_quotes(self, sep: str, width: int) -> None:
        """Refuse a value that holds whole rows, or the file's end: its quote was left open."""
        cell = f"([^\\n{re.escape(sep)}]*)"
        row = (
            rf"\n{cell}({re.escape(sep)}[^ \n{re.escape(sep)}]{cell}){{{min(width, 100) - 1}}}\r?\n"
        )
        if any(pa.types.is_dictionary(kind) for kind in self.table.schema.types[:100]):
            self.table = self.table.unify_dictionaries().combine_chunks()
        for at in range(max(len(self.names) - 100, 0), len(self.names)) if len(self.table) else ():
            column = self.table.column(at)
            texts = distinct(column)[1] if pa.types.is_dictionary(column.type) else column[-1:]
            if (width > 1 and matching(texts, row).any()) or column[-1].as_py().endswith("\n"):
                raise ValueError(
                    f"A quote in column {self.names[at]!r} is left open, so the rows below became "
                    "part of it: close every quote."
                )

    def tidy(self, name: str, is_matrix: bool) -> None:
        """Leave out empty rows and columns, repeated headers and notes."""
        filled = {
            at: ~_among(self.table.column(at), [""])
            for at, name in enumerate(self.names)
            if name == ""
        }
        for at, cells in filled.items():
            labels_last = is_matrix and self.names[0] and cells.all()
            if cells.any() and not any(self.names[at:]) and not labels_last:
                raise ValueError(
                    f"{name} has more values than column names in row "
                    f"{listing(self.rows[cells], 5)}. Name every column, and put quotes around "
                    "values that hold the separator."
                )
        for at in [at for at in reversed(filled) if not filled[at].any()]:
            self.table = self.table.remove_column(at)
            del self.names[at]
        self._drop(self._clutter())
        if not len(self.table):
            raise NoRowsError(f"{name} has no rows below its header ({listing(self.names, 8)}).")

    def _drop(self, places: list[int]) -> None:
        if places:
            kept = np.ones(len(self.table), bool)
            kept[places] = False
            self.table, self.rows, self.trimmed = self.table.filter(kept), self.rows[kept], True

    def _clutter(self) -> list[int]:
        # The last columns narrow the rows down, so a clean file costs one pass over one column.
        width, suspects = len(self.names), None
        for at in range(width - 1, max(width - 20, 0) - (width == 1), -1):
            column = self.table.column(at)
            found = np.flatnonzero(
                _among(
                    column if suspects is None else column.take(suspects), ["", str(self.names[at])]
                )
            )
            if not len(suspects := found if suspects is None else suspects[found]):
                return []
        assert suspects is not None
        cells = np.asarray(pc.utf8_trim(stacked(self.table.take(suspects)), _SPACES)).reshape(
            width, -1
        )
        lone, empty = (cells[1:] == "").all(axis=0), (cells == "").all(axis=0)
        repeats = (np.array(self.names, object) == cells.T).all(axis=1)
        at_end = suspects - np.arange(len(suspects)) == len(self.table) - len(suspects)
        noted = np.array([bool(_NOTE.match(cell)) for cell in cells[0]]) | (
            np.cumsum(empty & at_end) > 0
        )
        notes = lone & ~empty & noted & (width > 1)
        if notes.any():
            self.notes.append(
                f"left out as notes: {listing([note[:60] for note in cells[0][notes]], 3)}"
            )
        if repeats.any():
            self.notes.append(f"left out: {counted(repeats.sum(), 'repeat')} of the header")
        return list(suspects[empty | repeats | notes])

    def drop_totals(self, ids: list[Any]) -> None:
        """Leave out a last row that is called a total and holds nothing but sums or counts."""
        last = [cell.strip() for cell in stacked(self.table[-1:]).to_pylist()]
        words = [cell for cell in last if cell and not NUMBER.fullmatch(cell.lstrip("$€£¥"))]
        if len(self.table) < 3 or not words or not all(re.search(TOTAL_NAME, w) for w in words):
            return
        sums, gaps = [], "" in last or len(words) > 1
        for at in (at for at, cell in enumerate(last) if cell and cell not in words):
            if not gaps and len(self.table) < 6 and matching_columns(ids, self.names[at]):
                return  # a few ids may add up by chance
            codes, texts = distinct(self.table.column(at))
            numbers = self.numerals.numbers(texts, f"Column {self.names[at]!r}")[codes]
            parts, total = numbers[:-1], numbers[-1]
            adds = np.isclose(total, np.nansum(parts), rtol=0.01)
            sums.append((adds or (gaps and total == len(parts)), np.count_nonzero(parts) > 1))
        if any(map(all, sums)) and (gaps or all(adds for adds, _ in sums)):
            self.notes.append(f"left out as totals: row {self.rows[-1]}")
            self._drop([len(self.table) - 1])

    def column(self, at: int, role: str = "values", compact: bool = False) -> Series:
        """A column as "labels", as "amounts", or as the "values" that it holds throughout.

        With `compact`, labels stay categories, which spares expanding a long column of few.
        """
        column, name = self.table.column(at), f"Column {self.names[at]!r}"
        if role != "labels" and not pa.types.is_dictionary(column.type):
            return pd.Series(getattr(self.numerals, role)(column, name), self.rows)
        codes, texts = distinct(column)
        if self.trimmed and not (used := np.bincount(codes, minlength=len(texts)) > 0).all():
            codes, texts = (np.cumsum(used, dtype=np.int32) - 1)[codes], texts.filter(used)
        labels = (
            as_labels(texts)
            if role == "labels"
            else pd.Index(getattr(self.numerals, role)(texts, name))
        )
        if not compact or role == "amounts" or labels.dtype.kind == "f":
            return pd.Series(labels.take(codes), self.rows)
        lookup, given = np.full(len(texts), -1, np.int32), np.asarray(labels.notna())
        lookup[given], labels = pd.factorize(
            labels if given.all() else as_labels(texts.filter(given))
        )
        codes = codes if len(labels) == len(lookup) else lookup[codes]
        return pd.Series(
            pd.Categorical.from_codes(codes, labels, validate=False), self.rows, copy=False
        )

    def frame(
        self, labels: Collection[Any] = (), amounts: Collection[Any] = (), compact: bool = False
    ) -> pd.DataFrame:
        """The table, with numbers wherever they fill a column that is not one of `labels`."""
        roles = {
            c: role
            for role, names in (("amounts", amounts), ("labels", labels))
            for name in names
            for c in matching_columns(self.names, name)
        }
        columns = [
            self.column(
                at, roles.get(name, "labels" if ID_NAME.search(str(name)) else "values"), compact
            )
            for at, name in enumerate(self.names)
        ]
        frame = pd.concat(columns, axis=1).set_axis(self.names, axis=1)
        if self.notes:
            frame.attrs["notes"] = self.notes
        return frame
