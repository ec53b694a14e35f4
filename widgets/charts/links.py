"""Charts of what a validated network is made of, and of how two differ."""

from collections.abc import Callable, Hashable, Mapping, Sequence
from typing import Any

import altair as alt
import numpy as np
import pandas as pd

import bilink
from bilink.widgets import palette
from bilink.widgets.charts._parts import (
    DASHES,
    SIGN_COLORS,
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

MOST_GROUPS = 16
ALPHAS = (1e-10, 1e-8, 1e-6, 1e-5, 1e-4, 1e-3, 1e-2, 0.1)
_SHARED_AND_UNIQUE = [palette.NEUTRAL, *palette.PAIRS[:2]]
_A_NETWORK = "a Network, from bilink.project"


def group_links(net: bilink.Network, by: Hashable, *, title: str = "") -> Chart:
    """Draw the share of pairs that are linked, within and between groups.

    Parameters
    ----------
    net : Network
    by : str
        A node column. Past 16 groups, the smallest are merged.
    title : str

    Returns
    -------
    altair.Chart

    Examples
    --------
    >>> net = bilink.project(bilink.datasets.davis(), "hypergeometric", correction="none")
    >>> group_links(net, "component").title["subtitle"]
    ['Per cent of pairs linked; groups with no link are not drawn']
    """
    expect(net, bilink.Network, _A_NETWORK)
    title = title or f"Links within and between groups, by {words(by)}"
    labels, levels = largest(column(net.nodes, by, "by"), MOST_GROUPS)
    counts = bilink.group_links(net, labels).query("pairs > 0")
    if counts.empty:
        return notice("No pairs", title, net.simulated)
    linked = counts.loc[counts["positive"] + counts["negative"] > 0, ["group", "other"]].to_numpy()
    idle = [level for level in levels if level not in linked] if linked.size else []
    note = "Per cent of pairs linked" + "; groups with no link are not drawn" * bool(idle)
    levels = [level for level in levels if level not in idle]
    counts = counts[counts[["group", "other"]].isin(levels).all(axis=1)]
    ends = counts[["group", "other"]].map(levels.index).to_numpy()
    ends = np.array(levels, object)[ends if net.directed else np.sort(ends)[:, ::-1]]
    order, n, panels = alt.Scale(domain=levels), len(levels), []
    for sign in ("positive", "negative")[: 1 + counts["negative"].any()]:
        links, pairs = counts[sign], counts["pairs"]
        cells = {"label": ends[:, 0], "other_label": ends[:, 1], "links": links, "pairs": pairs}
        cells["share"] = links / pairs
        axis = alt.Axis(labelAngle=-40, labelLimit=120)
        base = table(cells).encode(
            x=alt.X("other_label:N", scale=order, title=None, axis=axis),
            y=alt.Y("label:N", scale=order, title=None, axis=alt.Axis(labelLimit=120)),
        )
        base = base.encode(
            tooltip=tips(label="Group", other_label="With", links="Links", pairs="Pairs")
        )
        tiles = base.mark_rect(color=SIGN_COLORS[sign]).encode(
            opacity=alt.Opacity(
                "share:Q", scale=alt.Scale(domain=[0, 1], range=[0.06, 0.8]), legend=None
            ),
        )
        shares = base.transform_filter("datum.links > 0").transform_calculate(
            text="datum.share < 0.005 ? '<1' : datum.share >= 0.995 && datum.share < 1 ? '>99' "
            ": format(100 * datum.share, '.0f')"
        )
        chart = tiles + shares.mark_text(aria=False).encode(text="text:N")
        side = n * int(np.clip(300 // n, 22, 44))
        heading = f"{sign.capitalize()} links ({links.sum():,})"
        panels.append(panel(chart.properties(width=side, height=side), heading))
    return finish(alt.hconcat(*panels), title, note, simulated=net.simulated)


def components(
    net: bilink.Network,
    by: Hashable = None,
    *,
    of: str = "component",
    most: int = 15,
    title: str = "",
) -> Chart:
    """Draw the sizes and the make-up of the largest components.

    Parameters
    ----------
    net : Network
    by, of : str
        Node columns: what splits each bar, and what makes a bar, such as "community".
    most : int
        How many bars to draw.
    title : str

    Returns
    -------
    altair.Chart

    Examples
    --------
    >>> net = bilink.project(bilink.datasets.davis(), "hypergeometric", correction="none")
    >>> components(net).title["text"]
    'Nodes in each component'
    """
    expect(net, bilink.Network, _A_NETWORK)
    title, nodes = title or f"Nodes in each {words(of)}", net.nodes
    parts = column(nodes, of, "of")
    sizes = parts.value_counts().loc[lambda size: size > 1]
    if sizes.empty:
        return notice("No links", title, net.simulated)
    shown = parts.isin(sizes.index[:most])
    values = pd.Series("all", nodes.index) if by is None else column(nodes, by, "by")
    labels, levels = largest(values, len(palette.GROUPS))
    usual = {words(level): color for level, (color, _) in palette.category_marks(values).items()}
    fills = scale({k: usual.get(k, palette.NEUTRAL) for k in levels if k in set(labels[shown])})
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
    """Draw the triangles by their signs; those with one or three negative links are unstable.

    Parameters
    ----------
    net : Network
    title : str

    Returns
    -------
    altair.Chart

    Examples
    --------
    >>> balance(bilink.project(bilink.datasets.davis(), "birg", signed=True)).title["subtitle"]
    ['0 triangles, 0 unstable']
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
    """Draw how many links two networks share, and how many each has alone.

    Parameters
    ----------
    compared : Comparison
        From `net.compare(other)`.
    names : pair of str
    title : str

    Returns
    -------
    altair.Chart

    Examples
    --------
    >>> net = bilink.project(bilink.datasets.davis(), "hypergeometric", correction="none")
    >>> comparison(net.compare(net), names=["one", "the same"]).title["subtitle"]
    ['Jaccard index 1.00']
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
    """Draw shared and unique links, and their Jaccard index, over alpha: the paper's Figure 6.

    Parameters
    ----------
    tests : dict
        By name, two results of `bilink.pair_tests`, or two functions from alpha to a `Network`.
    alphas : list of float
    correction : str
        A key of `bilink.CORRECTIONS`.
    title : str

    Returns
    -------
    altair.Chart

    Examples
    --------
    >>> tests = {n: bilink.pair_tests(bilink.datasets.davis(), n) for n in ("birg", "bicm")}
    >>> null_comparison(tests).title["subtitle"]
    ['Bonferroni correction']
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
