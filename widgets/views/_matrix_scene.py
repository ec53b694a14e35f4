"""A matrix and its model as coloured panels, and the orders in which rows and columns can stand."""

from collections.abc import Mapping
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from bilink import MODELS, Bipartite, Model
from bilink._checks import TooLargeError
from bilink.widgets import palette
from bilink.widgets._words import as_text, find, shown_names
from bilink.widgets.views._picture import Entry

MOST_CELLS = 30_000_000  # counted once for the data and once for each table of the model
MOST_LABELS = 300_000
MOST_GROUPS = 40
OPACITY_POWER = 0.65  # lifts faint averages, so that sparse data still show when zoomed out
PROBABILITY_STEPS = 100
WEIGHT_STEPS = 254
# In pixels: above and between the panels, a cell at most, and a line of labels. Then the longest
# labels of rows and of columns, in characters.
FRAME = {"title": 22, "gap": 14, "cell": 36, "line": 11, "rowLabel": 48, "columnLabel": 32}


class Layer(NamedTuple):
    """A code for each cell. A panel's colour is the sum of its layers' colours."""

    codes: NDArray[np.uint8]
    colors: NDArray[np.uint8]  # by code: red, green and blue times opacity, and opacity
    texts: list[str]  # by code


class Panel(NamedTuple):
    """One picture of the matrix, with its legend."""

    title: str
    layers: list[Layer]
    key: list[Entry]


class Ordering(NamedTuple):
    """One way to sort an axis."""

    order: NDArray[np.intp]
    texts: list[str]  # what each agent or event is sorted by
    groups: list[tuple[int, int, str]]  # start, stop and name, if there are few values
    caption: str
    dated: bool = False  # where only some labels fit, the dates say more than the names


def make_panels(matrices: Mapping[str, Bipartite], model: Model | None) -> list[Panel]:
    """The matrices by title on one scale, then the model's probabilities and any mean weights."""
    data = next(iter(matrices.values()))
    weighs = model and data.kind == "weighted" and MODELS[model.name].outcome != "binary"
    n_tables = len(matrices) + (0 if model is None else max(len(model.types), 1) + bool(weighs))
    n, m = data.shape
    if n * m * n_tables > MOST_CELLS or n + m > MOST_LABELS:
        raise TooLargeError(
            f"{n:,} agents x {m:,} events make {n * m * n_tables:,} cells to draw; the limit is "
            f"{MOST_CELLS:,}, on {MOST_LABELS:,} rows and columns. Show a part, from "
            "data.select(...) or data.take(...)" + (", or leave out the model." if model else ".")
        )
    weights = np.concatenate([part.matrix.data for part in matrices.values()])
    low, high = (weights.min(), weights.max()) if len(weights) else (1, 1)
    edges = np.geomspace(low, high, WEIGHT_STEPS + 1)
    panels = [_observed(part, title, edges) for title, part in matrices.items()]
    panels[1:] = [
        panel._replace(key=[]) if panel.key == panels[0].key else panel for panel in panels[1:]
    ]
    if model is not None:
        cells = np.ix_(
            find(model.agents, data.agents, "model's agents"),
            find(model.events, data.events, "model's events"),
        )
        panels.append(_probabilities(model, cells))
        if weighs:
            means = _binned(model.expected_weights().to_numpy()[cells], edges)
            panels.append(Panel(f"Expected weight under {model.name}", [means], []))
    return panels


def _tints(colors: Any, opacities: Any) -> NDArray[np.uint8]:
    opaque = np.insert(np.atleast_2d(colors), 3, 255, axis=1)
    return np.asarray((opaque * np.reshape(opacities, (-1, 1))).round(), np.uint8)


def _key(text: str, color: str, opacity: float = 1) -> Entry:
    return {"text": text, "color": color, "shape": "square", "opacity": opacity**OPACITY_POWER}


def _link_colors(types: tuple[Any, ...]) -> list[tuple[str, str]]:
    colors = palette.type_colors(types) or {"link": palette.POSITIVE}
    return [(as_text(label), color) for label, color in colors.items()]


def _observed(data: Bipartite, title: str, edges: NDArray[np.float64]) -> Panel:
    cells = data.matrix.toarray()
    if data.kind == "weighted":
        spots = np.linspace(0, 1, 5 if edges[0] < edges[-1] else 1)
        weights = np.geomspace(edges[0], edges[-1], len(spots))
        key = [
            _key(_rounded(weight), f"#{bytes(color).hex()}")
            for weight, color in zip(weights, palette.ramp(spots), strict=True)
        ]
        layer = _binned(cells, edges, np.unique(data.matrix.data))
        return Panel(title, [layer], [{"text": "weight:"}, *key] if data.n_links else [])
    names, colors = zip(*_link_colors(data.types), strict=True)
    tints = _tints([(0, 0, 0), *map(palette.rgb, colors)], [0, *[1] * len(colors)])
    layer = Layer(cells.astype(np.uint8), tints, ["no link", *names])
    return Panel(title, [layer], list(map(_key, names, colors)))


