"""A network as a static picture, in the proportions of static/network-draw.js."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from PIL import Image
from scipy import ndimage

from bilink.widgets import palette
from bilink.widgets.views import _picture
from bilink.widgets.views._columns import Column
from bilink.widgets.views._graph import Graph
from bilink.widgets.views._picture import WIDTH, Picture

Floats = NDArray[np.float64]

TOP, MARGIN = 26, 22
MOST_SPARSE_LINKS = 300
MOST_FINE_LINKS = 20_000
MOST_INK_DOTS = 3_000_000


class Drawing(NamedTuple):
    """What a view shows at one moment."""

    graph: Graph
    xy: Floats
    spacing: list[float | None]  # of linked and of unlinked nodes
    visible: NDArray[np.bool_]  # edges
    shown: NDArray[np.bool_]  # nodes
    labels: list[str] | None
    color: tuple[str, Column] | None
    size: tuple[str, Column] | None
    groups: list[dict[str, Any]]


class Lines(NamedTuple):
    """Segments (x1, y1, x2, y2) of one style."""

    ends: Floats
    color: str
    dash: tuple[int, ...]
    opacity: float
    width: float
    ceiling: float = 1  # the opacity that any number of them reach together


def positive_color(graph: Graph) -> str:
    """With no sign to tell apart, links are grey and leave colour to the nodes."""
    return palette.POSITIVE if (graph.sign < 0).any() else palette.NEUTRAL


def network_picture(
    drawing: Drawing, title: str, height: int, max_log10_p: float | None
) -> Picture:
    """Draw the links, the nodes and a legend."""
    graph = drawing.graph
    xy, scale, height = _fitted(drawing, height)
    usual = [float(np.clip(0.34 * scale * (gap or np.inf), 0.9, 7.5)) for gap in drawing.spacing]
    radii = np.where(
        graph.linked, usual[0], min(usual[1], 0.7 * usual[0]) if graph.linked.any() else usual[1]
    )
    if drawing.size:
        radii *= np.array(drawing.size[1].sizes)[drawing.size[1].codes]

    layers, entries = [], _node_entries(drawing, usual[0] if len(graph.pairs) else usual[1])
    unlinked = int((drawing.shown & ~graph.linked).sum())
    if unlinked and len(graph.pairs):
        entries.insert(0, ("", f"{unlinked:,} unlinked node{'s' * (unlinked > 1)}"))
    # Dense bundles stay translucent, or they would drown the nodes.
    ceiling = float(np.clip((3000 / (drawing.visible.sum() + 1)) ** 0.3, 0.45, 1))
    if drawing.groups:  # a few thin links would vanish if faded as much as a thicket
        ceiling *= 0.55 if drawing.visible.sum() <= MOST_SPARSE_LINKS else 0.25
    signed = bool((graph.sign < 0).any())
    for sign, name, color, dash in (
        (-1, "negative", palette.NEGATIVE, palette.NEGATIVE_DASH),
        (1, "positive", positive_color(graph), ()),
    ):
        pairs = graph.pairs[drawing.visible & (graph.sign == sign)]
        layers.append(_lines(xy[pairs], color, dash)._replace(ceiling=ceiling))
        if len(pairs):
            words = f"{len(pairs):,} {name if signed else 'link' + 's' * (len(pairs) > 1)}"
            entries.insert(0, (_line_symbol(color, dash), words))
    for group in drawing.groups:
        symbol = _mark(0, 0, 5, "circle", group["color"])
        if "pairs" in group:
            layers.append(_lines(xy[group["pairs"]], group["color"], tuple(group["dash"])))
            symbol = _line_symbol(group["color"], group["dash"])
        if group["name"]:
            entries.append((symbol, group["name"]))
    if not drawing.visible.any():
        entries.insert(0, ("", "No links" if len(xy) else "No nodes"))
    if max_log10_p is not None and graph.tested:
        entries.append(("", f"log10 p \u2264 {max_log10_p:g}"))

    key, full_height = _picture.legend(entries, TOP + height)
    marks = _picture.heading(title, graph.simulated) + _nodes(drawing, xy, radii) + key
    return Picture(
        full_height,
        marks + _labels(drawing, xy, radii),
        lambda zoom: _inked(layers, full_height, zoom),
        lambda: "".join(map(_line_elements, layers)),
        # A view waits for its picture, and with so many links no single one shows anyway.
        1.5 if drawing.visible.sum() <= MOST_FINE_LINKS else 1,
    )


def _fitted(drawing: Drawing, height: int) -> tuple[Floats, float, int]:
    """Pixel coordinates, pixels per unit, and as much of the height as the nodes need."""
    xy = drawing.xy[drawing.shown] if drawing.shown.any() else np.zeros((1, 2))
    low, high = xy.min(axis=0), xy.max(axis=0)
    room = np.array([WIDTH - 60 * bool(drawing.labels), height]) - 2 * MARGIN
    scale = 1 / (((high - low) / room).max() or 1)
    scale = min(scale, 90 / (drawing.spacing[0] or drawing.spacing[1] or 1e-300))
    height = min(height, int(scale * (high[1] - low[1])) + 3 * MARGIN)
    centre = np.array([WIDTH / 2, TOP + height / 2])
    return (drawing.xy - (low + high) / 2) * (scale, -scale) + centre, scale, height


def _lines(points: Floats, color: str, dash: tuple[int, ...]) -> Lines:
    """The more ink, the thinner and fainter each line."""
    ends = points.reshape(-1, 4)
    weight = (20000 / (_lengths(ends).sum() + 1)) ** 0.6
    opacity = float(np.clip(weight, 0.08, 0.85))
    return Lines(ends, color, dash, opacity, float(np.clip(1.4 * weight, 0.7, 1.4)))


def _lengths(ends: Floats) -> Floats:
    return np.asarray(np.hypot(ends[:, 2] - ends[:, 0], ends[:, 3] - ends[:, 1]))


def _inked(layers: list[Lines], height: int, zoom: float) -> Image.Image:
    image = Image.new("RGB", (round(WIDTH * zoom), round(height * zoom)), "white")
    for lines in layers:
        if _lengths(lines.ends).any():
            image.paste(lines.color, mask=ink(lines, image.size, zoom))
    return image


def ink(lines: Lines, size: tuple[int, int], zoom: float) -> Image.Image:
    """The lines' opacity, as dots summed per pixel: bounded time, however many there are."""
    ends, _, dash, opacity, width, ceiling = lines
    lengths, shape = _lengths(ends), size[::-1]
    step = max(
        (0.4 if width > 1 else 1) / zoom, lengths.sum() / (MOST_INK_DOTS * (zoom / 1.5) ** 2)
    )
    counts = np.ceil(lengths / step).astype(int)
    # Each line starts at its own phase, or bundles of dashes would show as stripes.
    first = np.cumsum(counts) - counts - np.random.default_rng(0).random(len(ends))
    along = np.arange(counts.sum(), dtype=np.float32) - first.astype("f4").repeat(counts)
    heading = (ends[:, 2:] - ends[:, :2]) / np.maximum(counts, 1)[:, None]
    x, y = (
        (zoom * ends[:, axis]).astype("f4").repeat(counts)
        + (zoom * heading[:, axis]).astype("f4").repeat(counts) * along
        for axis in (0, 1)
    )
    pixels = y.astype(np.int32) * shape[1] + x.astype(np.int32)
    if dash:
        pattern = np.repeat(np.arange(len(dash)) % 2 == 0, dash)
        walked = (np.arange(len(pixels)) * step).astype(np.int32)
        pixels = pixels[pattern[walked % len(pattern)]]
    dots = np.bincount(pixels, minlength=shape[0] * shape[1]).astype("f4").reshape(shape)
    blur = 0.36 * width * zoom
    cover = ndimage.gaussian_filter(dots, blur, truncate=2.5) if blur > 0.4 else dots
    alpha = -np.expm1(cover * np.float32(-opacity * width * step * zoom**2))
    return Image.fromarray((255 * ceiling * alpha).astype(np.uint8))


