"""Choose a null and a threshold, and explore the network that they give."""

from collections.abc import Callable, Hashable
from typing import Any

import ipywidgets
import numpy as np
import pandas as pd

import bilink
from bilink.widgets import charts
from bilink.widgets.charts._parts import SIGN_NAMES
from bilink.widgets.charts.pairs import p_text
from bilink.widgets.panels._controls import (
    Figure,
    Prose,
    box,
    call_text,
    draw,
    menu,
    named,
    offer,
    reveal,
    row,
    threshold_controls,
    toolbar,
)
from bilink.widgets.panels._file_picker import FilePicker
from bilink.widgets.panels._pair_report import ClickedPair, agent_names
from bilink.widgets.panels._panel import Panel, Rows, Setting
from bilink.widgets.panels._question import Question, nulls_for, usual_null
from bilink.widgets.panels._table import Table
from bilink.widgets.panels._transfer import Download
from bilink.widgets.views._graph import locate, read_graph
from bilink.widgets.views.network_view import NetworkView

MOST_SPARE_TESTS = 10_000_000  # kept from nulls no longer chosen, at 20 bytes each
_FORMATS: dict[str, Callable[[Any], str]] = {
    "Source": str,
    "Target": str,
    "Sign": str,
    "Observed": "{:,.6g}".format,
    "Expected": "{:,.1f}".format,
    "p-value": p_text,
    "Adjusted": lambda p: p_text(np.log10(p)) if p > 1e-300 else "< 1e-300",
    "In both": str,
}
_VIEW_DEFAULTS = {
    "size": "",
    "show_positive": True,
    "show_negative": True,
    "show_unlinked": True,
    "max_log10_p": None,
}
_LOOKS = ("color", "show_labels")  # their defaults depend on the network


