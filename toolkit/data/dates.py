"""Reading dates however they are spelt, and grouping them into periods."""

import re
from typing import Any, NamedTuple, cast

import numpy as np
import pandas as pd

from bilink._checks import listing
from bilink._options import Option, Refusal, Use
from bilink.data.labels import (
    MISSING,
    Array,
    Index,
    Series,
    as_list,
    factorize,
    label_key,
    matching_columns,
    word_key,
)
from bilink.data.settings import Settings

DATE_OPTIONS = (
    Option("dayfirst", None, "Whether a date such as 01/02/2024 has the day first.", "flag"),
    Option("date_format", None, "How dates are written, such as %y-%m-%d.", label="Date format"),
)
DATE_NAME = re.compile(r"date|day|time|week|month|quarter|period|^[dt]$")
PERIODS = ("decade", "year", "quarter", "month", "week", "day", "hour", "minute", "second")

_SHORT = {"y": "year", "w": "week", "d": "day", "h": "hour", "min": "minute", "s": "second"}
_MONTHS_IN = {"decade": 120, "year": 12, "quarter": 3, "month": 1}
_NAMES = "january february march april may june july august september october november december"
_MONTHS = {name[:n]: at for at, name in enumerate(_NAMES.split(), 1) for n in (3, 4, 9)}
_SECONDS_IN = {"week": 604_800, "day": 86_400, "hour": 3600, "minute": 60, "second": 1, "ms": 0.001}
_ZONE = r"(:\d\d(?:\.\d+)?) ?(?:Z|[+-]\d\d(?::?\d\d)?)$"
_ISO = r"\d{4}(-\d\d(-\d\d([T ]\d\d:\d\d(:\d\d(\.\d+)?)? ?(Z|[+-]\d\d(:?\d\d)?)?)?)?)?"
_CLOCK = re.compile(
    r"t?(\d\d?)(:\d\d(?::\d\d(?:[.,]\d+)?)?) ?(?:([ap])\.?m\.?)? ?(z|utc|gmt)?([+-]\d\d?:?\d*)?"
)
_FILLER = re.compile(r"\b(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*|of|at)\b|(?<=\d)(st|nd|rd|th)")
_YEAR_LAST = re.compile(r"(?<![\d:])(\d\d?)([./-]) ?(\d\d?)\2 ?(\d{4}|\d\d)(?![\d:])")
_YEAR_AND_MONTH = re.compile(r"(1[89]|20)\d\d(0[1-9]|1[0-2])")
_YEAR_AT_THE_END = re.compile(r"[123]?\d[0-3]\d(19|20)\d\d")
_COMPACT = re.compile(r"([12]\d{3})(0[1-9]|1[0-2])([0-3]\d)(?:t?([0-2]\d)([0-5]\d)([0-5]\d)?z?)?")


def _day_comes_first(texts: list[str], name: object) -> bool:
    """Settle 01/02/2024 by the other dates of its column."""
    found = list({match[0]: match for match in map(_YEAR_LAST.search, texts) if match}.values())
    found = [match for match in found if _as_iso(match.string, True)]
    either = Use("dayfirst", True), " or ", Use("dayfirst", False)
    if short := next((m for m in found if len(m[4]) == 2), None):
        raise Refusal(
            f"In column {name!r}, {short.string!r} does not show which number is the year, or its "
            "century. If the year is last, and in the past, give ", *either, "; if it is first, ",
            Use("date_format", short[2].join(["%y", "%m", "%d"])), ".",
        )  # fmt: skip
    day_first = [m.string for m in found if int(m[1]) > 12 or m[2] == "."]
    month_first = [m.string for m in found if int(m[3]) > 12]
    if day_first and month_first:
        raise ValueError(
            f"Column {name!r} mixes day-first and month-first dates ({day_first[0]!r}, "
            f"{month_first[0]!r}). Write them as year-month-day."
        )
    unclear = [m.string for m in found if int(m[1]) != int(m[3])]
    if unclear and not day_first and not month_first:
        cause = f"In column {name!r}, {unclear[0]!r} could have the day or the month first. Give "
        raise Refusal(cause, *either, ".")
    return bool(day_first)


def _as_iso(text: str, dayfirst: bool) -> str | None:
    """One date as ISO 8601 writes it, or None."""
    rest, clock = _FILLER.sub(" ", text.casefold()), ""
    if compact := _COMPACT.fullmatch(rest):
        return "{}-{}-{} {}:{}:{}".format(*compact.groups("00"))
    if quarter := re.fullmatch(r"(\d{4})\W?q([1-4])", rest):
        return f"{quarter[1]}-{3 * int(quarter[2]) - 2:02}"
    if time := _CLOCK.search(rest):
        hour = int(time[1]) % 12 + 12 * (time[3] == "p") if time[3] else int(time[1])
        zone = re.sub(r"^(.)(\d)\b", r"\g<1>0\2", time[5] or "Z" * bool(time[4]))  # as in GMT+1
        clock = f" {hour:02}{time[2].replace(',', '.')}{zone}"
        rest = rest.replace(time[0], " ")
    parts = re.findall(r"\d+|[^\W\d_]+", rest)
    numbers = [part for part in parts if part.isdecimal()]
    months = [str(_MONTHS[part]) for part in parts if part in _MONTHS]
    if len(parts) == 2 and any(len(number) == 4 for number in numbers):  # a month: its first day
        numbers = [*sorted(numbers, key=len, reverse=True), "1"]
    elif len(parts) != 3 or len(months) > 1:
        return None
    if len(numbers) + len(months) != 3:
        return None
    one, month, other = numbers[:1] + months + numbers[1:]
    year, day = (one, other) if len(one) == 4 else (other, one)
    if len(one) != 4 and not (dayfirst or months):
        day, month = month, day
    if len(year) == 2:
        year = str(_in_the_past(2000 + int(year)))
    return f"{year}-{month:0>2}-{day:0>2}{clock}"


