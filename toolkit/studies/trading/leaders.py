"""Directed links from those who trade first to those who trade just after them."""

from datetime import timedelta
from typing import Any, cast

import numpy as np
import pandas as pd
from scipy import sparse

from bilink._checks import check_choice, check_share
from bilink._options import Refusal, Use
from bilink.data import Bipartite
from bilink.data.dates import DATE_OPTIONS, floor_times, respelt, to_times
from bilink.data.filters import Where, filter_rows
from bilink.data.labels import Columns, Series, as_frame, as_list, find_column, name_rows
from bilink.data.layers import Layer
from bilink.data.provenance import is_simulated
from bilink.data.settings import settings, takes
from bilink.data.trading import first_outcomes, sales, securities
from bilink.projection import CORRECTIONS, Network
from bilink.projection.family import Family
from bilink.projection.tiles import Positions
from bilink.studies.trading.network import LeadLag, Question
from bilink.studies.trading.orders import join_trades


@takes(DATE_OPTIONS)
def lead_lag(
    trades: pd.DataFrame,
    agent: Columns,
    time: Any,
    *,
    window: str | timedelta = "60s",
    security: Columns = None,
    side: Any = None,
    outcome: Any = None,
    within: str = "day",
    alpha: float = 0.01,
    correction: str = "bonferroni",
    where: Where = None,
    agent_attributes: Any = None,
    n_jobs: int = -1,
    progress: bool = True,
    **options: Any,
) -> Network:
    """Link each agent to those who keep trading just after it.

    An agent's trades that are less than `window` apart are one order. A link must pass two exact
    tests. More of the follower's orders come within `window` after the leader's than do those of
    other agents in the same security and period, which allows for rush hours. And the leader is
    first in more episodes than the follower is, which rules out agents who merely act together.

    Parameters
    ----------
    trades : DataFrame
        A row for each trade, in any order.
    agent : column or list of columns
        Who traded.
    time : column
        The time stamps.
    window : str or timedelta, default "60s"
        How soon after a trade another counts as following it.
    security : column or list of columns, optional
        What was traded. Only trades in one security follow each other.
    side : column, optional
        Whether a trade is a purchase or a sale. Following on the same side is then a positive
        link, and on the opposite side a negative one.
    outcome : column, optional
        Which of a security's two opposite outcomes was traded: buying one is selling the other.
    within : str, default "day"
        The period in which the follower is compared with other agents, and which ends an episode.
    alpha : float, default 0.01
        The level of each of the two tests.
    correction : str, default "bonferroni"
        The correction for many tests, a key of `CORRECTIONS`.
    where : str, dict or list, optional
        A filter on the rows.
    agent_attributes : DataFrame, column or list of columns, optional
        What is known of the agents.
    n_jobs : int, default -1
        The number of threads; -1 is one for each core.
    progress : bool, default True
        Whether long work shows a bar.
    **options

    Returns
    -------
    Network
        Directed, from `source`, who leads, to `target`. `observed` of the follower's `shared`
        orders came just after the leader's, typically by `lag` seconds. The leader was first in
        `ahead` episodes and second in `behind`, which gives `p_direction`. `p_adjusted` is the
        larger of the two tests' adjusted p-values.

    Examples
    --------
    Bo trades 20 seconds after Ann, every day. Cy trades at other times.

    >>> days = pd.date_range("2024-01-01", periods=30)
    >>> clock = {"Ann": "10:00:00", "Bo": "10:00:20", "Cy": "15:00:00"}
    >>> rows = [(who, day + pd.Timedelta(at)) for day in days for who, at in clock.items()]
    >>> network = lead_lag(pd.DataFrame(rows, columns=["who", "when"]), "who", "when")
    >>> network.edges[["source", "target", "observed", "expected", "lag"]].values.tolist()
    [['Ann', 'Bo', 30, 15.0, 20.0]]
    """
    check_share("alpha", alpha)
    check_choice("correction", correction, CORRECTIONS)
    length = _nanoseconds(window)
    time = find_column(trades := as_frame(trades), time)
    frame = filter_rows(
        respelt(trades, settings(DATE_OPTIONS, options), as_list(agent), time), where
    )
    if frame.empty:
        raise ValueError("The table has no rows.")
    times = _time_stamps(frame, time)
    stamps = times.dt.as_unit("ns").to_numpy().view(np.int64)
    period, starts = pd.factorize(floor_times(times, within), sort=True)
    _check_window(stamps, period, length, window, within)

    sells = np.zeros(len(frame), dtype=bool) if side is None else sales(frame, side)
    if outcome is not None:
        sells = sells ^ first_outcomes(frame, outcome, security)[1]
    agents, lane = Layer(frame, agent), 2 * securities(frame, security).astype(np.int64) + sells
    agents.describe(frame, agent_attributes, "agent", period)
    market = join_trades(agents.codes, lane, period, stamps, length)
    data = Bipartite(
        sparse.csr_array((np.ones(len(frame), bool), (agents.codes, period))),
        agents.labels,
        starts.rename(within),
        "binary",
        agent_attributes=agents.attributes,
        times=starts,
        simulated=is_simulated(trades),
    )
    signs = (1,) if side is None and outcome is None else (1, -1)
    question = Question(data, market, signs, {"window": window, "within": within})
    edges, ends = question.links(alpha, correction, n_jobs, progress)
    return LeadLag(cast(Family, question), float(alpha), correction, edges, ends)


def _nanoseconds(window: Any) -> int:
    """pandas would take a bare number for nanoseconds, which nobody means."""
    has_unit = isinstance(window, timedelta | np.timedelta64) or not str(window)[-1:].isdecimal()
    length = pd.to_timedelta(window if has_unit else "", errors="coerce")
    if not pd.Timedelta(0) < length <= pd.Timedelta(days=365):
        raise Refusal(
            Use("window"),
            f" takes a length of time up to a year, such as '60s' or '5min'; got {window!r}.",
        )
    return int(length.value)


def _time_stamps(frame: pd.DataFrame, time: Any) -> Series:
    times = to_times(frame[time])
    if times.hasnans:
        rows = name_rows(frame, times.isna().to_numpy())
        advice = Use("where", f"{time} != ''")
        raise Refusal(f"Column {time!r} is blank in {rows}. Leave them out with ", advice, ".")
    if times.dtype.kind != "M":
        raise ValueError(
            f"Column {time!r} holds {times.iloc[0]}, which is no time stamp. Write them as dates "
            "with a time, such as 2024-01-15 09:30:05."
        )
    return times


def _check_window(
    stamps: Positions, period: Positions, length: int, window: Any, within: str
) -> None:
    """Refuse a question to which these time stamps could only ever answer no."""
    distinct, first = np.unique(stamps, return_index=True)
    tick = np.gcd.reduce(np.diff(distinct))
    if tick > length:
        raise Refusal(
            f"The time stamps go in steps of {pd.Timedelta(tick)}, so no trade can come within "
            f"{window} after another. Use exact time stamps, or a longer ",
            Use("window"),
            ".",
        )
    if len(distinct) > 1 and np.diff(period[first]).all():
        raise Refusal(
            f"The trades of a {within} all have one time stamp. Compare them over a longer "
            "period, such as ",
            Use("within", "quarter"),
            ".",
        )
