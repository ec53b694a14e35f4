"""Plain charts of any frame, in the same look as the rest."""

from collections.abc import Hashable
from typing import Any

import altair as alt
import networkx as nx
import pandas as pd

from bilink.data.provenance import is_simulated
from bilink.widgets import palette
from bilink.widgets.charts._parts import (
    Chart,
    caption,
    check_rows,
    colors_in_order,
    column,
    expect,
    finish,
    guide,
    log_axis,
    notice,
    scale,
    series,
    table,
    texts,
    tinted,
    tips,
)
from bilink.widgets.charts.theme import THEME


def bars(
    frame: pd.DataFrame,
    label: Hashable,
    value: Hashable,
    *,
    color: Hashable = None,
    title: str = "",
    simulated: bool = False,
) -> Chart:
    """Draw a labelled bar for each row, in the frame's order.

    Parameters
    ----------
    frame : pandas.DataFrame
    label, value, color : str
        Columns. Rows that share a label need `color`.
    title : str
    simulated : bool
        Whether to say that the data are simulated, if the frame itself does not.

    Returns
    -------
    altair.Chart

    Examples
    --------
    >>> bars(pd.DataFrame({"null": ["bicm", "birg"], "links": [12, 80]}), "null", "links").height
    48
    """
    rows = _rows(frame, color, label=label, value=value)
    simulated |= is_simulated(frame)
    if rows.empty:
        return notice("Nothing to show", title, simulated)
    rows["label"], rows["value"] = texts(rows["label"]), _numbers(rows["value"], value)
    if rows.duplicated(["label", "series"]).any():
        raise ValueError(f"Several rows share a {label!r}: aggregate them, or set color=.")
    colors = colors_in_order(rows["series"])
    rows["place"] = pd.factorize(rows["series"])[0]  # or Vega-Lite pastes the labels into code
    base = table(rows).encode(
        order="place:Q",
        y=alt.Y("label:N", title=None, scale=alt.Scale(domain=list(rows["label"].unique()))),
        x=alt.X("value:Q", title=caption(value), stack=None),
    )
    height = 24 * rows["label"].nunique()
    if rows["label"].duplicated().any():
        base = base.encode(yOffset="place:O")
        height = rows["label"].nunique() * (15 * len(colors) + 10)
    # On the right, the legend would meet the longest bar's number.
    legend = None if color is None else alt.Legend(title=caption(color), orient="bottom")
    marks = base.mark_bar().encode(
        color=alt.Color("series:N", scale=scale(colors), legend=legend),
        tooltip=tips(label=caption(label), value=caption(value)),
    )
    number = "format(datum.value, abs(datum.value) < 1000 ? '.3~g' : ',.0f')"
    numbers = (
        base.transform_calculate(text=number, value="max(datum.value, 0)")
        .mark_text(align="left", dx=4, aria=False)
        .encode(text="text:N")
    )
    return finish((marks + numbers).properties(height=height), title, simulated=simulated)


def lines(
    frame: pd.DataFrame,
    x: Hashable,
    y: Hashable,
    *,
    color: Hashable = None,
    log_x: bool = False,
    log_y: bool = False,
    rule: float | None = None,
    title: str = "",
    simulated: bool = False,
) -> Chart:
    """Draw a line for each value of `color`.

    Parameters
    ----------
    frame : pandas.DataFrame
    x, y, color : str
        Columns. `x` may hold numbers, dates, or labels, which keep the frame's order.
    log_x, log_y : bool
        Whether an axis is logarithmic.
    rule : float, optional
        The height of a level line.
    title : str
    simulated : bool
        Whether to say that the data are simulated, if the frame itself does not.

    Returns
    -------
    altair.Chart

    Examples
    --------
    >>> frame = pd.DataFrame({"year": [1995, 1996], "z": [0, 2.5]})
    >>> lines(frame, "year", "z", log_y=True).title["text"]
    ['1 at or below zero not shown']
    """
    rows = _rows(frame, color, x=x, y=y)
    rows["y"] = _numbers(rows["y"], y)
    rows, note = _positive(rows, x=log_x, y=log_y)
    simulated |= is_simulated(frame)
    if rows.empty:
        return notice("Nothing to show", title, simulated)
    horizontal = _horizontal(rows, caption(x), log_x)
    base = table(rows).encode(horizontal, _axis(alt.Y, "y", rows, caption(y), log_y))
    legend = None if color is None else caption(color)
    points = base.mark_circle(size=30, opacity=float(len(rows) <= 40 * rows["series"].nunique()))
    tooltip = tips(label=caption(x), y=caption(y)) + (tips(series=legend) if legend else [])
    # JupyterLab's Vega-Lite would join labels alphabetically, whatever their order on the axis.
    order = {"order": "place:Q"} if "place" in rows else {}
    chart = base.mark_line().encode(**order, **series(rows["series"], legend))
    chart += tinted(points, rows["series"]).encode(tooltip=tooltip)
    if rule is not None:
        chart += guide("y", rule)
    chart = chart.properties(width=THEME["view"]["continuousWidth"])  # also for a few labels
    return finish(chart, title, note, simulated=simulated)


