"""What is left of each agent's record once its group, its tastes and repetition are allowed for.

Every step treats the agents of a block alike, or fits a few numbers to an agent's whole record,
so that residuals stay exchangeable within a block when no tie lasts.
"""

from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from bilink._compile import kernel
from bilink.data import Bipartite
from bilink.data.blocks import Blocks
from bilink.projection.counts import Relation
from bilink.projection.tiles import Counts, Floats, Positions

Codes = NDArray[np.int8]

LOYALTIES = (0.5, 2.0, 1000.0)  # powers of a group's shares: lukewarm, loyal, never astray
RARITY_FLOOR = 0.02  # keeps the weight of a rare link finite
FEWEST_PEERS = 4  # in a smaller group, one member's deviation would show as the others' agreement
RIDGE = 1e-9
CAMPS_ABOVE = 2.5  # independent strayers give 1, and the real chambers that we tried 5 or more
REPETITION = 0.5  # an event's weight is its number of repeats to minus this power
RARITY = 0.5  # a link's weight is its share to minus this power
VOTE_RARITY = 0.0


class Records(NamedTuple):
    """The data with their events sorted by block. `group[agent, block]` is -1 where inactive."""

    codes: Codes
    starts: Positions
    block: Positions
    group: Counts
    n_types: int

    @classmethod
    def of(cls, data: Bipartite, blocks: Blocks, group: Counts) -> "Records":
        order = np.argsort(blocks.codes, kind="stable")
        block = blocks.codes[order]
        codes = data.matrix.astype(np.int8).toarray().take(order, axis=1)
        codes *= (pool_sums(group, np.ones(group.shape)) >= FEWEST_PEERS)[:, block]
        starts = np.searchsorted(block, np.arange(len(blocks.labels) + 1))
        return cls(codes, starts, block, group, max(len(data.types), 1))

    def links_per_block(self) -> Floats:
        return np.add.reduceat(self.codes > 0, self.starts[:-1], axis=1, dtype=np.float64)


def pool_sums(group: Counts, values: Floats) -> Floats:
    """By agent and block: the sum of `values` over the agent's group; 0 where it is inactive."""
    pool = (group + 1) * group.shape[1] + np.arange(group.shape[1])
    return np.asarray((group >= 0) * np.bincount(pool.ravel(), values.ravel())[pool])


class Residuals(NamedTuple):
    """`values[agent, event, type]`, weighted; and each agent's sum of squares without weights."""

    values: Floats
    plain_squares: Floats
    allows_loyalty: bool = False


class _Terms(NamedTuple):
    """The model of one null. Arrays are [group, event, type], with terms before the type."""

    means: Floats
    weights: Floats
    shapes: Floats
    worth: Floats
    """What a link counts for, by agent and block."""
    absence_counts: bool


def vote_residuals(records: Records, sides: Relation, is_grouped: bool) -> Residuals:
    """Residuals of the ballots cast. No term tells opposed types apart, so wording cannot matter.

    Members who stray often, each in their own way, look alike unless each has a loyalty. But a
    loyalty also absorbs the majority party, so with no groups given it is kept only where no
    camps show.
    """
    worth = np.ones(records.group.shape)
    counts = _totals(records, worth)
    shares = counts / np.maximum(counts.sum(axis=2, keepdims=True), 1)
    sided = sides.any(axis=1)
    loyalties = [_tempered(shares * sided, power) for power in LOYALTIES]
    split = np.abs(loyalties[-1]).sum(axis=2, keepdims=True)
    tastes = [
        (np.eye(len(sided))[k] - shares) * shares[..., [k]] * factor
        for k in np.flatnonzero(~sided)
        for factor in (1, shares[..., [k]], split)
    ]
    shapes = np.stack(loyalties + tastes, axis=2)
    terms = _Terms(shares, (shares + RARITY_FLOOR) ** (-VOTE_RARITY / 2), shapes, worth, False)
    fit = _Fit(records, terms)
    if is_grouped or not sided.any():
        return Residuals(*fit.residuals(fit.solve(), sided), allows_loyalty=True)
    values, squares = fit.residuals(fit.solve(), sided)
    if _straying_together(values[..., sided], fit.slopes(1)) < CAMPS_ABOVE:
        return Residuals(values, squares, allows_loyalty=True)
    return Residuals(*fit.residuals(fit.solve(skipped=len(LOYALTIES)), sided, values))


