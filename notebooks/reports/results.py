"""Where a report keeps its tables and its summary."""

import json
from pathlib import Path
from typing import Any

from bilink.io.writing import replacing

SUMMARY = "summary.json"


def results_folder(page: Path) -> Path:
    """The folder that goes with a page.

    >>> results_folder(Path("out.html")).name
    'out_files'
    """
    return page.with_name(f"{page.stem}_files")


def read_summary(folder: Path) -> dict[str, Any]:
    return dict(json.loads((folder / SUMMARY).read_bytes()))


def write_summary(summary: dict[str, Any], folder: Path) -> None:
    with replacing(folder / SUMMARY) as scratch:
        scratch.write_text(json.dumps(summary, indent=2, allow_nan=False) + "\n", encoding="ascii")
