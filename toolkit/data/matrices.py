"""From a matrix or a two-mode graph to the parts of a Bipartite."""

from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from bilink._checks import check_choice, check_memory, listing
from bilink.data.cells import KINDS, absent_mask, code_types, to_weights
from bilink.data.labels import Array, Index, flat_index, label_key, locate, word_key
from bilink.data.tables import table_parts


def _infer_kind(values: list[Any], has_blanks: bool, absent: Any) -> str:
    no_link = absent_mask(values, absent)
    present = pd.Series(
        [v for v, out in zip(values, no_link, strict=True) if not out], dtype=object
    )
    if len(present) and present.map(word_key).isin(["true", "false"]).all():
        present = (present.map(word_key) == "true").astype(int)
    numbers = pd.to_numeric(present, errors="coerce")
    if len(present) and numbers.isna().all():
        return "typed"
    if not numbers.isin([0, 1]).all():
        if numbers.isna().any() and numbers.dropna().isin([0]).all():
            return "typed"
        shown = ", ".join(map(label_key, present[:6])) + ", ..." * (len(present) > 6)
        raise ValueError(
            f"The cells ({shown}) could be weights or codes of types. "
            'Say which: kind="weighted" or kind="typed".'
        )
    if (has_blanks or no_link.any()) and (numbers == 0).any():
        raise ValueError(
            'The cells mix 0, 1 and blanks. If 0 and blank both mean no link, pass kind="binary"; '
            'if 0 is a choice (such as no), pass kind="typed" and absent=[].'
        )
    return "binary"


def _code_cells(
    cells: Array, kind: str | None, absent: Any, negative: str, name: Any
) -> tuple[Array, str, tuple[Any, ...]]:
    if kind == "weighted":
        return to_weights(cells, absent, negative, name), kind, ()
    codes, distinct = pd.factorize(cells)
    values = distinct.tolist()
    kind = kind or _infer_kind(values, codes.min(initial=0) < 0, absent)
    if kind == "typed":
        lookup, types = code_types(values, absent)
        return lookup[codes], kind, types
    no_link = absent_mask(values, absent)
    keys = np.array([word_key(value) for value in values], dtype=object)
    linked = np.isin(keys, ["1", "true"])
    if (other := ~(linked | no_link | np.isin(keys, ["0", "false"]))).any():
        raise ValueError(
            f"Binary cells must be 0 or 1; found {listing(distinct[other].tolist(), 5)}. Read them "
            'with kind="weighted" or kind="typed", then call .binary().'
        )
    return np.append(linked & ~no_link, False)[codes], kind, ()


def matrix_parts(matrix: Any, kind: str | None, absent: Any, negative: str) -> dict[str, Any]:
    """The constructor's arguments for `Bipartite.from_matrix`."""
    if kind is not None:
        check_choice("kind", kind, KINDS)
    if sparse.issparse(matrix):
        table = sparse.csr_array(matrix, copy=True)
        table.sum_duplicates()
    elif isinstance(matrix, list | tuple):
        table = np.array(matrix, dtype=object)
    elif np.ma.isMaskedArray(matrix):
        table = pd.DataFrame(matrix).to_numpy()
    else:
        table = np.asarray(matrix)
    if table.ndim != 2 or 0 in table.shape:
        raise ValueError(
            f"Expected a matrix of agents by events; got a {type(matrix).__name__} of shape "
            f"{table.shape}. For a file, use bilink.read_matrix."
        )
    size = table.size * (32 if kind == "weighted" else 18)
    check_memory(f"Coding {table.size:,} cells", size, "Pass a scipy.sparse matrix, or a part.")
    axes = matrix.axes if isinstance(matrix, pd.DataFrame) else map(pd.RangeIndex, table.shape)
    agents, events = map(flat_index, axes)

    def name(chosen: Array) -> str:
        at = np.flatnonzero(chosen)[:4]
        stored = sparse.issparse(table)
        rows, columns = (c[at] for c in table.tocoo().coords) if stored else divmod(at, len(events))
        cells = zip(agents[rows].tolist(), events[columns].tolist(), strict=True)
        return f"the cells {listing(cells, 3)}"

    if sparse.issparse(table):
        values, kind, types = _code_cells(table.data, kind, absent, negative, name)
        coded = sparse.csr_array((values, table.indices, table.indptr), shape=table.shape)
    else:
        values, kind, types = _code_cells(table.ravel(), kind, absent, negative, name)
        coded = values.reshape(table.shape)
    return {"matrix": coded, "agents": agents, "events": events, "kind": kind, "types": types}


def _graph_layers(graph: Any, agents: Any) -> tuple[Index, Index]:
    if agents is None:
        sides = dict(graph.nodes(data="bipartite"))
        if not set(sides.values()) <= {0, 1}:
            raise ValueError(
                "Say which nodes are the agents: pass agents=, or give every node the attribute "
                "bipartite (0 for agents, 1 for events)."
            )
        agents = [node for node, side in sides.items() if side == 0]
    chosen = dict.fromkeys(agents)
    if unknown := [node for node in chosen if node not in graph]:
        raise ValueError(f"The graph has no nodes {listing(unknown, 5)}.")
    agents = [node for node in graph if node in chosen]
    return flat_index(agents), flat_index([node for node in graph if node not in chosen])


def graph_parts(
    graph: Any, agents: Any, type: Any, weight: Any, absent: Any, duplicates: str, negative: str
) -> dict[str, Any]:
    """The constructor's arguments for `Bipartite.from_networkx`."""
    if not hasattr(graph, "edges"):
        raise TypeError(f"Expected a networkx graph, got {graph.__class__.__name__}.")
    layers = _graph_layers(graph, agents)
    is_agent, value = set(layers[0]), weight if type is None else type
    links = []
    for one, other, attributes in graph.edges(data=True):
        if (one in is_agent) == (other in is_agent):
            raise ValueError(
                f"The edge {(one, other)} stays within one layer; every edge must join an agent "
                "to an event."
            )
        if value is not None and value not in attributes:
            raise ValueError(
                f"The edge {(one, other)} has no attribute {value!r}; it has {list(attributes)}."
            )
        links.append((*((one, other) if one in is_agent else (other, one)), attributes.get(value)))
    parts = table_parts(
        pd.DataFrame(links, columns=["agent", "event", "value"]),
        agent="agent",
        event="event",
        type=None if type is None else "value",
        weight=None if weight is None else "value",
        absent=absent,
        duplicates=duplicates,
        negative=negative,
    )
    # Nodes without edges are in the graph only, so the cells move to the graph's own order.
    cells = parts["matrix"].tocoo()
    rows, columns = locate(layers[0], parts["agents"]), locate(layers[1], parts["events"])
    shape = len(layers[0]), len(layers[1])
    parts["matrix"] = sparse.coo_array((cells.data, (rows[cells.row], columns[cells.col])), shape)
    for layer, nodes in zip(("agent", "event"), layers, strict=True):
        described = pd.DataFrame([graph.nodes[node] for node in nodes], index=nodes)
        parts[f"{layer}s"] = nodes
        parts[f"{layer}_attributes"] = described.drop(columns="bipartite", errors="ignore")
    return parts
