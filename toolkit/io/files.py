"""The one way in which files become tables: CSV and its kin, Excel and Parquet."""

import csv
import lzma
import os
import re
import zipfile
import zlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import date
from itertools import takewhile
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from bilink._checks import TooLargeError, check_choice, check_memory, listing
from bilink.data.cells import MISSING
from bilink.data.labels import Array, Index, Series, label_key, name_rows, word_key
from bilink.io.delimited import check_size, read_cells
from bilink.io.layout import ROWS_EXAMINED, Rows, find_header, names_found
from bilink.io.numerals import parse_numbers

File: TypeAlias = str | os.PathLike[str]

TOTALS = ("total", "totals", "sum", "grand total")

_NOTE = r"(?i)# |```|\* |(source|note)s?:"
_EXCEL = (".xlsx", ".xlsm")
_PARQUET = (".parquet", ".pq")
_OTHER_FORMATS = (".xls", ".xlsb", ".ods", ".dta", ".sav", ".rds", ".rdata", ".json", ".numbers")
_INTEGER = re.compile(r"-?(0|[1-9][0-9]{0,17})")
_CODE = r"(?:0[0-9]|[0-9]{16,}$)"


@dataclass(frozen=True)
class Table:
    """A file's cells under its header, indexed by row number, and how it writes numbers."""

    frame: pd.DataFrame
    is_text: bool = True
    decimal: str | None = None
    commas_likely: bool = False

    def numbers(self, texts: Any, name: object) -> Array:
        """The number in each text, or NaN."""
        return parse_numbers(texts, self.decimal, self.commas_likely, name)

    def amounts(self, texts: Any, name: object) -> Array:
        """Numbers, with any other text left in place to be matched or refused."""
        numbers = self.numbers(texts, name)
        other = np.isnan(numbers) & np.asarray(texts != "")
        return np.where(other, texts, numbers) if other.any() else numbers

    def values(self, column: Series, compact: bool = False) -> Series:
        """A column as numbers if that is all it holds, else as text; blanks are missing."""
        if isinstance(column.dtype, pd.ArrowDtype):  # values that hardly repeat
            codes, labels = np.arange(len(column)), as_labels(column)
        else:
            cells = pd.Categorical(column, copy=False)
            codes, labels = cells.codes, as_labels(cells.categories)
        if labels.dtype.kind == "O":
            texts = labels.fillna("")
            given = ~texts.str.lower().isin(MISSING)
            worded = np.asarray(texts.str.match(_CODE) | texts.str[:1].str.isalpha(), dtype=bool)
            if given.any() and not worded[given].any():
                numbers = self.numbers(texts, f"Column {column.name!r}")
                if not np.isnan(numbers[given]).any():
                    labels = pd.Index(numbers)
        if compact and labels.dtype.kind != "f":
            return as_categories(column)
        return pd.Series(labels.take(codes), index=column.index)


def as_labels(texts: Any) -> Index:
    """Texts as whole numbers if all are plainly that, so that 007 and NA stay as they are."""
    cells: Index = pd.Index(texts).astype(str).str.strip()
    odd = ~np.asarray(cells.str.fullmatch(_INTEGER.pattern), dtype=bool)
    keys = (cell if cell.isascii() and "." not in cell else word_key(cell) for cell in cells[odd])
    respelt = list(takewhile(_INTEGER.fullmatch, keys))
    if not len(cells) or len(respelt) < odd.sum():
        return cells.where(cells != "").rename(None)
    numbers = cells.where(~odd, "0").astype("string[pyarrow]").astype("int64[pyarrow]")
    whole = numbers.to_numpy(np.int64, copy=True)
    whole[odd] = list(map(int, respelt))
    return pd.Index(whole)


def as_categories(column: Series) -> Series:
    """`as_labels` for a long column of few values, without expanding it."""
    cells = pd.Categorical(column, copy=False)
    given = np.flatnonzero(cells.categories.str.strip() != "")
    if (swallowed := cells.categories.str.contains(r"\n.*[,;|\t].*\n")).any():
        raise ValueError(
            f"In {name_rows(column.to_frame(), swallowed[cells.codes])}, a quote in column "
            f"{column.name!r} is left open, so the rows below became part of it. Close the quote."
        )
    lookup = np.full(len(cells.categories), -1, dtype=cells.codes.dtype)
    lookup[given], labels = pd.factorize(as_labels(cells.categories[given]))
    codes = cells.codes if len(labels) == len(lookup) else lookup[cells.codes]
    values = pd.Categorical.from_codes(codes, labels, validate=False)
    return pd.Series(values, index=column.index, copy=False)


