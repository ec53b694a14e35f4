import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from bilink import trading_states

TRADES = {"agent": "who", "day": "when", "side": "side", "quantity": "size"}


def bets(*rows):
    return pd.DataFrame(rows, columns=["who", "when", "market", "outcome", "side", "size"])


BETS = bets(
    ("Ann", "2024-03-04 09:10", "rain", "Yes", "buy", 5),
    ("Bo", "2024-03-04 09:50", "rain", "No", "buy", 5),
    ("Cy", "2024-03-04 10:20", "rain", "yes", "buy", 5),
    ("Cy", "2024-03-04 10:25", "rain", "No", "buy", 5),
    ("Ann", "2024-03-12 10:00", "race", "Red", "sell", 5),
    ("Bo", "2024-03-12 10:00", "race", "Blue", "buy", 5),
)


@given(st.permutations(range(len(BETS))))
def test_buying_an_outcome_is_selling_its_opposite(order):
    data = trading_states(BETS.iloc[order], security="market", outcome="outcome", **TRADES)
    states = data.to_matrix().sort_index().fillna("")
    assert states.to_numpy().tolist() == [["s", "b"], ["b", "b"], ["bs", ""]]
    assert data.event_attributes["outcome"].tolist() == ["No", "Blue"]


def test_a_third_outcome_is_refused_with_advice_that_works():
    with pytest.raises(ValueError, match=r"only two.*security=\['outcome'\]"):
        trading_states(BETS, outcome="outcome", **TRADES)
    apart = trading_states(BETS.replace("yes", "Yes"), security=["market", "outcome"], **TRADES)
    assert apart.shape == (3, 4) and apart.n_links == 6
    assert list(apart.split("market")) == ["rain", "race"]


@pytest.mark.parametrize(
    ("period", "frequency"),
    [("15min", "15min"), ("hour", "h"), ("day", "D"), ("week", "W"), ("quarter", "Q")],
)
def test_any_period_matches_a_groupby(period, frequency):
    rng = np.random.default_rng(0)
    when = pd.Timestamp("2024-03-20") + pd.to_timedelta(rng.integers(2e6, size=400), "s")
    trades = pd.DataFrame({"who": rng.integers(4, size=400), "when": when, "size": 1})
    trades["side"] = rng.choice([1, -1], 400)
    start = when.floor("15min") if period == "15min" else when.to_period(frequency).start_time
    net = trades.groupby(["who", start])["side"].mean()
    expected = pd.Series(np.select([net > 0.1, net < -0.1], ["b", "s"], "bs"), net.index)
    links = trading_states(trades, period=period, **TRADES).to_frame()
    assert links.set_index(["agent", "time"])["type"].to_dict() == expected.to_dict()


def test_numbered_days_have_no_other_period():
    with pytest.raises(ValueError, match="week"):
        trading_states(BETS.assign(when=3), period="week", **TRADES)
