"""Node columns as colours, shapes, sizes and legends."""

from collections.abc import Hashable, Mapping
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from pandas.api.types import is_hashable

from bilink.widgets import palette
from bilink.widgets._words import as_text
from bilink.widgets.views._graph import Graph
from bilink.widgets.views._picture import Entry

PARTITIONS = ("community", "component")
MOST_MARKS = len(palette.GROUPS) * len(palette.SHAPES)


class Column(NamedTuple):
    """Each node has a code into the levels; the last level stands for no value."""

    codes: NDArray[np.intp]
    texts: list[str]
    colors: list[str]
    shapes: list[str]
    sizes: list[float]  # factors on the usual radius
    color_key: list[Entry]
    size_key: list[Entry]
    categorical: bool


def encode_columns(graph: Graph, colors: Mapping[Hashable, str]) -> dict[str, Column]:
    """Every node column by name; `colors` overrides the palette for some values."""
    columns = {}
    for name, values in graph.nodes.items():
        if values.dtype == object:  # graph attributes may be lists, or anything
            values = values.map(lambda value: value if is_hashable(value) else str(value))
        if name in PARTITIONS:  # a node with no link, or alone with negative ones, is no group
            values = values.astype(object).where(graph.linked & values.duplicated(keep=False))
        columns[str(name)] = _encoded(str(name), values, colors)
    return columns


def default_color(columns: dict[str, Column]) -> str:
    """The first attribute that makes a short legend, else the communities, else none."""
    for name, column in columns.items():
        n_levels = len(column.texts) - 1
        groups = column.categorical and 1 < n_levels <= min(MOST_MARKS, 0.7 * len(column.codes))
        if groups and name not in PARTITIONS:
            return name
    return "community" if "community" in columns and len(columns["community"].texts) > 1 else ""


def _encoded(name: str, values: "pd.Series[Any]", chosen: Mapping[Hashable, str]) -> Column:
    coded = values.dtype.kind in "iu" and not name.endswith("degree")  # perhaps party codes
    is_few = values.nunique() <= 8 or name == "camp"
    categorical = is_few if coded else values.dtype.kind not in "iufM"
    levels: Any
    if categorical:
        levels = palette.category_marks(values)
        code_of = {level: code for code, level in enumerate(levels)}
        codes = np.array([code_of.get(value, -1) for value in values.tolist()], np.intp)
        marks = [(chosen.get(level, color), shape) for level, (color, shape) in levels.items()]
        fractions, listed = np.linspace(0, 1, len(marks)), [*range(min(len(marks), MOST_MARKS))]
    else:
        codes, levels = pd.factorize(values.mask(values.isin([np.inf, -np.inf])), sort=True)
        numbers = pd.to_numeric(levels.to_series()).to_numpy(float)
        fractions = (numbers - numbers[:1]) / (np.ptp(numbers) or 1) if len(numbers) else numbers
        shades = palette.ramp(fractions, palette.NODE_SEQUENTIAL)
        marks, listed = (
            [(f"#{bytes(row).hex()}", "circle") for row in shades],
            _spaced(fractions, 5),
        )
    texts = [*map(as_text, levels), "none"]
    colors, shapes = map(list, zip(*marks, (palette.NEUTRAL, "circle"), strict=True))
    sizes = [*np.sqrt(0.25 + 1.45 * fractions).round(2).tolist(), 0.4]  # areas grow evenly
    more = categorical * (len(marks) - len(listed))
    key: list[Entry] = [
        {"text": texts[level], "color": colors[level], "shape": shapes[level], "level": level}
        for level in listed + [len(marks)] * bool(more or (codes < 0).any())
    ]
    if more:
        key[-1]["text"] = f"{more:,} more"
    size_key = [
        {"text": texts[level], "color": palette.NEUTRAL, "size": sizes[level]}
        for level in _spaced(fractions, 5 if categorical else 3)
    ]
    heading: Entry = {"text": f"{name}:", "size": 0}
    keys = [heading, *key], [heading, *size_key]
    return Column(codes % len(texts), texts, colors, shapes, sizes, *keys, categorical)


def _spaced(fractions: NDArray[np.float64], count: int) -> list[int]:
    """Up to `count` levels, evenly spread over the range."""
    if not len(fractions):
        return []
    return sorted({int(np.abs(fractions - aim).argmin()) for aim in np.linspace(0, 1, count)})
