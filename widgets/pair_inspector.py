"""One pair of agents: what they did, what chance would give, and what the p-value means."""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import replace
from typing import Any

import ipywidgets
import numpy as np
import pandas as pd

import bilink
from bilink.projection.signs import read_signs
from bilink.widgets import charts
from bilink.widgets._controls import Figure, Prose, box, button, draw, menu, reveal, row
from bilink.widgets._graph import locate
from bilink.widgets._panel import Panel, Rows, Setting
from bilink.widgets._question import Question, usual_null
from bilink.widgets.charts._parts import counted, words
from bilink.widgets.charts.pairs import p_text

MOST_EDITED_TYPES = 6
MOST_LISTED_AGENTS = 5_000
MOST_EDITED_EVENTS = 100_000
_PAPER_LABELS = ["a1", "a2", "a3", "none"]
PAPER_TABLE = pd.DataFrame(
    [[2, 0, 1, 1], [1, 0, 12, 7], [0, 5, 0, 11], [0, 2, 7, 51]], _PAPER_LABELS, _PAPER_LABELS
)


class PairReport(Panel):
    """The table, distributions and words for whichever pair it is told to show."""

    def __init__(self, **controls: Any) -> None:
        super().__init__(**controls)
        self._asked: dict[str, Any] = {}
        self._detail: bilink.PairDetail | None = None
        self._table, self._laws, self._words = Figure(), Figure(), Prose()

    @property
    def detail(self) -> bilink.PairDetail | None:
        """The pair's contingency `table`, `tests` and null `distribution`."""
        self._worker.wait()
        return self._detail

    def _report(self, detail: bilink.PairDetail, names: Sequence[str]) -> Callable[[], None]:
        named = replace(detail, table=detail.table.rename_axis(index=names[0], columns=names[1]))
        figures = draw(charts.pair_table(named)), draw(charts.pair_distribution(detail))

        def show() -> None:
            self._detail = detail
            self._table.show(figures[0])
            self._laws.show(figures[1])
            self._words.show(*plain_words(named))

        return show

    def _pictured(self) -> Rows:
        return [[self._table, self._laws], [self._words]]


class ClickedPair(PairReport):
    """The report inside another widget."""

    def __init__(self) -> None:
        super().__init__()
        self._start([], [row(self._table, self._laws), self._words])

    def inspect(self, **asked: Any) -> None:
        """Show the `pair` of `tests`, by its `names`; with no arguments, nothing."""
        if asked != self._asked:
            self._asked = asked
            self._refresh()

    def _settings(self) -> dict[str, Any]:
        return self._asked

    def _compute(self, **asked: Any) -> Callable[[], None]:
        if not asked:
            return self._clear
        return self._report(asked["tests"].detail(*asked["pair"]), asked["names"])

    def _clear(self) -> None:
        self._detail = None
        self._table.show("")
        self._laws.show("")
        self._words.show("Click a link or a row, or select two nodes, to see the pair's test.")


