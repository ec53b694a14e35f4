"""Pieces that charts share. Fields have our own names, so users' text is only ever a value."""

import json
import re
from collections.abc import Hashable, Iterable, Mapping, Sequence
from itertools import cycle
from typing import Any, TypeAlias

import altair as alt
import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from bilink._checks import TooLargeError, check_choice
from bilink.widgets import palette
from bilink.widgets._words import counted as counted
from bilink.widgets._words import words as words
from bilink.widgets.charts.theme import FAINT, offline

Chart: TypeAlias = Any  # Altair's chart classes share no base that has their methods

MOST_ROWS = 20_000
SIGN_NAMES = {1: "positive", -1: "negative"}
SIGN_COLORS = {"positive": palette.POSITIVE, "negative": palette.NEGATIVE}
SOLID = [10_000, 0]  # one long dash: [1, 0] would be drawn a pixel at a time
DASHES = (SOLID, [6, 3], [2, 2], [8, 3, 2, 3], [12, 4], [1, 4])
_POWER_OF_TEN = "format(datum.value, inrange(datum.value, [0.001, 1e5]) ? ',~g' : '.0e')"
# Vega takes these texts for code, and its tooltips take the last two for instructions.
_RESERVED = re.compile(
    r"if|constructor|to(Locale)?String|valueOf|hasOwnProperty|isPrototypeOf|propertyIsEnumerable"
    r"|__\w+__|image|title"
)


def caption(value: object) -> str:
    """A label as a title. Vega-Lite pastes titles into expressions, and escapes only quotes."""
    text = re.sub("[\u2028\u2029]", " ", words(value)).replace("\\", "\u2216")
    return text + " " * bool(_RESERVED.fullmatch(text))


def texts(values: Iterable[object]) -> list[str]:
    return [words(value) for value in values]


def check_rows(n_rows: int) -> None:
    if n_rows > MOST_ROWS:
        raise TooLargeError(
            f"This chart would hold {n_rows:,} rows; the limit is {MOST_ROWS:,}. "
            "Aggregate or sample the rows first."
        )


def table(frame: pd.DataFrame | Mapping[str, Any]) -> Chart:
    """A chart of inline rows, which no data transformer that the user has enabled can move."""
    frame = pd.DataFrame(frame)
    check_rows(len(frame))
    finite = frame.notna() & ~frame.isin([np.inf, -np.inf])
    rows = frame.astype(object).where(finite, None).to_dict("records")
    return alt.Chart({"values": tuple(rows)})  # Altair would copy a list's rows at every step


def finish(chart: Chart, title: str, *notes: str, simulated: bool = False) -> Chart:
    """Give a chart its heading, the theme and the offline display."""
    lines = [words(note) for note in notes if note]
    if simulated:
        lines[:1] = [" \u00b7 ".join(["Simulated data", *lines[:1]])]
    heading: dict[str, Any] = {"text": caption(title), "subtitle": lines}
    if not title:  # Vega-Lite draws no subtitle on its own
        heading = {"text": lines or "", "color": FAINT, "fontSize": 11, "fontWeight": "normal"}
    elif not lines:
        del heading["subtitle"]
    return offline(chart.properties(title=heading, description=words(title)))


def panel(chart: Chart, title: str, rise: int = 16) -> Chart:
    """One of several charts side by side. Their titles are marks, which alone stay level."""
    untitled = chart.copy(deep=False)
    untitled.title = alt.Undefined
    heading = table({"text": [title]}).mark_text(x=0, y=-rise, align="left", fontSize=12)
    return untitled + heading.encode(text="text:N")


def notice(text: str, title: str, simulated: bool = False) -> Chart:
    """What stands in for a chart with nothing to draw."""
    mark = table({"text": [text]}).mark_text(color=FAINT, fontSize=12).encode(text="text:N")
    return finish(mark.properties(width=340, height=50), title, simulated=simulated)


def scale(values: Mapping[Any, Any]) -> alt.Scale:
    """A scale that gives each label its own colour, dash or shape."""
    return alt.Scale(domain=texts(values), range=list(values.values()))


def colors_in_order(levels: Iterable[Hashable]) -> dict[Hashable, str]:
    return dict(zip(dict.fromkeys(levels), cycle(palette.CATEGORIES), strict=False))


def series(levels: Iterable[Hashable], title: str | None = None, **legend: Any) -> dict[str, Any]:
    """Encodings that tell the lines of the field `series` apart by colour and by dash."""
    colors = colors_in_order(levels)
    dashes = {level: DASHES[place % len(DASHES)] for place, level in enumerate(colors)}
    return line_styles(colors, dashes, title, **legend)


def line_styles(
    colors: Mapping[Any, Any], dashes: Mapping[Any, Any], title: str | None = None, **legend: Any
) -> dict[str, Any]:
    style: dict[str, Any] = {"symbolType": "stroke", "symbolSize": 600, "symbolStrokeWidth": 2}
    key = alt.Legend(title=title, **style | legend) if len(colors) > 1 else None
    return {
        "stroke": alt.Stroke("series:N", scale=scale(colors), legend=key),
        "strokeDash": alt.StrokeDash("series:N", scale=scale(dashes), legend=key),
    }


