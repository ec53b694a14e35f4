"""Camps against the exact optimum, and against planted ones."""

from itertools import combinations

import numpy as np
import pytest
from networks import network, random_signs
from scipy import sparse
from scipy.optimize import LinearConstraint, milp


def least_frustrated(signs, two_camps=False):
    """An integer program with a variable for each pair, which is 1 if the two are apart."""
    pairs = {pair: at for at, pair in enumerate(combinations(range(len(signs)), 2))}
    triples = combinations(range(len(signs)), 3)
    sides = np.array([[pairs[pair] for pair in combinations(three, 2)] for three in triples])
    # No pair is apart unless one of its two is apart from any third; nor, in two camps, all three.
    rules = [(1, -1, -1), (-1, 1, -1), (-1, -1, 1), (0.5, 0.5, 0.5)][: 3 + two_camps]
    at = np.repeat(np.arange(len(sides)), 3), sides.ravel()
    constraints = [
        LinearConstraint(sparse.csr_array((np.tile(rule, len(sides)), at)), ub=sum(rule) > 0)
        for rule in rules
    ]
    costs = signs[np.triu_indices(len(signs), 1)]
    best = milp(costs, constraints=constraints, integrality=1, bounds=(0, 1))
    return round(best.fun) + np.count_nonzero(costs < 0)


def recount(net, membership):
    first, second = (net.edges[end].map(membership) for end in ("source", "target"))
    return ((first == second) != (net.edges["sign"] > 0)).sum()


@pytest.mark.parametrize("most", [None, 2])
def test_small_graphs_reach_the_exact_optimum(most):
    for seed in range(18):
        signs = random_signs(seed, 8 + seed % 4, [0.3, 0.6, 1][seed % 3], [0.3, 0.6][seed % 2])
        net = network(signs)
        camps = net.camps(most)
        assert camps.frustrated == least_frustrated(signs, most == 2)
        assert camps.frustration == recount(net, camps.membership) / len(net.edges)
        assert camps.membership.nunique() <= (most or len(signs))


def planted(sizes, inside, between, flipped=0.0):
    rng, camp = np.random.default_rng(0), np.repeat(range(len(sizes)), sizes)
    same = camp[:, None] == camp
    signs = np.where(same, 1, -1) * (rng.random(same.shape) < np.where(same, inside, between))
    return camp, network(signs * np.where(rng.random(same.shape) < flipped, -1, 1))


@pytest.mark.parametrize(
    ("sizes", "inside", "between", "flipped"),
    [([300, 250], 0.001, 0.03, 0), ([90, 60, 40], 0.4, 0.3, 0.08), ([40, 30, 20, 10], 1, 0, 0)],
)
def test_planted_camps_are_found(sizes, inside, between, flipped):
    truth, net = planted(sizes, inside, between, flipped)
    camps = net.camps()
    linked = (net.nodes["degree"] > 0).to_numpy()
    assert camps.membership[linked].tolist() == truth[linked].tolist()
    assert camps.membership[~linked].isna().all()
    assert camps.frustration == pytest.approx(flipped, abs=0.01)


def test_a_long_balanced_chain_has_two_camps_and_no_frustration():
    camps = network(np.diag(np.random.default_rng(0).choice([-1, 1], 999), 1)).camps()
    assert (len(camps.sizes), camps.frustrated) == (2, 0)


def test_no_links_make_no_camps_and_bad_options_are_refused():
    net = network(np.zeros((3, 3), int))
    assert net.camps().membership.isna().all() and net.camps().frustration == 0
    assert repr(net.camps()).startswith("Camps: 0;")
    with pytest.raises(ValueError, match="most must be"):
        net.camps(0)


def test_a_pair_that_is_linked_both_ways_counts_twice():
    net = network([[0, 1, -1], [1, 0, 1], [-1, 0, 0]], directed=True)
    assert net.camps().membership.tolist() == [0, 0, 1] and net.camps().frustration == 1 / 5
    assert net.nodes[["out_degree", "in_degree"]].to_numpy().tolist() == [[2, 2], [2, 1], [1, 2]]
