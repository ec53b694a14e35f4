"""Charts of validated networks: the paper's Figures 4, 6 and 7, and their make-up."""

from collections.abc import Callable, Hashable, Mapping, Sequence
from typing import Any

import altair as alt
import numpy as np
import pandas as pd

import bilink
from bilink.data.attributes import known_names
from bilink.widgets import palette
from bilink.widgets.charts._parts import (
    DASHES,
    SIGN_COLORS,
    SIGN_NAMES,
    SOLID,
    Chart,
    caption,
    column,
    counted,
    expect,
    finish,
    hover,
    largest,
    line_styles,
    log_axis,
    notice,
    panel,
    scale,
    table,
    texts,
    tips,
    words,
)
from bilink.widgets.charts.theme import INK
from bilink.widgets.views._graph import read_graph
from bilink.widgets.views.layout import Positions, arrange, as_given

MOST_LINKS = 25_000
MOST_GROUPS = 16
ALPHAS = (1e-10, 1e-8, 1e-6, 1e-5, 1e-4, 1e-3, 1e-2, 0.1)
_SHARED_AND_UNIQUE = [palette.NEUTRAL, palette.CATEGORIES[2], palette.CATEGORIES[1]]
_A_NETWORK = "a Network, from bilink.project"


def network(
    net: Any,
    *,
    color: Hashable = None,
    size: Hashable = None,
    colors: Mapping[Hashable, str] | None = None,
    positions: Positions | None = None,
    seed: int = 0,
    title: str = "Validated network",
) -> Chart:
    """A `Network` or a networkx graph, as in the paper's Figures 4 and 7.

    `color` and `size` name node columns, and `colors` maps values to "#rrggbb". `positions` are
    those of a `NetworkView`. Nodes with no link are counted, and drawn only if no node has one.

    >>> chart = network(bilink.datasets.karate(), color="club")
    """
    graph = read_graph(net)
    if graph.nodes.empty:
        return notice("No nodes", title, graph.simulated)
    shown = graph.linked if graph.linked.any() else ~graph.linked
    xy = arrange(graph, seed) if positions is None else as_given(graph, positions)
    xy = xy - xy[shown].min(axis=0)
    xy = np.round(xy / (max(xy[shown].max(axis=0) / (560, 420)) or 1), 1)
    width, height = xy[shown].max(axis=0) + 24
    axes = (
        alt.X("x:Q", axis=None, scale=alt.Scale(domain=[-12, width - 12], nice=False)),
        alt.Y("y:Q", axis=None, scale=alt.Scale(domain=[-12, height - 12], nice=False)),
    )
    nodes = _nodes(graph.nodes, xy, shown, color, size, colors or {}).encode(*axes)
    links = _links(xy[graph.pairs[:MOST_LINKS]], graph.sign[:MOST_LINKS]).encode(*axes)
    n_negative = int((graph.sign < 0).sum())
    signs = f"{len(graph.sign) - n_negative:,} positive and {n_negative:,} negative links"
    return finish(
        (links + nodes).properties(width=width, height=height),
        title,
        f"{counted(int(shown.sum()), 'node')}, "
        + (signs if n_negative else counted(len(graph.sign), "link"))
        + f"; {(~shown).sum():,} unlinked not drawn" * (not shown.all()),
        f"Only the {MOST_LINKS:,} most significant links are drawn"
        * (len(graph.sign) > MOST_LINKS),
        simulated=graph.simulated,
    )


def _links(ends: Any, sign: Any) -> Chart:
    # A row per sign, holding arrays, is a third of the size of a row per link.
    fields = ["x", "y", "x2", "y2"]
    rows = [
        {"series": SIGN_NAMES[value]}
        | dict(zip(fields, ends[sign == value].reshape(-1, 4).T.tolist(), strict=True))
        for value in (-1, 1)
    ]
    dashes = {"positive": SOLID, "negative": list(palette.NEGATIVE_DASH)}
    colors = SIGN_COLORS if (sign < 0).any() else {"positive": palette.NEUTRAL}
    stagger = {"expr": "(37 * (datum.x + datum.y2)) % 7"}  # or dashes form rings around each node
    # Plain opacity would give each link a layer of its own, and the PNG would take seconds.
    opacity = float(np.clip(9 / np.sqrt(len(sign) + 1), 0.08, 0.8))
    return (
        alt.Chart({"values": rows})
        .transform_flatten([*fields])
        .mark_rule(
            strokeOpacity=opacity,
            strokeDashOffset=stagger,
            strokeWidth=1 if len(sign) < 500 else 0.6,
            aria=False,
        )
        .encode(x2="x2:Q", y2="y2:Q", **line_styles(colors, dashes, "Link"))
    )


