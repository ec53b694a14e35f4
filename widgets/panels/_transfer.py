"""Files between the browser and the kernel, which may be on another machine."""

import re
import tempfile
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import anywidget
import traitlets

from bilink.widgets.panels._worker import explain
from bilink.widgets.views._view import front_end


class Download(anywidget.AnyWidget):
    """A menu of file names, each with the function that writes it, and a button."""

    _esm = front_end("download.js")

    names = traitlets.List(traitlets.Unicode()).tag(sync=True)

    def __init__(self, writers: Mapping[str, Callable[[Path], None]]) -> None:
        super().__init__(names=list(writers))
        self._writers = writers
        self.on_msg(self._answer)

    def _answer(self, _: object, request: dict[str, Any], __: object) -> None:
        write = self._writers[request["name"]]
        try:
            with tempfile.TemporaryDirectory() as folder:
                path = Path(folder, request["name"])
                write(path)
                self.send(request, [path.read_bytes()])
        except Exception as error:
            self.send({**request, "error": explain(error)})


class Upload(anywidget.AnyWidget):
    """A file picker. The file is kept in a temporary folder, never in the notebook."""

    _esm = front_end("upload.js")

    most_megabytes = traitlets.Int(500).tag(sync=True)

    def __init__(self, on_file: Callable[[Path], None]) -> None:
        super().__init__()
        self._on_file = on_file
        self._upload = None
        self.on_msg(self._receive)

    def _receive(self, _: object, piece: dict[str, Any], buffers: list[memoryview]) -> None:
        if piece["start"] == 0:
            self._folder = tempfile.TemporaryDirectory(ignore_cleanup_errors=True)
            self._upload = piece["upload"]
        if piece["upload"] != self._upload:
            return
        path = Path(self._folder.name, re.sub(r'[<>:"/\\|?*]', "_", piece["name"]))
        with path.open("ab") as file:
            file.writelines(buffers)
        if piece["last"]:
            self._on_file(path)
        else:
            self.send({"upload": self._upload, "start": path.stat().st_size})
