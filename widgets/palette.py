"""The colours of every chart and view: colour-blind-safe, and legible on white and near-black.

The charts' hues follow Okabe and Ito, and Paul Tol. Sign is never shown by colour alone:
negative links are also dashed.
"""

from collections import Counter
from collections.abc import Hashable, Iterable

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

POSITIVE = "#2b7bba"
NEGATIVE = "#d55e00"
NEUTRAL = "#949aa3"
HIGHLIGHT = "#cc4fa0"
NEGATIVE_DASH = (4, 3)
CATEGORIES = (
    "#2b7bba", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#6a4fb3", "#d9cb3c",
)  # fmt: skip
# Nodes have colours of their own, none of which is like a link's.
GROUPS = (
    "#12a06a", "#7a3fb5", "#d9c53a", "#e8a0e8", "#80552b", "#8fe3c0", "#94204f", "#7fa83a",
)  # fmt: skip
PAIRS = (HIGHLIGHT, "#e69f00", "#56b4e9", "#5b6470")  # for highlighted groups of pairs
SHAPES = ("circle", "square", "diamond")
SEQUENTIAL = ("#e8d44d", "#7cc465", "#2aa58b", "#2b7ba0", "#514a9e")  # low to high
NODE_SEQUENTIAL = ("#e8d44d", "#a5c74c", "#52ab5b", "#1d8560", "#235c50")

_USUAL_TYPE_COLORS = {
    **dict.fromkeys(("yes", "yea", "y", "b", "buy"), POSITIVE),
    **dict.fromkeys(("no", "nay", "n", "s", "sell"), NEGATIVE),
    **dict.fromkeys(("abstain", "a", "bs"), CATEGORIES[-1]),
}


def category_marks(values: Iterable[Hashable]) -> dict[Hashable, tuple[str, str]]:
    """A colour and a shape for each value of a column, the commonest first.

    An ordered categorical keeps its order. Shapes change as the colours run out, and values past
    the last shape are grey.

    >>> category_marks(["left", "right", "right"])
    {'right': ('#12a06a', 'circle'), 'left': ('#7a3fb5', 'circle')}
    """
    column = values if isinstance(values, pd.Series) else pd.Series(list(values))
    if isinstance(column.dtype, pd.CategoricalDtype) and column.cat.ordered:
        levels = column.cat.categories.tolist()
    else:
        counts = Counter(column.dropna().tolist())
        levels = sorted(counts, key=lambda level: (-counts[level], len(str(level)), str(level)))
    marks = [(color, shape) for shape in SHAPES for color in GROUPS]
    marks += [(NEUTRAL, SHAPES[0])] * (len(levels) - len(marks))
    return dict(zip(levels, marks, strict=False))


def type_colors(types: Iterable[Hashable]) -> dict[Hashable, str]:
    """A colour for each link type; yes and no, or buy and sell, take the colours of the signs.

    >>> type_colors(["no", "yes"]) == {"no": NEGATIVE, "yes": POSITIVE}
    True
    """
    usual = {label: _USUAL_TYPE_COLORS.get(str(label).lower()) for label in types}
    if len(set(usual.values()) - {None}) == len(usual):
        return {label: str(color) for label, color in usual.items()}
    colors = [*CATEGORIES, *[NEUTRAL] * len(usual)]
    return dict(zip(usual, colors, strict=False))


def rgb(color: str) -> tuple[int, ...]:
    """The red, green and blue bytes of `#rrggbb`."""
    return tuple(bytes.fromhex(color[1:]))


def ramp(fractions: ArrayLike, colors: tuple[str, ...] = SEQUENTIAL) -> NDArray[np.uint8]:
    """Rows of red, green and blue along the sequential scale, for fractions from 0 to 1."""
    stops = np.linspace(0, 1, len(colors))
    channels = np.array([rgb(color) for color in colors]).T
    mixed = [np.interp(np.asarray(fractions, float), stops, channel) for channel in channels]
    return np.stack(mixed, axis=-1).round().astype(np.uint8)
