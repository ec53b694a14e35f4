"""Nestedness and motifs, and how they compare with a model's."""

from collections.abc import Mapping
from functools import partial
from itertools import repeat
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from bilink._checks import listing
from bilink._tasks import track
from bilink.data import Bipartite
from bilink.data.bipartite import check_data
from bilink.data.provenance import mark_simulated
from bilink.models import MODELS, Model, fit
from bilink.models.totals import degrees
from bilink.studies.structure.ensembles import (
    Ensemble,
    Statistic,
    check_draws,
    check_model,
    ensembles,
    z_score,
)
from bilink.studies.structure.nodf import nodf

_MOTIFS = ["v_motifs", "lambda_motifs"]
_COLUMNS = ["observed", "expected", "std", "z_score", "p_value", "p_lower"]


def nestedness(
    model: Model,
    draws: int = 1000,
    *,
    layer: str = "both",
    weighted: bool = False,
    seed: int | None = 0,
    n_jobs: int = -1,
    progress: bool = True,
) -> Ensemble:
    """The data's NODF against its values in samples of the model.

    To ask whether data are more or less nested than their degrees make them, fit "fixed-degrees".
    For weighted NODF against the strengths, fit "fixed-totals".

    Parameters
    ----------
    model : Model
        From `fit`. Under one that keeps nodes' totals on average only, such as "bicm", even data
        with no structure differ from their samples, so the result is `biased` and has no p-values.
    layer : {"both", "agents", "events"}
        Whose pairs to average over.
    weighted : bool
        Use weighted NODF, which needs a model of weights.
    draws : int
        How many samples to draw. No p-value is below 1 / (1 + draws).
    seed : int or None
        The seed of the samples; None for fresh ones.
    n_jobs : int
        How many threads to use; -1 for all. The result does not depend on it.
    progress : bool
        Whether to show a bar for long work.

    Returns
    -------
    Ensemble
        The observed and the sampled values, with a z-score and p-values.

    Examples
    --------
    >>> import bilink
    >>> davis = bilink.datasets.davis()
    >>> nestedness(bilink.fit(davis, "birg"), draws=200).p_value < 0.05
    True
    >>> nestedness(bilink.fit(davis, "fixed-degrees"), draws=200).p_value < 0.05
    False
    """
    statistic = {"Weighted " * weighted + "NODF": partial(nodf, layer=layer, weighted=weighted)}
    return ensembles(model, statistic, draws, seed, n_jobs, progress)[0]


def motif_counts(data: Bipartite) -> "pd.Series[int]":
    """V-motifs are two agents that share an event; Lambda-motifs, two events that share an agent.

    Parameters
    ----------
    data : Bipartite
        Any data. Only which cells are linked matters.

    Returns
    -------
    pandas.Series
        The counts `v_motifs` and `lambda_motifs`.

    Examples
    --------
    >>> motif_counts(Bipartite.from_matrix([[1, 1, 1], [1, 0, 0]])).to_dict()
    {'v_motifs': 1, 'lambda_motifs': 3}
    """
    return pd.Series(_count_motifs(_matrix_of(data)), _MOTIFS)


