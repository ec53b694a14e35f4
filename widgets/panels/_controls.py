"""The small parts from which the composed widgets are built."""

import re
import textwrap
from collections.abc import Callable, Iterable
from html import escape
from typing import Any

import anywidget
import ipywidgets
import traitlets
import vl_convert

import bilink
from bilink._checks import address_space_fault
from bilink.widgets.charts._parts import Chart
from bilink.widgets.charts.theme import on_page
from bilink.widgets.views._picture import WIDTH, text
from bilink.widgets.views._view import front_end

_NOTHING = object()  # ipywidgets blanks a menu whose chosen value is None
_DESCRIBED_MARK = re.compile(r'(<(path|line) aria-label="([^"]*)"[^>]*)/>')


class Status(anywidget.AnyWidget):
    """A panel's progress and errors. It also brings the style sheet and names the sliders."""

    _esm = front_end("status.js")
    _css = front_end("panels.css")

    busy = traitlets.Bool().tag(sync=True)
    progress = traitlets.Dict().tag(sync=True)
    error = traitlets.Unicode().tag(sync=True)

    def __init__(self, retry: Callable[[], None], stop: Callable[[], None]) -> None:
        super().__init__()
        self.on_msg(lambda _, message, __: {"retry": retry, "stop": stop}[message["action"]]())


class Figure(ipywidgets.HTML):  # type: ignore[misc]
    """A chart as inline SVG, which any front end can show and which swaps without a flicker."""

    svg, width, height = "", 0, 0

    def __init__(self) -> None:
        super().__init__()
        self.add_class("bilink-figure")

    def show(self, svg: str) -> None:
        """Show what `draw` gave, or nothing."""
        size = re.search(r'width="(\d+)" height="(\d+)"', svg)
        self.width, self.height = map(int, size.groups()) if size else (0, 0)
        self.svg, self.value = svg, _DESCRIBED_MARK.sub(r"\1><title>\3</title></\2>", svg)
        reveal(self, bool(svg))


def draw(chart: Chart) -> str:
    """A chart as SVG text in the colours of the page."""
    if fault := address_space_fault():
        return f'<svg width="{WIDTH}" height="20">{text(12, 14, fault)}</svg>'
    return vl_convert.vegalite_to_svg(on_page(chart.to_dict(validate=False)))


class Prose(ipywidgets.HTML):  # type: ignore[misc]
    """Paragraphs in which markup stays text."""

    width = WIDTH

    def __init__(self, *paragraphs: str, style: str = "bilink-prose") -> None:
        super().__init__()
        self.add_class(style)
        self.show(*paragraphs)

    def show(self, *paragraphs: str) -> None:
        self.text = "\n".join(paragraphs)
        self.value = "".join(f"<p>{escape(paragraph)}</p>" for paragraph in paragraphs)

    @property
    def height(self) -> int:
        return 17 * len(self._lines()) + 14

    @property
    def svg(self) -> str:
        return "".join(text(12, 14 + 17 * place, line) for place, line in enumerate(self._lines()))

    def _lines(self) -> list[str]:
        return [line for part in self.text.splitlines() for line in textwrap.wrap(part, 128)]


def reveal(widget: Any, shown: bool) -> None:
    widget.layout.display = None if shown else "none"


def box(style: str, *children: Any) -> Any:
    """A box that the style sheet lays out."""
    return ipywidgets.Box(children, _dom_classes=style.split())


def toolbar(*controls: Any) -> Any:
    return box("bilink-toolbar", *controls)


def row(*children: Any) -> Any:
    """Parts side by side, which wrap on a narrow page."""
    return box("bilink-row", *children)


def menu(label: str, options: Iterable[tuple[str, Any]], value: Any = None) -> Any:
    """A dropdown of (text, value) that starts at `value`, or at its first entry."""
    control = ipywidgets.Dropdown(description=label)
    offer(control, options, value)
    return control


def offer(control: Any, options: Iterable[tuple[str, Any]], value: Any = None) -> None:
    """Give a selection control its (text, value) entries, and choose `value` or the first."""
    entries = tuple((words, _NOTHING if choice is None else choice) for words, choice in options)
    if entries != tuple(control.options):
        control.options = entries
    if entries:
        control.index = 0 if value is None else choices(control).index(value)


def choices(control: Any) -> list[Any]:
    return [None if choice is _NOTHING else choice for _, choice in control.options]


def value_of(control: Any) -> Any:
    return None if control.value is _NOTHING else control.value


def named(values: Iterable[Any]) -> list[tuple[str, Any]]:
    return [(str(value), value) for value in values]


def button(label: str, action: Callable[[], None]) -> Any:
    control = ipywidgets.Button(description=label, tooltip=label)
    control.on_click(lambda _: action())
    return control


def threshold_controls() -> dict[str, Any]:
    """Controls for `alpha` and `correction`; the core says what is wrong with a bad alpha."""
    names = [
        (key if key == "none" else name.removesuffix(" correction"), key)
        for key, name in bilink.CORRECTIONS.items()
    ]
    return {
        "alpha": ipywidgets.FloatText(description="Alpha", step=None),
        "correction": menu("Correction", names),
    }


def player(slider: Any, trait: str, last: int, milliseconds: int) -> Any:
    """Buttons that step a slider along."""
    play = ipywidgets.Play(getattr(slider, trait), max=last, interval=milliseconds)
    play.show_repeat = False

    def rewind(change: Any) -> None:
        if change["new"] and play.value == last:
            play.value = 0

    play.observe(rewind, "playing")
    traitlets.link((slider, trait), (play, "value"))
    return play


def call_text(start: str, arguments: list[str], options: dict[str, Any]) -> str:
    """A call as Python source, on one line if it fits."""
    parts = [*arguments, *(f"{name}={value!r}" for name, value in options.items())]
    line = f"{start}({', '.join(parts)})"
    return line if len(line) <= 88 else f"{start}(\n" + "".join(f"    {p},\n" for p in parts) + ")"
