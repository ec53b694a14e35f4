"""The small parts from which the composed widgets are built."""

import re
import secrets
from collections.abc import Callable, Iterable
from html import escape
from typing import Any

import anywidget
import ipywidgets
import traitlets
import vl_convert
from pandas.api.types import is_hashable

import bilink
from bilink._checks import address_space_fault, check_choice, check_seed
from bilink._options import Option
from bilink.widgets._words import as_text
from bilink.widgets.charts._parts import Chart
from bilink.widgets.charts.theme import on_page
from bilink.widgets.views._picture import WIDTH, text, wrapped
from bilink.widgets.views._view import front_end

_DESCRIBED_MARK = re.compile(r'(<(path|line) aria-label="([^"]*)"[^>]*)/>')


class Status(anywidget.AnyWidget):
    """A panel's progress and errors. It also brings the style sheet and watches the kernel."""

    _esm = front_end("status.js")
    _css = front_end("panels.css")

    busy = traitlets.Bool().tag(sync=True)
    progress = traitlets.Dict().tag(sync=True)
    error = traitlets.Unicode().tag(sync=True)
    _token = traitlets.Unicode().tag(sync=True)

    def __init__(self, token: str, **actions: Callable[[], None]) -> None:
        super().__init__(_token=token)
        self.on_msg(lambda _, asked, __: actions.get(asked["action"], lambda: self.send(asked))())


class Figure(ipywidgets.HTML):  # type: ignore[misc]
    """A chart as inline SVG, which any front end can show and which swaps without a flicker."""

    svg, width, height = "", 0, 0

    def __init__(self) -> None:
        super().__init__(_dom_classes=["bilink-figure"])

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

    def __init__(self, *paragraphs: str, style: str = "prose") -> None:
        super().__init__(_dom_classes=[f"bilink-{style}"])
        self.show(*paragraphs)

    def show(self, *paragraphs: str) -> None:
        self.text = "\n".join(filter(None, paragraphs))
        self.value = "".join(f"<p>{escape(part)}</p>" for part in paragraphs if part)

    @property
    def height(self) -> int:
        return 17 * len(self._lines()) + 10 * bool(self.text)

    @property
    def svg(self) -> str:
        return "".join(text(12, 14 + 17 * place, line) for place, line in enumerate(self._lines()))

    def _lines(self) -> list[str]:
        return [line for part in self.text.splitlines() for line in wrapped(part, WIDTH - 24)]


class _Held:
    """Stands for None, at which ipywidgets blanks a menu, and for arrays, which it cannot match."""

    def __init__(self, value: Any) -> None:
        self.value = value


class Menu(ipywidgets.Dropdown):  # type: ignore[misc]
    """A dropdown of values, or of a dict of them by text. An `open` one takes any other too."""

    label: str

    def __init__(self, label: str, entries: Iterable[Any] = (), *, open: bool = False) -> None:
        super().__init__(description=label)
        self._open = open
        self.offer(entries)

    def offer(self, entries: Iterable[Any], *, keep: bool = False) -> None:
        """Replace the entries and choose the first, or with `keep` the same as before."""
        named = entries if isinstance(entries, dict) else {_worded(v): v for v in entries}
        before, self._entries = self.label, named
        held = (v if v is not None and is_hashable(v) else _Held(v) for v in named.values())
        self.options = tuple(zip(named, held, strict=True))
        if named:
            self.label = before if keep and before in named else next(iter(named))

    def choose(self, value: Any, name: str = "") -> None:
        offered = list(self._entries.values())
        if not self._open:
            check_choice(name, value, offered)
        plain = is_hashable(value)
        same = [at for at, v in enumerate(offered) if plain and is_hashable(v) and v == value]
        if not same:
            self.offer(self._entries | {_worded(value): value}, keep=True)
        self.label = [*self._entries][same[0]] if same else _worded(value)


def _worded(value: Any) -> str:
    return "(not set)" if value is None else as_text(value) if is_hashable(value) else "(as given)"


def value_of(control: Any) -> Any:
    return control.value.value if isinstance(control.value, _Held) else control.value


def label_of(option: Option) -> str:
    return option.label or option.name.replace("_", " ").capitalize()


def reveal(widget: Any, shown: bool) -> None:
    widget.layout.display = None if shown else "none"


def box(style: str, *children: Any) -> Any:
    """A "toolbar", "row", "column" or "result", which the style sheet lays out."""
    return ipywidgets.Box(children, _dom_classes=[f"bilink-{name}" for name in style.split()])


def checkbox(label: str) -> Any:
    return ipywidgets.Checkbox(description=label, indent=False)


def button(label: str, action: Callable[[], None]) -> Any:
    control = ipywidgets.Button(description=label, tooltip=label)
    control.on_click(lambda _: action())
    return control


def threshold_controls() -> dict[str, Any]:
    """Controls for `alpha` and `correction`; the core says what is wrong with a bad alpha."""
    names = {
        key if key == "none" else name.removesuffix(" correction"): key
        for key, name in bilink.CORRECTIONS.items()
    }
    alpha = ipywidgets.FloatText(0.01, description="Alpha", step=None)
    return {"alpha": alpha, "correction": Menu("Correction", names)}


def seed_for_control(seed: int | None) -> int:
    """A control shows its seed, so fresh randomness is a seed drawn afresh."""
    check_seed(seed)
    return secrets.randbelow(10**6) if seed is None else seed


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
