import pickle

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays
from scipy import sparse

import bilink
from bilink import Bipartite

codes = arrays(
    np.int8, array_shapes(min_dims=2, max_dims=2, max_side=7), elements=st.integers(0, 3)
)


def typed(cells):
    n, m = np.shape(cells)
    return Bipartite(cells, [f"a{i}" for i in range(n)], range(m), "typed", ["x", "y", "z"])


def dense(data):
    return data.matrix.toarray().tolist()


@pytest.fixture
def votes():
    return Bipartite(
        [[1, 2, 0, 1], [1, 0, 0, 2], [2, 0, 1, 0]],
        ["Cy", "Ann", "Bo"],
        [10, 20, 30, 40],
        "typed",
        ["yes", "no"],
        agent_attributes=pd.DataFrame({"party": ["R", "L", "R"]}),
        event_attributes=pd.DataFrame({"topic": ["tax", "war", None, "tax"]}),
        times=pd.to_datetime(["1989-12-31", "1990-01-01", "1990-06-01", "2001-01-01"]),
        simulated=True,
    )


def test_nothing_given_or_returned_can_change_the_data(votes):
    source = sparse.csr_array(np.eye(2))
    data = Bipartite.from_matrix(source, kind="weighted")
    source.data[:] = 5
    data.to_sparse().data[:] = 7
    assert dense(data) == [[1, 0], [0, 1]]
    with pytest.raises(ValueError, match="read-only"):
        data.matrix.data[0] = 2
    with pytest.raises(AttributeError):
        data.kind = "binary"
    attributes = votes.agent_attributes
    attributes.loc["Cy", "party"] = "X"
    assert votes.agent_attributes["party"].tolist() == ["R", "L", "R"]


def test_products_of_exported_links_do_not_overflow():
    data = Bipartite.from_matrix(np.ones((1, 300)))
    for links in data.to_matrix(), data.to_sparse():
        assert (links @ links.T).sum().sum() == 300


def test_derived_data_stay_marked_as_simulated(votes):
    derived = [
        votes.T,
        votes.binary().rca(),
        votes.select(["Bo"]),
        votes.split("year")[1990],
        bilink.shuffle(votes),
        pickle.loads(pickle.dumps(votes)),
        Bipartite.from_table(votes.to_frame(), "agent", "event", type="type"),
        Bipartite.from_matrix(votes.to_matrix()),
    ]
    assert all("simulated" in repr(data) for data in derived)


@given(codes)
def test_conversions_keep_every_cell(cells):
    data = typed(cells)
    assert data.matrix.indices.dtype == np.int32
    assert dense(data.T) == cells.T.tolist()
    assert dense(data.binary()) == (cells > 0).tolist()
    links = {(f"a{i}", j, "xyz"[k - 1]) for (i, j), k in np.ndenumerate(cells) if k}
    assert set(data.to_frame().itertuples(index=False, name=None)) == links
    again = Bipartite.from_matrix(data.to_matrix(), kind="typed")
    assert set(again.to_frame().itertuples(index=False, name=None)) == links


@given(codes, st.integers(0, 4), st.integers(0, 4))
def test_select_filters_events_before_agents(cells, per_event, per_agent):
    kept = cells[:, (cells > 0).sum(axis=0) >= per_event]
    kept = kept[(kept > 0).sum(axis=1) >= per_agent]
    chosen = typed(cells).select(min_agents_per_event=per_event, min_events_per_agent=per_agent)
    assert dense(chosen) == kept.tolist()


@pytest.mark.parametrize(
    ("choice", "expected"),
    [
        ([40, "10"], [10, 40]),
        (20.0, [20]),
        (range(15, 35), [20, 30]),
        (slice(20, 30), [20, 30]),
        ([True, False, False, True], [10, 40]),
        (pd.Series([True, False, False, False], index=[40, 30, 20, 10]), [40]),
        ("topic = tax", [10, 40]),
        ({"topic": "war"}, [20]),
        ("time <= 1990 and event > 10", [20, 30]),
        ([], []),
    ],
)
def test_ways_to_select(votes, choice, expected):
    chosen = votes.select(events=choice)
    assert chosen.events.tolist() == chosen.times.index.tolist() == expected


