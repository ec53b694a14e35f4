"""Follow a change of group through time: the five curves, and the network of each window."""

from collections.abc import Callable
from typing import Any

import ipywidgets
import networkx as nx
import pandas as pd

import bilink
from bilink.widgets import charts, palette
from bilink.widgets.charts._parts import counted, words
from bilink.widgets.charts.switching import NEW, OLD, describe_switch
from bilink.widgets.panels._controls import (
    Figure,
    Prose,
    draw,
    menu,
    player,
    row,
    threshold_controls,
    toolbar,
)
from bilink.widgets.panels._panel import Panel, Rows, Setting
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

    Give `data` and `spells` with the options of `switching_study`, or a finished study; with
    nothing, it shows the simulated parliament. `switch` (a row of `study.switches`), `pooled`,
    `offset`, `alpha` and `correction` can be read and set. `network` is the window's network.

    >>> timeline = SwitchTimeline()
    >>> timeline.offset = 120
    >>> timeline.network.nodes["role"].value_counts()["switcher"].item()
    1
    """

    switch, pooled, offset = Setting(), Setting(), Setting()
    alpha, correction = Setting(), Setting()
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
        switches = [
            (f"{describe_switch(switch)}, event {words(switch['event'])}", number)
            for number, switch in study.switches.iterrows()
        ]
        offset = ipywidgets.SelectionSlider(
            options=[(f"{end:+,}" if end else "0", end) for end in study.offsets],
            value=0,
            description="End of the window, in events from the switch",
            _dom_classes=["bilink-wide"],
        )
        choices = {
            "switch": menu("Switch", switches),
            "pooled": menu("Curves", [("all switches", True), ("this switch", False)]),
            **threshold_controls(),
        }
        super().__init__(**choices, offset=offset)
        self.alpha, self.correction = study.alpha, correction
        self._network: bilink.Network | None = None
        self._positions: pd.DataFrame | None = None
        self.view = NetworkView(color="role", colors=_COLORS, height=330, title="This window")
        self._curves, self._words = Figure(), Prose(*repr(study).splitlines())
        play = player(offset, "index", len(study.offsets) - 1, 900)
        controls = [toolbar(*choices.values()), toolbar(offset, play)] if switches else []
        figures = row(self._curves, *[self.view] * bool(switches))
        self._start(controls, [figures, self._words])

    @property
    def network(self) -> bilink.Network | None:
        """The network of the window on show; None if the study found no switch."""
        self._worker.wait()
        return self._network

    def _compute(self, settings: Any) -> Callable[[], None]:
        study, switch, pooled, offset = (
            self.study,
            settings.switch,
            settings.pooled,
            settings.offset,
        )
        chart = charts.switch_curves(study, switch=None if pooled else switch, window_end=offset)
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

        def show() -> None:
            self._network = network
            self._curves.show(curves)
            with self.view.hold_sync():
                self.view.show(network)
                if positions is not self._positions:  # else nodes stay where they were dragged
                    self.view.positions = self._positions = positions
                    self.view.selected = switcher
            self._words.show(_window_words(study, offset, roles, links[links["sign"] > 0]))

        return show

    def _layout(self, switch: int, threshold: dict[str, Any]) -> pd.DataFrame:
        """One layout for all of a switch's windows, so that only the links move."""
        ends = self.study.offsets[0], 0, self.study.offsets[-1]
        graphs = [self.study.network(switch, end, **threshold).to_networkx() for end in ends]
        return network_layout(nx.compose_all(graphs))

    def _pictured(self) -> Rows:
        return [[self._curves], [self.view] * (self._network is not None), [self._words]]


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


def _window_words(
    study: bilink.SwitchingStudy, offset: int, roles: "pd.Series[str]", links: pd.DataFrame
) -> str:
    linked = roles[roles.index.isin(links["source"]) | roles.index.isin(links["target"])]
    old, new = (
        f"{(linked == role).sum():,} of the {(roles == role).sum():,}" for role in ("old", "new")
    )
    when = (
        f"{counted(abs(offset), 'event')} {'after' if offset > 0 else 'before'}" if offset else "at"
    )
    return (
        f"In the window of {counted(study.window, 'event')} that ends {when} the switch, the "
        f"switcher has a validated link to {old} who stay in the old group, and to {new} in the "
        "new one."
    )
