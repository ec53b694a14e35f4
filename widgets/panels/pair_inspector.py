"""One pair of agents: what they did, what chance would give, and what the p-value means."""

from collections.abc import Callable, Hashable
from functools import partial
from typing import Any

import ipywidgets
import numpy as np
import pandas as pd

import bilink
from bilink.projection.detail import explain_pair
from bilink.projection.family import Family
from bilink.projection.signs import read_signs
from bilink.widgets.charts._parts import words
from bilink.widgets.panels._controls import Prose, box, button, menu, reveal, row
from bilink.widgets.panels._pair_report import PairReport, agent_names
from bilink.widgets.panels._panel import Rows, Setting
from bilink.widgets.panels._question import Question, usual_null
from bilink.widgets.views._graph import locate

MOST_EDITED_TYPES = 6
MOST_LISTED_AGENTS = 5_000
MOST_EDITED_EVENTS = 100_000
_NOT_EDITABLE = "Counts can be edited under the hypergeometric nulls, which look at the pair alone."
_PAPER_LABELS = ["a1", "a2", "a3", "none"]
PAPER_TABLE = pd.DataFrame(
    [[2, 0, 1, 1], [1, 0, 12, 7], [0, 5, 0, 11], [0, 2, 7, 51]], _PAPER_LABELS, _PAPER_LABELS
)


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
        self._cells = _Cells(data, self._edit, self._showing)
        self._undo = button("Undo edits", lambda: self._edit(None))
        self._caption, self._hint = Prose(style="bilink-caption"), Prose(style="bilink-note")
        for picker in pickers.values():
            reveal(picker, len(data.agents) > 2)
            picker.observe(lambda _: setattr(self, "_edited", None), "value")
        table = [self._caption, self._cells, self._hint] if self._cells.children else [self._table]
        self._start(
            [self._question.toolbar(pickers.values(), [self._undo]), self._question.note],
            [row(box("bilink-column bilink-counts", *table), self._laws), self._words],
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
        with self._showing:
            self._cells.fill(table)
            self._edit(table)

    def _pictured(self) -> Rows:
        return [*super()._pictured(), [self._hint] * (self._edited is not None)]

    def _edit(self, table: pd.DataFrame | None) -> None:
        self._edited = table
        self._refresh()

    def _settings(self) -> dict[str, Any]:
        question = self._question.arguments()
        self._edited = edited = self._edited if _pairwise(question) else None
        self._cells.mark(self._data, question, editable=_pairwise(question))
        reveal(self._undo, edited is not None)
        return {"pair": (self.source, self.target), "question": question, "edited": edited}

    def _compute(self, settings: Any) -> Callable[[], None]:
        pair, question, edited = settings.pair, settings.question, settings.edited
        data = self._data if edited is None else _two_agents(edited, self._data, pair)
        names = self._names.iloc[locate(self._data.agents, pair)].tolist()
        detail = self._stage("null", (data, question), lambda: _explainer(data, **question))(*pair)
        report = self._report(detail, names)

        def show() -> None:
            report()
            self._caption.show(f"Events by what {names[0]} (rows) and {names[1]} (columns) did")
            if edited is None and self._edited is None:
                self._cells.fill(detail.table)
            hint = "Change any count to see what follows." if edited is None else "Edited counts."
            hint = hint if _pairwise(question) else _NOT_EDITABLE
            self._hint.show(hint)

        return show


def _explainer(
    data: bilink.Bipartite, null: str, opposing: Any = None, signed: bool = False, **options: Any
) -> Callable[..., bilink.PairDetail]:
    """`pair_detail` for any pair, with the null fitted once."""
    family = Family.of(data, null, opposing, signed, options)
    return partial(explain_pair, family, family.build(-1, True))


def _pairwise(question: dict[str, Any]) -> bool:
    """Whether the answer depends on the pair's table and on nothing else."""
    others_matter = question.keys() & {"preferences", "strata"}
    return question["null"].startswith("hypergeometric") and not others_matter


def _two_agents(
    table: pd.DataFrame, like: bilink.Bipartite, pair: tuple[Hashable, ...] = (0, 1)
) -> bilink.Bipartite:
    most, total = max(MOST_EDITED_EVENTS, 2 * like.shape[1]), table.to_numpy(float).sum()
    if total > most:
        raise ValueError(f"An edited table holds at most {most:,} events; got {total:,.0f}.")
    made = bilink.pair_from_table(table)
    agents = pd.Index(pair, tupleize_cols=False)
    return bilink.Bipartite(
        made.matrix, agents, made.events, like.kind, like.types, simulated=like.simulated
    )


class _Cells(ipywidgets.GridBox):  # type: ignore[misc]
    """The contingency table as inputs; empty where there are too many types for that."""

    def __init__(
        self, data: bilink.Bipartite, on_edit: Callable[[pd.DataFrame], None], lock: Any
    ) -> None:
        super().__init__(_dom_classes=["bilink-cells"])
        types = list(data.types or ["link"])
        self.labels = [*types, "no link" if "none" in types else "none"]
        self._on_edit, self._shape, self._filling = on_edit, (len(self.labels),) * 2, False
        self._inputs: dict[tuple[int, ...], Any] = {}
        self._lock = lock
        if len(types) > MOST_EDITED_TYPES:
            return
        headings = [words(label) for label in self.labels]
        children = [Prose(), *(Prose(h, style="bilink-note") for h in headings)]
        for place in np.ndindex(self._shape):
            label = f"{headings[place[0]]} with {headings[place[1]]}"
            self._inputs[place] = cell = ipywidgets.IntText(description=label)
            cell.observe(self._changed, "value")
            children += [Prose(headings[place[0]], style="bilink-note")] * (place[1] == 0) + [cell]
        self.layout.grid_template_columns = f"auto repeat({len(headings)}, 60px)"
        self.children = children

    def fill(self, table: pd.DataFrame) -> None:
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
        with self._lock:
            if not self._filling:
                counts = np.reshape([cell.value for cell in self._inputs.values()], self._shape)
                self._on_edit(pd.DataFrame(counts, self.labels, self.labels))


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
