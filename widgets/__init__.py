"""Charts and widgets."""

from bilink.widgets._picture import Picture
from bilink.widgets.layout import network_layout
from bilink.widgets.matrix_view import MatrixView
from bilink.widgets.network_view import NetworkView

__all__ = [
    "MatrixView",
    "NetworkView",
    "Picture",
    "network_layout",
]
