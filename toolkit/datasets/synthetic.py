"""A simulated parliament and a simulated stock market, with known structure."""

from collections.abc import Callable

import numpy as np
import pandas as pd
from scipy.special import expit, ndtr

from bilink._checks import check_count, check_memory, check_seed
from bilink.data.bipartite import Bipartite
from bilink.data.labels import Array, Index
from bilink.data.provenance import mark_simulated
from bilink.data.spells import Votes, matrix_spells
from bilink.data.trading import trading_states

_PARTIES = pd.DataFrame(
    [
        ("Amber", 42, "government", 0.8, 0.5, 0.93),
        ("Birch", 18, "government", 0.9, -0.8, 0.90),
        ("Coral", 16, "government", 0.2, -0.3, 0.86),
        ("Dune", 30, "opposition", -0.9, -0.2, 0.92),
        ("Elm", 21, "opposition", -0.5, 0.9, 0.88),
        ("Fern", 14, "opposition", -0.4, -0.9, 0.86),
    ],
    columns=["party", "seats", "coalition", "economic", "social", "discipline"],
)
_CATEGORIES = {
    "household": 0.78,
    "company": 0.12,
    "financial": 0.05,
    "foreign": 0.02,
    "non-profit": 0.02,
    "government": 0.01,
}
_YES, _NO, _ABSTAIN = 1, 2, 3
_BILLS_PER_SITTING = 4
_MOST_VOTES_ON_A_BILL = 20
_SECOND_THOUGHTS = 0.1  # the chance that a ballot on a bill is decided afresh
_PERSISTENCE = 0.9  # from day to day, of an investor's urge to trade and of the side


def _numbered(word: str, count: int) -> Index:
    return pd.Index(
        [f"{word} {n:0{len(str(count))}}" for n in range(1, count + 1)], name=word.lower()
    )


def _ballots(support: Array, rng: np.random.Generator) -> Array:
    return np.select(
        [support + rng.normal(0, 0.3, support.shape) > 0, support < -0.8], [_YES, _NO], _ABSTAIN
    )


def _support(n_events: int, rng: np.random.Generator) -> tuple[Array, Array]:
    """How much each party likes each motion, and what kind of motion it is."""
    topic = rng.choice(3, n_events, p=[0.4, 0.35, 0.25])
    places = _PARTIES[["economic", "social"]].to_numpy()
    governs = np.where(_PARTIES["coalition"] == "government", 1.0, -1.0)[:, None]
    proposer = rng.choice([1, -1], n_events, p=[0.7, 0.3])
    routine = rng.normal(2, 0.4, n_events)
    contested = 0.2 + proposer * governs * rng.uniform(0.5, 1.6, n_events)
    cross_cutting = 0.3 + places @ rng.normal(0, 0.9, (2, n_events))
    noise = rng.normal(0, 0.45, (len(_PARTIES), n_events))
    kinds = np.array(["routine", "contested", "cross-cutting"])[topic]
    return np.choose(topic, [routine, contested, cross_cutting]) + noise, kinds


def _attendance(n_members: int, sitting: Array, routine: Array, rng: np.random.Generator) -> Array:
    """Members miss whole sittings, and drift out of the chamber when little is at stake."""
    diligence = rng.normal(0, 0.6, (n_members, 1))
    in_town = rng.random((n_members, sitting[-1] + 1)) < expit(2.3 + diligence)
    interest = rng.normal(np.where(routine, 1.0, 1.8), 0.6)
    return np.asarray(
        in_town[:, sitting] & (rng.random((n_members, len(sitting))) < expit(interest + diligence))
    )


