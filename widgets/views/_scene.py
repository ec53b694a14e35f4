"""How a network looks. The live view, the picture and the chart all paint this one scene."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from bilink.widgets import palette
from bilink.widgets._words import as_text, counted, p_text, shown_names
from bilink.widgets.views import _geometry
from bilink.widgets.views._columns import Column, encode_columns
from bilink.widgets.views._geometry import Floats
from bilink.widgets.views._graph import Graph
from bilink.widgets.views._picture import WIDTH, Entry, shorten, text_width
from bilink.widgets.views._view import narrow, pack

MOST_LABELLED_NODES = 60
MARGIN, LABEL_SIZE, LONGEST_LABEL = 28, 11, 60
FADES = {"node": 0.22, "focus": 0.25, "link": 0.6, "sparse": 0.55, "mostSparse": 300}
# The more ink a bundle takes, the thinner and fainter its lines; the more links, the fainter all
# of them together, or they would drown the nodes. Both go by `_level`.
_AMOUNTS = 2 ** (np.arange(140) / 4)
_WEIGHTS = (20_000 / _AMOUNTS) ** 0.6
PENS = np.column_stack([_WEIGHTS.clip(0.08, 0.85), (1.4 * _WEIGHTS).clip(0.7, 1.4)]).round(3)
CEILINGS = ((3000 / _AMOUNTS) ** 0.3).clip(0.45, 1).round(3)


class Lines(NamedTuple):
    """Lines of one style, each through as many points."""

    points: Floats
    color: str
    dash: Sequence[int]
    opacity: float
    width: float
    ceiling: float = 1  # the opacity that any number of them reach together


class Drawing(NamedTuple):
    """A scene in pixels, in the order of painting."""

    links: list[Lines]
    nodes: pd.DataFrame  # x, y, radius, color, shape, opacity and ringed, by position
    chosen: list[Lines]  # the selected link passes over other nodes, so as not to end at them
    labels: pd.DataFrame  # x, y, text
    key: list[Entry]
    height: int


@dataclass(frozen=True)
class Scene:
    """A graph at its places, with all that the reader's choices pick from."""

    graph: Graph
    xy: Floats
    colors: Mapping[Hashable, str]
    label: str | None = None

    @cached_property
    def columns(self) -> dict[str, Column]:
        return encode_columns(self.graph, self.colors)

    @cached_property
    def names(self) -> list[str]:
        return shown_names(self.graph.nodes.rename(columns=str), self.label)

    @property
    def few(self) -> bool:
        """Whether labels start on show. A grid of unlinked nodes has room for none anyway."""
        return bool((self.graph.linked.sum() or len(self.xy)) <= MOST_LABELLED_NODES)

    @cached_property
    def _labels(self) -> tuple[list[str], NDArray[np.uint8], Floats]:
        labels = [*map(_as_label, self.names)]
        usual = self._scale(self.xy, WIDTH, 480, 0)
        best_linked = np.argsort(-self.graph.degree, kind="stable")
        return labels, *_geometry.label_places(self.xy, labels, best_linked, LABEL_SIZE, usual)

    @cached_property
    def _looks(self) -> dict[str, Any]:
        """Sizes and colours. Each radius is (per unit of scale, least, most): unlinked, linked."""
        linked, signed = self.graph.linked, bool((self.graph.sign < 0).any())
        lone, usual = (min(_geometry.spacing(self.xy[kind]), 1e30) for kind in (~linked, linked))
        smaller = 0.7 if linked.any() else 1
        widest = text_width(max(map(_as_label, self.names), key=len, default=""), LABEL_SIZE)
        apart = usual if linked.sum() > 1 else lone if len(linked) > 1 else 1
        return {
            "radii": [
                (0.34 * min(lone, smaller * usual), 0.9, 7.5 * smaller),
                (0.34 * usual, 0.9, 7.5),
            ],
            "mostScale": max(160 if self.graph.directed else 90, widest + 10) / apart,
            "labelRoom": widest / 2,
            "plain": palette.GROUPS[0],
            # With no sign to tell apart, links are grey and leave colour to the nodes.
            "signs": [
                {"text": "negative", "color": palette.NEGATIVE, "dash": palette.NEGATIVE_DASH},
                {"text": "positive", "color": palette.POSITIVE, "dash": ()}
                if signed
                else {"text": "", "color": palette.NEUTRAL, "dash": ()},
            ],
        }

    @cached_property
    def _link_bends(self) -> Floats:
        bends = self.bends(self.graph.pairs)
        if self.graph.directed:  # two arrows between the same nodes each keep to their own side
            there, back = ((self.graph.pairs[:, ::way] @ (len(self.xy), 1)) for way in (1, -1))
            bends[np.isin(there, back) & (bends == 0)] = 0.08
        return bends

    def bends(self, pairs: NDArray[np.intp]) -> Floats:
        """The curves that keep these pairs clear of other nodes, in a view of the usual size."""
        scale = self._scale(self.xy, WIDTH, 480, 0)
        return _geometry.bends(self.xy, pairs, (self._radii(scale)[1] + 3) / scale)

    def _scale(self, xy: Floats, width: int, height: int, room: float) -> float:
        extent = np.ptp(xy, axis=0) if len(xy) else np.zeros(2)
        fitting = (extent / (np.array([width - 2 * room, height]) - 2 * MARGIN)).max()
        return float(1 / max(fitting, 1 / self._looks["mostScale"]))

    def _radii(self, scale: float) -> Floats:
        return np.array([np.clip(scale * reach, *ends) for reach, *ends in self._looks["radii"]])

    def packed(self, revision: int) -> bytes:
        """The scene for static/network.js, which applies the reader's choices with no kernel."""
        graph, (labels, sides, scales) = self.graph, self._labels
        header = self._looks | {
            "revision": revision,
            "labels": labels,
            "ids": [as_text(label) for label in graph.nodes.index],
            "columns": [
                {"name": name, **column._asdict(), "codes": None}
                for name, column in self.columns.items()
            ],
            "sides": _geometry.SIDES.tolist(),
            "arrow": _geometry.ARROW.tolist(),
            "pens": PENS.tolist(),
            "ceilings": CEILINGS.tolist(),
            "fades": FADES,
            "margin": MARGIN,
            "labelSize": LABEL_SIZE,
            **{name: getattr(graph, name) for name in ("tested", "directed", "simulated")},
        }
        fine = {"xy": self.xy, "bends": self._link_bends, "labelScales": scales}
        arrays: dict[str, Any] = {name: part.astype(np.float32) for name, part in fine.items()}
        arrays |= {"pairs": narrow(graph.pairs), "sign": graph.sign, "log10p": graph.log10_p}
        arrays["codes"] = narrow(np.array([column.codes for column in self.columns.values()]))
        for name in {"observed", "expected", "shared"} & {*graph.edges}:
            values = pd.to_numeric(graph.edges[name], errors="coerce").to_numpy(float)[graph.rows]
            if (values >= 0).all():
                arrays[name] = narrow((10 * values).round().astype(np.uint32))
        return pack(header, arrays | {"labelSides": sides})

    def drawing(
        self,
        width: int,
        height: int,
        visible: NDArray[np.bool_],
        *,
        color: str = "",
        size: str = "",
        show_unlinked: bool = True,
        show_labels: bool = False,
        max_log10_p: float | None = None,
        groups: Sequence[Entry] = (),
        nodes: Sequence[int] = (),
        edge: int | None = None,
        xy: Floats | None = None,
    ) -> Drawing:
        """The `visible` links with a view's choices, selection and drags, as tall as they need."""
        graph, looks, xy = self.graph, self._looks, self.xy if xy is None else xy
        everyone = np.arange(len(xy))
        marked = np.isin(
            everyone, [at for g in groups for at in g.get("nodes") or g.get("pairs", ())]
        )
        shown = graph.linked | show_unlinked | marked
        room = min(looks["labelRoom"], width / 8) * show_labels
        scale = self._scale(xy[shown], width, height, room)
        low, high = np.quantile(xy[shown] if shown.any() else np.zeros((1, 2)), [0, 1], axis=0)
        height = min(height, int(scale * (high - low)[1]) + 3 * MARGIN)
        xy = (xy - (low + high) / 2) * (scale, -scale) + (width / 2, height / 2)

        ringed = np.isin(everyone, [*nodes, *([] if edge is None else graph.pairs[edge])])
        alone = edge is not None and ringed.sum() <= 2
        focus = visible & ringed[graph.pairs].any(axis=1) & (not alone)
        dimming = (ringed.any() and not alone) or any("nodes" in group for group in groups)
        lit = ringed | marked | np.isin(everyone, graph.pairs[focus]) | (not dimming)
        fade = FADES["focus"] if dimming or groups else FADES["link"] if alone else 1
        if groups and not ringed.any() and visible.sum() <= FADES["mostSparse"]:
            fade = FADES["sparse"]  # a few thin links would vanish if faded as much as a thicket

        def styled(name: str, part: str, usual: Any) -> Any:
            column = self.columns.get(name)
            return np.array(getattr(column, part))[column.codes] if column else [usual] * len(xy)

        radii = self._radii(scale)
        radius = radii[graph.linked.astype(int)] * styled(size, "sizes", 1)
        marks = pd.DataFrame({"x": xy[:, 0], "y": xy[:, 1], "radius": radius, "ringed": ringed})
        marks["color"] = styled(color, "colors", looks["plain"])
        marks["shape"] = styled(color, "shapes", "circle")
        marks["opacity"] = np.where(lit, 1, FADES["node"])
        for group in groups:
            marks.loc[group.get("nodes", []) if group["text"] else [], "color"] = group["color"]

        def bundle(pairs: Any, bends: Any, style: Entry, arrows: bool = False) -> list[Lines]:
            pairs = np.array(pairs, np.intp).reshape(-1, 2)
            ink = np.hypot(*np.diff(xy[pairs], axis=1)[:, 0].T).sum()
            tips = radius[pairs[:, 1]] if arrows else None
            return [
                Lines(part, style["color"], () if part.shape[1] == 3 else style["dash"], *pen)
                for part in _geometry.paths(xy[pairs], np.asarray(bends), tips)
                for pen in [PENS[_level(ink)].tolist()]
            ]

        def signed(kept: Any, **style: float) -> list[Lines]:
            return [
                lines._replace(**style)  # type: ignore[arg-type]
                for sign, pen in zip((-1, 1), looks["signs"], strict=True)
                for part in [kept & (graph.sign == sign)]
                for lines in bundle(graph.pairs[part], self._link_bends[part], pen, graph.directed)
            ]

        links = signed(visible, ceiling=fade * CEILINGS[_level(visible.sum())]) + signed(focus)
        for group in groups:
            links += bundle(group.get("pairs", ()), group.get("bends", ()), group)
        chosen = signed(np.arange(len(visible)) == edge, opacity=1, width=2.5)

        texts, sides, scales = self._labels
        told = shown & ((ringed & (ringed.sum() <= 20)) | (lit & show_labels & (scales <= scale)))
        labels = pd.DataFrame(
            {"text": [texts[node] for node in np.flatnonzero(told)]}, dtype=object
        )
        half = np.array([text_width(text, LABEL_SIZE) / 2 + 1 for text in labels["text"]])
        across, up = _geometry.SIDES[sides[told]].T
        labels["x"] = np.clip(xy[told, 0] + across * (radius[told] + half + 1), half, width - half)
        labels["y"] = xy[told, 1] - up * (radius[told] + LABEL_SIZE / 2 + 1)

        key = self._link_key(visible, int((shown & ~graph.linked).sum()))
        key += self.columns[color].color_key if color else []
        usual = radii[int(graph.linked.any())]
        key += (
            [e | {"radius": usual * e["size"]} for e in self.columns[size].size_key] if size else []
        )
        key += [group for group in groups if group["text"]]
        if max_log10_p is not None and graph.tested:
            key.append({"text": f"p \u2264 {p_text(max_log10_p)}"})
        marks = marks[shown].sort_values(["opacity", "radius"], ascending=[True, False])
        return Drawing(links, marks, chosen, labels, key, height)

    def _link_key(self, visible: NDArray[np.bool_], n_unlinked: int) -> list[Entry]:
        key = [] if len(visible) else [{"text": "No links" if len(self.xy) else "No nodes"}]
        for sign, style in zip((1, -1), self._looks["signs"][::-1], strict=True):
            if count := int((self.graph.sign[visible] == sign).sum()):
                text = f"{count:,} {style['text']}" if style["text"] else counted(count, "link")
                key.append(style | {"text": text})
        key += [{"text": f"{counted((~visible).sum(), 'link')} hidden"}] * (not visible.all())
        return key + [{"text": counted(n_unlinked, "unlinked node")}] * bool(
            n_unlinked * len(visible)
        )


def _as_label(name: str) -> str:
    """Long codes, such as account numbers, are told apart by their two ends."""
    coded = len(name) > 24 and name.isascii() and name.replace("-", "").isalnum()
    coded &= any(map(str.isdigit, name))
    return f"{name[:8]}\u2026{name[-6:]}" if coded else shorten(name, LONGEST_LABEL)


def _level(amount: float) -> int:
    return min(round(4 * np.log2(amount + 1)), len(PENS) - 1)