def test_unknown_labels_and_types_are_named(votes):
    assert votes.type_code(" NO") == 2
    with pytest.raises(ValueError, match="no agents 'Di'"):
        votes.select(["Ann", "Di"])
    with pytest.raises(ValueError, match=r"'nay' does not occur. The types are 'yes', 'no'"):
        votes.type_code("nay")


@pytest.mark.parametrize(
    ("by", "parts"),
    [
        ("decade", {1980: [10], 1990: [20, 30], 2000: [40]}),
        ("quarter", {"1989Q4": [10], "1990Q1": [20], "1990Q2": [30], "2001Q1": [40]}),
        ("topic", {"tax": [10, 40], "war": [20], None: [30]}),
    ],
)
def test_split_events(votes, by, parts):
    assert {key: part.events.tolist() for key, part in votes.split(by).items()} == parts


def test_transposing_twice_restores_times_and_attributes(votes):
    assert list(votes.T.agent_attributes) == ["topic", "time"]
    assert votes.T.T.times.equals(votes.times)
    assert repr(votes.T.T) == repr(votes)


def test_split_agents(votes):
    assert votes.split("party")["R"].agents.tolist() == ["Cy", "Bo"]
    with pytest.raises(ValueError, match="'topic', 'party'"):
        votes.split("colour")
    with pytest.raises(ValueError, match="time="):
        typed([[1]]).split("year")


@pytest.mark.parametrize(
    "table",
    [
        {"age": {"Ann": 1, "Bo": 2, "Cy": 3, "Di": 4}},
        {"age": [3, 1, 2]},
        {"who": ["Ann", "Bo", "Cy"], "age": [1, 2, 3]},
        pd.Series({"Bo": 2, "Ann ": 1, "Cy": 3}, name="age"),
        pd.DataFrame({"age": [1, 2, 3, 3], "who": ["Ann", "Bo", "Cy", "Cy"]}),
    ],
)
def test_attributes_are_matched_by_id(votes, table):
    assert votes.with_attributes(table).agent_attributes["age"].tolist() == [3, 1, 2]


def test_attributes_that_cannot_be_matched_are_refused(votes):
    numbered = Bipartite([[1], [1], [1]], [1, 2, 3], [1], "binary")
    with pytest.raises(ValueError, match="name none of the agents"):
        numbered.with_attributes(pd.DataFrame({"party": ["L", "R", "R"]}))
    with pytest.raises(ValueError, match="several rows for 'Ann', which differ in 'age'"):
        votes.with_attributes(pd.DataFrame({"who": ["Ann", "Ann"], "age": [1, 2]}))


@pytest.mark.parametrize(
    ("cells", "options", "kind", "types", "expected"),
    [
        ([[0, 1], [1, 1]], {}, "binary", (), [[0, 1], [1, 1]]),
        ([[True, False]], {}, "binary", (), [[1, 0]]),
        ([[1, np.nan]], {}, "binary", (), [[1, 0]]),
        ([["Yes", "yes "], ["NO", ""]], {}, "typed", ("Yes", "NO"), [[1, 1], [2, 0]]),
        ([["y", np.nan, "did not vote"]], {}, "typed", ("y",), [[1, 0, 0]]),
        ([["+", "-"]], {}, "typed", ("+", "-"), [[1, 2]]),
        ([[1, "1", 1.0, 2]], {"kind": "typed"}, "typed", (1, 2), [[1, 1, 1, 2]]),
        ([[1, 0, None]], {"kind": "typed", "absent": []}, "typed", (0, 1), [[2, 1, 0]]),
        ([[6, 0, 1]], {"kind": "typed", "absent": ["0"]}, "typed", (1, 6), [[2, 0, 1]]),
        (sparse.csr_array([[6, 0]]), {"kind": "typed", "absent": [0]}, "typed", (6,), [[1, 0]]),
        ([[6, 1]], {"kind": "typed", "absent": [0]}, "typed", (1, 6), [[2, 1]]),
        (sparse.coo_matrix([[2.5, 0]]), {"kind": "weighted"}, "weighted", (), [[2.5, 0]]),
        ([[2, -1]], {"kind": "weighted", "negative": "clip"}, "weighted", (), [[2, 0]]),
        ([[2, -99]], {"kind": "weighted", "absent": -99}, "weighted", (), [[2, 0]]),
    ],
)
def test_from_matrix(cells, options, kind, types, expected):
    data = Bipartite.from_matrix(cells, **options)
    assert (data.kind, data.types, dense(data)) == (kind, types, expected)


