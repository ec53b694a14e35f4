"""How close a reconstruction comes to the true matrix."""

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from bilink._checks import listing
from bilink.data import Bipartite
from bilink.data.provenance import mark_simulated
from bilink.models import MODELS, Model
from bilink.studies.structure.ensembles import check_model


def score_reconstruction(model: Model, truth: Bipartite) -> "pd.Series[float]":
    """Score a model's links and weights against the true ones.

    Link scores use the expected numbers of true and false links, so they need no threshold or
    sample.

    Parameters
    ----------
    model : Model
        From `reconstruct` or `fit`.
    truth : Bipartite
        The true matrix. Nodes are matched by label, or by position if the totals had no labels.

    Returns
    -------
    pandas.Series
        For links: `precision`, `recall`, `f1`, `specificity`, `accuracy`, Matthews' `correlation`,
        `expected_links` and `true_links`. For weights, where model and truth both have them:
        `cosine`, and `jaccard`, the sum of the cells' minima over the sum of their maxima.

    Examples
    --------
    >>> import bilink
    >>> truth = Bipartite.from_matrix([[2, 0], [0, 2]], kind="weighted")
    >>> scores = score_reconstruction(bilink.reconstruct([2, 2], [2, 2], n_links=2), truth)
    >>> scores[["precision", "recall", "cosine"]].round(2).tolist()
    [0.5, 0.5, 0.71]
    """
    check_model(model)
    if not isinstance(truth, Bipartite):
        raise TypeError(f"truth must be a Bipartite, not {type(truth).__name__}.")
    links = truth.matrix.tocoo()
    rows = _positions(truth.agents, model.agents, "agents")[links.row]
    columns = _positions(truth.events, model.events, "events")[links.col]
    agent_class, event_class, chances = model.classes()
    found = chances[agent_class[rows], event_class[columns]].sum()
    expected, true, cells = model.expected_links, truth.n_links, model.shape[0] * model.shape[1]
    rightly_empty = cells - true - (expected - found)
    spread = np.sqrt(true * (cells - true) * expected * max(cells - expected, 0))
    cosine = jaccard = np.nan
    with np.errstate(invalid="ignore", divide="ignore"):
        if truth.kind == "weighted" and MODELS[model.name].outcome not in ("binary", "typed"):
            weights = model.expected_weights().to_numpy()
            at_links = weights[rows, columns]
            cosine = at_links @ links.data / np.linalg.norm(weights) / np.linalg.norm(links.data)
            shared = np.minimum(at_links, links.data).sum()
            jaccard = shared / (weights.sum() + links.data.sum() - shared)
        scores = {
            "precision": found / expected,
            "recall": found / true,
            "f1": 2 * found / (expected + true),
            "specificity": rightly_empty / (cells - true) if cells > true else np.nan,
            "accuracy": (found + rightly_empty) / cells,
            "correlation": (found * cells - true * expected) / spread if spread > 0 else np.nan,
            "expected_links": expected,
            "true_links": true,
            "cosine": cosine,
            "jaccard": jaccard,
        }
    return mark_simulated(pd.Series(scores, dtype=float, name=model.name), truth.simulated)


def _positions(true: "pd.Index[Any]", modelled: "pd.Index[Any]", layer: str) -> NDArray[Any]:
    """Where each true node is in the model. Totals given without labels match by position."""
    positions = modelled.get_indexer(true)
    if len(true) == len(modelled):
        if (positions >= 0).all():
            return positions
        if modelled.equals(pd.RangeIndex(len(true))):
            return np.arange(len(true))
    unmatched = [*true[positions < 0], *modelled[~modelled.isin(true)]]
    raise ValueError(
        f"The model and the truth must have the same {layer}, but only one has "
        f"{listing(unmatched, 5)}."
    )
