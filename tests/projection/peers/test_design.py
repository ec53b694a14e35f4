"""The blocks that are chosen, what is said of them, and data at the edges."""

import numpy as np
import pandas as pd
import pytest
from chambers import chamber, links
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from samples import YES_NO, typed

import bilink
from bilink import Bipartite, datasets, pair_tests, project
from bilink.projection.nulls import advised_null
from bilink.projection.nulls.peers import chosen_blocks


def dated(data, sitting, days=1):
    dates = pd.Timestamp("2020-01-06") + pd.to_timedelta(sitting * days, "D")
    return data.with_attributes(events={"date": dates}, time="date")


def test_days_are_chosen_where_they_are_independent():
    data, sitting, _ = chamber(0)
    net = project(dated(data, sitting), "peers-present", opposing=YES_NO)
    for text in (repr(net), net.methods(), " ".join(net.notes)):
        assert "60 blocks (one for each day), chosen from the data" in text
    assert "approximate" in net.methods()


def test_longer_periods_are_chosen_where_bills_last():
    data, sitting, _ = chamber(0, n_sittings=210, days_per_bill=7)
    assert "week" in chosen_blocks(dated(data, sitting), opposing=YES_NO).words


def test_runs_are_cut_between_bills():
    data, _, _ = chamber(0, 100)
    runs, codes = chosen_blocks(data, opposing=YES_NO).codes, data.matrix.toarray()
    both = (codes[:, 1:] > 0) & (codes[:, :-1] > 0)
    same_bill = ((codes[:, 1:] == codes[:, :-1]) | ~both).all(axis=0)
    assert same_bill.mean() > 0.6
    assert same_bill[np.diff(runs) > 0].mean() < 0.25


def test_few_blocks_and_small_groups_are_pointed_out():
    data, sitting, party = chamber(0)
    party[:3] = 1
    notes = " ".join(project(data, "peers-present", within=sitting // 6, given=party).notes)
    assert "only 10 blocks" in notes
    assert "3 of the agents can have no link" in notes
    assert "taken to be 'yes', 'no'" in notes
    assert len(project(data, "peers-present", opposing=YES_NO, within=sitting).notes) == 1


def test_blocks_of_one_event_cannot_test_timing():
    market = datasets.market(n_investors=100)
    assert "not timing" in " ".join(project(market, "peers", within="day").notes)
    with pytest.raises(ValueError, match="nothing to test"):
        project(market.binary(), "peers", within="day")


def test_pairs_that_share_no_block_are_no_tests():
    data, sitting, _ = chamber(0, 20)
    codes = data.matrix.toarray()
    codes[:8, sitting >= 30] = codes[8:15, sitting < 30] = codes[19] = 0
    tests = pair_tests(typed(codes), "peers-present", opposing=YES_NO, within=sitting)
    assert tests.n_tests == len(tests.to_frame()) == 2 * (19 * 18 // 2 - 8 * 7)
    assert tests.validate().n_tests == tests.n_tests


def test_a_member_counts_with_the_party_of_the_day():
    """Four members cross the floor together, and are tied by nothing else."""
    data, sitting, party = chamber(1, 60, 200, parties=2, aisle=True)
    codes, middle = data.matrix.toarray(), int(np.argmax(sitting == 100))
    movers, others = np.flatnonzero(party == 0)[:4], np.flatnonzero(party == 1)[:4]
    codes[movers, middle:] = codes[others, middle:]
    codes[others] = 0
    stays = pd.DataFrame({"agent": range(60), "group": party, "first": 0, "last": len(sitting) - 1})
    moves = stays.loc[movers].assign(group=1, first=middle)
    stays.loc[movers, "last"] = middle - 1
    spells = pd.concat([stays, moves])
    assert len(links(typed(codes), within=sitting, given=party)) >= 3
    assert links(typed(codes), within=sitting, given=spells).empty


@given(
    arrays(np.int8, st.tuples(st.integers(0, 9), st.integers(0, 14)), elements=st.integers(0, 3)),
    st.sampled_from(["peers", "peers-present"]),
    st.sampled_from([None, 1, 3, 100]),
    st.booleans(),
)
def test_any_small_matrix_gives_proper_p_values(codes, null, within, grouped):
    groups = np.arange(len(codes)) % 2 if grouped else None
    tests = pair_tests(typed(codes), null, opposing=YES_NO, within=within, given=groups)
    table = tests.to_frame()
    assert len(table) == tests.n_tests
    assert table["p_value"].between(0, 1, inclusive="right").all()
    assert (table["expected"] >= 0).all()
    assert "blocks" in tests.validate().methods()


def test_the_advice_follows_the_data():
    market = datasets.market(n_investors=100)
    assert advised_null(chamber(0).data) == "peers-present"
    assert advised_null(market) == advised_null(market.binary()) == "peers"


def test_limits_are_refused_at_once(monkeypatch):
    many = Bipartite(np.arange(1, 21)[:, None], range(20), [0], "typed", list(range(20)))
    with pytest.raises(bilink.TooLargeError, match="20 types"):
        project(many, "peers")
    monkeypatch.setenv("BILINK_MEMORY_LIMIT_GB", "0.0001")
    with pytest.raises(bilink.TooLargeError, match="peers"):
        project(chamber(0).data, "peers-present")
