"""Cells whose value the constraints alone decide."""

import numpy as np
from scipy.sparse import csr_array

from bilink._compile import kernel
from bilink.models.grid import Columns, Floats, Grid, Integers, Mask

_SWEEPS = 3


def forced_links(grid: Grid, degrees: Floats) -> tuple[Mask, Mask]:
    """The cells that are empty, and those that are linked, in every matrix with these degrees.

    Cut both layers into their busier and their quieter nodes. The slack of a cut is the number of
    gaps between the busy nodes plus that of links between the quiet ones, which the degrees fix
    (Gale and Ryser). At zero, both blocks are forced; below zero, no matrix has these degrees.
    """
    agent_degrees, event_degrees = (part.ravel() for part in grid.split(degrees))
    agent_order, event_order = np.argsort(agent_degrees), np.argsort(event_degrees)

    def below_cuts(values: Floats) -> Floats:
        return np.concatenate([[0], values.cumsum()])

    quiet_agents = below_cuts(grid.agent_sizes[agent_order])
    quiet_events = below_cuts(grid.event_sizes[event_order])
    agent_links = below_cuts((grid.agent_sizes * agent_degrees)[agent_order])
    event_links = below_cuts((grid.event_sizes * event_degrees)[event_order])
    slack = np.outer(quiet_agents[-1] - quiet_agents, quiet_events[-1] - quiet_events)
    slack += agent_links[:, None] + (event_links - event_links[-1])
    if slack.min() < 0:
        raise ValueError(
            "No matrix has these degrees: the busiest nodes of one layer need more partners than "
            "the other layer's degrees allow. Check that both sequences come from the same data."
        )
    tight, any_before = slack == 0, np.logical_or.accumulate
    linked = any_before(any_before(tight[:-1, :-1]), axis=1)
    empty = any_before(any_before(tight[:0:-1, :0:-1]), axis=1)[::-1, ::-1]
    agent_rank, event_rank = np.argsort(agent_order), np.argsort(event_order)
    return empty[agent_rank][:, event_rank], linked[agent_rank][:, event_rank]


def stuck_cells(grid: Grid, can_rise: Mask, can_fall: Mask) -> Mask:
    """The cells that cannot change while every row and column keeps its sum.

    A change runs round a cycle that raises and lowers cells in turn. With an arrow from agent to
    event where a cell can rise, and back where it can fall, cycles stay within strong components.
    One of them usually holds nearly all nodes: it is found first, and counts as one node.
    """
    from scipy.sparse.csgraph import connected_components

    hub = int(np.minimum(grid.totals(can_rise), grid.totals(can_fall)).argmax())
    after, before = np.zeros((2, grid.targets.shape[1]), bool)
    after[hub] = before[hub] = True
    _reach(grid.starts, grid.columns, can_rise.ravel(), can_fall.ravel(), after)
    _reach(grid.starts, grid.columns, can_fall.ravel(), can_rise.ravel(), before)
    core = after & before
    node = np.where(core, hub, np.arange(len(core)))
    outside = ~np.logical_and(*grid.spread(core))
    rising, falling = (grid.ends(np.flatnonzero(can & outside)) for can in (can_rise, can_fall))
    tails, heads = node[np.hstack([rising, falling[::-1]])]
    arrows = csr_array((np.ones(len(tails)), (tails, heads)), shape=(len(node), len(node)))
    component = connected_components(arrows, connection="strong")[1]
    stuck: Mask = np.not_equal(*grid.spread(component[node]))
    return stuck


@kernel
def _reach(
    starts: Integers, columns: Columns | None, to_events: Mask, to_agents: Mask, reached: Mask
) -> None:
    """Mark nodes that arrows lead to from the marked ones: most of them, in a few sweeps."""
    rows = len(starts) - 1
    events, followed = reached[rows:], np.zeros(rows, np.bool_)
    for step in range(_SWEEPS * rows):
        i = step % rows
        if followed[i]:
            continue
        out, back = to_events[starts[i] : starts[i + 1]], to_agents[starts[i] : starts[i + 1]]
        first, is_reached = np.uint64(starts[i]), reached[i]
        for c in range(len(out)):
            t = np.uint64(c) if columns is None else columns[first + np.uint64(c)]
            is_reached |= back[c] & events[t]
        reached[i] = followed[i] = is_reached
        for c in range(len(out) if is_reached else 0):
            t = np.uint64(c) if columns is None else columns[first + np.uint64(c)]
            events[t] |= out[c]
