"""Charts of a chamber over time: polarisation, changes of group, and the watch list."""

from collections.abc import Hashable
from typing import Any

import altair as alt
import numpy as np
import pandas as pd

import bilink
from bilink._checks import check_choice
from bilink.data.provenance import is_simulated
from bilink.widgets import palette
from bilink.widgets.charts._parts import (
    SOLID,
    Chart,
    caption,
    counted,
    expect,
    finish,
    guide,
    hover,
    line_styles,
    notice,
    scale,
    table,
    texts,
    tips,
    words,
)

OLD, NEW, BETWEEN = palette.NEGATIVE, palette.POSITIVE, palette.CATEGORIES[2]
_CURVES = {
    "switcher-old": ("Switcher with old group", OLD, SOLID),
    "switcher-new": ("Switcher with new group", NEW, [11, 2]),
    "old-old": ("Within old group", OLD, [2, 3]),
    "new-new": ("Within new group", NEW, [5, 4]),
    "old-new": ("Old with new group", BETWEEN, [7, 3, 2, 3]),
}


def switch_curves(
    study: "bilink.SwitchingStudy",
    agent: Hashable = None,
    *,
    switch: int | None = None,
    window_end: int | None = None,
    title: str = "",
) -> Chart:
    """The five curves of the paper's Figure 5: pooled, or for one `agent` or numbered `switch`.

    `window_end` marks the window that ends at that offset.

    >>> chart = switch_curves(bilink.switching_study(*bilink.datasets.parliament()))
    """
    expect(study, bilink.SwitchingStudy, "the result of bilink.switching_study")
    switches, heading = study.switches, "Similarity around a change of group"
    if switches.empty:
        return notice("No switch passes the filters", title or heading, study.simulated)
    switch = switch if agent is None else _switch_of(switches, agent)
    layers = []
    if switch is None:
        curves, band = study.curves, study.band
        note = f"Pooled medians over {len(switches):,} switch{'es' * (len(switches) != 1)}"
        if band["equal"].any():
            note += "; shaded where old and new cannot be told apart"
            run = (~band["equal"]).cumsum()[band["equal"]]
            spans = band.groupby(run).agg(start=("start", "min"), stop=("stop", "max"))
            shade = table(spans).mark_rect(color=palette.NEUTRAL, opacity=0.18, aria=False)
            layers.append(shade.encode(x="start:Q", x2="stop:Q"))
    else:
        check_choice("switch", switch, switches.index)
        curves = study.switch_curves.query("switch == @switch")
        heading, note = describe_switch(switches.loc[switch]), "Medians over the pairs"
        for group in ("old", "new"):
            note += f"; nobody stays in the {group} group" * int(
                switches[f"n_{group}"][switch] == 0
            )
    names = {curve: name for curve, (name, _, _) in _CURVES.items()}
    rows = curves[["offset", "log10_p", "n_pairs"]].assign(series=curves["curve"].map(names))
    reach = alt.Scale(domain=[study.offsets[0], study.offsets[-1]], nice=False)
    base = table(rows).encode(
        x=alt.X(
            "offset:Q",
            title="End of the window, in events from the switch",
            scale=reach,
            axis={"tickCount": 9},
        ),
        y=alt.Y("log10_p:Q", title="log10 p (lower is more alike)"),
    )
    colors, dashes = ({style[0]: style[part] for style in _CURVES.values()} for part in (1, 2))
    width = alt.condition("indexof(datum.series, 'Switcher') == 0", alt.value(3), alt.value(1.6))
    layers += [
        guide("x", 0, "switch"),
        guide("y", np.log10(study.alpha), f"p = {study.alpha:g}"),
        base.mark_line().encode(
            strokeWidth=width, **line_styles(colors, dashes, orient="bottom", columns=3)
        ),
        hover(base, series="Pairs", offset="Offset", log10_p="Median log10 p", n_pairs="Count"),
    ]
    if window_end is not None:
        ends = {"start": [max(window_end - study.window, study.offsets[0])], "stop": [window_end]}
        window, style = table(ends).encode(x="stop:Q"), {"color": palette.HIGHLIGHT, "aria": False}
        layers += [
            window.mark_rule(y="height", yOffset=-3, strokeWidth=6, **style).encode(x2="start:Q"),
            window.mark_rule(strokeWidth=2, **style),
        ]
    chart = alt.layer(*layers).properties(width=480, height=260)
    return finish(chart, title or heading, note, simulated=study.simulated)


