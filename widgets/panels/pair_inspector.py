"""One pair of agents: what they did, what chance would give, and what the p-value means."""

from collections.abc import Callable, Hashable
from typing import Any

import ipywidgets
import numpy as np
import pandas as pd
from pandas.api.types import is_hashable

import bilink
from bilink.projection.corrections import adjust_smallest
from bilink.projection.detail import explain_pair
from bilink.projection.family import Family
from bilink.projection.signs import Signs
from bilink.widgets._words import counted, find, shown_names, words
from bilink.widgets.panels._controls import Menu, Prose, box, button, reveal
from bilink.widgets.panels._pair_report import PairReport
from bilink.widgets.panels._panel import Panel, Result, Rows, Setting
from bilink.widgets.panels._question import Question, null_words, with_null_options

ALPHA = 0.01
MOST_EDITED_TYPES = 6
MOST_LISTED_AGENTS = 5_000
MOST_EDITED_EVENTS = 100_000
_NOT_EDITABLE = "Counts can be edited under the hypergeometric nulls, which look at the pair alone."
_PAPER_LABELS = ["a1", "a2", "a3", "none"]
PAPER_TABLE = pd.DataFrame(
    [[2, 0, 1, 1], [1, 0, 12, 7], [0, 5, 0, 11], [0, 2, 7, 51]], _PAPER_LABELS, _PAPER_LABELS
)


@with_null_options
class PairInspector(Panel):
    """Explain one pair's p-values. Under a null that looks at the pair alone, edit its counts.

    `source`, `target`, `null`, its options and `table` can be read and set later.

    Parameters
    ----------
    data : Bipartite or pandas.DataFrame, optional
        Data, or a contingency table that lists the types and then no link. By default, the worked
        example of Baltakys (2023).
    source, target : label or str, optional
        The two agents, by label, by name or by part of a name.
    null, **options
        As for `bilink.project`, with `opposing` or `signed`.

    Attributes
    ----------
    detail : PairDetail

    Examples
    --------
    >>> inspector = PairInspector()
    >>> inspector.detail.tests["observed"].tolist()
    [2, 17]
    """

    source, target, null = Setting(), Setting(), Setting()
    detail = Result()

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
        self._data, self._question, self._pair = data, Question(), PairReport()
        self._question.reset(data, null, **options)
        if len(data.agents) < 2:
            raise ValueError(f"A pair needs two agents; these data have {len(data.agents)}.")
        self._names = shown_names(data.agent_attributes)
        given = self._find([end for end in (source, target) if end is not None]).tolist()
        spare = (place for place in (0, 1) if place not in given)
        pickers = {"source": _Agents("First agent", self), "target": _Agents("Second agent", self)}
        for picker, end in zip(pickers.values(), (source, target), strict=True):
            picker.choose(data.agents[next(spare)] if end is None else end)
            picker.observe(lambda _: setattr(self, "_edited", None), "value")
            reveal(picker, len(data.agents) > 2)
        super().__init__(**pickers, **self._question.controls)
        self._edited: pd.DataFrame | None = None
        self._cells, pair = _Cells(data, self._edit, self._showing), self._pair
        self._undo = button("Undo edits", lambda: self._edit(None))
        self._caption, self._hint = Prose(style="caption"), Prose(style="note")
        self._note = Prose(style="note")
        table = [self._caption, self._cells, self._hint] if self._cells.children else [pair.table]
        figures = box("row", box("column counts", *table), pair.laws, pair.blocks)
        self._start(
            [box("toolbar", *self.controls.values(), self._undo)],
            [pair.verdict, figures, pair.words, pair.events, self._note],
        )

    @property
    def table(self) -> pd.DataFrame:
        """The contingency table on show. Setting it is the same as editing it."""
        return self.detail.table.copy()  # type: ignore[no-any-return]

    @table.setter
    def table(self, counts: Any) -> None:
        labels = self._cells.labels
        if isinstance(counts, pd.DataFrame) and {*counts.index} == {*counts} == {*labels}:
            counts = counts.loc[labels, labels]
        if np.shape(counts) != (len(labels),) * 2:
            raise ValueError(f"The table needs a row and a column for each of {labels}.")
        table = pd.DataFrame(np.asarray(counts), labels, labels)
        _two_agents(table, self._data)
        if not self._editable():
            raise ValueError(_NOT_EDITABLE)
        with self._showing:
            self._cells.fill(table)
            self._edit(table)

    def _find(self, agents: Any) -> Any:
        return find(self._data.agents, agents, "agents", self._names)

    def _editable(self) -> bool:
        """Whether the answer depends on the pair's table and on nothing else."""
        null = bilink.NULLS[self.null]
        return null.is_pairwise(null.options | self._question.arguments())

    def _pictured(self) -> Rows:
        pair, edited = self._pair, [self._hint] * (self._edited is not None)
        return [[pair.verdict], [pair.table, pair.laws], edited, [pair.words], [self._note]]

    def _edit(self, table: pd.DataFrame | None) -> None:
        self._edited = table
        self._refresh()

    def _settings(self) -> dict[str, Any]:
        question, editable = self._question.arguments(), self._editable()
        self._edited = edited = self._edited if editable else None
        self._question.reveal(self.null)
        reveal(self._undo, edited is not None)
        hint = "Change any count to see what follows." if edited is None else "Edited counts."
        asked = {"pair": (self.source, self.target), "question": question, "edited": edited}
        return asked | {"hint": hint if editable else _NOT_EDITABLE, "editable": editable}

    def _compute(self, settings: Any) -> Callable[[], None]:
        pair, question, edited = settings.pair, settings.question, settings.edited
        key = [
            (name, value if is_hashable(value) else repr(value)) for name, value in question.items()
        ]
        family, tests = self._stage("null", key, lambda: _fitted(self._data, **question))
        n_tests, names = family.n_tests, [self._names[at] for at in self._find(pair)]
        if edited is not None:
            family, tests = _fitted(_two_agents(edited, self._data, pair), **question)
        detail = explain_pair(family, tests, *pair)
        best = detail.tests.sort_values("log10_p")
        adjusted = adjust_smallest(best["p_value"].to_numpy(), n_tests, "bonferroni")[0]
        link = (best["sign"].iloc[0], adjusted) if adjusted <= ALPHA else None
        threshold = f"at alpha = {ALPHA} with Bonferroni correction"
        report = self._pair.prepare(detail, family.data, names, link, threshold)

        def show() -> None:
            report()
            self._results = {"detail": detail}
            self._caption.show(f"Events by what {names[0]} (rows) and {names[1]} (columns) did")
            if edited is None and self._edited is None:
                self._cells.fill(detail.table)
            self._hint.show(settings.hint)
            self._cells.mark(family.signs, settings.editable)
            reveal(self._pair.events, edited is None and len(self._data.agents) > 2)
            judged = f"The link is judged {threshold}, among {counted(n_tests, 'test')}."
            self._note.show(f"{null_words(family)} {judged}")

        return show


