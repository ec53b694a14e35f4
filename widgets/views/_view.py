"""What the canvas views share: their front-end files, their payload and their static picture."""

import json
import re
import zlib
from importlib.resources import files
from typing import Any

import anywidget
import numpy as np
import traitlets
from numpy.typing import NDArray

from bilink._checks import check_choice
from bilink.widgets.views._kept import Kept

_LOCAL_IMPORT = re.compile(r'^import \{[^}]*\} from "\./([\w.-]+)";\n', re.MULTILINE)


def front_end(name: str) -> str:
    """A front-end file with the modules that it imports, as anywidget loads only one text."""
    texts: dict[str, str] = {}

    def include(name: str) -> None:
        text = (files("bilink.widgets") / "static" / name).read_text(encoding="utf-8")
        for imported in _LOCAL_IMPORT.findall(text):
            if imported not in texts:
                include(imported)
        texts[name] = _LOCAL_IMPORT.sub("", text)

    include(name)
    return "\n".join(texts.values())


def pack(header: dict[str, Any], arrays: dict[str, NDArray[Any]]) -> bytes:
    """One compressed buffer: the length of a JSON header, the header, then the arrays."""
    contents = [[name, array.dtype.name, array.nbytes] for name, array in arrays.items()]
    text = json.dumps({**header, "arrays": contents}, separators=(",", ":")).encode("ascii")
    buffers = [array.tobytes() for array in arrays.values()]
    return zlib.compress(b"".join([len(text).to_bytes(4, "little"), text, *buffers]), 2)


def narrow(positions: NDArray[Any]) -> NDArray[Any]:
    """Whole numbers from 0 up, in the fewest bytes."""
    return positions.astype(np.min_scalar_type(positions.max(initial=0)))


class View(Kept, anywidget.AnyWidget):
    """A canvas that works with no kernel, and shows as a picture where scripts do not run."""

    _css = front_end("views.css")

    title = traitlets.Unicode().tag(sync=True)
    height = traitlets.Int(520, min=160, max=4000).tag(sync=True)
    _scene = traitlets.Bytes().tag(sync=True)
    _token = traitlets.Unicode().tag(sync=True)

    def __init__(self, **traits: Any) -> None:
        super().__init__(**traits)
        self._token = self.model_id
        self.observe(self._keep_picture)

    def _set_traits(self, traits: dict[str, Any]) -> None:
        """Apply a constructor's keywords; traitlets would only warn of a misspelt one."""
        for name, value in traits.items():
            check_choice("A keyword", name, [n for n in self.trait_names() if n[0] != "_"])
            setattr(self, name, value)
