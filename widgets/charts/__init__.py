"""Altair charts of every result, in one theme. They display in JupyterLab with no network."""

from bilink.widgets.charts.ensembles import ensemble, model_fit, z_scores
from bilink.widgets.charts.frames import bars, lines, scatter
from bilink.widgets.charts.links import (
    balance,
    comparison,
    components,
    group_links,
    null_comparison,
)
from bilink.widgets.charts.networks import network
from bilink.widgets.charts.pairs import (
    degrees,
    p_values,
    pair_distribution,
    pair_table,
    type_shares,
)
from bilink.widgets.charts.recovery import (
    auc,
    recovery_scores,
    roc,
    single_link,
    single_link_grid,
    single_link_validated,
    sweep,
)
from bilink.widgets.charts.switching import (
    backtest,
    event_study,
    polarization,
    switch_curves,
    watch_list,
)
from bilink.widgets.charts.theme import offline

__all__ = [
    "auc",
    "backtest",
    "balance",
    "bars",
    "comparison",
    "components",
    "degrees",
    "ensemble",
    "event_study",
    "group_links",
    "lines",
    "model_fit",
    "network",
    "null_comparison",
    "offline",
    "p_values",
    "pair_distribution",
    "pair_table",
    "polarization",
    "recovery_scores",
    "roc",
    "scatter",
    "single_link",
    "single_link_grid",
    "single_link_validated",
    "sweep",
    "switch_curves",
    "type_shares",
    "watch_list",
    "z_scores",
]
