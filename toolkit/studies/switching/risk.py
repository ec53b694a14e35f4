"""Weighing the signs that a member may leave, and judging how well a score foretold it."""

import math
from collections.abc import Mapping

import numpy as np
import pandas as pd
from scipy.special import expit, log_expit, stdtrit

from bilink.data.labels import Array, pair_codes
from bilink.projection.tiles import Floats
from bilink.studies.ballots import wilson

SIGNS = {"drift": 0.3, "dissent": 0.3, "absence": 0.0, "small_group": 0.0, "changed_before": 0.0}
"""Each sign's weight in the log odds before any departure has been seen."""
PRIOR_SPREAD = 0.3
CONFIDENCE = 0.95


def standing(scores: Mapping[str, Array]) -> Floats:
    """Each member's rank on one list for each sign, with mean 0 and a variance of up to 1."""
    ranks = _ranks(np.nan_to_num([scores[sign] for sign in SIGNS]).T)
    return np.asarray(((ranks - 0.5) / max(len(ranks), 1) - 0.5) * math.sqrt(12))


def learn_weights(standings: Floats, left: Array) -> Floats:
    """Logistic regression with a normal prior, so that a few departures move it only a little."""
    prior = np.array([0, *SIGNS.values()])
    if not left.any():
        return prior[1:]
    design = np.column_stack([np.ones(len(left)), standings])
    precision = np.array([0.01, *[PRIOR_SPREAD**-2] * len(SIGNS)])

    def loss(weights: Floats) -> tuple[float, Floats]:
        odds, pull = design @ weights, precision * (weights - prior)
        value = pull @ (weights - prior) / 2 - log_expit(np.where(left, odds, -odds)).sum()
        return value, pull - design.T @ (left - expit(odds))

    def curvature(weights: Floats) -> Floats:
        chance = expit(design @ weights)
        return np.asarray((design.T * chance * (1 - chance)) @ design + np.diag(precision))

    from scipy.optimize import minimize  # slow to import

    return np.asarray(minimize(loss, prior, jac=True, hess=curvature, method="trust-exact").x[1:])


def auc_table(scores: pd.DataFrame, leaves: Array, member: Array, wave: Array) -> pd.DataFrame:
    """Each score's AUC, and its `gain` over dissent, with intervals.

    A member is on many lists, and members leave a group in waves, so the variance is clustered by
    both. It is never less than that of one independent leaver for each wave.
    """
    table = pd.DataFrame(
        np.nan,
        pd.Index(scores.columns, name="score"),
        ["auc", "lower", "upper", "gain", "gain_lower", "gain_upper"],
    )
    n_left, n_stayed = leaves.sum(), (~leaves).sum()
    if not n_left or not n_stayed:
        return table
    # DeLong's placements: the share of the other class that each entry is rightly ranked against.
    values = scores.fillna(0).to_numpy(float)
    placed = _ranks(values)
    placed[leaves] = (placed[leaves] - _ranks(values[leaves])) / n_stayed
    placed[~leaves] = 1 - (placed[~leaves] - _ranks(values[~leaves])) / n_left
    table["auc"] = auc = placed[leaves].mean(axis=0)
    influence = pd.DataFrame((placed - auc) / np.where(leaves, n_left, n_stayed)[:, None])
    n_waves = min(len(np.unique(cluster[leaves])) for cluster in (member, wave))

    def variance(terms: pd.DataFrame) -> Floats:
        both = pair_codes(member, wave, wave.max() + 1)
        one, other, overlap = (
            np.square(terms.groupby(c).sum()).sum() for c in (member, wave, both)
        )
        largest = np.maximum.reduce([one + other - overlap, one, other])
        return np.asarray(largest * n_waves / max(n_waves - 1, 1))

    quantile = stdtrit(max(n_waves - 1, 1), (1 + CONFIDENCE) / 2)
    inverse_n = np.maximum(
        variance(influence) / np.maximum(auc * (1 - auc), 1e-12), 1 / (3 * n_waves)
    )
    table[["lower", "upper"]] = [wilson(*row, quantile) for row in zip(auc, inverse_n, strict=True)]
    dissent = list(scores).index("dissent")
    table["gain"] = gain = auc - auc[dissent]
    reach = quantile * np.sqrt(variance(influence.sub(influence[dissent], axis=0)))
    table["gain_lower"], table["gain_upper"] = np.clip([gain - reach, gain + reach], -1, 1)
    return table


def _ranks(values: Floats) -> Floats:
    from scipy.stats import rankdata  # slow to import

    return np.asarray(rankdata(values, axis=0))
