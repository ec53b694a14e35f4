"""Fit a null model, draw samples from it, and set a statistic against them."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

import ipywidgets
import numpy as np

import bilink
from bilink.widgets import charts
from bilink.widgets.charts._parts import number
from bilink.widgets.panels._controls import (
    Figure,
    Prose,
    button,
    draw,
    menu,
    named,
    reveal,
    row,
    toolbar,
)
from bilink.widgets.panels._panel import Panel, Rows, Setting
from bilink.widgets.views.matrix_view import MatrixView

Statistic = Callable[[bilink.Bipartite], float]

MOST_DRAWN_CELLS = 2_000_000
_MOTIFS: dict[str, Statistic] = {
    "V-motifs": lambda data: bilink.motif_counts(data)["v_motifs"],
    "Lambda-motifs": lambda data: bilink.motif_counts(data)["lambda_motifs"],
}
_STATISTICS: dict[str, Statistic] = {
    "NODF": bilink.nodf,
    **_MOTIFS,
    "Links": lambda data: data.n_links,
}


class NullModelLab(Panel):
    """See `data` beside a sample of a model, and a statistic against its values in many samples.

    With no `data` it shows Davis's Southern Women. `statistics` adds functions of a `Bipartite` to
    the menu, by name. `model`, `statistic`, `draws`, `seed` and `unit` (0 for none) can be read
    and set; `fitted`, `sample` and `ensemble` are the results.

    >>> lab = NullModelLab(model="birg", draws=100)
    >>> lab.ensemble.z_score > 2
    True
    """

    model, statistic, draws, seed, unit = Setting(), Setting(), Setting(), Setting(), Setting()

    def __init__(
        self,
        data: bilink.Bipartite | None = None,
        model: str = "bicm",
        statistic: str | None = None,
        *,
        statistics: Mapping[str, Statistic] | None = None,
        draws: int = 200,
        seed: int = 0,
        unit: float | None = None,
    ) -> None:
        self._data = bilink.datasets.davis() if data is None else data
        if not isinstance(self._data, bilink.Bipartite):
            raise TypeError(
                f"data must be a Bipartite; got {type(data).__name__}. Use bilink.read."
            )
        self._statistics = {**(statistics or {})}
        self._statistics |= {k: f for k, f in _STATISTICS.items() if k not in self._statistics}
        models = [name for name, info in bilink.MODELS.items() if self._data.kind in info.kinds]
        super().__init__(
            model=menu("Model", named(models)),
            unit=ipywidgets.FloatText(description="Unit of weight", step=None),
            statistic=menu("Statistic", named(self._statistics)),
            draws=ipywidgets.IntText(description="Samples", step=100),
            seed=ipywidgets.IntText(description="Seed"),
        )
        self.model, self.statistic = model, statistic or self.statistic
        self.unit, self.draws, self.seed = unit or 0, draws, seed
        self._note, self._words = Prose(style="bilink-note"), Prose()
        self._matrices, self._fit, self._histogram = row(), Figure(), Figure()
        again = button("Draw again", lambda: setattr(self, "seed", self.seed + 1))
        self._start(
            [toolbar(*self.controls.values(), again), self._note],
            [self._matrices, row(self._histogram, self._fit), self._words],
        )

    @property
    def fitted(self) -> bilink.Model:
        """The fitted model."""
        self._worker.wait()
        return self._fitted

    @property
    def sample(self) -> bilink.Bipartite:
        """The sample on show."""
        self._worker.wait()
        return self._sample

    @property
    def ensemble(self) -> bilink.Ensemble:
        """The statistic in the data and in the samples."""
        self._worker.wait()
        return self._ensemble

    def _settings(self) -> dict[str, Any]:
        info = bilink.MODELS[self.model]
        rounds = info.outcome == "whole-number" and self._data.kind == "weighted"
        reveal(self.controls["unit"], rounds)
        self._note.show(f"On average this model keeps {info.keeps}; all else is left to chance.")
        return super()._settings() | {"unit": self.unit or None if rounds else None}

    def _compute(self, settings: Any) -> Callable[[], None]:
        name, unit, statistic, seed = (
            settings.model,
            settings.unit,
            settings.statistic,
            settings.seed,
        )
        key = name, unit
        model = self._stage("model", key, lambda: bilink.fit(self._data, name, unit=unit))
        total = "strength" if model.data is not None and model.data.kind == "weighted" else "degree"
        fit = self._stage("fit", key, lambda: draw(charts.model_fit(model, total=total)))
        sample = self._stage("sample", (key, seed), lambda: model.sample(seed))

        def measure(data: bilink.Bipartite) -> float:
            return self._statistics[statistic](data)

        measure.__name__ = statistic
        result = bilink.ensemble(model, measure, settings.draws, seed=seed)
        histogram = draw(charts.ensemble(result))

        def show() -> None:
            self._fitted, self._sample, self._ensemble = model, sample, result
            self._show_matrices({"The data": model.data, f"One sample of {name}": sample})
            self._fit.show(fit)
            self._histogram.show(histogram)
            self._words.show(_plain_words(result))

        return show

    def _show_matrices(self, matrices: dict[str, Any]) -> None:
        if np.prod(self._data.shape) > MOST_DRAWN_CELLS:
            note = (
                f"Matrices of over {MOST_DRAWN_CELLS:,} cells are not drawn here: use MatrixView."
            )
            self._matrices.children = self._matrices.children or [Prose(note, style="bilink-note")]
            return
        earlier = self._matrices.children
        self._matrices.children = [
            self._stage(f"view {place}", data, partial(MatrixView, data, title=title, height=260))
            for place, (title, data) in enumerate(matrices.items())
        ]
        for view in set(earlier) - set(self._matrices.children):
            view.close()

    def _pictured(self) -> Rows:
        return [self._matrices.children, [self._histogram, self._fit], [self._words]]


def _plain_words(result: bilink.Ensemble) -> str:
    seen = (
        f"{result.statistic}: {number(result.observed)} in the data, against "
        f"{number(result.expected)} on average in {len(result.values):,} samples"
    )
    if np.isnan(result.z_score):
        return f"{seen}, which all give the same value."
    side = "above" if result.z_score >= 0 else "below"
    seen += f". That is {abs(result.z_score):.1f} standard deviations {side} the samples."
    if result.statistic in _MOTIFS:
        return f"{seen} Motif counts depend on the degrees alone, so this is an index, not a test."
    p_value, extreme = min((result.p_value, "high"), (result.p_lower, "low"))
    hits = round(p_value * (1 + len(result.values))) - 1
    if not hits:
        return f"{seen} No sample is as {extreme}: p = {p_value:.2g}, the floor for so many."
    return f"{seen} It is at least as {extreme} in {hits:,} of them: one-sided p = {p_value:.2g}."
