"""Row filters, such as "year >= 2000" or {"symbol": ["A", "B"]}. Nothing is evaluated as code."""

import operator
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple, TypeAlias

import numpy as np
import pandas as pd

from bilink._checks import listing
from bilink._options import Refusal, Use
from bilink.data.dates import DATE_NAME, to_times
from bilink.data.labels import (
    MISSING,
    Array,
    Index,
    Series,
    as_list,
    checked,
    factorize,
    find_column,
    label_key,
    word_key,
)

Where: TypeAlias = str | Sequence[str] | Mapping[Any, Any] | Callable[[pd.DataFrame], Any] | None

_ORDER = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}
_CONDITION = re.compile(r"(.+?)\s*(==|!=|<>|<=|>=|=|<|>|\snot in(?=\s*[\[(])|\sin(?=\s*[\[(]))(.*)")
_ITEM = re.compile(r"""\s*("[^"]*"|'[^']*'|[^,]+)\s*(?:,|$)""")
_PERIOD = re.compile(r"\d{4}(-\d\d?.*)?")
_QUOTED = re.compile(r""""[^"]*"|(?<!\w)'[^']*'""")


class Condition(NamedTuple):
    """One comparison of a column with one or several values."""

    column: Any
    relation: str
    values: list[Any]

    def holds(self, column: Series) -> Array:
        """Which rows pass."""
        names_an_error = any(str(value).startswith("#") for value in self.values)
        codes, found = (factorize if names_an_error else checked)(column)
        if self.relation in _ORDER:
            return np.append(self._in_order(found), False)[codes]
        keys = np.array([*map(word_key, found), ""], dtype=object)
        among = np.zeros(len(keys), bool)
        for value in self.values:
            key = word_key(value)
            equal = keys == key
            dated = any(re.match(r"\d+[-/.]\d+[-/.]\d", text) for text in keys[:100])
            maybe = ("-" in key or DATE_NAME.search(word_key(column.name))) and not equal.any()
            if _PERIOD.fullmatch(key) and (dated or maybe):
                equal[:-1] |= _compare(found, ">=", key) & _compare(found, "<=", key)
            if key and not equal.any():
                raise ValueError(
                    f"The filter's value {value!r} does not occur in column {self.column!r}, "
                    f"which holds {listing(found)}."
                )
            among |= equal
        return (among if self.relation == "=" else ~among)[codes]

    def _in_order(self, found: Index) -> Array:
        bound = str(self.values[0])
        try:
            return _compare(found, self.relation, bound)
        except (TypeError, ValueError) as error:
            cause = error.args if isinstance(error, ValueError) else ()
            raise Refusal(
                f"Cannot test {self.column} {self.relation} {bound}: both sides must be numbers, "
                "or both dates. ", *cause,
            ) from None  # fmt: skip


def _compare(found: Index, relation: str, bound: str) -> Array:
    """Compare as numbers or dates. A year, month or day as the bound stands for the whole of it."""
    known = numbers = pd.Series(found)
    if found.dtype.kind == "O":
        known = known.mask(known.map(word_key).isin(MISSING))
        numbers = pd.to_numeric(known.astype(object), errors="coerce")
    if found.dtype.kind != "M" and numbers.count() == known.count():
        known, could_be_year = numbers, re.fullmatch(r"(19|20)\d\d", bound)
        as_dates = to_times(numbers, serials=True) if _PERIOD.fullmatch(bound) else numbers
        if "-" not in bound[1:] or not _PERIOD.fullmatch(bound):
            is_dated = DATE_NAME.search(word_key(found.name)) and numbers.median() > 9999
            if not could_be_year or not (as_dates.dtype.kind == "M" or is_dated):
                limit = np.asarray(pd.to_numeric(bound)).item()  # takes the column's precision
                return np.asarray(_ORDER[relation](numbers, limit))
            if as_dates.dtype.kind != "M":
                raise Refusal(
                    f"They run from {label_key(numbers.min())} to {label_key(numbers.max())}. "
                    f'Leave out any code for no date, as in "{found.name} != 0", or say how dates '
                    "are written, with ", Use("date_format"), ".",
                )  # fmt: skip
            # Dates such as 20231120 show that they are; counts of days and seconds need a name.
            if not 1e7 < numbers.max() < 3e7 and not is_dated:
                raise ValueError(
                    f"If these are dates, write the bound as {bound}-01; if amounts, as {bound}.0."
                )
    if not _PERIOD.fullmatch(bound):
        raise ValueError("Write a date as year-month-day.")
    period = pd.Period(bound)
    edge = period.start_time if relation in ("<", ">=") else period.end_time
    return np.asarray(_ORDER[relation](to_times(known, serials=True), edge))


def _clauses(text: str) -> Iterator[str]:
    """Cut at each "and" that is outside quotes and has a comparison on both sides."""
    masked = _QUOTED.sub(lambda match: "_" * len(match[0]), text)
    start = 0
    for join in re.finditer(r"(?i)\s(and|&|or|\|)\s", masked):
        following = re.split(r"(?i)\s(?:and|&)\s", masked[join.end() :])[0]
        if _CONDITION.match(masked[start : join.start()]) and _CONDITION.match(following):
            if join[1].lower() in ("or", "|"):
                raise ValueError('Filters have no "or": list the values, as in "year in [1, 2]".')
            yield text[start : join.start()]
            start = join.end()
    yield text[start:]


def _unquoted(text: str) -> str:
    text = text.strip()
    return text[1:-1] if len(text) > 1 and text[0] == text[-1] and text[0] in "'\"`" else text


def _parse(clause: object) -> Condition:
    match = _CONDITION.fullmatch(clause.strip()) if isinstance(clause, str) else None
    if not match:
        raise ValueError(
            f"Cannot read the filter {clause!r}. Write a column, a comparison and a value, as in "
            '"year >= 2000", "country != Total" or "symbol in [A, B]".'
        )
    relation, value = match[2].strip(), match[3].strip()
    values = _ITEM.findall(value[1:-1]) if relation.endswith("in") else [value]
    relation = {"==": "=", "<>": "!=", "in": "=", "not in": "!="}.get(relation, relation)
    return Condition(_unquoted(match[1]), relation, [_unquoted(value) for value in values])


def conditions(where: Where) -> list[Condition]:
    """The comparisons that a filter is made of; a function has none."""
    if callable(where):
        return []
    if isinstance(where, Mapping):
        return [Condition(column, "=", as_list(values)) for column, values in where.items()]
    found = []
    for item in [where] if isinstance(where, Condition) else as_list(where):
        if isinstance(item, str):
            found += [_parse(clause) for clause in _clauses(item) if item.strip()]
        else:
            found.append(item if isinstance(item, Condition) else _parse(item))
    return found


def filter_rows(frame: pd.DataFrame, where: Where) -> pd.DataFrame:
    """The rows that pass every condition.

    >>> filter_rows(pd.DataFrame({"year": [1999, 2000, 2001]}), "year >= 2000").year.tolist()
    [2000, 2001]
    """
    keep = np.asarray(where(frame), dtype=bool) if callable(where) else np.ones(len(frame), bool)
    # A value must occur somewhere, but only the rows that are left need be put in order.
    for condition in sorted(conditions(where), key=lambda c: c.relation in _ORDER):
        rows = keep.copy() if condition.relation in _ORDER and not keep.all() else slice(None)
        keep[rows] &= condition.holds(frame[find_column(frame, condition.column)].iloc[rows])
        if not keep.any():
            break
    if len(frame) and not keep.any():
        raise ValueError(f"No row passes the filter {where!r}.")
    return frame if keep.all() else frame.loc[keep]
