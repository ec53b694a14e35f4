"""What a notebook writes with: computed prose, captions, tables, and the results to save."""

import hashlib
import json
import os
from collections.abc import Callable, Collection
from html import escape
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd
from IPython.display import display

from bilink import Bipartite, Network
from bilink.io.writing import write_table
from bilink.notebooks.reports import tables
from bilink.notebooks.reports.results import write_summary
from bilink.notebooks.reports.wording import period

__all__ = ["Report"]

_show: Callable[..., None] = display


class Finding(NamedTuple):
    """A conclusion of one sentence, and the evidence for it. There is one for each topic."""

    topic: str
    conclusion: str
    detail: str = ""


class Table(NamedTuple):
    """The arguments of `Report.table`."""

    frame: pd.DataFrame
    caption: str
    most: int = 10
    shares: Collection[str] = ()


def _display(shown: dict[str, Any]) -> None:
    # The classes stop Jupyter from reading dollar signs in labels as formulas.
    html = f'<div class="tex2jax_ignore mathjax_ignore">{shown["text/html"]}</div>'
    _show(shown | {"text/html": html}, raw=True)


def _write(html: str, text: str) -> None:
    _display({"text/html": html.replace(" = ", "&nbsp;=&nbsp;"), "text/plain": text})


class Report:
    """Shows a notebook's text, tables and figures, and collects what is saved with it.

    Text is never read as markup, so labels from the data are safe in it.

    Attributes
    ----------
    summary : dict
        What `save` writes to summary.json.

    Examples
    --------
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

    def about(self, data: Bipartite, name: str, years: Collection[Any] = ()) -> None:
        """Record which data are analysed, with a hash of their labels and cells.

        Parameters
        ----------
        data : Bipartite
            If they are simulated, the findings and tables say so from here on.
        name : str
            What to call them.
        years : collection, optional
            The period, for data that come by the year. Otherwise it is that of the events.
        """
        labels = [list(map(str, layer)) for layer in (data.agents, data.events, data.types)]
        digest = hashlib.sha256(json.dumps(labels).encode())
        for part in data.matrix.indptr, data.matrix.indices, data.matrix.data:
            digest.update(part.astype("<f8").tobytes())
        described = {"name": name, "shape": list(data.shape), "sha256": digest.hexdigest()}
        described["period"] = period(pd.Series([*years]) if years else data.times).strip()
        self._about |= {"simulated": data.simulated, "data": described}

    def say(self, text: str) -> None:
        """Show a paragraph.

        Parameters
        ----------
        text : str
            An empty text shows nothing.
        """
        if text:
            _write(f"<p>{escape(text)}</p>", text)

    def notes(self, title: str, notes: Collection[str]) -> None:
        """Show a list, if it has any item.

        Parameters
        ----------
        title : str
        notes : list of str
            Such as `data.notes`.
        """
        if notes:
            items = "".join(f"<li>{escape(note)}</li>" for note in notes)
            html = f'<div class="notes">{escape(title)}<ul>{items}</ul></div>'
            _write(html, "\n- ".join([title, *notes]))

    def find(self, finding: Finding | None, lead: bool = True) -> None:
        """Show a finding: its conclusion in bold, and then the evidence.

        Parameters
        ----------
        finding : tuple of str, or None
            The topic, the conclusion and the evidence. None shows nothing.
        lead : bool
            Keep the conclusion for `findings`, in place of any earlier one on that topic.
        """
        if finding is not None:
            topic, conclusion, detail = finding
            if lead:
                self._findings[topic] = conclusion
            html = f'<p class="finding"><strong>{escape(conclusion)}</strong> {escape(detail)}</p>'
            _write(html, f"{conclusion} {detail}".strip())

    def findings(self) -> None:
        """List the conclusions so far."""
        conclusions = self._findings.values()
        self.say("These findings are about simulated data." * self._about["simulated"])
        items = "".join(f"<li>{escape(conclusion)}</li>" for conclusion in conclusions)
        _write(f"<ol>{items}</ol>", "\n".join(conclusions))

    def methods(self, *paragraphs: str) -> None:
        """Show the methods, and keep them in the summary.

        Parameters
        ----------
        *paragraphs : str
            Such as `net.methods()`. Empty ones are left out. What follows a blank line in one is
            its references, which go to the end.
        """
        parts = [paragraph.split("\n\n") for paragraph in paragraphs if paragraph]
        references = sorted({reference for part in parts for reference in part[1:]})
        shown = [part[0] for part in parts] + references
        self._about["methods"] = "\n\n".join(shown)
        for paragraph in shown:
            self.say(paragraph)

    def figure(self, figure: object, caption: str) -> None:
        """Show a chart or a view, with its caption.

        Parameters
        ----------
        figure : object
            Anything that Jupyter can display.
        caption : str
        """
        _show(figure)
        _write(f'<p class="caption">{escape(caption)}</p>', caption)

    def table(
        self, frame: pd.DataFrame, caption: str, most: int = 10, shares: Collection[str] = ()
    ) -> None:
        """Show a table. On a report's page, all its rows can be sorted, searched and downloaded.

        Parameters
        ----------
        frame : DataFrame
            Its index is not shown. An empty table shows nothing.
        caption : str
        most : int
            How many rows show at first.
        shares : collection of str
            The columns to show as percentages.
        """
        if not frame.empty:
            _display(tables.bundle(frame, caption, most, shares, self._about["simulated"]))

    def headline(self, **figures: Any) -> None:
        """Add figures to the top of the page, the summary and a batch's index.

        Parameters
        ----------
        **figures
            Each number under a name of your choice, such as `positive_links`.
        """
        for name, value in figures.items():
            plain = value.item() if hasattr(value, "item") else value
            self._headline[name] = None if pd.isna(plain) else plain

    def keep(self, **results: pd.DataFrame | Network) -> None:
        """Add tables or networks to what `save` writes.

        Parameters
        ----------
        **results
            Each DataFrame or Network under the name of its file. A Network gives name_edges.csv
            and name_nodes.csv, or edges.csv and nodes.csv if its name is `network`.
        """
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
        """Write the kept results and summary.json.

        Parameters
        ----------
        folder : path or None
            With None, nothing is written.
        """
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
