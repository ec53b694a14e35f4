"""Files in and out."""

from bilink.io.readers import read, read_matrix, read_table, read_voteview
from bilink.io.source import Source

__all__ = ["Source", "read", "read_matrix", "read_table", "read_voteview"]
