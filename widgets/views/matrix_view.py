"""The interactive view of a two-mode matrix."""

from collections.abc import Hashable
from typing import Any

import numpy as np
import traitlets

from bilink import Bipartite, Model
from bilink._checks import check_choice
from bilink.data.labels import as_list
from bilink.widgets.views._graph import locate
from bilink.widgets.views._matrix_picture import Axis, matrix_picture
from bilink.widgets.views._matrix_scene import OPACITY_POWER, make_orderings, make_panels
from bilink.widgets.views._picture import Picture
from bilink.widgets.views._view import View, front_end, narrow, pack

AXES = ("agents", "events")


class MatrixView(View):
    """Explore a `Bipartite`, beside the probabilities of a `model` that was fitted to it.

    `sort_agents` and `sort_events` take "degree", "strength", "share of <type>", "time", the name
    of an attribute, or "" for the data's order. By default agents are grouped by their first
    attribute with few values, events follow time, and untyped data are otherwise sorted by degree.

    A clicked cell or a box comes back in `selected_agents`, `selected_events` and `selection`.

    >>> import bilink
    >>> data = bilink.Bipartite.from_matrix([[1, 0, 0], [1, 1, 0], [0, 1, 1]])
    >>> view = MatrixView(data, bilink.fit(data, "bicm"), sort_agents="degree")
    >>> view.selected_agents = [1, 2]
    >>> view.selection.shape
    (2, 3)
    """

    _esm = front_end("matrix.js")

    sort_agents = traitlets.Unicode().tag(sync=True)
    sort_events = traitlets.Unicode().tag(sync=True)
    selected_agents = traitlets.Any(())
    selected_events = traitlets.Any(())
    _picked: Any = traitlets.Dict({"agents": [], "events": []}).tag(sync=True)

    def __init__(self, data: Bipartite, model: Model | None = None, **traits: Any) -> None:
        if not isinstance(data, Bipartite):
            raise TypeError(
                f"Expected a Bipartite; got {type(data).__name__}. "
                "bilink.Bipartite.from_matrix(...) makes one."
            )
        if not isinstance(model, Model | None):
            raise TypeError('model must be a fitted model, such as bilink.fit(data, "bicm").')
        self._data = data
        self._panels = make_panels(data, model)
        self._orderings = dict(zip(AXES, make_orderings(data), strict=True))
        super().__init__(_scene=self._packed(), height=max(520, 230 * len(self._panels)))
        grouped = [name for name, by in self._orderings["agents"].items() if len(by.groups) > 1]
        fallback = "" if data.kind == "typed" else "degree"
        self.sort_agents = next((name for name in grouped if name != "time"), fallback)
        self.sort_events = fallback if data.times is None else "time"
        self._set_traits(traits)

    @property
    def selection(self) -> Bipartite:
        """The selected part of the data; an axis with nothing selected is kept whole."""
        return self._data.take(**{axis: self._picked[axis] or None for axis in AXES})

    def picture(self) -> Picture:
        """The whole matrix as it is now sorted."""
        rows, columns = (
            Axis(by[""].texts, by[getattr(self, f"sort_{axis}")])
            for axis, by in self._orderings.items()
        )
        simulated = self._data.simulated
        return matrix_picture(self._panels, rows, columns, self.title, self.height, simulated)

    def __repr__(self) -> str:
        n, m = self._data.shape
        return f"MatrixView({n:,} agents x {m:,} events{', simulated' * self._data.simulated})"

    def _packed(self) -> bytes:
        header: dict[str, Any] = {"simulated": self._data.simulated, "power": OPACITY_POWER}
        header["panels"] = [
            {
                "title": title,
                "key": key,
                "layers": [
                    {"colors": colors.tolist(), "texts": texts} for _, colors, texts in layers
                ],
            }
            for title, layers, key in self._panels
        ]
        arrays = {"codes": np.array([layer.codes for p in self._panels for layer in p.layers])}
        for axis, orderings in self._orderings.items():
            header[axis] = [
                {"name": name, "texts": by.texts, "groups": by.groups, "caption": by.caption}
                for name, by in orderings.items()
            ]
            arrays[f"{axis}Orders"] = narrow(np.array([by.order for by in orderings.values()]))
        return pack(header, arrays)

    @traitlets.validate("sort_agents", "sort_events")
    def _check_ordering(self, proposal: Any) -> Any:
        name = proposal["trait"].name
        check_choice(name, proposal["value"], self._orderings[name.removeprefix("sort_")])
        return proposal["value"]

    @traitlets.validate("selected_agents", "selected_events")
    def _check_selected(self, proposal: Any) -> tuple[Hashable, ...]:
        axis = proposal["trait"].name.removeprefix("selected_")
        index = getattr(self._data, axis)
        return tuple(index[locate(index, as_list(proposal["value"]), axis)].unique().tolist())

    @traitlets.observe("selected_agents", "selected_events")
    def _send_selection(self, _: object) -> None:
        self._picked = {
            axis: locate(getattr(self._data, axis), getattr(self, f"selected_{axis}")).tolist()
            for axis in AXES
        }

    @traitlets.observe("_picked")
    def _receive_selection(self, _: object) -> None:
        with self.hold_trait_notifications():
            for axis in AXES:
                labels = getattr(self._data, axis)[self._picked[axis]]
                setattr(self, f"selected_{axis}", tuple(labels))
