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
    """Draw the five curves of the paper's Figure 5.

    Parameters
    ----------
    study : SwitchingStudy
    agent, switch : optional
        Whose curves, or which row of `study.switches`. By default all are pooled.
    window_end : int, optional
        The offset of a window to mark.
    title : str, optional

    Returns
    -------
    altair.LayerChart

    Examples
    --------
    >>> switch_curves(bilink.switching_study(*bilink.datasets.parliament(), step=150)).description
    'Similarity around a change of group'
    """
    expect(study, bilink.SwitchingStudy, "the result of bilink.switching_study")
    switches, heading = study.switches, "Similarity around a change of group"
    if switches.empty:
        return notice("No switch passes the filters", title or heading, study.simulated)
    switch = switch if agent is None else _switch_of(switches, agent)
    layers = []
    if switch is None:
        curves, band = study.curves, study.band
        note = f"Pooled medians over {counted(len(switches), 'switch', 'switches')}"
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
            title=f"End of the window, in {study.unit} from the switch",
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


def event_study(
    found: "bilink.EventStudy", measure: str | None = None, *, title: str = ""
) -> Chart:
    """Draw the switchers' change in agreement in each window, with its interval.

    Parameters
    ----------
    found : EventStudy
    measure : {"lean", "old", "new"}, optional
        By default the one that the study judges.
    title : str, optional

    Returns
    -------
    altair.LayerChart

    Examples
    --------
    >>> study = bilink.switching_study(*bilink.datasets.parliament(), step=90)
    >>> event_study(study.event_study(), "old").description
    'Agreement with the old group'
    """
    expect(found, bilink.EventStudy, "the result of a switching study's event_study()")
    check_choice("measure", measure := measure or found.measure, found.MEASURES)
    title, trend = title or found.MEASURES[measure].capitalize(), found.trend.loc[measure]
    if not trend["n_switches"]:
        return notice("No switcher has members to be compared with", title, found.simulated)
    rows: Any = found.effects.query("measure == @measure")
    rows = rows.assign(middle=(rows["start"] + rows["stop"]) / 2)
    reach = alt.Scale(domain=[-found.span, found.span], nice=False)
    base = table(rows).encode(
        x=alt.X("middle:Q", title=f"{found.unit.capitalize()} from the switch", scale=reach),
        y=alt.Y("estimate:Q", title="Change in share of votes, beyond stayers'"),
        tooltip=tips(start="From", stop="To", estimate="Change", lower="Lower", upper="Upper"),
    )
    chart = guide("x", 0, "switch") + guide("y", 0, dashed=False) + _with_intervals(base)
    note = f"Since the first window, with {100 * found.confidence:g}% intervals. "
    note += f"Trend before the switch: p = {trend['p_value']:.2g}"
    return finish(chart.properties(width=480, height=240), title, note, simulated=found.simulated)


def watch_list(frame: pd.DataFrame, *, most: int = 15, title: str = "Who might leave") -> Chart:
    """Draw the members at the top of a watch list.

    Parameters
    ----------
    frame : DataFrame
        The result of `bilink.watch_list`.
    most : int, default 15
    title : str, optional

    Returns
    -------
    altair.LayerChart

    Examples
    --------
    >>> watch_list(bilink.watch_list(*bilink.datasets.parliament(), at=700)).description
    'Who might leave'
    """
    _expect_columns(frame, "watch_list", "agent", "group", "flagged", "risk")
    if (top := frame.head(most)).empty:
        return notice("Nobody to compare", title, is_simulated(frame))
    names = texts(top["name"] if "name" in top and top["name"].is_unique else top["agent"])
    rows = top[["risk", "drift", "dissent"]].assign(
        label=[f"{name} ({words(group)})" for name, group in zip(names, top["group"], strict=True)],
        other_label=texts(top["closest_other_group"]),
        series=np.where(top["flagged"], "drifting", "not flagged"),
    )
    base = table(rows).encode(
        y=alt.Y("label:N", title=None, axis={"labelLimit": 280}).scale(domain=list(rows["label"])),
        x=alt.X("risk:Q", title="Odds of leaving, over a typical member's").scale(zero=False),
    )
    colors = scale({"drifting": palette.NEGATIVE, "not flagged": palette.NEUTRAL})
    shapes = scale({"drifting": "diamond", "not flagged": "circle"})
    chart = base.mark_rule(color=palette.NEUTRAL, aria=False).encode(x2=alt.datum(1))
    chart += base.mark_point(filled=True, size=90, opacity=1).encode(
        color=alt.Color("series:N", scale=colors, title=None),
        shape=alt.Shape("series:N", scale=shapes, title=None),
        tooltip=tips(label="Agent", risk="Risk", drift="Drift", other_label="Closest other group"),
    )
    note = f"{frame['flagged'].sum():,} of {counted(len(frame), 'agent')} flagged as drifting"
    return finish(chart.properties(width=340), title, note, simulated=is_simulated(frame))


