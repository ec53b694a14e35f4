"""How far a study looks around each switch, in events or in time."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from bilink._checks import check_count
from bilink._options import Refusal, Use
from bilink.data.dates import length
from bilink.data.labels import Array
from bilink.studies.switching.timeline import Timeline

PAPERS_SPAN, PAPERS_WINDOW, PAPERS_STEP = 450, 120, 30
SPANS_TO_TRY = (PAPERS_SPAN, 300, 200, 150, 100, 60, 40)
SHORT_WINDOW = 20  # events; with fewer, hardly any p-value can be small
DAYS_IN_MONTH = 365.25 / 12


@dataclass(frozen=True, eq=False)
class Spans:
    """A span, a window and a step in one `unit`: "events", "days", "months" or "years"."""

    span: int
    window: int
    step: int
    unit: str
    timeline: Timeline

    @classmethod
    def of(cls, timeline: Timeline, span: Any, window: Any, step: Any, scaled: bool) -> "Spans":
        """Fill in the paper's window and step or, if `scaled`, ones in the paper's proportions."""
        named = {"span": span, "window": window, "step": step}
        given = {name: value for name, value in named.items() if value is not None}
        unit, sizes = _in_one_unit(timeline, given)
        span = sizes["span"]
        if scaled or unit != "events" or ("window" not in sizes and span < PAPERS_WINDOW):
            least = min(SHORT_WINDOW, span // 2) if unit == "events" else 0
            window = sizes.get("window", max(round(span * PAPERS_WINDOW / PAPERS_SPAN), least, 1))
            step = sizes.get("step", max(round(window * PAPERS_STEP / PAPERS_WINDOW), 1))
        else:
            window, step = sizes.get("window", PAPERS_WINDOW), sizes.get("step", PAPERS_STEP)
        if window > span:
            cause = f"A window of {window:,} {unit} does not fit in a span of {span:,}: lower "
            raise Refusal(cause, Use("window"), ".")
        spans = cls(span, window, step, unit, timeline)
        if spans.at(0, span) > timeline.n_events:
            cause = f"The span ({span:,} {unit}) is longer than the data. Shorten it, or give "
            raise Refusal(cause, Use("span", "auto"), ".")
        return spans

    @property
    def offsets(self) -> tuple[int, ...]:
        """Where the trailing windows end."""
        first = -((self.span - self.window) // self.step) * self.step
        return tuple(range(first, self.span + 1, self.step))

    @property
    def n_events(self) -> int:
        """How many events a span typically holds."""
        events = np.arange(self.timeline.n_events)
        ends = self.at(events, self.span)
        return int(np.median((ends - events)[ends <= self.timeline.n_events]))

    def at(self, events: Any, offset: int) -> Any:
        """How many events come before the moment `offset` after each of these.

        Time counts from the start of the event's day. A moment outside the data gives a position
        outside them.
        """
        if self.unit == "events" or not offset:
            return events + offset
        clock, n = self.timeline.clock, self.timeline.n_events
        anchors = clock.iloc[np.minimum(np.atleast_1d(events), n - 1)]
        first, end = clock.iloc[0], clock.iloc[-1]
        if self.unit == "years":
            moments, end = anchors + offset, end + 1
        else:
            moments = anchors.dt.normalize() + pd.DateOffset(**{self.unit: offset})  # type: ignore[arg-type]
            first, end = first.normalize(), end.normalize() + pd.Timedelta(days=1)
        places = clock.to_numpy().searchsorted(moments.to_numpy())
        places = places + (moments > end).to_numpy() - (moments < first).to_numpy()
        return places if np.ndim(events) else int(places[0])

    def edges(self, window: Any) -> Array:
        """The offsets that cut the span after a switch into windows; the last takes the rest."""
        size = self.step * max(round(self.span / self.step / 5), 1)
        if window is not None:
            size = _in_one_unit(self.timeline, {"window": window}, self.unit)[1]["window"]
        if 2 * size > self.span and (window is not None or self.span < 2):
            cause = f"Two windows must fit in the span of {self.span:,} {self.unit}: lower "
            raise Refusal(cause, Use("window"), ".")
        size = min(size, self.span // 2)
        return np.append(np.arange(self.span // size) * size, self.span)


def suited_span(
    timeline: Timeline, window: Any, count_switches: Callable[[Spans], int]
) -> tuple[int, str]:
    """The span that puts the most events around switches, and a sentence that says so.

    The choice looks at who changed group when, and not at how anyone voted.
    """
    n = timeline.n_events
    least = (
        0 if window is None else _in_one_unit(timeline, {"window": window}, "events")[1]["window"]
    )
    tried = [span for span in SPANS_TO_TRY if least <= span <= n / 2] or [max(n // 2, least, 1)]
    counts = {span: count_switches(Spans.of(timeline, span, None, None, True)) for span in tried}
    span = max(tried, key=lambda span: span * counts[span])
    if not counts[span]:
        return span, f"No span from {tried[-1]:,} to {span:,} events leaves a switch to follow."
    note = f"The span of {span:,} events was chosen from the data, to cover the most votes around "
    note += "switches"
    if span != PAPERS_SPAN:
        note += f": it keeps {counts[span]:,}, where the paper's {PAPERS_SPAN} would keep "
        note += f"{counts.get(PAPERS_SPAN) or 'none'}"
    return span, note + "."


def _in_one_unit(
    timeline: Timeline, given: dict[str, Any], unit: str | None = None
) -> tuple[str, dict[str, int]]:
    """Periods in whole months if they all are, and otherwise in days."""
    dated = [isinstance(value, str) for value in given.values()]
    if not any(dated):
        for name, value in given.items():
            check_count(name, value)
        return unit or "events", given
    if not all(dated) or unit == "events":
        raise Refusal(
            *(Use("span"), ", ", Use("window"), " and ", Use("step")),
            f" must all be numbers of events, or all periods such as '6 months'; got {given}.",
        )
    steps = {name: length(value).offset(timeline.clock) for name, value in given.items()}
    if timeline.clock.dtype.kind != "M":
        return "years", steps
    months = {name: getattr(step, "months", 0) for name, step in steps.items()}
    if all(months.values()) and unit != "days":
        return "months", months
    days = {
        name: round(months[name] * DAYS_IN_MONTH) or step / pd.Timedelta(days=1)
        for name, step in steps.items()
    }
    if unit == "months" or any(count % 1 for count in days.values()):
        raise ValueError(f"The periods must be whole {unit or 'days'}; got {given}.")
    return "days", {name: int(count) for name, count in days.items()}
