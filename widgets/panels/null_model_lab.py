"""Fit a null model, draw samples from it, and set a statistic against them."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial
from typing import Any

import ipywidgets
import numpy as np

import bilink
from bilink._words import number
from bilink.data.bipartite import check_data
from bilink.widgets import charts
from bilink.widgets._words import counted
from bilink.widgets.panels._controls import (
    Figure,
    Menu,
    Prose,
    box,
    button,
    draw,
    reveal,
    seed_for_control,
)
from bilink.widgets.panels._panel import Panel, Result, Rows, Setting
from bilink.widgets.views.matrix_view import MatrixView

Statistic = Callable[[bilink.Bipartite], float]

MOST_DRAWN_CELLS = 2_000_000
_MOTIFS: dict[str, Statistic] = {
    "V-motifs": lambda data: bilink.motif_counts(data)["v_motifs"],
    "Lambda-motifs": lambda data: bilink.motif_counts(data)["lambda_motifs"],
}


class NullModelLab(Panel):
    """See data beside a sample of a model, and a statistic against its values in many samples.

    `model`, `statistic`, `draws`, `seed` and `unit` (0 for none) can be read and set later.

    Parameters
    ----------
    data : Bipartite, optional
        By default, Davis's Southern Women.
    model, unit
        As for `bilink.fit`. Nestedness is judged only against exact totals, as by default.
    statistic : str, optional
        "NODF", "Weighted NODF", "V-motifs", "Lambda-motifs", "Links", or a key of `statistics`.
    statistics : dict, optional
        More functions from a `Bipartite` to a number, by name.
    draws, seed
        As for `bilink.ensemble`.

    Attributes
    ----------
    fitted : Model
    sample : Bipartite
        The sample on show.
    ensemble : Ensemble
        The statistic in the data and in the samples.

    Examples
    --------
    >>> lab = NullModelLab(model="birg", draws=100)
    >>> lab.ensemble.z_score > 2
    True
    """

    model, statistic, draws, seed, unit = Setting(), Setting(), Setting(), Setting(), Setting()
    fitted, sample, ensemble = Result(), Result(), Result()

    def __init__(
        self,
        data: bilink.Bipartite | None = None,
        model: str = "fixed-degrees",
        statistic: str | None = None,
        *,
        statistics: Mapping[str, Statistic] | None = None,
        draws: int = 200,
        seed: int | None = 0,
        unit: float | None = None,
    ) -> None:
        self._data = data = bilink.datasets.davis() if data is None else data
        check_data(data)
        usual: dict[str, Statistic] = {"NODF": bilink.nodf}
        if data.kind == "weighted":
            usual["Weighted NODF"] = partial(bilink.nodf, weighted=True)
        usual |= _MOTIFS | {"Links": lambda data: data.n_links}
        self._statistics = {**(statistics or {}), **usual, **(statistics or {})}
        super().__init__(
            model=Menu(
                "Model", [k for k, info in bilink.MODELS.items() if data.kind in info.kinds]
            ),
            unit=ipywidgets.FloatText(description="Unit of weight (0: none)", step=None),
            statistic=Menu("Statistic", [*self._statistics]),
            draws=ipywidgets.IntText(description="Samples", step=100),
            seed=ipywidgets.IntText(description="Seed"),
        )
        self.model, self.statistic = model, statistic or self.statistic
        self.unit, self.draws, self.seed = unit or 0, draws, seed_for_control(seed)
        self._note, self._words = Prose(), Prose()
        self._fit, self._histogram = Figure(), Figure()
        self._views = [MatrixView(data)] if np.prod(data.shape) <= MOST_DRAWN_CELLS else []
        again = button("Draw again", lambda: setattr(self, "seed", self.seed + 1))
        figures = box("row", self._histogram, self._fit)
        self._start(
            [box("toolbar", *self.controls.values(), again)],
            [self._note, *self._views, self._words, figures],
        )

    def _settings(self) -> dict[str, Any]:
        rounds = (
            bilink.MODELS[self.model].outcome == "whole-number" and self._data.kind == "weighted"
        )
        reveal(self.controls["unit"], rounds)
        return super()._settings() | {"unit": self.unit or None if rounds else None}

    def _compute(self, settings: Any) -> Callable[[], None]:
        name, unit, seed = settings.model, settings.unit, settings.seed
        model: Any = self._stage(
            "fit", (name, unit), lambda: bilink.fit(self._data, name, unit=unit)
        )
        total = "strength" if model.data.kind == "weighted" else "degree"
        fit = self._stage("chart", model, lambda: draw(charts.model_fit(model, total=total)))
        sample = self._stage("sample", (model, seed), lambda: model.sample(seed))
        result = bilink.ensemble(
            model, self._statistics[settings.statistic], settings.draws, seed=seed
        )
        result = replace(result, statistic=settings.statistic)
        histogram = draw(charts.ensemble(result))
        matrices = {"The data" + ", as links" * (model.data.kind != self._data.kind): model.data}
        if model.data.n_links < self._data.n_links:
            matrices = {"The data": self._data, f"Rounded to units of {unit:g}": model.data}
        matrices[f"One sample of {name}"] = sample

        def show() -> None:
            self._results = {"fitted": model, "sample": sample, "ensemble": result}
            for view in self._views:
                view.show(matrices)
                view.height = 100 + 170 * len(matrices)
            left_out = f"Matrices of over {MOST_DRAWN_CELLS:,} cells are not drawn here."
            self._note.show(_model_words(model, self._data), left_out * (not self._views))
            self._fit.show(fit)
            self._histogram.show(histogram)
            self._words.show(_plain_words(result, model.data.n_links < self._data.n_links))

        return show

    def _pictured(self) -> Rows:
        return [[self._note], self._views, [self._words], [self._histogram, self._fit]]


def _model_words(model: Any, data: bilink.Bipartite) -> str:
    info, lost = bilink.MODELS[model.name], data.n_links - model.data.n_links
    text = f"This model keeps {info.keeps} {'exactly' if info.exact else 'on average'}."
    if lost:
        text += (
            f" Rounding to units of {model.unit:g} drops {lost:,} of the "
            f"{counted(data.n_links, 'link')}, and all below is about the rest."
        )
    if not np.isnan(model.aic):
        text += (
            f" Its AIC is {model.aic:,.1f}; lower is better, among models of {model.likelihood_of}."
        )
    return text


def _plain_words(result: bilink.Ensemble, rounded: bool) -> str:
    seen = (
        f"{result.statistic}: {number(result.observed)} in the {'rounded ' * rounded}data, against "
        f"{number(result.expected)} on average in {len(result.values):,} samples"
    )
    if np.isnan(result.z_score):
        return f"{seen}, which all give the same value."
    if result.biased:
        return (
            f"{seen}. This is no test: samples that keep totals only on average differ in "
            "nestedness from any data. To judge it, choose fixed-degrees or fixed-totals."
        )
    side = "above" if result.z_score >= 0 else "below"
    seen += f". That is {abs(result.z_score):.1f} standard deviations {side} the samples."
    if result.statistic in _MOTIFS:
        return f"{seen} Motif counts depend on the degrees alone, so this is an index, not a test."
    p_value, extreme = min((result.p_value, "high"), (result.p_lower, "low"))
    hits = round(p_value * (1 + len(result.values))) - 1
    if not hits:
        return f"{seen} No sample is as {extreme}: p = {p_value:.2g}, the floor for so many."
    return f"{seen} It is at least as {extreme} in {hits:,} of them: one-sided p = {p_value:.2g}."
