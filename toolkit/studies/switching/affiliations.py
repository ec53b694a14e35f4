"""Spells as the switching studies take them: with aliases, and labels that are no group."""

import os
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from bilink._checks import listing
from bilink._options import Refusal
from bilink.data.labels import Array, Index, as_list, matching_columns, word_key
from bilink.data.spell_tables import read_spells
from bilink.data.spells import Spells
from bilink.io import read_table
from bilink.io.source import FORMAT
from bilink.studies.switching.timeline import Timeline

SpellTable = pd.DataFrame | str | os.PathLike[str]
Aliases = Mapping[Any, Any] | None


@dataclass(frozen=True, eq=False)
class Affiliations(Spells):
    """The spells of a timeline's agents and events, whose positions are their rows and ticks.

    `agents` begins with the data's agents, and goes on with those that only the table names.
    `unaffiliated` marks the groups that stand for none.
    """

    agents: Index
    unaffiliated: Array

    @classmethod
    def of(
        cls,
        table: SpellTable,
        timeline: Timeline,
        unaffiliated: Any,
        aliases: Aliases,
        max_gap: int,
    ) -> "Affiliations":
        """Join spells in one group that are at most `max_gap` events apart.

        So short a stay among the `unaffiliated`, between two groups, counts as a gap.
        """
        (agent, group, start, stop), labels, agents = _placed(table, timeline)
        merged, groups, none = _merged_groups(labels, unaffiliated, aliases)
        spells = _joined(np.array([agent, merged[group], start, stop]), max_gap)
        before, after = np.roll(spells, 1, axis=1), np.roll(spells, -1, axis=1)
        passing = none[spells[1]] & ~none[before[1]] & ~none[after[1]]
        passing &= (before[0] == spells[0]) & (after[0] == spells[0]) & (before[1] != after[1])
        passing &= (before[2] < after[2]) & (after[2] - before[3] <= max_gap)
        (agent, group, start, stop), shape = spells[:, ~passing], timeline.data.shape
        rows, ticks = map(np.arange, shape)
        return cls(agent, group, start, stop, groups, rows, ticks, agents, none)

    @property
    def n_known(self) -> int:
        """How many of the `agents` are in the data."""
        return len(self.rows)

    def changes(self) -> Array:
        """The spells after which the same agent has one in another group."""
        same_agent = self.agent[1:] == self.agent[:-1]
        return np.flatnonzero(same_agent & (self.group[1:] != self.group[:-1]))

    def members(self, group: int, start: int, stop: int) -> Array:
        """The data's agents who are in the group from `start` up to `stop`."""
        agents = self.agent[(self.group == group) & (self.start <= start) & (self.stop >= stop)]
        return np.asarray(agents[agents < self.n_known])

    def describe_agents(self, positions: Array, timeline: Timeline) -> dict[str, Any]:
        """The columns `agent` and, where the data have it, `name`."""
        columns: dict[str, Any] = {"agent": self.agents[positions]}
        attributes = timeline.data.agent_attributes.reset_index(drop=True)
        for name in matching_columns(attributes.columns, "name")[:1]:
            columns["name"] = attributes[name].reindex(positions).array
        return columns


def _placed(table: SpellTable, timeline: Timeline) -> tuple[list[Array], Index, Index]:
    data = timeline.data
    if isinstance(table, str) and matching_columns(data.agent_attributes.columns, table):
        table = data.spells(table).rename(columns={"first": "first_event", "last": "last_event"})
    elif not isinstance(table, str | os.PathLike) and not hasattr(table, "columns"):
        raise TypeError(
            "spells must be an attribute's name, or a table or file of agent, group, first and "
            f"last, not {type(table).__name__}. bilink.affiliations builds one from a group per "
            "vote."
        )
    elif isinstance(table, str) and not Path(table).suffix and not Path(table).exists():
        raise ValueError(
            f"There is no attribute or file {table!r} to take the spells from. The agents' "
            f"attributes are: {listing(data.agent_attributes.columns) or 'none'}."
        )
    try:
        frame = read_table(table) if isinstance(table, str | os.PathLike) else table
        return read_spells(frame, data.agents, data.events, timeline.times)
    except Refusal as refusal:
        if not any(getattr(part, "name", None) in FORMAT for part in refusal.args):
            raise
        raise Refusal(
            *refusal.args, " bilink.read_table takes it: pass its result as the spells."
        ) from None


def _joined(spells: Array, max_gap: int) -> Array:
    agent, group, start, stop = spells
    continues = np.append(
        False, (np.diff(agent) == 0) & (np.diff(group) == 0) & (start[1:] - stop[:-1] <= max_gap)
    )
    return np.vstack([spells[:3, ~continues], stop[~np.roll(continues, -1)]])


def _merged_groups(
    labels: Index, unaffiliated: Any, aliases: Aliases
) -> tuple[Array, Index, Array]:
    """Each label's group, the groups' labels, and which of them mean no group."""
    if not isinstance(aliases, Mapping | None):
        raise TypeError("aliases must be a dict from a label to the one it stands for.")
    renamed = {word_key(alias): label for alias, label in (aliases or {}).items()}
    spelling = {word_key(label): label for label in [*renamed.values(), *labels[::-1]]}
    for label in [*(aliases or {}), *as_list(unaffiliated)]:
        if word_key(label) not in spelling:
            raise ValueError(f"There is no group {label!r}. The groups are {listing(labels, 40)}.")

    def resolved(label: object) -> str:
        seen = [word_key(label)]
        while (key := word_key(renamed.get(seen[-1], seen[-1]))) != seen[-1]:
            if key in seen:
                raise ValueError(f"The aliases of {label!r} go round in a circle: drop one.")
            seen.append(key)
        return key

    merged, keys = pd.Index([resolved(label) for label in labels], dtype=object).factorize()
    groups = pd.Index([spelling[key] for key in keys], tupleize_cols=False)
    no_group = pd.Index(keys).isin([resolved(label) for label in as_list(unaffiliated)])
    return merged, groups, no_group