def describe_switch(row: Any) -> str:
    """Who moved from where to where."""
    name = row["agent"] if pd.isna(row.get("name")) else row["name"]
    return f"{words(name)}: {words(row['old'])} \u2192 {words(row['new'])}"


def _switch_of(switches: pd.DataFrame, agent: Hashable) -> int:
    check_choice("agent", agent, switches["agent"])
    numbers = [number for number, label in switches["agent"].items() if label == agent]
    if len(numbers) > 1:
        raise ValueError(f"{agent!r} switched more than once: choose with switch=, of {numbers}.")
    return int(numbers[0])  # type: ignore[call-overload,no-any-return]


def watch_list(frame: pd.DataFrame, *, most: int = 15, title: str = "Who is drifting") -> Chart:
    """The agents of a `bilink.watch_list` who drift most from their group.

    >>> chart = watch_list(bilink.watch_list(*bilink.datasets.parliament(), at=700))
    """
    _expect_columns(frame, "watch_list", "agent", "group", "flagged", "drift")
    top = frame.dropna(subset="drift").head(most)
    if top.empty:
        return notice("Nobody to compare", title, is_simulated(frame))
    names = texts(top["name"] if "name" in top and top["name"].is_unique else top["agent"])
    labels = [f"{name} ({words(group)})" for name, group in zip(names, top["group"], strict=True)]
    rows = {
        "label": labels,
        "drift": top["drift"].to_numpy(),
        "closest_label": texts(top["closest_group"]),
        "series": np.where(top["flagged"], "flagged", "not flagged"),
    }
    base = table(rows).encode(
        y=alt.Y("label:N", title=None, scale=alt.Scale(domain=labels), axis={"labelLimit": 280}),
        x=alt.X("drift:Q", title="Drift from own group"),
    )
    colors = scale({"flagged": palette.NEGATIVE, "not flagged": palette.NEUTRAL})
    shapes = scale({"flagged": "diamond", "not flagged": "circle"})
    chart = base.mark_rule(color=palette.NEUTRAL, aria=False).encode(x2=alt.datum(0))
    chart += base.mark_point(filled=True, size=90, opacity=1).encode(
        color=alt.Color("series:N", scale=colors, title=None),
        shape=alt.Shape("series:N", scale=shapes, title=None),
        tooltip=tips(label="Agent", drift="Drift", closest_label="Closest other group"),
    )
    note = f"{frame['flagged'].sum():,} flagged of {counted(len(frame), 'agent')}"
    return finish(chart.properties(width=340), title, note, simulated=is_simulated(frame))


def polarization(frame: pd.DataFrame, *, title: str = "Polarisation") -> Chart:
    """Draw the index of each period, with its interval.

    Parameters
    ----------
    frame : DataFrame
        The result of `bilink.polarization`.
    title : str, optional

    Returns
    -------
    altair.LayerChart

    Examples
    --------
    >>> votes = bilink.datasets.parliament().data
    >>> polarization(bilink.polarization(votes, [("yes", "no")], by="quarter")).description
    'Polarisation'
    """
    _expect_columns(frame, "polarization", "index", "lower", "upper", "n_events")
    if frame["index"].isna().all():
        return notice("Too few divided votes to measure", title, is_simulated(frame))
    labels = texts(frame.index)
    ticks = {"values": labels[:: -(-len(labels) // 12)], "labelAngle": 0, "labelOverlap": True}
    base = table(frame.assign(label=labels)).encode(
        x=alt.X("label:O", title=caption(frame.index.name), axis=ticks).scale(domain=labels),
        y=alt.Y("index:Q", title="Index", scale=alt.Scale(domain=[0, 1])),
    )
    chart = _with_intervals(base, NEW).encode(
        tooltip=tips(label="Period", index="Index", lower="From", upper="To", n_events="Votes")
    )
    note = "0: no lasting sides; 1: two equal camps on every divided vote. Bars are intervals"
    return finish(
        chart.properties(width=480, height=220), title, note, simulated=is_simulated(frame)
    )


def _with_intervals(base: Chart, color: str) -> Chart:
    bars = base.mark_rule(color=color, opacity=0.45, strokeWidth=2, aria=False)
    line = base.mark_line(color=color, strokeWidth=1.5, aria=False)
    return bars.encode(y="lower:Q", y2="upper:Q") + line + base.mark_circle(color=color, opacity=1)


def _expect_columns(frame: pd.DataFrame, source: str, *names: str) -> None:
    expect(frame, pd.DataFrame, f"the frame from bilink.{source}")
    if not {*names} <= {*frame.columns}:
        raise ValueError(f"Give the frame from bilink.{source}.")