def tinted(marks: Chart, levels: Iterable[Hashable]) -> Chart:
    """Fill marks with the colours of `series`. A scale of their own would merge with its legend."""
    colors = colors_in_order(levels)
    keys = [f"_{label}" for label in texts(colors)]  # none of which is reserved
    tint = f"{json.dumps([*colors.values()])}[indexof({json.dumps(keys)}, '_' + datum.series)]"
    return marks.transform_calculate(tint=tint).encode(fill=alt.Fill("tint:N", scale=None))


def tips(**titles: str) -> list[alt.Tooltip]:
    """Tooltips for numeric fields, and for those whose names end in `label` or `series`."""
    return [
        alt.Tooltip(f"{field}:N", title=caption(title))
        if field.endswith(("label", "series"))
        else alt.Tooltip(f"{field}:Q", title=caption(title), format=",.6~g")
        for field, title in titles.items()
    ]


def hover(chart: Chart, **titles: str) -> Chart:
    """Unseen points along a line that carry its tooltips."""
    return chart.mark_circle(size=90, opacity=0).encode(tooltip=tips(**titles))


def guide(axis: str, value: float, text: str = "", *, dashed: bool = True) -> Chart:
    """A labelled reference line at a value of the `x` or the `y` axis."""
    mark = table({"text": [text]}).encode((alt.XDatum if axis == "x" else alt.YDatum)(float(value)))
    rule = mark.mark_rule(strokeDash=[3, 3] if dashed else SOLID, opacity=0.7, aria=False)
    if axis == "x":
        return rule + mark.mark_text(baseline="bottom", dy=-6, y=0).encode(text="text:N")
    return rule + mark.mark_text(align="left", dx=5, x="width").encode(text="text:N")


def log_axis(values: ArrayLike, most_ticks: int = 6) -> dict[str, Any]:
    """The scale and axis for positive values, with ticks at powers of ten."""
    logs = np.log10(np.asarray(values, float))
    low, high = np.ceil(logs.min(initial=np.inf)), np.floor(logs.max(initial=-np.inf) + 1e-9)
    if not high - low >= 1:
        return {"scale": alt.Scale(type="log", nice=False)}
    step = np.ceil((high - low) / most_ticks)
    ticks = [float(f"1e{power:.0f}") for power in np.arange(high, low - 0.5, -step)]
    return {
        "scale": alt.Scale(type="log", nice=False),
        "axis": alt.Axis(values=ticks, tickCount=len(ticks), labelExpr=_POWER_OF_TEN),
    }


def histogram(values: ArrayLike, most_bins: int = 30) -> pd.DataFrame:
    """Columns low, high and count. Whole numbers get bins of equally many whole numbers."""
    numbers = np.asarray(values, float)
    numbers = numbers[np.isfinite(numbers)]
    low, high = (numbers.min(), numbers.max()) if len(numbers) else (0.0, 0.0)
    size = max(abs(low), abs(high))
    if (numbers == numbers.round()).all() and size < 1e12:
        width = np.ceil((high - low + 1) / most_bins)
        bins = np.arange(low - 0.5, high + width, width)
    elif high - low > 1e-9 * size:
        bins = np.linspace(low, high, most_bins + 1)
    else:  # equal but for rounding
        bins = np.array([low - size / 100, high + size / 100])
    counts, edges = np.histogram(numbers, bins)
    return pd.DataFrame({"low": edges[:-1], "high": edges[1:], "count": counts})


def columns(bins: pd.DataFrame, x_title: str, y_title: str, color: str) -> Chart:
    """The bars of a histogram."""
    return (
        table(bins)
        .mark_bar(color=color, binSpacing=1 if len(bins) < 70 else 0, orient="vertical")
        .encode(
            x=alt.X("low:Q", title=x_title, scale=alt.Scale(zero=False, nice=False, padding=8)),
            x2="high:Q",
            y=alt.Y("count:Q", title=y_title, axis=alt.Axis(tickMinStep=1)),
            y2=alt.Y2Datum(0),
            tooltip=tips(low="From", high="To", count=y_title),
        )
    )


def column(frame: pd.DataFrame, name: Hashable, role: str) -> "pd.Series[Any]":
    """A column that the user named, or a level of the index."""
    check_choice(role, name, [*frame.columns, *filter(None, frame.index.names)])
    if name in frame.columns:
        return frame[name]
    return frame.index.get_level_values(name).to_series(index=frame.index)  # type: ignore[arg-type]


def expect(result: object, kinds: type | tuple[type, ...], source: str) -> None:
    """Refuse the wrong kind of result, saying where the right kind comes from."""
    if not isinstance(result, kinds):
        raise TypeError(f"This chart draws {source}; got {type(result).__name__}.")


def largest(values: "pd.Series[Any]", most: int) -> tuple["pd.Series[str]", Sequence[str]]:
    """Labels as text with the rarest merged, and the levels in the palette's order."""
    levels = texts(palette.category_marks(values))
    labels = pd.Series(texts(values), values.index, dtype=object)
    if len(levels) > most:
        levels = [*levels[: most - 1], f"({len(levels) - most + 1:,} others)"]
        labels = labels.where(labels.isin(levels) | values.isna(), levels[-1])
    return labels, list(dict.fromkeys([*levels, *labels[values.isna()]]))