class ProjectionExplorer(Panel):
    """Project `data` under any null, with the network, its links and its balance linked.

    With no `data` it offers to upload a file. The arguments are those of `project`, and `compare`
    names a second null. `null`, `opposing`, `signed`, `alpha`, `correction` and `compare` can be
    read and set. Changing `alpha` or `correction` recomputes no test.

    >>> explorer = ProjectionExplorer(bilink.datasets.davis(), "birg", correction="none")
    >>> explorer.alpha = 0.05
    >>> explorer.network.alpha
    0.05
    """

    null, signed, compare = Setting(), Setting(), Setting()
    alpha, correction = Setting(), Setting()
    _REUSING = ("alpha", "correction")

    def __init__(
        self,
        data: bilink.Bipartite | None = None,
        null: str | None = None,
        *,
        alpha: float = 0.01,
        correction: str = "bonferroni",
        compare: str | None = None,
        color: str | None = None,
        size: str = "",
        **options: Any,
    ) -> None:
        self._question = Question()
        thresholds = threshold_controls()
        thresholds["compare"] = menu("Compare with", [("nothing", None)])
        super().__init__(**self._question.controls, **thresholds)
        self.alpha, self.correction = alpha, correction
        self._data: bilink.Bipartite | None = None
        self._reading, self._shown = "", _Shown()
        self.view = NetworkView(color=color, size=size, height=440)
        self._table = Table(_FORMATS, "p-value", self._pick_row)
        self._balance, self._overlap, self._pair = Figure(), Figure(), ClickedPair()
        self._code, self._methods = Prose(style="bilink-code"), Prose()
        self._summaries = box("bilink-column", self._balance, self._overlap)
        self._choices = box(
            "bilink-result", self._question.toolbar(after=thresholds.values()), self._question.note
        )
        self._results = box(
            "bilink-result",
            self.view,
            row(self._table, self._summaries),
            *self._exports(),
            self._pair,
        )
        if data is not None:
            self._load(data, "", null, **options)
            self.compare = compare
        elif null or compare or options:
            raise TypeError("A null and its options need data; after an upload, use the menus.")
        followed = ["selected", "selected_edge", *_VIEW_DEFAULTS, *_LOOKS]
        self.view.observe(self._follow_view, followed)
        picker = [FilePicker(self._load)] if data is None else []
        self._start([*picker, self._choices], [self._results])
        if self._shown.network is not None:  # only now can the columns be checked
            self.view.color, self.view.size = self.view.color if color is None else color, size

    @property
    def data(self) -> bilink.Bipartite | None:
        """What was given or uploaded."""
        return self._data

    @property
    def opposing(self) -> Any:
        """The opposed pairs of types, "any", or None."""
        return self._question.arguments().get("opposing") if self._data is not None else None

    @opposing.setter
    def opposing(self, opposing: Any) -> None:
        if self._data is None:
            raise ValueError("There are no data yet; upload a file first.")
        with self._together():
            self._question.oppose(self._data, opposing)

    @property
    def network(self) -> bilink.Network | None:
        """The network for the settings as they now are; this waits for it."""
        self._worker.wait()
        return self._shown.network

    @property
    def comparison(self) -> bilink.Comparison | None:
        """The links shared with, and unique to, the null in `compare`."""
        self._worker.wait()
        return self._shown.comparison

    @property
    def selected_edges(self) -> pd.DataFrame:
        """The rows of `network.edges` that the table lists."""
        self._worker.wait()
        return self.view.visible_edges.loc[self._table.ids]

    @property
    def pair(self) -> bilink.PairDetail | None:
        """The test of the pair that was clicked."""
        self._worker.wait()
        return self._pair.detail

    @property
    def code(self) -> str:
        """Python that reproduces what is on show, from `data`."""
        self._worker.wait()
        return self._code.text

    def _exports(self) -> list[Any]:
        def network() -> Any:
            return self.network

        writers = {
            "edges.csv": lambda path: network().save(path),
            "nodes.csv": lambda path: network().save(path, table="nodes"),
            "network.graphml": lambda path: network().save(path),
            "network.gexf": lambda path: network().save(path),
        }
        parts = {"Show the Python": self._code, "Show the methods": self._methods}
        toggles = [ipywidgets.Checkbox(description=text, indent=False) for text in parts]
        for toggle, part in zip(toggles, parts.values(), strict=True):
            reveal(part, False)
            toggle.observe(lambda change, part=part: reveal(part, change["new"]), "value")
        return [toolbar(Download(writers), *toggles), *parts.values()]

    def _load(
        self, data: bilink.Bipartite, reading: str, null: str | None = None, **options: Any
    ) -> None:
        with self._together():
            self._question.reset(data, null or usual_null(data), **options)
            offer(self.controls["compare"], [("nothing", None), *named(nulls_for(data.kind))])
            self._data, self._reading = data, reading

    def _settings(self) -> dict[str, Any]:
        reveal(self._choices, self._data is not None)
        nulls = [self.null, self.compare] if self._data is not None else []
        return {
            "data": self._data,
            "reading": self._reading,
            "questions": [self._question.arguments(null) for null in nulls if null],
            "alpha": self.alpha,
            "correction": self.correction,
        }

    def _compute(self, settings: Any) -> Callable[[], None]:
        data, questions = settings.data, settings.questions
        if data is None:
            return lambda: reveal(self._results, False)
        tests = self._pair_tests(data, questions)
        networks = [family.validate(settings.alpha, settings.correction) for family in tests]
        for network in networks:
            read_graph(network)  # refuses one too large to draw, before its triangles are counted
        shown = _Shown(data, settings.reading, questions, tests[0], networks)
        balance, overlap = draw(charts.balance(networks[0])) if -1 in tests[0].signs else "", ""
        if shown.comparison is not None:
            chart = charts.comparison(shown.comparison, names=shown.names)
            overlap = draw(chart)

        def show() -> None:
            keep = shown.extends(self._shown)
            self._shown = _Shown()  # the view's selection changes on the way
            self.view.show(networks[0], keep_positions=keep)
            self._shown = shown
            if shown.comparison is not None:
                unique = shown.unique.items()
                self.view.highlight(edges={k: getattr(shown.comparison, v) for k, v in unique})
            self._balance.show(balance)
            self._overlap.show(overlap)
            reveal(self._summaries, bool(balance or overlap))
            self._methods.show(networks[0].methods())
            self._follow_view()
            reveal(self._results, True)

        return show

    def _pair_tests(self, data: Any, questions: list[dict[str, Any]]) -> list[bilink.PairTests]:
        kept: dict[str, bilink.PairTests] = self._stage("tests", data, dict)
        wanted = {repr(question): question for question in questions}
        spare = [key for key in kept if key not in wanted]
        while sum(kept[key].n_tests for key in spare) > MOST_SPARE_TESTS:
            del kept[spare.pop(0)]
        for key, question in wanted.items():
            if key not in kept:
                kept[key] = bilink.pair_tests(data, **question)
        return [kept[repr(question)] for question in questions]

    def _follow_view(self, change: Any = None) -> None:
        with self._showing:
            if self._shown.network is not None:
                self._follow(self._shown, self.view, change)

    def _follow(self, shown: "_Shown", view: NetworkView, change: Any) -> None:
        edge, selected = view.selected_edge, view.selected
        if change and change["name"] == "selected" and edge and {*edge} != {*selected}:
            view.selected_edge = None  # the later choice wins, and this comes back here
            return
        # Clicking a link selects its ends; the table then stays as it is, to be clicked through.
        if change is None or edge is None or change["name"] in _VIEW_DEFAULTS:
            edges = view.visible_edges
            if selected and edge is None:
                edges = edges[edges["source"].isin(selected) | edges["target"].isin(selected)]
            what = "links" + " of the selection" * bool(selected and edge is None)
            self._table.show(shown.rows[shown.rows.index.isin(edges.index)], what)
        self._table.mark(None if edge is None else shown.row_of(edge))
        pair = edge or (selected if len(selected) == 2 else None)
        if pair:
            names = shown.agent_names.iloc[locate(shown.data.agents, pair)].tolist()
            self._pair.inspect(tests=shown.tests, pair=pair, names=names)
        else:
            self._pair.inspect()
        self._code.show(shown.code(view))

    def _pick_row(self, number: int) -> None:
        with self._showing:
            ends = tuple(self._shown.edges[end].iloc[number] for end in ("source", "target"))
        with self.view.hold_trait_notifications():
            self.view.selected_edge, self.view.selected = ends, ends

    def _pictured(self) -> Rows:
        if self._shown.network is None:
            return [[Prose("Run this cell in Jupyter to upload a file and explore it.")]]
        pair = self._pair._pictured() if self._pair.error == "" and self._pair.detail else []
        return [[self.view], [self._balance, self._overlap], *pair, [self._methods]]


