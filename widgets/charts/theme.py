"""One look for every chart, and a display that needs no network and no global Altair setting."""

import json
from functools import cache
from types import SimpleNamespace
from typing import Any, TypeVar, cast

import altair as alt

from bilink._checks import TooLargeError, address_space_fault
from bilink.widgets.charts._png import SCALE, chart_png
from bilink.widgets.views._picture import png_bundle

AnyChart = TypeVar("AnyChart", bound=alt.TopLevelMixin)

MIME_TYPE = "application/vnd.vegalite.v5+json"  # JupyterLab draws no later version
_SCHEMA = {"$schema": "https://vega.github.io/schema/vega-lite/v5.json"}
INK = "currentColor"  # drawn as SVG, text takes the colour of the page, light or dark
FAINT = "#7d848d"

# Joined charts would share these scales, and one would take the other's colours.
_OWN_LEGENDS: dict[str, Any] = dict.fromkeys(
    ("color", "fill", "stroke", "strokeDash", "shape", "size", "opacity"), "independent"
)
_LABELS = {"labelColor": INK, "labelFontSize": 11, "labelLimit": 200}
_TITLES = {"titleColor": INK, "titleFontSize": 12, "titleFontWeight": "normal"}
THEME: dict[str, Any] = {
    "background": "white",
    "font": "Helvetica, Arial, Liberation Sans, sans-serif",
    "padding": 8,
    "view": {"stroke": None, "continuousWidth": 420, "continuousHeight": 240},
    "title": {
        "anchor": "start",
        "color": INK,
        "fontSize": 13,
        "limit": 860,
        "offset": 10,
        "subtitleColor": FAINT,
        "subtitleFontSize": 11,
        "subtitlePadding": 4,
    },
    "axis": {
        **_LABELS,
        **_TITLES,
        "domainColor": FAINT,
        "gridColor": FAINT,
        "gridOpacity": 0.18,
        "labelPadding": 3,
        "tickColor": FAINT,
        "tickSize": 4,
        "titlePadding": 8,
    },
    "axisQuantitative": {"tickCount": 5},
    "axisX": {"labelFlush": False, "labelSeparation": 6},
    "axisBand": {"domain": False, "ticks": False, "labelPadding": 6},
    "legend": {
        **_LABELS,
        **_TITLES,
        "labelLimit": 260,
        "layout": {"right": {"direction": "vertical", "margin": 14}},
        "symbolLimit": 25,
        "symbolOpacity": 1,
    },
    "header": {**_LABELS, **_TITLES, "labelFontSize": 12},
    "concat": {"spacing": 28},
    "rule": {"color": INK},
    "text": {"color": INK, "fontSize": 11},
}


class _Offline:
    """Goes before an Altair class. The theme is added on export, so charts can still be joined."""

    def to_dict(self, *args: Any, **kwargs: Any) -> dict[str, Any]:
        spec: dict[str, Any] = cast(Any, super()).to_dict(*args, **kwargs)
        if "vega-lite" in spec.get("$schema", ""):
            own = self._get("config")  # type: ignore[attr-defined]
            own = own.to_dict() if isinstance(own, alt.SchemaBase) else own
            own = own if isinstance(own, dict) else {}
            spec["config"] = alt.utils.update_nested(THEME, own, copy=True)
            spec["usermeta"] = spec.get("usermeta", {}) | {"embedOptions": {"renderer": "svg"}}
            if "datasets" in spec:
                spec["datasets"] = {
                    name: list(rows) if isinstance(rows, tuple) else rows
                    for name, rows in spec["datasets"].items()
                }
        return spec

    def _repr_mimebundle_(self, *args: Any, **kwargs: Any) -> tuple[dict[str, Any], ...]:
        spec = self.to_dict(context={"pre_transform": False})
        live = on_page(spec) | _SCHEMA
        if fault := address_space_fault():  # the browser can still draw it
            return {MIME_TYPE: live, "text/plain": fault}, {}
        image, size = png_bundle(chart_png(spec), SCALE)
        return {MIME_TYPE: live} | image, size

    def _display_(self) -> Any:
        """marimo asks for this first. Left to itself, it would show only the PNG, and wrongly."""
        live = json.dumps(on_page(self.to_dict(context={"pre_transform": False})) | _SCHEMA)
        return SimpleNamespace(_mime_=lambda: (MIME_TYPE, live))

    def save(self, *args: Any, **kwargs: Any) -> None:
        if fault := address_space_fault():
            raise TooLargeError(fault)
        cast(Any, super()).save(*args, **kwargs)

    def __add__(self, other: Any) -> Any:
        return offline(cast(Any, super()).__add__(other))

    def __and__(self, other: Any) -> Any:
        return offline(alt.vconcat(cast(Any, self), other).resolve_scale(**_OWN_LEGENDS))

    def __or__(self, other: Any) -> Any:
        return offline(alt.hconcat(cast(Any, self), other).resolve_scale(**_OWN_LEGENDS))

    def facet(self, *args: Any, **kwargs: Any) -> Any:
        return offline(cast(Any, super()).facet(*args, **kwargs))


@cache
def _offline_class(base: type) -> type:
    return type(base.__name__, (_Offline, base), {"__module__": __name__})


def offline(chart: AnyChart) -> AnyChart:
    """Copy any Altair chart, giving it bilink's theme and a display that needs no network.

    Parameters
    ----------
    chart : altair.Chart
        Or any joined, layered or faceted chart.

    Returns
    -------
    altair.Chart

    Examples
    --------
    >>> chart = offline(alt.Chart(alt.sequence(0, 5, as_="x")).mark_tick().encode(x="x:Q"))
    >>> sorted(chart._repr_mimebundle_()[0])
    ['application/vnd.vegalite.v5+json', 'image/png']
    """
    if not isinstance(chart, alt.TopLevelMixin):
        raise TypeError(f"Expected an Altair chart; got {type(chart).__name__}.")
    copy = cast(Any, chart).copy(deep=False)
    if not isinstance(copy, _Offline):
        object.__setattr__(copy, "__class__", _offline_class(copy.__class__))
    return cast(AnyChart, copy)


def on_page(spec: dict[str, Any]) -> dict[str, Any]:
    """Let the page show through, unless the user has chosen a background."""
    chosen = spec["config"]["background"] != THEME["background"]
    return spec if chosen else {"background": "transparent"} | spec
