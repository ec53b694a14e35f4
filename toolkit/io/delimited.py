"""Reading the cells of a text file, all as text, so that no label is altered."""

import bz2
import gzip
import io
import lzma
import re
import zipfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

import numpy as np
import pyarrow as pa
from pyarrow import csv

from bilink._checks import TooLargeError, check_memory, listing
from bilink._options import Option, Refusal, Use
from bilink.data.settings import Settings
from bilink.io.layout import ROWS_EXAMINED, Header, Rows, find_header, find_separator, split_lines

TEXT_OPTIONS = (
    Option("encoding", "utf-8", "The text's encoding.", examples=("utf-8", "cp1252", "utf-16")),
    Option("sep", None, "The separator, if it is not found by itself.", label="Separator"),
)
MOST_COLUMNS = 250_000
REPEATING = pa.dictionary(pa.int32(), pa.string())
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


def read_lines(file: Path, encoding: str, only_head: bool = False) -> list[str]:
    """The lines of a text file, which may be compressed. A head of long lines has fewer."""
    lines: list[str] = []
    if not only_head:
        n_rows, n_bytes = _estimate_size(file)
        check_size(file, n_rows, 300 * n_rows + 10 * n_bytes)
    with _open(file) as (stream, _), io.TextIOWrapper(stream, encoding) as text:
        while line := text.readline(1 << 25):
            lines.append(line.strip("\n\ufeff"))
            if only_head and len(lines) >= min(ROWS_EXAMINED, max(8, 200_000 // len(line))):
                break
    if not any(line.strip(' \t;|,"') for line in lines):
        raise ValueError(f"{file.name} is empty.")
    if "\0" in lines[0]:
        raise UnicodeError
    return lines


class Text:
    """A text file whose first rows have shown its separator and header."""

    def __init__(self, file: Path, wanted: Sequence[Any], how: Settings) -> None:
        lines = read_lines(file, how.encoding, only_head=True)
        if (most := max(line.count(sep) for line in lines[:8] for sep in ",;\t|")) > MOST_COLUMNS:
            raise TooLargeError(
                f"{file.name} has about {most:,} columns; the limit is {MOST_COLUMNS:,}. "
                "Save it the other way round, or with a row per link."
            )
        if re.match(r"(?i)\s*dl(\s*$|,?\s+n[rcm]?\b)", lines[0]):
            raise ValueError(f"{file.name} is a UCINET DL file. Export it as Excel or Pajek.")
        sep = "\t" if how.sep in ("\\t", "tab") else how.sep
        if sep is not None and len(sep.encode()) != 1:
            raise Refusal(Use("sep", python="sep"), f" must be one plain character; got {sep!r}.")
        if not (sep and any(sep in line for line in lines)):  # a side table may have its own
            declared = lines[0].lower().startswith("sep=") and lines[0][4:5]  # Excel's convention
            sep = declared or find_separator([line for line in lines if line[:2] != "% "], wanted)
        self.file, self.sep, self.encoding = file, sep, how.encoding
        self.spaced = any(re.search(self._padding, line) for line in lines)
        lines = [re.sub(self._padding, "", line) for line in lines] if self.spaced else lines
        self.rows: Rows = split_lines(lines, sep)
        self.header: Header = find_header(self.rows, wanted, how.header)

    @property
    def _padding(self) -> str:
        """Spaces that align columns, or that hide a quote from the parser."""
        return r"(?m)^ +|(?<= ) +" if self.sep == " " else rf'(?<={re.escape(self.sep)}) +(?=")'

    def cells(self, kept: dict[int, bool]) -> pa.Table:
        """The rows below the header, in the `kept` columns; each says whether its values repeat."""
        n_rows, n_bytes = _estimate_size(self.file)
        per_row = sum(12 if repeats else 40 for repeats in kept.values())
        copies = 4 if self.spaced else len(kept) / len(self.header.names)
        check_size(self.file, n_rows, n_rows * per_row + n_bytes * copies)
        above = self.rows[: self.header.n_rows]
        skip = len(above) + sum("".join(row).count("\n") for row in above)
        with _open(self.file) as (stream, _):
            if self.spaced:
                padded = stream.read().decode(self.encoding)
                stream = io.BytesIO(re.sub(self._padding, "", padded).encode(self.encoding))
            table, uneven = self._parse(stream, kept, skip, self.encoding)
        if not uneven:
            return table
        # Programs leave out the empty cells at the end of a row, or add some.
        places = np.array([row.number - skip - 1 for row in uneven])
        evened = "".join(map(self._evened, uneven, places))
        mended, unmended = self._parse(io.BytesIO(evened.encode()), kept, 0, "utf-8")
        if unmended or len(mended) != len(uneven):
            raise ValueError(f"{self.file.name} has a quote that is left open: close every quote.")
        added = np.arange(len(places))
        order = np.insert(np.arange(len(table)), places - added, len(table) + added)
        return pa.concat_tables([table, mended]).take(order)

    def _evened(self, row: Any, place: int) -> str:
        lacking = row.expected_columns - row.actual_columns
        if not row.text.endswith(self.sep * -lacking):
            raise ValueError(
                f"{self.file.name} has more values than column names in row "
                f"{place + self.header.n_rows + 1}. Name every column, put quotes around values "
                "that hold the separator, and close every quote."
            )
        return f"{row.text.removesuffix(self.sep * -lacking)}{self.sep * lacking}\n"

    def _parse(
        self, stream: Any, kept: dict[int, bool], skip: int, encoding: str
    ) -> tuple[pa.Table, list[Any]]:
        uneven: list[Any] = []
        names = list(map(str, range(len(self.header.names))))
        types = {names[at]: REPEATING if repeats else pa.string() for at, repeats in kept.items()}

        def set_aside(row: Any) -> str:
            uneven.append(row)
            return "skip"

        # Only on one thread does the parser know the numbers of uneven rows.
        reading = csv.ReadOptions(use_threads=False, skip_rows=skip, encoding=encoding)
        reading.column_names, reading.block_size = names, max(1 << 20, 1000 * len(names))
        parsing = csv.ParseOptions(delimiter=self.sep, invalid_row_handler=set_aside)
        parsing.newlines_in_values, parsing.ignore_empty_lines = True, False
        chosen = list(types) if len(types) < len(names) else []  # none means all
        converting = csv.ConvertOptions(column_types=types, include_columns=chosen)
        return csv.read_csv(stream, reading, parsing, converting), uneven
