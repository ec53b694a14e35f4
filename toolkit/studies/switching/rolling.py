"""The same question asked of each window of events in turn."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from functools import partial
from itertools import pairwise
from typing import Any, Generic, TypeVar

import numpy as np
import pandas as pd

from bilink._checks import check_memory, listing
from bilink._tasks import run_tasks
from bilink._words import counted
from bilink.data import Bipartite
from bilink.data.labels import label_key, locate
from bilink.data.provenance import mark_simulated
from bilink.projection import Network, PairTests, pair_tests, project
from bilink.projection.family import MAX_TILE_PAIRS, Family
from bilink.projection.signs import Opposing
from bilink.projection.tiles import count_pairs, pairs_before
from bilink.studies.switching.windows import FEWER, Length, cut

Result = TypeVar("Result", Bipartite, PairTests, Network)


@dataclass(frozen=True, eq=False, repr=False)
class Rolling(Mapping[Any, Result], Generic[Result]):
    """A mapping from each window's last event, or last day, to its result, in time order.

    Attributes
    ----------
    simulated : bool

    Examples
    --------
    >>> rolling_windows(Bipartite.from_matrix(np.ones((2, 6))), window=4, step=2)[5].shape
    (2, 4)
    """

    _results: list[Result]
    _windows: pd.DataFrame
    _about: str
    simulated: bool

    @property
    def windows(self) -> pd.DataFrame:
        """Each window's first and last event, and its numbers of events and agents."""
        return self._marked(self._windows.copy())

    def to_frame(self) -> pd.DataFrame:
        """Put all the windows' tables one below the other.

        Returns
        -------
        DataFrame
            A column `window`, and then those of the links, the tests or the data.

        Examples
        --------
        >>> windows = rolling_windows(Bipartite.from_matrix(np.ones((1, 4))), window=2, step=2)
        >>> windows.to_frame()["window"].tolist()
        [1, 1, 3, 3]
        """
        tables, n_bytes = [], 0
        for result in self._results:
            tables.append(result.edges if isinstance(result, Network) else result.to_frame())
            n_bytes += 2 * tables[-1].memory_usage().sum()
            check_memory(f"A table of {len(tables):,} windows", n_bytes, "Take one at a time.")
        frame = pd.concat(tables, ignore_index=True)
        frame.insert(0, "window", self._windows.index.repeat([len(table) for table in tables]))
        return self._marked(frame)

    def _marked(self, frame: pd.DataFrame) -> pd.DataFrame:
        return mark_simulated(frame, self.simulated)

    def __getitem__(self, end: Any) -> Result:
        ends = self._windows.index
        place = locate(ends, [end])[0]
        if place < 0:
            raise KeyError(f"No window ends at {end!r}; they end at {listing(ends, 4)}.")
        return self._results[int(place)]

    def __iter__(self) -> Iterator[Any]:
        return iter(self._windows.index.tolist())

    def __len__(self) -> int:
        return len(self._results)

    def __repr__(self) -> str:
        first, last = map(label_key, self._windows.index[[0, -1]])
        return (
            f"{type(self).__name__}{' of simulated data' * self.simulated}: "
            f"{counted(len(self), 'window')} {self._about}, ending at {first} to {last}\n"
            f"The last: {self._results[-1]!r}"
        )


class RollingNetworks(Rolling[Network]):
    """A network for each window, as `rolling_project` returns them.

    Attributes
    ----------
    simulated : bool

    Examples
    --------
    >>> data = Bipartite.from_matrix([[1, 0] * 20, [1, 0] * 10 + [0, 1] * 10])
    >>> len(rolling_project(data, "hypergeometric", window=20, step=20)[19].edges)
    1
    """

    @property
    def windows(self) -> pd.DataFrame:
        """The windows, their numbers of links, and the Jaccard index with the one before."""
        signs = [network.edges["sign"] for network in self._results]
        return super().windows.assign(
            n_positive=[(sign > 0).sum() for sign in signs],
            n_negative=[(sign < 0).sum() for sign in signs],
            jaccard=[np.nan, *(a.compare(b).jaccard for a, b in pairwise(self._results))],
        )


class RollingTests(Rolling[PairTests]):
    """Every pair's tests in each window, as `rolling_pair_tests` returns them.

    Attributes
    ----------
    simulated : bool

    Examples
    --------
    >>> data = Bipartite.from_matrix([[1, 0] * 20, [1, 0] * 10 + [0, 1] * 10])
    >>> rolling_pair_tests(data, "hypergeometric", window=20, step=20)[19].n_tests
    1
    """

    def validate(self, alpha: float = 0.01, correction: str = "bonferroni") -> RollingNetworks:
        """Give what `rolling_project` would, with no test recomputed.

        Parameters
        ----------
        alpha : float, default 0.01
        correction : str, default "bonferroni"
            A key of `CORRECTIONS`. Each window is corrected on its own.

        Returns
        -------
        RollingNetworks

        Examples
        --------
        >>> data = Bipartite.from_matrix([[1, 0] * 20, [1, 0] * 10 + [0, 1] * 10])
        >>> tests = rolling_pair_tests(data, "hypergeometric", window=20, step=20)
        >>> tests.validate().windows["n_positive"].tolist()
        [1, 0]
        """
        networks = [tests.validate(alpha, correction) for tests in self._results]
        return RollingNetworks(networks, self._windows, self._about, self.simulated)

    def pair(self, source: Any, target: Any) -> pd.DataFrame:
        """Follow two agents' tests through the windows that hold them both.

        Parameters
        ----------
        source, target : label

        Returns
        -------
        DataFrame
            A row for each window and sign, with observed, expected, p_value and log10_p.

        Examples
        --------
        >>> data = Bipartite.from_matrix([[1, 0] * 20, [1, 0] * 10 + [0, 1] * 10])
        >>> tests = rolling_pair_tests(data, "hypergeometric", window=20, step=20)
        >>> tests.pair(0, 1)["observed"].tolist()
        [10, 0]
        """
        rows = []
        for end, tests in zip(self, self._results, strict=True):
            first, second = sorted(locate(tests.agents, [source, target]))
            if 0 <= first < second:
                at = pairs_before(first, len(tests.agents)) + second - first - 1
                columns = tests.observed[:, at], tests.expected[:, at], tests.log10_p[:, at]
                rows += [(end, *row) for row in zip(tests.signs, *columns, strict=True)]
        if not rows:
            raise ValueError(
                f"No window holds two agents {source!r} and {target!r}. The first has "
                f"{listing(self._results[0].agents, 5)}."
            )
        frame = pd.DataFrame(rows, columns=["window", "sign", "observed", "expected", "log10_p"])
        frame.insert(4, "p_value", 10 ** frame["log10_p"])
        return self._marked(frame)


