"""The recovery experiment: many simulated runs, scored under several nulls."""

from __future__ import annotations

import secrets
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import pairwise
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.special import stdtr

from bilink._checks import check_choice, check_count, check_memory, check_seed
from bilink._tasks import run_tasks
from bilink.data import Bipartite
from bilink.data.provenance import mark_simulated
from bilink.projection import CORRECTIONS, NULLS, pair_tests
from bilink.projection.nulls.activity import Combined, hypergeometric
from bilink.projection.signs import read_signs
from bilink.projection.tiles import Floats, Stored, Test, Tile, count_pairs
from bilink.studies.influence.model import Graph, InfluenceModel
from bilink.studies.influence.scoring import (
    ALPHAS,
    Flags,
    adjusted_pvalues,
    count_kept,
    roc_curve,
    scores_of,
    thresholds,
    true_links,
)

Nulls: TypeAlias = Iterable[str] | Mapping[str, str | Mapping[str, Any]]

PAPER_NULLS = {
    "mixture": {"null": "hypergeometric-binomial"},
    "per-type minimum": {"null": "hypergeometric", "combine": "raw-min"},
    "per-type mean": {"null": "hypergeometric", "combine": "raw-mean"},
    "per-type maximum": {"null": "hypergeometric", "combine": "max"},
}
METRICS = ["accuracy", "precision", "recall", "f1"]
FALSE_RATES = np.linspace(0, 1, 101)
CELLS_FOR_THREADS = 30_000  # smaller runs are mostly Python, where threads only get in the way


@dataclass(frozen=True, eq=False, repr=False)
class RecoveryStudy:
    """The scores of many simulated runs, as tidy frames. `recovery_study` makes one.

    Attributes
    ----------
    auc : DataFrame
        The columns run, null and auc.
    scores : DataFrame
        The columns run, null, alpha, found, false, missed, accuracy, precision, recall and f1.
    roc : DataFrame
        Each null's mean curve: null, false_positive_rate and true_positive_rate.
    n_events : int
        The number of events in each run.
    correction : str
        The correction behind `scores`.

    Examples
    --------
    >>> import bilink
    >>> bilink.recovery_study(bilink.datasets.karate(), n_runs=2).nulls
    ['mixture', 'per-type minimum', 'per-type mean', 'per-type maximum']
    """

    auc: pd.DataFrame
    scores: pd.DataFrame
    roc: pd.DataFrame
    n_events: int
    correction: str
    simulated = True

    @property
    def nulls(self) -> list[str]:
        """The labels of the nulls, in the order given."""
        return list(self.auc["null"].unique())

    @property
    def summary(self) -> pd.DataFrame:
        """Over the runs: null, metric, alpha (NaN for the AUC), mean, std_error and runs.

        A run that keeps no link has no precision, and is left out of that metric alone.
        """
        frames = {null: _means(self._by_run[null]) for null in self.nulls}
        return pd.concat(frames, names=["null"]).reset_index()

    def compare(self, first: str | None = None, second: str | None = None) -> pd.DataFrame:
        """Compare nulls run by run, with two-sided paired t-tests.

        Parameters
        ----------
        first : str, optional
            The label of a null, by default the study's first.
        second : str, optional
            The null to compare it with, by default each of the others.

        Returns
        -------
        DataFrame
            The columns first, second, metric, alpha, difference (first - second), std_error,
            runs, t and p_value. Where the two never differ, t and p_value are NaN.

        Examples
        --------
        >>> import bilink
        >>> study = bilink.recovery_study(bilink.datasets.karate(), n_runs=20)
        >>> auc = study.compare("mixture", "per-type maximum").query("metric == 'auc'")
        >>> auc["difference"].round(1).item()
        0.1
        """
        first = self.nulls[0] if first is None else first
        check_choice("first", first, self.nulls)
        others = [null for null in self.nulls if null != first]
        if not others:
            raise ValueError("There is nothing to compare with: run the study with several nulls.")
        if second is not None:
            check_choice("second", second, others)
            others = [second]
        reference = self._by_run[first]
        frames = {(first, other): _means(reference - self._by_run[other]) for other in others}
        table = pd.concat(frames, names=["first", "second"]).reset_index()
        table["t"] = table["mean"] / table["std_error"]
        table["p_value"] = 2 * stdtr(table["runs"] - 1, -table["t"].abs())
        return table.rename(columns={"mean": "difference"})

    @cached_property
    def _by_run(self) -> dict[str, pd.DataFrame]:
        """For each null, a row per run and a column per metric and alpha."""
        parts = (self.auc.assign(alpha=np.nan), ["auc"]), (self.scores, METRICS)
        wide = [rows.pivot(index=["null", "run"], columns="alpha", values=of) for rows, of in parts]
        table = pd.concat(wide, axis=1).rename_axis(columns=["metric", "alpha"])
        return {null: table.loc[[null]].droplevel("null") for null in self.nulls}

    def __repr__(self) -> str:
        means = self.scores.groupby(["null", "alpha"])[METRICS[::-1]].mean().reset_index("alpha")
        best = means.sort_values("f1", ascending=False, kind="stable").groupby("null").head(1)
        table = pd.concat([self.auc.groupby("null", sort=False)["auc"].mean(), best], axis=1)
        return (
            f"Recovery from {self.auc['run'].nunique():,} simulated runs of {self.n_events:,} "
            f"events\nMeans, at the alpha of best F1 (correction: {self.correction})\n"
            + table.rename_axis(None).to_string(
                float_format="{:.3f}".format, formatters={"alpha": "{:g}".format}
            )
        )


