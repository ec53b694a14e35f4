"""Finding the separator and the header in the first rows of a file."""

import csv
import re
from collections import Counter
from collections.abc import Sequence
from statistics import median_high
from typing import Any, NamedTuple

from bilink._options import Option, Refusal, Use
from bilink.data.labels import ID_NAME, MISSING, matching_columns, natural_key

Rows = list[list[str]]

HEADER = Option(
    "header", None, "Whether the first row names the columns; if not, they are 0, 1, ...", "flag"
)
ROWS_EXAMINED = 100
NUMBER = re.compile(r"[-+]?\d[\d.,:/ eE+-]*")
_SEPARATORS = "\t;|,"


class Header(NamedTuple):
    """The columns' names, and the rows that come before the data: `titles`, then any header."""

    names: list[Any]
    titles: Rows
    n_rows: int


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


def _first_row(rows: Rows, wanted: Sequence[Any]) -> int:
    """The first row that names the wanted columns or, failing that, spans the table."""
    filled = [at for at, row in enumerate(rows) if _extent(row)]
    best = max(filled, key=lambda at: names_found(rows[at], wanted))
    only_ids = len(wanted) == 1 and str(wanted[0])[:1].isalpha() and _extent(rows[best]) > 1
    if names_found(rows[best], wanted) >= 2 - only_ids:
        return best
    usual = median_high(_extent(rows[at]) for at in filled[-(len(filled) + 1) // 2 :])
    for at in filled:
        row, below = rows[at], rows[min(at + 1, len(rows) - 1)]
        named = sum(map(bool, map(str.strip, row)))
        lacks_corner = named == len(row) == usual - 1 > 1 and len(below) == usual
        spans = _extent(row) >= usual and (named > 1 or usual <= 2)
        heads_groups = 1 < named <= usual / 2 and all(cell[:1].isalpha() for cell in below)
        comment = row[0].startswith("# ") and named < usual
        above_data = (
            named > 1 and _extent(row) > usual / 2 and any(map(NUMBER.fullmatch, below[1:]))
        )
        if (spans or lacks_corner or above_data) and not (heads_groups or comment):
            return at
    return filled[0]


def _could_be_data(first: list[str], body: Rows, wanted: Sequence[Any]) -> bool:
    """Whether the first row is like those below it, so that taking it as names would lose it."""
    first = [cell.strip() for cell in first[:200]]
    rows = [cells for row in body if (cells := [c.strip() for c in row[: len(first)]]) != first]
    numbers, recurring = [], 0
    for at, name in enumerate(first):
        below = [row[at] for row in rows if at < len(row) and row[at].casefold() not in MISSING]
        if below and all(map(NUMBER.fullmatch, below)):
            if not NUMBER.fullmatch(name):
                return False
            numbers.append(name)
        elif at or len(set(below)) < len(below):  # a matrix's corner may be like any label
            recurring += name in below
    by_place = any(isinstance(want, int) and not matching_columns(first, want) for want in wanted)
    if 3 * recurring >= len(first) or by_place or len(numbers) == len(first):
        return True
    if not numbers or not first[0] or ID_NAME.search(first[0]) or names_found(first, wanted) > 1:
        return False
    # Numbers that name columns are years or codes, or rise, or differ where the cells repeat.
    if any(re.fullmatch(r"-?\d+[.,]\d+", name) for name in numbers):
        return True
    if all(len(name) > 3 for name in numbers) or len(set(rows[0])) < len(set(first)) / 2:
        return False
    return len(numbers) < 2 or sorted(set(numbers), key=natural_key) != numbers


def find_header(rows: Rows, wanted: Sequence[Any], header: bool | None) -> Header:
    """Where the table begins, and what its columns are called."""
    if header is False:  # only a comment or a lone cell is a title, since other rows may be data
        filled = [
            at for at, row in enumerate(rows) if row and row[0][:2] not in ("% ", "# ", "%", "#")
        ]
        at = next((at for at in filled if _extent(rows[at]) > 1), filled[0])
        return Header(list(range(max(map(_extent, rows[at:])))), rows[:at], at)
    at = _first_row(rows, wanted)
    first, body = rows[at], [row for row in rows[at + 1 :] if any(row)]
    if body and all(len(row) == len(first) + 1 for row in body) and any(row[-1] for row in body):
        first = ["", *first]  # R leaves out the cell above the row names
    if header is None and body and _could_be_data(first[: _extent(first)], body, wanted):
        raise Refusal(
            f"The first row ({', '.join(first[:6])}) could be data or the columns' names. Give ",
            Use("header", False), " if it is data, and name columns by their places, from 0; or "
            "else ", Use("header", True), ".",
        )  # fmt: skip
    width = max(map(len, [first, *body]))
    return Header([name.strip() for name in first] + [""] * (width - len(first)), rows[:at], at + 1)
