"""Attributes that change over time."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bilink import Bipartite
from bilink.data.spells import agent_groups

ROWS = [
    ("Ann", 1, 1996, "PFL"),
    ("Bo", 1, 1996, "PT"),
    ("Ann", 2, 2012, "PSD"),
    ("Cy", 2, 2012, "PT"),
]


def read(rows, **options):
    frame = pd.DataFrame(rows, columns=["who", "bill", "year", "party"])
    return Bipartite.from_table(frame, "who", "bill", agent_attributes="party", **options)


def parties(data):
    return data.agent_attributes["party"].tolist()


@pytest.mark.parametrize("rows", [ROWS, ROWS[::-1]])
def test_the_party_follows_select_and_split(rows):
    data = read(rows, time="year")
    assert data.split("year")[1996].agent_attributes["party"].to_dict() == {
        "Ann": "PFL",
        "Bo": "PT",
        "Cy": "PT",
    }
    assert data.agent_attributes["party"]["Ann"] == "PSD"
    assert data.select("party = PFL", "time < 2000").agents.tolist() == ["Ann"]
    assert parties(data.binary().select(["Ann"]).select(events=[1])) == ["PFL"]
    assert "changing over time: 'party'" in repr(data)


def test_a_new_attribute_replaces_the_history():
    data = read(ROWS).with_attributes({"party": list("xyz")})
    assert parties(data.select(events=[1])) == list("xyz")


def test_spells_follow_dates_that_come_later():
    data = read([("A", 1, 0, "L"), ("A", 2, 0, "R"), ("A", 3, 0, "L")])
    dated = data.with_attributes(events={"year": [2001, 2003, 2002]}, time="year")
    assert dated.spells().values.tolist() == [["A", "L", 1, 3], ["A", "R", 2, 2]]
    assert parties(dated.select(events=[2, 3])) == ["R"]


@settings(deadline=None, derandomize=True)
@given(
    st.dictionaries(
        st.tuples(st.sampled_from("abc"), st.integers(1990, 1997)),
        st.sampled_from("LR"),
        min_size=1,
    ),
    st.randoms(use_true_random=False),
)
def test_every_link_keeps_its_group_in_any_selection(cells, random):
    data = read([(who, year, year, party) for (who, year), party in cells.items()], time="year")
    data = data.take(*(random.sample(range(n), random.randint(1, n)) for n in data.shape))
    rows, columns = data.matrix.tocoo().coords
    expected = [cells[cell] for cell in zip(data.agents[rows], data.events[columns], strict=True)]
    for groups in (
        "party",
        *[data.spells().rename(columns={"first": "first_event"})] * bool(expected),
    ):
        spells = agent_groups(data, groups)
        assert spells.groups[spells.at(rows, columns)].tolist() == expected


@pytest.mark.parametrize(
    "labels", [["x", None, "X"], {"Cy": "x", "Ann": "x"}, np.array(["x", "-", "x"])]
)
def test_a_label_for_each_agent(labels):
    assert agent_groups(read(ROWS), labels).at(np.arange(3)[:, None], [0, 1]).tolist() == [
        [0, 0],
        [-1, -1],
        [0, 0],
    ]
