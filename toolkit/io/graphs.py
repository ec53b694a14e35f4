"""Node and edge tables as a networkx graph, and as GraphML or GEXF."""

from __future__ import annotations

import os
import re
import sys
from collections.abc import Iterator
from html import escape
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd

from bilink._checks import check_memory
from bilink._tasks import track
from bilink.io.writing import replacing

if TYPE_CHECKING:
    import networkx as nx

GRAPH_FORMATS = (".graphml", ".gexf")
ROWS_PER_STEP = 20_000
_USE_TABLES = "Use the edge table, or save it as .parquet or .csv."
_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")
_WHITESPACE = {ord(space): f"&#{ord(space)};" for space in "\t\n\r"}  # or parsers would alter it
_TYPES = {"b": "boolean", "i": "long", "u": "long", "f": "double"}
# Gephi takes these for its own drawing, and igraph keeps the ids in "id".
_GRAPHML_OWN_NAMES = ("id", "label", "size", "color", "x", "y", "z", "r", "g", "b")
_GEXF_OWN_NAMES = ("id", "label", "pid", "parents", "start", "end", "spells", "slices", "viz")


def to_graph(nodes: pd.DataFrame, edges: pd.DataFrame, about: dict[str, Any]) -> nx.Graph:
    import networkx as nx

    check_memory(f"A networkx graph of {len(edges):,} links", 900 * len(edges), _USE_TABLES)
    graph = (nx.DiGraph if about.get("directed") else nx.Graph)(**about)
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
    """Write a few rows at a time: networkx would hold the whole document, at 5 kB a link."""
    ids = _texts(nodes.index.to_series().map(str))
    sources, targets = (
        ids.take(nodes.index.get_indexer(pd.Index(edges[end]))) for end in ("source", "target")
    )
    document = _gexf if Path(path).suffix.lower() == ".gexf" else _graphml
    values = edges.drop(columns=["source", "target"])
    with replacing(path) as scratch, scratch.open("w", encoding="utf-8") as file:
        file.write('<?xml version="1.0" encoding="utf-8"?>\n')
        file.writelines(document(nodes, ids, values, sources, targets, about))


def _graphml(
    nodes: pd.DataFrame, ids: Any, edges: pd.DataFrame, sources: Any, targets: Any, about: Any
) -> Iterator[str]:
    nodes = _renamed(nodes, _GRAPHML_OWN_NAMES)
    graph, data = pd.DataFrame([about]), ('<data key="{}">', "</data>")
    yield '<graphml xmlns="http://graphml.graphdrawing.org/xmlns">\n'
    for owner, table in ("graph", graph), ("node", nodes), ("edge", edges):
        for key, name, kind in _keys(owner, table):
            yield f'<key id="{key}" for="{owner}" attr.name="{name}" attr.type="{kind}"/>\n'
    yield f'<graph edgedefault="{_direction(about)}">\n'
    yield from _rows("graph", graph, [], data, "")
    yield from _rows("node", nodes, ['<node id="', ids, '">'], data, "</node>")
    opening = ['<edge source="', sources, '" target="', targets, '">']
    yield from _rows("edge", edges, opening, data, "</edge>")
    yield "</graph>\n</graphml>\n"


def _gexf(
    nodes: pd.DataFrame, ids: Any, edges: pd.DataFrame, sources: Any, targets: Any, about: Any
) -> Iterator[str]:
    nodes = _renamed(nodes, _GEXF_OWN_NAMES)
    data, numbers = ('<attvalue for="{}" value="', '"/>'), _texts(pd.Series(range(len(edges))))
    yield '<gexf xmlns="http://www.gexf.net/1.2draft" version="1.2">\n'
    description = _escaped(f"{about['name']}. {about['methods']}")
    yield f"<meta><description>{description}</description></meta>\n"
    yield f'<graph defaultedgetype="{_direction(about)}" mode="static">\n'
    for owner, table in ("node", nodes), ("edge", edges):
        yield f'<attributes class="{owner}" mode="static">\n'
        for key, name, kind in _keys(owner, table):
            yield f'<attribute id="{key}" title="{name}" type="{kind}"/>\n'
        yield "</attributes>\n"
    yield "<nodes>\n"
    opening = ['<node id="', ids, '" label="', ids, '"><attvalues>']
    yield from _rows("node", nodes, opening, data, "</attvalues></node>")
    yield "</nodes>\n<edges>\n"
    opening = ['<edge id="', numbers, '" source="', sources, '" target="', targets, '"><attvalues>']
    yield from _rows("edge", edges, opening, data, "</attvalues></edge>")
    yield "</edges>\n</graph>\n</gexf>\n"


def _direction(about: dict[str, Any]) -> str:
    return "directed" if about.get("directed") else "undirected"


def _renamed(table: pd.DataFrame, reserved: tuple[str, ...]) -> pd.DataFrame:
    return table.rename(columns=lambda c: f"{c}_attribute" if str(c).lower() in reserved else c)


def _keys(owner: str, table: pd.DataFrame) -> Iterator[tuple[str, str, str]]:
    """Each column's id, name and type."""
    for at, (name, dtype) in enumerate(table.dtypes.items()):
        yield f"{owner[0]}{at}", _escaped(name), _TYPES.get(dtype.kind, "string")


def _rows(
    owner: str, table: pd.DataFrame, opening: list[Any], around: tuple[str, str], closing: str
) -> Iterator[str]:
    """A line for each row: the `opening` texts and arrays, then each value that is not missing."""
    from pyarrow.compute import binary_join_element_wise as join

    starts = range(0, len(table), ROWS_PER_STEP)
    for start in track(starts, len(starts), "Writing", True):
        rows = slice(start, start + ROWS_PER_STEP)
        parts = [part if isinstance(part, str) else part[rows] for part in opening]
        for (key, _, _), (_, column) in zip(_keys(owner, table), table[rows].items(), strict=True):
            parts.append(join(around[0].format(key), _texts(column), around[1], "").fill_null(""))
        yield "".join(join(*parts, closing + "\n", "").to_pylist())


def _texts(column: pd.Series[Any]) -> Any:
    """An Arrow array of the values as XML writes them. Dates and objects become text."""
    import pyarrow as pa
    from pyarrow.compute import replace_substring

    if column.dtype.kind == "f":  # igraph refuses what underflows; log10_p keeps the size
        column = column.mask(column.abs() < sys.float_info.min, 0)
    if column.dtype.kind in _TYPES:
        return replace_substring(pa.array(column, from_pandas=True).cast("string"), "inf", "INF")
    texts = column.astype(object).map(_escaped, na_action="ignore")
    return pa.array(texts.to_numpy(dtype=object), pa.string(), from_pandas=True)


def _escaped(value: object) -> str:
    if _NOT_XML.search(text := str(value)):
        raise ValueError(f"XML cannot hold the control character in {text!r}. {_USE_TABLES}")
    return escape(text).translate(_WHITESPACE)
