"""Python that repeats what a widget shows, and runs as it is when pasted into a cell."""

import ast
import sys
from collections.abc import Iterator
from typing import Any


def call_text(start: str, *arguments: str, **keywords: str) -> str:
    """A call, on one line if it fits."""
    parts = [*arguments, *(f"{name}={text}" for name, text in keywords.items())]
    line = f"{start}({', '.join(parts)})"
    return line if len(line) <= 88 else f"{start}(\n" + "".join(f"    {p},\n" for p in parts) + ")"


def expression(value: Any, otherwise: str) -> str:
    """A literal, or else what the notebook calls this very object, or else `otherwise`."""
    try:
        ast.literal_eval(text := repr(value))
    except (ValueError, SyntaxError):
        return next((name for name, known in _variables() if known is value), otherwise)
    return text


def _variables() -> Iterator[tuple[str, Any]]:
    public = [item for item in list(vars(sys.modules["__main__"]).items()) if item[0][0] != "_"]
    yield from public
    for name, value in public:
        if type(value).__module__.startswith("bilink.") and hasattr(value, "data"):
            yield f"{name}.data", value.data
