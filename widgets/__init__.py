"""Charts and widgets."""

from bilink.widgets import charts
from bilink.widgets.panels.influence_lab import InfluenceLab
from bilink.widgets.panels.null_model_lab import NullModelLab
from bilink.widgets.panels.pair_inspector import PairInspector
from bilink.widgets.panels.projection_explorer import ProjectionExplorer
from bilink.widgets.panels.switch_timeline import SwitchTimeline
from bilink.widgets.views._picture import Picture
from bilink.widgets.views.layout import network_layout
from bilink.widgets.views.matrix_view import MatrixView
from bilink.widgets.views.network_view import NetworkView

__all__ = [
    "InfluenceLab",
    "MatrixView",
    "NetworkView",
    "NullModelLab",
    "PairInspector",
    "Picture",
    "ProjectionExplorer",
    "SwitchTimeline",
    "charts",
    "network_layout",
]
