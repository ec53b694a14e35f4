"""GraphML and GEXF, as networkx reads them back."""

from xml.etree import ElementTree

import igraph
import networkx as nx
import numpy as np
import pandas as pd
import pytest

import bilink
from bilink.io import graphs

ABOUT = {"name": 'A "net" & more', "methods": "p < 0.01", "alpha": 0.01, "simulated": True}
READERS = [("net.graphml", nx.read_graphml), ("net.gexf", nx.read_gexf)]


@pytest.mark.parametrize(("name", "read"), READERS)
def test_every_value_comes_back_as_it_was(name, read, tmp_path, monkeypatch):
    monkeypatch.setattr(graphs, "ROWS_PER_STEP", 2)
    labels = ['"quoted"', "two\nlines\t<&>", "Žemaitė's", "inf", "5"]
    columns = {
        "a <name>": ["inf", None, "x\ny", "</data>", "&amp;"],
        "seats": pd.array([1, None, 2**53 + 1, -4, 0], dtype="Int64"),
        "share": [0.1 + 0.2, np.nan, -np.inf, 2.3e-308, 3.0],
        "flag": [True, False, True, False, True],
    }
    nodes = pd.DataFrame(columns, index=labels)
    edges = pd.DataFrame({"source": labels[:-1], "target": labels[1:], "sign": [1, -1, 1, 1]})
    edges["p_value"] = np.random.default_rng(0).random(4) ** 200
    graphs.write_graph(nodes, edges, ABOUT, tmp_path / name)
    found, expected = read(tmp_path / name), graphs.to_graph(nodes, edges, ABOUT)
    assert list(found) == labels and found.graph.get("name", ABOUT["name"]) == ABOUT["name"]
    for label, values in found.nodes(data=True):
        assert values.pop("label", label) == label and values == expected.nodes[label]
    assert len(found.edges) == len(edges)
    for *ends, values in found.edges(data=True):
        values.pop("id", None)
        assert values == expected.edges[ends]


@pytest.mark.parametrize("name", dict(READERS))
def test_a_control_character_is_refused_and_leaves_no_file(name, tmp_path):
    nodes, edges = pd.DataFrame({"note": ["\x07"]}), pd.DataFrame(columns=["source", "target"])
    with pytest.raises(ValueError, match="control character"):
        graphs.write_graph(nodes, edges, ABOUT, tmp_path / name)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("directed", [False, True])
def test_other_programs_keep_every_attribute(tmp_path, directed):
    nodes = pd.DataFrame({"size": [1, 2], "Color": "red", "x": 0.5, "id": [7, 8]}, ["a", "b"])
    edges = pd.DataFrame({"source": ["b"], "target": "a", "p_value": 1e-310, "low": -np.inf})
    for name, read in READERS:
        graphs.write_graph(nodes, edges, ABOUT | {"directed": directed}, tmp_path / name)
        assert read(tmp_path / name).is_directed() == directed
    found = igraph.read(str(tmp_path / "net.graphml"))
    reserved = {"size_attribute", "Color_attribute", "x_attribute", "id_attribute"}
    assert set(found.vs.attributes()) == reserved | {"id"}
    assert (found.vs["id"], found.es["p_value"], found.es["low"]) == (["a", "b"], [0], [-np.inf])
    graph = ElementTree.parse(tmp_path / "net.gexf").find("{*}graph")
    assert set(graph.attrib) == {"defaultedgetype", "mode"}  # the schema has no name


def test_the_seimas_term_opens_in_igraph_and_networkx(shared, tmp_path):
    file = shared / "data/seimas/derived/votes_long.csv.xz"
    votes = bilink.read(file, "member_id", "rollcall", type="vote", where="rollcall <= 9825")
    net = bilink.project(votes, "hypergeometric-binomial", opposing=[("yes", "no")])
    assert net.edges["p_value"].between(5e-324, 2e-308).any()
    for name, read in READERS:
        net.save(tmp_path / name)
        assert read(tmp_path / name).number_of_edges() == len(net.edges)
    found = igraph.read(str(tmp_path / "net.graphml"))
    assert found.es["log10_p"] == net.edges["log10_p"].tolist()
