"""The null law of an agent's agreement with a random peer, in each block, on a grid of tilts."""

import math
from functools import partial
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from bilink._compile import kernel, vector_kernel
from bilink._tasks import one_blas_thread, run_tasks
from bilink.projection.peers.agreement import Agreement
from bilink.projection.tiles import Counts, Floats, Positions

Singles = NDArray[np.float32]

N_TILTS = 16  # each is the last times the square root of 2
FIRST_TILT = 0.1  # over the deviation of a typical block
N_BINS = 128  # more peers than this are summed up in bins, each at its own mean
PRODUCTS_PER_TASK = 20_000_000
PRODUCTS_AT_ONCE = 250_000


class Cumulants(NamedTuple):
    """Row `cell[agent, block]` describes the agent against each group's other active members."""

    cell: Counts
    first_tilt: Floats
    moments: Floats
    """[cell, group, (mean, variance)]"""
    table: Singles
    """[cell, group, the centred cumulant function at each tilt, and then its slope at each]"""


def bytes_per_cell(n_groups: int) -> int:
    return n_groups * (16 + 8 * N_TILTS)


def tabulate(agreement: Agreement, n_jobs: int, progress: bool) -> Cumulants:
    scaled = agreement.scaled
    sizes = np.array([len(agents) for agents in scaled.members])
    starts, n_groups = np.append(0, sizes.cumsum()), scaled.group.max() + 1
    cell, variance = np.full(scaled.group.shape, -1, np.int32), np.zeros(len(scaled.group))
    for block in np.flatnonzero(sizes).tolist():
        agents = scaled.members[block]
        cell[agents, block] = np.arange(starts[block], starts[block + 1])
        left, right = agreement.factors(block, agents)
        spread = np.linalg.multi_dot([left, right.T, right])
        own = np.einsum("it,it->i", left, right)
        variance[agents] += (np.einsum("it,it->i", left, spread) - own**2) / sizes[block]
    variance /= np.maximum(scaled.active.sum(axis=1), 1)
    first_tilt = FIRST_TILT / np.sqrt(np.maximum(variance, 1e-12))

    work = np.cumsum(np.repeat(sizes + 10 * np.minimum(sizes, N_BINS * n_groups), sizes))
    cuts = np.flatnonzero(np.diff(work // PRODUCTS_PER_TASK, prepend=-1, append=-1))
    tasks = [slice(start, stop) for start, stop in pairwise(cuts)]
    moments = np.empty((starts[-1], n_groups, 2))
    table = np.empty((starts[-1], n_groups, 2 * N_TILTS), np.float32)
    task = partial(_tabulate_cells, agreement, first_tilt, starts, n_groups)
    results = run_tasks(task, tasks, label="Comparing peers", n_jobs=n_jobs, progress=progress)
    for result, cells in zip(results, tasks, strict=True):
        moments[cells], table[cells] = result
    return Cumulants(cell, first_tilt, moments, table)


def _tabulate_cells(
    agreement: Agreement, first_tilt: Floats, starts: Positions, n_groups: int, cells: slice
) -> tuple[Floats, Singles]:
    moments = np.zeros((cells.stop - cells.start, n_groups, 2))
    table = np.zeros((len(moments), n_groups, 2 * N_TILTS), np.float32)
    touched = (starts[1:] > np.maximum(starts[:-1], cells.start)) & (starts[:-1] < cells.stop)
    with one_blas_thread():
        for block in np.flatnonzero(touched).tolist():
            agents, offset = agreement.scaled.members[block], starts[block] - cells.start
            left, right = agreement.factors(block, agents)
            right = np.ascontiguousarray(right.T)
            bounds = np.searchsorted(agreement.scaled.group[agents, block], np.arange(n_groups + 1))
            stop, step = (
                min(len(agents), len(moments) - offset),
                8 + PRODUCTS_AT_ONCE // len(agents),
            )
            for row in range(max(-offset, 0), stop, step):
                rows = slice(row, min(row + step, stop))
                out = slice(rows.start + offset, rows.stop + offset)
                tilts = first_tilt[agents[rows]]
                _describe(left[rows] @ right, row, bounds, tilts, moments[out], table[out])
    return moments, table


@vector_kernel
def _describe(
    products: Floats, first: int, bounds: Positions, tilts: Floats, moments: Floats, table: Singles
) -> None:
    """Row r of `products` is the block's agent `first + r` against all, itself included."""
    points, counts, even, odd = np.empty((4, N_BINS))
    for row in range(len(products)):
        for group in range(len(bounds) - 1):
            values, own = (
                products[row, bounds[group] : bounds[group + 1]],
                first + row - bounds[group],
            )
            if 0 <= own < len(values):
                values[own] = values[0]
                values = values[1:]
            if len(values) < 2:
                continue
            mean = variance = 0.0
            for v in range(len(values)):
                mean += values[v]
            mean /= len(values)
            for v in range(len(values)):
                values[v] -= mean
                variance += values[v] * values[v]
            moments[row, group, 0], moments[row, group, 1] = mean, variance / len(values)
            n = _gather(values, points, counts)
            top = points[:n].max()
            tilt = tilts[row]
            for v in range(n):
                even[v] = math.exp(max(tilt * (points[v] - top), -100.0))
                odd[v] = math.exp(max(math.sqrt(2) * tilt * (points[v] - top), -100.0))
            for node in range(N_TILTS):
                masses, total, slope = odd if node % 2 else even, 0.0, 0.0
                for v in range(n):
                    total += counts[v] * masses[v]
                    slope += counts[v] * masses[v] * points[v]
                    masses[v] = masses[v] * masses[v] + 1e-100  # never a slow subnormal
                table[row, group, node] = tilt * top + math.log(total / len(values))
                table[row, group, N_TILTS + node] = slope / total
                tilt *= math.sqrt(2)


@kernel
def _gather(values: Floats, points: Floats, counts: Floats) -> int:
    """Put the values, or the means of their bins, in `points`, and return how many there are."""
    if len(values) <= N_BINS:
        for v in range(len(values)):
            points[v], counts[v] = values[v], 1.0
        return len(values)
    low = high = 0.0
    for value in values:
        low, high = min(low, value), max(high, value)
    per_unit = (N_BINS - 0.01) / (high - low + 1e-300)
    for place in range(N_BINS):
        points[place] = counts[place] = 0.0
    for value in values:
        slot = np.uint64((value - low) * per_unit)
        points[slot] += value
        counts[slot] += 1.0
    n = 0
    for place in range(N_BINS):
        if counts[place]:
            points[n], counts[n] = points[place] / counts[place], counts[place]
            n += 1
    return n