def _stroke(color: str, dash: tuple[int, ...], width: float) -> str:
    pattern = " ".join(map(str, dash)) or "none"
    return f'stroke="{color}" stroke-width="{width:.2f}" stroke-dasharray="{pattern}"'


def _line_elements(lines: Lines) -> str:
    paths = '<path d="M%.1f %.1fL%.1f %.1f"/>' * len(lines.ends) % tuple(lines.ends.flat)
    style = _stroke(lines.color, lines.dash, lines.width)
    return (
        f'<g {style} stroke-opacity="{lines.opacity:.3f}" opacity="{lines.ceiling:.2f}">{paths}</g>'
    )


def _line_symbol(color: str, dash: tuple[int, ...]) -> str:
    return f'<path d="M-9 0H9" {_stroke(color, dash, 2)}/>'


def _mark(x: float, y: float, radius: float, shape: str, color: str, faded: bool = False) -> str:
    style = f'fill="{color}"' + ' fill-opacity="0.25"' * faded
    if radius >= 2.5:
        style += ' stroke="#fff" stroke-width="0.8"'
    if shape == "circle":
        return f'<circle cx="{x:.1f}" cy="{y:.1f}" r="{radius:.1f}" {style}/>'
    side = 1.77 * radius  # a square of the circle's area
    if shape == "diamond":
        style += f' transform="rotate(45 {x:.1f} {y:.1f})"'
    outline = f"M{x - side / 2:.1f} {y - side / 2:.1f}h{side:.1f}v{side:.1f}h{-side:.1f}z"
    return f'<path d="{outline}" {style}/>'


