"""Two-mode data: the Bipartite type, readers and data sets."""

from bilink.data import datasets
from bilink.data.bipartite import Bipartite
from bilink.data.shuffling import shuffle
from bilink.data.spells import Votes, affiliations
from bilink.data.trading import trading_states

__all__ = ["Bipartite", "Votes", "affiliations", "datasets", "shuffle", "trading_states"]
