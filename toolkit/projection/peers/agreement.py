"""How much two agents agree in a block: the product of their residuals, on a common scale."""

import math

import numpy as np

from bilink.projection.peers.records import Records, count_peers, sum_peers
from bilink.projection.peers.residuals import Residuals
from bilink.projection.signs import Sign
from bilink.projection.tiles import Floats, Positions

MOST_SCALE = 3.0  # beyond this, what is left of a very regular agent is mostly the model's misfit
LEAST_PRESENCE = 0.25


class Scaled:
    """Residuals, scaled so that each agent's sum of squares is that of its peers in its blocks."""

    def __init__(self, records: Records, residuals: Residuals, presence_is_given: bool) -> None:
        self.starts, self.group, self.values = records.starts, records.group, residuals.values
        self.active, n_peers = self.group >= 0, np.maximum(count_peers(self.group), 1)
        self.members = [
            np.argsort(groups, kind="stable")[np.count_nonzero(groups < 0) :]
            for groups in self.group.T
        ]
        """By block: the active agents, sorted by group."""
        squares = records.sum_blocks(np.einsum("itk,itk->it", self.values, self.values))
        own = squares.sum(axis=1)
        wanted = (sum_peers(self.group, squares) / n_peers).sum(axis=1) + 1e-300
        scale = np.minimum(np.sqrt(wanted / (own + 1e-300)), MOST_SCALE)
        scale[own < 1e-12 * wanted] = 0  # rounding error
        self.values *= scale[:, None, None]
        self.habits = residuals.habits * scale[:, None, None]
        squares, own = squares * scale[:, None] ** 2, own * scale**2
        self.size = squares * n_peers / (sum_peers(self.group, squares) + 1e-300)
        """By agent and block: the sum of squares, over the peers' mean."""
        self.size_variance = sum_peers(self.group, (self.size - 1) ** 2) / n_peers
        plain, weighted = residuals.plain_squares, own
        if presence_is_given and not residuals.allows_loyalty:
            plain, weighted = _squares_among_camps(records, self.values, own)
        self.unit = np.sqrt(plain / np.where((own > 0) & (weighted > 0), weighted, np.inf))
        """What turns an agent's residuals back into events."""
        self.mix = np.ones((len(own), self.values.shape[2]))
        """Each type's share of an agent's squares; even for votes, lest their wording matter."""
        if not presence_is_given:
            self.mix = np.einsum("itk,itk->ik", self.values, self.values)
        self.mix /= self.mix.sum(axis=1, keepdims=True) + 1e-300
        presence = records.links_per_block() / np.diff(self.starts) if presence_is_given else 1.0
        self.loading = np.where(self.active, np.sqrt(np.maximum(presence, LEAST_PRESENCE)), 0.0)
        """By agent and block: how strongly an error in the group's mean enters the residuals."""
        self.loading *= (scale * np.sqrt(own / wanted))[:, None]

    def cells(self, block: int, agents: Positions) -> Floats:
        """The agents' residuals in a block, a row each."""
        start, stop = self.starts[block : block + 2] * self.values.shape[2]
        return self.values.reshape(len(self.values), -1)[agents, start:stop]


def _squares_among_camps(records: Records, values: Floats, own: Floats) -> tuple[Floats, Floats]:
    """A typical member's plain sum of squares over each agent's ballots, and the agent's weighted
    one about the mean. Its own would make a minority's ties look strong for being rare."""
    counts, cast = records.totals(np.ones(records.group.shape))[0], records.codes > 0
    voters = np.maximum(counts.sum(axis=1, keepdims=True), 1)
    mean = values.sum(axis=0) / voters
    typical, centre = 1 - np.square(counts / voters).sum(axis=1), np.square(mean).sum(axis=1)
    centred = own - 2 * np.tensordot(values, mean) + np.einsum("it,t->i", cast, centre)
    return np.einsum("it,t->i", cast, typical), centred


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

    def matches(self) -> Floats:
        """Rows whose product with another agent's `mix` is how often their types match, over how
        often the peers' do."""
        mix = self.scaled.mix
        wanted = mix @ np.abs(self.relation)
        usual = self.scaled.active.sum(axis=1) @ mix
        return np.asarray(wanted * usual.sum() / (wanted @ usual + 1e-300)[:, None])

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
