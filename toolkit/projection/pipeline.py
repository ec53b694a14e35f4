"""The two ways into the pipeline: `project` keeps the links, `pair_tests` every p-value."""

from collections.abc import Hashable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from bilink._checks import check_memory
from bilink.data import Bipartite
from bilink.projection.detail import PairDetail, explain_pair
from bilink.projection.edges import tests_frame
from bilink.projection.family import Family, Tests
from bilink.projection.methods import describe_family
from bilink.projection.network import Network
from bilink.projection.signs import Opposing
from bilink.projection.tiles import Floats, Stored, Tile
from bilink.projection.validation import validate

_USE_PROJECT = "bilink.project gives the validated links without holding every pair."


def project(
    data: Bipartite,
    null: str | None = None,
    *,
    opposing: Opposing = None,
    signed: bool = False,
    alpha: float = 0.01,
    correction: str = "bonferroni",
    n_jobs: int = -1,
    progress: bool = True,
    **options: Any,
) -> Network:
    """Link the agents whose overlap is more than chance under `null`.

    Every pair is tested once for each sign. A test becomes a link if its p-value, adjusted for
    the number of tests, is at most `alpha`.

    Parameters
    ----------
    data : Bipartite
        Binary or typed links. To link the events instead, give `data.T`.
    null : str
        What counts as chance: a key of `NULLS`. It has no default, since it is your question.
        Start with "peers-present" for votes, and with "peers" for trades or untyped data.
    opposing : list of pairs of types, or "any", optional
        For negative links in typed data: the types that take opposite sides, such as
        `[("yes", "no")]`. With "any", all different types are opposed.
    signed : bool
        For negative links in untyped data: also test for too little overlap.
    alpha : float
        The error rate that you accept over all the tests.
    correction : {"bonferroni", "holm", "bh", "by", "none"}
        How to allow for the number of tests; see `adjust_pvalues`.
    n_jobs : int
        The number of threads; -1 is one for each core.
    progress : bool
        Show a bar if the work takes more than a second.

    Returns
    -------
    Network

    Other Parameters
    ----------------
    within : str, int or array_like, optional
        For the peers nulls: the blocks of events that may depend on each other. Give a period
        such as "day", an attribute of the events, a number of consecutive events, or a label for
        each event. Left out, the blocks are chosen from the data, and the summary says how.
    given : str, array_like or DataFrame, optional
        For the peers nulls: groups to take for granted, so that a link is a tie that they do not
        explain. Give an attribute such as "party", a label for each agent, or a table of spells.
    preferences : {"agent", "population"}
        For "hypergeometric-binomial": whose shares of the types are kept.
    presence : {"random", "given"}
        For "hypergeometric-binomial": whether taking part is random, or only the types are.
    combine : {"min", "mean", "max", "raw-min", "raw-mean"}
        For "hypergeometric" on typed data: how the tests of the single types are joined. The raw
        ones are not valid p-values.
    strata : int or "degree", default 1
        For both of those: test within this many batches of events of like degree.
    draws : int, optional
        For "fixed-degrees": sample this many matrices, instead of computing the tails.
    seed : int or None, default 0
        For "fixed-degrees": the seed of any draws.

    See Also
    --------
    pair_tests : Keep every p-value, and choose the threshold later.

    Examples
    --------
    >>> data = Bipartite.from_matrix(np.kron(np.eye(2), np.ones((3, 40))))
    >>> project(data, "hypergeometric", signed=True).edges["sign"].value_counts().to_dict()
    {-1: 9, 1: 6}
    """
    family = Family.of(data, null, opposing, signed, options)
    build = partial(family.build, n_jobs, progress)
    return validate(family, build, alpha, correction, n_jobs, progress)


