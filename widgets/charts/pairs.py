"""Charts of two-mode data and of its pair tests."""

from collections.abc import Hashable

import altair as alt
import numpy as np
import pandas as pd

import bilink
from bilink.models import totals
from bilink.widgets import palette
from bilink.widgets._words import p_text
from bilink.widgets.charts._parts import (
    SIGN_COLORS,
    SIGN_NAMES,
    SOLID,
    Chart,
    caption,
    column,
    columns,
    counted,
    expect,
    finish,
    guide,
    histogram,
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
)

MOST_BARS = 160
_DATA = "a Bipartite, such as bilink.read gives"
_DETAIL = "a PairDetail, from bilink.pair_detail"


def degrees(data: bilink.Bipartite, *, title: str = "Activity") -> Chart:
    """Draw how many links each agent has, and each event.

    Parameters
    ----------
    data : Bipartite
    title : str

    Returns
    -------
    altair.Chart

    Examples
    --------
    >>> degrees(bilink.datasets.davis()).title["subtitle"]
    ['18 agents, 14 events, 89 links']
    """
    expect(data, bilink.Bipartite, _DATA)
    layers = dict(zip(("agent", "event"), totals.degrees(data.matrix), strict=True))
    panels = [
        columns(histogram(links), f"Links per {layer}", f"{layer.capitalize()}s", color)
        for (layer, links), color in zip(layers.items(), palette.CATEGORIES, strict=False)
    ]
    chart = alt.hconcat(*(part.properties(width=290, height=170) for part in panels))
    sizes = map(counted, (*data.shape, data.n_links), ("agent", "event", "link"))
    return finish(chart, title, ", ".join(sizes), simulated=data.simulated)


def type_shares(data: bilink.Bipartite, by: Hashable = None, *, title: str = "Link types") -> Chart:
    """Draw each type's share of the links.

    Parameters
    ----------
    data : Bipartite
    by : str, optional
        An attribute of the agents, for whose groups to draw a bar each.
    title : str

    Returns
    -------
    altair.Chart

    Examples
    --------
    >>> type_shares(bilink.datasets.parliament().data, by="party").title["subtitle"]
    ['Simulated data']
    """
    expect(data, bilink.Bipartite, _DATA)
    if data.kind != "typed":
        raise ValueError(f"These data are {data.kind}, so their links have no types to chart.")
    values = column(data.agent_attributes, by, "by") if by is not None else None
    labels, levels = largest(pd.Series("all agents", data.agents) if values is None else values, 24)
    group, n_types = pd.Index(levels).get_indexer(pd.Index(labels)), len(data.types)
    cell = np.repeat(group * n_types, np.diff(data.matrix.indptr)) + data.matrix.data - 1
    rows = pd.MultiIndex.from_product([levels, texts(data.types)], names=["label", "series"])
    links = pd.DataFrame({"links": np.bincount(cell, minlength=len(rows))}, rows).reset_index()
    chart = (
        table(links.assign(order=links.index % n_types))
        .mark_bar()
        .encode(
            y=alt.Y("label:N", title=None, scale=alt.Scale(domain=levels)),
            x=alt.X("links:Q", stack="normalize", title="Share of links", axis={"format": "%"}),
            color=alt.Color("series:N", scale=scale(palette.type_colors(data.types)), title=None),
            order="order:Q",
            tooltip=tips(label="Agents", series="Type", links="Links"),
        )
    )
    return finish(chart, title, simulated=data.simulated)


def p_values(tests: bilink.PairTests, *, title: str = "p-values of all pairs") -> Chart:
    """Draw how many tests reach each p-value, against the most that chance gives on average.

    Parameters
    ----------
    tests : PairTests
    title : str

    Returns
    -------
    altair.Chart

    Examples
    --------
    >>> p_values(bilink.pair_tests(bilink.datasets.davis(), "birg")).title["subtitle"]
    ['153 tests']
    """
    expect(tests, bilink.PairTests, "the result of bilink.pair_tests")
    n_pairs = tests.log10_p.shape[1]
    if not n_pairs:
        return notice("No pairs", title, tests.simulated)
    deepest = max(-tests.log10_p.min(), np.log10(n_pairs), 1)
    depth = np.expm1(np.linspace(0, np.log1p(deepest), 80))
    curves = {
        SIGN_NAMES[sign]: np.searchsorted(np.sort(log10_p), 1e-9 - depth, side="right")
        for sign, log10_p in zip(tests.signs, tests.log10_p, strict=True)
    }
    curves["chance, at most"] = n_pairs * 10.0**-depth
    rows = pd.DataFrame(curves).assign(depth=depth).melt("depth", var_name="series")
    rows = rows[rows["value"] >= 0.5]
    ticks = [tick for tick in (0, 2, 5, 10, 30, 100, 300, 1000, 3000) if tick <= deepest]
    base = table(rows).encode(
        x=alt.X(
            "depth:Q",
            title="p-value",
            scale=alt.Scale(type="symlog", nice=False),
            axis=alt.Axis(
                values=ticks,
                tickCount=len(ticks),
                labelExpr="datum.value > 2 ? '1e-' + datum.value : pow(10, -datum.value)",
            ),
        ),
        y=alt.Y("value:Q", title="Tests at or below it", **log_axis(rows["value"])),
    )
    colors = {name: SIGN_COLORS.get(name, palette.NEUTRAL) for name in curves}
    dashes = {"positive": SOLID, "negative": [6, 3], "chance, at most": [2, 2]}
    chart = base.mark_line().encode(**line_styles(colors, {k: dashes[k] for k in curves}))
    chart += hover(base, series="Tests", depth="\u2212log10 p", value="Count")
    return finish(chart, title, counted(tests.n_tests, "test"), simulated=tests.simulated)


