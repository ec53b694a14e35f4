"""A user's table of spells, checked and placed among events that are in time order."""

import re
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from bilink._checks import listing
from bilink._options import Refusal, Use
from bilink.data.dates import to_times
from bilink.data.labels import (
    Array,
    Index,
    Series,
    as_frame,
    factorize,
    group_codes,
    identify,
    locate,
    matching_columns,
    name_rows,
    word_key,
)

_OPEN = re.compile(r"|na|n/a|nan|null|-|present|current|now|ongoing|.*\b9999-12-31.*|31.12.9999")
_BOUND_NAMES = {"first": ("first", "start", "from"), "last": ("last", "end", "to", "until")}


class Places(NamedTuple):
    """How many events come `before` each bound and `through` to its end, and the bounds' order."""

    before: Array
    through: Array
    rank: Array


def clock(times: "Series | None") -> Series:
    """The events' times, made to never fall, so that they can be searched."""
    if times is None:
        raise Refusal(
            "Dates cannot be placed, since the events have none. Read the data with ", Use("time"),
            ", or count in events.",
        )  # fmt: skip
    return times.ffill().bfill().cummax()


def place_bounds(
    bounds: Series, events: Index, times: "Series | None", by: str | None = None
) -> Places:
    """Place event labels or dates, taken as `by` says or else as they look.

    A bound need not be among the events, provided that it can be ranked against them.
    """
    found = locate(events, bounds)
    if not len(bounds) or (by != "date" and (found >= 0).all()):
        return Places(found, found + 1, found)
    lost = listing(bounds[found < 0].unique(), 3)
    try:
        values = to_times(bounds)
    except ValueError as error:
        cause = (
            f"{lost} cannot be read as events of these data ({listing(events, 3)}), nor as dates. "
        )
        raise Refusal(cause, *error.args) from None
    dated = values.dtype.kind == "M"
    if dated or by == "date":
        scale = clock(times).to_numpy()
        if dated != (scale.dtype.kind == "M"):
            raise ValueError(
                f"{listing(bounds.unique(), 3)} cannot be compared with the events' times "
                f"({listing(clock(times).unique(), 2)}). Write both as year-month-day."
            )
    elif events.dtype.kind in "iuf" and events.is_monotonic_increasing:
        scale = events.to_numpy()
    else:
        raise ValueError(f"The data have no events {lost}. Name theirs, or give dates.")
    if values.hasnans:
        raise ValueError(f"{listing(bounds[values.isna()].unique(), 3)} is no event or date.")
    points = values.to_numpy()
    through = scale.searchsorted(points, "right")
    if dated:  # a bare date stands for the whole day
        days = points.astype("datetime64[D]")
        through = np.where(points == days, scale.searchsorted(days + 1), through)
    return Places(scale.searchsorted(points), through, np.unique(points, return_inverse=True)[1])


def is_spell_table(table: Any) -> bool:
    names = map(word_key, getattr(table, "columns", ()))
    return any(re.match(r"(first|start|from)(?![ _]?name)", name) for name in names)


def read_spells(
    table: Any, agents: Index, events: Index, times: "Series | None"
) -> tuple[list[Array], Index, Index]:
    """The spells' agent, group, start and stop as positions; the groups; and the agents.

    Agents that only the table names follow those that were given.
    """
    frame = as_frame(table).dropna(how="all")
    codes, labels, _ = identify(frame, _column(frame, "agent", agents.name or "agent", "member"))
    positions = locate(agents, labels)
    if (unknown := positions < 0).all():
        raise ValueError(
            f"The spells' agents ({listing(labels, 3) or 'none'}) are not those of the data "
            f"({listing(agents, 3)}). Use the same ids in both."
        )
    positions[unknown] = len(agents) + np.arange(unknown.sum())
    group, groups = group_codes(frame[_column(frame, "group", "party", "faction")])
    times = events.to_series() if times is None and events.dtype.kind == "M" else times
    placed = _placed(frame, events, times).assign(agent=positions[codes], group=group)
    return (
        _disjoint(placed, frame),
        groups,
        agents.append(labels[unknown]) if unknown.any() else agents,
    )


def _column(frame: pd.DataFrame, *names: object) -> Any:
    for name in names:
        if found := matching_columns(frame.columns, name):
            return found[0]
    raise Refusal(
        f"The spells have no column {names[0]!r}; theirs are {listing(frame)}. Call them agent, "
        "group, first and last. For a column with the party at each vote, use ",
        Use("party", python="bilink.affiliations"), ".",
    )  # fmt: skip


def _bounds(frame: pd.DataFrame, which: str, event: object) -> tuple[Series, str | None]:
    """One end of the spells, blank where open, and the unit that the column's name gives."""
    endings = {"": None, " event": "event", f" {event}": "event", " date": "date"}
    units = {word + end: unit for end, unit in endings.items() for word in _BOUND_NAMES[which]}
    name = _column(frame, *units)
    codes, labels = factorize(frame[name].reset_index(drop=True))
    is_open = np.array([*(bool(_OPEN.fullmatch(word_key(label))) for label in labels), True])
    given = np.flatnonzero(~is_open[codes])
    unit = next(unit for spelt, unit in units.items() if matching_columns([name], spelt))
    return pd.Series(labels[codes[given]], index=given, name=name), unit


def _check_not_years(bounds: Series, events: Index, times: Series) -> None:
    numbers = pd.to_numeric(bounds.astype(str), errors="coerce")
    years = times.dt.year if times.dtype.kind == "M" else times
    plausible = numbers.between(years.min() - 60, years.max() + 60).all() and years.min() > 1000
    if len(bounds) and plausible and years.tolist() != events.tolist():
        raise ValueError(
            f"The spells' bounds ({listing(bounds.unique(), 3)}) could be years or events. Call "
            "the columns first_event and last_event, or else first_date and last_date."
        )


def _placed(frame: pd.DataFrame, events: Index, times: "Series | None") -> pd.DataFrame:
    """Each row's `start` and `stop`, the `rank` of its first bound, and whether it is `open`.

    A spell may end on the very day or event that the next begins, so only the events up to
    `sure_stop` are beyond dispute.
    """
    if frame.shape[1] == 3:  # agent, group and first: each spell lasts until the next
        frame = frame.assign(last=None)
    (first, unit), (last, last_unit) = (
        _bounds(frame, end, events.name or "event") for end in _BOUND_NAMES
    )
    # Read together, the two columns settle each other's spelling of dates.
    bounds = pd.concat([first.astype(object), last.astype(object)]).rename(first.name)
    if unit is None and last_unit is None and times is not None:
        _check_not_years(bounds, events, times)
    before, through, rank = place_bounds(bounds, events, times, unit or last_unit)
    n, rows = len(first), range(len(frame))
    begins = pd.DataFrame({"start": before[:n], "rank": rank[:n] + 1}, first.index)
    ends = pd.DataFrame({"stop": through[n:], "sure_stop": before[n:]}, last.index)
    table = pd.concat([side.reindex(rows, fill_value=0) for side in (begins, ends)], axis=1)
    table["open"] = ~table.index.isin(last.index)
    table.loc[table["open"], ["stop", "sure_stop"]] = len(events)
    backwards = (table["stop"] <= table["start"]) & (table["sure_stop"] < table["start"])
    if backwards.any():
        raise Refusal(
            f"Spells end before they begin in {name_rows(frame, backwards.to_numpy())}. Correct "
            "them or, if the events are not in time order, read the data with ", Use("time"), ".",
        )  # fmt: skip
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