def _fitted(
    data: bilink.Bipartite, null: str, opposing: Any = None, signed: bool = False, **options: Any
) -> tuple[Family, Any]:
    family = Family.of(data, null, opposing, signed, options)
    return family, family.build(-1, True)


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
        children = [Prose(h, style="note") for h in ("", *headings)]
        for place in np.ndindex(self._shape):
            label = f"{headings[place[0]]} with {headings[place[1]]}"
            self._inputs[place] = cell = ipywidgets.IntText(description=label)
            cell.observe(self._changed, "value")
            children += [Prose(headings[place[0]], style="note")] * (place[1] == 0) + [cell]
        self.layout.grid_template_columns = f"auto repeat({len(headings)}, 60px)"
        self.children = children

    def fill(self, table: pd.DataFrame) -> None:
        self._filling = True
        for place, cell in self._inputs.items():
            cell.value = int(table.to_numpy()[place])
        self._filling = False

    def mark(self, signs: Signs, editable: bool) -> None:
        """Colour the cells that count towards each sign."""
        styles = {1: "bilink-agree", -1: "bilink-oppose"}
        counted_in = {
            styles[k]: np.pad(v.relation, (0, 1)) for k, v in signs.items() if not v.lower
        }
        for place, cell in self._inputs.items():
            cell.disabled = not editable
            cell._dom_classes = [style for style, cells in counted_in.items() if cells[place]]

    def _changed(self, _: object) -> None:
        with self._lock:
            if not self._filling:
                counts = np.reshape([cell.value for cell in self._inputs.values()], self._shape)
                self._on_edit(pd.DataFrame(counts, self.labels, self.labels))


class _Agents(Menu):
    """A menu of the first agents, to which any other can be added by its label or name."""

    def __init__(self, label: str, inspector: PairInspector) -> None:
        self._inspector, self._agents = inspector, inspector._data.agents
        super().__init__(label, self._entries_of(range(min(len(self._agents), MOST_LISTED_AGENTS))))

    def choose(self, value: Any, name: str = "") -> None:
        entry = self._entries_of(self._inspector._find([value]))
        if not entry.keys() <= self._entries.keys():
            self.offer(self._entries | entry, keep=True)
        (self.label,) = entry

    def _entries_of(self, places: Any) -> dict[str, Hashable]:
        return {self._inspector._names[at]: self._agents[at] for at in places}
