"""Choose a null and a threshold, and explore the network that they give."""

from collections.abc import Callable, Hashable, Mapping
from typing import Any, ClassVar
from weakref import WeakValueDictionary

import numpy as np
import pandas as pd
from IPython.core.getipython import get_ipython

import bilink
from bilink._options import Use
from bilink.widgets import charts
from bilink.widgets._words import find, p_text
from bilink.widgets.charts._parts import SIGN_NAMES
from bilink.widgets.panels._code import call_text, expression
from bilink.widgets.panels._controls import (
    Figure,
    Menu,
    Prose,
    box,
    checkbox,
    draw,
    reveal,
    threshold_controls,
)
from bilink.widgets.panels._file_form import FileForm
from bilink.widgets.panels._pair_report import PairReport, adjusted_text
from bilink.widgets.panels._panel import Aside, Panel, Result, Rows, Setting
from bilink.widgets.panels._question import Question, null_words, nulls_for, with_null_options
from bilink.widgets.panels._table import Table
from bilink.widgets.panels._transfer import Download
from bilink.widgets.views._graph import read_graph
from bilink.widgets.views.network_view import LOOKS, NetworkView

MOST_SPARE_TESTS = 10_000_000  # kept from nulls no longer chosen, at 20 bytes each
_FILTERS = ("show_positive", "show_negative", "max_log10_p")


