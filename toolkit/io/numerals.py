"""Reading text as labels, and as numbers such as 1234.5, 1,234.5, 1.234,5, $1 234 or (12)."""

from dataclasses import dataclass
from typing import Any, cast

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from bilink._options import Option, Refusal, Use
from bilink.data.labels import MISSING, Array, Index

DECIMAL = Option("decimal", None, "The decimal mark, where 1,234 is unclear.", choices=(".", ","))

_MISSING = pa.array(MISSING)
_PLAIN = r"^(-?\d+(\.\d*)?([eE][-+]?\d+)?)?$"
_POINTED = r"^[-+]?(([1-9]\d{0,2}((,\d\d)*,\d{3})+|\d+)(\.\d*)?|\.\d+)([eE][-+]?\d+|%)?$"
_NUMBER = {
    ".": _POINTED,
    ",": _POINTED.replace(r"\.", ";").replace(r",\d", r"\.\d").replace(";", ","),
}
_DECORATIONS = {
    "\N{MINUS SIGN}": "-",
    r"^\((.*)\)$": r"-\1",
    r"^(-?)[A-Z]{0,2}\p{Sc} ?| ?\p{Sc}$": r"\1",
    "[ '\N{RIGHT SINGLE QUOTATION MARK}](\\d{3}\\b|%)": r"\1",
}


def matching(texts: Any, pattern: str) -> Array:
    """Which of an Arrow array's texts hold the pattern."""
    return np.asarray(pc.match_substring_regex(texts, pattern))


def as_labels(texts: Any) -> Index:
    """Texts as whole numbers if all are plainly that, so that 007 and NA stay as they are.

    Only among several such numbers do NA, NULL and Stata's dot stand for a blank.
    """
    texts = pc.utf8_trim_whitespace(texts)
    whole = r"^\+?(-?(?:0|[1-9][0-9]{0,17}))(\.0*)?$"
    blank = np.asarray(pc.equal(texts, ""))
    if matching(pc.utf8_normalize(texts[:2], "NFKC"), whole).any():  # this usually settles it
        numbered = matching(digits := pc.utf8_normalize(texts, "NFKC"), whole)
        if numbered.all():
            numbers = pc.replace_substring_regex(digits, whole, r"\1").cast(pa.int64())
            return cast(Index, pd.Index(np.asarray(numbers), dtype=np.int64))
        missing = np.asarray(pc.is_in(pc.utf8_lower(texts), pa.array([*MISSING, "."])))
        blank = missing if (numbered | missing).all() and numbered.sum() > 2 else blank
    return cast(Index, pd.Index(texts.to_pandas()).where(~blank))


@dataclass(frozen=True)
class Numerals:
    """How a file writes numbers.

    `commas_likely` is for files in which 1.234 may be whole, such as those separated by semicolons.
    `exact` are the texts that a spreadsheet stored as numbers.
    """

    decimal: str | None = None
    commas_likely: bool = False
    exact: tuple[str, ...] = ()

    def numbers(self, texts: Any, name: object) -> Array:
        """The number that each text spells, or NaN."""
        points = self.decimal == "." or not (self.decimal or self.commas_likely)
        if not (points and matching(texts, _PLAIN).all()):
            exact = pc.is_in(texts, pa.array(self.exact, texts.type))
            texts = pc.if_else(exact, texts, self._plain(pc.if_else(exact, "", texts), name))
        return np.asarray(pc.if_else(pc.equal(texts, ""), None, texts).cast(pa.float64()))

    def _plain(self, texts: Any, name: object) -> Any:
        texts = pc.utf8_trim_whitespace(pc.utf8_normalize(texts, "NFKC"))
        for pattern, plain in _DECORATIONS.items():
            texts = pc.replace_substring_regex(texts, pattern, plain)
        fits = {mark: matching(texts, pattern) for mark, pattern in _NUMBER.items()}
        mark = self.decimal or self._mark(texts, fits["."], fits[","], name)
        for sign, plain in {".,".replace(mark, ""): "", mark: ".", "%": "e-2"}.items():
            texts = pc.replace_substring(texts, sign, plain)
        return pc.if_else(fits[mark], texts, "")

    def _mark(self, texts: Any, point: Array, comma: Array, name: object) -> str:
        """The mark that the column's own values prove, where any could be read in two ways."""
        proofs = [
            texts[int(only.argmax())].as_py()
            for only in (point > comma, comma > point)
            if only.any()
        ]
        if len(proofs) == 2:
            raise ValueError(
                f"{name} mixes decimal points and commas {tuple(proofs)}. Write its numbers in one "
                "way."
            )
        unclear = point & matching(texts, "[.,]" if self.commas_likely else ",")
        if not proofs and unclear.any():
            raise Refusal(
                f"{name} has {texts[int(unclear.argmax())].as_py()!r}, in which the mark could "
                "separate thousands or decimals. Say which mark is for decimals: ",
                Use("decimal", "."), " or ", Use("decimal", ","), ".",
            )  # fmt: skip
        return "," if (comma > point).any() else "."

    def amounts(self, texts: Any, name: object) -> Array:
        """Numbers, with any other text left in place to be matched or refused."""
        numbers = self.numbers(texts, name)
        other = np.isnan(numbers) & np.asarray(pc.not_equal(texts, ""))
        return np.where(other, np.asarray(texts), numbers) if other.any() else numbers

    def values(self, texts: Any, name: object) -> Index:
        """Numbers if that is all that the texts hold, and no two ids would merge; else labels."""
        odd = texts.filter(
            ~matching(texts, r"^-?(0|[1-9]\d*)\.\d*[1-9]$")
        )  # spares plain fractions
        given = ~np.asarray(pc.is_in(pc.utf8_lower(pc.utf8_trim_whitespace(odd)), _MISSING))
        worded = matching(odd.filter(given), r"^\s*(\pL|0\d|\d{16,}\s*$)").any()
        if worded or (
            len(odd) == len(texts) and (not given.any() or matching(odd, r"^\s*-?\d+\s*$").all())
        ):
            return as_labels(texts)
        numbers = self.numbers(texts, name)
        padded: Any = numbers[matching(texts, r"^\d+([.,]\d*[1-9]0+|[eE]\d+)$")] if len(odd) else []
        alike = texts.filter(np.isin(numbers, padded)).unique()  # such as 1.10 and 1.1
        if np.isnan(numbers).sum() > (~given).sum() or len(alike) > len(set(padded)):
            return as_labels(texts)
        return pd.Index(numbers)
