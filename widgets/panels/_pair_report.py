"""One pair: whether it is linked, its table and null distributions, and what lies behind them."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

import bilink
from bilink.data.labels import flat_index
from bilink.widgets import charts
from bilink.widgets._words import counted, p_text
from bilink.widgets.charts._parts import SIGN_NAMES
from bilink.widgets.panels._controls import Figure, Prose, draw, reveal
from bilink.widgets.panels._table import Table

MOST_ATTRIBUTES = 6


class PairReport:
    """The parts that tell of a pair, for a panel to lay out."""

    def __init__(self) -> None:
        self.detail: Any = None
        self.verdict, self.words = Prose(style="verdict"), Prose()
        self.table, self.laws, self.blocks, self.events = Figure(), Figure(), Table(), Table()

    def prepare(
        self,
        detail: Any = None,
        data: Any = None,
        names: Sequence[str] = (),
        link: Any = None,
        threshold: str = "",
    ) -> Callable[[], None]:
        """What puts a pair on show, or none. `link` is its sign and adjusted p, if it passed."""
        verdict = ["Click a link or a row, or select two nodes, to see the pair's test."]
        table, laws, words = "", "", []
        if detail is not None:
            named = replace(
                detail, table=detail.table.rename_axis(index=names[0], columns=names[1])
            )
            tests = detail.tests.to_dict("records")
            tests.sort(key=lambda test: (not link or test["sign"] != link[0], test["log10_p"]))
            first, *words = [_test_words(named, test) for test in tests]
            verdict = [_verdict(names, tests[0], link, threshold), first]
            table = draw(charts.pair_table(named))
            laws = "" if detail.distribution.empty else draw(charts.pair_distribution(detail))

        def show() -> None:
            self.detail = detail
            self.verdict.show(*verdict)
            self.words.show(*words)
            self.table.show(table)
            self.laws.show(laws)
            reveal(self.blocks, detail is not None and not detail.blocks.empty)
            reveal(self.events, detail is not None)
            if detail is not None:
                self.blocks.show(_blocks(detail, tests[0]["sign"]), "shared blocks")
                self.events.show(_events(detail, data, names), "events that both took part in")

        return show


def adjusted_text(p_adjusted: float) -> str:
    return p_text(np.log10(p_adjusted)) if p_adjusted > 1e-300 else "under 1e-300"


def _verdict(names: Sequence[str], test: Any, link: Any, threshold: str) -> str:
    pair, shared = " and ".join(names), counted(test["shared"], "shared event")
    if link:
        sign, adjusted = SIGN_NAMES[link[0]], adjusted_text(link[1])
        return f"{pair} have a {sign} link: adjusted p = {adjusted}, from {shared}."
    if np.isnan(test["expected"]):
        return f"{pair} are not linked: they share no block of events, so they were not tested."
    return f"{pair} are not linked {threshold}; they have {shared}."


def _test_words(detail: bilink.PairDetail, test: Any) -> str:
    if np.isnan(test["expected"]):
        return ""
    positive, observed, often = test["sign"] > 0, test["observed"], _how_often(test["log10_p"])
    expected = f"where the null expects {test['expected']:,.1f}"
    extreme = f"a count this {'high' if positive or detail.typed else 'low'}"
    if detail.tests["observed"].dtype.kind == "f":
        seen, extreme = f"their score is {observed:.3g}", "a score this extreme"
    elif detail.typed:
        did = "did the same" if positive else "did opposite things"
        shared = counted(test["shared"], "event")
        seen = f"they {did} in {observed:,} of the {shared} that both took part in, {expected}"
    else:
        own = " and ".join(f"{detail.table.sum(axis=axis).iloc[0]:,}" for axis in (1, 0))
        seen = f"of their {own} events they share {observed:,}, {expected}"
    if detail.distribution.empty:  # a sampled or combined p-value errs on the high side
        extreme, often = "evidence this strong", often.replace("about", "at most about")
    return (
        f"For a {SIGN_NAMES[test['sign']]} link: {seen}. Chance alone gives {extreme} {often} "
        f"(p = {p_text(test['log10_p'])} before correction)."
    )


def _how_often(log10_p: float) -> str:
    if log10_p > np.log10(0.995):
        return "almost always"
    if log10_p > -1:
        return f"about {100 * 10**log10_p:.0f} times in 100"
    if log10_p < -9:
        return "less than once in a billion times"
    return f"about once in {float(f'{10**-log10_p:.2g}'):,.0f} times"


def _blocks(detail: bilink.PairDetail, sign: int) -> pd.DataFrame:
    """Those that add most to the evidence come first."""
    blocks = detail.blocks[detail.blocks["sign"] == sign].sort_values("excess", ascending=False)
    beyond = f"{'Agreement' if sign > 0 else 'Opposition'} beyond chance"
    return blocks[["block", "excess"]].set_axis(["Block", beyond], axis=1)


def _events(detail: bilink.PairDetail, data: bilink.Bipartite, names: Sequence[str]) -> Any:
    """What each did, and what the data say about the event."""
    places = data.events.to_flat_index().get_indexer(flat_index(detail.events["event"].tolist()))
    about = data.event_attributes.iloc[places, :MOST_ATTRIBUTES].reset_index(drop=True)
    headings = {"event": "Event", "time": "Time"}
    headings |= {"source_type": f"{names[0]} did", "target_type": f"{names[1]} did"}
    events = detail.events.rename(columns=headings)
    repeated = [name for name in about if any(about[name].equals(events[c]) for c in events)]
    about = about.drop(columns=repeated).add_suffix(" ")  # so that no heading is there twice
    return pd.concat([events, about], axis=1)
