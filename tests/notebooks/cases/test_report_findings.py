"""The reports' conclusions against planted truths and empty results. Cells run in this process."""

import re

import networkx as nx
import numpy as np
import pandas as pd
import planted
import pytest
from networks import network
from report_tools import assert_reads_cleanly, read_report

import bilink
from bilink.notebooks.cases import common, investors, null_models, politics, reconstruction
from bilink.notebooks.reports import choices

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")


@pytest.fixture(autouse=True)
def in_a_folder_of_its_own(monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)


def numbers(text):
    return [float(n.replace(",", "")) for n in re.findall(r"\d+(?:,\d{3})*(?:\.\d+)?", text)]


def chamber(camps, n_votes=300, loyalty=0.95, seed=0):
    """Members who follow their camp's coin, as 1 and -1; a camp of -1 follows none."""
    rng, camps = np.random.default_rng(seed), np.asarray(camps)
    lines = np.where(camps == 0, 1, -1)[:, None] * rng.choice([1, -1], n_votes)
    follows = rng.random(lines.shape) < np.where(camps < 0, 0.5, loyalty)[:, None]
    return np.where(follows, lines, -lines)


def read_votes(sides, parties=None, **parameters):
    """The politics report on these ballots, one vote a day. Parties may be one for each ballot."""
    member, rollcall = np.indices(sides.shape).reshape(2, -1)
    frame = pd.DataFrame({"member": member, "rollcall": rollcall})
    frame["vote"] = np.where(sides.ravel() > 0, "yes", "no")
    frame["date"] = np.datetime64("2000-01-01") + rollcall
    if parties is not None:
        frame["party"] = np.broadcast_to(np.array(parties).T, sides.T.shape).T.ravel()
    frame.to_csv("in.csv", index=False)
    return read_report("politics", file="in.csv", time="date", **{"placebos": 1} | parameters)


def test_random_votes_lead_to_no_claim_and_no_empty_figure():
    run = read_votes(chamber([-1] * 12, 80), list("AB") * 6)
    assert run["net"].edges.empty and not run["figures"] and not run["tables"]
    assert set(run["found"]) == {"peers-present", "beyond", "polarisation"}
    assert all(" no " in run["found"][topic] for topic in ("peers-present", "beyond"))


def test_every_party_is_accounted_for_and_only_clear_ones_are_placed():
    members = {
        "Left": [0] * 9,
        "Right": [1] * 7,
        "Torn": [0, 0, 1, 1],
        "Lone": [0],
        "Odd": [-1] * 3,
    }
    members["Mostly"] = [1, 1, 1, 0]
    parties = [party for party, camps in members.items() for _ in camps]
    run = read_votes(chamber(np.concatenate([*members.values()])), parties)
    places = run["places"]
    assert places["camp"].dropna().to_dict() == {"Left": 0, "Right": 1, "Mostly": 1}
    assert places["verdict"][["Torn", "Lone", "Odd"]].tolist() == ["split", "too few", "too few"]
    clauses = run["found"]["party camps"].split("; ")
    named = [[party for party in members if party in clause] for clause in clauses]
    assert named == [["Left"], ["Right", "Mostly"], ["Torn"], []]
    assert numbers(clauses[-1]) == [2, 6]
    assert numbers(run["found"]["camps"]) == [25, 2, 13, 12]
    assert run["summary"]["headline"]["unstable_triangles"] == 0


def test_parties_that_cut_across_the_camps_get_their_true_shares():
    run = read_votes(chamber([0] * 8 + [1] * 8), list("AB") * 8)
    assert numbers(run["found"]["parties"]) == [round(100 * 24 / 56), 50]
    assert set(run["places"]["verdict"]) == {"split"}


def test_a_pair_that_strays_together_is_the_one_tie_beyond_party():
    sides = chamber([0] * 15 + [1] * 15, 400, loyalty=0.8)
    sides[20] = sides[21]
    run = read_votes(sides, ["A"] * 15 + ["B"] * 15)
    assert run["beyond"].edges[["source", "target", "sign"]].to_numpy().tolist() == [[20, 21, 1]]
    assert numbers(run["found"]["beyond"]) == [1] and len(run["net"].edges) > 100


def test_repeated_votes_fool_the_papers_test_and_not_the_headline():
    sides = np.repeat(chamber([-1] * 14, 30), 10, axis=1)
    run = read_votes(sides, within=10)
    assert run["summary"]["headline"]["positive_links"] == 0 and len(run["mixture"].edges) > 10
    assert "do not take its links for lasting ties" in run["text"]
    assert "mixture" not in " ".join(run["summary"]["findings"])


