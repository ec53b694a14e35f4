"""Charts of the single-link study (the paper's Figure 3) and of network recovery."""

from collections.abc import Sequence
from typing import Any

import altair as alt
import numpy as np
import pandas as pd

import bilink
from bilink._checks import check_choice
from bilink.widgets import palette
from bilink.widgets.charts._parts import (
    Chart,
    colors_in_order,
    counted,
    expect,
    finish,
    hover,
    log_axis,
    notice,
    panel,
    scale,
    series,
    table,
    texts,
    tinted,
    tips,
)

ALPHA = "Significance level \u03b1"
METRICS = {
    "auc": "AUC",
    "precision": "Precision",
    "recall": "Recall",
    "f1": "F1",
    "accuracy": "Accuracy",
}
_GRID_VALUES = {
    "mean_p_value": "Mean p-value",
    "share_below_min": "Share below the per-type minimum",
    "share_below_mean": "Share below the per-type mean",
    "share_below_max": "Share below the per-type maximum",
}
_SINGLE_LINK = "the result of bilink.single_link_study"
_RECOVERY = "the result of bilink.score_recovery or bilink.recovery_study"


def single_link(study: "bilink.SingleLinkStudy", *, title: str = "Validating one link") -> Chart:
    """Draw the three panels of the paper's Figure 3.

    Parameters
    ----------
    study : SingleLinkStudy
    title : str

    Returns
    -------
    altair.Chart

    Examples
    --------
    >>> len(single_link(bilink.single_link_study(n_events=6)).vconcat)
    2
    """
    expect(study, bilink.SingleLinkStudy, _SINGLE_LINK)
    grids = alt.hconcat(
        panel(_grid(study, "mean_p_value"), "(a) Mean p-value of the mixture"),
        panel(_grid(study, "share_below_min"), "(b) Share with a p-value below every type's"),
    ).resolve_scale(color="independent")
    chart = alt.vconcat(grids, panel(_validated(study), "(c) Configurations validated"))
    return finish(chart.resolve_scale(stroke="independent", strokeDash="independent"), title)


def single_link_grid(
    study: "bilink.SingleLinkStudy", value: str = "mean_p_value", *, title: str = ""
) -> Chart:
    """Draw a value by overlap and concentration: the paper's Figure 3a or 3b.

    Parameters
    ----------
    study : SingleLinkStudy
    value : str
        A column of `study.grid`.
    title : str

    Returns
    -------
    altair.Chart

    Examples
    --------
    >>> single_link_grid(bilink.single_link_study(n_events=6), "share_below_min").title["text"]
    'Share below the per-type minimum'
    """
    expect(study, bilink.SingleLinkStudy, _SINGLE_LINK)
    check_choice("value", value, _GRID_VALUES)
    return finish(_grid(study, value), title or _GRID_VALUES[value])


def single_link_validated(
    study: "bilink.SingleLinkStudy", *, title: str = "Configurations validated"
) -> Chart:
    """Draw the share of configurations that each null validates, over alpha: Figure 3c.

    Parameters
    ----------
    study : SingleLinkStudy
    title : str

    Returns
    -------
    altair.Chart

    Examples
    --------
    >>> single_link_validated(bilink.single_link_study(n_events=6)).title["text"]
    'Configurations validated'
    """
    expect(study, bilink.SingleLinkStudy, _SINGLE_LINK)
    return finish(_validated(study), title)


def _grid(study: "bilink.SingleLinkStudy", value: str) -> Chart:
    grid = study.grid.dropna(subset=[value, "concentration_low"])
    half = 0.5 * grid["overlap_share"].max() / grid["overlap"].max()
    cells = {
        "left": grid["concentration_low"],
        "right": grid["concentration_high"],
        "bottom": grid["overlap_share"] - half,
        "top": grid["overlap_share"] + half,
        "overlap": grid["overlap"],
        "value": grid[value],
    }
    ramp = list(palette.SEQUENTIAL)
    if value == "mean_p_value":
        ticks = log_axis(grid[value], 5).get("axis", {})
        ticks = ticks.to_dict() if ticks else {}
        colors = alt.Scale(type="log", range=ramp[::-1], nice=False)
    else:
        ticks, colors = {"format": "%"}, alt.Scale(domain=[0, 1], range=ramp)
    tight = alt.Scale(zero=False, nice=False)
    legend = alt.Legend(title=None, gradientLength=220, gradientThickness=10, offset=8, **ticks)
    return (
        table(cells)
        .mark_rect(stroke=None)
        .encode(
            x=alt.X("left:Q", title="Concentration of the overlap (HHI)", scale=tight),
            x2="right:Q",
            y=alt.Y("bottom:Q", title="Overlap, as a share of events", scale=tight),
            y2="top:Q",
            color=alt.Color("value:Q", scale=colors, legend=legend),
            tooltip=tips(overlap="Overlap", left="HHI from", value=_GRID_VALUES[value]),
        )
        .properties(width=240, height=220)
    )


