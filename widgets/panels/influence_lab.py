"""Simulate influence on a known graph, watch it spread, and try to recover the graph."""

from collections.abc import Callable
from typing import Any

import ipywidgets
import networkx as nx
import pandas as pd

import bilink
from bilink._checks import check_memory
from bilink.widgets import charts, palette
from bilink.widgets._words import counted, words
from bilink.widgets.panels._controls import (
    Figure,
    Menu,
    Prose,
    box,
    draw,
    player,
    seed_for_control,
    threshold_controls,
)
from bilink.widgets.panels._panel import Panel, Result, Rows, Setting
from bilink.widgets.panels._question import nulls_for
from bilink.widgets.views.layout import network_layout
from bilink.widgets.views.network_view import NetworkView

MOST_EVENTS = 2_000
_TYPES = ("a1", "a2", "a3")
_COLORS = {
    **dict(zip(_TYPES, palette.GROUPS[1:], strict=False)),  # the first is for those not reached
    "stayed out": palette.NEUTRAL,
    "copied": palette.HIGHLIGHT,
    "found": palette.POSITIVE,
    "missed": palette.NEUTRAL,
    "false": palette.NEGATIVE,
}
_SPREADS = {"everyone": "all", "those who join": "joined"}
_SIMULATION = ("n_events", "activity", "copying", "concentration", "spread", "seed")


