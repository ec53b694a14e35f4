"""A family of tests: every pair of agents, for each sign, under one null."""

from __future__ import annotations

import ctypes
import inspect
import platform
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from functools import cache, cached_property, partial
from typing import Any, TypeVar

from bilink._tasks import run_tasks
from bilink.data import Bipartite
from bilink.projection.null import Settings
from bilink.projection.nulls import NULLS, choose_null
from bilink.projection.signs import Opposing, Signs, read_signs
from bilink.projection.tiles import Test, Tile, count_pairs

Result = TypeVar("Result")
Tests = dict[int, Test]

MAX_TILE_PAIRS = 1 << 17
TILE_NANOSECONDS = 1e8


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

    def build(self, n_jobs: int, progress: bool) -> Tests:
        """Prepare the tests, which may mean fitting or sampling a model."""
        if not self.n_pairs:
            return {}
        null = NULLS[self.null]
        is_long = "n_jobs" in inspect.signature(null.build).parameters
        running = {"n_jobs": n_jobs, "progress": progress} if is_long else {}
        return null.build(self.data, self.signs, **running, **self.settings)

    def map_tiles(
        self, function: Callable[[Tests, Tile], Result], tests: Tests, n_jobs: int, progress: bool
    ) -> Iterator[Result]:
        """`function(tests, tile)` for tiles that cover all pairs, in order."""
        nanoseconds = 1 + sum(test.nanoseconds for test in tests.values())
        size = max(1, min(MAX_TILE_PAIRS, int(TILE_NANOSECONDS / nanoseconds)))
        rows = max((test.least_rows for test in tests.values()), default=0)
        size = max(size, rows * self.data.shape[0])
        task = partial(_on_tile, function, tests, self.data.shape[0], size)
        starts = range(0, self.n_pairs, size)
        return run_tasks(task, starts, label="Testing pairs", n_jobs=n_jobs, progress=progress)


def _on_tile(
    function: Callable[[Tests, Tile], Result], tests: Tests, n_agents: int, size: int, start: int
) -> Result:
    if start:
        _reuse_freed_memory()
    return function(tests, Tile.spanning(start, min(start + size, count_pairs(n_agents)), n_agents))


@cache
def _reuse_freed_memory() -> None:
    """Stop glibc from returning each tile's memory to the system, only to fault it in again.

    That can take several times as long as the tests. The thresholds are those that glibc reaches
    by itself once it has freed a large block, except in Dask's workers.
    """
    if platform.libc_ver()[0] == "glibc":
        trim_threshold, mmap_threshold, mallopt = -1, -3, ctypes.CDLL(None).mallopt
        mallopt(mmap_threshold, 32 << 20)
        mallopt(trim_threshold, 64 << 20)