def _in_the_past(year: Any) -> Any:
    return year - 100 * (year > pd.Timestamp.now().year)


def _on_one_clock(local: Any, true: Any) -> Any:
    """Clock times as written or, where that would distort short gaps, in the commonest zone."""
    order = true.argsort()
    gaps, shifts = (np.diff(times[order].dropna()) for times in (true, local - true))
    if (gaps >= np.maximum(abs(shifts), np.timedelta64(12, "h")))[shifts.astype(bool)].all():
        return local
    return true + (local - true).value_counts().idxmax()


def _parse(found: Index, name: object) -> Index:
    written = found if found.inferred_type == "string" else found.map(label_key)
    texts = pd.Series(written, dtype=object)
    odd = ~texts.astype("string[pyarrow]").str.fullmatch(_ISO).to_numpy(bool)
    dayfirst = _day_comes_first(others := texts[odd].tolist(), name)
    rewritten = texts.to_numpy(copy=True)
    rewritten[odd] = [_as_iso(text, dayfirst) or "" for text in others]
    spelt: Any = pd.Series(rewritten, dtype="string[pyarrow]")
    clocks = spelt.str.replace(_ZONE, r"\1", regex=True)
    local = pd.DatetimeIndex(pd.to_datetime(clocks, format="ISO8601", errors="coerce"))
    if unread := [text for text in texts[local.isna()] if text.casefold() not in MISSING]:
        cause = f"Column {name!r} holds values that are not dates: {listing(unread, 5)}. "
        raise Refusal(cause, "Write them as year-month-day, or give ", Use("date_format"), ".")
    zoned = (spelt != clocks).to_numpy(bool)
    if not zoned.any():
        return local
    true = pd.DatetimeIndex(pd.to_datetime(spelt[zoned], format="ISO8601", utc=True))
    times = local.to_numpy(copy=True)
    times[zoned] = _on_one_clock(local[zoned], true.tz_localize(None))
    return pd.DatetimeIndex(times)


def _from_numbers(found: Any, name: object, serials: bool) -> Index:
    low, high = found.min(), found.max()
    if low > 1e7 and all(_COMPACT.fullmatch(label_key(number)) for number in found):
        return _parse(found, name)
    if all(_YEAR_AND_MONTH.fullmatch(label_key(number)) for number in found) and len(found):
        return pd.DatetimeIndex(pd.to_datetime(found.astype(np.int64).astype(str), format="%Y%m"))
    if len(found) and all(_YEAR_AT_THE_END.fullmatch(label_key(number)) for number in found):
        cause = f"In column {name!r}, {label_key(low)} may end in its year. Give "
        raise Refusal(
            cause, Use("date_format", "%d%m%Y"), " or ", Use("date_format", "%m%d%Y"), "."
        )
    for power, unit in enumerate(("s", "ms", "us", "ns")):
        if 1e8 <= low / 1000**power <= high / 1000**power < 5e9:  # Unix times, from 1973 on
            return pd.DatetimeIndex(pd.to_datetime(found, unit=cast(Any, unit)))
    if serials and 10_000 <= low <= high < 70_000:
        return pd.DatetimeIndex(pd.to_datetime(found, unit="D", origin="1899-12-30")).round("s")
    return cast(Index, found)


def to_times(values: Any, serials: bool = False) -> Series:
    """Read a column as dates without a time zone.

    Numbers stay numbers unless they spell dates (20240213, 202402), are Unix times or, with
    `serials` or in a column of dates by name, Excel's counts of days.

    >>> to_times(["13/02/2024", "01/03/2024"]).dt.month.tolist()
    [2, 3]
    """
    column = pd.Series(values)
    if isinstance(column.dtype, pd.DatetimeTZDtype):
        stamps = pd.DatetimeIndex(column)
        times = _on_one_clock(stamps.tz_localize(None), stamps.tz_convert(None))
        return pd.Series(times, column.index, name=column.name)
    if column.dtype.kind == "M":
        return column
    codes, found = factorize(column)
    if found.dtype.kind == "O" and all(re.fullmatch(r"\d{5,}(\.\d*)?", str(v)) for v in found):
        found = pd.Index(pd.to_numeric(found.to_numpy(object)))
    if found.dtype.kind in "iuf":
        serials = serials or bool(re.search(r"(?<!man)(?<!candi)date", word_key(column.name)))
        times = _from_numbers(found, column.name, serials)
    elif isinstance(found, pd.PeriodIndex):
        times = found.to_timestamp()
    else:
        times = _parse(found, column.name)
    return pd.Series(times, name=column.name).reindex(codes).set_axis(column.index)


