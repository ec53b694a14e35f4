"""The reports' conclusions follow the data, whatever the data are."""

import re
from itertools import combinations

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from report_tools import run_cells
from scipy.stats import hypergeom

import bilink
from bilink.notebooks import article
from bilink.notebooks.cases import changes, common, null_models, politics, reconstruction, votes

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")
FEW_RUNS = {"n_runs": 3, "sweep_runs": 2, "direct_runs": 1}


@pytest.fixture
def read(monkeypatch, tmp_path):
    """Run a notebook's cells in a folder of their own; `text` is all that they say."""
    monkeypatch.chdir(tmp_path)
    single = bilink.single_link_study(n_events=6)
    monkeypatch.setattr(bilink, "single_link_study", lambda: single)

    def run(name, **parameters):
        said = []
        monkeypatch.setattr(article, "_show", lambda shown, raw=False: raw and said.append(shown))
        variables = run_cells(name, **parameters)
        text = "\n".join(shown["text/plain"] for shown in said)
        assert not re.findall(r"\b(?:nan|inf)\b", text), text
        return variables | {"text": text, "summary": variables["report"].summary}

    return run


def save(frame, name="in.csv"):
    frame.to_csv(name, index=False)
    return name


def ballots(cells, parties=None):
    n, m = np.shape(cells)
    member, rollcall = np.indices((n, m)).reshape(2, -1)
    frame = pd.DataFrame({"member": member, "rollcall": rollcall, "vote": np.ravel(cells)})
    return frame if parties is None else frame.assign(party=np.array(parties)[member])


def coin_flips(*shape):
    return np.random.default_rng(0).choice(["yes", "no"], shape)


def test_random_votes_lead_to_no_claim(read):
    run = read(
        "politics", file=save(ballots(coin_flips(12, 100), list("AB") * 6)), span=40, window=20
    )
    for claim in "No pair of the 12", "too few parties or positive", "Nobody changed party":
        assert claim in run["text"]
    assert "no link under either null" in run["text"] and "prefer the typed" not in run["text"]


def test_parties_that_cut_across_the_blocs_are_not_called_allies(read):
    cells = np.repeat(coin_flips(2, 200), 4, axis=0)
    run = read("politics", file=save(ballots(cells, list("AB") * 4)))
    assert "no more often allies" in run["text"] and "Lower the parameter span" in run["text"]
    assert politics.party_links(run["net"]).iloc[:, 1:3].to_numpy().tolist() == [[12, 4], [16, 8]]


def test_votes_without_parties_get_communities(read):
    run = read("politics", file=save(ballots(np.repeat(coin_flips(2, 200), 4, axis=0))))
    assert "form 2 communities" in run["text"] and "do not say who changed party" in run["text"]


def test_own_votes_and_spells_give_the_simulated_parliaments_report(read):
    data, spells = bilink.datasets.parliament()
    rows = data.to_frame().iloc[:, :3].set_axis(["member", "rollcall", "vote"], axis=1)
    dates = data.times.rename("date").reset_index()
    tables = {"spells": save(spells, "spells.csv"), "rollcalls": save(dates, "dates.csv")}
    period = {"start": "2020-02", "end": 2020, "span": 200, "step": 100, "watch_at": "2020-08-01"}
    own = read("politics", file=save(rows), time="date", **tables, **period)["summary"]
    simulated = read("politics", **period)["summary"]
    assert own["headline"] == simulated["headline"] and own["headline"]["switches"] > 5
    assert own["findings"][-2:] == simulated["findings"][-2:]


def test_a_member_is_shown_in_the_party_of_the_period():
    spells = bilink.datasets.parliament().spells.groupby("agent")["group"]
    early, late = (votes.load(**period).data for period in ({"end": "2020-02"}, {"start": 2021}))
    assert early.agent_attributes["party"].to_dict() == spells.first().to_dict()
    assert late.agent_attributes["party"].to_dict() == spells.last().to_dict()
    assert f"{early.times.max():%Y-%m-%d}" == "2020-02-27"


@pytest.mark.parametrize(
    ("closer", "words"),
    [
        ([0, 1, 1, 1], "ends 30 roll calls before"),
        ([1, 0, 0, 1], "ends 30 roll calls after"),
        ([0, 1, 1, 0], "no closer"),
        ([1, 1, 1, 1], "in every window"),
    ],
)
def test_the_turning_point_is_the_last_crossing(closer, words):
    assert words in politics._turning_point(pd.Series(closer, [-60, -30, 0, 30], dtype=bool))


