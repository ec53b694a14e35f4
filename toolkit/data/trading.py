"""From trades or daily volumes to each investor's state in a period: buying, selling or both."""

from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from bilink._checks import check_count, listing
from bilink._options import Option, Refusal, Use
from bilink._words import counted
from bilink.data.bipartite import Bipartite
from bilink.data.cells import code_weights
from bilink.data.dates import DATE_OPTIONS, floor_times, respelt, to_times
from bilink.data.filters import filter_rows
from bilink.data.labels import (
    MISSING,
    Array,
    Columns,
    Series,
    as_frame,
    as_list,
    factorize,
    find_column,
    find_columns,
    identify,
    matching_columns,
    name_rows,
    word_key,
)
from bilink.data.layers import Layer
from bilink.data.provenance import is_simulated
from bilink.data.settings import Column, settings, takes
from bilink.data.tables import TABLE_OPTIONS

STATES = ("b", "s", "bs")
TRADE_OPTIONS = (
    Column("day", None, "The column of the trades' dates or time stamps, or the days' numbers."),
    Column("bought", None, "The column of the volumes bought."),
    Column("sold", None, "The column of the volumes sold."),
    Column("side", None, "For single trades, the column that says buy or sell."),
    Column("quantity", None, "For single trades, the column of their sizes."),
    Column("security", None, "The columns of what was traded, if there are several.", "list"),
    Column("outcome", None, "The column of two outcomes, where buying one is selling the other."),
    Option("period", "day", "The length of an event.", examples=("hour", "day", "week", "month")),
    Option("theta", 0.1, "How one-sided a period must be to count as buying or selling.", "number"),
    Option("min_days", 0, "Keep the agents that traded in at least this many periods.", "count"),
)

_SHARED = [o for o in TABLE_OPTIONS if o.name in ("where", "agent_attributes") or o in DATE_OPTIONS]
_BUYS = ("b", "buy", "buys", "buyer", "bought", "bot", "purchase", "1", "+")
_SELLS = ("s", "sell", "sells", "seller", "sold", "sld", "sale", "-1", "-")
_SECURITY_COLUMNS = ("security", "symbol", "ticker", "isin", "stock", "instrument")


def sales(frame: pd.DataFrame, side: Any) -> Array:
    """Which rows are sales, by a column that says buy or sell."""
    name = find_column(frame, side)
    codes, sides = factorize(frame[name])
    keys = [*map(word_key, sides), ""]
    buys, sells = np.isin(keys, _BUYS)[codes], np.isin(keys, _SELLS)[codes]
    if (unknown := ~(buys | sells)).any():
        raise ValueError(
            f"Column {name!r} must say buy or sell (or b and s, or 1 and -1); found "
            f"{listing(frame[name][unknown].unique(), 5)} in {name_rows(frame, unknown)}."
        )
    return np.asarray(sells)


def securities(frame: pd.DataFrame, security: Columns) -> Array:
    """Each row's security as a code. Without `security`, the table must hold only one."""
    if as_list(security):
        return identify(frame, security)[0]
    for name in (c for word in _SECURITY_COLUMNS for c in matching_columns(frame.columns, word)):
        if len(found := factorize(frame[name])[1]) > 1:
            raise Refusal(
                f"Column {name!r} holds several securities ({listing(found, 3)}), whose trades "
                "must be kept apart. Give ", Use("security", name), ", or choose one with ",
                Use("where", f"{name} = {found[0]}"), ".",
            )  # fmt: skip
    return np.zeros(len(frame), dtype=np.int64)


def first_outcomes(frame: pd.DataFrame, outcome: Any, security: Columns) -> tuple[Series, Array]:
    """For each row, its security's first outcome by the alphabet, and whether it has the other."""
    name = find_column(frame, outcome)
    codes, labels, _ = identify(frame, name)
    keys, rank = np.unique([word_key(label) for label in labels], return_inverse=True)
    ranks = pd.Series(rank[codes])
    by_security = ranks.groupby(securities(frame, security))
    first, last = by_security.transform("min"), by_security.transform("max")
    if (third := (first < ranks) & (ranks < last)).any():
        found = keys[[ends[third].iloc[0] for ends in (first, ranks, last)]]
        columns = [*as_list(security), name]
        raise Refusal(
            f"One security has the outcomes {listing(found.tolist())}, and only two can be each "
            "other's opposite. Name the column that tells the markets apart with ", Use("security"),
            ", or keep every outcome apart with ", Use("security", columns), " in place of ",
            Use("outcome"), ".",
        )  # fmt: skip
    spelling = labels[np.unique(rank, return_index=True)[1]]
    return pd.Series(spelling[first], frame.index, name=name), (ranks > first).to_numpy()


def _volumes(frame: pd.DataFrame, cells: Any) -> Array:
    return code_weights(
        cells, None, None, lambda bad: f"{name_rows(frame, bad)} of {cells.name!r}"
    ).cells


