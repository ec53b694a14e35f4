"""Reading the cells of a text file, all as text, so that no label is altered."""

import bz2
import gzip
import io
import lzma
import re
import zipfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from itertools import islice
from pathlib import Path
from typing import IO, Any

import pandas as pd

from bilink._checks import check_memory, listing
from bilink.data.labels import matching_columns
from bilink.io.layout import ROWS_EXAMINED, find_header, find_separator, names_found, split_lines

_WIDEST_FOR_ARROW = 2000
_FRACTION = re.compile(r"-?\d*[.,]0*[1-9]\d*(e-?\d+)?$")  # a sign of values that hardly repeat
_SAMPLE = 1 << 21  # bytes


def _zip_member(stored: IO[bytes]) -> IO[bytes]:
    with zipfile.ZipFile(stored) as archive:
        names = [n for n in archive.namelist() if not n.endswith("/") and "__MACOSX" not in n]
        if len(names) != 1:
            name = Path(stored.name).name
            raise ValueError(f"{name} must hold one file, not {listing(names) or 'none'}.")
        return archive.open(names[0])


_OPENERS: dict[str, Callable[[IO[bytes]], Any]] = {
    ".gz": gzip.open,
    ".bz2": bz2.open,
    ".xz": lzma.open,
    ".zip": _zip_member,
}


@contextmanager
def _open(file: Path) -> Iterator[tuple[Any, IO[bytes]]]:
    """The file's contents, and the bytes that they are stored as."""
    opener = _OPENERS.get(file.suffix.lower())
    with file.open("rb") as stored, opener(stored) if opener else stored as stream:
        yield stream, stored


def _estimate_size(file: Path) -> tuple[float, float]:
    """The rows and the bytes of text in a file, judging by how it starts."""
    with _open(file) as (stream, stored):
        head = stream.read(_SAMPLE)
        times = file.stat().st_size / stored.tell() if len(head) == _SAMPLE else 1
    return times * (head.count(b"\n") or head.count(b"\r")), times * len(head)


def check_size(file: Path, n_rows: float, n_bytes: float) -> None:
    """Refuse a file that would take more than the memory limit to read."""
    check_memory(
        f"Reading {file.name} (about {float(f'{n_rows:.2g}'):,.0f} rows)",
        n_bytes,
        "Split the file by period, or save only the rows and columns that you need.",
    )


def read_lines(file: Path, encoding: str, most: int | None = None) -> list[str]:
    """The lines of a text file, which may be compressed."""
    with _open(file) as (stream, _), io.TextIOWrapper(stream, encoding) as text:
        lines = [line.strip("\n\ufeff") for line in islice(text, most)]
    if not any(line.strip(' \t;|,"') for line in lines):
        raise ValueError(f"{file.name} is empty.")
    return lines


def _even_cells(
    file: Path, width: int, kept: dict[int, bool], skip: int, sep: str, encoding: str
) -> pd.DataFrame | None:
    """The cells, read in parallel; None unless all rows are whole and even.

    `kept` tells of each column whether its values repeat, and so should become categories.
    """
    import pyarrow as pa
    from pyarrow import csv as arrow

    coded = pa.dictionary(pa.int32(), pa.string())
    types = {str(at): coded if kept.get(at) else pa.string() for at in sorted({*kept, width - 1})}
    names = [str(at) for at in range(width)]
    try:
        with _open(file) as (stream, _):
            table = arrow.read_csv(
                stream if file.suffix.lower() in _OPENERS else pa.OSFile(str(file)),
                arrow.ReadOptions(
                    skip_rows=skip, column_names=names, encoding=encoding, block_size=1 << 22
                ),
                arrow.ParseOptions(delimiter=sep, ignore_empty_lines=False),
                arrow.ConvertOptions(
                    column_types=types, include_columns=list(types), check_utf8=False
                ),
            )
        # Checking each distinct text is much quicker than checking each cell.
        for column in table.columns:
            for chunk in column.chunks:
                getattr(chunk, "dictionary", chunk).validate(full=True)
    except pa.ArrowInvalid:
        return None
    # Arrow lets a quote that is never closed swallow the rest of the file.
    if not len(table) or "\n" in table.columns[-1][-1].as_py():
        return None
    table = table.select([str(at) for at in kept])
    cells: pd.DataFrame = table.to_pandas(
        types_mapper={pa.string(): pd.ArrowDtype(pa.string())}.get
    )
    return cells.set_axis(list(kept), axis=1)


def read_cells(
    file: Path,
    wanted: Sequence[Any],
    everything: bool,
    amounts: Any,
    sep: str | None,
    encoding: str,
) -> tuple[list[str], pd.DataFrame, str]:
    """The column names, the cells below them (by row number and position) and the separator."""
    lines = read_lines(file, encoding, ROWS_EXAMINED)
    lines = lines[: max(20, 200_000 // max(map(len, lines)))]  # fewer will do when they are long
    if declared := lines[0].lower().startswith("sep=") and lines[0][4:5]:  # Excel's convention
        sep = sep or declared
    sep = "\t" if sep in ("\\t", "tab") else sep or find_separator(lines, wanted)
    if len(sep) != 1:
        raise ValueError(f"sep must be one character; got {sep!r}.")
    rows = split_lines(lines, sep)
    at = find_header(rows, wanted)
    header, body = rows[at], [row for row in rows[at + 1 :] if any(row)]
    if body and all(len(row) == len(header) + 1 for row in body) and any(row[-1] for row in body):
        header = ["", *header]  # R leaves out the cell above the row names
    width = max(map(len, [header, *rows[at:]]))
    names = [name.strip() for name in header] + [""] * (width - len(header))
    # A refusal lists the columns, so all are kept when a wanted one is lacking.
    everything = everything or names_found(names, wanted) < len(wanted)
    used = {"", names[0], *(name for want in wanted for name in matching_columns(names, want))}
    varied = set(names if amounts is ... else matching_columns(names, amounts))
    varied |= {name for name, cell in zip(names, rows[-1], strict=False) if _FRACTION.match(cell)}
    kept = {at: name not in varied for at, name in enumerate(names) if everything or name in used}

    cells, (n_rows, n_bytes) = None, _estimate_size(file)
    per_row = sum(12 if repeats else 40 for repeats in kept.values())
    check_size(file, n_rows, n_rows * per_row + n_bytes * len(kept) / width)
    if width <= _WIDEST_FOR_ARROW and sep != " " and not any(f'{sep} "' in line for line in lines):
        n_lines = at + 1 + sum(cell.count("\n") for row in rows[: at + 1] for cell in row)
        cells = _even_cells(file, width, kept, n_lines, sep, encoding)
    if cells is None:
        check_size(file, n_rows, 30 * n_rows * width + n_bytes)
        with _open(file) as (stream, _):
            cells = pd.read_csv(
                stream,
                sep=sep,
                names=range(width),
                skiprows=at + 1,
                dtype=object,
                encoding=encoding,
                na_filter=False,
                skip_blank_lines=False,
                skipinitialspace=True,
                low_memory=False,
            )
        # Copying joins the columns in one block, and every later step costs by the block.
        cells = (cells.copy() if width > _WIDEST_FOR_ARROW else cells)[list(kept)]
    cells.index = pd.RangeIndex(at + 2, at + 2 + len(cells))
    return names, cells, sep
