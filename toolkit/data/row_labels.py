"""Which columns of a wide table say who each row is, and so hold no cells."""

import re
from collections.abc import Callable
from typing import Any

import pandas as pd

from bilink._checks import listing
from bilink._options import Refusal, Use
from bilink.data.labels import ID_NAME, ROW_NUMBERS, Series, find_column, matching_columns

ColumnAt = Callable[[int], Series]
_ROWS_EXAMINED = 200


def place(names: list[Any], name: Any) -> int:
    """Where a column stands, from its name or its place."""
    placed = re.fullmatch(r"-?\d+", str(name)) and not matching_columns(names, name)
    if placed and abs(int(name)) < len(names):
        return int(name) % len(names)
    return names.index(find_column(pd.DataFrame(columns=names), name))


def _worded(column: Series) -> Series:
    return column.dropna().astype(str).str.match(r"(?i)(?!.*\de[-+]?\d+$).*[^\W\d_]")


def _is_ids(column: Series, name: Any, cells: Series) -> bool | None:
    """Whether a column holds ids, judging by some of the `cells`; None if it could be either."""
    if column.hasnans or not column.is_unique or column.dtype.kind not in "iO":
        return False
    if ID_NAME.search(str(name)):
        return True
    if len(column) < 2 or set(column) <= set(cells):
        return False
    repeating = len(column) > 2 and cells.nunique() < len(column)
    if column.dtype.kind == "O":
        unlike = repeating or len(column) > 7 or not _worded(cells).any()
        return bool(unlike and _worded(column).all() and column.isin(cells).mean() < 0.5)
    most = pd.to_numeric(cells, errors="coerce").max()
    return (
        None if (repeating and len(column) > 7) or not column.min() <= 10 * max(most, 5) else False
    )


def _doubt(name: Any, column: Series) -> Refusal:
    return Refusal(
        f"Column {name!r} ({listing(column, 3)}) could be ids or cells. Say which: ",
        Use("labels", name), " or ", Use("labels", "none"), ".",
    )  # fmt: skip


def label_columns(names: list[Any], column: ColumnAt, free: list[int], in_file: bool) -> list[int]:
    """Those of the `free` columns that identify the rows, the one for the labels first.

    In a file that is the first column, unless it only numbers the rows or holds cells.
    """
    if len(free) < 2:
        return free * in_file
    first, last, middle = free[0], free[-1], free[len(free) // 2 - 1 :][:4]
    sample = {at: column(at).iloc[:_ROWS_EXAMINED] for at in {*free[:5], *middle, last}}
    verdicts = {}
    for at in dict.fromkeys([*free[:5], last]):
        others = [
            sample[other] for other in middle if other != at and (other != first or at == last)
        ]
        cells = pd.concat([other.astype(object) for other in others or [sample[first]]])
        named = in_file or isinstance(names[at], str)
        verdicts[at] = named and _is_ids(sample[at], names[at], cells)
    found = [at for at, verdict in verdicts.items() if verdict and at != first]
    if not in_file:
        found = [first] * bool(verdicts[first]) + found
        for at in (first, last) if not found else ():
            if verdicts[at] is None:
                raise _doubt(names[at], sample[at])
        counted = [at for at in free[:5] if sample[at].dtype.kind == "i" and sample[at].is_unique]
        return found + [at for at in counted if found and at < found[0] < last]
    ids, second = column(first), free[1]
    if ROW_NUMBERS.fullmatch(str(names[first])) and ids.dtype.kind == "i":
        counting = ids.min() in (0, 1) and ids.max() - ids.min() == len(ids) - 1
        if second in found and (counting or sample[second].dtype.kind == "i"):
            return [*found, first]
        if counting and ROW_NUMBERS.fullmatch(str(names[second])):
            return [*label_columns(names, column, free[1:], True), first]
        if verdicts[second] is None and second != last:
            raise _doubt(names[second], sample[second])
    elif verdicts[first] is False and names[first] != "":
        if last in found:
            return found[::-1]
        amounts = ids.dtype.kind == "i" and not ids.is_monotonic_increasing
        amounts |= sample[first].astype(str).str.fullmatch(r"-?\d+[.,]\d+").mean() > 0.5
        choices = ids.dtype.kind == "O" and set(sample[first]) <= {*sample[second], *sample[last]}
        if ids.is_unique and (amounts or choices):
            raise _doubt(names[first], ids)
    return [first, *found]
