"""Time-stamped trades, and the orders that they make once split ones are joined."""

from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import sparse

from bilink.data.labels import Array, pair_codes
from bilink.projection.tiles import Positions

LULL = 10
"""In windows: the quiet that ends an episode, and the farthest that the placebo moves an order."""


class Tape(NamedTuple):
    """Trades, or the starts of orders, sorted by lane and time, as arrays that a kernel can take.

    A lane is one side of one security: twice the security's code, plus 1 for a sale. A stratum is
    one period of a lane. `lane_at` says where each lane begins.
    """

    agent: Positions
    lane: Positions
    period: Positions
    stratum: Positions
    time: Positions
    lane_at: Positions


class Market(NamedTuple):
    """The trades, and each agent's runs of them in a lane, which are its orders.

    The fields that end in `_at` say where each agent's entries begin.
    """

    window: int
    trades: Tape
    orders: Tape
    sizes: Positions
    """Each stratum's number of orders, and in a second row of trades."""

    own: Positions
    """The orders again, sorted by agent and time."""
    own_at: Positions

    strata: Positions
    """Each agent's strata, and how many `counts` of orders it has in them."""
    counts: Positions
    strata_at: Positions

    pieces: Positions
    """The trades again, by agent. An order's are `pieces[first_piece:][:n_pieces]`."""
    pieces_at: Positions
    first_piece: Positions
    n_pieces: Positions


def _sorted_by(order: Array, codes: Positions) -> Positions:
    """`order` sorted again by codes. Narrow integers get NumPy's radix sort."""
    keys = codes[order].astype(np.min_scalar_type(codes.max()))
    return np.asarray(order[np.argsort(keys, kind="stable")])


def _tape(columns: list[Positions], rows: Positions) -> Tape:
    agent, lane, period, stratum, time = (column[rows].astype(np.int64) for column in columns)
    lane_at = lane.searchsorted(np.arange((lane[-1] | 1) + 2))
    return Tape(agent, lane, period, stratum, time, lane_at)


def join_trades(agent: Array, lane: Array, period: Array, time: Array, window: int) -> Market:
    """Make one order of an agent's trades in a lane that are less than `window` apart."""
    stratum = pd.factorize(pair_codes(lane, period, period.max() + 1))[0]
    trades = _tape([agent, lane, period, stratum, time], _sorted_by(np.argsort(time), lane))
    pieces = _sorted_by(np.arange(len(time)), trades.agent)
    begins = np.diff(trades.time[pieces]) >= window
    begins |= (np.diff(trades.agent[pieces]) != 0) | (np.diff(trades.lane[pieces]) != 0)
    first = np.flatnonzero(np.append(True, begins))
    on_tape = np.argsort(pieces[first])
    orders = _tape(list(trades[:-1]), pieces[first[on_tape]])
    sizes = [np.bincount(tape.stratum, minlength=stratum.max() + 1) for tape in (orders, trades)]
    counts = sparse.csr_array((np.ones(len(first), np.int64), (orders.agent, orders.stratum)))
    return Market(
        window=window,
        trades=trades,
        orders=orders,
        sizes=np.array(sizes),
        own=_sorted_by(np.argsort(orders.time, kind="stable"), orders.agent),
        own_at=np.append(0, np.bincount(orders.agent).cumsum()),
        strata=counts.indices.astype(np.int64),
        counts=counts.data,
        strata_at=counts.indptr.astype(np.int64),
        pieces=pieces,
        pieces_at=np.append(0, np.bincount(agent).cumsum()),
        first_piece=first[on_tape],
        n_pieces=np.diff(first, append=len(time))[on_tape],
    )


def jittered(market: Market, rng: np.random.Generator) -> Market:
    """Move each order, whole, by up to `LULL` windows. All that lasts longer is kept."""
    trades, reach = market.trades, LULL * market.window
    n_pieces = market.n_pieces[np.argsort(market.first_piece)]
    time = trades.time.copy()
    time[market.pieces] += rng.integers(-reach, reach + 1, len(n_pieces)).repeat(n_pieces)
    return join_trades(trades.agent, trades.lane, trades.period, time, market.window)
