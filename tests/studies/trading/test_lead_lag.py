import pickle
from functools import reduce

import networkx as nx
import numpy as np
import pandas as pd
import planted
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pandas.testing import assert_frame_equal
from scipy import stats

import bilink
from bilink import lead_lag
from bilink.projection.mixture import log_factorials
from bilink.studies.trading.hypergeometric_sum import log_tail

SMALL = {"n_agents": 30, "n_days": 20, "n_trades": 3000}


def pairs(network):
    return network.edges[["source", "target", "sign"]].to_numpy().tolist()


def tail_by_scipy(count, laws):
    masses = (stats.hypergeom.pmf(range(n + 1), total, k, n) for total, k, n in laws)
    return reduce(np.convolve, masses)[count:].sum()


@given(st.lists(st.tuples(*[st.integers(0, 30)] * 3), min_size=1, max_size=6), st.floats(0, 1))
def test_the_tail_is_that_of_scipys_laws_convolved(sizes, depth):
    laws = [(max(*row, 1), *sorted(row)[:2]) for row in sizes]
    count = round(depth * (1 + sum(min(law[1:]) for law in laws)))
    found = log_tail(count, *np.array(laws).T.copy(), log_factorials(30))
    assert np.exp(found) == pytest.approx(tail_by_scipy(count, laws), rel=1e-9, abs=0)


def test_a_tail_far_below_the_smallest_float():
    total, marked, drawn = np.repeat([[400], [20], [10]], 300, axis=1)
    found = log_tail(3000, total, marked, drawn, log_factorials(400))
    assert found == pytest.approx(300 * stats.hypergeom.logpmf(10, 400, 20, 10))


@settings(max_examples=4)
@given(st.integers(0, 999))
def test_a_link_matches_a_pandas_loop_in_any_row_order(seed):
    trades = planted.trades("split orders", copied=0.9, seed=seed, **SMALL)
    edges = lead_lag(trades.sample(frac=1, random_state=0), "agent", "time", alpha=0.05).edges
    (link,) = edges.query("source == 0 and target == 1").itertuples()

    trades = trades.sort_values(["agent", "time"]).assign(day=lambda t: t["time"].dt.date)
    trades["starts"] = ~(trades.groupby("agent")["time"].diff() < pd.Timedelta("60s"))
    lags = (trades[["time"]].to_numpy() - trades.query("agent == 0")["time"].to_numpy()).astype(int)
    others = trades.assign(exposed=((lags > 0) & (lags <= 60)).any(axis=1)).query("agent != 0")
    own = others.query("agent == 1 and starts")
    tails, means = [], []
    for crowd in others.query("starts"), others:
        laws = crowd.groupby("day")["exposed"].agg(["size", "sum"])
        laws = laws.join(own["day"].value_counts(), how="inner")
        tails.append(tail_by_scipy(own["exposed"].sum(), laws.to_numpy()))
        means.append((laws["count"] * laws["sum"] / laws["size"]).sum())
    assert link.observed == own["exposed"].sum() and link.expected == pytest.approx(max(means))
    assert link.log10_p == pytest.approx(np.log10(max(tails)), abs=1e-8)
    sign_test = stats.binomtest(link.ahead, link.ahead + link.behind, alternative="greater")
    assert link.p_direction == pytest.approx(sign_test.pvalue)


@pytest.mark.parametrize("trap", planted.TRAPS)
def test_no_trap_makes_a_leader_or_hides_one(trap):
    runs = [lead_lag(planted.trades(trap, seed=s, **SMALL), "agent", "time") for s in range(8)]
    assert sum(len(network.edges) for network in runs) == 0
    trades = planted.trades(trap, copied=0.8, **SMALL)
    assert pairs(lead_lag(trades, "agent", "time")) == [[0, 1, 1]]


def test_a_busy_agent_is_first_in_every_rush_and_still_no_leader():
    trades = planted.trades(n_agents=20, n_days=150, n_trades=150_000)
    assert lead_lag(trades, "agent", "time").edges.empty


def test_a_basket_of_securities_is_one_episode():
    day = planted.trades(copied=1, n_agents=30, n_days=1, n_trades=300).sort_values("time")
    leads = day[day["agent"] < 2].head(4)
    basket = pd.concat([leads, day[day["agent"] >= 2]]).merge(
        pd.Series(range(50), name="ticker"), how="cross"
    )
    assert lead_lag(basket, "agent", "time", security="ticker").edges.empty


