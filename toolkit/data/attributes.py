"""Lining a table of attributes up with agents or events."""

import re
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from bilink._checks import listing
from bilink.data.labels import (
    ROW_NUMBERS,
    SEPARATOR,
    Index,
    as_frame,
    checked,
    factorize,
    flat_index,
    identify,
    locate,
    matching_columns,
)

_IDS = {"code", "key", "no", "number"}


def _as_frame(table: Any, labels: Index) -> pd.DataFrame:
    if isinstance(table, Mapping) and not any(map(pd.api.types.is_list_like, table.values())):
        table = pd.Series(table, dtype=None if table else object)
    if isinstance(table, pd.Series):
        return table.to_frame("attribute" if table.name is None else table.name)
    frame = as_frame(pd.DataFrame(table) if isinstance(table, Mapping) else table)
    # Plain lists in a dict follow the order of the labels, unless one of them holds the labels.
    if isinstance(table, Mapping) and len(frame) == len(labels):
        indexed = any(isinstance(column, pd.Series | Mapping) for column in table.values())
        has_ids = len(table) > 1 and any(labels.isin(frame[name]).all() for name in frame)
        return frame if indexed or has_ids else frame.set_axis(labels)
    return frame


def _keyed(table: pd.DataFrame, labels: Index) -> pd.DataFrame:
    """Index the table by its ids: the columns named as the labels are, or what matches them."""

    def matches(ids: Any) -> int:
        return int((locate(labels, factorize(pd.Series(ids))[1]) >= 0).sum())

    names = [] if labels.name is None else str(labels.name).split(SEPARATOR)
    keys = [column for name in names for column in matching_columns(table.columns, name)[:1]]
    if len(keys) == len(names) > 1:
        codes, ids, _ = identify(table, keys)
        return table.drop(columns=keys).set_axis(ids[codes])
    if len(keys) == len(names) == 1 and matches(table[keys[0]]):
        return table.set_index(keys[0])
    index = flat_index(table.index)
    by_index = 0 if index.name == "row" else matches(index)
    if by_index and (index.name is not None or index.dtype.kind != "i"):
        return table
    scores = {name: matches(column) for name, column in table.items() if table.shape[1] > 1}
    own = {"id", *(name.casefold() for name in names)}
    named = [name for name in scores if own & set(_words(name)) and set(_words(name)) <= own | _IDS]
    numbering = [name for name in scores if ROW_NUMBERS.fullmatch(str(name))]
    # Row numbers, left over from sorting or saving, match numbered agents by accident.
    counting = index.dtype.kind == "i" and index.min() == 0 and index.max() == len(index) - 1
    if named or (counting and by_index < max(len(labels), len(index) * bool(names))):
        by_index = 0
    fit = [name for name in named if scores[name]]
    if not fit:
        least = min(len(labels), len(table)) / 2
        fit = [name for name in scores if scores[name] >= least and name not in numbering]
        fit = [name for name in fit if not by_index or table[name].is_unique]
        fit = fit or [name for name in numbering if scores[name] and not named]
    best = [name for name in fit if scores[name] == max(map(scores.__getitem__, fit))]
    best += [name for name in fit if name not in best and table[name].is_unique]
    rivals = [table[name] for name in best] + [index] * bool(by_index)
    if len({locate(labels, ids).tobytes() for ids in rivals}) > 1:
        raise ValueError(
            f"The attributes' ids could be in {listing(best)}{' or the index' * bool(by_index)}. "
            f"Call the one that holds them {labels.name or 'id'!r}."
        )
    if best:
        return table.set_index(best[0]).drop(columns=["", "Unnamed: 0"], errors="ignore")
    return table if by_index else table.iloc[:0]


def _words(name: object) -> list[str]:
    return re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", str(name)).casefold())


def align(table: Any, labels: Index, layer: str) -> pd.DataFrame:
    """The table's row for each label; labels that it lacks get blanks."""
    frame = _as_frame(table, labels)
    if not len(labels):
        return frame.iloc[:0].set_axis(labels)
    keyed = _keyed(frame, labels)
    positions = locate(labels, keyed.index)
    if not (positions >= 0).any():
        raise ValueError(
            f"The {layer} attributes name none of the {layer}s ({listing(labels, 3)}). "
            f"Put these ids, spelt alike, in a column called {labels.name or 'id'!r}; "
            f"the columns are {listing(frame)}."
        )
    for _, column in keyed[positions >= 0].select_dtypes(exclude="number").items():
        if pd.api.types.infer_dtype(column) == "string":
            checked(column)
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


def undescribed(aligned: pd.DataFrame, layer: str) -> list[str]:
    """A note on the labels that a table of attributes lacks, as when they are spelt otherwise."""
    lacking = aligned.index[aligned.isna().all(axis=1) & (aligned.shape[1] > 0)]
    note = f"{layer}s with no {listing(aligned, 3)}: {len(lacking):,} ({listing(lacking, 3)})"
    return [note] if len(lacking) else []


def merged(old: pd.DataFrame, new: pd.DataFrame) -> pd.DataFrame:
    """Both sets of columns, the new replacing any of the same name."""
    return pd.concat([old.drop(columns=new.columns, errors="ignore"), new], axis=1)


def name_column(attributes: pd.DataFrame) -> Any:
    """The attribute that holds readable names: `name`, or `country_name` for countries; or None."""
    for wanted in "name", f"{attributes.index.name} name":
        for column in matching_columns(attributes.columns, wanted):
            return column
    return None


def known_names(attributes: pd.DataFrame) -> dict[Any, Any]:
    """The readable name of each label that has one."""
    column = name_column(attributes)
    return {} if column is None else attributes[column].dropna().to_dict()
