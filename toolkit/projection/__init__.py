"""One pipeline: count pairs, take tails under a null, correct, and build the network."""

from bilink.projection.balance import Balance, BalanceBaseline, balance_baseline
from bilink.projection.camps import Camps
from bilink.projection.changes import Comparison, link_changes
from bilink.projection.corrections import CORRECTIONS, adjust_pvalues
from bilink.projection.detail import PairDetail, pair_detail, pair_from_table
from bilink.projection.groups import enrichment, group_links, group_summary, main_group
from bilink.projection.mixture import overlap_pvalue
from bilink.projection.network import Network
from bilink.projection.nulls import NULLS, advised_null
from bilink.projection.pipeline import PairTests, pair_tests, project
from bilink.projection.placebo import Placebo

__all__ = [
    "CORRECTIONS",
    "NULLS",
    "Balance",
    "BalanceBaseline",
    "Camps",
    "Comparison",
    "Network",
    "PairDetail",
    "PairTests",
    "Placebo",
    "adjust_pvalues",
    "advised_null",
    "balance_baseline",
    "enrichment",
    "group_links",
    "group_summary",
    "link_changes",
    "main_group",
    "overlap_pvalue",
    "pair_detail",
    "pair_from_table",
    "pair_tests",
    "project",
]
