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
Columns = NDArray[np.uint32]

_BYTES_PER_STATISTIC = 64  # a fit that keeps each cell's parameters holds about eight arrays


@dataclass(frozen=True)
class Grid:
    """Nodes with equal constraints share their multipliers, so models live on their classes.

    Arrays over cells are [statistic, agent class, event class]. Arrays over nodes are
    [statistic, class], with the agents' classes before the events'.

    Kernels see cells flat and row by row: agent class i has those from `starts[i]` up to
    `starts[i + 1]`, whose event classes are in `columns`, or all in turn where that is None.
    """

    agent_class: Integers
    event_class: Integers
    agent_sizes: Floats
    event_sizes: Floats
    targets: Floats
    starts: Integers
    columns: Columns | None = None

    def __post_init__(self) -> None:
        for array in vars(self).values():
            if array is not None:
                array.flags.writeable = False

    @classmethod
    def of(cls, agent_totals: Floats, event_totals: Floats, bytes_per_cell: int = 0) -> "Grid":
        """Group the nodes by their totals, in rising order."""
        agent_class, agent_targets = group_equal(np.atleast_2d(agent_totals))
        event_class, event_targets = group_equal(np.atleast_2d(event_totals))
        rows, columns = agent_targets.shape[1], event_targets.shape[1]
        check_memory(
            f"Fitting {rows:,} distinct agents by {columns:,} distinct events",
            (bytes_per_cell or _BYTES_PER_STATISTIC * len(agent_targets)) * rows * columns,
            "Keep fewer nodes with data.select(), or fit 'bicm', which scales to any sparse data.",
        )
        return cls(
            agent_class,
            event_class,
            np.bincount(agent_class).astype(float),
            np.bincount(event_class).astype(float),
            np.hstack([agent_targets, event_targets]),
            np.arange(rows + 1) * columns,
        )

    @property
    def shape(self) -> tuple[int, ...]:
        """The shape of an array with one value for each cell."""
        return len(self.agent_sizes), len(self.event_sizes)

    def cell_sizes(self) -> Floats:
        return np.outer(self.agent_sizes, self.event_sizes)

    def split(self, nodes: NDArray[Any]) -> tuple[NDArray[Any], NDArray[Any]]:
        """The agents' and the events' parts of an array over nodes, as a column and a row."""
        rows = len(self.agent_sizes)
        return nodes[..., :rows, None], nodes[..., None, rows:]

    def spread(self, nodes: NDArray[Any]) -> tuple[NDArray[Any], NDArray[Any]]:
        """The values at each cell's agent and at its event, which broadcast to the cells."""
        return self.split(nodes)

    def ends(self, cells: Integers) -> tuple[Integers, Integers]:
        """The places, in an array over nodes, of the agent and the event of these flat cells."""
        agents = np.searchsorted(self.starts, cells, side="right") - 1
        events = cells - self.starts[agents] if self.columns is None else self.columns[cells]
        return agents, len(self.agent_sizes) + events.astype(np.int64)

    def flat(self, cells: NDArray[Any]) -> NDArray[Any]:
        """An array over cells as [statistic, flat cell]."""
        n_statistics = np.prod(cells.shape[: -len(self.shape)], dtype=int)
        return np.ascontiguousarray(cells).reshape(n_statistics, self.starts[-1])

    def table(self, cells: Floats) -> Floats:
        """An array over cells as [statistic, agent class, event class]."""
        return cells

    def totals(self, cells: Floats | Mask) -> Floats:
        """The sum over the cells of one node of each class."""
        stacked = self.flat(cells)
        stacked.flags.writeable = False  # a read-only view always, so that it compiles once
        sums = np.zeros((len(stacked), self.targets.shape[1]))
        _add_totals(stacked, self.starts, self.columns, self.agent_sizes, self.event_sizes, sums)
        return sums.reshape(*cells.shape[: -len(self.shape)], self.targets.shape[1])

    def total(self, cells: Floats) -> float:
        """The sum over all cells."""
        return float(dot(self.agent_sizes, self.totals(cells)[: len(self.agent_sizes)]))

    def cells_of(self, matrix: csr_array) -> Integers:
        """The flat position on the grid of each stored entry."""
        cells: Integers = np.repeat(self.starts[self.agent_class], np.diff(matrix.indptr))
        cells += self.event_class[matrix.indices]
        return cells

    def count(self, cells: Integers) -> Integers:
        """How many of these flat positions fall in each cell."""
        return np.bincount(cells, minlength=self.starts[-1]).reshape(self.shape)