def _means(by_run: pd.DataFrame) -> pd.DataFrame:
    return pd.DataFrame({"mean": by_run.mean(), "std_error": by_run.sem(), "runs": by_run.count()})


def recovery_study(
    graph: Graph,
    n_runs: int = 1000,
    *,
    nulls: Nulls | None = None,
    n_events: int = 100,
    alphas: ArrayLike = ALPHAS,
    correction: str = "none",
    seed: int | None = 0,
    n_jobs: int = -1,
    progress: bool = True,
    **model: Any,
) -> RecoveryStudy:
    """Simulate many runs on a graph, and score how well each null recovers it.

    Parameters
    ----------
    graph : networkx.Graph
        The true network.
    n_runs : int
        How many simulations to score.
    nulls : list or dict, optional
        Names from `NULLS`, or a dict from a label of yours to a name or to the arguments of
        `pair_tests`. Nulls for untyped data see the links without their types. The default is
        the paper's four: the mixture, and the raw minimum, mean and maximum of per-type tests.
    n_events : int
        The number of events in each run.
    alphas : list of float
        The thresholds to score, by default eleven from 1e-10 to 0.1.
    correction : str
        One of `CORRECTIONS`. As in the paper, there is none by default.
    seed : int or None
        None draws afresh. Run r is `simulate(graph, n_events, seed=(seed, r))`.
    n_jobs : int
        How many threads to use; -1 means one for each core.
    progress : bool
        Whether to show a progress bar.
    **model
        The options of `simulate`: `types`, `activity`, `copying`, `preferences`, `concentration`
        and `spread`.

    Returns
    -------
    RecoveryStudy

    Notes
    -----
    This is the recovery experiment of Baltakys (Scientific Reports, 2023).

    Examples
    --------
    >>> import bilink
    >>> study = bilink.recovery_study(bilink.datasets.karate(), n_runs=20)
    >>> study.auc.groupby("null")["auc"].mean().idxmax()
    'mixture'
    """
    check_count("n_runs", n_runs)
    check_seed(seed)
    seed = secrets.randbits(64) if seed is None else seed
    check_choice("correction", correction, CORRECTIONS)
    influence = InfluenceModel(graph, n_events, **model)
    questions, levels = _read_nulls(nulls), thresholds(alphas)
    n_agents = len(influence.agents)
    check_memory(f"Scoring every pair of {n_agents:,} agents", 60 * n_agents**2, "Use a subgraph.")
    size = n_runs * len(questions) * (1000 + 120 * len(levels))
    check_memory(f"The scores of {n_runs:,} runs", size, "Ask for fewer runs or alphas.")
    truth = true_links(graph, influence.agents)

    score = partial(_score_run, influence, questions, truth, levels, correction, seed)
    threads = n_jobs if n_agents * max(n_agents, n_events) > CELLS_FOR_THREADS else 1
    runs = run_tasks(score, range(n_runs), label="Recovering", n_jobs=threads, progress=progress)
    auc, kept, curves = map(np.array, zip(*(row for run in runs for row in run), strict=True))
    keys: dict[str, Any] = {"run": range(n_runs), "null": list(questions)}
    mean_curves = curves.reshape(n_runs, -1).mean(axis=0)
    return RecoveryStudy(
        _grid(**keys).assign(auc=auc),
        _grid(**keys, alpha=levels).assign(**scores_of(np.hstack(list(kept)), truth)),
        _grid(null=keys["null"], false_positive_rate=FALSE_RATES).assign(
            true_positive_rate=mean_curves
        ),
        n_events,
        correction,
    )


