import networkx as nx
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import bilink
from bilink._checks import TooLargeError
from bilink.studies.influence import model as influence

KARATE = nx.karate_club_graph()


def cells(data):
    return data.matrix.toarray()


@st.composite
def graphs(draw):
    n = draw(st.integers(1, 9))
    graph = draw(st.sampled_from([nx.Graph, nx.DiGraph, nx.MultiGraph]))()
    graph.add_nodes_from(draw(st.permutations("abcdefghi"[:n])))
    ends = st.sampled_from(list(graph))
    graph.add_edges_from(draw(st.lists(st.tuples(ends, ends), max_size=14)))
    return graph


@given(graphs(), st.sampled_from(["all", "joined"]), st.integers(0, 99))
def test_the_record_is_a_breadth_first_walk_that_obeys_the_model(graph, spread, seed):
    record = bilink.record_cascades(graph, 4, seed=seed, spread=spread)
    same = bilink.simulate(graph, 4, seed=seed, spread=spread)
    assert np.array_equal(cells(record.data), cells(same))
    assert list(same.agents) == list(graph)
    for event, steps in record.steps.groupby("event"):
        start, joined = steps["agent"].iloc[0], steps.dropna(subset="type")
        walked = nx.DiGraph(graph)
        if spread == "joined":
            walked.remove_edges_from(list(walked.out_edges(set(graph) - set(joined["agent"]))))
        depth = nx.single_source_shortest_path_length(walked, start)
        assert sorted(steps["agent"]) == sorted(depth)
        assert steps["agent"].map(depth).is_monotonic_increasing
        assert steps["step"].tolist() == list(range(len(steps)))
        chosen = {}
        for step in steps.itertuples():
            assert (step.action == "started") == (step.reached_from is None) == (step.step == 0)
            assert step.step == 0 or walked.has_edge(step.reached_from, step.agent)
            assert (step.action == "copied") == (step.copied_from is not None)
            if step.action == "copied":
                assert graph.has_edge(step.copied_from, step.agent)
                assert chosen[step.copied_from] == step.type
            if step.action != "stayed out":
                chosen[step.agent] = step.type
        column = cells(same)[:, event - 1]
        assert chosen == {a: same.types[c - 1] for a, c in zip(graph, column, strict=True) if c}


def test_frequencies_match_the_chances_worked_out_by_hand():
    data = bilink.simulate(
        nx.path_graph(["u", "v"]),
        60_000,
        activity={"u": 0.2, "v": 0.6},
        copying=pd.Series({"v": 0.5, "u": 0.0}),
        preferences={"u": [3, 1], "v": [0, 1]},
    )
    u, v = cells(data)
    assert [(u > 0).mean(), (v > 0).mean()] == pytest.approx([0.6, 0.8], abs=0.007)
    assert (u == 1).mean() == pytest.approx(0.6 * 0.75, abs=0.007)
    assert (v == 1).mean() == pytest.approx(0.5 * 0.75 * 0.6 * 0.5, abs=0.005)


def test_order_and_whom_to_copy_are_uniform():
    steps = bilink.record_cascades(nx.complete_graph(4), 12_000, activity=1, copying=1).steps
    orders = steps["agent"].to_numpy().reshape(-1, 4)
    _, counts = np.unique(orders, axis=0, return_counts=True)
    assert len(counts) == 24
    assert counts == pytest.approx(500, abs=80)
    copied = steps["copied_from"].to_numpy()[3::4, None] == orders
    assert copied.mean(axis=0) == pytest.approx([1 / 3, 1 / 3, 1 / 3, 0], abs=0.015)


def test_one_seed_gives_one_result():
    first, again, other = (cells(bilink.simulate(KARATE, seed=seed)) for seed in (3, 3, 4))
    assert np.array_equal(first, again)
    assert not np.array_equal(first, other)


