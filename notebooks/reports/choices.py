"""What a report chooses from the data where no parameter settles it."""

from typing import Any

import numpy as np
import pandas as pd

from bilink import Bipartite, SwitchingStudy
from bilink.data.dates import to_times
from bilink.data.labels import find_column
from bilink.notebooks.parameters import Date, Names, Text, as_names

SITTINGS_PER_PERIOD = 15
FEWEST_TO_WATCH = 80  # roll calls: the shortest window that is ever chosen, and its horizon
_NO_PARTY = {"seimas": "MG", "voteview": "Independent"}


def no_party(chamber: str, unaffiliated: Names, votes: Bipartite) -> list[str]:
    """The labels that mean no party: those given, or else the one that this source uses."""
    if unaffiliated is not None:
        return as_names(unaffiliated)
    usual = _NO_PARTY.get(chamber)
    return [usual] if usual and usual in set(votes.spells("party")["group"]) else []


def suitable_period(data: Bipartite) -> str | int | None:
    """The shortest periods with enough sittings each; or four equal parts; or the whole."""
    if data.times is None or data.times.dtype.kind != "M":
        return -(-data.shape[1] // 4) if data.shape[1] >= 400 else None
    days = data.times.dropna().dt.normalize().drop_duplicates()
    for unit, code in ("quarter", "Q"), ("year", "Y"):
        sittings = days.dt.tz_localize(None).dt.to_period(code).value_counts()
        if sittings.median() >= SITTINGS_PER_PERIOD and (unit == "year" or len(sittings) <= 24):
            return unit
    years = -(-SITTINGS_PER_PERIOD // int(sittings.median()))
    return f"{years} years" if len(sittings) > years else None


def watch_window(study: SwitchingStudy | None, span: Text, votes: Bipartite) -> dict[str, Any]:
    """The backtest's sizes: a `span` of roll calls, or its own choice. Empty if it cannot run."""
    if study is None or not len(study.switches) + len(study.rejected):
        return {}
    if span and study.unit == "events" and 2 * study.span <= votes.shape[1]:
        return {"window": study.span, "horizon": study.span, "step": study.step}
    return {"window": "auto"} if votes.shape[1] >= FEWEST_TO_WATCH else {}


def watch_moment(votes: Bipartite, date: Date) -> Any:
    """The last of these roll calls. The simulated members drift only in mid-term."""
    events = (
        votes.events
        if votes.times is None
        else votes.times.sort_values(kind="stable").dropna().index
    )
    return events[len(events) // 2 if votes.simulated and date is None else -1]


def days_active(data: Bipartite) -> "pd.Series[int]":
    """On how many days each investor traded, in any security."""
    links = data.matrix.tocoo()
    day, days = pd.factorize(data.events if data.times is None else data.times)
    traded = np.unique(links.row.astype(np.int64) * len(days) + day[links.col])
    return pd.Series(np.bincount(traded // len(days), minlength=data.shape[0]), data.agents)


def has_time_stamps(trades: pd.DataFrame, day: str) -> bool:
    """Whether trades of one day differ in their time."""
    times = to_times(trades[find_column(trades, day)].drop_duplicates())
    return bool(times.dtype.kind == "M" and times.nunique() > times.dt.normalize().nunique())
