"""The two things asked of a leader and a follower: many orders just after, and few just before."""

import math
from heapq import heappop, heappush

import numpy as np

from bilink._compile import kernel
from bilink.projection.bounds import tail_above
from bilink.projection.tiles import LOG10_E, Floats, Positions
from bilink.studies.trading.hypergeometric_sum import log_tail
from bilink.studies.trading.orders import LULL, Market, Tape

MIN_ORDERS = 5  # fewer cannot show a direction at any usual alpha: 2 ** -4 is above 0.05
_FEW_EXPECTED = 5  # below this the bound on a tail is loose, and the exact tail is cheap

COLUMNS = ("leader", "follower", "observed", "shared", "ahead", "behind")
MEASURES = ("expected", "log10_p", "lag")


@kernel
def followers(
    market: Market,
    leaders: Positions,
    opposite: int,
    bounds: Positions,
    log_cutoff: float,
    log_alpha: float,
    log_factorial: Floats,
) -> tuple[list[tuple[int, int, int, int, int, int, float, float, float]], int]:
    """The pairs that may pass both tests, as `COLUMNS` and `MEASURES`, and the contenders' number.

    The follower's exposed orders are compared with the other agents' orders, and with their
    trades, and must stand out among both. Trades alone would count a split order many times.
    Orders alone would understate a rush hour, in which a busy agent's trades run together.

    Contenders are the pairs that might have passed if the follower's orders just before the
    leader's had come just after. Their number says nothing of direction, so the test of direction
    need only be corrected for it.
    """
    rows, n_contenders = [(0, 0, 0, 0, 0, 0, 0.0, 0.0, 0.0)][:0], 0
    own_at, least = market.own_at, -log_alpha / math.log(2) - 1e-9
    after, near = np.zeros(len(own_at), np.int64), np.zeros(len(own_at), np.int64)
    exposed, crowd = np.zeros(market.sizes.shape, np.int64), market.sizes.copy()
    room = np.zeros(len(own_at), np.int64)
    for leader in leaders:
        own, changed = market.own[own_at[leader] : own_at[leader + 1]], [0][:0]
        pieces = market.pieces[market.pieces_at[leader] : market.pieces_at[leader + 1]]
        met = _count_near(market.orders.agent, own, bounds, after, near, room)
        for row in range(2):
            tape, entries = (market.trades, pieces) if row else (market.orders, own)
            _count_exposed(tape, leader, own, bounds, 2 * row, exposed[row], changed)
            for entry in entries:
                crowd[row, tape.stratum[entry]] -= 1
                changed.append(tape.stratum[entry])
        for agent in met:
            n_orders = own_at[agent + 1] - own_at[agent]
            if near[agent] < least or n_orders < MIN_ORDERS or agent == leader:
                continue
            span = slice(market.strata_at[agent], market.strata_at[agent + 1])
            law = market.strata[span], market.counts[span], exposed, crowd
            settled, expected = _bounded(near[agent], *law, log_cutoff)
            if not settled and expected < _FEW_EXPECTED:
                settled = _exact(near[agent], *law, log_factorial) > log_cutoff
            n_contenders += not settled
            if settled or _bounded(after[agent], *law, log_cutoff)[0]:
                continue
            ahead, behind, lag = episodes(market, leader, agent, opposite)
            if tail_above((ahead - behind) / 2, (ahead + behind) / 4, 0.5, log_alpha):
                continue
            log10_p = LOG10_E * _exact(after[agent], *law, log_factorial)
            shared = 0
            for at in range(span.start, span.stop):
                shared += market.counts[at] * (exposed[1, market.strata[at]] > 0)
            rows.append(
                (leader, agent, after[agent], shared, ahead, behind, expected, log10_p, lag)
            )
        for agent in met:
            after[agent] = near[agent] = 0
        for stratum in changed:
            for row in range(2):
                exposed[row, stratum], crowd[row, stratum] = 0, market.sizes[row, stratum]
    return rows, n_contenders


@kernel
def surroundings(market: Market, opposite: int) -> Positions:
    """For each order, where on the tapes its neighbours in the same or the opposite lane are.

    A row holds the bounds of the exposed orders, those of the exposed trades, and those of the
    orders in the window before. An order is exposed from just after the first piece to a window
    after the last. The agent's next order starts no sooner, so nothing is exposed twice.
    """
    orders, trades, window = market.orders, market.trades, market.window
    bounds = np.zeros((len(orders.time), 6), np.int64)
    for order in range(len(bounds)):
        start, lane = orders.time[order], orders.lane[order] ^ opposite
        last = trades.time[market.pieces[market.first_piece[order] + market.n_pieces[order] - 1]]
        moments = start, last + window, start, last + window, start - window - 1, start - 1
        same_lane = order > 0 and orders.lane[order - 1] == orders.lane[order]
        for column in range(6):
            tape = trades if column // 2 == 1 else orders
            times, first, end = tape.time, tape.lane_at[lane], tape.lane_at[lane + 1]
            # Each bound is close to the last order's, and nearly always beyond it.
            at = bounds[order - 1, column] if same_lane else first
            while at > first and times[at - 1] > moments[column]:
                at -= 1
            while at < end and times[at] <= moments[column]:
                at += 1
            bounds[order, column] = at
    return bounds


