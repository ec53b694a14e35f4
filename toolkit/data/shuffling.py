"""Shuffled data, in which no tie is real."""

from typing import Any

import numpy as np
from scipy import sparse

from bilink._checks import check_seed
from bilink._options import Refusal
from bilink.data.bipartite import Bipartite, check_data
from bilink.data.blocks import attendance, event_blocks
from bilink.data.labels import Array


def shuffle(
    data: Bipartite, within: Any = "events", seed: int | None = 0, *, given: Any = None
) -> Bipartite:
    """Deal the data out anew, so that whatever a test still finds is no real tie.

    Parameters
    ----------
    data : Bipartite
    within : str, int or a label for each event
        Blocks of events: a period, an event attribute or a number of consecutive events. Each
        agent's whole record in a block goes to a random agent who was active in it. All that
        happened within a block is kept, and no tie outlasts it.
        "events" deals out only the types within each event, and "agents" within each agent.
        Both keep who took part in what, and make events independent.
    seed : int or None
    given : str, a label for each agent, or spells, optional
        Deal each block's records only within these groups, such as parties.

    Returns
    -------
    Bipartite

    Examples
    --------
    >>> data = Bipartite.from_matrix([["yes", "yes"], ["no", "no"], [None, None]])
    >>> shuffle(data, within=2, seed=3).to_matrix()[0].tolist()
    ['no', 'yes', None]
    """
    check_data(data)
    check_seed(seed)
    rng = np.random.default_rng(seed)
    if not (isinstance(within, str) and within in ("events", "agents")):
        return _deal_records(data, within, given, rng)
    if data.kind != "typed" or given is not None:
        fault = "takes no groups" if data.types else f"these data are {data.kind}"
        raise Refusal(
            f"Shuffling within {within} deals out the types of links, and {fault}. ",
            "Shuffle within blocks of events instead, such as a day.",
        )
    cells = data.matrix.tocsc() if within == "events" else data.to_sparse()
    cells.data = cells.data[_shuffled_within(_lines(cells), rng)]
    return data.with_matrix(cells)


def _deal_records(data: Bipartite, within: Any, given: Any, rng: np.random.Generator) -> Bipartite:
    blocks = event_blocks(data, within)
    active, cells, n_blocks = attendance(data, blocks, given), data.matrix, len(blocks.labels)
    agent, block = _lines(active), active.indices.astype(np.int64)
    pool = np.unique(active.data.astype(np.int64) * n_blocks + block, return_inverse=True)[1]
    heir = np.empty_like(agent)
    heir[np.argsort(pool, kind="stable")] = agent[_shuffled_within(pool, rng)]
    record = np.searchsorted(
        agent * n_blocks + block, _lines(cells) * n_blocks + blocks.codes[cells.indices]
    )
    return data.with_matrix(
        sparse.csr_array((cells.data, (heir[record], cells.indices)), data.shape)
    )


def _lines(cells: Any) -> Array:
    """The row of each stored cell, or its column if the matrix is stored by columns."""
    return np.repeat(np.arange(len(cells.indptr) - 1), np.diff(cells.indptr))


def _shuffled_within(pool: Array, rng: np.random.Generator) -> Array:
    """Positions, sorted by pool and in random order within each."""
    return np.argsort((pool << 32) + rng.permutation(len(pool)))