def existing(path: File) -> Path:
    """The path of a file that is there."""
    if not isinstance(path, str | os.PathLike):
        raise TypeError(
            f"Expected the path of a file, got {type(path).__name__}. "
            "For data in memory, use Bipartite.from_table or Bipartite.from_matrix."
        )
    file = Path(path).expanduser()
    if not file.is_file():
        raise ValueError(f"There is no file {file.absolute()}.")
    return file


@contextmanager
def naming_faults(file: Path) -> Iterator[None]:
    """Turn what goes wrong in reading a file into a message with the cause and the fix."""
    try:
        yield
    except UnicodeError:
        raise ValueError(
            f"{file.name} is not text in the expected encoding. Save it as UTF-8, or name its "
            'encoding, such as encoding="cp1252" or encoding="utf-16".'
        ) from None
    except pd.errors.EmptyDataError:
        raise ValueError(f"{file.name} is empty.") from None
    except (pd.errors.ParserError, csv.Error) as error:
        cause = str(error).split("error: ")[-1].strip()
        raise ValueError(
            f"{file.name} is not an even table: {cause}. Put quotes around values that hold the "
            "separator, and close every quote."
        ) from None
    except (
        OSError,
        EOFError,
        LookupError,
        zipfile.BadZipFile,
        lzma.LZMAError,
        zlib.error,
    ) as error:
        raise ValueError(f"{file.name} cannot be read: {error}.") from None


def _cell_text(cell: object) -> str:
    return label_key(cell) if isinstance(cell, date) else "" if cell != cell else str(cell)


def _read_parquet(file: Path) -> pd.DataFrame:
    from pyarrow import parquet

    try:
        about = parquet.read_metadata(file)
        stored = sum(about.row_group(at).total_byte_size for at in range(about.num_row_groups))
        check_size(file, about.num_rows, stored + 30 * about.num_rows * about.num_columns)
        return pd.read_parquet(file)
    except TooLargeError:
        raise
    except (OSError, ValueError) as error:
        raise ValueError(f"{file.name} cannot be read as Parquet: {error}") from None


def _read_excel(
    file: Path, wanted: Sequence[Any], sheet: str | int | None
) -> tuple[list[str], pd.DataFrame]:
    with naming_faults(file), zipfile.ZipFile(file) as archive:
        unpacked = sum(member.file_size for member in archive.infolist())
    check_memory(f"Reading {file.name}", 6 * unpacked, "Save the sheet that you need as CSV.")
    with naming_faults(file), pd.ExcelFile(file, engine="openpyxl") as book:

        def rows(name: str | int, most: int | None = None) -> Rows:
            cells = pd.read_excel(
                book, name, header=None, dtype=object, na_filter=False, nrows=most
            )
            return [list(map(_cell_text, row)) for row in cells.to_numpy()]

        names = book.sheet_names
        if sheet is not None:
            check_choice(
                "sheet", sheet, [*names, *range(len(names))] if isinstance(sheet, int) else names
            )
        heads = {name: rows(name, ROWS_EXAMINED) for name in (names if sheet is None else [sheet])}
        merits = {
            name: (max(names_found(row, wanted) for row in head), len(head[0]) > 1)
            for name, head in heads.items()
            if any(cell.strip() for row in head for cell in row)
        }
        fitting = [name for name in merits if merits[name] == max(merits.values())]
        if len(fitting) != 1:
            raise ValueError(
                f"{file.name} has tables in the sheets {listing(fitting)}: choose one with sheet=."
                if fitting
                else f"{file.name} is empty."
            )
        at, table = find_header(heads[fitting[0]], wanted), rows(fitting[0])
    index = pd.RangeIndex(at + 2, len(table) + 1)
    cells = pd.DataFrame(table[at + 1 :], index, range(len(table[at])), dtype=object)
    return [name.strip() for name in table[at]], cells