def activity_residuals(records: Records) -> Residuals:
    """Residuals of links and absences, in the blocks where the agent has a link.

    A link counts for less in a block where its agent has many, and for more if it is rare.
    """
    worth = np.maximum(records.links_per_block(), 1) ** -0.5
    totals = _totals(records, worth)
    sizes = np.array([(records.group == group).sum(axis=0) for group in range(len(totals))])
    means = totals / np.maximum(sizes, 1)[:, records.block, None]
    tastes = [means**power * only for only in np.eye(records.n_types) for power in (0.5, 1.0)]
    weights = (means + RARITY_FLOOR) ** (-RARITY / 2)
    fit = _Fit(records, _Terms(means, weights, np.stack(tastes, axis=2), worth, True))
    return Residuals(*fit.residuals(fit.solve(), np.zeros(records.n_types, bool)))


def _totals(records: Records, worth: Floats) -> Floats:
    totals = np.zeros((records.group.max(initial=0) + 1, len(records.block), records.n_types))
    _add_links(records.codes, records.block, records.group, worth, totals)
    return totals


def _tempered(shares: Floats, power: float) -> Floats:
    """How the sides' shares change for an agent who follows the majority more, or less, firmly."""
    raised = (shares / np.maximum(shares.max(axis=2, keepdims=True), 1e-300)) ** power
    scale = shares.sum(axis=2, keepdims=True) / np.maximum(raised.sum(axis=2, keepdims=True), 1)
    return np.asarray(raised * scale - shares)


def _straying_together(values: Floats, loyalty: Floats) -> float:
    """The variance of the residuals' sum, weighted by loyalty, over what independence gives."""
    flat = (values - values.mean(axis=2, keepdims=True)).reshape(len(values), -1)
    squares = np.einsum("it,it->i", flat, flat)
    centred = loyalty - loyalty[squares > 0].sum() / max(np.count_nonzero(squares), 1)
    return float(np.square(centred @ flat).sum() / max(centred**2 @ squares, 1e-300))


class _Fit:
    """Weighted least squares of each agent's record on the shapes of its group."""

    def __init__(self, records: Records, terms: _Terms) -> None:
        self.records, self.terms = records, terms
        n_agents, n_terms = len(records.codes), terms.shapes.shape[2]
        self.weights = terms.weights
        self.values = self.residuals(
            np.zeros((n_agents, n_terms)), np.zeros(records.n_types, bool)
        )[0]
        self.weights = terms.weights * _repetitions(self.values, records)[:, None] ** (
            -REPETITION / 2
        )
        weighted = terms.shapes * self.weights[:, :, None]
        self.normal = np.zeros((n_agents, n_terms, n_terms))
        self.moments = np.zeros((n_agents, n_terms))
        _add_equations(
            *self._cells(), weighted * self.weights[:, :, None],
            weighted @ weighted.swapaxes(2, 3), self.normal, self.moments,
        )  # fmt: skip

    def _cells(self) -> tuple[Codes, Positions, Counts, Floats, bool, Floats]:
        records, terms = self.records, self.terms
        return (
            records.codes, records.block, records.group,
            terms.worth, terms.absence_counts, terms.means,
        )  # fmt: skip

    def solve(self, skipped: int = 0) -> Floats:
        """Each agent's coefficients, with the first `skipped` held at 0."""
        normal, found = self.normal[:, skipped:, skipped:], np.zeros_like(self.moments)
        ridge = RIDGE * (1 + np.einsum("iff->i", normal))[:, None, None] * np.eye(normal.shape[1])
        found[:, skipped:] = np.linalg.solve(normal + ridge, self.moments[:, skipped:, None])[
            ..., 0
        ]
        return found

    def slopes(self, term: int) -> Floats:
        return np.asarray(self.moments[:, term] / (self.normal[:, term, term] + RIDGE))

    def residuals(
        self, coefficients: Floats, sided: NDArray[np.bool_], out: Floats | None = None
    ) -> tuple[Floats, Floats]:
        shape = *self.records.codes.shape, self.records.n_types
        values = getattr(self, "values", None)
        values, squares = np.zeros(shape) if values is None else values, np.zeros(shape[0])
        means, shapes = self.terms.means, self.terms.shapes
        # How far the leading side is ahead of the next, and how far each loyalty moves that.
        n_loyalties = len(LOYALTIES) if sided.sum() > 1 else 0
        ranked = np.argsort(np.where(sided, -means, 1), axis=2, kind="stable")[:, :, None, :2]
        stacked = np.concatenate([means[:, :, None], shapes[:, :, :n_loyalties]], axis=2)
        ends = np.take_along_axis(stacked, ranked, axis=3)
        lead = np.ascontiguousarray(ends[..., 0] - ends[..., -1])
        _subtract(*self._cells(), self.weights, shapes, lead, coefficients, values, squares)
        return values, squares