def _probabilities(model: Model, cells: Any) -> Panel:
    # Steps are even in the square root, which keeps the small chances of sparse data apart.
    steps = np.linspace(0, 1, PROBABILITY_STEPS + 1) ** 2
    percents = [f"about {100 * step:.2g}%" for step in steps[1:-1]]
    texts = ["under 0.01%", *percents, "99% or more"]
    layers = []
    for label, (name, color) in zip(model.types or [None], _link_colors(model.types), strict=True):
        chances = model.link_probabilities(label).to_numpy()[cells]
        codes = np.rint(PROBABILITY_STEPS * np.sqrt(chances)).astype(np.uint8)
        named = [f"{name}, {text}" for text in texts] if model.types else texts
        layers.append(Layer(codes, _tints(palette.rgb(color), steps), named))
    if model.types:
        key = [{"text": "model: colours mixed by probability"}]
    else:
        shades = [
            _key(f"{chance:.0%}", palette.POSITIVE, chance) for chance in (0.05, 0.25, 0.5, 1)
        ]
        key = [{"text": "probability:"}, *shades]
    return Panel(f"Probability under {model.name}", layers, key)


def _rounded(weight: float) -> str:
    return f"{float(f'{weight:.3g}'):,g}"


def _binned(cells: NDArray[Any], edges: NDArray[Any], observed: Any = None) -> Layer:
    """Weights on a log scale. Code 0 is no weight, and code 1 is less than any observed."""
    codes = (np.searchsorted(edges[:-1], cells, side="right") + (cells > 0)).astype(np.uint8)
    bounds = [_rounded(edge) for edge in edges]
    texts = [f"{low} to {high}" for low, high in pairwise(bounds)]
    texts[-1] = f"{bounds[-2]} or more"
    if observed is not None:  # where a step holds one observed weight, name it exactly
        step = np.searchsorted(edges[:-1], observed, side="right") - 1
        for only in np.flatnonzero(np.bincount(step)[step] == 1):
            texts[step[only]] = f"{observed[only]:,.15g}"
    colors = palette.ramp(np.linspace(0, 1, WEIGHT_STEPS) * (edges[0] < edges[-1]))
    tints = _tints([colors[0], colors[0], *colors], [0, 0.04, *[1] * WEIGHT_STEPS])
    return Layer(codes, tints, ["no link", f"under {bounds[0]}", *texts])


def make_orderings(data: Bipartite) -> tuple[dict[str, Ordering], dict[str, Ordering]]:
    """The orderings of the agents and of the events, by name; "" is the data's own order."""
    agent_keys, event_keys = (_counts(data, axis) for axis in (1, 0))
    if data.times is not None:
        event_keys["time"] = times = data.times.reset_index(drop=True)
        links = data.matrix.tocoo()
        first = pd.Series(times.array.take(links.col)).groupby(links.row).min()
        agent_keys["time"] = first.reindex(range(data.shape[0]))
    return (
        _orderings("rows", agent_keys, data.agent_attributes, -agent_keys["degree"]),
        _orderings("columns", event_keys, data.event_attributes, np.zeros(data.shape[1])),
    )


def _counts(data: Bipartite, axis: int) -> "dict[str, pd.Series[Any]]":
    counts = {"degree": (data.matrix != 0).sum(axis=axis)}
    if data.kind == "weighted":
        counts["strength"] = data.matrix.sum(axis=axis)
    for code, label in enumerate(data.types[: len(palette.CATEGORIES)], 1):
        of_type = (data.matrix == code).sum(axis=axis)
        counts[f"share of {as_text(label)}"] = of_type / np.maximum(counts["degree"], 1)
    return {name: pd.Series(values) for name, values in counts.items()}


def _orderings(
    side: str,
    keys: "dict[str, pd.Series[Any]]",
    attributes: pd.DataFrame,
    ties: Any,
) -> dict[str, Ordering]:
    orderings = {"": Ordering(np.arange(len(attributes)), shown_names(attributes), [], "")}
    for name, values in (keys | {str(name): column for name, column in attributes.items()}).items():
        codes, levels = pd.factorize(values, sort=True)
        counted = values is keys.get(name) and name != "time"
        write: Any = "{:.0%}".format if counted and name.startswith("share") else as_text
        if isinstance(levels, pd.DatetimeIndex) and levels.normalize().nunique() > 7:
            levels = levels.tz_localize(None).normalize()  # the hour would crowd the axis
        names = [*map(write, levels), "none"]
        codes %= len(names)
        order = np.lexsort([ties, -codes if counted else codes])
        groups = []
        few = len(levels) <= min(MOST_GROUPS, 0.7 * len(attributes))
        if few and not counted and values.dtype.kind not in "fM":
            sizes = np.bincount(codes)
            spans = zip(sizes.tolist(), sizes.cumsum().tolist(), names, strict=False)
            groups = [(stop - size, stop, text) for size, stop, text in spans]
        texts, dated = [names[code] for code in codes], (side, name) == ("columns", "time")
        orderings[name] = Ordering(order, texts, groups, f"{side} by {name}", dated)
    return orderings
