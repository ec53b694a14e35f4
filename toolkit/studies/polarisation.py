"""How far a chamber's votes keep dividing it into the same two camps."""

import math
from contextlib import nullcontext
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.sparse.csgraph import connected_components
from scipy.special import stdtrit

from bilink._checks import check_memory, check_share, listing
from bilink._options import Refusal, Use
from bilink._tasks import one_blas_thread, run_tasks
from bilink.data.bipartite import Bipartite, check_data
from bilink.data.blocks import event_blocks, event_order
from bilink.data.labels import Array
from bilink.data.provenance import mark_simulated
from bilink.projection.signs import Opposing, read_signs
from bilink.projection.tiles import Floats
from bilink.studies.ballots import check_choices, sittings, wilson

FEWEST_BLOCKS = 3  # the index multiplies two blocks, and the interval leaves one out
_COLUMNS = ["index", "lower", "upper", "contested", "n_events", "n_blocks", "n_agents"]


def polarization(
    data: Bipartite,
    opposing: Opposing = None,
    by: Any = None,
    *,
    within: Any = None,
    confidence: float = 0.95,
    n_jobs: int = -1,
    progress: bool = True,
) -> pd.DataFrame:
    """Measure, for each period, how far the votes divide the members into the same two camps.

    The index is 1 if every divided vote sets the same two equal camps against each other, and 0
    if who sides with whom in one sitting says nothing about another. It is the root mean square,
    over pairs of members, of their agreement beyond chance. It needs no parties, and it does not
    depend on the number of votes, on unanimous ones, or on how motions are worded.

    Parameters
    ----------
    data : Bipartite
        Typed data, such as ballots.
    opposing : list of pairs of types, optional
        The types that make the two sides, such as [("yes", "no")]. Others count as absence. It
        may be left out if the data have only two types.
    by : str, int or array, optional
        The periods: a period of time such as "year", an attribute of the events, a number of
        consecutive events, or a label for each event. By default all events are one period.
    within : str, int or array, optional
        The blocks of events that may depend on each other, named like `by`. By default they are
        days or, without dates, runs of a twentieth of the average period.
    confidence : float, default 0.95
        The level of the intervals, which come from leaving out one block at a time.
    n_jobs : int, default -1
        The number of threads; -1 is one for each core.
    progress : bool, default True
        Whether long work shows a bar.

    Returns
    -------
    DataFrame
        A row for each period, in time order. `index`, `lower` and `upper` are NaN if fewer than
        three blocks hold a divided vote. `contested` says how evenly the average vote is split,
        from 0 (unanimous) to 1 (a tie). `n_events` counts all votes, `n_blocks` the blocks with
        a divided one, and `n_agents` the members who took a side.

    Examples
    --------
    >>> left, right = ["yes", "no"] * 10, ["no", "yes"] * 10
    >>> votes = Bipartite.from_matrix([left] * 50 + [right] * 50)
    >>> polarization(votes)["index"].round(2).tolist()
    [1.0]
    """
    check_data(data)
    check_share("confidence", confidence)
    sides = data.matrix.tocsc()
    sides.data = _sides(data, opposing)[sides.data - 1]
    sides.eliminate_zeros()
    try:
        periods = event_blocks(data, np.full(data.shape[1], "all") if by is None else by)
    except Refusal as refusal:
        parts = (Use("by", p[1]) if p[0] == "within" else p for p in refusal.args)
        raise Refusal(*parts) from None
    blocks = sittings(data, within, data.shape[1] / max(len(periods.labels), 1))
    order = event_order(data)
    members = [order[at] for at in pd.Series(order).groupby(periods.codes[order]).indices.values()]
    measure = partial(_period, sides, blocks, confidence)
    periods_done = run_tasks(measure, members, label="Periods", n_jobs=n_jobs, progress=progress)
    with one_blas_thread() if len(members) > 1 else nullcontext():
        rows = list(periods_done)
    labels = periods.labels.rename(by if isinstance(by, str) else "period")
    return mark_simulated(pd.DataFrame(rows, labels, _COLUMNS), data.simulated)