def _nodes(
    nodes: pd.DataFrame, xy: Any, shown: Any, color: Hashable, size: Hashable, colors: Any
) -> Chart:
    if size is None:
        size = "positive_degree" if "positive_degree" in nodes else "degree"
    sizes = column(nodes, size, "size")
    if not pd.api.types.is_numeric_dtype(sizes):
        raise TypeError(f"size must name a column of numbers; {size!r} is not one.")
    rows = {"x": xy[:, 0], "y": xy[:, 1], "size": sizes.fillna(0).to_numpy(float)}
    names = known_names(nodes)
    rows["label"] = texts([names.get(label, label) for label in nodes.index])
    area = float(np.clip(20_000 / shown.sum(), 24, 240))
    encodings: dict[str, Any] = {
        "size": alt.Size(
            "size:Q",
            scale=alt.Scale(range=[area / 6, area]),
            legend=alt.Legend(
                title=caption(size).replace("_", " "), tickCount=3, symbolFillColor=palette.NEUTRAL
            ),
        ),
        "tooltip": tips(label="Node", size=words(size)),
    }
    if color is not None:
        values = column(nodes, color, "color")
        if pd.api.types.is_float_dtype(values) and values.nunique() > len(palette.CATEGORIES):
            rows["value"] = values.to_numpy(float)
            ramp = alt.Scale(range=list(palette.SEQUENTIAL))
            encodings["fill"] = alt.Fill("value:Q", scale=ramp, title=caption(color))
            encodings["tooltip"] += tips(value=words(color))
        else:
            labels, fills, shapes = _group_marks(values, colors, 24, shown)
            rows["group_label"] = labels.to_numpy()
            encodings["fill"] = alt.Fill("group_label:N", scale=fills, title=caption(color))
            encodings["shape"] = alt.Shape("group_label:N", scale=shapes, title=caption(color))
            encodings["tooltip"] += tips(group_label=words(color))
    points = table(pd.DataFrame(rows)[shown]).mark_point(
        fill=palette.POSITIVE, stroke="white", strokeWidth=0.5, opacity=1
    )
    return points.encode(**encodings)


def _group_marks(
    values: "pd.Series[Any]", colors: Mapping[Hashable, str], most: int, shown: Any
) -> tuple["pd.Series[str]", alt.Scale, alt.Scale]:
    """Each node's group, with the colours and shapes that `NetworkView` gives those shown."""
    labels, levels = largest(values, most)
    usual = {
        words(level): (colors.get(level, color), shape)
        for level, (color, shape) in palette.category_marks(values).items()
    }
    present = set(labels[shown])
    marks = {k: usual.get(k, (palette.NEUTRAL, "circle")) for k in levels if k in present}
    fills, shapes = ({level: mark[part] for level, mark in marks.items()} for part in (0, 1))
    return labels, scale(fills), scale(shapes)