def _by_format(texts: list[str], form: str) -> list[str]:
    # A number such as 1022024 has lost its leading zero.
    width = len(f"{pd.Timestamp(2000, 1, 1):{form}}") * (form.count("%") * 2 == len(form))
    padded = pd.Series([text.zfill(width) if text.isdecimal() else text for text in texts])
    times = pd.to_datetime(padded, format=form, errors="coerce", utc=True).dt.tz_localize(None)
    if "%y" in form:
        years = times.dt.year
        past = _in_the_past(2000 + years % 100)
        times = times.mask(past < years, times - pd.DateOffset(years=100))
    spelt = times.astype(str).str.removesuffix(" 00:00:00")
    return [
        new if read else old for old, new, read in zip(texts, spelt, times.notna(), strict=True)
    ]


def respelt(frame: pd.DataFrame, how: Settings, ids: Any = (), time: Any = None) -> pd.DataFrame:
    """The table with dates of that spelling written year first, so that nothing later need ask.

    The columns of `ids` keep their spelling, unless they are the `time`.
    """
    if how.dayfirst is None and how.date_format is None:
        return frame
    frame = frame.copy(deep=False)
    for at, (name, column) in enumerate(frame.items()):
        is_time = matching_columns(as_list(time), name)
        if column.dtype.kind == "M" or (not is_time and matching_columns(ids, name)):
            continue
        if column.dtype.kind != "O" and not (is_time or DATE_NAME.search(word_key(name))):
            continue
        codes, found = factorize(column)
        texts = written = list(map(label_key, found))
        if how.date_format and texts:
            texts = _by_format(texts, how.date_format)
        if how.dayfirst is not None:
            texts = [(_YEAR_LAST.search(t) and _as_iso(t, how.dayfirst)) or t for t in texts]
        changed = [new != old for new, old in zip(texts, written, strict=True)]
        if any(changed) and (found.dtype.kind == "O" or is_time or all(changed)):
            frame.isetitem(at, np.array([*texts, None], dtype=object)[codes])
    return frame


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


class Length(NamedTuple):
    """A stretch of time, such as 3 months."""

    number: float
    unit: str

    def offset(self, times: Series) -> Any:
        """What to add to these times, which are dates or else years."""
        months = self.number * _MONTHS_IN.get(self.unit, 0)
        if times.dtype.kind == "M" and months:
            return pd.DateOffset(months=int(months))
        if times.dtype.kind == "M":
            return pd.Timedelta(seconds=self.number * _SECONDS_IN[self.unit])
        if not months or months % 12 or not times.dropna().between(1000, 2999).all():
            shown = listing(times.unique(), 3)
            raise ValueError(f"The times are plain numbers ({shown}), so they have no {self.unit}.")
        return int(months // 12)


def _length(text: object) -> Length | None:
    match = re.fullmatch(r"(\d+(?:\.\d+)?)? ?([a-z]+)", str(text).strip().casefold())
    if not match or not (number := float(match[1] or 1)):
        return None
    word = match[2] if match[2] in ("s", "ms") else match[2].removesuffix("s")
    unit = "second" if word == "sec" else _SHORT.get(word, word)
    known = unit in _SECONDS_IN or (unit in _MONTHS_IN and not number * _MONTHS_IN[unit] % 1)
    return Length(number, unit) if known else None


def is_period(text: object) -> bool:
    return _length(text) is not None


def length(text: object) -> Length:
    """Read "week", "60s", "15min" or "5 years"."""
    if found := _length(text):
        return found
    raise ValueError(f"{text!r} is no length of time, such as 'day', '60s', '15min' or '5 years'.")


def floor_times(times: Series, period: str) -> Series:
    """The start of each time's period. Weeks begin on Monday."""
    times = to_times(times, serials=True)
    step = length(period).offset(times)
    if isinstance(step, int):
        return (times // step * step).astype("Int64")
    if isinstance(step, pd.Timedelta):
        monday = pd.Timestamp("1970-01-05")
        return (times - monday).dt.floor(step) + monday
    months = times.to_numpy().astype("datetime64[M]")
    months -= (months.astype(np.int64) + 1970 * 12) % step.months
    return pd.Series(months.astype("datetime64[s]"), times.index, name=times.name)


def periods(times: Series, period: str) -> Series:
    """Name the period of each time: 1990 for a decade or year, "1990Q1", "1990-01" and so on."""
    starts, (number, unit) = floor_times(times, period), length(period)
    if starts.dtype.kind != "M":
        return starts
    if unit in ("year", "decade") and not number % 1:
        return starts.dt.year.astype("Int64")
    if unit in _MONTHS_IN or (unit, number) == ("week", 1):
        starts = starts.dt.to_period({"quarter": "Q", "week": "W"}.get(unit, "M"))
    return starts.astype(str).where(starts.notna())
