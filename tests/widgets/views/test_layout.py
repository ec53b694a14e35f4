import networkx as nx
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial import KDTree
from scipy.spatial.distance import cdist, pdist

from bilink.widgets import network_layout


def signed(graph, negative=()):
    nx.set_edge_attributes(graph, 1, "sign")
    graph.add_edges_from(negative, sign=-1)
    return graph


def test_a_seed_gives_one_layout():
    graph = nx.karate_club_graph()
    assert network_layout(graph, seed=3).equals(network_layout(graph, seed=3))
    assert not network_layout(graph, seed=3).equals(network_layout(graph, seed=4))


@given(st.integers(0, 60), st.floats(0, 3), st.integers(0, 10**6))
def test_any_graph_is_laid_out_with_its_linked_nodes_apart(n, links_per_node, seed):
    graph = nx.gnm_random_graph(n, int(n * links_per_node), seed=seed)
    signs = np.random.default_rng(seed).choice([-1, 1, 1], len(graph.edges))
    nx.set_edge_attributes(graph, dict(zip(graph.edges, signs, strict=True)), "sign")
    xy = network_layout(graph, seed=seed)
    assert xy.index.tolist() == list(graph)
    assert np.isfinite(xy.to_numpy()).all() and not xy.duplicated().any()
    linked = [node for node, degree in graph.degree if degree]
    assert pdist(xy.loc[linked]).min(initial=1) > 0.7


@pytest.mark.parametrize("size", [30, 400], ids=["sprung", "coarsened"])
def test_planted_groups_stay_together(size):
    graph = nx.planted_partition_graph(4, size, 14 / size, 0.2 / size, seed=1)
    xy = network_layout(graph).to_numpy()
    nearest = KDTree(xy).query(xy, k=2)[1][:, 1]
    assert np.mean(nearest // size == np.arange(len(xy)) // size) > 0.95


def test_negative_links_do_not_pull():
    ring = network_layout(signed(nx.cycle_graph(20))).to_numpy()
    crossed = network_layout(signed(nx.cycle_graph(20), [(0, 10), (3, 14)])).to_numpy()
    np.testing.assert_allclose(pdist(ring), pdist(crossed))


def test_significant_links_pull_harder():
    graph = nx.complete_graph(40)
    for a, b, values in graph.edges(data=True):
        values["log10_p"] = -900 if a % 2 == b % 2 else -5
    xy = network_layout(graph).to_numpy()
    assert cdist(xy[::2], xy[1::2]).mean() > 2 * pdist(xy[::2]).mean()


def test_components_are_packed_apart_with_opponents_side_by_side():
    cliques = nx.disjoint_union_all([nx.complete_graph(6)] * 30)
    graph = signed(cliques, [(0, 179)])
    graph.add_nodes_from(range(180, 400))
    xy = network_layout(graph).to_numpy()
    parts = xy[:180].reshape(30, 6, 2)
    centres = parts.mean(axis=1)
    radius = np.linalg.norm(parts - centres[:, None], axis=2).max()
    assert pdist(centres).min() > 2 * radius
    assert np.linalg.norm(centres[0] - centres[-1]) < 1.3 * pdist(centres).min()
    assert xy[180:, 1].max() < xy[:180, 1].min()
    assert 1 < np.ptp(xy[:, 0]) / np.ptp(xy[:, 1]) < 2


@pytest.mark.parametrize("sizes", [(30, 20, 12, 8), (20, 15, 15), (40, 10, 9, 8, 4)])
def test_those_with_one_opponent_stand_on_one_side_of_it(sizes):
    cliques = nx.disjoint_union_all(map(nx.complete_graph, sizes))
    rest = range(sizes[0], sum(sizes))
    xy = network_layout(signed(cliques, [(at % sizes[0], at) for at in rest])).to_numpy()
    largest, second, *others = (p.mean(axis=0) for p in np.split(xy, np.cumsum(sizes)[:-1]))
    assert all((other - largest) @ (second - largest) > 0 for other in others)
