import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pandas.testing import assert_frame_equal
from scipy import stats

import bilink
from bilink import Bipartite, rolling_pair_tests, rolling_project, rolling_windows

MIXTURE = "hypergeometric-binomial"


@pytest.fixture(scope="module")
def votes():
    return bilink.datasets.parliament(seed=3, n_members=24, n_events=300).data


def daily(days):
    cells = np.ones((2, len(days)))
    return Bipartite(cells, ["a", "b"], range(len(days)), "binary", times=pd.to_datetime(days))


@given(st.integers(0, 999), st.integers(1, 30), st.integers(1, 35))
def test_each_window_has_scipys_tail(seed, window, step):
    cells = np.random.default_rng(seed).random((4, 30)) < 0.4
    options = {"window": window, "step": step, "min_events_per_agent": 0}
    tests = rolling_pair_tests(Bipartite.from_matrix(cells), "hypergeometric", **options)
    stops = range(window, 31, step)
    assert list(tests) == [stop - 1 for stop in stops]
    parts = [cells[[1, 3], stop - window : stop] for stop in stops]
    expected = [stats.hypergeom.sf((a & b).sum() - 1, window, a.sum(), b.sum()) for a, b in parts]
    assert tests.pair(3, 1)["p_value"].tolist() == pytest.approx(expected)


@pytest.mark.parametrize("null", [MIXTURE, "typed-bicm-present"])
def test_networks_are_the_projections_of_each_window(votes, null):
    signs, rule = {"opposing": [("yes", "no")]}, {"alpha": 0.05, "correction": "bh"}
    networks = rolling_project(votes, null, window=150, step=75, **signs, **rule)
    assert list(networks) == [150, 225, 300]
    for end, network in networks.items():
        part = votes.select(events=range(end - 149, end + 1), min_events_per_agent=1)
        assert len(network.edges)
        assert_frame_equal(network.edges, bilink.project(part, null, **signs, **rule).edges)
    tests = rolling_pair_tests(votes, null, window=150, step=75, n_jobs=1, **signs)
    assert_frame_equal(tests.validate(**rule).to_frame(), networks.to_frame())
    table = tests.to_frame().query("source == 'Member 02' and target == 'Member 07'")
    pair = tests.pair("Member 07", "Member 02")
    assert_frame_equal(pair, table[pair.columns].reset_index(drop=True), check_dtype=False)


def test_summary_of_networks(votes):
    networks = rolling_project(votes, MIXTURE, window=200, step=100)
    table = networks.windows
    assert table[["first", "last"]].to_numpy().tolist() == [[1, 200], [101, 300]]
    assert table["n_positive"].tolist() == [len(net.edges) for net in networks.values()]
    before, after = (
        set(zip(n.edges.source, n.edges.target, strict=True)) for n in networks.values()
    )
    assert table["jaccard"][300] == len(before & after) / len(before | after)
    assert "simulated" in repr(networks) and table.attrs["simulated"]
    assert networks["300"] is networks[300] and 299 not in networks


def test_agents_who_come_later_do_not_enlarge_earlier_families():
    data = Bipartite.from_matrix([[1, 1, 0, 0, 0, 0], [1, 1, 1, 0, 0, 0], [0, 0, 1, 1, 0, 0]])
    networks = rolling_project(data, "bicm", window=2, step=2)
    assert [network.n_tests for network in networks.values()] == [1, 1, 0]
    assert rolling_windows(data, 2, 2, min_events_per_agent=0)[5].shape == (3, 2)


def test_calendar_windows_tile_the_months():
    days = pd.date_range("2021-01-31 15:00", "2021-06-01 15:00")
    months = rolling_windows(daily(days), "1 month", "month")
    assert [str(end.date()) for end in months] == [
        "2021-02-27", "2021-03-30", "2021-04-29", "2021-05-30",
    ]  # fmt: skip
    assert np.concatenate([part.events for part in months.values()]).tolist() == list(range(120))
    assert months["2021-02-27"].shape == (2, 28)


def test_calendar_windows_skip_a_recess():
    weeks = rolling_windows(daily(["2021-01-01", "2021-01-07", "2021-01-28"]), "1 week", "7 days")
    assert weeks.windows["n_events"].to_dict() == {
        pd.Timestamp("2021-01-07"): 2,
        pd.Timestamp("2021-01-28"): 1,
    }


def test_windows_of_hours_and_of_years():
    hours = rolling_windows(
        daily(pd.date_range("2021-01-01", periods=10, freq="h")), "4h", "2 hours"
    )
    assert [part.events.tolist() for part in hours.values()] == [
        [0, 1, 2, 3],
        [2, 3, 4, 5],
        [4, 5, 6, 7],
    ]
    data = Bipartite(np.ones((2, 11)), ["a", "b"], range(11), "binary", times=range(1990, 2001))
    assert rolling_windows(data, "5 years", "5 years").windows["last"].to_dict() == {
        1994: 4,
        1999: 9,
    }


def test_events_are_taken_in_time_order(votes):
    clean = rolling_project(votes, MIXTURE).to_frame()
    for order in np.arange(300)[::-1], np.random.default_rng(0).permutation(300):
        assert_frame_equal(rolling_project(votes.take(events=order), MIXTURE).to_frame(), clean)


def test_a_clock_that_runs_backwards_within_a_day_keeps_the_order():
    data = daily(["2021-01-01 15:00", "2021-01-01 00:01", "2021-01-02 09:00"])
    assert list(rolling_windows(data, 1, 1)) == [0, 1, 2]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"window": 301}, "longer than the data"),
        ({"window": "9 years", "step": "1y"}, "longer than the data"),
        ({"window": 0}, "window must be a whole number"),
        ({"step": 1.5}, "step must be a whole number"),
        ({"window": "30 days"}, "both be numbers of events, or both periods"),
        ({"null": None}, "Choose a null"),
    ],
)
def test_refusals(votes, options, message):
    for function in rolling_project, rolling_pair_tests:
        with pytest.raises(ValueError, match=message):
            function(votes, **{"null": MIXTURE} | options)


def test_other_refusals(votes, monkeypatch):
    with pytest.raises(ValueError, match="time="):
        rolling_windows(Bipartite.from_matrix(np.eye(3)), "1d", "1d")
    with pytest.raises(ValueError, match="no date to sort them by"):
        rolling_windows(daily(["2021-01-02", None, "2021-01-01", "2021-01-03"]), 1, 1)
    with pytest.raises(ValueError, match="No window holds"):
        rolling_pair_tests(votes, MIXTURE).pair("Member 01", "nobody")
    monkeypatch.setenv("BILINK_MEMORY_LIMIT_GB", "0.001")
    with pytest.raises(ValueError, match="larger step"):
        rolling_windows(votes, step=1)


def test_a_window_has_the_parties_of_its_time():
    data, spells = bilink.datasets.parliament(n_members=20, n_events=120, n_switchers=3)
    data = data.with_spells(spells)
    for end, part in rolling_windows(data, 30, 30, min_events_per_agent=0).items():
        then = spells.query(f"first <= {end} <= last").set_index("agent")["group"]
        assert part.agent_attributes["party"].to_dict() == then.to_dict()
        assert_frame_equal(part.spells(), data.select(events=part.events).spells())
