"""The PNG that a displayed chart leaves in the notebook."""

import re
from typing import Any

import numpy as np
import vl_convert
from PIL import Image

from bilink.widgets.views._network_picture import ink
from bilink.widgets.views._picture import image_element
from bilink.widgets.views._scene import Lines

SCALE = 1.5

# A run of links of one style, as Vega writes them. Whatever does not match is drawn as usual.
_ENDS = r'<line transform="translate\(([^,]+),([^)]+)\)" x2="([^"]+)" y2="([^"]+)" '
_STYLE = (
    r'stroke="(?P<color>#\w{6})" stroke-opacity="(?P<opacity>[\d.]+)" '
    r'stroke-width="(?P<width>[\d.]+)" stroke-dasharray="(?P<dash>\d+,\d+)"'
)
_BUNDLE = re.compile(rf"{_ENDS}(?P<style>{_STYLE})[^>]*>(?:{_ENDS}(?P=style)[^>]*>){{500,}}")


def chart_png(spec: dict[str, Any]) -> bytes:
    """Stroking thousands of links one by one takes seconds, so bundles go in as bitmaps."""
    return vl_convert.svg_to_png(_BUNDLE.sub(_bitmap, vl_convert.vegalite_to_svg(spec)), SCALE)


def _bitmap(bundle: re.Match[str]) -> str:
    points = np.array(re.findall(_ENDS, bundle[0]), float).reshape(-1, 2, 2).cumsum(axis=1)
    corner = np.floor(points.min(axis=(0, 1))).astype(int) - 4
    width, height = (2 * np.ceil((points.max(axis=(0, 1)) - corner) / 2 + 2)).astype(int).tolist()
    dash = tuple(map(int, bundle["dash"].split(",")))
    pen = bundle["color"], dash, float(bundle["opacity"]), float(bundle["width"])
    image = Image.new("RGBA", (round(width * SCALE), round(height * SCALE)), bundle["color"])
    image.putalpha(ink(Lines(points - corner, *pen), image.size, SCALE))
    return image_element(image, (corner[0], corner[1], width, height), effort=0)
