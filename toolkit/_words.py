"""Numbers as charts, widgets and reports all write them."""

import math
from numbers import Integral, Real


def number(value: object) -> str:
    """Three significant digits, or all of a count's.

    >>> [number(value) for value in (12345, 0.012345, 1.5e-9, 1234.5, None)]
    ['12,345', '0.0123', '1.5e-9', '1,234', 'n/a']
    """
    if value is None or (isinstance(value, float) and math.isnan(value)):
        return "n/a"
    if isinstance(value, bool) or not isinstance(value, Real):
        return str(value)
    if isinstance(value, Integral) or 100 <= abs(float(value)) < 1e12:
        return f"{float(value):,.0f}"
    digits = f"{float(value):.3g}"
    digits = digits if float(digits) == value else f"{float(value):#.3g}".removesuffix(".")
    return digits.replace("e-0", "e-").replace("e+", "e")


def counted(count: int, noun: str, plural: str = "") -> str:
    """Such as "1 row" or "1,200 rows"."""
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"
