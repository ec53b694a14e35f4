"""Rows and columns that sum up or describe the others, told by their cells more than by names."""

import re
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from bilink._checks import listing
from bilink._options import Option, Refusal, Use
from bilink.data.absence import absent_mask
from bilink.data.labels import SEPARATOR, Array, Index, pair_codes, word_key
from bilink.data.settings import Settings

TOTALS = Option(
    "totals", None, "For a row or column that may sum up the others.", choices=("drop", "keep")
)
_MEAN_NAME = r"averages?|mean"
TOTAL_NAME = rf"(?i)\b(?:(?:sub)?total[es]?|sums?|summe|gesamt|all|overall|{_MEAN_NAME})\b"
_WORD = re.compile(r"[^\W\d]{3}")
_COMMON_TYPE = re.compile(r".{0,3}|abstain|sell")
Found = dict[int, bool]  # places of lines, and whether each is surely a total


def _named(labels: Index) -> Array:
    if labels.dtype.kind != "O":
        return np.zeros(len(labels), bool)
    return np.asarray(labels.astype(str).str.contains(TOTAL_NAME), bool)


def _dense(cells: Any) -> Array:
    return np.ravel(cells.toarray() if sparse.issparse(cells) else cells)


def _means(totals: Array, n_rows: int) -> list[Array]:
    """From sums and counts, the means over all the rows and over the filled cells."""
    return [np.array([totals[0] / np.maximum(n, 1), totals[1]]) for n in (n_rows, totals[1])]


def _summing(cells: Any, labels: Index, named: Array, corner: Array) -> Found:
    """The rows that are the sum of the others, or of the section above or below them."""

    def totalled(rows: Any) -> Array:
        return np.array([rows.sum(axis=0, dtype=float), (rows != 0).sum(axis=0)])[:, ~corner]

    def addends(line: Array, parts: Array) -> Array:
        """How many cells add up to each of the line's. It may have gaps, as R's colSums leaves."""
        fits, filled = abs(parts[0] - line) <= line / 100, line > 0  # rounded parts miss a little
        with_gaps = fits[filled].all() and np.count_nonzero(parts[1][filled] > 1) > 1
        return parts[1] * filled if fits.all() or with_gaps else np.zeros(1)

    sizes, places = cells.sum(axis=1), np.flatnonzero(named)
    if not (len(places) or corner.any()) and sizes.max() < 0.49 * sizes.sum():
        return {}
    found, whole, top = {}, totalled(cells), int(np.where(named, -1, sizes).argmax())
    plain = whole - totalled(cells[places])
    line, others = _dense(cells[[top]])[~corner], plain - totalled(cells[[top]])
    parts = addends(line, others)
    adds_up = parts.max() > 1 < np.count_nonzero(parts)
    # A world's total also holds what was allotted to no country.
    covers = (line >= 0.99 * others[0]).all() and line.sum() <= 1.1 * others[0].sum()
    if (adds_up and (parts.sum() > 4 or _WORD.search(str(labels[top])))) or (
        covers and others[1].sum() > max(8, 2 * np.count_nonzero(line))
    ):
        found[top] = False
    if len(labels) < 3 or not 0 < len(places) < len(labels):
        return found
    cells = cells.tocsr() if sparse.issparse(cells) else cells
    most, ends = _dense(cells[~named].max(axis=0))[~corner], [-1, *places, len(labels)]
    for before, at, after in list(zip(ends, ends[1:], ends[2:], strict=False))[-200:]:
        line = (own := totalled(cells[[at]]))[0]
        above, below = totalled(cells[before + 1 : at]), totalled(cells[at + 1 : after])
        wholes, sections = [plain, whole - own], [above, below]
        if re.search(_MEAN_NAME, labels[at], re.IGNORECASE):
            wholes += _means(plain, (~named).sum())
            sections += _means(above, at - before - 1)
        of_all, of_section = (
            max(addends(line, rows).max() for rows in some) for some in (wholes, sections)
        )
        exceeds = (line >= most).mean() > 0.9 and (line > most).any()
        if of_section > 1 or of_all or exceeds:
            found[at] = max(of_all, of_section) > 1
        # A few rows below the only total are further statistics, such as an SD.
        if of_section > 1 and len(places) == 1 and addends(line, below).max() < 2:
            found |= dict.fromkeys(range(at + 1, after) if after - at <= 4 else (), False)
    return found


def _summing_parts(cells: Any, labels: Index) -> Found:
    """As `_summing`, for each of the ids that labels such as "Total | Retail" are made of."""
    parts = labels.astype(str).to_series().str.split(SEPARATOR, expand=True, regex=False)
    links, found = sparse.coo_array(cells), Found()
    for name in parts:
        codes, ids = pd.factorize(parts[name].fillna(""))
        rest = parts.groupby([*parts.columns.drop([name])], dropna=False).ngroup().to_numpy()
        across = pd.factorize(pair_codes(rest[links.row], links.col, links.shape[1]))[0]
        shape = len(ids), across.max(initial=0) + 1
        regrouped = sparse.csr_array((links.data, (codes[links.row], across)), shape)
        for code, sure in _summing(regrouped, ids, _named(ids), np.zeros(shape[1], bool)).items():
            found |= dict.fromkeys(np.flatnonzero(codes == code).tolist(), sure)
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
    if 2 * plain[is_number].sum() < plain.sum():  # tallies beside words, such as Yeas and Nays
        edges = {at: counted(at) > 0 for at in (*range(min(n, 5)), *range(max(n - 5, 0), n))}
        found |= {at: False for at, own in edges.items() if own.sum() > 1 and is_number[own].all()}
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
    named = [_named(labels) for labels in layers]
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
        lines = numbers.T if axis else numbers
        summing = _summing(lines, labels, named[axis], corner)
        if SEPARATOR in str(labels.name) and SEPARATOR in str(labels[0]):
            summing |= _summing_parts(lines, labels)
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
