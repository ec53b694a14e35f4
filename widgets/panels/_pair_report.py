"""One pair's table, null distributions and p-values in words."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

import bilink
from bilink.data.attributes import known_names
from bilink.widgets import charts
from bilink.widgets.charts._parts import counted, words
from bilink.widgets.charts.pairs import p_text
from bilink.widgets.panels._controls import Figure, Prose, draw, row
from bilink.widgets.panels._panel import Panel, Rows


class PairReport(Panel):
    """The table, distributions and words for whichever pair it is told to show."""

    def __init__(self, **controls: Any) -> None:
        super().__init__(**controls)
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
        self._asked: dict[str, Any] = {}
        self._start([], [row(self._table, self._laws), self._words])

    def inspect(self, **asked: Any) -> None:
        """Show the `pair` of `tests`, by its `names`; with no arguments, nothing."""
        if asked != self._asked:
            self._asked = asked
            self._refresh()

    def _settings(self) -> dict[str, Any]:
        return self._asked

    def _compute(self, asked: Any) -> Callable[[], None]:
        if not vars(asked):
            return self._clear
        return self._report(asked.tests.detail(*asked.pair), asked.names)

    def _clear(self) -> None:
        self._detail = None
        self._table.show("")
        self._laws.show("")
        self._words.show("Click a link or a row, or select two nodes, to see the pair's test.")


def agent_names(data: bilink.Bipartite) -> "pd.Series[str]":
    """Each agent's `name` attribute, or else its label."""
    names = known_names(data.agent_attributes)
    return pd.Series([words(names.get(label, label)) for label in data.agents], data.agents)


def plain_words(detail: bilink.PairDetail) -> list[str]:
    """A paragraph for each test, and one on how to read them."""
    pair = f"{detail.table.index.name} and {detail.table.columns.name}"
    n_events, paragraphs = counted(int(detail.table.to_numpy().sum()), "event"), []
    for test in detail.tests.to_dict("records"):
        positive, observed = test["sign"] > 0, test["observed"]
        often = _how_often(test["log10_p"])
        if detail.tests["observed"].dtype.kind == "f":
            seen, extreme = f"have a score of {observed:.3g}", "a score this extreme"
        else:
            did = "did the same" if positive else "did opposite things"
            seen = (
                f"{did if detail.typed else 'both took part'} in {observed:,} of {n_events}, "
                f"where chance expects {test['expected']:,.1f}"
            )
            extreme = f"a count this {'high' if positive or detail.typed else 'low'}"
            if detail.distribution.empty:  # a sampled or combined p-value errs on the high side
                extreme, often = "evidence this strong", often.replace("about", "at most about")
        paragraphs.append(
            f"For a {'positive' if positive else 'negative'} link: {pair} {seen}. Chance alone "
            f"gives {extreme} {often} (p = {p_text(test['log10_p'])})."
        )
    caveat = "Each p-value is for this pair alone, before any correction for testing many pairs."
    return [*paragraphs, f"{detail.description.splitlines()[-1]} {caveat}"]


def _how_often(log10_p: float) -> str:
    if log10_p > np.log10(0.995):
        return "almost always"
    if log10_p > -1:
        return f"about {100 * 10**log10_p:.0f} times in 100"
    if log10_p < -9:
        return "less than once in a billion times"
    return f"about once in {float(f'{10**-log10_p:.2g}'):,.0f} times"