@with_null_options
class ProjectionExplorer(Panel):
    """Project data under any null, and explore the network, its links and its pairs.

    `null`, `opposing`, `signed`, `alpha`, `correction`, `compare`, `show_camps`, `show_placebo`
    and the nulls' options, such as `within` and `given`, can be read and set later.

    Parameters
    ----------
    data : Bipartite, optional
        With none, the explorer asks for a file.
    null, alpha, correction
        As for `bilink.project`. The null starts as the peers null that suits the data.
    compare : str, optional
        A second null.
    color, size, colors
        As for `NetworkView`.
    show_camps, show_placebo : bool
        Whether to colour by `Network.camps`, and to run `Network.placebo`.
    **options
        `opposing`, `signed`, and the null's own as for `bilink.project`, such as `within`.

    Attributes
    ----------
    network : Network
        For the settings as they now are. Like the other results, it waits for them.
    comparison : Comparison or None
        The links shared with, and unique to, the null in `compare`.
    camps : Camps or None
    view : NetworkView

    Examples
    --------
    >>> explorer = ProjectionExplorer(bilink.datasets.davis(), "birg", correction="none")
    >>> explorer.alpha = 0.05
    >>> explorer.network.alpha
    0.05
    """

    null, signed, compare, alpha, correction = Setting(), Setting(), Setting(), Setting(), Setting()
    show_camps, show_placebo = Setting(), Setting()
    network, comparison, camps = Result(), Result(), Result()
    opened: ClassVar[WeakValueDictionary[str, "ProjectionExplorer"]] = WeakValueDictionary()
    """By a key that `code` uses for data which the notebook has given no name."""
    _REUSING = ("alpha", "correction", "show_camps", "show_placebo")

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
        colors: Mapping[Hashable, str] | None = None,
        show_camps: bool = False,
        show_placebo: bool = False,
        **options: Any,
    ) -> None:
        self._question, self._pair, self._data = Question(), PairReport(), data
        controls = self._question.controls | threshold_controls()
        controls["compare"] = Menu("Compare with", {"nothing": None})
        controls |= {"show_camps": checkbox("Camps"), "show_placebo": checkbox("Placebo")}
        super().__init__(**controls)
        self.opened[self.model_id[:8]] = self
        self.alpha, self.correction = alpha, correction
        self.show_camps, self.show_placebo = show_camps, show_placebo
        if data is not None:
            self._question.reset(data, null, **options)
            self._offer_comparisons(data)
            self.compare = compare
        elif null or compare or options:
            raise TypeError("A null and its options need data; after an upload, use the menus.")
        self.view = NetworkView(color=color, size=size, colors=colors, height=440)
        self.view.observe(self._follow_view, ["selected", "selected_edge", *_FILTERS, *LOOKS])
        self._form = FileForm(self._load) if data is None else None
        self._lay_out()
        if self._results:  # only now can the columns be checked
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
            self._question.oppose(opposing)

    @property
    def selected_edges(self) -> pd.DataFrame:
        """The rows of `network.edges` that the table lists."""
        self._worker.wait()
        return self.view.visible_edges.loc[self._table.ids]

    @property
    def pair(self) -> bilink.PairDetail | None:
        """The test of the pair that was clicked."""
        self._worker.wait()
        self._clicked._worker.wait()
        return self._pair.detail  # type: ignore[no-any-return]

    @property
    def placebo(self) -> Any:
        """The `Placebo` on show, or None."""
        self._worker.wait()
        self._checking._worker.wait()
        return self._placebo

    @property
    def code(self) -> str:
        """Python that gives what is on show. For an upload, it keeps a copy of the file to read."""
        self._worker.wait()
        return self._python() if self._results else ""

    def _lay_out(self) -> None:
        self._table = Table(
            self._pick_row, "p-value", {"p-value": p_text, "Adjusted": adjusted_text}
        )
        self._balance, self._overlap, pair = Figure(), Figure(), self._pair
        self._note, self._findings, self._placebo_words = Prose(style="note"), Prose(), Prose()
        self._code, self._methods = Prose(style="code"), Prose()
        self._checking = Aside(self._run_placebo, self._placebo_words)
        figures = box("row", pair.table, pair.laws, pair.blocks)
        self._clicked = Aside(self._explain, figures, pair.words, pair.events)
        parts = {"Show the Python": self._code, "Show the methods": self._methods}
        toggles = [checkbox(text) for text in parts]
        for toggle, part in zip(toggles, parts.values(), strict=True):
            reveal(part, False)
            toggle.observe(lambda change, part=part: reveal(part, change["new"]), "value")
        toggles[0].observe(self._follow_cells, "value")
        files = ["edges.csv", "nodes.csv", "network.graphml", "network.gexf"]
        download = Download(
            files, lambda to: self.network.save(to, to.stem.replace("network", "edges"))
        )
        self._choices = box("toolbar", *self.controls.values())
        self._shown = box(
            "result",
            *(self._note, self._findings, self._checking, self.view, pair.verdict),
            *(self._table, self._clicked, box("row", self._balance, self._overlap)),
            *(box("toolbar", download, *toggles), *parts.values()),
        )
        self._start([*filter(None, [self._form]), self._choices], [self._shown])

    def _offer_comparisons(self, data: bilink.Bipartite) -> None:
        nulls = {null: null for null in nulls_for(data.kind)}
        self.controls["compare"].offer({"nothing": None} | nulls, keep=True)

    def _load(self, data: bilink.Bipartite | None) -> None:
        with self._together():
            if data is not None:
                self._question.carry_over(data)
                self._offer_comparisons(data)
            self._data = data

    def _spell(self, use: Use) -> str:
        if self._form and use.name not in self.controls:
            return self._form._spell(use)
        return super()._spell(use)

    def _settings(self) -> dict[str, Any]:
        reveal(self._choices, self._data is not None)
        nulls = [self.null, self.compare] if self._data is not None else []
        if nulls:
            self._question.reveal(*nulls)
        questions = [self._question.arguments(null) for null in nulls if null]
        return super()._settings() | {"data": self._data, "questions": questions}

    def _compute(self, settings: Any) -> Callable[[], None]:
        data, questions = settings.data, settings.questions
        if data is None:
            return self._clear
        tests = self._pair_tests(data, questions)
        network, *others = (
            family.validate(settings.alpha, settings.correction) for family in tests
        )
        for drawn in (network, *others):
            read_graph(drawn)  # refuses one too large to draw, before its triangles are counted
        camps = network.camps() if settings.show_camps else None
        network = network.with_attributes(camps.membership) if camps else network
        balance = draw(charts.balance(network)) if -1 in tests[0].signs else ""
        comparison, overlap, unique = network.compare(*others) if others else None, "", {}
        if comparison:
            names = [
                settings.null,
                settings.compare + " again" * (settings.null == settings.compare),
            ]
            overlap = draw(charts.comparison(comparison, names=names))
            unique = {f"only {names[0]}": "only_first", f"only {names[1]}": "only_second"}
        results: dict[str, Any] = {"network": network, "comparison": comparison, "camps": camps}
        results["unique"] = unique
        results |= {"data": data, "questions": questions, "tests": tests[0], "edges": network.edges}

        def show() -> None:
            before, self._results = self._results, {}  # the view's selection changes on the way
            self._show_network(results, before)
            self._results = results | {"rows": _rows(results, self.view._shown.names)}
            self._note.show(null_words(network._family))
            self._findings.show(repr(camps) if camps else "")
            self._checking.ask(*[network] * settings.show_placebo)
            self._balance.show(balance)
            self._overlap.show(overlap)
            self._methods.show(*network.methods().split("\n\n"))
            self._follow_view()
            reveal(self._shown, True)

        return show

    def _clear(self) -> None:
        self._results = {}
        self._checking.ask()
        self._clicked.ask()
        reveal(self._shown, False)

    def _show_network(self, results: Any, before: Any) -> None:
        view, network, same = self.view, results["network"], results["tests"] is before.get("tests")
        if not same:  # another null's p-values are on another scale
            view.max_log10_p = None
        served = same and not network.nodes["degree"].reindex(view._parked).any()
        with view.hold_sync():
            view.show(network, keep_positions=served or view._placed or bool(view._moved))
            view.highlight(
                edges={k: getattr(results["comparison"], v) for k, v in results["unique"].items()}
            )
            if results["camps"] and not before.get("camps"):
                view.color = "camp"

    def _pair_tests(self, data: Any, questions: list[dict[str, Any]]) -> list[bilink.PairTests]:
        kept: dict[str, Any] = self._stage("tests", data, dict)
        keys = [repr({k: expression(v, str(id(v))) for k, v in q.items()}) for q in questions]
        spare = [key for key in kept if key not in keys]
        while sum(kept[key].n_tests for key in spare) > MOST_SPARE_TESTS:
            del kept[spare.pop(0)]
        for key, question in zip(keys, questions, strict=True):
            if key not in kept:
                kept[key] = bilink.pair_tests(data, **question)
        return [kept[key] for key in keys]

    def _run_placebo(self, network: Any = None) -> Callable[[], None]:
        self._placebo_words.show("Running the placebo." * (network is not None))
        self._placebo = network and network.placebo()
        return lambda: self._placebo_words.show(
            repr(self._placebo).replace("\n", " ") * bool(network)
        )

    def _explain(self, *asked: Any) -> Callable[[], None]:
        if not asked:
            return self._pair.prepare()
        tests, pair, *verdict = asked
        return self._pair.prepare(tests.detail(*pair), tests._family.data, *verdict)

    def _follow_view(self, change: Any = None) -> None:
        with self._showing:
            if not self._results:
                return
            view, edges, network = self.view, self._results["edges"], self._results["network"]
            edge, selected = view.selected_edge, view.selected
            if change and change["name"] == "selected" and edge and {*edge} != {*selected}:
                view.selected_edge = None  # the later choice wins, and this comes back here
                return
            # Clicking a link selects its ends; the table then stays, to be clicked through.
            if change is None or edge is None or change["name"] in _FILTERS:
                listed, narrowed = view.visible_edges, bool(selected and edge is None)
                if narrowed:
                    listed = listed[
                        listed["source"].isin(selected) | listed["target"].isin(selected)
                    ]
                what = "links" + " of the selection" * narrowed
                self._table.show(self._results["rows"].loc[listed.index], what)
            pair = edge or (selected if len(selected) == 2 else ())
            found = edges[edges["source"].isin(pair) & edges["target"].isin(pair)]
            self._table.mark(next(iter(found.index), None))
            names = [view._shown.names[at] for at in find(network.agents, pair)]
            link = next(zip(found["sign"], found["p_adjusted"], strict=True), None)
            threshold = (
                f"at alpha = {network.alpha:g} with {bilink.CORRECTIONS[network.correction]}"
            )
            self._clicked.ask(*[self._results["tests"], pair, names, link, threshold] * bool(pair))
            self._show_code()

    def _follow_cells(self, change: Any) -> None:
        """Any cell may give a name in the code on show to other data."""
        if shell := get_ipython():
            follow = shell.events.register if change["new"] else shell.events.unregister
            follow("post_run_cell", self._show_code)
        self._show_code()

    def _show_code(self, _: object = None) -> None:
        with self._showing:
            if self._results and self._code.comm and self._code.layout.display is None:
                self._code.show(self._python())

    def _pick_row(self, number: int) -> None:
        with self._showing:
            ends = tuple(self._results["edges"][end].iloc[number] for end in ("source", "target"))
        with self.view.hold_trait_notifications():
            self.view.selected_edge, self.view.selected = ends, ends

    def _python(self) -> str:
        results, here = (
            self._results,
            f"bilink.widgets.ProjectionExplorer.opened[{self.model_id[:8]!r}]",
        )
        lines = ["import bilink", "from bilink.widgets import NetworkView", ""]
        lines += [self._form.code()] if self._form else []
        data = "data" if self._form else expression(results["data"], f"{here}.data")
        threshold = {name: getattr(results["network"], name) for name in ("alpha", "correction")}
        for name, question in zip(("net", "other"), results["questions"], strict=False):
            asked = {k: expression(v, f"{here}.{k}") for k, v in (question | threshold).items()}
            lines.append(call_text(f"{name} = bilink.project", data, **asked))
        lines += ["net = net.with_attributes(net.camps().membership)"] * bool(results["camps"])
        looks = {name: getattr(self.view, name) for name in (*LOOKS, *_FILTERS)}
        usual = {k for k, v in looks.items() if v == self.view.trait_defaults(k)}
        looks = {k: v for k, v in looks.items() if k not in usual - {"color", "show_labels"}}
        looks |= {"colors": self.view._shown.colors} if self.view._shown.colors else {}
        lines.append(
            call_text("view = NetworkView", "net", **{k: repr(v) for k, v in looks.items()})
        )
        if results["comparison"]:
            lines += ["comparison = net.compare(other)", "unique = {"]
            lines += [f"    {key!r}: comparison.{part}," for key, part in results["unique"].items()]
            lines += ["}", "view.highlight(edges=unique)"]
        return "\n".join([*lines, "view"])

    def _pictured(self) -> Rows:
        if not self._results:
            return [[Prose("Run this cell in Jupyter to upload a file and explore it.")]]
        pair = self._pair
        told: Rows = [[pair.verdict], [pair.table, pair.laws], [pair.words]] if pair.detail else []
        found: Rows = [[self._findings], [self._placebo_words], [self.view], *told]
        return [*found, [self._balance, self._overlap], [self._methods]]


def _rows(results: Any, names: list[str]) -> pd.DataFrame:
    edges, agents, named = results["edges"], results["network"].agents, np.array(names, object)
    rows = {end.capitalize(): named[agents.get_indexer(edges[end])] for end in ("source", "target")}
    rows["Sign"] = edges["sign"].map(SIGN_NAMES) + np.where(edges["ambivalent"], ", ambivalent", "")
    rows |= {
        name.capitalize(): edges[name] for name in ("observed", "expected", "shared", "effect")
    }
    rows |= {"p-value": edges["log10_p"], "Adjusted": edges["p_adjusted"]}
    if comparison := results["comparison"]:
        pairs, shared = (
            pd.MultiIndex.from_frame(frame[["source", "target"]])
            for frame in (edges, comparison.shared)
        )
        rows["In both"] = np.where(pairs.isin(shared), "yes", "no")
    return pd.DataFrame(rows)
