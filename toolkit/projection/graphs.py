"""Node and edge tables as a networkx graph, and as GraphML or GEXF."""

from __future__ import annotations

import os
import re
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd

from bilink._checks import check_memory
from bilink._files import replacing

if TYPE_CHECKING:
    import networkx as nx

GRAPH_FORMATS = (".graphml", ".gexf")
_USE_TABLES = "Use the edge table, or save it as .parquet or .csv."
_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f]")
_GEXF_OWN_NAMES = ("id", "label", "pid", "parents", "start", "end", "spells", "slices", "viz")


def to_graph(nodes: pd.DataFrame, edges: pd.DataFrame, about: dict[str, Any]) -> nx.Graph:
    import networkx as nx

    check_memory(f"A networkx graph of {len(edges):,} links", 700 * len(edges), _USE_TABLES)
    graph = nx.Graph(**about)
    known = (
        {name: value for (name, value), has in zip(row.items(), present, strict=True) if has}
        for row, present in zip(nodes.to_dict("records"), nodes.notna().to_numpy(), strict=True)
    )
    graph.add_nodes_from(zip(nodes.index.tolist(), known, strict=True))
    values = edges.drop(columns=["source", "target"]).to_dict("records")
    graph.add_edges_from(
        zip(edges["source"].tolist(), edges["target"].tolist(), values, strict=True)
    )
    return graph


def write_graph(
    nodes: pd.DataFrame, edges: pd.DataFrame, about: dict[str, Any], path: str | os.PathLike[str]
) -> None:
    import networkx as nx

    check_memory(f"An XML file of {len(edges):,} links", 5_000 * len(edges), _USE_TABLES)
    is_gexf = Path(path).suffix.lower() == ".gexf"
    nodes = nodes.rename(columns=str)
    if is_gexf:
        nodes = nodes.rename(columns={name: f"{name}_attribute" for name in _GEXF_OWN_NAMES})
    texts = [str(label) for label in nodes.index]
    for name in nodes.select_dtypes(exclude=["number", "bool"]):  # XML has no dates or objects
        nodes[name] = nodes[name].astype(object).map(str, na_action="ignore")
        texts += nodes[name].dropna().tolist()
    for text in filter(_NOT_XML.search, texts):
        raise ValueError(f"XML cannot hold the control character in {text!r}. {_USE_TABLES}")
    with replacing(path) as scratch:
        (nx.write_gexf if is_gexf else nx.write_graphml_xml)(to_graph(nodes, edges, about), scratch)
