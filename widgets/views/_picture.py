"""Static pictures: SVG marks and text over a raster of the links or cells."""

import base64
import io
import os
import re
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from html import escape
from pathlib import Path

import vl_convert
from PIL import Image, ImageFont

from bilink._checks import check_choice
from bilink.io.writing import replacing

WIDTH = 800
INK, FAINT_INK = "#22262b", "#646b75"
_RULER = ImageFont.load_default(120)  # much like Helvetica in its widths
NOT_XML = re.compile("[\x00-\x1f\ud800-\udfff\ufffe\uffff]")


@dataclass(frozen=True, repr=False)
class Picture:
    """A view as an image, which stays in a notebook that is reopened without its kernel.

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
        """Write a `.svg`, or a `.png` 2,400 pixels wide, for print."""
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
        image = self._raster(scale)
        body = image_element(image, (0, 0, self.width, self.height), effort=0) + self._marks
        pixels = vl_convert.svg_to_png(self._document(body), scale)
        return Image.open(io.BytesIO(pixels)).convert("RGB")

    def _repr_png_(self) -> tuple[bytes, dict[str, int]]:
        return self.png, {"width": self.width}

    def __repr__(self) -> str:
        return f"Picture({self.width} x {self.height})"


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


def heading(title: str, simulated: bool) -> str:
    """The top line of a picture."""
    note = text(WIDTH - 12, 16, "Simulated data", 'text-anchor="end"', FAINT_INK)
    return text(12, 16, shorten(title, 90), 'font-size="14" font-weight="bold"') + note * simulated


def legend(entries: list[tuple[str, str]], top: float) -> tuple[str, int]:
    """Rows of (SVG symbol drawn about the origin, text), and the height that the picture needs."""
    x, y, parts = 12.0, top + 10, []
    for symbol, words in entries:
        words = shorten(words, 44)
        indent = 22 if symbol else 0
        width = indent + text_width(words) + 10
        if x + width > WIDTH:
            x, y = 12, y + 19
        parts += [f'<g transform="translate({x + 9:.1f} {y})">{symbol}</g>']
        parts += [text(x + indent, y, words, fill=INK if symbol else FAINT_INK)]
        x += width
    return "".join(parts), 2 * round(y / 2 + 8)
