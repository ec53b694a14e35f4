"""Follow a change of group through time: the five curves, and the network of each window."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import ipywidgets
import networkx as nx
import pandas as pd

import bilink
from bilink._checks import check_share
from bilink.widgets import charts, palette
from bilink.widgets._words import counted, shown_names, words
from bilink.widgets.charts.switching import NEW, OLD, describe_switch
from bilink.widgets.panels._controls import (
    Figure,
    Menu,
    Prose,
    box,
    draw,
    player,
    threshold_controls,
)
from bilink.widgets.panels._panel import Panel, Result, Rows, Setting
from bilink.widgets.views.layout import network_layout
from bilink.widgets.views.network_view import NetworkView

_COLORS: dict[Any, str] = {
    "switcher": palette.HIGHLIGHT,
    "old": OLD,
    "new": NEW,
    "other": palette.NEUTRAL,
}


class SwitchTimeline(Panel):
    """The curves of a switching study, with a slider that moves a window through one switch.

    `switch` (a row of `study.switches`), `pooled`, `offset`, `alpha` and `correction` can be read
    and set. Choosing a switch shows that member's own curves.

    Parameters
    ----------
    data : Bipartite or SwitchingStudy, optional
        By default, the simulated parliament.
    spells, **options
        As for `bilink.switching_study`, unless `data` is a finished study.
    correction : str
        For the network of each window.

    Attributes
    ----------
    study : SwitchingStudy
    network : Network or None
        The network of the window on show, if the study found a switch.

    Examples
    --------
    >>> timeline = SwitchTimeline()
    >>> timeline.offset = 120
    >>> timeline.network.nodes["role"].value_counts()["switcher"].item()
    1
    """

    switch, pooled, offset = Setting(), Setting(), Setting()
    alpha, correction = Setting(), Setting()
    network = Result()
    _REUSING = ("offset",)

    def __init__(
        self,
        data: Any = None,
        spells: Any = None,
        *,
        correction: str = "bonferroni",
        **options: Any,
    ) -> None:
        self.study = study = _study(data, spells, options)
        switches = {
            f"{number + 1}. {describe_switch(row)}, {_when(row.get('time'), row['event'])}": number
            for number, (_, row) in enumerate(study.switches.iterrows())
        }
        offset = ipywidgets.SelectionSlider(
            options=[(f"{end:+,}" if end else "0", end) for end in study.offsets],
            value=0,
            description="End of the window, in events from the switch",
            _dom_classes=["bilink-wide"],
        )
        choices = {
            "switch": Menu("Switch", switches),
            "pooled": Menu("Curves", {"all switches": True, "this switch": False}),
            **threshold_controls(),
        }
        super().__init__(**choices, offset=offset)
        self.alpha, self.correction = study.alpha, correction
        choices["switch"].observe(lambda _: setattr(self, "pooled", False), "value")
        self._positions: pd.DataFrame | None = None
        self.view = NetworkView(color="role", colors=_COLORS, height=330, title="This window")
        self._curves, self._words = Figure(), Prose(*repr(study).splitlines())
        play = player(offset, "index", len(study.offsets) - 1, 900)
        controls = (
            [box("toolbar", *choices.values()), box("toolbar", offset, play)] if switches else []
        )
        figures = box("row", self._curves, *[self.view] * bool(switches))
        self._start(controls, [self._words, figures])

    def _compute(self, settings: Any) -> Callable[[], None]:
        study, switch, offset = self.study, settings.switch, settings.offset
        check_share("alpha", settings.alpha)
        own = None if settings.pooled else switch
        chart = charts.switch_curves(
            replace(study, alpha=settings.alpha), switch=own, window_end=offset
        )
        curves = draw(chart.properties(width=400) if switch is not None else chart)
        if switch is None:
            return lambda: self._curves.show(curves)
        threshold = {"alpha": settings.alpha, "correction": settings.correction}
        network = study.network(switch, offset, **threshold)
        positions = self._stage(
            "layout", (switch, threshold), lambda: self._layout(switch, threshold)
        )
        roles, edges = network.nodes["role"], network.edges
        switcher = roles.index[roles == "switcher"]
        links = edges[edges["source"].isin(switcher) | edges["target"].isin(switcher)]
        story = _window_words(study.window_data(switch, offset), offset, links[links["sign"] > 0])

        def show() -> None:
            self._results = {"network": network}
            self._curves.show(curves)
            with self.view.hold_sync():
                self.view.show(network)
                if positions is not self._positions:  # else nodes stay where they were dragged
                    self.view.positions = self._positions = positions
                    self.view.selected = switcher
            self._words.show(*story)

        return show

    def _layout(self, switch: int, threshold: dict[str, Any]) -> pd.DataFrame:
        """One layout for all of a switch's windows, so that only the links move."""
        ends = self.study.offsets[0], 0, self.study.offsets[-1]
        graphs = [self.study.network(switch, end, **threshold).to_networkx() for end in ends]
        return network_layout(nx.compose_all(graphs))

    def _pictured(self) -> Rows:
        return [[self._words], [self._curves], [self.view] * bool(self._results)]


def _study(data: Any, spells: Any, options: dict[str, Any]) -> bilink.SwitchingStudy:
    if isinstance(data, bilink.SwitchingStudy):
        if spells is not None or options:
            raise TypeError("A finished study takes no spells or options; give them the data.")
        return data
    if spells is None:
        votes = bilink.datasets.parliament() if data is None else data
        if not isinstance(votes, bilink.Votes):
            raise TypeError("Give spells too: a table of agent, group, first and last.")
        data, spells = votes
    return bilink.switching_study(data, spells, **options)


def _when(time: Any, event: Any) -> str:
    if pd.isna(time):
        return f"event {words(event)}"
    return f"{time:%Y-%m-%d}" if isinstance(time, pd.Timestamp) else words(time)


def _window_words(window: bilink.Bipartite, offset: int, links: pd.DataFrame) -> list[str]:
    """When the window is, and the switcher's links in it or the reason for none."""
    roles, times = window.agent_attributes["role"], window.times
    first, last = (
        _when(None if times is None else times.iloc[k], window.events[k]) for k in (0, -1)
    )
    side = f"{counted(abs(offset), 'event')} {'after' if offset > 0 else 'before'}"
    when = (
        f"This window of {counted(window.shape[1], 'event')}, from {first} to {last}, ends "
        f"{side if offset else 'at'} the switch."
    )
    place = (roles == "switcher").argmax()
    name, n_events = shown_names(window.agent_attributes)[place], window.matrix[[place]].nnz
    if not n_events:
        return [when, f"{name} took part in none of them, and so can have no link."]
    linked = roles[roles.index.isin(links["source"]) | roles.index.isin(links["target"])]
    ties = [
        f"In the {role} group, {(linked == role).sum():,} of the {n:,} who stay are linked to them."
        if (n := (roles == role).sum())
        else f"Nobody stays in the {role} group throughout the span, so it has no curves."
        for role in ("old", "new")
    ]
    return [when, " ".join([f"{name} took part in {n_events:,} of them.", *ties])]
