"""A form that fills in a `Source` for an uploaded file, and loads it."""

import shutil
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from hashlib import file_digest
from pathlib import Path
from typing import Any

import ipywidgets

import bilink
from bilink._options import Option, Use
from bilink.data.settings import Column
from bilink.io.source import FORMAT, LAYOUTS, READING_OPTIONS, Source
from bilink.io.writing import replacing
from bilink.widgets.panels._code import call_text
from bilink.widgets.panels._controls import (
    Menu,
    Prose,
    box,
    button,
    checkbox,
    label_of,
    reveal,
    value_of,
)
from bilink.widgets.panels._panel import Panel
from bilink.widgets.panels._table import Table
from bilink.widgets.panels._transfer import Upload

KEPT_FILES = Path("bilink-uploads")
MOST_COLUMNS = 300
_HOLDS = {"a row for each link": "table", "a matrix": "matrix", "trades or volumes": "trades"}
_RULES = {"large for its row and column (RCA)": "rca", "above zero": "binary"}


class FileForm(Panel):
    """Calls `on_data` with what it has loaded, and with None when that no longer stands."""

    def __init__(self, on_data: Callable[[bilink.Bipartite | None], None]) -> None:
        controls = {name: _control(option) for name, option in READING_OPTIONS.items()}
        controls["matrix"] = holds = Menu("The file holds", _HOLDS)
        controls["rca"] = Menu("A link is a weight that is", _RULES)
        super().__init__(file=Upload("Data file"), **controls)
        self._on_data, self._loading, self._weighted = on_data, False, False
        self._more, self._note, self._rows = checkbox("More options"), Prose(style="note"), Table()
        self._offered: Any = None
        self._more.observe(lambda _: self._reveal(), "value")
        for control in self.controls.values():
            control.observe(self._unload, "value")
        ordered = dict.fromkeys([holds, *controls.values()])
        self._fields = box("toolbar", *ordered, self._more, button("Load", self._load))
        self._start([self.controls["file"], self._rows, self._fields], [self._note])

    def code(self) -> str:
        """Python that loads the same data, from copies of the files that outlast the kernel."""
        source, rule = self._results["source"], self._results["rule"]
        spelt = {k: repr(_kept(v) if isinstance(v, Path) else v) for k, v in source.options.items()}
        call = call_text("data = bilink.io.Source", repr(_kept(source.file)), **spelt)
        return f"{call}.load()" + f".{rule}()" * self._weighted

    def _load(self) -> None:
        self._loading = True
        self._refresh()

    def _unload(self, _: object) -> None:
        self._loading = False
        if self._results:
            self._results = {}
            self._on_data(None)

    def _spell(self, use: Use) -> str:
        self._more.value |= use.name in self.controls and bool(
            self.controls[use.name].layout.display
        )
        if use.name == "matrix" and use.value is not ...:
            use = Use("matrix", [*_HOLDS][bool(use.value)])
        return super()._spell(use)

    def _layout(self) -> str:
        """That which the file's name implies, or else the one chosen."""
        file = self.controls["file"].value
        implied = Source(file).layout if file else ""
        return (
            implied
            if implied in LAYOUTS.keys() - _HOLDS.values()
            else self.controls["matrix"].value
        )

    def _reveal(self) -> None:
        layout = self._layout()
        reveal(self._fields, self.controls["file"].value is not None)
        for name, option in READING_OPTIONS.items():
            usual = layout != "matrix" if isinstance(option, Column) else option.kind == "list"
            chosen = _read(self.controls[name]) is not None
            reveal(
                self.controls[name],
                name in LAYOUTS[layout] and (usual or chosen or self._more.value),
            )
        reveal(self.controls["matrix"], layout in _HOLDS.values())
        reveal(self.controls["rca"], self._weighted)

    def _settings(self) -> dict[str, Any]:
        self._reveal()
        layout, file = self._layout(), self.controls["file"].value
        typed = {name: _read(self.controls[name]) for name in LAYOUTS[layout]}
        typed |= {"matrix": layout == "matrix" or None}
        rule = self.controls["rca"].value
        return {"file": file, "layout": layout, "typed": typed, "rule": rule, "load": self._loading}

    def _compute(self, settings: Any) -> Callable[[], None]:
        if settings.file is None:
            reveal(self._rows, False)
            return lambda: self._note.show("Choose a table, a matrix or a network file.")
        options = {name: READING_OPTIONS[name].read(text) for name, text in settings.typed.items()}
        source = Source(settings.file, **options)
        if not settings.load or source.layout != settings.layout:
            written = {name: options[name] for name in FORMAT}
            key, look = (source.file, written), partial(self._preview, source, written)
            return partial(self._stage("preview", key, look), settings.load)
        data = source.load()
        weighted = data.kind == "weighted"
        data = getattr(data, settings.rule)() if weighted else data

        def show() -> None:
            self._results, self._weighted = {"source": source, "rule": settings.rule}, weighted
            self._note.show(repr(data).replace("\n ", ";"))
            self._reveal()
            reveal(self._rows, False)
            self._on_data(data)

        return show

    def _preview(self, source: Source, written: dict[str, Any]) -> Callable[[bool], None]:
        frame = None if source.layout == "network" else Source(source.file, **written).table()

        def show(asked_to_load: bool) -> None:
            self._note.show("Say what the file holds, and press Load.")
            reveal(self._rows, frame is not None)
            if frame is not None and frame is not self._offered:
                self._offered, first = frame, frame.iloc[:, :12].reset_index(drop=True)
                self._rows.show(first.rename(columns=str), "rows")
                with self._together():
                    for name, option in READING_OPTIONS.items():
                        if isinstance(option, Column):
                            _offer_columns(self.controls[name], [*frame.columns[:MOST_COLUMNS]])
            if asked_to_load:
                raise ValueError("Choose the columns first: who acted, and in what or when.")

        return show


