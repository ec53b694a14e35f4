"""Two-mode data: the Bipartite type, readers and data sets."""

from bilink.data.bipartite import Bipartite
from bilink.data.readers import read, read_matrix, read_table
from bilink.data.shuffling import shuffle
from bilink.data.spells import Votes, affiliations
from bilink.data.trading import trading_states
from bilink.data.voteview import read_voteview

__all__ = [
    "Bipartite",
    "Votes",
    "affiliations",
    "read",
    "read_matrix",
    "read_table",
    "read_voteview",
    "shuffle",
    "trading_states",
]
