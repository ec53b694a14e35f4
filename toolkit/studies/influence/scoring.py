"""How well one set of p-values recovers a known graph."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from bilink._checks import listing
from bilink.projection import PairTests, adjust_pvalues
from bilink.projection.corrections import TIE
from bilink.projection.tiles import Floats, agents_of, count_pairs, pairs_before
from bilink.studies.influence.model import Graph, adjacency

Flags = NDArray[np.bool_]

ALPHAS = (1e-10, 1e-9, 1e-8, 1e-7, 1e-6, 1e-5, 1e-4, 1e-3, 0.01, 0.05, 0.1)


@dataclass(frozen=True, eq=False, repr=False)
class Recovery:
    """One run's p-values, scored against the true graph. `score_recovery` makes one.

    Attributes
    ----------
    auc : float
        The chance that a true link has a smaller p-value than a pair with none; ties count half.
    scores : DataFrame
        For each alpha, the links found, false and missed, then accuracy, precision, recall and
        f1. Precision is NaN where no link is kept.
    roc : DataFrame
        The false_positive_rate and true_positive_rate on keeping the pairs up to each log10_p.
    correction : str
        The correction behind `scores`.
    simulated : bool
        Whether the data were simulated.

    Examples
    --------
    >>> import bilink
    >>> graph = bilink.datasets.karate()
    >>> tests = bilink.pair_tests(bilink.simulate(graph), "hypergeometric-binomial")
    >>> bilink.score_recovery(tests, graph).n_pairs
    561
    """

    auc: float
    scores: pd.DataFrame
    roc: pd.DataFrame
    correction: str
    simulated: bool
    _agents: pd.Index[Any]
    _truth: Flags
    _adjusted: Floats

    @property
    def n_pairs(self) -> int:
        """How many pairs were scored."""
        return len(self._truth)

    def pairs(self, alpha: float) -> pd.DataFrame:
        """The pairs that are kept at a threshold, or are true links.

        Parameters
        ----------
        alpha : float
            The largest p-value that is kept, after the correction.

        Returns
        -------
        DataFrame
            The source, the target and the outcome: "found", "false" or "missed".

        Examples
        --------
        >>> import bilink
        >>> graph = bilink.datasets.karate()
        >>> tests = bilink.pair_tests(bilink.simulate(graph), "hypergeometric-binomial")
        >>> len(bilink.score_recovery(tests, graph).pairs(0.01).query("outcome != 'false'"))
        78
        """
        kept = self._adjusted <= thresholds(alpha).item() * 10**TIE
        shown = np.flatnonzero(kept | self._truth)
        source, target = agents_of(shown, len(self._agents))
        outcome = np.where(kept, np.where(self._truth, "found", "false"), "missed")[shown]
        return pd.DataFrame(
            {"source": self._agents[source], "target": self._agents[target], "outcome": outcome}
        )

    def __repr__(self) -> str:
        best = self.scores.iloc[int(self.scores["f1"].argmax())]
        return (
            f"Recovery of {self._truth.sum():,} true links among {self.n_pairs:,} pairs"
            f"{', from simulated data' * self.simulated}: "
            f"AUC {self.auc:.3f}\nBest F1 {best.f1:.3f} at alpha {best.alpha:g} (correction: "
            f"{self.correction}): {best.found:,.0f} found, {best.false:,.0f} false, "
            f"{best.missed:,.0f} missed"
        )


def score_recovery(
    tests: PairTests, graph: Graph, *, alphas: ArrayLike = ALPHAS, correction: str = "none"
) -> Recovery:
    """Score the positive test of every pair against a graph of the true links.

    Parameters
    ----------
    tests : PairTests
        The result of `pair_tests`.
    graph : networkx.Graph
        Its nodes are matched to the agents by label. Arrows count as links in either direction.
    alphas : list of float
        The thresholds to score, by default eleven from 1e-10 to 0.1.
    correction : str
        One of `CORRECTIONS`. As in the paper, there is none by default.

    Returns
    -------
    Recovery

    Examples
    --------
    >>> import bilink
    >>> graph = bilink.datasets.karate()
    >>> tests = bilink.pair_tests(bilink.simulate(graph), "hypergeometric-binomial")
    >>> recovery = bilink.score_recovery(tests, graph, alphas=[0.01, 0.05])
    >>> recovery.auc > 0.7, (recovery.scores["found"] + recovery.scores["missed"]).tolist()
    (True, [78, 78])
    """
    if not isinstance(tests, PairTests):
        raise TypeError(
            "Scoring needs every pair's p-value: pass the result of bilink.pair_tests(data, null), "
            f"not a {type(tests).__name__}."
        )
    levels, truth = thresholds(alphas), true_links(graph, tests.agents)
    adjusted = adjusted_pvalues(tests.log10_p, correction)
    log10_p, false_rate, true_rate = roc_curve(tests.log10_p[0], truth)
    scores = {"alpha": levels} | scores_of(count_kept(adjusted, truth, levels), truth)
    roc = {"log10_p": log10_p, "false_positive_rate": false_rate, "true_positive_rate": true_rate}
    auc = float(np.trapezoid(true_rate, false_rate))
    frames = pd.DataFrame(scores), pd.DataFrame(roc)
    return Recovery(auc, *frames, correction, tests.simulated, tests.agents, truth, adjusted)


def thresholds(alphas: ArrayLike) -> Floats:
    levels = np.unique(np.asarray(alphas, dtype=float))
    if not len(levels) or not ((levels > 0) & (levels <= 1)).all():
        raise ValueError(f"alpha must be above 0 and at most 1; got {alphas!r}.")
    return levels


def true_links(graph: Graph, agents: pd.Index[Any]) -> Flags:
    """Which pairs of these agents, in `np.triu_indices` order, the graph links."""
    nodes, arrows = adjacency(graph)
    places = nodes.get_indexer(agents)
    if (places < 0).any():
        raise ValueError(
            f"The graph has no nodes {listing(agents[places < 0], 5)}; it has "
            f"{listing(nodes, 5)}. Add them, or match the labels with networkx.relabel_nodes."
        )
    first, second = np.sort(np.array(arrows[places][:, places].nonzero(), np.int64), axis=0)
    truth = np.zeros(count_pairs(len(agents)), dtype=bool)
    truth[pairs_before(first, len(agents)) + second - first - 1] = True
    if truth.all() or not truth.any():
        raise ValueError(
            "Scoring needs some pairs with a link and some without; the graph links "
            f"{truth.sum():,} of {len(truth):,} pairs."
        )
    return truth


def adjusted_pvalues(log10_p: Floats, correction: str) -> Floats:
    return np.asarray(adjust_pvalues(10**log10_p, correction)[0])


def roc_curve(log10_p: Floats, truth: Flags) -> tuple[Floats, Floats, Floats]:
    """Thresholds from minus infinity up, and the shares of false and of true pairs within each."""
    rounded = log10_p.round(11)  # equal p-values stay tied, however they were summed
    levels = np.append(-np.inf, np.unique(rounded))
    true, false = count_kept(rounded, truth, levels, slack=1)
    return levels, false / false[-1], true / true[-1]


def count_kept(values: Floats, truth: Flags, levels: Floats, slack: float = 10**TIE) -> Floats:
    """Two rows: how many true pairs, and how many others, have a value within each level."""
    groups = values[truth], values[~truth]
    return np.array([np.sort(group).searchsorted(levels * slack, "right") for group in groups])


def scores_of(kept: Floats, truth: Flags) -> dict[str, Floats]:
    found, false = kept
    n_true = int(truth.sum())
    missed = n_true - found
    return {
        "found": found,
        "false": false,
        "missed": missed,
        "accuracy": 1 - (false + missed) / len(truth),
        "precision": found / np.where(found + false > 0, found + false, np.nan),
        "recall": found / n_true,
        "f1": 2 * found / (found + false + n_true),
    }
