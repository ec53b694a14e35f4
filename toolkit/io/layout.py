"""Finding the separator and the header in the first rows of a file."""

import csv
import re
from collections import Counter
from collections.abc import Sequence
from statistics import median_high
from typing import Any

from bilink.data.labels import matching_columns

Rows = list[list[str]]

ROWS_EXAMINED = 100
_NUMBER = re.compile(r"-?[\d.,]+")
_SEPARATORS = "\t;|,"


def split_lines(lines: list[str], sep: str) -> Rows:
    """The fields of each row; a quoted field may span lines."""
    return list(csv.reader((line + "\n" for line in lines), delimiter=sep, skipinitialspace=True))


def find_separator(lines: list[str], wanted: Sequence[Any]) -> str:
    """The separator that reveals the wanted columns or, failing that, gives the most even rows."""

    def merit(sep: str) -> tuple[int, int]:
        try:
            rows = [row for row in split_lines(lines, sep) if len(row) > 1]
        except csv.Error:
            return 0, 0
        widths = Counter(map(len, rows))
        return max((names_found(row, wanted) for row in rows), default=0), max(
            widths.values(), default=0
        )

    best = max(_SEPARATORS, key=merit)
    named, even = merit(best)
    if named or 2 * even >= sum(bool(line.strip()) for line in lines):
        return best
    # Spaces also occur within a single column of names, so they need better evidence.
    named, spaced = merit(" ")
    tabular = not even and 2 * spaced > len(lines) and re.search(r' ["\d]', lines[-1])
    return " " if named or tabular else best


def names_found(row: list[str], wanted: Sequence[Any]) -> int:
    """How many of the wanted columns a row names."""
    return sum(bool(matching_columns(row, name)) for name in wanted)


def _extent(row: list[str]) -> int:
    return next((at for at in range(len(row), 0, -1) if row[at - 1].strip()), 0)


def find_header(rows: Rows, wanted: Sequence[Any]) -> int:
    """The first row that names the wanted columns or, failing that, spans the table."""
    filled = [at for at, row in enumerate(rows) if _extent(row)]
    best = max(filled, key=lambda at: names_found(rows[at], wanted))
    if names_found(rows[best], wanted) >= 2:
        return best
    usual = median_high(_extent(rows[at]) for at in filled[-(len(filled) + 1) // 2 :])
    for at in filled:
        row, below = rows[at], rows[min(at + 1, len(rows) - 1)]
        named = sum(bool(cell.strip()) for cell in row)
        lacks_corner = named == len(row) == usual - 1 > 1 and len(below) == usual
        spans = _extent(row) >= usual and (named > 1 or usual <= 2)
        heads_groups = 1 < named <= usual / 2 and all(cell[:1].isalpha() for cell in below)
        comment = row[0].startswith("# ") and named < usual
        above_data = (
            named > 1 and _extent(row) > usual / 2 and any(map(_NUMBER.fullmatch, below[1:]))
        )
        if (spans or lacks_corner or above_data) and not (heads_groups or comment):
            return at
    return filled[0]
