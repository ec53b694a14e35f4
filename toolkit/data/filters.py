"""Row filters, such as "year >= 2000" or {"symbol": ["A", "B"]}. Nothing is evaluated as code."""

import operator
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple, TypeAlias

import numpy as np
import pandas as pd

from bilink._checks import listing
from bilink.data.cells import MISSING
from bilink.data.dates import to_times
from bilink.data.labels import Array, Series, as_list, factorize, find_column, word_key

Where: TypeAlias = str | Sequence[str] | Mapping[Any, Any] | Callable[[pd.DataFrame], Any] | None

_ORDER = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}
_CONDITION = re.compile(r"(.+?)\s*(==|!=|<=|>=|=|<|>|\snot in(?=\s*[\[(])|\sin(?=\s*[\[(]))(.*)")
_ITEM = re.compile(r"""\s*("[^"]*"|'[^']*'|[^,]+)\s*(?:,|$)""")
_QUOTED = re.compile(r""""[^"]*"|(?<!\w)'[^']*'""")


class Condition(NamedTuple):
    """One comparison of a column with one or several values."""

    column: Any
    relation: str
    values: list[Any]

    def holds(self, column: Series, dayfirst: bool | None = None) -> Array:
        """Which rows pass."""
        if self.relation in _ORDER:
            return self._in_order(column, dayfirst)
        codes, found = factorize(column)
        keys = [*map(word_key, found), ""]
        wanted = {word_key(value): value for value in self.values}
        for key, value in wanted.items():
            if key and key not in keys:
                raise ValueError(
                    f"The filter's value {value!r} does not occur in column {self.column!r}, "
                    f"which holds {listing(found)}."
                )
        return np.array([(key in wanted) == (self.relation == "=") for key in keys])[codes]

    def _in_order(self, column: Series, dayfirst: bool | None) -> Array:
        compare, bound = _ORDER[self.relation], str(self.values[0])
        codes, found = factorize(column)
        known = numbers = pd.Series(found, name=column.name)
        if found.dtype.kind == "O":
            known = known.mask(known.map(word_key).isin(MISSING))
            numbers = pd.to_numeric(known.astype(object), errors="coerce")
        numeric = found.dtype.kind != "M" and numbers.count() == known.count()
        try:
            if numeric and not re.match(r"\d{4}-\d", bound):
                return np.append(compare(numbers, pd.to_numeric(bound)), False)[codes]
            if not re.match(r"\d{4}(-|$)", bound):
                raise ValueError("Write a date as year-month-day.")
            # A year, month or day as the bound stands for the whole of it.
            period = pd.Period(bound)
            edge = period.start_time if self.relation in ("<", ">=") else period.end_time
            return np.append(compare(to_times(known, dayfirst), edge), False)[codes]
        except (TypeError, ValueError) as error:
            cause = f" {error}" if isinstance(error, ValueError) else ""
            raise ValueError(
                f"Cannot test {self.column} {self.relation} {bound}: both sides must be numbers, "
                f"or both dates.{cause}"
            ) from None


def _clauses(text: str) -> Iterator[str]:
    """Cut at each "and" that is outside quotes and has a comparison on both sides."""
    masked = _QUOTED.sub(lambda match: "_" * len(match[0]), text)
    start = 0
    for join in re.finditer(r"\s(and|&|or|\|)\s", masked):
        following = re.split(r"\s(?:and|&)\s", masked[join.end() :])[0]
        if _CONDITION.match(masked[start : join.start()]) and _CONDITION.match(following):
            if join[1] in ("or", "|"):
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
    relation = {"==": "=", "in": "=", "not in": "!="}.get(relation, relation)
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


def filter_rows(frame: pd.DataFrame, where: Where, dayfirst: bool | None = None) -> pd.DataFrame:
    """The rows that pass every condition.

    >>> filter_rows(pd.DataFrame({"year": [1999, 2000, 2001]}), "year >= 2000").year.tolist()
    [2000, 2001]
    """
    masks = [c.holds(frame[find_column(frame, c.column)], dayfirst) for c in conditions(where)]
    if callable(where):
        masks = [np.asarray(where(frame), dtype=bool)]
    if not masks:
        return frame
    keep = np.logical_and.reduce(masks)
    if not keep.any():
        raise ValueError(f"No row passes the filter {where!r}.")
    return frame.loc[keep]
