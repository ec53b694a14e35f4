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
    checkbox,
    draw,
    player,
    reveal,
    threshold_controls,
)
from bilink.widgets.panels._panel import Panel, Result, Rows, Setting
from bilink.widgets.views.layout import network_layout
from bilink.widgets.views.network_view import NetworkView

_COLORS: dict[Any, str] = {"switcher": palette.HIGHLIGHT, "other": palette.NEUTRAL}
_COLORS |= {"old": OLD, "new": NEW}  # as their curves; a window's links are grey


class SwitchTimeline(Panel):
    """The curves of a switching study, with a slider that moves a window through one switch.

    `switch` (a row of `study.switches`), `pooled`, `offset`, `alpha`, `correction` and
    `show_stayers` (the event study) can be read and set. Choosing a switch shows its own curves.

    Parameters
    ----------
    data : Bipartite or SwitchingStudy, optional
        By default, the simulated parliament.
    spells, **options
        As for `bilink.switching_study`, unless `data` is a finished study. Here `span` starts as
        "auto".
    correction : str
        For the network of each window.

    Attributes
    ----------
    study : SwitchingStudy
    network : Network or None
        The network of the window on show, if there is a switch and the window has events.

    Examples
    --------
    >>> timeline = SwitchTimeline()
    >>> timeline.offset = 120
    >>> timeline.network.nodes["role"].value_counts()["switcher"].item()
    1
    """

    switch, pooled, offset = Setting(), Setting(), Setting()
    alpha, correction, show_stayers = Setting(), Setting(), Setting()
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
            f"{number + 1}. {_when(row.get('time'), row['event'])}, {describe_switch(row)}": number
            for number, (_, row) in enumerate(study.switches.iterrows())
        }
        offset = ipywidgets.SelectionSlider(
            options=[(f"{end:+,}" if end else "0", end) for end in study.offsets],
            value=0,
            description=f"End of the window, in {study.unit} from the switch",
            _dom_classes=["bilink-wide"],
        )
        choices = {
            "switch": Menu("Switch", switches),
            "pooled": Menu("Curves", {"all switches": True, "this switch": False}),
            **threshold_controls(),
            "show_stayers": checkbox("Compare with those who stayed"),
        }
        super().__init__(**choices, offset=offset)
        self.alpha, self.correction = study.alpha, correction
        choices["switch"].observe(lambda _: setattr(self, "pooled", False), "value")
        self._positions: Any = None
        self.view = NetworkView(color="role", colors=_COLORS, height=330, title="This window")
        self._curves, self._words = Figure(), Prose()
        self._about = Prose(*repr(study).splitlines()[: 2 if switches else None], style="note")
        self._effects, self._verdict = Figure(), Prose()
        play = player(offset, "index", len(study.offsets) - 1, 900)
        controls = (
            [box("toolbar", *choices.values()), box("toolbar", offset, play)] if switches else []
        )
        figures = box("row", self._curves, *[self.view] * bool(switches))
        self._start(controls, [self._words, figures, self._effects, self._verdict, self._about])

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
        found = self._stage("stayers", study, study.event_study) if settings.show_stayers else None
        effects = self._stage("chart", found, lambda: found and draw(charts.event_study(found)))
        threshold = {"alpha": settings.alpha, "correction": settings.correction}
        network, positions = self._network(switch, offset, threshold), self._positions
        if network:
            positions = self._stage(
                "layout", switch, lambda: self._layout(switch, offset, threshold)
            )
        story = _window_words(study, switch, offset, network)

        def show() -> None:
            self._results = {"network": network}
            self._curves.show(curves)
            self._effects.show(effects or "")
            self._verdict.show(found.summary if found else "")
            self._words.show(*story)
            reveal(self.view, bool(network))
            with self.view.hold_sync():
                if network:
                    self.view.show(network)
                if positions is not self._positions:  # else nodes stay where they were dragged
                    self.view.positions = self._positions = positions
                    self.view.selected = network.nodes.query("role == 'switcher'").index

        return show

    def _network(self, switch: int, offset: int, threshold: dict[str, Any]) -> Any:
        empty = not self.study.window_data(switch, offset).n_links
        return None if empty else self.study.network(switch, offset, **threshold)

    def _layout(self, switch: int, offset: int, threshold: dict[str, Any]) -> pd.DataFrame:
        """One layout for all of a switch's windows, so that only the links move."""
        ends = self.study.offsets[0], 0, self.study.offsets[-1], offset
        networks = (self._network(switch, end, threshold) for end in dict.fromkeys(ends))
        return network_layout(nx.compose_all([net.to_networkx() for net in networks if net]))

    def _pictured(self) -> Rows:
        views = [self.view] * bool(self._results.get("network"))
        return [
            [self._words],
            [self._curves],
            views,
            [self._effects],
            [self._verdict],
            [self._about],
        ]


def _study(data: Any, spells: Any, options: dict[str, Any]) -> bilink.SwitchingStudy:
    if isinstance(data, bilink.SwitchingStudy):
        if spells is not None or options:
            raise TypeError("A finished study takes no spells or options; give them the data.")
        return data
    if spells is None:
        votes = bilink.datasets.parliament() if data is None else data
        if not isinstance(votes, bilink.Votes):
            raise TypeError('Give spells too: a table, or an attribute such as "party".')
        data, spells = votes
    options.setdefault("span", "auto")
    return bilink.switching_study(data, spells, **options)


def _when(time: Any, event: Any) -> str:
    if pd.isna(time):
        return f"event {words(event)}"
    return f"{time:%Y-%m-%d}" if isinstance(time, pd.Timestamp) else words(time)


def _window_words(study: Any, switch: int, offset: int, network: Any) -> list[str]:
    """When the window is, and the switcher's links in it or the reason for none."""
    window, unit = study.window_data(switch, offset), study.unit[:-1]
    side = f"{counted(abs(offset), unit)} {'after' if offset > 0 else 'before'}" if offset else "at"
    if not network:
        return [f"Nobody took part in any event in the window that ends {side} the switch."]
    roles, times = window.agent_attributes["role"], window.times
    first, last = (
        _when(None if times is None else times.iloc[k], window.events[k]) for k in (0, -1)
    )
    size = counted(window.shape[1], "event")
    when = f"This window of {size}, from {first} to {last}, ends {side} the switch."
    place = (roles == "switcher").argmax()
    name, n_events = shown_names(window.agent_attributes)[place], window.matrix[[place]].nnz
    if not n_events:
        return [when, f"{name} took part in none of them, and so can have no link."]
    ends = network.edges.query("sign > 0")[["source", "target"]]
    linked = roles[roles.index.isin(ends[ends.isin([roles.index[place]]).any(axis=1)].stack())]
    ties = [
        f"They are linked to {(linked == role).sum():,} of the {n:,} who stay in the {role} group."
        if (n := (roles == role).sum())
        else f"Nobody stays in the {role} group throughout the span, so it has no curves."
        for role in ("old", "new")
    ]
    return [when, " ".join([f"{name} took part in {n_events:,} of them.", *ties])]
