"""Lining a table of attributes up with agents or events."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from bilink._checks import listing
from bilink.data.labels import (
    SEPARATOR,
    Index,
    factorize,
    flat_index,
    identify,
    locate,
    matching_columns,
)


def _as_frame(table: Any) -> pd.DataFrame:
    if isinstance(table, pd.Series):
        return table.to_frame("attribute" if table.name is None else table.name)
    if isinstance(table, pd.DataFrame | Mapping):
        return pd.DataFrame(table)
    raise TypeError(
        f"Attributes must be a DataFrame, a Series or a dict of columns, not {type(table).__name__}."
    )


def _keyed(table: pd.DataFrame, labels: Index) -> pd.DataFrame:
    """Index the table by its ids: the columns named as the labels are, or what matches most."""
    names = [] if labels.name is None else str(labels.name).split(SEPARATOR)
    found = [matching_columns(table.columns, name) for name in names]
    if len(found) > 1 and all(found):
        keys = [columns[0] for columns in found]
        codes, ids, _ = identify(table, keys)
        return table.drop(columns=keys).set_axis(ids[codes])
    if len(found) == 1 and found[0]:
        return table.set_index(found[0][0])
    # Row numbers would match numbered agents by accident, so a column goes before them.
    numbered = table.index.name in (None, "row") and table.index.dtype.kind == "i"

    def matches(ids: Any) -> int:
        return int((locate(labels, factorize(pd.Series(ids))[1]) >= 0).sum())

    if not numbered and matches(flat_index(table.index)):
        return table
    scores = {name: matches(table[name]) for name in table if table.shape[1] > 1}
    candidates = [name for name in scores if scores[name] and table[name].dropna().is_unique]
    best = max(candidates or scores, key=scores.__getitem__, default=None)
    if (
        best is not None
        and scores[best]
        and (table.index.name or scores[best] >= matches(table.index))
    ):
        return table.set_index(best)
    return table.iloc[:0] if table.index.name == "row" else table


def align(table: Any, labels: Index, layer: str) -> pd.DataFrame:
    """The table's row for each label; labels that it lacks get blanks."""
    frame = _as_frame(table)
    if not len(labels) or (frame.index.equals(labels) and not isinstance(labels, pd.RangeIndex)):
        if not matching_columns(frame.columns, labels.name):
            return frame.iloc[: len(labels)].set_axis(labels)
    if isinstance(table, Mapping) and not any(
        isinstance(v, Mapping | pd.Series) for v in table.values()
    ):
        if len(frame) == len(labels) and not matching_columns(frame.columns, labels.name):
            return frame.set_axis(labels)
    keyed = _keyed(frame, labels)
    positions = locate(labels, keyed.index)
    if not (positions >= 0).any():
        raise ValueError(
            f"The {layer} attributes name none of the {layer}s ({listing(labels, 3)}). "
            f"Put these ids in a column or the index; the columns are {listing(frame)}."
        )
    rows = keyed.set_axis(pd.Index(positions))[positions >= 0]
    if rows.index.has_duplicates:
        differing = rows.groupby(level=0).nunique() > 1
        if differing.any(axis=None):
            raise ValueError(
                f"The {layer} attributes have several rows for "
                f"{listing(labels[differing.index[differing.any(axis=1)]], 5)}, which differ in "
                f"{listing(rows.columns[differing.any()])}. Keep one row for each {layer}."
            )
        rows = rows.groupby(level=0).first()
    return rows.reindex(np.arange(len(labels))).set_axis(labels)


def merged(old: pd.DataFrame, new: pd.DataFrame) -> pd.DataFrame:
    """Both sets of columns, the new replacing any of the same name."""
    return pd.concat([old.drop(columns=new.columns, errors="ignore"), new], axis=1)
