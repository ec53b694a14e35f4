"""Which changes of group are switches, rather than renamings, mergers or elections."""

from dataclasses import dataclass
from functools import cache
from numbers import Real

import numpy as np
import pandas as pd

from bilink.studies.spells import Spells
from bilink.studies.timeline import Timeline, check_count

REASONS = (
    "not in the data",
    "unaffiliated",
    "gap",
    "short before",
    "short after",
    "similar groups",
    "few distinct members",
    "turnover",
)


@dataclass(frozen=True)
class Filters:
    """What a change of group must meet to count; see `switching_study`."""

    span: int
    max_gap: int
    max_jaccard: float = 0.5
    min_distinct: float = 0.5
    max_turnover: float = 1 / 3

    def __post_init__(self) -> None:
        check_count("span", self.span)
        check_count("max_gap", self.max_gap, least=0)
        for name in "max_jaccard", "min_distinct", "max_turnover":
            value = getattr(self, name)
            if not isinstance(value, Real) or not 0 <= float(value) <= 1:
                raise ValueError(f"{name} must be a share from 0 to 1; got {value!r}.")


def judge_changes(spells: Spells, timeline: Timeline, filters: Filters) -> pd.DataFrame:
    """A row for each change of group, in time order, with a column of flags for each reason.

    The index holds the number of the spell that ends.
    """
    old = spells.changes()
    old = old[np.argsort(spells.start[old + 1], kind="stable")]
    new, lengths = old + 1, spells.stop - spells.start
    gap = spells.start[new] - spells.stop[old]
    jaccard, old_distinct, new_distinct, turnover = _shares(spells, old, timeline, filters)
    failed = (
        spells.agent[old] >= spells.n_known,
        spells.unaffiliated[spells.group[old]] | spells.unaffiliated[spells.group[new]],
        gap > filters.max_gap,
        lengths[old] < filters.span,
        lengths[new] < filters.span,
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


def _shares(spells: Spells, old: np.ndarray, timeline: Timeline, filters: Filters) -> np.ndarray:
    """Each change's Jaccard index, shares of distinct members, and share of agents replaced."""
    # Spells built from votes leave a gap wherever a member was absent. Counting the gap for both
    # sides keeps a renaming at a thinly attended vote from looking like a change of members.
    start, stop = spells.start.copy(), spells.stop.copy()
    bridged = old[spells.start[old + 1] - spells.stop[old] <= filters.max_gap]
    start[bridged + 1], stop[bridged] = spells.stop[bridged], spells.start[bridged + 1]
    of_group = pd.Series(spells.group).groupby(spells.group).indices

    @cache
    def members(group: int | None, event: int) -> frozenset[int]:
        rows = slice(None) if group is None else of_group[group]
        running = (start[rows] <= event) & (event < stop[rows])
        return frozenset(spells.agent[rows][running].tolist())

    @cache
    def turnover(event: int) -> float:
        before = members.__wrapped__(None, max(event - filters.span, 0))
        after = members.__wrapped__(None, min(event + filters.span, timeline.n_events) - 1)
        return len(before - after) / max(len(before), 1)

    shares = np.empty((4, len(old)))
    for place, spell in enumerate(old):
        left = members(spells.group[spell], spells.stop[spell] - 1)
        joined = members(spells.group[spell + 1], spells.start[spell + 1])
        both = len(left & joined)
        shares[:, place] = (
            both / (len(left) + len(joined) - both),
            (len(left) - both) / len(left),
            (len(joined) - both) / len(joined),
            turnover(spells.start[spell + 1]),
        )
    return shares
