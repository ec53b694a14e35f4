"""What a null declares, once, for the pipeline and for every front end."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

import pandas as pd

from bilink._options import Option
from bilink.data import Bipartite
from bilink.projection.signs import Signs
from bilink.projection.tiles import Test, count_pairs

BINARY, TYPED, EITHER = ("binary",), ("typed",), ("binary", "typed")
Settings = Mapping[str, Any]


@dataclass(frozen=True)
class Null:
    """A null hypothesis. A module of `projection.nulls` offers its own in a dict named `OFFERED`.

    Subclasses override the methods where an option changes what is tested or said.

    Attributes
    ----------
    assumes : str
        What counts as chance, to follow "This null assumes that".
    kinds : tuple of str
        The kinds of data that it takes.
    method : str
        How its p-values are found, and whether they are exact, to follow "using".
    build : callable
        `build(data, signs, **settings)` gives a test for each sign. One that does long work also
        takes `n_jobs` and `progress`.
    declared : tuple of Option
        Its options, from which flags, controls and report parameters are built.
    citations : tuple of str
        The references that its words cite.
    advised_for : str
        The data for which it is the first choice, if any.
    """

    assumes: str
    kinds: tuple[str, ...]
    method: str
    build: Callable[..., dict[int, Test]] = field(repr=False)
    declared: tuple[Option, ...] = field(default=(), repr=False)
    citations: tuple[str, ...] = field(default=(), repr=False)
    advised_for: str = ""

    @property
    def options(self) -> dict[str, Any]:
        """Each option with its default."""
        return {option.name: option.default for option in self.declared}

    def settle(self, data: Bipartite, signs: Signs, options: Settings) -> Settings:
        """The settings that `build` and the other methods take, from the value of every option."""
        return options

    def assumption(self, settings: Settings) -> str:
        """`assumes`, as the settings change it."""
        return self.assumes

    def notes(self, data: Bipartite, settings: Settings) -> list[str]:
        """Sentences for every summary: what was chosen for the user, and what limits the result."""
        return []

    def sentences(self, data: Bipartite, settings: Settings) -> list[str]:
        """Sentences for the methods paragraph."""
        return self.notes(data, settings)

    def is_pairwise(self, options: Settings) -> bool:
        """Is a pair's own contingency table all that its test looks at?"""
        return False

    def count_pairs(self, data: Bipartite, settings: Settings) -> int:
        """How many pairs are tests. The others get p = 1 and an expected count of NaN."""
        return count_pairs(data.shape[0])

    def check_reach(self, settings: Settings, needed: float, threshold: str) -> None:
        """Refuse if no p-value can be as small as `needed`, the `threshold` of a lone link."""

    def blocking(self, settings: Settings) -> dict[str, Any]:
        """`within` and `given` as they were settled, if the null works on blocks of events."""
        return {}

    def by_block(self, settings: Settings, tests: dict[int, Any], i: int, j: int) -> pd.DataFrame:
        """What each block adds to one pair's excess, for each sign."""
        return pd.DataFrame({"sign": [1], "block": [""], "excess": [0.0]})[:0]