def rolling_windows(
    data: Bipartite, window: Length = 120, step: Length = 30, *, min_events_per_agent: int = 1
) -> Rolling[Bipartite]:
    """Cut the data into whole windows, counted from the first event.

    Parameters
    ----------
    data : Bipartite
    window, step : int or str, default 120 and 30
        Both numbers of events, or both periods such as "4 hours", "90 days" or "1 year".
    min_events_per_agent : int, default 1
        A window holds the agents with at least this many links in it.

    Returns
    -------
    Rolling
        A `Bipartite` for each window.

    Examples
    --------
    >>> windows = rolling_windows(Bipartite.from_matrix(np.ones((2, 10))), window=4, step=3)
    >>> {end: part.events.tolist() for end, part in windows.items()}
    {3: [0, 1, 2, 3], 6: [3, 4, 5, 6], 9: [6, 7, 8, 9]}
    """
    return Rolling(*cut(data, window, step, min_events_per_agent), data.simulated)


def rolling_pair_tests(
    data: Bipartite,
    null: str | None = None,
    *,
    window: Length = 120,
    step: Length = 30,
    min_events_per_agent: int = 1,
    opposing: Opposing = None,
    signed: bool = False,
    n_jobs: int = -1,
    progress: bool = True,
    **options: Any,
) -> RollingTests:
    """`pair_tests` in each of the `rolling_windows`, with the null fitted to that window alone.

    Parameters
    ----------
    data, window, step, min_events_per_agent
        As for `rolling_windows`.
    null, opposing, signed, n_jobs, progress
        As for `pair_tests`.
    **options
        The null's own, such as `within`; `project` lists them.

    Returns
    -------
    RollingTests

    Examples
    --------
    >>> data = Bipartite.from_matrix([[1, 1, 0, 0, 1, 0, 1, 0], [1, 1, 0, 0, 0, 1, 0, 1]])
    >>> tests = rolling_pair_tests(data, "hypergeometric", window=4, step=4)
    >>> tests.pair(0, 1)["p_value"].round(2).tolist()
    [0.17, 1.0]
    """
    n_signs = len(Family.of(data, null, opposing, signed, options).signs)
    parts, windows, about = cut(data, window, step, min_events_per_agent)
    n_tests = n_signs * sum(count_pairs(part.shape[0]) for part in parts)
    advice = f"bilink.rolling_project keeps the links only. {FEWER}"
    check_memory(f"The results of {n_tests:,} tests", 20 * n_tests, advice)
    test = partial(pair_tests, null=null, opposing=opposing, signed=signed, **options)
    return RollingTests(list(_each(test, parts, n_jobs, progress)), windows, about, data.simulated)


def rolling_project(
    data: Bipartite,
    null: str | None = None,
    *,
    window: Length = 120,
    step: Length = 30,
    min_events_per_agent: int = 1,
    n_jobs: int = -1,
    progress: bool = True,
    **options: Any,
) -> RollingNetworks:
    """`project`, with these `options`, in each of the `rolling_windows`.

    Each window is a family of its own: the correction is not over windows.

    Parameters
    ----------
    data, window, step, min_events_per_agent
        As for `rolling_windows`.
    null, n_jobs, progress
        As for `project`.
    **options
        `opposing`, `signed`, `alpha`, `correction`, and the null's own.

    Returns
    -------
    RollingNetworks

    Examples
    --------
    >>> data = Bipartite.from_matrix([[1, 0] * 20, [1, 0] * 10 + [0, 1] * 10])
    >>> rolling_project(data, "hypergeometric", window=20, step=20).windows["n_positive"].tolist()
    [1, 0]
    """
    parts, windows, about = cut(data, window, step, min_events_per_agent)
    networks, n_links = [], 0
    for network in _each(partial(project, null=null, **options), parts, n_jobs, progress):
        networks.append(network)
        n_links += len(network.edges)
        check_memory(f"The {n_links:,} links found so far", 100 * n_links, FEWER)
    return RollingNetworks(networks, windows, about, data.simulated)


def _each(
    function: Callable[..., Result], parts: list[Bipartite], n_jobs: int, progress: bool
) -> Iterator[Result]:
    """Share out the windows if they are small, and otherwise each window's tiles."""
    large = count_pairs(max(part.shape[0] for part in parts)) > 4 * MAX_TILE_PAIRS
    outer, inner = (1, n_jobs) if large else (n_jobs, 1)

    def run(part: Bipartite) -> Result:
        try:
            return function(part, n_jobs=inner, progress=False)
        except ValueError as error:
            error.add_note(f"In the window of events {part.events[0]} to {part.events[-1]}.")
            raise

    return run_tasks(run, parts, label="Windows", n_jobs=outer, progress=progress)
