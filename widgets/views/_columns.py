"""Node columns as colours, shapes, sizes and legends, worked out once for canvas and picture."""

from collections.abc import Hashable, Mapping
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from pandas.api.types import is_hashable

from bilink.widgets import palette
from bilink.widgets.views._graph import Graph
from bilink.widgets.views._view import as_text

PARTITIONS = ("community", "component")
MOST_MARKS = len(palette.CATEGORIES) * len(palette.SHAPES)


class Column(NamedTuple):
    """Each node has a code into the levels; the last level stands for no value."""

    codes: NDArray[np.intp]
    texts: list[str]
    colors: list[str]
    shapes: list[str]
    sizes: list[float]  # factors on the usual radius
    color_key: list[tuple[int, str]]  # (level, text) for the legend
    size_key: list[int]
    categorical: bool


def encode_columns(graph: Graph, colors: Mapping[Hashable, str]) -> dict[str, Column]:
    """Every node column by name; `colors` overrides the palette for some values."""
    columns = {}
    for name, values in graph.nodes.items():
        if values.dtype == object:  # graph attributes may be lists, or anything
            values = values.map(lambda value: value if is_hashable(value) else str(value))
        if name in PARTITIONS:  # a node with no link, or alone with negative ones, is no group
            values = values.astype(object).where(graph.linked & values.duplicated(keep=False))
        quantity = _is_quantity(str(name), values)
        columns[str(name)] = _quantities(values) if quantity else _categories(values, colors)
    return columns


def default_color(columns: dict[str, Column]) -> str:
    """The first attribute that makes a short legend, else the communities, else none."""
    for name, column in columns.items():
        n_levels = len(column.texts) - 1
        groups = column.categorical and 1 < n_levels <= min(MOST_MARKS, 0.7 * len(column.codes))
        if groups and name not in PARTITIONS:
            return name
    return "community" if "community" in columns else ""


def _is_quantity(name: str, values: "pd.Series[Any]") -> bool:
    if values.dtype.kind in "iu" and not name.endswith("degree"):  # perhaps party codes
        return values.nunique() > len(palette.CATEGORIES)
    return values.dtype.kind in "iufM"


def _categories(values: "pd.Series[Any]", chosen: Mapping[Hashable, str]) -> Column:
    marks = palette.category_marks(values)
    code_of = {level: code for code, level in enumerate(marks)}
    codes = np.array([code_of.get(value, len(marks)) for value in values.tolist()], np.intp)
    texts = [*map(as_text, marks), "none"]
    colors = [*(chosen.get(level, mark[0]) for level, mark in marks.items()), palette.NEUTRAL]
    shapes = [*(mark[1] for mark in marks.values()), palette.SHAPES[0]]
    key = [(level, texts[level]) for level in range(min(len(marks), MOST_MARKS))]
    if len(marks) > MOST_MARKS:
        key.append((len(marks), f"{len(marks) - MOST_MARKS:,} more"))
    elif values.isna().any():
        key.append((len(marks), "none"))
    fractions = np.linspace(0, 1, len(marks))
    return Column(codes, texts, colors, shapes, _sizes(fractions), key, _spaced(fractions, 5), True)


def _quantities(values: "pd.Series[Any]") -> Column:
    codes, levels = pd.factorize(values.mask(values.isin([np.inf, -np.inf])), sort=True)
    numbers = pd.to_numeric(levels.to_series()).to_numpy(float)
    fractions = (numbers - numbers[:1]) / (np.ptp(numbers) or 1) if len(numbers) else numbers
    texts = [*map(as_text, levels), "none"]
    colors = [*(f"#{bytes(row).hex()}" for row in palette.ramp(fractions)), palette.NEUTRAL]
    shown = _spaced(fractions, 5) + [len(levels)] * bool((codes < 0).any())
    key = [(level, texts[level]) for level in shown]
    shapes = [palette.SHAPES[0]] * len(texts)
    sizes = _sizes(fractions)
    return Column(
        codes % len(texts), texts, colors, shapes, sizes, key, _spaced(fractions, 3), False
    )


def _sizes(fractions: NDArray[np.float64]) -> list[float]:
    """Areas grow evenly with the value."""
    return [*np.sqrt(0.3 + 2.2 * fractions).round(2).tolist(), 0.4]


def _spaced(fractions: NDArray[np.float64], count: int) -> list[int]:
    """Up to `count` levels, evenly spread over the range."""
    if not len(fractions):
        return []
    return sorted({int(np.abs(fractions - aim).argmin()) for aim in np.linspace(0, 1, count)})
