"""Blocks of events, and shuffling within them."""

import numpy as np
import pandas as pd
import pytest
from chambers import chamber

from bilink import Bipartite, shuffle
from bilink.data.blocks import event_blocks

DATES = pd.to_datetime(["2024-02-01", "2024-01-02", "2024-01-02", "2024-01-30"])
DATA = Bipartite(
    np.ones((1, 4)),
    ["Ann"],
    list("abcd"),
    "binary",
    event_attributes=pd.DataFrame({"Bill": ["x", "y", None, "y"]}),
    times=DATES,
)


@pytest.mark.parametrize(
    ("within", "codes"),
    [
        ("day", [2, 0, 0, 1]),
        ("week", [1, 0, 0, 1]),
        ("month", [1, 0, 0, 0]),
        ("bill", [2, 0, 1, 0]),
        (2, [1, 0, 0, 1]),
        (np.int64(9), [0, 0, 0, 0]),
        (["p", "q", "p", "q"], [1, 0, 1, 0]),
        ({"d": 1, "c": 1, "b": 2, "a": 3}, [2, 0, 1, 1]),
        (pd.Series([5, 5, 6, 7]), [0, 0, 1, 2]),
    ],
)
def test_blocks_are_numbered_in_time_order(within, codes):
    blocks = event_blocks(DATA, within)
    assert blocks.codes.tolist() == codes
    assert len(blocks.labels) == max(codes) + 1


@pytest.mark.parametrize(
    ("data", "within", "message"),
    [
        (DATA, "dya", "a period, an attribute"),
        (DATA, [1, 2], "each of the 4 events"),
        (DATA, 2.5, "each of the 4 events"),
        (DATA, 0, "whole number"),
        (DATA, True, "whole number"),
        (Bipartite.from_matrix([[1, 0]]), "day", "needs the events' dates"),
    ],
)
def test_bad_blocks(data, within, message):
    with pytest.raises(ValueError, match=message):
        event_blocks(data, within)


@pytest.mark.parametrize("grouped", [False, True])
def test_a_shuffle_deals_whole_records_among_the_active(grouped):
    data, sitting, party = chamber(0, 30, 12, parties=3)
    party = party if grouped else np.zeros_like(party)
    before = data.matrix.toarray()
    after = shuffle(data, sitting, given=party if grouped else None).matrix.toarray()
    for block in range(12):
        old, new = before[:, sitting == block], after[:, sitting == block]
        assert np.array_equal(old.any(axis=1), new.any(axis=1))
        for group in set(party):
            assert sorted(old[party == group].tolist()) == sorted(new[party == group].tolist())
    assert (before != after).mean() > 0.2


def test_every_deal_is_as_likely():
    data = Bipartite.from_matrix(np.array([[1.0], [2.0], [3.0]]), kind="weighted")
    deals = [tuple(shuffle(data, 1, seed).matrix.data) for seed in range(240)]
    assert pd.Series(deals).value_counts().between(22, 60).sum() == 6
