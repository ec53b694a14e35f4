"""Changes in the switchers' series, with errors that those of the stayers calibrate.

A series is a member's agreement at each vote, less that of their matches. The first member of a
case is the switcher, and the others are stayers who are treated in just the same way.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import stdtr, stdtrit

from bilink.data.labels import Array
from bilink.projection.tiles import Floats

BORROWED_BLOCKS = 4  # what the stayers' noise counts for, where the switcher shows less
LEAST_SCALE = 0.1  # a few stayers who happen to move as one must not make any change certain
_TINY = 1e-12


class Sums(NamedTuple):
    """A switch's sums, by measure and contrast. The switcher's estimate is `change / weight`.

    `noise` is the switcher's, and `shares` says how all members' is spread. Their last axis is for
    the `units`: each block, and each vote too, so that a span of one block still shows its noise.
    """

    change: Floats
    weight: Floats
    noise: Floats
    shares: Floats
    units: Array
    typical_variance: Floats
    stayers_variance: Floats
    stayers_squares: Floats
    stayers: Array


def regress(series: Floats, window: Array, n_windows: int, units: Array, stayers: Array) -> Sums:
    """Compare each window with the first and, as a last contrast, fit the trend before the switch.

    `series` is by measure, member and vote. `units` has a row of the votes' blocks, and one that
    numbers the votes themselves.
    """
    is_before, in_window = window < n_windows // 2, window == np.arange(n_windows)[:, None]
    elapsed = np.arange(len(window)) / is_before.sum()
    seen, values = np.isfinite(series), np.nan_to_num(series)
    inside = np.vstack([in_window | in_window[0], is_before])
    weights = _centred(np.vstack([in_window, elapsed]), seen[:, :, None] & inside)
    change, weight = np.einsum("mict,mit->mic", weights, values), np.square(weights).sum(axis=-1)

    residuals = sum(_detrended(values, seen & side, elapsed) for side in (is_before, ~is_before))
    # What is asked of the time before the switch must not rest on the time after it.
    scope = is_before | (inside & ~is_before).any(axis=1, keepdims=True)
    scale = np.sqrt(weight / np.maximum(seen @ scope.T.astype(float), 1))
    by_vote = residuals[:, :, None] * scope * scale[..., None]  # type: ignore[index]
    blocks, block = np.unique(units[0], return_inverse=True)
    noise = np.concatenate([by_vote @ np.eye(len(blocks))[block], by_vote], axis=-1)
    squares = np.square(noise)
    variance = squares[:, 1:].sum(axis=(1, 3))
    return Sums(
        change=change[:, 0],
        weight=weight[:, 0],
        noise=noise[:, 0].copy(),
        shares=squares.sum(axis=1) * (weight[:, 0] / (squares.sum(axis=(1, 3)) + _TINY))[..., None],
        units=np.r_[blocks, units[1]],
        typical_variance=variance * weight[:, 0] / (weight[:, 1:].sum(axis=1) + _TINY),
        stayers_variance=variance,
        stayers_squares=np.square(change[:, 1:]).sum(axis=1),
        stayers=stayers,
    )


def _centred(values: Floats, used: Array) -> Floats:
    count = np.maximum(used.sum(axis=-1, keepdims=True), 1)
    return np.asarray(used * (values - (used * values).sum(axis=-1, keepdims=True) / count))


def _detrended(values: Floats, used: Array, elapsed: Floats) -> Floats:
    x, y = _centred(elapsed, used), _centred(values, used)
    return np.asarray(y - x * ((x * y).sum(axis=-1) / ((x * x).sum(axis=-1) + _TINY))[..., None])


def pool(sums: Sequence[Sums], confidence: float) -> pd.DataFrame:
    """These switches' common estimate with its interval, in a row for each measure and contrast."""

    def total(name: str) -> Floats:
        return np.asarray(np.sum([getattr(one, name) for one in sums], axis=0))

    weight = total("weight")
    units = np.unique(np.concatenate([one.units for one in sums]))
    noise, shares = np.zeros((2, *weight.shape, len(units)))
    for one in sums:
        at = units.searchsorted(one.units)
        noise[..., at] += one.noise
        shares[..., at] += one.shares
    # Switchers who vote in one block share its noise, as those who leave together do.
    separate = sum(np.square(one.noise).sum(axis=-1) for one in sums)
    variance = np.maximum(np.square(noise).sum(axis=-1), separate)
    n_blocks = np.square(shares.sum(axis=-1)) / (np.square(shares).sum(axis=-1) + _TINY)
    borrowed = BORROWED_BLOCKS / (n_blocks + BORROWED_BLOCKS)
    variance += borrowed * np.maximum(total("typical_variance") - separate, 0)
    # Members also wander for longer than a block. The stayers' own estimates show by how much.
    scale = total("stayers_squares") / (total("stayers_variance") + _TINY)
    variance *= np.maximum(scale, LEAST_SCALE)

    n_stayers = len({agent for one in sums for agent in one.stayers})
    freedom = 1 / (1 / (n_stayers - 1) + 1 / (n_blocks + BORROWED_BLOCKS))
    weight = np.where(weight > 1e-9, weight, np.nan)
    estimate, error = total("change") / weight, np.sqrt(variance) / weight
    reach = stdtrit(freedom, (1 + confidence) / 2) * error
    columns = {
        "estimate": estimate,
        "lower": estimate - reach,
        "upper": estimate + reach,
        "p_value": 2 * stdtr(freedom, -np.abs(estimate) / np.maximum(error, 1e-9)),
        "n_switches": np.sum([one.weight > 1e-9 for one in sums], axis=0),
    }
    return pd.DataFrame({name: values.ravel() for name, values in columns.items()})
