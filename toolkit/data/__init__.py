"""Two-mode data, and what is done to them in memory."""

from bilink.data.affiliations import affiliations
from bilink.data.bipartite import Bipartite
from bilink.data.shuffling import shuffle
from bilink.data.spells import Votes
from bilink.data.trading import trading_states

__all__ = ["Bipartite", "Votes", "affiliations", "shuffle", "trading_states"]
