"""The one way in which files become tables."""

import csv
import glob
import lzma
import os
import re
import zipfile
import zlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TypeAlias

import pandas as pd
import pyarrow as pa

from bilink._checks import listing
from bilink._options import Refusal, Use
from bilink.data.dates import DATE_OPTIONS
from bilink.data.labels import EXACTLY, as_frame, as_list, matching_columns, natural_key
from bilink.data.settings import Settings
from bilink.io.cells import Cells, NoRowsError
from bilink.io.delimited import TEXT_OPTIONS, Text, check_size
from bilink.io.layout import HEADER, ROWS_EXAMINED, names_found
from bilink.io.numerals import DECIMAL, Numerals
from bilink.io.sheets import SHEET, Sheet

File: TypeAlias = str | os.PathLike[str]

FORMAT_OPTIONS = (*TEXT_OPTIONS, SHEET, HEADER, DECIMAL, *DATE_OPTIONS)
_STORED = {".parquet": "parquet", ".pq": "parquet", ".feather": "feather", ".arrow": "feather"}
_STORED[".dta"] = "stata"
_UNREADABLE = re.compile(
    r"(?i).*\.(rda|rdata|rds|dl|##[hd]|sav|sas7bdat|xls|xlsb|ods|numbers|jsonl?|graphml|gexf|gml|"
    r"xml|html?|pdf|docx?|pkl|pickle|np[yz]|mat|h5|sqlite|db)(\.(gz|bz2|xz|zip))?"
)
FILE_ENDING = re.compile(r"(?i)\.(csv|tsv|txt|xlsx|parquet|pq|feather|arrow|dta|gz|bz2|xz|zip)$")
_BROKEN = OSError, EOFError, csv.Error, zipfile.BadZipFile, lzma.LZMAError, zlib.error
_FRACTION = re.compile(r"-?\d*[.,]0*[1-9]\d*(e-?\d+)?$")  # a sign of values that hardly repeat


def existing(paths: Any) -> list[Path]:
    """The files that a path, a pattern such as votes/*.csv, or a list of them stands for."""
    files: list[Path] = []
    for path in [paths] if hasattr(paths, "read") else as_list(paths) or [None]:
        if not isinstance(path, str | os.PathLike):
            raise TypeError(f"Expected the path of a file, got {type(path).__name__}.")
        file = Path(path).expanduser()
        matches = [file] if file.is_file() else glob.glob(str(file))  # noqa: PTH207
        if not (found := sorted(filter(Path.is_file, map(Path, matches)), key=natural_key)):
            raise ValueError(f"There is no file {path}.")
        files += found
    return list(dict.fromkeys(files))


@contextmanager
def naming_faults(file: Path) -> Iterator[None]:
    """Turn what goes wrong in reading a file into a message with the cause and the fix."""
    try:
        yield
    except (UnicodeError, pa.ArrowInvalid) as error:
        if isinstance(error, pa.ArrowInvalid) and "UTF8" not in str(error):
            raise ValueError(f"{file.name} cannot be read: {str(error)[:200]}") from None
        raise Refusal(
            f"{file.name} is not text in the expected encoding. Save it as UTF-8 or, if all the "
            "files share another, name that, such as ", Use("encoding", "cp1252"), " or ",
            Use("encoding", "utf-16"), ".",
        ) from None  # fmt: skip
    except (*_BROKEN, LookupError, SyntaxError) as error:
        raise ValueError(f"{file.name} cannot be read: {error}.") from None


def _stored(file: Path) -> pd.DataFrame:
    from pyarrow import feather, parquet

    form = _STORED[file.suffix.lower()]
    n_rows, n_bytes = file.stat().st_size / 20, 10 * file.stat().st_size
    if form == "parquet":
        about = parquet.read_metadata(file)
        n_rows, n_bytes = about.num_rows, 30 * about.num_rows * about.num_columns
        n_bytes += sum(about.row_group(at).total_byte_size for at in range(about.num_row_groups))
    check_size(file, n_rows, n_bytes)
    if form != "stata":
        table = (parquet if form == "parquet" else feather).read_table(file)
        return as_frame(table.to_pandas(**EXACTLY))
    try:
        return pd.read_stata(file)
    except ValueError as error:
        raise OSError(str(error).strip().split(". ")[0]) from None


def _opened(file: Path, wanted: Sequence[Any], how: Settings) -> Text | Sheet:
    if named := _UNREADABLE.fullmatch(file.name):
        maker = {"rd": " of R", "dl": " of UCINET", "##": " of UCINET"}.get(
            named[1][:2].lower(), ""
        )
        raise ValueError(f"The .{named[1]} files{maker} cannot be read. Save it as CSV or .xlsx.")
    return (Sheet if file.suffix.lower() in (".xlsx", ".xlsm") else Text)(file, wanted, how)