def _trade_volumes(frame: pd.DataFrame, side: Any, quantity: Any) -> tuple[Array, Array]:
    sells, amounts = sales(frame, side), frame[find_column(frame, quantity)]
    if amounts.dtype.kind in "if" and not (amounts[sells] > 0).any():  # sales written as negative
        amounts = amounts.mask(sells, -amounts)
    volumes = _volumes(frame, amounts)
    unsized = amounts[volumes == 0]
    if (blank := unsized.isna() | unsized.map(word_key).isin(MISSING)).any():
        raise ValueError(
            f"The trades in {name_rows(unsized.to_frame(), blank.to_numpy())} have no "
            f"{amounts.name!r}. Fill it in, or leave them out."
        )
    return volumes * ~sells, volumes * sells


def _periods(cells: Series, period: str) -> Series:
    times = to_times(cells)
    if times.dtype.kind == "M":
        return floor_times(times, period)
    if (stamps := (times % 1 > 0) | (times.abs() > 1e8) | (period != "day")).any():
        raise ValueError(
            f"Column {cells.name!r} holds {times[stamps].iloc[0]}, which is neither a date nor the "
            f"number of a {period}. Write the time stamps as dates, such as 2024-01-15 09:30."
        )
    return times


@takes([*TRADE_OPTIONS, *_SHARED])
def trading_states(frame: pd.DataFrame, agent: Columns, day: Any, **options: Any) -> Bipartite:
    """Classify each agent's day, or other period, as buying ("b"), selling ("s") or both ("bs").

    Volumes are summed over the period. The state is "b" where (bought - sold) / (bought + sold)
    is above `theta`, "s" where it is below `-theta`, and otherwise "bs". No volume is no link.

    Parameters
    ----------
    frame : DataFrame
        A row for each trade, or for each agent's volumes in some period.
    agent : column or list of columns
        Who traded.
    day : column
        The date or time stamp, or the number of the day.
    **options

    Returns
    -------
    Bipartite
        Typed data of agents and periods. An event's time is the start of its period.

    References
    ----------
    Baltakys, Scientific Reports, 2023.

    Examples
    --------
    >>> days = pd.DataFrame({"who": list("AB"), "day": "2024-03-01", "in": [9, 5], "out": [1, 5]})
    >>> states = trading_states(days, agent="who", day="day", bought="in", sold="out")
    >>> states.to_frame()["type"].tolist()
    ['b', 'bs']
    """
    how = settings([*TRADE_OPTIONS, *_SHARED], options)
    theta, security = how.theta, how.security
    if not 0 <= theta < 1:
        raise ValueError(f"theta must be at least 0 and below 1; got {theta!r}.")
    check_count("min_days", how.min_days, 0)
    given = [name is not None for name in (how.bought, how.sold, how.side, how.quantity)]
    if given not in ([True, True, False, False], [False, False, True, True]):
        raise Refusal(
            "Name the columns ", Use("bought"), " and ", Use("sold"),
            ", or else ", Use("side"), " and ", Use("quantity"), ".",
        )  # fmt: skip
    day = find_column(frame := as_frame(frame), day)
    frame = filter_rows(respelt(frame, how, as_list(agent), day), how.where)
    if frame.empty:
        raise ValueError("The table has no rows.")
    if how.side is None:
        volumes = [_volumes(frame, frame[find_column(frame, c)]) for c in (how.bought, how.sold)]
    else:
        volumes = list(_trade_volumes(frame, how.side, how.quantity))

    securities(frame, security)
    keys = frame[find_columns(frame, security) if as_list(security) else []].copy()
    keys[day] = _periods(frame[day], how.period)
    agents, events = Layer(frame, agent), Layer(keys, list(keys))
    dates = pd.Index(events.attributes[day]) if as_list(security) else events.labels
    events.reorder(order := dates.argsort(kind="stable"))
    agents.describe(frame, how.agent_attributes, "agent", events.codes, np.arange(len(order)))
    notes = [*frame.attrs.get("notes", ()), *agents.notes]
    if how.outcome is not None:
        first, other = first_outcomes(frame, how.outcome, security)
        volumes = list(np.where(other, volumes[::-1], volumes))
        events.attributes[first.name] = first.groupby(events.codes).first().to_numpy()
        notes.append(
            f"recoded: {counted(other.sum(), 'trade')} of a market's other outcome, as the "
            f"opposite trade of {listing(first.unique(), 3)}"
        )

    # As the parts of a complex number, both volumes are summed over the same cells at once.
    shape = len(agents.labels), len(events.labels)
    cells = sparse.csr_array((volumes[0] + 1j * volumes[1], (agents.codes, events.codes)), shape)
    cells.eliminate_zeros()
    net = (cells.data.real - cells.data.imag) / (cells.data.real + cells.data.imag)
    edge = theta + 1e-12  # rounding must not tip a ratio that is exactly theta
    cells.data = np.select([net > edge, net < -edge], [1, 2], 3)
    data = Bipartite(
        cells,
        agents.labels,
        events.labels,
        "typed",
        STATES,
        agent_attributes=agents.attributes,
        event_attributes=events.attributes,
        times=dates[order],
        simulated=is_simulated(frame),
        notes=notes,
        histories=agents.histories,
    )
    day_of_event = pd.factorize(dates[order])[0]
    active = sparse.csr_array((cells.data, day_of_event[cells.indices], cells.indptr), shape)
    active.sum_duplicates()
    return data.take(np.flatnonzero(np.diff(active.indptr) >= how.min_days))
