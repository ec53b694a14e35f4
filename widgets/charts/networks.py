"""A network's scene as a chart."""

import json
from collections.abc import Hashable, Mapping
from typing import Any

import altair as alt
import numpy as np

from bilink.widgets import palette
from bilink.widgets.charts import _parts as parts
from bilink.widgets.charts._parts import SOLID, Chart, caption, counted, scale, table, texts
from bilink.widgets.views._columns import MOST_MARKS, Column
from bilink.widgets.views._graph import read_graph
from bilink.widgets.views._scene import Lines, Scene
from bilink.widgets.views.layout import Positions, arrange, as_given

MOST_LINKS = 25_000
WIDTH, HEIGHT = 600, 460


def network(
    net: Any,
    *,
    color: Hashable = None,
    size: Hashable = None,
    colors: Mapping[Hashable, str] | None = None,
    positions: Positions | None = None,
    seed: int | None = 0,
    title: str = "Validated network",
) -> Chart:
    """Draw a network as in the paper's Figures 4 and 7, and as `NetworkView` does.

    Parameters
    ----------
    net : Network or networkx.Graph
        Nodes with no link are counted, and drawn only if no node has one.
    color, size : str, optional
        Node columns. By default the size is the number of positive links.
    colors, positions, seed
        As for `NetworkView`.
    title : str

    Returns
    -------
    altair.Chart

    Examples
    --------
    >>> import bilink
    >>> network(bilink.datasets.karate(), color="club").title["subtitle"]
    ['34 nodes, 78 links']
    """
    graph = read_graph(net)
    if graph.nodes.empty:
        return parts.notice("No nodes", title, graph.simulated)
    size = size or ("positive_degree" if np.any(graph.nodes.get("positive_degree")) else "degree")
    if parts.column(graph.nodes, size, "size").dtype.kind not in "iufb":
        raise TypeError(f"size must name a column of numbers; {size!r} is not one.")
    color = "" if color is None else parts.column(graph.nodes, color, "color").name
    xy = arrange(graph, seed) if positions is None else as_given(graph, positions)
    scene, n_links = Scene(graph, xy, colors or {}), len(graph.sign)
    looks: dict[str, Any] = {"color": str(color), "size": str(size), "show_unlinked": not n_links}
    looks["show_labels"] = scene.few
    drawing = scene.drawing(WIDTH, HEIGHT, np.arange(n_links) < MOST_LINKS, **looks)

    key = [entry for entry in drawing.key if "dash" in entry]
    styles = {e["text"]: e["color"] for e in key}, {e["text"]: e["dash"] or SOLID for e in key}
    named = {entry["color"]: entry["text"] for entry in key}
    layers = [_links(lines, named[lines.color], *styles) for lines in drawing.links]
    nodes = drawing.nodes.assign(area=4 * drawing.nodes["radius"] ** 2)[["x", "y", "area"]].round(1)
    nodes["label"] = texts(scene.names[node] for node in nodes.index)
    sizes = [entry for entry in drawing.key if "radius" in entry][1:]
    encodings: dict[str, Any] = {"size": _sizes(sizes, caption(size))}
    encodings["tooltip"] = parts.tips(label="Node")
    if color != "":
        nodes["group_label"], fills = _fills(scene.columns[str(color)], nodes.index, caption(color))
        encodings |= fills
        encodings["tooltip"] += parts.tips(group_label=str(color))
    style: dict[str, Any] = {"fill": palette.GROUPS[0], "stroke": "white", "strokeWidth": 0.5}
    layers.append(table(nodes).mark_point(opacity=1, **style).encode(**encodings))
    labels = table(drawing.labels.assign(text=texts(drawing.labels["text"])))
    layers.append(labels.mark_text(aria=False).encode(text="text:N"))
    x = alt.X("x:Q", axis=None, scale=alt.Scale(domain=[0, WIDTH], nice=False))
    y = alt.Y("y:Q", axis=None, scale=alt.Scale(domain=[drawing.height, 0], nice=False))
    chart = alt.layer(*(layer.encode(x, y) for layer in layers), width=WIDTH, height=drawing.height)

    n_negative, n_hidden = int((graph.sign < 0).sum()), len(xy) - len(nodes)
    signs = f"{n_links - n_negative:,} positive and " * (n_links > n_negative > 0)
    signs += counted(n_negative, "negative link") if n_negative else counted(n_links, "link")
    note = f"{counted(len(nodes), 'node')}, {signs}"
    note += f"; {n_hidden:,} unlinked not drawn" * bool(n_hidden)
    cut = f"Only the {MOST_LINKS:,} most significant links are drawn" * (n_links > MOST_LINKS)
    return parts.finish(chart, title, note, cut, simulated=graph.simulated)


