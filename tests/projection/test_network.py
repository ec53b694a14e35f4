from collections import Counter
from itertools import combinations

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from samples import YES_NO, blocks, two_camps, typed

import bilink
from bilink import Bipartite, project
from bilink.projection import balance as triangles

LABELS = ["Ačas", "<b>&", "=1+1", "NA", "007", "-5"]


@pytest.fixture(scope="module")
def net():
    data = Bipartite.from_matrix(pd.DataFrame(blocks(3, 40).matrix.toarray(), index=LABELS))
    attributes = {
        "party": ["a", "a", None, "b", "b", "b"],
        "born": pd.to_datetime(["1950-01-02"] * 5 + [None]),
        "label": [1.5, np.nan, 1, 1, 1, 1],
        "community": list("uvwxyz"),
    }
    data = data.with_attributes(agents=pd.DataFrame(attributes, index=LABELS))
    return project(data, "hypergeometric", signed=True)


def test_node_table(net):
    nodes = net.nodes
    assert nodes.index.tolist() == LABELS
    assert nodes.iloc[0, :5].tolist() == [5, 2, 3, 0, 0]
    assert nodes.community.tolist() == [0, 0, 0, 1, 1, 1]
    assert nodes.community_attribute.tolist() == list("uvwxyz")


def test_components_are_numbered_by_size():
    matrix = np.repeat(np.eye(3), 40, axis=1)[[0, 1, 1, 2, 2, 2]]
    nodes = project(Bipartite.from_matrix(matrix), "hypergeometric").nodes
    assert nodes.component.tolist() == [2, 1, 1, 0, 0, 0]


def test_balance_against_enumeration(monkeypatch):
    monkeypatch.setattr(triangles, "PATHS_PER_STEP", 50)
    net = project(
        typed(two_camps(1)),
        "hypergeometric-binomial",
        opposing=YES_NO,
        alpha=0.6,
        correction="none",
    )
    sign = net.edges.set_index(["source", "target"]).sign.to_dict()
    triads = (
        [sign.get(pair, 0) for pair in combinations(t, 2)] for t in combinations(range(24), 3)
    )
    wanted = Counter(signs.count(-1) for signs in triads if all(signs))
    balance = net.balance()
    assert list(vars(balance).values()) == [wanted[k] for k in range(4)]
    assert balance.unstable == wanted[1] + wanted[3] and min(wanted.values()) > 0


def test_comparison_goes_by_label_and_sign(net):
    matrix = np.repeat(np.eye(2), 40, axis=1)[[0, 0, 0, 1]]
    frame = pd.DataFrame(matrix, index=["NA", "<b>&", "Ačas", "new"])
    found = net.compare(project(Bipartite.from_matrix(frame), "hypergeometric"))
    assert found.shared.to_numpy().tolist() == [["Ačas", "<b>&", 1]]
    assert (len(found.only_first), len(found.only_second), found.jaccard) == (14, 2, 1 / 17)


@pytest.mark.parametrize(
    ("name", "read"), [("n.graphml", nx.read_graphml), ("n.GEXF", nx.read_gexf)]
)
def test_graph_files(net, tmp_path, name, read):
    net.save(tmp_path / name)
    graph = read(tmp_path / name)
    assert list(graph) == LABELS and graph.number_of_edges() == 15
    assert graph.edges["Ačas", "NA"]["sign"] == -1
    assert graph.edges["Ačas", "=1+1"]["log10_p"] == net.edges.log10_p[1]
    assert graph.nodes["NA"]["party"] == "b" and "party" not in graph.nodes["=1+1"]
    assert graph.nodes["NA"]["born"].startswith("1950-01-02")


def test_tables(net, tmp_path):
    net.save(tmp_path / "new folder/edges.parquet")
    pd.testing.assert_frame_equal(pd.read_parquet(tmp_path / "new folder/edges.parquet"), net.edges)
    net.save(tmp_path / "nodes.tsv.gz", table="nodes")
    saved = pd.read_csv(tmp_path / "nodes.tsv.gz", sep="\t", dtype=str, keep_default_na=False)
    assert saved.agent.tolist() == ["Ačas", "<b>&", "'=1+1", "NA", "007", "-5"]


def test_an_empty_network_saves_and_lists_its_nodes(tmp_path):
    net = project(Bipartite.from_matrix(np.eye(3)), "hypergeometric")
    for name in ("a.csv", "a.parquet", "a.gexf", "a.graphml"):
        net.save(tmp_path / name)
    assert len(nx.read_graphml(tmp_path / "a.graphml")) == len(net.to_networkx()) == 3
    assert list(pd.read_csv(tmp_path / "a.csv")) == list(net.edges)


def test_a_failed_save_keeps_the_earlier_file(net, tmp_path, monkeypatch):
    def fail(self, path, **options):
        path.write_text("half")
        raise OSError("disk full")

    (tmp_path / "net.csv").write_text("earlier")
    monkeypatch.setattr(pd.DataFrame, "to_csv", fail)
    with pytest.raises(OSError, match="disk full"):
        net.save(tmp_path / "net.csv")
    assert [path.read_text() for path in tmp_path.iterdir()] == ["earlier"]


def test_an_unknown_format_lists_the_known(net, tmp_path):
    with pytest.raises(ValueError, match=r"\.parquet, \.graphml"):
        net.save(tmp_path / "net.doc")


def test_words_say_what_was_done(tmp_path):
    data = bilink.datasets.parliament().data.take(events=slice(100))
    net = project(
        data, "hypergeometric-binomial", opposing=YES_NO, presence="given", correction="bh"
    )
    for text in (net.methods(), repr(net)):
        for phrase in (
            "simulated",
            "who took part is given",
            "Benjamini-Hochberg",
            f"{net.n_tests:,}",
        ):
            assert phrase in text
    assert "yes against no" in net.methods()
    assert "simulated" in repr(net.compare(net))
    net.save(tmp_path / "net.csv")
    assert pd.read_csv(tmp_path / "net.csv").simulated.all()


@pytest.mark.parametrize("correction", bilink.CORRECTIONS)
def test_a_stricter_network_is_the_one_projected_at_that_alpha(correction):
    rng = np.random.default_rng(0)  # those who attend together both agree and differ often
    votes = typed(
        rng.integers(1, 3, (16, 200)) * np.kron(np.eye(2, dtype=int), np.ones((8, 100), int))
    )
    asked = {"null": "hypergeometric-binomial", "opposing": "any", "correction": correction}
    loose = bilink.project(votes, alpha=0.9, **asked)
    assert loose.edges["ambivalent"].any()
    for alpha in 0.9, 0.05, 1e-4, 1e-200:
        strict, expected = loose.stricter(alpha), bilink.project(votes, alpha=alpha, **asked)
        pd.testing.assert_frame_equal(strict.edges, expected.edges)
        assert (repr(strict), strict.nodes.equals(expected.nodes)) == (repr(expected), True)
    with pytest.raises(ValueError, match="Test again"):
        loose.stricter(0.95)
