"""The interactive view of a signed network."""

import re
from collections.abc import Hashable, Iterable, Mapping
from typing import Any

import numpy as np
import pandas as pd
import traitlets
from numpy.typing import NDArray
from scipy.spatial import KDTree

from bilink._checks import check_choice, listing
from bilink.data.attributes import name_column
from bilink.data.labels import as_list
from bilink.widgets import palette
from bilink.widgets.views._columns import default_color, encode_columns
from bilink.widgets.views._graph import Graph, locate, read_graph
from bilink.widgets.views._network_picture import Drawing, network_picture, positive_color
from bilink.widgets.views._picture import Picture
from bilink.widgets.views._view import View, as_text, front_end, narrow, pack
from bilink.widgets.views.layout import Positions, arrange, as_given

Edge = tuple[Hashable, Hashable]

MOST_LABELLED_NODES = 60
_GROUP_COLORS = [palette.CATEGORIES[index] for index in (2, 1, 3, 6, 4, 5, 0, 7)]
_GROUP_DASHES = ((), (7, 3), (2, 3), (7, 3, 2, 3))


class NetworkView(View):
    """Explore a `Network` or a networkx graph.

    `color`, `size` and `label` name node columns; "" means none. By default, nodes are coloured
    by their first attribute with few values, or else by community, and labelled by `name`.
    `colors` gives chosen values their own "#rrggbb". `positions` is another view's `.positions`,
    or a dict of (x, y); `seed` varies the layout that is computed without it.

    What the reader does comes back in `selected`, `selected_edge`, `positions` and
    `visible_edges`. Any trait can also be given as a keyword, set, or observed.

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
        seed: int = 0,
        **traits: Any,
    ) -> None:
        self._colors = dict(colors or {})
        if not all(re.fullmatch("#[0-9a-fA-F]{6}", str(c)) for c in self._colors.values()):
            raise ValueError(f'colors must look like "#2b7bba"; got {colors}.')
        graph = read_graph(network)
        if network is not None:
            for name, column in {"color": color, "size": size, "label": label}.items():
                check_choice(name, column or "", ["", *map(str, graph.nodes.columns)])
        xy = arrange(graph, seed) if positions is None else as_given(graph, positions)
        self._label, self._seed, self._revision = label, seed, 0
        self._wanted = {"color": color, "size": size}
        self._graph = read_graph(None)
        super().__init__()
        self._replace(network, graph, xy)
        self._parked = _unlinked(graph) if positions is None else []
        self._set_traits(traits)

    @property
    def network(self) -> Any:
        """What is shown."""
        return self._network

    def show(self, network: object, *, keep_positions: bool = True) -> None:
        """Swap in another network. Nodes that stay keep their places, and stay selected."""
        graph = read_graph(network)
        keep = keep_positions and graph.nodes.index.isin(self._graph.nodes.index).any()
        xy = as_given(graph, self.positions) if keep else arrange(graph, self._seed)
        if len(self._graph.nodes):
            self._wanted = {"color": self.color, "size": self.size}
        if not keep or self._moved:
            self._parked = [] if keep else _unlinked(graph)
        self._replace(network, graph, xy)

    def relayout(self, seed: int | None = None) -> None:
        """Lay out the network that is now shown afresh."""
        self._seed = self._seed if seed is None else seed
        self._parked = _unlinked(self._graph)
        self._place(arrange(self._graph, self._seed))
        self._unpark(self._highlight["groups"])

    @property
    def positions(self) -> pd.DataFrame:
        """Columns `x` and `y` by label, after any dragging. It can be set."""
        return pd.DataFrame(self._dragged(), index=self._graph.nodes.index, columns=["x", "y"])

    @positions.setter
    def positions(self, positions: Positions) -> None:
        self._place(as_given(self._graph, positions))
        self._parked = []

    @property
    def selected_nodes(self) -> pd.DataFrame:
        """The selected rows of the node table."""
        return self._graph.nodes.iloc[locate(self._graph.nodes.index, self.selected)]

    @property
    def visible_edges(self) -> pd.DataFrame:
        """The rows of the edge table that pass the sign toggles and the slider."""
        return self._graph.edges.iloc[np.sort(self._graph.rows[self._visible()])]

    def highlight(
        self,
        nodes: Iterable[Hashable] | Mapping[str, Iterable[Hashable]] = (),
        edges: Iterable[Edge] | Mapping[str, Iterable[Edge]] = (),
    ) -> None:
        """Bring out some nodes or pairs, linked or not, and fade the rest; with none, clear.

        A dict makes groups, each with its own colour and its key in the legend. Pairs bring their
        unlinked ends into the layout, unless you have given or dragged the positions.
        """
        index = self._graph.nodes.index
        groups: list[dict[str, Any]] = []
        for kind, given in (("nodes", nodes), ("pairs", edges)):
            named = isinstance(given, Mapping)
            items: Any = given.items() if isinstance(given, Mapping) else [("", given)]
            for place, (name, members) in enumerate(items):
                labels = as_list(members) if kind == "nodes" else _ends(members)
                if named or labels:
                    color = _GROUP_COLORS[place % len(_GROUP_COLORS)]
                    style = {
                        "name": as_text(name),
                        "color": self._colors.get(name, color) if named else palette.HIGHLIGHT,
                        "dash": _GROUP_DASHES[place % len(_GROUP_DASHES)],
                    }
                    groups.append({**style, kind: locate(index, labels).tolist()})
        with self.hold_sync():
            self._unpark(groups)
            self._highlight = {"revision": self._revision, "groups": groups}

    def picture(self) -> Picture:
        """The whole network as it is now filtered, coloured and highlighted."""
        shown = self._graph.linked | self.show_unlinked
        for group in self._highlight["groups"]:
            shown[group.get("nodes", group.get("pairs"))] = True
        drawing = Drawing(
            graph=self._graph,
            xy=self._dragged(),
            spacing=self._spacing,
            visible=self._visible(),
            shown=shown,
            labels=self._labels() if self.show_labels else None,
            color=(self.color, self._columns[self.color]) if self.color else None,
            size=(self.size, self._columns[self.size]) if self.size else None,
            groups=self._highlight["groups"],
        )
        return network_picture(drawing, self.title, self.height, self.max_log10_p)

    def __repr__(self) -> str:
        counts = f"{len(self._graph.nodes):,} nodes, {len(self._graph.edges):,} links"
        return f"NetworkView({counts}{', simulated' * self._graph.simulated})"

    def _replace(self, network: object, graph: Graph, xy: NDArray[np.float64]) -> None:
        columns = encode_columns(graph, self._colors)
        n_before = len(self._graph.nodes)
        self._network, self._graph, self._columns = network, graph, columns
        color, size = self._wanted["color"], self._wanted["size"]
        edge = self.selected_edge
        with self.hold_sync(), self.hold_trait_notifications():
            self.color = color if color == "" or color in columns else default_color(columns)
            self.size = size if size in columns else ""
            if self._revision == 0 or (len(graph.nodes) > MOST_LABELLED_NODES >= n_before):
                self.show_labels = len(graph.nodes) <= MOST_LABELLED_NODES
            self.selected = tuple(label for label in self.selected if label in graph.nodes.index)
            self.selected_edge = edge if edge and graph.edge_between(*edge) is not None else None
            self._highlight = {"groups": []}
            self._place(xy)

    def _place(self, xy: NDArray[np.float64]) -> None:
        graph = self._graph
        self._xy = xy
        self._spacing = [_spacing(xy[graph.linked]), _spacing(xy[~graph.linked])]
        self._revision += 1
        with self.hold_sync():
            self._scene = self._packed()
            self._moved = {}
            self._highlight = {**self._highlight, "revision": self._revision}
            self._send_selection()

    def _unpark(self, groups: list[dict[str, Any]]) -> None:
        """Lay out afresh if a pair ends in the grid of unlinked nodes, where it would not show."""
        graph = self._graph
        ends = [end for group in groups for end in group.get("pairs", ())]
        pairs = np.array(ends, np.intp).reshape(-1, 2)
        if not self._moved and graph.nodes.index.isin(self._parked)[pairs].any():
            pulled = graph.pulled_by(pairs[~graph.linked[pairs].all(axis=1)])
            self._parked = _unlinked(pulled)
            self._place(arrange(pulled, self._seed))

    def _packed(self) -> bytes:
        graph = self._graph
        header = {
            "revision": self._revision,
            "labels": self._labels(),
            "ids": [as_text(label) for label in graph.nodes.index],
            "columns": [
                {"name": name, **column._asdict(), "codes": None}
                for name, column in self._columns.items()
            ],
            "spacing": self._spacing,
            "tested": graph.tested,
            "simulated": graph.simulated,
            "palette": {
                "positive": positive_color(graph),
                "negative": palette.NEGATIVE,
                "plain": palette.CATEGORIES[0],
                "neutral": palette.NEUTRAL,
                "dash": palette.NEGATIVE_DASH,
            },
        }
        arrays = {
            "xy": self._xy.astype(np.float32),
            "pairs": narrow(graph.pairs),
            "sign": graph.sign,
            "log10p": graph.log10_p,
            "codes": narrow(np.array([column.codes for column in self._columns.values()])),
        }
        if {"observed", "expected"} <= {*graph.edges}:
            overlaps = graph.edges[["observed", "expected"]].to_numpy(float)[graph.rows]
            if (overlaps >= 0).all():
                arrays["tenths"] = narrow((10 * overlaps.T).round().astype(np.uint32))
        return pack(header, arrays)

    def _labels(self) -> list[str]:
        labels = [as_text(label) for label in self._graph.nodes.index]
        name = name_column(self._graph.nodes) if self._label is None else self._label
        column = self._columns.get(name)
        if column is None:
            return labels
        names = dict(enumerate(column.texts[:-1]))
        return [names.get(code, label) for code, label in zip(column.codes, labels, strict=True)]

    def _visible(self) -> NDArray[np.bool_]:
        visible = np.where(self._graph.sign > 0, self.show_positive, self.show_negative)
        if self.max_log10_p is not None and self._graph.tested:
            visible &= self._graph.log10_p <= np.float32(self.max_log10_p)
        return visible

    def _dragged(self) -> NDArray[np.float64]:
        xy = self._xy.copy()
        if self._moved.get("revision") == self._revision:
            for node, place in self._moved["nodes"].items():
                xy[int(node)] = place
        return xy

    @traitlets.validate("color", "size")
    def _check_column(self, proposal: Any) -> Any:
        check_choice(proposal["trait"].name, proposal["value"], ["", *self._columns])
        return proposal["value"]

    @traitlets.validate("max_log10_p")
    def _check_limit(self, proposal: Any) -> Any:
        limit = proposal["value"]
        if limit is not None and not -np.inf < limit <= 0:
            raise ValueError(f"max_log10_p is a logarithm: -2 means p <= 0.01. Got {limit}.")
        return limit

    @traitlets.validate("selected")
    def _check_selected(self, proposal: Any) -> tuple[Hashable, ...]:
        index = self._graph.nodes.index
        return tuple(index[locate(index, as_list(proposal["value"]))].unique().tolist())

    @traitlets.validate("selected_edge")
    def _check_edge(self, proposal: Any) -> Edge | None:
        if proposal["value"] is None:
            return None
        ends = _ends([proposal["value"]])
        edge = self._graph.edge_between(*ends)
        if edge is None:
            raise ValueError(f"No link joins {listing(ends)}; choose a row of the edge table.")
        return self._edge_labels(edge)

    def _edge_labels(self, edge: int) -> Edge:
        source, target = self._graph.nodes.index[self._graph.pairs[edge]].tolist()
        return source, target

    @traitlets.observe("selected", "selected_edge")
    def _send_selection(self, _: object = None) -> None:
        self._picked = {
            "revision": self._revision,
            "nodes": locate(self._graph.nodes.index, self.selected).tolist(),
            "edge": self.selected_edge and self._graph.edge_between(*self.selected_edge),
        }

    @traitlets.observe("_picked")
    def _receive_selection(self, _: object) -> None:
        picked = self._picked
        if picked["revision"] != self._revision:  # a click on a network since replaced
            self._send_selection()
            return
        with self.hold_trait_notifications():
            self.selected = tuple(self._graph.nodes.index[picked["nodes"]])
            edge = picked["edge"]
            self.selected_edge = None if edge is None else self._edge_labels(edge)


def _unlinked(graph: Graph) -> list[Hashable]:
    """The nodes that the layout parks in a grid."""
    return graph.nodes.index[~graph.linked].tolist()


def _ends(edges: Any) -> list[Hashable]:
    """Source, target, source, target, ... of pairs, or of an edge table."""
    if isinstance(edges, pd.DataFrame):
        edges = zip(edges["source"], edges["target"], strict=True)
    pairs = [as_list(edge) for edge in edges]
    if any(len(pair) != 2 for pair in pairs):
        raise ValueError("An edge must be a pair of labels, (source, target).")
    return [label for pair in pairs for label in pair]


def _spacing(xy: NDArray[np.float64]) -> float | None:
    """The usual distance to the nearest other node, which sets how large nodes are drawn."""
    distinct = np.unique(xy, axis=0)
    if len(distinct) < 2:
        return None
    return float(np.median(KDTree(distinct).query(distinct, k=[2])[0]))
