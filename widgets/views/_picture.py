"""Static pictures: SVG marks and text over a raster of the links or cells."""

import base64
import io
import os
import textwrap
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from html import escape
from pathlib import Path
from typing import Any

import vl_convert
from PIL import Image, ImageFont

from bilink._checks import check_choice
from bilink.io.writing import replacing
from bilink.widgets._words import NOT_XML

Entry = dict[str, Any]
"""A legend's `text` with, for its symbol, a `color` and either a `dash` or a `shape`."""

WIDTH = 800
INK, FAINT_INK = "#22262b", "#646b75"
_RULER = ImageFont.load_default(120)  # much like Helvetica in its widths


@dataclass(frozen=True, repr=False)
class Picture:
    """A view or a widget as an image, which its `picture()` makes.

    Attributes
    ----------
    width, height : int
        The size on a screen, in pixels.

    Examples
    --------
    >>> from bilink.widgets import NetworkView
    >>> NetworkView().picture().png[1:4]
    b'PNG'
    """

    height: int
    _marks: str
    _raster: Callable[[float], Image.Image]  # what lies under the marks, at a scale
    _vector: Callable[[], str]  # the same as SVG, which is slow to turn into pixels
    _screen_scale: float = 1.5
    width: int = field(default=WIDTH, kw_only=True)

    @cached_property
    def png(self) -> bytes:
        """A compact PNG for screens."""
        image = self._image(self._screen_scale).quantize(255, Image.Quantize.FASTOCTREE)
        colors = image.getpalette() or []
        paper = 3 * image.tobytes()[0]
        colors[paper : paper + 3] = 255, 255, 255  # quantising greys it slightly
        image.putpalette(colors)
        return png_bytes(image)

    @property
    def svg(self) -> str:
        """The picture as SVG text."""
        paper = '<rect width="100%" height="100%" fill="#fff"/>'
        return self._document(paper + self._vector() + self._marks)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write a `.svg`, or a `.png` 2,400 pixels wide, for print.

        Parameters
        ----------
        path : str or path
            The file to write, whose ending chooses the format.
        """
        suffix = Path(path).suffix.lower()
        check_choice("The file's ending", suffix, (".png", ".svg"))
        content = self.svg.encode() if suffix == ".svg" else png_bytes(self._image(3))
        with replacing(path) as partial:
            partial.write_bytes(content)

    def _document(self, body: str) -> str:
        return (
            f'<svg xmlns="http://www.w3.org/2000/svg" width="{self.width}" height="{self.height}" '
            f'viewBox="0 0 {self.width} {self.height}" font-size="12" '
            f'font-family="Helvetica, Arial, Liberation Sans, sans-serif">{body}</svg>'
        )

    def _image(self, scale: float) -> Image.Image:
        # Laid under the marks, not pasted after: vl-convert's releases differ in their alpha.
        under = image_element(self._raster(scale), (0, 0, self.width, self.height), effort=0)
        pixels = vl_convert.svg_to_png(self._document(under + self._marks), scale)
        return Image.open(io.BytesIO(pixels)).convert("RGB")

    def _repr_mimebundle_(self, **_: Any) -> tuple[dict[str, Any], dict[str, Any]]:
        return png_bundle(self.png, self._screen_scale)

    def __repr__(self) -> str:
        return f"Picture({self.width} x {self.height})"


def png_bundle(png: bytes, scale: float) -> tuple[dict[str, Any], dict[str, Any]]:
    """A notebook's output and its metadata, in which marimo needs both sides."""
    width, height = (round(side / scale) for side in Image.open(io.BytesIO(png)).size)
    size = {"width": width, "height": height}
    return {"image/png": base64.b64encode(png).decode("ascii")}, {"image/png": size}


def png_bytes(image: Image.Image, effort: int = 4) -> bytes:
    """An image as the contents of a PNG file."""
    file = io.BytesIO()
    image.save(file, "png", compress_level=effort)
    return file.getvalue()


