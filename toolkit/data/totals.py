"""Rows and columns that sum up or describe the others, told by their cells more than by names."""

import re
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from bilink._checks import listing
from bilink._options import Option, Refusal, Use
from bilink.data.absence import absent_mask
from bilink.data.labels import Array, Index, word_key
from bilink.data.settings import Settings

TOTALS = Option(
    "totals", None, "For a row or column that may sum up the others.", choices=("drop", "keep")
)
_MEAN_NAME = r"averages?|mean"
TOTAL_NAME = rf"(?i)\b(?:(?:sub)?total[es]?|sums?|summe|gesamt|all|overall|{_MEAN_NAME})\b"
_WORD = re.compile(r"[^\W\d]{3}")
_COMMON_TYPE = re.compile(r".{0,3}|abstain|sell")
Found = dict[int, bool]  # places of lines, and whether each is surely a total


def _dense(cells: Any) -> Array:
    return np.ravel(cells.toarray() if sparse.issparse(cells) else cells)


def _summing(cells: Any, labels: Index, named: Array, corner: Array) -> Found:
    """The rows that are the sum of the others, or of the section above or below them."""

    def totalled(rows: Any) -> Array:
        return np.array([rows.sum(axis=0, dtype=float), (rows != 0).sum(axis=0)])[:, ~corner]

    def addends(line: Array, parts: Array) -> Array:  # rounded parts miss their sum a little
        return parts[1] if (abs(parts[0] - line) <= line / 100).all() else np.zeros(1)

    sizes, places = cells.sum(axis=1), np.flatnonzero(named)
    if not (len(places) or corner.any()) and sizes.max() < 0.49 * sizes.sum():
        return {}
    found, whole, top = {}, totalled(cells), int(np.where(named, -1, sizes).argmax())
    plain = whole - totalled(cells[places])
    parts = addends(_dense(cells[[top]])[~corner], plain - totalled(cells[[top]]))
    if parts.max() > 1 < np.count_nonzero(parts) and (
        parts.sum() > 4 or _WORD.search(str(labels[top]))
    ):
        found[top] = False
    if len(labels) < 3 or not 0 < len(places) < len(labels):
        return found
    cells = cells.tocsr() if sparse.issparse(cells) else cells
    most, ends = _dense(cells[~named].max(axis=0))[~corner], [-1, *places, len(labels)]
    for before, at, after in list(zip(ends, ends[1:], ends[2:], strict=False))[-200:]:
        line = (own := totalled(cells[[at]]))[0]
        wholes = [plain, whole - own]
        if re.search(_MEAN_NAME, labels[at], re.IGNORECASE):
            wholes += [plain / [[(~named).sum()], [1]], plain / [np.maximum(plain[1], 1), most**0]]
        sections = totalled(cells[before + 1 : at]), totalled(cells[at + 1 : after])
        n_added = [addends(line, rows).max() for rows in (*wholes, *sections)]
        if max(n_added) > 1 or n_added[0] or ((line >= most).all() and (line > most).any()):
            found[at] = max(n_added) > 1
    return found


def _foreign(codes: Array, values: list[Any], named: Array, corner: Array) -> Found:
    """The rows, named as totals or at an edge, whose values the others lack; code 0 is no link."""
    n, columns = len(codes), np.flatnonzero(~corner)
    codes = codes[:, columns[:-1] if len(columns) > 3 else columns]  # the last may be a tally too

    def counted(rows: Any) -> Array:
        return np.bincount(codes[rows].ravel(), minlength=len(values) + 1)[1:]

    def is_apart(at: int) -> bool:
        own = counted(at)
        words = [values[code] for code in np.flatnonzero(own)]
        unanimous = len(words) < 2 and all(map(_COMMON_TYPE.fullmatch, words))
        return not unanimous and (plain > own).sum() > 1 and not own[plain > own].any()

    plain, found = counted(~named), {}
    # Where even the middle has values of its own, so has every line.
    if n > 3 and not is_apart(n // 2):
        found = {at: False for at in (*range(min(n // 2, 10)), n - 2, n - 1) if is_apart(at)}
    is_number = pd.to_numeric(pd.Series(values, dtype=object), errors="coerce").notna().to_numpy()
    for at in np.flatnonzero(named)[-200:] if plain.any() else ():
        own = counted(at)
        if 2 * own[plain == 0].sum() > own.sum():
            found[at] = bool(is_number[own > 0].all())
    return found


def without_totals(
    cells: Any, layers: tuple[Index, Index], how: Settings, values: list[Any] | None = None
) -> tuple[list[Array], tuple[str, ...]]:
    """The positions of each layer that are no totals, and a note on those that are.

    `cells` are weights, or else places among `values`, with -1 for blanks.
    """
    kept, left_out, numbers = [np.arange(len(labels)) for labels in layers], [], cells
    if how.totals == "keep" or all(isinstance(labels, pd.RangeIndex) for labels in layers):
        return kept, ()
    named = [
        np.asarray(labels.astype(str).str.contains(TOTAL_NAME), bool)
        if labels.dtype.kind == "O"
        else np.zeros(len(labels), bool)
        for labels in layers
    ]
    if values is not None:
        linked = np.append(~absent_mask(values, how.absent), False)
        amounts = pd.to_numeric(pd.Series([*values, 0], dtype=object), errors="coerce")
        numbers = (amounts.fillna(0).to_numpy(np.float32) * linked)[cells]
        alike, keys = pd.factorize(pd.Series([*map(word_key, values), ""]))
        cells = np.where(linked, alike + 1, 0).astype(np.int32)[cells]
    for axis, labels in enumerate(layers):
        corner = named[1 - axis] & (len(named[1 - axis]) > 2) & ~named[1 - axis].all()
        found = {}
        if values is not None and (how.kind == "typed" or amounts[linked].hasnans or how.codes):
            found = _foreign(cells.T if axis else cells, list(keys), named[axis], corner)
        described = [labels.tolist()[at] for at in sorted(found) if not named[axis][at]]
        summing = _summing(numbers.T if axis else numbers, labels, named[axis], corner)
        found |= {at: sure or found.get(at, False) for at, sure in summing.items()}
        if how.totals is None and not all(found.values()):
            unsure = [labels.tolist()[at] for at in sorted(found) if not found[at]]
            raise _doubt(unsure, described if axis else [], getattr(how, "transpose", False))
        kept[axis] = np.delete(kept[axis], list(found))
        left_out += labels[sorted(found)].tolist()
    return kept, (f"left out as totals: {listing(left_out)}",) if left_out else ()


def _doubt(lines: list[Any], columns: list[Any], turned: bool) -> Refusal:
    as_attributes = Use("event_attributes" if turned else "agent_attributes", columns)
    return Refusal(
        f"{listing(lines, 5)} may sum up or describe the others, and not be one of them. Give ",
        *[as_attributes, " if it describes the rows, "] * bool(columns),
        Use("totals", "drop"), " to leave it out, or ", Use("totals", "keep"), ".",
    )  # fmt: skip