def test_single_trades_of_independent_investors(read):
    rng = np.random.default_rng(0)
    days = pd.bdate_range("2024-01-01", periods=60)
    trades = {"investor": rng.integers(0, 20, 600), "day": rng.choice(days, 600), "n": 5}
    frame = pd.DataFrame(trades | {"side": rng.choice(["buy", "sell"], 600)})
    run = read("investors", file=save(frame), side="side", quantity="n", end="2024-02", min_days=16)
    active = frame[frame["day"] < "2024-03"].groupby("investor")["day"].nunique() >= 16
    assert 1 < run["summary"]["headline"]["active_investors"] == active.sum() < 20
    assert "No pair" in run["text"] and "planted" not in run["text"]


def test_the_make_up_of_components_matches_a_direct_count():
    data = bilink.datasets.market(n_investors=300, n_groups=4)
    net = bilink.project(data, "hypergeometric-binomial", opposing=[("b", "s")])
    graph, table = net.to_networkx(), common.parts(net, "component", "category")
    category = data.agent_attributes["category"].astype(str)
    found = sorted(nx.connected_components(graph), key=len, reverse=True)[: len(table)]
    assert len(table) == 2
    for members, row in zip(found, table.itertuples(), strict=True):
        assert (row.size, row.links) == (len(members), graph.subgraph(members).number_of_edges())
        tails = {
            value: hypergeom.sf(n - 1, 300, (category == value).sum(), len(members))
            for value, n in category[list(members)].value_counts().items()
        }
        assert row.leans_to == min(tails, key=tails.get)
        assert row.p_adjusted == pytest.approx(min(tails.values()) * 2 * category.nunique())


@pytest.mark.parametrize(
    ("cells", "claim"),
    [
        (np.kron(np.eye(3), np.ones((8, 30))), "no more nested than a random one"),
        (np.tril(np.ones((12, 12))), "its degrees alone can account for that"),
        (np.random.default_rng(0).random((20, 30)) < 0.3, "no more nested than a random one"),
        (np.arange(1, 13).reshape(3, 4) / 1000, "too full"),
    ],
)
def test_nestedness_is_judged_by_the_data(read, cells, claim):
    pd.DataFrame(cells.astype(float)).add_prefix("c").rename(index="r{}".format).to_csv("in.csv")
    assert claim in read("null-models", file="in.csv", links="all", draws=200)["text"]


def test_nestedness_beyond_the_degrees_is_called_so():
    low = bilink.Ensemble("NODF", "bicm", 60.0, np.linspace(40, 50, 99))
    assert "more nested than its degrees" in null_models.on_nestedness(low, low).conclusion
    assert "none scored at least as high" in null_models.on_nestedness(low, low).detail


def test_the_correlation_is_that_of_the_cells():
    truth = bilink.datasets.davis()
    model = bilink.reconstruct(*null_models.totals(truth), "ecapm", n_links=60)
    p, true = model.link_probabilities().to_numpy(), truth.to_sparse().toarray()
    covariance = np.mean(p * true) - p.mean() * true.mean()
    expected = covariance / np.sqrt(p.mean() * (1 - p.mean()) * true.var())
    score = null_models.reconstruction_scores([model], truth)["correlation"].item()
    assert score == pytest.approx(expected)


def test_the_papers_figures_are_shown_only_for_its_experiment(read):
    nx.write_graphml(nx.cycle_graph(7), "ring.graphml")
    run = read("reconstruction", file="ring.graphml", n_events=2, **FEW_RUNS)
    assert "paper gives" not in run["text"] and "direct null cannot be run" in run["text"]
    assert "about as well as" in run["text"]
    assert reconstruction.load("ring.graphml")[1].number_of_edges() == 7


def test_the_projection_report_passes_its_options_on(read):
    davis = bilink.datasets.davis()
    davis.to_matrix().to_csv("in.csv")
    options = {"null": "fixed-degrees", "draws": 400, "seed": 5, "alpha": 0.1, "correction": "none"}
    net = read("projection", file="in.csv", transpose=True, signed=True, **options)["net"]
    expected = bilink.project(davis.T, signed=True, **options).edges
    assert len(expected) and net.edges.to_dict() == expected.to_dict()