def group_links(net: bilink.Network, by: Hashable, *, title: str = "") -> Chart:
    """The share of the possible links that exist, within and between the groups of a node column.

    >>> net = bilink.project(bilink.datasets.davis(), "hypergeometric", correction="none")
    >>> chart = group_links(net, "component")
    """
    expect(net, bilink.Network, _A_NETWORK)
    title = title or f"Links within and between groups, by {words(by)}"
    labels, levels = largest(column(net.nodes, by, "by"), MOST_GROUPS)
    if not levels:
        return notice("No nodes", title, net.simulated)
    group, edges, n = pd.Index(levels).get_indexer(pd.Index(labels)), net.edges, len(levels)
    ends = [group[net.agents.get_indexer(pd.Index(edges[end]))] for end in ("source", "target")]
    cell = np.maximum(*ends) * n + np.minimum(*ends)
    row, col = np.tril_indices(n)
    sizes = np.bincount(group, minlength=n)
    pairs = np.where(row == col, sizes[row] * (sizes[row] - 1) // 2, sizes[row] * sizes[col])
    names, order, panels = np.array(levels, object), alt.Scale(domain=levels), []
    for sign in (1, -1) if (edges["sign"] < 0).any() else (1,):
        links = np.bincount(cell[edges["sign"] == sign], minlength=n * n)[row * n + col]
        cells = pd.DataFrame({"label": names[row], "other_label": names[col], "links": links})
        cells = cells.assign(pairs=pairs, share=links / np.maximum(pairs, 1))[pairs > 0]
        axis = alt.Axis(labelAngle=-40, labelLimit=120)
        base = table(cells).encode(
            x=alt.X("other_label:N", scale=order, title=None, axis=axis),
            y=alt.Y("label:N", scale=order, title=None, axis=alt.Axis(labelLimit=120)),
        )
        tiles = base.mark_rect(color=SIGN_COLORS[SIGN_NAMES[sign]]).encode(
            opacity=alt.Opacity(
                "share:Q", scale=alt.Scale(domain=[0, 1], range=[0.06, 0.8]), legend=None
            ),
            tooltip=tips(label="Group", other_label="With", links="Links", pairs="Pairs"),
        )
        shares = base.transform_filter("datum.links > 0").transform_calculate(
            text="datum.share < 0.005 ? '<1' : datum.share >= 0.995 && datum.share < 1 ? '>99' "
            ": format(100 * datum.share, '.0f')"
        )
        chart = tiles + shares.mark_text(aria=False).encode(text="text:N")
        side = n * int(np.clip(300 // n, 22, 44))
        heading = f"{SIGN_NAMES[sign].capitalize()} links ({links.sum():,})"
        panels.append(panel(chart.properties(width=side, height=side), heading))
    return finish(alt.hconcat(*panels), title, "Per cent of pairs linked", simulated=net.simulated)


def components(
    net: bilink.Network,
    by: Hashable = None,
    *,
    of: str = "component",
    most: int = 15,
    title: str = "",
) -> Chart:
    """The sizes of the largest components (or `of="community"`), split by a node column.

    >>> net = bilink.project(bilink.datasets.davis(), "hypergeometric", correction="none")
    >>> chart = components(net)
    """
    expect(net, bilink.Network, _A_NETWORK)
    title, nodes = title or f"Nodes in each {words(of)}", net.nodes
    parts = column(nodes, of, "of")
    sizes = parts.value_counts().loc[lambda size: size > 1]
    if sizes.empty:
        return notice("No links", title, net.simulated)
    shown = parts.isin(sizes.index[:most])
    values = pd.Series("all", nodes.index) if by is None else column(nodes, by, "by")
    labels, fills, _ = _group_marks(values, {}, len(palette.CATEGORIES), shown)
    rows = pd.DataFrame({"label": texts(parts[shown]), "series": labels[shown].to_numpy()})
    rows = rows.value_counts().reset_index(name="count")
    rows["order"] = rows["series"].map(list(fills["domain"]).index)
    legend = None if by is None else alt.Legend(title=caption(by))
    order = alt.Scale(domain=texts(sizes.index[:most]))
    chart = table(rows).mark_bar().encode(
        y=alt.Y("label:N", scale=order, title=caption(of).capitalize()),
        x=alt.X("count:Q", title="Nodes", axis=alt.Axis(tickMinStep=1)),
        color=alt.Color("series:N", scale=fills, legend=legend),
        order="order:Q",
        tooltip=tips(label=words(of), series="Group", count="Nodes"),
    )  # fmt: skip
    note = f"The {most} largest of {len(sizes):,}" * (len(sizes) > most)
    return finish(chart, title, note, simulated=net.simulated)


def balance(net: bilink.Network, *, title: str = "Structural balance") -> Chart:
    """Triangles by their signs; those with one or three negative links are unstable.

    >>> chart = balance(bilink.project(bilink.datasets.davis(), "hypergeometric", signed=True))
    """
    expect(net, bilink.Network, _A_NETWORK)
    triads = net.balance()
    counts = {
        "+ + +  stable": triads.all_positive,
        "+ \u2212 \u2212  stable": triads.two_negative,
        "+ + \u2212  unstable": triads.one_negative,
        "\u2212 \u2212 \u2212  unstable": triads.all_negative,
    }
    chart = _counts(counts, [palette.POSITIVE] * 2 + [palette.NEGATIVE] * 2, "Triangles")
    note = f"{counted(triads.triangles, 'triangle')}, {triads.unstable:,} unstable"
    return finish(chart, title, note, simulated=net.simulated)


def comparison(
    compared: bilink.Comparison,
    *,
    names: Sequence[str] = ("first", "second"),
    title: str = "Links of two networks",
) -> Chart:
    """How many links two networks share, and how many each has alone.

    >>> nets = [bilink.project(bilink.datasets.davis(), null) for null in ("birg", "bicm")]
    >>> chart = comparison(nets[0].compare(nets[1]), names=["birg", "bicm"])
    """
    expect(compared, bilink.Comparison, "a Comparison, from net.compare(other)")
    counts = _shared_and_unique(compared, names)
    chart = _counts(counts, _SHARED_AND_UNIQUE, "Links")
    jaccard = f"Jaccard index {compared.jaccard:.2f}"
    return finish(chart, title, jaccard, simulated=compared.simulated)


def _shared_and_unique(compared: bilink.Comparison, names: Sequence[str]) -> dict[str, int]:
    if isinstance(names, str) or len(set(names)) != 2:
        raise ValueError(f"Give two different names, one for each network; got {names!r}.")
    parts = compared.shared, compared.only_first, compared.only_second
    return dict(zip(["both", *(f"only {n}" for n in texts(names))], map(len, parts), strict=True))


def _counts(counts: Mapping[str, int], colors: Sequence[str], noun: str) -> Chart:
    extent = alt.Scale(domain=[0, max(1, *counts.values())])
    base = table({"label": list(counts), "count": list(counts.values())}).encode(
        y=alt.Y("label:N", title=None, scale=alt.Scale(domain=list(counts))),
        x=alt.X("count:Q", axis=None, scale=extent),
    )
    fills = scale(dict(zip(counts, colors, strict=True)))
    marks = base.mark_bar().encode(
        color=alt.Color("label:N", scale=fills, legend=None), tooltip=tips(count=noun)
    )
    numbers = base.mark_text(align="left", dx=4).encode(text=alt.Text("count:Q", format=","))
    return (marks + numbers).properties(width=150, height=22 * len(counts))


def null_comparison(
    tests: Mapping[str, "bilink.PairTests | Callable[[float], bilink.Network]"],
    *,
    alphas: Sequence[float] = ALPHAS,
    correction: str = "bonferroni",
    title: str = "Links validated by two nulls",
) -> Chart:
    """Shared and unique links, and their Jaccard index, over alpha: the paper's Figure 6.

    `tests` names two results of `pair_tests`, or two functions from alpha to a `Network`.

    >>> data = bilink.datasets.davis()
    >>> chart = null_comparison({null: bilink.pair_tests(data, null) for null in ("birg", "bicm")})
    """
    expect(tests, Mapping, "a dict of two named results of bilink.pair_tests")
    if len(tests) != 2 or not len(alphas):
        raise ValueError("Give exactly two named results of bilink.pair_tests, and some alphas.")
    rows, jaccard = [], []
    for alpha in alphas:
        first, second = (_validated(source, alpha, correction) for source in tests.values())
        compared = first.compare(second)
        counts = _shared_and_unique(compared, list(tests))
        rows += [(alpha, name, count) for name, count in counts.items()]
        jaccard.append(compared.jaccard if any(counts.values()) else np.nan)
    x = alt.X("alpha:Q", title="Significance level \u03b1", **log_axis(alphas, 5))
    decades = len(str(max(row[2] for row in rows)))
    y = alt.Y(
        "count:Q",
        title="Links (log scale)",
        scale=alt.Scale(type="symlog", domain=[0, 10**decades]),
        axis=alt.Axis(
            values=[0, *(10**power for power in range(decades + 1))],
            format=",d",
            tickCount=decades + 2,
        ),
    )
    colors = dict(zip(counts, _SHARED_AND_UNIQUE, strict=True))
    styles = line_styles(colors, dict(zip(counts, DASHES, strict=False)), orient="bottom")
    links = table(pd.DataFrame(rows, columns=["alpha", "series", "count"])).encode(x, y)
    links = links.mark_line().encode(**styles) + hover(
        links, alpha="Alpha", series="Found by", count="Links"
    )
    index = table({"alpha": list(alphas), "jaccard": jaccard}).encode(
        x, alt.Y("jaccard:Q", title="Jaccard index", scale=alt.Scale(domain=[0, 1]))
    )
    index = index.mark_line(color=INK) + hover(index, alpha="Alpha", jaccard="Jaccard index")
    chart = alt.hconcat(
        panel(links.properties(width=330, height=220), "Shared and unique links"),
        panel(index.properties(width=260, height=220), "Agreement"),
    )
    note = bilink.CORRECTIONS[first.correction]
    return finish(chart, title, note[0].upper() + note[1:], simulated=first.simulated)


def _validated(source: Any, alpha: float, correction: str) -> bilink.Network:
    if callable(source):
        return source(alpha)  # type: ignore[no-any-return]
    expect(source, bilink.PairTests, "results of bilink.pair_tests")
    return source.validate(alpha, correction)  # type: ignore[no-any-return]
