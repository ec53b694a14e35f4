"""Rows and columns of sums, told by their arithmetic rather than by their names."""

import re
from typing import Any

import numpy as np
from scipy import sparse

from bilink._options import Option, Refusal, Use
from bilink.data.labels import Array, Index

TOTALS = Option("totals", None, "For a row or column that may be sums.", choices=("drop", "keep"))
TOTAL_NAME = r"(?i)\b(?:totals?|totale|sums?|summe|gesamt|all|overall)\b"
_WORD = re.compile(r"[^\W\d]{3}")


def _named(labels: Index) -> Array:
    return np.asarray(labels.astype(str).str.contains(TOTAL_NAME), dtype=bool)


def _summing(cells: Any, labels: Index, named: Array, corner: Array) -> dict[int, bool]:
    """The rows that look like the sum of the others, and whether each is surely a total."""
    found, sums, counts = {}, cells.sum(axis=0, dtype=float), (cells != 0).sum(axis=0)
    for at in {*np.flatnonzero(named)[-10:], int(cells.sum(axis=1).argmax())}:
        line = sparse.csr_array(cells[[at], :]).toarray()[0]
        # Rounded parts miss their sum a little, and the corner of two totals is often blank.
        off, size = np.abs(sums - 2 * line)[~corner], line[~corner]
        close, adds_several = (off <= size / 100).all(), ((counts > 2) & (line != 0)).any()
        if named[at] and len(labels) > 2 and line.any():
            if close or (adds_several and (off <= size / 10).all()):
                found[at] = close and adds_several
        elif close and adds_several and line[line != 0].size > 1 and _WORD.search(str(labels[at])):
            found[at] = False
    return found


def _counting(numbers: Array, named: list[Array]) -> list[Array]:
    """The lines of numbers that are no codes: beside words (NaN), or named and above all codes."""
    words = np.isnan(numbers)
    lines: list[Any] = [~words.any(axis=1), ~words.any(axis=0)]
    if words.sum() < 2 or (numbers[np.ix_(~lines[0], ~lines[1])] > 0).any():
        lines = named
    if not (lines[0].any() or lines[1].any()) or lines[0].all() or lines[1].all():
        return [np.array([], int)] * 2
    above = numbers > np.nan_to_num(numbers[np.ix_(~lines[0], ~lines[1])]).max()
    found = above[:, ~lines[1]].any(axis=1), above[~lines[0]].any(axis=0)
    return [np.flatnonzero(line & counts) for line, counts in zip(lines, found, strict=True)]


def without_totals(
    numbers: Any, layers: tuple[Index, Index], totals: str | None, coded: bool = False
) -> tuple[list[Array], tuple[str, ...]]:
    """The positions of each layer that are no totals, and a note on those that are.

    `numbers` are weights or, if `coded`, dense codes with NaN for words.
    """
    named, kept, left_out = [_named(labels) for labels in layers], [], []
    counting: Any = _counting(numbers, named) if coded else [[], []]
    numbers = np.nan_to_num(numbers) if coded else numbers
    for axis, labels in enumerate(layers):
        found = {}
        if totals != "keep" and labels.dtype.kind == "O":
            corner = named[1 - axis] & (len(named[1 - axis]) > 2)
            found = _summing(numbers.T if axis else numbers, labels, named[axis], corner)
            found |= {at: named[axis][at] for at in counting[axis]}
        if totals is None and (unsure := [labels[at] for at, sure in found.items() if not sure]):
            raise Refusal(
                f"{unsure[0]!r} looks like a total of the others, not like one of them. Give ",
                Use("totals", "drop"), " to leave it out, or ", Use("totals", "keep"), ".",
            )  # fmt: skip
        kept.append(np.delete(np.arange(len(labels)), list(found)))
        left_out += [repr(labels[at]) for at in found]
    return kept, (f"left out as totals: {', '.join(left_out)}",) if left_out else ()
