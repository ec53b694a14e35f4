"""A family of tests: every pair of agents, for each sign, under one null."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import pairwise
from typing import Any, TypeVar

from bilink._tasks import run_tasks
from bilink.data import Bipartite
from bilink.projection.buffers import Buffers
from bilink.projection.corrections import CORRECTIONS, TIE, penalty
from bilink.projection.null import Settings
from bilink.projection.nulls import NULLS, choose_null
from bilink.projection.searches import AllPairs, narrow_search
from bilink.projection.signs import Opposing, Signs, read_signs, type_notes
from bilink.projection.tiles import Search, Test, Tile, count_pairs

Result = TypeVar("Result")
Tests = dict[int, Test]

MAX_TILE_PAIRS = 1 << 17
TILE_NANOSECONDS = 1e8
TASK_NANOSECONDS = 5e8  # at worst: most pairs take a small part of their test's `nanoseconds`


@dataclass(frozen=True, eq=False)
class Family:
    """The question asked of the data, checked but not yet answered."""

    data: Bipartite
    null: str
    signs: Signs
    options: dict[str, Any]
    """As the user gave them, `opposing` and `signed` included."""

    @classmethod
    def of(
        cls,
        data: Bipartite,
        null: str | None,
        opposing: Opposing,
        signed: bool,
        options: Mapping[str, Any],
    ) -> Family:
        choose_null(null, data, options)
        if opposing is not None and not isinstance(opposing, str):
            opposing = list(opposing)
        signs = read_signs(data, opposing, signed)
        given = {"opposing": opposing, "signed": signed}
        return cls(data, str(null), signs, {k: v for k, v in given.items() if v} | dict(options))

    @property
    def n_pairs(self) -> int:
        return count_pairs(self.data.shape[0])

    @cached_property
    def n_tests(self) -> int:
        return NULLS[self.null].count_pairs(self.data, self.settings) * len(self.signs)

    @cached_property
    def settings(self) -> Settings:
        """Every option of the null, with defaults filled in and choices made."""
        null = NULLS[self.null]
        options = {name: self.options.get(name, default) for name, default in null.options.items()}
        return null.settle(self.data, self.signs, options)

    @property
    def notes(self) -> list[str]:
        """Sentences for every summary: what was chosen for the user, and what limits the result."""
        of_types = type_notes(self.data, self.signs, self.options.get("opposing"))
        return of_types + NULLS[self.null].notes(self.data, self.settings)

    def check_reach(self, alpha: float, correction: str) -> None:
        """Refuse a threshold that no p-value of this null could pass."""
        if n_tests := self.n_tests:
            threshold = f"alpha = {alpha:g} with {CORRECTIONS[correction]} over {n_tests:,} tests"
            needed = alpha * 10**TIE / penalty(n_tests, correction)
            NULLS[self.null].check_reach(self.settings, needed, threshold)

    def build(self, n_jobs: int, progress: bool) -> Tests:
        """Prepare the tests, which may mean fitting or sampling a model."""
        if not self.n_pairs:
            return {}
        null = NULLS[self.null]
        is_long = "n_jobs" in inspect.signature(null.build).parameters
        running = {"n_jobs": n_jobs, "progress": progress} if is_long else {}
        return null.build(self.data, self.signs, **running, **self.settings)

    def map_tiles(
        self,
        function: Callable[[Tests, Iterator[Tile]], Result],
        tests: Tests,
        n_jobs: int,
        progress: bool,
        cutoff: float = 0.0,
    ) -> Iterator[Result]:
        """`function(some tests, some tiles)`, until each test has met every pair whose log10 p
        can be as low as `cutoff`."""
        plans: list[tuple[Search, Tests]] = []
        walking: Tests = {}
        for sign, test in tests.items():
            if search := narrow_search(self.data.matrix, test, self.signs[sign].lower, cutoff):
                plans.append((search, {sign: test}))
            else:
                walking[sign] = test
        if walking:
            plans.append((self._all_pairs(walking), walking))
        tasks = [
            (plan, start, stop)
            for plan, (search, _) in enumerate(plans)
            for start, stop in pairwise(search.cuts.tolist())
        ]
        run = partial(_run_task, function, plans, Buffers())
        return run_tasks(run, tasks, label="Testing pairs", n_jobs=n_jobs, progress=progress)

    def _all_pairs(self, tests: Tests) -> Search:
        n_agents = self.data.shape[0]
        nanoseconds = 1 + sum(test.nanoseconds for test in tests.values())
        size = max(1, min(MAX_TILE_PAIRS, int(TILE_NANOSECONDS / nanoseconds)))
        size = max(size, n_agents * max(test.least_rows for test in tests.values()))
        return AllPairs(n_agents, size, int(TASK_NANOSECONDS / (size * nanoseconds)))


def _run_task(
    function: Callable[[Tests, Iterator[Tile]], Result],
    plans: list[tuple[Search, Tests]],
    buffers: Buffers,
    task: tuple[int, int, int],
) -> Result:
    plan, start, stop = task
    search, tests = plans[plan]
    tiles = (Tile(tile.runs, tile.pairs, tile.size, buffers) for tile in search.tiles(start, stop))
    return function(tests, tiles)
