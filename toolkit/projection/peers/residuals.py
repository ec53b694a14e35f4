"""What is left of each agent's record once its group, its tastes and repetition are allowed for.

Every step treats the agents of a block alike, or fits a few numbers to an agent's whole record,
so that residuals stay exchangeable within a block when no tie lasts.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from bilink.projection.counts import Relation
from bilink.projection.peers.records import Records
from bilink.projection.peers.regression import RIDGE, Regression, Terms
from bilink.projection.tiles import Floats

LOYALTIES = (2.0, 0.5, 1000.0)  # powers of a group's shares: loyal, lukewarm, never astray
CAMPS_ABOVE = 2.5  # of `_straying_together`, which is near 1 where members stray independently
RARITY_FLOOR = 0.02  # keeps the weight of a rare link finite


class Residuals(NamedTuple):
    values: Floats
    """[agent, event, type], weighted."""
    plain_squares: Floats
    """Each agent's sum of squares without the weights."""
    habits: Floats
    """[agent, block, habit]: how far each block departs from the agent's usual tastes."""
    allows_loyalty: bool = False


def vote_residuals(records: Records, sides: Relation) -> Residuals:
    """Residuals of the ballots cast. No term tells opposed types apart, so wording cannot matter.

    Members who stray often, each in their own way, look alike unless each has a loyalty. But a
    loyalty also absorbs the majority party, so if no groups are given it is kept only where no
    camps show.
    """
    worth, sided = np.ones(records.group.shape), np.asarray(sides.any(axis=1))
    counts = records.totals(worth)
    shares = counts / np.maximum(counts.sum(axis=2, keepdims=True), 1)
    loyalties = [_tempered(shares * sided, power) for power in LOYALTIES]
    division = np.abs(loyalties[-1]).sum(axis=2, keepdims=True)
    neutral = np.flatnonzero(~sided)
    tastes = [(np.eye(len(sided))[k] - shares) * shares[..., [k]] for k in neutral]
    bends = [taste * shares[..., [k]] for k, taste in zip(neutral, tastes, strict=True)]
    shapes = np.stack(loyalties + tastes + bends + [taste * division for taste in tastes], axis=2)
    lead = _lead(shares, loyalties, sided)
    fit = Regression(records, Terms(shares, np.ones_like(shares), shapes, lead, worth, False))
    habits = len(loyalties) + np.arange(len(tastes))

    squares = fit.run(discount=1.0, levelling=1.0)
    loyalty = fit.moments[:, 0] / (fit.normal[:, 0, 0] + RIDGE)
    if len(shares) > 1 or _straying_together(fit.values, sided, loyalty) < CAMPS_ABOVE:
        return Residuals(fit.values, squares, fit.by_block(np.append(0, habits)), True)
    # Votes on which the same camps divide are correlated without all being repeats.
    squares = fit.run(discount=0.5, levelling=1.0, skipped=len(loyalties))
    return Residuals(fit.values, squares, fit.by_block(habits))


def activity_residuals(records: Records) -> Residuals:
    """Residuals of links and absences, in the blocks where the agent has a link.

    A link counts for less in a block where its agent has many, and for more if it is rare.
    """
    worth = np.maximum(records.links_per_block(), 1) ** -0.5
    totals = records.totals(worth)
    sizes = np.array([(records.group == group).sum(axis=0) for group in range(len(totals))])
    means = totals / np.maximum(sizes, 1)[:, records.block, None]
    tastes = [means**power * only for power in (0.5, 1) for only in np.eye(records.n_types)]
    weights, no_lead = (means + RARITY_FLOOR) ** -0.25, np.zeros((*means.shape[:2], 1))
    fit = Regression(records, Terms(means, weights, np.stack(tastes, 2), no_lead, worth, True))
    squares = fit.run(discount=1.0, levelling=0.5)
    return Residuals(fit.values, squares, fit.by_block(np.arange(records.n_types)))


def _tempered(shares: Floats, power: float) -> Floats:
    """How the sides' shares change for an agent who follows the majority more, or less, firmly."""
    raised = (shares / np.maximum(shares.max(axis=2, keepdims=True), 1e-300)) ** power
    scale = shares.sum(axis=2, keepdims=True) / np.maximum(raised.sum(axis=2, keepdims=True), 1)
    return np.asarray(raised * scale - shares)


def _lead(shares: Floats, loyalties: list[Floats], sided: NDArray[np.bool_]) -> Floats:
    ranked = np.argsort(np.where(sided, -shares, 1), axis=2, kind="stable")[:, :, None, :2]
    ends = np.take_along_axis(np.stack([shares, *loyalties], axis=2), ranked, axis=3)
    return np.asarray(ends[..., 0] - ends[..., -1])


def _straying_together(values: Floats, sided: NDArray[np.bool_], loyalty: Floats) -> float:
    """The variance of the sides' residuals, summed by loyalty, over what independence gives."""
    contrasts = np.diag(sided) - np.outer(sided, sided) / max(sided.sum(), 1)
    squares = np.einsum("ikl,kl->i", values.swapaxes(1, 2) @ values, contrasts)
    centred = loyalty - loyalty @ squares / (squares.sum() + 1e-300)
    together = np.tensordot(centred, values, 1) @ contrasts
    return float(np.square(together).sum() / (centred**2 @ squares + 1e-300))
