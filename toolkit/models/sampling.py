"""Drawing which cells are linked, in time and memory that grow with the links alone."""

import numpy as np
from scipy.sparse import csr_array

from bilink._checks import check_memory
from bilink._compile import kernel
from bilink.models.grid import Floats, Grid, Integers, LinkGrid
from bilink.models.laws import Links

_BYTES_PER_LINK = 48


def draw_matrix(grid: Grid, law: Links, rng: np.random.Generator) -> csr_array:
    """One matrix of coded cells."""
    shape = len(grid.agent_class), len(grid.event_class)
    if isinstance(grid, LinkGrid):  # the links are given
        values = law.draw(np.arange(len(grid.columns)), rng)
        return csr_array((values, grid.columns, grid.starts), shape=shape, copy=True)
    expected = grid.total(law.link)
    check_memory(
        f"A sample of about {expected:,.0f} links",
        _BYTES_PER_LINK * expected,
        "Keep fewer nodes with data.select().",
    )
    room = int(expected + 10 * expected**0.5 + 40)  # exceeded with a chance below exp(-50)
    with np.errstate(divide="ignore"):
        hazard = np.log1p(law.link / law.empty)
    rows, columns = np.empty((2, room), np.int32)
    n_links = _skip_to_links(
        hazard,
        *_members(grid.agent_class),
        *_members(grid.event_class),
        rng.standard_exponential(room + 1),
        rows,
        columns,
    )
    rows, columns = rows[:n_links], columns[:n_links]
    values = law.draw(grid.agent_class[rows] * grid.shape[1] + grid.event_class[columns], rng)
    # Going through columns sorts each row in linear time.
    return csr_array((values, (columns, rows)), shape=shape[::-1]).T.tocsr()


def _members(classes: Integers) -> tuple[Integers, Integers]:
    """The nodes class by class, and where each class starts."""
    return np.argsort(classes, kind="stable"), np.append(0, np.bincount(classes).cumsum())


@kernel
def _skip_to_links(
    hazard: Floats,
    agents: Integers,
    agent_starts: Integers,
    events: Integers,
    event_starts: Integers,
    waits: Floats,
    rows: Integers,
    columns: Integers,
) -> int:
    """Each cell uses up its hazard, -log(1 - p), of an exponential wait: a link where it ends."""
    found, wait = 0, waits[0]
    for a in range(hazard.shape[0]):
        height = agent_starts[a + 1] - agent_starts[a]
        for b in range(hazard.shape[1]):
            width = event_starts[b + 1] - event_starts[b]
            at, size, rate = 0, height * width, hazard[a, b]
            while at < size and found < len(rows):
                if wait >= rate * (size - at):
                    wait -= rate * (size - at)
                    break
                at = min(at + int(wait / rate), size - 1)
                rows[found] = agents[agent_starts[a] + at // width]
                columns[found] = events[event_starts[b] + at % width]
                found, at = found + 1, at + 1
                wait = waits[found]
    return found
