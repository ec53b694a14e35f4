"""A user's table of who belonged to which group when, checked and placed on a timeline."""

import os
import re
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from bilink import io as readers
from bilink._checks import listing
from bilink.data.labels import (
    Array,
    Index,
    Series,
    as_list,
    factorize,
    identify,
    locate,
    matching_columns,
    name_rows,
    word_key,
)
from bilink.studies.switching.timeline import Timeline

SpellTable = pd.DataFrame | str | os.PathLike[str]
Aliases = Mapping[Any, Any] | None

_OPEN = re.compile(r"|na|n/a|nan|null|-|present|current|now|ongoing|.*\b9999-12-31.*|31.12.9999")
_BOUND_NAMES = {"first": ("first", "start", "from"), "last": ("last", "end", "to", "until")}


class Spells:
    """Spells as arrays of positions, sorted by agent and start; `stop` is exclusive.

    `agents` begins with the data's agents, and goes on with those that only the table names.
    Spells in one group that are at most `max_gap` events apart are joined.
    """

    def __init__(
        self,
        table: SpellTable,
        timeline: Timeline,
        unaffiliated: Any,
        aliases: Aliases,
        max_gap: int,
    ) -> None:
        frame = _as_frame(table)
        self.n_known = timeline.data.shape[0]
        agent, self.agents = _agent_positions(frame, timeline.data.agents)
        group, self.groups, self.unaffiliated = _group_codes(frame, unaffiliated, aliases)
        placed = _placed(frame, timeline).assign(agent=agent, group=group)
        agent, group, start, stop = _disjoint(placed, frame)
        continues = np.zeros(len(agent), dtype=bool)
        continues[1:] = (
            (agent[1:] == agent[:-1])
            & (group[1:] == group[:-1])
            & (start[1:] - stop[:-1] <= max_gap)
        )
        self.agent, self.group, self.start = agent[~continues], group[~continues], start[~continues]
        self.stop = stop[~np.roll(continues, -1)]

    def changes(self) -> Array:
        """The spells after which the same agent has one in another group."""
        same_agent = self.agent[1:] == self.agent[:-1]
        return np.flatnonzero(same_agent & (self.group[1:] != self.group[:-1]))

    def members(self, group: int, start: int, stop: int) -> Array:
        """The data's agents who are in the group from `start` up to `stop`."""
        agents = self.agent[(self.group == group) & (self.start <= start) & (self.stop >= stop)]
        return np.asarray(agents[agents < self.n_known])

    def groups_at(self, event: int) -> Array:
        """The group of each of the data's agents, or -1."""
        groups = np.full(len(self.agents), -1)
        running = (self.start <= event) & (event < self.stop)
        groups[self.agent[running]] = self.group[running]
        return groups[: self.n_known]

    def describe_agents(self, positions: Array, timeline: Timeline) -> dict[str, Any]:
        """The columns `agent` and, where the data have it, `name`."""
        columns: dict[str, Any] = {"agent": self.agents[positions]}
        attributes = timeline.data.agent_attributes.reset_index(drop=True)
        for name in matching_columns(attributes.columns, "name")[:1]:
            columns["name"] = attributes[name].reindex(positions).array
        return columns


def _as_frame(table: SpellTable) -> pd.DataFrame:
    if isinstance(table, str | os.PathLike):
        table = readers.read_table(table)
    if not isinstance(table, pd.DataFrame):
        raise TypeError(
            "spells must be a DataFrame or a file with the columns agent, group, first and last, "
            f"not {type(table).__name__}. bilink.affiliations builds one from a group per vote."
        )
    return table.dropna(how="all")


def _column(frame: pd.DataFrame, *names: object) -> Any:
    for name in names:
        if found := matching_columns(frame.columns, name):
            return found[0]
    raise ValueError(
        f"The spells have no column {names[0]!r}; theirs are {listing(frame)}. Call them agent, "
        "group, first and last, or build spells from a group per vote with bilink.affiliations."
    )


def _agent_positions(frame: pd.DataFrame, known: Index) -> tuple[Array, Index]:
    codes, labels, _ = identify(frame, _column(frame, "agent", known.name or "agent", "member"))
    positions = locate(known, labels)
    unknown = positions < 0
    if unknown.all():
        raise ValueError(
            f"The spells' agents ({listing(labels, 3) or 'none'}) are not those of the data "
            f"({listing(known, 3)}). Use the same ids in both."
        )
    positions[unknown] = len(known) + np.arange(unknown.sum())
    return positions[codes], known.append(labels[unknown]) if unknown.any() else known


def _group_codes(
    frame: pd.DataFrame, unaffiliated: Any, aliases: Aliases
) -> tuple[Array, Index, Array]:
    """Each row's group (-1 if blank), the groups' labels, and which of them mean no group."""
    if not isinstance(aliases, Mapping | None):
        raise TypeError("aliases must be a dict from a label to the one it stands for.")
    codes, labels = factorize(frame[_column(frame, "group", "party", "faction")])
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
    return np.append(merged, -1)[codes], groups, no_group