def image_element(image: Image.Image, box: tuple[int, int, int, int], effort: int = 4) -> str:
    """An image as part of an SVG."""
    x, y, width, height = box
    content = base64.b64encode(png_bytes(image, effort)).decode("ascii")
    return (
        f'<image x="{x}" y="{y}" width="{width}" height="{height}" preserveAspectRatio="none" '
        f'image-rendering="optimizeSpeed" href="data:image/png;base64,{content}"/>'
    )


def shorten(words: str, most: int) -> str:
    """Cut text to a length, showing that it was cut."""
    return words if len(words) <= most else words[: most - 1] + "\u2026"


def text_width(words: str, size: int = 12) -> float:
    """About how many pixels a label takes."""
    return 1.03 * _RULER.getlength(NOT_XML.sub(" ", words)) * size / 120


def text(x: float, y: float, words: str, style: str = "", fill: str = INK) -> str:
    """An SVG label, centred on `y`, in which markup stays text."""
    safe = escape(NOT_XML.sub(" ", words))
    return f'<text x="{x:.1f}" y="{y + 4:.1f}" fill="{fill}" {style}>{safe}</text>'


def stroke(color: str, dash: Sequence[int], width: float) -> str:
    pattern = " ".join(map(str, dash)) or "none"
    return f'stroke="{color}" stroke-width="{width:.2f}" stroke-dasharray="{pattern}"'


def mark(
    x: float, y: float, color: str, radius: float = 5, shape: str = "circle", **looks: Any
) -> str:
    """A node or a legend's symbol; `looks` may hold its `opacity`, and whether it is `ringed`."""
    opacity, ringed = looks.get("opacity", 1), looks.get("ringed")
    style = f'fill="{color}"' + f' fill-opacity="{opacity:.2f}"' * (opacity < 1)
    if ringed or (radius >= 2.5 and opacity == 1):
        style += f' stroke="{INK if ringed else "#fff"}" stroke-width="{1.8 if ringed else 0.8}"'
    if shape == "circle":
        return f'<circle cx="{x:.1f}" cy="{y:.1f}" r="{radius:.1f}" {style}/>'
    side = 1.77 * radius  # a square of the circle's area
    style += f' transform="rotate(45 {x:.1f} {y:.1f})"' * (shape == "diamond")
    outline = f"M{x - side / 2:.1f} {y - side / 2:.1f}h{side:.1f}v{side:.1f}h{-side:.1f}z"
    return f'<path d="{outline}" {style}/>'


def wrapped(words: str, room: float, size: int = 12) -> list[str]:
    """Lines of text, none of which is wider than `room`."""
    for length in range(int(2.2 * room / size), 1, -4):
        lines = textwrap.wrap(words, length)
        if all(text_width(line, size) <= room for line in lines):
            break
    return lines


def heading(title: str, simulated: bool) -> tuple[str, int]:
    """The top of a picture, and its height."""
    lines, bold = wrapped(title, WIDTH - 130, 15), 'font-size="14" font-weight="bold"'
    parts = [text(12, 16 + 18 * place, line, bold) for place, line in enumerate(lines)]
    parts += [text(WIDTH - 12, 16, "Simulated data", 'text-anchor="end"', FAINT_INK)] * simulated
    return "".join(parts), 8 + 18 * max(len(lines), 1)


def legend(entries: list[Entry], top: float) -> tuple[str, int]:
    """Rows of symbols and words, and the height that the picture then needs."""
    x, y, parts = 12.0, top + 10, []
    for entry in entries:
        words, indent = shorten(entry["text"], 90), 22 * ("color" in entry)
        width = indent + text_width(words) + 10
        if x + width > WIDTH:
            x, y = 12, y + 19
        if "dash" in entry:
            parts += [f'<path d="M{x:.1f} {y}h18" {stroke(entry["color"], entry["dash"], 2)}/>']
        elif indent:
            parts += [mark(x + 9, y, **entry)]
        parts += [text(x + indent, y, words, fill=INK if indent else FAINT_INK)]
        x += width
    return "".join(parts), 2 * round(y / 2 + 8)
