"""Any statistic of the data against its values in samples of a model."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from numbers import Integral, Real

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from bilink._checks import check_memory, check_seed
from bilink._tasks import run_tasks
from bilink.data import Bipartite
from bilink.models import Model
from bilink.studies.structure.nodf import Nodf

Statistic = Callable[[Bipartite], float]

_LINKS_PER_TASK = 200_000
_MOST_DRAWS_PER_TASK = 50
_FEWEST_LINKS_FOR_THREADS = 5_000  # below this, threads only queue for the interpreter


@dataclass(frozen=True, repr=False, eq=False)
class Ensemble:
    """A statistic's `observed` value and its `values` in samples of a model.

    Attributes
    ----------
    statistic, model : str
        Their names.
    observed : float
        The value in the data. A reconstruction has none, so there it is NaN, as are the z-score
        and the p-values.
    values : numpy.ndarray
        The value in each sample.
    simulated : bool
        Whether the data were simulated.
    biased : bool
        Whether even data with no structure differ from their samples, as they do in NODF under a
        model that keeps nodes' totals on average only. Then both p-values are NaN, and the z-score
        is an index and not a test.

    Examples
    --------
    >>> Ensemble("links", "bicm", 3.0, np.array([1.0, 2.0, 3.0])).p_value
    0.5
    """

    statistic: str
    model: str
    observed: float
    values: NDArray[np.float64]
    simulated: bool = False
    biased: bool = False

    @property
    def expected(self) -> float:
        """The mean over the samples."""
        return float(self.values.mean())

    @property
    def std(self) -> float:
        """The standard deviation over the samples."""
        return float((self.values - self.values[0]).std(ddof=1))  # exactly 0 if all are equal

    @property
    def z_score(self) -> float:
        """Standard deviations from expected to observed; NaN if the samples do not vary."""
        return z_score(self.observed, self.expected, self.std)

    @property
    def p_value(self) -> float:
        """The chance of a value at least as large: (1 + hits) / (1 + draws), so never 0."""
        return self._tail(1)

    @property
    def p_lower(self) -> float:
        """The chance of a value at most as large."""
        return self._tail(-1)

    def _tail(self, sign: int) -> float:
        if self.biased or np.isnan(self.observed):
            return float("nan")
        # Rounding must not break ties.
        hits = np.sum(sign * (self.values - self.observed) >= -1e-12 * abs(self.observed))
        return float((1 + hits) / (1 + len(self.values)))

    def __repr__(self) -> str:
        lines = [
            f"{self.statistic}{' of simulated data' * self.simulated} under {self.model!r}, "
            f"{len(self.values):,} samples",
            f"expected {self.expected:.6g}, standard deviation {self.std:.4g}",
        ]
        if self.biased:
            lines.append(
                f"observed {self.observed:.6g}, with no p-value: under this model even data with "
                "no structure differ from their samples."
            )
            lines.append("For a test, fit 'fixed-degrees', or 'fixed-totals' for weights.")
        elif not np.isnan(self.observed):
            lines.append(
                f"observed {self.observed:.6g}: z = {self.z_score:.2f}, p = {self.p_value:.3g} "
                f"for as high, {self.p_lower:.3g} for as low"
            )
        return "\n  ".join(lines)


def ensemble(
    model: Model,
    statistic: Statistic,
    draws: int = 1000,
    *,
    seed: int | None = 0,
    n_jobs: int = -1,
    progress: bool = True,
) -> Ensemble:
    """Compare a statistic of the model's data with its values in samples of the model.

    Parameters
    ----------
    model : Model
        From `fit` or `reconstruct`. If the statistic depends on how uneven the nodes' totals are,
        fit "fixed-degrees" or "fixed-totals": under other models, samples are more uneven.
    statistic : callable
        From a `Bipartite` to one finite number. It is called from several threads unless
        `n_jobs` is 1.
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
    >>> model = bilink.fit(bilink.datasets.davis(), "bicm")
    >>> links = ensemble(model, lambda data: data.n_links, draws=200)
    >>> links.observed, abs(links.z_score) < 0.3
    (89.0, True)
    """
    name = getattr(statistic, "__name__", "statistic").replace("<lambda>", "statistic")
    return ensembles(model, {name: statistic}, draws, seed, n_jobs, progress)[0]


def ensembles(
    model: Model,
    statistics: Mapping[str, Statistic],
    draws: int,
    seed: int | None,
    n_jobs: int,
    progress: bool,
) -> list[Ensemble]:
    """Several statistics on the same samples."""
    check_model(model)
    check_draws(draws, seed, len(statistics))
    for name, statistic in statistics.items():
        if not callable(statistic):
            raise TypeError(f"{name!r} must be a function of a Bipartite; got {statistic!r}.")
    nested = {name: known for name in statistics if (known := Nodf.recognise(statistics[name]))}
    for known in nested.values():
        known.check(model._template)

    def measure(matrix: csr_array, data: Bipartite | None = None) -> list[float]:
        values = {name: known.of(matrix) for name, known in nested.items()}
        for name, statistic in statistics.items():
            if name not in nested:
                data = model._labelled(matrix) if data is None else data
                values[name] = _number(name, statistic(data))
        return [values[name] for name in statistics]

    def measure_samples(batch: range) -> list[list[float]]:
        seeds = (np.random.SeedSequence(entropy, spawn_key=(draw,)) for draw in batch)
        return [measure(matrix) for matrix in model._draws(seeds)]

    data = model.data
    observed = [np.nan] * len(statistics) if data is None else measure(data.matrix, data)
    # Totals that were fitted node by node spread wider in samples than in the data.
    spreads = data is not None and not model.exact and model.name != "birg"
    entropy = np.random.SeedSequence(seed).entropy
    size = int(np.clip(_LINKS_PER_TASK / (1 + model.expected_links), 1, _MOST_DRAWS_PER_TASK))
    batches = [range(draws)[start : start + size] for start in range(0, draws, size)]
    if n_jobs == -1 and model.expected_links < _FEWEST_LINKS_FOR_THREADS:
        n_jobs = 1
    results = run_tasks(
        measure_samples, batches, label="Sampling", n_jobs=n_jobs, progress=progress
    )
    values = np.concatenate(list(results))
    values.flags.writeable = False
    return [
        Ensemble(name, model.name, value, column, model.simulated, spreads and name in nested)
        for name, value, column in zip(statistics, observed, values.T, strict=True)
    ]


def check_model(model: object) -> None:
    """Refuse anything but a fitted model."""
    if not isinstance(model, Model):
        raise TypeError(
            f"Expected a fitted model, not {type(model).__name__}. "
            "Make one with bilink.fit(data, 'fixed-degrees')."
        )


def check_draws(draws: int, seed: int | None, n_statistics: int) -> None:
    """Refuse a number of draws that gives no deviation or would not fit, and a bad seed."""
    if not isinstance(draws, Integral) or draws < 2:
        raise ValueError(f"draws must be a whole number, at least 2; got {draws!r}.")
    check_memory(f"{draws:,} draws", int(draws) * (100 + 50 * n_statistics), "Ask for fewer.")
    check_seed(seed)


def z_score(observed: float, expected: float, std: float) -> float:
    """NaN where nothing varies."""
    return (observed - expected) / std if std > 0 else float("nan")


def _number(name: str, value: object) -> float:
    if not isinstance(value, Real | np.bool_):
        raise TypeError(f"{name!r} must return one number, not {type(value).__name__}.")
    if not np.isfinite(float(value)):
        raise ValueError(
            f"{name!r} returned {value}. It must be finite on the data and on every sample, and "
            "samples can have nodes with no links."
        )
    return float(value)
