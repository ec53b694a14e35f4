"""Rows and columns of sums, told by their arithmetic rather than by their names."""

import re
from typing import Any

import numpy as np
from scipy import sparse

from bilink._options import Option, Refusal, Use
from bilink.data.labels import Array, Index

TOTALS = Option(
    "totals", None, "What to do with a row or column that may be sums.", choices=("drop", "keep")
)
TOTAL_NAME = re.compile(r"(?i)\b(totals?|totale|sums?|summe|gesamt|all|overall)\b")


def named_totals(labels: Index) -> Array:
    """Which labels are called a total."""
    if labels.dtype.kind != "O":
        return np.zeros(len(labels), bool)
    return np.array([bool(TOTAL_NAME.search(str(label))) for label in labels.tolist()], bool)


def _summing_rows(
    cells: sparse.csr_array, labels: Index, named: Array, skipped: Array
) -> dict[int, bool]:
    """The rows that look like the sum of the others; and whether each is surely so."""
    found, sums, counts = (
        {},
        cells.sum(axis=0),
        np.bincount(cells.indices, minlength=cells.shape[1]),
    )
    for at in {*np.flatnonzero(named)[-10:], int(cells.sum(axis=1).argmax())}:
        line = cells[[at], :].toarray()[0]
        addends = counts - (line != 0)
        sums_several = ((addends > 1) & (line != 0)).any()
        # Rounded parts miss their sum a little, and the corner of two totals is often blank.
        close = (np.isclose(line, sums - line, rtol=0.01, atol=0) | skipped).all()
        if named[at] and close and line.any() and len(labels) > 2:
            found[at] = bool(sums_several)
        elif (
            named[at] and sums_several and (np.isclose(line, sums - line, rtol=0.1) | skipped).all()
        ) or (
            close
            and sums_several
            and np.count_nonzero(line) > 1
            and re.search(r"[^\W\d]{3}", str(labels[at]))
        ):
            found[at] = False
    return found


def without_totals(
    numbers: Any,
    layers: tuple[Index, Index],
    totals: str | None,
    unlike: tuple[Array, Array] | None = None,
) -> tuple[list[Array], tuple[str, ...]]:
    """The positions of each layer that are no totals, and a note on those that are.

    `unlike` marks, in each layer, the lines that hold numbers of a kind that no cell does.
    """
    cells, named = sparse.csr_array(numbers), [named_totals(labels) for labels in layers]
    kept, left_out = [], []
    for axis, labels in enumerate(layers):
        found = {}
        if totals != "keep" and labels.dtype.kind == "O":
            lines = cells.T.tocsr() if axis else cells
            found = _summing_rows(
                lines, labels, named[axis], named[1 - axis] & (named[1 - axis].size > 2)
            )
            found |= {at: named[axis][at] for at in np.flatnonzero(unlike[axis] if unlike else [])}
        for at in [at for at, sure in found.items() if not sure and totals is None]:
            raise Refusal(
                f"{labels[at]!r} looks like a total of the others, not like one of them. Give ",
                Use("totals", "drop"), " to leave it out, or ", Use("totals", "keep"), ".",
            )  # fmt: skip
        kept.append(np.delete(np.arange(len(labels)), list(found)))
        left_out += [repr(labels[at]) for at in found]
    return kept, (f"left out as totals: {', '.join(left_out)}",) if left_out else ()