def _nodes(drawing: Drawing, xy: Floats, radii: Floats) -> str:
    colors, shapes = [palette.CATEGORIES[0]] * len(xy), ["circle"] * len(xy)
    if drawing.color:
        column = drawing.color[1]
        colors = [column.colors[code] for code in column.codes]
        shapes = [column.shapes[code] for code in column.codes]
    faded = np.full(len(xy), any("nodes" in group for group in drawing.groups))
    for group in drawing.groups:
        faded[group.get("nodes", group.get("pairs"))] = False
        for node in group.get("nodes", []) if group["name"] else []:
            colors[node] = group["color"]
    return "".join(
        _mark(xy[node, 0], xy[node, 1], radii[node], shapes[node], colors[node], bool(faded[node]))
        for node in np.argsort(-radii, kind="stable")
        if drawing.shown[node]
    )


def _labels(drawing: Drawing, xy: Floats, radii: Floats) -> str:
    """Labels above their nodes, the best linked first, leaving out any that would collide."""
    if drawing.labels is None:
        return ""
    degree = np.bincount(drawing.graph.pairs.ravel(), minlength=len(xy))
    taken, parts = np.empty((0, 3)), []
    for node in np.argsort(-degree, kind="stable")[:300]:
        words = _picture.shorten(drawing.labels[node], 32)
        half = _picture.text_width(words, 11) / 2 + 1
        x, y = np.clip(xy[node, 0], half, WIDTH - half), xy[node, 1] - radii[node] - 7
        hit = (np.abs(taken[:, 0] - x) < taken[:, 2] + half) & (np.abs(taken[:, 1] - y) < 11)
        covered = (np.abs(xy - (x, y)) < radii[:, None] + (half - 2, 3)).all(axis=1)
        if drawing.shown[node] and not hit.any() and not covered[drawing.shown].any():
            taken = np.vstack([taken, (x, y, half)])
            parts.append(_picture.text(x, y, words))
    halo = 'stroke="#fff" stroke-width="2.5" stroke-linejoin="round" paint-order="stroke"'
    return f'<g font-size="11" text-anchor="middle" {halo}>{"".join(parts)}</g>'


def _node_entries(drawing: Drawing, radius: float) -> list[tuple[str, str]]:
    entries = []
    if drawing.color:
        name, column = drawing.color
        entries.append(("", f"{name}:"))
        for level, words in column.color_key:
            entries.append((_mark(0, 0, 5, column.shapes[level], column.colors[level]), words))
    if drawing.size:
        name, column = drawing.size
        entries.append(("", f"{name}:"))
        for level in column.size_key:
            symbol = _mark(0, 0, radius * column.sizes[level], "circle", palette.NEUTRAL)
            entries.append((symbol, column.texts[level]))
    return entries