def parliament(
    seed: int | None = 0,
    *,
    n_members: int = 141,
    n_events: int = 1500,
    n_switchers: int | None = None,
    n_caucus: int | None = None,
) -> Votes:
    """A simulated parliament: six invented parties, a coalition, absences and lopsided votes.

    Votes depend on each other as real ones do. A sitting takes up four bills, a bill gets up to
    20 votes, and members mostly keep to their stand on it. In the middle third of the term some
    members change party, mostly across the aisle; every other one drifts towards it beforehand.
    A few others form a caucus across parties, which takes its own stand on 30% of the bills.

    Parameters
    ----------
    seed : int or None
    n_members, n_events : int
    n_switchers : int, optional
        By default a tenth of the members.
    n_caucus : int, optional
        The size of the caucus; by default one member in 25.

    Returns
    -------
    Votes
        Members have a `party` that changes over time, their last `coalition`, whether they are in
        the `caucus`, and how they were made to `switch`: "never", "abruptly" or "after drifting".
        Votes have a time, a `bill` and a kind of `motion`.

    Examples
    --------
    >>> data, spells = parliament(seed=0)
    >>> data.shape, data.types, len(spells)
    ((141, 1500), ('yes', 'no', 'abstain'), 155)
    """
    check_count("n_members", n_members, 12)
    check_count("n_events", n_events, 3)
    n_switchers = n_members // 10 if n_switchers is None else n_switchers
    check_count("n_switchers", n_switchers, 0, n_members)
    most = n_members - n_switchers
    n_caucus = min(n_members // 25, most) if n_caucus is None else n_caucus
    check_count("n_caucus", n_caucus, 0, most)
    check_memory("Simulating this parliament", 70 * n_members * n_events, "Ask for a smaller one.")
    check_seed(seed)
    rng = np.random.default_rng(seed)
    lengths = np.minimum(1 + 2 * rng.pareto(1.5, n_events), _MOST_VOTES_ON_A_BILL).astype(int)
    bill = np.repeat(np.arange(n_events), lengths)[:n_events]
    seats = _PARTIES["seats"].cumsum() / _PARTIES["seats"].sum()
    first_party = np.searchsorted(seats, (np.arange(n_members) + 0.5) / n_members)
    party = np.repeat(first_party[:, None], n_events, axis=1)
    followed, switch = party.copy(), np.full(n_members, "never", dtype=object)
    events = np.arange(n_events)
    for number, member in enumerate(rng.choice(n_members, n_switchers, replace=False)):
        across = _PARTIES["coalition"] != _PARTIES["coalition"][first_party[member]]
        odds = np.where(across, 6.0, 1.0) * (_PARTIES.index != first_party[member])
        new_party = rng.choice(len(_PARTIES), p=odds / odds.sum())
        moment = rng.integers(n_events // 3, 2 * n_events // 3)
        lead = rng.uniform(0.15, 0.25) * n_events if number % 2 == 0 else 1
        party[member, moment:] = new_party
        followed[member, rng.random(n_events)[bill] < 1 + (events - moment) / lead] = new_party
        switch[member] = "abruptly" if number % 2 else "after drifting"

    def lasting(draw: Callable[[tuple[int, int]], Array]) -> Array:
        """A draw for each member and vote, which mostly holds throughout a bill."""
        stand = draw((n_members, bill[-1] + 1))[:, bill]
        return np.where(rng.random(party.shape) < _SECOND_THOUGHTS, draw(party.shape), stand)

    support, motion = _support(bill[-1] + 1, rng)
    line, motion = _ballots(support, rng)[followed, bill], motion[bill]
    loyalty = _PARTIES["discipline"].to_numpy()[party] + rng.normal(0, 0.04, (n_members, 1))
    own_view = 0.6 * support[followed, bill] + 0.2 + lasting(rng.standard_normal)
    ballots = np.where(lasting(rng.random) < loyalty, line, _ballots(own_view, rng))
    sitting = bill // _BILLS_PER_SITTING
    present = _attendance(n_members, sitting, motion == "routine", rng)
    stayers = np.flatnonzero(switch == "never")
    caucus = np.isin(range(n_members), stayers[np.linspace(0, most - 1, n_caucus).astype(int)])
    stand = rng.choice([0, _YES, _NO, _ABSTAIN], bill[-1] + 1, p=[0.7, 0.1, 0.1, 0.1])[bill]
    ballots = np.where(caucus[:, None] & (stand > 0), stand, ballots) * present
    days = np.busday_offset(np.datetime64("2020-01-07"), sitting, weekmask="Tue Thu")
    data = Bipartite(
        ballots,
        _numbered("Member", n_members),
        pd.Index(events + 1, name="rollcall"),
        "typed",
        ("yes", "no", "abstain"),
        agent_attributes=_PARTIES.iloc[party[:, -1]][["party", "coalition"]].assign(
            switch=switch, caucus=caucus
        ),
        event_attributes=pd.DataFrame({"motion": motion, "bill": bill + 1}),
        times=days
        + np.timedelta64(10, "h")
        + (events - np.searchsorted(sitting, sitting)) * np.timedelta64(5, "m"),
        simulated=True,
    )
    spells = matrix_spells(party, data, pd.Index(_PARTIES["party"]))
    return Votes(data.with_spells(spells), spells)


def _lasting(shape: tuple[int, int], rng: np.random.Generator) -> Array:
    """Standard normal draws by investor and day, each close to the day before's."""
    draws = rng.standard_normal(shape[::-1], dtype=np.float32)
    for day in range(1, len(draws)):
        draws[day] = _PERSISTENCE * draws[day - 1] + (1 - _PERSISTENCE**2) ** 0.5 * draws[day]
    return draws.T


def _states(preferences: Array, draws: Array) -> Array:
    buy, sell = preferences.cumsum(axis=1).T[:2, :, None]
    return np.asarray(np.int8(1) + (draws > buy) + (draws > sell))


def market_volumes(
    seed: int | None = 0,
    *,
    n_investors: int = 3100,
    n_days: int = 253,
    n_groups: int = 12,
    min_days: int = 10,
) -> pd.DataFrame:
    """Simulated daily volumes in one stock: investor, day, bought, sold, category and group.

    Activity is heavy-tailed and comes in bursts, investors keep to a side for a while, and days
    are busy or quiet and lean one way. A fifth of the investors belong to planted groups, which
    act on a common signal and lean towards one category. Groups come in pairs: the second trades
    against the first. Everyone else (group "none") is tied to nobody.

    Parameters
    ----------
    seed : int or None
    n_investors, n_days, n_groups : int
    min_days : int
        The fewest days on which an investor trades.

    Returns
    -------
    DataFrame

    Examples
    --------
    >>> list(market_volumes(n_investors=100))
    ['investor', 'day', 'bought', 'sold', 'category', 'group']
    """
    check_count("n_investors", n_investors, 2)
    check_count("n_days", n_days, 1)
    check_count("n_groups", n_groups, 0, n_investors)
    check_count("min_days", min_days, 1, n_days)
    check_memory("Simulating this market", 40 * n_investors * n_days, "Ask for a smaller one.")
    check_seed(seed)
    rng = np.random.default_rng(seed)
    group = np.full(n_investors, -1)
    category = rng.choice(len(_CATEGORIES), n_investors, p=list(_CATEGORIES.values()))
    n_active = np.minimum(n_days, min_days * (1 + rng.pareto(1.3, n_investors))).astype(int)
    shape = n_investors, n_days
    lean, lull = rng.normal(0, 0.3, (2, n_days)).astype(np.float32)
    states = _states(rng.dirichlet([3, 3, 1], n_investors), ndtr(_lasting(shape, rng) + lean))
    urge = ndtr(_lasting(shape, rng) + lull)  # investors trade on the days when it is lowest
    if n_groups:
        members = rng.choice(n_investors, max(n_groups, n_investors // 5), replace=False)
        sizes = rng.dirichlet(np.full(n_groups, 6))
        planted = np.append(
            np.arange(n_groups), rng.choice(n_groups, len(members) - n_groups, p=sizes)
        )
        group[members] = planted
        leaning = np.array([2, 0, 1, 0, 3, 0, 4, 0, 5, 1])[planted % 10]
        category[members] = np.where(rng.random(len(members)) < 0.6, leaning, category[members])
        signal = _states(np.array([[0.47, 0.47, 0.06]]), rng.random((n_groups, n_days)))
        signal *= rng.random(signal.shape) < 0.16
        signal[1::2] = np.array([0, 2, 1, 0])[signal[: n_groups // 2 * 2 : 2]]
        heeds = rng.random((len(members), n_days)) < rng.uniform(0.35, 0.9, (len(members), 1))
        heeds &= signal[planted] > 0
        states[members] = np.where(heeds, signal[planted], states[members])
        urge[members] -= heeds
        n_active[members] = np.minimum(n_days, n_active[members] // 2 + heeds.sum(axis=1))
    last = np.sort(urge, axis=1)[np.arange(n_investors), np.maximum(n_active, min_days) - 1]
    investor, day = np.nonzero(urge <= last[:, None])

    state = states[investor, day]
    size = rng.lognormal(np.where(category == 0, 5.5, 8), 1)[investor] * rng.lognormal(
        0, 0.7, len(day)
    )
    one_sided = np.where(rng.random(len(day)) < 0.85, 1, rng.uniform(0.6, 1, len(day)))
    share = np.choose(state - 1, [one_sided, 1 - one_sided, rng.uniform(0.47, 0.53, len(day))])
    groups = ["none", *_numbered("Group", n_groups)]
    frame = pd.DataFrame(
        {
            "investor": pd.Categorical.from_codes(investor, _numbered("Investor", n_investors)),
            "day": pd.bdate_range("2020-01-02", periods=n_days)[day],
            "bought": np.rint((size + 50) * share).astype(int),
            "sold": np.rint((size + 50) * (1 - share)).astype(int),
            "category": pd.Categorical.from_codes(category[investor], pd.Index(list(_CATEGORIES))),
            "group": pd.Categorical.from_codes(group[investor] + 1, pd.Index(groups)),
        }
    )
    return mark_simulated(frame)


def market(
    seed: int | None = 0,
    *,
    n_investors: int = 3100,
    n_days: int = 253,
    n_groups: int = 12,
    min_days: int = 10,
) -> Bipartite:
    """The trading states (b, s, bs) of `market_volumes`, with attributes `category` and `group`.

    Parameters
    ----------
    seed : int or None
    n_investors, n_days, n_groups : int
    min_days : int
        The fewest days on which an investor trades.

    Returns
    -------
    Bipartite

    Examples
    --------
    >>> market(seed=0).shape
    (3100, 253)
    """
    volumes = market_volumes(
        seed, n_investors=n_investors, n_days=n_days, n_groups=n_groups, min_days=min_days
    )
    return trading_states(
        volumes,
        "investor",
        "day",
        bought="bought",
        sold="sold",
        agent_attributes=["category", "group"],
    )
