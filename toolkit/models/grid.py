"""Classes of nodes that a model cannot tell apart, and the cells between them."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from bilink._checks import check_memory
from bilink._compile import vector_kernel

Floats = NDArray[np.float64]
Integers = NDArray[np.integer[Any]]
Mask = NDArray[np.bool_]

_BYTES_PER_STATISTIC = 64  # a fit holds about eight float arrays at its peak


@dataclass(frozen=True)
class Grid:
    """Nodes with equal constraints share their multipliers, so models live on their classes.

    Arrays over cells are [statistic, agent class, event class]. Arrays over nodes are
    [statistic, class], with the agents' classes before the events'.
    """

    agent_class: Integers
    event_class: Integers
    agent_sizes: Floats
    event_sizes: Floats
    targets: Floats

    def __post_init__(self) -> None:
        for array in vars(self).values():
            array.flags.writeable = False

    @classmethod
    def of(cls, agent_totals: Floats, event_totals: Floats, *, merge: bool = True) -> "Grid":
        """Group the nodes by their totals, in rising order, or keep each in a class of its own."""
        agent_class, agent_targets = _classes(np.atleast_2d(agent_totals), merge)
        event_class, event_targets = _classes(np.atleast_2d(event_totals), merge)
        rows, columns = agent_targets.shape[1], event_targets.shape[1]
        check_memory(
            f"Fitting {rows:,} distinct agents by {columns:,} distinct events",
            _BYTES_PER_STATISTIC * agent_targets.size * columns,
            "Keep fewer nodes with data.select(), or fit 'bicm', which scales to any sparse data.",
        )
        return cls(
            agent_class,
            event_class,
            np.bincount(agent_class).astype(float),
            np.bincount(event_class).astype(float),
            np.hstack([agent_targets, event_targets]),
        )

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.agent_sizes), len(self.event_sizes)

    def cell_sizes(self) -> Floats:
        return np.outer(self.agent_sizes, self.event_sizes)

    def split(self, nodes: Floats) -> tuple[Floats, Floats]:
        """The agents' and the events' parts of an array over nodes, which broadcast to cells."""
        rows = len(self.agent_sizes)
        return nodes[..., :rows, None], nodes[..., None, rows:]

    def totals(self, cells: Floats) -> Floats:
        """The sum over the cells of one node of each class."""
        stacked = np.ascontiguousarray(cells).reshape(-1, *self.shape)
        stacked.flags.writeable = False  # a read-only view always, so that it compiles once
        sums = np.zeros((len(stacked), sum(self.shape)))
        _add_totals(stacked, self.agent_sizes, self.event_sizes, sums)
        return sums.reshape(*cells.shape[:-2], -1)

    def total(self, cells: Floats) -> float:
        """The sum over all cells."""
        return float(dot(self.agent_sizes, self.totals(cells)[: len(self.agent_sizes)]))

    def cells_of(self, matrix: csr_array) -> Integers:
        """The flat position on the grid of each stored entry."""
        cells: Integers = np.repeat(self.agent_class * self.shape[1], np.diff(matrix.indptr))
        cells += self.event_class[matrix.indices]
        return cells

    def count(self, cells: Integers) -> Integers:
        """How many of these flat positions fall in each cell."""
        return np.bincount(cells, minlength=self.shape[0] * self.shape[1]).reshape(self.shape)


@vector_kernel
def _add_totals(cells: Floats, agent_sizes: Floats, event_sizes: Floats, out: Floats) -> None:
    """Both layers in one pass, and not by BLAS, whose threads crawl on a busy machine."""
    rows = len(agent_sizes)
    for k in range(len(cells)):
        for i in range(rows):
            row, size, events_out, total = cells[k, i], agent_sizes[i], out[k, rows:], 0.0
            for t in range(len(row)):
                total += row[t] * event_sizes[t]
                events_out[t] += row[t] * size
            out[k, i] = total


def dot(first: Floats, second: Floats) -> np.float64:
    """The sum of products, on one thread."""
    return np.float64((first * second).sum())


def relative_error(fitted: Floats, targets: Floats) -> float:
    """The largest relative error over the non-zero targets."""
    positive = targets > 0
    return float(np.abs(fitted[positive] / targets[positive] - 1).max(initial=0))


def _classes(totals: Floats, merge: bool) -> tuple[Integers, Floats]:
    if not merge:
        return np.arange(totals.shape[1]), totals.astype(float)
    order = np.lexsort(totals)
    ranked = totals[:, order]
    first = np.ones(len(order), bool)
    first[1:] = (ranked[:, 1:] != ranked[:, :-1]).any(axis=0)
    classes = np.empty_like(order)
    classes[order] = first.cumsum() - 1
    return classes, ranked[:, first].astype(float)
