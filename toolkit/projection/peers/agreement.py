"""How much two agents agree in a block: the product of their residuals, on a common scale."""

import math

import numpy as np

from bilink.projection.peers.residuals import Records, Residuals, pool_sums
from bilink.projection.signs import Sign
from bilink.projection.tiles import Floats, Positions

MOST_SCALE = 3.0  # beyond this, what is left of a very regular agent is mostly the model's misfit
LEAST_PRESENCE = 0.25
PRESENCE_POWER = 0.5


class Scaled:
    """Residuals, scaled so that each agent's sum of squares is that of its peers in its blocks."""

    def __init__(self, records: Records, residuals: Residuals, by_presence: bool) -> None:
        self.starts, self.group, self.values = records.starts, records.group, residuals.values
        self.active = self.group >= 0
        self.members = [
            np.argsort(groups, kind="stable")[np.count_nonzero(groups < 0) :]
            for groups in self.group.T
        ]
        """By block: the active agents, sorted by group."""
        self.n_peers = np.maximum(pool_sums(self.group, np.ones(self.group.shape)), 1)
        squares = np.add.reduceat(
            np.einsum("itk,itk->it", self.values, self.values), self.starts[:-1], axis=1
        )
        own, wanted = squares.sum(axis=1), self.peer_means(squares).sum(axis=1)
        scale = np.sqrt(wanted / np.maximum(own, wanted / MOST_SCALE**2 + 1e-300))
        self.values *= scale[:, None, None]
        squares *= scale[:, None] ** 2
        self.size = squares / (self.peer_means(squares) + 1e-300)
        """By agent and block: the sum of squares, over the peers' mean."""
        self.unit = np.sqrt(residuals.plain_squares / (squares.sum(axis=1) + 1e-300))
        """What turns an agent's residuals back into events."""
        presence = records.links_per_block() / np.diff(self.starts) if by_presence else 1.0
        self.loading = (
            self.active * scale[:, None] * np.maximum(presence, LEAST_PRESENCE) ** PRESENCE_POWER
        )
        """By agent and block: how strongly an error in the group's mean enters the residuals."""

    def peer_means(self, values: Floats) -> Floats:
        """By agent and block: the mean of `values` over the agent's group; 0 where inactive."""
        return pool_sums(self.group, values) / self.n_peers

    def cells(self, block: int, agents: Positions) -> Floats:
        """The agents' residuals in a block, a row each."""
        start, stop = self.starts[block : block + 2] * self.values.shape[2]
        return self.values.reshape(len(self.values), -1)[agents, start:stop]


class Agreement:
    """One sign's agreement, block by block.

    Residuals share the error of their group's mean, which ties its quiet members to each other
    for no reason of theirs. So within a group, each agent's `shift` is taken off, as in U-centring
    (Székely and Rizzo, 2014).
    """

    def __init__(self, scaled: Scaled, sign: Sign) -> None:
        self.scaled, self.relation = scaled, sign.relation * (-1.0 if sign.lower else 1.0)
        self.shift = np.zeros(scaled.group.shape)
        for block, agents in enumerate(scaled.members):
            if len(agents):
                self.shift[agents, block] = self._shifts(block, agents)

    def turned(self, cells: Floats) -> Floats:
        """Residuals as rows whose product with others' is the agreement."""
        turned = cells.reshape(-1, len(self.relation)) @ self.relation
        return turned.reshape(len(cells), math.prod(cells.shape[1:]))

    def _shifts(self, block: int, agents: Positions) -> Floats:
        scaled = self.scaled
        _, firsts, group, sizes = np.unique(scaled.group[agents, block], True, True, True)
        loading = scaled.loading[agents, block]
        cells = scaled.cells(block, agents) / np.maximum(loading, 1e-300)[:, None]
        others = np.add.reduceat(cells, firsts)[group] - cells
        sums = np.einsum("it,it->i", self.turned(cells), others)
        n = np.maximum(sizes, 3)[group]
        return np.asarray(
            loading * (sums - np.bincount(group, sums)[group] / (2 * n - 2)) / (n - 2)
        )

    def factors(self, block: int, agents: Positions) -> tuple[Floats, Floats]:
        """Two matrices, with a row for each agent, whose product holds the block's agreements."""
        scaled = self.scaled
        cells, group = scaled.cells(block, agents), scaled.group[agents, block]
        in_group = group[:, None] == np.unique(group)
        shift = in_group * -self.shift[agents, block, None]
        loading = in_group * scaled.loading[agents, block, None]
        return np.hstack([self.turned(cells), shift, loading]), np.hstack([cells, loading, shift])