@dataclass(frozen=True, eq=False, repr=False)
class PairTests:
    """Every pair's tests, as `pair_tests` returns them.

    Each array has a row for each of `signs`, and a column for each pair in the order of
    `np.triu_indices(len(agents), 1)`. `to_frame` gives the same with labels.

    Attributes
    ----------
    observed, expected : numpy.ndarray
        Each pair's overlap, and what the null expects.
    log10_p : numpy.ndarray
        The logarithms of the p-values, before any correction.

    Examples
    --------
    >>> tests = pair_tests(Bipartite.from_matrix([[1, 1, 0, 0], [1, 1, 0, 0]]), "hypergeometric")
    >>> tests.observed.tolist(), tests.expected.tolist()
    ([[2]], [[1.0]])
    """

    _family: Family
    _tests: Tests
    observed: NDArray[Any]
    expected: Floats
    log10_p: Floats

    @property
    def agents(self) -> pd.Index:
        """Every agent, in the data's order."""
        return self._family.data.agents

    @property
    def signs(self) -> tuple[int, ...]:
        """The signs that were tested: 1, and -1 if negative links were asked for."""
        return tuple(self._family.signs)

    @property
    def n_tests(self) -> int:
        """The size of the family of tests that a correction covers."""
        return self._family.n_tests

    @property
    def simulated(self) -> bool:
        """Whether the data are simulated."""
        return self._family.data.simulated

    def detail(self, source: Hashable, target: Hashable) -> PairDetail:
        """Explain one pair's tests, as `pair_detail` does, without fitting the null again.

        Parameters
        ----------
        source, target : label
            The two agents.

        Returns
        -------
        PairDetail
        """
        return explain_pair(self._family, self._tests, source, target)

    def to_frame(self) -> pd.DataFrame:
        """A row for each pair and sign: all the positive tests, then all the negative ones."""
        label_bytes = self.agents.memory_usage(deep=True) / max(len(self.agents), 1)
        size = self.log10_p.size * (56 + 2 * min(label_bytes, 40))
        check_memory(f"A table of {self.n_tests:,} tests", size, _USE_PROJECT)
        first, second = np.triu_indices(len(self.agents), 1)
        rows = {
            "sign": np.repeat(self.signs, len(first)),
            "observed": self.observed.ravel(),
            "expected": self.expected.flatten(),
            "log10_p": self.log10_p.flatten(),
        }
        ends = np.tile(first, len(self.signs)), np.tile(second, len(self.signs))
        frame = tests_frame(self._family, ends, rows)
        if len(frame) > self.n_tests:
            frame = frame.dropna(subset="expected", ignore_index=True)
        return frame

    def validate(self, alpha: float = 0.01, correction: str = "bonferroni") -> Network:
        """Keep the tests that pass a threshold, with none computed again.

        Parameters
        ----------
        alpha, correction
            As for `project`.

        Returns
        -------
        Network
            The one that `project` would give.
        """
        results = map(Stored, self.observed, self.expected, self.log10_p)
        tests: Tests = dict(zip(self.signs, results, strict=True))
        return validate(self._family, lambda: tests, alpha, correction, 1, False)

    def __repr__(self) -> str:
        smallest = self.log10_p.min(initial=0)
        return (
            f"PairTests: {self.n_tests:,} tests; smallest log10 p {smallest:.2f}\n"
            + describe_family(self._family)
        )


def pair_tests(
    data: Bipartite,
    null: str | None = None,
    *,
    opposing: Opposing = None,
    signed: bool = False,
    n_jobs: int = -1,
    progress: bool = True,
    **options: Any,
) -> PairTests:
    """Test every pair of agents and keep every p-value, so as to choose the threshold later.

    This takes about 20 bytes a test. `project` holds only the links, and suits larger data.

    Parameters
    ----------
    data, null, opposing, signed, n_jobs, progress
        As for `project`.
    **options
        The null's own options, such as `within` and `given`; `project` lists them all.

    Returns
    -------
    PairTests

    Examples
    --------
    >>> tests = pair_tests(Bipartite.from_matrix([[1, 1, 0, 0], [1, 1, 0, 0]]), "hypergeometric")
    >>> tests.to_frame()["p_value"].round(4).tolist()
    [0.1667]
    """
    if options.keys() & {"alpha", "correction"}:
        raise TypeError("pair_tests keeps every test: give alpha and correction to its .validate.")
    family = Family.of(data, null, opposing, signed, options)
    shape = len(family.signs), family.n_pairs
    size = shape[0] * shape[1]
    check_memory(f"The results of {size:,} tests", 20 * size, _USE_PROJECT)
    arrays: list[NDArray[Any]] = [np.empty(shape, np.int32), np.empty(shape), np.empty(shape)]
    tests = family.build(n_jobs, progress)
    for results in family.map_tiles(_test_tiles, tests, n_jobs, progress):
        for row, pairs, columns in results:
            arrays[0] = arrays[0].astype(columns[0].dtype, copy=False)  # scores are not counts
            for array, column in zip(arrays, columns, strict=True):
                array[row, pairs] = column
    for array in arrays:
        array.flags.writeable = False
    return PairTests(family, tests, *arrays)


def _test_tiles(tests: Tests, tiles: Iterator[Tile]) -> list[tuple[int, Any, tuple[Any, ...]]]:
    results = []
    for tile in tiles:
        for row, test in enumerate(tests.values()):
            observed = test.count(tile)
            results.append((row, tile.pairs, (observed, *test.tails(tile, observed, 0.0))))
    return results
