"""Numbers and lists as a sentence needs them."""

import math
from collections.abc import Iterable
from typing import Any

import pandas as pd

from bilink._words import number


def count(n: float, noun: str, plural: str = "") -> str:
    """A number with its noun.

    >>> count(1, "link"), count(2500, "link"), count(0, "party", "parties")
    ('1 link', '2,500 links', 'no parties')
    """
    return f"{number(n) if n else 'no'} {noun if n == 1 else plural or noun + 's'}"


def some(n: int) -> str:
    """A count that stands for its noun.

    >>> some(0), some(1200)
    ('none', '1,200')
    """
    return f"{n:,}" if n else "none"


def percent(part: float, whole: float = 1) -> str:
    """A share, never rounded to all or to none.

    >>> percent(1, 3), percent(9999, 10000), percent(1, 250), percent(0, 0)
    ('33%', 'over 99.9%', '0.4%', 'n/a')
    """
    if not whole or math.isnan(share := 100 * part / whole):
        return "n/a"
    if 0 < share < 0.1 or 99.9 < share < 100:
        return "under 0.1%" if share < 1 else "over 99.9%"
    return f"{share:.1f}%" if 0 < share < 1 or 99 < share < 100 else f"{share:.0f}%"


def p_value(p: float) -> str:
    """A p-value with its name; one that has underflowed is not called zero.

    >>> p_value(0.04321), p_value(0.0)
    ('p = 0.0432', 'p < 1e-100')
    """
    return "p < 1e-100" if p < 1e-100 else f"p = {number(p)}"


def join(items: Iterable[object], most: int = 6) -> str:
    """A list in words.

    >>> join("abc"), join(range(9), most=2)
    ('a, b and c', '0, 1 and 7 more')
    """
    words = [str(item) for item in items]
    if len(words) > most + 1:
        words = [*words[:most], f"{len(words) - most:,} more"]
    return " and ".join(filter(None, [", ".join(words[:-1]), *words[-1:]])) or "none"


def spoken(time: Any) -> str:
    """A date in words; a time that is a number stays one.

    >>> spoken(pd.Timestamp("2009-03-01")), spoken(1999)
    ('1 March 2009', '1999')
    """
    return f"{time.day} {time:%B %Y}" if isinstance(time, pd.Timestamp) else f"{time:.12g}"


def period(times: "pd.Series[Any] | None") -> str:
    """The words " from ... to ...", if there are times."""
    if times is None or times.dropna().empty:
        return ""
    first, last = spoken(times.min()), spoken(times.max())
    return f" from {first} to {last}" if first != last else f" of {first}"
