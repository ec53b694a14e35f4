"""Tidying and matching the labels of agents, events, types and columns."""

import re
import unicodedata
from collections.abc import Callable, Hashable, Iterable
from datetime import date
from functools import lru_cache
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from bilink._checks import did_you_mean, listing
from bilink._options import Refusal, Use

Array: TypeAlias = NDArray[Any]
Index: TypeAlias = "pd.Index[Any]"
Series: TypeAlias = "pd.Series[Any]"
Columns: TypeAlias = Hashable | list[Any]

SEPARATOR = " | "
EXACTLY = {"date_as_object": False, "integer_object_nulls": True}  # floats would round long ids
NO_GROUP = "-"
MISSING = frozenset({"", "na", "n/a", "#n/a", "nan", "null", "<na>"})
MERGED, NOT_COMPUTED = "#MERGED CELL!", "#FORMULA WITH NO STORED VALUE!"
ID_NAME = re.compile(r"(?i:(^|[\W_])(id|code|key|name|label|member|agent)$)|[a-z]I[dD]$")
ROW_NUMBERS = re.compile(r"|Unnamed: 0[.\d]*|index|X|\.\.\.1")  # as pandas and R call them
_SPREADSHEET_ERROR = r"#[¡¿]?[A-ZÀ-Ý][A-ZÀ-Ý/0 ]+[!?]|Err:5\d\d|#####+"
_ERROR_AS_ID = r"|#N/A|\d[.,]\d+E\+\d\d"  # Excel cuts long numbers short, which merges ids
# Text without any of these is its own key.
_UNTIDY = r"[^ -~]|^ | $|  |^$|^\+|\.0*$"
_WHOLE = re.compile(r"\+?(-?(?:0|[1-9][0-9]*))(?:\.0*)?")


def as_list(values: Any) -> list[Any]:
    """Let one value stand for a list of one, and None for an empty list."""
    if values is None:
        return []
    return list(values) if pd.api.types.is_list_like(values) else [values]


def as_frame(table: Any) -> pd.DataFrame:
    """A pandas, polars or Arrow table as pandas, with NumPy's types in place of Arrow's."""
    import pyarrow as pa

    if not isinstance(table, pd.DataFrame):
        if not (hasattr(table, "__arrow_c_stream__") and hasattr(table, "columns")):
            kind = type(table).__name__
            raise TypeError(f"Expected a DataFrame, got {kind}. For a file, use bilink.read.")
        table = pa.table(table).to_pandas(types_mapper=pd.ArrowDtype)
    frame: pd.DataFrame = table.copy(deep=False)
    for at, dtype in enumerate(frame.dtypes):
        if isinstance(dtype, pd.ArrowDtype):
            column = pa.chunked_array(pa.array(frame.iloc[:, at]))
            if pa.types.is_dictionary(column.type):
                column = column.cast(pa.dictionary(pa.int32(), column.type.value_type))
            frame.isetitem(at, column.to_pandas(**EXACTLY).array)
    return frame


def label_key(label: object) -> str:
    """The text by which labels match: 1, 1.0 and "1" are alike, "007" and 7 are not."""
    if isinstance(label, date):
        return str(pd.Timestamp(label)).removesuffix(" 00:00:00")
    text = unicodedata.normalize("NFC", " ".join(str(label).split())).replace("\u2019", "'")
    whole = _WHOLE.fullmatch(text)
    return whole[1] if whole else text


def word_key(label: object) -> str:
    """The text by which types and column names match, whatever their letter case."""
    return label_key(unicodedata.normalize("NFKC", label_key(label))).casefold()


def natural_key(label: object) -> str:
    """The text by which v9 sorts before v10."""
    return re.sub(r"\d+", lambda number: number[0].zfill(20), str(label))


def flat_index(labels: Any) -> Index:
    """An index of one level; the levels of a MultiIndex are joined into text."""
    if isinstance(labels, pd.MultiIndex):
        name = SEPARATOR.join(map(str, labels.names)) if all(labels.names) else None
        return pd.Index([SEPARATOR.join(map(label_key, parts)) for parts in labels], name=name)
    if isinstance(labels, pd.CategoricalIndex):
        return labels.astype(labels.categories.dtype)
    return labels if isinstance(labels, pd.Index) else pd.Index(labels, tupleize_cols=False)


