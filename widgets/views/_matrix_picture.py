"""A matrix as a static picture."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from PIL import Image

from bilink.widgets.views import _picture
from bilink.widgets.views._matrix_scene import FRAME, OPACITY_POWER, Ordering, Panel
from bilink.widgets.views._picture import FAINT_INK, WIDTH, Picture, shorten, text, text_width

TITLE, GAP, LARGEST_CELL, LINE, ROW_LABEL, COLUMN_LABEL = FRAME.values()
SMALL = 'font-size="11"'


class Axis(NamedTuple):
    """The agents or the events, as they are now sorted."""

    labels: list[str]
    ordering: Ordering
    selected: list[int]


def matrix_picture(
    panels: list[Panel], rows: Axis, columns: Axis, title: str, height: int, simulated: bool
) -> Picture:
    """Draw the panels, stacked if the matrix is wide and else side by side."""
    n, m, count = max(len(rows.labels), 1), max(len(columns.labels), 1), len(panels)
    down, across = (count, 1) if m > 2 * n else (1, count)
    heading, top = _picture.heading(title, simulated)
    left = 18 + _widest([*rows.labels, *(name for _, _, name in rows.ordering.groups)], ROW_LABEL)
    width = int(min((WIDTH - left) / across - GAP, LARGEST_CELL * m))
    longest = _widest(columns.labels, COLUMN_LABEL)
    turned = LINE <= width / m < longest + 8
    below = 10 + (longest if turned else LINE)
    tall = int(max(min((height - below) / down - TITLE, LARGEST_CELL * n), 1))
    corners = [
        (left + index % across * (width + GAP), top + TITLE + index // across * (tall + TITLE))
        for index in range(count)
    ]

    marks = [heading]
    for index, (panel, (x, y)) in enumerate(zip(panels, corners, strict=True)):
        marks.append(
            text(
                x,
                y - 10,
                shorten(panel.title, max((width if across > 1 else WIDTH - left) // 6, 8)),
            )
        )
        rules = [f"M{x} {y}h{width}v{tall}h{-width}z"]
        rules += [f"M{x} {y + tall * at / n:.1f}h{width}" for at, _, _ in rows.ordering.groups]
        rules += [f"M{x + width * at / m:.1f} {y}v{tall}" for at, _, _ in columns.ordering.groups]
        marks.append(f'<path d="{"".join(rules)}" fill="none" stroke="#444" stroke-width=".6"/>')
        for at, words in _ticks(rows, tall, upright=False) if index % across == 0 else ():
            style = f'{SMALL} text-anchor="end"'
            marks.append(f'<path d="M{x} {y + at:.1f}h-3" stroke="#444" stroke-width=".6"/>')
            marks.append(text(x - 6, y + at, shorten(words, ROW_LABEL), style, FAINT_INK))
        for at, words in _ticks(columns, width, not turned) if index >= count - across else ():
            spot = x + at, y + tall + (5 if turned else 10)
            turn = f'text-anchor="end" transform="rotate(-90 {spot[0]:.1f} {spot[1]})"'
            style = f"{SMALL} " + (turn if turned else 'text-anchor="middle"')
            marks.append(text(*spot, shorten(words, COLUMN_LABEL), style, FAINT_INK))
    entries = [entry for panel in panels for entry in panel.key]
    entries += [
        {"text": axis.ordering.caption} for axis in (rows, columns) if axis.ordering.caption
    ]
    key, full_height = _picture.legend(entries, corners[-1][1] + tall + below)

    def cells(panel: Panel, zoom: float) -> Image.Image:
        return _cells(panel, rows, columns, round(width * zoom), round(tall * zoom))

    def raster(zoom: float) -> Image.Image:
        image = Image.new("RGB", (round(WIDTH * zoom), round(full_height * zoom)), "white")
        for panel, (x, y) in zip(panels, corners, strict=True):
            image.paste(cells(panel, zoom), (round(x * zoom), round(y * zoom)))
        return image

    def vector() -> str:
        placed = zip(panels, corners, strict=True)
        return "".join(_picture.image_element(cells(p, 3), (*at, width, tall)) for p, at in placed)

    return Picture(full_height, "".join(marks) + key, raster, vector)


def _widest(labels: list[str], most: int) -> int:
    longest = sorted(labels, key=len)[-40:]
    return round(max((text_width(shorten(label, most), 11) for label in longest), default=0))


def _ticks(axis: Axis, length: int, upright: bool) -> Iterator[tuple[float, str]]:
    """Every label if there is room; else the names of groups, or a sample of the labels."""
    order, texts, groups, _, dated = axis.ordering
    texts = texts if dated else axis.labels
    cell = length / max(len(order), 1)
    if cell >= LINE:
        ticks = [(place + 0.5, axis.labels[item]) for place, item in enumerate(order)]
    elif groups:
        ticks = [((start + stop) / 2, name) for start, stop, name in groups]
    else:
        step = int(np.ceil((100 if upright else 2 * LINE) / cell))
        ticks = [(at + 0.5, texts[order[at]]) for at in range(step // 2, len(order), step)]
    reached = -np.inf
    for place, words in ticks:
        half = (text_width(shorten(words, COLUMN_LABEL), 11) + 6 if upright else LINE - 0.1) / 2
        if max(reached, -GAP) <= place * cell - half and place * cell + half <= length + GAP:
            reached = place * cell + half
            yield place * cell, words


def _cells(panel: Panel, rows: Axis, columns: Axis, width: int, height: int) -> Image.Image:
    """Each pixel is the mean of the cells that it covers, on white."""
    if not panel.layers[0].codes.size:
        return Image.new("RGB", (width, height), "white")
    total = np.zeros((height, width, 4), np.float32)
    for codes, colors, _ in panel.layers:
        codes = codes.take(rows.ordering.order, axis=0).take(columns.ordering.order, axis=1)
        for channel, shades in enumerate(colors.T.astype(np.float32)):
            means = Image.fromarray(shades[codes]).resize((width, height), Image.Resampling.BOX)
            total[..., channel] += np.asarray(means)
    opacity = total[..., 3:]
    color = 255 * total[..., :3] / np.maximum(opacity, 1e-6)
    shade = 255 + (color - 255) * np.minimum(opacity / 255, 1) ** OPACITY_POWER
    for axis, shape in (
        (rows, (height, 1, 1)),
        (columns, (width, 1)),
    ):  # fade all but the selection
        items = axis.ordering.order[np.arange(shape[0]) * len(axis.labels) // shape[0]]
        chosen = np.isin(items, axis.selected or items).reshape(shape)
        shade = np.where(chosen, shade, 255 + 0.45 * (shade - 255))
    return Image.fromarray(shade.clip(0, 255).round().astype(np.uint8))