def _blank(column: Series) -> Array:
    if isinstance(column.dtype, pd.CategoricalDtype):
        blank = np.flatnonzero(_blank(column.cat.categories.to_series()))
        return np.isin(column.cat.codes, blank) if len(blank) else np.zeros(len(column), bool)
    return np.asarray(column.str.strip() == "")


def _without_clutter(frame: pd.DataFrame) -> pd.DataFrame:
    """Leave out empty rows and columns, repeats of the header, notes and a last row of totals."""
    unnamed = [at for at, name in enumerate(frame) if not name and _blank(frame.iloc[:, at]).all()]
    if unnamed:
        frame = frame.iloc[:, np.delete(np.arange(frame.shape[1]), unnamed)]
    if frame.empty:
        return frame
    # Each test narrows down the rows left by the one before, so clean files cost one pass.
    short, repeats = np.arange(0), np.arange(0)
    if frame.shape[1] > 1:
        short = np.flatnonzero(_blank(frame.iloc[:, -1]))
        repeats = np.flatnonzero(frame.iloc[:, -1] == frame.columns[-1])
    for at in range(frame.shape[1] - 1):
        if len(repeats):
            cells = frame.iloc[repeats, at].astype(str).str.strip(" \ufeff")
            repeats = repeats[cells == frame.columns[at]]
        if len(short) and at:
            short = short[_blank(frame.iloc[short, at])]
    first = frame.iloc[short, 0].astype(str).str.strip(" \t\x1a")
    empty = np.asarray(first == "")
    at_end = short - np.arange(len(short)) == len(frame) - len(short)
    notes = np.asarray(first.str.match(_NOTE), bool) | (np.cumsum(empty & at_end) > 0)
    dropped = np.append(short[empty | notes], repeats)
    last = len(frame) - 1 - np.isin(len(frame) - 1 - np.arange(len(dropped) + 1), dropped).argmin()
    label = frame.iloc[max(int(last), 0), 0]
    if word_key(label) in TOTALS and (frame.iloc[:, 0] == label).sum() == 1:
        dropped = np.append(dropped, last)
    if not len(dropped):
        return frame
    kept = frame.iloc[np.delete(np.arange(len(frame)), dropped)].copy(deep=False)
    for at, dtype in enumerate(kept.dtypes):
        if isinstance(dtype, pd.CategoricalDtype):
            kept.isetitem(at, kept.iloc[:, at].cat.remove_unused_categories().array)
    return kept


def load(
    path: File,
    wanted: Sequence[Any] = (),
    *,
    everything: bool = True,
    amounts: Any = None,
    sep: str | None = None,
    sheet: str | int | None = None,
    encoding: str = "utf-8",
    decimal: str | None = None,
) -> Table:
    """Read a file's cells as text.

    The `wanted` column names help to find the header, and unless `everything` is set only they
    are kept. `amounts` names the column (or is ... for all) whose values hardly repeat.
    """
    file = existing(path)
    suffix = file.suffix.lower()
    if decimal is not None:
        check_choice("decimal", decimal, (".", ","))
    if suffix in _OTHER_FORMATS:
        raise ValueError(f"{suffix} files cannot be read: save it as CSV, .xlsx or Parquet.")
    if suffix in _PARQUET:
        return Table(_read_parquet(file), is_text=False)
    if suffix in _EXCEL:
        names, cells = _read_excel(file, wanted, sheet)
    else:
        with naming_faults(file):
            names, cells, sep = read_cells(file, wanted, everything, amounts, sep, encoding)
    last_named = max(at for at, name in enumerate(names) if name)
    for at in range(last_named + 1, len(names)):
        if (spilt := ~_blank(cells[at])).any():
            raise ValueError(
                f"{file.name} has more values than column names in {name_rows(cells, spilt)}. "
                "Name every column, and put quotes around values that hold the separator."
            )
    frame = cells.set_axis([names[at] for at in map(int, cells.columns)], axis=1)
    frame = _without_clutter(frame.rename_axis("row"))
    if frame.empty:
        raise ValueError(f"{file.name} has no rows below its header ({listing(names, 8)}).")
    return Table(frame, True, decimal, commas_likely=sep == ";")
