"""Charts of fitted models, and of statistics against them."""

import altair as alt
import numpy as np
import pandas as pd

import bilink
from bilink._checks import check_choice
from bilink._words import number
from bilink.data.provenance import is_simulated
from bilink.widgets import palette
from bilink.widgets.charts._parts import (
    Chart,
    caption,
    columns,
    counted,
    expect,
    finish,
    guide,
    histogram,
    panel,
)
from bilink.widgets.charts.frames import lines, scatter

MOST_POINTS = 600
STATISTIC_NAMES = {"nodf": "NODF", "v_motifs": "V-motifs", "lambda_motifs": "\u039b-motifs"}


def model_fit(model: bilink.Model, *, total: str = "degree", title: str = "") -> Chart:
    """Draw each node's observed total against what a model expects of it.

    Parameters
    ----------
    model : Model
        Points lie on the diagonal where it keeps the total.
    total : {"degree", "strength"}
    title : str

    Returns
    -------
    altair.Chart

    Examples
    --------
    >>> model_fit(bilink.fit(bilink.datasets.davis(), "bipcm")).title["text"]
    'What bipcm expects'
    """
    expect(model, bilink.Model, "a Model, from bilink.fit")
    if model.data is None:
        raise ValueError("A reconstruction has no observed totals to draw. Use bilink.fit.")
    offered = [name for name in ("degree", "strength") if name in model.node_totals()]
    check_choice("total", total, offered)
    panels, thinned = [], False
    for layer in ("agents", "events"):
        totals = model.node_totals(layer)[[total, f"expected_{total}"]].sort_values(total)
        totals = totals[~totals.round(6).duplicated()]
        thinned |= len(totals) > MOST_POINTS
        points = totals.iloc[:: -(-len(totals) // MOST_POINTS) or 1]
        points.columns = pd.Index([f"Observed {total}", f"Expected {total}"])
        points = points[points.iloc[:, 0] > 0] if total == "strength" else points
        chart = scatter(points, *points.columns, log=total == "strength", diagonal=True)
        panels.append(panel(chart.properties(width=190, height=190), layer.capitalize()))
    note = f"Keeps {bilink.MODELS[model.name].keeps}" + "; a spread of the nodes" * thinned
    title = title or f"What {model.name} expects"
    return finish(alt.hconcat(*panels), title, note, simulated=model.simulated)


def ensemble(result: bilink.Ensemble, *, title: str = "") -> Chart:
    """Draw a statistic's values in samples of a model, with its observed value.

    Parameters
    ----------
    result : Ensemble
        From `bilink.ensemble` or `bilink.nestedness`.
    title : str

    Returns
    -------
    altair.Chart

    Examples
    --------
    >>> model = bilink.fit(bilink.datasets.davis(), "fixed-degrees")
    >>> ensemble(bilink.nestedness(model, draws=50)).title["text"]
    'NODF against fixed-degrees'
    """
    expect(result, bilink.Ensemble, "an Ensemble, from bilink.ensemble or bilink.nestedness")
    chart = columns(histogram(result.values), caption(result.statistic), "Samples", palette.NEUTRAL)
    note = f"{counted(len(result.values), 'sample')}, mean {number(result.expected)}"
    if not np.isnan(result.observed):
        chart += guide("x", result.observed, f"observed {number(result.observed)}", dashed=False)
        note += f"; z = {result.z_score:.2f}" * (not (np.isnan(result.z_score) or result.biased))
    title = title or f"{result.statistic} against {result.model}"
    sized = chart.properties(width=330, height=200)
    return finish(sized, title, note, simulated=result.simulated)


def z_scores(frame: pd.DataFrame, *, title: str = "Structure against the null model") -> Chart:
    """Draw each statistic's z-score by period, over a band from -2 to 2.

    Parameters
    ----------
    frame : pandas.DataFrame
        From `bilink.structure_over_time`.
    title : str

    Returns
    -------
    altair.Chart

    Examples
    --------
    >>> periods = {2001: bilink.datasets.davis(), 2002: bilink.datasets.davis().T}
    >>> z_scores(bilink.structure_over_time(periods, draws=20)).title["subtitle"]
    ['Shaded: within two standard deviations']
    """
    expect(frame, pd.DataFrame, "the frame from bilink.structure_over_time")
    if not {"period", "statistic", "z_score"} <= {*frame.columns}:
        raise ValueError("Give the frame from bilink.structure_over_time.")
    rows = pd.DataFrame(
        {
            "Period": frame["period"],
            "z-score": frame["z_score"],
            "Statistic": [STATISTIC_NAMES.get(name, name) for name in frame["statistic"]],
        }
    )
    band = alt.Chart({"values": [{}]}).mark_rect(color=palette.NEUTRAL, opacity=0.16, aria=False)
    chart = lines(rows, "Period", "z-score", color="Statistic")
    chart = band.encode(y=alt.datum(-2), y2=alt.datum(2)) + chart
    note = "Shaded: within two standard deviations"
    return finish(chart, title, note, simulated=is_simulated(frame))
