"""Fitting a model to data, or to their totals alone."""

from collections.abc import Mapping
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd
from scipy.sparse import csr_array

from bilink._checks import check_choice, listing
from bilink._options import Refusal, Use
from bilink.data.bipartite import Bipartite, check_data
from bilink.data.provenance import is_simulated
from bilink.models.catalogue import MODELS
from bilink.models.grid import Floats
from bilink.models.model import Model
from bilink.models.totals import Totals, degrees

LARGEST_RESIDUAL = 1e-9


class ConvergenceError(ValueError):
    """A fit did not meet its constraints to a relative error of 1e-9.

    Examples
    --------
    >>> issubclass(ConvergenceError, ValueError)
    True
    """


def fit(data: Bipartite, model: str, *, unit: float | None = None) -> Model:
    """Fit a model to data.

    Parameters
    ----------
    data : Bipartite
        Binary models take any data, and see only which cells are linked.
    model : str
        A key of `MODELS`. "fixed-degrees" and "fixed-totals" keep their totals in every sample.
        The others keep them on average, and are fitted by maximum likelihood.
    unit : float, optional
        Whole-number models ("biwcm", "biecm", "mecapm", "fixed-totals") count weights in multiples
        of it, and round to it. Without it, their weights must be whole. See `suggested_unit`.

    Returns
    -------
    Model

    Raises
    ------
    ConvergenceError
        If a total is missed by more than 1e-9 of its value.

    Examples
    --------
    >>> data = Bipartite.from_matrix([[4, 0], [2, 2]], kind="weighted")
    >>> fit(data, "mecapm").expected_weights()
         0    1
    0  3.0  1.0
    1  3.0  1.0
    >>> fit(data, "fixed-totals").sample(seed=1).matrix.sum(axis=0).tolist()
    [6.0, 2.0]
    """
    check_data(data)
    _check_options(model, unit, data.shape)
    info = MODELS[model]
    if data.kind not in info.kinds:
        suited = (name for name, other in MODELS.items() if data.kind in other.kinds)
        raise ValueError(f"{model!r} does not suit {data.kind} data. Use one of {listing(suited)}.")

    notes = []
    if info.outcome == "binary" and data.kind != "binary":
        notes.append(f"sees which cells of the {data.kind} data are linked, and nothing else")
        data = data.binary()
    if info.outcome in ("binary", "typed"):
        totals = Totals(*degrees(data.matrix), data.n_links, data.matrix, len(data.types))
        return _solved(model, totals, data, data, None, notes)

    data = data if data.kind == "weighted" else data.with_matrix(data.matrix, "weighted")
    matrix = data.matrix
    if info.outcome == "whole-number" and unit is None:
        _check_whole(matrix.data, model, "weights")
        unit = 1
    elif unit is not None:
        matrix = matrix.copy()
        matrix.data = np.rint(matrix.data / unit)
        matrix.eliminate_zeros()
        if data.n_links and not matrix.nnz:
            raise Refusal(
                *("Every weight rounds to zero at ", Use("unit", unit)),
                f": the largest is {data.matrix.max():g}. Choose a smaller unit.",
            )
        if lost := data.n_links - matrix.nnz:
            notes.append(f"{lost:,} of {data.n_links:,} links rounded to zero at unit={unit:g}")
        data = data.with_matrix(matrix * unit)
    totals = Totals(matrix.sum(axis=1), matrix.sum(axis=0), matrix.nnz, matrix)
    return _solved(model, totals, data, data, unit, notes)


def reconstruct(
    agent_totals: Any,
    event_totals: Any,
    model: str = "ecapm",
    *,
    n_links: int | None = None,
    unit: float | None = None,
) -> Model:
    """Build a model from each layer's totals, when the cells themselves are not known.

    Parameters
    ----------
    agent_totals, event_totals : Series, dict or array
        Strengths, or degrees for a binary model. A Series or dict gives its labels.
    model : str
        A key of `MODELS` whose `from_totals` is true.
    n_links : int, optional
        The true number of links, which "ecapm" needs and no other model takes.
    unit : float, optional
        Whole-number models count in multiples of it. The totals are not rounded.

    Returns
    -------
    Model
        Its `data` is None.

    Examples
    --------
    >>> model = reconstruct({"A": 30, "B": 10}, {"bonds": 20, "loans": 20}, n_links=3)
    >>> model.expected_weights()
       bonds  loans
    A   15.0   15.0
    B    5.0    5.0
    """
    agents, of_agents = _labelled_totals(agent_totals, "agent_totals")
    events, of_events = _labelled_totals(event_totals, "event_totals")
    _check_options(model, unit, (len(agents), len(events)))
    info = MODELS[model]
    if not info.from_totals:
        able = (name for name, other in MODELS.items() if other.from_totals)
        raise ValueError(f"{model!r} needs the data: use fit(). Totals suit {listing(able)}.")
    if n_links is not None and model != "ecapm":
        raise ValueError(f"{model!r} sets the number of links itself; only 'ecapm' takes n_links.")
    if n_links is not None and not isinstance(n_links, Real):
        raise TypeError(f"n_links must be a number; got {n_links!r}.")

    total, other = of_agents.sum(), of_events.sum()
    if abs(total - other) > LARGEST_RESIDUAL / 2 * total:
        raise ValueError(
            f"The agents' totals add up to {total:.15g} but the events' to {other:.15g}. Both must "
            "describe the same links. If the gap is only rounding, multiply event_totals by "
            "sum(agent_totals) / sum(event_totals)."
        )
    if info.outcome == "binary":
        _check_degrees(of_agents, len(events), "agent", model)
        _check_degrees(of_events, len(agents), "event", model)
    elif info.outcome == "whole-number" and unit is None:
        _check_whole(np.concatenate([of_agents, of_events]), model, "totals")
        unit = 1
    of_events = of_events * (total / other if other else 1)
    totals = Totals(of_agents / (unit or 1), of_events / (unit or 1), n_links)
    kind = "binary" if info.outcome == "binary" else "weighted"
    simulated = is_simulated(agent_totals)
    nothing = csr_array((len(agents), len(events)))
    labels = Bipartite(nothing, agents, events, kind, simulated=simulated)
    return _solved(model, totals, labels, None, unit, [])