@pytest.mark.parametrize(
    ("shares", "verdict"), [([0.1, 0.5, 0.9], "higher"), ([0.9, 0.1], "lower"), ([0.5] * 3, "not")]
)
def test_polarisation_is_said_to_change_only_where_it_does(shares, verdict):
    data, _ = planted.chamber(shares, n_members=40)
    table = bilink.polarization(data, by=(per := choices.suitable_period(data)))
    assert len(table) == len(shares)
    assert f" is {verdict} " in politics.on_polarisation(table, per).conclusion


def test_switchers_are_counted_as_people_and_a_list_with_no_skill_names_nobody():
    camps = np.repeat(np.repeat([0, 1], 15)[:, None], 800, axis=1)
    camps[0, 250:550] = camps[1, 400:] = 1
    camps[2, 790:] = 1
    by_camp = [chamber([camp] * 30, 800) for camp in (0, 1)]
    run = read_votes(np.where(camps, *by_camp[::-1]), np.where(camps, "B", "A"), span=150)
    assert numbers(run["found"]["switches"]) == [4, 3, 2]
    assert bilink.SwitchingStudy.REASONS["short after"] in run["text"]
    assert not run["moves"].moved_before and not run["backtest"].has_skill and "watch" not in run


def test_polarisation_is_compared_where_it_is_known_and_a_dip_between_is_told():
    index = pd.Series([0.0, 0.7, 0.3, 0.7], range(2000, 2004))
    table = pd.DataFrame({"index": index, "lower": (index - 0.05).clip(0), "upper": index + 0.05})
    table.loc[2000, "upper"] = 0.9
    conclusion = politics.on_polarisation(table, "year").conclusion
    assert [year for year in numbers(conclusion) if year > 1] == [2003, 2001, 2001, 2002]


def test_a_share_of_pairs_says_when_many_never_met():
    sides, parties = chamber([0, 1] * 12, 400), list("AB") * 12
    member, rollcall = np.nonzero(np.kron(np.eye(2), np.ones((12, 200))))
    frame = pd.DataFrame(
        {"member": member, "rollcall": rollcall, "party": np.take(parties, member)}
    )
    frame.assign(vote=np.where(sides[member, rollcall] > 0, "yes", "no")).to_csv("in.csv")
    run = read_report("politics", file="in.csv", within=5, placebos=0)
    assert numbers(run["found"]["parties"])[-1] == round(100 * 12 * 12 / 276)


def test_no_side_is_claimed_after_a_leader_who_trades_both_at_once():
    trades = planted.trades(copied=0.8, n_agents=20, n_trades=3000).assign(side="buy")
    both = pd.concat([trades, trades[trades["agent"] == 0].assign(side="sell")])
    for table, told in (trades, True), (both, False):
        leaders = bilink.lead_lag(table, "agent", "time", side="side")
        assert len(leaders.edges) == 1
        assert ("side" in investors.on_leaders(leaders, "60s").conclusion) == told


def test_a_late_change_of_party_does_not_carry_the_member_s_record_along():
    parties = np.repeat([["A"]] * 8 + [["B"]] * 8, 300, axis=1)
    parties[:3, 290:] = "C"
    run = read_votes(chamber([0] * 8 + [1] * 8), parties)
    assert run["places"]["members"].to_dict() == {"A": 8, "B": 8}
    assert run["net"].nodes.loc[0, ["party", "main_party"]].tolist() == ["C", "A"]


def test_allies_who_oppose_nobody_are_no_camp():
    signs = np.zeros((7, 7), int)
    signs[0, 1] = signs[2, 3] = signs[4, 5] = 1
    signs[0, 2] = -1
    finding = common.on_camps((net := network(signs)).camps(), net, "members")
    assert numbers(finding.conclusion) == [4, 2, 2, 2] and numbers(finding.detail) == [1, 2, 1]


def test_a_span_may_be_a_period_and_a_switch_may_pass_through_no_party():
    camps = np.repeat(np.repeat([0, 1], 8)[:, None], 400, axis=1)
    camps[0, 200:] = 1
    by_camp = [chamber([camp] * 16, 400) for camp in (1, 0)]
    parties = np.where(camps, "B", "A").astype(object)
    parties[0, 195:200] = "none"
    run = read_votes(np.where(camps, *by_camp), parties, span="4 months", unaffiliated="none")
    assert run["study"].switches[["old", "new"]].to_numpy().tolist() == [["A", "B"]]
    assert run["study"].unit == "months"


