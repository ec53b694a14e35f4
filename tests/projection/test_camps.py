"""Camps against the exact optimum, and against planted ones."""

from collections import Counter
from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from networks import network, random_signs
from scipy import sparse
from scipy.optimize import LinearConstraint, milp

import bilink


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


@pytest.mark.parametrize("seed", range(6))
def test_groups_are_placed_as_a_direct_count_would(seed):
    net = network(random_signs(seed, 40, density=0.03))
    camps, rng = net.camps(), np.random.default_rng(seed)
    camp, group = camps.membership, dict(enumerate(rng.choice([*"ABCDEF", None], 40)))
    ends = [(camp[a], camp[b]) for a, b, sign in net.edges.iloc[:, :3].to_numpy() if sign < 0]
    assert set(camps.opposed) == {one for two in ends if two[0] != two[1] for one in two}
    places = camps.place(group, fewest=2)
    assert places["members"].to_dict() == Counter(filter(None, group.values()))
    for name, row in places.iterrows():
        sides = Counter(c for at, c in camp.dropna().items() if group[at] == name)
        sides = Counter({c: n for c, n in sides.items() if c in camps.opposed})
        assert [row[f"in_camp_{c}"] for c in camps.opposed] == [sides[c] for c in camps.opposed]
        assert row["sided"] == sides.total()
        if row["verdict"] == "placed":
            assert row["camp"] == max(sides, key=sides.get)
    assert places["camp"].notna().equals(places["verdict"] == "placed")


@pytest.mark.parametrize(
    ("first", "second", "neither", "verdict"),
    [
        (1, 0, 0, "too few"),
        (2, 1, 0, "split"),
        (3, 0, 0, "placed"),
        (4, 2, 6, "placed"),
        (5, 3, 0, "split"),
        (2, 1, 98, "too few"),
        (5, 0, 20, "too few"),
        (6, 0, 20, "placed"),
        (7, 1, 20, "too few"),
    ],
)
def test_a_few_members_do_not_speak_for_a_large_group(first, second, neither, verdict):
    membership = pd.Series([0] * first + [1] * second + [2] * neither, dtype="Int64")
    camps = bilink.Camps(membership, 0, 1, (0, 1), simulated=False)
    assert camps.place(dict.fromkeys(membership.index, "A"))["verdict"].item() == verdict


def test_with_no_opposed_camps_no_group_is_placed():
    places = network(np.ones((4, 4), int)).camps().place(dict.fromkeys(range(4), "A"))
    assert places[["members", "sided", "verdict"]].to_numpy().tolist() == [[4, 0, "too few"]]
