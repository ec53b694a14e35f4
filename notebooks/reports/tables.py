"""A table for a page: its first rows as HTML, and all of it packed for the page's script."""

import base64
import gzip
import json
from collections.abc import Collection
from html import escape
from typing import Any

import pandas as pd

from bilink._words import number
from bilink.notebooks.reports.wording import percent

WHOLE_TABLE = "application/vnd.bilink.table+json"
MOST_ROWS = 500_000


def bundle(
    frame: pd.DataFrame, caption: str, most: int, shares: Collection[str], simulated: bool
) -> dict[str, Any]:
    """What Jupyter displays for a table, by media type."""
    kinds = [
        "share" if name in shares else "number" if dtype.kind in "iuf" else "text"
        for name, dtype in frame.dtypes.items()
    ]
    headings = [str(name).replace("_", " ") for name in frame]
    first = frame.head(most).astype(object).to_numpy()
    texts = [[_cell(value, kind) for value, kind in zip(r, kinds, strict=True)] for r in first]
    if len(frame) > MOST_ROWS:
        caption += f" The page holds only the first {MOST_ROWS:,} of {len(frame):,} rows."
    caption += " Simulated data." * simulated
    extent = f" The first {most} of {len(frame):,} rows." * (len(frame) > most)

    def row(tag: str, cells: list[str]) -> str:
        return "".join(
            f'<{tag} class="{kind}" data-label="{escape(heading)}">{escape(cell)}</{tag}>'
            for kind, heading, cell in zip(kinds, headings, cells, strict=True)
        )

    body = "".join(f"<tr>{row('td', cells)}</tr>" for cells in texts)
    return {
        "text/html": f'<table class="data"><caption>{escape(caption)}'
        f'<span class="extent">{extent}</span></caption>'
        f"<thead><tr>{row('th', headings)}</tr></thead><tbody>{body}</tbody></table>",
        "text/plain": f"{caption}{extent}\n"
        + pd.DataFrame(texts, columns=headings).to_string(index=False),
        WHOLE_TABLE: {"columns": _packed(frame.head(MOST_ROWS), kinds), "simulated": simulated},
    }


def _cell(value: Any, kind: str) -> str:
    if pd.isna(value) is True:
        return "" if kind == "text" else "n/a"
    return _text(value) if kind == "text" else percent(value) if kind == "share" else number(value)


def _text(value: object) -> str:
    return str(value).removesuffix(" 00:00:00") if isinstance(value, pd.Timestamp) else str(value)


def _packed(frame: pd.DataFrame, kinds: list[str]) -> str:
    """The columns as JSON lists, compressed. Numbers keep every digit."""
    columns = []
    for (_, column), kind in zip(frame.items(), kinds, strict=True):
        if kind == "text":
            codes, labels = pd.factorize(column)
            columns.append({"labels": [_text(label) for label in labels], "values": codes.tolist()})
        else:
            known = column.notna() & (column.abs() != float("inf"))
            columns.append({"values": column.astype(object).where(known, None).tolist()})
    return base64.b64encode(gzip.compress(json.dumps(columns).encode(), 3, mtime=0)).decode()