class InfluenceLab(Panel):
    """Step through simulated cascades on a graph, and compare it with the network recovered.

    Every argument but `graph` can be read and set later, as can the `event` and `step` on show.

    Parameters
    ----------
    graph : networkx.Graph, optional
        By default, Zachary's karate club.
    n_events, activity, copying, concentration, spread, seed
        As for `bilink.simulate`.
    null, alpha, correction
        As for `bilink.project`.

    Attributes
    ----------
    cascades : Cascades
        The simulated data, and every decision in it.
    recovery : Recovery
        The p-values scored against the true graph.
    pairs : pandas.DataFrame
        The source, target and outcome of each pair that is truly linked or was validated.

    Examples
    --------
    >>> lab = InfluenceLab(n_events=200)
    >>> lab.copying = 0.5, 1
    >>> lab.recovery.auc > 0.7
    True
    """

    n_events, activity, copying, concentration = Setting(), Setting(), Setting(), Setting()
    spread, seed, null, alpha, correction = Setting(), Setting(), Setting(), Setting(), Setting()
    event, step = Setting(), Setting()
    cascades, recovery, pairs = Result(), Result(), Result()
    _REUSING = ("alpha", "correction", "event", "step")

    def __init__(
        self,
        graph: Any = None,
        n_events: int = 100,
        *,
        activity: float | tuple[float, float] = (0, 1),
        copying: float | tuple[float, float] = (0, 1),
        concentration: float | None = None,
        spread: str = "all",
        seed: int | None = 0,
        null: str = "hypergeometric-binomial",
        alpha: float = 0.01,
        correction: str = "bonferroni",
    ) -> None:
        self._graph = bilink.datasets.karate() if graph is None else graph
        if not isinstance(self._graph, nx.Graph):
            raise TypeError(f"graph must be a networkx graph; got {type(graph).__name__}.")
        n_nodes = len(self._graph)
        check_memory(f"Scoring every pair of {n_nodes:,} nodes", 30 * n_nodes**2, "Use a subgraph.")
        chance = {"min": 0, "max": 1, "step": 0.05, "readout_format": ".2f"}
        chance["continuous_update"] = False
        levels = {"random": None} | {str(level): level for level in (0.34, 0.5, 0.7, 0.9, 1)}
        last_step = max(n_nodes - 1, 0)
        simulation = {
            "n_events": ipywidgets.IntSlider(
                min=10, max=MOST_EVENTS, step=10, description="Events", continuous_update=False
            ),
            "activity": ipywidgets.FloatRangeSlider(description="Activity", **chance),
            "copying": ipywidgets.FloatRangeSlider(description="Copying", **chance),
            "concentration": Menu("Concentration of types", levels, open=True),
        }
        testing = {
            "spread": Menu("Spreads through", _SPREADS),
            "seed": ipywidgets.IntText(description="Seed"),
            "null": Menu("Null", nulls_for("typed")),
            **threshold_controls(),
        }
        playback = {
            "event": ipywidgets.IntSlider(1, 1, description="Event"),
            "step": ipywidgets.IntSlider(last_step, 0, last_step, description="Step"),
        }
        super().__init__(**simulation, **testing, **playback)
        self.n_events, self.activity, self.copying = n_events, activity, copying
        self.concentration, self.spread, self.null = concentration, spread, null
        self.seed, self.alpha, self.correction = seed_for_control(seed), alpha, correction
        ipywidgets.dlink((simulation["n_events"], "value"), (playback["event"], "max"))

        looks: dict[str, Any] = {"color": "", "colors": _COLORS, "height": 300}
        looks["positions"] = network_layout(self._graph)
        title = "True network" + ", simulated event" * (not self._graph.graph.get("simulated"))
        self.true_view = NetworkView(self._graph, title=title, **looks)
        self.recovered_view = NetworkView(self._graph, title="Recovered network", **looks)
        self._story, self._score, self._roc, self._curves = Prose(), Prose(), Figure(), Figure()
        play = player(playback["step"], "value", last_step, 600)
        story = box("column", box("toolbar", *playback.values(), play), self._story)
        self._start(
            [box("toolbar", *simulation.values()), box("toolbar", *testing.values())],
            [
                box("row plain", self.true_view, self.recovered_view),
                box("row", story, box("column", self._score)),
                box("row", self._roc, self._curves),
            ],
        )

    def _compute(self, settings: Any) -> Callable[[], None]:
        model = {name: getattr(settings, name) for name in _SIMULATION}
        null, alpha, correction = settings.null, settings.alpha, settings.correction
        record = self._stage("run", model, lambda: bilink.record_cascades(self._graph, **model))
        tests = self._stage("tests", (record, null), lambda: bilink.pair_tests(record.data, null))
        score = self._stage(
            "score", (tests, alpha, correction), lambda: self._scored(tests, alpha, correction)
        )
        curves = self._stage("curves", (tests, correction), lambda: self._swept(tests, correction))
        steps = record.steps[record.steps["event"] == settings.event]

        def show() -> None:
            self._results["cascades"] = record
            self._curves.show(curves)
            self._stage("shown", score, score)  # a new step or event leaves this part as it is
            self._show_cascade(steps, settings.step)

        return show

    def _swept(self, tests: Any, correction: str) -> str:
        recovery = bilink.score_recovery(tests, self._graph, correction=correction)
        return draw(charts.recovery_scores(recovery, metrics=["precision", "recall"]))

    def _scored(self, tests: Any, alpha: float, correction: str) -> Callable[[], None]:
        network = tests.validate(alpha, correction)
        recovery = bilink.score_recovery(tests, self._graph, alphas=[alpha], correction=correction)
        roc = draw(charts.roc(recovery, alpha=alpha).properties(width=210, height=210))
        pairs = recovery.pairs(alpha)
        outcomes: dict[str, Any] = {
            name: pairs[pairs["outcome"] == name] for name in ("found", "missed", "false")
        }

        def show() -> None:
            self._results |= {"recovery": recovery, "pairs": pairs}
            self.recovered_view.show(network)
            self.recovered_view.highlight(edges=outcomes)
            self._roc.show(roc)
            self._score.show(_score_words(recovery))

        return show

    def _show_cascade(self, steps: pd.DataFrame, step: int) -> None:
        done = steps.iloc[: step + 1]
        nodes = {label: done["agent"][done["type"] == label].tolist() for label in _TYPES}
        nodes["stayed out"] = done["agent"][done["type"].isna()].tolist()
        copies = done[done["action"] == "copied"]
        edges = {"copied": list(zip(copies["copied_from"], copies["agent"], strict=True))}
        self.true_view.highlight(nodes=nodes, edges=edges)
        self._story.show(_step_words(done, finished=len(done) == len(steps)))

    def _pictured(self) -> Rows:
        views: Rows = [[self.true_view], [self._story], [self.recovered_view]]
        return [*views, [self._roc, self._curves], [self._score]]


def _step_words(done: pd.DataFrame, finished: bool) -> str:
    last = done.iloc[-1]
    deeds = {
        "started": f"starts the event with {last['type']}",
        "copied": f"joins, and copies {last['type']} from {words(last['copied_from'])}",
        "chose": f"joins, and chooses {last['type']} on their own",
        "stayed out": "stays out",
    }
    ending = (
        f" The cascade is over: {done['type'].count():,} joined, of whom "
        f"{(done['action'] == 'copied').sum():,} copied a neighbour."
    )
    return (
        f"Step {last['step']}: agent {words(last['agent'])} {deeds[last['action']]}."
        + ending * finished
    )


def _score_words(recovery: bilink.Recovery) -> str:
    score = recovery.scores.iloc[0]
    found, false, missed = (int(score[name]) for name in ("found", "false", "missed"))
    precision = f"Precision {score['precision']:.2f}, recall" if found + false else "Recall"
    return (
        f"From the simulated events, the test finds {found:,} of "
        f"{counted(found + missed, 'true link')} and adds {counted(false, 'false one')}. "
        f"{precision} {score['recall']:.2f}, F1 {score['f1']:.2f}; "
        f"over all thresholds, the AUC is {recovery.auc:.2f}."
    )