def _repetitions(values: Floats, records: Records) -> Floats:
    """How many events of its block each event stands for: the sum of its squared correlations."""
    n_types, counts = records.n_types, np.ones(len(records.block))
    for block, (start, stop) in enumerate(pairwise(records.starts)):
        if stop - start > 1:
            cells = values[records.group[:, block] >= 0, start:stop]
            own = cells.transpose(1, 2, 0) @ cells.transpose(1, 0, 2)
            size = np.sqrt(np.square(own).sum(axis=(1, 2))).repeat(n_types) + 1e-12
            flat = cells.reshape(len(cells), len(size)) / np.sqrt(size)
            spread = np.linalg.multi_dot([flat, flat.T, flat])
            counts[start:stop] = (
                np.einsum("it,it->t", flat, spread).reshape(-1, n_types).sum(axis=1)
            )
    return np.maximum(counts, 1)


@kernel
def _add_links(codes: Codes, block: Positions, group: Counts, worth: Floats, out: Floats) -> None:
    for i in range(len(codes)):
        for t in range(len(block)):
            if codes[i, t]:
                out[group[i, block[t]], t, codes[i, t] - 1] += worth[i, block[t]]


@kernel
def _add_equations(
    codes: Codes,
    block: Positions,
    group: Counts,
    worth: Floats,
    absence_counts: bool,
    means: Floats,
    shapes: Floats,
    products: Floats,
    normal: Floats,
    moments: Floats,
) -> None:
    n_terms, n_types = shapes.shape[2:]
    for i in range(len(codes)):
        for t in range(len(block)):
            g, code = group[i, block[t]], codes[i, t]
            if g < 0 or not (code or absence_counts):
                continue
            for k in range(n_types):
                value = (code == k + 1) * worth[i, block[t]] - means[g, t, k]
                for f in range(n_terms):
                    moments[i, f] += value * shapes[g, t, f, k]
            for f in range(n_terms):
                for h in range(n_terms):
                    normal[i, f, h] += products[g, t, f, h]


@kernel
def _subtract(
    codes: Codes,
    block: Positions,
    group: Counts,
    worth: Floats,
    absence_counts: bool,
    means: Floats,
    weights: Floats,
    shapes: Floats,
    lead: Floats,
    coefficients: Floats,
    out: Floats,
    squares: Floats,
) -> None:
    n_terms, n_types = shapes.shape[2:]
    n_loyalties = lead.shape[2] - 1
    for i in range(len(codes)):
        for t in range(len(block)):
            g, code = group[i, block[t]], codes[i, t]
            if g < 0 or not (code or absence_counts):
                continue
            # Disloyalty ends at indifference: to oppose the majority is to take a side.
            change = 0.0
            for f in range(n_loyalties):
                change += coefficients[i, f] * lead[g, t, f + 1]
            kept = 1.0 if lead[g, t, 0] + change >= 0 else -lead[g, t, 0] / change
            for k in range(n_types):
                value = (code == k + 1) * worth[i, block[t]] - means[g, t, k]
                for f in range(n_terms):
                    value -= (
                        (kept if f < n_loyalties else 1) * coefficients[i, f] * shapes[g, t, f, k]
                    )
                out[i, t, k] = value * weights[g, t, k]
                squares[i] += (value / worth[i, block[t]]) ** 2
