"""What the composed widgets share: settings, background work, and a static picture."""

import base64
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from types import SimpleNamespace
from typing import Any, ClassVar, TypeVar

import ipywidgets
import traitlets
from PIL import Image

from bilink._checks import check_choice
from bilink.widgets.panels._controls import Figure, Prose, Status, box, choices, value_of
from bilink.widgets.panels._worker import Worker
from bilink.widgets.views._picture import WIDTH, Picture
from bilink.widgets.views._view import View

Value = TypeVar("Value")
Rows = Sequence[Sequence[View | Figure | Prose]]


class Setting:
    """A widget's attribute that reads and sets the control of the same name."""

    def __set_name__(self, owner: type, name: str) -> None:
        self._name = name

    def __get__(self, panel: "Panel | None", owner: type | None = None) -> Any:
        return self if panel is None else value_of(panel.controls[self._name])

    def __set__(self, panel: "Panel", value: Any) -> None:
        control = panel.controls[self._name]
        if hasattr(control, "options"):
            check_choice(self._name, value, choices(control))
            control.index = choices(control).index(value)
            return
        if hasattr(control, "max"):  # a control would clip the value, and say nothing
            ends = value if isinstance(value, tuple | list) else [value]
            if not all(control.min <= end <= control.max for end in ends):
                raise ValueError(
                    f"{self._name} must be from {control.min:g} to {control.max:g}; got {value!r}."
                )
        if isinstance(control, ipywidgets.FloatRangeSlider) and not isinstance(value, tuple | list):
            value = value, value
        try:
            control.value = value
        except traitlets.TraitError as error:
            raise TypeError(f"{self._name} cannot be {value!r}. {error}") from None


class Panel(ipywidgets.VBox):  # type: ignore[misc]
    """Controls above a result, which is computed afresh in the background when they change.

    `revision` counts the results shown, so observe it to follow them.
    """

    revision = traitlets.Int()
    _REUSING: ClassVar[tuple[str, ...]] = ()
    """Settings whose change can use the work under way, which is therefore not given up."""

    def __init__(self, **controls: Any) -> None:
        super().__init__()
        self.add_class("bilink-panel")
        self.controls: dict[str, Any] = controls
        self._status = Status(self._refresh, lambda: self._worker.stop())
        self._worker: Worker = Worker(self._status)
        self._stages: dict[str, tuple[Any, Any]] = {}
        self._held = True
        self._showing = threading.RLock()  # keeps clicks away from a result that is half on show

    @property
    def error(self) -> str:
        """The message on show once the work is done; empty if there is none."""
        try:
            self._worker.wait()
        except Exception:
            return str(self._status.error)
        return ""

    def picture(self) -> Picture:
        """The result as a static picture."""
        return _compose([[Prose(self.error)]] if self.error else self._pictured())

    def close(self) -> None:
        """Stop any work, and remove the widget and all its parts."""
        if hasattr(self, "_worker") and self.comm is not None:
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

    def _start(self, above: Sequence[Any], result: Sequence[Any]) -> None:
        """Lay the widget out, and compute the first result at once."""
        self.children = [*above, self._status, box("bilink-result", *result)]
        for name, control in self.controls.items():
            control.observe(partial(self._refresh, abandon=name not in self._REUSING), "value")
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

    def _repr_mimebundle_(self, **kwargs: Any) -> Any:
        data = super()._repr_mimebundle_(**kwargs)
        data["image/png"] = base64.b64encode(self.picture().png).decode("ascii")
        return data, {"image/png": {"width": WIDTH}}

    def __repr__(self) -> str:
        names = [name for name, kind in vars(type(self)).items() if isinstance(kind, Setting)]
        settings = (f"{name}={getattr(self, name)!r}" for name in names)
        return f"{type(self).__name__}({', '.join(settings)})"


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
                size = round(part.width * shrink * scale), round(part.height * shrink * scale)
                pixels = part._image(scale).resize(size, Image.Resampling.LANCZOS)
                image.paste(pixels, (round(left * scale), round(top * scale)))
        return image

    marks = placed(Figure | Prose, lambda part: part.svg)
    return Picture(height, marks, raster, lambda: placed(Picture, lambda view: view.svg))
