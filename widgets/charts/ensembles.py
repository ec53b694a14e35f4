"""Charts of fitted models, and of statistics against them."""

import altair as alt
import numpy as np
import pandas as pd

import bilink
from bilink._checks import check_choice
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
    number,
    panel,
)
from bilink.widgets.charts.frames import lines, scatter

MOST_POINTS = 600
STATISTIC_NAMES = {"nodf": "NODF", "v_motifs": "V-motifs", "lambda_motifs": "\u039b-motifs"}


def model_fit(model: bilink.Model, *, total: str = "degree", title: str = "") -> Chart:
    """Each node's "degree" or "strength" against what the model expects of it.

    Points lie on the diagonal where the model keeps that total.

    >>> chart = model_fit(bilink.fit(bilink.datasets.davis(), "bipcm"))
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
    """A statistic's values in samples of a model, with its observed value.

    >>> chart = ensemble(bilink.nestedness(bilink.fit(bilink.datasets.davis(), "bicm"), draws=50))
    """
    expect(result, bilink.Ensemble, "an Ensemble, from bilink.ensemble or bilink.nestedness")
    chart = columns(histogram(result.values), caption(result.statistic), "Samples", palette.NEUTRAL)
    note = f"{counted(len(result.values), 'sample')}, mean {number(result.expected)}"
    if not np.isnan(result.observed):
        chart += guide("x", result.observed, f"observed {number(result.observed)}", dashed=False)
        note += f"; z = {result.z_score:.2f}" * (not np.isnan(result.z_score))
    title = title or f"{result.statistic} against {result.model}"
    sized = chart.properties(width=330, height=200)
    return finish(sized, title, note, simulated=result.simulated)


def z_scores(frame: pd.DataFrame, *, title: str = "Structure against the null model") -> Chart:
    """Each statistic's z-score by period, from `structure_over_time`; the band is from -2 to 2.

    >>> periods = {2001: bilink.datasets.davis(), 2002: bilink.datasets.davis().T}
    >>> chart = z_scores(bilink.structure_over_time(periods, draws=20))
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
