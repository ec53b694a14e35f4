"""Simulated trades and votes with a known truth, for the studies' tests and benchmarks."""

from itertools import product

import numpy as np
import pandas as pd

from bilink import Bipartite, read

DAY, OPEN, LENGTH = 86_400, 34_200, 23_400  # seconds
TRAPS = ("rush hours", "split orders", "simultaneous", "sessions", "schedules", "counterparties")


def rush_hours(rng, n_agents, n_days, n_trades):
    """Agents of very unlike activity, who crowd at the open, the close and each day's news."""
    activity = rng.lognormal(0, 1, n_agents)
    agent = rng.choice(n_agents, n_trades, p=activity / activity.sum())
    day = rng.integers(n_days, size=n_trades)
    news = rng.uniform(0, LENGTH, (n_days, 3))[day, rng.integers(3, size=n_trades)]
    soon, any_time = rng.exponential(300, n_trades), rng.uniform(0, LENGTH, n_trades)
    clock = np.choose(rng.integers(4, size=n_trades), [soon, LENGTH - soon, news + soon, any_time])
    return agent, day * DAY + OPEN + clock


def in_pieces(rng, agent, time, mean_pieces, mean_gap):
    """Each trade as the first of several; both means are by agent."""
    n_pieces = rng.geometric(1 / mean_pieces[agent])
    gaps = np.cumsum(rng.exponential(np.repeat(mean_gap[agent], n_pieces)))
    since = gaps - np.repeat(gaps[np.cumsum(n_pieces) - n_pieces], n_pieces)
    return np.repeat(agent, n_pieces), np.repeat(time, n_pieces) + since


