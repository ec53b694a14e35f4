"""What a peers null takes from the data before any test: its blocks, and how they depend."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from bilink._checks import TooLargeError, check_memory
from bilink._tasks import one_blas_thread
from bilink.data import Bipartite
from bilink.data.blocks import (
    Blocks,
    attendance,
    event_blocks,
    event_order,
    event_times,
    labelled_blocks,
)
from bilink.projection.counts import Relation
from bilink.projection.peers.agreement import Agreement, Scaled
from bilink.projection.peers.carry_over import carry_over
from bilink.projection.peers.cumulants import bytes_per_cell
from bilink.projection.peers.records import Records
from bilink.projection.peers.residuals import activity_residuals, vote_residuals
from bilink.projection.signs import Sign
from bilink.projection.tiles import Floats, Positions

MOST_TYPES = 12
MOST_WIDENING = 1.2  # more than this, and longer blocks are tried
FEWEST_BLOCKS = 6  # longer blocks are not tried if there would be fewer
SHORTEST_RUN = 4
MOST_RUNS = {True: 200, False: 50}  # for votes, and for activity, where short blocks waste evidence
PERIODS = ("day", "week", "month", "quarter", "year", "decade")


class Choice(NamedTuple):
    blocks: Blocks
    active: sparse.csr_array
    widening: float
    allows_loyalty: bool


@dataclass(frozen=True, eq=False)
class Design:
    """`sides` are the opposed types of votes, or None where taking part is itself the signal."""

    data: Bipartite
    sides: Relation | None
    within: Any = None
    given: Any = None
    _kept: list[Scaled] = field(default_factory=list)

    @cached_property
    def choice(self) -> Choice:
        """The blocks that were asked for, or the shortest between which little carries over."""
        ladder = self._ladder() if self.within is None else [event_blocks(self.data, self.within)]
        tried: list[Choice] = []
        for blocks in ladder:
            if tried and (
                tried[-1].widening <= MOST_WIDENING or len(blocks.labels) < FEWEST_BLOCKS
            ):
                break
            active = attendance(self.data, blocks, self.given)
            if not active.nnz:
                return Choice(blocks, active, 1.0, False)
            with one_blas_thread():
                allows_loyalty = self._fit(blocks, active)
                same = Sign(np.eye(max(len(self.data.types), 1), dtype=bool))
                widening = carry_over(Agreement(self._kept[0], same))
            tried.append(Choice(blocks, active, widening, allows_loyalty))
        return tried[-1]

    def take_residuals(self) -> Scaled:
        """Hand the residuals over, so that a network that keeps its design does not keep them."""
        blocks, active, *_ = self.choice
        if not self._kept:
            self._fit(blocks, active)
        return self._kept.pop()

    def _fit(self, blocks: Blocks, active: sparse.csr_array) -> bool:
        self._check_size(active)
        self._kept.clear()
        records = Records.of(self.data, blocks, active)
        if self.sides is None:
            residuals = activity_residuals(records)
        else:
            residuals = vote_residuals(records, self.sides)
        self._kept.append(Scaled(records, residuals, self.sides is not None))
        return residuals.allows_loyalty

    def _check_size(self, active: sparse.csr_array) -> None:
        (n_agents, n_events), n_types = self.data.shape, max(len(self.data.types), 1)
        if n_types > MOST_TYPES:
            raise TooLargeError(
                f"The links have {n_types} types; the peers nulls take up to {MOST_TYPES}."
            )
        n_groups = int(active.data.max(initial=1))
        size = n_agents * (n_events * (8 * n_types + 10) + 100 * active.shape[1])
        size += n_groups * n_events * 100 * n_types**2 + 2 * active.nnz * bytes_per_cell(n_groups)
        check_memory(
            f"Comparing {n_agents:,} agents with their peers over {n_events:,} events",
            size,
            "Use fewer agents, events or groups; or, for large sparse data, the null 'bicm'.",
        )

    def _ladder(self) -> Iterator[Blocks]:
        """Ever longer blocks: periods if there are dates, and else runs of times or of events."""
        data, times, is_votes = self.data, event_times(self.data), self.sides is not None
        n_events, fewest = data.shape[1], 1 if is_votes else SHORTEST_RUN
        if times is not None and times.nunique() > 1 and times.dtype.kind == "M":
            for period in PERIODS:
                blocks = event_blocks(data, period)
                if n_events >= fewest * len(blocks.labels) or period == PERIODS[-1]:
                    yield blocks
            return
        if times is not None and times.nunique() > 1:
            steps = times.rank(method="dense").fillna(0).to_numpy(np.int64) - 1
            length = -(-fewest * times.nunique() // n_events)
            while True:
                how = f"runs of {length:,} times" if length > 1 else "one for each time"
                yield labelled_blocks(data, steps // length + 1, how)
                length *= 2
        order = event_order(data)
        self._check_size(sparse.csr_array((data.shape[0], 1)))
        likeness = _likeness_of_neighbours(data, order)
        length = max(SHORTEST_RUN, n_events // MOST_RUNS[is_votes])
        while True:
            runs = np.empty(n_events, np.int64)
            runs[order] = np.searchsorted(_seams(likeness, length), np.arange(n_events)) + 1
            how = f"runs of about {length:,} events, cut where neighbours are least alike"
            yield labelled_blocks(data, runs, how)
            length *= 2


def _likeness_of_neighbours(data: Bipartite, order: Positions) -> Floats:
    """The squared correlation of each event with the next, with absence as one more type."""
    width = max(len(data.types), 1) + 1
    codes = data.matrix.astype(np.int8).toarray().T[order]
    layers = [codes == code for code in range(width)]
    totals = np.array([layer.sum(axis=1) for layer in layers], float)
    n_agents = max(data.shape[0], 1)
    cross = sum(
        ((layers[a][:-1] & layers[b][1:]).sum(axis=1) - totals[a, :-1] * totals[b, 1:] / n_agents)
        ** 2
        for a, b in np.ndindex(width, width)
    )
    own = np.eye(width)[..., None] * totals - totals * totals[:, None] / n_agents
    size = np.sqrt(np.square(own).sum(axis=(0, 1))) + 1e-9
    return np.asarray(cross / (size[:-1] * size[1:])).round(9)


def _seams(likeness: Floats, length: int) -> Positions:
    """The last event of each run: near a multiple of `length`, where the next is least like it."""
    offsets = np.arange(length) - length // 2
    places = np.arange(length - 1, len(likeness) - length // 2, length)[:, None] + offsets
    cost = likeness[places] + 0.2 * np.abs(offsets) / length
    return np.asarray(places[np.arange(len(places)), cost.argmin(axis=1)])
