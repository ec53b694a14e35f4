"""Two-mode data: the Bipartite type, readers and data sets."""

from bilink.data.bipartite import Bipartite

__all__ = ["Bipartite"]
