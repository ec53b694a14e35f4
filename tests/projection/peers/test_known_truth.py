"""False findings first, then power. benchmarks/peers.py has the long runs."""

import numpy as np
import pytest
from chambers import chamber, links
from samples import YES_NO, typed

import bilink
from bilink import Bipartite, datasets, pair_tests, project

RUNS = 20  # with a true rate of 5%, more than 3 of 20 happens 1.6% of the time


@pytest.mark.parametrize("named", [True, False], ids=["blocks named", "blocks chosen"])
@pytest.mark.parametrize("parties", [1, 4])
def test_untied_members_get_no_link(parties, named):
    found = []
    for seed in range(RUNS):
        data, sitting, party = chamber(seed, parties=parties)
        options = {"within": sitting if named else None, "given": party if parties > 1 else None}
        found.append(len(links(data, **options)))
    assert np.count_nonzero(found) <= 3
    assert len(links(data, "typed-bicm-present")) > 10


def test_bills_that_outlast_a_block_make_no_link():
    cases = (chamber(seed, n_sittings=160, days_per_bill=4) for seed in range(10))
    assert sum(len(links(data, within=sitting)) > 0 for data, sitting, _ in cases) <= 2


def test_the_quiet_members_of_a_small_party_are_not_tied_by_its_mean():
    cases = (chamber(seed, 24, 600, parties=4) for seed in range(5))
    found = [len(links(data, within=sitting, given=party)) for data, sitting, party in cases]
    assert np.count_nonzero(found) <= 1


@pytest.mark.parametrize("untyped", [False, True])
def test_traders_who_come_and_go_get_no_link(untyped):
    signs = {"opposing": None, "signed": True} if untyped else {"opposing": [("b", "s")]}
    found = []
    for seed in range(RUNS):
        states = datasets.market(seed, n_investors=120, n_groups=0)
        found.append(len(links(states.binary() if untyped else states, "peers", **signs)))
    assert np.count_nonzero(found) <= 3
    assert len(links(states.binary() if untyped else states, "hypergeometric", **signs)) > 3


def test_traders_who_both_mostly_buy_match_by_chance_no_more_than_their_p_values_say():
    rng, shape = np.random.default_rng(0), (600, 250)
    buyers = np.arange(shape[0]) < 150
    codes = np.where(buyers[:, None], 1, rng.integers(2, 5, shape)) * (rng.random(shape) < 0.08)
    table = pair_tests(Bipartite.from_matrix(codes, "typed", absent=[0]), "peers", within=5)
    p = table.to_frame().query("target < 150")["p_value"]
    assert (p < 0.01).mean() < 0.01
    assert (p < 0.001).mean() < 0.001


def test_ties_beyond_party_are_found_and_no_others():
    data, sitting, party = chamber(0, 80, 150, parties=4, pairs=6)
    edges = links(data, within=sitting, given=party, alpha=0.01)
    found = set(zip(edges["source"], edges["target"], edges["sign"], strict=True))
    assert found == {(2 * k, 2 * k + 1, 1) for k in range(6)}


def test_the_caucus_is_all_that_party_leaves_in_the_simulated_parliament():
    votes = datasets.parliament().data
    edges, caucus = links(votes, given="party"), votes.agent_attributes["caucus"]
    assert caucus[edges["source"]].all() and caucus[edges["target"]].all()
    assert 5 <= len(edges) <= 10


def test_planted_groups_of_traders_are_found_with_their_signs():
    states = datasets.market(5, n_investors=600, n_groups=4)
    edges = project(states, "peers", opposing=[("b", "s")]).edges
    group = states.agent_attributes["group"].str[-1]
    ends = zip(edges["source"].map(group), edges["target"].map(group), edges["sign"], strict=True)
    found = {("".join(sorted((a, b))), sign) for a, b, sign in ends}
    assert found == {("11", 1), ("22", 1), ("33", 1), ("44", 1), ("12", -1), ("34", -1)}


@pytest.mark.parametrize("majority", [10, 14])
@pytest.mark.parametrize("negated", [False, True])
def test_two_camps_are_found_however_motions_are_worded(majority, negated):
    camp = np.arange(20) >= majority
    codes = 1 + (camp[:, None] ^ (negated & (np.arange(200) % 2 == 0)))
    edges = links(typed(codes), within=2, alpha=0.01)
    assert len(edges) == 190
    two_strangers = (majority / 20) ** 2 + (1 - majority / 20) ** 2
    np.testing.assert_allclose(edges.query("sign > 0")["expected"] / 200, two_strangers, atol=0.1)
    assert ((camp[edges["source"]] == camp[edges["target"]]) == (edges["sign"] > 0)).all()


@pytest.fixture(scope="module")
def senate(shared):
    return bilink.read_voteview(shared / "data/voteview/S111_votes.csv.gz").data


def test_the_senate(senate):
    net = project(senate, "peers-present", opposing=YES_NO)
    assert len(net.edges) >= 4300
    assert not net.placebo(3).links.any()
    tests = pair_tests(senate, "peers-present", opposing=YES_NO, given="party").to_frame()
    top, state = tests[tests["sign"] > 0].nsmallest(20, "log10_p"), senate.agent_attributes["state"]
    assert (top["source"].map(state) == top["target"].map(state)).sum() >= 7


def test_dissident_democrats_are_not_each_others_enemies(shared):
    house = bilink.read_voteview(shared / "data/voteview/hou111kh.ord").data
    party = house.agent_attributes["party"]
    ballots = house.select(agents=party == party.mode()[0]).to_matrix()
    line = np.where((ballots == "yes").sum() >= (ballots == "no").sum(), "no", "yes")
    dissent = (ballots == line).sum(axis=1) / ballots.isin(["yes", "no"]).sum(axis=1)
    dissidents = dissent.nlargest(25).index
    edges = project(house, "peers-present", opposing=YES_NO, given="party").edges
    among = edges[edges["source"].isin(dissidents) & edges["target"].isin(dissidents)]
    assert set(among["sign"]) == {1}


def test_the_seimas_term(shared):
    folder = shared / "data/seimas/derived"
    votes = bilink.read(
        folder / "votes_long.csv.xz", agent="member_id", event="rollcall", type="vote",
        event_attributes=folder / "rollcalls.csv.gz", time="time", where="rollcall <= 9825",
    )  # fmt: skip
    term = votes.select(min_agents_per_event=71, min_events_per_agent=1)
    net = project(term, "peers-present", opposing=YES_NO)
    assert term.shape == (151, 6759)
    assert len(net.edges) >= 6000
    assert not net.placebo(1).links.any()
