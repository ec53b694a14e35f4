"""Files between the browser and the kernel, which may be on another machine."""

import re
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

import anywidget
import traitlets

from bilink.widgets.panels._worker import explain
from bilink.widgets.views._view import front_end


class Download(anywidget.AnyWidget):
    """A menu of file names, with the function that writes them, and a button."""

    _esm = front_end("download.js")

    names = traitlets.List(traitlets.Unicode()).tag(sync=True)

    def __init__(self, names: list[str], write: Callable[[Path], None]) -> None:
        super().__init__(names=names)
        self._write = write
        self.on_msg(self._answer)

    def _answer(self, _: object, request: dict[str, Any], __: object) -> None:
        try:
            with tempfile.TemporaryDirectory() as folder:
                path = Path(folder, Path(request["name"]).name)
                self._write(path)
                self.send(request, [path.read_bytes()])
        except Exception as error:
            self.send({**request, "error": explain(error)})


class Upload(anywidget.AnyWidget):
    """A file picker. The file is kept in a temporary folder, never in the notebook."""

    _esm = front_end("upload.js")

    description = traitlets.Unicode().tag(sync=True)
    file_name = traitlets.Unicode().tag(sync=True)
    most_megabytes = traitlets.Int(500).tag(sync=True)
    value = traitlets.Any(None)  # its path, which is new for every upload

    def __init__(self, description: str) -> None:
        super().__init__(description=description)
        self._upload = None
        self.on_msg(self._receive)

    def _receive(self, _: object, piece: dict[str, Any], buffers: list[memoryview]) -> None:
        if piece.get("remove"):
            self.file_name, self.value = "", None
            return
        if piece["start"] == 0:
            self._folder = tempfile.TemporaryDirectory(ignore_cleanup_errors=True)
            self._upload = piece["upload"]
        if piece["upload"] != self._upload:
            return
        path = Path(self._folder.name, re.sub(r'[<>:"/\\|?*]', "_", piece["name"]))
        with path.open("ab") as file:
            file.writelines(buffers)
        if piece["last"]:
            self._kept = self._folder  # the one before it is deleted only now
            self.file_name, self.value = path.name, path
        else:
            self.send({"upload": self._upload, "start": path.stat().st_size})