def backtest(record: "bilink.WatchBacktest", *, title: str = "What foretold leaving") -> Chart:
    """Draw the AUC of the watch list's risk and of each sign alone, with their intervals.

    Parameters
    ----------
    record : WatchBacktest
    title : str, optional

    Returns
    -------
    altair.LayerChart

    Examples
    --------
    >>> backtest(bilink.watch_backtest(*bilink.datasets.parliament(), step=150)).description
    'What foretold leaving'
    """
    expect(record, bilink.WatchBacktest, "the result of bilink.watch_backtest")
    if record.auc["auc"].isna().all():
        return notice("No listed member left", title, record.simulated)
    labels = ["the list's risk", *record.auc.index[1:].str.replace("_", " ") + " alone"]
    base = table(record.auc.assign(label=labels)).encode(
        y=alt.Y("label:N", title=None).scale(domain=labels),
        x=alt.X("auc:Q", title="AUC, out of sample").scale(domain=[0, 1]),
        color=alt.condition(
            alt.datum.label == labels[0], alt.value(NEW), alt.value(palette.NEUTRAL)
        ),
        tooltip=tips(label="Score", auc="AUC", lower="Lower", upper="Upper"),
    )
    bars = base.mark_rule(strokeWidth=2, aria=False).encode(x="lower:Q", x2="upper:Q")
    chart = guide("x", 0.5, "guessing") + bars + base.mark_circle(size=70, opacity=1)
    note = f"{counted(len(record.departures), 'departure')}, with 95% intervals"
    return finish(chart.properties(width=340), title, note, simulated=record.simulated)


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
    labels, period = texts(frame.index), caption(frame.index.name)
    period = f"Periods of {period}, by their start" if period[0].isdigit() else period.capitalize()
    ticks = {"values": labels[:: -(-len(labels) // 12)], "labelAngle": 0, "labelOverlap": True}
    base = table(frame.assign(label=labels)).encode(
        x=alt.X("label:O", title=period, axis=ticks).scale(domain=labels),
        y=alt.Y("index:Q", title="Index", scale=alt.Scale(domain=[0, 1])),
        tooltip=tips(label="Period", index="Index", lower="Lower", upper="Upper", n_events="Votes"),
    )
    chart = _with_intervals(base)
    note = "0: no lasting sides; 1: two equal camps on every divided vote. Bars are intervals"
    return finish(
        chart.properties(width=480, height=220), title, note, simulated=is_simulated(frame)
    )


def _with_intervals(base: Chart) -> Chart:
    bars = base.mark_rule(color=NEW, opacity=0.45, strokeWidth=2, aria=False)
    line = base.mark_line(color=NEW, strokeWidth=1.5, aria=False)
    return bars.encode(y="lower:Q", y2="upper:Q") + line + base.mark_circle(color=NEW, opacity=1)


def _expect_columns(frame: pd.DataFrame, source: str, *names: str) -> None:
    expect(frame, pd.DataFrame, f"the frame from bilink.{source}")
    if not {*names} <= {*frame.columns}:
        raise ValueError(f"Give the frame from bilink.{source}.")