def column_names(file: Path, wanted: Sequence[Any], how: Settings) -> list[Any]:
    with naming_faults(file):
        if file.suffix.lower() in _STORED:
            return list(_stored(file))
        return _opened(file, wanted, how).header.names


def _kept(opened: Text | Sheet, wanted: Any, only: Any, amounts: Any) -> dict[int, bool]:
    """The places of the columns to read, and whether the values of each repeat."""
    names, sample = opened.header.names, opened.rows[:ROWS_EXAMINED][-1]
    if amounts is ...:
        return dict.fromkeys(range(len(names)), False)
    used = set(names)
    if only is not None and names_found(names, wanted) == len(wanted):  # or a refusal lists all
        used = {"", names[0], *(c for n in (*wanted, *only) for c in matching_columns(names, n))}
    varied = {column for name in amounts for column in matching_columns(names, name)}
    varied |= {name for name, cell in zip(names, sample, strict=False) if _FRACTION.match(cell)}
    return {at: name not in varied for at, name in enumerate(names) if name in used}


def read_cells(
    file: Path, how: Settings, wanted: Any = (), only: Any = None, amounts: Any = ()
) -> Cells | pd.DataFrame:
    """A file's cells as text, or the table itself where the format stores its types.

    The `wanted` columns help to find the header, and with `only` just these and those are kept.
    `amounts` are the columns whose values hardly repeat; ... stands for a whole matrix.
    """
    with naming_faults(file):
        if file.suffix.lower() in _STORED:
            return _stored(file)
        opened = _opened(file, wanted, how)
        table = opened.cells(kept := _kept(opened, wanted, only, amounts))
    names, titles, n_above = opened.header
    if isinstance(opened, Sheet):
        numerals = Numerals(how.decimal, True, opened.exact)
    else:
        numerals = Numerals(how.decimal, opened.sep == ";")
    above = [" ".join(filter(None, row))[:60] for row in titles if any(row) and row[0] != "sep="]
    notes = [f"left out above the table: {listing(above, 3)}"] if above else []
    rows = pd.RangeIndex(n_above + 1, n_above + 1 + len(table), name="row")
    cells = Cells([names[at] for at in kept], table, rows, numerals, notes)
    if isinstance(opened, Text):
        cells.check_quotes(opened.sep, len(names))
    cells.tidy(file.name, is_matrix=amounts is ...)
    if amounts is not ... and how.totals != "keep":
        cells.drop_totals([*as_list(how.agent), *as_list(how.event)])
    return cells


def read_frame(
    files: list[Path], how: Settings, wanted: list[Any], ids: Any, amounts: Any, only: Any = None
) -> pd.DataFrame:
    """The files' tables as one. Their names make the column "file", if it is of use.

    `ids` are read as labels. With `only`, as in `read_cells`, labels stay categories.
    """
    frames, filled, notes = [], list[Path](), []
    for file in files:
        try:
            cells = read_cells(file, how, wanted, only, amounts)
        except NoRowsError:
            if not filled and file == files[-1]:
                raise
            notes.append(f"{file.name}: no rows")
            continue
        frames.append(cells.frame(ids, amounts, bool(only)) if isinstance(cells, Cells) else cells)
        filled.append(file)
    first = frames[0]
    if len(files) == 1 and ("file" not in wanted or matching_columns(first.columns, "file")):
        return first
    stems = [FILE_ENDING.sub("", FILE_ENDING.sub("", file.name)) for file in filled]
    labels = stems if len(set(stems)) == len(filled) else list(map(str, filled))
    for at, (file, frame) in enumerate(zip(filled, frames, strict=True)):
        frame = frame.rename(
            columns={c: name for name in first for c in matching_columns(frame, name)}
        )
        for name in wanted:
            if matching_columns(first, name) and not matching_columns(frame, name):
                raise ValueError(
                    f"{file.name} lacks the column {name!r}, which the first file has."
                )
        notes += [f"{file.name}: {note}" for note in frame.attrs.get("notes", ())]
        frames[at] = frame if "file" in frame else frame.assign(file=labels[at])
    table = pd.concat(frames, keys=[file.name for file in filled], names=[None, None])
    table.attrs["notes"] = notes if len(notes) < 7 else [*notes[:5], f"and {len(notes) - 5:,} more"]
    return table