def test_changes_since_an_earlier_run(read):
    def links(groups):
        rows = [
            (who, 40 * k + e) for k, group in enumerate(groups) for who in group for e in range(40)
        ]
        file = save(pd.DataFrame(rows, columns=["a", "e"]))
        return {"file": file, "agent": "a", "event": "e", "null": "hypergeometric"}

    before, after = (
        [["=x", "007", "NA"], ["b", "c", "gone"]],
        [["c", "b", "NA"], ["007", "=x", "n"]],
    )
    read("projection", **links(before), alpha=0.05, save_to="old_files")
    run = read("projection", **links(after), earlier="old.html")
    old, new = ({frozenset(p) for g in gs for p in combinations(g, 2)} for gs in (before, after))
    table = changes.link_changes(run["net"], "old_files/summary.json")
    for change, pairs in {"gained": new - old, "lost": old - new, "kept": old & new}.items():
        assert {frozenset(p) for p in table[table["change"] == change].values[:, :2]} == pairs
    assert "gained 4 links, lost 4 and kept 2" in run["text"]
    assert "4 involve someone who is in only one" in run["text"] and "alpha 0.05" in run["text"]
    with pytest.raises(ValueError, match="about other agents"):
        read("projection", earlier="old.html")


@pytest.mark.parametrize(
    ("name", "parameters", "message"),
    [
        ("politics", {"source": "voteview"}, "needs a file"),
        ("politics", {"source": "simulated", "file": "in.csv"}, "takes no file"),
        ("politics", {"start": 2030}, "from 7 January 2020 to"),
        ("politics", {"min_voters": 500}, "Lower min_voters"),
        ("politics", {"opposing": "yes"}, "in pairs"),
        ("politics", {"file": "in.csv", "end": 2020}, "set time"),
        ("politics", {"file": "in.csv", "party": "club"}, "club"),
        ("projection", {"agent": "who"}, "Set the parameter file"),
        ("projection", {"file": "in.csv", "agent": "member", "event": "rollcall"}, "Choose a null"),
        ("projection", {"earlier": "in.csv"}, "no saved network"),
        ("null-models", {"file": "in.csv", "agent": "member"}, "set agent, event and weight"),
    ],
)
def test_settings_that_cannot_be_meant_are_refused(read, name, parameters, message):
    save(ballots(coin_flips(4, 10)))
    with pytest.raises(ValueError, match=message):
        read(name, **parameters)


@pytest.mark.parametrize("name", ["politics", "investors", "null-models", "projection"])
def test_a_file_from_excel_gives_the_clean_file_s_data(read, name):
    rng = np.random.default_rng(0)
    cells = pd.MultiIndex.from_product([["Zo\xe9", *"ABCDEFG"], range(1, 13)], names=["who", "n"])
    frame = cells.to_frame(index=False).assign(
        day=lambda rows: pd.Timestamp("2023-12-31") + pd.to_timedelta(rows["n"], "D"),
        vote=rng.choice(["yes", "no"], 96),
        bought=rng.integers(0, 9, 96),
        sold=rng.integers(1, 9, 96),
    )
    frame.to_csv("excel.csv", sep=";", encoding="cp1252", date_format="%d/%m/%Y", index=False)
    parameters = {
        "politics": {"event": "n", "time": "day"},
        "investors": {"min_days": 1},
        "null-models": {"event": "n", "time": "day", "weight": "bought", "draws": 5},
        "projection": {"event": "n", "time": "day", "type": "vote", "null": "hypergeometric"},
    }[name] | {"agent": "who", "end": "2024-01-09"}
    clean = read(name, file=save(frame), **parameters)
    excel = read(name, file="excel.csv", encoding="cp1252", dayfirst=True, **parameters)
    assert excel["summary"]["data"]["sha256"] == clean["summary"]["data"]["sha256"]
    assert excel["summary"]["data"]["shape"] == [8, 9]


def test_a_market_that_moves_as_one_is_not_taken_for_ties(read):
    rng = np.random.default_rng(0)
    buys = (rng.random((12, 400)) < rng.choice([0.1, 0.9], 400)).ravel()
    days = pd.MultiIndex.from_product(
        [range(12), pd.bdate_range("2020", periods=400)], names=["investor", "day"]
    )
    frame = days.to_frame(index=False).assign(bought=1 * buys, sold=1 * ~buys)
    text = read("investors", file=save(frame))["text"]
    assert "shuffled, the mixture finds 66 links, against 66 in the data" in text
    assert "lean, finds 0 positive and no negative links" in text