class PairInspector(PairReport):
    """Explain one pair's p-values. With no `data`, it shows the paper's worked example.

    `data` is a `Bipartite`, or a contingency table that lists the types and then no link. The other
    arguments are those of `project`. The counts can be edited under the nulls that look at the
    pair alone. `source`, `target`, `null` and `table` can be read and set, and `detail` read.

    >>> inspector = PairInspector()
    >>> inspector.detail.tests["observed"].tolist()
    [2, 17]
    """

    source, target, null = Setting(), Setting(), Setting()

    def __init__(
        self,
        data: bilink.Bipartite | pd.DataFrame | None = None,
        source: Hashable = None,
        target: Hashable = None,
        null: str | None = None,
        **options: Any,
    ) -> None:
        if data is None:
            data, options = PAPER_TABLE, {"opposing": [("a2", "a3")]} | options
        if isinstance(data, pd.DataFrame):
            data, null = bilink.pair_from_table(data), null or "hypergeometric-binomial"
        self._data, self._question = data, Question()
        self._question.reset(data, null or usual_null(data), **options)
        self._names = agent_names(data)
        pickers = _agent_menus(self._names, source, target)
        super().__init__(**pickers, **self._question.controls)
        self._edited: pd.DataFrame | None = None
        self._cells = _Cells(data, self._edit)
        self._undo = button("Undo edits", lambda: self._edit(None))
        self._hint = Prose(style="bilink-note")
        for picker in pickers.values():
            reveal(picker, len(data.agents) > 2)
            picker.observe(lambda _: setattr(self, "_edited", None), "value")
        table = self._cells if self._cells.children else self._table
        self._start(
            [self._question.toolbar(pickers.values(), [self._undo]), self._question.note],
            [row(box("bilink-column", table, self._hint), self._laws), self._words],
        )

    @property
    def table(self) -> pd.DataFrame:
        """The contingency table on show. Setting it is the same as editing it."""
        assert self.detail is not None
        return self.detail.table.copy()

    @table.setter
    def table(self, counts: Any) -> None:
        labels = self._cells.labels
        if isinstance(counts, pd.DataFrame) and {*counts.index} == {*counts} == {*labels}:
            counts = counts.loc[labels, labels]
        if np.shape(counts) != (len(labels),) * 2:
            raise ValueError(f"The table needs a row and a column for each of {labels}.")
        table = pd.DataFrame(np.asarray(counts), labels, labels)
        _two_agents(table, self._data)
        if not _pairwise(self._question.arguments()):
            raise ValueError(_NOT_EDITABLE)
        self._edit(table)

    def _edit(self, table: pd.DataFrame | None) -> None:
        self._edited = table
        self._refresh()

    def _settings(self) -> dict[str, Any]:
        question = self._question.arguments()
        edited = self._edited if _pairwise(question) else None
        self._cells.mark(self._data, question, editable=_pairwise(question))
        reveal(self._undo, edited is not None)
        return {"pair": (self.source, self.target), "question": question, "edited": edited}

    def _compute(self, **settings: Any) -> Callable[[], None]:
        pair, question, edited = settings.values()
        data = self._data if edited is None else _two_agents(edited, self._data, pair)
        names = self._names.iloc[locate(self._data.agents, pair)].tolist()
        detail = bilink.pair_detail(data, *pair, **question)
        report = self._report(detail, names)

        def show() -> None:
            report()
            if self._edited is edited or not _pairwise(question):  # else a newer edit is waiting
                self._cells.fill(detail.table, *names)
            editable = (
                "Change any count to see what follows." if edited is None else "Edited counts."
            )
            hint = editable if _pairwise(question) else _NOT_EDITABLE
            self._hint.show(hint if self._cells.children else "")

        return show


_NOT_EDITABLE = "Counts can be edited under the hypergeometric nulls, which look at the pair alone."


def _pairwise(question: dict[str, Any]) -> bool:
    """Whether the answer depends on the pair's table and on nothing else."""
    others_matter = question.keys() & {"preferences", "strata"}
    return question["null"].startswith("hypergeometric") and not others_matter


def _two_agents(
    table: pd.DataFrame, like: bilink.Bipartite, pair: tuple[Hashable, ...] = (0, 1)
) -> bilink.Bipartite:
    if (total := table.to_numpy(float).sum()) > max(MOST_EDITED_EVENTS, 2 * like.shape[1]):
        raise ValueError(
            f"An edited table holds at most {MOST_EDITED_EVENTS:,} events; got {total:,.0f}."
        )
    made = bilink.pair_from_table(table)
    agents = pd.Index(pair, tupleize_cols=False)
    return bilink.Bipartite(
        made.matrix, agents, made.events, like.kind, like.types, simulated=like.simulated
    )


