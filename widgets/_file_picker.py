"""From an uploaded file to two-mode data, by choosing columns."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import ipywidgets

import bilink
from bilink.widgets._controls import (
    Prose,
    button,
    call_text,
    menu,
    named,
    offer,
    reveal,
    toolbar,
    value_of,
)
from bilink.widgets._panel import Panel
from bilink.widgets._transfer import Upload

MOST_TYPES = 100
_NONE = [("(none)", None)]
_ALL_ARE_LINKS = "(every value is a link)"
_SHAPES = [("a row for each link", "table"), ("a matrix", "matrix"), ("a matrix of codes", "codes")]
_COLUMNS = {
    "agent": "Agent (who)",
    "event": "Event (what)",
    "type": "Type of link",
    "agent_attributes": "Agents' group",
}


class FilePicker(Panel):
    """Calls `on_data(data, code)` with what it read, and the Python that reads it."""

    def __init__(self, on_data: Callable[[bilink.Bipartite, str], None]) -> None:
        super().__init__(shape=menu("The file holds", _SHAPES), type=menu(_COLUMNS["type"], _NONE))
        self._on_data = on_data
        self._path: Path | None = None
        self._columns = {role: menu(label, _NONE) for role, label in _COLUMNS.items()}
        self._columns["type"] = self.controls["type"]
        self._absent = ipywidgets.SelectMultiple(description="Types that mean no link", rows=3)
        self._note = Prose(style="bilink-note")
        self._form = toolbar(
            self.controls["shape"],
            *self._columns.values(),
            self._absent,
            button("Load", self._load),
        )
        self._start([Upload(self._receive), self._note, self._form], [])

    def _receive(self, path: Path) -> None:
        with self._together():
            self._path = path

    def _settings(self) -> dict[str, Any]:
        reveal(self._form, self._path is not None)
        for picker in self._columns.values():
            reveal(picker, self.controls["shape"].value == "table")
        return super()._settings() | {"path": self._path}

    def _compute(self, settings: Any) -> Callable[[], None]:
        path, shape, typed = settings.path, settings.shape, settings.type
        if path is None or shape != "table":
            hint = "Agents are the rows and events the columns, with their labels first."
            hint = hint if path else "Choose a CSV, TSV, Excel or Parquet file."
            zero = [_ALL_ARE_LINKS, 0] if shape == "codes" else []
            return lambda: self._offer(hint, [], zero)
        frame = self._stage("table", path, lambda: bilink.read_table(path))
        values = frame[typed].dropna().unique().tolist() if typed in frame else []
        values = [_ALL_ARE_LINKS, *values] if 0 < len(values) <= MOST_TYPES else []
        first = "; ".join(
            f"{name} = {frame[name].iloc[0]}" for name in frame.columns[:8] if len(frame)
        )
        return lambda: self._offer(f"{len(frame):,} rows. The first: {first}", list(frame), values)

    def _offer(self, note: str, columns: list[Any], types: list[Any]) -> None:
        self._note.show(note)
        for picker in self._columns.values():
            kept = value_of(picker) if value_of(picker) in columns else None
            if columns:
                offer(picker, [*_NONE, *named(columns)], kept)
        if list(self._absent.options) != named(types):
            self._absent.options = named(types)
        reveal(self._absent, bool(types))

    def _load(self) -> None:
        shape, path = self.controls["shape"].value, Path(str(self._path))
        options = {role: value_of(picker) for role, picker in self._columns.items()}
        options = {role: name for role, name in options.items() if name is not None}
        if shape != "table":
            options = {"kind": "typed"} if shape == "codes" else {}
        elif "agent_attributes" in options:
            options["agent_attributes"] = [options["agent_attributes"]]
        if self._absent.value:
            options["absent"] = [value for value in self._absent.value if value != _ALL_ARE_LINKS]

        def job() -> Callable[[], None]:
            if shape == "table" and not {"agent", "event"} <= options.keys():
                raise ValueError("Choose the columns that name the agent and the event.")
            reader: Any = bilink.read if shape == "table" else bilink.read_matrix
            data = reader(path, **options)
            code = call_text(f"data = bilink.{reader.__name__}", [repr(path.name)], options)
            return lambda: self._on_data(data, code)

        self._worker.submit(job)
