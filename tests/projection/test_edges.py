"""What an edge says beside its test: shared events, effect size and names."""

import numpy as np
import pandas as pd
import pytest

from bilink import Bipartite, project


def typed(codes):
    n, m = codes.shape
    return Bipartite(codes, range(n), range(m), "typed", ["yes", "no"])


@pytest.mark.parametrize("density", [0.005, 0.6])
def test_shared_events_are_those_that_both_took_part_in(density):
    rng = np.random.default_rng(0)
    codes = rng.integers(1, 3, (60, 900)) * (rng.random((60, 900)) < density)
    net = project(typed(codes), "hypergeometric", opposing="any", alpha=0.9, correction="none")
    edges, present = net.edges, (codes > 0).astype(int)
    assert len(edges) > 5
    assert edges["shared"].tolist() == (present @ present.T)[edges.source, edges.target].tolist()


def test_the_effect_does_not_grow_with_the_number_of_events():
    camps = np.repeat([[1, 2] * 20, [2, 1] * 20], 2, axis=0)
    for times in (1, 10):
        net = project(typed(np.tile(camps, times)), "hypergeometric-binomial", opposing="any")
        assert net.edges["effect"].tolist() == pytest.approx(0.5 * net.edges["sign"])


def test_the_effect_of_too_little_overlap_is_the_share_missing():
    data = Bipartite.from_matrix(np.kron(np.eye(2), np.ones((3, 40))))
    edges = project(data, "hypergeometric", signed=True).edges
    assert edges.groupby("sign")["effect"].unique().map(list).to_dict() == {-1: [-1], 1: [0.5]}


def test_names_stand_beside_ids_where_there_are_any():
    data = Bipartite.from_matrix(np.kron(np.eye(2), np.ones((2, 40))))
    assert "source_name" not in project(data, "hypergeometric").edges
    named = data.with_attributes(pd.DataFrame({"Name": ["Ann", "Bo", "Cy", "Di"]}))
    edges = project(named, "hypergeometric").edges
    assert edges[["source_name", "target_name"]].to_numpy().tolist() == [
        ["Ann", "Bo"],
        ["Cy", "Di"],
    ]
