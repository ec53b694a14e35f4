"""The interactive view of a two-mode matrix."""

from collections.abc import Hashable, Mapping
from typing import Any

import numpy as np
import pandas as pd
import traitlets

from bilink import Bipartite, Model
from bilink._checks import check_choice
from bilink.data.bipartite import check_data
from bilink.data.labels import as_list
from bilink.widgets._words import find
from bilink.widgets.views._matrix_picture import Axis, matrix_picture
from bilink.widgets.views._matrix_scene import FRAME, OPACITY_POWER, make_orderings, make_panels
from bilink.widgets.views._picture import Picture
from bilink.widgets.views._view import View, front_end, narrow, pack

AXES = ("agents", "events")


class MatrixView(View):
    """Explore two-mode data. A click or a box comes back in `selection`.

    Parameters
    ----------
    data : Bipartite, or dict of them by title
        Several with the same agents and events share one order and one colour scale.
    model : Model, optional
        A fitted model, whose probabilities are shown beside the data.
    **traits
        `title`, `height`, `selected_agents`, `selected_events`, `sort_agents` and `sort_events`,
        which can also be set later, and observed. Sort by "degree", "strength", "share of <type>",
        "time", an attribute, or "" for the data's order. By default agents are grouped by their
        first attribute with few values, events follow time, and untyped data go by degree.

    Examples
    --------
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

    def __init__(
        self, data: Bipartite | Mapping[str, Bipartite], model: Model | None = None, **traits: Any
    ) -> None:
        super().__init__(_scene=self._packed(data, model), height=max(520, 230 * len(self._panels)))
        data = self._data
        grouped = [name for name, by in self._orderings["agents"].items() if len(by.groups) > 1]
        fallback = "" if data.kind == "typed" else "degree"
        self.sort_agents = next((name for name in grouped if name != "time"), fallback)
        self.sort_events = fallback if data.times is None else "time"
        self._set_traits(traits)

    def show(self, data: Bipartite | Mapping[str, Bipartite], model: Model | None = None) -> None:
        """Swap in other data. The order and the selection stay, where they still apply.

        Parameters
        ----------
        data, model
            As for `MatrixView`.
        """
        with self.hold_sync(), self.hold_trait_notifications():
            self._scene = self._packed(data, model)
            for axis, orderings in self._orderings.items():
                by, labels = getattr(self, f"sort_{axis}"), getattr(self._data, axis)
                kept = [label for label in getattr(self, f"selected_{axis}") if label in labels]
                setattr(self, f"sort_{axis}", by if by in orderings else "degree")
                setattr(self, f"selected_{axis}", tuple(kept))
            self._send_selection(None)

    @property
    def selection(self) -> Bipartite:
        """The selected part of the data; an axis with nothing selected is kept whole."""
        return self._data.take(**{axis: self._picked[axis] or None for axis in AXES})

    def picture(self) -> Picture:
        """The whole matrix as it is now sorted and selected.

        Returns
        -------
        Picture
        """
        rows, columns = (
            Axis(by[""].texts, by[getattr(self, f"sort_{axis}")], self._picked[axis])
            for axis, by in self._orderings.items()
        )
        simulated = self._data.simulated
        return matrix_picture(self._panels, rows, columns, self.title, self.height, simulated)

    def __repr__(self) -> str:
        n, m = self._data.shape
        return f"MatrixView({n:,} agents x {m:,} events{', simulated' * self._data.simulated})"

    def _packed(self, data: Any, model: Model | None = None) -> bytes:
        if not isinstance(model, Model | None):
            raise TypeError('model must be a fitted model, such as bilink.fit(data, "bicm").')
        title = "Simulated" if getattr(data, "simulated", False) else "Observed"
        matrices = data if isinstance(data, Mapping) and data else {title * bool(model): data}
        self._data: Bipartite = next(iter(matrices.values()))
        for part in matrices.values():
            check_data(part)
            if not all(getattr(part, axis).equals(getattr(self._data, axis)) for axis in AXES):
                raise ValueError("Matrices that share a view need the same agents and events.")
        self._panels = make_panels(matrices, model)
        self._orderings = dict(zip(AXES, make_orderings(self._data), strict=True))
        header = {"simulated": self._data.simulated, "power": OPACITY_POWER, "frame": FRAME}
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
                {"name": name, **by._asdict(), "order": None} for name, by in orderings.items()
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
        found = find(index, as_list(proposal["value"]), axis, self._orderings[axis][""].texts)
        return tuple(index[pd.unique(found)].tolist())

    @traitlets.observe("selected_agents", "selected_events")
    def _send_selection(self, _: object) -> None:
        self._picked = {
            axis: find(getattr(self._data, axis), getattr(self, f"selected_{axis}")).tolist()
            for axis in AXES
        }

    @traitlets.observe("_picked")
    def _receive_selection(self, _: object) -> None:
        with self.hold_trait_notifications():
            for axis in AXES:
                labels = getattr(self._data, axis)[self._picked[axis]]
                setattr(self, f"selected_{axis}", tuple(labels))