def scatter(
    frame: pd.DataFrame,
    x: Hashable,
    y: Hashable,
    *,
    color: Hashable = None,
    log: bool = False,
    diagonal: bool = False,
    title: str = "",
    simulated: bool = False,
) -> Chart:
    """Draw a point for each row, named by the index.

    Parameters
    ----------
    frame : pandas.DataFrame
    x, y, color : str
        Columns.
    log, diagonal : bool
        Whether both axes are logarithmic, and whether to add the line on which y equals x.
    title : str
    simulated : bool
        Whether to say that the data are simulated, if the frame itself does not.

    Returns
    -------
    altair.Chart

    Examples
    --------
    >>> frame = pd.DataFrame({"true": [1, 9], "fit": [2, 0]})
    >>> scatter(frame, "true", "fit", log=True).title["text"]
    ['1 at or below zero not shown']
    """
    rows = _rows(frame, color, x=x, y=y).assign(label=texts(frame.index))
    rows["x"], rows["y"] = _numbers(rows["x"], x), _numbers(rows["y"], y)
    rows, note = _positive(rows.dropna(), x=log, y=log)
    simulated |= is_simulated(frame)
    if rows.empty:
        return notice("Nothing to show", title, simulated)
    colors = colors_in_order(rows["series"])
    shapes = {level: palette.SHAPES[k % len(palette.SHAPES)] for k, level in enumerate(colors)}
    legend = None if color is None else alt.Legend(title=caption(color))
    axes = _axis(alt.X, "x", rows, caption(x), log), _axis(alt.Y, "y", rows, caption(y), log)
    chart = (
        table(rows)
        .mark_point(filled=True, size=36 if len(rows) < 500 else 12, opacity=0.7)
        .encode(
            *axes,
            color=alt.Color("series:N", scale=scale(colors), legend=legend),
            shape=alt.Shape("series:N", scale=scale(shapes), legend=legend),
            tooltip=tips(label="Row", x=caption(x), y=caption(y)),
        )
    )
    if diagonal:
        ends = rows[["x", "y"]].min().min(), rows[["x", "y"]].max().max()
        line = table({"x": ends, "y": ends}).mark_line(color=palette.NEUTRAL, strokeWidth=1)
        chart = line.encode(*axes) + chart
    return finish(chart.properties(width=280, height=280), title, note, simulated=simulated)


def _rows(frame: pd.DataFrame, color: Hashable, **roles: Hashable) -> pd.DataFrame:
    expect(frame, pd.DataFrame, "a DataFrame")
    check_rows(len(frame))
    rows = pd.DataFrame({role: column(frame, name, role).array for role, name in roles.items()})
    return rows.assign(series="" if color is None else texts(column(frame, color, "color")))


def _numbers(values: "pd.Series[Any]", name: Hashable) -> "pd.Series[float]":
    try:
        return values.astype(float)
    except (TypeError, ValueError):
        raise TypeError(f"The column {name!r} must hold numbers.") from None


def _positive(rows: pd.DataFrame, **logged: bool) -> tuple[pd.DataFrame, str]:
    """The rows that the logarithmic axes can show, and a note of the others."""
    hidden = (rows[[axis for axis, log in logged.items() if log]] <= 0).any(axis=1)
    note = f"{hidden.sum():,} at or below zero not shown" if hidden.any() else ""
    return rows[~hidden].copy(), note


def _axis(channel: Any, field: str, rows: pd.DataFrame, title: str, log: bool) -> Any:
    style = log_axis(rows[field].dropna()) if log else {"scale": alt.Scale(zero=False, padding=8)}
    return channel(f"{field}:Q", title=title, **style)


def _horizontal(rows: pd.DataFrame, title: str, log: bool) -> Any:
    """The x encoding for numbers, dates or labels; `rows` are recoded to suit it."""
    rows["label"] = texts(rows["x"])
    if pd.api.types.is_datetime64_any_dtype(rows["x"]):
        rows["x"] = rows["x"].dt.strftime("%Y-%m-%dT%H:%M:%S")
        return alt.X("x:T", title=title, axis=alt.Axis(tickCount=6))
    if not pd.api.types.is_numeric_dtype(rows["x"]):
        rows["x"] = rows["label"]
        labels = _merged_order(rows)
        rows["place"] = pd.Categorical(rows["x"], labels).codes
        order = alt.Scale(domain=labels)
        axis = alt.Axis(labelAngle=0, labelOverlap=True, labelSeparation=8)
        return alt.X("x:O", title=title, scale=order, axis=axis)
    encoding = _axis(alt.X, "x", rows, title, log)
    whole = not log and (rows["x"].dropna() % 1 == 0).all()
    return encoding.axis(format="d", tickMinStep=1) if whole else encoding


def _merged_order(rows: pd.DataFrame) -> list[str]:
    """The labels in an order that every series keeps or, if there is none, as they first appear."""
    labels = {label: place for place, label in enumerate(rows["x"].unique())}
    steps = nx.empty_graph(labels, nx.DiGraph)
    for _, own in rows.groupby("series")["x"]:
        nx.add_path(steps, own.unique())
    if not nx.is_directed_acyclic_graph(steps):
        return list(labels)
    return list(nx.lexicographical_topological_sort(steps, labels.get))