def _in_order_of_appearance(values: Series) -> tuple[Array, Any]:
    if isinstance(values.dtype, pd.CategoricalDtype) and len(values):
        # Categories from a file are in this order already, and checking is quicker than hashing.
        cells = pd.Categorical(values, copy=False)
        codes, found = cells.codes, cells.categories
        for head in codes[: 100 * len(found)], codes:
            if head.max(initial=-1) == len(found) - 1 >= 0:
                first = head[first_rows(head)]
                if np.array_equal(first, np.arange(len(found))):
                    return codes, found
    return pd.factorize(values)


def factorize(values: Series) -> tuple[Array, Index]:
    """Code values in order of appearance, merging those that match; blanks get -1."""
    codes, found = _in_order_of_appearance(values)
    labels = flat_index(found).rename(values.name)
    if labels.dtype.kind == "f" and all(
        v.is_integer() and abs(v) <= 2**53 for v in labels.tolist()
    ):
        return codes, labels.astype(np.int64)
    if labels.dtype.kind != "O":
        return codes, labels
    if labels.inferred_type == "string" and not labels.str.contains(_UNTIDY).any():
        return codes, labels
    originals = labels.tolist()
    merged, _ = pd.factorize(np.array([label_key(v) or None for v in originals], dtype=object))
    kept = [originals[position] for position in first_rows(merged)]
    tidy = [label.strip() if isinstance(label, str) else label for label in kept]
    if len(kept) < len(originals):
        codes = np.append(merged, -1)[codes]
    return codes, flat_index(tidy).rename(values.name)


def group_codes(column: Series) -> tuple[Array, Index]:
    """Code groups, each by its first spelling, so that a change of letter case is no switch."""
    codes, found = factorize(column)
    merged = pd.factorize(
        np.array([None if label == NO_GROUP else word_key(label) for label in found], object)
    )[0]
    return np.append(merged, -1)[codes], found[
        np.unique(merged, return_index=True)[1][int(-1 in merged) :]
    ]


def first_rows(codes: Array) -> Array:
    """Where each code first occurs, for codes that are numbered in order of appearance."""
    highest = codes if is_sorted(codes) else np.maximum.accumulate(codes)
    return highest.searchsorted(np.arange(int(codes.max(initial=-1)) + 1, dtype=codes.dtype))


def is_sorted(codes: Array) -> bool:
    """Whether no code is smaller than the one before."""
    return bool((codes[1:] >= codes[:-1]).all())


def pair_codes(first: Array, second: Array, n_second: int) -> Array:
    """One number for each pair of codes, wide enough not to overflow."""
    return np.asarray(first.astype(np.int64) * n_second + second)


def check_no_errors(
    codes: Array, values: Any, name: Callable[[Array], str], also: str = ""
) -> None:
    """Refuse cells that a spreadsheet could not fill; `name` describes a mask of cells."""
    found = pd.Index(values, tupleize_cols=False)
    if (
        found.dtype.kind == "O"
        and (broken := found.astype(str).str.fullmatch(_SPREADSHEET_ERROR + also)).any()
    ):
        raise ValueError(
            f"There is the spreadsheet error {listing(found[broken])} in "
            f"{name(np.append(broken, False)[codes])}. Give each cell a value, and save the file."
        )


def checked(column: Series) -> tuple[Array, Index]:
    """As `factorize`, but refusing what a spreadsheet could not fill."""
    codes, found = factorize(column)
    check_no_errors(
        codes, found, lambda bad: f"{name_rows(column.to_frame(), bad)} of {column.name!r}"
    )
    return codes, found


