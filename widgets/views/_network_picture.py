"""A network's drawing as a static picture."""

import numpy as np
from PIL import Image
from scipy import ndimage

from bilink.widgets.views import _picture
from bilink.widgets.views._picture import WIDTH, Picture, mark, stroke
from bilink.widgets.views._scene import LABEL_SIZE, Drawing, Lines

MOST_FINE_LINKS = 20_000
MOST_INK_DOTS = 3_000_000


def network_picture(drawing: Drawing, title: str, simulated: bool) -> Picture:
    heading, top = _picture.heading(title, simulated)
    key, height = _picture.legend(drawing.key, top + drawing.height)
    halos = [lines._replace(color="#fff", dash=(), width=5) for lines in drawing.chosen]
    plain, ringed = (
        "".join(mark(**node) for node in drawing.nodes.query(which).to_dict("records"))  # type: ignore[arg-type]
        for which in ("not ringed", "ringed")
    )
    halo = 'stroke="#fff" stroke-width="2.5" stroke-linejoin="round" paint-order="stroke"'
    style = f'font-size="{LABEL_SIZE}" text-anchor="middle" {halo}'
    labels = (_picture.text(x, y, text, style) for text, x, y in drawing.labels.to_numpy())
    marks = plain + _elements(halos + drawing.chosen) + ringed + "".join(labels)
    lowered = f'<g transform="translate(0 {top})">%s</g>'

    def raster(zoom: float) -> Image.Image:
        image = Image.new("RGB", (round(WIDTH * zoom), round(height * zoom)), "white")
        for lines in drawing.links:
            placed = lines._replace(points=lines.points + np.array([0, top]))
            image.paste(lines.color, mask=ink(placed, image.size, zoom))
        return image

    # A view waits for its picture, and with so many links no single one shows anyway.
    fine = sum(len(lines.points) for lines in drawing.links) <= MOST_FINE_LINKS
    marks = heading + lowered % marks + key
    return Picture(height, marks, raster, lambda: lowered % _elements(drawing.links), 1 + fine / 2)


def ink(lines: Lines, size: tuple[int, int], zoom: float) -> Image.Image:
    """The lines' opacity, as dots summed per pixel: bounded time, however many there are."""
    points, _, dash, opacity, width, ceiling = lines
    starts, steps = points[:, :-1].reshape(-1, 2), np.diff(points, axis=1).reshape(-1, 2)
    lengths, shape = np.hypot(*steps.T), size[::-1]
    step = max(
        (0.4 if width > 1 else 1) / zoom, lengths.sum() / (MOST_INK_DOTS * (zoom / 1.5) ** 2)
    )
    counts = np.ceil(lengths / step).astype(int)
    # Each line starts at its own phase, or bundles of dashes would show as stripes.
    first = np.cumsum(counts) - counts - np.random.default_rng(0).random(len(starts))
    along = np.arange(counts.sum(), dtype=np.float32) - first.astype("f4").repeat(counts)
    heading = steps / np.maximum(counts, 1)[:, None]
    x, y = (
        (zoom * starts[:, axis]).astype("f4").repeat(counts)
        + (zoom * heading[:, axis]).astype("f4").repeat(counts) * along
        for axis in (0, 1)
    )
    pixels = (y.astype(np.int32) * size[0] + x.astype(np.int32)).clip(0, size[0] * size[1] - 1)
    if dash:
        pattern = np.repeat(np.arange(len(dash)) % 2 == 0, dash)
        walked = (np.arange(len(pixels)) * step).astype(np.int32)
        pixels = pixels[pattern[walked % len(pattern)]]
    dots = np.bincount(pixels, minlength=size[0] * size[1]).astype("f4").reshape(shape)
    blur = 0.36 * width * zoom
    cover = ndimage.gaussian_filter(dots, blur, truncate=2.5) if blur > 0.4 else dots
    alpha = -np.expm1(cover * np.float32(-opacity * width * step * zoom**2))
    return Image.fromarray((255 * ceiling * alpha).astype(np.uint8))


def _elements(layers: list[Lines]) -> str:
    return "".join(
        f'<g fill="none" {stroke(color, dash, width)} stroke-opacity="{opacity:.3f}" '
        f'opacity="{ceiling:.2f}">'
        + f'<path d="M{" %.1f %.1f" * points.shape[1]}"/>' * len(points) % tuple(points.flat)
        + "</g>"
        for points, color, dash, opacity, width, ceiling in layers
    )
