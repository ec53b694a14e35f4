"""One pair under the magnifying glass."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from bilink._checks import check_memory, listing
from bilink.data import Bipartite
from bilink.data.labels import Series, locate
from bilink.projection.edges import describe_ties, tests_frame
from bilink.projection.family import Family, Tests
from bilink.projection.methods import describe_family
from bilink.projection.nulls import NULLS
from bilink.projection.poisson_binomial import bernstein_reach
from bilink.projection.signs import Opposing
from bilink.projection.tiles import Positions, Test, Tile

NO_LINK = "none"


@dataclass(frozen=True, eq=False, repr=False)
class PairDetail:
    """One pair's evidence, from `pair_detail` or `PairTests.detail`.

    Attributes
    ----------
    table : DataFrame
        The contingency table of the two agents' types.
    tests : DataFrame
        A row for each sign, with the columns of `Network.edges` that need no correction.
    distribution : DataFrame
        The null law of each count: sign, overlap, probability. It is empty unless tails are exact.
    blocks : DataFrame
        Under the peers nulls, what each shared block adds to the excess: sign, block, excess.
    events : DataFrame
        The events that both took part in: event, time if known, and for typed data source_type
        and target_type.
    description : str
    typed, simulated : bool

    Examples
    --------
    >>> data = Bipartite.from_matrix([[1, 1, 1, 0], [1, 1, 0, 0]])
    >>> pair_detail(data, 0, 1, "hypergeometric").table.values.tolist()
    [[2, 1], [0, 1]]
    """

    table: pd.DataFrame
    tests: pd.DataFrame
    distribution: pd.DataFrame
    blocks: pd.DataFrame
    events: pd.DataFrame
    description: str
    typed: bool
    simulated: bool

    def __repr__(self) -> str:
        return f"{self.table}\n\n{self.tests.to_string(index=False)}\n\n{self.description}"


def pair_detail(
    data: Bipartite,
    source: Hashable,
    target: Hashable,
    null: str | None = None,
    *,
    opposing: Opposing = None,
    signed: bool = False,
    **options: Any,
) -> PairDetail:
    """Explain one pair's tests.

    Parameters
    ----------
    data : Bipartite
    source, target : label
        The two agents.
    null, opposing, signed, **options
        As for `project`.

    Returns
    -------
    PairDetail

    Examples
    --------
    >>> data = Bipartite.from_matrix([[1, 1, 0, 0], [1, 1, 0, 0]])
    >>> pair_detail(data, 0, 1, "hypergeometric").distribution["probability"].round(3).tolist()
    [0.167, 0.667, 0.167]
    """
    family = Family.of(data, null, opposing, signed, options)
    return explain_pair(family, family.build(-1, True), source, target)


def explain_pair(family: Family, tests: Tests, source: Hashable, target: Hashable) -> PairDetail:
    data = family.data
    places = locate(data.agents, [source, target])
    if places.min() < 0 or places[0] == places[1]:
        raise ValueError(
            f"source and target must be two different agents; got {source!r} and {target!r}. "
            f"The agents are {listing(data.agents, 10)}."
        )
    codes = data.matrix[places].toarray().astype(np.int64)
    labels = [*(data.types or ["link"])]
    labels.append("no link" if NO_LINK in labels else NO_LINK)
    counts = np.zeros((len(labels),) * 2, dtype=np.int64)
    np.add.at(counts, tuple(codes - 1), 1)
    table = pd.DataFrame(counts, pd.Index(labels, name=source), pd.Index(labels, name=target))

    def repeated(times: int) -> Tile:
        first, second = np.sort(places)[:, None].repeat(times, axis=1)
        return Tile.listing(first, second, len(data.agents))

    results, laws = [], [pd.DataFrame({"sign": [1], "overlap": [0], "probability": [0.0]})[:0]]
    for sign, test in tests.items():
        observed = test.count(repeated(1))
        expected, log10_p = test.tails(repeated(1), observed, 0.0)
        results.append((np.array([sign]), observed, expected, log10_p))
        if test.has_distribution:
            mass = _masses(test, repeated, expected[0], family.signs[sign].lower)
            shown = [*mass.index[mass > 1e-12], observed[0]]
            overlap = np.arange(min(shown), max(shown) + 1)
            chances = mass.reindex(overlap, fill_value=0.0).to_numpy()
            laws.append(pd.DataFrame({"sign": sign, "overlap": overlap, "probability": chances}))
    columns = map(np.concatenate, zip(*results, strict=True))
    rows = dict(zip(("sign", "observed", "expected", "log10_p"), columns, strict=True))
    ends = np.full(len(results), places[0]), np.full(len(results), places[1])
    return PairDetail(
        table,
        describe_ties(family, ends, tests_frame(family, ends, rows)),
        pd.concat(laws, ignore_index=True),
        NULLS[family.null].by_block(family.settings, tests, *places),
        _shared_events(data, codes),
        describe_family(family),
        typed=data.kind == "typed",
        simulated=data.simulated,
    )


def _shared_events(data: Bipartite, codes: Positions) -> pd.DataFrame:
    both = np.flatnonzero(codes.all(axis=0))
    events = pd.DataFrame({"event": data.events.to_flat_index()[both]})
    if (times := data.times) is not None:
        events["time"] = times.to_numpy()[both]
    if data.types:
        events["source_type"], events["target_type"] = map(
            pd.Index(data.types).take, codes[:, both] - 1
        )
    return events


def _masses(test: Test, repeated: Callable[[int], Tile], mean: float, lower: bool) -> Series:
    """The chances of all counts but negligible ones, as differences of tails."""
    reach = bernstein_reach(mean)  # the variance is at most the mean
    counts = np.arange(max(0, int(mean - reach)), int(mean + reach) + 2, dtype=np.int32)
    tails = 10 ** test.tails(repeated(len(counts)), counts, 0.0)[1]
    masses = np.diff(tails, prepend=0) if lower else -np.diff(tails, append=0)
    return pd.Series(np.maximum(masses, 0), index=counts)


def pair_from_table(table: pd.DataFrame) -> Bipartite:
    """Two agents, "i" (rows) and "j" (columns), whose events have this contingency table.

    Parameters
    ----------
    table : DataFrame
        Counts of events. Both axes list the same types, and then "no link" last.

    Returns
    -------
    Bipartite

    Examples
    --------
    >>> labels = ["yes", "no", "none"]
    >>> pair_from_table(pd.DataFrame([[5, 1, 0], [0, 3, 1], [2, 0, 8]], labels, labels)).shape
    (2, 20)
    """
    counts = table.to_numpy(dtype=float)
    if len(table) < 2 or list(table.index) != list(table.columns):
        raise ValueError("Rows and columns must list the same types, and then no link last.")
    if not (np.isfinite(counts) & (counts >= 0) & (counts == np.floor(counts))).all():
        raise ValueError("A contingency table holds whole numbers from 0 up.")
    check_memory(f"A pair over {counts.sum():,.0f} events", 100 * counts.sum(), "Use fewer.")
    cells = np.repeat(np.arange(counts.size), counts.ravel().astype(np.int64))
    codes = (np.array(np.divmod(cells, len(table))) + 1) % len(table)
    agents, events = pd.Index(["i", "j"]), pd.RangeIndex(len(cells))
    return Bipartite(codes.astype(np.int8), agents, events, "typed", tuple(table.index[:-1]))
