"""Every pair's law given all degrees, each by the best method that its part of the matrix allows.

The cells that the degrees leave free form separate parts. Agents of different parts have a fixed
overlap. A large part is approximated; a small one is counted or, failing that, sampled.
"""

from functools import partial
from typing import Any

import numpy as np
from scipy.special import expit

from bilink.data import Bipartite
from bilink.models.conditioning import condition
from bilink.models.grid import Grid
from bilink.models.totals import degrees
from bilink.projection.fixed.counting import Laws
from bilink.projection.fixed.pair_law import Fields, log_masses, pair_law
from bilink.projection.fixed.small import counted_laws, sampled_laws
from bilink.projection.fixed.tails import N_MOMENTS, fill_tails
from bilink.projection.tiles import LOG10_E, Counts, Floats, Positions, count_pairs

FEW_AGENTS, FEW_EVENTS = 8.0, 6.0  # effective numbers
MARGIN = 0.55  # in log-odds: what small tails can lack at 4 effective agents and 25 events
MOST_REMEMBERED = 8_000_000  # tails
_BYTES_PER_CELL = 200


class OverlapLaws:
    """`methods` names those in use, of "approximated", "counted" and "sampled"."""

    def __init__(self, data: Bipartite, seed: int | None) -> None:
        grid = Grid.of(*degrees(data.matrix), _BYTES_PER_CELL)
        conditioned = condition(grid)
        self.fields, self.agent_class = Fields.of(grid, conditioned), grid.agent_class
        self.link = expit(conditioned.given_both)
        free = self.fields.odds > 0
        self.part = np.where(free.any(axis=1), free.argmax(axis=1), -1)
        self.forced = np.rint((conditioned.plain == np.inf) @ grid.event_sizes).astype(np.int32)
        agents, events = _effective_sizes(grid, self.link * expit(-conditioned.given_both))
        self.log_margins = MARGIN * (4 / agents.clip(4)) ** 2 * np.sqrt(25 / events.clip(25))
        self.memory: tuple[Floats, Floats] | None = None

        self.methods: set[str] = set()
        self.tabled = np.zeros(len(self.part), bool)
        by_row: dict[int, Floats] = {}
        for part in np.unique(self.part[self.part >= 0]):
            classes = np.flatnonzero(self.part == part)
            of_degree = dict(zip(self.fields.free_degrees[classes], classes.tolist(), strict=True))
            few_agents = agents[classes].min() < FEW_AGENTS
            method, laws = "approximated", Laws()
            if few_agents or events[classes].min() < FEW_EVENTS:
                cells = data.take(
                    np.flatnonzero(self.part[grid.agent_class] == part),
                    np.flatnonzero(free[classes[0]][grid.event_class]),
                )
                approximate = partial(self._whole_law, of_degree)
                if laws := counted_laws(cells):
                    method = "counted"
                elif few_agents and (laws := sampled_laws(cells, approximate, seed)):
                    method = "sampled"
            self.methods.add(method)
            self.tabled[classes] = bool(laws)
            by_row |= {int(_row(of_degree[a], of_degree[b])): law for (a, b), law in laws.items()}
        self.table = _Table(by_row)

    def __getstate__(self) -> dict[str, Any]:
        return self.__dict__ | {"memory": None}

    def tails(
        self, first: Counts, second: Counts, counts: Counts, lower: bool, screen: float
    ) -> tuple[Floats, Floats]:
        """The mean and the log10 tail for pairs of classes; see `fill_tails` for `screen`."""
        if self.memory is None:
            n_laws = count_pairs(len(self.part) + 1)
            width = min(MOST_REMEMBERED // n_laws, 64)
            self.memory = np.full((n_laws, N_MOMENTS), np.nan), np.full((n_laws, width), np.nan)
        expected, log10_p = np.full(len(counts), np.nan), np.zeros(len(counts))
        fill_tails(
            self.fields, np.where(self.tabled, -1, self.part), self.forced, self.log_margins,
            *self.memory, first, second, counts, lower, screen, expected, log10_p,
        )  # fmt: skip
        rest = np.flatnonzero(np.isnan(expected))
        together = (self.part[first[rest]] == self.part[second[rest]]) & self.tabled[first[rest]]

        at = rest[together]
        forced = self.forced[first[at]]
        mean, log10_p[at] = self.table.look_up(
            _row(first[at], second[at]), counts[at] - forced, lower
        )
        expected[at] = forced + mean

        at = rest[~together]  # one of the two is forced wherever the other is free
        _, one_each, like = np.unique(_row(first[at], second[at]), True, True)
        shared = self.link[first[at[one_each]]] * self.link[second[at[one_each]]]
        expected[at] = np.rint(shared @ self.fields.sizes)[like]
        beyond = counts[at] < expected[at] if lower else counts[at] > expected[at]
        log10_p[at] = np.where(beyond, -np.inf, 0.0)
        return expected, log10_p

    def _whole_law(self, of_degree: dict[float, int], small: int, large: int) -> Floats:
        """The approximate log chance of each overlap from 0 up, with the margin on its tails."""
        a, b = of_degree[large], of_degree[small]
        law, whole = pair_law(self.fields, a, b), np.full(small + 1, -np.inf)
        masses = log_masses(law, law.least, law.least, 1, np.inf)
        masses -= np.logaddexp.reduce(masses)
        margin = self.log_margins[[a, b]].max() * (1 - np.exp(masses - masses.max()))
        whole[law.least : law.most + 1] = masses + margin
        return whole


class _Table:
    """Whole laws, by their pair of classes, each from one overlap below its range to one above."""

    def __init__(self, laws: dict[int, Floats]) -> None:
        self.rows = np.array(sorted(laws), np.int64)
        self.starts = np.cumsum([0] + [len(laws[row]) + 2 for row in self.rows])
        self.means = np.array([np.exp(laws[row]) @ np.arange(len(laws[row])) for row in self.rows])
        self.log10_tails = np.empty((2, self.starts[-1]))
        for row, start, stop in zip(self.rows, self.starts, self.starts[1:], strict=False):
            law = np.concatenate([[-np.inf], laws[row], [-np.inf]])
            upper, lower = np.logaddexp.accumulate(law[::-1])[::-1], np.logaddexp.accumulate(law)
            self.log10_tails[:, start:stop] = upper - upper[0], lower - lower[-1]
        self.log10_tails *= LOG10_E

    def look_up(self, rows: Positions, overlaps: Counts, lower: bool) -> tuple[Floats, Floats]:
        law = np.searchsorted(self.rows, rows)
        start, stop = self.starts[law], self.starts[law + 1]
        places = np.clip(start + 1 + overlaps, start, stop - 1)
        return self.means[law], self.log10_tails[int(lower), places]


def _row(first: Any, second: Any) -> Any:
    """The number of a pair of classes."""
    larger = np.maximum(first, second).astype(np.int64)
    return larger * (larger + 1) // 2 + np.minimum(first, second)


def _effective_sizes(grid: Grid, variance: Floats) -> tuple[Floats, Floats]:
    """For each class of agents: how many agents share its events' variance, and events its own.

    Each is (sum v)^2 / sum v^2 over the cells of a line.
    """
    with np.errstate(invalid="ignore"):
        crowding = grid.agent_sizes @ variance**2 / (grid.agent_sizes @ variance) ** 2
        own = variance @ grid.event_sizes
        agents = own / (variance @ (grid.event_sizes * np.nan_to_num(crowding)))
        return np.nan_to_num(agents), np.nan_to_num(own**2 / (variance**2 @ grid.event_sizes))
