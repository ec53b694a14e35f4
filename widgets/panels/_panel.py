"""What the composed widgets share: settings, background work, and a static picture."""

import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import partial
from types import SimpleNamespace
from typing import Any, ClassVar, TypeVar

import ipywidgets
import traitlets
from PIL import Image

from bilink._options import Use
from bilink.widgets._words import as_text
from bilink.widgets.panels._controls import Figure, Menu, Prose, Status, box, value_of
from bilink.widgets.panels._worker import Worker
from bilink.widgets.views._kept import Kept
from bilink.widgets.views._picture import WIDTH, Picture
from bilink.widgets.views._view import View

Value = TypeVar("Value")
Rows = Sequence[Sequence[View | Figure | Prose]]


class Result:
    """A widget's attribute that waits for the work under way, and gives a part of its result."""

    def __init__(self, name: str = "") -> None:
        self._name = name

    def __set_name__(self, owner: type, name: str) -> None:
        self._name = name

    def __get__(self, panel: "Panel | None", owner: type | None = None) -> Any:
        if panel is None:
            return self
        panel._worker.wait()
        return panel._results.get(self._name)


class Setting(Result):
    """A widget's attribute that reads and sets the control of the same name."""

    def __get__(self, panel: "Panel | None", owner: type | None = None) -> Any:
        return self if panel is None else value_of(panel.controls[self._name])

    def __set__(self, panel: "Panel", value: Any) -> None:
        _set_control(panel.controls[self._name], self._name, value)


def _set_control(control: Any, name: str, value: Any) -> None:
    if isinstance(control, Menu):
        return control.choose(value, name)
    ends = value if isinstance(value, tuple | list) else [value]
    if hasattr(control, "max") and not all(control.min <= end <= control.max for end in ends):
        # The control would clip the value, and say nothing.
        raise ValueError(f"{name} must be from {control.min:g} to {control.max:g}; got {value!r}.")
    try:
        ranged = isinstance(control, ipywidgets.FloatRangeSlider)
        control.value = (ends[0], ends[-1]) if ranged else value
    except traitlets.TraitError as error:
        raise TypeError(f"{name} cannot be {value!r}. {error}") from None


class Panel(Kept, ipywidgets.VBox):  # type: ignore[misc]
    """Controls above a result, which is computed afresh in the background when they change.

    `revision` counts the results shown, so observe it to follow them.
    """

    revision = traitlets.Int()
    _REUSING: ClassVar[tuple[str, ...]] = ("alpha", "correction")
    """Settings whose change can use the work under way, which is therefore not given up."""

    def __init__(self, **controls: Any) -> None:
        super().__init__(_dom_classes=["bilink-panel"])
        self.controls: dict[str, Any] = controls
        self._status = Status(self.model_id, retry=self._refresh, stop=lambda: self._worker.stop())
        self._worker: Worker = Worker(self._status, self._spell)
        self._stages: dict[str, tuple[Any, Any]] = {}
        self._results: dict[str, Any] = {}
        self._held = True
        self._showing = threading.RLock()  # keeps clicks away from a result that is half on show

    @property
    def error(self) -> str:
        """The message on show once the work is done; empty if there is none."""
        with suppress(Exception):
            self._worker.wait()
        return str(self._status.error)

    def picture(self) -> Picture:
        """The settings and their result as a static picture.

        Returns
        -------
        Picture
        """
        error, *_ = [part.error for part in (self, *_descendants(self)) if isinstance(part, Panel)]
        controls = [
            c for c in self.controls.values() if not c.layout.display and c.value is not False
        ]
        chosen = (f"{c.description}: {_worded(getattr(c, 'label', c.value))}" for c in controls)
        with self._showing:
            rows = [[Prose(error)]] if error else self._pictured()
            return _compose([[Prose(" \u00b7 ".join(chosen))], *rows])

    def close(self) -> None:
        """Stop any work, and remove the widget and all its parts."""
        if hasattr(self, "_worker") and self.comm is not None:
            self._loop = None
            self._worker.stop()
            for child in _descendants(self):
                child.close()
        super().close()

    def _settings(self) -> dict[str, Any]:
        return {name: value_of(control) for name, control in self.controls.items()}

    def _compute(self, settings: Any) -> Callable[[], None]:
        """Do the slow work for a namespace of `_settings`; return what puts the result on show."""
        raise NotImplementedError

    def _pictured(self) -> Rows:
        raise NotImplementedError

    def _spell(self, use: Use) -> str:
        """An option that a refusal names, as the control that sets it."""
        control = self.controls.get(use.name)
        label = f"\u201c{control.description if control else use.name.replace('_', ' ')}\u201d"
        if use.value is ...:
            return label
        values = use.value if isinstance(use.value, list | tuple) else [use.value]
        return f"{label} set to {', '.join(map(_worded, values)) or '(none)'}"

    def _start(self, above: Sequence[Any], result: Sequence[Any]) -> None:
        """Lay the widget out, and compute the first result at once."""
        self.children = [*above, self._status, box("result", *result)]
        for name, control in self.controls.items():
            control.observe(partial(self._refresh, abandon=name not in self._REUSING), "value")
        for part in _descendants(self):
            if isinstance(part, View | Status):
                part.observe(self._keep_picture)
        self._held = False
        self._worker.run(partial(self._job, self._settings()))

    def _refresh(self, _: object = None, *, abandon: bool = True) -> None:
        if not self._held:
            self._worker.submit(partial(self._job, self._settings()), abandon=abandon)

    @contextmanager
    def _together(self) -> Iterator[None]:
        """Change several controls for one result."""
        held, self._held = self._held, True
        try:
            yield
        finally:
            self._held = held
            self._refresh()

    def _job(self, settings: dict[str, Any]) -> Callable[[], None]:
        show = self._compute(SimpleNamespace(**settings))

        def publish() -> None:
            with self._showing:
                show()
            self.revision += 1

        return publish

    def _stage(self, name: str, key: object, compute: Callable[[], Value]) -> Value:
        """A step of the work, done again only when `key` changes."""
        if name not in self._stages or self._stages[name][0] != key:
            self._stages.pop(name, None)  # frees its memory first
            self._stages[name] = key, compute()
        return self._stages[name][1]  # type: ignore[no-any-return]

    def _show_picture(self, update: bool = True) -> None:
        working = any(isinstance(part, Status) and part.busy for part in _descendants(self))
        if not (update and working):  # the end of the work asks again
            super()._show_picture(update)

    def _display_(self) -> Picture:
        """marimo runs no ipywidgets, and asks for this first."""
        return self.picture()

    def __repr__(self) -> str:
        names = [name for name, kind in vars(type(self)).items() if isinstance(kind, Setting)]
        names = [name for name in names if not self.controls[name].layout.display]
        settings = (f"{name}={getattr(self, name)!r}" for name in names)
        return f"{type(self).__name__}({', '.join(settings)})"


