"""Nestedness and motifs, and how they compare with a model's."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from bilink._checks import check_choice, listing
from bilink._compile import kernel
from bilink._tasks import track
from bilink.data import Bipartite
from bilink.data.bipartite import check_data
from bilink.data.provenance import mark_simulated
from bilink.models import Model, fit
from bilink.models.totals import degrees
from bilink.studies.structure.ensembles import (
    Ensemble,
    Statistic,
    check_model,
    ensemble,
    ensembles,
    z_score,
)

_MOTIFS = ["v_motifs", "lambda_motifs"]
_COLUMNS = ["observed", "expected", "std", "z_score", "p_value", "p_lower"]


def nodf(data: Bipartite, layer: str = "both") -> float:
    """Nestedness by overlap and decreasing fill, from 0 to 100, of which cells are linked.

    A pair of nodes scores the share of the quieter one's links that the busier one has too, or 0
    if their degrees are equal. NODF is the mean over the pairs of "agents", "events" or "both".

    >>> nodf(Bipartite.from_matrix([[1, 1, 1], [1, 1, 0], [1, 0, 0]]))
    100.0
    """
    check_choice("layer", layer, ("both", "agents", "events"))
    total, pairs = 0.0, 0
    for side, matrix in ("agents", _matrix_of(data)), ("events", data.matrix.T):
        if layer in (side, "both"):
            rows, (n, m) = matrix.tocsr(), matrix.shape
            starts, columns = rows.indptr.astype(np.int64), rows.indices.astype(np.int32)
            total += _nested_overlap(starts, columns, np.argsort(-np.diff(starts)), np.zeros(m))
            pairs += n * (n - 1) // 2
    return 100 * total / max(pairs, 1)


@kernel
def _nested_overlap(
    starts: NDArray[Any], columns: NDArray[Any], busiest_first: NDArray[Any], busier: NDArray[Any]
) -> float:
    """One pass, not one per pair: `busier` counts each column's links from busier rows."""
    total, counted = 0.0, 0
    for row in busiest_first:
        degree = starts[row + 1] - starts[row]
        earlier = busiest_first[counted]
        while starts[earlier + 1] - starts[earlier] > degree:
            for at in range(starts[earlier], starts[earlier + 1]):
                busier[columns[at]] += 1
            counted += 1
            earlier = busiest_first[counted]
        overlap = 0.0
        for at in range(starts[row], starts[row + 1]):
            overlap += busier[columns[at]]
        total += overlap / max(degree, 1)
    return total


def nestedness(
    model: Model,
    draws: int = 1000,
    *,
    layer: str = "both",
    seed: int | None = 0,
    n_jobs: int = -1,
    progress: bool = True,
) -> Ensemble:
    """The data's NODF against its values in samples of the model.

    BiCM samples have more uneven degrees than the data, which raises their NODF. There `p_value`
    is conservative, and a negative z-score is no evidence against nestedness.

    >>> import bilink
    >>> nestedness(bilink.fit(bilink.datasets.davis(), "birg"), draws=200).p_value < 0.05
    True
    """

    def NODF(data: Bipartite) -> float:
        return nodf(data, layer)

    return ensemble(model, NODF, draws, seed=seed, n_jobs=n_jobs, progress=progress)


def motif_counts(data: Bipartite) -> "pd.Series[int]":
    """V-motifs are two agents that share an event; Lambda-motifs, two events that share an agent.

    >>> motif_counts(Bipartite.from_matrix([[1, 1, 1], [1, 0, 0]])).to_dict()
    {'v_motifs': 1, 'lambda_motifs': 3}
    """
    of_agents, of_events = (k.astype(np.int64) for k in degrees(_matrix_of(data)))
    return pd.Series([k @ (k - 1) // 2 for k in (of_events, of_agents)], _MOTIFS)


def motifs(model: Model) -> pd.DataFrame:
    """Motif counts with their exact mean, standard deviation and z-score under the model.

    The counts depend on the degrees alone, so under the BiCM the z-score is an index to follow
    over time and not a test. It has no p-value.

    >>> import bilink
    >>> motifs(bilink.fit(Bipartite.from_matrix([[1, 0], [0, 1]]), "bicm")).loc["v_motifs"].tolist()
    [0.0, 0.5, 0.6123724356957945, -0.8164965809277261]
    """
    check_model(model)
    agent_class, event_class, chances = model.classes()
    agents, events = np.bincount(agent_class), np.bincount(event_class)
    moments = _pair_moments(chances, agents, events), _pair_moments(chances.T, events, agents)
    counts = [np.nan] * 2 if model.data is None else motif_counts(model.data).astype(float)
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

    >>> import bilink
    >>> model = bilink.fit(bilink.datasets.davis(), "bicm")
    >>> structure(model, {"links": lambda data: data.n_links}, draws=20)["observed"].round(1)
    statistic
    nodf              48.6
    v_motifs         322.0
    lambda_motifs    214.0
    links             89.0
    Name: observed, dtype: float64
    """
    statistics = {} if statistics is None else statistics
    if not isinstance(statistics, Mapping):
        raise TypeError("statistics must map names to functions, as in {'links': count_links}.")
    built_in = ["nodf", *_MOTIFS]
    if taken := [name for name in statistics if name in built_in]:
        raise ValueError(f"The table already has {listing(taken)}. Choose another name.")
    sampled = ensembles(model, {"nodf": nodf, **statistics}, draws, seed, n_jobs, progress)
    rows = [[getattr(result, column) for column in _COLUMNS] for result in sampled]
    rows[1:1] = motifs(model).reindex(columns=_COLUMNS).to_numpy().tolist()
    return _table(rows, [*built_in, *statistics], model)


def structure_over_time(
    periods: Mapping[Any, Bipartite],
    model: str = "bicm",
    statistics: Mapping[str, Statistic] | None = None,
    *,
    unit: float | None = None,
    draws: int = 1000,
    seed: int | None = 0,
    n_jobs: int = -1,
    progress: bool = True,
) -> pd.DataFrame:
    """`structure` for each period, such as those of `data.split(by="year")`, under its own fit.

    Nodes with no link in a period are left out of it, so that nodes of other periods do not
    dilute its nestedness.

    >>> years = {2001: Bipartite.from_matrix([[1, 1], [1, 0]]), 2002: Bipartite.from_matrix([[1]])}
    >>> structure_over_time(years, draws=10).query("statistic == 'nodf'")["observed"].tolist()
    [100.0, 0.0]
    """
    if not isinstance(periods, Mapping) or not periods:
        raise TypeError("periods must be a dict of Bipartite, such as data.split(by='year').")
    tables = []
    for period, data in track(periods.items(), len(periods), "Periods", progress):
        try:
            linked = map(np.flatnonzero, degrees(_matrix_of(data)))
            fitted = fit(data.take(*linked), model, unit=unit)
        except (ValueError, TypeError) as error:
            raise type(error)(f"In {period}: {error}") from None
        table = structure(fitted, statistics, draws=draws, seed=seed, n_jobs=n_jobs, progress=False)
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
