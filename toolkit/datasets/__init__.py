"""Data to try things on. All but `seimas` are embedded, and so work offline."""

from typing import Any

from bilink.data.bipartite import Bipartite
from bilink.datasets.download import seimas
from bilink.datasets.synthetic import market, market_volumes, parliament
from bilink.datasets.trade import exports

__all__ = ["davis", "exports", "karate", "market", "market_volumes", "parliament", "seimas"]


def davis() -> Bipartite:
    """Which of 18 women went to 14 social events (Davis, Gardner and Gardner, 1941).

    Returns
    -------
    Bipartite

    Examples
    --------
    >>> davis().shape
    (18, 14)
    """
    import networkx as nx

    return Bipartite.from_networkx(nx.davis_southern_women_graph())


def karate() -> Any:
    """Zachary's karate club (1977): a networkx graph of 78 friendships among 34 members.

    Returns
    -------
    networkx.Graph

    Examples
    --------
    >>> karate().number_of_edges()
    78
    """
    import networkx as nx

    return nx.karate_club_graph()