class Aside(Panel):
    """A part of a panel that has work of its own, for which the rest need not wait."""

    def __init__(self, compute: Callable[..., Callable[[], None]], *parts: Any) -> None:
        super().__init__()
        self._asked: tuple[Any, ...] = ()
        self._compute = lambda settings: compute(*settings.asked)  # type: ignore[method-assign]
        self._start([], parts)

    def ask(self, *asked: Any) -> None:
        if asked != self._asked:
            self._asked = asked
            self._refresh()

    def _settings(self) -> dict[str, Any]:
        return {"asked": self._asked}


def _worded(value: Any) -> str:
    if isinstance(value, tuple):  # the ends of a range
        return " to ".join(map(as_text, value))
    return ("no", "yes")[value] if isinstance(value, bool) else as_text(value)


def _descendants(widget: Any) -> Iterator[Any]:
    for child in getattr(widget, "children", ()):
        yield from _descendants(child)
        yield child


def _compose(rows: Rows) -> Picture:
    """Views and charts in rows, each row shrunk to fit the width."""
    places: list[tuple[Picture | Figure | Prose, float, float, float]] = []
    top = 0.0
    for row in rows:
        parts = [part.picture() if isinstance(part, View) else part for part in row]
        parts = [part for part in parts if part.width]
        shrink, left = WIDTH / max(WIDTH, sum(part.width for part in parts)), 0.0
        for part in parts:
            places.append((part, left, top, shrink))
            left += shrink * part.width
        top += shrink * max((part.height for part in parts), default=0)
    height = 2 * round(top / 2 + 1)

    def placed(kind: Any, content: Callable[[Any], str]) -> str:
        return "".join(
            f'<g transform="translate({left} {top}) scale({shrink})">{content(part)}</g>'
            for part, left, top, shrink in places
            if isinstance(part, kind)
        )

    def raster(scale: float) -> Image.Image:
        image = Image.new("RGB", (round(WIDTH * scale), round(height * scale)), "white")
        for part, left, top, shrink in places:
            if isinstance(part, Picture):
                image.paste(part._raster(scale * shrink), (round(left * scale), round(top * scale)))
        return image

    marks = placed(object, lambda part: part._marks if isinstance(part, Picture) else part.svg)
    return Picture(height, marks, raster, lambda: placed(Picture, lambda view: view._vector()))
