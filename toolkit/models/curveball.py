"""Uniform draws of the binary matrices with given degrees, by curveball trades.

In a trade, two nodes of one layer pool the partners that only one of them has, and deal them out
again. Who trades never depends on the wiring, so the chain is symmetric and its limit is uniform.
"""

import math
from collections.abc import Iterable, Iterator

import numpy as np
from scipy.sparse import csr_array

from bilink._compile import kernel
from bilink.models.grid import Floats, Grid, Integers
from bilink.models.laws import Links

HALF_LIVES_APART = 6
_PILOT_HALF_LIVES = 2
_PILOT_LINKS = 20_000  # small matrices repeat the pilot until it has followed so many links
_MOST_PILOTS = 200
_MOST_TRADES_PER_PAIR = 20  # ends a pilot that waits on rough chances, as a tiny matrix has
_NOISE = 3.0  # standard deviations
_TRADE_OVERHEAD = 30  # the fixed cost of a trade, in links

Lists = tuple[Integers, Integers, int, Integers, Integers]


class Curveball:
    """A chain that starts at the data, and knows how long it takes to forget them.

    Row r of the trading layer has the partners `partners[starts[r] : starts[r + 1]]`, in any order.
    """

    def __init__(self, matrix: csr_array, grid: Grid, law: Links) -> None:
        self.shape: tuple[int, int] = matrix.shape
        agents, events = (part.ravel() for part in grid.split(grid.totals(law.variance())))
        layers = (matrix, agents[grid.agent_class]), (matrix.T.tocsr(), events[grid.event_class])
        self.transposed = _cost(*layers[1]) < _cost(*layers[0])
        rows, freedom = layers[self.transposed]
        self.starts, self.partners = rows.indptr.astype(np.int32), rows.indices.astype(np.int32)
        self.n_partners = rows.shape[1]
        # One side of a trade is any row that can change, and the other is picked in proportion to
        # how much it can. Hubs then forget as fast as the rest.
        tickets = np.repeat(np.arange(len(freedom), dtype=np.int32), np.ceil(freedom).astype(int))
        self.traders = np.unique(tickets), tickets
        self.trade_nanoseconds = _cost(rows, freedom) / max(len(self.traders[0]), 1)

        if self.transposed:
            half_life = self._half_life(grid.event_class, grid.agent_class, law.link.T)
        else:
            half_life = self._half_life(grid.agent_class, grid.event_class, law.link)
        self.spacing = math.ceil(HALF_LIVES_APART * half_life)
        # The data may lie sqrt(links) standard deviations from a typical draw.
        self.burn_in = self.spacing + math.ceil(math.log2(1 + matrix.nnz) / 2 * half_life)

    def draws(self, rngs: Iterable[np.random.Generator]) -> Iterator[csr_array]:
        """One chain from the data, with a matrix for each generator."""
        chain, ones = None, np.ones(len(self.partners), np.int8)
        for rng in rngs:
            chain = chain or self.started(rng)
            trade(*chain, self.spacing, rng)
            lists = transpose(*chain[:3])
            starts, events = lists if self.transposed else transpose(*lists, self.shape[0])
            yield csr_array((ones, events, starts), shape=self.shape)

    def fill(self, out: Integers, rng: np.random.Generator) -> None:
        """Put one chain's draws into a zeroed array of [draw, agent, event]."""
        _fill(*self.started(rng), self.spacing, rng, out.swapaxes(1, 1 + self.transposed))

    def started(self, rng: np.random.Generator) -> Lists:
        """The first arguments of `trade` for a new chain, whose first draw is `spacing` away."""
        lists = self.starts, self.partners.copy(), self.n_partners, *self.traders
        trade(*lists, self.burn_in - self.spacing, rng)
        return lists

    def _half_life(self, row_class: Integers, partner_class: Integers, link: Floats) -> float:
        """The trades in which a pilot's slowest degree, on either layer, halves its memory.

        Memory is the number of the data's links still in place, beyond what chance would leave.
        """
        if not len(self.traders[0]):
            return 0.0
        rows = np.repeat(row_class, np.diff(self.starts))
        columns = partner_class[self.partners]
        n_pilots = min(_MOST_PILOTS, -(-_PILOT_LINKS // len(rows)))

        def by_degree(of_links: Floats) -> Floats:
            return np.append(np.bincount(rows, of_links), np.bincount(columns, of_links))

        to_leave = n_pilots * by_degree(1 - link[rows, columns])
        enough = (1 - 0.5**_PILOT_HALF_LIVES) * to_leave - _NOISE * np.sqrt(to_leave / 4)
        pilots, rng, done = np.tile(self.partners, (n_pilots, 1)), np.random.default_rng(0), 0
        n_rows = len(self.traders[0])
        while done < _MOST_TRADES_PER_PAIR * n_rows**2:
            trades = max(n_rows - done, done // 4, 1)
            left = _advance(
                self.starts, self.partners, pilots, self.n_partners, *self.traders, trades, rng
            )
            done += trades
            if (by_degree(left) >= enough).all():
                break
        return done / _PILOT_HALF_LIVES


def _cost(rows: csr_array, freedom: Floats) -> float:
    """The work of one trade for each row that can change."""
    degrees = np.diff(rows.indptr)
    picked = (degrees * freedom).sum() / (freedom.sum() or 1)
    return float((degrees[freedom > 0] + picked + _TRADE_OVERHEAD).sum())


@kernel
def trade(
    starts: Integers,
    partners: Integers,
    n_partners: int,
    firsts: Integers,
    seconds: Integers,
    trades: int,
    rng: np.random.Generator,
) -> None:
    """Make so many trades in place, each between one of `firsts` and one of `seconds`."""
    held = np.zeros(n_partners, np.uint8)
    pool = np.empty(n_partners + 1, np.uint32)
    for _ in range(trades):
        a = firsts[int(rng.random() * len(firsts))]
        b = seconds[int(rng.random() * len(seconds))]
        if a == b:
            continue
        if starts[a + 1] - starts[a] > starts[b + 1] - starts[b]:
            a, b = b, a
        few = partners[starts[a] : starts[a + 1]].view(np.uint32)
        many = partners[starts[b] : starts[b + 1]].view(np.uint32)
        # Unsigned counters and no branches: this is the inner loop of all sampling.
        one, pooled, shared = np.uint64(1), np.uint64(0), np.uint64(0)
        for partner in few:
            held[partner] = 1
        for partner in many:
            both = np.uint64(held[partner])
            held[partner] = 0
            pool[pooled], many[shared] = partner, partner
            pooled, shared = pooled + (one - both), shared + both
        for partner in few:
            pool[pooled] = partner
            pooled += np.uint64(held[partner])
            held[partner] = 0
        for at in range(shared):
            few[at] = many[at]
        for at in range(shared, np.uint64(len(few))):
            pick = np.uint64(np.int64(rng.random() * np.int64(pooled)))
            pooled -= one
            few[at], pool[pick] = pool[pick], pool[pooled]
        for at in range(pooled):
            many[shared + at] = pool[at]


@kernel
def _fill(
    starts: Integers,
    partners: Integers,
    n_partners: int,
    firsts: Integers,
    seconds: Integers,
    spacing: int,
    rng: np.random.Generator,
    out: Integers,
) -> None:
    for draw in range(len(out)):
        trade(starts, partners, n_partners, firsts, seconds, spacing, rng)
        for row in range(len(starts) - 1):
            for link in range(starts[row], starts[row + 1]):
                out[draw, row, partners[link]] = 1


@kernel
def _advance(
    starts: Integers,
    origin: Integers,
    pilots: Integers,
    n_partners: int,
    firsts: Integers,
    seconds: Integers,
    trades: int,
    rng: np.random.Generator,
) -> Floats:
    """Trade on in each pilot, and count the pilots that each link of the origin has left."""
    left, holder = np.zeros(len(origin)), np.empty(n_partners, np.int32)
    for pilot in range(len(pilots)):
        trade(starts, pilots[pilot], n_partners, firsts, seconds, trades, rng)
        holder.fill(-1)
        for row in range(len(starts) - 1):
            for link in range(starts[row], starts[row + 1]):
                holder[pilots[pilot, link]] = row
            for link in range(starts[row], starts[row + 1]):
                left[link] += holder[origin[link]] != row
    return left


@kernel
def transpose(starts: Integers, partners: Integers, n_partners: int) -> tuple[Integers, Integers]:
    """The other layer's lists, each in rising order, without SciPy's cost per call."""
    ends = np.zeros(n_partners + 2, np.int32)
    for partner in partners:
        ends[partner + 2] += 1
    for at in range(1, len(ends)):
        ends[at] += ends[at - 1]
    rows = np.empty(len(partners), np.int32)
    for row in range(len(starts) - 1):
        for link in range(starts[row], starts[row + 1]):
            rows[ends[partners[link] + 1]] = row
            ends[partners[link] + 1] += 1
    return ends[:-1], rows
