"""Labels, counts and p-values as a reader would write them."""

import re
import unicodedata
from collections.abc import Hashable, Iterable, Sequence

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from bilink._checks import listing
from bilink._words import counted as counted
from bilink.data.attributes import name_column
from bilink.data.labels import flat_index, locate

NOT_XML = re.compile("[\x00-\x1f\ud800-\udfff\ufffe\uffff]")


def as_text(value: object) -> str:
    if isinstance(value, tuple):
        return ", ".join(map(as_text, value))
    if isinstance(value, float | np.floating):
        return f"{value:.0f}" if value.is_integer() and abs(float(value)) < 1e15 else f"{value:.6g}"
    if isinstance(value, pd.Timestamp):
        return str(value).removesuffix(" 00:00:00")
    return str(value)


def words(value: object) -> str:
    """A label as it is drawn."""
    return "(none)" if pd.isna([value]).all() else NOT_XML.sub(" ", as_text(value))


def p_text(log10_p: float) -> str:
    """A p-value to two figures, also where it is too small for a float.

    >>> p_text(-2.4453), p_text(-810.5742)
    ('0.0036', '2.7e-811')
    """
    if log10_p >= -4:
        return f"{10**log10_p:.2g}"
    mantissa, carry = f"{10 ** (log10_p % 1):.1e}".split("e")
    return f"{mantissa}e{int(log10_p // 1) + int(carry)}"


def shown_names(attributes: pd.DataFrame, column: Hashable = None) -> list[str]:
    """Each row's name, or else its label. Namesakes are told apart by their labels."""
    labels = [as_text(label) for label in attributes.index]
    column = name_column(attributes) if column is None else column
    if column not in attributes:
        return labels
    names = attributes[column].map(as_text, na_action="ignore")
    return [
        label if unknown else f"{name} ({label})" if shared else name
        for label, name, unknown, shared in zip(
            labels, names, names.isna(), names.duplicated(keep=False), strict=True
        )
    ]


def find(
    index: pd.Index, wanted: Iterable[Hashable], what: str = "nodes", names: Sequence[str] = ()
) -> NDArray[np.intp]:
    """The positions of labels, or of `names` given whole or by some words in any order."""
    wanted = list(wanted)
    found = locate(index, flat_index(wanted))
    for place in np.flatnonzero(found < 0):
        text = as_text(wanted[place])
        parts = _name_parts(text) if isinstance(wanted[place], str) else set()
        fits = [at for at, name in enumerate(names) if name == text]
        fits = fits or [at for at, name in enumerate(names) if parts and parts <= _name_parts(name)]
        if len(fits) > 1:
            raise ValueError(f"{text!r} could be {listing((names[at] for at in fits), 5)}.")
        if not fits:
            raise ValueError(
                f"This is not among the {what}: {listing([wanted[place]])}. "
                f"Use labels such as {listing(index, 3)}."
            )
        found[place] = fits[0]
    return found


def _name_parts(name: str) -> set[str]:
    plain = re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFD", name))
    return {*re.findall(r"\w+", plain.casefold())}
