"""Reading numbers as spreadsheets write them: 1234.5, 1,234.5, 1.234,5, $1 234 or (12)."""

import contextlib
import re
import unicodedata
from typing import Any

import numpy as np
import pandas as pd

from bilink.data.labels import Array

_DECORATION = re.compile(r"^[$€£¥]\s?|(?<=^-)[$€£¥]|\s?[$€£¥]$|(?<=\d)[\s'\u2019](?=\d{3}(?!\d))")
_GROUPED = r"[1-9]\d{{0,2}}(?:(?:{0}\d{{3}})+|(?:{0}\d\d)+{0}\d{{3}})"
_NUMBER = {
    mark: re.compile(
        rf"[-+]?(?:(?:{_GROUPED.format(re.escape(group))}|\d+)(?:[{mark}]\d*)?|[{mark}]\d+)"
        r"(?:[eE][-+]?\d+)?%?"
    )
    for mark, group in (".,", ",.")
}


def _bare(text: str) -> str:
    text = unicodedata.normalize("NFKC", text).strip().replace("\N{MINUS SIGN}", "-")
    if text.startswith("(") and text.endswith(")"):
        text = "-" + text[1:-1]
    return _DECORATION.sub("", text)


def _decimal_mark(texts: list[str], commas_likely: bool, name: object) -> str:
    """The mark that the column's own values prove, where any could be read in two ways."""
    marked = [text for text in texts if "." in text or "," in text]
    point, comma = ({text for text in marked if _NUMBER[mark].fullmatch(text)} for mark in ".,")
    if point - comma and comma - point:
        raise ValueError(
            f"{name} mixes decimal points and commas ({min(point - comma)!r}, "
            f"{min(comma - point)!r}). Write its numbers in one way."
        )
    if point != comma:
        return "," if comma - point else "."
    unclear = [text for text in point if commas_likely or "," in text]
    if unclear:
        raise ValueError(
            f"{name} has {min(unclear)!r}, in which the mark could separate thousands or "
            'decimals. Say which mark is for decimals: decimal="." or decimal=",".'
        )
    return "."


def parse_numbers(texts: Any, decimal: str | None, commas_likely: bool, name: object) -> Array:
    """The number that each text spells, or NaN.

    `commas_likely` is for files, such as those separated by semicolons, where 1.234 may be whole.
    """
    import pyarrow as pa

    if decimal == "." or (decimal is None and not commas_likely):
        with contextlib.suppress(pa.ArrowInvalid):
            plain_numbers = pa.array(pd.Series(texts).replace("", None), from_pandas=True)
            return np.asarray(plain_numbers.cast(pa.float64()).to_numpy(zero_copy_only=False))
    codes, distinct = pd.factorize(np.asarray(texts, dtype=object))
    bare = [_bare(text) for text in distinct]
    mark = decimal or _decimal_mark(bare, commas_likely, name)
    plain = str.maketrans({",": "", "%": "e-2"} if mark == "." else {".": "", ",": ".", "%": "e-2"})
    spelt = [text.translate(plain) if _NUMBER[mark].fullmatch(text) else None for text in bare]
    return np.asarray(pd.to_numeric(pd.Series(spelt, dtype=object), errors="coerce"), float)[codes]
