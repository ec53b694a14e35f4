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

    `null` is a key of `NULLS` and has no default; `options` are that null's own. For negative
    links, typed data take `opposing` (pairs of opposed types, or "any") and untyped data take
    `signed=True`. Every pair is tested for each sign, and a test is kept if its p-value, adjusted
    by `correction` (a key of `CORRECTIONS`), is at most `alpha`.

    >>> data = Bipartite.from_matrix(np.kron(np.eye(2), np.ones((3, 40))))
    >>> project(data, "hypergeometric", signed=True).edges["sign"].value_counts().to_dict()
    {-1: 9, 1: 6}
    """
    family = Family.of(data, null, opposing, signed, options)
    build = partial(family.build, n_jobs, progress)
    return validate(family, build, alpha, correction, n_jobs, progress)


@dataclass(frozen=True, eq=False, repr=False)
class PairTests:
    """Every pair's tests. The arrays are [signs, pairs], with pairs in `np.triu_indices` order."""

    _family: Family
    _tests: Tests
    observed: NDArray[Any]
    expected: Floats
    log10_p: Floats

    @property
    def agents(self) -> pd.Index:
        return self._family.data.agents

    @property
    def signs(self) -> tuple[int, ...]:
        return tuple(self._family.signs)

    @property
    def n_tests(self) -> int:
        return self._family.n_tests

    @property
    def simulated(self) -> bool:
        return self._family.data.simulated

    def detail(self, source: Hashable, target: Hashable) -> PairDetail:
        """What `pair_detail` gives, without fitting the null again."""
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
        """The network that `project` would give, with no test recomputed."""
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
    """Test every pair of agents and keep every p-value; the arguments are those of `project`.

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