def test_sides_outcomes_and_securities():
    trades = planted.trades(copied=0.9, **SMALL)
    day, follows = trades["time"].dt.day, trades["agent"] == 1
    noise = np.random.default_rng(0).choice([1, -1], len(trades))
    trades = trades.assign(side=np.where(trades["agent"] < 2, day % 2 * 2 - 1, noise), stock="X")

    def links(security="stock", outcome=None, **columns):
        options = {"security": security, "side": "side", "outcome": outcome}
        return pairs(lead_lag(trades.assign(**columns), "agent", "time", **options))

    against, other = trades["side"].mask(follows, -trades["side"]), np.where(follows, "no", "yes")
    assert links() == links(outcome="bet", side=against, bet=other) == [[0, 1, 1]]
    assert links(side=against) == links(outcome="bet", bet=other) == [[0, 1, -1]]
    assert links(stock=other) == links(["stock", "bet"], bet=other) == []


@pytest.fixture(scope="module")
def network():
    trades = planted.trades(copied=0.8, **SMALL)
    trades = trades.assign(agent=29 - trades["agent"], name=lambda t: "T" + t["agent"].astype(str))
    trades.attrs["simulated"] = True
    return lead_lag(trades.sort_values("agent"), "agent", "time", agent_attributes="name")


def test_the_network_is_directed_and_says_how_it_was_made(network):
    assert network.edges[["source_name", "target_name"]].to_numpy().tolist() == [["T29", "T28"]]
    assert network.nodes.loc[[29, 28], "out_degree"].tolist() == [1, 0]
    assert 2 < network.edges["lag"].item() < 45
    assert "1 link" in repr(network) and "simulated trades" in network.methods()
    assert_frame_equal(pickle.loads(pickle.dumps(network)).edges, network.edges)


@pytest.mark.parametrize("suffix", [".graphml", ".gexf"])
def test_graph_files_keep_the_direction(network, tmp_path, suffix):
    network.save(path := tmp_path / f"leaders{suffix}")
    graph = {".graphml": nx.read_graphml, ".gexf": nx.read_gexf}[suffix](path)
    assert graph.is_directed() and list(graph.edges) == [("29", "28")]


def test_it_answers_what_any_network_does(network):
    assert "same day" in network.assumption and network.notes == []
    assert network.camps().frustration == 0 and network.compare(network).jaccard == 1


def test_the_placebo_undoes_a_true_link(network):
    placebo = network.placebo(runs=10)
    assert placebo.links.tolist() == [0] * 10 and placebo.real == 1


@pytest.mark.parametrize("correction", bilink.CORRECTIONS)
def test_every_correction_keeps_a_clear_link(correction):
    trades = planted.trades(copied=0.8, **SMALL)
    assert [0, 1, 1] in pairs(lead_lag(trades, "agent", "time", correction=correction))


@pytest.mark.parametrize("n_trades", [1, 3])
def test_too_few_trades_give_an_empty_network(n_trades):
    network = lead_lag(planted.trades(n_days=1, n_trades=n_trades), "agent", "time", window="1h")
    assert network.edges.empty and network.n_tests == 0 and not network.placebo(2).links.any()


def test_the_two_links_in_the_prediction_markets(shared):
    trades = bilink.read_table(shared / "data/polymarket/trades.csv.gz")
    network = lead_lag(trades, "Account", "Timestamp", security="Market")
    assert pairs(network) == [["account-0013", f"account-00{n}", 1] for n in (51, 97)]
    assert not network.placebo().links.any()


@pytest.mark.parametrize(
    ("columns", "options", "message"),
    [
        ({}, {"window": 60}, "window= takes a length"),
        ({}, {"window": "soon"}, "window= takes a length"),
        ({}, {"window": "-5s"}, "window= takes a length"),
        ({}, {"window": "10ms"}, "longer window="),
        ({"time": lambda t: t["time"].dt.normalize()}, {}, "steps of 1 day"),
        ({"time": lambda t: t["time"].dt.normalize()}, {"window": "1 day"}, "within="),
        ({"time": lambda t: t["time"].mask(t.index == 4)}, {}, "blank in row 4"),
        ({"time": 12.5}, {}, "no time stamp"),
        ({"ticker": lambda t: t.index % 2}, {}, "security='ticker'"),
        ({}, {"correction": "fdr"}, "correction must be"),
    ],
)
def test_refusals(columns, options, message):
    with pytest.raises(ValueError, match=message):
        lead_lag(planted.trades(**SMALL).assign(**columns), "agent", "time", **options)
