"""One pipeline: count pairs, take tails under a null, correct, and build the network."""

from bilink.projection.corrections import CORRECTIONS, adjust_pvalues
from bilink.projection.detail import PairDetail, pair_detail, pair_from_table
from bilink.projection.mixture import overlap_pvalue
from bilink.projection.network import Comparison, Network
from bilink.projection.nulls import NULLS
from bilink.projection.pipeline import PairTests, pair_tests, project
from bilink.projection.structure import Balance

__all__ = [
    "CORRECTIONS",
    "NULLS",
    "Balance",
    "Comparison",
    "Network",
    "PairDetail",
    "PairTests",
    "adjust_pvalues",
    "overlap_pvalue",
    "pair_detail",
    "pair_from_table",
    "pair_tests",
    "project",
]
