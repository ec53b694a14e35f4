"""Which changes of group are switches, rather than renamings, mergers or elections."""

from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np
import pandas as pd

from bilink._checks import check_count, check_share
from bilink.data.labels import Array
from bilink.studies.switching.affiliations import Affiliations
from bilink.studies.switching.spans import Spans

REASONS = {
    "not in the data": "the member is not in the data",
    "unaffiliated": "the move was to or from no group",
    "gap": "the member was in no group for too long in between",
    "short before": "the member had been in the old group for less than the span",
    "short after": "the member was in the new group for less than the span",
    "similar groups": "the two groups have much the same members, as in a renaming",
    "few distinct members": "most of one group's members came from or went to the other",
    "turnover": "too many members left the chamber within the span, as at an election",
}
"""Why a change of group may be no switch, and what each reason means."""


@dataclass(frozen=True)
class Filters:
    """What a change of group must meet to count; see `switching_study`."""

    spans: Spans
    max_gap: int
    max_jaccard: float = 0.5
    min_distinct: float = 0.5
    max_turnover: float = 1 / 3

    def __post_init__(self) -> None:
        check_count("max_gap", self.max_gap, least=0)
        for name in "max_jaccard", "min_distinct", "max_turnover":
            check_share(name, getattr(self, name), ends=True)


def judge_changes(spells: Affiliations, filters: Filters) -> pd.DataFrame:
    """A row for each change of group, in time order, with a column of flags for each reason.

    The index holds the number of the spell that ends.
    """
    old, spans, timeline = spells.changes(), filters.spans, filters.spans.timeline
    old = old[np.argsort(spells.start[old + 1], kind="stable")]
    new, lengths = old + 1, spells.stop - spells.start
    gap = spells.start[new] - spells.stop[old]
    jaccard, old_distinct, new_distinct, turnover = _shares(spells, old, filters)
    failed = (
        spells.agent[old] >= spells.n_known,
        spells.unaffiliated[spells.group[old]] | spells.unaffiliated[spells.group[new]],
        gap > filters.max_gap,
        spells.start[old] > spans.at(spells.stop[old], -spans.span),
        spells.stop[new] < spans.at(spells.start[new], spans.span),
        jaccard > filters.max_jaccard,
        np.minimum(old_distinct, new_distinct) < filters.min_distinct,
        turnover > filters.max_turnover,
    )
    columns = {
        **spells.describe_agents(spells.agent[old], timeline),
        "old": spells.groups[spells.group[old]],
        "new": spells.groups[spells.group[new]],
        **timeline.describe_events(spells.start[new]),
        "n_before": lengths[old],
        "n_after": lengths[new],
        "n_between": gap,
        "jaccard": jaccard,
        "old_distinct": old_distinct,
        "new_distinct": new_distinct,
        "share_replaced": turnover,
    }
    return pd.DataFrame(columns | dict(zip(REASONS, failed, strict=True)), index=old)


def _shares(spells: Affiliations, old: Array, filters: Filters) -> Array:
    """Each change's Jaccard index, shares of distinct members, and share of agents replaced."""
    # Spells built from votes leave a gap wherever a member was absent. Counting the gap for both
    # sides keeps a renaming at a thinly attended vote from looking like a change of members.
    start, stop = spells.start.copy(), spells.stop.copy()
    bridged = old[spells.start[old + 1] - spells.stop[old] <= filters.max_gap]
    start[bridged + 1], stop[bridged] = spells.stop[bridged], spells.start[bridged + 1]
    of_group = pd.Series(spells.group).groupby(spells.group).indices

    def seated(rows: Any, event: int) -> set[int]:
        return set(spells.agent[rows][(start[rows] <= event) & (event < stop[rows])].tolist())

    @cache
    def turnover(first: int, end: int) -> float:
        before, after = seated(slice(None), first), seated(slice(None), end - 1)
        return len(before - after) / max(len(before), 1)

    spans, shares = filters.spans, np.empty((4, len(old)))
    reach = [spans.at(spells.start[old + 1], offset) for offset in (-spans.span, spans.span)]
    reach = np.clip(reach, 0, stop.max(initial=0)).T.tolist()
    for place, spell in enumerate(old):
        left = seated(of_group[spells.group[spell]], spells.stop[spell] - 1)
        joined = seated(of_group[spells.group[spell + 1]], spells.start[spell + 1])
        both = len(left & joined)
        # A switcher who sits alone, as an independent, has no colleagues to bring along.
        distinct = [(size - both) / size if size > 1 else 1 for size in (len(left), len(joined))]
        jaccard = both / (len(left) + len(joined) - both)
        shares[:, place] = jaccard, *distinct, turnover(*reach[place])
    return shares