def suggested_unit(data: Bipartite) -> float:
    """A `unit` at which whole-number models keep nineteen links in twenty, or more.

    Parameters
    ----------
    data : Bipartite
        Weighted data.

    Returns
    -------
    float
        1 if the weights are whole, and otherwise the largest power of ten that 95% of them reach.

    Examples
    --------
    >>> suggested_unit(Bipartite.from_matrix([[0.25, 0], [3.5, 40]], kind="weighted"))
    0.1
    """
    check_data(data)
    weights = data.matrix.data
    if (weights == np.rint(weights)).all():
        return 1.0
    return float(10.0 ** np.floor(np.log10(np.quantile(weights, 0.05))))


def _solved(
    name: str,
    totals: Totals,
    labels: Bipartite,
    data: Bipartite | None,
    unit: float | None,
    notes: list[str],
) -> Model:
    grid, law, residual, n_parameters = MODELS[name].solve(totals)
    if not residual <= LARGEST_RESIDUAL:
        raise ConvergenceError(
            f"{name!r} did not converge: a constraint is off by {residual:.1e} of its value, and "
            f"{LARGEST_RESIDUAL:.0e} is allowed. Weights that span very many orders of magnitude "
            "can cause this: drop the smallest, or choose a larger unit."
        )
    return Model(name, data, unit, residual, n_parameters, labels, grid, law, tuple(notes))


def _check_options(model: str, unit: float | None, shape: tuple[int, int]) -> None:
    check_choice("model", model, MODELS)
    if 0 in shape:
        raise ValueError(f"There is nothing to fit: {shape[0]} agents x {shape[1]} events.")
    if unit is None:
        return
    if MODELS[model].outcome != "whole-number":
        counting = (name for name, info in MODELS.items() if info.outcome == "whole-number")
        raise ValueError(f"{model!r} does not depend on a unit; only {listing(counting)} take one.")
    if not isinstance(unit, Real) or not 0 < unit < np.inf:
        raise ValueError(f"unit must be a positive number; got {unit!r}.")


def _check_whole(values: Floats, model: str, what: str) -> None:
    fractions = values[values != np.rint(values)]
    if len(fractions):
        raise Refusal(
            f"{model!r} counts whole units, but the {what} include fractions such as "
            f"{fractions[0]}. Give ",
            *(Use("unit"), " (0.001, say) to count in multiples of it, or use the continuous "),
            "model, 'biwcm-continuous'.",
        )


def _check_degrees(values: Floats, most: int, layer: str, model: str) -> None:
    wrong = values[(values != np.rint(values)) | (values > most)]
    if len(wrong):
        raise ValueError(
            f"{model!r} takes degrees, so {layer}_totals must be whole numbers up to {most:,}; got "
            f"{wrong[0]:g}. For sums of weights, use 'ecapm', 'mecapm' or 'biwcm-continuous'."
        )


def _labelled_totals(totals: Any, name: str) -> tuple["pd.Index[Any]", Floats]:
    if not isinstance(totals, Mapping) and np.ndim(totals) != 1:
        raise TypeError(f"{name} must be one number per node: a Series, dict, list or 1-D array.")
    series = pd.Series(totals)
    values = pd.to_numeric(series, errors="coerce").to_numpy(float, na_value=np.nan)
    wrong = series[~(np.isfinite(values) & (values >= 0))]
    if len(wrong):
        raise ValueError(
            f"{name} must be finite numbers, none negative, but has {listing(wrong, 3)} at "
            f"{listing(wrong.index, 3)}. Correct those or leave them out."
        )
    return series.index, values
