"""Cutting data into windows of so many events, or of a length of time."""

from typing import Any

import numpy as np
import pandas as pd

from bilink._checks import check_count, check_memory
from bilink.data import Bipartite
from bilink.data.dates import is_period, length
from bilink.data.labels import Array, Index, label_key
from bilink.studies.switching.timeline import Timeline

Length = int | str

FEWER = "Use a larger step, or fewer agents or events."
_BYTES_PER_WINDOW = 20_000  # labels and attribute tables


def cut(
    data: Bipartite, window: Length, step: Length, min_events_per_agent: int
) -> tuple[list[Bipartite], pd.DataFrame, str]:
    """The windows' data, their table, and their description."""
    timeline = Timeline(data)
    check_count("min_events_per_agent", min_events_per_agent, least=0)
    by_date = isinstance(window, str) or isinstance(step, str)
    starts, stops, ends = (_by_date if by_date else _by_count)(timeline, window, step)
    before = timeline.by_event.indptr.astype(np.int64)
    n_bytes = 6 * (before[stops] - before[starts]).sum() + 16 * (stops - starts).sum()
    check_memory(f"{len(ends):,} windows", n_bytes + _BYTES_PER_WINDOW * len(ends), FEWER)
    parts = [
        timeline.window(
            a, b, np.flatnonzero(timeline.links_per_agent(a, b) >= min_events_per_agent)
        )
        for a, b in zip(starts, stops, strict=True)
    ]
    last = timeline.describe_events(stops - 1)
    columns = {"first": timeline.data.events[starts], "last": last.pop("event"), **last}
    columns |= {"n_events": stops - starts, "n_agents": [part.shape[0] for part in parts]}
    about = f"of {window}{' events' * (not by_date)} in steps of {step}"
    return parts, pd.DataFrame(columns, index=ends.rename("window")), about


def _by_count(timeline: Timeline, window: Any, step: Any) -> tuple[Array, Array, Index]:
    check_count("window", window)
    check_count("step", step)
    timeline.check_fits("window", window)
    stops = np.arange(window, timeline.n_events + 1, step)
    return stops - window, stops, timeline.data.events[stops - 1]


def _by_date(timeline: Timeline, window: Length, step: Length) -> tuple[Array, Array, Index]:
    if not (is_period(window) and is_period(step)):
        raise ValueError(
            "window and step must both be numbers of events, or both periods such as '90 days', "
            f"'2 weeks', '6 months' or '1 year'; got window={window!r} and step={step!r}."
        )
    clock = timeline.clock
    size, stride = (length(period).offset(clock) for period in (window, step))
    origin, last = clock.iloc[0], clock.iloc[-1]
    tick: Any = 1  # of times that are years
    if clock.dtype.kind == "M":
        origin, tick = origin.normalize(), pd.Timedelta(days=1)
        if any(isinstance(period, pd.Timedelta) and period % tick for period in (size, stride)):
            tick = pd.Timedelta(seconds=1)
    most = (last - origin) / (origin + stride - origin)
    check_memory(f"{most:,.0f} windows", 1000 * most, FEWER)
    spans: list[tuple[Any, Any]] = []
    while True:
        start, stop = (_after(origin, (len(spans), stride), (n, size)) for n in (0, 1))
        if stop - tick > last:
            break
        spans.append((start, stop))
    edges = pd.DataFrame(spans, columns=["start", "stop"])
    starts, stops = (clock.searchsorted(edges[end].astype(clock.dtype)) for end in edges)
    filled = starts < stops
    if not filled.any():
        raise ValueError(
            f"A window of {window} is longer than the data ({label_key(clock.iloc[0])} to "
            f"{label_key(last)}): shorten it."
        )
    return starts[filled], stops[filled], pd.Index(edges["stop"][filled] - tick)


def _after(origin: Any, *terms: tuple[int, Any]) -> Any:
    """Add multiples of periods. Months go in at once, so that unlike lengths leave no gaps."""
    if months := sum(count * getattr(period, "months", 0) for count, period in terms):
        origin += pd.DateOffset(months=months)
    return sum((n * period for n, period in terms if not hasattr(period, "months")), origin)