def _validated(study: "bilink.SingleLinkStudy") -> Chart:
    frame = study.validated
    rows = frame[frame["share"] > 0].rename(columns={"null": "series"})
    base = table(rows).encode(
        x=alt.X("alpha:Q", title=ALPHA, **log_axis(rows["alpha"])),
        y=alt.Y("share:Q", title="Share validated", **log_axis(rows["share"])),
    )
    chart = base.mark_line().encode(**series(frame["null"]))
    chart += hover(base, series="Null", alpha="Alpha", share="Share")
    return chart.properties(width=440, height=220)


def roc(
    result: "bilink.Recovery | bilink.RecoveryStudy",
    *,
    alpha: float | None = None,
    title: str = "Recovery of the true links",
) -> Chart:
    """Draw the ROC curve of one recovery, or each null's mean curve in a study.

    Parameters
    ----------
    result : Recovery or RecoveryStudy
    alpha : float, optional
        Where to put a dot on the curve of one recovery.
    title : str

    Returns
    -------
    altair.Chart

    Examples
    --------
    >>> study = bilink.recovery_study(bilink.datasets.karate(), n_runs=2)
    >>> roc(study).title["subtitle"]
    ['Simulated data · Mean of 2 runs']
    """
    expect(result, (bilink.Recovery, bilink.RecoveryStudy), _RECOVERY)
    curve = result.roc.rename(columns={"false_positive_rate": "x", "true_positive_rate": "y"})
    if curve[["x", "y"]].dropna().empty:
        return notice("A ROC curve needs both true links and unlinked pairs", title)
    if isinstance(result, bilink.Recovery):
        note, legend = f"AUC {result.auc:.2f}", None
        # Points closer than a pixel along the curve add nothing.
        rows = curve[~((curve["x"] + curve["y"]) * 300).round().duplicated()].assign(series="")
    else:
        means = result.auc.groupby("null", observed=True)["auc"].mean()
        note, legend = f"Mean of {counted(result.auc['run'].nunique(), 'run')}", "Null (AUC)"
        rows = curve.assign(series=[f"{null} ({means[null]:.3f})" for null in curve["null"]])
    unit = alt.Scale(domain=[0, 1])
    axes = (
        alt.X("x:Q", title="False positive rate", scale=unit),
        alt.Y("y:Q", title="True positive rate", scale=unit),
    )
    base = table(rows[["x", "y", "series"]].assign(order=np.arange(len(rows)))).encode(*axes)
    chance = table({"x": [0, 1], "y": [0, 1]}).mark_line(color=palette.NEUTRAL, strokeWidth=1)
    chart = chance.encode(*axes) + base.mark_line().encode(
        order="order:Q", **series(rows["series"], legend)
    )
    if alpha is not None:
        expect(result, bilink.Recovery, "a dot at alpha for one result of bilink.score_recovery")
        dot = table(_reached(result, alpha)).encode(*axes)
        chart += dot.mark_circle(size=80, color=palette.HIGHLIGHT, opacity=1)
        note += f"; dot at \u03b1 = {alpha:g}"
    return finish(
        chart.properties(width=240, height=240),
        title,
        note,
        simulated=result.simulated,
    )


def _reached(recovery: Any, alpha: float) -> dict[str, list[float]]:
    """The point of the curve at which the links validated at `alpha` lie."""
    outcomes = recovery.pairs(alpha)["outcome"].value_counts()
    found, false, missed = (outcomes.get(name, 0) for name in ("found", "false", "missed"))
    return {"x": [false / (recovery.n_pairs - found - missed)], "y": [found / (found + missed)]}


def recovery_scores(
    result: "bilink.Recovery | bilink.RecoveryStudy",
    *,
    metrics: Sequence[str] = ("precision", "recall", "f1"),
    title: str = "Recovery at each significance level",
) -> Chart:
    """Draw scores over alpha; for a study, each null's mean with two standard errors.

    Parameters
    ----------
    result : Recovery or RecoveryStudy
    metrics : list of str
        Any of "precision", "recall", "f1" and "accuracy", each in a panel.
    title : str

    Returns
    -------
    altair.Chart

    Examples
    --------
    >>> study = bilink.recovery_study(bilink.datasets.karate(), n_runs=2)
    >>> len(recovery_scores(study).hconcat)
    3
    """
    expect(result, (bilink.Recovery, bilink.RecoveryStudy), _RECOVERY)
    if isinstance(result, bilink.Recovery):
        rows = result.scores.melt("alpha", var_name="metric", value_name="mean")
        rows = rows.assign(null="", std_error=0.0)
    else:
        rows = result.summary.dropna(subset="alpha")
    x = alt.X("x:Q", title=ALPHA, **log_axis(rows["alpha"], 4))
    chart = _metric_panels(
        rows.assign(x=rows["alpha"]), metrics, x, "Alpha", alt.Scale(domain=[0, 1])
    )
    return finish(chart, title, simulated=result.simulated)


