"""The interactive view of a signed network."""

import re
from collections.abc import Hashable, Iterable, Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
import traitlets
from numpy.typing import NDArray

from bilink._checks import check_choice, listing
from bilink.data.labels import as_list
from bilink.widgets import palette
from bilink.widgets._words import as_text, find
from bilink.widgets.views._columns import default_color
from bilink.widgets.views._graph import read_graph
from bilink.widgets.views._network_picture import network_picture
from bilink.widgets.views._picture import WIDTH, Entry, Picture
from bilink.widgets.views._scene import Scene
from bilink.widgets.views._view import View, front_end
from bilink.widgets.views.layout import Positions, arrange, as_given, drawn_in

Edge = tuple[Hashable, Hashable]

LOOKS = ("color", "size", "show_unlinked", "show_labels", "max_log10_p")
_PAIR_DASHES = ((), (7, 3), (2, 3), (7, 3, 2, 3))


class NetworkView(View):
    """Explore a network. What the reader does comes back in `selected` and `positions`.

    Parameters
    ----------
    network : Network or networkx.Graph, optional
        A directed one is drawn with arrows.
    color, size, label : str, optional
        Node columns; "" means none. By default, nodes are coloured by their first attribute with
        few values, or else by community, and labelled by `name`.
    colors : dict, optional
        A "#rrggbb" for chosen values.
    positions : pandas.DataFrame or dict, optional
        Another view's `.positions`, or (x, y) by label.
    seed : int or None
        Varies the layout that is computed without `positions`.
    **traits
        `title`, `height`, `show_positive`, `show_negative`, `show_unlinked`, `show_labels`,
        `max_log10_p`, `selected` (labels or names) and `selected_edge` (a pair of them). These,
        `color` and `size` can also be set later, and observed.

    Examples
    --------
    >>> import networkx as nx
    >>> view = NetworkView(nx.karate_club_graph(), color="club", size="degree")
    >>> view.selected = [0, 33]
    >>> view.selected_nodes["club"].tolist()
    ['Mr. Hi', 'Officer']
    """

    _esm = front_end("network.js")

    color = traitlets.Unicode().tag(sync=True)
    size = traitlets.Unicode().tag(sync=True)
    show_positive = traitlets.Bool(True).tag(sync=True)
    show_negative = traitlets.Bool(True).tag(sync=True)
    show_unlinked = traitlets.Bool(True).tag(sync=True)
    show_labels = traitlets.Bool().tag(sync=True)
    max_log10_p = traitlets.Float(None, allow_none=True).tag(sync=True)
    selected = traitlets.Any(())
    selected_edge = traitlets.Any(None)

    # These hold node positions, so each names the revision of the scene that it is about.
    _picked = traitlets.Dict().tag(sync=True)
    _moved = traitlets.Dict().tag(sync=True)
    _highlight = traitlets.Dict().tag(sync=True)

    def __init__(
        self,
        network: object = None,
        *,
        color: str | None = None,
        size: str = "",
        label: str | None = None,
        colors: Mapping[Hashable, str] | None = None,
        positions: Positions | None = None,
        seed: int | None = 0,
        **traits: Any,
    ) -> None:
        if not all(re.fullmatch("#[0-9a-fA-F]{6}", str(c)) for c in (colors or {}).values()):
            raise ValueError(f'colors must look like "#2b7bba"; got {colors}.')
        graph = read_graph(network)
        if network is not None:
            for name, column in {"color": color, "size": size, "label": label}.items():
                check_choice(name, column or "", ["", *map(str, graph.nodes.columns)])
        xy = arrange(graph, seed) if positions is None else as_given(graph, positions)
        self._shown = Scene(read_graph(None), xy[:0], dict(colors or {}), label)
        self._seed, self._revision, self._wanted = seed, 0, (color, size)
        self._placed = positions is not None  # by the user, so that nothing may move the nodes
        self._parked = graph.nodes.index[~graph.linked & (positions is None)]  # in the grid
        super().__init__()
        self._replace(network, replace(self._shown, graph=graph, xy=xy))
        self._set_traits(traits)
        self.on_msg(self._answer)

    @property
    def network(self) -> Any:
        """What is shown."""
        return self._network

    def show(self, network: object, *, keep_positions: bool = True) -> None:
        """Swap in another network. Nodes that stay remain selected.

        Parameters
        ----------
        network : Network or networkx.Graph
        keep_positions : bool
            Whether nodes keep their places. Those that gain a first link leave the grid, unless
            you dragged them.
        """
        graph, before = read_graph(network), self._shown.graph.nodes.index
        if len(before):
            self._wanted = self.color, self.size
        if keep_positions and graph.nodes.index.isin(before).any():
            self._placed |= bool(self._moved)
            dragged = (self._dragged() != self._shown.xy).any(axis=1)
            self._parked = self._parked.difference(before[dragged], sort=False)
            loose = graph.nodes.index.isin(self._parked) & graph.linked
            xy = as_given(graph, self._frame(self._dragged() if self._moved else self._home))
            xy = drawn_in(graph, xy, loose)
            self._parked = self._parked.difference(graph.nodes.index[loose], sort=False)
        else:
            xy, self._placed = arrange(graph, self._seed), False
            self._parked = graph.nodes.index[~graph.linked]
        self._replace(network, replace(self._shown, graph=graph, xy=xy))

    def relayout(self, seed: int | None = 0) -> None:
        """Lay out the network that is now shown afresh, which undoes any dragging.

        Parameters
        ----------
        seed : int or None
            Another seed gives another layout, and None a fresh one each time.
        """
        graph, self._seed = self._shown.graph, seed
        self._placed, self._parked = False, graph.nodes.index[~graph.linked]
        self._home, self._moved = arrange(graph, self._seed), {}
        self._place(self._highlight["groups"], self._home)

    @property
    def positions(self) -> pd.DataFrame:
        """Columns `x` and `y` by label, after any dragging. It can be set."""
        return self._frame(self._dragged())

    @positions.setter
    def positions(self, positions: Positions) -> None:
        self._home, self._moved = as_given(self._shown.graph, positions), {}
        self._placed, self._parked = True, self._parked[:0]
        self._place(self._highlight["groups"], self._home)

    @property
    def selected_nodes(self) -> pd.DataFrame:
        """The selected rows of the node table."""
        return self._shown.graph.nodes.iloc[self._find(self.selected)]

    @property
    def neighbours(self) -> tuple[Hashable, ...]:
        """The other nodes that a visible link joins to the selection."""
        pairs, chosen = self._shown.graph.pairs[self._visible()], self._find(self.selected)
        return self._labels(np.setdiff1d(pairs[np.isin(pairs, chosen).any(axis=1)], chosen))

    @property
    def visible_edges(self) -> pd.DataFrame:
        """The rows of the edge table that pass the sign toggles and the slider."""
        graph = self._shown.graph
        return graph.edges.iloc[np.sort(graph.rows[self._visible()])]

    def highlight(
        self,
        nodes: Iterable[Hashable] | Mapping[str, Iterable[Hashable]] = (),
        edges: Iterable[Edge] | Mapping[str, Iterable[Edge]] = (),
    ) -> None:
        """Bring out some nodes or pairs and fade the rest; with none, clear.

        Parameters
        ----------
        nodes, edges : list or dict
            Labels, and pairs of labels that need not be linked. A dict makes groups, each with its
            own colour and its key in the legend. While they are highlighted, pairs bring their
            unlinked ends into the layout, unless you have given or dragged the positions.
        """
        groups = []
        for kind, given in (("nodes", nodes), ("pairs", edges)):
            items: Any = given.items() if isinstance(given, Mapping) else [("", given)]
            for place, (name, members) in enumerate(items):
                colors = palette.GROUPS if kind == "nodes" else palette.PAIRS
                color = self._shown.colors.get(name, colors[place % len(colors)])
                group: Entry = {"text": as_text(name), "color": color}
                group |= {"dash": _PAIR_DASHES[place % 4]} if kind == "pairs" else {}
                labels = as_list(members) if kind == "nodes" else _ends(members)
                if labels or isinstance(given, Mapping):
                    groups.append(group | {kind: self._find(labels).tolist()})
        self._place(groups)

    def picture(self) -> Picture:
        """The whole network as it is now filtered, coloured, highlighted and selected.

        Returns
        -------
        Picture
        """
        choices = {name: getattr(self, name) for name in LOOKS}
        choices |= {"nodes": self._picked["nodes"], "edge": self._picked["edge"]}
        choices |= {"groups": self._highlight["groups"], "xy": self._dragged()}
        drawing = self._shown.drawing(WIDTH, self.height, self._visible(), **choices)
        return network_picture(drawing, self.title, self._shown.graph.simulated)

    def __repr__(self) -> str:
        graph = self._shown.graph
        counts = f"{len(graph.nodes):,} nodes, {len(graph.edges):,} links"
        return f"NetworkView({counts}{', simulated' * graph.simulated})"

    def _replace(self, network: object, scene: Scene) -> None:
        were_few, graph, edge = self._shown.few, scene.graph, self.selected_edge
        self._network, self._shown, self._home = network, scene, scene.xy
        color, size = self._wanted
        with self.hold_sync(), self.hold_trait_notifications():
            self.color = color if color in ("", *scene.columns) else default_color(scene.columns)
            self.size = size if size in scene.columns else ""
            if self._revision == 0 or (were_few and not scene.few):
                self.show_labels = scene.few
            if (graph.log10_p > (self.max_log10_p or 0)).all():  # the slider would hide every link
                self.max_log10_p = None
            self.selected = tuple(label for label in self.selected if label in graph.nodes.index)
            self.selected_edge = edge if edge and graph.edge_between(*edge) is not None else None
            self._moved = {}
            self._place([], scene.xy)

    def _place(self, groups: list[Entry], xy: NDArray[np.float64] | None = None) -> None:
        """Highlight `groups`, and send the scene if there is a new `xy` or their pairs need one."""
        graph = self._shown.graph
        pairs = np.array([end for g in groups for end in g.get("pairs", ())], int).reshape(-1, 2)
        parked = graph.nodes.index.isin(self._parked)[pairs].any(axis=1)
        if not (self._placed or self._moved):  # a pair would not show in the grid of unlinked nodes
            wanted = arrange(graph.pulled_by(pairs[parked]), self._seed) if parked.any() else None
            wanted = self._home if wanted is None else wanted
            xy = wanted if xy is not None or wanted is not self._shown.xy else None
        with self.hold_sync():
            if xy is not None:
                self._shown = self._shown if xy is self._shown.xy else replace(self._shown, xy=xy)
                self._revision += 1
                self._scene = self._shown.packed(self._revision)
                self._send_selection()
            for group in groups:
                ends = np.array(group.get("pairs", ()), int).reshape(-1, 2)
                group["bends"] = self._shown.bends(ends).round(3).tolist()
            self._highlight = {"revision": self._revision, "groups": groups}

    def _answer(self, _: object, message: dict[str, Any], __: object) -> None:
        if message["action"] == "relayout":  # with nothing to undo, try another layout
            self.relayout((self._seed or 0) + (not (self._placed or self._moved)))
        self.send(message)

    def _frame(self, xy: NDArray[np.float64]) -> pd.DataFrame:
        return pd.DataFrame(xy, index=self._shown.graph.nodes.index, columns=["x", "y"])

    def _find(self, labels: Iterable[Hashable]) -> NDArray[np.intp]:
        return find(self._shown.graph.nodes.index, labels, names=self._shown.names)

    def _labels(self, places: Any) -> tuple[Hashable, ...]:
        return tuple(self._shown.graph.nodes.index[places].tolist())

    def _visible(self) -> NDArray[np.bool_]:
        graph = self._shown.graph
        visible = np.where(graph.sign > 0, self.show_positive, self.show_negative)
        if self.max_log10_p is not None and graph.tested:
            visible &= graph.log10_p <= np.float32(self.max_log10_p)
        return visible

    def _dragged(self) -> NDArray[np.float64]:
        xy = self._shown.xy.copy()
        if self._moved.get("revision") == self._revision:
            for node, place in self._moved["nodes"].items():
                xy[int(node)] = place
        return xy

    @traitlets.validate("color", "size")
    def _check_column(self, proposal: Any) -> Any:
        check_choice(proposal["trait"].name, proposal["value"], ["", *self._shown.columns])
        return proposal["value"]

    @traitlets.validate("max_log10_p")
    def _check_limit(self, proposal: Any) -> Any:
        limit = proposal["value"]
        if limit is not None and not -np.inf < limit <= 0:
            raise ValueError(f"max_log10_p is a logarithm: -2 means p <= 0.01. Got {limit}.")
        return limit

    @traitlets.validate("selected")
    def _check_selected(self, proposal: Any) -> tuple[Hashable, ...]:
        return self._labels(pd.unique(self._find(as_list(proposal["value"]))))

    @traitlets.validate("selected_edge")
    def _check_edge(self, proposal: Any) -> tuple[Hashable, ...] | None:
        if proposal["value"] is None:
            return None
        ends = self._labels(self._find(_ends([proposal["value"]])))
        edge = self._shown.graph.edge_between(*ends)
        if edge is None:
            raise ValueError(f"No link joins {listing(ends)}; choose a row of the edge table.")
        return self._labels(self._shown.graph.pairs[edge])

    @traitlets.observe("selected", "selected_edge")
    def _send_selection(self, _: object = None) -> None:
        self._picked = {
            "revision": self._revision,
            "nodes": self._find(self.selected).tolist(),
            "edge": self.selected_edge and self._shown.graph.edge_between(*self.selected_edge),
        }

    @traitlets.observe("_picked")
    def _receive_selection(self, _: object) -> None:
        nodes, edge = self._picked["nodes"], self._picked["edge"]
        if self._picked["revision"] != self._revision:  # a click on a network since replaced
            self._send_selection()
            return
        with self.hold_trait_notifications():
            self.selected = self._labels(nodes)
            self.selected_edge = (
                None if edge is None else self._labels(self._shown.graph.pairs[edge])
            )


def _ends(edges: Any) -> list[Hashable]:
    """Source, target, source, target, ... of pairs, or of an edge table."""
    if isinstance(edges, pd.DataFrame):
        edges = zip(edges["source"], edges["target"], strict=True)
    pairs = [as_list(edge) for edge in edges]
    if any(len(pair) != 2 for pair in pairs):
        raise ValueError("An edge must be a pair of labels, (source, target).")
    return [label for pair in pairs for label in pair]