def test_events_simulated_in_blocks_line_up(monkeypatch):
    monkeypatch.setattr(influence, "BLOCK_STEPS", 600)
    record = bilink.record_cascades(KARATE, 10, activity=1)
    assert record.data.n_links == 340
    assert record.steps["event"].tolist() == np.repeat(range(1, 11), 34).tolist()


@pytest.mark.parametrize("n_types", [2, 3, 10])
def test_traits_keep_to_their_ranges(n_types):
    options = {"activity": (0.2, 0.3), "copying": [0.9, 1], "types": n_types}
    traits = bilink.record_cascades(KARATE, 1, concentration=(0.6, 0.7), **options).traits
    assert traits["activity"].between(0.2, 0.3).all()
    assert traits["copying"].between(0.9, 1).all()
    assert (traits.filter(like="prefers_") ** 2).sum(axis=1).between(0.6, 0.7).all()
    for exact in (1 / n_types, 0.8, 1):
        traits = bilink.record_cascades(KARATE, 1, concentration=exact, **options).traits
        assert traits["concentration"].to_numpy() == pytest.approx(exact, abs=1e-6)


def test_labels_and_plain_attributes_are_kept():
    grid = nx.grid_2d_graph(2, 2)
    nx.set_node_attributes(grid, {(0, 1): {"side": "left", "position": np.zeros(2)}})
    preferences = pd.DataFrame({"no": 0, "yes": 1}, index=list(grid))
    record = bilink.record_cascades(grid, 5, preferences=preferences, types=["yes", "no"])
    assert list(record.data.agents) == list(grid)
    assert set(record.steps["type"].dropna()) == {"yes"}
    assert list(record.data.agent_attributes) == ["side"]
    assert set(record.edges.itertuples(index=False, name=None)) == set(grid.edges)
    assert bilink.simulate(grid, preferences=preferences).types == ("no", "yes")
    for by_type in ({"no": 0, "yes": 1}, {node: {"no": 0, "yes": 2} for node in grid}):
        assert set(bilink.simulate(grid, preferences=by_type).to_frame()["type"]) == {"yes"}
    assert "Simulated" in repr(record)
    assert record.data.simulated


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"seed": -1}, "seed must be a whole number"),
        ({"n_events": 0}, "n_events must be a whole number"),
        ({"n_events": 2.5}, "n_events must be a whole number"),
        ({"activity": 50}, "between 0 and 1"),
        ({"activity": float("nan")}, "between 0 and 1"),
        ({"copying": (0.9, 0.1)}, r"\(low, high\)"),
        ({"copying": [0.1, 0.2, 0.3]}, "each of the 34 agents"),
        ({"copying": {0: 0.5}}, "no value for the agents 1, 2"),
        ({"concentration": 0.1}, "between 0.33 and 1"),
        ({"concentration": 0.5, "preferences": [1, 1]}, "not both"),
        ({"preferences": [1, 1], "types": 3}, "3 weights"),
        ({"preferences": [0, 0]}, "not all 0"),
        ({"preferences": pd.DataFrame({"x": 1, "y": 1}, range(34)), "types": ["x", "z"]}, "'z'"),
        ({"types": ["a", "a"]}, "distinct"),
        ({"types": 10**9}, "1 to 100"),
        ({"types": "abc"}, "list of labels"),
        ({"spread": "some"}, "'all', 'joined'"),
    ],
)
def test_bad_parameters_are_refused(options, message):
    with pytest.raises(ValueError, match=message):
        bilink.simulate(KARATE, **options)


def test_bad_graphs_and_huge_runs_are_refused():
    with pytest.raises(TypeError, match="networkx graph"):
        bilink.simulate([(0, 1)])
    with pytest.raises(ValueError, match="no nodes"):
        bilink.simulate(nx.Graph())
    for function in (bilink.simulate, bilink.record_cascades):
        with pytest.raises(TooLargeError, match="fewer events"):
            function(KARATE, 10**9)
