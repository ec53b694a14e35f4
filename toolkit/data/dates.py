"""Reading dates however they are spelt, and grouping them into periods."""

import re
from typing import Any

import numpy as np
import pandas as pd

from bilink._checks import listing
from bilink.data.cells import MISSING
from bilink.data.labels import Array, Index, Series, factorize, label_key

PERIODS = ("decade", "year", "quarter", "month", "week", "day")

_YEAR_LAST = re.compile(r"(\d\d?)([./-]) ?(\d\d?)[./-] ?(\d{4}|\d\d)(?!\d)")
_HAS_YEAR = re.compile(r".*(\d{4}|\d\d?[./ -]+\w+[./, -]+\d\d)")
_ZONE = re.compile(r"(:\d\d(?:\.\d+)?) ?(Z|UTC|GMT|[+-]\d\d(:?\d\d)?)$")


def _day_comes_first(texts: list[str], name: object) -> bool:
    """Settle 01/02/2024 by the other dates of its column."""
    found = [match for match in map(_YEAR_LAST.match, texts) if match]
    day_first = [m.string for m in found if int(m[1]) > 12 or m[2] == "."]
    month_first = [m.string for m in found if int(m[3]) > 12]
    if day_first and month_first:
        raise ValueError(
            f"Column {name!r} mixes day-first and month-first dates ({day_first[0]!r}, "
            f"{month_first[0]!r}). Write them as year-month-day, or pass dayfirst=."
        )
    unclear = [m.string for m in found if int(m[1]) != int(m[3])]
    if unclear and not day_first and not month_first:
        raise ValueError(
            f"In column {name!r}, {unclear[0]!r} could have the day or the month first. "
            "Pass dayfirst=True or dayfirst=False, or write dates as year-month-day."
        )
    return bool(day_first)


def _parse(texts: list[str], name: object, dayfirst: bool | None) -> Index:
    # The clock time as written decides the day, so offsets are dropped rather than applied.
    texts = [_ZONE.sub(r"\1", text) for text in texts]
    if dayfirst is None:
        dayfirst = _day_comes_first(texts, name)

    def year_first(match: re.Match[str]) -> str:
        day, month = (match[1], match[3]) if dayfirst else (match[3], match[1])
        century = "" if len(match[4]) == 4 else "19" if match[4] >= "69" else "20"
        return f"{century}{match[4]}-{month:0>2}-{day:0>2}"

    spelt = pd.Index(
        [_YEAR_LAST.sub(year_first, t, count=1) if _YEAR_LAST.match(t) else t for t in texts]
    )
    dated = spelt.where([bool(_HAS_YEAR.match(text)) for text in spelt])
    times = pd.to_datetime(dated, format="ISO8601", errors="coerce")
    if times.hasnans:
        numeric = dated.str.match(r"\d{4}-\d\d-\d\d", na=False)
        worded = pd.to_datetime(dated.where(~numeric), format="mixed", errors="coerce")
        times = pd.DatetimeIndex(np.where(times.isna(), worded, times))
    unread = [t for t, bad in zip(texts, times.isna(), strict=True) if bad]
    if unread := [text for text in unread if text.casefold() not in MISSING]:
        raise ValueError(
            f"Column {name!r} holds values that are not dates: {listing(unread, 5)}. "
            "Write them as year-month-day."
        )
    return times


def to_times(values: Any, dayfirst: bool | None = None) -> Series:
    """Read a column as dates without a time zone. Numbers, such as years, stay numbers.

    >>> to_times(["13/02/2024", "01/03/2024"]).dt.month.tolist()
    [2, 3]
    """
    column = pd.Series(values)
    if column.dtype.kind == "M":
        return column.dt.tz_localize(None)
    codes, found = factorize(column)
    numeric = found.dtype.kind in "iuf"
    if numeric and not (len(found) and 10000101 <= found.min() <= found.max() <= 29991231):
        times = found
    elif isinstance(found, pd.PeriodIndex):
        times = found.to_timestamp()
    else:
        times = _parse([label_key(value) for value in found], column.name, dayfirst)
    return pd.Series(times, name=column.name).reindex(codes).set_axis(column.index)


def time_order(times: Series) -> Array:
    """The positions of events in time order, from their times indexed by their labels.

    Clocks within a day are often wrong where the order of the records is right, so the given
    order stands, or is reversed, unless the days go back and forth.
    """
    places = np.arange(len(times))
    days = (times.dt.normalize() if times.dtype.kind == "M" else times).dropna()
    if days.is_monotonic_increasing:
        return places
    if days.is_monotonic_decreasing:
        return places[::-1]
    if times.hasnans:
        raise ValueError(
            f"The events are not in time order, and {listing(times.index[times.isna()], 5)} have "
            "no date to sort them by. Date them, or leave them out."
        )
    numbered = times.index.dtype.kind in "iuf"
    return np.lexsort((times.index.to_numpy() if numbered else places, times.to_numpy()))


def periods(times: Series, period: str) -> Series:
    """Name the period of each time: 1990 for a decade or year, "1990Q1", "1990-01" and so on."""
    if times.dtype.kind != "M":
        if period not in ("year", "decade") or not times.dropna().between(1000, 2999).all():
            raise ValueError(
                f"The times are plain numbers ({listing(times.unique(), 3)}), so they have no "
                f"{period}. Give dates, or split by an attribute."
            )
        years = times
    elif period in ("year", "decade"):
        years = times.dt.year
    else:
        return times.dt.to_period(period[0].upper()).astype(str).where(times.notna())
    return (years // 10 * 10 if period == "decade" else years // 1).astype("Int64")