def sweep(
    frame: pd.DataFrame,
    *,
    metrics: Sequence[str] = ("auc", "f1"),
    alpha: float | None = None,
    title: str = "",
) -> Chart:
    """Draw scores along a parameter of the simulation.

    Parameters
    ----------
    frame : pandas.DataFrame
        From `bilink.recovery_sweep`.
    metrics : list of str
        As for `recovery_scores`, or "auc".
    alpha : float, optional
        By default, the sweep's nearest to 0.05.
    title : str

    Returns
    -------
    altair.Chart

    Examples
    --------
    >>> sweep(bilink.recovery_sweep(bilink.datasets.karate(), "copying", n_runs=2)).title["text"]
    'Recovery by copying'
    """
    expect(frame, pd.DataFrame, "the frame from bilink.recovery_sweep")
    if "parameter" not in frame or frame["parameter"].nunique() != 1:
        raise ValueError("Give the frame from one call of bilink.recovery_sweep.")
    alphas = frame["alpha"].dropna().unique().tolist()
    if alpha is None:
        alpha = min(alphas, key=lambda level: abs(np.log(level / 0.05)))
    check_choice("alpha", alpha, alphas)
    rows = frame[frame["alpha"].isna() | (frame["alpha"] == alpha)]
    name = str(frame["parameter"].iloc[0])
    label = name.capitalize() + " (middle of its range)" * bool((rows["low"] < rows["high"]).any())
    x = alt.X("x:Q", title=label, scale=alt.Scale(zero=False))
    rows = rows.assign(x=(rows["low"] + rows["high"]) / 2)
    chart = _metric_panels(rows, metrics, x, name, alt.Scale(zero=False))
    note = f"Links validated at \u03b1 = {alpha:g}; bands of two standard errors"
    return finish(chart, title or f"Recovery by {name}", note, simulated=True)


def _metric_panels(
    rows: pd.DataFrame, metrics: Sequence[str], x: Any, x_name: str, reach: alt.Scale
) -> Chart:
    offered = [metric for metric in METRICS if (rows["metric"] == metric).any()]
    rows = rows.assign(
        series=texts(rows["null"]),
        low=(rows["mean"] - 2 * rows["std_error"]).clip(lower=0),
        high=(rows["mean"] + 2 * rows["std_error"]).clip(upper=1),
    )
    panels = []
    for metric in [metrics] if isinstance(metrics, str) else metrics:
        check_choice("Each metric", metric, offered)
        base = table(rows.loc[rows["metric"] == metric, ["x", "series", "mean", "low", "high"]])
        band = tinted(base.mark_area(opacity=0.18, aria=False), rows["series"])
        band = band.encode(x, y="low:Q", y2="high:Q")
        base = base.encode(x, alt.Y("mean:Q", title=None, scale=reach))
        chart = band + base.mark_line().encode(**series(rows["series"], orient="bottom"))
        chart += hover(base, series="Null", x=x_name, mean=METRICS[metric])
        panels.append(panel(chart.properties(width=210, height=190), METRICS[metric]))
    return alt.hconcat(*panels)


def auc(study: "bilink.RecoveryStudy", *, title: str = "AUC of each null") -> Chart:
    """Draw each null's mean AUC, with the middle half and the middle 90% of the runs.

    Parameters
    ----------
    study : RecoveryStudy
    title : str

    Returns
    -------
    altair.Chart

    Examples
    --------
    >>> study = bilink.recovery_study(bilink.datasets.karate(), n_runs=2)
    >>> auc(study).title["subtitle"]
    ['Simulated data · Mean, middle 50% and middle 90% of 2 runs']
    """
    expect(study, bilink.RecoveryStudy, "the result of bilink.recovery_study")
    runs = study.auc.groupby("null", sort=False, observed=True)["auc"]
    cuts = {"q05": 0.05, "q25": 0.25, "q75": 0.75, "q95": 0.95}
    rows = pd.DataFrame({name: runs.quantile(cut) for name, cut in cuts.items()})
    rows = rows.assign(mean=runs.mean(), label=texts(rows.index))
    base = table(rows).encode(alt.Y("label:N", title=None, scale={"domain": list(rows["label"])}))
    color = alt.Color("label:N", scale=scale(colors_in_order(rows["label"])), legend=None)
    mean = base.encode(alt.X("mean:Q", title="AUC", scale=alt.Scale(zero=False)))
    chart = alt.layer(
        base.mark_rule(strokeWidth=1.5).encode(x="q05:Q", x2="q95:Q", color=color),
        base.mark_rule(strokeWidth=9).encode(x="q25:Q", x2="q75:Q", color=color),
        mean.mark_tick(color="currentColor", thickness=2, size=15).encode(tooltip=tips(mean="AUC")),
        mean.mark_text(dy=-14).encode(text=alt.Text("mean:Q", format=".3f")),
    ).properties(height=42 * len(rows))
    note = f"Mean, middle 50% and middle 90% of {counted(study.auc['run'].nunique(), 'run')}"
    return finish(chart, title, note, simulated=True)
