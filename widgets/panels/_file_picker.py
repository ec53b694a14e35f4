"""From an uploaded file to two-mode data, by choosing columns."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import ipywidgets

import bilink
from bilink.data.cells import MAX_TYPES
from bilink.widgets.panels._controls import (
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
from bilink.widgets.panels._panel import Panel
from bilink.widgets.panels._transfer import Upload

_NONE = [("(none)", None)]
_ALL_ARE_LINKS = "(every value is a link)"
_SHAPES = [
    ("a row for each link", "table"),
    ("a matrix of 0/1 or text", "matrix"),
    ("a matrix of type codes", "typed"),
    ("a matrix of weights", "weighted"),
]
_COLUMNS = {
    "agent": "Agent (who)",
    "event": "Event (what)",
    "type": "Type of link",
    "weight": "Weight",
    "agent_attributes": "Agents' group",
}
_LINK_RULES = [("large for its row and column (RCA)", "rca"), ("above zero", "binary")]


class FilePicker(Panel):
    """Calls `on_data(data, code)` with what it read, and the Python that reads it."""

    def __init__(self, on_data: Callable[[bilink.Bipartite, str], None]) -> None:
        self._columns = {role: menu(label, _NONE) for role, label in _COLUMNS.items()}
        shape = menu("The file holds", _SHAPES)
        super().__init__(shape=shape, type=self._columns["type"], weight=self._columns["weight"])
        self._on_data = on_data
        self._path: Path | None = None
        self._absent = ipywidgets.SelectMultiple(description="Types that mean no link", rows=4)
        self._rule = menu("A link is a weight that is", _LINK_RULES)
        self._note = Prose(style="bilink-note")
        load = button("Load", self._load)
        self._form = toolbar(shape, *self._columns.values(), self._absent, self._rule, load)
        self._start([Upload(self._receive), self._note, self._form], [])

    def _receive(self, path: Path) -> None:
        self._path = path
        self._refresh()

    def _settings(self) -> dict[str, Any]:
        settings = super()._settings()
        long = settings["shape"] == "table"
        reveal(self._form, self._path is not None)
        reveal(
            self._rule, settings["weight"] is not None if long else settings["shape"] == "weighted"
        )
        for picker in self._columns.values():
            reveal(picker, long)
        return settings | {"path": self._path}

    def _compute(self, settings: Any) -> Callable[[], None]:
        if settings.path is None:
            return lambda: self._offer("Choose a CSV, TSV, Excel or Parquet file.", [], [])
        if settings.shape != "table":
            hint = "Agents are the rows and events the columns, with their labels first."
            return lambda: self._offer(hint, [], [0] * (settings.shape == "typed"))
        frame = self._stage("table", settings.path, lambda: bilink.read_table(settings.path))
        types = frame[settings.type].dropna().unique().tolist() if settings.type in frame else []
        cells = (f"{name} = {value}" for name, (value,) in frame.iloc[:1, :8].items())
        note = f"{len(frame):,} rows. The first: {'; '.join(cells)}" if len(frame) else "No rows."
        return lambda: self._offer(note, list(frame), types if len(types) <= MAX_TYPES else [])

    def _offer(self, note: str, columns: list[Any], types: list[Any]) -> None:
        self._note.show(note)
        for picker in self._columns.values() if columns else ():
            kept = value_of(picker) if value_of(picker) in columns else None
            offer(picker, [*_NONE, *named(columns)], kept)
        entries = named([_ALL_ARE_LINKS, *types] if types else [])
        if list(self._absent.options) != entries:
            self._absent.index = ()  # first, or the browser looks for an entry that has gone
            self._absent.options = entries
        reveal(self._absent, bool(types))

    def _load(self) -> None:
        shape, rule, path = self.controls["shape"].value, self._rule.value, Path(str(self._path))
        options = {role: value_of(picker) for role, picker in self._columns.items()}
        options = {role: name for role, name in options.items() if name is not None}
        if shape != "table":
            options = {} if shape == "matrix" else {"kind": shape}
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
            if data.kind == "weighted":
                data, code = getattr(data, rule)(), f"{code}.{rule}()"
            return lambda: self._on_data(data, code)

        self._worker.submit(job)
