"""Corrections for many tests, exact from the smallest p-values and the size of the family."""

import math
from collections.abc import Mapping
from types import MappingProxyType

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import digamma

from bilink._checks import check_choice
from bilink.projection.tiles import Floats, Positions

CORRECTIONS: Mapping[str, str] = MappingProxyType(
    {
        "bonferroni": "Bonferroni correction",
        "holm": "Holm correction",
        "bh": "Benjamini-Hochberg correction",
        "by": "Benjamini-Yekutieli correction",
        "none": "no correction",
    }
)
STEP_UP = ("bh", "by")

TIE = 1e-11
"""In log10 p: a p-value equal to its threshold is kept, whichever way rounding went."""

_BINS_PER_DECADE = 100


def adjust_pvalues(p_values: ArrayLike, correction: str = "bonferroni") -> Floats:
    """Adjust a family of p-values for the number of tests in it.

    Parameters
    ----------
    p_values : array_like
        Every test of the family, in any shape.
    correction : {"bonferroni", "holm", "bh", "by", "none"}
        Bonferroni and Holm limit the chance of any false finding. Benjamini-Hochberg and
        Benjamini-Yekutieli limit the expected share of findings that are false.

    Returns
    -------
    numpy.ndarray
        The adjusted p-values, in the same shape. Keep a test if its value is at most alpha.

    Examples
    --------
    >>> adjust_pvalues([0.01, 0.04, 0.5], "holm").round(2).tolist()
    [0.03, 0.08, 0.5]
    """
    check_choice("correction", correction, CORRECTIONS)
    values = np.asarray(p_values, dtype=float)
    if not ((values >= 0) & (values <= 1)).all():
        raise ValueError("p-values must lie between 0 and 1.")
    return adjust_smallest(values.ravel(), values.size, correction).reshape(values.shape)


def adjust_smallest(p_values: Floats, n_tests: int, correction: str) -> Floats:
    """Adjusted values of the smallest p-values of a family of `n_tests`."""
    if correction in ("bonferroni", "none"):
        return np.minimum(p_values * penalty(n_tests, correction), 1)
    order = np.argsort(p_values)
    rank = np.arange(1, len(order) + 1)
    if correction == "holm":
        ranked = np.maximum.accumulate(p_values[order] * (n_tests - rank + 1))
    else:
        ranked = p_values[order] * penalty(n_tests, correction) / rank
        ranked = np.minimum.accumulate(ranked[::-1])[::-1]
    adjusted = np.empty_like(p_values)
    adjusted[order] = np.minimum(ranked, 1)
    return adjusted


def penalty(n_tests: int, correction: str) -> float:
    """The factor on the smallest p-value of a family."""
    if correction == "none" or n_tests == 0:
        return 1.0
    harmonic = float(digamma(n_tests + 1)) + np.euler_gamma
    return n_tests * harmonic if correction == "by" else float(n_tests)


class StepUpHistogram:
    """Counts of p-values in fine bins, which bound a step-up cutoff in constant memory.

    Of the `n_tests`, no more than `most` are at or below alpha.
    """

    def __init__(self, n_tests: int, most: int, alpha: float, correction: str) -> None:
        self.first_step = math.log10(alpha / penalty(n_tests, correction))
        self.last_step = self.first_step + math.log10(most)
        self.n_bins = math.ceil(math.log10(most) * _BINS_PER_DECADE) + 1

    def count(self, log10_p: Floats) -> Positions:
        """Bin 0 ends at the last step, and the last bin holds all below the first."""
        depth = np.clip((self.last_step - log10_p) * _BINS_PER_DECADE, 0, self.n_bins - 1)
        return np.bincount(depth.astype(np.int64), minlength=self.n_bins)

    def cutoff(self, counts: Positions) -> float:
        """A log10 p that no kept test exceeds."""
        highest_rank = np.maximum(counts[::-1].cumsum()[::-1], 1)
        highest_step = self.first_step + np.log10(highest_rank)
        bin_floor = self.last_step - np.arange(1, self.n_bins + 1) / _BINS_PER_DECADE
        return float(highest_step[np.argmax(highest_step + 2 * TIE >= bin_floor)])