def _control(option: Option) -> Any:
    label = label_of(option)
    if isinstance(option, Column):
        many = option.kind == "list"
        control = (
            ipywidgets.SelectMultiple(description=label, rows=4) if many else Menu(label, [None])
        )
    elif option.kind == "file":
        control = Upload(label)
    elif option.kind == "flag":
        control = Menu(label, {"(as usual)": None, "yes": True, "no": False})
    elif option.choices:
        control = Menu(label, {"(as usual)": None} | {str(v): v for v in option.choices})
    else:
        examples = [*map(str, option.examples), *["(none)"] * (option.kind == "list")]
        control = ipywidgets.Combobox(description=label, options=examples, continuous_update=False)
        control.placeholder = f"such as {examples[0]}" if option.examples else ""
    control.tooltip = option.help
    return control


def _read(control: Any) -> Any:
    """What a control says, as a value or as text for the option to read; None if nothing."""
    value = value_of(control)
    if isinstance(value, tuple):
        return [*value] or None
    return None if value == "" else "" if value == "(none)" else value


def _offer_columns(control: Any, columns: list[Any]) -> None:
    if isinstance(control, Menu):
        control.offer([None, *columns], keep=True)
        return
    kept, control.index = [column for column in control.value if column in columns], ()
    control.options = [(str(column), column) for column in columns]
    control.value = kept


def _kept(upload: Path) -> str:
    """A copy beside the notebook, in a folder named for its content: none replaces another."""
    with upload.open("rb") as file:
        copy = KEPT_FILES / file_digest(file, "sha256").hexdigest()[:10] / upload.name
    with suppress(OSError):  # where nothing can be written, the upload itself has to do
        if not copy.exists():
            copy.parent.mkdir(parents=True, exist_ok=True)
            with replacing(copy) as draft:
                shutil.copyfile(upload, draft)
        return copy.as_posix()
    return str(upload)