def test_with_no_parties_camps_are_still_found():
    run = read_votes(chamber([0] * 7 + [1] * 5))
    assert numbers(run["found"]["camps"]) == [12, 2, 7, 5] and run["figures"][0].color == "camp"
    assert not {"parties", "beyond"} & set(run["found"])


@pytest.mark.parametrize("signs", [[1, 0, 0], [-1, 0, 0], [1, 1, 1], [-1, -1, -1], [1, 1, -1]])
def test_the_smallest_networks_read_cleanly(signs):
    net = network([[0, *signs[:2]], [0, 0, signs[2]], [0, 0, 0]])
    parts = common.parts_table(bilink.group_summary(net, "community"), None, "community")
    findings = [
        common.on_camps(net.camps(), net, "agents"),
        common.on_parts(parts, "agents", None, 0.01),
    ]
    assert common.on_balance(bilink.balance_baseline(net)) is None
    assert_reads_cleanly(" ".join([net.count_in_words, *(f[1] + f[2] for f in findings if f)]))


@pytest.mark.parametrize("copied", [0, 0.8])
def test_leaders_are_named_only_where_one_was_planted(copied):
    trades = planted.trades(copied=copied, n_agents=20, n_trades=3000)
    trades.assign(side="buy", n=1).to_csv("in.csv", index=False)
    columns = {"agent": "agent", "day": "time", "side": "side", "quantity": "n"}
    run = read_report("investors", file="in.csv", placebos=1, **columns)
    links = run["leaders"].edges[["source", "target"]].to_numpy().tolist()
    assert links == [[0, 1]] * bool(copied)
    assert run["found"]["leaders"].startswith("One investor" if copied else "No investor")


def test_a_market_that_moves_as_one_is_not_taken_for_ties():
    rng = np.random.default_rng(0)
    buys = (rng.random((12, 400)) < rng.choice([0.1, 0.9], 400)).ravel()
    days = [range(12), pd.bdate_range("2020", periods=400)]
    frame = pd.MultiIndex.from_product(days, names=["investor", "day"]).to_frame(index=False)
    frame.assign(bought=1 * buys, sold=1 * ~buys).to_csv("in.csv", index=False)
    run = read_report("investors", file="in.csv")
    assert run["net"].edges.empty and len(run["mixture"].edges) == 66
    assert list(run["found"]) == ["peers"] and run["summary"]["headline"]["components"] == 0


@pytest.mark.parametrize(
    ("cells", "claim"),
    [
        (np.kron(np.eye(3), np.ones((8, 30))), "not shown to be more nested"),
        (np.tril(np.ones((12, 12))), "its degrees alone can account for that"),
        (np.random.default_rng(0).random((20, 30)) < 0.3, "not shown to be more nested"),
        (np.arange(1, 13).reshape(3, 4) / 1000, "too full"),
    ],
)
def test_nestedness_is_judged_by_the_data(cells, claim):
    pd.DataFrame(cells.astype(float)).add_prefix("c").rename(index="r{}".format).to_csv("in.csv")
    assert claim in read_report("null-models", file="in.csv", links="all", draws=200)["text"]


@pytest.mark.parametrize(("observed", "claim"), [(60, "more"), (30, "less")])
def test_nestedness_beyond_the_degrees_is_called_so(observed, claim):
    nodf = bilink.Ensemble("NODF", "fixed-degrees", observed, np.linspace(40, 50, 99))
    assert f"{claim} nested than its degrees" in null_models.on_nestedness(nodf, nodf).conclusion


@pytest.mark.parametrize(("alphas", "at_edge"), [([1e-6, 1e-4], True), ([1e-6, 0.05, 0.99], False)])
def test_a_best_level_at_the_edge_of_the_grid_is_called_so(alphas, at_edge):
    study = bilink.recovery_study(bilink.datasets.karate(), 4, alphas=alphas)
    assert ("the largest" in reconstruction.on_f1(study).conclusion) == at_edge


def test_the_papers_figures_are_shown_only_for_its_experiment(monkeypatch):
    single = bilink.single_link_study(n_events=6)
    monkeypatch.setattr(bilink, "single_link_study", lambda: single)
    nx.write_graphml(nx.cycle_graph(7), "ring.graphml")
    few = {"n_events": 2, "n_runs": 3, "sweep_runs": 2, "direct_runs": 1}
    run = read_report("reconstruction", file="ring.graphml", **few)
    assert not {"published", "direct"} & set(run["found"])
    assert run["summary"]["headline"]["true_links"] == 7