def trades(trap="rush hours", *, n_agents=60, n_days=40, n_trades=12_000, copied=0.0, seed=0):
    """Trades in which nobody leads, or agent 1 copies a share of 200 trades of agent 0.

    Every trap is laid on top of the rush hours.
    """
    rng = np.random.default_rng(seed)
    parts = [rush_hours(rng, n_agents, n_days, n_trades)]
    some = np.arange(n_agents // 3)

    def moments(count):
        return rng.integers(n_days, size=count) * DAY + OPEN + rng.uniform(0, LENGTH, count)

    if trap in ("simultaneous", "split orders"):  # pairs react to private signals, equally fast
        signals = np.repeat(moments(len(some) * 30).reshape(-1, 1, 60), 2, axis=1)
        spread = rng.choice([0, 2, 30], (len(signals), 1, 1))
        time = signals + spread * rng.random(signals.shape)
        parts.append((np.repeat(np.arange(time.size // 60), 60), time.ravel()))
    if trap == "split orders":
        habits = rng.choice([1, 3, 10], n_agents), rng.choice([2, 20, 80], n_agents)
        parts = [in_pieces(rng, *part, *habits) for part in parts]
    if trap in ("sessions", "schedules"):  # an hour of trading, at random or every 90 seconds
        shape = len(some), n_days, 40
        gaps = rng.exponential(90, shape) if trap == "sessions" else np.full(shape, 90)
        begin = np.arange(n_days) * DAY + OPEN + rng.uniform(0, LENGTH / 2, shape[:2])
        parts.append((np.repeat(some, n_days * 40), (begin[..., None] + gaps.cumsum(2)).ravel()))
    if trap == "counterparties":  # agent 1 takes a later piece of each of agent 0's orders
        fills = moments(200)[:, None] + rng.uniform(1, 20, (200, 4)).cumsum(axis=1)
        parts += [(np.zeros(800, int), fills.ravel()), (np.ones(200, int), fills[:, 2])]
    if copied:
        led = moments(200)
        copies = (led + rng.uniform(2, 45, 200))[rng.random(200) < copied]
        parts += [(np.zeros(200, int), led), (np.ones(len(copies), int), copies)]
    agent, time = map(np.concatenate, zip(*parts, strict=True))
    stamps = np.datetime64("2024-01-01") + time.astype("timedelta64[s]")
    return pd.DataFrame({"agent": agent, "time": stamps})


def ballots(sides, **options):
    """Typed data from 1 for yes, -1 for no and 0 for absence."""
    labels = map(range, sides.shape)
    return Bipartite(sides % 3, *labels, "typed", ["yes", "no"], simulated=True, **options)


def chamber(partisan, *, n_members=100, n_sittings=40, loyalty=0.9, minority=0.4, seed=0):
    """Votes, a sitting a day, and their true index. A question is put up to 20 times.

    A share `partisan` of the questions divides the two camps, and the others divide at random.
    With a list of shares, each is a year's.
    """
    rng = np.random.default_rng(seed)
    camp = np.where(np.arange(n_members) < minority * n_members, 1, -1)
    columns, days = [], []
    for (year, share), day in product(enumerate(np.atleast_1d(partisan)), range(n_sittings)):
        here = rng.random(n_members) < 0.85
        for _ in range(rng.integers(1, 4)):
            line = camp if rng.random() < share else rng.permutation(camp)
            view = line * np.where(rng.random(n_members) < loyalty, 1, -1)
            for _ in range(min(int(2 * rng.pareto(1.3)) + 1, 20)):
                columns.append(view * rng.choice([1, -1]) * (here & (rng.random(n_members) < 0.9)))
                days.append(np.datetime64(f"{2000 + year}-01-01") + day)
    truth = np.multiply(partisan, (2 * loyalty - 1) ** 2 * 4 * minority * (1 - minority))
    return ballots(np.array(columns).T, times=days), truth


def false_moves(data, spells, n_moves, span, rng, *, among=None, together=False):
    """Spells in which members who in truth stayed move to another group, all at once or singly.

    Their ballots are as they were, so nothing foretells the move. `among` limits who is moved.
    """
    spells = spells[["agent", "group", "first", "last"]].reset_index(drop=True)
    first, last = (data.events.get_indexer(spells[end]) for end in ("first", "last"))
    free = spells["agent"].isin(data.agents if among is None else among).to_numpy(copy=True)
    moves = []
    for _ in range(100 * n_moves):
        if not (together and moves):
            event = rng.integers(span, len(data.events) - span)
            lasting = (first <= event - span) & (last >= event + span)
            sizes = spells["group"][lasting].value_counts()
            if (sizes > 3).sum() < 2:
                continue
            old, new = rng.choice(sizes.index[sizes > 3], 2, replace=False)
        rows = np.flatnonzero(free & lasting & (spells["group"] == old))
        if len(rows) and len(moves) < n_moves:
            row = rng.choice(rows)
            moves.append((spells["agent"][row], new, data.events[event], spells["last"][row]))
            spells.loc[row, "last"], free[row], last[row] = data.events[event - 1], False, -1
        if len(moves) == n_moves:
            break
    return pd.concat([spells, pd.DataFrame(moves, columns=spells.columns)], ignore_index=True)


def brazil(folder):
    """Brazil's Senate, with each senator's `party` of the day, to plant false moves in."""
    return read(
        folder / "brazil/senate_votes.csv.xz",
        agent="senator_id",
        event=["vote_date", "bill_id"],
        type="senator_vote",
        time="vote_date",
        party="senator_party",
        name="senator_name",
        blank_ids="drop",
        duplicates="number",
        codes={"yes": 1, "no": 0},
    )


def with_drift(data, spells, n_moves, span, drift, rng):
    """Let the last `n_moves` spells' members drift to their new group over the `span` before.

    The chance of casting a random new colleague's ballot grows evenly from 0 to `drift`.
    """
    first, last = (data.events.get_indexer(spells[end]) for end in ("first", "last"))
    agent, cells = data.agents.get_indexer(spells["agent"]), data.matrix.toarray()
    for move in range(len(spells) - n_moves, len(spells)):
        events = np.arange(first[move] - span, first[move])
        group = (spells["group"] == spells["group"].iloc[move]).to_numpy()
        theirs = cells[np.ix_(agent[group & (first <= events[0]) & (last > events[-1])], events)]
        copied = theirs[(rng.random(theirs.shape) * (theirs > 0)).argmax(axis=0), np.arange(span)]
        own = cells[agent[move], events]
        copies = (rng.random(span) < np.linspace(0, drift, span)) & (own > 0) & (copied > 0)
        cells[agent[move], events] = np.where(copies, copied, own)
    return data.with_matrix(cells)
