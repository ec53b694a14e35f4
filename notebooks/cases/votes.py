"""Loading a parliament: its ballots, and who sat with which party when."""

import re
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

import bilink
from bilink import Bipartite
from bilink._checks import check_choice
from bilink.data.labels import find_column, matching_columns
from bilink.io.readers import filter_layers
from bilink.notebooks.cases import common
from bilink.notebooks.parameters import Date, File, Names, Text, as_names
from bilink.studies.switching.spells import Spells, SpellTable
from bilink.studies.switching.timeline import Timeline

_VOTEVIEW_NAME = re.compile(r"(HS|H|S)(\d+|all)_votes\.|.*\.ord\b", re.IGNORECASE)
_NO_PARTY = {"seimas": "MG", "voteview": "Independent"}
SOURCES = ("simulated", "seimas", "voteview", "table")


class Parliament(NamedTuple):
    """The ballots of a period, with members' `party` at its end, and the spells within it."""

    name: str
    data: Bipartite
    spells: pd.DataFrame | None
    unaffiliated: list[str]

    @property
    def party(self) -> str | None:
        """The members' attribute that holds their party, if it is known."""
        return "party" if "party" in self.data.agent_attributes else None


def load(
    source: Text = None,
    file: File = None,
    *,
    members: File = None,
    rollcalls: File = None,
    spells: File = None,
    agent: Names = "member",
    event: Names = "rollcall",
    type: str = "vote",
    party: Text = None,
    time: Text = None,
    absent: Names = None,
    unaffiliated: Names = None,
    where: Text = None,
    start: Date = None,
    end: Date = None,
    saved: common.Saved = common.PLAIN,
    seed: int = 0,
) -> Parliament:
    """The parliament that the parameters of the `politics` report describe.

    >>> load(end="2020-03").data.shape
    (141, 300)
    """
    source = source or _source_of(file)
    check_choice("source", source, SOURCES)
    if source != "table" and (party or time or absent):
        raise ValueError(f"party, time and absent are for a table, and the source is {source!r}.")
    if source != "seimas" and (file is None) != (source == "simulated"):
        raise ValueError(f"The source {source!r} {'takes no' if file else 'needs a'} file.")
    name = common.source_name(file, where)
    own: SpellTable | None
    if source == "simulated":
        name, (whole, own) = "Simulated parliament", bilink.datasets.parliament(seed)
    elif source == "seimas":
        name, (whole, own) = "Seimas of Lithuania", bilink.datasets.seimas(file)
    elif source == "voteview":
        whole, own = bilink.read_voteview(
            str(file),
            members,
            rollcalls,
            where=where,
            encoding=saved.encoding or "utf-8",
            dayfirst=saved.dayfirst,
        )
        name = f"Voteview, {name}"
    else:
        agent, event = as_names(agent), as_names(event)
        frame = bilink.read_table(
            str(file), text=[*agent, *event, type], where=where, **saved.options()
        )
        whole = Bipartite.from_table(
            frame,
            agent,
            event,
            type=type,
            time=time,
            absent=common.optional_names(absent),
            agent_attributes=saved.attributes(members, agent),
            event_attributes=saved.attributes(rollcalls, event),
            dayfirst=saved.dayfirst,
        )
        own = None
        if columns := matching_columns(frame.columns, party or "party"):
            dates = time if time and matching_columns(frame.columns, time) else None
            own = bilink.affiliations(
                frame, agent, event, columns[0], time=dates, dayfirst=saved.dayfirst
            )
        elif party or matching_columns(whole.agent_attributes.columns, "party"):
            described = whole.agent_attributes
            known = pd.concat([frame.iloc[:0], described.iloc[:0]])  # to list both if it is neither
            whole = whole.with_attributes(
                {"party": described[find_column(known, party or "party")]}
            )

    if source in ("simulated", "seimas"):
        whole = whole.with_attributes(saved.attributes(members), saved.attributes(rollcalls))
    timeline = Timeline(whole)
    data = timeline.data if source in ("voteview", "table") else filter_layers(timeline.data, where)
    data = common.between(data, start, end).select(min_events_per_agent=1)
    table = own if spells is None else spells
    if table is None:
        return Parliament(name, data, None, [])
    within = _within(table, timeline, data)
    last = within.groupby("agent", sort=False)["group"].last().rename("party")
    usual = [group for group in within["group"].unique() if group == _NO_PARTY.get(source)]
    no_party = usual if unaffiliated is None else as_names(unaffiliated)
    return Parliament(name, data.with_attributes(last), within, no_party)


def _source_of(file: File) -> str:
    if file is None:
        return "simulated"
    path = Path(file)
    return "seimas" if path.is_dir() else "voteview" if _VOTEVIEW_NAME.match(path.name) else "table"


def _within(table: SpellTable, timeline: Timeline, data: Bipartite) -> pd.DataFrame:
    """Spells cut down to the events of `data`, which are some of the timeline's."""
    spells = Spells(table, timeline, None, None, max_gap=0)
    kept = timeline.data.events.get_indexer(data.events)
    first, stop = np.searchsorted(kept, [spells.start, spells.stop])
    inside = first < stop
    if not inside.any():
        raise ValueError("No spell falls within the chosen roll calls.")
    columns = {
        "agent": spells.agents[spells.agent[inside]],
        "group": spells.groups[spells.group[inside]],
        "first_event": data.events[first[inside]],
        "last_event": data.events[stop[inside] - 1],
    }
    return pd.DataFrame(columns)
