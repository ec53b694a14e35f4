"""From trades or daily volumes to each investor's daily state: buying, selling or both."""

from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from bilink._checks import check_count, listing
from bilink.data.bipartite import Bipartite
from bilink.data.cells import MISSING, to_weights
from bilink.data.dates import to_times
from bilink.data.filters import Where, filter_rows
from bilink.data.labels import (
    Array,
    Columns,
    factorize,
    find_column,
    matching_columns,
    name_rows,
    word_key,
)
from bilink.data.provenance import is_simulated
from bilink.data.tables import Layer

STATES = ("b", "s", "bs")

_BUYS = ("b", "buy", "buys", "buyer", "bought", "bot", "purchase", "1", "+")
_SELLS = ("s", "sell", "sells", "seller", "sold", "sld", "sale", "-1", "-")
_SECURITY_COLUMNS = ("security", "symbol", "ticker", "isin", "stock", "instrument")


def _volumes(frame: pd.DataFrame, cells: Any) -> Array:
    return to_weights(cells, None, None, lambda bad: f"{name_rows(frame, bad)} of {cells.name!r}")


def _trade_volumes(frame: pd.DataFrame, side: Any, quantity: Any) -> tuple[Array, Array]:
    name = find_column(frame, side)
    codes, sides = factorize(frame[name])
    keys = [*map(word_key, sides), ""]
    buys, sells = np.isin(keys, _BUYS)[codes], np.isin(keys, _SELLS)[codes]
    if (unknown := ~(buys | sells)).any():
        raise ValueError(
            f"Column {name!r} must say buy or sell (or b and s, or 1 and -1); found "
            f"{listing(frame[name][unknown].unique(), 5)} in {name_rows(frame, unknown)}."
        )
    amounts = frame[find_column(frame, quantity)]
    if amounts.dtype.kind in "if" and not (amounts[sells] > 0).any():  # sales written as negative
        amounts = amounts.mask(sells, -amounts)
    volumes = _volumes(frame, amounts)
    unsized = amounts[volumes == 0]
    if (blank := unsized.isna() | unsized.map(word_key).isin(MISSING)).any():
        raise ValueError(
            f"The trades in {name_rows(unsized.to_frame(), blank.to_numpy())} have no "
            f"{amounts.name!r}. Fill it in, or leave them out."
        )
    return volumes * buys, volumes * sells


def _check_one_security(frame: pd.DataFrame) -> None:
    for name in (c for word in _SECURITY_COLUMNS for c in matching_columns(frame.columns, word)):
        if len(found := factorize(frame[name])[1]) > 1:
            raise ValueError(
                f"Column {name!r} holds several securities ({listing(found, 3)}), whose volumes "
                f"cannot be added up. Pass security={name!r} to make each security's day an event, "
                f'or choose one with where="{name} = {found[0]}".'
            )


def trading_states(
    frame: pd.DataFrame,
    agent: Columns,
    day: Any,
    *,
    bought: Any = None,
    sold: Any = None,
    side: Any = None,
    quantity: Any = None,
    security: Any = None,
    theta: float = 0.1,
    min_days: int = 0,
    where: Where = None,
    agent_attributes: Any = None,
    dayfirst: bool | None = None,
) -> Bipartite:
    """Classify each agent's day as buying ("b"), selling ("s") or both ("bs").

    Give the columns `bought` and `sold` for volumes, or `side` and `quantity` for single trades.
    Time stamps are floored to days and volumes summed. The state is "b" where
    (bought - sold) / (bought + sold) is above `theta`, "s" where it is below `-theta`, and
    otherwise "bs"; no volume is no link. With `security`, each security's day is an event.
    `min_days` keeps the agents that traded on at least that many days.

    >>> days = pd.DataFrame({"who": list("AB"), "day": "2024-03-01", "in": [9, 5], "out": [1, 5]})
    >>> states = trading_states(days, agent="who", day="day", bought="in", sold="out")
    >>> states.to_frame()["type"].tolist()
    ['b', 'bs']
    """
    if not 0 <= theta < 1:
        raise ValueError(f"theta must be at least 0 and below 1; got {theta!r}.")
    check_count("min_days", min_days, 0)
    given = [name is not None for name in (bought, sold, side, quantity)]
    if given not in ([True, True, False, False], [False, False, True, True]):
        raise ValueError("Name the columns bought= and sold=, or else side= and quantity=.")
    day = find_column(frame, day)
    frame = filter_rows(frame, where, dayfirst)
    if frame.empty:
        raise ValueError("The table has no rows.")
    if security is None:
        _check_one_security(frame)
    if side is None:
        volumes = tuple(_volumes(frame, frame[find_column(frame, c)]) for c in (bought, sold))
    else:
        volumes = _trade_volumes(frame, side, quantity)

    days = to_times(frame[day], dayfirst)
    if days.dtype.kind != "M" and (stamps := (days % 1 > 0) | (days.abs() > 1e8)).any():
        raise ValueError(
            f"Column {day!r} holds {days[stamps].iloc[0]}, which is neither a date nor the number "
            "of a day. Write the time stamps as dates, such as 2024-01-15 09:30."
        )
    keys = (days.dt.normalize() if days.dtype.kind == "M" else days).to_frame()
    if security is not None:
        security = find_column(frame, security)
        keys.insert(0, security, frame[security])
    agents, events = Layer(frame, agent), Layer(keys, list(keys))
    dates = events.labels if security is None else pd.Index(events.attributes[day])
    events.reorder(order := dates.argsort(kind="stable"))
    agents.describe(frame, agent_attributes, "agent", events.codes)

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
    )
    day_of_event = pd.factorize(dates[order])[0]
    active = sparse.csr_array((cells.data, day_of_event[cells.indices], cells.indptr), shape)
    active.sum_duplicates()
    return data.take(np.flatnonzero(np.diff(active.indptr) >= min_days))