def _links(lines: Lines, name: str, colors: Any, dashes: Any) -> Chart:
    # Arrays in one row are a third of the size of a row for each link.
    x, y = lines.points.round(1).transpose(2, 0, 1)
    # Plain opacity would give each link a layer of its own, and the PNG would take seconds.
    opacity = round(lines.opacity * lines.ceiling, 3)
    pen: dict[str, Any] = {"strokeOpacity": opacity, "strokeWidth": lines.width, "aria": False}
    styles = parts.line_styles(colors, dashes, "Links")
    if x.shape[1] == 2:
        arrays = {"x": x[:, 0], "y": y[:, 0], "x2": x[:, 1], "y2": y[:, 1]}
        stagger = {"expr": "(37 * (datum.x + datum.y2)) % 7"}  # or dashes form rings around nodes
        marks = alt.Chart().mark_rule(strokeDashOffset=stagger, **pen).encode(x2="x2:Q", y2="y2:Q")
    else:
        arrays = dict(zip(("link", "step"), np.indices(x.shape), strict=True)) | {"x": x, "y": y}
        marks = alt.Chart().mark_line(**pen).encode(detail="link:N", order="step:Q")
        styles = styles if lines.dash else {"stroke": styles["stroke"]}
    row = {"series": name} | {field: values.ravel().tolist() for field, values in arrays.items()}
    marks.data = {"values": (row,)}
    return marks.transform_flatten([*arrays]).encode(**styles)


def _sizes(key: list[dict[str, Any]], title: str) -> alt.Size:
    areas, numbers = (
        [round(4 * float(e["radius"]) ** 2, 1) for e in key],
        [entry["text"] for entry in key],
    )
    legend = alt.Legend(
        title=title.replace("_", " "),
        values=areas,
        tickCount=len(areas),
        labelExpr=f"{json.dumps(numbers)}[indexof({areas}, datum.value)]",
        symbolFillColor=palette.NEUTRAL,
    )
    return alt.Size("area:Q", scale=alt.Scale(domain=[0, 1], range=[0, 1]), legend=legend)


def _fills(column: Column, nodes: Any, title: str) -> tuple[list[str], dict[str, Any]]:
    """The nodes' levels as text, and the encodings that give them their colours and shapes."""
    levels, key, codes = texts(column.texts), column.color_key[1:], column.codes[nodes]
    legend = alt.Legend(title=title)
    if column.categorical:  # those with no mark of their own share the legend's last
        levels[MOST_MARKS:] = [key[-1]["text"]] * len(levels[MOST_MARKS:])
    else:
        legend.values = [entry["text"] for entry in key]
    used = np.unique([*codes, *(entry["level"] for entry in key if not column.categorical)])
    fills = {levels[at]: column.colors[at] for at in used}
    shapes = {levels[at]: column.shapes[at] for at in used}
    return [levels[code] for code in codes], {
        "fill": alt.Fill("group_label:N", scale=scale(fills), legend=legend),
        "shape": alt.Shape("group_label:N", scale=scale(shapes), legend=legend),
    }
