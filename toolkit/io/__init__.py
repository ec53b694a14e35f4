"""Files in and out."""

from bilink.io.readers import read, read_matrix, read_table
from bilink.io.voteview import read_voteview

__all__ = ["read", "read_matrix", "read_table", "read_voteview"]