class _Shown:
    """A result, with all that is needed to answer clicks on it."""

    def __init__(
        self,
        data: Any = None,
        reading: str = "",
        questions: Any = (),
        tests: Any = None,
        networks: Any = (),
    ) -> None:
        self.data, self.reading, self.questions, self.tests = data, reading, questions, tests
        self.network = networks[0] if networks else None
        self.comparison = networks[0].compare(networks[1]) if len(networks) > 1 else None
        self.names = [question["null"] for question in questions]
        if len(set(self.names)) < len(self.names):
            self.names[1] += " again"
        parts = zip(self.names, ("only_first", "only_second"), strict=False)
        self.unique = {f"only {name}": part for name, part in parts}
        if self.network is not None:
            self.edges, self.agent_names = self.network.edges, agent_names(data)
            self.linked = self.network.nodes["degree"].to_numpy() > 0
            self.rows = self._rows()

    def _rows(self) -> pd.DataFrame:
        edges, names = self.edges, self.agent_names.to_numpy()
        rows = {
            "Source": names[self.data.agents.get_indexer(edges["source"])],
            "Target": names[self.data.agents.get_indexer(edges["target"])],
            "Sign": edges["sign"].map(SIGN_NAMES)
            + np.where(edges["ambivalent"], ", ambivalent", ""),
            "Observed": edges["observed"],
            "Expected": edges["expected"],
            "p-value": edges["log10_p"],
            "Adjusted": edges["p_adjusted"],
        }
        if self.comparison is not None:
            pairs, shared = (
                pd.MultiIndex.from_frame(frame[["source", "target"]])
                for frame in (edges, self.comparison.shared)
            )
            rows["In both"] = np.where(pairs.isin(shared), "yes", "no")
        return pd.DataFrame(rows)

    def extends(self, earlier: "_Shown") -> bool:
        """Whether the earlier layout still serves: the same tests, and no newly linked node."""
        return earlier.tests is self.tests and not (self.linked & ~earlier.linked).any()

    def row_of(self, edge: tuple[Hashable, Hashable]) -> int | None:
        found = self.edges["source"].isin([edge[0]]) & self.edges["target"].isin([edge[1]])
        return int(found.argmax()) if found.any() else None

    def code(self, view: NetworkView) -> str:
        assert self.network is not None
        threshold = {"alpha": self.network.alpha, "correction": self.network.correction}
        lines = ["import bilink", "from bilink.widgets import NetworkView", ""]
        lines += [self.reading] * bool(self.reading)
        for name, question in zip(("net", "other"), self.questions, strict=False):
            lines.append(call_text(f"{name} = bilink.project", ["data"], question | threshold))
        looks = {
            k: getattr(view, k) for k, usual in _VIEW_DEFAULTS.items() if getattr(view, k) != usual
        }
        looks = {name: getattr(view, name) for name in _LOOKS} | looks
        lines.append(call_text("view = NetworkView", ["net"], looks))
        if self.comparison is not None:
            lines += ["comparison = net.compare(other)", "unique = {"]
            lines += [f"    {key!r}: comparison.{part}," for key, part in self.unique.items()]
            lines += ["}", "view.highlight(edges=unique)"]
        return "\n".join([*lines, "view"])