def identify(
    frame: pd.DataFrame, columns: Columns, *way_out: str | Use
) -> tuple[Array, Index, pd.DataFrame]:
    """Code the ids in one or several columns. Several are joined, and kept as attributes."""
    parts = []
    for name in find_columns(frame, columns):
        codes, labels = factorize(frame[name])
        if codes.min(initial=0) < 0:
            cause = f"Column {name!r} is blank in {name_rows(frame, codes < 0)}. Fill in these ids"
            raise Refusal(cause, ", or leave the rows out", *way_out, ".")
        check_no_errors(codes, labels, lambda bad: name_rows(frame, bad), also=_ERROR_AS_ID)
        parts.append((codes, labels))
    codes, labels = parts[0]
    if len(parts) == 1:
        return codes, labels, pd.DataFrame(index=labels)
    for more_codes, more_labels in parts[1:]:
        codes, _ = pd.factorize(pair_codes(codes, more_codes, len(more_labels)))
    first = first_rows(codes)
    attributes = pd.DataFrame({labels.name: labels[part[first]] for part, labels in parts})
    labels = flat_index(pd.MultiIndex.from_frame(attributes))
    return codes, labels, attributes.set_axis(labels)


def locate(index: Index, labels: Iterable[Any]) -> Array:
    """The position of each label in a unique index, or -1; matches as `label_key` does."""
    wanted = flat_index(labels if isinstance(labels, pd.Index) else list(labels))
    found = np.full(len(wanted), -1)
    if wanted.dtype.kind == index.dtype.kind:
        found = index.get_indexer(wanted)
    if len(lost := np.flatnonzero(found < 0)):
        known = {label_key(label): position for position, label in enumerate(index.tolist())}
        found[lost] = [known.get(label_key(label), -1) for label in wanted[lost].tolist()]
    return found


def positions(index: Index, labels: Iterable[Any], what: str) -> Array:
    """As `locate`, but refusing unknown labels; `what` is a plural, such as "agents"."""
    wanted = list(labels)
    found = locate(index, wanted)
    if unknown := [wanted[at] for at in np.flatnonzero(found < 0)]:
        raise ValueError(
            f"There are no {what} {listing(unknown, 5)}. "
            f"The {what} are {listing(index, 5)}.{did_you_mean(unknown[0], index)}"
        )
    return found


@lru_cache(1 << 16, typed=True)  # finding a header compares each name with many cells
def _column_key(name: object) -> str:
    return re.sub(r"[ _-]", "", word_key(name))


def matching_columns(columns: Iterable[Any], name: object) -> list[Any]:
    """The columns of that name, or else those that differ from it only in case and spacing."""
    names, key = list(columns), _column_key(label_key(name))
    exact = [column for column in names if column == name]
    return exact or [column for column in names if _column_key(column) == key]


def find_column(frame: pd.DataFrame, name: object) -> Any:
    """The one column that a name stands for."""
    found = matching_columns(frame.columns, name)
    if not found:
        hint: list[str | Use] = [did_you_mean(name, frame)]
        if not hint[0] and frame.shape[1] > 40:
            hint = [
                " A table with a column for each event is a matrix: use ",
                Use("matrix", True, "bilink.read_matrix"),
                ".",
            ]
        known = f" The columns are {listing(frame, 40)}." if frame.shape[1] else ""
        raise Refusal(f"There is no column {name!r}.{known}", *hint)
    if len(found) > 1:
        raise ValueError(f"Several columns are called {name!r}: rename all but one.")
    return found[0]


def find_columns(frame: pd.DataFrame, names: Columns) -> list[Any]:
    """The columns that one or several names stand for."""
    return [find_column(frame, name) for name in as_list(names) or [None]]


def name_rows(frame: pd.DataFrame, chosen: Array) -> str:
    """Name rows for a message: by the frame's index, which for a file is the row number."""
    rows = frame.index[chosen]
    return f"row{'s' * (len(rows) > 1)} {listing(rows[:7], 6)}"


def unique_labels(labels: Any, count: int, layer: str) -> Index:
    """The labels of a layer as an index, checked to be whole and unique."""
    index = flat_index(labels)
    if len(index) != count:
        raise ValueError(f"The matrix has {count:,} {layer}s, but there are {len(index):,} labels.")
    if index.hasnans:
        raise ValueError(
            f"Some {layer} labels are blank: fill them in, or leave those {layer}s out."
        )
    if not index.is_unique:
        repeated = listing(index[index.duplicated()].unique(), 5)
        raise ValueError(f"The {layer} labels {repeated} occur more than once: make them unique.")
    return index