def _bounds(frame: pd.DataFrame, which: str, timeline: Timeline) -> tuple[Series, str | None]:
    """One end of the spells, blank where open, and the unit that the column's name gives."""
    event = timeline.data.events.name or "event"
    endings = {"": None, " event": "event", f" {event}": "event", " date": "date"}
    units = {word + end: unit for end, unit in endings.items() for word in _BOUND_NAMES[which]}
    name = _column(frame, *units)
    codes, labels = factorize(frame[name].reset_index(drop=True))
    is_open = np.array([*(bool(_OPEN.fullmatch(word_key(label))) for label in labels), True])
    given = np.flatnonzero(~is_open[codes])
    unit = next(unit for spelt, unit in units.items() if matching_columns([name], spelt))
    return pd.Series(labels[codes[given]], index=given, name=name), unit


def _check_not_years(bounds: Series, timeline: Timeline) -> None:
    if timeline.times is None:
        return
    times, numbers = timeline.times, pd.to_numeric(bounds.astype(str), errors="coerce")
    years = times.dt.year if times.dtype.kind == "M" else times
    plausible = numbers.between(years.min() - 60, years.max() + 60).all() and years.min() > 1000
    if len(bounds) and plausible and years.tolist() != timeline.data.events.tolist():
        raise ValueError(
            f"The spells' bounds ({listing(bounds.unique(), 3)}) could be years or events. Call "
            "the columns first_event and last_event, or else first_date and last_date."
        )


def _placed(frame: pd.DataFrame, timeline: Timeline) -> pd.DataFrame:
    """Each row's `start` and `stop`, the `rank` of its first bound, and whether it is `open`.

    A spell may end on the very day or event that the next begins, so only the events up to
    `sure_stop` are beyond dispute.
    """
    if frame.shape[1] == 3:  # agent, group and first: each spell lasts until the next
        frame = frame.assign(last=None)
    (first, unit), (last, last_unit) = (_bounds(frame, end, timeline) for end in _BOUND_NAMES)
    # Read together, the two columns settle each other's spelling of dates.
    bounds = pd.concat([first.astype(object), last.astype(object)]).rename(first.name)
    if unit is None and last_unit is None:
        _check_not_years(bounds, timeline)
    before, through, rank = timeline.place(bounds, unit or last_unit)
    n, rows = len(first), range(len(frame))
    begins = pd.DataFrame({"start": before[:n], "rank": rank[:n] + 1}, first.index)
    ends = pd.DataFrame({"stop": through[n:], "sure_stop": before[n:]}, last.index)
    table = pd.concat([side.reindex(rows, fill_value=0) for side in (begins, ends)], axis=1)
    table["open"] = ~table.index.isin(last.index)
    table.loc[table["open"], ["stop", "sure_stop"]] = timeline.n_events
    backwards = (table["stop"] <= table["start"]) & (table["sure_stop"] < table["start"])
    if backwards.any():
        raise ValueError(
            f"Spells end before they begin in {name_rows(frame, backwards.to_numpy())}. Correct "
            "them or, if the events are not in time order, read the data with time=."
        )
    return table


def _disjoint(table: pd.DataFrame, frame: pd.DataFrame) -> list[Array]:
    """The agent, group, start and stop of the spells that put someone in a group for an event."""
    table = table.sort_values(["agent", "rank", "stop"])
    agent, group, rank, start, is_open = (
        table[name].to_numpy() for name in ("agent", "group", "rank", "start", "open")
    )
    followed = np.append(agent[1:] == agent[:-1], False)
    changes = followed & (group != np.roll(group, -1))
    next_start = np.roll(start, -1)
    ends = table[["stop", "sure_stop"]].to_numpy(copy=True)
    ends[is_open & followed] = next_start[is_open & followed, None]
    # Rows that repeat or overlap within one group say nothing contradictory.
    run = np.cumsum(np.roll(changes | ~followed, 1))
    stop, sure_stop = pd.DataFrame(ends).groupby(run).cummax().to_numpy().T
    clash = changes & ((sure_stop > next_start) | is_open & (rank == np.roll(rank, -1)))
    if clash.any():
        pair = np.isin(np.arange(len(frame)), table.index[clash.argmax() :][:2])
        raise ValueError(
            f"The spells in {name_rows(frame, pair)} overlap, and an agent can be in only one "
            "group at a time. Correct their bounds."
        )
    stop = np.where(followed, np.minimum(stop, next_start), stop)
    kept = (start < stop) & (group >= 0)
    if not kept.any():
        raise ValueError(
            "No spell puts an agent in a group during the data's events. Check that the spells "
            "and the data cover the same period."
        )
    return [column[kept] for column in (agent, group, start, stop)]
