"""Group counts, enrichment, the balance baseline and link changes, against direct counts."""

from collections import Counter
from itertools import combinations, permutations

import numpy as np
import pandas as pd
import pytest
from networks import network, random_signs
from scipy.stats import hypergeom

import bilink

PARTY = dict(enumerate(["b", "a", "a", None, "c", "a", "b", "a", "b", None]))


@pytest.mark.parametrize("directed", [False, True])
def test_links_by_group_match_a_count_over_all_pairs(directed):
    signs = random_signs(0, 10)
    net = network(signs, directed=directed).with_attributes(pd.Series(PARTY, name="Party"))
    counts = Counter()
    for i, j in (permutations if directed else combinations)(range(10), 2):
        if PARTY[i] and PARTY[j]:
            groups = tuple((list if directed else sorted)([PARTY[i], PARTY[j]]))
            counts.update([(*groups, "pairs"), (*groups, signs[i, j])])
    table = bilink.group_links(net, "party")
    assert len(table) == (9 if directed else 6)
    for group, other, *found in table.itertuples(index=False):
        assert found == [counts[group, other, key] for key in ("pairs", 1, -1)]

    inside = table[table["group"] == table["other"]].iloc[:, 2:].to_numpy()
    pooled = bilink.group_links(net, PARTY, pooled=True)
    assert pooled.loc["within"].tolist() == inside.sum(axis=0).tolist()
    assert pooled.sum().tolist() == table.iloc[:, 2:].sum().tolist()
    summary = bilink.group_summary(net, "Party")
    assert summary["size"].tolist() == [4, 3, 1]
    assert summary[["pairs", "positive", "negative"]].to_numpy().tolist() == inside.tolist()


def test_enrichment_is_hypergeometric_among_agents_with_a_known_value():
    group = dict(enumerate([0, 0, 0, 0, 1, 0, 1, 2, 1, 1]))
    table = bilink.enrichment(network(np.zeros((10, 10), int)), group, PARTY)
    wanted = {(0, "a"): hypergeom.sf(2, 8, 4, 4), (1, "b"): hypergeom.sf(1, 8, 3, 3)}
    wanted |= {(0, "b"): hypergeom.sf(0, 8, 3, 4), (1, "c"): hypergeom.sf(0, 8, 1, 3)}
    assert table.set_index(["group", "value"])["p_value"].to_dict() == pytest.approx(wanted)
    assert table["p_adjusted"].tolist() == pytest.approx(np.minimum(6 * table["p_value"], 1))


def test_a_network_with_no_link_gives_empty_measures():
    net = network(np.zeros((10, 10), int))
    camp = net.camps().membership
    assert bilink.enrichment(net, camp, PARTY).empty and bilink.group_summary(net, camp).empty
    assert bilink.group_links(net, camp).empty and bilink.link_changes(net, net).empty
    assert not bilink.group_links(net, camp, pooled=True).any(axis=None)
    assert bilink.balance_baseline(net) == bilink.BalanceBaseline(0, 0, 0, 0)


@pytest.mark.parametrize("seed", range(4))
def test_the_balance_baseline_is_that_of_all_shuffles(seed):
    signs = np.triu(random_signs(seed, 6, density=0.8))
    links = list(zip(*np.nonzero(signs), strict=True))
    triangles = [set(combinations(three, 2)) for three in combinations(range(6), 3)]
    triangles = [sides for sides in triangles if sides <= set(links)]
    unstable = np.array(
        [
            sum(len(sides.intersection(negative)) % 2 for sides in triangles)
            for negative in combinations(links, np.count_nonzero(signs < 0))
        ]
    )
    baseline = bilink.balance_baseline(network(signs))
    assert (baseline.expected, baseline.std) == pytest.approx((unstable.mean(), unstable.std()))
    assert baseline.p_bound >= np.mean(unstable <= baseline.unstable) - 1e-12


def test_ids_match_as_numbers_and_as_text():
    signs = random_signs(0, 5)
    assert network(signs).compare(network(signs, list("01234"))).jaccard == 1
    assert network(signs).compare(network(signs, ["00", "01", "02", "03", "04"])).jaccard == 0


@pytest.mark.parametrize("directed", [False, True])
def test_link_changes_match_sets_of_links(directed):
    then = network(random_signs(1, 6), ["5", "3", "gone", "1", "2", "0"], directed)
    now = network(random_signs(2, 6), directed=directed)

    def links(edges):
        ends = edges[["source", "target"]].astype(str).to_numpy()
        return set(zip(map(tuple if directed else frozenset, ends), edges["sign"], strict=True))

    old, new = links(then.edges), links(now.edges)
    changes = bilink.link_changes(now, then)
    for change, wanted in {"gained": new - old, "lost": old - new, "kept": old & new}.items():
        assert wanted and links(changes[changes["change"] == change]) == wanted
    in_one = changes[["source", "target"]].isin([4, "gone"]).any(axis=1)
    assert changes["in_both_runs"].tolist() == (~in_one).tolist()
    assert changes.equals(bilink.link_changes(now, then.edges.astype(str), then.agents))
    assert now.compare(then).jaccard == len(old & new) / len(old | new)


def test_the_main_group_is_the_one_with_most_links():
    groups = {"Ann": "AAAB", "Bo": "AABB", "Cy": "---A", "Di": "B..A", "Ed": "C..."}
    rows = [(who, at, g) for who, gs in groups.items() for at, g in enumerate(gs) if g != "."]
    table = pd.DataFrame(rows, columns=["who", "vote", "party"])
    data = bilink.Source(table, agent="who", event="vote", party="party").load()
    found = bilink.main_group(data)
    assert found.name == "main_party"
    assert found.dropna().to_dict() == {"Ann": "A", "Bo": "B", "Di": "A", "Ed": "C"}
    assert bilink.main_group(data.take(events=[1, 2])).dropna().to_dict() == {"Ann": "A", "Bo": "B"}