def pair_table(detail: bilink.PairDetail, *, title: str = "Events by what each did") -> Chart:
    """Draw a pair's contingency table, with the cells in which they agree coloured.

    Parameters
    ----------
    detail : PairDetail
    title : str

    Returns
    -------
    altair.Chart

    Examples
    --------
    >>> data = bilink.Bipartite.from_matrix([[1, 1, 0, 0], [1, 1, 1, 0]])
    >>> detail = bilink.pair_detail(data, 0, 1, "hypergeometric")
    >>> pair_table(detail).title["text"]
    'Events by what each did'
    """
    expect(detail, bilink.PairDetail, _DETAIL)
    counts, labels = detail.table.to_numpy(), texts(detail.table.index)
    row, col = np.divmod(np.arange(counts.size), len(labels))
    agree = (row == col) & (row < len(labels) - 1)
    cells = {"label": np.take(labels, row), "other_label": np.take(labels, col)}
    first, second = caption(detail.table.index.name), caption(detail.table.columns.name)
    order = alt.Scale(domain=labels, paddingInner=0.04)
    base = table(cells | {"count": counts.ravel(), "agree": agree}).encode(
        x=alt.X(
            "other_label:N", scale=order, title=second, axis={"orient": "top", "labelAngle": 0}
        ),
        y=alt.Y("label:N", scale=order, title=first),
    )
    fills = alt.Scale(domain=[True, False], range=[palette.POSITIVE, palette.NEUTRAL])
    tiles = base.mark_rect().encode(
        color=alt.Color("agree:N", scale=fills, legend=None),
        opacity=alt.Opacity(
            "count:Q", scale=alt.Scale(range=[0.14, 0.7], type="sqrt"), legend=None
        ),
        tooltip=tips(label=first, other_label=second, count="Events"),
    )
    chart = tiles + base.mark_text(fontSize=12).encode(text=alt.Text("count:Q", format=","))
    sized = chart.properties(width=54 * len(labels), height=36 * len(labels))
    return finish(sized, title, simulated=detail.simulated)


def pair_distribution(
    detail: bilink.PairDetail, *, title: str = "What chance alone would give"
) -> Chart:
    """Draw the null distribution of each of a pair's counts, with the count seen and its tail.

    Parameters
    ----------
    detail : PairDetail
    title : str

    Returns
    -------
    altair.Chart

    Examples
    --------
    >>> data = bilink.Bipartite.from_matrix([[1, 1, 0, 0], [1, 1, 1, 0]])
    >>> detail = bilink.pair_detail(data, 0, 1, "hypergeometric")
    >>> pair_distribution(detail).title["subtitle"]
    ['Coloured bars add up to the p-value']
    """
    expect(detail, bilink.PairDetail, _DETAIL)
    if detail.distribution.empty:
        return notice(
            "This null has no single distribution to draw",
            title,
            detail.simulated,
        )
    panels = []
    for test in detail.tests.to_dict("records"):
        law = detail.distribution[detail.distribution["sign"] == test["sign"]]
        if not law.empty:
            lower = test["sign"] < 0 and not detail.typed
            counts = "Shared events" if not detail.typed else "Events in agreement"
            counts = "Events in opposition" if test["sign"] < 0 and detail.typed else counts
            name = SIGN_NAMES[test["sign"]]
            chart = _tail(law, test["observed"], lower, counts, SIGN_COLORS[name])
            panels.append(panel(chart, f"For a {name} link: p = {p_text(test['log10_p'])}", 31))
    note = "Coloured bars add up to the p-value"
    return finish(
        alt.hconcat(*panels).resolve_scale(color="independent"),
        title,
        note,
        simulated=detail.simulated,
    )


def _tail(law: pd.DataFrame, observed: int, lower: bool, x_title: str, color: str) -> Chart:
    # Wide laws are binned so that the observed count stays on the edge of a bin.
    width, edge = -(-len(law) // MOST_BARS), observed + lower
    law = law[law["probability"] > 1e-5 * law["probability"].max()]
    mass = law["probability"].groupby((law["overlap"] - edge) // width).sum()
    low = mass.index.to_numpy() * width + edge
    tail = (low < edge) == lower
    rows = {"low": low - 0.45, "high": low + width - 0.55, "mass": mass.to_numpy() / width}
    reach = [min(low.min(), observed) - width, max(low.max() + width - 1, observed) + width]
    fills = alt.Scale(domain=[True, False], range=[color, palette.NEUTRAL])
    marks = (
        table(rows | {"tail": tail, "count": low})
        .mark_bar(orient="vertical")
        .encode(
            x=alt.X(
                "low:Q",
                title=x_title,
                scale=alt.Scale(domain=[float(end) for end in reach], nice=False, zero=False),
                axis=alt.Axis(tickMinStep=1, format=",d", grid=False),
            ),
            x2="high:Q",
            y=alt.Y("mass:Q", title="Probability", axis=alt.Axis(tickCount=4)),
            y2=alt.Y2Datum(0),
            color=alt.Color("tail:N", scale=fills, legend=None),
            tooltip=tips(count=x_title, mass="Probability"),
        )
    )
    seen = guide("x", observed, f"observed {observed:,.0f}", dashed=False)
    return (marks + seen).properties(width=240, height=150)
