"""The data as the peers nulls see them: dense, sorted by block, with each agent's group."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from bilink._compile import kernel
from bilink.data import Bipartite
from bilink.data.blocks import Blocks
from bilink.projection.tiles import Counts, Floats, Positions

Codes = NDArray[np.int8]

FEWEST_PEERS = 4  # in a smaller group, one member's deviation would show as the others' agreement


class Records(NamedTuple):
    codes: Codes
    """[agent, event]; blank in groups of too few peers."""
    block: Positions
    starts: Positions
    """Block b holds the events from `starts[b]` up to `starts[b + 1]`."""
    group: Counts
    """[agent, block]; -1 where the agent is not active."""
    n_types: int

    @classmethod
    def of(cls, data: Bipartite, blocks: Blocks, active: sparse.csr_array) -> "Records":
        order, group = np.argsort(blocks.codes, kind="stable"), active.toarray() - 1
        block = blocks.codes[order]
        codes = data.matrix.astype(np.int8).toarray().take(order, axis=1)
        codes *= (count_peers(group) >= FEWEST_PEERS)[:, block]
        starts = np.searchsorted(block, np.arange(len(blocks.labels) + 1))
        return cls(codes, block, starts, group, max(len(data.types), 1))

    def sum_blocks(self, values: NDArray[np.generic]) -> Floats:
        """Sums over each block's events, which lie along the second axis."""
        return np.add.reduceat(values, self.starts[:-1], axis=1, dtype=np.float64)

    def links_per_block(self) -> Floats:
        return self.sum_blocks(self.codes > 0)

    def totals(self, worth: Floats) -> Floats:
        """[group, event, type]: the links, each counted at its `worth[agent, block]`."""
        totals = np.zeros((self.group.max() + 1, len(self.block), self.n_types))
        _add_links(self.codes, self.block, self.group, worth, totals)
        return totals


def sum_peers(group: Counts, values: Floats) -> Floats:
    """By agent and block: the sum of `values` over the agent's group; 0 where it is inactive."""
    pool = (group + 1) * group.shape[1] + np.arange(group.shape[1])
    return np.asarray((group >= 0) * np.bincount(pool.ravel(), values.ravel())[pool])


def count_peers(group: Counts) -> Floats:
    return sum_peers(group, np.ones(group.shape))


@kernel
def _add_links(codes: Codes, block: Positions, group: Counts, worth: Floats, out: Floats) -> None:
    for i in range(len(codes)):
        for t in range(len(block)):
            if codes[i, t]:
                out[group[i, block[t]], t, codes[i, t] - 1] += worth[i, block[t]]