def _count_motifs(matrix: Any) -> list[int]:
    of_agents, of_events = (k.astype(np.int64) for k in degrees(matrix))
    return [int(k @ (k - 1)) // 2 for k in (of_events, of_agents)]


def motifs(model: Model, *, draws: int = 1000, seed: int | None = 0) -> pd.DataFrame:
    """Motif counts with their mean, standard deviation and z-score under the model.

    The counts depend on the degrees alone, so under the BiCM the z-score is an index to follow
    over time and not a test. It has no p-value. Under "fixed-degrees" the counts cannot vary.

    Parameters
    ----------
    model : Model
        From `fit` or `reconstruct`.
    draws : int
        How many samples to draw under "fixed-totals". Under other models the moments are exact.
    seed : int or None
        The seed of those samples; None for fresh ones.

    Returns
    -------
    pandas.DataFrame
        A row for each motif, with `observed`, `expected`, `std` and `z_score`.

    Examples
    --------
    >>> import bilink
    >>> motifs(bilink.fit(Bipartite.from_matrix([[1, 0], [0, 1]]), "bicm")).loc["v_motifs"].tolist()
    [0.0, 0.5, 0.6123724356957945, -0.8164965809277261]
    """
    check_model(model)
    counts = [np.nan] * 2 if model.data is None else motif_counts(model.data).astype(float)
    if not model.exact:
        agent_class, event_class, chances = model.classes()
        agents, events = np.bincount(agent_class), np.bincount(event_class)
        moments = [_pair_moments(chances, agents, events), _pair_moments(chances.T, events, agents)]
    elif MODELS[model.name].outcome == "binary":  # the degrees decide the counts
        moments = [(count, 0.0) for count in counts]
    else:
        check_draws(draws, seed, 2)
        seeds = repeat(np.random.default_rng(seed), draws)
        sampled = np.array([_count_motifs(matrix) for matrix in model._draws(seeds)])
        moments = list(zip(sampled.mean(axis=0), sampled.std(axis=0, ddof=1), strict=True))
    rows = [
        (count, mean, std, z_score(count, mean, std))
        for count, (mean, std) in zip(counts, moments, strict=True)
    ]
    return _table(rows, _MOTIFS, model)


def _pair_moments(
    p: NDArray[Any], rows: NDArray[Any], columns: NDArray[Any]
) -> tuple[float, float]:
    """Mean and standard deviation of the sum of d(d - 1)/2 over the independent column degrees d.

    With e = x - p, a column's count is a constant, plus sum_i e_i (mean d - p_i), plus the sum of
    e_i e_j over pairs. These terms are all uncorrelated, so their variances add.
    """
    spread = p * (1 - p)
    others = rows @ p - p
    variance = rows @ (spread * (others**2 + (rows @ spread - spread) / 2))
    return float(rows @ (p * others) @ columns / 2), float(np.sqrt(variance @ columns))


def structure(
    model: Model,
    statistics: Mapping[str, Statistic] | None = None,
    *,
    draws: int = 1000,
    seed: int | None = 0,
    n_jobs: int = -1,
    progress: bool = True,
) -> pd.DataFrame:
    """One table of NODF, both motif counts and your own named statistics against the model.

    Parameters
    ----------
    model : Model
        From `fit` or `reconstruct`. A model of weights adds the row `weighted_nodf`.
    statistics : dict, optional
        Your own functions from a `Bipartite` to a number, by name.
    draws : int
        How many samples to draw. No p-value is below 1 / (1 + draws).
    seed : int or None
        The seed of the samples; None for fresh ones.
    n_jobs : int
        How many threads to use; -1 for all. The result does not depend on it.
    progress : bool
        Whether to show a bar for long work.

    Returns
    -------
    pandas.DataFrame
        A row for each statistic, with `observed`, `expected`, `std`, `z_score`, `p_value` and
        `p_lower`, as in `Ensemble`. Motifs have no p-values.

    Examples
    --------
    >>> import bilink
    >>> model = bilink.fit(bilink.datasets.davis(), "fixed-degrees")
    >>> structure(model, {"links": lambda data: data.n_links}, draws=20)["observed"].round(1)
    statistic
    nodf              48.6
    v_motifs         322.0
    lambda_motifs    214.0
    links             89.0
    Name: observed, dtype: float64
    """
    check_model(model)
    statistics = {} if statistics is None else statistics
    if not isinstance(statistics, Mapping):
        raise TypeError("statistics must map names to functions, as in {'links': count_links}.")
    nested: dict[str, Statistic] = {"nodf": nodf}
    if MODELS[model.name].outcome not in ("binary", "typed"):
        nested["weighted_nodf"] = partial(nodf, weighted=True)
    built_in = [*nested, *_MOTIFS]
    if taken := [name for name in statistics if name in built_in]:
        raise ValueError(f"The table already has {listing(taken)}. Choose another name.")
    sampled = ensembles(model, {**nested, **statistics}, draws, seed, n_jobs, progress)
    rows = [[getattr(result, column) for column in _COLUMNS] for result in sampled]
    counted = motifs(model, draws=draws, seed=seed).reindex(columns=_COLUMNS)
    rows[len(nested) : len(nested)] = counted.to_numpy().tolist()
    return _table(rows, [*built_in, *statistics], model)


def structure_over_time(
    periods: Mapping[Any, Bipartite],
    model: str | None = None,
    statistics: Mapping[str, Statistic] | None = None,
    *,
    unit: float | None = None,
    draws: int = 1000,
    seed: int | None = 0,
    n_jobs: int = -1,
    progress: bool = True,
) -> pd.DataFrame:
    """`structure` for each period, under its own fit.

    Nodes with no link in a period are left out of it, so that nodes of other periods do not
    dilute its nestedness.

    Parameters
    ----------
    periods : dict
        A `Bipartite` for each period, as `data.split(by="year")` gives.
    model : str, optional
        A key of `MODELS`. By default NODF is set against "fixed-degrees", under which it is a
        fair test, and the rest against "bicm", under which motif counts vary.
    statistics : dict, optional
        Your own functions from a `Bipartite` to a number, by name.
    unit : float, optional
        What a whole-number model counts in, as in `fit`.
    draws : int
        How many samples to draw. No p-value is below 1 / (1 + draws).
    seed : int or None
        The seed of the samples; None for fresh ones.
    n_jobs : int
        How many threads to use; -1 for all. The result does not depend on it.
    progress : bool
        Whether to show a bar for long work.

    Returns
    -------
    pandas.DataFrame
        The periods' tables, stacked, with the columns `period`, `statistic` and `model`.

    Examples
    --------
    >>> years = {2001: Bipartite.from_matrix([[1, 1], [1, 0]]), 2002: Bipartite.from_matrix([[1]])}
    >>> structure_over_time(years, draws=10).query("statistic == 'nodf'")["observed"].tolist()
    [100.0, 0.0]
    """
    if not isinstance(periods, Mapping) or not periods:
        raise TypeError("periods must be a dict of Bipartite, such as data.split(by='year').")
    compare = partial(structure, draws=draws, seed=seed, n_jobs=n_jobs, progress=False)
    tables = []
    for period, data in track(periods.items(), len(periods), "Periods", progress):
        try:
            linked = map(np.flatnonzero, degrees(_matrix_of(data)))
            active = data.take(*linked)
            fitted = fit(active, "bicm" if model is None else model, unit=unit)
        except (ValueError, TypeError) as error:
            raise type(error)(f"In {period}: {error}") from None
        table = compare(fitted, statistics).assign(model=fitted.name)
        if model is None:
            exact = fit(active, "fixed-degrees")
            table.loc["nodf"] = compare(exact).assign(model=exact.name).loc["nodf"]
        tables.append(table.reset_index())
        tables[-1].insert(0, "period", [period] * len(table))
    joined = pd.concat(tables, ignore_index=True)
    return mark_simulated(joined, any(data.simulated for data in periods.values()))


def _matrix_of(data: Bipartite) -> Any:
    check_data(data)
    return data.matrix


def _table(rows: list[Any], names: list[str], model: Model) -> pd.DataFrame:
    table = pd.DataFrame(rows, pd.Index(names, name="statistic"), _COLUMNS[: len(rows[0])])
    return mark_simulated(table, model.simulated)