class _Cells(ipywidgets.GridBox):  # type: ignore[misc]
    """The contingency table as inputs; empty where there are too many types for that."""

    def __init__(self, data: bilink.Bipartite, on_edit: Callable[[pd.DataFrame], None]) -> None:
        super().__init__(_dom_classes=["bilink-cells"])
        types = list(data.types or ["link"])
        self.labels = [*types, "no link" if "none" in types else "none"]
        self._on_edit, self._shape, self._filling = on_edit, (len(self.labels),) * 2, False
        self._inputs: dict[tuple[int, ...], Any] = {}
        self._names = Prose(style="bilink-note")
        if len(types) > MOST_EDITED_TYPES:
            return
        headings = [words(label) for label in self.labels]
        children = [self._names, Prose(), *(Prose(h, style="bilink-note") for h in headings)]
        for place in np.ndindex(self._shape):
            label = f"{headings[place[0]]} with {headings[place[1]]}"
            self._inputs[place] = cell = ipywidgets.IntText(description=label)
            cell.observe(self._changed, "value")
            children += [Prose(headings[place[0]], style="bilink-note")] * (place[1] == 0) + [cell]
        self._names.layout.grid_column = "1 / -1"
        self._names.add_class("bilink-caption")
        self.layout.grid_template_columns = f"auto repeat({len(headings)}, 64px)"
        self.children = children

    def fill(self, table: pd.DataFrame, source: str, target: str) -> None:
        self._names.show(f"Events by what {source} (rows) and {target} (columns) did")
        self._filling = True
        for place, cell in self._inputs.items():
            cell.value = int(table.to_numpy()[place])
        self._filling = False

    def mark(self, data: bilink.Bipartite, question: dict[str, Any], editable: bool) -> None:
        """Colour the cells that count towards each sign."""
        signs = read_signs(data, question.get("opposing"), False)
        styles = {1: "bilink-agree", -1: "bilink-oppose"}
        counted_in = {styles[sign]: np.pad(test.relation, (0, 1)) for sign, test in signs.items()}
        for place, cell in self._inputs.items():
            cell.disabled = not editable
            cell._dom_classes = [style for style, cells in counted_in.items() if cells[place]]

    def _changed(self, _: object) -> None:
        if not self._filling:
            counts = np.reshape([cell.value for cell in self._inputs.values()], self._shape)
            self._on_edit(pd.DataFrame(counts, self.labels, self.labels))


def agent_names(data: bilink.Bipartite) -> "pd.Series[str]":
    """Each agent's `name` attribute, or else its label."""
    labels = pd.Series(data.agents, data.agents, dtype=object)
    return data.agent_attributes.get("name", labels).astype(object).fillna(labels).map(words)


def _agent_menus(names: "pd.Series[str]", source: Hashable, target: Hashable) -> dict[str, Any]:
    if len(names) < 2:
        raise ValueError(f"A pair needs two agents; these data have {len(names)}.")
    given = locate(names.index, [end for end in (source, target) if end is not None], "agents")
    spare = iter(place for place in (0, 1) if place not in given)
    chosen = iter(given)
    ends = [next(spare if end is None else chosen) for end in (source, target)]
    listed = np.union1d(np.arange(min(len(names), MOST_LISTED_AGENTS)), ends)
    texts, labels = names.tolist(), names.index.tolist()
    repeated = names.duplicated(keep=False).tolist()
    options = [
        (texts[place] + f" ({words(labels[place])})" * repeated[place], labels[place])
        for place in listed
    ]
    return {
        "source": menu("First agent", options, labels[ends[0]]),
        "target": menu("Second agent", options, labels[ends[1]]),
    }


def plain_words(detail: bilink.PairDetail) -> list[str]:
    """A paragraph for each test, and one on how to read them."""
    first, second = detail.table.index.name, detail.table.columns.name
    n_events, paragraphs = counted(int(detail.table.to_numpy().sum()), "event"), []
    for test in detail.tests.to_dict("records"):
        positive, observed, typed = test["sign"] > 0, test["observed"], detail.typed
        if detail.tests["observed"].dtype.kind == "f":
            seen, extreme = f"have a score of {observed:.3g}", "a score this extreme"
        else:
            verb = (
                ("did the same" if positive else "did opposite things")
                if typed
                else "both took part"
            )
            seen = f"{verb} in {observed:,} of {n_events}, where chance expects {test['expected']:,.1f}"
            extreme = f"{observed:,} or {'more' if positive or typed else 'fewer'}"
        paragraphs.append(
            f"{'Positive' if positive else 'Negative'} link: {first} and {second} {seen}. "
            f"Chance alone gives {extreme} {_how_often(test['log10_p'])} "
            f"(p = {p_text(test['log10_p'])})."
        )
    caveat = "A p-value is for this pair alone, before any correction for testing many pairs."
    return [*paragraphs, f"{detail.description.splitlines()[-1]} {caveat}"]


def _how_often(log10_p: float) -> str:
    if log10_p > np.log10(0.995):
        return "almost always"
    if log10_p > -1:
        return f"about {100 * 10**log10_p:.0f} times in 100"
    if log10_p < -9:
        return "less than once in a billion times"
    return f"about once in {float(f'{10**-log10_p:.2g}'):,.0f} times"
