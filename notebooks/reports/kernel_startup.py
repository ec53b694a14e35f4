"""Starts a report's kernel.

It is run as a script and not imported, so that a notebook with no use for bilink does not load it.
"""

import gc
import json
import logging
import sys
from pathlib import Path
from typing import Any

SHIPPED = "--shipped"


class RefusalInParts(ValueError):
    """A refusal whose message is its parts as JSON, so that the runner can spell its options."""


def _hand_over(shell: Any, kind: Any, error: Any, trace: Any, tb_offset: Any = None) -> None:
    from bilink._options import Refusal, Use

    def plain(use: Use) -> dict[str, Any]:
        return {field: value for field, value in use._asdict().items() if value is not ...}

    if isinstance(error, Refusal):
        parts = [plain(part) if isinstance(part, Use) else part for part in error.args]
        error = RefusalInParts(json.dumps(parts, default=str))
    shell.showtraceback((type(error), error, trace), tb_offset=tb_offset)


def skip_iri_grammar() -> None:
    """Spare this process the second that jsonschema takes to build a parser for IRIs.

    Neither notebooks nor charts need it, and jsonschema does without it if it cannot be imported.
    """
    sys.modules.setdefault("rfc3987_syntax", None)  # type: ignore[arg-type]


def launch(arguments: list[str]) -> None:
    """Run a kernel. One for a shipped notebook leaves out what those have no use for."""
    if SHIPPED in arguments:
        arguments.remove(SHIPPED)
        skip_iri_grammar()
        sys.modules.update(dict.fromkeys(["debugpy", "jedi"]))  # type: ignore[arg-type]
        gc.set_threshold(50_000)  # imports make many objects and little garbage
    from ipykernel.kernelapp import IPKernelApp

    app: Any = IPKernelApp.instance()
    app.initialize(arguments)
    app.shell.set_custom_exc((ValueError,), _hand_over)
    logging.getLogger("tornado").setLevel(logging.CRITICAL)  # its sockets may close before it ends
    app.start()


if __name__ == "__main__":
    sys.path = [path for path in sys.path if Path(path) != Path(__file__).resolve().parent]
    launch(sys.argv[1:])