@kernel
def _count_near(
    agents: Positions,
    own: Positions,
    bounds: Positions,
    after: Positions,
    near: Positions,
    met: Positions,
) -> Positions:
    """Count each agent's orders just `after` the leader's, and `near` them; give those `met`."""
    n_met = 0
    for order in own:
        for column in 0, 4:
            for at in range(bounds[order, column], bounds[order, column + 1]):
                agent = met[n_met] = agents[at]  # kept only if new: a branch would be mispredicted
                n_met += near[agent] == 0
                near[agent] += 1
                after[agent] += column == 0
    return met[:n_met]


@kernel
def _count_exposed(
    tape: Tape,
    leader: int,
    own: Positions,
    bounds: Positions,
    column: int,
    exposed: Positions,
    changed: list[int],
) -> None:
    """Count others' entries within the bounds by stratum, and note which strata `changed`."""
    agents, strata = tape.agent, tape.stratum
    for order in own:
        start, stop = bounds[order, column], bounds[order, column + 1]
        while start < stop:
            stratum, count = strata[start], 0
            while start < stop and strata[start] == stratum:
                count += agents[start] != leader
                start += 1
            exposed[stratum] += count
            changed.append(stratum)


@kernel
def _bounded(
    count: int,
    strata: Positions,
    drawn: Positions,
    exposed: Positions,
    crowd: Positions,
    log_cutoff: float,
) -> tuple[bool, float]:
    """Whether a count's log p is certainly above the cutoff, and if not the expected count."""
    expected = 0.0
    for row in (1, 0):
        mean = variance = third = 0.0
        for at in range(len(strata)):
            if exposed[row, strata[at]]:
                total, n = crowd[row, strata[at]], drawn[at]
                share = exposed[row, strata[at]] / total
                spread = n * share * (1 - share) * (total - n) / max(total - 1, 1)
                mean += n * share
                variance += spread
                third += spread * (1 - 2 * share) * (total - 2 * n) / max(total - 2, 1)
        if tail_above(count - mean, variance, (1 - third / variance) / 2, log_cutoff):
            return True, mean
        expected = max(expected, mean)
    return False, expected


@kernel
def _exact(
    count: int,
    strata: Positions,
    drawn: Positions,
    exposed: Positions,
    crowd: Positions,
    log_factorial: Floats,
) -> float:
    """The larger log p of the two comparisons."""
    log_p = -math.inf
    for row in range(2):
        laws, n = np.zeros((3, len(strata)), np.int64), 0
        for at in range(len(strata)):
            laws[0, n], laws[1, n] = crowd[row, strata[at]], exposed[row, strata[at]]
            laws[2, n] = drawn[at]
            n += laws[1, n] > 0
        log_p = max(log_p, log_tail(count, laws[0][:n], laws[1][:n], laws[2][:n], log_factorial))
    return log_p


@kernel
def episodes(market: Market, leader: int, follower: int, opposite: int) -> tuple[int, int, float]:
    """The episodes in which the leader mostly starts first, and mostly second; the median lag.

    Two orders meet if they start within a window of each other. An episode's meetings, in any
    security, end with a lull or with the period: they may all have one cause, and so count once.
    """
    orders, window = market.orders, market.window
    theirs = market.own[market.own_at[follower] : market.own_at[follower + 1]]
    meetings, lags, at = [(0, 0, 0)][:0], [0][:0], 0
    for order in market.own[market.own_at[leader] : market.own_at[leader + 1]]:
        while at < len(theirs) and orders.time[theirs[at]] < orders.time[order] - window:
            at += 1
        for other in theirs[at:]:
            lag = orders.time[other] - orders.time[order]
            if lag > window:
                break
            first, second = (order, other) if lag > 0 else (other, order)
            in_lane = orders.lane[other] == orders.lane[order] ^ opposite
            if in_lane and not _trades_at(market, first, orders.time[second]):
                heappush(meetings, (orders.time[first], orders.period[first], lag))
    ahead = behind = balance = 0
    while meetings:  # heaps, since numba takes many seconds to compile a sort
        time, period, lag = heappop(meetings)
        balance += 1 if lag > 0 else -1
        if lag > 0:
            heappush(lags, lag)
        if not meetings or meetings[0][0] - time > LULL * window or meetings[0][1] != period:
            ahead, behind, balance = ahead + (balance > 0), behind + (balance < 0), 0
    ranked = [heappop(lags) for _ in range(len(lags))]
    middle = len(ranked) // 2
    return ahead, behind, (ranked[middle] + ranked[-1 - middle]) / 2 if ranked else math.nan


@kernel
def _trades_at(market: Market, order: int, time: int) -> bool:
    """Whether one of an order's trades has this very stamp, as that of its counterparty has."""
    for piece in market.pieces[market.first_piece[order] :][: market.n_pieces[order]]:
        if market.trades.time[piece] >= time:
            return bool(market.trades.time[piece] == time)
    return False
