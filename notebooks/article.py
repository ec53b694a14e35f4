"""What a notebook writes with: computed prose, captions, tables, and the results to save."""

import hashlib
import json
import os
from collections.abc import Callable
from html import escape
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd
from IPython.display import display

from bilink import Bipartite, Network
from bilink.io.writing import write_table
from bilink.notebooks.reports.results import write_summary
from bilink.notebooks.reports.wording import number

_show: Callable[..., None] = display


class Finding(NamedTuple):
    """A conclusion of one sentence, and the evidence for it. There is one for each topic."""

    topic: str
    conclusion: str
    detail: str = ""


def _display(html: str, text: str) -> None:
    html = html.replace(" = ", "&nbsp;=&nbsp;")
    # The classes stop Jupyter from reading dollar signs in labels as formulas.
    html = f'<div class="tex2jax_ignore mathjax_ignore">{html}</div>'
    _show({"text/html": html, "text/plain": text}, raw=True)


def _holds_numbers(column: "pd.Series[Any]") -> bool:
    return column.dtype.kind in "iuf" or bool(column.astype(str).str.endswith("%").all())


class Report:
    """Shows a notebook's text, tables and figures, and collects what is saved with it.

    Text is never read as markup, so labels from the data are safe in it.

    >>> report = Report()
    >>> report.headline(positive_links=12)
    >>> report.summary["headline"]
    {'positive_links': 12}
    """

    def __init__(self) -> None:
        self._about: dict[str, Any] = {"simulated": False}
        self._headline: dict[str, Any] = {}
        self._findings: dict[str, str] = {}
        self._kept: dict[str, pd.DataFrame | Network] = {}

    def about(self, data: Bipartite, name: str) -> None:
        """Record which data are analysed, with a hash of their labels and cells."""
        labels = [list(map(str, layer)) for layer in (data.agents, data.events, data.types)]
        digest = hashlib.sha256(json.dumps(labels).encode())
        for part in data.matrix.indptr, data.matrix.indices, data.matrix.data:
            digest.update(part.astype("<f8").tobytes())
        described = {"name": name, "shape": list(data.shape), "sha256": digest.hexdigest()}
        self._about |= {"simulated": data.simulated, "data": described}

    def say(self, text: str) -> None:
        """Show a paragraph."""
        if text:
            _display(f"<p>{escape(text)}</p>", text)

    def find(self, finding: Finding | None) -> None:
        """Show a finding, and keep its conclusion for `findings`."""
        if finding is not None:
            topic, conclusion, detail = finding
            self._findings[topic] = conclusion
            html = f'<p class="finding"><strong>{escape(conclusion)}</strong> {escape(detail)}</p>'
            _display(html, f"{conclusion} {detail}")

    def findings(self) -> None:
        """List the conclusions so far."""
        conclusions = self._findings.values()
        self.say("These findings are about simulated data." * self._about["simulated"])
        items = "".join(f"<li>{escape(conclusion)}</li>" for conclusion in conclusions)
        _display(f"<ol>{items}</ol>", "\n".join(conclusions))

    def methods(self, *paragraphs: str) -> None:
        """Show the methods, and keep them in the summary."""
        self._about["methods"] = "\n\n".join(filter(None, paragraphs))
        for paragraph in paragraphs:
            self.say(paragraph)

    def figure(self, figure: object, caption: str) -> None:
        """Show a chart or a view, with its caption."""
        _show(figure)
        _display(f'<p class="caption">{escape(caption)}</p>', caption)

    def table(self, frame: pd.DataFrame, caption: str, most: int = 10) -> None:
        """Show the first rows of a table, without its index; an empty one shows nothing."""
        if frame.empty:
            return
        if len(frame) > most:
            caption += f" The first {most} of {len(frame):,} rows."
        caption += " Simulated data." * self._about["simulated"]
        shown = frame.head(most).rename(columns=lambda name: str(name).replace("_", " "))
        texts = shown.astype(object).map(number)
        aligned = [
            ' class="number"' * bool(place and _holds_numbers(column))
            for place, (_, column) in enumerate(shown.items())
        ]

        def row(tag: str, values: Any) -> str:
            cells = zip(aligned, values, strict=True)
            return "<tr>" + "".join(f"<{tag}{a}>{escape(v)}</{tag}>" for a, v in cells) + "</tr>"

        body = "".join(row("td", values) for values in texts.to_numpy())
        _display(
            f"<table><caption>{escape(caption)}</caption><thead>{row('th', texts.columns)}</thead>"
            f"<tbody>{body}</tbody></table>",
            f"{caption}\n{texts.to_string(index=False)}",
        )

    def headline(self, **figures: Any) -> None:
        """Add figures to the top of the page, the summary and a batch's index."""
        for name, value in figures.items():
            plain = value.item() if hasattr(value, "item") else value
            self._headline[name] = None if pd.isna(plain) else plain

    def keep(self, **results: pd.DataFrame | Network) -> None:
        """Add tables or networks, by name, to what `save` writes."""
        self._kept |= results

    @property
    def summary(self) -> dict[str, Any]:
        networks = {
            name: {"null": net.null, "alpha": net.alpha, "correction": net.correction}
            for name, net in self._kept.items()
            if isinstance(net, Network)
        }
        results = {"headline": self._headline, "findings": [*self._findings.values()]}
        return self._about | networks | results

    def save(self, folder: str | os.PathLike[str] | None) -> None:
        """Write the kept results and summary.json; with no folder, write nothing."""
        if folder is None:
            return
        target = Path(folder).expanduser()
        for name, result in self._kept.items():
            if isinstance(result, Network):
                prefix = "" if name == "network" else f"{name}_"
                result.save(target / f"{prefix}edges.csv")
                result.save(target / f"{prefix}nodes.csv", table="nodes")
            else:
                marked = result.assign(simulated=True) if self._about["simulated"] else result
                write_table(marked, target / f"{name}.csv")
        write_summary(self.summary, target)