def _sides(data: Bipartite, opposing: Opposing) -> Array:
    """For each type 1 or -1, or 0 if it is opposed to none."""
    check_choices(data, "Polarisation")
    signs = read_signs(data, "any" if opposing is None else opposing, False)
    opposed = signs[-1].relation if -1 in signs else np.zeros_like(signs[1].relation)
    # Each type is there twice, once for either side. Opposed types join their unlike copies.
    part = connected_components(np.kron([[0, 1], [1, 0]], opposed))[1].reshape(2, -1)
    if (part[0] == part[1]).any():
        raise Refusal(
            f"The types {listing(data.types)} do not make two sides. Say which are opposed, as in ",
            Use("opposing", [data.types[:2]]),
            ".",
        )
    return np.asarray(np.sign(part[1] - part[0]) * opposed.any(axis=1), dtype=np.int8)


def _period(
    all_sides: sparse.csc_array, blocks: Array, confidence: float, events: Array
) -> tuple[float, ...]:
    cells = all_sides[:, events].tocsr()
    cells = cells[np.flatnonzero(np.diff(cells.indptr))]
    n, m = cells.shape
    check_memory(f"Comparing {n:,} agents", n * (50 * n + 30 * m), "Select the most active.")
    sides = cells.toarray().T
    voters = np.count_nonzero(sides, axis=1)
    mean = sides.sum(axis=1) / np.maximum(voters, 1)
    contested = (1 - mean**2) * (voters > 0)
    divided = contested > 0
    block = blocks[events[divided]]
    n_blocks, interval = len(np.unique(block)), (math.nan,) * 3
    if n_blocks >= FEWEST_BLOCKS:
        interval = _jackknife(_products(sides[divided], mean[divided], block), confidence)
    average = contested[voters > 0].mean() if n else math.nan
    return *interval, average, m, n_blocks, n


def _products(sides: Array, mean: Floats, block: Array) -> Floats:
    """For each block, the sums over pairs of its agreement, and weight, times all other blocks'.

    Squaring a pair's agreement would square its noise too, and few votes would then look
    polarised. A product of two different blocks has no such bias.
    """
    weight, present = 1 - mean**2, sides != 0
    residuals = (sides - mean[:, None]) * present
    # Residuals sum to zero, so even independent members' have a negative product on average.
    offset = weight / (present.sum(axis=1) - 1)

    def sums(events: Any) -> Floats:
        def gram(values: Array, scale: Floats) -> Floats:
            scaled = values[events] * np.sqrt(scale[events])[:, None]
            return np.asarray(scaled.T @ scaled)

        agreement = gram(residuals, weight) + gram(present, weight * offset)
        both = np.array([agreement, gram(present, weight)])
        both.reshape(2, -1)[:, :: len(agreement) + 1] = 0  # nobody pairs with themselves
        return both

    whole = sums(slice(None))
    parts = map(sums, pd.Series(block).groupby(block).indices.values())
    return np.array([np.einsum("kij,kij->k", part, whole - part) for part in parts])


def _jackknife(products: Floats, confidence: float) -> tuple[float, float, float]:
    """The index and its interval."""
    total = products.sum(axis=0)
    without = total - 2 * products
    if without[:, 1].min() <= 1e-9 * total[1]:  # no two members are together in enough blocks
        return math.nan, math.nan, math.nan
    square = total[0] / total[1]
    error = math.sqrt((len(products) - 1) * np.var(without[:, 0] / without[:, 1]))
    even_blocks = 1 / np.square(products[:, 1] / total[1]).sum()
    quantile = stdtrit(max(even_blocks - 1, 1), (1 + confidence) / 2)
    index = math.sqrt(min(max(square, 0), 1))
    # Like a share's, the index's error is underrated near its ends, which Wilson's interval allows
    # for. But that never reaches 0, and independent members must not look polarised.
    index_error = min(math.sqrt(index**2 + error) - index, 0.5)
    centre = np.clip(index, index_error, 1 - index_error)
    lower, upper = wilson(index, index_error**2 / max(centre * (1 - centre), 1e-12), quantile)
    # Where nothing lasts, the jackknife gives twice the variance of a sum over pairs of blocks.
    above_zero = square > quantile * error / math.sqrt(2)
    symmetric = index - quantile * error / (2 * index) if above_zero else 0
    return index, max(min(symmetric, lower), 0), upper