class LinkGrid(Grid):
    """Each node is a class of its own and only a matrix's links are cells: [statistic, link]."""

    columns: Columns

    @classmethod
    def over(cls, matrix: csr_array, agent_totals: Floats, event_totals: Floats) -> "LinkGrid":
        n, m = matrix.shape
        targets = np.hstack([agent_totals, event_totals])
        pattern = matrix.indptr.astype(np.int64), matrix.indices.astype(np.uint32)
        return cls(np.arange(n), np.arange(m), np.ones(n), np.ones(m), targets, *pattern)

    @property
    def shape(self) -> tuple[int, ...]:
        return self.columns.shape

    def cell_sizes(self) -> Floats:
        return np.ones(self.shape)

    def spread(self, nodes: NDArray[Any]) -> tuple[NDArray[Any], NDArray[Any]]:
        agents, events = np.split(nodes, [len(self.agent_sizes)], axis=-1)
        return agents.repeat(np.diff(self.starts), axis=-1), events.take(self.columns, axis=-1)

    def table(self, cells: Floats) -> Floats:
        n, m = len(self.agent_sizes), len(self.event_sizes)
        check_memory(
            f"A dense table of {n:,} agents x {m:,} events",
            n * m * 8 * len(self.flat(cells)),
            "Use node_totals(), cell_pvalues() or sample(), which stay small.",
        )
        table = np.zeros((*cells.shape[:-1], n, m))
        table[..., np.arange(n).repeat(np.diff(self.starts)), self.columns] = cells
        return table

    def cells_of(self, matrix: csr_array) -> Integers:
        return np.arange(matrix.nnz)


@vector_kernel
def _add_totals(
    cells: Floats | Mask,
    starts: Integers,
    columns: Columns | None,
    agent_sizes: Floats,
    event_sizes: Floats,
    out: Floats,
) -> None:
    """Both layers in one pass, and not by BLAS, whose threads crawl on a busy machine."""
    rows = len(agent_sizes)
    for k in range(len(cells)):
        for i in range(rows):
            row, size, total = cells[k, starts[i] : starts[i + 1]], agent_sizes[i], 0.0
            events_out, first = out[k, rows:], np.uint64(starts[i])
            for c in range(len(row)):
                t = np.uint64(c) if columns is None else columns[first + np.uint64(c)]
                total += row[c] * event_sizes[t]
                events_out[t] += row[c] * size
            out[k, i] = total


def dot(first: Floats, second: Floats) -> np.float64:
    """The sum of products, on one thread."""
    return np.float64((first * second).sum())


def relative_error(fitted: Floats, targets: Floats) -> float:
    """The largest relative error over the non-zero targets."""
    positive = targets > 0
    return float(np.abs(fitted[positive] / targets[positive] - 1).max(initial=0))


def group_equal(totals: Floats) -> tuple[Integers, Floats]:
    """Each column's class, and the distinct columns in rising order."""
    order = np.lexsort(totals)
    ranked = totals[:, order]
    first = np.ones(len(order), bool)
    first[1:] = (ranked[:, 1:] != ranked[:, :-1]).any(axis=0)
    classes = np.empty_like(order)
    classes[order] = first.cumsum() - 1
    return classes, ranked[:, first].astype(float, order="C")
