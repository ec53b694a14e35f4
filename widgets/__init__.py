"""Charts and widgets."""

from bilink.widgets import charts
from bilink.widgets._picture import Picture
from bilink.widgets.influence_lab import InfluenceLab
from bilink.widgets.layout import network_layout
from bilink.widgets.matrix_view import MatrixView
from bilink.widgets.network_view import NetworkView
from bilink.widgets.null_model_lab import NullModelLab
from bilink.widgets.pair_inspector import PairInspector
from bilink.widgets.projection_explorer import ProjectionExplorer
from bilink.widgets.switch_timeline import SwitchTimeline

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