@pytest.mark.parametrize(
    ("cells", "options", "message"),
    [
        ([[1, 2]], {}, "weights or codes"),
        ([[1, 0, np.nan]], {}, "mix 0, 1 and blanks"),
        ([[1, 0]], {"kind": "typed"}, r"absent=\[0\]"),
        ([[1, 2]], {"kind": "binary"}, "must be 0 or 1; found 2"),
        ([[1, -2]], {"kind": "weighted"}, r"negative in the cells \(0, 1\)"),
        ([[np.inf]], {"kind": "weighted"}, "finite"),
        ([["a"]], {"absent": ["b"]}, "'b' does not occur. The values are 'a'"),
        ([range(1, 200)], {"kind": "typed"}, "the limit is 100"),
        ([1, 0], {}, "Expected a matrix"),
        (pd.DataFrame([[1], [0]], index=["a", "a"]), {}, "'a' occur more than once"),
    ],
)
def test_matrices_that_are_refused(cells, options, message):
    with pytest.raises(ValueError, match=message):
        Bipartite.from_matrix(cells, **options)


def test_from_networkx_keeps_isolated_nodes_and_attributes():
    graph = nx.Graph()
    graph.add_nodes_from([("lone", {"age": 1}), ("Ann", {"age": 2})], bipartite=0)
    graph.add_nodes_from([(2, 1), (1, 1)], bipartite=1)
    graph.add_edges_from([((1, 1), "Ann", {"n": 2.5, "vote": "no"})])
    data = Bipartite.from_networkx(graph, weight="n")
    assert (data.events.tolist(), dense(data)) == ([(2, 1), (1, 1)], [[0, 0], [0, 2.5]])
    assert data.agent_attributes.to_dict() == {"age": {"lone": 1, "Ann": 2}}
    assert Bipartite.from_networkx(graph, ["Ann"], type="vote").types == ("no",)
    with pytest.raises(ValueError, match="within one layer"):
        Bipartite.from_networkx(nx.path_graph(3), [0, 1])
    with pytest.raises(ValueError, match="Say which nodes"):
        Bipartite.from_networkx(nx.path_graph(3))


@given(codes)
def test_rca_is_balassas_index_with_zeros_for_empty_lines(cells):
    weights = cells.astype(int)
    data = Bipartite.from_matrix(weights * 0.1, kind="weighted")
    above, below = weights * weights.sum(), np.outer(weights.sum(axis=1), weights.sum(axis=0))
    np.testing.assert_allclose(data.rca_values(), above / np.maximum(below, 1))
    assert dense(data.rca()) == ((above >= below) & (weights > 0)).tolist()


@given(codes, st.sampled_from(["events", "agents"]))
def test_shuffle_keeps_attendance_and_tallies(cells, within):
    shuffled = bilink.shuffle(typed(cells), within).matrix.toarray()
    axis = 0 if within == "events" else 1
    assert np.array_equal(shuffled > 0, cells > 0)
    assert np.array_equal(np.sort(shuffled, axis), np.sort(cells, axis))


def test_shuffle_is_seeded_and_uniform():
    data = typed(np.tile([[1], [2], [3]], 6000))
    shuffled = bilink.shuffle(data, seed=1)
    assert dense(shuffled) == dense(bilink.shuffle(data, seed=1)) != dense(bilink.shuffle(data))
    _, counts = np.unique(shuffled.matrix.toarray(), axis=1, return_counts=True)
    assert len(counts) == 6
    assert abs(counts - 1000).max() < 120
    with pytest.raises(ValueError, match="these data are binary"):
        bilink.shuffle(data.binary())
