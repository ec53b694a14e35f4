"""Louvain communities against planted groups and against networkx."""

import networkx as nx
import numpy as np
import pytest
from scipy import sparse

from bilink.projection.communities import louvain


def communities(graph):
    labels = louvain(sparse.triu(nx.to_scipy_sparse_array(graph, weight=None), format="csr"))
    return [set(np.flatnonzero(labels == label).tolist()) for label in np.unique(labels)]


def test_planted_groups_are_found_and_unlinked_nodes_stay_alone():
    graph = nx.planted_partition_graph(6, 25, 0.6, 0.02, seed=0)
    graph.add_nodes_from([150, 151])
    assert communities(graph) == [*graph.graph["partition"], {150}, {151}]
    assert communities(nx.empty_graph(3)) == [{0}, {1}, {2}]


@pytest.mark.parametrize(
    "make",
    [
        lambda seed: nx.powerlaw_cluster_graph(300, 3, 0.5, seed=seed),
        lambda seed: nx.gnm_random_graph(300, 600, seed=seed),
        lambda seed: nx.watts_strogatz_graph(300, 4, 0.05, seed=seed),
    ],
)
def test_modularity_matches_that_of_networkx(make):
    gaps = [
        nx.community.modularity(graph, communities(graph))
        - nx.community.modularity(graph, nx.community.louvain_communities(graph, seed=0))
        for graph in map(make, range(8))
    ]
    assert abs(np.mean(gaps)) < 0.005
