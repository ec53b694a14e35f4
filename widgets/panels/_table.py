"""A sortable table that sends the browser one page at a time."""

import threading
from collections.abc import Mapping
from typing import Any

import anywidget
import pandas as pd
import traitlets

from bilink._words import number
from bilink.widgets._words import as_text
from bilink.widgets.views._view import front_end

PAGE_ROWS = 8


class Table(anywidget.AnyWidget):
    """Shows a frame's rows as `formats` writes them, and passes a clicked one to `on_pick`."""

    _esm = front_end("table.js")

    page = traitlets.Dict().tag(sync=True)

    def __init__(
        self, on_pick: Any = None, sort: str = "", formats: Mapping[str, Any] | None = None
    ) -> None:
        super().__init__()
        self._formats, self._on_pick = formats or {}, on_pick
        self._lock = threading.RLock()  # clicks and new results come on different threads
        self._sort, self._ascending, self._revision = sort, True, 0
        self._marked: int | None = None
        self.show(pd.DataFrame(), "")
        self.on_msg(self._receive)

    def show(self, frame: pd.DataFrame, what: str) -> None:
        """Replace the rows, whose index holds their ids; `what` ends the caption."""
        with self._lock:
            self._frame, self._what, self._marked = frame, what, None
            self._revision += 1
            self._order()

    @property
    def ids(self) -> "pd.Index[int]":
        """The rows in the order shown."""
        return self._rows.index

    def mark(self, row: int | None) -> None:
        """Pick out a row, and turn to its page."""
        with self._lock:
            self._marked = row
            if row in self._rows.index:
                self._start = int((self.ids == row).argmax()) // PAGE_ROWS * PAGE_ROWS
            self._publish()

    def _order(self) -> None:
        self._rows, self._start = self._frame, 0
        if self._sort in self._frame:
            numeric = self._frame[self._sort].dtype.kind in "iufM"
            key = None if numeric else lambda labels: labels.astype(str).str.casefold()
            self._rows = self._frame.sort_values(
                self._sort, ascending=self._ascending, kind="stable", key=key
            )
        self._publish()

    def _publish(self) -> None:
        shown, total = self._rows.iloc[self._start : self._start + PAGE_ROWS], len(self._rows)
        texts = [map(self._formats.get(name, _cell), shown[name]) for name in shown.columns]
        stop = self._start + len(shown)
        self.page = {
            "revision": self._revision,
            "columns": list(shown),
            "numeric": [dtype.kind in "iuf" for dtype in shown.dtypes],
            "rows": list(zip(shown.index.tolist(), *texts, strict=True)),
            "marked": self._marked,
            "sort": self._sort,
            "ascending": self._ascending,
            "first": self._start == 0,
            "last": stop == total,
            "caption": (f"{self._start + 1:,}\u2013{stop:,} of {total:,} " if total else "No ")
            + self._what,
        }

    def _receive(self, _: object, message: dict[str, Any], __: object) -> None:
        with self._lock:
            if "sort" in message:
                self._ascending = message["sort"] != self._sort or not self._ascending
                self._sort = message["sort"]
                self._order()
            elif "turn" in message:
                start = self._start + PAGE_ROWS * message["turn"]
                self._start = start if 0 <= start < len(self._rows) else self._start
                self._publish()
        if self._on_pick and message.get("revision") == self._revision:
            self._on_pick(message["pick"])


def _cell(value: Any) -> str:
    return number(value) if isinstance(value, float) else as_text(value)