def recovery_sweep(
    graph: Graph,
    parameter: str,
    values: Iterable[float | tuple[float, float]] | None = None,
    n_runs: int = 200,
    **study: Any,
) -> pd.DataFrame:
    """Repeat `recovery_study` with one trait of the agents held to each of several values.

    Parameters
    ----------
    graph : networkx.Graph
        The true network.
    parameter : {"activity", "copying", "concentration"}
        The trait.
    values : list, optional
        Numbers, or ranges `(low, high)`. By default five equal ranges cover all that is possible.
    n_runs : int
        How many simulations to score for each value.
    **study
        The options of `recovery_study`: `nulls`, `n_events`, `alphas`, `correction`, `seed`,
        `n_jobs`, `progress`, and those of `simulate`.

    Returns
    -------
    DataFrame
        The columns parameter, low and high, then those of the study's `summary`.

    Examples
    --------
    >>> import bilink
    >>> sweep = bilink.recovery_sweep(bilink.datasets.karate(), "copying", [0, 1], n_runs=10)
    >>> sweep.query("null == 'mixture' and metric == 'auc'")["mean"].round(1).tolist()
    [0.5, 0.7]
    """
    check_choice("parameter", parameter, ("activity", "copying", "concentration"))
    if parameter in study:
        raise ValueError(f"{parameter} is being swept: give its settings as values= only.")
    if values is None:
        model = InfluenceModel(graph, types=study.get("types"))
        least = 1 / len(model.types) if parameter == "concentration" else 0
        values = pairwise(np.linspace(least, 1, 6).round(12).tolist())
    settings = [np.asarray(value, dtype=float) for value in values]
    if not settings or any(setting.shape not in ((), (2,)) for setting in settings):
        raise ValueError("values must be a list of numbers or of ranges (low, high).")
    ranges = [tuple(np.broadcast_to(setting, 2).tolist()) for setting in settings]
    frames = {
        (parameter, *span): recovery_study(graph, n_runs, **study, **{parameter: span}).summary  # type: ignore[arg-type]
        for span in ranges
    }
    sweep = pd.concat(frames, names=["parameter", "low", "high"]).droplevel(-1).reset_index()
    return mark_simulated(sweep)


def _read_nulls(nulls: Nulls | None) -> dict[str, dict[str, Any]]:
    """The arguments of `pair_tests`, by label."""
    nulls = PAPER_NULLS if nulls is None else [nulls] if isinstance(nulls, str) else nulls
    if not isinstance(nulls, Mapping):
        nulls = {str(name): name for name in nulls}
    questions = {
        label: dict(given) if isinstance(given, Mapping) else {"null": given}
        for label, given in nulls.items()
    }
    if not questions:
        raise ValueError("nulls is empty; name at least one, such as 'hypergeometric-binomial'.")
    for label, question in questions.items():
        if question.get("null") in list(PAPER_NULLS):
            question.update(PAPER_NULLS[question["null"]])
        check_choice(f"The null of {label!r}", question.get("null"), [*NULLS, *PAPER_NULLS])
    return questions


def _score_run(
    model: InfluenceModel,
    questions: dict[str, dict[str, Any]],
    truth: Flags,
    levels: Floats,
    correction: str,
    seed: int,
    run: int,
) -> list[tuple[Any, Floats, Floats]]:
    """Per null: the AUC, the pairs kept at each level, and the ROC curve on a common grid."""
    rows = []
    for log10_p in _answers(model.run((seed, run)), questions.values()):
        _, false_rate, true_rate = roc_curve(log10_p[0], truth)
        kept = count_kept(adjusted_pvalues(log10_p, correction), truth, levels)
        curve = np.interp(FALSE_RATES, false_rate, true_rate)
        rows.append((np.trapezoid(true_rate, false_rate), kept, curve))
    return rows


def _answers(data: Bipartite, questions: Iterable[dict[str, Any]]) -> Iterator[Floats]:
    """Each null's `log10_p`. The paper's per-type nulls share their tails, computed once."""
    everyone = Tile.spanning(0, count_pairs(data.shape[0]), data.shape[0])
    by_type: list[Test] = []
    for question in questions:
        if "combine" in question and question in PAPER_NULLS.values():
            if not by_type:
                signs = read_signs(data, None, False)
                test = hypergeometric(data, signs, combine="min", strata=1)[1]
                for part in test.parts if isinstance(test, Combined) else [test]:
                    observed = part.count(everyone)
                    by_type.append(Stored(observed, *part.tails(everyone, observed, 0)))
            combined = Combined.of(by_type, question["combine"])
            yield combined.tails(everyone, observed, 0)[1][None]
        else:
            seen = data if "typed" in NULLS[question["null"]].kinds else data.binary()
            yield pair_tests(seen, **question, n_jobs=1, progress=False).log10_p


def _grid(**keys: Any) -> pd.DataFrame:
    return pd.MultiIndex.from_product(list(keys.values()), names=list(keys)).to_frame(index=False)
