"""GraphML and GEXF, as networkx reads them back."""

import networkx as nx
import numpy as np
import pandas as pd
import pytest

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
